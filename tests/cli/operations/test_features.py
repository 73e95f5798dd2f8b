"""Edges and corners against scikit-image, in chains, and as files of points."""

import resource
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from scipy import ndimage
from skimage.feature import canny
from support import (
    CAMERA,
    GEOTRANSFORM,
    SCENE,
    coloured,
    disc,
    halotile,
    mosaic,
    points,
    read,
    refusal,
    scene,
    utm,
    valid,
    write,
)


@pytest.mark.parametrize(
    ("source", "sigma", "low", "high"),
    [(CAMERA, 1.4, 20, 50), (CAMERA, 3, 8, 24), (SCENE, 2, 9, 20)],
)
def test_edges_lie_within_a_pixel_of_scikit_images(source, sigma, low, high, record_property):
    halotile("edges", source, "out.tif", "--sigma", sigma, "--low", low, "--high", high)
    ours = read("out.tif")[0] == 255
    theirs = canny(read(source).mean(axis=0), sigma, low, high)
    inside = (slice(15, -15),) * 2
    for one, other in [(ours, theirs), (theirs, ours)]:
        share = ndimage.binary_dilation(other, np.ones((3, 3)))[inside][one[inside]].mean()
        record_property("share", float(share))
        assert share > 0.98


def test_colour_counts_as_luma_and_other_bands_as_their_mean():
    pixels = scene(3)
    rgb = write("rgb.tif", pixels, edit=coloured("Red", "Green", "Blue"))
    bands = write("bands.tif", pixels, "PHOTOMETRIC=MINISBLACK", edit=coloured(*["Undefined"] * 3))
    for source, weights in [(rgb, [0.2126, 0.7152, 0.0722]), (bands, [1 / 3] * 3)]:
        write("grey.tif", np.tensordot(weights, pixels, 1)[None].astype("float32"))
        for name in (source, "grey.tif"):
            halotile("edges", name, f"edges-{name}", "--high", 40, "--overwrite")
        assert (read(f"edges-{source}") != read("edges-grey.tif")).sum() < 5


@pytest.mark.parametrize("recipe", ["edges", "edges --low 10 --high 60 --min-length 30"])
def test_edges_do_not_depend_on_the_tile_or_the_window(recipe):
    mosaic(SCENE, "in.tif", "1300x1100", "--bands", 4)
    halotile("run", recipe, "in.tif", "whole.tif", "--tile", 2000)
    whole = read("whole.tif")
    assert set(np.unique(whole)) == {0, 255}
    for options in [["--tile", 50], ["--tile", 700, "--threads", 5]]:
        halotile("run", recipe, "in.tif", "out.tif", "--overwrite", *options)
        np.testing.assert_array_equal(read("out.tif"), whole)
    halotile("run", recipe, "in.tif", "part.tif", "--window", "490,500,100,60")
    np.testing.assert_array_equal(read("part.tif"), whole[:, 500:560, 490:590])


def test_a_pixel_that_is_no_edge_is_still_valid():
    halotile("edges", write("in.tif", scene() * disc(), nodata=0), "out.tif")
    np.testing.assert_array_equal(valid("out.tif")[0], disc())
    assert set(np.unique(read("out.tif"))) == {0, 255}


def test_an_image_with_nothing_in_it_has_no_edges_and_no_corners():
    write("flat.tif", np.full((1, 40, 50), 9, "uint8"))
    write("void.tif", np.full((1, 40, 50), 9, "uint8"), nodata=9)
    for name in ("flat", "void"):
        halotile("edges", f"{name}.tif", f"{name}-edges.tif")
        assert not read(f"{name}-edges.tif").any()
        assert halotile("corners", f"{name}.tif", f"{name}.gpkg")["points"] == 0
        assert len(points(f"{name}.gpkg")) == 0


@pytest.mark.parametrize(
    "recipe", ["denoise ! deblur --psf gaussian:1 ! edges", "median ! edges ! blur ! gradient"]
)
def test_chain_equals_its_steps_through_float32_files(recipe):
    source = mosaic(CAMERA, "in.tif", 600, "--blur", 1, "--noise", 4, "--type", "float32")
    floats = ["--type", "float32"]
    summary = halotile("run", recipe, source, "chain.tif", *floats)
    for number, step in enumerate(summary["recipe"].split(" ! ")):
        halotile("run", step, source, f"{number}.tif", *floats)
        source = f"{number}.tif"
    np.testing.assert_array_equal(read("chain.tif"), read(source))


def test_thresholds_are_chosen_from_what_the_steps_before_make():
    def high(recipe):
        summary = halotile("run", recipe, CAMERA, "out.tif", "--dry-run")
        return summary["steps"][-1]["parameters"]["high"]

    assert high("convolve --kernel 8 ! edges") == pytest.approx(8 * high("edges"), rel=0.01)


