"""Every kind of input comes through, or is refused by name."""

import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from faithful import assert_comes_through
from osgeo import gdal
from PIL import Image
from support import (
    CAMERA,
    RGBA,
    SCENE,
    coloured,
    colours_of,
    disc,
    halotile,
    mosaic,
    read,
    refusal,
    scene,
    write,
)

TILES = ["TILED=YES", "BLOCKXSIZE=32", "BLOCKYSIZE=48"]

TIFFS = {
    "strips": (3, "uint8", []),
    "one packbits strip": (1, "uint8", ["COMPRESS=PACKBITS", "BLOCKYSIZE=130"]),
    "lzw tiles": (3, "uint8", [*TILES, "COMPRESS=LZW", "PREDICTOR=2"]),
    "deflate tiles": (6, "int16", [*TILES, "COMPRESS=DEFLATE", "PREDICTOR=2"]),
    "planar": (3, "uint32", ["INTERLEAVE=BAND", "COMPRESS=DEFLATE", "PREDICTOR=2"]),
    "bigtiff": (1, "int32", ["BIGTIFF=YES"]),
    "big-endian": (3, "uint16", ["ENDIANNESS=BIG", "COMPRESS=DEFLATE", "PREDICTOR=2"]),
    "big-endian floats": (2, "float32", ["ENDIANNESS=BIG", "COMPRESS=DEFLATE"]),
    "zstd": (1, "int64", [*TILES, "COMPRESS=ZSTD", "PREDICTOR=2"]),
    "uint64": (2, "uint64", []),
    "float predictor": (3, "float32", [*TILES, "COMPRESS=DEFLATE", "PREDICTOR=3"]),
    "double predictor": (1, "float64", ["COMPRESS=ZSTD", "PREDICTOR=3"]),
    "half floats": (1, "float32", ["NBITS=16", "COMPRESS=DEFLATE"]),
    "lerc": (1, "float32", ["COMPRESS=LERC"]),
    "jpeg": (3, "uint8", [*TILES, "COMPRESS=JPEG", "PHOTOMETRIC=YCBCR"]),
    "webp": (3, "uint8", ["COMPRESS=WEBP"]),
    "signed bytes": (1, "uint8", ["PIXELTYPE=SIGNEDBYTE"]),
    "near infrared": (4, "uint8", ["PHOTOMETRIC=RGB", "ALPHA=UNSPECIFIED"]),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_tiff_comes_through(kind):
    bands, dtype, options = TIFFS[kind]
    pixels = scene(bands, dtype)
    if kind == "signed bytes":
        pixels += 50
    assert assert_comes_through(write("in.tif", pixels, *options)) == ""


@pytest.mark.parametrize(
    ("name", "driver", "bands", "dtype"),
    [
        ("in.png", "PNG", 3, "uint8"),
        ("in.png", "PNG", 1, "uint16"),
        ("in.jpg", "JPEG", 3, "uint8"),
        ("in.jp2", "JP2OpenJPEG", 1, "uint16"),
        ("in.dat", "ENVI", 2, "float32"),
        ("in.img", "HFA", 2, "int16"),
        ("in.asc", "AAIGrid", 1, "int32"),
    ],
)
def test_other_format_comes_through(name, driver, bands, dtype):
    assert_comes_through(write(name, scene(bands, dtype), driver=driver))


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("uint8", 0), ("int16", -1000), ("float32", -3.4e38), ("float32", np.nan), ("float64", -9999)],
)
def test_nodata_comes_through(dtype, nodata):
    pixels = scene(2, dtype)
    pixels[:, ~disc()] = nodata
    pixels[1, 60, 60] = nodata
    assert_comes_through(write("in.tif", pixels, nodata=nodata))


def test_untagged_nan_and_infinity_come_through_as_invalid():
    pixels = scene(1, "float32")
    pixels[0, 10, 10:13] = [np.nan, np.inf, -np.inf]
    assert_comes_through(write("in.tif", pixels))


