"""Edges as lines."""

from pathlib import Path

import numpy as np
import pytest
from batches import batch, counts, outputs, scenes
from osgeo import gdal, ogr, osr
from scipy import ndimage
from support import CAMERA, SCENE, disc, halotile, mosaic, read, refusal, scene, write

GIVEN = ["--sigma", 1.4, "--low", 12, "--high", 30]


def lines(path):
    """Each line's fields, with its `vertices`."""
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    return [
        {**line.items(), "vertices": line.GetGeometryRef().GetPoints()}
        for line in dataset.GetLayer(0)
    ]


def drawn(path, like):
    image = gdal.Open(str(like))
    canvas = gdal.GetDriverByName("MEM").Create("", image.RasterXSize, image.RasterYSize)
    canvas.SetGeoTransform(image.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1))
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    gdal.RasterizeLayer(canvas, [1], dataset.GetLayer(0), burn_values=[255])
    return canvas.ReadAsArray()


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.fgb"])
@pytest.mark.parametrize("source", [CAMERA, SCENE], ids=["photo", "scene"])
def test_lines_drawn_back_give_the_edge_map(source, name):
    summary = halotile("edges", source, name)
    halotile("edges", source, "map.tif")
    np.testing.assert_array_equal(drawn(name, source), read("map.tif")[0])
    assert (summary["type"], summary["lines"]) == ("lines", len(lines(name)))
    assert {path.name for path in Path().iterdir()} == {name, "map.tif"}


def test_lines_do_not_depend_on_the_tile_and_no_step_is_in_two():
    mosaic(SCENE, "in.tif", "1700x1100", "--bands", 2, "--noise", 9)
    halotile("edges", "in.tif", "whole.fgb", *GIVEN, "--tile", 2000)
    whole = lines("whole.fgb")
    for tile in (50, 700):
        halotile("edges", "in.tif", f"{tile}.fgb", *GIVEN, "--tile", tile, "--threads", 5)
        assert Path(f"{tile}.fgb").read_bytes() == Path("whole.fgb").read_bytes()
    steps = [
        frozenset(pair)
        for line in whole
        for pair in zip(line["vertices"], line["vertices"][1:], strict=False)
    ]
    assert len(set(steps)) == len(steps) > 50_000
    halotile("edges", "in.tif", "map.tif", *GIVEN)
    np.testing.assert_array_equal(drawn("whole.fgb", "in.tif"), read("map.tif")[0])


def test_ring_across_nine_blocks_is_one_line_with_its_length_and_strength():
    rows, columns = np.indices((1300, 1300))
    pixels = 100 * (600.3 - np.hypot(rows - 650, columns - 650)).clip(0, 1)
    write("in.tif", pixels[None].astype("float32"))
    halotile("edges", "in.tif", "out.gpkg", *GIVEN)
    halotile("edges", "in.tif", "map.tif", *GIVEN)
    (ring,) = lines("out.gpkg")
    edge = read("map.tif")[0] > 0
    assert ring["vertices"][0] == ring["vertices"][-1]
    assert ring["pixels"] == edge.sum()
    assert ring["length"] == pytest.approx(np.hypot(*np.diff(ring["vertices"], axis=0).T).sum())
    smooth = ndimage.gaussian_filter(pixels, 1.4)
    slope = np.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
    assert ring["strength"] == pytest.approx(slope[edge].mean(), rel=1e-3)


def test_very_long_line_goes_on_in_another():
    rows, columns = np.indices((1200, 1200)) - 600.0
    radius = np.hypot(rows, columns)
    spiral = 100 * np.sin(radius / 2 - np.arctan2(rows, columns)) * (radius > 30) * (radius < 590)
    write("in.tif", spiral[None].astype("float32"))
    for name in ("out.fgb", "map.tif"):
        halotile("edges", "in.tif", name, *GIVEN)
    found = lines("out.fgb")
    assert max(len(line["vertices"]) for line in found) == 50_000
    np.testing.assert_array_equal(drawn("out.fgb", "in.tif"), read("map.tif")[0])


