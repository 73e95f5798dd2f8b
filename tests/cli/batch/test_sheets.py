"""batch --mosaic: sheets come out as the parts of the uncut scene's result."""

import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from batches import batch, counts, outputs, report
from osgeo import gdal
from products import collar, noisy, placed, true_bands
from support import (
    RGBA,
    SCENE,
    disc,
    halotile,
    mosaic,
    points,
    read,
    refusal,
    scene,
    valid,
    write,
)

MOSAIC = ["in", "--to", "out", "--mosaic"]


def cut(source, columns, rows):
    """Returns the slices of each sheet, by its name."""
    Path("in").mkdir()
    places = {}
    for (x, right), (y, bottom) in itertools.product(*map(itertools.pairwise, (columns, rows))):
        gdal.Translate(f"in/{x}-{y}.tif", str(source), srcWin=[x, y, right - x, bottom - y])
        places[f"{x}-{y}.tif"] = np.s_[:, y:bottom, x:right]
    return places


def assert_sheets_equal(places, whole):
    pixels, shown = read(whole), valid(whole)
    for name, place in places.items():
        np.testing.assert_array_equal(read(f"out/{name}"), pixels[place])
        np.testing.assert_array_equal(valid(f"out/{name}"), shown[place])
        assert (
            gdal.Open(f"out/{name}").GetGeoTransform() == gdal.Open(f"in/{name}").GetGeoTransform()
        )


@pytest.mark.parametrize(
    "recipe", ["denoise", "edges", "edges ! blur", "deblur --psf gaussian:1 --iterations 2"]
)
def test_uneven_sheets_equal_the_uncut_scene(recipe):
    mosaic(SCENE, "whole.tif", "900x700", "--bands", "3,4", "--type", "uint16", "--noise", 4)
    places = cut("whole.tif", [0, 301, 310, 900], [0, 77, 600, 700])
    single = halotile("run", recipe, "whole.tif", "expected.tif")
    assert batch(recipe, *MOSAIC)["recipe"] == single["recipe"]
    assert_sheets_equal(places, "expected.tif")
    assert outputs() == sorted(places)
    assert counts(recipe, *MOSAIC) == (0, 9, 0)


def test_corners_are_those_of_the_uncut_scene():
    places = cut(SCENE, [0, 100, 349], [0, 200, 352])
    halotile("corners", SCENE, "whole.gpkg")
    batch("corners", *MOSAIC)
    found = [point for name in places for point in points(f"out/{name[:-3]}gpkg")]
    np.testing.assert_allclose(
        sorted((point["response"], *point["at"]) for point in found),
        sorted((point["response"], *point["at"]) for point in points("whole.gpkg")),
        rtol=1e-12,
    )
    assert max(point["column"] for point in points("out/100-0.gpkg")) < 249


@pytest.mark.parametrize("how", ["nodata", "mask", "alpha", "nothing"])
def test_holes_and_a_missing_sheet_are_invalid(how):
    pixels = scene(3)
    if how == "alpha":
        write("whole.tif", np.concatenate([pixels, [disc() * np.uint8(200)]]), edit=RGBA)
    elif how == "nodata":
        write("whole.tif", pixels * disc(), nodata=0)
    else:
        write("whole.tif", pixels, mask=disc() if how == "mask" else None)
    places = cut("whole.tif", [0, 70, 150], [0, 60, 130])
    gap = np.ones((1, 130, 150), "uint8")
    gap[places.pop("70-60.tif")] = 0
    Path("in/70-60.tif").unlink()
    halotile("blur", "whole.tif", "expected.tif", "--sigma", 3, "--mask", write("gap.tif", gap))
    batch("blur --sigma 3", *MOSAIC)
    assert_sheets_equal(places, "expected.tif")


@pytest.mark.parametrize("recipe", ["edges", "blur"])
def test_changed_neighbour_is_a_changed_input_and_a_damaged_one_fails_alone(recipe):
    cut(SCENE, [0, 100, 200, 349], [0, 352])
    batch(recipe, *MOSAIC)
    gdal.Open("in/0-0.tif").SetMetadataItem("NOTE", "in a sidecar")
    assert counts(recipe, *MOSAIC) == (3, 0, 0)
    os.truncate("in/100-0.tif", 50_000)
    assert counts(recipe, *MOSAIC, status=1) == (2, 0, 1)
    assert "100-0.tif" in report()["in/100-0.tif"]["error"]


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("-srcwin 200.5 0 100 100 -r bilinear", "lies 0.50 pixels off the grid"),
        ("-srcwin 200 0 100 100 -outsize 50 50", "has pixels of another size"),
        ("-srcwin 200 0 100 100 -ot UInt16", "has other bands, or another pixel type"),
    ],
)
def test_sheet_off_the_grid_is_refused_by_name(options, fault):
    cut(SCENE, [0, 100, 200], [0, 100])
    gdal.Translate("in/0-odd.tif", str(SCENE), options=options)
    assert f"in/0-odd.tif {fault}" in refusal(2, "batch", "blur", *MOSAIC)


def overlapping(source, name="{}.tif"):
    Path("in").mkdir(exist_ok=True)
    places = {}
    for x, y in itertools.product([0, 150], [0, 140]):
        gdal.Translate("in/" + name.format(f"{x}-{y}"), str(source), srcWin=[x, y, 190, 200])
        places[name.format(f"{x}-{y}")] = np.s_[:, y : y + 200, x : x + 190]
    return places


