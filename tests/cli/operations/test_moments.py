"""Hu's invariants, and the table that they come in."""

import csv
import shutil

import numpy as np
import pytest
from skimage import measure
from support import CAMERA, call, disc, halotile, read, scene, write


def table(*words, status=0):
    done = call("moments", *words)
    assert done.returncode == status, done.stderr
    return list(csv.DictReader(done.stdout.splitlines()))


def invariants(row):
    return np.array([float(row[f"hu{i}"]) for i in range(1, 8)])


def expected(image):
    """OpenCV has x as the first axis, which changes the sign of the seventh."""
    central = measure.moments_central(image.T.astype("float64"))
    return measure.moments_hu(measure.moments_normalized(central))


def distance_in_the_manual(one, other):
    def ratios(hu):
        a, b, c = np.sqrt(hu[1:4] / hu[0] ** np.array([2, 3, 3]))
        sixth = hu[5] / hu[0] ** 4 / (a * c**2) ** (2 / 3)
        return np.array([a, b, c, sixth, *hu[[4, 6]] / hu[0] ** 6 / (b * c**3) ** 0.75])

    return np.linalg.norm([(one[0] - other[0]) / (one[0] + other[0]), *ratios(one) - ratios(other)])


def test_invariants_match_scikit_image_and_count_holes_as_zero():
    (row,) = table(write("in.tif", np.where(disc(), scene(), np.nan).astype("float32")))
    np.testing.assert_allclose(invariants(row), expected(scene()[0] * disc()), 1e-8)


def test_invariants_are_unchanged_by_shifts_and_quarter_turns():
    shape = read(CAMERA)[0, 60:260, 150:330]
    for turns in range(4):
        canvas = np.zeros((1, 900, 5000), "uint8")
        turned = np.rot90(shape, turns)
        canvas[0, 211 * turns :, 1577 * turns :][: turned.shape[0], : turned.shape[1]] = turned
        write(f"{turns}.tif", canvas)
    for row in table("0.tif", "1.tif", "2.tif", "3.tif"):
        np.testing.assert_allclose(invariants(row), expected(shape), 1e-8)


def test_window_is_measured_by_itself():
    (row,) = table(CAMERA, "--window", "101,50,200,77")
    np.testing.assert_allclose(invariants(row), expected(read(CAMERA)[0, 50:127, 101:301]), 1e-8)


def test_recipe_is_applied_first_and_each_row_has_its_distance_from_the_last():
    write("scene.tif", scene())
    rows = table(CAMERA, "scene.tif", "--recipe", "edges")
    measured = []
    for row, source in zip(rows, [CAMERA, "scene.tif"], strict=True):
        halotile("edges", source, "edges.tif", "--overwrite")
        hu = expected(read("edges.tif")[0])
        np.testing.assert_allclose(invariants(row), hu, 1e-8)
        measured.append(hu)
    assert rows[0]["distance"] == ""
    assert float(rows[1]["distance"]) == pytest.approx(distance_in_the_manual(*measured))


def test_distance_does_not_leap_where_an_invariant_changes_its_sign():
    """A dot crosses a triangle's axis of symmetry, one pixel at a time."""
    rows, columns = np.ogrid[:200, :201]
    for step in range(9):
        image = np.where(abs(columns - 100) < rows / 3, 200, 0)
        image[20:24, 94 + step : 99 + step] += 50
        write(f"{step}.tif", image[None].astype("uint8"))
    found = table(*(f"{step}.tif" for step in range(9)), CAMERA)
    assert float(found[0]["hu7"]) * float(found[8]["hu7"]) < 0
    *steps, cut = (float(row["distance"]) for row in found[1:])
    assert max(steps) < 2 * min(steps) and max(steps) < cut / 100


def test_a_blank_frame_has_a_distance():
    write("blank.tif", np.zeros((1, 9, 9), "uint8"))
    distances = [row["distance"] for row in table("blank.tif", "blank.tif", CAMERA)]
    assert distances[1] == "0" and 1 <= float(distances[2]) < 2


def test_frame_that_fails_keeps_its_row():
    rows = table(CAMERA, "missing.png", CAMERA, CAMERA, status=1)
    assert [(row["hu1"] != "", row["distance"]) for row in rows] == [
        (True, ""),
        (False, ""),
        (True, ""),
        (True, "0"),
    ]


def test_odd_names_stay_text_in_a_spreadsheet():
    names = ["=1+1.png", "@a.png", "0012", 'a,"b".png', "é.png"]
    for name in names:
        shutil.copy(CAMERA, name)
    cells = [row["input"] for row in table(*names)]
    assert cells == ["./=1+1.png", "./@a.png", "./0012", 'a,"b".png', "é.png"]
