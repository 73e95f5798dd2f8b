"""What a batch does, skips and refuses to replace."""

import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from batches import batch, counts, outputs, report, scenes
from osgeo import gdal
from support import (
    CAMERA,
    SCENE,
    call,
    halotile,
    mosaic,
    needs_true_memory,
    read,
    scene,
    write,
)

BLUR = ["blur", "in", "--to", "out"]


def test_outputs_equal_single_jobs_and_a_bad_file_fails_alone():
    scenes("in/a.tif", "in/b.png", "in/cut.tif")
    mosaic(SCENE, "in/large.tif", 1500, "--bands", "1,2")
    os.truncate("in/cut.tif", 9000)
    done = call("batch", "median ! edges", "in", "missing.tif", "--to", "out")
    assert done.returncode == 1
    assert "3 done, 0 skipped, 2 failed\n  failed  in/cut.tif\n  failed  missing.tif" in done.stderr

    lines = report()
    assert (lines["in/cut.tif"]["status"], lines["in/cut.tif"]["output"]) == (
        "failed",
        "out/cut.tif",
    )
    assert "in/cut.tif" in lines["in/cut.tif"]["error"]
    assert outputs() == ["a.tif", "b.png", "large.tif"]
    for name in ["a.tif", "b.png", "large.tif"]:
        single = halotile("run", "median ! edges", f"in/{name}", name)
        np.testing.assert_array_equal(read(f"out/{name}"), read(name))
        line = lines[f"in/{name}"]
        assert (line["status"], line["error"], line["steps"]) == ("done", None, single["steps"])
        assert line["seconds"] > 0


def test_second_run_redoes_just_what_has_changed():
    scenes(*(f"in/{name}.tif" for name in ["same", "changed", "gone", "cut", "empty", "holed"]))
    scenes("source.tif")
    write("in/bare.png", scene(), driver="PNG")  # Its place on the earth needs a sidecar.
    gdal.BuildVRT("in/view.vrt", [str(Path("source.tif").resolve())])
    batch(*BLUR)
    first = {name: Path("out", name).read_bytes() for name in outputs()}
    assert counts(*BLUR) == (0, 8, 0)
    assert report()["in/same.tif"]["recipe"] == "blur --sigma 1 --border reflect"

    write("in/changed.tif", 255 - scene())
    write("source.tif", 255 - scene())
    Path("out/gone.tif").unlink()
    Path("out/bare.png.aux.xml").unlink()
    os.truncate("out/cut.tif", len(first["cut.tif"]) - 100)
    os.truncate("out/empty.tif", 0)
    Path("out/holed.tif").write_bytes(first["holed.tif"][:-900] + bytes(900))
    assert counts(*BLUR) == (7, 1, 0)
    changed = [name for name in first if Path("out", name).read_bytes() != first[name]]
    assert changed == ["changed.tif", "view.tif"]

    assert counts("blur --sigma 2", *BLUR[1:]) == (8, 0, 0)
    assert counts("blur --sigma 2", *BLUR[1:], "--type", "uint16") == (8, 0, 0)


def test_changed_kernel_file_is_a_changed_recipe():
    scenes("in/a.tif")
    for kernel, expected in [("1 2", (1, 0, 0)), ("1  2", (0, 1, 0)), ("2 1", (1, 0, 0))]:
        Path("k.txt").write_text(kernel)
        assert counts("convolve --kernel k.txt", "in", "--to", "out") == expected


@pytest.mark.parametrize(("recipe", "extension"), [("blur", "png"), ("corners", "gpkg")])
def test_outputs_are_known_by_their_own_records_too(recipe, extension):
    scenes("in/a.tif")
    batch(recipe, "in", "--to", "first", "--extension", extension)
    shutil.copytree("first", "out", copy_function=shutil.copy, ignore=shutil.ignore_patterns(".*"))
    Path("in").rename("moved")
    assert counts(recipe, "moved", "--to", "out", "--extension", extension) == (0, 1, 0)


def test_tables_of_points_are_skipped_redone_and_left_to_their_owner():
    scenes("in/a.tif", "in/cut.tif", "in/edited.tif")
    words = ["corners", "in", "--to", "out", "--extension", "csv"]
    batch(*words)
    os.utime("out/a.csv")
    os.truncate("out/cut.csv", 40)
    Path("out/edited.csv").write_text(
        "".join(Path("out/edited.csv").read_text().splitlines(True)[:2])
    )
    assert counts(*words, status=1) == (1, 1, 1)
    assert report()["in/edited.tif"]["status"] == "failed"


def test_file_that_no_batch_wrote_is_replaced_only_on_request():
    scenes(*(f"in/{name}.tif" for name in ["text", "image", "single", "swapped", "other"]))
    scenes("elsewhere/other.tif")
    batch("blur", "in/swapped.tif", "elsewhere", "--to", "out")
    Path("out/text.tif").write_text("precious")
    write("out/image.tif", scene())
    write("out/swapped.tif", scene()[:, :9])
    halotile("median", "in/single.tif", "out/single.tif")
    before = {name: Path("out", name).read_bytes() for name in outputs()}

    assert counts(*BLUR, status=1) == (0, 0, 5)
    assert all("give --overwrite" in line["error"] for line in report().values())
    assert {name: Path("out", name).read_bytes() for name in outputs()} == before
    assert counts(*BLUR, "--overwrite") == (5, 0, 0)
    assert counts(*BLUR, "--overwrite") == (0, 5, 0)