@pytest.mark.parametrize("recipe", ["denoise", "edges", "deblur --psf gaussian:1 --iterations 2"])
def test_overlapping_sheets_equal_the_uncut_scene(recipe):
    write("whole.tif", np.where(collar(340), 0, noisy(true_bands(340)[:1])).astype("uint16"))
    places = overlapping("whole.tif")
    halotile("run", recipe, "whole.tif", "expected.tif")
    batch(recipe, *MOSAIC)
    assert_sheets_equal(places, "expected.tif")


@pytest.mark.parametrize("recipe", ["blur --sigma 2", "edges --high 9"])
def test_sheets_that_differ_where_they_overlap_each_keep_their_own_pixels(recipe):
    Path("in").mkdir()
    write("in/a.tif", scene(), nodata=0)
    write("in/b.tif", np.where(disc(radius=20), 0, 255 - scene()), nodata=0, edit=placed(30, 10))
    batch(recipe, *MOSAIC)
    for name in ("a.tif", "b.tif"):
        halotile("run", recipe, f"in/{name}", name)
        inside = np.s_[:, 30:-30, 30:-30]
        assert (read(f"out/{name}")[inside] != read(name)[inside]).mean() <= (
            "edges" in recipe
        ) / 50
        np.testing.assert_array_equal(valid(f"out/{name}"), valid(name))


def test_each_crs_and_each_band_forms_a_mosaic_of_its_own():
    expected = {}
    for band, (zone, crs) in itertools.product([1, 4], [("west", 32616), ("east", 32617)]):
        name = f"{zone}_B{band}.tif"
        gdal.Translate(
            name,
            str(SCENE),
            bandList=[band + crs % 2],
            outputSRS=f"EPSG:{crs}",
            srcWin=[0, 0, 340, 340],
        )
        halotile("blur", name, "blurred-" + name, "--sigma", 2)
        expected["blurred-" + name] = overlapping(name, "{}" + name)
    assert batch("blur --sigma 2", *MOSAIC)["recipe"] is None
    for whole, places in expected.items():
        assert_sheets_equal(places, whole)


def test_sheet_with_no_place_is_refused_by_name():
    Path("in").mkdir()
    write("in/photo.tif", scene(), place=False)
    assert "in/photo.tif has no geotransform" in refusal(2, "batch", "blur", *MOSAIC)


def sheets_apart(distance):
    """Two noisy sheets, the second so many pixels to the right and down."""
    Path("in").mkdir()
    for number in range(2):
        mosaic(SCENE, f"in/{number}.tif", 300, "--bands", 3 + number, "--noise", 9)
        sheet = gdal.Open(f"in/{number}.tif", gdal.GA_Update)
        sheet.SetGeoTransform((number * distance, 1, 0, -number * distance, 0, -1))


@pytest.mark.parametrize(
    "recipe", ["denoise", "edges", "corners", "edges ! corners", "deblur --psf box:3"]
)
def test_empty_space_between_sheets_changes_nothing(recipe):
    """There are 10^13 pixels of it, which no job could go through."""
    sheets_apart(3_000_064)
    far = batch(recipe, *MOSAIC, "--extension", "csv" if "corners" in recipe else "tif")
    assert far["done"] == 2
    if recipe == "denoise":
        assert report()["in/0.tif"]["steps"][0]["parameters"]["noise"][0] == pytest.approx(
            9, rel=0.2
        )
    if "deblur" in recipe:
        return

    shutil.rmtree("in")
    sheets_apart(1024)
    gdal.BuildVRT("near.vrt", ["in/0.tif", "in/1.tif"], addAlpha=True)
    if "corners" in recipe:
        halotile("run", far["recipe"], "near.vrt", "near.csv")
        near = sorted((p["row"] % 1024, p["column"] % 1024) for p in points("near.csv"))
        found = [(p["row"], p["column"]) for n in range(2) for p in points(f"out/{n}.csv")]
        assert sorted(found) == near != []
    else:
        halotile("run", far["recipe"], "near.vrt", "near.tif")
        np.testing.assert_array_equal(read("out/0.tif")[0], read("near.tif")[0, :300, :300])
        np.testing.assert_array_equal(read("out/1.tif")[0], read("near.tif")[0, 1024:, 1024:])


@pytest.mark.parametrize("recipe", ["", " ! corners"])
def test_small_sheets_share_the_large_tiles_of_deblur(recipe):
    mosaic(SCENE, "whole.tif", 512, "--bands", 3)
    places = cut("whole.tif", range(0, 513, 128), range(0, 513, 128))
    recipe = "deblur --psf gaussian:1 --iterations 2" + recipe
    batch(recipe, *MOSAIC)
    if "corners" in recipe:
        halotile("run", recipe, "whole.tif", "expected.gpkg")
        found = [p["at"] for path in Path("out").glob("*.gpkg") for p in points(path)]
        np.testing.assert_allclose(sorted(found), sorted(p["at"] for p in points("expected.gpkg")))
        return
    halotile("run", recipe, "whole.tif", "expected.tif")
    assert_sheets_equal(places, "expected.tif")
    for name in places:  # It was cut from a result, and solved no tile of its own.
        (grid,) = json.loads(gdal.Open(f"out/{name}").GetMetadataItem("HALOTILE_JOB"))["grid"]
        assert grid["halo"] == 0
