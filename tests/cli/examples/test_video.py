"""examples/video.py, on footage whose answers are known."""

import os
import subprocess
import sys
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from running_examples import example
from scipy import ndimage
from skimage import data
from support import BUILD, CAMERA, ROOT, SCENE, read, write

MAN, COINS, COAST = read(CAMERA)[0], data.coins(), read(SCENE)[3]


def pans(*shots, speed=1.0):
    """Pans across each image for twelve frames' time, with fresh noise in each frame."""
    random = np.random.default_rng(len(shots))
    frames = [
        ndimage.shift(image[:290, :330], (-0.7 * time, -2.3 * time), order=1)[20:260, 20:300]
        for image in shots
        for time in np.arange(0, 12, speed)
    ]
    return [random.normal(frame, 2).clip(0, 255).astype("uint8") for frame in frames]


def folder(name, frames, suffix="png", driver="PNG"):
    Path(name).mkdir()
    for number, frame in enumerate(frames):
        write(f"{name}/{number:03}.{suffix}", frame[None], driver=driver, place=False)


def video(name, frames, **options):
    with av.open(name, "w", options=options) as file:
        stream = file.add_stream("mpeg4", rate=25)
        stream.height, stream.width = frames[0].shape
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        file.mux(stream.encode())


def failure(name):
    """Returns the output and the last message of a run that must fail without a traceback."""
    command = [sys.executable, ROOT / "examples/video.py", name]
    path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | path)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stdout, done.stderr.splitlines()[-1]


def test_a_folder_gives_its_cuts_and_matches_the_same_footage_at_another_speed():
    folder("film", pans(MAN, COINS, COAST))
    assert example("video.py", "film") == [["film/012.png"], ["film/024.png"]]

    video("faster.mp4", pans(MAN, COINS, COAST, speed=2.5))
    folder("reordered", pans(COAST, MAN, COINS, speed=2))
    folder("shorter", pans(MAN, COINS, speed=2))
    ranked = example("video.py", "film", "reordered", "faster.mp4", "shorter", "film")
    assert ranked[0] == ["0.000", "film"] and ranked[1][1] == "faster.mp4"


def test_frames_of_floats_are_not_rounded_to_bytes():
    folder("film", [frame / np.float32(256) for frame in pans(MAN, COINS)], "tif", "GTiff")
    assert example("video.py", "film") == [["film/012.tif"]]


def test_a_cut_between_two_groups_of_frames_is_found_with_its_time():
    video("film.mkv", [MAN[:240, :280]] * 256 + pans(COINS, COAST))
    assert example("video.py", "film.mkv") == [["256", "10.240"], ["268", "10.720"]]


def test_black_frames_are_a_shot_and_repeated_frames_make_no_cuts():
    held = [frame for frame in pans(COINS, speed=2) for _ in range(3)]
    video("film.avi", [np.zeros_like(held[0])] * 5 + held)
    assert example("video.py", "film.avi") == [["5", "0.200"]]


@pytest.mark.parametrize("name", ["film.avi", "film.mkv", "film.mp4"])
def test_a_video_that_is_cut_short_gives_the_cuts_so_far_and_fails(name):
    video(name, pans(MAN, COINS) + pans(COAST) * 4, movflags="faststart")
    os.truncate(name, Path(name).stat().st_size // 2)
    output, message = failure(name)
    assert output.startswith("12 0.480\n")
    assert message.startswith(f"video.py: {name}: cut short or damaged")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("notes.mp4", "not a video"),
        ("sound.wav", "has no video stream"),
        ("still/000.png", "a single picture"),
        ("empty", "has no frames"),
        ("absent.mp4", "no such file"),
    ],
)
def test_what_is_not_a_video_is_named_with_the_reason(name, reason):
    Path("notes.mp4").write_text("Not a film.\n")
    Path("empty").mkdir()
    folder("still", [COINS])
    with wave.open("sound.wav", "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    assert failure(name)[1].startswith(f"video.py: {name}: {reason}")
