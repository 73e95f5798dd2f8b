"""Runs halotile on an X-ray, for its long edges and the corners that lie on them."""

import csv
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from vertebrae.model import Points, Reals

# Bone's own texture is finer than this, and a vertebra's outline is longer.
EDGES = "edges --sigma 4 --min-length 80"
CORNERS = "blur --sigma 4 ! corners --sigma 5 --threshold {} --min-distance 25"
NEAR = 12  # Pixels. Smoothing moves a corner inwards.
SEEDS = 200
# Pillow reads one band of floats, whatever the X-ray's own format and depth.
GREY = ["--bands", "1", "--type", "float32", "--co", "COMPRESS=NONE"]


@dataclass(frozen=True)
class Candidates:
    image: Reals
    edges: Reals
    corners: Points  # The strong corners that lie on an edge.
    seeds: Points  # Those, and the next strongest: a bright marker outshines the corners of bone.


def find_candidates(xray: Path) -> Candidates:
    with tempfile.TemporaryDirectory() as folder:

        def run(recipe: str, name: str, *options: str) -> Path:
            output = Path(folder, name)
            command = ["halotile", "run", "--quiet", *options, "--", recipe, str(xray), str(output)]
            subprocess.run(command, check=True)
            return output

        def corners_above(threshold: float) -> list[tuple[int, int, float]]:
            table = run(CORNERS.format(threshold), f"{threshold}.csv").read_text()
            rows = csv.DictReader(table.splitlines())
            return [(int(row["column"]), int(row["row"]), float(row["response"])) for row in rows]

        edges = np.asarray(Image.open(run(EDGES, "edges.png")))
        image = np.asarray(Image.open(run("blur --sigma 0.5", "grey.tif", *GREY)))
        strong, weak = corners_above(0.1), corners_above(0)
    corners = [
        complex(x, y)
        for x, y, _ in strong
        if edges[max(y - NEAR, 0) : y + NEAR + 1, max(x - NEAR, 0) : x + NEAR + 1].any()
    ]
    more = [complex(x, y) for x, y, _ in sorted(weak, key=lambda corner: -corner[2])[:SEEDS]]
    return Candidates(np.nan_to_num(image), edges, np.array(corners), np.unique(corners + more))
