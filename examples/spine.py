#!/usr/bin/env python3
"""The first stage of vertebra segmentation: an X-ray's long outlines, and the corners on them.

It prints each such corner's column and row, and draws them on the outlines.
"""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

# Bone's own texture is finer than this, and a vertebra's outline is longer.
EDGES = "edges --sigma 4 --min-length 80"
CORNERS = "blur --sigma 4 ! corners --sigma 5 --threshold 0.1 --min-distance 25"
NEAR = 12  # Pixels. Smoothing moves a corner inwards.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xray", type=Path)
    parser.add_argument("picture", type=Path, help="the PNG to draw")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        edges, corners = Path(name, "edges.png"), Path(name, "corners.csv")
        for recipe, output in [(EDGES, edges), (CORNERS, corners)]:
            command = ["halotile", "run", "--quiet", "--", recipe, arguments.xray, output]
            subprocess.run(command, check=True)
        outlines = np.asarray(Image.open(edges))
        rows = list(csv.DictReader(corners.read_text().splitlines()))

    picture = Image.fromarray(outlines).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for x, y in ((int(row["column"]), int(row["row"])) for row in rows):
        if outlines[max(y - NEAR, 0) : y + NEAR + 1, max(x - NEAR, 0) : x + NEAR + 1].any():
            pen.ellipse((x - 9, y - 9, x + 9, y + 9), outline="orange", width=3)
            print(x, y)
    picture.save(arguments.picture)


if __name__ == "__main__":
    main()
