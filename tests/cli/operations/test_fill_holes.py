"""`fill`."""

import numpy as np
import pytest
from osgeo import gdal
from products import collar
from support import SCENE, halotile, read, valid, write


def gaps_of(shape):
    y, x = np.indices(shape)
    return ((y + 0.15 * x) % 32 < 9) & (y > 1) & (y < shape[0] - 2)


def test_gaps_are_filled_better_than_gdal_does_and_valid_pixels_keep_their_bits():
    truth = read(SCENE)[3:4]
    gaps = gaps_of(truth.shape[1:])[None]
    write("in.tif", np.where(gaps, 0, truth))
    assert halotile("fill", "in.tif", "out.tif")["warning_codes"] == ["untagged-fill"]
    result = read("out.tif")
    np.testing.assert_array_equal(result[~gaps], truth[~gaps])
    assert result.all()

    rival = gdal.Translate("", "in.tif", format="MEM", noData=0)
    gdal.FillNodata(rival.GetRasterBand(1), None, 100, 0)
    errors = [np.mean((x - truth.astype(float)) ** 2) for x in (rival.ReadAsArray(), result)]
    assert 10 * np.log10(errors[0] / errors[1]) > 0.3


def test_collar_stays_invalid_although_gaps_lead_into_it():
    outside, gaps = collar(192), gaps_of((192, 192))
    write("in.tif", np.where(outside | gaps, 0, read(SCENE)[:1, :192, :192]), nodata=0)
    halotile("fill", "in.tif", "out.tif")
    is_valid = valid("out.tif")[0]
    assert not is_valid[outside].any()
    assert is_valid[gaps & ~outside].mean() > 0.95
    halotile("fill", "in.tif", "all.tif", "--outward")
    assert valid("all.tif").all()


@pytest.mark.parametrize(("dtype", "base"), [("float32", 500), ("float64", 1e9)])
def test_void_in_a_slope_continues_it_as_far_as_the_distance_allows(dtype, base):
    y, x = np.indices((200, 200))
    truth = (base + 0.5 * x - 0.25 * y).astype(dtype)[None]
    void = np.hypot(x - 100, y - 100) < 60
    write("in.tif", np.where(void, -9999, truth).astype(dtype), nodata=-9999)
    halotile("fill", "in.tif", "out.tif")
    np.testing.assert_allclose(read("out.tif"), truth, rtol=0, atol=0.1)
    halotile("fill", "in.tif", "near.tif", "--max-distance", 30)
    assert list(valid("near.tif")[0, 100, [42, 100]]) == [True, False]


@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_what_a_mask_marks_on_a_photo_is_painted_over(name):
    photo, mask = np.full((3, 90, 90), 120, "uint8"), np.full((1, 90, 90), 255, "uint8")
    photo[:, 40:44], mask[:, 39:45] = 255, 0
    write("in.png", photo, driver="PNG", place=False)
    write("mask.png", mask, driver="PNG", place=False)
    halotile("fill", "in.png", name, "--mask", "mask.png")
    np.testing.assert_allclose(read(name)[:3], 120, atol=1)
    assert valid(name).all()


def test_gap_between_a_mosaics_sheets_is_filled():
    write("whole.tif", np.full((1, 64, 600), 7, "uint8"), nodata=0)
    for name, left in (("a.tif", 0), ("b.tif", 330)):
        gdal.Translate(name, "whole.tif", srcWin=[left, 0, 250, 64])
    gdal.BuildVRT("in.vrt", ["a.tif", "b.tif"])
    halotile("fill", "in.vrt", "out.tif", "--tile", 64)
    assert (read("out.tif") == 7).all()
