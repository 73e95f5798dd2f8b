"""RAW, HEIC and AVIF files, alone and as a card."""

import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from photos import (
    TAKEN,
    UNCHANGED,
    XMP,
    camera_exif,
    in_srgb,
    light_of,
    mean_error,
    names_in,
    picture,
    pixels_of,
    segment,
    set_tags,
    srgb_of,
    swapped_profile,
    tags_of,
    write_dng,
    write_heif,
    write_jpeg,
)
from PIL import Image, ImageOps
from skimage.data import coffee
from support import call, halotile, needs_true_memory, refusal, write

XMP_MARK = b"http://ns.adobe.com/xap/1.0/\0"


def phone_photo(path, orientation=1):
    xmp = segment(0xE1, XMP_MARK + XMP.format("", "").encode())
    tags = {"exif": camera_exif(orientation), "icc_profile": swapped_profile()}
    write_heif(path, write_jpeg("source.jpg", xmp, quality=98, **tags))
    return np.array(ImageOps.exif_transpose(Image.open("source.jpg")))


@pytest.mark.parametrize(("name", "orientation", "turns"), [("in.dng", 1, 0), ("in.tif", 6, -1)])
def test_raw_is_developed_upright_with_its_white_balance_and_tags(name, orientation, turns):
    summary = halotile("blur", write_dng(name, picture(), orientation), "out.tif", *UNCHANGED)
    assert (summary["type"], summary["warnings"]) == ("uint16", [])
    assert mean_error(pixels_of("out.tif") / 257, np.rot90(picture(), turns)) < 3
    tags = tags_of("out.tif")
    assert (tags["Model"], tags["DateTimeOriginal"], tags["ISO"]) == ("Model 7", TAKEN, 400)
    assert (tags["Orientation"], tags["ProfileDescription"]) == (1, "sRGB")
    assert "DNGVersion" not in tags


def ramp_developed(exposure, lamp=0, stops=None):
    """Returns the light in the result along a ramp that rises to `exposure`."""
    light = np.tile(np.linspace(0, exposure, 128), (96, 1))
    light[:20, :20] = lamp
    write_dng("in.dng", np.dstack([255 * srgb_of(light)] * 3), baseline=stops)
    halotile("blur", "in.dng", "out.tif", *UNCHANGED, "--overwrite")
    return light_of(pixels_of("out.tif")[60, :, 1] / 65535)


@pytest.mark.parametrize(("lamp", "stops", "gain"), [(0, None, 2), (0.85, None, 2), (1, 1, 4)])
def test_raws_brightness_does_not_depend_on_what_it_shows(lamp, stops, gain):
    assert ramp_developed(0.05, lamp, stops)[-1] == pytest.approx(0.05 * gain, rel=0.02)


def test_raws_highlights_are_not_clipped():
    light = ramp_developed(0.98)
    assert (np.diff(light[4:-4:4]) > 0).all()
    assert 0.99 < light[-1] < 1


@pytest.mark.parametrize("name", ["in.heic", "in.avif"])
def test_monochrome_heif_stays_grey(name):
    grey = picture()[..., 1]
    Image.fromarray(grey).save("grey.png")
    write_heif(name, "grey.png")
    assert halotile("blur", name, "out.tif", *UNCHANGED)["bands"] == 1
    assert mean_error(pixels_of("out.tif"), grey) < 2


def test_raw_becomes_a_jpeg_without_an_option():
    halotile("blur", write_dng("in.dng", picture()), "out.jpg", *UNCHANGED)
    assert mean_error(pixels_of("out.jpg"), picture()) < 4
    assert tags_of("out.jpg")["DateTimeOriginal"] == TAKEN


def test_raw_keeps_its_iptc_and_xmp_but_not_its_develop_settings():
    set_tags(
        write_dng("in.dng", picture()), "-IPTC:By-line=Ana", "-XMP:Rating=4", "-XMP-crs:Exposure=2"
    )
    halotile("blur", "in.dng", "out.jpg")
    tags = tags_of("out.jpg")
    assert (tags["By-line"], tags["Rating"], "Exposure" in tags) == ("Ana", 4, False)


def test_thumbnail_is_never_taken_for_the_picture():
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(picture(12, 16), subfiletype=1, subifds=1)
        tiff.write(picture())
    assert "in.tif" in refusal(1, "blur", "in.tif", "out.tif")
    words = ["blur", write_jpeg("in.jpg"), "out.tif", "--mask", write_dng("in.dng", picture())]
    assert "not a camera's file" in refusal(2, *words)


def test_raw_in_an_archive_gives_the_same_pixels():
    with zipfile.ZipFile("card.zip", "w") as archive:
        archive.write(write_dng("in.dng", picture()))
    for name, result in (("in.dng", "plain.tif"), ("/vsizip/card.zip/in.dng", "out.tif")):
        halotile("blur", name, result, "--bands", "3,1")
    np.testing.assert_array_equal(pixels_of("out.tif"), pixels_of("plain.tif"))


def test_denoise_removes_a_sensors_own_noise():
    scene = coffee()[:256, 150:470]
    halotile("blur", write_dng("clean.dng", scene), "clean.tif", *UNCHANGED)
    write_dng("in.dng", scene, noise=0.08)

    def score(recipe):
        halotile("run", recipe, "in.dng", "out.tif", "--overwrite")
        return halotile("compare", "clean.tif", "out.tif")["psnr"]

    assert score("denoise") > max(score("blur --sigma 0") + 4, score("denoise --method dct") + 1)


@needs_true_memory
def test_developing_counts_against_the_memory():
    words = ["blur", write_dng("in.dng", np.tile(picture(), (20, 20, 1))), "out.tif", "--memory"]
    amount = int(re.search(r"give --memory (\d+)M", refusal(1, *words, "100M"))[1])
    assert halotile(*words, f"{amount}M")["peak_memory"] <= amount * 2**20


