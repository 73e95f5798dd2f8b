"""Scores `denoise` with no options on public test sets, beside other methods.

SETS has the folders BSD68, Set12 and Kodak24 (from testsets/ in github.com/cszn/FFDNet), and
Real_ccnoise_denoised_part (from github.com/csjunxu/MCWNNM-ICCV2017).
"""

import argparse
import io
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.restoration import denoise_nl_means, estimate_sigma

from bench.quality.cases import Halotile, Pixels

LANDSAT = Path(__file__).resolve().parents[2] / "datasets/L7_ETMs.tif"
Method = Callable[["Damaged"], Pixels]


@dataclass(frozen=True)
class Damaged:
    truth: Pixels
    pixels: Pixels
    suffix: str = ".tif"  # A .tif holds floats. The others hold bytes.
    encoded: bytes = b""

    def rmse(self, result: Pixels) -> float:
        return float(np.sqrt(np.mean((result - self.truth) ** 2)))

    def psnr(self, result: Pixels) -> float:
        return float(20 * np.log10(255 / max(self.rmse(result), 255e-5)))

    def gain(self, result: Pixels) -> float:
        return self.psnr(result) - self.psnr(self.pixels)


def read(path: Path | io.BytesIO) -> Pixels:
    return np.asarray(Image.open(path), np.float64)


def noise(shape: tuple[int, ...], level: float, grain: float = 0, seed: int = 0) -> Pixels:
    white = np.random.default_rng(seed).normal(size=shape)
    smooth = gaussian_filter(white, (grain, grain, 0)[: len(shape)], mode="wrap")
    scaled: Pixels = level * smooth / smooth.std()
    return scaled


def saved(truth: Pixels, pixels: Pixels, quality: int | None = None) -> Damaged:
    """As a PNG, or as a JPEG of that quality."""
    file = io.BytesIO()
    picture = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
    picture.save(file, "JPEG" if quality else "PNG", quality=quality)
    return Damaged(truth, read(file), ".jpg" if quality else ".png", file.getvalue())


def halotile_with(halotile: Halotile, *options: str) -> Method:
    def denoise(case: Damaged) -> Pixels:
        source, output = halotile.folder / f"in{case.suffix}", halotile.folder / "out.tif"
        if case.encoded:
            source.write_bytes(case.encoded)
        else:
            layout = "contig" if case.pixels.ndim == 3 else None
            floats = case.pixels.astype(np.float32)
            tifffile.imwrite(source, floats, photometric="minisblack", planarconfig=layout)
        plain = ["--co", "COMPRESS=NONE", "--co", "INTERLEAVE=PIXEL", "--overwrite", "--quiet"]
        halotile.call("denoise", source, output, *options, *plain)
        return np.asarray(tifffile.imread(output), np.float64)

    return denoise


def non_local_means(case: Damaged) -> Pixels:
    """OpenCV's with its defaults for bytes, and scikit-image's with its own estimate for floats."""
    if case.encoded:
        stored = case.pixels.astype(np.uint8)
        if stored.ndim == 2:
            return np.asarray(cv2.fastNlMeansDenoising(stored), np.float64)
        return np.asarray(cv2.fastNlMeansDenoisingColored(stored[..., ::-1]), np.float64)[..., ::-1]
    bands = np.moveaxis(np.atleast_3d(case.pixels), 2, 0)
    sigmas = [estimate_sigma(band) for band in bands]
    results = [
        denoise_nl_means(x, 5, 6, 0.8 * s, sigma=s) for x, s in zip(bands, sigmas, strict=True)
    ]
    return np.dstack(results).reshape(case.pixels.shape)


def cube() -> Pixels:
    """200 bands. Each is a smoothly changing mixture of the Landsat scene's six."""
    random = np.random.default_rng(0)
    mixtures = np.abs(gaussian_filter(random.normal(size=(6, 200)), (0, 8)))
    bands: Pixels = tifffile.imread(LANDSAT)[:256, :256] @ (mixtures / mixtures.sum(0))
    return bands


