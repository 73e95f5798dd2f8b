"""The error of examples/spine.py on synthetic spines: PYTHONPATH=examples python3 -m bench.spines

The bodies are bent superellipses, which share no formula with the sample landmarks.
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, spatial
from skimage import draw
from vertebrae.candidates import find_candidates
from vertebrae.fit import Gradient
from vertebrae.landmarks import SAMPLE, read_landmarks
from vertebrae.locate import best_column, propose
from vertebrae.model import Points, Reals, across, learn

SEEDS = range(2000, 2020)  # Tune nothing on these. Seeds 0 to 24 and 1000 to 1019 are used up.
NOISES = [4, 12]  # Grey levels. A body is 20 to 45 brighter than its surroundings.
SIZE = (1000, 600)


def synthetic_spine(seed: int, noise: float) -> tuple[Reals, list[Points]]:
    """A curved column of bodies with bone behind them, texture and uneven exposure."""
    random = np.random.default_rng(seed)
    image = np.zeros(SIZE) + np.linspace(50, random.uniform(60, 130), SIZE[0])[:, None]
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    circle = np.exp(1j * angles)
    width, tilt, bend = random.uniform(80, 130), random.uniform(-0.1, 0.3), random.uniform(-0.12, 0)
    centre, bodies = 280 + 130j, []
    for _ in range(random.integers(4, 7)):
        power, height = random.uniform(5, 12), random.uniform(0.65, 0.95)
        radius = 0.5 * (np.abs(circle.real) ** power + np.abs(circle.imag) ** power) ** (-1 / power)
        radius *= 1 + sum(
            random.normal(0, 0.012) * np.cos(k * angles + k * seed) for k in (3, 5, 7)
        )
        x, y = radius * circle.real, radius * circle.imag
        skew, hollow = random.uniform(0, 0.25), random.uniform(0, 0.5)
        y = y * height - skew * x - hollow * (y + 0.5) * (0.25 - x**2)
        turn = width * random.uniform(0.95, 1.05) * np.exp(1j * tilt)
        bodies.append(centre + turn * (x + 1j * y))
        oval = (0.55 * circle.real + 0.25j * circle.imag) * np.exp(0.6j)
        behind = centre + turn * (0.9 + 0.2j + oval)
        for shape, gain in [(bodies[-1], random.uniform(20, 45)), (behind, random.uniform(15, 35))]:
            image[draw.polygon(shape.imag, shape.real, SIZE)] += gain
        centre += 1j * turn * random.uniform(1.1, 1.2)
        tilt += bend
    for sigma, strength in [(3, 3), (25, 5)]:
        texture = ndimage.gaussian_filter(random.normal(size=SIZE), sigma)
        image += strength * texture / texture.std()
    image = ndimage.gaussian_filter(image, 1.5) + random.normal(0, noise, SIZE)
    if seed % 2:
        return image[:, ::-1], [SIZE[1] - 1 - body.conj() for body in bodies]
    return image, bodies


def distances(one: Points, other: Points) -> Reals:
    """From the points of each closed curve to the other curve."""
    steps = np.linspace(0, 1, 2000, endpoint=False)
    curves = [np.interp(steps, np.arange(len(c)) / len(c), c, period=1) for c in (one, other)]
    a, b = (np.column_stack([curve.real, curve.imag]) for curve in curves)
    return np.concatenate([spatial.KDTree(a).query(b)[0], spatial.KDTree(b).query(a)[0]])


def main() -> None:
    model = learn(read_landmarks(SAMPLE))
    for noise in NOISES:
        before, after, total, false = [], [], 0, 0
        for seed in SEEDS:
            image, bodies = synthetic_spine(seed, noise)
            total += len(bodies)
            with tempfile.TemporaryDirectory() as folder:
                Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(Path(folder, "x.png"))
                found = find_candidates(Path(folder, "x.png"))
            proposals = propose(model, found.image, found.seeds)
            starts = np.array([one.start for one in proposals])
            for one in best_column(proposals):
                # An outline is false unless its centre is within a quarter width of a body's.
                offsets = [abs(b.mean() - one.outline.mean()) / np.ptp(b.real) for b in bodies]
                if min(offsets, default=1) > 0.25:
                    false += 1
                    continue
                body = bodies.pop(int(np.argmin(offsets)))
                # The best placement of the mean shape, which need not be where this fit started.
                width = float(np.abs(across(one.outline)))
                near = starts[np.abs(starts.mean(1) - one.outline.mean()) < width / 2]
                placed = near[Gradient(found.image, width).score(near).argmax()]
                before.append(distances(placed, body))
                after.append(distances(one.outline, body))
        print(f"noise {noise}: {total} vertebrae, {total - len(after)} missed, {false} false")
        for name, errors in [("before", np.array(before)), ("after", np.array(after))]:
            print(
                f"  {name} the fit: mean {errors.mean():.2f} px, worst vertebra's mean "
                f"{errors.mean(1).max():.2f}, worst point {errors.max():.1f}"
            )


if __name__ == "__main__":
    main()
