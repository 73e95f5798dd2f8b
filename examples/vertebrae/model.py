"""The shape model: the mean of the aligned landmarks, and their main modes of variation."""

import math
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

Points = npt.NDArray[np.complex128]
Reals = npt.NDArray[np.float64]

MIN_POINTS = 64  # Sparser landmarks are interpolated, so that the fit samples each side well.
VARIANCE_KEPT = 0.99


@dataclass(frozen=True)
class Model:
    mean: Points  # Centred, upright, clockwise on the screen, and 1 wide.
    modes: Points  # One to a row, each as long as its standard deviation.


def across(shapes: Points) -> Points:
    """The vector from the middle of a shape's first corner's wall to that of the other wall."""
    corners = shapes[..., :: shapes.shape[-1] // 4]
    return np.asarray(corners @ np.array([-0.5, 0.5, 0.5, -0.5]))


def handedness(shapes: Points) -> Reals:
    """1 for a shape that runs clockwise on the screen, -1 for its mirror image, 0 for a line."""
    return np.asarray(np.sign((shapes.conj() * np.roll(shapes, -1, -1)).imag.sum(-1)))


def learn(shapes: Points) -> Model:
    """Aligns the shapes by Procrustes analysis, and takes their principal components."""
    count = shapes.shape[1]
    steps = np.linspace(0, count, count * math.ceil(MIN_POINTS / count), endpoint=False)
    shapes = np.array([np.interp(steps, np.arange(count), one, period=count) for one in shapes])
    shapes = np.where(handedness(shapes)[:, None] > 0, shapes, -shapes.conj())
    shapes -= shapes.mean(1, keepdims=True)
    mean = shapes[0]
    for _ in range(5):
        mean = mean / across(mean)
        shapes *= (np.vdot(mean, mean) / (shapes @ mean.conj()))[:, None]
        mean = shapes.mean(0)
    _, spread, axes = np.linalg.svd((shapes - mean).view(float), full_matrices=False)
    kept = np.searchsorted(np.cumsum(spread**2), VARIANCE_KEPT * np.sum(spread**2)) + 1
    modes = axes[:kept] * spread[:kept, None] / np.sqrt(max(len(shapes) - 1, 1))
    return Model(mean, np.ascontiguousarray(modes).view(complex))
