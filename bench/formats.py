"""The kinds of file that users have, each beside gdal_translate's copy to the same format."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.denoising import ROOT
from bench.files import GDAL_OPTIONS, halotile
from bench.harness import Command, Row, Setup, output_of, time_process

TIFF = f"{GDAL_OPTIONS['GTiff']} COMPRESS=DEFLATE BIGTIFF=IF_SAFER NUM_THREADS=ALL_CPUS"
JPEG = "QUALITY=95"
# As a band of Sentinel-2 is stored.
JPEG_2000 = "QUALITY=100 REVERSIBLE=YES BLOCKXSIZE=1024 BLOCKYSIZE=1024 RESOLUTIONS=5"
PHOTOS = 300


@dataclass(frozen=True)
class Workload:
    name: str
    size: str
    source: str  # The input's name, and its creation options.
    output: str

    @property
    def is_photo(self) -> bool:
        return ".jpg" in self.source or ".png" in self.source


WORKLOADS = [
    Workload("JPEG 2000 to TIFF", "10980", f"in.jp2 {JPEG_2000}", f"out.tif {TIFF}"),
    Workload("JPEG 2000", "10980", f"in.jp2 {JPEG_2000}", f"out.jp2 {JPEG_2000}"),
    Workload("JPEG", "11648x8736", f"in.jpg {JPEG}", f"out.jpg {JPEG}"),
    Workload("PNG", "6000x4000", "in.png", "out.png"),
    *(
        Workload(
            f"{codec}, {layout}", "21960", f"in.tif COMPRESS={codec} {tiled}", f"out.tif {TIFF}"
        )
        for codec in ("DEFLATE", "LZW")
        for layout, tiled in [("tiles", "PREDICTOR=2 TILED=YES"), ("strips", "PREDICTOR=2")]
    ),
]


def translate(source: Path, output: Path, options: list[str], is_photo: bool) -> Command:
    """A photo gets no sidecar, and so has no place on the map."""
    settings = {"GDAL_NUM_THREADS": "ALL_CPUS", "GDAL_PAM_ENABLED": "NO" if is_photo else "YES"}
    words = [word for setting in settings.items() for word in ("--config", *setting)]
    words += [word for option in options for word in ("-co", option)]
    return ["gdal_translate", "-q", source, output, *words]


def make_input(setup: Setup, workload: Workload, seed: int = 1) -> Path:
    name, *options = workload.source.split()
    plain, path = setup.folder / "plain.tif", setup.folder / name
    scene: Command = [setup.scene, plain, "--bands", "1", "--noise", "20"]
    if workload.is_photo:
        scene = [ROOT / "datasets/L7_ETMs.tif", plain, "--bands", "3,2,1", "--noise", "3"]
    quickly = ["--co", "COMPRESS=NONE", "--quiet", "--overwrite"]
    output_of(["halotile-mosaic", *scene, "--size", workload.size, "--seed", seed, *quickly])
    output_of(translate(plain, path, options, workload.is_photo))
    plain.unlink()
    return path


def time_formats(setup: Setup) -> Iterator[Row]:
    """`denoise` on a GPU, and `blur` on the CPU. The size is that of an unchanged copy."""
    recipe = "denoise" if setup.device == "gpu" else "blur --sigma 1"
    for workload in WORKLOADS:
        source = make_input(setup, workload)
        name, *options = workload.output.split()
        output = setup.folder / name
        ours = time_process(halotile(setup, recipe, source, output), output, setup.runs)
        output_of(halotile(setup, "blur --sigma 0", source, output, "--overwrite"))
        size = output.stat().st_size
        copy = translate(source, output, options, workload.is_photo)
        theirs = time_process(copy, output, setup.runs)
        share = size / output.stat().st_size
        yield Row(workload.name, "halotile", *ours, f"{share:.3f} of its size", share <= 1.05)
        yield Row(workload.name, "gdal_translate", *theirs)
        source.unlink()
        output.unlink()


def time_photo_batch(setup: Setup) -> Iterator[Row]:
    """JPEGs of 12 megapixels. The peer copies as many at a time as there are cores."""
    photo = make_input(setup, Workload("", "4032x3024", f"in.jpg {JPEG}", ""))
    sources, output = setup.folder / "photos", setup.folder / "results"
    sources.mkdir()
    count = PHOTOS if setup.device == "gpu" else PHOTOS // 10
    for index in range(count):
        shutil.copy(photo, sources / f"{index:03}.jpg")
    recipe = "denoise" if setup.device == "gpu" else "blur --sigma 1"
    batch: Command = ["halotile", "batch", recipe, sources, "--to", output, "--quiet"]
    yield Row(f"{count} JPEGs", "halotile", *time_process(batch, output, setup.runs))
    each = f'gdal_translate -q -co {JPEG} "$0/{{}}" "$1/{{}}"'
    script = f'mkdir "$1" && ls "$0" | xargs -P {os.cpu_count()} -I {{}} {each}'
    copies: Command = ["sh", "-c", script, sources, output]
    yield Row(f"{count} JPEGs", "gdal_translate", *time_process(copies, output, setup.runs))
    shutil.rmtree(sources)
    shutil.rmtree(output)
