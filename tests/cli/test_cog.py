"""Cloud-optimised GeoTIFFs, which halotile lays out itself."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate
from support import (
    RGBA,
    SCENE,
    coloured,
    colours_of,
    creation,
    disc,
    halotile,
    mosaic,
    overviews,
    read,
    valid,
    write,
)


def to_cog(source, *options):
    halotile("blur", source, "out.tif", "--sigma", 0, "--format", "COG", *creation(*options))
    assert validate("out.tif", full_check=True)[:2] == ([], [])
    result = gdal.Open("out.tif")
    assert result.GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"
    return result


def sums_of_four(pixels):
    """An odd row or column at the end counts twice."""
    _, height, width = pixels.shape
    even = np.pad(pixels.astype(float), [(0, 0), (0, height % 2), (0, width % 2)], "edge")
    return even[:, ::2, ::2] + even[:, ::2, 1::2] + even[:, 1::2, ::2] + even[:, 1::2, 1::2]


@pytest.mark.parametrize("kind", ["nodata", "mask", "alpha", "near infrared"])
def test_cog_is_valid_and_its_overviews_have_no_fringe(kind):
    inside = disc((1300, 1500), 500)
    pixels = np.stack([inside * np.uint8(200)] * 3 + [inside * np.uint8(255)])
    source = {
        "nodata": lambda: write("in.tif", pixels[:1], nodata=0),
        "mask": lambda: write(
            "in.tif", pixels[:3], mask=inside, edit=coloured("Red", "Green", "Blue")
        ),
        "alpha": lambda: write("in.tif", pixels, edit=RGBA),
        "near infrared": lambda: write(
            "in.tif", pixels, nodata=0, edit=coloured("Red", "Green", "Blue", "Undefined")
        ),
    }[kind]()
    halotile("blur", source, "out.tif", "--format", "COG")
    assert validate("out.tif", full_check=True)[:2] == ([], [])
    assert colours_of("out.tif") == colours_of(source)
    np.testing.assert_array_equal(valid("out.tif")[0], inside)
    result = gdal.Open("out.tif")
    assert result.GetRasterBand(1).GetOverviewCount() == 2
    smallest = result.GetRasterBand(1).GetOverview(1)
    assert set(np.unique(smallest.ReadAsArray())) == {0, 200}


@pytest.mark.parametrize(
    ("dtype", "shape", "options"),
    [
        ("uint8", (3, 261, 515), []),
        ("int16", (1, 513, 129), ["BIGTIFF=YES", "COMPRESS=ZSTD", "LEVEL=3"]),
        ("uint32", (2, 1, 700), ["COMPRESS=LZW", "PREDICTOR=NO"]),
        ("float32", (2, 300, 257), ["PREDICTOR=YES"]),
        ("float64", (1, 256, 512), ["COMPRESS=NONE"]),
    ],
)
def test_each_overview_is_the_mean_of_the_valid_pixels_below(dtype, shape, options):
    random = np.random.default_rng(1)
    pixels = random.integers(-99 if dtype == "int16" else 1, 100, shape).astype(dtype)
    pixels[:, : shape[1] // 3][random.random((shape[0], shape[1] // 3, shape[2])) < 0.7] = 200
    to_cog(write("in.tif", pixels, nodata=200), "BLOCKSIZE=128", *options)
    np.testing.assert_array_equal(read("out.tif"), pixels)
    for level in overviews("out.tif"):
        counts = sums_of_four(pixels != 200)
        means = sums_of_four(np.where(pixels != 200, pixels, 0)) / np.maximum(counts, 1)
        means = means if dtype.startswith("float") else np.floor(means + 0.5)
        np.testing.assert_allclose(level, np.where(counts > 0, means, 200), rtol=1e-6)
        pixels = level
    assert 64 < max(pixels.shape) <= 128
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.is_bigtiff == ("BIGTIFF=YES" in options)
        assert len({page.compression for page in tiff.pages}) == 1


def test_a_mean_never_becomes_nodata():
    pixels = np.tile(np.int16([-1, 1]), (1, 600, 300))
    to_cog(write("in.tif", pixels, nodata=0))
    (level,) = overviews("out.tif")
    assert (np.abs(level) == 1).all()


def test_overviews_have_masks_of_their_own():
    inside = disc((600, 700), 250)
    result = to_cog(write("in.tif", np.full((1, 600, 700), 9, "uint8"), mask=inside))
    mask = result.GetRasterBand(1).GetOverview(0).GetMaskBand().ReadAsArray()
    np.testing.assert_array_equal(mask > 0, sums_of_four(inside[None])[0] > 0)


def test_description_is_that_of_a_plain_tiff():
    def describe(dataset):
        dataset.SetMetadataItem("SENSOR", "one")
        dataset.GetRasterBand(1).SetDescription("height")
        dataset.GetRasterBand(1).SetScale(0.5)

    source = write("in.tif", np.ones((1, 40, 600), "uint16"), edit=describe)
    to_cog(source)
    halotile("blur", source, "plain.tif", "--sigma", 0)
    cog, plain = (gdal.Info(name, format="json") for name in ("out.tif", "plain.tif"))
    assert cog["bands"][0].pop("overviews") == [{"size": [300, 20]}]
    for key in ["coordinateSystem", "geoTransform", "bands"]:
        assert cog[key] == plain[key]
    assert cog["metadata"][""].keys() == plain["metadata"][""].keys() >= {"SENSOR"}


@pytest.mark.parametrize("options", [[], ["--mask", "in.tif", "--co", "BIGTIFF=YES"]])
def test_large_file_is_the_same_whether_or_not_its_blocks_come_in_order(options):
    source = mosaic(SCENE, "in.tif", "3100x2600", "--bands", "1,2,3", "--noise", 60)
    for name, tile in [("a.tif", 512), ("b.tif", 1100)]:
        halotile("blur", source, name, "--sigma", 0, "--format", "COG", "--tile", tile, *options)
        assert validate(name, full_check=True)[:2] == ([], [])
    np.testing.assert_array_equal(read("a.tif"), read("b.tif"))
    np.testing.assert_array_equal(valid("a.tif"), valid("b.tif"))
    assert len(overviews("a.tif")) == 3
    np.testing.assert_equal(overviews("a.tif"), overviews("b.tif"))
    sizes = [Path(name).stat().st_size for name in ("a.tif", "b.tif")]
    assert 2**24 < min(sizes) <= max(sizes) <= min(sizes) + 2**16


def test_options_that_halotile_lacks_go_to_gdal():
    pixels = np.tile(np.uint8([10, 20]), (1, 600, 300))
    to_cog(write("in.tif", pixels), "RESAMPLING=NEAREST")
    (level,) = overviews("out.tif")
    assert set(np.unique(level)) <= {10, 20}
