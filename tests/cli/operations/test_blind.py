"""deblur on pictures as people have them: of unknown blur, gamma-coded and clipped."""

import numpy as np
import pytest
from restoring import BOX, SHAKE, blurred, gaussian, landsat, line, photo, psnr, restored
from skimage.data import page
from support import CAMERA, SCENE, halotile, read, write


def chosen(summary, name):
    return summary["steps"][0]["parameters"][name]


def numbers(summary):
    return [float(number) for number in chosen(summary, "psf").partition(":")[2].split(",")]


def survey(pixels, *words):
    write("in.tif", pixels[None].astype("float32"))
    return halotile("deblur", "in.tif", "out.tif", "--dry-run", "--weight", 1, *words)


@pytest.mark.parametrize("sigma", [1, 2.5])
def test_no_options_gain_most_of_what_the_true_psf_does(sigma):
    damaged, truth = blurred(photo(512), gaussian(sigma))
    result, summary = restored("deblur", damaged)
    told = restored(f"deblur --psf gaussian:{sigma}", damaged)[0]
    before = psnr(damaged, truth)
    assert psnr(result, truth) - before > 0.6 * (psnr(told, truth) - before) > 1
    assert (restored(f"deblur --psf {chosen(summary, 'psf')}", damaged)[0] == result).all()


def test_an_elongated_blur_is_found_with_its_angle():
    along, across, degrees = numbers(survey(blurred(landsat(340)[3], gaussian(2.5, 1, 30))[0]))
    assert (along, across) == pytest.approx((2.5, 1), abs=0.45)
    assert degrees == pytest.approx(30, abs=8)


@pytest.mark.parametrize(("length", "degrees"), [(9, 113), (17.5, 0), (26, 90), (40, 37)])
def test_motion_is_found(length, degrees):
    damaged = blurred(photo(512), line(length, degrees))[0]
    found = numbers(survey(damaged, "--psf", "motion:auto"))
    assert found[0] == pytest.approx(length, abs=2)
    assert abs((found[1] - degrees + 90) % 180 - 90) < 3


@pytest.mark.parametrize("path", [CAMERA, SCENE], ids=["photo", "scene"])
@pytest.mark.parametrize(
    ("psf", "words"),
    [("auto", "already sharp"), ("motion:auto", "no motion"), ("disk:auto", "no defocus")],
)
def test_a_sharp_image_is_left_as_it_is(path, psf, words):
    assert words in halotile("deblur", path, "out.tif", "--psf", psf)["warnings"][0]
    assert (read("out.tif") == read(path)).all()


def test_a_psf_that_is_too_wide_warns_and_leaves_the_scene_recognisable():
    scene = landsat(340)[4]
    result, summary = restored("deblur --psf gaussian:1.5", scene)
    assert "wider than the image's blur" in summary["warnings"][0]
    assert np.corrcoef(result.ravel(), scene.ravel())[0, 1] > 0.9
    ruined, summary = restored("deblur --psf gaussian:1.5 --weight 1e-4", scene)
    assert "expect ringing" in summary["warnings"][0]
    assert np.corrcoef(ruined.ravel(), scene.ravel())[0, 1] < 0.6


def test_a_gaussian_somewhat_too_wide_warns_and_does_less_harm():
    damaged, truth = blurred(photo(), gaussian(1.5))
    result, summary = restored("deblur --prior tv --psf gaussian:2.2", damaged)
    assert "which seems to be gaussian:1." in summary["warnings"][0]
    unguarded = restored("deblur --prior tv --psf gaussian:2.2 --noise 0.01", damaged)[0]
    assert psnr(result, truth) > psnr(unguarded, truth) + 2


@pytest.mark.parametrize("psf", [SHAKE, line(15, 80), BOX], ids=["shake", "motion", "box"])
def test_lines_of_print_are_not_taken_for_noise(psf):
    damaged, truth = blurred(page() / 255, psf)
    np.savetxt("psf.txt", psf)
    result, summary = restored("deblur --psf psf.txt", damaged)
    assert chosen(summary, "noise") == [pytest.approx(0.01, rel=0.3)]
    assert psnr(result, truth) > psnr(damaged, truth) + 4


def to_light(stored):
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def to_stored(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def scores(stored, truth, option):
    """Of a PNG: the PSNR by default and with that option, and the light that was chosen."""
    pixels = (stored.clip(0, 1) * 255).round().astype("uint8")
    write("in.png", pixels[None], driver="PNG", place=False)
    summary = halotile("run", "deblur --psf box:5", "in.png", "a.tif")
    halotile("run", f"deblur --psf box:5 {option}", "in.png", "b.tif")
    ours, other = (psnr(read(name)[0] / 255, truth.clip(0, 1)) for name in ("a.tif", "b.tif"))
    return ours, other, chosen(summary, "light")


def test_a_photo_is_deblurred_as_light():
    damaged, truth = map(to_stored, blurred(to_light(photo()), BOX, 0))
    ours, stored, light = scores(damaged, truth, "--light stored")
    assert light == "linear"
    assert ours > stored + 1.5


def test_a_photo_that_software_blurred_is_deblurred_as_stored():
    ours, linear, light = scores(*blurred(photo(), BOX), "--light linear")
    assert light == "stored"
    assert ours > linear + 1.5


def test_clipped_highlights_do_not_ring():
    light = 0.9 * to_light(photo())
    for row, column in [(60, 50), (150, 70), (200, 200)]:
        light[row : row + 4, column : column + 4] = 20
    damaged, truth = map(to_stored, blurred(light, BOX, 0))
    assert 0.002 < np.mean(damaged >= 1) < 0.004
    ours, unaware, _ = scores(damaged, truth, "--saturation none")
    assert ours > unaware + 3


@pytest.mark.parametrize(("dtype", "level"), [("uint16", 4095), ("float32", 0.75)])
def test_the_level_at_which_a_sensor_clips_is_found(dtype, level):
    scene = 0.9 * photo()
    for row, column in [(60, 50), (150, 70), (200, 200)]:
        scene[row : row + 4, column : column + 4] = 20
    damaged, truth = blurred(scene, BOX, 0.003)
    write("in.tif", (damaged.clip(0, 1) * level).astype(dtype)[None])
    summary = halotile("deblur", "in.tif", "a.tif", "--psf", "box:5")
    halotile("deblur", "in.tif", "b.tif", "--psf", "box:5", "--saturation", "none")
    ours, unaware = (
        psnr((read(name)[0] / level).clip(0, 1), truth.clip(0, 1)) for name in ("a.tif", "b.tif")
    )
    assert chosen(summary, "saturation") == level
    assert ours > unaware + 3


def test_the_brightest_value_of_a_scene_that_did_not_clip_is_no_saturation():
    write("in.tif", (blurred(photo(), BOX)[0].clip(0) * 4000).astype("uint16")[None])
    summary = halotile("deblur", "in.tif", "out.tif", "--psf", "box:5", "--dry-run")
    assert chosen(summary, "saturation") == 65535
