"""Files as other tools write them, from the folder that HALOTILE_CORPUS names."""

import os
from pathlib import Path

import numpy as np
import pytest
from faithful import assert_comes_through
from osgeo import gdal
from PIL import Image
from support import SANITIZED, bands_of, halotile, needs_driver_for, refusal

NOT_IMAGES = {".tsv", ".txt", ".md", ".hdr", ".jgw", ".tfw", ".xml"}
CORPUS = os.environ.get("HALOTILE_CORPUS")
FILES = [
    path
    for path in (sorted(Path(CORPUS).resolve().rglob("*")) if CORPUS else [])
    if path.is_file() and path.suffix not in NOT_IMAGES
]


@pytest.mark.skipif(not FILES, reason="HALOTILE_CORPUS names no folder of images")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_comes_through_or_is_refused_by_name(path):
    needs_driver_for(path)
    dataset = gdal.Open(str(path))
    if dataset.RasterCount == 0:
        message = refusal(1, "blur", path, "out.tif")
        for name, _ in dataset.GetSubDatasets():
            assert f"'{name}'" in message
            halotile("blur", name, "out.tif", "--overwrite")
    elif gdal.DataTypeIsComplex(bands_of(dataset)[0].DataType):
        assert "complex" in refusal(1, "blur", path, "out.tif")
    elif dataset.GetMetadataItem("SOURCE_COLOR_SPACE", "IMAGE_STRUCTURE") in ("CMYK", "CIELAB"):
        halotile("blur", path, "out.tif", "--sigma", 0)  # GDAL would convert the values.
        assert np.array_equal(Image.open("out.tif"), Image.open(path))
    elif SANITIZED and dataset.RasterXSize * dataset.RasterYSize > 3e6:
        pytest.skip("too slow under the sanitizers")
    else:
        assert_comes_through(path)
