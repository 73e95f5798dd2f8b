"""Damaged images with a known truth, and halotile's results on them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import tifffile
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve
from skimage.io import imsave
from skimage.metrics import structural_similarity

from bench.harness import output_of

Pixels = npt.NDArray[np.float64]


@dataclass(frozen=True)
class Psf:
    name: str
    option: str
    taps: Pixels


def box(side: int) -> Psf:
    return Psf(f"box {side}", f"box:{side}", np.full((side, side), 1 / side**2))


def gaussian(sigma: float) -> Psf:
    radius = round(4 * sigma)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return Psf(f"Gaussian {sigma}", f"gaussian:{sigma}", np.outer(bell, bell) / bell.sum() ** 2)


def from_file(path: Path) -> Psf:
    taps = np.loadtxt(path)
    return Psf(path.stem, str(path.resolve()), taps / taps.sum())


NO_BLUR = box(1)


@dataclass(frozen=True)
class Scene:
    """One band, in units of its range."""

    name: str
    pixels: Pixels


def load_scene(path: Path, folder: Path) -> Scene:
    copy = folder / "scene.tif"
    plain = ["--bands", "1", "--co", "COMPRESS=NONE", "--overwrite", "--quiet"]
    output_of(["halotile", "blur", path, copy, "--sigma", "0", *plain])
    pixels = tifffile.imread(copy)
    low, high = (0, 255) if pixels.dtype == np.uint8 else np.percentile(pixels, [0.5, 99.5])
    return Scene(path.stem, (pixels.astype(np.float64) - low) / (high - low))


@dataclass(frozen=True)
class Case:
    truth: Pixels
    damaged: Pixels

    def psnr(self, result: Pixels) -> float:
        return float(-10 * np.log10(np.mean((result - self.truth) ** 2)))

    def score(self, result: Pixels) -> str:
        ssim = structural_similarity(self.truth, result.astype(np.float64), data_range=1)
        return f"{self.psnr(result):.2f} / {ssim:.3f}"


def damage(scene: Scene, psf: Psf, noise: float = 0, grain: float = 0, impulses: float = 0) -> Case:
    """Blurred first and cropped afterwards, so that the borders are real."""
    blurred = fftconvolve(scene.pixels, psf.taps, "valid")
    top, left = ((side - 1) // 2 for side in psf.taps.shape)
    random = np.random.default_rng(0)
    draw = gaussian_filter(random.normal(size=blurred.shape), grain)
    damaged = blurred + noise * draw / draw.std()
    hit = random.random(blurred.shape) < impulses
    damaged[hit] = random.integers(0, 2, hit.sum())
    return Case(scene.pixels[top : top + blurred.shape[0], left : left + blurred.shape[1]], damaged)


@dataclass(frozen=True)
class Halotile:
    folder: Path
    device: str

    def write(self, name: str, pixels: Pixels) -> Path:
        tifffile.imwrite(self.folder / name, pixels.astype(np.float32))
        return self.folder / name

    def call(self, *words: str | Path | int) -> Any:
        return json.loads(output_of(["halotile", *words, "--device", self.device, "--json"]))

    def run(self, recipe: str, case: Case, *options: str | int) -> tuple[Pixels, Any]:
        """The result, and the job's summary."""
        source, output = self.write("in.tif", case.damaged), self.folder / "out.tif"
        plain = ["--co", "COMPRESS=NONE", "--overwrite"]
        summary = self.call("run", recipe, source, output, *plain, *options)
        return tifffile.imread(output).astype(np.float64), summary

    def run_on_png(self, recipe: str, case: Case) -> tuple[Pixels, Any]:
        source, output = self.folder / "in.png", self.folder / "out.tif"
        imsave(source, (case.damaged * 255).round().astype(np.uint8), check_contrast=False)
        summary = self.call("run", recipe, source, output, "--overwrite")
        return tifffile.imread(output) / 255, summary

    def restore(self, recipe: str, case: Case) -> Pixels:
        return self.run(recipe, case)[0]

    def best(self, recipe: str, case: Case) -> Pixels:
        """The result at the strength that `tune` finds."""
        source, truth = self.write("in.tif", case.damaged), self.write("truth.tif", case.truth)
        return self.restore(self.call("tune", recipe, source, "--truth", truth)["recipe"], case)
