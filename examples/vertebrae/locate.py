"""Locates vertebrae from candidate corners: proposes bodies, and keeps the best column of them."""

from dataclasses import dataclass

import numpy as np

from vertebrae.fit import Gradient, fit
from vertebrae.model import Model, Points, Reals, across, handedness

# These, and the limits in `follows`, were tuned as docs/spine.md describes.
MIN_WIDTH = 45  # Pixels. The corner recipe keeps corners 25 pixels apart.
TILTS = np.radians(np.arange(-40, 41, 10))
PROPOSALS = 30  # For each width and facing direction.
MIN_SCORE = 0.62  # On the real X-ray, the bodies score 0.67 to 0.81, and a false one 0.59.
MIN_VERTEBRAE = 3


@dataclass(frozen=True)
class Vertebra:
    start: Points  # The mean shape, as the corner placed it.
    outline: Points
    score: float


def propose(model: Model, image: Reals, corners: Points) -> list[Vertebra]:
    """Tries each candidate as each corner of the mean shape, and fits the model to the best."""
    found: list[Vertebra] = []
    width = float(MIN_WIDTH)
    while len(corners) and width < min(image.shape[1] / 1.5, image.shape[0] / MIN_VERTEBRAE):
        gradient = Gradient(image, width)
        for facing in [model, Model(-model.mean.conj(), -model.modes.conj())]:
            quarter = len(facing.mean) // 4
            bodies = width * np.exp(1j * TILTS)[:, None] * facing.mean
            tips = bodies[:, ::quarter, None]
            anchors = tips - 5 * tips / np.abs(tips)  # Smoothing moves a corner inwards.
            poses = (bodies[:, None] - anchors).reshape(-1, 4 * quarter)
            # Four points a side are enough to rank the poses.
            sparse = np.linspace(0, 4 * quarter, 16, endpoint=False).astype(int) + quarter // 8
            scores = gradient.score(corners[:, None, None] + poses[:, sparse])
            best = np.argsort(-scores.max(1))[:PROPOSALS]
            starts = corners[best, None] + poses[scores[best].argmax(1)]
            outlines = fit(facing, gradient, starts)
            found += map(Vertebra, starts, outlines, gradient.score(outlines))
        width *= 1.15
    return found


def follows(upper: Points, lower: Points) -> Reals:
    """Whether each upper shape could be the neighbour of the lower one, with a disc between."""
    ratio = across(upper) / across(lower)
    quarter = len(lower) // 4
    down = 1j * handedness(lower) * (across(upper) + across(lower)) / 2
    step = (lower.mean() - upper.mean(-1)) / down
    endplate = upper[:, 3 * quarter : 2 * quarter - 1 : -1]
    gaps = ((lower[: quarter + 1] - endplate) / down[:, None]).real
    alike = (np.abs(np.log(np.abs(ratio))) < 0.25) & (np.abs(np.angle(ratio)) < 0.45)
    disc = (gaps.min(1) > 0) & (gaps.max(1) < 0.8) & (np.ptp(gaps, axis=1) < 0.33)
    return np.asarray(alike & disc & (np.abs(np.angle(step)) < 0.45))


def best_column(proposals: list[Vertebra]) -> list[Vertebra]:
    """The column with the highest total score, from the top down, or nothing if it is too short."""
    found = [one for one in proposals if one.score > MIN_SCORE]
    found.sort(key=lambda one: one.outline.mean().imag)
    shapes = np.array([one.outline for one in found])

    def worth(column: list[Vertebra]) -> float:
        return sum(one.score - MIN_SCORE for one in column)

    columns: list[list[Vertebra]] = []  # The best that ends at each vertebra.
    for index, one in enumerate(found):
        above = (columns[i] for i in np.flatnonzero(follows(shapes[:index], one.outline)))
        columns.append([*max(above, key=worth, default=[]), one])
    return max((one for one in columns if len(one) >= MIN_VERTEBRAE), key=worth, default=[])
