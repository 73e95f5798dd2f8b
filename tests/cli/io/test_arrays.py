"""netCDF and Zarr, as xarray writes and reads them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from batches import counts, outputs
from osgeo import gdal
from scipy import ndimage
from support import (
    GEOTRANSFORM,
    SANITIZED,
    call,
    halotile,
    needs_driver_for,
    read,
    refusal,
    scene,
    utm,
    valid,
    write,
)

SUFFIXES = pytest.mark.parametrize("suffix", [".nc", ".zarr"])


def cube(rising=True, curved=False, dtype="float32"):
    values = scene(3, dtype)
    _, height, width = values.shape
    lat, lon = np.linspace(40, 50, height)[:: 1 if rising else -1], np.linspace(0, 12, width)
    time = ("time", np.array([0, 1, 2**40], "int64"), {"units": "seconds since 2020-01-01"})
    if curved:
        plane = ("row", "column")
        lat, lon = lat[:, None] + lon / 9, lon + lat[:, None] / 7
    else:
        plane = ("lat", "lon")
    coordinates = {
        "time": time,
        "height": ((), 2.0, {"units": "m"}),
        "lat": (
            plane if curved else "lat",
            lat,
            {"units": "degrees_north", "standard_name": "latitude"},
        ),
        "lon": (
            plane if curved else "lon",
            lon,
            {"units": "degrees_east", "standard_name": "longitude"},
        ),
    }
    variables = {
        "sst": (("time", *plane), values, {"units": "K", "long_name": "température", "depth": 0.5}),
        "flags": (
            plane,
            (values[0] > 80).astype("int8"),
            {"flag_values": np.array([0, 1], "int8")},
        ),
    }
    return xr.Dataset(variables, coordinates, {"title": "A sea", "edition": 3})


def save(dataset, name, **options):
    needs_driver_for(name)
    (dataset.to_zarr if name.endswith(".zarr") else dataset.to_netcdf)(name, **options)
    return name


def load(name, **options):
    engine = "zarr" if name.endswith(".zarr") else "netcdf4"
    with xr.open_dataset(name, engine=engine, decode_times=False, **options) as dataset:
        dataset.attrs.pop("HALOTILE_JOB", None)
        return dataset.load()


def with_median(dataset):
    values = ndimage.median_filter(dataset.sst.values, (1, 3, 3), mode="reflect")
    return dataset.assign(sst=dataset.sst.copy(data=values))


@SUFFIXES
@pytest.mark.parametrize(
    "shape", [{}, {"rising": False}, {"curved": True}, {"dtype": "int8"}], ids=str
)
def test_only_the_variables_values_change(suffix, shape):
    source = save(cube(**shape), "in" + suffix)
    assert halotile("median", source, "out" + suffix, "--variable", "sst")["warnings"] == []
    xr.testing.assert_identical(load("out" + suffix), with_median(load(source)))


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_packed_values_with_gaps_and_no_coordinates_keep_their_meaning(form):
    values = np.where(scene()[0] > 110, np.nan, scene()[0] / 4 + 270)
    attributes = {"valid_range": np.array([230, 400], "int16"), "actual_range": [0.0, 1.0]}
    packing = {"dtype": "int16", "scale_factor": 0.0625, "add_offset": 270.0, "_FillValue": -1}
    dataset = xr.Dataset({"sst": (("y", "x"), values.clip(285, 295), attributes)})
    save(dataset, "in.nc", format=form, encoding={"sst": packing})
    halotile("sharpen", "in.nc", "out.nc", "--amount", 3)
    result = load("out.nc").sst
    np.testing.assert_array_equal(np.isnan(result), np.isnan(values))
    assert np.corrcoef(result.values[~np.isnan(values)], values[~np.isnan(values)])[0, 1] > 0.7
    assert list(result.actual_range) == [result.min(), result.max()] == [284.375, 295]


@pytest.mark.parametrize(
    ("source", "result"), [("in.nc", "out.nc"), ("in.nc", "out.zarr"), ("in.zarr", "out.nc")]
)
@pytest.mark.parametrize("curved", [False, True])
def test_window_and_bands_take_their_coordinates_along(source, result, curved):
    save(cube(curved=curved), source)
    words = ["--variable", "sst", "--window", "10,20,50,40", "--bands", "3,1", "--type", "float64"]
    halotile("median", source, result, *words)
    found, whole = load(result), with_median(load(source))
    row, column = whole.sst.dims[1:]
    # GDAL may show a netCDF file from its last row to its first.
    parts = [
        whole.isel({"time": [2, 0], row: rows, column: slice(10, 60)})
        for rows in (slice(20, 60), slice(70, 110))
    ]
    expected = next(part for part in parts if (part.lat == found.lat.values).all())
    xr.testing.assert_identical(found.sst, expected.sst)
    assert found.attrs.items() >= whole.attrs.items()


@SUFFIXES
@pytest.mark.parametrize(
    ("dtype", "fill", "attributes"),
    [
        ("float32", None, {"missing_value": np.float32(-999)}),
        ("int16", -1, {"missing_value": np.int16(-999)}),
        ("float32", None, {"valid_min": 0.0}),
        ("int16", None, {"valid_range": np.array([0, 300], "int16")}),
    ],
)
@pytest.mark.parametrize("words", [[], ["--window", "0,0,90,130"]], ids=str)
def test_cells_that_attributes_declare_missing_influence_nothing(
    suffix, dtype, fill, attributes, words
):
    values = np.full((130, 100), 285, dtype)
    values[40:60, 30:50] = -999
    dataset = xr.Dataset({"sst": (("y", "x"), values, {**attributes, "_FillValue": fill})})
    if fill is None:
        dataset.sst.encoding["_FillValue"] = dataset.sst.attrs.pop("_FillValue")
    halotile("blur", save(dataset, "in" + suffix), "out" + suffix, *words)
    result = load("out" + suffix, mask_and_scale=False).sst
    is_data = values[:, : result.shape[1]] == 285
    np.testing.assert_allclose(result.values[is_data], 285, atol=0.001)
    assert not (abs(result.values[~is_data] - 150) <= 150).any()
    halotile("blur", "out" + suffix, "again.tif")
    assert (~valid("again.tif")).sum() == 400


@SUFFIXES
def test_new_store_has_text_coordinates_and_a_crs_that_gdal_reads(suffix):
    needs_driver_for("out.zarr")
    if SANITIZED and suffix == ".zarr":
        pytest.skip("GDAL 3.6 leaks the text of a band's coordinate when it opens a store")
    dataset = cube()[["sst"]].assign_coords(time=["red", "green", "blue"])
    dataset["crs"] = ((), 0, {"crs_wkt": utm().ExportToWkt()})
    dataset.sst.attrs["grid_mapping"] = "crs"
    halotile("median", save(dataset, "in" + suffix), "out.zarr", "--bands", "2,3")
    assert list(load("out.zarr").time.astype(str)) == ["green", "blue"]
    image = gdal.Open('ZARR:"out.zarr":/sst:0')
    assert image.GetSpatialRef().GetAuthorityCode(None) == utm().GetAuthorityCode(None)


def test_batch_of_netcdf_files_prints_nothing_of_hdf5():
    Path("in").mkdir()
    for name in "abcd":
        save(cube(), f"in/{name}.nc")
    done = call("batch", "median", "in", "--to", "out", "--variable", "sst", "--quiet")
    assert (done.returncode, done.stderr) == (0, "")


def test_derived_result_keeps_the_coordinates_and_not_the_meaning():
    save(cube(), "in.nc")
    halotile("edges", "in.nc", "out.nc", "--variable", "sst")
    halotile("edges", "in.nc", "out.tif", "--variable", "sst")
    edges = load("out.nc", mask_and_scale=False).sst
    assert edges.dims == ("lat", "lon")
    assert "long_name" not in edges.attrs
    xr.testing.assert_identical(load("out.nc").lat, cube().lat)
    np.testing.assert_array_equal(edges.values[::-1], read("out.tif")[0])


def test_geotiff_goes_through_zarr_and_back():
    write("in.tif", scene(3, "uint16"), nodata=70)
    halotile("blur", "in.tif", "out.zarr", "--sigma", 0)
    stored = load("out.zarr", mask_and_scale=False)
    np.testing.assert_array_equal(stored["data"], read("in.tif"))
    assert stored.x[0] == GEOTRANSFORM[0] + 15
    halotile("blur", "out.zarr/", "back.tif", "--sigma", 0)
    back = gdal.Open("back.tif")
    np.testing.assert_array_equal(back.ReadAsArray(), read("in.tif"))
    assert back.GetGeoTransform() == GEOTRANSFORM
    assert back.GetSpatialRef().IsSame(utm())
    assert back.GetRasterBand(1).GetNoDataValue() == 70

    assert "exists already" in refusal(1, "median", "in.tif", "out.zarr")
    halotile("median", "in.tif", "out.zarr", "--overwrite", "--bands", 1)
    assert load("out.zarr")["data"].dims == ("y", "x")
    assert "median" in halotile("run", "@out.zarr", "in.tif", "again.tif")["recipe"]
    assert "is the input" in refusal(2, "median", "out.zarr", "out.zarr", "--overwrite")


def test_folder_that_is_no_store_is_never_replaced():
    write("in.tif", scene())
    Path("out.zarr").mkdir()
    assert "a folder" in refusal(2, "median", "in.tif", "out.zarr", "--overwrite")


@SUFFIXES
def test_batch_takes_a_variable_from_each_file(suffix):
    Path("in").mkdir()
    for name in "ab":
        save(cube(), f"in/{name}{suffix}")
    words = ["median", "in", "--to", "out", "--variable", "sst"]
    assert counts(*words) == (2, 0, 0)
    xr.testing.assert_identical(load("out/b" + suffix), with_median(load("in/b" + suffix)))
    assert counts(*words) == (0, 2, 0)
    save(cube(rising=False), "in/b" + suffix, mode="w")
    assert counts(*words) == (1, 1, 0)
    xr.testing.assert_identical(load("out/b" + suffix), with_median(load("in/b" + suffix)))
    Path("out/.halotile-ledger.jsonl").unlink()
    assert counts(*words) == (0, 2, 0)
    shutil.rmtree("out")
    counts(*words, "--extension", "tif")
    assert outputs() == ["a.tif", "b.tif"]


@pytest.mark.parametrize("name", ["in.nc", "in.h5", "in.zarr"])
def test_variable_is_found_in_a_group(name):
    save(cube(rising=False), name.replace(".h5", ".nc"), group="ocean/day")
    if name == "in.h5":
        needs_driver_for(name)
        Path("in.nc").rename(name)
    for variable in ("sst", "/ocean/day/sst"):
        halotile("blur", name, "out.tif", "--sigma", 0, "--variable", variable, "--overwrite")
        np.testing.assert_array_equal(read("out.tif"), scene(3))
    assert "ocean/day/flags" in refusal(1, "blur", name, "x.tif", "--variable", "wind")
    assert "--variable" in refusal(1, "blur", name, "x.tif")


def test_variable_of_a_file_with_one_image():
    save(cube()[["sst"]], "in.nc")
    halotile("blur", "in.nc", "out.tif", "--variable", "sst")
    assert "no image named wind" in refusal(1, "blur", "in.nc", "x.tif", "--variable", "wind")
    assert "has no variables" in refusal(2, "blur", "out.tif", "x.tif", "--variable", "sst")


def test_damaged_chunk_fails_the_job():
    save(cube(), "in.zarr")
    chunk = Path("in.zarr/sst/0.0.0")
    chunk.write_bytes(chunk.read_bytes()[:100])
    assert "damaged" in refusal(1, "median", "in.zarr", "out.zarr", "--variable", "sst")
