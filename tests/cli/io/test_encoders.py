"""JPEGs and PNGs that are large enough for threads to encode them in runs of rows."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import SCENE, halotile, read, write


def picture(width, height, bands=3):
    pixels = np.pad(read(SCENE)[:bands], [(0, 0), (0, height), (0, width)], "symmetric")
    return pixels[:, :height, :width].copy()


def save(name, threads=2):
    halotile("blur", "in.tif", name, "--sigma", 0, "--threads", threads)
    return Path(name).read_bytes()


@pytest.mark.parametrize(
    ("width", "height", "bands"), [(2001, 1777, 3), (1500, 2113, 1), (40001, 99, 3), (97, 30001, 3)]
)
def test_a_jpeg_decodes_as_libjpegs_own_does_and_is_hardly_larger(width, height, bands):
    pixels = picture(width, height, bands)
    # The last rows need Huffman codes that the rest of the picture has no use for.
    pixels[:, -8:, :96] = np.random.default_rng(0).integers(0, 2, (bands, 8, 96)) * 255
    write("in.tif", pixels, place=False)
    Image.fromarray(np.moveaxis(pixels, 0, 2).squeeze()).save(
        "pil.jpg", quality=95, subsampling=2 * (bands > 1)
    )
    ours = save("out.jpg")
    assert b"\xff\xdd\x00\x04" in ours
    assert ours.split(b"\xff\xdd\x00\x04")[1] == save("one.jpg", 1).split(b"\xff\xdd\x00\x04")[1]
    assert (np.asarray(Image.open("out.jpg")) == np.asarray(Image.open("pil.jpg"))).all()
    write("gdal.jpg", pixels, "QUALITY=95", driver="JPEG", place=False)
    assert len(ours) < 1.03 * Path("gdal.jpg").stat().st_size


@pytest.mark.parametrize("place", [np.s_[:, 100:230], np.s_[..., 50:110], np.s_[:, :400, :400]])
def test_a_mostly_blank_jpeg_is_hardly_larger(place):
    pixels = np.full((3, 5000, 3500), 255, "uint8")
    pixels[place] = picture(3500, 5000)[place]
    write("in.tif", pixels, place=False)
    write("gdal.jpg", pixels, "QUALITY=95", driver="JPEG", place=False)
    assert len(save("out.jpg")) < 1.03 * Path("gdal.jpg").stat().st_size


@pytest.mark.parametrize(("width", "height", "dtype"), [(5001, 333, "uint8"), (901, 700, "uint16")])
@pytest.mark.parametrize("is_noise", [False, True])
def test_a_png_holds_every_pixel_for_libpng(width, height, dtype, is_noise):
    pixels = picture(width, height).astype(dtype) * (251 if dtype == "uint16" else 1)
    if is_noise:
        pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, pixels.shape, dtype)
    write("in.tif", pixels, place=False)
    assert save("out.png").count(b"IDAT") > 3
    assert (read("out.png") == pixels).all()
    halotile("blur", "out.png", "back.tif", "--sigma", 0)  # This checks the stream's sum too.
    assert (read("back.tif") == pixels).all()
