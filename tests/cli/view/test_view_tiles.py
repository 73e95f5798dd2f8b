"""What `halotile view` answers: the job's own pixels, and the facts around them."""

import os
import time
from http.client import HTTPConnection
from json import dumps
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import (
    CAMERA,
    GEOTRANSFORM,
    SCENE,
    disc,
    halotile,
    mosaic,
    needs_true_memory,
    points,
    read,
    scene,
    write,
)
from viewing import run_in_shell, viewing

MARK = (255, 200, 0)


def noisy_scene(width=700, height=560, bands=3):
    pixels = np.pad(read(SCENE)[:bands], [(0, 0), (0, height), (0, width)], "symmetric")
    noise = np.random.default_rng(0).normal(0, 6, (bands, height, width))
    return (pixels[:, :height, :width] + noise).clip(0, 255).astype("uint8")


def as_shown(path):
    return np.broadcast_to(np.moveaxis(read(path), 0, 2), (*read(path).shape[1:], 3))


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("denoise", []),
        ("denoise --method tv ! sharpen", []),
        ("median ! blur --sigma 3 --recursive", []),
        ("deblur --psf disk:2", ["--tile", 200]),
        ("deblur --psf box:3 --weight 2 --iterations 3 ! sharpen", ["--tile", 300]),
    ],
)
def test_the_tiles_are_the_pixels_that_the_command_writes(recipe, options):
    write("in.tif", noisy_scene())
    with viewing(recipe, "in.tif", *options) as viewer:
        shown = viewer.recipe()
        # Each tile is made by itself, and so must agree with the whole job's tiles.
        after = viewer.picture("after", shown, onScreen=[0, 0, 1, 1])
        assert (viewer.picture("before") == as_shown("in.tif")).all()
    run_in_shell(shown["command"])
    assert shown["approximation"] == ""
    assert (after == as_shown(next(Path().glob("in-*.tif")))).all()


def test_a_dragged_value_keeps_the_others_and_the_command_spells_them():
    write("in.tif", noisy_scene(300, 200))
    with viewing("denoise --method tv", "in.tif") as viewer:
        first = viewer.recipe()
        dragged = viewer.recipe(("denoise", {"method": "tv", "noise": "20"}), like=first["id"])
        after = viewer.picture("after", dragged)
    assert dragged["steps"][0]["values"]["weight"] == first["steps"][0]["values"]["weight"]
    run_in_shell(dragged["command"])
    assert (after == as_shown("in-denoise.tif")).all()


def test_further_out_the_result_is_reduced_and_then_not_offered():
    write("in.tif", noisy_scene(2100, 600, 1))
    halotile("median", "in.tif", "out.tif")
    with viewing("median", "in.tif") as viewer:
        shown = viewer.recipe()
        quarter = viewer.picture("after", shown, 2)
        overview = viewer.picture("before", level=3)
        place = {"level": 3, "column": 0, "row": 0, "bands": [0], "onScreen": [0, 0, 1, 1]}
        refused = viewer.ask("tile", layer="after", recipe=shown["id"], **place)
    means = read("out.tif")[0].reshape(150, 4, 525, 4).mean((1, 3))
    assert np.abs(quarter[..., 0] - means).max() <= 0.51
    coarse = read("in.tif")[0, :, :2096].reshape(75, 8, 262, 8).mean((1, 3))
    assert np.corrcoef(overview[:, :262, 0].ravel(), coarse.ravel())[0, 1] > 0.8
    assert "no such tile" in refused["error"]


def test_what_was_removed_is_before_minus_after():
    write("in.tif", scene())
    halotile("blur", "in.tif", "out.tif", "--sigma", 2)
    with viewing("blur --sigma 2", "in.tif") as viewer:
        removed = viewer.picture("removed", viewer.recipe(), gain=2)[..., 0]
    expected = 127.5 + 2 * (scene()[0].astype(float) - read("out.tif")[0])
    assert np.abs(removed - expected.clip(0, 255)).max() <= 0.51


def test_edges_and_corners_are_drawn_where_the_job_finds_them():
    write("in.tif", noisy_scene(bands=1))
    halotile("edges", "in.tif", "edges.tif")
    halotile("corners", "in.tif", "corners.gpkg", "--threshold", 0.3)
    with viewing("edges", "in.tif") as viewer:
        lines = (viewer.picture("after", viewer.recipe()) == MARK).all(2)
        corners = viewer.recipe(("corners", {"threshold": "0.3"}))
        rings = (viewer.picture("after", corners) == MARK).all(2)
    assert (lines == (read("edges.tif")[0] > 0)).all()
    found = np.array([(point["row"], point["column"]) for point in points("corners.gpkg")])
    distances = np.linalg.norm(np.argwhere(rings)[:, None] - found, axis=2)
    assert distances.min(0).max() < 6 and distances.min(1).max() < 6
    assert corners["command"].endswith(" in-corners.gpkg")


def test_edges_of_an_image_that_is_too_large_to_make_whole_are_in_their_place():
    mosaic(SCENE, "in.tif", "9000x1900", "--bands", "1")
    halotile("edges", "in.tif", "edges.tif", "--window", "2048,1024,512,512")
    with viewing("edges", "in.tif") as viewer:
        shown = viewer.recipe()
        place = {"level": 0, "column": 4, "row": 2, "onScreen": [2048, 1024, 512, 512]}
        look = {"bands": [0], "stretch": "auto"}
        tile = viewer.ask("tile", layer="after", recipe=shown["id"], **place, **look)
    assert "near the window" in shown["approximation"]
    assert np.mean((tile["picture"] == MARK).all(2) == (read("edges.tif")[0] > 0)) > 0.999


