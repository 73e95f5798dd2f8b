"""No stray pixel and no empty band decides what a job makes of the rest."""

import numpy as np
import pytest
from scipy import ndimage
from support import CAMERA, coloured, halotile, points, read, scene, valid, write

SPOTS = {"pixel": np.s_[0, 100, 300], "corner": np.s_[0, 0, 0], "clump": np.s_[0, 100:103, 300:302]}


def with_spot(pixels, spot, value):
    spotted = pixels.copy()
    spotted[SPOTS[spot]] = value
    return write("spotted.tif", spotted), write("clean.tif", pixels)


def away_from(spot, shape, distance):
    near = np.zeros(shape, bool)
    near[SPOTS[spot]] = True
    return ~ndimage.maximum_filter(near, (1, 2 * distance + 1, 2 * distance + 1))


def chosen(summary, name):
    return np.mean(summary["steps"][-1]["parameters"][name])


@pytest.mark.parametrize("spot", SPOTS)
@pytest.mark.parametrize("recipe", ["edges", "blur ! edges"])
def test_hot_pixel_leaves_the_edges_as_they_were(recipe, spot):
    for name in with_spot(read(CAMERA).astype("uint16"), spot, 65535):
        halotile("run", recipe, name, f"edges-{name}")
    away = away_from(spot, (1, 512, 512), 12)
    found, expected = (read(f"edges-{name}.tif")[away] > 0 for name in ("spotted", "clean"))
    assert expected.sum() > 5000
    assert (found != expected).sum() < 0.03 * expected.sum()


@pytest.mark.parametrize("spot", SPOTS)
@pytest.mark.parametrize("measure", ["shi-tomasi", "harris"])
def test_hot_pixel_leaves_the_corners_as_they_were(measure, spot):
    found = []
    away = away_from(spot, (1, 512, 512), 20)[0]
    for name in with_spot(read(CAMERA).astype("uint16"), spot, 65535):
        halotile("corners", name, f"{name}.gpkg", "--measure", measure)
        found.append([p["at"] for p in points(f"{name}.gpkg") if away[p["row"], p["column"]]])
    assert len(found[1]) > 20
    assert found[0] == found[1]


@pytest.mark.parametrize("spot", SPOTS)
@pytest.mark.parametrize(
    ("recipe", "name"),
    [("denoise", "noise"), ("denoise --method tv", "weight"), ("denoise --method dct", "noise")],
)
def test_absurd_value_leaves_the_denoising_as_it_was(recipe, name, spot):
    noisy = read(CAMERA) + np.random.default_rng(1).normal(0, 10, (1, 512, 512))
    spotted, clean = with_spot(noisy.astype("float32"), spot, -3e38)
    values = [chosen(halotile("run", recipe, one, f"out-{one}"), name) for one in (spotted, clean)]
    assert values[0] == pytest.approx(values[1], rel=0.05)


@pytest.mark.parametrize("value", [9000, 65535])
@pytest.mark.parametrize("psf", ["auto", "gaussian:1.5"])
def test_hot_pixel_costs_deblurring_nothing(psf, value):
    truth = read(CAMERA) * 16.0 + 500
    blurred = ndimage.gaussian_filter(truth, (0, 1.5, 1.5))
    blurred += np.random.default_rng(1).normal(0, 12, truth.shape)
    errors = []
    for name in with_spot(blurred.round().astype("uint16"), "pixel", value):
        halotile("deblur", name, f"out-{name}", "--psf", psf)
        errors.append(10 * np.log10(np.mean((read(f"out-{name}") - truth) ** 2)))
    assert errors[1] < 10 * np.log10(np.mean((blurred - truth) ** 2)) - 1
    assert errors[0] == pytest.approx(errors[1], abs=0.1)


def test_hot_pixel_in_a_small_dark_frame_costs_deblurring_nothing():
    truth = read(CAMERA)[:, 100:228, 100:228] + 50.0
    blurred = ndimage.gaussian_filter(truth, (0, 1.5, 1.5))
    pixels = (blurred + np.random.default_rng(1).normal(0, 2, truth.shape)).round().astype("uint16")
    spotted = pixels.copy()
    spotted[0, 60, 70] = 60000
    away = ~ndimage.maximum_filter(spotted != pixels, 21)
    errors = []
    for image in (pixels, spotted):
        halotile("deblur", write("in.tif", image), "out.tif", "--overwrite")
        errors.append(10 * np.log10(np.mean((read("out.tif") - truth)[away] ** 2)))
    assert errors[1] == pytest.approx(errors[0], abs=0.1)


def test_small_bright_subject_is_no_outlier():
    sea = np.random.default_rng(1).normal(100, 2, (1, 512, 512))
    sea[:, 200:214, 300:314] = 4000
    write("in.tif", sea.astype("uint16"))
    halotile("edges", "in.tif", "out.tif")
    rows, columns = np.nonzero(read("out.tif")[0])
    assert len(rows) > 40
    assert np.abs([rows - 207, columns - 307]).max() < 10
    assert halotile("corners", "in.tif", "out.gpkg")["points"] == 4


@pytest.mark.parametrize("edit", [None, coloured("Red", "Green", "Blue")], ids=["bands", "rgb"])
@pytest.mark.parametrize("rows_left", [0, 5])
@pytest.mark.parametrize("band", [0, 1])
def test_empty_band_is_left_out_of_edges_and_corners(band, rows_left, edit):
    pixels = scene(3)
    pixels[band, rows_left:] = 0
    write("in.tif", pixels, nodata=0, edit=edit)
    write("others.tif", np.delete(pixels, band, 0), nodata=0)
    for name in ("in", "others"):
        warnings = halotile("edges", f"{name}.tif", f"{name}-edges.tif")["warnings"]
        assert (f"band {band + 1}, which is left out" in "".join(warnings)) == (name == "in")
        halotile("corners", f"{name}.tif", f"{name}.csv")
    assert valid("in-edges.tif").all()
    assert read("in-edges.tif").any()
    np.testing.assert_array_equal(read("in-edges.tif"), read("others-edges.tif"))
    assert [p["at"] for p in points("in.csv")] == [p["at"] for p in points("others.csv")] != []
    hu = [image["hu"] for image in halotile("moments", "in.tif", "others.tif")["images"]]
    assert hu[0] == hu[1]


# The methods that join the bands have three looks at the picture, and then two.
@pytest.mark.parametrize(
    ("recipe", "allowed"),
    [
        ("denoise", 1.5**0.5),
        ("denoise --method tv", 1.05),
        ("denoise --method dct", 1.6),
        ("deblur --psf gaussian:1", 1.5**0.5),
        ("deblur --prior tv --psf gaussian:1", 1.05),
    ],
)
def test_empty_band_does_not_weaken_the_restoration_of_the_others(recipe, allowed):
    truth = np.repeat(read(CAMERA)[:, 100:356, 100:356], 3, 0).astype("float32")
    damaged = ndimage.gaussian_filter(truth, (0, 1, 1)) if "deblur" in recipe else truth
    damaged = damaged + np.random.default_rng(1).normal(
        0, 2 if "deblur" in recipe else 15, truth.shape
    )
    errors = []
    for empty in ([], [1]):
        damaged[empty] = np.nan
        write("in.tif", damaged.astype("float32"), edit=coloured("Red", "Green", "Blue"))
        halotile("run", recipe, "in.tif", "out.tif", "--overwrite")
        errors.append(np.sqrt(np.mean((read("out.tif") - truth)[[0, 2]] ** 2)))
    assert errors[1] < allowed * errors[0]