def with_margin(case: Damaged, method: Method) -> Pixels:
    """The picture's part of the result, when smooth paper surrounds it."""
    height, width = case.pixels.shape[:2]
    page = 235 + noise((height + 200, width + 200, *case.pixels.shape[2:]), 0.7)
    page[100:-100, 100:-100] = case.pixels
    return method(saved(page, page) if case.encoded else Damaged(page, page))[100:-100, 100:-100]


def rows(sets: Path, halotile: Halotile, methods: list[Method]) -> Iterator[list[str]]:
    def pictures(folder: str) -> list[Pixels]:
        return [read(path) for path in sorted((sets / folder).iterdir())]

    def noisy(clean: list[Pixels], level: float, grain: float = 0) -> list[Damaged]:
        return [Damaged(x, x + noise(x.shape, level, grain, i)) for i, x in enumerate(clean)]

    def row(
        name: str,
        cases: list[Damaged],
        score: Callable[[Damaged, Pixels], float] = Damaged.psnr,
        of_all: Callable[[list[float]], float] = np.mean,
    ) -> list[str]:
        return [name, *(f"{of_all([score(c, m(c)) for c in cases]):.2f}" for m in methods)]

    shots = sorted((sets / "Real_ccnoise_denoised_part").glob("*_real.png"))
    means = [path.with_name(path.name.replace("_real", "_mean")) for path in shots]
    yield row("CC15", [saved(read(a), read(b)) for a, b in zip(means, shots, strict=True)])
    yield row("BSD68, white noise of 25", noisy(pictures("BSD68"), 25))
    set12, kodak = pictures("Set12"), pictures("Kodak24")
    yield row("Set12, noise of 13 with grain 1", noisy(set12, 13, 1))
    for name, bands in (("grey", 1), ("coloured", 3)):
        grainy = [saved(x, x + noise((*x.shape[:2], bands), 10, 1.5)) for x in kodak]
        yield row(f"Kodak, {name} noise of 10 with grain 1.5: gain", grainy, Damaged.gain)
    yield row("Kodak as JPEG of quality 10: gain", [saved(x, x, 10) for x in kodak], Damaged.gain)
    yield row("Kodak, clean: the worst", [saved(x, x) for x in kodak], of_all=min)

    scans = noisy(set12, 12, 0.6)
    for name, cases in (("float", scans), ("PNG", [saved(c.truth, c.pixels) for c in scans])):
        losses = [[c.psnr(m(c)) - c.psnr(with_margin(c, m)) for c in cases] for m in methods]
        yield [f"Set12, noise of 12, {name}: loss from a margin"] + [
            f"{np.mean(each):.2f}" for each in losses
        ]

    inland = tifffile.imread(LANDSAT)[100:260, 100:260].astype(np.float64)
    for level in (0, 2, 5, 10):
        yield row(f"Landsat, inland, noise of {level}: RMSE", noisy([inland], level), Damaged.rmse)
    yield row("Cube of 200 bands, noise of 10: gain", noisy([cube()], 10), Damaged.gain)

    random = np.random.default_rng(0)
    counted = [Damaged(x, np.asarray(2 * random.poisson(x / 2), np.float64)) for x in set12]
    yield row("Set12, a photon for every 2 levels", counted)
    told = halotile_with(halotile, "--shot", "2", "--grain", "0")
    yield ["The same with `--shot 2`", "", f"{np.mean([c.psnr(told(c)) for c in counted]):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser("bench/run noise", description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--alone", action="store_true", help="leave out the other methods")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        halotile = Halotile(Path(folder), arguments.device)
        methods = {"Input": lambda case: case.pixels, "`denoise`": halotile_with(halotile)}
        if not arguments.alone:
            for name in ("tv", "dct"):
                methods[f"`{name}`"] = halotile_with(halotile, "--method", name)
            methods["Non-local means"] = non_local_means
        print(f"| Test | {' | '.join(methods)} |\n{'|---' * (1 + len(methods))}|")
        for cells in rows(arguments.sets, halotile, list(methods.values())):
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
