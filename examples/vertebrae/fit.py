"""Fits the shape model to one vertebra, as an active shape model (Cootes and Taylor)."""

import numpy as np
from PIL import Image
from scipy import ndimage

from vertebrae.model import Model, Points, Reals, across, handedness

# These were chosen on the X-ray in docs/spine.md. Lengths are fractions of the vertebra's width.
BLUR = 0.02
REACHES = np.linspace(0.16, 0.03, 10)  # How far each iteration searches along a normal.
STIFFNESS = 0.02  # The assumed error of an edge point, which weighs the model against the image.


def normals(shapes: Points) -> Points:
    """Unit vectors that point into each shape."""
    along = np.roll(shapes, -1, -1) - np.roll(shapes, 1, -1)
    return np.asarray(1j * handedness(shapes)[..., None] * along / (np.abs(along) + 1e-12))


class Gradient:
    """An image's gradient at the scale of one vertebra width, divided by the local contrast."""

    def __init__(self, image: Reals, width: float) -> None:
        self.shrink = max(round(width * BLUR / 1.2), 1)
        small = np.asarray(Image.fromarray(image).reduce(self.shrink))
        dx, dy = (
            ndimage.gaussian_filter(small, width * BLUR / self.shrink, order)
            for order in [(0, 1), (1, 0)]
        )
        power = dx**2 + dy**2
        usual = ndimage.uniform_filter(np.sqrt(power), round(width / self.shrink))
        self.field = (dx + 1j * dy) / np.sqrt(power + usual**2 + 1e-20)

    def towards(self, points: Points, directions: Points) -> Reals:
        """How clearly the image brightens in each direction, from -1 to 1."""
        at = (np.array([points.imag, points.real]) + 0.5) / self.shrink - 0.5
        gradient = ndimage.map_coordinates(self.field, at, order=1)
        return np.asarray((gradient * directions.conj()).real)

    def score(self, shapes: Points) -> Reals:
        """How well edges support each shape. The weakest side counts extra, as a body has four."""
        support = self.towards(shapes, normals(shapes))
        sides = support.reshape(*shapes.shape[:-1], 4, -1).mean(-1)
        return np.asarray(0.7 * sides.mean(-1) + 0.3 * sides.min(-1))


def fit(model: Model, gradient: Gradient, shapes: Points) -> Points:
    """Moves each point to the best edge on its normal, takes the nearest likely shape, repeats.

    `shapes` has one placement of the model's mean to a row, and each is fitted on its own.
    """
    mean, modes = model.mean, model.modes
    # The unknowns are a shift, a scaled rotation, and each mode's weight in standard deviations.
    basis = np.vstack([np.ones_like(mean), np.full_like(mean, 1j), mean, 1j * mean, modes])
    state = np.zeros((len(shapes), len(basis)))
    steps = np.linspace(-1, 1, 15)[:, None, None]
    for reach in REACHES:
        turn, inward = across(shapes)[:, None] / across(mean), normals(shapes)
        support = gradient.towards(shapes + reach * steps * np.abs(turn) * inward, inward)
        # Neighbours vote together, and near edges are preferred, so texture draws few points away.
        support = ndimage.gaussian_filter1d(support, len(mean) / 64, mode="wrap")
        support *= 1 - 0.4 * steps**2
        weights = support.max(0).clip(0) / STIFFNESS
        moves = reach * steps.ravel()[support.argmax(0)] * weights
        design = (basis * (weights * inward.conj() * turn / np.abs(turn))[:, None]).real
        pull = design @ moves[..., None] - state[..., None]
        step = np.linalg.solve(design @ design.swapaxes(1, 2) + np.eye(len(basis)), pull)[..., 0]
        moved = shapes + turn * (step @ basis)
        state[:, 4:] = (state + step)[:, 4:].clip(-3, 3)
        bodies, centres = mean + state @ basis, moved.mean(1, keepdims=True)
        poses = (bodies.conj() * moved).sum(1) / (np.abs(bodies) ** 2).sum(1)
        shapes = centres + poses[:, None] * bodies
    return shapes
