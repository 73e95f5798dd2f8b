"""Which network `denoise` chooses, and what it records."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from support import CAMERA, SCENE, halotile, read, refusal, scene, write


def chosen(*words):
    return halotile("denoise", *words, "--overwrite")["steps"][0]["parameters"]


def grainy(clean, level=8, grain=0.7):
    noise = np.random.default_rng(0).normal(size=clean.shape)
    noise = ndimage.gaussian_filter(noise, (0, grain, grain))
    return (clean + level * noise / noise.std()).round().clip(0, 255).astype("uint8")


def face():
    return np.repeat(read(CAMERA)[:, 60:220, 140:332], 3, 0)


def rmse(a, b):
    return np.sqrt(np.mean((a.astype(float) - b) ** 2))


@pytest.mark.parametrize(
    ("name", "dtype", "place", "words", "network"),
    [
        ("in.png", "uint8", False, [], "photo"),
        ("in.tif", "uint8", False, [], "photo"),
        ("in.tif", "uint8", True, [], "measured"),
        ("in.tif", "float32", False, [], "measured"),
        ("in.tif", "float32", False, ["--network", "photo"], "photo"),
        ("in.png", "uint8", False, ["--noise", 8, "--grain", 0.7], "measured"),
    ],
)
def test_network_suits_the_image_and_its_record_repeats_it(name, dtype, place, words, network):
    noisy = grainy(face()).astype(dtype)
    if name == "in.png":
        write(name, noisy, driver="PNG", place=place)
    else:
        write(name, noisy, "PHOTOMETRIC=RGB", place=place)
    assert chosen(name, "out.tif", *words)["network"] == network
    assert rmse(read("out.tif"), face()) < 0.6 * rmse(noisy, face())
    halotile("run", "@out.tif", name, "again.tif")
    np.testing.assert_array_equal(read("again.tif"), read("out.tif"))


@pytest.mark.parametrize(
    ("bands", "dtype", "white"),
    [
        (3, "float32", 1),
        (3, "float32", 255),
        (3, "uint16", 65535),
        (3, "uint16", 4095),
        (1, "uint8", 255),
        (1, "uint16", 65535),
    ],
)
def test_jpeg_saved_as_an_unmarked_tiff_is_denoised_as_the_jpeg_is(bands, dtype, white):
    write("in.jpg", grainy(face(), 2, 1)[:bands], "QUALITY=60", driver="JPEG", place=False)
    halotile("denoise", "in.jpg", "jpeg.tif", "--type", "float32")
    pixels = read("in.jpg") * (white / 255)
    pixels = (pixels if dtype == "float32" else pixels.round()).astype(dtype)
    write("in.tif", pixels, *["PHOTOMETRIC=RGB"][: bands // 3], place=False)
    parameters = chosen("in.tif", "out.tif", "--type", "float32")
    assert (parameters["network"], parameters["white"]) == ("photo", white)
    assert rmse(read("out.tif") * (255 / white), read("jpeg.tif")) < 0.05


def test_faint_white_noise_in_a_colour_photo_is_not_taken_for_detail():
    clean = ndimage.gaussian_filter(face(), (0, 1, 1))
    noisy = grainy(clean, 2.6, 0)
    halotile("denoise", write("in.png", noisy, driver="PNG", place=False), "out.png")
    assert rmse(read("out.png"), clean) < 0.6 * rmse(noisy, clean)


@pytest.mark.parametrize("method", ["tv", "dct"])
def test_other_methods_spare_a_clean_photo_that_is_all_texture(method):
    town = read(SCENE)[2::-1, :160, :160]
    write("in.png", town, driver="PNG", place=False)
    halotile("denoise", "in.png", "out.png", "--method", method)
    assert rmse(read("out.png"), town) < 1


def test_gravel_is_not_taken_for_coarse_noise():
    clean = data.gravel()[None, 200:, 200:]
    noisy = grainy(clean, 8, 0.6)
    halotile("denoise", write("in.tif", noisy), "out.tif")
    assert rmse(read("out.tif"), clean) < rmse(noisy, clean)


def test_clean_photo_is_left_as_it_is():
    summary = halotile("denoise", CAMERA, "out.png")
    assert "try --strength 2" in summary["warnings"][0]
    np.testing.assert_array_equal(read("out.png"), read(CAMERA))


def test_shot_noise_alone_is_not_called_no_noise():
    assert halotile("denoise", write("in.tif", scene()), "out.tif", "--shot", 2)["warnings"] == []


def test_mesh_in_a_noisy_photo_is_kept():
    clean = face()
    rows, columns = np.mgrid[:50, :70]
    mesh = np.s_[:, 100:150, 10:80]
    clean[mesh] = 110 + 70 * np.sin(1.4 * rows + 0.9 * columns) * np.sin(1.4 * columns - 0.9 * rows)
    noisy = grainy(clean, 4)
    halotile("denoise", write("in.png", noisy, driver="PNG", place=False), "out.png")
    assert rmse(read("out.png")[mesh], clean[mesh]) < 1.2 * rmse(noisy[mesh], clean[mesh])


def test_16_bit_photo_is_denoised_as_the_8_bit_one_is():
    noisy = grainy(face())
    halotile("denoise", write("8.png", noisy, driver="PNG", place=False), "8.tif")
    halotile(
        "denoise", write("16.png", noisy * np.uint16(257), driver="PNG", place=False), "16.tif"
    )
    assert np.abs(read("16.tif") / 257 - read("8.tif")).max() < 0.6


@pytest.mark.parametrize(
    "words",
    [
        ["--weight", 9],
        ["--solver", "dual"],
        ["--iterations", 5],
        ["--solver=descent", "--epsilon=1"],
    ],
)
def test_an_option_of_total_variation_selects_it(words):
    write("in.tif", scene())
    assert chosen("in.tif", "out.tif", *words)["method"] == "tv"
    assert "only with --method learned" in refusal(
        2, "denoise", "in.tif", "x.tif", *words, "--strength=1"
    )


def test_record_names_the_model_and_one_of_another_release_still_runs():
    write("in.tif", scene())
    summary = halotile("denoise", "in.tif", "out.tif", "--noise", 3)
    model = summary["steps"][0]["parameters"]["model"]
    other = halotile("run", summary["recipe"].replace(model, "0123456789ab"), "in.tif", "other.tif")
    assert f"the model 0123456789ab, and this halotile has {model}" in other["warnings"][0]
    assert other["recipe"] == summary["recipe"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--network", "photo", "--grain", 1], "--grain has no meaning with --network photo"),
        (["--components", "1,1,1"], "has 3 columns, but the image has 2 bands"),
        (["--brightness", 9], "--brightness has a meaning only with --shot"),
        (["--strength", 4], "from 0 to 3"),
    ],
)
def test_options_that_cannot_be_followed_are_refused(words, message):
    assert message in refusal(2, "denoise", write("in.tif", scene(2)), "out.tif", *words)
