#!/usr/bin/env python3
"""Outlines the vertebral bodies in a side view of the neck. This is an example, not a medical tool.

It prints each candidate corner's column and row, and draws the edges, corners and outlines.
"""

import argparse
import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from vertebrae.candidates import Candidates, find_candidates
from vertebrae.landmarks import SAMPLE, read_landmarks, write_outlines
from vertebrae.locate import MIN_VERTEBRAE, MIN_WIDTH, best_column, propose
from vertebrae.model import Points, learn


def draw(found: Candidates, outlines: list[Points]) -> Image.Image:
    grey = (found.image - found.image.min()) * 220 / (np.ptp(found.image) or 1)
    picture = Image.fromarray(np.where(found.edges, 255, grey).astype(np.uint8)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for x, y in zip(found.corners.real, found.corners.imag, strict=True):
        pen.ellipse((x - 9, y - 9, x + 9, y + 9), outline="orange", width=3)
    for outline in outlines:
        pen.line([(round(p.real), round(p.imag)) for p in [*outline, outline[0]]], "cyan", width=3)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xray", type=Path)
    parser.add_argument("picture", type=Path, help="the PNG to draw")
    parser.add_argument("--outlines", type=Path, metavar="CSV", help="write the outlines' points")
    parser.add_argument(
        "--landmarks", type=Path, metavar="CSV", default=SAMPLE, help="learn from these shapes"
    )
    arguments = parser.parse_args()

    try:
        model = learn(read_landmarks(arguments.landmarks))
    except (ValueError, csv.Error) as error:
        sys.exit(f"spine.py: {arguments.landmarks}: {error}")
    found = find_candidates(arguments.xray)
    for corner in found.corners:
        print(int(corner.real), int(corner.imag))
    outlines = [
        vertebra.outline for vertebra in best_column(propose(model, found.image, found.seeds))
    ]
    draw(found, outlines).save(arguments.picture)
    if arguments.outlines:
        write_outlines(arguments.outlines, outlines)
    if not outlines:
        print(
            f"spine.py: found no spine in {arguments.xray}: it needs an upright column of at least "
            f"{MIN_VERTEBRAE} bright vertebrae, each at least {MIN_WIDTH} pixels wide",
            file=sys.stderr,
        )
        sys.exit(1 if arguments.outlines else 0)  # The corners alone are still a result.


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)  # halotile has printed the cause.
    except OSError as failure:
        sys.exit(f"spine.py: {failure}")
