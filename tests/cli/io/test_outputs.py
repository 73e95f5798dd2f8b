"""Output formats, and the description that goes into them."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from faithful import assert_comes_through, description
from osgeo import gdal
from PIL import Image
from support import (
    CAMERA,
    GEOTRANSFORM,
    RGBA,
    SCENE,
    bands_of,
    coloured,
    creation,
    disc,
    halotile,
    mosaic,
    needs_driver_for,
    read,
    refusal,
    scene,
    utm,
    valid,
    write,
)

RPC = {
    **{f"{name}_OFF": "50" for name in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")},
    **{f"{name}_SCALE": "2" for name in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")},
    **{f"{a}_{b}_COEFF": " ".join(["0.5"] * 20) for a in ("LINE", "SAMP") for b in ("NUM", "DEN")},
}


def annotate(dataset):
    dataset.SetGeoTransform((1000, 20, 5, 9000, 4, 30))  # Rotated, and south-up.
    dataset.SetMetadata(
        {"AREA_OR_POINT": "Point", "SENSOR": "<a & b> \u00e9", "TIFFTAG_ARTIST": "A"}
    )
    dataset.SetMetadata(RPC, "RPC")
    for number, band in enumerate(bands_of(dataset)):
        band.SetDescription(f"band <{number}>")
        band.SetUnitType("K")
        band.SetScale(0.01 * (number + 1))
        band.SetOffset(-273.15)
        band.SetMetadata({"WAVELENGTH": str(number), "STATISTICS_MEAN": "1"})


def locate_by_points(dataset):
    points = [
        gdal.GCP(500000 + 30 * x, 4000000 - 30 * y, 7, x, y)
        for x, y in [(0, 0), (150, 0), (0, 130)]
    ]
    dataset.SetGCPs(points, utm())


def test_description_carries_over_without_stale_statistics():
    assert_comes_through(write("in.tif", scene(2, "int16"), nodata=-1, edit=annotate))
    assert b"STATISTICS" not in Path("out.tif").read_bytes()
    assert sorted(path.name for path in Path().glob("out*")) == ["out.tif"]


def test_control_points_carry_over():
    assert_comes_through(write("in.tif", scene(), place=False, edit=locate_by_points))
    assert len(gdal.Open("out.tif").GetGCPs()) == 3


@pytest.mark.parametrize("options", [["--format", "COG"], ["--co", "COMPRESS=LZMA"]])
def test_description_carries_over_through_gdal_too(options):
    source = write("in.tif", scene(2, "int16"), nodata=-1, edit=annotate)
    halotile("blur", source, "out.tif", *options)
    assert description("out.tif", with_bands=True) == description(source, with_bands=True)


@pytest.mark.parametrize("edit", [annotate, locate_by_points])
def test_window_is_placed_as_gdal_would_place_it(edit):
    source = write("in.tif", scene(), place=edit is annotate, edit=edit)
    halotile("blur", source, "out.tif", "--window", "30,20,70,60")
    halotile("blur", source, "whole.tif")
    gdal.Translate("expected.tif", "whole.tif", srcWin=[30, 20, 70, 60])
    np.testing.assert_array_equal(read("out.tif"), read("expected.tif"))
    assert description("out.tif", with_bands=False) == description("expected.tif", with_bands=False)


def test_default_tiff_is_tiled_and_any_reader_can_decode_it():
    halotile("blur", mosaic(SCENE, "in.tif", "700x600"), "out.tif", "--sigma", 0)
    with tifffile.TiffFile("out.tif") as tiff:
        page = tiff.pages[0]
        assert (page.tilewidth, page.tilelength, page.compression, page.predictor) == (
            512,
            512,
            8,
            2,
        )
        assert not tiff.is_bigtiff
        np.testing.assert_array_equal(page.asarray().transpose(2, 0, 1), read("in.tif"))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [
        ["COMPRESS=NONE"],
        ["compress=zstd", "ZSTD_LEVEL=9", "BLOCKXSIZE=64", "BLOCKYSIZE=16"],
        ["COMPRESS=LZW", "INTERLEAVE=BAND"],
        ["ZLEVEL=9", "PREDICTOR=1", "BIGTIFF=YES"],
        ["TILED=NO", "BLOCKYSIZE=7"],
        ["COMPRESS=PACKBITS"],
        ["ENDIANNESS=BIG", "PREDICTOR=2"],
    ],
    ids=" ".join,
)
def test_creation_options_change_no_pixel(dtype, options):
    pixels = (scene(3, dtype) * disc() * 0.875).astype(dtype)
    halotile(
        "blur", write("in.tif", pixels, mask=disc()), "out.tif", "--sigma", 0, *creation(*options)
    )
    np.testing.assert_array_equal(valid("out.tif")[0], disc())
    np.testing.assert_array_equal(read("out.tif")[:, disc()], pixels[:, disc()])
    asked = dict(option.upper().split("=") for option in options).get("COMPRESS", "DEFLATE")
    assert (
        gdal.Open("out.tif").GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") or "NONE"
    ) == asked


@pytest.mark.parametrize("sparse", [False, True])
def test_blocks_are_left_out_only_on_request(sparse):
    pixels = np.zeros((1, 1024, 1024), "uint8")
    pixels[0, :9, :9] = 5
    options = creation("SPARSE_OK=YES") if sparse else []
    halotile("blur", write("in.tif", pixels, nodata=0), "out.tif", *options)
    with tifffile.TiffFile("out.tif") as tiff:
        assert np.count_nonzero(tiff.pages[0].databytecounts) == (1 if sparse else 4)
    np.testing.assert_array_equal(read("out.tif"), pixels)


@pytest.mark.parametrize("name", ["out.png", "out.img", "out.jp2", "out.nc", "out.gpkg"])
def test_other_formats_hold_the_pixels_and_their_place(name):
    needs_driver_for(name)
    source = write("in.tif", scene(1, "uint16") * 100)
    halotile("blur", source, name, "--sigma", 0)
    np.testing.assert_array_equal(read(name), read(source))
    assert gdal.Open(name).GetGeoTransform() == pytest.approx(gdal.Open(source).GetGeoTransform())


def test_jpeg_has_quality_95_by_default():
    halotile("blur", CAMERA, "out.jpg")
    Image.open(CAMERA).save("expected.jpg", quality=95)
    assert Image.open("out.jpg").quantization == Image.open("expected.jpg").quantization


@pytest.mark.parametrize(
    ("pixels", "edit", "output", "way_out"),
    [
        (scene(1, "float32"), None, ["out.jpg"], "--type uint8"),
        (scene(1, "uint16"), None, ["out.jpg"], "--type uint8"),
        (scene(1, "int16"), None, ["out.png"], "--type uint16"),
        (scene(4), coloured("Red", "Green", "Blue", "Undefined"), ["out.png"], "--bands"),
        (scene(4), RGBA, ["out.jpg"], "--bands"),
        (np.ones((1, 1, 70000), "uint8"), None, ["out.jpg"], ".tif"),
        (scene(1, "float32"), None, ["out.bmp"], "--type"),
        (scene(1, "float32"), None, ["out.tif", "--co", "COMPRESS=JPEG"], "--co"),
    ],
)
def test_format_that_cannot_hold_the_result_is_refused_before_any_work(
    pixels, edit, output, way_out
):
    assert way_out in refusal(2, "blur", write("in.tif", pixels, edit=edit), *output, "--dry-run")


def test_output_records_its_job_and_the_record_can_be_run():
    halotile("run", "denoise --weight 9 ! blur", CAMERA, "first.tif", "--halo", 20)
    record = json.loads(gdal.Open("first.tif").GetMetadataItem("HALOTILE_JOB"))
    assert (record["version"], record["recipe"]) == (1, "denoise --weight 9 ! blur")
    assert record["resolved"] == (
        "denoise --method tv --weight 9 --joint=no --solver fgp --iterations 50"
        " ! blur --sigma 1 --border reflect"
    )
    assert record["options"] == {"halo": 20}
    assert [grid["feather"] for grid in record["grid"]] == [10, 0]
    assert (record["input"]["name"], record["input"]["bytes"]) == (
        "camera.png",
        CAMERA.stat().st_size,
    )
    assert halotile("run", "@first.tif", CAMERA, "second.tif")["recipe"] == record["resolved"]


@pytest.mark.parametrize(
    ("record", "fault"),
    [
        ("", "no record"),
        ("{", "no record"),
        ('{"version": 2, "resolved": "blur"}', "newer halotile"),
    ],
)
def test_record_that_cannot_be_run_is_refused(record, fault):
    source = write("in.tif", scene(), edit=lambda d: d.SetMetadataItem("HALOTILE_JOB", record))
    assert fault in refusal(2, "run", "@in.tif", source, "out.tif")


def test_record_of_version_1_can_be_run():
    recipe = (
        "denoise --method tv --weight 4,5 --joint=no --solver fgp --iterations 7"
        " ! deblur --psf '1,2;3,4' --fidelity l2 --weight 0.5 --noise 2 --grain 0.6 --light stored"
        " --saturation 255 --range 200 --solver admm --iterations 3 --epsilon 3"
        " ! blur --sigma 2 --border zero"
    )
    record = json.dumps({"version": 1, "resolved": recipe})
    source = write("in.tif", scene(2), edit=lambda d: d.SetMetadataItem("HALOTILE_JOB", record))
    spelled_out = recipe.replace("--fidelity", "--prior tv --fidelity")
    assert halotile("run", "@in.tif", source, "out.tif")["recipe"] == spelled_out


def test_geopackage_of_bytes_is_lossless():
    pixels = np.tile(scene(3), (1, 5, 5))
    halotile("blur", write("in.tif", pixels), "out.gpkg", "--sigma", 0)
    np.testing.assert_array_equal(read("out.gpkg")[:3], pixels)


def test_cog_of_jpeg_tiles_turns_alpha_into_a_mask():
    source = write("in.tif", np.concatenate([scene(3), [disc() * np.uint8(255)]]), edit=RGBA)
    halotile("blur", source, "out.tif", "--format", "COG", "--co", "COMPRESS=JPEG")
    np.testing.assert_array_equal(valid("out.tif")[0], disc())


def test_envi_header_keeps_its_spectral_fields():
    write("in.dat", scene(2), driver="ENVI")
    with Path("in.hdr").open("a") as header:
        header.write("fwhm = {9.5, 11}\nsensor type = ETM\n")
    halotile("blur", "in.dat", "between.tif")
    halotile("blur", "between.tif", "out.dat", "--format", "ENVI")
    header = Path("out.hdr").read_text()
    assert "fwhm = {9.5, 11}" in header
    assert "sensor type = ETM" in header
    assert "halotile" not in header
    assert json.loads(gdal.Open("out.dat").GetMetadataItem("HALOTILE_JOB"))["recipe"] == "blur"


def test_narrower_type_gets_a_warning():
    summary = halotile("blur", write("in.tif", scene(1, "uint16")), "out.png", "--type", "uint8")
    assert summary["warnings"] == ["values are not rescaled, so any above 255 will saturate"]


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_png_is_read_and_written_as_libpng_has_it(bands, dtype):
    pixels = np.tile(scene(bands, dtype), (1, 3, 5)) * (1 if dtype == "uint8" else 251)
    # libpng picks among its filters row by row.
    pixels[:, 100:130] = np.random.default_rng(1).integers(1, 256, pixels[:, 100:130].shape)
    pixels[:, 200:210] = pixels[:, 200:201]
    edit = {2: coloured("Gray", "Alpha"), 4: RGBA}.get(bands)
    halotile("blur", write("in.png", pixels, driver="PNG", edit=edit), "out.png", "--sigma", 0)
    np.testing.assert_array_equal(read("out.png"), pixels)
    assert gdal.Open("out.png").GetGeoTransform() == GEOTRANSFORM
    with Image.open("out.png") as image:
        image.verify()
