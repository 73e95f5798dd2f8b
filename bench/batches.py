"""Many files in one process, and what it costs to go on after a stop."""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.harness import Command, Row, Setup, output_of, time_process

# OpenCV chooses no values, so both programs are given these.
SIGMA, LOW, HIGH = 3, 4, 10
SHARE, DISTANCE = 0.05, 10


def make_scenes(setup: Setup, name: str, count: int, *options: str) -> Path:
    """Each has noise of its own."""
    folder = setup.folder / name.split(".")[0]
    folder.mkdir()

    def make(seed: int) -> None:
        words = ["--bands", "1", "--noise", "2", "--seed", str(seed), *options]
        output_of(["halotile-mosaic", setup.scene, folder / f"{seed:04}-{name}", *words])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, range(count)))
    return folder


def time_batches(setup: Setup) -> Iterator[Row]:
    """200 PNGs of 1472 x 1760 and 8 bits, as a set of X-rays is. The programs take turns."""
    sources = make_scenes(setup, "xray.png", 200, "--size", "1472x1760", "--type", "uint8")
    output = setup.folder / "results"
    settings = {"halotile": "cpu"}
    if setup.device == "gpu":
        settings = {"halotile": "cpu,gpu", "halotile, static": "cpu,gpu --schedule static"}
        settings |= {f"halotile, {one}": one for one in ["cpu", "gpu", "gpu:0,gpu:0", "auto"]}
    for workload, recipe, extension in [
        ("edges", f"edges --sigma {SIGMA} --low {LOW} --high {HIGH}", "png"),
        ("corners", f"corners --threshold {SHARE} --min-distance {DISTANCE}", "csv"),
    ]:
        batch: Command = ["halotile", "batch", recipe, sources, "--to", output, "--quiet"]
        commands: dict[str, Command] = {
            name: [*batch, "--extension", extension, "--device", *device.split()]
            for name, device in settings.items()
        }
        if importlib.util.find_spec("cv2"):
            peer = [sys.executable, "-m", "bench.opencv_batch", workload]
            commands["OpenCV"] = [*peer, sources, output]
        rounds = [
            {name: time_process(command, output, 1) for name, command in commands.items()}
            for _ in range(setup.runs)
        ]
        shutil.rmtree(output)
        for name in commands:
            seconds, peaks = zip(*(each[name] for each in rounds), strict=True)
            spread = f"from {min(seconds):.2f} to {max(seconds):.2f} s"
            yield Row(workload, name, statistics.median(seconds), max(peaks), spread)


def time_restarts(setup: Setup) -> Iterator[Row]:
    """A batch's second run, and what is left of a long job that is killed at 80% of its time."""
    sources = make_scenes(setup, "small.tif", 1000, "--size", "256")
    output = setup.folder / "results"
    batch: Command = ["halotile", "batch", "blur", sources, "--to", output, "--quiet"]
    first, peak = time_process(batch, output, setup.runs)
    second, _ = time_process(batch, setup.folder / "nothing", setup.runs)
    yield Row("1000 files", "halotile", first, peak)
    yield Row("1000 files", "halotile, run again", second, agrees=second < first / 10)
    shutil.rmtree(output)

    source = setup.folder / "long.tif"
    damage = ["--bands", "1", "--noise", "500"]
    output_of(["halotile-mosaic", setup.scene, source, "--size", setup.side, *damage])
    for recipe, name in [
        ("denoise --method tv", "out.tif"),
        ("edges", "out.tif"),
        ("corners", "out.csv"),
    ]:
        output = setup.folder / name
        job = [
            "halotile",
            "run",
            recipe,
            str(source),
            str(output),
            "--device",
            setup.device,
            "--quiet",
        ]
        whole, _ = time_process(job, output, setup.runs)
        rests = []
        for _ in range(setup.runs):
            output.unlink()
            with subprocess.Popen(job) as killed:
                time.sleep(0.8 * whole)
                killed.kill()
            rests.append(json.loads(output_of([*job, "--overwrite", "--json"]))["seconds"]["total"])
        rest = statistics.median(rests)
        yield Row(recipe, "halotile", whole)
        yield Row(recipe, "halotile, killed at 80%", rest, agrees=rest < 0.4 * whole)
