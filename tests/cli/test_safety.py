"""Nothing is lost: a job that fails says why, and leaves the folder as it found it."""

import os
import resource
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import CAMERA, PROGRAM, SCENE, call, halotile, mosaic, read, refusal, scene, write


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["--sigma", "-1"], "--sigma -1: give a number from 0 to 1000"),
        (["--sigma", "1001"], "from 0 to 1000"),
        (["--radius", "3"], "--radius is not one of its options"),
        (["extra.tif"], "extra.tif is one word too many"),
        (["--tile", "15"], "--tile 15: give a whole number from 16"),
        (["--threads", "0"], "--threads 0"),
        (["--halo", "x"], "--halo x"),
        (["--memory", "lots"], "--memory lots"),
        (["--device", "tpu"], "--device tpu"),
        (["--type", "int4"], "--type int4"),
        (["--bands", "2"], "has no band 2"),
        (["--window", "0,0,513,1"], "within the 512 x 512 pixels"),
        (["--window", "1,2,3"], "X,Y,W,H"),
        (["--nodata", "zero"], "--nodata zero"),
        (["--format", "VRT"], "--format VRT"),
        (["--co", "COMPRESS"], "KEY=VALUE"),
        (["--co", "COMPRESS=BEST"], "--co COMPRESS=BEST"),
        (["--co", "TILE=YES"], "--co TILE=YES"),
        (["--co", "BLOCKXSIZE=100"], "multiples of 16"),
        (["--co", "PREDICTOR=3"], "PREDICTOR=2"),
        (["--co", "APPEND_SUBDATASET=YES"], "cannot be added to"),
        (["--scratch", "absent"], "--scratch absent"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_wrong_option_is_named_in_one_line(words, fault):
    message = refusal(2, "blur", CAMERA, "out.tif", *words)
    assert fault in message
    assert message.count("\n") == 1


def test_wrong_command_is_named():
    assert "smudge is no command" in refusal(2, "smudge", CAMERA, "out.tif")
    assert "a command is missing" in refusal(2)
    assert "OUT is required" in refusal(2, "blur", CAMERA)
    assert "3 values, but the image has 1 band" in refusal(
        2, "denoise", CAMERA, "out.tif", "--weight", "1,2,3"
    )
    assert "extension" in refusal(2, "blur", CAMERA, "out.unknown")


def test_input_that_is_no_image_is_named():
    Path("notes.tif").write_text("These are not pixels.")
    assert "absent.tif: cannot be opened: No such file" in refusal(
        1, "blur", "absent.tif", "out.tif"
    )
    assert "notes.tif: cannot be opened: it is in no image format" in refusal(
        1, "blur", "notes.tif", "out.tif"
    )
    assert "its folder absent does not exist" in refusal(1, "blur", CAMERA, "absent/out.tif")


def test_gpu_that_is_not_there_is_an_error():
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "--device cpu" in refusal(1, "blur", CAMERA, "out.tif", "--device", "gpu", env=hidden)


def test_odd_names_stay_text():
    name = "a\x1b[2J'\udcff.tif"
    Path(name).write_bytes(CAMERA.read_bytes())
    assert halotile("blur", name, "x" * 250 + ".tif")["input"] == "a\x1b[2J'\ufffd.tif"
    assert "a\\x1b[2J" in refusal(1, "blur", CAMERA, name)


def test_existing_output_is_replaced_only_on_request():
    Path("out.tif").write_text("precious")
    assert "--overwrite" in refusal(1, "blur", CAMERA, "out.tif")
    refusal(1, "blur", "absent.tif", "out.tif", "--overwrite")
    assert Path("out.tif").read_text() == "precious"
    halotile("blur", CAMERA, "out.tif", "--overwrite")
    assert read("out.tif").shape == (1, 512, 512)


def test_overwriting_removes_stale_sidecars():
    write("out.tif", scene(), "TFW=YES")
    earlier = gdal.Open("out.tif")
    earlier.BuildOverviews("NEAREST", [2])
    earlier.GetRasterBand(1).ComputeStatistics(False)
    del earlier
    assert len(list(Path().iterdir())) == 4
    halotile("blur", CAMERA, "out.tif", "--overwrite")
    assert [path.name for path in Path().iterdir()] == ["out.tif"]


def test_output_that_is_an_input_by_any_name_is_refused():
    original = Path(write("in.tif", scene())).read_bytes()
    Path("soft.tif").symlink_to("in.tif")
    Path("hard.tif").hardlink_to("in.tif")
    gdal.BuildVRT("inner.vrt", ["in.tif"])
    gdal.BuildVRT("outer.vrt", ["inner.vrt"])
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("in.tif")
    for words in [
        ["in.tif", "./in.tif"],
        ["in.tif", "soft.tif"],
        ["soft.tif", "hard.tif"],
        ["outer.vrt", "in.tif"],
        ["GTIFF_DIR:1:in.tif", "in.tif"],
        ["DERIVED_SUBDATASET:LOGAMPLITUDE:in.tif", "in.tif"],
        ["vrt://in.tif?bands=1", "in.tif"],
        ["/vsizip/in.zip/in.tif", "in.zip", "--format", "GTiff"],
        [write("other.tif", scene()), "in.tif", "--mask", "in.tif"],
    ]:
        assert "the output is the input" in refusal(2, "blur", *words, "--overwrite")
    assert Path("in.tif").read_bytes() == original


def test_sidecar_of_the_input_is_never_replaced():
    write("scene.dat", scene(), driver="ENVI")
    assert "scene.hdr" in refusal(
        2, "blur", "scene.dat", "scene.bin", "--format", "ENVI", "--overwrite"
    )


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    "output", [["out.tif"], ["out.png"], ["out.tif", "--format", "COG"]], ids=" ".join
)
@pytest.mark.parametrize("limit", [100, 30_000])
def test_failed_write_is_reported(output, limit):
    message = refusal(1, "blur", CAMERA, *output, preexec_fn=limit_files_to(limit))
    assert f"{output[0]}: cannot be written: File too large" in message


