"""The test of any input: it gives what a plain float32 copy of it gives, with its description."""

import json
import subprocess
from pathlib import Path

import numpy as np
import tifffile
from osgeo import gdal
from support import RESTORING, SANITIZED, bands_of, coloured, halotile, read, valid, write

MAX_SIDE = 2048  # Of a larger image, only a corner is compared.
MAX_DEBLURRED = 2e6  # Values. More would only take longer.


def decode(path, size):
    """The colour bands as float64 with NaN for invalid, and alpha or None."""
    dataset = gdal.Open(str(path))
    bands = bands_of(dataset)
    pixels = np.stack([band.ReadAsArray(0, 0, *size) for band in bands])
    if bands[0].GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
        pixels = pixels.view("int8")
    values = pixels.astype("float64")
    is_alpha = [band.GetColorInterpretation() == gdal.GCI_AlphaBand for band in bands]

    if table := bands[0].GetColorTable():
        entries = np.array([table.GetColorEntry(i) for i in range(table.GetCount())], "float64")
        colours = entries[pixels[0]].transpose(2, 0, 1)
        grey = (entries[:, :3] == entries[:, :1]).all()
        values, alpha = (
            colours[: 1 if grey else 3],
            colours[3] if entries[:, 3].min() < 255 else None,
        )
    else:
        for band, plane in zip(bands, values, strict=True):
            if band.GetMaskFlags() != gdal.GMF_ALL_VALID:
                plane[band.GetMaskBand().ReadAsArray(0, 0, *size) == 0] = np.nan
        alpha = pixels[is_alpha.index(True)].astype("float64") if any(is_alpha) else None
        values = values[np.logical_not(is_alpha)]
    values[~np.isfinite(values)] = np.nan
    if alpha is not None:
        values[:, alpha == 0] = np.nan
    return values, alpha


def is_premultiplied(path):
    if Path(path).suffix != ".tif":
        return False
    with tifffile.TiffFile(path) as tiff:
        return tifffile.EXTRASAMPLE.ASSOCALPHA in tiff.pages[0].extrasamples


def write_plain(path, values, alpha, opaque, premultiplied):
    if alpha is None:
        return write(path, values.astype("float32"))
    planes = np.concatenate([values, [alpha.astype("float32") / np.float32(opaque)]])
    colours = ["Gray"] if len(values) == 1 else ["Red", "Green", "Blue"]
    options = ["PHOTOMETRIC=RGB"] if len(values) == 3 else []
    options.append("ALPHA=PREMULTIPLIED" if premultiplied else "ALPHA=YES")
    return write(path, planes.astype("float32"), *options, edit=coloured(*colours, "Alpha"))


def description(path, with_bands):
    dataset = gdal.Open(str(path))

    def lasting(items):
        stale = ("STATISTICS_", "HALOTILE_JOB", "TIFFTAG_M", "OVR_RESAMPLING", "NODATA_VALUES")
        stale += ("EXIF_MakerNote",)  # It may hold a preview.
        texts = {key: value.strip() for key, value in items.items() if isinstance(value, str)}
        return {key: text for key, text in texts.items() if text and not key.startswith(stale)}

    def proj(crs):
        return crs.ExportToProj4() if crs and (crs.IsProjected() or crs.IsGeographic()) else None

    found = {
        "size": (dataset.RasterXSize, dataset.RasterYSize),
        "geotransform": [float(f"{term:.13g}") for term in dataset.GetGeoTransform()],
        "premultiplied": is_premultiplied(path),
        "crs": proj(dataset.GetSpatialRef()),
        "gcps": [(p.GCPPixel, p.GCPLine, p.GCPX, p.GCPY, p.GCPZ) for p in dataset.GetGCPs()],
        "gcp crs": proj(dataset.GetGCPSpatialRef()) if dataset.GetGCPs() else None,
        "rpc": {
            key: [float(number) for number in value.split()]
            for key, value in dataset.GetMetadata("RPC").items()
            if not key.startswith("ERR_")
        },
        **{f"item {key}": value for key, value in lasting(dataset.GetMetadata()).items()},
    }
    if with_bands:
        for number, band in enumerate(bands_of(dataset)):
            colour = band.GetColorInterpretation()
            nodata = band.GetNoDataValue()
            if nodata is not None and band.DataType == gdal.GDT_Float32:
                nodata = np.float32(nodata)
            found[f"band {number}"] = (
                gdal.GetDataTypeName(band.DataType).replace("Float16", "Float32"),
                band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE"),
                gdal.GCI_GrayIndex if colour == gdal.GCI_Undefined else colour,
                band.GetDescription(),
                band.GetUnitType(),
                band.GetScale() or 1,
                band.GetOffset() or 0,
                str(nodata),
                lasting(band.GetMetadata()),
            )
        if gdal.GetDataTypeSize(bands_of(dataset)[0].DataType) <= 16:
            found["icc"] = dataset.GetMetadataItem("SOURCE_ICC_PROFILE", "COLOR_PROFILE")
    return found


