"""Previews: what their panels hold, and how little they read."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image, ImageOps
from scipy import ndimage
from support import (
    CAMERA,
    DERIVING,
    RESTORING,
    RGBA,
    SCENE,
    creation,
    disc,
    halotile,
    mosaic,
    needs_true_memory,
    points,
    read,
    refusal,
    scene,
    write,
)

MARK = np.array([255, 200, 0])[:, None, None]


def preview(recipe, source, *words):
    return halotile("preview", recipe, source, "look.png", "--overwrite", *words)


def panel(box):
    x, y, width, height = box
    return read("look.png")[:, y : y + height, x : x + width]


def window_of(summary):
    return ",".join(map(str, summary["window"]))


@pytest.mark.parametrize("recipe", ["denoise", "blur --sigma 3 ! sharpen", "denoise --method dct"])
def test_panels_hold_the_pixels_of_the_input_and_of_the_whole_job(recipe):
    mosaic(CAMERA, "in.tif", "1500x900", "--noise", 9)
    summary = preview(recipe, "in.tif", "--stretch", "0,255")
    job = halotile("run", recipe, "in.tif", "out.tif", "--window", window_of(summary))
    (result,) = summary["results"]
    x, y, width, height = summary["window"]
    before = read("in.tif")[:, y : y + height, x : x + width]
    assert (width, height, result["recipe"], result["approximate"]) == (
        512,
        512,
        job["recipe"],
        False,
    )
    assert (panel(summary["before"]) == before).all()
    assert (panel(result["after"]) == read("out.tif")).all()
    removed = before.astype(float) - read("out.tif")
    assert np.corrcoef(panel(result["removed"])[0].ravel(), removed.ravel())[0, 1] > 0.97
    assert sorted(map(str, Path().iterdir())) == ["in.tif", "look.png", "out.tif"]


@pytest.mark.parametrize("recipe", ["deblur --psf gaussian:1", "sense ! recover --iterations 4"])
def test_step_of_unbounded_reach_is_near_the_whole_job_and_says_so(recipe):
    mosaic(CAMERA, "in.tif", "900x700", "--blur", 1, "--noise", 1)
    summary = preview(recipe, "in.tif", "--window", "333,301,100,90", "--stretch", "0,255")
    halotile("run", recipe, "in.tif", "out.tif", "--window", "333,301,100,90")
    (result,) = summary["results"]
    assert result["approximate"]
    assert np.abs(panel(result["after"]).astype(int) - read("out.tif")).max() <= 1


def test_edges_and_corners_are_drawn_over_the_image():
    mosaic(CAMERA, "in.tif", 1536)
    window = ["--window", "700,600,300,200"]
    (result,) = preview("edges", "in.tif", *window)["results"]
    halotile("edges", "in.tif", "edges.tif", *window)
    marked = (panel(result["after"]) == MARK).all(axis=0)
    assert (result["approximate"], result["removed"]) == (True, None)
    np.testing.assert_array_equal(marked, read("edges.tif")[0] > 0)
    assert panel(result["after"])[0][~marked].std() > 10

    (result,) = preview("corners", "in.tif", *window)["results"]
    halotile("corners", "in.tif", "corners.gpkg", *window)
    distance = np.ones((200, 300))
    for point in points("corners.gpkg"):
        distance[point["row"] - 600, point["column"] - 700] = 0
    distance = ndimage.distance_transform_edt(distance)
    marked = (panel(result["after"]) == MARK).all(axis=0)
    assert marked[distance == 5].mean() > 0.9
    assert not marked[distance > 6].any()


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("uint16", 3, 7000), ("float32", 1e-6, 0), ("int16", 9, -3000), ("float64", 1e20, 0)],
)
def test_any_values_fill_the_greys_and_before_and_after_share_them(dtype, scale, offset):
    write("in.tif", scene(dtype=dtype) * np.array(scale, dtype) + np.array(offset, dtype))
    summary = preview("blur --sigma 4", "in.tif")
    before, after = panel(summary["before"]), panel(summary["results"][0]["after"])
    assert (before.min(), before.max()) == (0, 255)
    assert 70 < np.median(before) < 180
    assert after.std() < 0.85 * before.std()


def test_heights_are_shown_as_a_relief():
    rows, columns = np.indices((200, 200))
    write("in.tif", (900 - np.hypot(rows - 100, columns - 100))[None].astype("float32"))
    hill = panel(preview("blur", "in.tif")["before"])[0].astype(int)
    assert hill[70, 70] > hill[130, 130] + 100
    plain = panel(preview("blur", "in.tif", "--stretch", "percentiles")["before"])[0]
    assert plain[70, 70] == plain[130, 130]


def test_radar_with_a_bright_town_is_no_relief():
    speckle = np.random.default_rng(0).exponential(1, (1, 200, 200))
    speckle[:, :60] *= 3000
    write("in.tif", speckle.astype("float32"))
    automatic = panel(preview("blur", "in.tif")["before"])
    plain = panel(preview("blur", "in.tif", "--stretch", "percentiles")["before"])
    np.testing.assert_array_equal(automatic, plain)


@pytest.mark.parametrize("recipe", [*RESTORING, *DERIVING, "corners"])
def test_invalid_pixels_are_chequered_in_every_operation(recipe):
    pixels = np.concatenate([scene(3), 255 * disc()[None].astype("uint8")])
    summary = preview(recipe, write("in.tif", pixels, edit=RGBA))
    for box in (summary["before"], summary["results"][0]["after"]):
        assert len(np.unique(panel(box)[0][~ndimage.binary_dilation(disc(), iterations=8)])) == 2
        assert len(np.unique(panel(box)[0][disc()])) > 20


@pytest.mark.parametrize("size", [1500, 6000])
def test_window_is_found_where_the_image_is_valid_and_detailed(size):
    pixels = np.full((1, size, size), 90, "uint8")
    pixels[:, :, : size // 2] = np.random.default_rng(0).integers(0, 2, (size, size // 2)) * 255
    detail = np.tile(read(CAMERA)[0], (6, 6))[: size // 2, : size // 2].clip(1)
    pixels[0, size // 2 :, size // 2 :] = detail
    x, y, _, _ = preview("blur", write("in.tif", pixels, "TILED=YES", nodata=0))["window"]
    assert min(x, y) >= size // 2 - 64


def test_sweep_has_a_panel_for_each_value_of_any_parameter():
    np.savetxt("my psf.txt", np.ones((1, 5)))
    values = ["gaussian:1", "my psf.txt", "disk:2", "box:3", "motion:5,30"]
    words = ["--window", "200,100,64,64", "--sweep", "psf", *values]
    results = preview("denoise --weight 2 ! deblur --weight 1", CAMERA, *words)["results"]
    assert [re.search("--psf '?([^ ']+)", r["recipe"])[1] for r in results[2:]] == values[2:]
    assert len({panel(result["after"]).tobytes() for result in results}) == 5
    results = preview("blur ! convolve", CAMERA, "--sweep", "2.kernel", "1,2", "-1,1")["results"]
    assert "--kernel -1,1" in results[1]["recipe"]


@pytest.mark.parametrize(
    ("recipe", "words", "fault"),
    [
        ("denoise", ["--sweep", "weight"], "a parameter and 1 to 15 values"),
        ("denoise", ["--sweep", "wieght", 1], "did you mean weight?"),
        ("denoise", ["--sweep", "weight", 1, -1], "--weight -1: give"),
        ("denoise ! deblur", ["--sweep", "weight", 1], "give denoise.weight or deblur.weight"),
        ("blur ! blur", ["--sweep", "blur.sigma", 1], "give 1.sigma or 2.sigma"),
        ("blur", ["--window", "500,0,64,64"], "within the 512 x 512 pixels"),
        ("blur", ["--stretch", "9,1"], "--stretch 9,1: give"),
        ("blur", ["--stretch", "low,9"], "--stretch low,9: give"),
        ("blur", ["--sweep", "sigma", 1, "--sweep", "box", 3], "only one --sweep"),
        ("sense", [], "changes the image's size"),
    ],
)
def test_wrong_preview_is_refused(recipe, words, fault):
    assert fault in refusal(2, "preview", recipe, CAMERA, "look.png", *words)


def test_preview_replaces_nothing_unasked():
    write("in.png", scene(), driver="PNG", place=False)
    assert "input" in refusal(2, "preview", "blur", "in.png", "in.png", "--overwrite")
    assert "--overwrite" in refusal(1, "preview", "blur", CAMERA, "in.png")
    assert ".png" in refusal(2, "preview", "blur", CAMERA, "look.tif")


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (3000, 3), (3, 3000)])
def test_odd_shapes_and_names_are_previewed(shape):
    name = write("x.tif", np.full((2, *shape), 7, "uint8"))
    Path(name).rename(odd := os.fsdecode(b"\xff\n\xe6\x97\xa5" + b"x" * 200 + b".tif"))
    summary = preview("denoise", odd)
    assert summary["window"][2:] == [min(shape[1], 512), min(shape[0], 512)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photo_is_shown_upright(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.open(CAMERA).crop((0, 0, 300, 200)).save("in.jpg", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open("in.jpg")))
    np.testing.assert_array_equal(panel(preview("blur", "in.jpg")["before"])[0], expected)


@needs_true_memory
def test_image_of_ten_gigapixels_is_previewed_from_a_sample_or_from_its_overviews():
    options = ["TILED=YES", "SPARSE_OK=YES", "BLOCKXSIZE=512", "BLOCKYSIZE=512"]
    dataset = gdal.GetDriverByName("GTiff").Create("in.tif", 100_000, 100_000, options=options)
    dataset.GetRasterBand(1).WriteArray(read(CAMERA)[0], 70_000, 9000)
    dataset.FlushCache()
    words = ["--window", "70000,9000,512,512", "--memory", "200M"]
    summary = preview("edges --high 200", "in.tif", *words)
    assert summary["overview"] == "blocks"
    assert summary["peak_memory"] < 200 * 2**20
    np.testing.assert_array_equal(panel(summary["before"])[:1], read(CAMERA))

    dataset.BuildOverviews("NONE", [64])
    dataset.GetRasterBand(1).GetOverview(0).Fill(77)
    dataset = None
    assert preview("blur", "in.tif", *words)["overview"] == "overviews"
    assert (read("look.png")[:, 100:200, 20:200] == 77).all()


def test_overview_is_the_image_in_small_with_the_window_marked():
    mosaic(SCENE, "in.tif", "1320x1320", "--bands", 4, *creation("TILED=NO"))
    assert preview("blur", "in.tif", "--window", "600,120,300,240")["overview"] == "whole"
    small = panel([12, 12, 220, 220])
    rows, columns = np.nonzero((small == MARK).all(axis=0))
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == (100, 20, 150, 60)
    means = read("in.tif").reshape(220, 6, 220, 6).mean(axis=(1, 3))
    assert np.corrcoef(small[0, 70:].ravel(), means[70:].ravel())[0, 1] > 0.95


def test_edges_that_are_no_longer_a_map_are_shown_as_values():
    after = panel(preview("edges ! blur", CAMERA)["results"][0]["after"])
    assert (after == after[0]).all()
    assert len(np.unique(after)) > 50


def test_hole_in_one_band_does_not_look_removed():
    pixels = scene(3).clip(1)
    pixels[1][disc()] = 0
    (result,) = preview("blur --sigma 0", write("in.tif", pixels, nodata=0))["results"]
    assert (panel(result["removed"]) == 128).all()
