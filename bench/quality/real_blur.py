"""Measures `deblur` with no options on real shakes, on defocus and motion, and on sharp images.

SETS has the folders levin (from datasets/ in github.com/csdwren/SelfDeblur) and Kodak24 (from
testsets/ in github.com/cszn/FFDNet).
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import tifffile
from skimage.color import rgb2gray
from skimage.io import imread

from bench.quality.blind import path_of
from bench.quality.cases import NO_BLUR, Case, Halotile, Pixels, Psf, Scene, damage, gaussian
from bench.quality.noise import LANDSAT

NOISE = 0.01
REACH = 12  # The largest shift that is tried, in pixels.
HARM = 0.2  # Decibels.

Scores = tuple[float, float, float]  # Of the input, with no options, and with the true PSF.


def shifted_psnr(result: Pixels, truth: Pixels) -> float:
    """No estimate can tell where the blur's centre was, so the best whole-pixel shift counts."""
    inner = truth[REACH:-REACH, REACH:-REACH]
    windows = np.lib.stride_tricks.sliding_window_view(result, inner.shape)
    least = min(np.mean((window - inner) ** 2) for row in windows for window in row)
    return float(-10 * np.log10(least))


def disk(radius: float) -> Psf:
    side = 2 * int(radius + 1) + 1
    points = (np.arange(16 * side) + 0.5) / 16 - side / 2
    taps = (np.hypot(points, points[:, None]) <= radius).reshape(side, 16, side, 16).mean((1, 3))
    return Psf("disk", f"disk:{radius}", taps / taps.sum())


def grey(path: Path) -> Scene:
    pixels = imread(path) / 255
    return Scene(path.stem, rgb2gray(pixels[..., :3]) if pixels.ndim == 3 else pixels)


def levin(halotile: Halotile, folder: Path) -> Iterator[Scores]:
    for path in sorted(folder.glob("im*_img.png")):
        image, kernel, _ = path.stem.split("_")
        case = Case(grey(folder / f"gt/{image}.png").pixels, grey(path).pixels)
        taps, told = grey(folder / f"gt/{kernel}.png").pixels, halotile.folder / "psf.txt"
        best = 0.0
        for turned in (taps, taps[::-1, ::-1]):  # Some of the set's kernels are upside down.
            np.savetxt(told, turned)
            result = halotile.run_on_png(f"deblur --psf {told}", case)[0]
            best = max(best, shifted_psnr(result, case.truth))
        ours = halotile.run_on_png("deblur", case)[0]
        yield shifted_psnr(case.damaged, case.truth), shifted_psnr(ours, case.truth), best


def simulated(
    halotile: Halotile, scenes: list[Scene], psf_for: Callable[[int], Psf], recipe: str = "deblur"
) -> Iterator[Scores]:
    for index, scene in enumerate(scenes):
        psf = psf_for(index)
        case = damage(scene, psf, NOISE)
        ours = halotile.restore(recipe, case)
        told = case.damaged
        if psf is not NO_BLUR:
            told = halotile.restore(f"deblur --psf {psf.option}", case)
        before, after, best = (shifted_psnr(x, case.truth) for x in (case.damaged, ours, told))
        yield before, after, best


def print_row(name: str, rows: Iterator[Scores]) -> None:
    before, after, told = np.transpose(list(rows))
    gain, most = after - before, np.mean(told - before)
    cells = [
        f"{name} ({len(gain)})",
        *(f"{np.mean(x):.2f}" for x in (before, after)),
        *([f"{np.mean(told):.2f}", f"{np.mean(gain) / most:.0%}"] if most > 0 else ["", ""]),
        f"{np.min(gain):+.2f}",
        str(np.sum(gain < -HARM)),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("bench/run blur", description=__doc__)
    parser.add_argument("sets", type=Path, metavar="SETS")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()

    kodak = map(grey, sorted((arguments.sets / "Kodak24").glob("*.png")))
    photos = [Scene(scene.name, scene.pixels[80:432, 80:432]) for scene in kodak]
    samples = Path(str(files("skimage") / "data"))
    textures = [grey(samples / f"{n}.png") for n in ["brick", "grass", "gravel", "text", "page"]]
    blurs: dict[str, Callable[[int], Psf]] = {
        "disks": lambda i: disk(2 + 2 * (i % 6)),
        "motion": lambda i: path_of(7 + 5 * (i % 6), 53 * i % 180),
        "Gaussians": lambda i: gaussian(1 + i % 4 / 2),
        "no blur": lambda _: NO_BLUR,
    }
    with tempfile.TemporaryDirectory() as name:
        halotile = Halotile(Path(name), arguments.device)
        bands = np.moveaxis(tifffile.imread(LANDSAT).astype(np.float64), 2, 0)
        scenes = [Scene("L7", band / np.ptp(np.percentile(band, [0.5, 99.5]))) for band in bands]

        print("| Images | Input | `deblur` | True PSF | Share of the gain | Worst | Harmed |")
        print("|---" * 7 + "|")
        print_row("Levin's captures", levin(halotile, arguments.sets / "levin"))
        for kind, images in [("Photos", photos), ("Landsat", scenes), ("Textures", textures)]:
            for blur, psf_for in blurs.items():
                print_row(f"{kind}, {blur}", simulated(halotile, images, psf_for))
        for blur in ["disks", "motion", "Gaussians"]:
            rows = simulated(halotile, photos, blurs[blur], "denoise ! deblur")
            print_row(f"Photos, {blur}, by `denoise ! deblur`", rows)


if __name__ == "__main__":
    main()