@pytest.fixture
def small_disk(monkeypatch):
    """Makes a disk of 600 KiB the current folder."""
    disk = Path("disk").resolve()
    disk.mkdir()
    if call("-t", "tmpfs", "-o", "size=600k", "tmpfs", disk, program="mount").returncode != 0:
        pytest.skip("mounting a small disk needs root")
    monkeypatch.chdir(disk)
    yield
    monkeypatch.chdir(disk.parent)
    call(disk, program="umount")


@pytest.mark.parametrize(
    "output",
    [
        ["out.tif", "--type", "float32"],
        ["out.png", "--bands", "1,2,3", "--type", "uint16", "--window", "0,0,349,260"],
        ["out.tif", "--format", "COG", "--bands", "1,2", "--type", "float32"],
    ],
    ids=" ".join,
)
def test_full_disk_is_reported(small_disk, output):
    assert "No space left on device" in refusal(1, "blur", SCENE, *output)


def test_job_that_plainly_cannot_fit_the_disk_says_so_first():
    band = '<VRTRasterBand dataType="Float64" band="1"/>'
    Path("in.vrt").write_text(
        f'<VRTDataset rasterXSize="9000000" rasterYSize="9000000">{band}</VRTDataset>'
    )
    options = ["--co", "COMPRESS=NONE", "--memory", "1T"]
    assert "out.tif needs at least 589 TiB of disk" in refusal(
        1, "blur", "in.vrt", "out.tif", *options
    )


def start_long_job(*options):
    mosaic(CAMERA, "in.tif", 4096)
    words = ["denoise", "in.tif", "out.tif", "--weight", "9", "--device", "cpu", *options]
    job = subprocess.Popen(
        [PROGRAM, *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path(".out.tif.halotile/staging.tif").exists():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.01)
    return job


MANY_TILES = ["--iterations", "100", "--tile", "16"]
ONE_TILE = ["--iterations", "10000", "--tile", "4096"]


@pytest.mark.parametrize(
    ("number", "options"),
    [(signal.SIGINT, MANY_TILES), (signal.SIGTERM, MANY_TILES), (signal.SIGINT, ONE_TILE)],
)
def test_signal_ends_the_job_and_leaves_at_most_its_journal(number, options):
    job = start_long_job(*options)
    time.sleep(0.5)
    job.send_signal(number)
    message = job.communicate(timeout=60)[1]
    assert "halotile: interrupted" in message
    assert job.returncode == 128 + number
    kept = [".out.tif.halotile"] if "goes on from here" in message else []
    assert sorted(path.name for path in Path().iterdir()) == [*kept, "in.tif"]


def test_output_has_one_writer_and_a_killed_one_is_cleared_away():
    job = start_long_job(*MANY_TILES)
    try:
        assert "another halotile is writing it" in refusal(1, "blur", CAMERA, "out.tif")
    finally:
        job.kill()
        job.communicate()
    assert not Path("out.tif").exists()
    halotile("blur", CAMERA, "out.tif", "--sigma", 0)
    np.testing.assert_array_equal(read("out.tif"), read(CAMERA))
    assert sorted(path.name for path in Path().iterdir()) == ["in.tif", "out.tif"]


def test_sidecar_that_may_be_another_images_is_left_alone():
    for name in ["scene.NTF", "scene.RPB", "scene.png"]:
        Path(name).write_text("precious")
    halotile("blur", CAMERA, "scene.png", "--overwrite")
    assert Path("scene.RPB").read_text() == "precious"
