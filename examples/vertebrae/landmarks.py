"""Reads and writes outlines as CSV, one point to a row. Fitted outlines are valid landmarks."""

import csv
import math
from pathlib import Path

import numpy as np

from vertebrae.model import Points, handedness

COLUMNS = ["vertebra", "x", "y"]
SAMPLE = Path(__file__).with_name("landmarks.csv")  # Model-labelled, from a formula.


def read_landmarks(path: Path) -> Points:
    """Returns one shape to a row, or raises a ValueError that says what is wrong with the file."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text; save it as 'CSV UTF-8'") from None
    table = enumerate(([cell.strip() for cell in row] for row in csv.reader(lines)), 1)
    rows = [(line, row) for line, row in table if any(row)]
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if any(header.count(column) != 1 for column in COLUMNS):
        raise ValueError(
            "the first row must name the columns vertebra, x and y, with commas between them, "
            f"but it is {','.join(header)!r}"
        )
    shapes: dict[str, list[complex]] = {}
    for line, row in rows[1:]:
        if len(row) <= max(map(header.index, COLUMNS)) or any(row[len(header) :]):
            raise ValueError(f"line {line} has {len(row)} values, but the header has {len(header)}")
        name, x, y = (row[header.index(column)] for column in COLUMNS)
        try:
            point = complex(float(x), float(y))
        except ValueError:
            point = math.nan
        if not np.isfinite(point):
            raise ValueError(f"line {line}: x and y must be numbers like 12.5, not {x!r} and {y!r}")
        if not name:
            raise ValueError(f"line {line} names no vertebra")
        shapes.setdefault(name, []).append(point)
    if len(shapes) < 2:
        raise ValueError(f"a model needs at least 2 vertebrae, but the file has {len(shapes)}")
    first, count = next((name, len(points)) for name, points in shapes.items())
    for name, points in shapes.items():
        if len(points) % 4:
            raise ValueError(f"vertebra {name} has {len(points)} points, not a multiple of 4")
        if len(points) != count:
            raise ValueError(f"vertebra {name} has {len(points)} points, but {first} has {count}")
        corners = np.array(points[:: count // 4])
        turns = {float(handedness(np.delete(corners, corner))) for corner in range(4)}
        if turns not in ({1}, {-1}):
            raise ValueError(f"the points of vertebra {name} do not go round four corners in order")
        down = corners[2:].sum() - corners[:2].sum()
        if down.imag < abs(down) / 2:
            raise ValueError(
                f"vertebra {name} must start along its upper side, with y growing down"
            )
    return np.array(list(shapes.values()))


def write_outlines(path: Path, outlines: list[Points]) -> None:
    rows = [f"{n},{p.real:.2f},{p.imag:.2f}" for n, one in enumerate(outlines, 1) for p in one]
    path.write_text("\n".join([",".join(COLUMNS), *rows, ""]))
