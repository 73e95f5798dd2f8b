"""`deblur` on a shaken image: its estimate, and its pass beside that of `denoise`."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.denoising import ROOT
from bench.files import halotile
from bench.harness import Row, Setup, output_of

PSF_SIDE = 31


def save_shake(path: Path) -> None:
    time = np.linspace(-1, 1, 2000)
    half = PSF_SIDE / 2
    down, along = (half - 1) * time, (half - 1) * np.sin(3 * time**2 + time)
    taps = np.histogram2d(down, along, PSF_SIDE, [[-half, half]] * 2)[0]
    np.savetxt(path, taps / taps.sum())


def time_shakes(setup: Setup) -> Iterator[Row]:
    """The times are those of the jobs' summaries. The colour image is a photo, in linear light."""
    psf, sharp, output = (setup.folder / name for name in ("psf.txt", "sharp.tif", "out.tif"))
    save_shake(psf)

    shaken = setup.folder / "shaken.tif"

    def median(part: str, recipe: str) -> float:
        command = halotile(setup, recipe, shaken, output, "--overwrite", "--json")
        summaries = (json.loads(output_of(command)) for _ in range(setup.runs))
        return float(statistics.median(each["seconds"][part] for each in summaries))

    size = "8192" if setup.device == "gpu" else "4032x3024"
    for name, bands, colours, network, light in [
        ("one band", "4", "MINISBLACK", "measured", "stored"),
        ("colour", "3,2,1", "RGB", "photo", "linear"),
    ]:
        options = ["--size", size, "--bands", bands, "--quiet", "--overwrite"]
        output_of(["halotile-mosaic", ROOT / "datasets/L7_ETMs.tif", sharp, *options])
        options = ["--co", f"PHOTOMETRIC={colours}", "--type", "uint8", "--overwrite"]
        output_of(halotile(setup, f"convolve --kernel '{psf}'", sharp, shaken, *options))
        yield Row(f"estimate, {name}", "halotile", median("survey", "deblur"), remark=size)
        told, workload = f"deblur --psf '{psf}' --noise 2 --light {light}", f"pass, {name}"
        yield Row(workload, "halotile", median("passes", told), remark=size)
        yield Row(workload, "--prior tv", median("passes", f"{told} --prior tv"))
        yield Row(workload, "denoise", median("passes", f"denoise --network {network} --noise 2"))
