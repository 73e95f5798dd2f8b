"""deblur on defocus and camera shake: finding the PSF, distrusting it, and saving it."""

from pathlib import Path

import numpy as np
import pytest
from restoring import SHAKE, blurred, disk, landsat, line, noisy, photo, psnr, restored, trail
from scipy.ndimage import gaussian_filter
from skimage.data import brick, page
from support import CAMERA, call, halotile, read, refusal, write


def psf_of(summary):
    return summary["steps"][-1]["parameters"]["psf"]


def gain(result, damaged, truth):
    """After the best shift, since no estimate can tell where a shake's centre was."""
    inner = truth[6:-6, 6:-6]

    def best(pixels):
        windows = np.lib.stride_tricks.sliding_window_view(pixels, inner.shape)
        return max(psnr(window, inner) for row in windows for window in row)

    return best(result) - best(damaged)


def told(psf, damaged):
    np.savetxt("true.txt", psf)
    return restored("deblur --psf true.txt", damaged)[0]


@pytest.mark.parametrize(
    ("scene", "psf", "kind"),
    [
        (photo(), disk(2.6), "disk:2."),
        (landsat(256)[3], disk(9.5), "disk:9."),
        (landsat(256)[4], line(14.5, 70), "motion:14."),
        (photo(), SHAKE, "0,"),
    ],
    ids=["small-disk", "large-disk", "motion", "shake"],
)
def test_no_options_find_the_kind_of_blur_and_most_of_its_gain(scene, psf, kind):
    damaged, truth = blurred(scene, psf, 0.005)
    result, summary = restored("deblur", damaged)
    assert psf_of(summary).startswith(kind)
    assert gain(result, damaged, truth) > 0.7 * gain(told(psf, damaged), damaged, truth) > 1


def test_a_disk_of_radius_30_is_found():
    damaged = blurred(photo(512), disk(30), 0.002)[0]
    write("in.tif", damaged[None].astype("float32"))
    summary = halotile("deblur", "in.tif", "out.tif", "--psf", "disk:auto", "--dry-run")
    assert float(psf_of(summary).removeprefix("disk:")) == pytest.approx(30, abs=0.5)


