"""`destripe`, on simulated stripes."""

from pathlib import Path

import numpy as np
import pytest
from support import CAMERA, SCENE, halotile, read, refusal, write

TRUTH = read(SCENE)[3:4].astype(float)


def striped(truth, offset=4.0, gain=0.0, seed=1):
    random = np.random.default_rng(seed)
    shape = (len(truth), 1, truth.shape[2])
    return truth * random.normal(1, gain, shape) + random.normal(0, offset, shape)


def gain_of(damaged, truth=TRUTH, *options):
    write("in.tif", damaged.astype("float32"))
    summary = halotile("destripe", "in.tif", "out.tif", "--overwrite", *options)
    before, after = (np.nanmean((x - truth) ** 2) for x in (damaged, read("out.tif")))
    return 10 * np.log10(before / after), summary["recipe"].partition(" --stripes")[0]


@pytest.mark.parametrize(("offset", "gain"), [(4, 0), (0, 0.06), (3, 0.05)])
def test_offsets_and_gains_go_in_either_direction(offset, gain):
    damaged = striped(TRUTH, offset, gain)
    better, recipe = gain_of(damaged)
    assert better > 10
    assert recipe == "destripe --direction columns"
    better, recipe = gain_of(damaged.swapaxes(1, 2), TRUTH.swapaxes(1, 2))
    assert better > 10
    assert recipe == "destripe --direction rows"


def test_a_few_bad_detectors_are_found():
    damaged = TRUTH.copy()
    damaged[:, :, [30, 31, 100, 200, 260]] += [12, 12, -9, 15, 20]
    assert gain_of(damaged)[0] > 12


@pytest.mark.parametrize("period", [2, 16, 23.4])
def test_banding_goes(period):
    rows = np.arange(TRUTH.shape[1])[:, None]
    assert gain_of(TRUTH + 6 * (rows % period < period / 2) - 3)[0] > 10


@pytest.mark.parametrize("offset", [0, 4])
def test_straight_road_and_coast_stay(offset):
    truth = TRUTH.copy()
    truth[:, :, 100:102], truth[:, :, 250:] = 130, 12
    truth += np.random.default_rng(2).normal(0, 1, truth.shape)
    write("in.tif", striped(truth, offset).astype("float32"))
    halotile("destripe", "in.tif", "out.tif")
    error = (read("out.tif") - truth).mean(axis=1)[0]
    # The road's own stripes cannot be told from it.
    assert abs(error[[99, 100, 101, 102, 249, 250]]).max() < 2 * offset + 0.001


@pytest.mark.parametrize("source", [CAMERA, SCENE], ids=["photo", "scene"])
def test_image_without_stripes_is_left_alone(source):
    assert "no-stripes" in halotile("destripe", source, "out.tif")["warning_codes"]
    np.testing.assert_array_equal(read("out.tif"), read(source))


def test_holes_and_clipped_pixels_stay_and_the_record_repeats_any_window():
    truth = np.tile(TRUTH, (2, 3, 1)) * 2
    damaged = striped(truth, 6).clip(1, 255).round().astype("uint8")
    damaged[:, 100:200, 50:150], damaged[:, 300:400] = 0, 255
    halotile("destripe", write("in.tif", damaged, nodata=0), "out.tif")
    result, is_data = read("out.tif"), (damaged > 0) & (damaged < 255)
    np.testing.assert_array_equal(result[~is_data], damaged[~is_data])
    assert np.std((result - truth)[is_data]) < 2.5
    halotile("run", "@out.tif", "in.tif", "part.tif", "--window", "70,90,100,80", "--tile", 32)
    np.testing.assert_array_equal(read("part.tif"), result[:, 90:170, 70:170])
    assert "need 2 rows of 512" in refusal(2, "run", "@out.tif", CAMERA, "x.tif")


def test_each_band_file_of_a_scene_has_its_own_stripes():
    Path("in").mkdir()
    for band in (3, 4):
        write(f"in/a_B{band}.tif", striped(TRUTH, seed=band).astype("float32"))
    halotile("batch", "destripe", "in", "--to", "out")
    assert all(np.std(read(f"out/a_B{band}.tif") - TRUTH) < 1.3 for band in (3, 4))


def test_wide_jpeg_keeps_its_long_record():
    photo = striped(np.tile(read(SCENE)[:3, :128], (1, 1, 12))).clip(0, 255).astype("uint8")
    write("in.png", photo, driver="PNG", place=False)
    for name in ("out.jpg", "out.png"):
        halotile("destripe", "in.png", name)
    halotile("run", "@out.jpg", "in.png", "again.png")
    np.testing.assert_array_equal(read("again.png"), read("out.png"))
