"""Large images: memory stays within --memory, and offsets do not wrap."""

import re

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from restoring import SHAKE, blurred, photo
from support import (
    CAMERA,
    SCENE,
    creation,
    halotile,
    mosaic,
    needs_driver_for,
    needs_true_memory,
    read,
    refusal,
    write,
)

pytestmark = needs_true_memory
MIB = 2**20
ONE_STRIP = creation("TILED=NO", "BLOCKYSIZE=6000")
FAST = creation("COMPRESS=NONE")


def blank(path, width, height, kind=gdal.GDT_UInt16):
    """A sparse file of nodata."""
    options = ["TILED=YES", "SPARSE_OK=YES", "BIGTIFF=YES", "COMPRESS=DEFLATE"]
    dataset = gdal.GetDriverByName("GTiff").Create(path, width, height, 1, kind, options)
    dataset.GetRasterBand(1).SetNoDataValue(0)
    return dataset


def run_with_the_least_memory(*words):
    """Is refused, takes the advice, and checks that it holds. Returns the amount in MiB."""
    amount = int(re.search(r"give --memory (\d+)M", refusal(1, *words, "--memory", "40M"))[1])
    assert halotile(*words, "--memory", f"{amount}M")["peak_memory"] <= amount * MIB
    return amount


@pytest.mark.parametrize("recipe", ["blur --sigma 50", "denoise --weight 9"])
def test_budget_holds_on_a_square_mosaic_with_many_threads(recipe):
    mosaic(SCENE, "in.tif", 8192, "--bands", 1, "--type", "uint16", *FAST)
    options = ["--memory", "256M", "--threads", 32, "--device", "cpu"]
    summary = halotile("run", recipe, "in.tif", "out.tif", *options)
    assert summary["peak_memory"] <= summary["plan"]["memory"] <= 256 * MIB


@pytest.mark.parametrize(
    "recipe", ["deblur --iterations 2", "blur ! deblur --psf disk:9 --weight 9 --iterations 1"]
)
def test_the_survey_and_the_ffts_count_against_the_budget(recipe):
    mosaic(SCENE, "in.tif", "2600x1300", "--bands", "1,2", "--blur", 1.5, "--noise", 2, *FAST)
    words = ["run", recipe, "in.tif", "out.tif", "--threads", 8, "--device", "cpu", "--overwrite"]
    assert run_with_the_least_memory(*words) < 160
    summary = halotile(*words, "--memory", "256M")
    assert summary["peak_memory"] <= summary["plan"]["memory"] <= 256 * MIB


def test_the_least_memory_finds_the_same_shake():
    damaged = blurred(photo(256), SHAKE)[0]
    words = ["deblur", write("in.tif", damaged[None].astype("float32")), "out.tif", "--dry-run"]
    amount = re.search(r"give --memory (\d+M)", refusal(1, *words, "--memory", "40M"))[1]
    assert halotile(*words, "--memory", amount)["recipe"] == halotile(*words)["recipe"]


def test_the_matrices_of_sensing_count_while_they_are_made():
    run_with_the_least_memory("sense", CAMERA, "y.tif", "--block", 48)
    run_with_the_least_memory("recover", "y.tif", "out.tif", "--method", "mp")


@pytest.mark.parametrize(
    "layout", [[], creation("TILED=NO", "BLOCKYSIZE=1")], ids=["tiles", "strips"]
)
def test_budget_holds_on_an_image_500000_pixels_wide(layout):
    mosaic(CAMERA, "in.tif", "500000x600", "--type", "uint16", *FAST, *layout)
    summary = halotile(
        "blur", "in.tif", "out.tif", "--sigma", 2, "--memory", "256M", "--device", "cpu", *FAST
    )
    assert summary["peak_memory"] <= 256 * MIB
    assert summary["plan"]["passes"][0]["reads_per_block"] < 1.1
    halotile("blur", CAMERA, "small.tif", "--sigma", 2)
    far = gdal.Open("out.tif").ReadAsArray(488 * 1024, 0, 200, 512)
    np.testing.assert_array_equal(far, read("small.tif")[0, :, :200])


