"""`despeckle`, on simulated speckle."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage
from support import CAMERA, SCENE, halotile, read, refusal, write

STORE = {"intensity": lambda x: x, "amplitude": np.sqrt, "db": lambda x: 10 * np.log10(x)}
LOAD = {"intensity": lambda x: x, "amplitude": np.square, "db": lambda x: 10 ** (x / 10)}


def fields(side=256):
    """Their intensities span 20 dB."""
    return np.kron([[0.01, 0.1], [1, 0.03]], np.ones((side // 2, side // 2)))[None]


def signal(shape, seed=1, grain=0):
    random = np.random.default_rng(seed)
    parts = [ndimage.gaussian_filter(random.normal(size=shape), (0, grain, grain)) for _ in "xy"]
    return (parts[0] + 1j * parts[1]) / np.sqrt(2) / parts[0].std()


def speckled(truth, looks, grain=0):
    return truth * np.mean([abs(signal(truth.shape, n, grain)) ** 2 for n in range(looks)], axis=0)


def chosen(summary):
    words = summary["recipe"].split()
    return dict(zip(words[1::2], words[2::2], strict=True))


def inside_fields(pixels):
    return [pixels[0, y : y + 112, x : x + 112] for y in (8, 136) for x in (8, 136)]


@pytest.mark.parametrize("values", STORE)
@pytest.mark.parametrize(("looks", "grain"), [(1, 0), (4, 0), (4, 0.9)])
def test_it_finds_the_values_and_looks_and_keeps_each_fields_mean(values, looks, grain):
    noisy = speckled(fields(), looks, grain)
    write("in.tif", STORE[values](noisy).astype("float32"))
    found = chosen(halotile("despeckle", "in.tif", "out.tif"))
    assert found["--values"] == values
    assert float(found["--looks"]) == pytest.approx(looks, rel=0.25)
    result = LOAD[values](read("out.tif"))
    for before, after in zip(inside_fields(noisy), inside_fields(result), strict=True):
        assert after.mean() == pytest.approx(before.mean(), rel=0.01)
        assert after.std() < before.std() / 4


def test_point_targets_stay_and_get_no_halo():
    noisy = speckled(np.ones((1, 128, 128)), 1).astype("float32")
    noisy[0, 40, 40], noisy[0, 90:92, 80:82] = 40, 1e4
    halotile("despeckle", write("in.tif", noisy), "out.tif")
    result, is_target = read("out.tif"), noisy >= 40
    np.testing.assert_array_equal(result[is_target], noisy[is_target])
    assert result[~is_target].max() < 2


def test_lone_zeros_are_speckle_too():
    noisy = np.sqrt(speckled(np.full((1, 128, 128), 400.0), 1)).astype("uint8")
    assert (noisy[:, 3:-3, 3:-3] == 0).sum() > 20
    halotile("despeckle", write("in.tif", noisy), "out.tif")
    np.testing.assert_allclose(read("out.tif")[:, 3:-3, 3:-3], 20, atol=5)


def test_integer_amplitudes_keep_their_untagged_collar():
    noisy = np.sqrt(speckled(fields(), 4) * 1e6).astype("uint16")
    noisy[:, :, :40] = 0
    assert (
        chosen(halotile("despeckle", write("in.tif", noisy), "out.tif"))["--values"] == "amplitude"
    )
    np.testing.assert_array_equal(read("out.tif") == 0, noisy == 0)
    assert read("out.tif")[0, :120, 40].mean() == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize("source", [CAMERA, SCENE], ids=["photo", "scene"])
def test_image_without_speckle_is_left_alone(source):
    assert "no-speckle" in halotile("despeckle", source, "out.tif")["warning_codes"]
    np.testing.assert_array_equal(read("out.tif"), read(source))


def test_complex_pixels_are_taken_as_their_intensity():
    Path("in").mkdir()
    values = (np.sqrt(fields(128)) * signal((1, 128, 128)) * 100).astype("complex64")
    write("in/a.tif", values)
    write("real.tif", values.real**2 + values.imag**2)
    summary = halotile("despeckle", "in/a.tif", "out.tif")
    assert summary["warning_codes"] == ["complex-as-intensity"]
    halotile("despeckle", "real.tif", "expected.tif")
    np.testing.assert_allclose(read("out.tif"), read("expected.tif"), rtol=1e-3)
    assert gdal.Open("out.tif").GetGeoTransform() == gdal.Open("real.tif").GetGeoTransform()
    halotile("batch", "despeckle", "in", "--to", "batch")
    np.testing.assert_array_equal(read("batch/a.tif"), read("out.tif"))
    halotile("preview", "despeckle", "in/a.tif", "look.png")


def test_too_few_looks_are_refused():
    assert "at least 0.5" in refusal(2, "despeckle", CAMERA, "out.tif", "--looks", 0.2)
