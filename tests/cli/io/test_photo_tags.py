"""What a JPEG, PNG, WebP or TIFF says about its photo, and how finely it is stored."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from photos import (
    TAKEN,
    UNCHANGED,
    XMP,
    camera_exif,
    chunk,
    in_srgb,
    jpeg_bytes,
    names_in,
    picture,
    pixels_of,
    segment,
    set_tags,
    swapped_profile,
    tags_of,
    write_jpeg,
    write_png,
)
from PIL import Image, JpegImagePlugin
from support import CAMERA, disc, halotile, read, refusal, scene, valid, write

FORMATS = ["jpg", "png", "tif"]
XMP_MARK = b"http://ns.adobe.com/xap/1.0/\0"
THUMBNAIL = jpeg_bytes(picture(24, 32))


def through(source, *extensions):
    """Copies the photo to each format in turn, and returns the last file."""
    for number, extension in enumerate(extensions):
        halotile("blur", source, source := f"{number}.{extension}", *UNCHANGED)
    return source


@pytest.mark.parametrize("second", [*FORMATS, "webp"])
@pytest.mark.parametrize("first", [*FORMATS, "webp"])
def test_photo_keeps_its_exif_xmp_profile_and_way_up_and_has_no_sidecar(first, second):
    write_jpeg("in.jpg", exif=camera_exif(6), icc_profile=swapped_profile())
    set_tags("in.jpg", "-ExposureTime=0.004", "-Artist=Ana Ölz", "-XMP:Title=Café <1>")
    result = through("in.jpg", first, second)
    tags = tags_of(result)
    expected = {"Orientation": 6, "Model": "Model 7", "ISO": 400, "DateTimeOriginal": TAKEN}
    expected |= {
        "GPSLatitudeRef": "N",
        "ExposureTime": 0.004,
        "Artist": "Ana Ölz",
        "Title": "Café <1>",
    }
    assert {name: tags.get(name) for name in expected} == expected
    assert Image.open(result).info["icc_profile"] == swapped_profile()
    assert names_in() == [f"0.{first}", result, "in.jpg"]


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_photo_keeps_its_resolution_iptc_and_comment(first, second):
    write_jpeg("in.jpg", dpi=(300, 150))
    set_tags("in.jpg", "-IPTC:Keywords=cup", "-IPTC:By-line=Ana", "-Comment=hello")
    result = through("in.jpg", first, second)
    assert [round(dpi) for dpi in Image.open(result).info["dpi"]] == [300, 150]
    tags = tags_of(result)
    assert (tags["Keywords"], tags["By-line"]) == ("cup", "Ana")
    assert b"hello" in Path(result).read_bytes()


@pytest.mark.parametrize("route", [["tif"], ["tif", "tif"], ["webp", "tif"], ["tif", "png"]])
def test_no_copy_of_a_photos_place_outlives_its_gps_tags(route):
    set_tags(write_jpeg("in.jpg"), "-GPSLatitude=51.25", "-GPSLatitudeRef=N")
    result = through("in.jpg", *route)
    assert tags_of(result)["GPSLatitude"] == 51.25
    assert b"GPSLat" not in Path(set_tags(result, "-GPS:all=")).read_bytes()


def test_resolution_that_only_exif_gives_reaches_a_png():
    set_tags(
        write_jpeg("in.jpg"),
        "-EXIF:XResolution=350",
        "-EXIF:YResolution=350",
        "-EXIF:ResolutionUnit=2",
    )
    assert round(Image.open(through("in.jpg", "png")).info["dpi"][0]) == 350


@pytest.mark.parametrize(
    "route", [["jpg"], ["png", "jpg"], ["tif", "jpg"], ["jpg", "webp"]], ids=str
)
def test_xmp_may_be_longer_than_a_jpegs_segment(route):
    story = " ".join(map(str, range(40_000)))
    Path("story.txt").write_text(story)
    set_tags(write_jpeg("in.jpg"), "-XMP:Description<=story.txt", "-XMP:Rating=4")
    result = through("in.jpg", *route)
    assert (tags_of(result)["Description"], tags_of(result)["Rating"]) == (story, 4)
    assert b"xmp:Rating" in Path(result).read_bytes()[: 65_000 if result.endswith("jpg") else None]


def test_png_keeps_its_colour_and_text_chunks_wherever_they_stand():
    colour = [chunk(b"gAMA", struct.pack(">I", 55555)), chunk(b"cICP", b"\x0c\x0d\0\1")]
    colour += [
        chunk(b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000))
    ]
    colour += [chunk(b"sRGB", b"\1"), chunk(b"pHYs", struct.pack(">IIB", 1, 2, 0))]
    texts = [
        chunk(b"tEXt", b"Author\0Ana \xd6lz"),
        chunk(b"zTXt", b"A b\0\0" + zlib.compress(b"c")),
    ]
    texts += [chunk(b"iTXt", "Title\0\0\0fi\0Otsikko\0Kahvi ☕".encode())]
    xmp = chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP.format("", "").encode())
    write_png("in.png", b"".join(colour + texts[:1]), b"".join([*texts[1:], xmp]))
    result = Path(through("in.png", "png", "png")).read_bytes()
    assert [result.count(each) for each in [*colour, *texts, xmp]] == [1] * 9
    assert b"iCCP" not in result
    items = gdal.Open(through("in.png", "tif")).GetMetadata()
    assert (items["Author"], items["A_b"], items["Title"]) == ("Ana Ölz", "c", "Kahvi ☕")
    assert "Author: Ana Ölz".encode() in Path(through("in.png", "jpg")).read_bytes()


@pytest.mark.parametrize("source", ["in.jpg", "in.png"])
def test_png_keeps_a_profile_that_libpng_finds_fault_with(source):
    profile = swapped_profile() + b"\0"  # Its length is no longer the one that it states.
    Image.fromarray(picture()).save(source, icc_profile=profile)
    assert halotile("blur", source, "out.png")["warnings"] == []
    assert Image.open("out.png").info["icc_profile"] == profile


def test_damaged_profile_and_samsungs_trailer_are_named():
    write_png("in.png", chunk(b"iCCP", b"name\0\0rubbish"))
    assert "damaged colour profile" in halotile("blur", "in.png", "out.png")["warnings"][0]
    Path("in.jpg").write_bytes(jpeg_bytes(picture()) + b"SEFH" + bytes(12) + b"SEFT")
    assert "Samsung trailer" in halotile("blur", "in.jpg", "out.jpg")["warnings"][0]


def test_gamma_of_a_png_becomes_a_profile_elsewhere():
    grey = np.full((8, 8, 3), 128, "uint8")
    write_png("in.png", chunk(b"gAMA", struct.pack(">I", 100_000)), pixels=grey)
    result = Image.open(through("in.png", "tif"))
    assert in_srgb(result, result.info["icc_profile"])[0, 0].tolist() == [188] * 3


def test_adobe_rgb_that_only_exif_declares_becomes_a_profile_elsewhere():
    set_tags(write_jpeg("in.jpg"), "-ColorSpace=65535", "-InteropIndex=R03")
    assert "Adobe RGB" in tags_of(through("in.jpg", "png"))["ProfileDescription"]
    assert "ProfileDescription" not in tags_of(through("in.jpg", "jpg"))


@pytest.mark.parametrize("extension", [*FORMATS, "webp"])
def test_no_thumbnail_shows_what_was_blurred(extension):
    resource = b"8BIM\x04\x0c\0\0" + struct.pack(">I", 28 + len(THUMBNAIL)) + bytes(28) + THUMBNAIL
    thumbnails = "<xmp:Thumbnails><rdf:Alt><rdf:li>UNBLURRED</rdf:li></rdf:Alt></xmp:Thumbnails>"
    thumbnails += f"<xmp:Pantry><rdf:Description>{thumbnails}</rdf:Description></xmp:Pantry>"
    iptc = b"\x1c\2\x19\0\3cup\x1c\2\xca" + struct.pack(">H", len(THUMBNAIL)) + THUMBNAIL
    resource += bytes(len(resource) % 2) + b"8BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc
    exif = camera_exif()
    exif[34665] = {34855: 400, 37500: b"Apple iOS\0\0\1MM\0\0" + THUMBNAIL}
    xmp = segment(0xE1, XMP_MARK + XMP.format("", thumbnails).encode())
    write_jpeg("in.jpg", segment(0xED, b"Photoshop 3.0\0" + resource), xmp, exif=exif)
    Path("thumbnail.jpg").write_bytes(THUMBNAIL)
    set_tags("in.jpg", "-ThumbnailImage<=thumbnail.jpg")
    assert Path("in.jpg").read_bytes().count(THUMBNAIL) == 4

    halotile("blur", "in.jpg", result := f"out.{extension}", "--sigma", 9)
    scan = THUMBNAIL[-40:-8]
    as_text = " ".join(f"0x{byte:02x}" for byte in scan).encode()
    assert not any(part in Path(result).read_bytes() for part in (scan, as_text, b"UNBLURRED"))
    tags = tags_of(result)
    assert (tags["ISO"], tags["Rating"], "ThumbnailLength" in tags) == (400, 4, False)
    assert b"Apple iOS" in Path(result).read_bytes()
    assert tags.get("Keywords") == (None if extension == "webp" else "cup")


def test_photoshops_layers_are_left_out_with_a_warning():
    tifffile.imwrite("in.tif", picture(), extratags=[(37724, 7, None, b"layers" * 999)])
    assert "Photoshop layers" in halotile("blur", "in.tif", "out.tif")["warnings"][0]


def test_maker_notes_that_cannot_be_moved_are_lost_with_a_warning():
    exif = camera_exif()
    exif[34665] = {37500: b"SONY DSC \0\0\0\0\0\0\0\0\0"}
    assert halotile("blur", write_jpeg("in.jpg", exif=exif), "out.jpg")["warnings"] == []
    assert b"SONY DSC" in Path("out.jpg").read_bytes()
    assert halotile("blur", "in.jpg", "out.tif")["warning_codes"] == ["maker-notes-lost"]


def test_format_without_tags_warns_of_each_kind():
    write_jpeg("in.jpg", exif=camera_exif(6), icc_profile=swapped_profile())
    set_tags("in.jpg", "-IPTC:Keywords=cup", "-XMP:Rating=4")
    codes = ["orientation-lost", "exif-lost", "xmp-lost", "iptc-lost", "profile-dropped"]
    assert halotile("blur", "in.jpg", "out.bmp")["warning_codes"] == codes


def test_ultra_hdr_loses_the_tags_that_announce_its_gain_map():
    spaces = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
    spaces += 'xmlns:Container="http://ns.google.com/photos/1.0/container/"'
    directory = (
        "<Container:Directory><rdf:Seq><rdf:li>GainMap</rdf:li></rdf:Seq></Container:Directory>"
    )
    xmp = segment(0xE1, XMP_MARK + XMP.format(spaces, directory).encode())
    write_jpeg("in.jpg", xmp, segment(0xE2, b"urn:iso:std:iso:ts:21496:-1\0\0\0\0\0"))
    with Path("in.jpg").open("ab") as file:
        file.write(THUMBNAIL)
    summary = halotile("blur", "in.jpg", "out.jpg")
    assert summary["warning_codes"] == ["extras-dropped"]
    assert "HDR gain map" in summary["warnings"][0]
    assert not any(
        part in Path("out.jpg").read_bytes() for part in (b"hdrgm", b"GainMap", b"21496")
    )
    assert tags_of("out.jpg")["Rating"] == 4


@pytest.mark.parametrize("sampling", [0, 1, 2], ids=["444", "422", "420"])
def test_jpeg_keeps_its_chroma_sampling(sampling):
    halotile(
        "blur", write_jpeg("in.jpg", subsampling=sampling), "out.jpg", "--co", "PROGRESSIVE=YES"
    )
    assert JpegImagePlugin.get_sampling(Image.open("out.jpg")) == sampling
    assert Image.open("out.jpg").info["progressive"]


@pytest.mark.parametrize(
    ("own", "words", "expected"),
    [
        (70, [], 95),
        (98, [], 98),
        (100, [], 100),
        (98, ["--quality", 60], 60),
        (70, ["--co", "QUALITY=80"], 80),
    ],
)
def test_jpeg_has_at_least_its_inputs_quality_unless_one_is_given(own, words, expected):
    halotile("blur", write_jpeg("in.jpg", quality=own), "out.jpg", *words)
    assert (
        Image.open("out.jpg").quantization
        == Image.open(write_jpeg("expected.jpg", quality=expected)).quantization
    )


def test_lossless_webp_stays_lossless_and_quality_makes_it_smaller():
    Image.fromarray(picture()).save("in.webp", lossless=True)
    np.testing.assert_array_equal(pixels_of(through("in.webp", "webp")), picture())
    halotile("blur", "in.webp", "small.webp", *UNCHANGED, "--quality", 50)
    assert 4 * Path("small.webp").stat().st_size < Path("0.webp").stat().st_size


def test_animation_is_refused_as_one():
    first, second = Image.fromarray(picture()), Image.fromarray(255 - picture())
    first.save("in.webp", save_all=True, append_images=[second])
    assert "it is an animation" in refusal(1, "blur", "in.webp", "out.png")


def test_mask_of_a_jpeg_survives_its_tags():
    write("mask.tif", disc((96, 128), 30)[None].astype("uint8"), place=False)
    write_jpeg("in.jpg", exif=camera_exif(), subsampling=0)
    summary = halotile("blur", "in.jpg", "out.jpg", "--mask", "mask.tif")
    assert summary["warning_codes"] == ["chroma-subsampled"]
    np.testing.assert_array_equal(valid("out.jpg")[0], disc((96, 128), 30))


@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_record_is_inside_the_photo_however_long(extension):
    np.savetxt("kernel.txt", np.random.default_rng(1).random((71, 71)))
    Image.fromarray(picture()).save("in.png")
    recipe = halotile(
        "convolve", "in.png", f"out.{extension}", "--kernel", "kernel.txt", "--type", "uint8"
    )["recipe"]
    assert len(recipe) > 65_535
    assert halotile("run", f"@out.{extension}", "in.png", "again.tif")["recipe"] == recipe
    assert names_in() == ["again.tif", "in.png", "kernel.txt", f"out.{extension}"]
    halotile("blur", f"out.{extension}", f"next.{extension}")
    assert halotile("run", f"@next.{extension}", "in.png", "last.tif")["recipe"].startswith("blur")


@pytest.mark.parametrize("name", ["old.jpg", "old.png"])
def test_record_in_a_sidecar_is_read(name):
    Image.open(CAMERA).save(name)
    record = json.dumps({"version": 1, "resolved": "blur --sigma 3"})
    items = f'<Metadata><MDI key="HALOTILE_JOB">{record}</MDI></Metadata>'
    Path(f"{name}.aux.xml").write_text(f"<PAMDataset>{items}</PAMDataset>")
    assert halotile("run", f"@{name}", CAMERA, "out.tif")["recipe"].startswith("blur --sigma 3")


def test_depth_rescales_values_alpha_and_nodata():
    deep = np.dstack([picture(), picture()[..., 0] | 1]).astype("uint16") * 257
    tifffile.imwrite("in.tif", deep, photometric="rgb", extrasamples=["unassalpha"])
    assert halotile("blur", "in.tif", "out.png", *UNCHANGED, "--depth", 8)["warnings"] == []
    np.testing.assert_array_equal(pixels_of("out.png"), deep // 257)
    halotile("blur", "out.png", "back.tif", *UNCHANGED, "--depth", 16)
    np.testing.assert_array_equal(pixels_of("back.tif"), deep)

    write("holes.tif", np.where(disc(), scene(1, "uint16") * 16, 4095), "NBITS=12", nodata=4095)
    halotile("blur", "holes.tif", "out.tif", *UNCHANGED, "--depth", 8)
    np.testing.assert_array_equal(valid("out.tif")[0], disc())
    expected = np.rint(scene(1).astype(float) * 16 * 255 / 4095)
    np.testing.assert_array_equal(read("out.tif"), np.where(disc(), expected, 255))


def test_depth_rounds_once_and_takes_floats_from_0_to_1():
    halotile("blur", CAMERA, "floats.tif", "--type", "float32")
    halotile("blur", CAMERA, "deep.tif", "--depth", 16)
    assert np.abs(read("deep.tif") - 257.0 * read("floats.tif")).max() < 0.51
    halotile(
        "blur",
        write("unit.tif", read(CAMERA) / np.float32(255), place=False),
        "out.png",
        *UNCHANGED,
        "--depth",
        8,
    )
    np.testing.assert_array_equal(read("out.png"), read(CAMERA))
    assert not list(Path().glob("out.png.*"))


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["blur", "--depth", 12], "give 8 or 16"),
        (["blur", "--depth", 8, "--type", "uint8"], "only one"),
        (["gradient", "--depth", 8], "no value is white"),
        (["blur", "--quality", 0], "from 1 to 100"),
    ],
)
def test_faulty_depth_or_quality_is_refused(words, fault):
    assert fault in refusal(2, words[0], CAMERA, "out.tif", *words[1:])


@pytest.mark.parametrize("extension", ["tif", "png"])
def test_instruments_own_text_in_a_tiff_is_kept(extension):
    settings = "[Beam]\nHV=5000\n" * 900
    tifffile.imwrite("in.tif", picture()[..., 0], extratags=[(34682, "s", 0, settings)])
    with tifffile.TiffFile(through("in.tif", extension, "tif")) as tiff:
        tag = tiff.pages[0].tags[34682]
        tiff.filehandle.seek(tag.valueoffset)
        assert tiff.filehandle.read(tag.count) == settings.encode() + b"\0"


def test_palette_tiff_keeps_its_position_and_colorimetry_while_they_hold():
    ramp = np.arange(256, dtype="uint16") * 257
    own = [(286, "2I", 1, (1, 2)), (301, "H", 256, ramp), (318, "2I", 2, (31, 100, 33, 100))]
    tifffile.imwrite("in.tif", picture()[..., 0], colormap=np.stack([ramp] * 3), extratags=own)

    def kept(*words):
        halotile("blur", "in.tif", "out.tif", "--overwrite", *words)
        with tifffile.TiffFile("out.tif") as tiff:
            return [number for number, *_ in own if number in tiff.pages[0].tags]

    assert kept() == [286, 301, 318]
    assert kept("--window", "5,5,20,20") == [301, 318]
    assert kept("--depth", 16) == [286, 318]


def test_text_behind_a_number_under_the_same_tag_is_kept():
    tifffile.imwrite("in.tif", picture(), software="Scanner 3", extratags=[(304, "H", 1, 3)])
    stored = Path("in.tif").read_bytes()
    entry = struct.pack("<HHIH", 304, 3, 1, 3)
    assert stored.count(entry) == 1
    Path("in.tif").write_bytes(stored.replace(entry, struct.pack("<HHIH", 305, 3, 1, 3)))
    assert gdal.Open(through("in.tif", "tif")).GetMetadataItem("TIFFTAG_SOFTWARE") == "Scanner 3"