def test_raw_that_is_cut_short_is_refused_by_name():
    os.truncate(write_dng("in.dng", picture()), 15_000)
    assert "in.dng: the RAW file is damaged or cut short" in refusal(1, "blur", "in.dng", "out.tif")


@pytest.mark.parametrize(
    ("make", "cause"),
    [("Nobody", "LibRaw .* does not know"), ("NIKON", "colours of the Nikon Y 1000")],
)
def test_raw_of_an_unknown_camera_is_refused_by_name(make, cause):
    tags = [(271, "s", 0, make), (272, "s", 0, "Y 1000")]
    tags += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    tifffile.imwrite("in.nef", np.full((96, 128), 900, "uint16"), photometric="cfa", extratags=tags)
    assert re.search(f"in.nef: .*{cause}", refusal(1, "blur", "in.nef", "out.tif"))


def test_envi_file_named_raw_is_no_cameras():
    write("in.raw", np.moveaxis(picture(), 2, 0), driver="ENVI")
    assert halotile("blur", "in.raw", "out.tif")["type"] == "uint8"


@pytest.mark.parametrize(
    ("name", "output"), [("in.heic", "out.jpg"), ("in.avif", "out.png"), ("heic.jpg", "out.tif")]
)
def test_phone_photo_keeps_its_date_its_profile_and_its_way_up(name, output):
    shown = phone_photo(name, orientation=6 if name == "in.avif" else 1)  # heif-enc cannot turn.
    assert halotile("blur", name, output, *UNCHANGED)["warnings"] == []
    assert mean_error(pixels_of(output), shown) < 4
    assert Image.open(output).info["icc_profile"] == swapped_profile()
    tags = tags_of(output)
    assert (tags["DateTimeOriginal"], tags["Orientation"], tags["Rating"]) == (TAKEN, 1, 4)


def test_jpeg_named_heic_is_read_as_a_jpeg():
    halotile("blur", write_jpeg("in.heic"), "out.tif", *UNCHANGED)
    np.testing.assert_array_equal(pixels_of("out.tif"), pixels_of("in.heic"))


@pytest.mark.parametrize(("name", "bits"), [("in.heic", 10), ("in.avif", 12)])
def test_deep_heif_keeps_its_bits_and_its_white(name, bits):
    ramp = np.linspace(0, 65535, 1024).astype("uint16")
    write("ramp.png", np.tile(ramp, (3, 64, 1)), driver="PNG", place=False)
    halotile("blur", write_heif(name, "ramp.png", bits), "out.tif", *UNCHANGED)
    row = pixels_of("out.tif")[9, :, 1]
    assert len(np.unique(row)) > 600
    assert np.abs(row - ramp.astype(float)).max() < 300


@pytest.mark.parametrize(("primaries", "transfer", "codes"), [(12, 13, []), (9, 16, ["hdr-lost"])])
def test_colour_codes_become_a_profile(primaries, transfer, codes):
    Image.new("RGB", (64, 64), (130, 90, 70)).save("flat.png")
    write_heif("in.avif", "flat.png", avif_options=["--cicp", f"{primaries}/{transfer}/0"])
    assert halotile("blur", "in.avif", "out.tif")["warning_codes"] == codes
    result = Image.open("out.tif")
    # In PQ the values are 101, 18.6 and 7.2 cd/m², of a white of 203.
    expected = {13: (137, 87, 66), 16: (228, 57, 40)}[transfer]
    assert in_srgb(result, result.info["icc_profile"])[9, 9] == pytest.approx(expected, abs=4)
    halotile("blur", "in.avif", "out.png")
    assert (b"cICP\x09\x10\0\1" in Path("out.png").read_bytes()) == bool(codes)


def test_heic_that_is_cut_short_is_refused_by_name():
    phone_photo("in.heic")
    os.truncate("in.heic", Path("in.heic").stat().st_size - 2000)
    assert "in.heic: the file is damaged or cut short" in refusal(1, "blur", "in.heic", "out.tif")


def test_card_needs_no_option_and_leaves_no_clutter():
    Path("card").mkdir()
    write_dng("card/1.DNG", picture(), 8)
    write_jpeg("card/1.JPG", exif=camera_exif(8))
    write_dng("card/2.DNG", picture())
    phone_photo("card/2.HEIC")
    write_jpeg("card/3.THM")
    Path("card/3.MOV").write_bytes(bytes(99))
    words = ["batch", "denoise", "card", "--to", "clean"]
    summary = halotile(*words)
    assert (summary["done"], summary["ignored"], summary["strays"]) == (4, 2, [])
    names = ["1.JPG", "1.tif", "2.DNG.tif", "2.HEIC.tif"]
    assert names_in("clean") == [
        ".halotile-ledger.jsonl",
        *names,
        "halotile-report.jsonl",
    ]
    assert pixels_of("clean/1.tif").dtype == "uint16"
    turned = ImageOps.exif_transpose(Image.open("clean/1.JPG"))
    assert mean_error(pixels_of("clean/1.tif") / 257, turned) < 5
    assert halotile(*words)["skipped"] == 4


def test_batch_names_each_image_that_it_cannot_read():
    Path("card").mkdir()
    write_jpeg("card/good.jpg")
    names = ["a.cr3", "b.heic", "c.psd", "d.jxl", "recovered"]
    for name in names:
        Path("card", name).write_bytes(
            b"\xff\xd8\xff\xe0" + bytes(99) if name == "recovered" else b"?"
        )
    done = call("batch", "blur", "card", "--to", "clean")
    assert done.returncode == 1
    assert re.findall(r"failed  card/(.*)", done.stderr) == names
    assert "ignored" not in done.stderr
