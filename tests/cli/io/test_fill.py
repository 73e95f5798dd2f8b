"""Fill that no tag declares, and masks from a product's quality band."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from products import (
    GRANULE,
    LANDSAT,
    TILE,
    collar,
    landsat,
    noisy,
    placed,
    rmse,
    sentinel,
    true_bands,
)
from scipy import ndimage
from support import CAMERA, SCENE, halotile, read, refusal, scene, valid, write

QUICK = ["denoise", "--method", "dct"]


def scan_line_gaps(shape, shift=0):
    """Wedges that widen towards one side, as Landsat 7's do."""
    rows, columns = np.indices(shape)
    return (rows + shift + columns * 0.17) % 32 < columns * 10 / shape[1]


def has_no_marks(path):
    dataset = gdal.Open(str(path))
    return dataset.GetRasterBand(1).GetMaskFlags() == gdal.GMF_ALL_VALID


def test_deblur_gains_on_a_scene_with_gaps_and_leaves_them_zero():
    truth = read(SCENE)[:3].astype(float)
    blurred = ndimage.gaussian_filter(truth, (0, 1.2, 1.2)).round().astype("uint8")
    gaps = np.stack([scan_line_gaps(truth.shape[1:], shift) for shift in range(3)])
    write("in.tif", np.where(gaps, 0, blurred))
    summary = halotile("deblur", "in.tif", "out.tif", "--psf", "gaussian:1.2")
    assert summary["warning_codes"] == ["untagged-fill"]
    result = read("out.tif")
    np.testing.assert_array_equal(result == 0, gaps)
    assert has_no_marks("out.tif")
    assert 20 * np.log10(rmse(blurred[~gaps], truth[~gaps]) / rmse(result[~gaps], truth[~gaps])) > 2


@pytest.mark.parametrize(
    ("dtype", "fill", "name", "place"),
    [
        ("uint16", 0, "out.tif", True),
        ("uint16", 0, "out.jp2", True),
        ("uint16", 0, "out.tif", False),
        ("float32", 0, "out.tif", True),
        ("int16", -9999, "out.tif", True),
        ("uint16", 65535, "out.tif", True),
    ],
)
def test_fill_is_treated_as_nodata_would_be_but_stays_untagged(dtype, fill, name, place):
    pixels = np.where(collar(192), fill, noisy(true_bands()[:2]) // 2).astype(dtype)
    write("in.tif", pixels, place=place)
    halotile(*QUICK, "in.tif", name)
    halotile(*QUICK, "in.tif", "tagged.tif", "--nodata", fill)
    np.testing.assert_array_equal(read(name), read("tagged.tif"))
    assert has_no_marks(name)
    assert halotile(*QUICK, "in.tif", "data.tif", "--nodata", "none")["warnings"] == []
    assert (read("data.tif") != read(name)).any()


def test_collar_of_a_large_scene_is_found_and_tiles_do_not_show():
    pixels = np.where(collar(1800), 0, noisy(true_bands(1800)[:1])).astype("uint16")
    write("in.tif", pixels, "TILED=YES")
    halotile("denoise", "in.tif", "out.tif", "--weight", 300, "--iterations", 5)
    halotile(
        "denoise",
        "in.tif",
        "part.tif",
        "--weight",
        300,
        "--iterations",
        5,
        "--window",
        "200,100,300,200",
    )
    np.testing.assert_array_equal(read("out.tif") == 0, pixels == 0)
    np.testing.assert_array_equal(read("part.tif"), read("out.tif")[:, 100:300, 200:500])


def test_true_zeros_of_one_band_stay_data_inside_a_collar():
    pixels = read(SCENE)[:3, :192, :192].astype(float)
    pixels[0] -= np.median(pixels[0])
    pixels = (pixels + np.random.default_rng(0).normal(0, 4, pixels.shape)).clip(0, 255)
    pixels = np.where(collar(192), 0, pixels).astype("uint8")
    write("in.tif", pixels)
    write("masked.tif", pixels, mask=~collar(192))
    halotile(*QUICK, "in.tif", "out.tif", "--tile", 64)
    halotile(*QUICK, "masked.tif", "expected.tif")
    np.testing.assert_array_equal(read("out.tif"), read("expected.tif"))
    assert has_no_marks("out.tif")


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_true_zeros_stay_data_beside_a_collar_in_a_single_band(dtype):
    dark = read(SCENE)[3:4, :192, :192] - 50.0
    noise = np.random.default_rng(0).normal(0, 6, dark.shape)
    pixels = np.where(collar(192), 0, (dark.clip(3) + noise).clip(0)).astype(dtype)
    write("in.tif", pixels)
    halotile("denoise", "in.tif", "out.tif", "--noise", 6)
    halotile("denoise", "in.tif", "tiled.tif", "--noise", 6, "--tile", 64)
    result = read("out.tif")
    np.testing.assert_array_equal(result, read("tiled.tif"))
    assert (result[:, collar(192)] == 0).all()
    specks = (pixels[0] == 0) & ndimage.binary_erosion(~collar(192), iterations=4)
    assert specks.sum() > 300
    assert (result[0, specks] > 0).mean() > 0.95
    assert has_no_marks("out.tif")


@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_white_collar_is_fill_and_a_white_roof_is_not(name):
    pixels = np.where(collar(192), 255, read(SCENE)[:3, :192, :192]).astype("uint8")
    pixels[:, 90:100, 90:100] = 255
    write("in.tif", pixels)
    write("masked.tif", pixels, mask=~collar(192))
    halotile(*QUICK, "in.tif", name, "--noise", 9)
    halotile(*QUICK, "masked.tif", "expected.tif", "--noise", 9)
    np.testing.assert_array_equal(read(name), np.where(collar(192), 255, read("expected.tif")))
    halotile(*QUICK, "in.tif", "deep.tif", "--depth", 16)
    assert (read("deep.tif")[:, collar(192)] == 65535).all()


def field(grain, seed=0):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(1, 300, 300)), grain)
    return values / values.std()


