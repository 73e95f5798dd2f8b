"""The user's own function as a step."""

import json
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from faithful import description
from osgeo import gdal
from scipy import ndimage
from support import CAMERA, RGBA, SCENE, disc, mosaic, overviews, read, scene, valid, write

import halotile

OPENING = partial(ndimage.grey_opening, size=(1, 7, 5))


def in_folder():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64", "float32", "float64"])
@pytest.mark.parametrize("tile", [16, 37, 4096])
def test_opening_equals_that_of_the_whole_image_bit_for_bit(dtype, tile):
    random = np.random.default_rng(0)
    if dtype.startswith("float"):
        pixels = random.normal(1e9, 1e-3 if dtype == "float64" else 1e8, (2, 90, 110)).astype(dtype)
    else:
        pixels = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, 90, 110), dtype)
    summary = halotile.apply(OPENING, write("in.tif", pixels), "out.tif", halo=6, tile=tile)
    assert (summary["type"], summary["warnings"]) == (dtype, [])
    np.testing.assert_array_equal(read("out.tif"), OPENING(pixels))
    np.testing.assert_array_equal(
        halotile.apply(OPENING, pixels, halo=6, tile=tile), OPENING(pixels)
    )


def test_a_result_like_the_input_keeps_its_description():
    halotile.apply(OPENING, SCENE, "ours.tif", halo=6)
    halotile.median(SCENE, "median.tif")
    assert description("ours.tif", True) == description("median.tif", True)


@pytest.mark.parametrize(
    "function",
    [
        lambda tile: tile.argmax(0),
        lambda tile: tile[0] > 70,
        lambda tile: np.concatenate([tile, tile / 7])[::-1],
        lambda tile: np.asfortranarray(tile[:2].astype(">i2")),
        lambda tile: tile[1:2].astype("float16"),
    ],
)
def test_the_result_may_have_any_bands_type_and_strides(function):
    halotile.apply(function, SCENE, "out.tif", tile=100, window=(3, 5, 300, 200))
    expected = function(read(SCENE))[..., 5:205, 3:303]
    np.testing.assert_array_equal(read("out.tif"), expected.reshape(-1, 200, 300))
    assert gdal.Open("out.tif").GetSpatialRef().IsSame(gdal.Open(str(SCENE)).GetSpatialRef())


def test_cog_has_overviews():
    mosaic(CAMERA, "in.tif", 1024)
    halotile.apply(lambda tile: tile / 2, "in.tif", "out.tif", format="COG")
    means = read("in.tif").reshape(1, 512, 2, 512, 2).mean((2, 4)) / 2
    np.testing.assert_allclose(overviews("out.tif")[0], means)


@pytest.mark.parametrize("derived", [False, True])
def test_holes_stay_and_a_valid_pixel_may_have_the_nodata_value(derived):
    pixels = np.where(disc(), scene(1, "uint16"), 0).astype("uint16")
    write("in.tif", pixels, nodata=0)
    classes = (pixels > 80).astype("uint16")
    halotile.apply(
        lambda t: (t > 80).astype(t.dtype), "in.tif", "out.tif", tile=16, derived=derived
    )
    np.testing.assert_array_equal(read("out.tif"), classes)
    np.testing.assert_array_equal(valid("out.tif")[0], disc())
    dataset = gdal.Open("out.tif")
    assert dataset.GetRasterBand(1).GetNoDataValue() == (None if derived else 0)


def test_function_can_ask_for_validity_and_place_and_mark_pixels_by_nan():
    pixels = scene(2, "float32")
    pixels[0, ~disc()] = pixels[1, :, 100:] = -9999

    def function(tile, place, valid):
        column, row, width, height = place
        np.testing.assert_array_equal(tile, pixels[:, row : row + height, column : column + width])
        assert valid.dtype == bool and (valid == (tile != -9999)).all() and valid.any()
        return np.where(np.arange(row, row + height)[:, None] < 9, np.nan, valid.sum(0))

    halotile.apply(function, write("in.tif", pixels, nodata=-9999), "out.tif", halo=3, tile=20)
    counts = (pixels != -9999).sum(0).astype(float)
    counts[counts == 0] = counts[:9] = np.nan
    np.testing.assert_array_equal(read("out.tif")[0], counts)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_a_masked_result_of_floats_marks_pixels_in_any_type(dtype):
    halotile.apply(lambda tile: np.ma.masked_less(tile / 1, 100), CAMERA, "out.tif", type=dtype)
    np.testing.assert_array_equal(valid("out.tif"), read(CAMERA) >= 100)


@pytest.mark.filterwarnings("ignore:the input's 12-bit values")
def test_neither_the_inputs_depth_nor_another_type_changes_a_value():
    write("in.tif", scene(1, "uint16"), "NBITS=12")
    halotile.apply(lambda tile: tile + 8000, "in.tif", "out.tif")
    np.testing.assert_array_equal(read("out.tif"), scene(1, "uint16") + 8000)
    with pytest.raises(ValueError, match="convert it from int64 in the function"):
        halotile.apply(lambda tile: tile.astype("int64"), "in.tif", "wide.tif", type="int32")


def test_an_image_with_no_valid_pixel_gets_the_functions_bands_and_type():
    write("in.tif", 0 * scene(3), nodata=0)
    summary = halotile.apply(lambda tile: tile.mean(0), "in.tif", "out.tif")
    assert (summary["bands"], summary["type"]) == (1, "float64") and not valid("out.tif").any()


