"""deblur with the network as its prior, beside total variation."""

import numpy as np
import pytest
from PIL import Image
from restoring import BOX, SHAKE, blurred, disk, landsat, line, photo, psnr, restored
from skimage.data import coffee
from support import CAMERA, halotile, read, refusal, write


def told(psf, damaged, options=""):
    np.savetxt("psf.txt", psf)
    return restored(f"deblur --psf psf.txt {options}", damaged)


@pytest.mark.parametrize(
    ("scene", "psf", "level", "grain"),
    [
        (photo(), SHAKE, 0.01, 0),
        (photo(), disk(4), 0.03, 0),
        (photo(), BOX, 0.01, 0.6),
        (landsat(256)[4], SHAKE, 0.005, 0),
    ],
    ids=["shake", "noisy-disk", "grainy-box", "landsat"],
)
def test_the_network_beats_total_variation(scene, psf, level, grain):
    damaged, truth = blurred(scene, psf, level, grain)
    ours, tv = (psnr(told(psf, damaged, words)[0], truth) for words in ("", "--prior tv"))
    assert ours > tv + 0.4


def test_the_network_beats_total_variation_on_a_colour_jpeg():
    bands = np.moveaxis(coffee()[60:316, 170:426] / 255, 2, 0)
    light, truth = np.moveaxis([blurred(band**2.2, SHAKE, 0.001) for band in bands], 0, -1)
    Image.fromarray(np.uint8(255 * light.clip(0, 1) ** (1 / 2.2) + 0.5)).save("in.jpg", quality=90)
    np.savetxt("psf.txt", SHAKE)

    def score(*words):
        halotile("deblur", "in.jpg", "out.png", "--psf", "psf.txt", "--overwrite", *words)
        return psnr(np.moveaxis(read("out.png"), 0, 2) / 255, truth ** (1 / 2.2))

    assert score() > score("--prior", "tv") + 1


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (4000, 7000)])
def test_the_units_of_the_values_do_not_matter(scale, offset):
    damaged = blurred(photo(128), SHAKE)[0]
    usual = told(SHAKE, damaged, "--noise 0.01 --range 1")[0]
    other = told(SHAKE, scale * damaged + offset, f"--noise {scale / 100} --range {scale}")[0]
    np.testing.assert_allclose((other - offset) / scale, usual, atol=1e-4)


def test_tiles_do_not_show_under_a_psf_that_rings_far():
    psf = line(25, 10)
    damaged = blurred(np.tile(photo(512)[100:260], 3), psf)[0]
    whole = told(psf, damaged, "--noise 0.01")[0]
    words = ["--psf", "psf.txt", "--noise", 0.01, "--tile", 500, "--overwrite"]
    (plan,) = halotile("deblur", "in.tif", "out.tif", *words)["plan"]["passes"]
    assert plan["tiles"] > 2
    assert np.abs(read("out.tif")[0] - whole)[:, plan["halo"] : -plan["halo"]].max() < 0.002


@pytest.mark.parametrize(
    ("words", "prior"),
    [
        ("--fidelity l2 --noise 2 --range 255", "learned"),
        ("--weight 1", "tv"),
        ("--solver admm", "tv"),
        ("--iterations 3", "tv"),
        ("--epsilon 1", "tv"),
        ("--fidelity l1", "tv"),
    ],
)
def test_an_option_of_total_variation_selects_it(words, prior):
    write("in.tif", read(CAMERA)[:, :64, :64])
    summary = halotile("run", f"deblur --psf box:3 {words}", "in.tif", "out.tif", "--dry-run")
    parameters = summary["steps"][0]["parameters"]
    assert parameters["prior"] == prior
    assert ("model" in parameters) == (prior == "learned")


@pytest.mark.parametrize("words", [("--weight", 1), ("--fidelity", "l1")])
def test_the_network_refuses_the_options_of_total_variation(words):
    message = refusal(
        2, "deblur", CAMERA, "out.tif", "--psf", "box:3", "--prior", "learned", *words
    )
    assert "only with --prior tv" in message


def test_a_record_of_another_model_runs_with_a_warning():
    damaged = blurred(photo(64), BOX)[0]
    usual = told(BOX, damaged)[0]
    result, summary = told(BOX, damaged, "--model 0123456789ab")
    assert summary["warning_codes"] == ["other-model"]
    assert (result == usual).all()


def test_tune_mends_a_noise_that_is_far_too_high():
    damaged, truth = blurred(photo(128), BOX)
    for name, pixels in (("in.tif", damaged), ("truth.tif", truth)):
        write(name, pixels[None].astype("float32"))
    tuning = halotile("tune", "deblur --psf box:5 --noise 0.08", "in.tif", "--truth", "truth.tif")
    assert tuning["parameter"] == "noise"
    assert tuning["best"]["psnr"] > tuning["attempts"][0]["psnr"] + 0.5
