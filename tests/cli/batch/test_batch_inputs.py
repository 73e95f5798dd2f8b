"""Which files a batch takes, and what it calls their outputs."""

import os
import shutil
from pathlib import Path

import pytest
from batches import batch, counts, outputs, report, scenes
from osgeo import gdal
from support import call, refusal, scene, write


def test_folder_keeps_its_tree_and_ignores_sidecars_and_its_own_outputs():
    scenes("in/a.tif", "in/2024/may/b.TIFF", "in/2024/c.png", "in/.hidden/d.tif")
    write("in/envi.bsq", scene(), driver="ENVI")
    gdal.BuildVRT("in/all.vrt", ["in/a.tif"])
    for name in ["a.tif.ovr", "a.tfw", "notes.txt", "unknown.xyz1"]:
        shutil.copy("in/a.tif" if name.endswith("ovr") else __file__, f"in/{name}")
    Path("in/2024/loop").symlink_to("..")
    os.mkfifo("in/pipe.tif")
    assert counts("blur", "in", "--to", "in/out") == (5, 0, 0)
    assert [name for name in outputs("in/out") if not name.endswith(".xml")] == [
        "2024/c.png",
        "2024/may/b.TIFF",
        "a.tif",
        "all.tif",
        "envi.bsq",
        "envi.hdr",
    ]
    assert counts("blur", "in/", "--to", "in/out") == (0, 5, 0)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["in/*/a.tif"], ["x/a.tif", "y/a.tif"]),
        (["in/**/b*.tif"], ["b_QA.tif", "x/deep/b.tif"]),
        (["in/x/a.tif", "in/b_QA.tif", "./in/x/a.tif", "in/a.tfw"], ["a.tif", "b_QA.tif"]),
        (["in", "--exclude", "*_QA.tif", "--exclude", "deep"], ["x/a.tif", "y/a.tif"]),
        (["in", "--exclude", "x/*"], ["b_QA.tif", "y/a.tif"]),
        (["in", "--exclude", "in/y/"], ["b_QA.tif", "x/a.tif", "x/deep/b.tif"]),
        (["in/y", "--extension", "img"], ["a.img", "a.img.aux.xml"]),
        (["in/y", "--format", "COG"], ["a.tif"]),
    ],
    ids=lambda words: " ".join(words),
)
def test_inputs_and_their_outputs(words, expected):
    scenes("in/x/a.tif", "in/y/a.tif", "in/x/deep/b.tif", "in/b_QA.tif")
    batch("blur", *words, "--to", "out")
    assert outputs() == expected


def test_result_that_the_inputs_format_cannot_hold_gets_another():
    scenes("in/a.jpg")
    batch("gradient", "in", "--to", "slopes")
    batch("edges", "in", "--to", "maps")
    assert outputs("maps")[0] == "a.png"
    batch("corners", "in", "--to", "points")
    batch("corners", "in", "--to", "tables", "--extension", ".csv")
    assert [outputs(to) for to in ("slopes", "points", "tables")] == [
        ["a.tif"],
        ["a.gpkg"],
        ["a.csv"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "in/a b.tif\nin/é.tif".encode(),
        '\ufeff# scenes\r\n"in/a b.tif"\r\n\r\n  in/é.tif ,\r\n'.encode(),
        "in/a b.tif\r\nin/é.tif\r\n".encode("utf-16"),
        "in/a b.tif\0in/é.tif\0".encode(),
        "a b.tif\né.tif\n".encode(),
    ],
    ids=["plain", "windows", "utf-16", "print0", "beside the list"],
)
def test_list_as_people_save_it(text):
    scenes("in/a b.tif", "in/é.tif")
    Path("in/list.txt").write_bytes(text)
    batch("blur", "@in/list.txt", "--to", "out")
    assert outputs() == ["a b.tif", "é.tif"]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["in/a.tif", "in/x/a.tif"], "in/a.tif and in/x/a.tif would both become out/a.tif"),
        (["in", "--extension", "tif"], "in/a.png and in/a.tif would both become out/a.tif"),
        (["in/*.jp2"], "in/*.jp2: no file"),
        (["@absent.txt"], "@absent.txt: the list cannot be read"),
        (["@in/a.png"], "no list of names"),
        (["in", "--exclude", "*"], "no image among the inputs"),
        (["in", "--extension", "doc"], "--extension"),
        (["in", "--shard", "4/3"], "--shard 4/3"),
        (["in", "--shard", "2"], "--shard 2"),
        (["in", "--schedule", "fast"], "--schedule fast"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_wrong_call_is_refused_before_any_work(words, fault):
    scenes("in/a.tif", "in/x/a.tif", "in/a.png")
    assert fault in refusal(2, "batch", "blur", *words, "--to", "out")


def test_inputs_are_never_outputs():
    scenes("in/a.tif")
    for source in ["in", "in/a.tif"]:
        assert "input" in refusal(2, "batch", "blur", source, "--to", "./in", "--overwrite")
    scenes("other/a.tif")
    gdal.BuildVRT("other/b.vrt", ["in/a.tif"])
    assert "input" in refusal(2, "batch", "blur", "other", "--to", "in", "--overwrite")


@pytest.mark.parametrize("first", [0, 1])
def test_shards_split_the_list_and_each_has_its_report(first):
    names = [f"in/{number}.tif" for number in range(7)]
    scenes(*names)
    seen = []
    for index in range(first, first + 3):
        batch("blur", "in", "--to", "out", "--shard", f"{index}/3")
        seen.append(list(report(name=f"halotile-report-{index}-of-3.jsonl")))
    assert sorted(map(len, seen)) == [2, 2, 3]
    assert sorted(name for shard in seen for name in shard) == names
    assert counts("blur", "in", "--to", "out") == (0, 7, 0)


def test_dry_run_says_what_it_would_do_and_writes_nothing():
    scenes("in/a.tif")
    assert (
        "would make in/a.tif -> out/a.tif"
        in call("batch", "blur", "in", "--to", "out", "--dry-run").stdout
    )
    assert not Path("out").exists()


def test_odd_names_stay_plain_text():
    scenes("a.tif")
    Path("in").mkdir()
    names = [
        "=cmd|' a'!A1.tif",
        "new\n  line.tif",
        "\x1b[2J\u009b.tif",
        "caf\udce9.tif",
        "[1]*%41.tif",
    ]
    for name in names:
        shutil.copy("a.tif", f"in/{name}")
        Path(f"in/bad {name}").write_text("no image")
    done = call("batch", "blur", "in", "--to", "out")
    assert outputs() == sorted(names)
    assert not set(done.stderr) & set("\x1b\u009b\ufffd")
    assert "\n  line" not in done.stderr
    assert {f"in/{name}".replace("\udce9", "\\xe9") for name in names} < set(report())
    assert counts("blur", "in", "--to", "out", status=1) == (0, 5, 5)
