"""CMYK and Lab, and the colours of a preview."""

import numpy as np
import pytest
import tifffile
from photos import (
    UNCHANGED,
    in_srgb,
    mean_error,
    picture,
    pixels_of,
    press_profile,
    swapped_profile,
)
from PIL import Image, ImageCms
from scipy import ndimage
from support import creation, halotile


def inks():
    return np.dstack([255 - picture(), picture()[..., 1] // 3])


def write_cmyk(name):
    Image.fromarray(inks(), "CMYK").save(name, icc_profile=press_profile(), quality=98)
    return name


def write_lab(name):
    spaces = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    ImageCms.profileToProfile(Image.fromarray(picture()), *spaces, outputMode="LAB").save(name)
    return name


def blurred(pixels):
    return ndimage.gaussian_filter(pixels.astype(float), (1, 1, 0))


@pytest.mark.parametrize(
    "options", [[], creation("COMPRESS=PACKBITS", "PHOTOMETRIC=CMYK")], ids=["direct", "copied"]
)
@pytest.mark.parametrize("name", ["in.tif", "in.jpg"])
def test_cmyk_is_processed_in_its_inks_and_stays_cmyk(name, options):
    assert halotile("blur", write_cmyk(name), "out.tif", *options)["warnings"] == []
    result = Image.open("out.tif")
    assert (result.mode, result.info["icc_profile"]) == ("CMYK", press_profile())
    assert np.abs(np.array(result) - blurred(pixels_of(name))).max() < 0.51


def test_cmyk_jpeg_is_written_and_read_as_others_have_it():
    assert halotile("blur", write_cmyk("in.tif"), "out.jpg", *UNCHANGED)["warnings"] == []
    result = Image.open("out.jpg")
    assert (result.mode, result.info["icc_profile"]) == ("CMYK", press_profile())
    assert result.info["adobe_transform"] == 2  # The inks are coded as luma and chroma.
    assert mean_error(result, inks()) < 2
    halotile("blur", "out.jpg", "back.tif", *UNCHANGED)
    np.testing.assert_array_equal(pixels_of("back.tif"), result)


def test_deep_cmyk_keeps_its_alpha():
    planes = np.dstack([inks(), picture()[..., 0] | 1]).astype("uint16") * 257
    profile = [(34675, 7, None, press_profile())]
    tifffile.imwrite("in.tif", planes, photometric="separated", extrasamples=[2], extratags=profile)
    halotile("blur", "in.tif", "out.tif", *UNCHANGED)
    with tifffile.TiffFile("out.tif") as tiff:
        assert (tiff.pages[0].photometric, tiff.pages[0].extrasamples) == (5, (2,))
        np.testing.assert_array_equal(tiff.asarray(), planes)
    halotile("blur", "in.tif", "out.png", *UNCHANGED, "--depth", 8)
    expected = in_srgb(Image.fromarray(inks(), "CMYK"), press_profile())
    assert mean_error(pixels_of("out.png"), np.dstack([expected, planes[..., 4] // 257])) < 0.5


@pytest.mark.parametrize("output", [["out.png"], ["out.tif", "--format", "COG"]], ids=" ".join)
def test_cmyk_is_converted_through_its_profile_for_other_formats(output):
    summary = halotile("blur", write_cmyk("in.tif"), *output, *UNCHANGED)
    assert summary["warning_codes"] == ["converted-to-rgb"]
    expected = in_srgb(Image.open("in.tif"), press_profile())
    assert np.abs(pixels_of(output[0]) - expected.astype(float)).max() <= 1
    assert mean_error(expected, Image.open("in.tif").convert("RGB")) > 10


def test_cmyk_without_a_profile_is_converted_roughly():
    Image.fromarray(inks(), "CMYK").save("in.tif")
    assert "no profile" in halotile("blur", "in.tif", "out.png", *UNCHANGED)["warnings"][0]
    assert (
        mean_error(pixels_of("out.png"), (255 - inks()[..., :3]) * (1 - inks()[..., 3:] / 255))
        < 0.3
    )


def test_float_cmyk_stays_cmyk_and_other_inks_get_a_warning():
    tifffile.imwrite("in.tif", inks() / np.float32(255), photometric="separated")
    halotile("blur", "in.tif", "out.jpg", *UNCHANGED, "--depth", 8)
    assert mean_error(Image.open("out.jpg"), inks()) < 2
    tifffile.imwrite("inks.tif", inks(), photometric="separated", extratags=[(332, "H", 1, 2)])
    assert halotile("blur", "inks.tif", "out.tif")["warning_codes"] == ["profile-dropped"]


@pytest.mark.parametrize(("write_file", "mode"), [(write_cmyk, "CMYK"), (write_lab, "LAB")])
def test_sensing_gives_the_colour_space_back(write_file, mode):
    halotile("sense", write_file("in.tif"), "measured.tif")
    halotile("recover", "measured.tif", "out.tif", "--iterations", 20)
    assert Image.open("out.tif").mode == mode
    assert halotile("compare", "in.tif", "out.tif")["rmse"] < 12


def test_one_ink_alone_is_plain_grey():
    halotile("blur", write_cmyk("in.jpg"), "out.png", *UNCHANGED, "--bands", 4)
    np.testing.assert_array_equal(pixels_of("out.png"), pixels_of("in.jpg")[..., 3])
    assert "icc_profile" not in Image.open("out.png").info


def test_lab_is_blurred_across_the_sign_of_its_channels_and_stays_lab():
    lab = np.random.default_rng(1).integers(-40, 40, (64, 80, 3)).astype("int8")
    lab[..., 0] += 60
    tifffile.imwrite("in.tif", lab.view("uint8"), photometric="cielab")
    assert halotile("blur", "in.tif", "out.tif")["warnings"] == []
    assert Image.open("out.tif").mode == "LAB"
    assert np.abs(pixels_of("out.tif").view("int8") - blurred(lab)).max() < 0.51
    halotile("blur", "in.tif", "deep.tif", *UNCHANGED, "--depth", 16)
    np.testing.assert_array_equal(pixels_of("deep.tif").view("int16"), lab * [257, 256, 256])


@pytest.mark.parametrize("depth", [8, 16])
def test_lab_is_converted_for_other_formats(depth):
    halotile("blur", write_lab("in.tif"), "lab.tif", *UNCHANGED, "--depth", depth)
    halotile("blur", "lab.tif", "out.png", *UNCHANGED, "--depth", 8)
    assert mean_error(pixels_of("out.png"), picture()) < 1


@pytest.mark.parametrize("kind", ["rgb", "cmyk", "lab"])
def test_preview_shows_colours_through_the_profile(kind):
    if kind == "lab":
        write_lab("in.tif")
    elif kind == "cmyk":
        write_cmyk("in.tif")
    else:
        Image.fromarray(picture()).save("in.tif", icc_profile=swapped_profile())
    source = Image.open("in.tif")
    expected = picture() if kind == "lab" else in_srgb(source, source.info["icc_profile"])
    x, y, width, height = halotile("preview", "blur", "in.tif", "look.png")["before"]
    assert mean_error(pixels_of("look.png")[y : y + height, x : x + width], expected) < 1
