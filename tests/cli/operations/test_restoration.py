"""How well denoise and deblur restore, with nothing but the PSF given."""

import numpy as np
import pytest
from restoring import BOX, SHAKE, blurred, landsat, noisy, photo, psnr, restored
from skimage.restoration import wiener
from support import halotile, read, refusal, write


def tuned(recipe, damaged, truth, *words):
    write("truth.tif", truth.astype("float32").reshape(-1, *truth.shape[-2:]))
    write("in.tif", damaged.astype("float32").reshape(-1, *truth.shape[-2:]))
    return halotile("tune", recipe, "in.tif", "--truth", "truth.tif", *words)


@pytest.mark.parametrize("psf", [BOX, SHAKE], ids=["box", "shake"])
def test_deblur_beats_a_wiener_filter_that_was_tuned_against_the_truth(psf):
    damaged, truth = blurred(photo(), psf)
    padded = np.pad(damaged, 32, "symmetric")
    best = max(
        psnr(wiener(padded, psf, balance, clip=False)[32:-32, 32:-32], truth)
        for balance in np.geomspace(1e-3, 0.1, 12)
    )
    np.savetxt("psf.txt", psf)
    assert psnr(restored("deblur --psf psf.txt", damaged)[0], truth) > best + 1


@pytest.mark.parametrize(("grain", "allowed"), [(0, 0.3), (0.6, 0.7)])
@pytest.mark.parametrize("operation", ["denoise", "denoise --method tv", "deblur --psf box:5"])
def test_the_automatic_weight_is_near_the_best(operation, grain, allowed):
    truth = photo()
    damaged = noisy(truth, 0.05, grain)
    if "deblur" in operation:
        damaged, truth = blurred(truth, BOX, 0.01, grain)
    found = tuned(operation, damaged, truth)
    assert found["best"]["psnr"] - found["attempts"][0]["psnr"] < allowed
    assert found["best"]["psnr"] > found["input"]["psnr"] + 2


def test_dct_beats_the_best_total_variation():
    truth = photo()
    damaged = noisy(truth, 25 / 255)
    best = restored(tuned("denoise --method tv", damaged, truth)["recipe"], damaged)[0]
    assert psnr(restored("denoise --method dct", damaged)[0], truth) > psnr(best, truth) + 0.25


@pytest.mark.parametrize("method", ["tv", "dct"])
def test_bands_together_beat_bands_apart(method):
    truth = landsat()[:3]
    damaged = noisy(truth, 0.05)
    together, apart = (
        psnr(restored(f"denoise --method {method} --joint={joint}", damaged)[0], truth)
        for joint in ("yes", "no")
    )
    assert together > apart + 0.25


def test_l1_sees_through_salt_and_pepper():
    damaged, truth = blurred(photo(512), BOX, 0)
    random = np.random.default_rng(0)
    hit = random.random(damaged.shape) < 0.5
    damaged[hit] = random.integers(0, 2, hit.sum())
    assert psnr(restored("deblur --psf box:5 --fidelity l1", damaged)[0], truth) > 27
    assert "give --psf" in refusal(2, "deblur", "in.tif", "x.tif", "--fidelity", "l1")


@pytest.mark.parametrize(("method", "option"), [("tv", "weight"), ("learned", "noise")])
def test_an_image_without_noise_is_said_to_change_little(method, option):
    ramp = np.add.outer(np.arange(90.0), np.arange(80.0)) / 170
    result, summary = restored(f"denoise --method {method}", ramp)
    assert "next to no noise" in summary["warnings"][0]
    assert f"--{option} 0.01" in summary["warnings"][0]
    assert np.abs(result - ramp).max() < 1e-3


def test_tune_finds_each_bands_own_weight_and_reports_what_compare_would():
    truth = landsat()[3:5] * 255
    damaged = np.stack([noisy(truth[0], 4), noisy(truth[1], 30)])
    found = tuned("denoise --weight 9", damaged, truth, "--window", "20,30,100,90")
    low, high = found["best"]["value"]
    assert low < 4 < 10 < high
    assert found["best"]["psnr"] == max(attempt["psnr"] for attempt in found["attempts"])
    halotile("run", found["recipe"], "in.tif", "out.tif")
    score = halotile("compare", "truth.tif", "out.tif", "--window", "20,30,100,90")
    assert score["psnr"] == pytest.approx(found["best"]["psnr"])


def test_tune_refuses_a_recipe_without_one_weight_to_tune():
    words = [write("in.tif", landsat()[:1]), "--truth", "in.tif"]
    assert "no step" in refusal(2, "tune", "blur", *words)
    assert "all but the one" in refusal(2, "tune", "denoise ! deblur --psf box:3", *words)


def test_a_psf_is_the_same_from_text_an_image_or_the_record(tmp_path):
    damaged = blurred(photo(96), SHAKE)[0]
    taps = np.round(SHAKE / SHAKE.max() * 255)
    name = "it's a ! psf.csv"
    np.savetxt(name, taps, delimiter=";")
    write("psf.png", np.stack([taps.astype("uint8")] * 3), driver="PNG", place=False)
    expected = restored("deblur --psf psf.png", damaged)[0]
    halotile("deblur", "in.tif", "text.tif", "--psf", name)
    (tmp_path / name).unlink()
    halotile("run", "@text.tif", "in.tif", "again.tif")
    assert (read("text.tif")[0] == expected).all()
    assert (read("again.tif")[0] == expected).all()


def test_a_faulty_psf_is_refused_and_a_good_one_never_overwritten(tmp_path):
    write("in.tif", landsat()[:1])
    (tmp_path / "shake.txt").write_text("1 2 3\n\n4 5\n")
    write("nan.tif", np.array([[[1, 2], [np.nan, 1]]]))
    write("psf.tif", np.ones((1, 3, 3)))
    deblur = ["deblur", "in.tif", "psf.tif", "--overwrite", "--psf"]
    assert refusal(2, *deblur, "shake.txt") == (
        "halotile: deblur: --psf shake.txt: line 3 has 2 values, but the lines above have 3\n"
    )
    assert "row 2 has a value that is not finite" in refusal(2, *deblur, "nan.tif")
    assert "directory" in refusal(2, *deblur, ".")
    assert "psf.tif" in refusal(2, *deblur, "psf.tif")


@pytest.mark.parametrize(
    ("psf", "level", "iterations"), [(BOX, 0.01, 12), (BOX, 0.002, 20), (SHAKE, 0.01, 20)]
)
def test_deblur_stops_early_only_where_that_loses_nothing(psf, level, iterations):
    damaged, truth = blurred(photo(), psf, level)
    np.savetxt("psf.txt", psf)
    result, summary = restored("deblur --prior tv --psf psf.txt", damaged)
    assert summary["steps"][0]["parameters"]["iterations"] == iterations
    longer = restored("deblur --psf psf.txt --iterations 20", damaged)[0]
    assert psnr(result, truth) > psnr(longer, truth) - 0.05
