"""An xarray DataArray keeps its labels."""

import numpy as np
import pytest
import xarray as xr
from support import disc, scene

import halotile


def labelled(values, **attributes):
    coords = {"band": [4, 3, 2], "y": -30.0 * np.arange(130), "x": 30.0 * np.arange(150), "day": 7}
    return xr.DataArray(values, coords, ("band", "y", "x"), "scene", {"units": "K", **attributes})


@pytest.mark.parametrize("dims", [("band", "y", "x"), ("y", "x", "band")])
def test_coordinates_and_attributes_are_kept(dims):
    source = labelled(scene(3, "float32"))
    expected = source.copy(data=halotile.blur(source.values)).transpose(*dims)
    xr.testing.assert_identical(halotile.blur(source.transpose(*dims)), expected)
    part = halotile.blur(source.transpose(*dims), window=(5, 7, 20, 10))
    xr.testing.assert_identical(part, expected.isel(x=slice(5, 25), y=slice(7, 17)))


def test_other_bands_lose_only_the_labels_of_the_bands():
    source = labelled(scene(3))
    edges = halotile.edges(source.assign_attrs(title="own"))
    expected = source.isel(band=0, drop=True).copy(data=edges.values)
    expected.attrs = {"title": "own"}
    xr.testing.assert_identical(edges, expected)
    doubled = halotile.apply(lambda tile: np.concatenate([tile, tile]), source[0])
    assert doubled.sizes == {"band": 2, "y": 130, "x": 150} and (doubled.x == source.x).all()
    assert halotile.corners(source).dtype.names == ("row", "column", "response")


def test_a_fill_value_marks_invalid_pixels():
    values = np.where(disc(), scene(3, "int16"), -999).astype("int16")
    result = halotile.blur(labelled(values, _FillValue=np.int16(-999)))
    np.testing.assert_array_equal(result, halotile.blur(values, nodata=-999))
    narrow = halotile.blur(labelled(values, _FillValue=np.int16(-999)), type="uint8")
    assert ((narrow == narrow.attrs["_FillValue"]) == ~disc()).all()


def test_a_derived_result_does_not_claim_the_sources_fill_value():
    values = np.where(disc(), scene(3), 0).astype("uint8")
    assert "_FillValue" not in halotile.edges(labelled(values, _FillValue=0)).attrs
    assert halotile.median(labelled(values, _FillValue=0)).attrs["_FillValue"] == 0
