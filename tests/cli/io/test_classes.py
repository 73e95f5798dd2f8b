"""Class maps: images whose values are the numbers of classes."""

from pathlib import Path

import numpy as np
import pytest
from batches import batch, outputs
from osgeo import gdal, ogr
from scipy import ndimage
from support import halotile, read, refusal, scene, write

NAMES = ["water", "forest", "field", "town"]
CLASSES = np.digitize(scene(), [65, 75, 90]).astype("uint8")


def with_legend(dataset):
    band = dataset.GetRasterBand(1)
    table, palette = gdal.RasterAttributeTable(), gdal.ColorTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Count", gdal.GFT_Real, gdal.GFU_PixelCount)
    table.CreateColumn("Name", gdal.GFT_String, gdal.GFU_Name)
    for value, name in enumerate(NAMES):
        for column, cell in enumerate([value, (value == CLASSES).sum(), name]):
            table.SetValueAsString(value, column, str(cell))
        palette.SetColorEntry(value, (60 * value, 200, 10, 255))
    band.SetDefaultRAT(table)
    band.SetColorTable(palette)
    band.SetCategoryNames(NAMES)


def rows_of(path):
    dataset = gdal.Open(str(path))
    table = dataset.GetRasterBand(1).GetDefaultRAT()
    return [
        (table.GetValueAsInt(row, 0), table.GetValueAsInt(row, 1), table.GetValueAsString(row, 2))
        for row in range(table.GetRowCount())
    ]


def expected_rows(pixels):
    return [(value, (pixels == value).sum(), name) for value, name in enumerate(NAMES)]


@pytest.mark.parametrize(
    "words", [["out.tif"], ["out.tif", "--format", "COG"], ["out.png"], ["out.img"]]
)
def test_median_keeps_the_table_and_counts_its_pixels_again(words):
    write("in.tif", CLASSES, edit=with_legend)
    assert halotile("median", "in.tif", *words)["warnings"] == []
    expected = ndimage.median_filter(CLASSES[0], 3, mode="reflect")
    np.testing.assert_array_equal(read(words[0])[0], expected)
    dataset = gdal.Open(words[0])
    band = dataset.GetRasterBand(1)
    assert band.GetColorTable().GetColorEntry(2) == (120, 200, 10, 255)
    if words[0] != "out.img":  # That format orders the columns in its own way.
        assert rows_of(words[0]) == expected_rows(expected)
        assert band.GetCategoryNames() == NAMES
    assert band.GetDefaultRAT().GetRowCount() >= len(NAMES)


def arcgis_table(image):
    dataset = ogr.GetDriverByName("ESRI Shapefile").CreateDataSource(f"{image}.vat.dbf")
    layer = dataset.CreateLayer("table", geom_type=ogr.wkbNone)
    for name, kind in [("Value", ogr.OFTInteger), ("Count", ogr.OFTReal), ("Name", ogr.OFTString)]:
        layer.CreateField(ogr.FieldDefn(name, kind))
    for row in expected_rows(CLASSES):
        feature = ogr.Feature(layer.GetLayerDefn())
        for column, cell in enumerate(row):
            feature.SetField(column, str(cell))
        layer.CreateFeature(feature)


def test_table_that_arcgis_keeps_beside_the_image_is_kept_too():
    arcgis_table(write("in.tif", CLASSES))
    halotile("median", "in.tif", "out.tif")
    assert rows_of("out.tif") == expected_rows(read("out.tif"))


def test_other_filters_say_that_the_table_is_lost():
    write("in.tif", CLASSES, edit=lambda dataset: dataset.GetRasterBand(1).SetCategoryNames(NAMES))
    assert halotile("blur", "in.tif", "out.tif")["warning_codes"] == ["classes-lost"]
    assert "class map" in refusal(2, "median", "in.tif", "out.jpg")


def test_batch_copies_class_maps_with_their_sidecars():
    Path("in").mkdir()
    write("in/cover.tif", CLASSES, edit=with_legend)
    write("in/zones.img", CLASSES, driver="HFA", edit=with_legend)
    arcgis_table(write("in/soil.tif", CLASSES))
    write("in/scene.img", scene(), driver="HFA")
    gdal.Info("in/scene.img", reportHistograms=True)
    assert batch("blur", "in", "--to", "out")["copied"] == 3
    copies = [name for name in outputs("in") if not name.startswith("scene")]
    assert outputs() == sorted([*copies, "scene.tif"])
    assert all(Path("out", name).read_bytes() == Path("in", name).read_bytes() for name in copies)
    assert batch("blur", "in", "--to", "out")["skipped"] == 4
    batch("median", "in/cover.tif", "--to", "smooth", "--copy", "none")
    assert rows_of("smooth/cover.tif") == expected_rows(read("smooth/cover.tif"))
