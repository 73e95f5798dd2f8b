"""Measures `retouch` with no options, on 8-bit photos with simulated damage and without.

The damage is not drawn by the code that trains the network. The peer is a photo editor's "dust and
scratches" filter: the median, wherever a pixel is far from it, at its best settings for each photo.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter, median_filter

from bench.quality.cases import Halotile, Pixels
from bench.quality.repairs import gain

PIXELS_FOR_A_SPECK = 2500
PIXELS_FOR_A_LINE = 30_000


def dusty(truth: Pixels, seed: int) -> Pixels:
    """Specks of 2 to 8 pixels, curved hairs and straight scratches. A quarter are dark."""
    random = np.random.default_rng(seed)
    shape = np.array(truth.shape[:2])
    result = truth.copy()

    def paint(points: Pixels, radius: float) -> None:
        pixels = points.round().astype(int)
        pixels = pixels[((pixels >= 0) & (pixels < shape)).all(axis=1)]
        if not len(pixels):
            return
        low, high = np.maximum(pixels.min(axis=0) - 8, 0), np.minimum(pixels.max(axis=0) + 9, shape)
        away = np.ones(high - low, bool)
        away[tuple((pixels - low).T)] = False
        cover = gaussian_filter((radius + 0.5 - distance_transform_edt(away)).clip(0, 1), 0.5)
        part = result[low[0] : high[0], low[1] : high[1]]
        tone = 15 if random.random() < 0.25 else 250
        part += random.uniform(0.6, 1) * cover[..., None] * (tone - part)

    for _ in range(shape.prod() // PIXELS_FOR_A_SPECK):
        paint(random.uniform(0, shape) + random.normal(0, 0.7, (3, 2)), random.uniform(0.7, 3))
    along = np.linspace(0, 1, 800)[:, None]
    for index in range(shape.prod() // PIXELS_FOR_A_LINE):
        span, bend, twist = random.normal(
            0, [[40], [60], [60]] if index % 2 else [[120], [3], [0]], (3, 2)
        )
        path = along * span + along * (1 - along) * (bend + 2 * (1 - 2 * along) * twist)
        paint(random.uniform(0, shape) + path, random.uniform(0.5, 1.3))
    return result.round()


def by_medians(pixels: Pixels) -> Iterator[Pixels]:
    for side in (3, 5, 7, 9):
        median = median_filter(pixels.astype("uint8"), (side, side, 1))
        distance = np.abs(pixels - median).mean(axis=2, keepdims=True)
        for threshold in (20, 40, 60, 80):
            yield np.where(distance > threshold, median, pixels)


def load_photo(path: Path) -> Pixels:
    return np.atleast_3d(np.asarray(Image.open(path), float))[..., :3]


def retouched(halotile: Halotile, pixels: Pixels) -> Pixels:
    source, result = halotile.folder / "in.png", halotile.folder / "out.png"
    Image.fromarray(pixels.squeeze().astype("uint8")).save(source, compress_level=1)
    halotile.call("retouch", source, result, "--overwrite")
    return load_photo(result)


def main() -> None:
    parser = argparse.ArgumentParser("bench/run dust", description=__doc__)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    print("| dB | Gain | The peer's gain | Undamaged, against the input |\n" + "|---" * 4 + "|")
    rows = []
    with tempfile.TemporaryDirectory() as name:
        halotile = Halotile(Path(name), arguments.device)
        for seed, path in enumerate(arguments.images):
            truth = load_photo(path)
            damaged = dusty(truth, seed)
            change = np.mean((retouched(halotile, truth) - truth) ** 2)
            row = [
                gain(retouched(halotile, damaged), damaged, truth),
                max(gain(rival, damaged, truth) for rival in by_medians(damaged)),
                10 * np.log10(255**2 / change) if change else np.inf,
            ]
            print(f"| {path.name} | " + " | ".join(f"{x:.2f}" for x in row) + " |", flush=True)
            rows.append(row)
    summaries = {"Mean": np.mean(rows, 0), "Median": np.median(rows, 0), "Worst": np.min(rows, 0)}
    for title, summary in summaries.items():
        print(f"| {title} | " + " | ".join(f"{x:.2f}" for x in summary) + " |")


if __name__ == "__main__":
    main()