def test_a_gradient_has_the_range_of_the_whole_image_or_the_one_that_is_given():
    pixels = noisy_scene(1100, 300, 1)
    pixels[..., :600] = 50
    halotile("gradient", write("in.tif", pixels), "out.tif")
    with viewing("gradient", "in.tif") as viewer:
        shown = viewer.recipe()
        automatic, given = (viewer.picture("after", shown, stretch=s) for s in ("auto", "0,255"))
    assert np.mean(automatic[:, 600:] == 255) < 0.05 < np.mean(automatic[:, 600:] > 30)
    assert np.abs(given[..., 0] - read("out.tif")[0].clip(0, 255)).max() <= 0.51


def test_before_hides_untagged_fill_only_if_the_recipe_does():
    pixels = np.where(disc((560, 700), 250), noisy_scene(bands=1).astype("uint16") + 5000, 0)
    with viewing("gradient", write("in.tif", pixels.astype("uint16"))) as viewer:
        for operation, value in [("denoise", None), ("gradient", 0)]:
            shown = viewer.recipe((operation, {}))
            assert viewer.ask("pixel", x=0, y=0, bands=[0], recipe=shown["id"])["before"] == [value]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_shown_upright(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(np.moveaxis(noisy_scene(600, 520), 0, 2)).save("in.png", exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open("in.png")))
    with viewing("blur --sigma 0", "in.png") as viewer:
        assert (viewer.picture("after", viewer.recipe()) == upright).all()
        pixel = viewer.ask("pixel", x=3, y=515, bands=[0, 1, 2])
    assert pixel["before"] == list(upright[515, 3])
    assert pixel["before"] == list(read("in.png")[:, pixel["row"], pixel["column"]])


def test_the_pointer_gets_true_values_and_map_coordinates_and_holes_are_chequered():
    pixels = np.where(disc(), scene(2, "float64") + 1e9, -1)
    write("in.tif", pixels, nodata=-1)
    halotile("median", "in.tif", "out.tif")
    with viewing("median", "in.tif") as viewer:
        shown = viewer.recipe()
        picture = viewer.picture("after", shown, bands=[1], stretch="auto")
        inside, outside = (
            viewer.ask("pixel", x=x, y=60, bands=[1], recipe=shown["id"]) for x in (70, 0)
        )
    assert inside["before"] == [pixels[1, 60, 70]]
    assert inside["after"] == [read("out.tif")[1, 60, 70]]
    assert inside["place"] == [GEOTRANSFORM[0] + 70.5 * 30, GEOTRANSFORM[3] - 60.5 * 30]
    assert outside["before"] == outside["after"] == [None]
    assert (picture[0, 0] == picture[8, 8]).all() and (picture[0, 0] != picture[0, 8]).any()


@pytest.mark.parametrize("name", ["it's $HOME; `x`.tif", "-dash.tif", "new\nline.tif", b"\xe9.tif"])
def test_the_command_survives_the_shell(name):
    name = os.fsdecode(name)
    Path(write("in.tif", scene(3))).rename(name)
    recipe = "convolve --kernel '1 2;3 4' --normalize ! median"
    with viewing(recipe, f"./{name}", "--bands", "3,1") as viewer:
        run_in_shell(viewer.recipe()["command"])
    made = [path for path in Path().iterdir() if path.name.endswith("-median.tif")]
    assert [path.name for path in made] == [name.replace(".tif", "-median.tif")]
    assert read(made[0].rename("out.tif")).shape[0] == 2


def test_warnings_and_the_psf_are_given():
    with viewing("deblur --psf gaussian:3", CAMERA) as viewer:
        shown = viewer.recipe()
    assert "wider than the image's blur" in shown["warnings"][0]
    assert shown["picture"][48, 48, 0] == 255 and shown["picture"][0, 0, 0] == 0


def test_every_operation_can_be_added_as_it_is_declared():
    with viewing("median", write("in.tif", scene())) as viewer:
        for operation in viewer.ask("image")["operations"]:
            shown = viewer.recipe((operation["name"], operation["first"]))
            if operation["name"] in ("sense", "recover", "fill"):
                continue
            assert viewer.picture("after", shown).shape == (130, 150, 3)
        assert "size" in viewer.recipe(("sense", {}))["error"]


def test_hanging_up_cancels_the_work():
    write("in.tif", noisy_scene(bands=1))
    endless = {"weight": "9", "iterations": "400", "solver": "descent"}
    with viewing("median", "in.tif", "--tile", 16) as viewer:
        quick = viewer.recipe()
        slow = viewer.recipe(("denoise", endless))
        tile = {"layer": "after", "level": 0, "column": 0, "row": 0, "bands": [0]}
        tile |= {"stretch": "auto", "onScreen": [0, 0, 1, 1]}
        address = urlsplit(viewer.address)
        connection = HTTPConnection(address.netloc)
        connection.request("POST", address.path + "tile", dumps(tile | {"recipe": slow["id"]}))
        time.sleep(0.3)
        connection.close()
        # This waits behind the other tile, which would take many minutes.
        assert "picture" in viewer.ask("tile", recipe=quick["id"], **tile)


@needs_true_memory
def test_the_caches_stay_within_the_memory():
    mosaic(SCENE, "in.tif", 6144, "--bands", "1,2,3")
    with viewing("blur --sigma 1", "in.tif", "--memory", "300M") as viewer:
        viewer.picture("after", viewer.recipe(), 2)
        status = Path(f"/proc/{viewer.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 300 * 1024
