"""A job that is stopped goes on from its journal, to the pixels of one that never was."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from batches import outputs
from osgeo import gdal
from support import (
    CAMERA,
    PROGRAM,
    SANITIZED,
    call,
    halotile,
    mosaic,
    overviews,
    read,
    refusal,
    valid,
)

JOURNAL = Path(".out.tif.halotile/journal")
# On one thread, with many small blocks, so that a second or so has several checkpoints.
SLOWLY = ["--device", "cpu", "--threads", 1]
SMALL_BLOCKS = ["--co", "BLOCKXSIZE=128", "--co", "BLOCKYSIZE=128"]


def slow_size(side, recipe=""):
    """A sanitized program is slow enough on a quarter of the pixels, in a long strip of tiles.

    The edges of so small an image would stay in memory, though, and have no checkpoint.
    """
    return f"{2 * side}x{side // 8}" if SANITIZED and not recipe.endswith("edges") else side


def write_slow_image(name, size, *options):
    mosaic(CAMERA, name, size, "--bands", "1,1,1", "--co", "COMPRESS=NONE", *options)


def start(*words):
    return subprocess.Popen([PROGRAM, *map(str, words)], stderr=subprocess.PIPE, text=True)


def stop_after_a_checkpoint(words, number=signal.SIGKILL, journal=JOURNAL, last_pass=0):
    job = start(*words)
    while not journal.exists() or not any(
        line[17:].startswith(f"{last_pass} ") for line in journal.read_text().splitlines(True)
    ):
        assert job.poll() is None, "it ended before its first checkpoint"
        time.sleep(0.005)
    job.send_signal(number)
    message = job.communicate(timeout=60)[1]
    assert not Path(journal.parent.name[1:].removesuffix(".halotile")).exists()
    return message


def resumed_tiles(summary):
    return [each["resumed_tiles"] for each in summary["plan"]["passes"]]


def expect_as_undisturbed(words, output="out.tif"):
    assert not Path(f".{output}.halotile").exists()
    name = f"calm-{output}"
    halotile(*[name if word == output else word for word in words], "--threads=2")
    if output.endswith((".csv", ".fgb")):
        assert Path(output).read_bytes() == Path(name).read_bytes()
        return
    np.testing.assert_array_equal(read(output), read(name))
    np.testing.assert_array_equal(valid(output), valid(name))
    np.testing.assert_equal(overviews(output), overviews(name))


@pytest.mark.parametrize(
    ("recipe", "output", "options", "last_pass"),
    [
        ("median --size 9", "out.tif", [*SMALL_BLOCKS, "--mask", "in.tif", "--tile", 100], 0),
        (
            "median --size 9",
            "out.tif",
            ["--co", "TILED=NO", "--co", "INTERLEAVE=BAND", "--tile", 64],
            0,
        ),
        ("median --size 9", "out.png", ["--tile", 64], 0),
        ("median --size 9", "out.tif", ["--format=COG", "--co=BLOCKSIZE=128", "--mask=in.tif"], 0),
        ("median --size 9 ! edges", "out.tif", ["--scratch", "scratch"], 0),
        ("median --size 9 ! corners", "out.csv", [], 0),
        ("median --size 9 ! edges", "out.fgb", [], 0),
        ("deblur --psf box:3 --weight 2 --iterations 4", "out.tif", ["--tile", 200], 0),
        ("edges ! median --size 9 ! median --size 9", "out.tif", [], 1),
    ],
    ids=["masked", "strips", "png", "cog", "edges", "points", "lines", "feathered", "second pass"],
)
def test_killed_job_goes_on(recipe, output, options, last_pass):
    write_slow_image("in.tif", slow_size(2000, recipe))
    Path("scratch").mkdir()
    words = ["run", recipe, "in.tif", output, *options]
    journal = Path(f".{output}.halotile/journal")
    stop_after_a_checkpoint([*words, *SLOWLY], journal=journal, last_pass=last_pass)
    summary = halotile(*words, "--memory", "300M")
    assert resumed_tiles(summary)[last_pass] > 0
    assert summary["seconds"]["survey"] == 0
    expect_as_undisturbed(words, output)
    assert list(Path("scratch").iterdir()) == []


def test_cog_that_fails_at_its_commit_keeps_its_blocks():
    """By then they have been moved, if the file system can do that."""
    write_slow_image("in.tif", slow_size(2500))
    words = ["median", "in.tif", "out.tif", "--size=9", "--format=COG", "--co=COMPRESS=NONE"]
    job = start(*words, *SLOWLY)
    while not JOURNAL.exists():
        assert job.poll() is None, "it ended before its first checkpoint"
        time.sleep(0.005)
    Path("out.tif").touch(exist_ok=False)
    assert "it exists already" in job.communicate(timeout=60)[1]
    Path("out.tif").unlink()
    (plan,) = halotile(*words)["plan"]["passes"]
    assert plan["resumed_tiles"] == plan["tiles"]
    expect_as_undisturbed(words)


@pytest.fixture
def long_job():
    mosaic(CAMERA, "in.tif", slow_size(2048))
    return ["median", "in.tif", "out.tif", "--size", 9, "--bands", "1,1,1", *SMALL_BLOCKS]


def test_sigterm_keeps_all_that_is_done(long_job):
    message = stop_after_a_checkpoint([*long_job, *SLOWLY], signal.SIGTERM)
    assert message == "halotile: interrupted; the same command goes on from here\n"
    assert resumed_tiles(halotile(*long_job))[0] > 0
    expect_as_undisturbed(long_job)


def test_full_disk_keeps_all_that_is_done(long_job):
    room = 2_750_000 if SANITIZED else 11_000_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    words = [*long_job, "--co", "COMPRESS=NONE", "--tile", 128]
    done = call(*words, *SLOWLY, preexec_fn=limit)
    assert (done.returncode, "waits in ./.out.tif.halotile" in done.stderr) == (1, True)
    assert resumed_tiles(halotile(*words)) == [room // (128 * 128 * 3)]
    expect_as_undisturbed(words)


def test_file_written_past_the_cache_goes_on_after_a_kill_and_a_full_disk():
    """That begins at 64 MiB, and the file has 200."""
    mosaic(CAMERA, "in.tif", 5120, "--bands", 1, "--co", "COMPRESS=NONE")
    words = ["median", "in.tif", "out.tif", "--size=7", "--type=float64", "--co=COMPRESS=NONE"]
    staging = JOURNAL.with_name("staging.tif")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000_001, 150_000_001))

    job = start(*words, *SLOWLY)
    while not (JOURNAL.exists() and staging.stat().st_size > 100e6):
        assert job.poll() is None, "it ended before it could be killed"
        time.sleep(0.002)
    job.kill()
    job.communicate()
    done = call(*words, *SLOWLY, preexec_fn=limit)
    assert done.returncode == 1
    assert "out.tif: cannot be written: File too large" in done.stderr
    assert resumed_tiles(halotile(*words))[0] > 0
    expect_as_undisturbed(words)


def tear(path, keep):
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[: int(len(data) * keep)])


@pytest.mark.parametrize(
    "harm",
    [
        lambda: tear(JOURNAL, 0.98),
        lambda: tear(JOURNAL, 0.1),
        lambda: tear(".out.tif.halotile/staging.tif", 0.3),
        lambda: Path(".out.tif.halotile/staging.tif").unlink(),
    ],
    ids=["torn line", "torn start", "short file", "no file"],
)
def test_what_a_power_cut_leaves_is_not_trusted(long_job, harm):
    stop_after_a_checkpoint([*long_job, *SLOWLY])
    harm()
    halotile(*long_job)
    expect_as_undisturbed(long_job)


@pytest.mark.parametrize("change", ["source", "recipe"])
def test_changed_job_starts_afresh(long_job, change):
    gdal.Translate("in.vrt", "in.tif")
    words = ["in.vrt" if word == "in.tif" else word for word in long_job]
    stop_after_a_checkpoint([*words, *SLOWLY])
    if change == "source":
        os.utime("in.tif")
    else:
        words[4] = 3
    summary = halotile(*words)
    assert resumed_tiles(summary) == [0]
    assert "starts afresh" in summary["warnings"][0]


def test_journal_outlasts_a_refusal_and_a_later_version_is_refused(long_job):
    stop_after_a_checkpoint([*long_job, *SLOWLY])
    assert "give --memory" in refusal(1, *long_job, "--memory", "20M")
    JOURNAL.write_text(JOURNAL.read_text().replace("journal 1", "journal 2"))
    assert "a newer halotile began it" in refusal(1, *long_job)
    assert JOURNAL.exists()


def test_batch_that_is_killed_again_and_again_ends_as_an_undisturbed_one():
    Path("in").mkdir()
    for number in range(12):
        size = slow_size(2600 if number == 5 else 500 + number)
        mosaic(CAMERA, f"in/{number:02}.{'png' if number % 4 == 0 else 'tif'}", size)
    words = ["batch", "median --size 9 ! edges", "in", "--device", "cpu", "--to"]
    began = time.monotonic()
    halotile(*words, "calm")
    seconds = time.monotonic() - began

    moments = random.Random(1)
    for _ in range(20):
        job = start(*words, "out")
        time.sleep(seconds * moments.uniform(0.02, 0.4))
        job.kill()
        job.communicate()
        for path in [*Path("out").glob("[0-9]*.tif"), *Path("out").glob("[0-9]*.png")]:
            np.testing.assert_array_equal(read(path), read(f"calm/{path.name}"))
    assert halotile(*words, "out")["failed"] == 0
    assert outputs() == outputs("calm")


@pytest.mark.parametrize(
    ("recipe", "output", "options"),
    [
        ("median --size 9", "out.tif", [*SMALL_BLOCKS, "--tile", 100]),
        ("median --size 9", "out.tif", ["--co", "COMPRESS=NONE"]),
        ("median --size 9", "out.png", ["--tile", 64]),
        ("median --size 9 ! edges", "out.tif", []),
        ("median --size 9 ! corners", "out.csv", []),
        ("median --size 9 ! deblur --psf box:3 --weight 2 --iterations 2 ! blur", "out.tif", []),
    ],
    ids=["deflated", "plain", "staged", "edges", "points", "store"],
)
def test_work_that_was_damaged_while_it_waited_is_done_again(recipe, output, options):
    write_slow_image("in.tif", slow_size(2000, recipe))
    words = ["run", recipe, "in.tif", output, *options]
    journal = Path(f".{output}.halotile/journal")
    stop_after_a_checkpoint([*words, *SLOWLY], journal=journal)
    for path in journal.parent.glob("st*"):
        data = np.fromfile(path, "uint8")
        data[np.flatnonzero(data)[::50]] ^= 0x10
        data.tofile(path)
    halotile(*words)
    expect_as_undisturbed(words, output)


@pytest.mark.parametrize("name", ["in.tif", "in.vrt"])
@pytest.mark.parametrize("how", ["in place", "with its time", "renamed"])
def test_input_that_is_rewritten_during_a_job_fails_it(name, how):
    write_slow_image("in.tif", slow_size(2000))
    write_slow_image("next.tif", slow_size(2000), "--noise", 9)
    gdal.Translate("in.vrt", "in.tif")
    job = start("median", name, "out.tif", "--size", 9, *SLOWLY)
    while not JOURNAL.exists():
        assert job.poll() is None, "it ended before its first checkpoint"
        time.sleep(0.005)
    job.send_signal(signal.SIGSTOP)
    before = Path("in.tif").stat()
    if how == "renamed":
        Path("next.tif").replace("in.tif")
    else:
        with Path("in.tif").open("r+b") as file:
            file.write(Path("next.tif").read_bytes())
    if how == "with its time":
        os.utime("in.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    job.send_signal(signal.SIGCONT)
    assert "in.tif: it changed while it was being read" in job.communicate(timeout=60)[1]
    assert job.returncode == 1
    assert not Path("out.tif").exists()
    assert not JOURNAL.parent.exists()
