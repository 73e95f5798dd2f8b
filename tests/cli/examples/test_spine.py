"""examples/spine.py, on drawings whose answers are known."""

import numpy as np
from running_examples import example
from scipy import ndimage
from skimage import draw
from support import read, write


def test_spine_finds_the_four_corners_of_each_vertebra():
    image = np.tile(np.linspace(60, 110, 400), (800, 1))
    corners = []
    for number in range(5):
        turn = np.exp(0.12j * (number - 2))
        middle = complex(200 + 6 * (number - 2) ** 2, 110 + 145 * number)
        body = middle + turn * np.array([-65 - 48j, 65 - 48j, 65 + 48j, -65 + 48j])
        image[draw.polygon(body.imag, body.real)] += 50
        corners.extend(body)
    image = ndimage.gaussian_filter(image, 2) + np.random.default_rng(1).normal(0, 8, image.shape)
    write("xray.png", image[None].astype("uint8"), driver="PNG", place=False)

    found = np.array([complex(int(x), int(y)) for x, y in example("spine.py", "xray.png", "o.png")])
    assert len(found) == 20
    assert np.abs(found[:, None] - corners).min(axis=0).max() < 12
    assert read("o.png").shape == (3, 800, 400)