@pytest.mark.parametrize(
    ("name", "options", "least"),
    [
        ("in.tif", [*ONE_STRIP, "--type", "uint16"], 2 * 36 * 3),
        ("in.tif", ONE_STRIP, 0),
        ("in.tif", [*ONE_STRIP, "--type", "uint16", "--co", "COMPRESS=LZW"], 2 * 36 * 3),
        ("in.jpg", creation("PROGRESSIVE=YES"), 36 * 3),
        ("in.jpg", [], 0),
        ("in.png", creation("ZLEVEL=1"), 0),
    ],
    ids=["deflate strip", "strip read by rows", "lzw strip", "progressive", "baseline", "png"],
)
def test_codecs_memory_counts_against_the_budget(name, options, least):
    mosaic(SCENE, name, 6000, "--bands", "1,2,3", *options)
    amount = run_with_the_least_memory("blur", name, "out.tif", "--device", "cpu")
    assert amount > least if least else amount < 128


@pytest.mark.parametrize(
    "output",
    [
        ["out.jpg"],
        ["out.png", "--co", "ZLEVEL=1"],
        ["out.tif", "--format", "COG"],
        ["out.tif", "--co", "COMPRESS=JPEG"],
        ["out.img"],
    ],
    ids=" ".join,
)
def test_formats_memory_counts_against_the_budget(output):
    mosaic(SCENE, "in.tif", "12000x3000", "--bands", "1,2,3", *FAST)
    assert run_with_the_least_memory("blur", "in.tif", *output, "--device", "cpu") < 256


def test_vrt_of_many_sheets_stays_within_the_budget():
    mosaic(SCENE, "whole.tif", "12000x3000", "--bands", "1,2,3", *FAST)
    windows = [[x, y, 1000, 1000] for x in range(0, 12000, 1000) for y in range(0, 3000, 1000)]
    for number, window in enumerate(windows):
        gdal.Translate(f"{number}.tif", "whole.tif", srcWin=window, creationOptions=["TILED=YES"])
    gdal.BuildVRT("in.vrt", [f"{number}.tif" for number in range(len(windows))])
    assert run_with_the_least_memory("blur", "in.vrt", "out.tif", "--device", "cpu") < 256


def test_pattern_beyond_4_gib_comes_out_as_in_a_small_image():
    pattern = read(CAMERA)[0, :300, :300].astype("uint16") * 200 + 1
    for name, side in [("large", 50000), ("small", 1000)]:
        blank(f"{name}.tif", side, side).WriteArray(pattern, side - 300, side - 300)
        summary = halotile(
            "blur",
            f"{name}.tif",
            f"{name}-out.tif",
            "--sigma",
            3,
            "--memory",
            "256M",
            "--device",
            "cpu",
        )
        assert summary["peak_memory"] <= 256 * MIB
        with tifffile.TiffFile(f"{name}-out.tif") as tiff:
            assert tiff.is_bigtiff == (name == "large")
    corner = gdal.Open("large-out.tif").ReadAsArray(49000, 49000, 1000, 1000)
    np.testing.assert_array_equal(corner, read("small-out.tif")[0])
    assert corner[-1, -1] > 0


def test_output_larger_than_4_gib_reads_back():
    side = 23552
    blank("in.tif", side, side, gdal.GDT_Float64).WriteArray(
        np.full((9, 9), 7.0), side - 9, side - 9
    )
    halotile("blur", "in.tif", "out.tif", *FAST)
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.pages[0].dataoffsets[-1] > 2**32
    assert gdal.Open("out.tif").ReadAsArray(side - 10, side - 1, 2, 1).tolist() == [[0, 7]]


def test_vrt_that_shrinks_its_source_stays_within_the_budget():
    mosaic(SCENE, "whole.tif", 5000, "--bands", 1, "--type", "uint16", *FAST)
    gdal.Translate("in.vrt", "whole.tif", width=500, height=500, resampleAlg="average")
    assert run_with_the_least_memory("blur", "in.vrt", "out.tif", "--device", "cpu") < 256


