"""The worked examples of docs/features.md, on drawings and footage whose answers are known."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import data, draw
from support import BUILD, CAMERA, ROOT, SCENE, read, write


def example(name, *words):
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    command = [sys.executable, ROOT / "examples" / name, *words]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | path)
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines()]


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
