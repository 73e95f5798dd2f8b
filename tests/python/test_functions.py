"""The functions on paths and on arrays, beside the command line."""

import inspect
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import support
from batches import report, scenes
from scipy import ndimage
from support import (
    CAMERA,
    DERIVING,
    RESTORING,
    ROOT,
    SCENE,
    disc,
    points,
    read,
    scene,
    valid,
    write,
)

import halotile


@pytest.mark.parametrize("recipe", [*RESTORING, *DERIVING, "denoise", "deblur", "sense ! recover"])
@pytest.mark.parametrize(("bands", "dtype"), [(1, "uint16"), (3, "uint8"), (2, "float32")])
def test_array_file_and_command_line_give_the_same_pixels(recipe, bands, dtype):
    pixels = scene(bands, dtype)
    write("in.tif", pixels, *["PHOTOMETRIC=RGB"] * (bands == 3), place=bands != 3)
    expected = support.halotile("run", recipe, "in.tif", "command.tif")
    summary = halotile.run(recipe, "in.tif", Path("file.tif"))
    assert (summary["recipe"], summary.keys()) == (expected["recipe"], expected.keys())
    np.testing.assert_array_equal(read("file.tif"), read("command.tif"))
    result = halotile.run(recipe, pixels)
    assert result.dtype == read("command.tif").dtype
    np.testing.assert_array_equal(result.reshape(-1, *pixels.shape[1:]), read("command.tif"))


@pytest.mark.parametrize("recipe", RESTORING + DERIVING)
def test_function_is_its_operation(recipe):
    name, *words = shlex.split(recipe)
    keywords = {option[2:]: value for option, value in zip(words[::2], words[1::2], strict=True)}
    pixels = scene()[0]
    np.testing.assert_array_equal(
        getattr(halotile, name)(pixels, **keywords), halotile.run(recipe, pixels)
    )


def test_values_may_be_numbers_sequences_flags_and_matrices():
    pixels = scene(2, "float32")
    given = halotile.denoise(pixels, weight=np.float32([4, 8.5]), iterations=np.int8(9), joint=True)
    spelled = halotile.run("denoise --weight 4,8.5 --iterations 9 --joint", pixels)
    np.testing.assert_array_equal(given, spelled)
    for shape in [(3, 5), (1, 3), (3, 1), (1, 1)]:
        kernel = np.random.default_rng(0).normal(size=shape)
        expected = ndimage.convolve(pixels[0], kernel)
        np.testing.assert_allclose(halotile.convolve(pixels[0], kernel=kernel), expected, atol=1e-3)
    np.savetxt(odd := Path("it's ! --a psf.txt"), np.ones((3, 3)))
    from_file = halotile.deblur(pixels, psf=odd, weight=1)
    np.testing.assert_array_equal(from_file, halotile.deblur(pixels, psf=np.ones((3, 3)), weight=1))
    matrix = np.random.default_rng(0).normal(size=(12, 16))
    np.savetxt("phi.txt", matrix)
    np.testing.assert_array_equal(*(halotile.sense(pixels, matrix=m) for m in (matrix, "phi.txt")))


