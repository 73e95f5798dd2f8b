"""File to file: whole processes on a mosaic, its input in the page cache."""

import dataclasses
import importlib.util
import json
import math
import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Command, Row, Setup, output_of, time_disk, time_process

SIGMA = 2
RADIUS = 8

GDAL_OPTIONS = {
    "GTiff": "TILED=YES BLOCKXSIZE=512 BLOCKYSIZE=512 ZLEVEL=1 PREDICTOR=2",
    "COG": "LEVEL=1 PREDICTOR=YES RESAMPLING=AVERAGE",
}
VIPS_LAYOUT = (
    "[tile,tile-width=512,tile-height=512,compression=deflate,level=1,predictor=horizontal,bigtiff]"
)


def make_mosaic(setup: Setup, name: str, size: str, *options: str, bands: str = "1") -> Path:
    path = setup.folder / name
    if not path.exists():
        layout = ["--size", size, "--bands", bands, "--co", "ZLEVEL=1", "--quiet"]
        output_of(["halotile-mosaic", setup.scene, path, *layout, *options])
    return path


def recipes(setup: Setup) -> dict[str, str]:
    """Blur is last, so that its output is still there for its peers' to be compared with."""
    return {
        "edges": "edges",
        "denoise": f"denoise --weight {setup.weight}",
        "blur": f"blur --sigma {SIGMA}",
    }


def halotile(setup: Setup, recipe: str, source: Path, output: Path, *options: str) -> Command:
    return [
        "halotile",
        "run",
        recipe,
        source,
        output,
        "--device",
        setup.device,
        "--quiet",
        *options,
    ]


def difference(ours: Path, theirs: Path, window: str) -> tuple[float, float, float]:
    """The largest and the RMS difference within a window, and the image's range there."""
    result = json.loads(
        output_of(["halotile", "compare", ours, theirs, "--window", window, "--json", "--quiet"])
    )
    return float(result["largest_difference"]), float(result["rmse"]), float(result["range"])


def vips_mask(setup: Setup) -> Path:
    """The same Gaussian for libvips, as precisely as its 32-bit sums allow."""
    bell = [math.exp(-k * k / (2 * SIGMA**2)) for k in range(-RADIUS, RADIUS + 1)]
    taps = [round(30000 * value / sum(bell)) for value in bell]
    path = setup.folder / "gaussian.mat"
    path.write_text(f"{len(taps)} 1 {sum(taps)} 0\n{' '.join(map(str, taps))}\n")
    return path


def blur_peers(setup: Setup, source: Path, output: Path) -> Iterator[tuple[str, Command, float]]:
    """Each with how far its result may lie from halotile's, as a share of the range."""
    for vips in setup.vips:
        if shutil.which(vips):
            name = "lib" + output_of([vips, "--version"]).strip()
            saved = f"{output}{VIPS_LAYOUT}"
            mask = vips_mask(setup)
            yield name, [vips, "convsep", source, saved, mask, "--precision", "integer"], 1e-3
            # Its own default cuts the Gaussian off at a fifth of its height.
            yield f"{name}, 7 taps", [vips, "gaussblur", source, saved, SIGMA], 0.5
    if importlib.util.find_spec("cv2"):
        yield (
            "OpenCV + tifffile",
            [sys.executable, "-m", "bench.opencv_blur", source, output, SIGMA],
            1e-3,
        )


def gdal_times(setup: Setup, source: Path, driver: str) -> list[tuple[str, float, int]]:
    """On all cores. A small cache speeds a copy up, and starves a COG's overviews."""
    if not shutil.which("gdal_translate"):
        return []
    options = f"{GDAL_OPTIONS[driver]} COMPRESS=DEFLATE BIGTIFF=IF_SAFER NUM_THREADS=ALL_CPUS"
    output = setup.folder / "theirs.tif"
    words = f"-q -of {driver} --config GDAL_NUM_THREADS ALL_CPUS".split()
    words += [word for option in options.split() for word in ("-co", option)]
    command: Command = ["gdal_translate", source, output, *words]
    commands = {"gdal_translate": command}
    if driver != "COG":
        commands["gdal_translate, small cache"] = [*command, "--config", "GDAL_CACHEMAX", 256]
    return [(name, *time_process(each, output, setup.runs)) for name, each in commands.items()]