@pytest.mark.parametrize(
    ("code", "geotransform", "upright", "across"),
    [
        (2263, (1e6, 10, 0, 2e5, 0, -10), 3.048006, 3.048006),  # In US survey feet.
        (4326, (10, 1e-5, 0, 60, 0, -1e-5), 1.114123, 0.558000),
    ],
)
def test_length_is_in_metres(code, geotransform, upright, across):
    def place(dataset):
        crs = osr.SpatialReference()
        crs.ImportFromEPSG(code)
        dataset.SetSpatialRef(crs)
        dataset.SetGeoTransform(geotransform)

    step = np.tile(np.repeat(np.uint8([0, 50, 100]), [20, 1, 20]), (41, 1))
    for pixels, metres in [(step, upright), (step.T, across)]:
        write("in.tif", pixels[None], edit=place)
        halotile("edges", "in.tif", "out.gpkg", *GIVEN, "--overwrite")
        (line,) = lines("out.gpkg")
        assert (line["pixels"], len(line["vertices"])) == (41, 2)
        assert line["length"] == pytest.approx(40 * metres, rel=1e-4)


def test_window_holes_and_the_least_length_act_as_on_the_map():
    write("in.tif", scene() * disc(), nodata=0)
    words = [*GIVEN, "--min-length", 12, "--window", "30,20,90,70"]
    halotile("edges", "in.tif", "out.gpkg", *words)
    halotile("edges", "in.tif", "map.tif", *words)
    whole = drawn("out.gpkg", "in.tif")
    np.testing.assert_array_equal(whole[20:90, 30:120], read("map.tif")[0])
    assert whole.sum() == read("map.tif").sum() > 0


def test_flat_image_has_no_lines():
    write("in.tif", np.full((1, 40, 50), 9, "uint8"))
    for name in ("out.gpkg", "out.geojson", "out.fgb"):
        assert halotile("edges", "in.tif", name)["lines"] == 0
        assert lines(name) == []


def test_recipe_of_lines_can_be_repeated():
    first = halotile("run", "median ! edges", SCENE, "one.gpkg")
    assert halotile("run", "@one.gpkg", SCENE, "two.geojson")["recipe"] == first["recipe"]
    assert len(lines("two.geojson")) == first["lines"]
    dataset = ogr.Open("one.gpkg")
    assert dataset.GetLayer("edges").GetSpatialRef().IsSame(gdal.Open(str(SCENE)).GetSpatialRef())


def test_naming_the_format_gives_a_geopackage_of_pixels():
    write("in.tif", scene())
    halotile("edges", "in.tif", "out.gpkg", "--format", "GPKG")
    halotile("edges", "in.tif", "map.tif")
    np.testing.assert_array_equal(read("out.gpkg")[0], read("map.tif")[0])
    assert "no pixel type" in refusal(2, "edges", "in.tif", "lines.gpkg", "--type", "uint8")


@pytest.mark.parametrize("extension", ["gpkg", "fgb"])
def test_batch_writes_lines_skips_them_and_mends_a_file_that_is_cut_short(extension):
    scenes("in/a.tif", "in/b.tif")
    words = ["edges", "in", "--to", "out", "--extension", extension]
    assert counts(*words) == (2, 0, 0)
    assert outputs() == [f"a.{extension}", f"b.{extension}"]
    halotile("edges", "in/b.tif", f"b.{extension}")
    assert counts(*words) == (0, 2, 0)
    output = Path(f"out/b.{extension}")
    output.write_bytes(output.read_bytes()[:5000])
    assert counts(*words) == (1, 1, 0)
    assert lines(output) == lines(f"b.{extension}")


def test_sheets_of_a_mosaic_have_the_lines_of_the_uncut_scene():
    write("whole.tif", read(SCENE)[:1])
    Path("in").mkdir()
    for x, width in [(0, 100), (100, 249)]:
        gdal.Translate(f"in/{x}.tif", "whole.tif", srcWin=[x, 0, width, 352])
    batch("edges", "in", "--to", "out", "--mosaic", "--extension", "gpkg")
    halotile("edges", "whole.tif", "map.tif")
    both = np.hstack([drawn(f"out/{x}.gpkg", f"in/{x}.tif") for x in (0, 100)])
    np.testing.assert_array_equal(both, read("map.tif")[0])
    assert outputs() == ["0.gpkg", "100.gpkg"]
