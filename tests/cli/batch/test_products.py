"""A batch over satellite products gives products."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from batches import batch, counts, outputs, report
from osgeo import gdal
from products import (
    GRANULE,
    LANDSAT,
    TILE,
    asset,
    collar,
    landsat,
    noisy,
    rmse,
    safe_manifest,
    sentinel,
    stac_item,
    true_bands,
)
from scipy import ndimage
from support import SCENE, call, halotile, read, scene, write

QUICK = "denoise --method dct"


def is_copy(name, source="in", copy="out"):
    return Path(source, name).read_bytes() == Path(copy, name).read_bytes()


def as_gdal_sees(path):
    info = gdal.Info(str(path), format="json")
    layout = info["metadata"].get("IMAGE_STRUCTURE", {}).get("LAYOUT")
    return [layout, *(info[key] for key in ("driverShortName", "size", "geoTransform", "bands"))]


def test_landsat_product_keeps_its_flags_and_companions():
    stem = landsat("in")
    for name in ("ST_CDIST.TIF", "SAA.TIF", "NDVI.tif"):
        write(f"{stem}_{name}", noisy(true_bands()[:1]))
    write(f"{stem}_thumb_small.jpeg", scene(3), driver="JPEG", place=False)
    Path(f"{stem}_ANG.txt").write_text("angles")
    Path(f"{stem}_MTL.json").write_text('{"a":   1}')
    Path("in/notes.txt").write_text("no part of the product")

    summary = batch("denoise", "in", "--to", "out")
    assert (summary["done"], summary["copied"], summary["ignored"]) == (12, 7, 1)
    assert outputs() == [name for name in outputs("in") if name != "notes.txt"]
    for name, line in report().items():
        is_image = "SR_B" in name or "NDVI" in name
        assert is_copy(Path(name).name) == line["copied"] != is_image
    for number, truth in enumerate(true_bands()[:4], 1):
        before, after = (f"{folder}/{LANDSAT}_SR_B{number}.TIF" for folder in ("in", "out"))
        assert as_gdal_sees(after) == as_gdal_sees(before)
        assert rmse(read(after)[0][~collar(192)], truth[~collar(192)]) < 350
    assert counts("denoise", "in", "--to", "out") == (0, 12, 0)


def test_summary_names_what_was_copied():
    landsat("in", bands=1)
    assert (
        f"copy in/{LANDSAT}_MTL.txt" in call("batch", QUICK, "in", "--to", "o", "--dry-run").stdout
    )
    said = call("batch", QUICK, "in", "--to", "out").stderr
    assert "copied  2 " in said
    assert f"{LANDSAT}_QA_PIXEL.TIF" in said


@pytest.mark.parametrize("folder", ["S2A.SAFE", "renamed"])
def test_sentinel_product_gets_a_true_manifest(folder):
    sentinel(f"in/{folder}")
    summary = batch(QUICK, "in", "--to", "out")
    assert outputs() == outputs("in")
    assert summary["done"] - summary["copied"] == 3
    assert all(not line["warnings"] for line in report().values())
    assert Path("out", folder, "manifest.safe").read_bytes() == safe_manifest(Path("out", folder))
    for name in outputs():
        assert is_copy(name) != ("_10m" in name or "manifest" in name)
        if "_10m" in name:
            assert as_gdal_sees(f"out/{name}") == as_gdal_sees(f"in/{name}")
            np.testing.assert_array_equal(read(f"out/{name}")[0] == 0, collar(192))
    assert counts(QUICK, "in", "--to", "out") == (0, 8, 0)


def test_manifest_follows_other_results_and_other_names():
    sentinel("in")
    batch("blur", "in", "--to", "out")
    assert counts("median", "in", "--to", "out") == (4, 4, 0)
    assert Path("out/manifest.safe").read_bytes() == safe_manifest(Path("out"))
    Path("out/manifest.safe").unlink()
    assert counts("median", "in", "--to", "out") == (1, 7, 0)
    assert Path("out/manifest.safe").read_bytes() == safe_manifest(Path("out"))
    batch("blur", "in", "--to", "cogs", "--format", "COG")
    assert Path("cogs/manifest.safe").read_bytes() == safe_manifest(Path("cogs"))


def test_product_with_a_damaged_band_gets_no_manifest():
    band = sentinel("in") / GRANULE / f"IMG_DATA/R10m/{TILE}_B03_10m.jp2"
    band.write_bytes(band.read_bytes()[:9000])
    summary = batch(QUICK, "in", "--to", "out", status=1)
    assert [Path(one["input"]).name for one in summary["failures"]] == [band.name, "manifest.safe"]
    assert not Path("out/manifest.safe").exists()


def test_stac_item_and_list_of_sums_stay_true():
    Path("in").mkdir()
    for name in ("red.tif", "nir.tif", "clouds.tif"):
        write(f"in/{name}", scene())
    Path("in/about.xml").write_text("<about/>")
    Path("in/other.json").write_text("{}")

    def assets(folder, far):
        return {
            "red": asset(f"{folder}/red.tif"),
            "nir": asset(f"{folder}/nir.tif", far),
            "clouds": asset(f"{folder}/clouds.tif", roles=["cloud"]),
            "about": asset(f"{folder}/about.xml"),
            "elsewhere": {"href": "https://example.invalid/x.tif", "file:size": 5},
        }

    def sums(folder):
        names = ["red.tif", "item.json", "about.xml"]
        hashes = [hashlib.md5(Path(folder, name).read_bytes()).hexdigest() for name in names]
        return "".join(
            f"{one}  {name}\r\n" for one, name in zip(hashes, names, strict=True)
        ).encode()

    Path("in/item.json").write_text(stac_item(assets("in", "https://example.invalid/nir.tif")))
    Path("in/all.md5").write_bytes(sums("in"))
    batch("blur", "in", "--to", "out", "--copy", "*.md5")
    assert outputs() == [name for name in outputs("in") if name != "other.json"]
    assert is_copy("clouds.tif")
    assert not is_copy("red.tif")
    assert json.loads(Path("out/item.json").read_text())["assets"] == assets("out", "nir.tif")
    assert Path("out/all.md5").read_bytes() == sums("out")


def test_copy_adds_files_and_none_turns_copying_off():
    Path("in/docs").mkdir(parents=True)
    for name in ("a.tif", "dem.tif", "a_QA.tif"):
        write(f"in/{name}", scene())
    write("in/sample_QA.tif", scene(), place=False)
    Path("in/docs/read.me").write_text("text")
    assert batch("blur", "in", "--to", "out", "--copy", "dem.*", "--copy", "docs")["copied"] == 3
    assert [name for name in outputs() if is_copy(name)] == ["a_QA.tif", "dem.tif", "docs/read.me"]
    assert counts("blur", "in", "--to", "out", "--copy", "none") == (2, 2, 0)
    assert not is_copy("a_QA.tif")
    assert counts("blur", "in", "--to", "out") == (1, 3, 0)
    assert is_copy("a_QA.tif")


def test_flags_that_a_window_leaves_whole_get_a_warning():
    landsat("in", bands=1)
    batch("blur", "in", "--to", "out", "--window", "50,50,40,40")
    (warned,) = (line for line in report().values() if line.get("warning_codes"))
    assert "QA_PIXEL" in warned["input"]
    assert warned["warning_codes"] == ["copied-whole"]


def test_copy_replaces_only_what_a_batch_wrote():
    name = Path(landsat("in", bands=1) + "_MTL.txt").name
    words = ["blur", "in", "--to", "out"]
    batch(*words)
    Path("in", name).write_text("newer")
    assert batch(*words)["copied"] == 1
    assert is_copy(name)
    Path("out", name).write_text("the user's own")
    assert batch(*words)["copied"] == 0
    Path("in", name).write_text("newest")
    assert "has been edited" in batch(*words, status=1)["failures"][0]["error"]
    assert Path("out", name).read_text() == "the user's own"
    batch(*words, "--overwrite")
    Path("out/.halotile-ledger.jsonl").unlink()
    assert counts(*words) == (0, 3, 0)


def test_shard_takes_whole_products():
    for number in range(3):
        landsat("in", LANDSAT.replace("070", f"07{number}"), bands=2, side=64)
    assert counts("blur", "in", "--to", "out", "--shard", "2/2") == (4, 0, 0)
    assert all("001071" in name for name in outputs())


def test_bands_of_a_scene_get_the_noise_that_their_stack_gets():
    Path("in").mkdir()
    truth = 7000 + 100.0 * read(SCENE)
    pixels = noisy(truth, level=500)
    for number, band in enumerate(pixels, 1):
        write(f"in/a_B{number}.tif", band[None])
    write("stack.tif", pixels)
    batch("denoise", "in", "--to", "out")
    halotile("denoise", "stack.tif", "clean.tif", "--joint=no")
    for number, band in enumerate(read("clean.tif"), 1):
        np.testing.assert_array_equal(read(f"out/a_B{number}.tif")[0], band)
    # Alone, this band's texture passes for noise.
    halotile("denoise", "in/a_B5.tif", "alone.tif")
    assert rmse(read("out/a_B5.tif")[0], truth[4]) < 0.9 * rmse(read("alone.tif")[0], truth[4])

    write("in/a_B1.tif", noisy(truth[:1], seed=1))
    assert counts("denoise", "in", "--to", "out") == (6, 0, 0)


def test_texture_that_the_other_bands_lack_is_not_taken_for_grain():
    summary = halotile("denoise", write("in.tif", noisy(true_bands(), level=60)), "out.tif")
    assert "--grain 0 " in summary["recipe"]


def test_bands_of_a_scene_get_one_psf():
    Path("in").mkdir()
    pixels = noisy(ndimage.gaussian_filter(true_bands(256)[:3], (0, 1.5, 1.5)), level=30)
    for number, band in enumerate(pixels, 1):
        write(f"in/a_B{number}.tif", band[None])
    batch("deblur --prior tv ! sharpen", "in", "--to", "out")
    stack = halotile("deblur", write("stack.tif", pixels), "x.tif", "--prior", "tv", "--dry-run")
    assert "--psf gaussian" in stack["recipe"]
    assert {line["recipe"].split()[2] for line in report().values()} == {stack["recipe"].split()[2]}


def test_files_that_only_have_names_like_bands_stay_apart():
    Path("in").mkdir()
    for number, level in [(1, 100), (2, 900)]:
        write(f"in/well_B0{number}.tif", noisy(true_bands()[:1], level), place=False)
    batch(QUICK, "in", "--to", "out")
    halotile("run", QUICK, "in/well_B01.tif", "alone.tif")
    np.testing.assert_array_equal(read("out/well_B01.tif"), read("alone.tif"))


def test_cog_gives_a_cog_and_envi_gives_envi():
    Path("in").mkdir()
    write("in/cog.tif", np.tile(scene(), (1, 5, 5)), driver="COG")
    write("in/plain.tif", scene())
    write("in/cube.dat", scene(5, "int16"), "INTERLEAVE=BIL", driver="ENVI")
    write("in/bare", scene(2, "float32"), "SUFFIX=ADD", driver="ENVI")
    with Path("in/cube.hdr").open("a") as header:
        header.write("wavelength = {400, 500, 600, 700, 800}\n")
    batch("blur --sigma 0", "in", "--to", "out")
    for name in ("cog.tif", "plain.tif", "cube.dat", "bare"):
        before, after = (gdal.Open(f"{folder}/{name}") for folder in ("in", "out"))
        assert after.GetDriver().ShortName == before.GetDriver().ShortName
        for key in ("LAYOUT", "INTERLEAVE") if "." not in name or "dat" in name else ["LAYOUT"]:
            assert after.GetMetadataItem(key, "IMAGE_STRUCTURE") == before.GetMetadataItem(
                key, "IMAGE_STRUCTURE"
            )
        np.testing.assert_array_equal(after.ReadAsArray(), before.ReadAsArray())
    assert "400" in Path("out/cube.hdr").read_text()
    assert counts("blur --sigma 0", "in", "--to", "out") == (0, 4, 0)
    batch("blur", "in", "--to", "tiffs", "--format", "GTiff")
    assert outputs("tiffs") == ["bare.tif", "cog.tif", "cube.tif", "plain.tif"]
    assert gdal.Open("tiffs/cog.tif").GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") is None
