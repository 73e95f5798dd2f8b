"""File to file: whole processes on a mosaic, its input in the page cache."""

import importlib.util
import json
import math
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Command, Row, Setup, output_of, time_process

SIGMA = 2
RADIUS = 8

# A mirrored row repeats itself, so without noise a strip would compress and decode unfairly well.
NOISE = ["--noise", "20"]
STRIPS = ["--co", "TILED=NO", "--co", "BLOCKYSIZE=1"]
GDAL_OPTIONS = (
    "TILED=YES BLOCKXSIZE=512 BLOCKYSIZE=512 COMPRESS=DEFLATE ZLEVEL=1 PREDICTOR=2 "
    "BIGTIFF=IF_SAFER NUM_THREADS=ALL_CPUS"
)
GDAL_LAYOUT = [word for option in GDAL_OPTIONS.split() for word in ("-co", option)]
VIPS_LAYOUT = (
    "[tile,tile-width=512,tile-height=512,compression=deflate,level=1,predictor=horizontal,bigtiff]"
)


def make_mosaic(setup: Setup, name: str, size: str, *options: str) -> Path:
    path = setup.folder / name
    if not path.exists():
        layout = ["--size", size, "--bands", "1", "--co", "ZLEVEL=1", "--quiet"]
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


def time_files(setup: Setup) -> Iterator[Row]:
    source = make_mosaic(setup, "mosaic.tif", str(setup.side))
    ours, theirs = setup.folder / "ours.tif", setup.folder / "theirs.tif"
    # Peers treat the border in their own ways. A few thousand pixels hold every part of the scene.
    inside = min(setup.side - 2 * RADIUS, 4096)
    window = f"{RADIUS},{RADIUS},{inside},{inside}"

    # GDAL decodes and encodes on all cores, with whichever size of cache suits it best.
    copy = None
    if shutil.which("gdal_translate"):
        threaded = [
            "gdal_translate",
            "-q",
            "--config",
            "GDAL_NUM_THREADS",
            "ALL_CPUS",
            *GDAL_LAYOUT,
        ]
        copy = min(
            time_process(
                [*threaded, "--config", "GDAL_CACHEMAX", cache, source, theirs], theirs, setup.runs
            )
            for cache in ["5%", "256"]
        )

    for workload, recipe in recipes(setup).items():
        timing = time_process(halotile(setup, recipe, source, ours), ours, setup.runs)
        # The same job on the CPU, with libdeflate, checks the pixels and the size of the file.
        theirs.unlink(missing_ok=True)
        plain = ["--device", "cpu", "--co", "ZLEVEL=1", "--quiet"]
        output_of(["halotile", "run", recipe, source, theirs, *plain])
        largest, rms, _ = difference(ours, theirs, f"0,0,{setup.side},{setup.side}")
        size = ours.stat().st_size / theirs.stat().st_size
        remark, close = f"within {largest:g} of the CPU's", largest <= 1
        if workload == "edges":  # Rounding may tip a pixel over a threshold.
            share = (rms / 255) ** 2
            remark, close = f"{share:.1e} of the pixels differ from the CPU's", share < 1e-5
        remark += f"; {size:.3f} of libdeflate's size"
        yield Row(workload, "halotile", *timing, remark, close and size <= 1.05)
        if copy:
            yield Row(workload, "gdal_translate, a mere copy", *copy)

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


def time_restorations(setup: Setup) -> Iterator[Row]:
    """With every value left to the survey. No peer does these out of core."""
    damage = ["--blur", "1.5", "--noise", "100"]
    source = make_mosaic(setup, "damaged.tif", str(setup.side), *damage)
    output = setup.folder / "ours.tif"
    for recipe in ["denoise", "denoise --method dct", "deblur --psf gaussian:1.5", "deblur"]:
        command = halotile(setup, recipe, source, output)
        timing = time_process(command, output, setup.runs)
        yield Row("automatic", recipe, *timing, gpu_times(setup, command))
    source.unlink()


def gpu_times(setup: Setup, command: Command) -> str:
    if setup.device != "gpu":
        return ""
    busy = json.loads(output_of([*command, "--overwrite", "--json"]))["seconds"]["gpu"]
    return ", ".join(f"{key} {1000 * value:.0f} ms" for key, value in busy.items())


def time_layouts(setup: Setup) -> Iterator[Row]:
    """The same jobs from strips and without compression, and what a GPU did meanwhile."""
    output = setup.folder / "ours.tif"
    raw = ["--co", "COMPRESS=NONE"]
    layouts = [("tiles", [], []), ("strips", STRIPS, []), ("uncompressed", raw, raw)]
    for name, stored, written in layouts:
        source = make_mosaic(setup, "layout.tif", str(setup.side), *NOISE, *stored)
        for workload, recipe in recipes(setup).items():
            command = halotile(setup, recipe, source, output, *written)
            timing = time_process(command, output, setup.runs)
            program = "halotile" if name == "tiles" else f"halotile, {name}"
            yield Row(workload, program, *timing, gpu_times(setup, command))
        source.unlink()


def time_shapes(setup: Setup) -> Iterator[Row]:
    """The time per pixel and the memory under a small budget, as the image grows and widens."""
    output = setup.folder / "ours.tif"
    shapes = [
        (8192, 8192, []),
        (32768, 32768, []),
        (32768, 32768, STRIPS),
        (500_000, 2048, []),
        (500_000, 2048, STRIPS),
    ]
    for width, height, layout in shapes:
        source = make_mosaic(setup, "shape.tif", f"{width}x{height}", *NOISE, *layout)
        name = f"{width} x {height}, {'strips' if layout else 'tiles'}"
        for workload, recipe in recipes(setup).items():
            command = halotile(setup, recipe, source, output, "--memory", "256M")
            seconds, peak = time_process(command, output, setup.runs)
            remark = f"{seconds / (width * height) * 1e9:.1f} ns a pixel"
            bounded = setup.device != "cpu" or peak <= 256 * 2**20
            yield Row(f"{workload}, 256M", name, seconds, peak, remark, bounded)
        source.unlink()