@pytest.mark.parametrize(
    ("name", "driver"), [("in.tif", "GTiff"), ("in.jpg", "JPEG"), ("in.png", "PNG")]
)
def test_mask_comes_through(name, driver):
    assert_comes_through(write(name, scene(3), driver=driver, mask=disc()))


@pytest.mark.parametrize(("dtype", "opaque"), [("uint8", 255), ("uint16", 65535)])
@pytest.mark.parametrize("colours", [("Gray", "Alpha"), ("Red", "Green", "Blue", "Alpha")])
def test_alpha_comes_through(dtype, opaque, colours):
    pixels = scene(len(colours), dtype)
    pixels[-1] = np.where(disc(radius=40), opaque, pixels[-1] * disc())
    assert_comes_through(write("in.tif", pixels, edit=coloured(*colours)))


def test_unwritten_blocks_come_through_as_nodata():
    pixels = scene(1, "int16")
    pixels[:, :96, :64] = -5
    assert_comes_through(write("in.tif", pixels, *TILES, "SPARSE_OK=YES", nodata=-5))


def test_twelve_bits_stay_twelve_bits():
    assert_comes_through(write("in.tif", scene(1, "uint16") * 16, "NBITS=12", "COMPRESS=DEFLATE"))
    result = gdal.Open("out.tif")
    assert result.GetRasterBand(1).GetMetadataItem("NBITS", "IMAGE_STRUCTURE") == "12"


@pytest.mark.parametrize(
    ("name", "mode", "options", "note"),
    [
        ("in.png", "P", {}, "palette"),
        ("in.png", "P", {"transparency": 3}, "palette"),
        ("in.gif", "P", {}, "palette"),
        ("in.tif", "1", {"compression": "group4"}, "1 bit"),
        ("in.jpg", "RGB", {"progressive": True}, ""),
    ],
)
def test_photo_comes_through_with_a_note_if_it_is_converted(name, mode, options, note):
    photo = Image.fromarray(scene(3).transpose(1, 2, 0))
    (photo.quantize(40) if mode == "P" else photo.convert(mode)).save(name, **options)
    assert note in assert_comes_through(name)


def test_one_bit_png_becomes_black_and_white():
    Image.fromarray(disc()).save("in.png")
    halotile("blur", "in.png", "out.png", "--sigma", 0)
    np.testing.assert_array_equal(read("out.png")[0], disc() * 255)


def test_transparent_colour_becomes_alpha_and_hides_only_that_colour():
    pixels = np.zeros((20, 20, 3), "uint8")
    pixels[:, 10:] = (255, 0, 0)
    Image.fromarray(pixels).save("in.png", transparency=(0, 0, 0))
    halotile("blur", "in.png", "out.png")
    assert read("out.png")[:, 5, 9:11].T.tolist() == [[0, 0, 0, 0], [255, 0, 0, 255]]


def test_premultiplied_white_stays_white():
    pixels = np.full((4, 20, 20), 255, "uint8")
    pixels[:, :, 10:] = 51
    assert assert_comes_through(write("in.tif", pixels, "ALPHA=PREMULTIPLIED", edit=RGBA)) == ""
    np.testing.assert_array_equal(read("out.tif"), pixels)
    assert "premultiplied" in halotile("blur", "in.tif", "out.png")["warnings"][0]
    assert (read("out.png")[:3] == 255).all()
    np.testing.assert_array_equal(read("out.png")[3], pixels[3])


@pytest.mark.parametrize(
    ("extension", "options"), [("tif", ["TILED=YES"]), ("tif", []), ("png", [])]
)
def test_vrt_mosaic_equals_the_uncut_scene(extension, options):
    Path("sheets").mkdir()
    sheets = []
    for x, width in [(0, 100), (100, 249)]:
        for y, height in [(0, 201), (201, 151)]:
            sheets.append(f"sheets/{x}-{y}.{extension}")
            window = [x, y, width, height]
            gdal.Translate(
                sheets[-1], str(SCENE), srcWin=window, bandList=[1], creationOptions=options
            )
    gdal.BuildVRT("sheets/mosaic.vrt", sheets)
    halotile("blur", "sheets/mosaic.vrt", "out.tif", "--tile", 64)
    halotile("blur", SCENE, "uncut.tif", "--bands", 1)
    np.testing.assert_array_equal(read("out.tif"), read("uncut.tif"))


