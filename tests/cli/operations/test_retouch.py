"""`retouch`."""

from pathlib import Path

import numpy as np
import pytest
from batches import batch
from PIL import Image, ImageDraw
from scipy import ndimage
from support import CAMERA, disc, halotile, read, refusal, scene, valid, write


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-9))


def damaged(pixels):
    """Light specks, a dark hair and a light scratch. Returns the scan, and where they lie."""
    random = np.random.default_rng(3)
    height, width = pixels.shape[1:]
    light, dark = (Image.new("L", (4 * width, 4 * height)) for _ in range(2))
    for x, y in random.uniform(0, [4 * width, 4 * height], (width * height // 3000, 2)):
        ImageDraw.Draw(light).ellipse([x, y, *np.add([x, y], random.uniform(9, 22, 2))], 240)
    ImageDraw.Draw(light).line([0, 2 * height, 3 * width, 3 * height], 220, 7)
    ImageDraw.Draw(dark).arc([3 * width, 60, 4 * width - 90, height], 20, 230, 220, 6)
    light, dark = (np.asarray(each.reduce(4)) / 255 for each in (light, dark))
    scan = pixels * (1 - dark) * (1 - light) + 255 * light
    return scan.round().astype("uint8"), light + dark > 0


def save(name, pixels):
    return write(name, pixels, place=False, driver="PNG" if name.endswith("png") else "GTiff")


@pytest.mark.parametrize("bands", [1, 3, 4])
def test_damage_goes_and_other_pixels_keep_their_bits(bands):
    truth = read(CAMERA).repeat(bands, 0)
    scan, marks = damaged(truth)
    write("in.tif", scan, "ALPHA=NO", "PHOTOMETRIC=MINISBLACK", place=False)
    halotile("retouch", "in.tif", "out.tif", "--save-mask", "mask.tif")
    result, found = read("out.tif"), read("mask.tif")[0] == 0
    assert psnr(result, truth) - psnr(scan, truth) > 8
    np.testing.assert_array_equal(result[:, ~found], scan[:, ~found])
    assert ndimage.binary_dilation(marks, iterations=3)[found].mean() > 0.85


def starry_sky():
    random = np.random.default_rng(0)
    points = (random.random((256, 256)) < 0.003) * random.pareto(1.5, (256, 256)) * 400
    sky = 14 + ndimage.gaussian_filter(points, 1) + random.normal(0, 2, points.shape)
    return sky.clip(0, 255).astype("uint8")[None]


def caption():
    image = Image.new("L", (256, 128), 225)
    for row in range(6):
        ImageDraw.Draw(image).text(
            (8, 10 + 18 * row), f"Fig. {row}: a mill, in 1931; it is idle.", 30
        )
    return np.asarray(image.resize((512, 256), Image.Resampling.BICUBIC))[None]


@pytest.mark.parametrize(
    "make", [lambda: read(CAMERA), starry_sky, caption], ids=["photo", "stars", "print"]
)
def test_undamaged_picture_is_left_alone(make):
    halotile("retouch", save("in.png", make()), "out.png")
    assert psnr(read("out.png"), read("in.png")) >= 45


def test_lone_line_may_be_a_rope_and_goes_only_when_asked():
    image = Image.fromarray(read(CAMERA)[0]).resize((1536, 1536), Image.Resampling.BICUBIC)
    ImageDraw.Draw(image).line([1150, 40, 1480, 260], 255, 6)
    scan = np.asarray(image.reduce(3))[None]
    line = np.s_[0, 10:90, 380:500]
    assert "little-dust" in halotile("retouch", save("in.png", scan), "kept.png")["warning_codes"]
    np.testing.assert_array_equal(read("kept.png")[line], scan[line])
    halotile("retouch", "in.png", "gone.png", "--sensitivity", 1)
    assert psnr(read("gone.png")[line], read(CAMERA)[line]) > 40


def test_result_does_not_depend_on_tiles_the_window_or_the_depth():
    scan = damaged(read(CAMERA))[0][:, :300]
    halotile("retouch", save("in.png", scan), "whole.tif")
    halotile("retouch", "in.png", "tiled.tif", "--tile", 160)
    halotile("retouch", "in.png", "part.tif", "--window", "70,210,90,80")
    np.testing.assert_array_equal(read("tiled.tif"), read("whole.tif"))
    np.testing.assert_array_equal(read("part.tif"), read("whole.tif")[:, 210:290, 70:160])
    halotile("retouch", save("deep.png", scan.astype("uint16") * 257), "deep.tif")
    assert psnr(read("deep.tif") / 257, read("whole.tif")) > 55


def test_saved_mask_gives_fill_the_same_work():
    scan = damaged(read(CAMERA))[0]
    halotile("retouch", save("in.png", scan), "out.png", "--save-mask", "mask.png")
    assert {path.name for path in Path().iterdir()} == {"in.png", "out.png", "mask.png"}
    mask = read("mask.png")
    assert set(np.unique(mask)) == {0, 255}
    halotile(
        "fill", "in.png", "filled.tif", "--mask", "mask.png", "--max-distance", 20, "--outward"
    )
    np.testing.assert_array_equal(read("filled.tif"), read("out.png"))
    batch("retouch --mask-only", "in.png", "--to", "masks")
    np.testing.assert_array_equal(read("masks/in.png"), mask)


def test_more_sensitivity_finds_more():
    save("in.png", damaged(read(CAMERA))[0][:, 200:400, :256])
    found = []
    for sensitivity in (0.1, 1, 10):
        words = ["--mask-only", "--sensitivity", sensitivity, "--overwrite"]
        halotile("retouch", "in.png", "mask.png", *words)
        found.append(int((read("mask.png") == 0).sum()))
    assert found[0] < found[1] < found[2]


def test_invalid_pixels_stay_invalid_and_change_nothing():
    scan = damaged(scene())[0].clip(1, 254)
    for nodata in (0, 255):
        write("in.tif", np.where(disc(), scan, nodata).astype("uint8"), nodata=nodata)
        halotile("retouch", "in.tif", f"{nodata}.tif")
        np.testing.assert_array_equal(valid(f"{nodata}.tif")[0], disc())
    np.testing.assert_array_equal(read("0.tif")[:, disc()], read("255.tif")[:, disc()])


def test_mask_that_cannot_be_saved_is_refused_before_any_work():
    words = ["retouch", save("in.png", scene()), "out.png", "--save-mask"]
    assert "ends in one of" in refusal(2, *words, "mask.jpg")
    assert "another name" in refusal(2, *words, "in.png", "--overwrite")
    assert "another name" in refusal(2, *words, "out.png")
    assert "step of retouch" in refusal(2, "blur", *words[1:], "mask.png")
    assert "--mask-only" in refusal(
        2, "batch", "retouch", "in.png", "--to", "out", "--save-mask", "m.png"
    )
    Path("mask.png").write_text("mine")
    assert "--overwrite" in refusal(1, *words, "mask.png")