def test_file_that_was_made_from_an_output_or_edited_is_the_users():
    scenes("in/a.tif", "in/cropped.tif", "in/edited.tif")
    batch(*BLUR)
    scenes("in/small.tif")
    gdal.Translate("out/small.tif", "out/a.tif")
    gdal.Translate("crop.tif", "out/cropped.tif", srcWin=[0, 0, 9, 9])
    Path("crop.tif").replace("out/cropped.tif")
    gdal.Open("out/edited.tif", gdal.GA_Update).BuildOverviews("NEAREST", [2])
    assert counts(*BLUR, status=1) == (0, 2, 2)
    assert counts("median", *BLUR[1:], status=1) == (1, 0, 3)


def test_sidecars_count_on_both_sides():
    Path("in").mkdir()
    write("in/a.png", scene(), driver="PNG")
    Path("out").mkdir()
    Path("out/a.wld").write_text("precious")
    words = [*BLUR, "--co", "WORLDFILE=YES"]
    assert counts(*words, status=1) == counts(*words, status=1) == (0, 0, 1)
    Path("out/a.wld").unlink()
    batch(*words)
    Path("out/a.wld").unlink()
    assert counts(*words) == (1, 0, 0)

    scenes("in/b.png")
    batch(*words)
    Path("in/b.pgw").write_text("2\n0\n0\n-2\n11\n21\n")
    assert counts(*words) == (1, 1, 0)
    assert gdal.Open("out/b.png").GetGeoTransform()[0] == 10


def test_namesake_of_the_same_size_and_time_is_another_input():
    for year in (2019, 2020):
        Path(str(year)).mkdir()
        os.utime(write(f"{year}/a.tif", scene() + np.uint8(year % 2)), (1e9, 1e9))
    batch("blur", 2019, "--to", "out")
    assert counts("blur", 2020, "--to", "out", status=1) == (0, 0, 1)


def test_torn_ledger_and_damaged_history_are_passed_over():
    scenes("in/a.tif", "in/b.tif")
    mosaic(CAMERA, "in/large.tif", 2048)
    words = ["denoise --weight 9 --iterations 200", "in", "--to", "out"]
    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())
    batch(*words)
    (history,) = Path("cache/halotile").iterdir()
    assert history.read_text().endswith(" denoise\n")
    history.write_text("halotile history 1\n-1 nan \0")
    os.truncate("out/.halotile-ledger.jsonl", 700)
    Path("out/large.tif").unlink()
    assert counts(*words) == (1, 2, 0)
    assert history.read_text().endswith(" denoise\n")


def noisy_scenes(*levels):
    Path("in").mkdir()
    for number, level in enumerate(levels):
        mosaic(CAMERA, f"in/{number}.tif", 300 + number, "--noise", level, "--seed", number)


def test_summary_points_out_a_value_that_strays():
    noisy_scenes(5, 6, 30, 5, 4)
    (stray,) = batch("denoise", "in", "--to", "out")["strays"]
    assert (stray["input"], stray["value"] > 3 * stray["usual"]) == ("in/2.tif", True)
    assert "outlier in/2.tif: denoise --" in call("batch", "denoise", "in", "--to", "out").stderr


def test_shared_survey_gives_all_scenes_and_shards_one_set_of_values():
    noisy_scenes(8, 10, 12, 10)
    write("in/colour.tif", scene(3))
    Path("in/bad.tif").write_text("no image")
    summary = batch("denoise", "in", "--to", "out", "--shared-survey", status=1)
    lines = report()
    assert {lines[f"in/{number}.tif"]["recipe"] for number in range(4)} == {summary["recipe"]}
    assert lines["in/0.tif"]["steps"][0]["parameters"]["noise"][0] == pytest.approx(10, rel=0.25)
    assert "3 bands of uint8, and the shared survey is of 1 band" in lines["in/colour.tif"]["error"]
    halotile("run", summary["recipe"], "in/2.tif", "single.tif")
    np.testing.assert_array_equal(read("out/2.tif"), read("single.tif"))

    shard = batch("denoise", "in", "--to", "out", "--shared-survey", "--shard", "1/6")
    assert (shard["recipe"], shard["skipped"]) == (summary["recipe"], 1)


@needs_true_memory
def test_a_thousand_files_take_the_memory_and_the_handles_of_a_hundred():
    pixels = Path(write("one.tif", scene()[:, :64, :64])).read_bytes()
    for number in range(1000):
        Path(f"in/{number // 100}").mkdir(parents=True, exist_ok=True)
        Path(f"in/{number // 100}/{number}.tif").write_bytes(
            pixels[: -999 if number % 100 == 7 else None]
        )

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    options = {"status": 1, "preexec_fn": few_files}
    few = batch("blur", "in/0", "--to", "few", "--threads", 2, **options)
    many = batch(*BLUR, "--threads", 2, **options)
    assert (many["done"], len(outputs())) == (990, 990)
    assert [bad["input"] for bad in many["failures"]] == [
        f"in/{n}/{100 * n + 7}.tif" for n in range(10)
    ]
    assert many["peak_memory"] < few["peak_memory"] + 4 * 2**20
    assert counts(*BLUR, status=1) == (0, 990, 10)


@needs_true_memory
def test_jobs_that_run_at_once_share_one_budget():
    Path("in").mkdir()
    for number in range(6):
        mosaic(SCENE, f"in/{number}.tif", 2500, "--bands", "1,2,3", "--co", "COMPRESS=NONE")
    mosaic(SCENE, "in/greedy.jpg", 3600, "--bands", "1,2,3", "--co", "PROGRESSIVE=YES")
    summary = batch("edges", "in", "--to", "out", "--memory", "256M", "--threads", 16)
    assert summary["done"] == 7
    assert summary["peak_memory"] <= 256 * 2**20