def cut_off(values, threshold, dtype="float32"):
    return np.where(values < threshold, 0, values).astype(dtype)


@pytest.mark.parametrize(
    "make",
    [
        lambda: cut_off(np.exp(1.5 * field(9) - 2), 0.1),
        lambda: cut_off((40 * field(20) + 30 + 2 * field(1, 1)).clip(0, 100), 15, "uint8"),
        lambda: cut_off(15 * field(10) + 3 * field(1.5, 1), 10),
        lambda: cut_off(300 * field(25) + 30 * field(4, 1), 40, "int16"),
    ],
    ids=["rain", "sea ice", "radar echo", "sea cliffs"],
)
def test_zeros_below_a_threshold_stay_data(make):
    write("in.tif", make())
    assert "untagged-fill" not in halotile("fill", "in.tif", "out.tif")["warning_codes"]
    np.testing.assert_array_equal(read("out.tif"), read("in.tif"))


def test_collar_at_the_foot_of_a_smooth_hill_is_fill():
    y, x = np.mgrid[-96:96, -96:96]
    write("in.tif", np.where(collar(192), 0, 900 - 3 * np.hypot(x, y)).astype("float32")[None])
    assert "untagged-fill" in halotile(*QUICK, "in.tif", "out.tif")["warning_codes"]


def shadowed(noise):
    pixels = 1.3 * read(CAMERA) - 45.0
    return (pixels + np.random.default_rng(0).normal(0, noise, pixels.shape)).clip(0, 255)


@pytest.mark.parametrize("place", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: shadowed(0).astype("uint8"),
        lambda: shadowed(8).astype("uint8"),
        lambda: shadowed(0).astype("uint16") * 257,
        lambda: ndimage.gaussian_filter(shadowed(0), (0, 1, 1)).astype("uint8"),
        lambda: np.random.default_rng(0).poisson(read(CAMERA) / 60).astype("uint16"),
        lambda: scene() * (np.random.default_rng(0).random((130, 150)) > 0.05).astype("uint8"),
        lambda: np.where(collar(192), 0, 200).astype("uint8")[None],
    ],
    ids=["shadow", "noisy shadow", "widened", "soft", "photons", "dead pixels", "drawing"],
)
def test_true_zeros_stay_data(make, place):
    write("in.tif", make(), place=place)
    summary = halotile("denoise", "in.tif", "out.tif", "--weight", 5, "--iterations", 2)
    assert "untagged-fill" not in summary["warning_codes"]


def test_zeros_where_an_angle_wraps_round_are_data():
    y, x = np.mgrid[-100:100, -100:100]
    write("in.tif", (np.arctan2(x, -y) % (2 * np.pi)).astype("float32")[None])
    assert "untagged-fill" not in halotile(*QUICK, "in.tif", "out.tif")["warning_codes"]


