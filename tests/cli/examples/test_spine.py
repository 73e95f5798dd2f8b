"""examples/spine.py, on drawings whose answers are known."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from running_examples import example
from scipy import ndimage
from skimage import draw
from support import BUILD, ROOT, read, write

BOX = np.array([-65 - 48j, 65 - 48j, 65 + 48j, -65 + 48j])


@pytest.fixture
def landmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    from vertebrae import landmarks

    return landmarks


def drawn_spine(count=5, scale=1):
    """A noisy image of boxes along a curve, and their corners."""
    image = np.tile(np.linspace(60, 110, int(400 * scale)), (int(800 * scale), 1))
    bodies = []
    for number in range(count):
        middle = complex(200 + 6 * (number - 2) ** 2, 110 + 145 * number)
        bodies.append(scale * (middle + np.exp(-0.08j * (number - 2)) * BOX))
        image[draw.polygon(bodies[-1].imag, bodies[-1].real)] += 50
    noise = np.random.default_rng(1).normal(0, 8, image.shape)
    return ndimage.gaussian_filter(image, 2 * scale) + noise, np.array(bodies)


def save(image, kind="uint8"):
    write("xray.png", image[None].astype(kind), driver="PNG", place=False)


def spine(*options):
    command = [sys.executable, ROOT / "examples/spine.py", "xray.png", "o.png", *options]
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | path)


def outlines():
    number, x, y = np.loadtxt("o.csv", delimiter=",", skiprows=1).T
    return (x + 1j * y).reshape(int(number.max()), -1)


def errors(bodies):
    """The distance from each point of each true side to the written outline of that body."""
    steps = np.linspace(0, 1, 400, endpoint=False)
    found, true = (
        np.array([np.interp(steps, np.arange(len(s)) / len(s), s, period=1) for s in shapes])
        for shapes in (outlines(), bodies)
    )
    assert len(found) == len(true)
    return np.abs(true[:, :, None] - found[:, None]).min(2)


def test_spine_prints_the_corners_and_outlines_each_vertebra():
    image, bodies = drawn_spine()
    save(image)
    lines = example("spine.py", "xray.png", "o.png", "--outlines", "o.csv")
    found = np.array([complex(int(x), int(y)) for x, y in lines])
    assert len(found) == 20
    assert np.abs(found[:, None] - bodies.ravel()).min(axis=0).max() < 12
    assert errors(bodies).mean() < 1.5
    picture, points = read("o.png"), outlines().round().ravel()
    assert picture.shape == (3, 800, 400)
    assert (picture[:, points.imag.astype(int), points.real.astype(int)].T == (0, 255, 255)).all()


def test_a_small_16_bit_xray_and_its_mirror_image_give_the_same_outlines():
    image, bodies = drawn_spine(scale=0.5)
    save(image * 257, "uint16")
    assert spine("--outlines", "o.csv").returncode == 0
    assert errors(bodies).mean() < 1
    plain = outlines()
    save(image[:, ::-1] * 257, "uint16")
    assert spine("--outlines", "o.csv").returncode == 0
    assert np.abs(199 - outlines().conj() - plain).max() < 1


def test_the_model_is_learned_from_the_landmarks_given():
    """Landmarks of exact boxes give sharp corners, which the sample's rounded ones cannot."""
    image, bodies = drawn_spine(scale=0.5)
    save(image)
    rows = [f"{k},{p.real},{p.imag * k}" for k in (0.8, 1, 1.2) for p in BOX]
    Path("boxes.csv").write_text("\n".join(["vertebra,x,y", *rows]))
    assert spine("--outlines", "o.csv", "--landmarks", "boxes.csv").returncode == 0
    corners = outlines()[:, ::16]
    assert np.abs(corners[:, :, None] - bodies[:, None]).min(2).max() < 1.5
    assert np.abs(outlines()[:, 8::16] - (corners + np.roll(corners, -1, 1)) / 2).max() < 0.02


@pytest.mark.parametrize(("count", "options", "status"), [(0, [], 0), (2, ["--outlines=o.csv"], 1)])
def test_an_image_without_a_spine_gets_a_message(count, options, status):
    save(drawn_spine(count, scale=0.5)[0])
    done = spine(*options)
    assert done.returncode == status
    assert "found no spine in xray.png" in done.stderr
    assert read("o.png").shape == (3, 400, 200)


TABLE = "vertebra,x,y\na,0,0\na,4,0\na,4,3\na,0,3\nb,0,0\nb,5,0\nb,5,2.5\nb,0,3\n"


def test_landmarks_are_read_as_a_spreadsheet_saves_them(landmarks):
    text = TABLE.replace("vertebra,x,y", '"Vertebra", X ,Y,Note') + ",,,\n"
    Path("l.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    expected = [[0, 4, 4 + 3j, 3j], [0, 5, 5 + 2.5j, 3j]]
    assert landmarks.read_landmarks(Path("l.csv")).tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.replace(",", ";"), "with commas between them, but it is 'vertebra;x;y'"),
        (TABLE.replace("2.5", "2,5"), "line 8 has 4 values"),
        (TABLE.replace("2.5", "nan"), "line 8: x and y must be numbers"),
        (TABLE.replace("b,0,3\n", ""), "vertebra b has 3 points"),
        (TABLE + "b,0,2\n" * 4, "vertebra b has 8 points, but a has 4"),
        (TABLE.replace("a,4,3\na,0,3", "a,0,3\na,4,3"), "vertebra a do not go round"),
        (TABLE.replace(",3", ",-3"), "vertebra a must start along its upper side"),
        (TABLE.replace("b,", "a,"), "at least 2 vertebrae"),
        (TABLE.replace("b,", "é,"), "not UTF-8"),
    ],
)
def test_bad_landmarks_are_refused_with_the_cause(landmarks, text, cause):
    Path("l.csv").write_text(text, encoding="cp1252")
    with pytest.raises(ValueError, match=cause):
        landmarks.read_landmarks(Path("l.csv"))