def where_seconds_go(setup: Setup, workload: str, recipe: str, source: Path) -> Iterator[Row]:
    """The parts of the median run, and what the disk alone needs for its output."""
    output = setup.folder / "ours.tif"
    runs = []
    for _ in range(setup.runs):
        output.unlink()
        os.sync()
        start = time.perf_counter()
        report = output_of(halotile(setup, recipe, source, output, "--json"))
        runs.append((time.perf_counter() - start, json.loads(report)["seconds"]))
    whole, seconds = sorted(runs, key=lambda run: run[0])[len(runs) // 2]
    stages = ", ".join(f"{name} {value:.2f}" for name, value in seconds["stages"].items())
    yield Row(workload, "  loading and exiting", whole - seconds["total"])
    yield Row(workload, "  opening and committing", seconds["total"] - seconds["passes"])
    yield Row(workload, "  the pass", seconds["passes"], remark=f"over all threads: {stages}")
    yield Row(workload, "the disk alone", time_disk(setup, output.stat().st_size))


def checked(setup: Setup, workload: str, recipe: str, source: Path, *options: str) -> Row:
    """The same job on the CPU, with libdeflate, checks the pixels and the size of the file."""
    ours, plain = setup.folder / "ours.tif", setup.folder / "theirs.tif"
    timing = time_process(halotile(setup, recipe, source, ours, *options), ours, setup.runs)
    plain.unlink(missing_ok=True)
    level = "LEVEL=1" if "COG" in options else "ZLEVEL=1"
    on_cpu = dataclasses.replace(setup, device="cpu")
    output_of(halotile(on_cpu, recipe, source, plain, *options, "--co", level))
    largest, rms, _ = difference(ours, plain, f"0,0,{setup.side},{setup.side}")
    size = ours.stat().st_size / plain.stat().st_size
    remark, close = f"within {largest:g} of the CPU's", largest <= 1
    if workload == "edges":  # Rounding may tip a pixel over a threshold.
        share = (rms / 255) ** 2
        remark, close = f"{share:.1e} of the pixels differ from the CPU's", share < 1e-5
    remark += f"; {size:.3f} of libdeflate's size"
    return Row(workload, "halotile", *timing, remark, close and size <= 1.05)


def deblurred(setup: Setup, sharp: Path, window: str) -> Row:
    blurred = make_mosaic(setup, "blurred.tif", str(setup.side), "--blur", "1.5")
    ours = setup.folder / "ours.tif"
    command = halotile(setup, "deblur --prior tv --psf gaussian:1.5", blurred, ours)
    timing = time_process(command, ours, setup.runs)
    before, after = (difference(sharp, each, window)[1] for each in (blurred, ours))
    blurred.unlink()
    gain = 20 * math.log10(before / after)
    return Row("deblur", "halotile", *timing, f"gains {gain:.2f} dB", gain > 0)


def time_files(setup: Setup) -> Iterator[Row]:
    source = make_mosaic(setup, "mosaic.tif", str(setup.side))
    ours, theirs = setup.folder / "ours.tif", setup.folder / "theirs.tif"
    # Peers treat the border in their own ways. A few thousand pixels hold every part of the scene.
    inside = min(setup.side - 2 * RADIUS, 4096)
    window = f"{RADIUS},{RADIUS},{inside},{inside}"

    copies = gdal_times(setup, source, "GTiff")
    if setup.device == "gpu":
        yield deblurred(setup, source, window)
        yield from (Row("deblur", *copy, "a mere copy") for copy in copies)
        workload = "denoise to a COG"
        yield checked(setup, workload, recipes(setup)["denoise"], source, "--format", "COG")
        for conversion in gdal_times(setup, source, "COG"):
            yield Row(workload, *conversion, "a mere conversion")
    for workload, recipe in recipes(setup).items():
        yield checked(setup, workload, recipe, source)
        yield from (Row(workload, *copy, "a mere copy") for copy in copies)
        if workload == "denoise" and setup.device == "gpu":
            yield from where_seconds_go(setup, workload, recipe, source)
    if setup.device == "gpu":
        on_cpu = dataclasses.replace(setup, device="cpu")
        command = halotile(on_cpu, recipes(setup)["blur"], source, ours)
        yield Row("blur", "halotile, on the CPU", *time_process(command, ours, setup.runs))

    for name, command, tolerance in blur_peers(setup, source, theirs):
        timing = time_process(command, theirs, setup.runs)
        largest, _, span = difference(ours, theirs, window)
        yield Row(
            "blur",
            name,
            *timing,
            f"within {largest:g} of halotile's",
            largest <= max(1, tolerance * span),
        )
