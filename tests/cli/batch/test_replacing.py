"""Nothing is replaced unasked, nothing stale is kept, and nothing of an old output is left."""

import os
import shutil
import sqlite3
import stat
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from batches import batch, counts, report, scenes
from osgeo import gdal
from servers import serving
from support import CAMERA, GEOTRANSFORM, halotile, mosaic, read, refusal, rpcs, scene, write

COPY = "blur --sigma 0"


def pack(archive, **members):
    for name, pixels in members.items():
        Path(name).mkdir(exist_ok=True)
        write(f"{name}/B4.tif", pixels)
    if archive.endswith(".tar"):
        with tarfile.open(archive, "w") as packed:
            for name in members:
                packed.add(f"{name}/B4.tif")
    else:
        with zipfile.ZipFile(archive, "w") as packed:
            for name in members:
                packed.write(f"{name}/B4.tif")
    os.utime(archive, (1e9, 1e9))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/vsitar/a.tar/x/B4.tif", "/vsitar/b.tar/x/B4.tif"),
        ("/vsizip/a.zip/x/B4.tif", "/vsizip/a.zip/y/B4.tif"),
        ('NETCDF:"x/a.nc":Band1', 'NETCDF:"y/a.nc":Band1'),
        ("y/gone/B4.tif", "y/B4.tif"),
    ],
)
def test_output_of_another_input_is_replaced_only_on_request(first, second):
    pack("a.tar", x=scene())
    pack("b.tar", x=255 - scene())
    pack("a.zip", x=scene(), y=255 - scene())
    write("x/a.nc", scene(), driver="netCDF")
    write("y/a.nc", 255 - scene(), driver="netCDF")
    scenes("y/gone/B4.tif")
    assert counts(COPY, first, "--to", "out") == (1, 0, 0)
    assert counts(COPY, first, "--to", "out") == (0, 1, 0)
    shutil.rmtree("y/gone")
    (output,) = Path("out").glob("*.tif")

    assert counts(COPY, second, "--to", "out", status=1) == (0, 0, 1)
    assert "was made from" in report()[second]["error"]
    np.testing.assert_array_equal(read(output), scene())
    assert counts(COPY, second, "--to", "out", "--overwrite") == (1, 0, 0)
    np.testing.assert_array_equal(read(output), 255 - scene())


@pytest.mark.parametrize("trace", ["time", "no time", "no ledger"])
def test_edit_that_keeps_the_size_is_replaced_only_on_request(trace):
    scenes("in/a.tif")
    words = ["in", "--to", "out", "--co", "COMPRESS=NONE"]
    batch("blur", *words)
    before = Path("out/a.tif").stat()
    edited = gdal.Open("out/a.tif", gdal.GA_Update)
    edited.GetRasterBand(1).WriteArray(np.full((2, 2), 7))
    del edited
    assert Path("out/a.tif").stat().st_size == before.st_size
    if trace == "no time":
        os.utime("out/a.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    if trace == "no ledger":
        Path("out/.halotile-ledger.jsonl").unlink()

    assert counts("blur", *words) == counts("blur", *words) == (0, 1, 0)
    assert counts("median", *words, status=1) == (0, 0, 1)
    assert read("out/a.tif")[0, 0, 0] == 7
    assert counts("median", *words, "--overwrite") == (1, 0, 0)


@pytest.mark.parametrize(
    "options", [[], ["--format", "COG"], ["--extension", "png"], ["--mask", "in/a.tif"]]
)
def test_output_that_was_only_copied_is_still_the_batchs_own(options):
    Path("in").mkdir()
    mosaic(CAMERA, "in/a.tif", 700)
    batch("blur", "in", "--to", "first", *options)
    shutil.copytree("first", "out", copy_function=shutil.copy)
    assert counts("blur", "in", "--to", "out", *options) == (0, 1, 0)
    assert counts("median", "in", "--to", "out", *options) == (1, 0, 0)


@pytest.mark.parametrize("sidecar", ["a.RPB", "a_rpc.txt", "a.TFW", "a.tab"])
def test_input_that_gains_a_sidecar_is_made_again(sidecar):
    Path("in").mkdir()
    write("in/a.tif", scene(), place=False)
    batch(COPY, "in", "--to", "out")
    Path("in/notes.txt").write_text("no sidecar")
    assert counts(COPY, "in", "--to", "out") == (0, 1, 0)

    def edit(dataset):
        dataset.SetMetadata(rpcs(), "RPC")

    write("b.tif", scene(), "PROFILE=BASELINE", "RPB=YES", "RPCTXT=YES", "TFW=YES", edit=edit)
    Path("b.tab").write_text(
        '!table\n!version 300\n!charset Neutral\nDefinition Table\nFile "a.tif"\nType "RASTER"\n'
        '(0,0) (0,0) Label "1",\n(300,0) (150,0) Label "2",\n(0,-260) (0,130) Label "3"\n'
    )
    (made,) = [p for p in Path().iterdir() if p.name.lower() == "b" + sidecar[1:].lower()]
    made.rename(f"in/{sidecar}")
    assert counts(COPY, "in", "--to", "out") == (1, 0, 0)
    source, result = gdal.Open("in/a.tif"), gdal.Open("out/a.tif")
    assert result.GetMetadata("RPC") or result.GetGeoTransform()[1] != 1
    assert result.GetGeoTransform() == source.GetGeoTransform()


def test_folder_that_is_named_like_a_server_is_a_folder():
    scenes("vsis3_copy/a.tif", "vsis3/vsizip/b.tif")
    words = [COPY, Path.cwd() / "vsis3_copy/*.tif", Path.cwd() / "vsis3/*/*.tif", "--to", "out"]
    assert (counts(*words), counts(*words)) == ((2, 0, 0), (0, 2, 0))
    for name in ("vsis3_copy/a.tif", "vsis3/vsizip/b.tif"):
        write(name, 255 - scene())
    assert counts(*words) == (2, 0, 0)
    np.testing.assert_array_equal(read("out/a.tif"), 255 - scene())


def test_output_on_a_web_server_is_refused():
    scenes("a.tif")
    with serving() as server:
        assert "local folder" in refusal(2, "batch", "blur", "a.tif", "--to", f"{server.url}/x")
        assert "local file" in refusal(2, "blur", "a.tif", f"{server.url}/x/out.tif")
        assert server.requests == 0


def test_overwrite_leaves_no_part_of_the_old_image():
    write("out.tif", 255 - scene(), "PROFILE=BASELINE", "TFW=YES")
    with_rrd = gdal.Open("out.tif")
    gdal.SetConfigOption("USE_RRD", "YES")
    with_rrd.BuildOverviews("NEAREST", [2])
    gdal.SetConfigOption("USE_RRD", None)
    del with_rrd
    Path("out.prj").write_text("a shapefile's, perhaps")
    assert Path("out.aux").exists()
    halotile("blur", write("in.tif", scene(), place=False), "out.tif", "--overwrite")
    result = gdal.Open("out.tif")
    assert result.GetFileList() == ["out.tif"]
    assert result.GetRasterBand(1).GetOverviewCount() == 0
    assert result.GetGeoTransform(can_return_null=True) is None
    assert Path("out.prj").exists()


def test_overwrite_removes_a_crs_file_that_only_the_old_grid_owned():
    write("out.asc", scene(), driver="AAIGrid")
    halotile("blur", write("in.tif", scene(), place=False), "out.asc", "--overwrite")
    assert gdal.Open("out.asc").GetSpatialRef() is None


@pytest.mark.parametrize("operation", ["blur", "corners"])
def test_overwrite_leaves_no_log_of_the_old_geopackage(operation):
    halotile(operation, write("in.tif", scene()), "out.gpkg")
    database = sqlite3.connect("out.gpkg", isolation_level=None)
    database.execute("PRAGMA journal_mode=WAL")
    database.execute("CREATE TABLE of_the_old_file(a)")
    logs = {name: Path(name).read_bytes() for name in ("out.gpkg-wal", "out.gpkg-shm")}
    database.close()
    for name, data in logs.items():
        Path(name).write_bytes(data)
    halotile(operation, "in.tif", "out.gpkg", "--overwrite")
    assert not any(Path(name).exists() for name in logs)


@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_overwrite_keeps_the_mode_and_goes_through_a_link(name):
    Path("store").mkdir()
    target = Path("store", "real" + Path(name).suffix)
    halotile("median", write("in.tif", scene()), target)
    target.chmod(0o600)
    Path(name).symlink_to(target)
    halotile("blur", "in.tif", name, "--sigma", 0, "--overwrite")
    assert Path(name).readlink() == target
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("store").iterdir()} == {0o600}
    for path in (name, target):
        np.testing.assert_array_equal(read(path), scene())
        assert gdal.Open(str(path)).GetGeoTransform() == GEOTRANSFORM


