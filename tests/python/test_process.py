"""Living in a Python process: threads, Ctrl-C, callbacks, and another user of GDAL."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import CAMERA, SCENE, read, scene

import halotile

# It would take many minutes, in tiles of a fraction of a second.
ENDLESS = {"weight": 9, "iterations": 200, "tile": 16, "device": "cpu"}
LARGE = np.broadcast_to(np.arange(8000, dtype="uint8"), (8000, 8000))


def test_progress_is_heard_in_the_callers_thread_and_reaches_the_end():
    heard = []
    halotile.blur(
        CAMERA, "out.tif", progress=lambda *news: heard.append((*news, threading.get_ident()))
    )
    assert heard[-1] == ("processing", 1, threading.get_ident())


def test_other_threads_run_meanwhile_and_a_callbacks_error_stops_the_job():
    shares = []

    def give_up(phase, share):
        shares.append(share)  # This is Python, while the job runs.
        if len(shares) == 3:
            raise ValueError("--overwrite", 1, 2)

    with pytest.raises(ValueError, match="--overwrite', 1, 2"):
        halotile.denoise(LARGE, progress=give_up, **ENDLESS)
    assert 0 < shares[0] < shares[1] < shares[2] < 1
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("halotile")]


def test_ctrl_c_is_a_keyboard_interrupt_and_leaves_no_output():
    program = f"""
import signal, halotile
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
try:
    halotile.denoise({str(SCENE)!r}, "out.tif", progress=lambda *_: print(flush=True), **{ENDLESS})
except KeyboardInterrupt:
    print("stopped", halotile.blur([[3, 3], [3, 3]]).sum())
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, text=True
    ) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGINT)
        assert job.stdout.read().split() == ["stopped", "12"]
    assert job.returncode == 0
    assert not Path("out.tif").exists()


def test_threads_may_call_at_once():
    with ThreadPoolExecutor(6) as threads:
        results = list(threads.map(lambda w: halotile.denoise(scene(), weight=w), [5, 9] * 6))
    for weight, result in zip([5, 9] * 6, results, strict=True):
        np.testing.assert_array_equal(result, halotile.denoise(scene(), weight=weight))


def test_rasterio_goes_on_as_before():
    rasterio = pytest.importorskip("rasterio")
    with rasterio.Env(GDAL_CACHEMAX=123 * 2**20), rasterio.open(SCENE) as before:
        halotile.blur(SCENE, "out.tif", memory="64M")
        assert rasterio.env.get_gdal_config("GDAL_CACHEMAX") == 123 * 2**20
        with rasterio.open("out.tif") as after:
            assert (after.crs, after.transform) == (before.crs, before.transform)
        np.testing.assert_array_equal(halotile.blur(before.read(masked=True)), read("out.tif"))
        part = halotile.blur(before.read(), window=rasterio.windows.Window(3, 4, 50, 60))
        np.testing.assert_array_equal(part, read("out.tif")[:, 4:64, 3:53])
