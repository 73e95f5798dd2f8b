#!/usr/bin/env python3
"""Finds the cuts in a sequence of frames, or the most similar of several sequences.

A sequence is a video file, or a folder of images in the order of their names.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from PIL import Image

Table = npt.NDArray[np.float64]
Frame = tuple[str, Image.Image | Path]  # What to print if a shot starts here, and the picture.

# The first four were chosen on one clip, bikes.mp4. docs/video.md has the results on others.
RECIPE = "gradient"
SIDE = 128  # Frames are reduced to this many pixels on their longer side.
NEAR = 6  # A frame is compared with this many on either side.
CUT = 3  # Times the third largest distance among those, two of which may be cuts themselves.
LEAST = 0.15  # Just under the weakest cut in twelve clips, which was 0.17.

GROUP = 256  # Frames on disk at one time.
COLUMNS = ["distance", "hu1", "hu2", "hu3", "hu4"]


def reduced(width: int, height: int) -> tuple[int, int]:
    scale = min(1, SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def folder_frames(folder: Path) -> Iterator[Frame]:
    """Reduces ordinary pictures. Others, such as floats or many bands, go to halotile whole."""
    for path in sorted(p for p in folder.iterdir() if p.suffix in {".png", ".jpg", ".tif"}):
        picture: Image.Image | Path = path
        with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
            if image.mode in {"L", "P", "RGB", "RGBA"}:
                picture = image.convert("L").resize(reduced(*image.size), Image.Resampling.BOX)
        yield str(path), picture


def declared_seconds(video: Any) -> float:
    """The length in the file's header, or 0 in formats for which FFmpeg only estimates it."""
    file = video.container
    if file.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit the file.
        return float(video.frames * video.time_base)
    return (file.duration or 0) / 1e6 if file.format.name.startswith(("mov", "matroska")) else 0


def video_frames(path: Path, problems: list[str]) -> Iterator[Frame]:
    """Yields the frames that can be decoded, and adds to `problems` if those are not all."""
    try:
        import av  # Here, because folders do not need it.
    except ImportError:
        sys.exit(f"video.py: {path}: reading a video needs PyAV (python3-av, or pip's av)")
    av.logging.set_level(av.logging.ERROR)
    try:
        file = av.open(str(path.absolute()), metadata_errors="ignore")
    except av.error.FFmpegError as error:
        sys.exit(f"video.py: {path}: not a video, or cut short ({error.strerror})")
    with file:
        if not file.streams.video or file.format.name == "tty":  # FFmpeg would draw a text file.
            sys.exit(f"video.py: {path}: has no video stream")
        video = file.streams.video[0]
        start, rate = (file.start_time or 0) / 1e6, float(video.guessed_rate or 25)
        count, end, broken = 0, 0.0, False  # `broken` is about the latest packet only.
        try:
            for packet in file.demux():  # All streams, since the sound may outlast the picture.
                if packet.size:
                    ticks = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                    end, broken = max(end, float(ticks * packet.time_base)), packet.is_corrupt
                for frame in packet.decode() if packet.stream.index == video.index else []:
                    # An AVI has no presentation times, and FFmpeg's guesses can be out of order.
                    ticks = frame.dts if file.format.name == "avi" else frame.pts
                    time = count / rate if ticks is None else ticks * video.time_base - start
                    size = reduced(frame.width, frame.height)
                    grey = frame.reformat(*size, "gray", interpolation="AREA").to_ndarray()
                    yield f"{count} {time:.3f}", Image.fromarray(grey)
                    count, broken = count + 1, broken or frame.is_corrupt
        except av.error.FFmpegError:
            broken = True
        if broken or end < declared_seconds(video) - max(0.5, 2 / rate):
            problems.append(f"video.py: {path}: cut short or damaged; read {count} frames")
        elif count == 1:
            sys.exit(f"video.py: {path}: a single picture, not a video")


def index_of(path: Path, problems: list[str]) -> tuple[list[str], Table]:
    """Returns each frame's label, and its row of COLUMNS."""
    if not path.exists():
        sys.exit(f"video.py: {path}: no such file or folder")
    frames = folder_frames(path) if path.is_dir() else video_frames(path, problems)
    labels: list[str] = []
    values = array("d")
    previous: list[Frame] = []  # Repeated, so that a group's first frame has a distance too.
    with tempfile.TemporaryDirectory() as scratch:
        while group := list(islice(frames, GROUP)):
            files = []
            for number, (_, picture) in enumerate(previous + group):
                files.append(
                    picture if isinstance(picture, Path) else Path(scratch, f"{number}.pgm")
                )
                if not isinstance(picture, Path):
                    picture.save(files[-1])
            command = ["halotile", "moments", "--recipe", RECIPE, "--", *map(str, files)]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
            if done.returncode:
                sys.exit(f"video.py: {path}: halotile could not measure every frame")
            rows = list(csv.DictReader(done.stdout.splitlines()))[len(previous) :]
            values.extend(float(row[name] or 0) for row in rows for name in COLUMNS)
            labels += [label for label, _ in group]
            previous = group[-1:]
    if not labels:
        sys.exit("\n".join([*problems, f"video.py: {path}: has no frames to read"]))
    return labels, np.reshape(values, (-1, len(COLUMNS)))


def cuts_in(distances: Table) -> Iterator[int]:
    """The first frame of each new shot. Motion raises a run of distances, and a cut only one."""
    padded = np.pad(distances, NEAR)
    for frame in np.flatnonzero(distances > LEAST):
        neighbours = np.delete(padded[frame : frame + 2 * NEAR + 1], NEAR)
        if distances[frame] > CUT * np.sort(neighbours)[-3]:
            yield int(frame)


def shapes_of(index: Table) -> tuple[Table, Table]:
    """Returns hu1 and the ratios a, b and c, from which `distance` takes its first four terms."""
    size = np.maximum(index[:, 1], 1e-30)  # A blank frame's invariants are all zero.
    return size, np.sqrt(index[:, 2:] / size[:, None] ** [2, 3, 3])


def warped_distance(one: Table, other: Table) -> float:
    """By dynamic time warping, so that the same footage matches at any speed."""
    sizes, shapes = shapes_of(other)
    cost = np.r_[0, np.full(len(other), np.inf)]  # One row of the matrix at a time.
    for size, shape in zip(*shapes_of(one), strict=True):
        steps = np.hypot((size - sizes) / (size + sizes), np.linalg.norm(shape - shapes, axis=1))
        along = np.cumsum(steps)
        entering = np.minimum(cost[:-1], cost[1:]) + steps
        cost = np.r_[np.inf, along + np.minimum.accumulate(entering - along)]
    return max(0.0, float(cost[-1])) / (len(one) + len(other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path)
    parser.add_argument("others", type=Path, nargs="*", help="to rank; with none, finds cuts")
    arguments = parser.parse_args()

    problems: list[str] = []
    labels, index = index_of(arguments.sequence, problems)
    if not arguments.others:
        for frame in cuts_in(index[:, 0]):
            print(labels[frame])
    ranked = [(warped_distance(index, index_of(p, problems)[1]), p) for p in arguments.others]
    for distance, path in sorted(ranked):
        print(f"{distance:.3f} {path}")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"video.py: {error}")