def real_exif(path):
    """Without makers' notes and the thumbnail, which a TIFF does not take, or chroma's siting."""
    groups = [f"-{group}:all" for group in ("IFD0", "ExifIFD", "GPS", "InteropIFD")]
    words = ["exiftool", "-json", "-n", "-G1", *groups, "--MakerNote*", "--YCbCrPositioning", path]
    tags = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)[0]
    del tags["SourceFile"]
    return tags


def assert_derived_output_keeps_place_and_holes(path, values):
    halotile("edges", path, "edges.tif", "--overwrite")
    np.testing.assert_array_equal(valid("edges.tif")[0], ~np.isnan(values).any(axis=0))
    before, after = description(path, False), description("edges.tif", False)
    for key in ("size", "geotransform", "crs", "gcps", "gcp crs", "rpc"):
        assert after[key] == before[key]


def assert_comes_through(path):
    """Returns the warnings."""
    dataset = gdal.Open(str(path))
    whole = (dataset.RasterXSize, dataset.RasterYSize)
    size = whole if whole[0] * whole[1] < 2e7 else (MAX_SIDE, MAX_SIDE)
    window = ["--window", f"0,0,{size[0]},{size[1]}"] if size != whole else []
    first = dataset.GetRasterBand(1)
    values, alpha = decode(path, size)
    opaque = 65535 if first.DataType == gdal.GDT_UInt16 else 255
    plain = write_plain("plain.tif", values, alpha, opaque, is_premultiplied(path))

    # Reading and writing are the same for every recipe, but for the feathering of deblur's tiles.
    feathered = [] if SANITIZED or values.size > MAX_DEBLURRED else [RESTORING[2]]
    for recipe in [RESTORING[0], *feathered]:
        summary = halotile("run", recipe, path, "out.tif", "--overwrite", *window)
        halotile("run", recipe, plain, "expected.tif", "--overwrite", "--co", "COMPRESS=NONE")
        expected = read("expected.tif")[: len(values)].astype("float64")
        result, result_alpha = decode("out.tif", size)
        np.testing.assert_array_equal(np.isnan(result), np.isnan(values))
        np.testing.assert_array_equal(result_alpha, alpha)
        if "int" in summary["type"]:
            limits = np.iinfo(summary["type"])
            written = gdal.Open("out.tif")
            bits = written.GetRasterBand(1).GetMetadataItem("NBITS", "IMAGE_STRUCTURE")
            expected = expected.clip(limits.min, 2 ** int(bits) - 1 if bits else limits.max)
            # A pixel that would round to nodata moves by one.
            moved = np.rint(expected) == first.GetNoDataValue()
            assert (np.abs(result - expected)[moved] <= 1).all()
            expected = np.where(moved, result, np.rint(expected))
        np.testing.assert_array_equal(result, expected)

    if not window:
        before = description(path, with_bands=first.GetColorTable() is None)
        after = description("out.tif", with_bands=True)
        if before.get("icc") is None:  # A PNG's gamma may have become a profile.
            before.pop("icc", None)
        if moved := after.get("item SOURCE_IMAGEDESCRIPTION"):  # It described the input's layout.
            after["item TIFFTAG_IMAGEDESCRIPTION"] = moved
        if dataset.GetDriver().ShortName == "JPEG":
            # GDAL shows a JPEG's EXIF as items. The TIFF has the real tags.
            before = {key: x for key, x in before.items() if not key.startswith("item EXIF_")}
            before |= real_exif(path)
            after |= real_exif("out.tif")
        assert {key: after.get(key) for key in before} == before
        if values.size <= MAX_DEBLURRED:
            assert_derived_output_keeps_place_and_holes(path, values)
    return " ".join(summary["warnings"])
