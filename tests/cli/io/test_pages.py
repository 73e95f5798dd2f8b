"""TIFFs with several pages: scans, and stacks of ImageJ, OME and tifffile."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from photos import TAKEN, UNCHANGED, names_in, picture, set_tags, tags_of
from scipy import ndimage
from support import CAMERA, PROGRAM, creation, halotile, read, refusal, valid, write


def stack(shape=(2, 3, 2, 40, 50)):
    return np.random.default_rng(1).integers(0, 4000, shape, "uint16")


def blurred(pixels):
    return ndimage.gaussian_filter(pixels.astype(float), [0] * (pixels.ndim - 2) + [1, 1])


def write_scans(name="in.tif"):
    with tifffile.TiffWriter(name) as tiff:
        for number, pixels in enumerate([picture(), picture(50, 70)[..., 0], stack((30, 40))]):
            tags = [(285, "s", 0, f"sheet {number}"), (297, "H", 2, (number, 3))]
            resolution = (100 + number, 100)
            tiff.write(pixels, subfiletype=2, resolution=resolution, extratags=tags, metadata=None)
            tiff.write(pixels[::2, ::2], subfiletype=1, metadata=None)  # An overview is no page.
    return name


@pytest.mark.parametrize(
    "options", [[], creation("BIGTIFF=YES"), creation("ENDIANNESS=BIG")], ids=str
)
def test_every_page_keeps_its_size_type_name_and_resolution(options):
    set_tags(write_scans(), f"-DateTimeOriginal={TAKEN}")
    summary = halotile("blur", "in.tif", "out.tif", *UNCHANGED, *options)
    assert (summary["pages"], summary["width"], summary["warnings"]) == (3, 128, [])
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        for old, new in zip(before.pages[::2], after.pages, strict=True):
            np.testing.assert_array_equal(new.asarray(), old.asarray(), strict=True)
            for name in ("PageName", "PageNumber", "NewSubfileType", "XResolution"):
                assert new.tags[name].value == old.tags[name].value
    assert tags_of("out.tif")["DateTimeOriginal"] == TAKEN
    assert names_in() == ["in.tif", "out.tif"]


@pytest.mark.parametrize("order", ["<", ">"])
def test_imagej_hyperstack_keeps_its_axes_labels_and_ranges(order):
    notes = {"axes": "TZCYX", "unit": "um", "spacing": 0.5, "Ranges": (0.0, 9.5, 1.0, 99.0)}
    notes["Labels"] = [f"plané {number}" for number in range(12)]
    tifffile.imwrite("in.tif", stack(), imagej=True, metadata=notes, byteorder=order)
    assert halotile("blur", "in.tif", "out.tif")["warnings"] == []
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        assert after.imagej_metadata == before.imagej_metadata
        assert after.series[0].axes == "TZCYX"
        assert after.series[0].dataoffset is not None  # ImageJ reads the pixels as one run.
        assert np.abs(after.asarray() - blurred(stack())).max() < 0.51


def test_ome_stack_keeps_its_axes_with_another_size_and_type():
    notes = {"axes": "TZCYX", "PhysicalSizeX": 0.25, "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite("in.ome.tif", stack(), metadata=notes)
    words = ["--window", "0,0,30,20", "--type", "float32", "--co", "PREDICTOR=1"]
    assert halotile("blur", "in.ome.tif", "out.ome.tif", *words)["warnings"] == []
    with tifffile.TiffFile("out.ome.tif") as after:
        for part in ('SizeX="30"', 'SizeY="20"', 'Type="float"', 'PhysicalSizeX="0.25"', "DAPI"):
            assert part in after.ome_metadata
        np.testing.assert_allclose(after.asarray(), blurred(stack())[..., :20, :30], atol=0.01)


@pytest.mark.parametrize(("identity", "codes"), [("own", []), ("other", ["stack-layout-lost"])])
def test_ome_text_never_leads_to_the_inputs_pixels(identity, codes):
    text = (
        '<OME UUID="own"><Image><Pixels DimensionOrder="XYZCT" Type="uint16" SizeX="50" SizeY="40" '
        f'SizeZ="2" SizeC="1" SizeT="1"><TiffData><UUID FileName="in.tif">{identity}</UUID>'
        "</TiffData></Pixels></Image></OME>"
    )
    tifffile.imwrite("in.tif", stack((2, 40, 50)), description=text, metadata=None)
    assert halotile("blur", "in.tif", "out.tif")["warning_codes"] == codes
    with tifffile.TiffFile("out.tif") as after:
        assert ("SizeZ" in after.pages[0].description) == (not codes)
        assert "in.tif" not in after.pages[0].description


def test_single_plane_keeps_its_ome_or_imagej_text():
    tifffile.imwrite("in.ome.tif", stack((40, 50)), metadata={"PhysicalSizeX": 0.25})
    halotile("blur", "in.ome.tif", "out.ome.tif", "--window", "0,0,30,20")
    with tifffile.TiffFile("out.ome.tif") as after:
        assert 'PhysicalSizeX="0.25"' in after.ome_metadata
        assert after.series[0].shape == (20, 30)
    tifffile.imwrite(
        "in.tif", stack((40, 50)), imagej=True, metadata={"Info": "cells", "unit": "um"}
    )
    halotile("blur", "in.tif", "out.tif")
    with tifffile.TiffFile("out.tif") as after:
        assert (after.imagej_metadata["Info"], after.imagej_metadata["unit"]) == ("cells", "um")


def test_imagej_ranges_follow_the_depth_and_one_page_keeps_the_unit():
    notes = {"axes": "TZCYX", "unit": "um", "max": 2570.0, "Ranges": (0.0, 514.0, 257.0, 2570.0)}
    tifffile.imwrite("in.tif", stack(), imagej=True, metadata=notes)
    halotile("blur", "in.tif", "out.tif", "--depth", 8)
    halotile("blur", "in.tif", "third.tif", "--page", 3)
    with tifffile.TiffFile("out.tif") as after, tifffile.TiffFile("third.tif") as third:
        assert after.imagej_metadata["Ranges"] == pytest.approx((0, 2, 1, 10))
        assert after.imagej_metadata["max"] == pytest.approx(10)
        assert third.imagej_metadata["unit"] == "um"


def test_ome_text_is_true_of_every_series():
    with tifffile.TiffWriter("in.ome.tif") as tiff:
        tiff.write(stack((40, 50)))
        tiff.write(picture())
    halotile("blur", "in.ome.tif", "out.ome.tif", "--type", "uint16")
    with tifffile.TiffFile("out.ome.tif") as after:
        assert after.ome_metadata.count('Type="uint16"') == 2
    assert halotile("edges", "in.ome.tif", "edges.tif")["warning_codes"] == ["stack-layout-lost"]


def test_shape_of_tifffile_stays_only_while_it_is_true():
    tifffile.imwrite("in.tif", stack())
    halotile("blur", "in.tif", "out.tif")
    assert tifffile.imread("out.tif").shape == stack().shape
    summary = halotile("blur", "in.tif", "part.tif", "--window", "0,0,9,9")
    assert summary["warning_codes"] == ["stack-layout-lost"]
    assert tifffile.imread("part.tif").shape == (12, 9, 9)


def test_each_page_has_its_own_automatic_values_and_mask():
    noise = np.random.default_rng(1).normal(size=(2, 128, 128)) * [[[3]], [[12]]]
    tifffile.imwrite("in.tif", (1000 + noise).astype("uint16"), metadata=None)
    write("mask.tif", np.tri(128, dtype="uint8")[None], place=False)
    halotile("denoise", "in.tif", "out.tif", "--mask", "mask.tif")
    for page in (1, 2):
        halotile("denoise", "in.tif", f"{page}.tif", "--mask", "mask.tif", "--page", page)
        halotile("blur", "out.tif", "taken.tif", *UNCHANGED, "--page", page, "--overwrite")
        comparison = halotile("compare", f"{page}.tif", "taken.tif")
        assert (comparison["largest_difference"], comparison["valid_in_one"]) == (0, 0)


def test_mask_of_a_later_page_is_read():
    shown = np.tri(40, 50, dtype=bool)
    with tifffile.TiffWriter("in.tif") as tiff:
        for page in (stack((30, 30)), stack((40, 50))):
            tiff.write(page, metadata=None)
        tiff.write(shown, subfiletype=4, photometric="mask", metadata=None)
    halotile("blur", "in.tif", "out.tif")
    assert valid("GTIFF_DIR:1:out.tif").all()
    np.testing.assert_array_equal(valid("GTIFF_DIR:2:out.tif")[0], shown)


@pytest.mark.parametrize(
    "words",
    [["blur", "out.png"], ["blur", "out.tif", "--format", "COG"], ["corners", "out.csv"]],
    ids=" ".join,
)
def test_format_without_pages_is_refused_with_the_way_to_pick_one(words):
    assert "--page 1" in refusal(2, words[0], write_scans(), *words[1:])
    assert halotile(words[0], "in.tif", *words[1:], "--page", 2)["width"] == 70


def test_gdals_name_for_a_page_picks_it_too():
    summary = halotile("blur", f"GTIFF_DIR:3:{write_scans()}", "out.png")
    assert (summary["pages"], summary["width"]) == (1, 70)


def test_page_that_is_not_there_is_refused():
    assert "in.tif has 3 pages" in refusal(2, "blur", write_scans(), "out.tif", "--page", 4)
    assert "has 1 page" in refusal(2, "blur", CAMERA, "out.tif", "--page", 2)


def test_preview_says_which_page_it_shows():
    assert halotile("preview", "blur", write_scans(), "1.png")["warning_codes"] == [
        "first-page-only"
    ]
    assert halotile("preview", "blur", "in.tif", "2.png", "--page", 2)["window"] == [0, 0, 70, 50]


def test_stack_that_has_lost_pages_is_refused():
    os.truncate(write_scans(), Path("in.tif").stat().st_size - 4000)
    assert "cut short" in refusal(1, "blur", "in.tif", "out.tif")
    tifffile.imwrite("long.tif", stack(), imagej=True, truncate=True)
    tifffile.imwrite("shaped.tif", stack(), truncate=True)
    tifffile.imwrite("volume.tif", stack((16, 32, 32)), volumetric=True, tile=(16, 16, 16))
    for name in ("long.tif", "shaped.tif", "volume.tif"):
        assert "lists only its first image" in refusal(1, "blur", name, "out.tif")


def test_batch_does_every_page_once():
    Path("in").mkdir()
    write_scans("in/scans.tif")
    assert halotile("batch", "blur", "in", "--to", "out")["done"] == 1
    with tifffile.TiffFile("out/scans.tif") as tiff:
        assert len(tiff.pages) == 3
    Path("out/.halotile-ledger.jsonl").unlink()
    assert halotile("batch", "blur", "in", "--to", "out")["skipped"] == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["interrupted", "killed"])
def test_stopped_job_keeps_the_pages_that_are_done(how):
    tifffile.imwrite("in.tif", np.tile(read(CAMERA), (40, 1, 1)), metadata=None)
    words = ["median", "in.tif", "out.tif", "--size", "9", "--threads", "1"]
    job = subprocess.Popen([PROGRAM, *words, "--quiet"], stderr=subprocess.DEVNULL)
    while job.poll() is None and not (done := list(Path().glob(".out.tif.halotile/*/3/out.tif"))):
        time.sleep(0.002)
    job.send_signal(how)
    assert job.wait(60) != 0
    # A page that is made again would not have these pixels.
    tifffile.imwrite(done[0], np.zeros((512, 512), "uint8"))
    halotile(*words)
    with tifffile.TiffFile("out.tif") as tiff:
        assert [page.index for page in tiff.pages if not page.asarray().any()] == [2]