@pytest.mark.skipif(not gdal.GetDriverByName("GTI"), reason="this GDAL has no tile index driver")
@pytest.mark.parametrize("index", ["GTI:deep/index.gpkg", "deep/index.gti.gpkg", "deep/index.gti"])
def test_tile_of_an_index_is_never_its_output(index, monkeypatch):
    scenes("deep/tile.tif")
    with monkeypatch.context() as inside:
        inside.chdir("deep")
        for name in ("index.gpkg", "index.gti.gpkg"):
            gdal.TileIndex(name, ["tile.tif"])
    named = Path("deep/index.gpkg").resolve()  # GDAL takes a relative name from the working folder.
    Path("deep/index.gti").write_text(
        f"<GDALTileIndexDataset><IndexDataset>{named}</IndexDataset></GDALTileIndexDataset>"
    )
    if index.startswith("GTI:"):
        gdal.TileIndex("deep/index.gpkg", [str(Path("deep/tile.tif").resolve())], overwrite=True)
    assert "is the input" in refusal(2, "blur", index, "deep/tile.tif", "--overwrite")
    halotile("blur", index, "out.tif", "--sigma", 0)
    np.testing.assert_array_equal(read("out.tif"), scene())


@pytest.mark.parametrize("name", ["DERIVED_SUBDATASET:AMPLITUDE:a.tif", "vrt://a.tif?bands=1"])
def test_file_behind_a_derived_name_is_never_its_output(name):
    scenes("a.tif")
    assert "is the input" in refusal(2, "blur", name, "a.tif", "--overwrite")


def test_nodata_option_of_a_mixed_batch_is_for_the_files_without_any():
    Path("in").mkdir()
    pixels = scene(1, "int16")
    pixels[0, 50, 50], pixels[0, 90, 90] = -9999, 0
    write("in/own.tif", pixels, nodata=-9999)
    write("in/none.tif", pixels)
    batch("blur", "in", "--to", "out", "--nodata", 0)
    halotile("blur", "in/own.tif", "own.tif")
    halotile("blur", "in/none.tif", "none.tif", "--nodata", 0)
    for name in ("own.tif", "none.tif"):
        np.testing.assert_array_equal(read(f"out/{name}"), read(name))

    # Where all have the same, the option replaces it as for a single file.
    write("in/none.tif", pixels, nodata=-9999)
    assert counts("blur", "in", "--to", "out", "--nodata", 0) == (2, 0, 0)
    np.testing.assert_array_equal(read("out/own.tif"), read("none.tif"))
