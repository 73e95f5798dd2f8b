"""examples/video.py, on footage whose answers are known."""

from pathlib import Path

import numpy as np
from running_examples import example
from scipy import ndimage
from skimage import data
from support import CAMERA, SCENE, read, write


def film(folder, *shots, speed=1.0):
    """Pans across each image for twelve frames' time, with fresh noise in each frame."""
    Path(folder).mkdir()
    random = np.random.default_rng(len(folder))
    frames = [
        ndimage.shift(image, (-0.7 * time, -2.3 * time), order=1)[20:260, 20:300]
        for image in shots
        for time in np.arange(0, 12, speed)
    ]
    for number, frame in enumerate(frames):
        noisy = random.normal(frame, 2).clip(0, 255).astype("uint8")
        write(f"{folder}/{number:03}.png", noisy[None], driver="PNG", place=False)


def test_video_finds_the_cuts_and_the_same_footage_at_another_speed():
    man, coins, coast = read(CAMERA)[0], data.coins(), read(SCENE)[3]
    film("film", man, coins, coast)
    assert example("video.py", "film") == [["film/012.png"], ["film/024.png"]]

    film("faster", man, coins, coast, speed=2.5)
    film("reordered", coast, man, coins, speed=2)
    film("shorter", man, coins, speed=2)
    assert example("video.py", "film", "reordered", "faster", "shorter")[0][1] == "faster"