@pytest.mark.parametrize("measure", ["shi-tomasi", "harris"])
def test_corners_are_the_whole_images_peaks_at_any_tile_size(measure):
    source = mosaic(CAMERA, "in.tif", "700x600", "--noise", 1, "--type", "float32")
    dy, dx = (np.pad(d[1:-1, 1:-1], 1) for d in np.gradient(read(source)[0].astype("float64")))
    xx, xy, yy = (ndimage.gaussian_filter(p, 1, mode="constant") for p in (dx**2, dx * dy, dy**2))
    response = (xx + yy - np.hypot(xx - yy, 2 * xy)) / 2
    if measure == "harris":
        response = xx * yy - xy**2 - 0.04 * (xx + yy) ** 2
    peaks = (response == ndimage.maximum_filter(response, 21)) & (response > 0.05 * response.max())

    for tile in (31, 256, 1000):
        halotile("corners", source, f"{tile}.csv", "--measure", measure, "--tile", tile)
        assert Path(f"{tile}.csv").read_bytes() == Path("31.csv").read_bytes()
    found = np.genfromtxt("31.csv", delimiter=",", names=True, dtype=None)
    assert sorted(zip(found["row"], found["column"], strict=True)) == list(
        zip(*np.nonzero(peaks), strict=True)
    )
    np.testing.assert_allclose(found["response"], response[found["row"], found["column"]], 1e-4)


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.fgb", "out.csv"])
def test_points_lie_on_their_pixels_centres_in_the_images_crs(name):
    summary = halotile("corners", write("in.tif", scene()), name)
    found = points(name)
    assert len(found) == summary["points"] > 3
    for point in found:
        place = gdal.ApplyGeoTransform(GEOTRANSFORM, point["column"] + 0.5, point["row"] + 0.5)
        assert list(point["at"]) == [point["x"], point["y"]] == place
        assert point["crs"].GetAuthorityCode(None) == "32616"


def test_points_follow_control_points():
    def by_control_points(dataset):
        corners = [(0, 0), (150, 0), (0, 130), (150, 130)]
        dataset.SetGCPs([gdal.GCP(1000 + 2 * r, 5000 + 3 * c, 0, c, r) for c, r in corners], utm())

    halotile("corners", write("in.tif", scene(), place=False, edit=by_control_points), "out.gpkg")
    for point in points("out.gpkg"):
        assert point["at"] == pytest.approx((1001 + 2 * point["row"], 5001.5 + 3 * point["column"]))


def test_geojson_of_an_unnamed_crs_is_in_longitude_and_latitude():
    crs = osr.SpatialReference()
    crs.ImportFromProj4("+proj=laea +lat_0=10 +lon_0=20 +x_0=500000 +y_0=4000000 +datum=WGS84")
    source = write("in.tif", scene(), edit=lambda dataset: dataset.SetSpatialRef(crs))
    assert "longitude" in halotile("corners", source, "out.geojson")["warnings"][0]
    assert points("out.geojson")[0]["at"] == pytest.approx((20, 10), abs=0.05)


def test_points_of_a_window_are_those_of_the_whole_job():
    halotile("corners", CAMERA, "all.gpkg")
    halotile("corners", CAMERA, "part.gpkg", "--window", "200,300,300,212")
    inside = [p["at"] for p in points("all.gpkg") if 200 <= p["column"] < 500 and p["row"] >= 300]
    assert [p["at"] for p in points("part.gpkg")] == inside != []


@pytest.mark.parametrize("name", ["first.gpkg", "first.geojson"])
def test_points_repeat_their_recipe(name):
    first = halotile("run", "median ! corners --min-distance 4", CAMERA, name)
    second = halotile("run", f"@{name}", CAMERA, "second.csv")
    assert (second["recipe"], second["points"]) == (first["recipe"], first["points"])


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson", "out.fgb", "out.csv"])
def test_points_that_do_not_fit_the_disk_leave_nothing(name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    words = ["corners", SCENE, name, "--min-distance", 1, "--threshold", 0]
    assert "cannot be written" in refusal(1, *words, preexec_fn=limit)


def test_points_are_refused_an_images_name_and_an_existing_one():
    assert ".gpkg, .geojson, .fgb or .csv" in refusal(2, "corners", SCENE, "out.tif")
    Path("out.csv").write_text("mine")
    assert "--overwrite" in refusal(1, "corners", SCENE, "out.csv")
    assert Path("out.csv").read_text() == "mine"


def test_csv_leaves_another_files_prj_alone():
    Path("out.prj").write_text("a shapefile's")
    assert "out.prj" in halotile("corners", SCENE, "out.csv")["warnings"][0]
    assert Path("out.prj").read_text() == "a shapefile's"