@pytest.mark.parametrize(
    "output",
    [
        [
            "out.tif",
            "--format",
            "COG",
            *creation("COMPRESS=ZSTD", "LEVEL=22", "RESAMPLING=CUBIC"),
            "--window",
            "0,0,600,600",
        ],
        ["out.tif", "--format", "COG", *creation("BLOCKSIZE=4096")],
        ["out.jp2", *creation("BLOCKXSIZE=4096", "BLOCKYSIZE=4096"), "--window", "0,0,2000,2000"],
    ],
    ids=" ".join,
)
def test_creation_options_count_against_the_budget(output):
    needs_driver_for(output[0])
    mosaic(SCENE, "in.tif", 5000, "--bands", "1,2,3", *FAST)
    assert run_with_the_least_memory("blur", "in.tif", *output, "--device", "cpu") > 128


def test_edges_keep_their_marks_on_the_disk_when_memory_is_short():
    mosaic(SCENE, "in.tif", "16384x8192", "--bands", 4, *FAST)
    words = ["edges", "in.tif", "out.tif", "--device", "cpu", "--threads", 8]
    assert run_with_the_least_memory(*words) < 128  # The edge map alone is that large.
    halotile("edges", "in.tif", "roomy.tif")
    assert halotile("compare", "out.tif", "roomy.tif")["largest_difference"] == 0


@pytest.mark.parametrize("name", ["out.gpkg", "out.csv"])
def test_a_million_points_need_no_more_memory_than_a_few(name):
    mosaic(CAMERA, "in.tif", 3600, "--noise", 20, *FAST)
    words = ["corners", "in.tif", name, "--min-distance", 1, "--device", "cpu", "--overwrite"]
    few, many = (halotile(*words, "--threshold", share) for share in (0.5, 0))
    assert many["points"] > 500_000 > 100 * few["points"]
    assert many["peak_memory"] < min(few["peak_memory"] + 8 * MIB, many["plan"]["memory"])


def test_many_lines_need_no_more_memory_than_a_few():
    mosaic(CAMERA, "in.tif", 2600, "--noise", 20, *FAST)
    words = ["edges", "in.tif", "out.fgb", "--sigma", 0.5, "--device", "cpu", "--overwrite"]
    few, many = (halotile(*words, "--high", high) for high in (800, 1))
    assert many["lines"] > 500_000 > 100 * few["lines"]
    assert many["peak_memory"] < min(few["peak_memory"] + 32 * MIB, many["plan"]["memory"])


def cube():
    """8 MB in 1000 bands."""
    return write("cube.tif", np.random.default_rng(0).integers(0, 4000, (1000, 64, 64), "uint16"))


@pytest.mark.parametrize("command", [["blur"], ["preview", "blur"]], ids=" ".join)
def test_small_cube_of_many_bands_needs_little_memory(command):
    output = "out.png" if "preview" in command else "out.tif"
    assert halotile(*command, cube(), output, "--memory", "256M")["peak_memory"] <= 256 * MIB


@pytest.mark.parametrize(
    ("recipe", "bands"),
    [
        ("blur", 1000),
        ("blur", 3),
        ("corners", 3),
        ("denoise --method dct ! deblur --psf disk:9 --iterations 2 ! edges", 1),
    ],
)
def test_memory_that_a_refused_preview_names_is_enough(recipe, bands):
    chosen = ",".join(map(str, range(1, bands + 1)))
    name = cube() if bands == 1000 else mosaic(SCENE, "in.tif", 1500, "--bands", chosen)
    words = ["preview", recipe, name, "out.png", "--memory"]
    amount = int(re.search(r"give --memory (\d+)M", refusal(1, *words, "20M"))[1])
    assert halotile(*words, f"{amount}M")["peak_memory"] <= amount * MIB < 400 * MIB
