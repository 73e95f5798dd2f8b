"""Measures `despeckle`, `destripe` and `fill` with no options, each beside its peer.

The damage is simulated, on the middle 512 pixels of each image's first band. The peers are Orfeo
Toolbox's otbcli_Despeckle, the column-median method, and GDAL's gdal_fillnodata.py.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import gamma

from bench.harness import output_of
from bench.quality.cases import Halotile, Pixels

SIDE = 512
PLAIN = ["--co", "COMPRESS=NONE", "--overwrite"]


def speckled(amplitude: Pixels, looks: int) -> Pixels:
    """The intensity."""
    return amplitude**2 * np.random.default_rng(looks).gamma(looks, 1 / looks, amplitude.shape)


def striped(truth: Pixels, gain: float) -> Pixels:
    """Each column's offset has a deviation of 3% of the image's range."""
    random = np.random.default_rng(7)
    offsets = random.normal(0, 0.03 * np.ptp(np.percentile(truth, [0.5, 99.5])), truth.shape[1])
    return truth * random.normal(1, gain, truth.shape[1]) + offsets


def by_column_medians(pixels: Pixels) -> Iterator[Pixels]:
    """Sums the median differences of neighbouring columns, less a trend of several widths."""
    sums = np.cumsum(np.median(np.diff(pixels, axis=1, prepend=pixels[:, :1]), axis=0))
    for width in (2, 4, 8, 16, 32, 64):
        yield pixels - (sums - gaussian_filter1d(sums, width))


def scan_gaps(shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Landsat 7's gaps: one every 32 rows, which widen from 2 to 14 pixels across the image."""
    y, x = np.indices(shape)
    gaps: NDArray[np.bool_] = (y + 0.15 * x) % 32 < 2 + 12 * x / shape[1]
    gaps[:2] = gaps[-2:] = False
    return gaps


def gain(result: Pixels, rival: Pixels, truth: Pixels) -> float:
    return float(10 * np.log10(np.mean((rival - truth) ** 2) / np.mean((result - truth) ** 2)))


class Workbench:
    def __init__(self, halotile: Halotile) -> None:
        self.halotile = halotile
        self.source, self.result = halotile.folder / "in.tif", halotile.folder / "out.tif"

    def give(self, pixels: Pixels) -> None:
        nodata = (42113, "s", 0, "-9999", True)
        tifffile.imwrite(self.source, pixels.astype(np.float32), extratags=[nodata])

    def take(self) -> Pixels:
        pixels: Pixels = tifffile.imread(self.result).astype(np.float64)
        self.result.unlink()
        return pixels

    def load(self, path: Path, band: int = 1) -> Pixels:
        chosen = ["--bands", str(band), "--type", "float32"]
        self.halotile.call("blur", path, self.result, "--sigma", "0", *chosen, *PLAIN)
        pixels = self.take()
        top, left = (max(0, (side - SIDE) // 2) for side in pixels.shape)
        return pixels[top : top + SIDE, left : left + SIDE].clip(1)

    def run(self, operation: str, pixels: Pixels) -> Pixels:
        self.give(pixels)
        self.halotile.call(operation, self.source, self.result, *PLAIN)
        return self.take()

    def frost(self, pixels: Pixels) -> Iterator[Pixels]:
        self.give(pixels)
        for radius in range(1, 6):
            options = ["-filter", "frost", "-filter.frost.rad", str(radius)]
            output_of(["otbcli_Despeckle", "-in", self.source, "-out", self.result, *options])
            yield self.take()

    def over_frost(self, truth: Pixels, looks: int) -> float:
        """Frost's filter gets its best radius, on the intensity or on the amplitude."""
        intensity = speckled(truth, looks)
        mean_amplitude = gamma(looks + 0.5) / gamma(looks) / np.sqrt(looks)
        rivals = [*map(np.sqrt, self.frost(intensity))]
        rivals += self.frost(np.sqrt(intensity) / mean_amplitude)
        result = np.sqrt(self.run("despeckle", intensity))
        return min(gain(result, rival, truth) for rival in rivals)

    def over_medians(self, truth: Pixels, gains: float) -> float:
        damaged = striped(truth, gains)
        result = self.run("destripe", damaged)
        return min(gain(result, rival, truth) for rival in by_column_medians(damaged))

    def over_gdal(self, truth: Pixels) -> float:
        gaps = scan_gaps(truth.shape)
        result = self.run("fill", np.where(gaps, -9999, truth))
        output_of(["gdal_fillnodata.py", "-q", self.source, self.result])
        both = gaps & (result != -9999)
        return gain(result[both], self.take()[both], truth[both])


def main() -> None:
    parser = argparse.ArgumentParser("bench/run repairs", description=__doc__)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = Workbench(Halotile(Path(name), arguments.device))
        columns = ["One look", "Four looks", "Offsets", "Offsets and gains", "Gaps"]
        print("| dB over the peer | " + " | ".join(columns) + " |\n" + "|---" * 6 + "|")
        rows = []
        for path in arguments.images:
            truth = bench.load(path)
            row = [bench.over_frost(truth, looks) for looks in (1, 4)]
            row += [bench.over_medians(truth, gains) for gains in (0, 0.04)]
            row.append(bench.over_gdal(truth))
            print(f"| {path.name} | " + " | ".join(f"{x:.2f}" for x in row) + " |", flush=True)
            rows.append(row)
        print("| Mean | " + " | ".join(f"{x:.2f}" for x in np.mean(rows, axis=0)) + " |")
        for looks in (1, 4):
            flat = speckled(np.full((SIDE, SIDE), 100.0), looks)
            change = bench.run("despeckle", flat).mean() / flat.mean() - 1
            print(f"Looks {looks}: a flat area's mean changes by {change:.2%}.")


if __name__ == "__main__":
    main()