@pytest.mark.parametrize(
    "laid_out",
    [
        np.asfortranarray,
        lambda a: np.repeat(a, 3, axis=2)[:, :, ::3],
        lambda a: a[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda a: a.astype(">u2"),
        lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
        lambda a: np.rec.fromarrays([a, a], "u2,u1").f0,
    ],
)
def test_any_layout_in_memory_gives_the_same(laid_out):
    pixels = scene(3, "uint16")
    np.testing.assert_array_equal(halotile.blur(laid_out(pixels)), halotile.blur(pixels))


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_bands_stay_on_their_axis(axis):
    pixels = scene(3)
    moved = np.moveaxis(pixels, 0, axis).copy()
    expected = np.moveaxis(halotile.median(pixels), 0, axis)
    np.testing.assert_array_equal(halotile.median(moved, channel_axis=axis), expected)
    np.testing.assert_array_equal(halotile.edges(moved, channel_axis=axis), halotile.edges(pixels))
    assert halotile.edges(moved, channel_axis=axis).shape == pixels.shape[1:]


def test_types_that_no_file_has_are_taken():
    assert halotile.blur(disc(), type=np.float32)[65, 75] == pytest.approx(1)
    assert halotile.blur(scene(1, "float16")).dtype == "float32"
    np.testing.assert_array_equal(halotile.blur(np.broadcast_to(7, (9, 9))), 7)


@pytest.mark.parametrize("recipe", RESTORING + DERIVING)
def test_masked_array_is_as_a_file_with_a_mask(recipe):
    pixels = scene(2)
    halotile.run(recipe, write("in.tif", pixels, mask=disc()), "out.tif")
    hidden = np.broadcast_to(~disc(), pixels.shape)
    result = halotile.run(recipe, np.ma.MaskedArray(np.where(hidden, 200, pixels), hidden))
    result = result.reshape(-1, *disc().shape)
    np.testing.assert_array_equal(~result.mask, valid("out.tif"))
    np.testing.assert_array_equal(result.compressed(), read("out.tif")[valid("out.tif")])


def test_each_band_keeps_its_own_holes():
    holes = np.stack([disc(), ~disc()])
    masked = np.ma.MaskedArray(np.where(holes, 0, 100).astype("int16"), holes, fill_value=-5)
    result = halotile.blur(masked, sigma=3)
    np.testing.assert_array_equal(result.filled(), np.where(holes, -5, 100))
    np.testing.assert_array_equal(halotile.blur(masked.filled(), nodata=-5), masked.filled())
    floats = masked.astype("float32").filled(np.nan)
    np.testing.assert_allclose(halotile.blur(floats), floats, rtol=1e-6)


def test_window_of_an_array_and_corners_are_those_of_the_file():
    pixels = read(CAMERA)[0]
    part = halotile.blur(pixels, window=(30, 40, 300, 20))
    np.testing.assert_array_equal(part, halotile.blur(pixels)[40:60, 30:330])
    assert halotile.corners(CAMERA, "out.gpkg", min_distance=4)["points"] > 100
    expected = sorted((p["row"], p["column"], p["response"]) for p in points("out.gpkg"))
    assert halotile.corners(pixels, min_distance=4).tolist() == expected


def test_job_options_reach_the_job():
    options = {"bands": [3, 1], "window": (5, 6, 70, 80), "type": np.int16, "memory": 2**27}
    summary = halotile.blur(SCENE, "out.tif", format="COG", co={"COMPRESS": "ZSTD"}, **options)
    assert [summary[key] for key in ("bands", "width", "type", "format")] == [2, 70, "int16", "COG"]
    assert summary["plan"]["memory"] <= 2**27
    assert halotile.blur(SCENE, "not.tif", dry_run=True, overwrite=False)["dry_run"]
    assert not Path("not.tif").exists()


@pytest.mark.parametrize(
    ("error", "fault", "call"),
    [
        (FileNotFoundError, "no.tif: cannot be opened", lambda: halotile.blur("no.tif", "b.tif")),
        (FileExistsError, "give overwrite=True", lambda: halotile.blur(CAMERA, "taken.tif")),
        (OSError, "no image format", lambda: halotile.blur("taken.tif", "b.tif")),
        (OSError, r"give memory \d+M", lambda: halotile.blur(CAMERA, "b.tif", memory=9)),
        (ValueError, "edges: min_length -1: give", lambda: halotile.edges(scene(), min_length=-1)),
        (ValueError, "blur: --sigma x: give", lambda: halotile.run("blur --sigma x", scene())),
        (ValueError, "threads 0: give", lambda: halotile.blur(scene(), threads=0)),
        (ValueError, "null byte", lambda: halotile.blur(CAMERA, "b.tif\0.txt")),
        (ValueError, "channel_axis=-1", lambda: halotile.blur(np.zeros((99, 99, 13)))),
        (ValueError, "shape is", lambda: halotile.blur(np.zeros(9))),
        (ValueError, "no pixels", lambda: halotile.blur(np.zeros((0, 9)))),
        (ValueError, "RGB has three", lambda: halotile.blur(scene(), rgb=True)),
        (FileNotFoundError, "no/b.tif", lambda: halotile.blur(CAMERA, "no/b.tif")),
        (OSError, "memory is 512 bytes", lambda: halotile.blur(scene(), memory=512)),
        (TypeError, "mask: give a path", lambda: halotile.blur(CAMERA, "b.tif", mask=disc())),
        (TypeError, "complex", lambda: halotile.blur(np.zeros((9, 9), complex))),
        (TypeError, "did you mean 'sigma'", lambda: halotile.blur(scene(), sigam=2)),
        (TypeError, "only with files", lambda: halotile.blur(scene(), mask="m.tif")),
        (TypeError, "two paths", lambda: halotile.blur(CAMERA)),
        (TypeError, "two paths", lambda: halotile.blur(scene(), 2.0)),
        (TypeError, "True or False", lambda: halotile.blur(CAMERA, "taken.tif", overwrite="no")),
    ],
)
def test_errors_are_ordinary_exceptions(error, fault, call):
    Path("taken.tif").write_text("mine")
    with pytest.raises(error, match=fault):
        call()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("taken.tif", "mine")]


def test_warning_comes_from_the_callers_line():
    with pytest.warns(UserWarning, match="halo 1 is short") as caught:
        halotile.blur(scene(), halo=1)
    assert caught[0].filename == __file__


def test_batch_goes_on_past_a_failure_and_skips_what_is_done():
    scenes("in/a.tif", "in/deep/b.tif", "in/c_QA.tif")
    Path("in/bad.tif").write_text("no image")
    for done, skipped in [(2, 0), (0, 2)]:
        with pytest.warns(UserWarning, match="1 of 3 failed; first in/bad.tif"):
            summary = halotile.batch("blur", Path("in"), "out", exclude="*_QA.tif")
        assert (summary["done"], summary["skipped"], summary["failed"]) == (done, skipped, 1)
    assert summary.keys() == halotile.BatchSummary.__annotations__.keys()
    assert report()["in/bad.tif"]["status"] == "failed"
    np.testing.assert_array_equal(read("out/deep/b.tif"), halotile.blur(read("in/deep/b.tif")))


def test_functions_and_the_reference_follow_the_declarations():
    subprocess.run([sys.executable, ROOT / "scripts/generate.py", "--check"], check=True)
    assert "weight" in inspect.signature(halotile.denoise).parameters
    assert "in pixel values" in halotile.denoise.__doc__
    commands = json.loads(halotile._core.declarations())["commands"]
    run = next(command for command in commands if command["name"] == "run")
    flags = {o["name"][2:].replace("-", "_") for o in run["options"] if o["name"][0] == "-"}
    assert flags - {"quiet", "json"} == halotile._words.FILE_OPTIONS - {"progress"}