def test_vrt_bands_may_differ_in_type_and_nodata():
    first, second = scene(1), scene(1, "float32")
    first[0, 5, 5], second[0, 9, 9] = 0, -9999
    sources = [write("a.tif", first, nodata=0), write("b.tif", second, nodata=-9999)]
    gdal.BuildVRT("in.vrt", sources, separate=True)
    summary = halotile("blur", "in.vrt", "out.tif")
    assert summary["type"] == "float32"
    assert np.argwhere(read("out.tif") == 0).tolist() == [[0, 5, 5], [1, 9, 9]]


@pytest.mark.parametrize("source", [SCENE, CAMERA], ids=lambda path: path.name)
def test_member_of_a_zip_comes_through(source):
    with zipfile.ZipFile("scenes.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(source, source.name)
    halotile("blur", f"/vsizip/scenes.zip/{source.name}", "out.tif", "--tile", 64)
    halotile("blur", source, "expected.tif")
    np.testing.assert_array_equal(read("out.tif"), read("expected.tif"))


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tif"])
def test_rows_are_decoded_once(name):
    mosaic(CAMERA, name, "3000x1500", *(["--co", "TILED=NO"] if name == "in.tif" else []))
    summary = halotile("blur", name, "out.tif", "--tile", 100, "--threads", 4)
    assert summary["plan"]["passes"][0]["reads_per_block"] == 1


def test_container_is_refused_with_names_that_can_be_pasted():
    write("it's.nc", scene(2), driver="netCDF")
    names = refusal(1, "blur", "it's.nc", "out.tif").splitlines()[1:]
    assert len(names) == 2
    assert halotile("blur", *shlex.split(names[1]), "out.tif")["bands"] == 1


def test_complex_pixels_are_refused_with_a_way_to_their_amplitude():
    message = refusal(
        1, "blur", write("in.tif", np.full((1, 9, 9), 3 + 4j, "complex64")), "out.tif"
    )
    halotile("blur", re.search("give '(.*)'", message)[1], "out.tif")
    assert (read("out.tif") == 5).all()


@pytest.mark.parametrize(("width", "height"), [(2_000_000_000, 1), (90_000_000, 90_000_000)])
def test_image_past_the_limits_is_refused(width, height):
    band = '<VRTRasterBand dataType="Byte" band="1"/>'
    Path("in.vrt").write_text(
        f'<VRTDataset rasterXSize="{width}" rasterYSize="{height}">{band}</VRTDataset>'
    )
    assert "past the limits" in refusal(1, "blur", "in.vrt", "out.tif")


def test_bands_are_taken_in_the_order_given():
    source = write("in.tif", scene(4), edit=RGBA)
    halotile("blur", source, "out.tif", "--sigma", 0, "--bands", "3,4,1")
    np.testing.assert_array_equal(read("out.tif"), scene(4)[[2, 3, 0]])
    assert colours_of("out.tif") == ["Blue", "Alpha", "Red"]


@pytest.mark.parametrize(("bits", "step"), [(8, 1), (4, 17), (1, 255)])
def test_min_is_white_is_inverted_although_gdal_calls_the_band_grey(bits, step):
    pixels = scene() // step if bits > 1 else (scene() > 80).astype("uint8")
    write("in.tif", pixels, "PHOTOMETRIC=MINISWHITE", f"NBITS={bits}", edit=coloured("Gray"))
    halotile("blur", "in.tif", "out.tif", "--sigma", 0)
    np.testing.assert_array_equal(read("out.tif"), 255 - step * pixels)


def test_deep_min_is_white_keeps_its_values_and_its_tag():
    pixels = scene(1, "uint16")[0] * 20 + 1
    tifffile.imwrite("in.tif", pixels, photometric="miniswhite")
    halotile("blur", "in.tif", "out.tif", "--sigma", 0)
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE
        np.testing.assert_array_equal(tiff.asarray(), pixels)


@pytest.mark.parametrize("source", ["NETCDF:in.nc:Band1", 'NETCDF:"in.nc":Band1', "in.nc"])
def test_relative_source_of_a_vrt_is_found_from_any_folder(source):
    Path("deep").mkdir()
    write("deep/in.nc", scene(), driver="netCDF")
    Path("deep/in.vrt").write_text(
        '<VRTDataset rasterXSize="150" rasterYSize="130"><VRTRasterBand dataType="Byte">'
        f'<SimpleSource><SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource>'
        "</VRTRasterBand></VRTDataset>"
    )
    Path("link.vrt").symlink_to("deep/in.vrt")
    for name in ("deep/in.vrt", "link.vrt"):
        halotile("blur", name, "out.tif", "--sigma", 0, "--overwrite")
        np.testing.assert_array_equal(read("out.tif"), scene())


@pytest.mark.parametrize("codec", ["DEFLATE", "ZSTD"])
def test_single_strip_that_is_padded_comes_through(codec):
    pixels = np.tile(scene(), (1, 4, 1))[:, :512]
    write("in.tif", pixels, f"COMPRESS={codec}", "BLOCKYSIZE=512", place=False)
    with tifffile.TiffFile("in.tif", mode="r+b") as tiff:
        tiff.pages[0].tags["ImageLength"].overwrite(300)
    halotile("blur", "in.tif", "out.tif", "--sigma", 0)
    np.testing.assert_array_equal(read("out.tif"), pixels[:, :300])


@pytest.mark.parametrize("kind", ["miniswhite", "palette"])
def test_colours_that_need_a_table_are_looked_up_beside_alpha(kind):
    indices, alpha = scene()[0], np.where(disc(), scene()[0] // 2 + 100, 0).astype("uint8")
    table = np.stack([np.arange(256), 255 - np.arange(256), np.arange(256) // 2])
    planes = np.stack([indices, alpha], -1)
    if kind == "palette":

        def edit(dataset):
            colours = gdal.ColorTable()
            for index, entry in enumerate(table.T.tolist()):
                colours.SetColorEntry(index, tuple(entry))
            coloured("Palette", "Alpha")(dataset)
            dataset.GetRasterBand(1).SetColorTable(colours)

        write("in.tif", np.stack([indices, alpha]), "ALPHA=YES", edit=edit)
    else:
        tifffile.imwrite("in.tif", planes, photometric=kind, extrasamples=["unassalpha"])
    halotile("blur", "in.tif", "out.tif", "--sigma", 0)
    expected = table[:, indices] if kind == "palette" else 255 - indices[None]
    np.testing.assert_array_equal(read("out.tif"), [*(expected * disc()), alpha])
    assert colours_of("out.tif")[-1] == "Alpha"


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
def test_alpha_that_ends_at_255_in_a_deeper_type_is_opaque_there(dtype):
    pixels = scene(4, dtype)
    pixels[3] = np.where(disc(), 255, 128)
    write("in.tif", pixels, edit=RGBA)
    halotile("denoise", "in.tif", "out.tif", "--type", "uint8", "--weight", 9)
    write("bytes.tif", pixels.astype("uint8"), edit=RGBA)
    halotile("denoise", "bytes.tif", "expected.tif", "--weight", 9)
    np.testing.assert_array_equal(read("out.tif")[3], pixels[3])
    np.testing.assert_array_equal(read("out.tif"), read("expected.tif"))


def test_deep_min_is_white_is_no_negative_in_a_format_without_that_tag():
    pixels = scene(1, "uint16") * 200
    tifffile.imwrite("in.tif", pixels[0], photometric="miniswhite")
    halotile("blur", "in.tif", "out.png", "--sigma", 0)
    np.testing.assert_array_equal(read("out.png"), 65535 - pixels)
