"""File to file, without peers: how time and memory change with the recipe, layout and size."""

import json
from collections.abc import Iterator

from bench.files import halotile, make_mosaic, recipes
from bench.harness import Command, Row, Setup, output_of, time_process

# A mirrored row repeats itself, so without noise a strip would compress and decode unfairly well.
NOISE = ["--noise", "20"]
STRIPS = ["--co", "TILED=NO", "--co", "BLOCKYSIZE=1"]


def time_restorations(setup: Setup) -> Iterator[Row]:
    """With every value left to the survey. No peer does these out of core."""
    damage = ["--blur", "1.5", "--noise", "100"]
    source = make_mosaic(setup, "damaged.tif", str(setup.side), *damage)
    output = setup.folder / "ours.tif"
    for recipe in [
        "denoise --method tv",
        "denoise --method dct",
        "deblur --prior tv --psf gaussian:1.5",
        "deblur --psf gaussian:1.5",
        "deblur",
    ]:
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


def time_sizes(setup: Setup) -> Iterator[Row]:
    """With the default budget. The largest needs 35 GB of disk."""
    output = setup.folder / "ours.tif"
    recipe = recipes(setup)["denoise" if setup.device == "gpu" else "blur"]
    for side in [10_000, 31_623, 100_000]:
        source = setup.folder / "size.tif"
        output_of(["halotile-mosaic", setup.scene, source, "--size", side, "--bands", 1, "--quiet"])
        seconds, peak = time_process(halotile(setup, recipe, source, output), output, setup.runs)
        remark = f"{seconds / side**2 * 1e9:.2f} ns a pixel"
        yield Row(recipe.split()[0], f"{side**2 / 1e9:.2g} gigapixels", seconds, peak, remark)
        source.unlink()
    output.unlink()


def time_previews(setup: Setup) -> Iterator[Row]:
    source = make_mosaic(setup, "preview.tif", "32768")
    output = setup.folder / "preview.png"
    sweep = ["--sweep", "weight", "100", "200", "400", "--device", setup.device, "--quiet"]
    command: Command = ["halotile", "preview", "denoise", source, output, *sweep]
    yield Row("preview", "halotile", *time_process(command, output, setup.runs))
    source.unlink()