def test_a_long_shake_is_found_in_windows_of_an_image_that_is_only_sampled():
    along = np.linspace(-1, 1, 999)
    psf = trail(40 * along + 30j * (along**2 - 1 / 3), 44)
    scene = np.pad(photo(512), (0, 1900), "symmetric")
    write("in.tif", blurred(scene, psf, 0.003)[0][None].astype("float32"))
    options = ["--psf", "shake:auto", "--save-psf", "psf.txt", "--weight", 1, "--dry-run"]
    halotile("deblur", "in.tif", "out.tif", *options)
    found = np.loadtxt("psf.txt")
    found = np.pad(found, [((129 - side) // 2,) * 2 for side in found.shape])
    ours, true = (gaussian_filter(taps, 2).ravel() for taps in (found, np.pad(psf, 20)))
    assert np.corrcoef(ours, true)[0, 1] > 0.85


@pytest.mark.parametrize("pixels", [brick()[:256, :256], page()], ids=["brick", "print"])
def test_a_sharp_regular_texture_is_left_as_it_is(pixels):
    scene = noisy(pixels / 255, 0.01).astype("float32")
    result, summary = restored("deblur", scene)
    assert "left as it is" in summary["warnings"][0]
    assert (result == scene).all()


@pytest.mark.parametrize("pitch", [1, 1.35])
@pytest.mark.parametrize("psf", [disk(2), disk(4), line(13, 135)], ids=["soft", "disk", "line"])
def test_a_blurred_halftone_is_not_made_worse(psf, pitch):
    y, x = np.mgrid[:1600, :1600] / 4
    screen = np.sin(pitch * (0.86 * x + 0.25 * y)) * np.sin(pitch * (0.86 * y - 0.25 * x))
    dots = 0.15 + 0.7 * (screen > 0.8 * np.sin(x / 60) * np.cos(y / 45))
    damaged, truth = blurred(dots.reshape(400, 4, 400, 4).mean((1, 3)), psf)
    assert gain(restored("deblur", damaged)[0], damaged, truth) > -0.2


def test_a_small_sharp_subject_before_a_soft_background_is_left_as_it_is():
    scene, sharp = blurred(photo(512), disk(6), 0.003)
    scene = scene[60:380, 100:420].astype("float32")
    scene[:40, :40] = sharp[130:170, 230:270]
    result, summary = restored("deblur", scene)
    assert "both sharp and blurred parts" in summary["warnings"][0]
    assert "try --psf disk:" in summary["warnings"][0]
    assert (result == scene).all()


@pytest.mark.parametrize("share", [0.02, 0.2])
def test_scattered_invalid_pixels_do_not_stop_the_estimate(share):
    damaged, truth = blurred(photo(), disk(4))
    valid = np.random.default_rng(1).random(damaged.shape) > share
    result, summary = restored("deblur", np.where(valid, damaged, np.nan))
    assert float(psf_of(summary).removeprefix("disk:")) == pytest.approx(4, abs=0.15)
    assert (np.isnan(result) == ~valid).all()
    assert psnr(result[valid], truth[valid]) > psnr(damaged[valid], truth[valid]) + 3


@pytest.mark.parametrize(
    ("recipe", "dial", "share"),
    [("deblur", "noise", 0.6), ("deblur --psf disk:4 --prior tv", "weight", 0.25)],
)
def test_the_blur_and_the_noise_are_measured_before_denoising(recipe, dial, share):
    damaged, truth = blurred(photo(), disk(4), 0.02)
    alone = restored(recipe, damaged)[1]["steps"][0]["parameters"]
    result, summary = restored(f"denoise ! {recipe}", damaged)
    after = summary["steps"][1]["parameters"]
    assert after["psf"] == alone["psf"]
    assert after[dial] == [pytest.approx(share * alone[dial][0], rel=0.01)]
    assert psnr(result, truth) > psnr(damaged, truth) + 3


def test_denoising_leaves_most_of_its_work_to_the_deblurring_network():
    damaged, truth = blurred(photo(), disk(4))

    def strength(recipe, pixels=damaged):
        return restored(recipe, pixels)[1]["steps"][0]["parameters"]["strength"]

    assert strength("denoise ! deblur") == 0.4
    assert strength("denoise --strength 1 ! deblur --psf disk:4") == 1
    assert strength("denoise ! deblur --psf disk:4 --prior tv") == 1
    assert strength("denoise ! deblur", noisy(photo(), 0.02)) == 1
    alone, both = (restored(recipe, damaged)[0] for recipe in ("deblur", "denoise ! deblur"))
    assert psnr(both, truth) > psnr(alone, truth) - 0.3


def test_a_noise_given_after_denoising_does_not_make_the_psf_seem_wrong():
    damaged, _ = blurred(photo(), disk(4), 0.02)
    summary = restored("denoise ! deblur --psf disk:4 --noise 0.004", damaged)[1]
    assert summary["warnings"] == []
    assert summary["steps"][1]["parameters"]["noise"] == [0.004]


@pytest.mark.parametrize("psf", [disk(3), line(15, 30)], ids=["disk", "motion"])
def test_a_halftone_is_not_taken_for_noise(psf):
    y, x = np.indices(photo().shape)
    screen = (np.cos(0.8 * (x + y)) + np.cos(0.8 * (x - y))) / 4 + 0.5
    damaged, truth = blurred(0.1 + 0.8 * (screen < photo()), psf, 0.01)
    np.savetxt("true.txt", psf)
    result, summary = restored("deblur --psf true.txt", damaged)
    assert summary["steps"][0]["parameters"]["noise"] == [pytest.approx(0.01, rel=0.25)]
    assert psnr(result, truth) > psnr(damaged, truth) + 2


def test_a_shake_is_kept_in_the_record_and_the_saved_file_and_named_briefly():
    write("in.tif", blurred(photo(160), SHAKE, 0.005)[0][None].astype("float32"))
    done = call("deblur", "in.tif", "out.tif", "--save-psf", "psf.txt")
    assert "--psf shake:auto --" in done.stderr
    summary = halotile("run", "@out.tif", "in.tif", "again.tif")
    assert (read("again.tif") == read("out.tif")).all()
    assert psf_of(halotile("deblur", "in.tif", "x.tif", "--psf", "psf.txt")) == psf_of(summary)


@pytest.mark.parametrize("name", ["psf.txt", "psf.csv", "psf.png", "psf.TIF"])
def test_a_saved_psf_reads_back(name):
    np.savetxt("true.txt", SHAKE[:, 2:])
    fixed = ["--weight", 1, "--light", "stored", "--dry-run"]
    halotile("deblur", CAMERA, "out.tif", "--psf", "true.txt", "--save-psf", name, *fixed)
    rows = psf_of(halotile("deblur", CAMERA, "out.tif", "--psf", name, *fixed)).split(";")
    taps = np.loadtxt(rows, delimiter=",")
    np.testing.assert_allclose(taps / taps.max(), SHAKE[:, 2:] / SHAKE.max(), atol=1e-5)
    assert {path.name for path in Path().iterdir()} == {"true.txt", name}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["deblur", CAMERA, "out.tif", "--save-psf", "old.txt"], "exists already"),
        (["deblur", CAMERA, "out.tif", "--save-psf", "./out.tif"], "reads or writes that file"),
        (
            ["deblur", CAMERA, "o.tif", "--psf=old.txt", "--save-psf=old.txt", "--overwrite"],
            "reads",
        ),
        (["deblur", CAMERA, "out.tif", "--save-psf", "psf.jpg"], "ends in one of .txt"),
        (["blur", CAMERA, "out.tif", "--save-psf", "psf.txt"], "one step that has a PSF"),
        (["batch", "deblur", CAMERA, "--to", "out", "--save-psf", "psf.txt"], "a batch has many"),
    ],
)
def test_a_psf_that_cannot_be_saved_stops_the_job_before_it_begins(words, message):
    Path("old.txt").write_text("1 2 1\n")
    assert message in refusal(1 if message == "exists already" else 2, *words)
    assert [path.name for path in Path().iterdir()] == ["old.txt"]
    assert Path("old.txt").read_text() == "1 2 1\n"


def test_a_preview_shows_the_psf_above_its_result():
    np.savetxt("psf.txt", [[4, 0], [4, 1]])
    summary = halotile("preview", "deblur --psf psf.txt --weight 1", CAMERA, "look.png")
    x, y = summary["results"][0]["after"][:2]
    badge = read("look.png")[0, y - 100 : y - 4, x : x + 96]
    assert badge[36::24, 36::24].tolist() == [[255, 0, 0], [255, 127, 0], [0, 0, 0]]