def test_mask_clouds_takes_landsats_quality_band():
    stem = landsat("in", bands=1)
    halotile("blur", f"{stem}_SR_B1.TIF", "out.tif", "--mask", "clouds")
    hidden = collar(192)
    hidden[60:90, 70:120] = hidden[100:110, 70:120] = True
    np.testing.assert_array_equal(valid("out.tif")[0], ~hidden)

    quality = ["--mask", f"{stem}_QA_PIXEL.TIF"]
    halotile("blur", f"{stem}_SR_B1.TIF", "bits.tif", *quality, "--mask-bits", 3)
    hidden[100:110, 70:120] = False
    np.testing.assert_array_equal(valid("bits.tif")[0], ~hidden)
    assert "no such bit" in refusal(
        2, "blur", f"{stem}_SR_B1.TIF", "x.tif", *quality, "--mask-bits", 16
    )
    Path(f"{stem}_QA_PIXEL.TIF").unlink()
    assert "finds no quality band" in refusal(
        1, "blur", f"{stem}_SR_B1.TIF", "x.tif", "--mask", "clouds"
    )


def test_mask_clouds_hides_what_the_quality_band_calls_fill():
    stem = landsat("in", bands=1)
    flags = read(f"{stem}_QA_PIXEL.TIF")
    flags[:, 130:134] = 1
    write(f"{stem}_QA_PIXEL.TIF", flags, nodata=1)
    halotile("blur", f"{stem}_SR_B1.TIF", "out.tif", "--mask", "clouds")
    np.testing.assert_array_equal(valid("out.tif")[0, 129:135, 96], [1, 0, 0, 0, 0, 1])


def test_scene_that_is_all_cloud_says_so():
    stem = landsat("in", bands=1)
    write(f"{stem}_QA_PIXEL.TIF", np.full((1, 192, 192), 8, "uint16"))
    summary = halotile("denoise", f"{stem}_SR_B1.TIF", "out.tif", "--mask", "clouds")
    assert "no valid pixel" in summary["warnings"][0]


def test_mask_clouds_takes_sentinels_coarser_classes_in_a_batch():
    sentinel("in")
    halotile(
        "batch",
        "denoise --method dct",
        "in",
        "--to",
        "out",
        "--mask",
        "clouds",
        "--extension",
        "tif",
    )
    hidden = collar(192)
    hidden[60:90, 70:120] = True
    for band in ("B02", "B04"):
        result = f"out/{GRANULE}/IMG_DATA/R10m/{TILE}_{band}_10m.tif"
        np.testing.assert_array_equal(valid(result)[0], ~hidden)


def test_batch_is_made_again_if_its_quality_band_changes():
    stem = landsat("in", bands=1)
    words = ["batch", "blur", "in", "--to", "out", "--mask", "clouds"]
    halotile(*words)
    write(f"{stem}_QA_PIXEL.TIF", np.zeros((1, 192, 192), "uint16"))
    halotile(*words)
    np.testing.assert_array_equal(valid(f"out/{LANDSAT}_SR_B1.TIF")[0], ~collar(192))


@pytest.mark.parametrize(("factor", "x", "y"), [(3, 0, 0), (2.5, -7, -4), (1, -9, 0)])
def test_coarse_mask_hides_the_pixels_whose_centres_it_covers(factor, x, y):
    classes = np.random.default_rng(0).integers(
        0, 5, (1, int(1400 / factor), int(1400 / factor)), "uint8"
    )
    write("mask.tif", classes, "TILED=YES", edit=placed(x, y, factor))
    write("in.tif", np.tile(scene(), (1, 8, 8)))
    rows, columns = np.indices((1040, 1200)) + 0.5
    behind = classes[0][((rows - y) / factor).astype(int), ((columns - x) / factor).astype(int)]
    halotile("blur", "in.tif", "zeros.tif", "--mask", "mask.tif")
    np.testing.assert_array_equal(valid("zeros.tif")[0], behind != 0)
    halotile("blur", "in.tif", "chosen.tif", "--mask", "mask.tif", "--mask-classes", "2,4")
    np.testing.assert_array_equal(valid("chosen.tif")[0], ~np.isin(behind, [2, 4]))


def test_mask_that_falls_short_or_is_finer_is_refused():
    write("in.tif", scene())
    write("short.tif", scene()[:, :30, :30], edit=placed(factor=2))
    write("fine.tif", np.tile(scene(), (1, 2, 2)), edit=placed(factor=0.5))
    for name in ("short.tif", "fine.tif"):
        assert "must cover the image" in refusal(2, "blur", "in.tif", "out.tif", "--mask", name)
    assert "needs --mask" in refusal(2, "blur", "in.tif", "out.tif", "--mask-bits", 1)