def test_alpha_is_kept_from_the_function_and_carried_over():
    pixels = np.concatenate([scene(3), disc()[None] * np.uint8(200)])
    halotile.apply(lambda rgb: 255 - rgb, write("in.tif", pixels, edit=RGBA), "out.png")
    np.testing.assert_array_equal(read("out.png")[3], pixels[3])
    np.testing.assert_array_equal(read("out.png")[:3, disc()], 255 - pixels[:3, disc()])


def test_feather_hides_the_seams_of_a_function_that_looks_too_far():
    def level(tile):
        return np.full(tile.shape, tile.mean())

    ramp = np.tile(np.arange(512, dtype="float32"), (64, 1))
    hard, soft = (halotile.apply(level, ramp, halo=32, tile=128, feather=f) for f in (False, True))
    assert np.diff(hard).max() > 100 and 0 < np.diff(soft).max() < 5
    with pytest.raises(ValueError, match="feather blends within the halo, so give a halo"):
        halotile.apply(level, ramp, feather=True)


def test_function_runs_in_the_callers_thread_unless_it_is_parallel():
    seen, buffer = [], np.empty((1, 64, 64), "uint8")

    def reusing(tile):
        seen.append((threading.get_ident(), tile))
        return np.add(tile, 1, out=buffer)

    halotile.apply(reusing, CAMERA, "out.tif", tile=64)
    assert {thread for thread, _ in seen} == {threading.get_ident()}
    assert sum(int(tile.sum()) for _, tile in seen[1:]) == read(CAMERA).sum()
    np.testing.assert_array_equal(read("out.tif"), read(CAMERA) + np.uint8(1))

    meeting = threading.Barrier(2, timeout=60)

    def together(tile, place):
        return (place.column in (128, 192) and place.row == 0 and meeting.wait(), tile)[1]

    halotile.apply(together, CAMERA, "two.tif", tile=64, threads=2, parallel=True)
    np.testing.assert_array_equal(read("two.tif"), read(CAMERA))


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("kind", [ZeroDivisionError, OSError, KeyboardInterrupt])
def test_what_the_function_raises_reaches_the_caller_and_nothing_is_left(kind, parallel):
    def failing(tile, place):
        if place[:2] == (254, 126):
            time.sleep(0.3)  # Long enough for a checkpoint.
            raise kind("--own words")
        return tile

    with pytest.raises(kind, match=r"^--own words") as raised:
        halotile.apply(failing, CAMERA, "out.tif", tile=128, halo=2, parallel=parallel)
    if kind is not KeyboardInterrupt:
        assert raised.value.__notes__ == ["In the tile of 132 x 132 pixels at column 254, row 126."]
    assert in_folder() == []


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda tile: tile[:, 2:-2, 2:-2], r"shape \(1, 126, 126\).*\(bands, 130, 130\).*halo"),
        (lambda tile: np.moveaxis(tile, 0, 2), r"shape \(130, 130, 1\)"),
        (lambda tile: np.ma.masked_less(tile, 9), "masked array of integers"),
        (lambda tile: None, "returned a NoneType"),
        (lambda tile: tile * 1j, "complex128; give integers, floats or booleans"),
        (lambda tile, place: tile / 1 if place.row else tile, "float64 for the tile .* row 126"),
    ],
)
def test_a_wrong_result_is_named(function, message):
    with pytest.raises((ValueError, TypeError), match=message):
        halotile.apply(function, CAMERA, "out.tif", tile=128, halo=2, threads=1)
    assert in_folder() == []


def test_memory_is_planned_and_a_record_runs_nothing():
    with pytest.raises(OSError, match="the job needs"):
        halotile.apply(OPENING, CAMERA, "out.tif", memory="100K")
    summary = halotile.apply(OPENING, CAMERA, "out.tif", halo=6, version="v 1", memory="30M")
    assert summary["plan"]["memory"] <= 30 << 20
    record = json.loads(gdal.Open("out.tif").GetMetadataItem("HALOTILE_JOB"))
    assert record["recipe"] == "apply --version 'v 1' --halo 6"
    with pytest.raises(ValueError, match="own function, which no recipe or record holds"):
        halotile.run("@out.tif", CAMERA, "again.tif")


KILLED = """
import os, sys, time, halotile
from scipy import ndimage

def opening(tile, place):
    while place.row > 250 and not os.path.exists(".out.tif.halotile/journal"):
        time.sleep(0.05)
    if place.row > 250:
        os.kill(os.getpid(), 9)
    return ndimage.grey_opening(tile, (1, 7, 5))

halotile.apply(opening, "in.tif", "out.tif", halo=6, tile=128, version=sys.argv[1] or None,
               co=["BLOCKXSIZE=128", "BLOCKYSIZE=128"])
"""


@pytest.mark.filterwarnings("ignore:out.tif was begun")
@pytest.mark.parametrize(("first", "second"), [("1", "1"), ("1", "2"), ("", None)])
def test_a_killed_job_resumes_only_with_the_same_version(first, second):
    write("in.tif", read(CAMERA))
    assert subprocess.run([sys.executable, "-c", KILLED, first], timeout=120).returncode == -9
    assert not Path("out.tif").exists()
    blocks = ["BLOCKXSIZE=128", "BLOCKYSIZE=128"]
    summary = halotile.apply(
        OPENING, "in.tif", "out.tif", halo=6, tile=128, version=second, co=blocks
    )
    assert (summary["plan"]["passes"][0]["resumed_tiles"] > 0) == (first == second)
    np.testing.assert_array_equal(read("out.tif"), OPENING(read(CAMERA)))
    assert in_folder() == ["in.tif", "out.tif"]
