#!/usr/bin/env python3
"""Finds the cuts in a sequence of frames, or the most similar of several sequences.

A sequence is a folder of images, in the order of their names.
"""

import argparse
import csv
import subprocess
from pathlib import Path

import numpy as np
import numpy.typing as npt

Index = npt.NDArray[np.float64]

# Values that are given stay the same from frame to frame. With one threshold, no long edge comes
# and goes with a single pixel.
RECIPE = "edges --sigma 1.4 --low 20 --high 20"
CUT = 6  # Times the usual change from one frame to the next.


def frames_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in {".png", ".jpg", ".tif"})


def index_of(folder: Path) -> Index:
    """A row of seven logarithms for each frame. Their signs flip within a shot, and are dropped."""
    command = ["halotile", "moments", "--recipe", RECIPE, "--", *map(str, frames_of(folder))]
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    hu = [[float(row[f"hu{i}"]) for i in range(1, 8)] for row in csv.DictReader(table.splitlines())]
    index: Index = np.log10(np.maximum(np.abs(hu), 1e-300))
    return index


def cuts_in(index: Index) -> list[int]:
    """The first frame of each new shot. A cut moves most invariants, and motion only a few."""
    steps = np.abs(np.diff(index, axis=0))
    usual = np.maximum(np.median(steps, axis=0), 1e-3)
    return [int(frame) + 1 for frame in np.flatnonzero(np.median(steps / usual, axis=1) > CUT)]


def warped_distance(one: Index, other: Index) -> float:
    """By dynamic time warping, so that the same footage matches at any speed."""
    cost = np.full((len(one) + 1, len(other) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(one), len(other)):
        best = min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
        cost[i + 1, j + 1] = best + np.linalg.norm(one[i] - other[j])
    return float(cost[-1, -1] / (len(one) + len(other)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path)
    parser.add_argument("others", type=Path, nargs="*", help="to rank; with none, finds cuts")
    arguments = parser.parse_args()

    index = index_of(arguments.sequence)
    if not arguments.others:
        frames = frames_of(arguments.sequence)
        for frame in cuts_in(index):
            print(frames[frame])
    ranked = sorted((warped_distance(index, index_of(path)), path) for path in arguments.others)
    for distance, path in ranked:
        print(f"{distance:.3f} {path}")


if __name__ == "__main__":
    main()
