"""Edges and corners of an image in memory, beside cuCIM on a GPU and OpenCV on the CPU."""

import importlib.util
from collections.abc import Iterator

import numpy as np

from bench.harness import Row, Setup
from bench.kernels import Pixels, Timed, cupy_timed, halotile, median_seconds, scene_of

SIDE = 3936
SIGMA, LOW, HIGH = 1.4, 40, 100
DISTANCE = 10


def edges_row(program: str, timed: Timed, ours: Pixels, least: float) -> Row:
    """Says how many edge pixels of each lie within a pixel of the other's."""
    from scipy.ndimage import maximum_filter

    a, b = (each[16:-16, 16:-16] > 0 for each in (ours, timed[1]))
    share = float(min(maximum_filter(a, 3)[b].mean(), maximum_filter(b, 3)[a].mean()))
    return Row("edges", program, timed[0], 0, f"{share:.2%} within a pixel", share >= least)


def on_gpu(setup: Setup, image: Pixels) -> Iterator[Row]:
    seconds, edges = halotile(setup, f"edges --sigma {SIGMA} --low {LOW} --high {HIGH}", image)
    yield Row("edges", "halotile", seconds, remark=f"{(edges > 0).mean():.1%} are edges")
    seconds, peaks = halotile(setup, f"corners --min-distance {DISTANCE}", image)
    yield Row("corners", "halotile", seconds, remark=f"{(peaks > 0).sum()} peaks")
    if not importlib.util.find_spec("cucim"):
        return
    from cucim.skimage.feature import canny, corner_shi_tomasi

    timed = cupy_timed(lambda f: canny(f, SIGMA, LOW, HIGH, mode="reflect"), image)
    yield edges_row("cuCIM", timed, edges, 0.98)
    seconds, response = cupy_timed(corner_shi_tomasi, image)
    # Its gradients are Sobel's, and not central differences.
    at = peaks[16:-16, 16:-16] > 0
    alike = np.corrcoef(peaks[16:-16, 16:-16][at], response[16:-16, 16:-16][at])[0, 1]
    remark = f"correlation {alike:.2f} at the peaks"
    yield Row("corners", "cuCIM, the response alone", seconds, 0, remark, alike > 0.8)


def on_cpu(setup: Setup, image: Pixels) -> Iterator[Row]:
    """From an array of bytes to another, through the whole engine."""
    from halotile import edges

    pixels = image.astype(np.uint8)

    def ours() -> Pixels:
        return np.asarray(edges(pixels, sigma=SIGMA, low=LOW, high=HIGH, device="cpu"))

    runs = max(setup.runs, 21)
    found = ours()
    remark = f"{(found > 0).mean():.1%} are edges"
    if not importlib.util.find_spec("cv2"):
        yield Row("edges", "halotile", median_seconds(ours, runs), remark=remark)
        return
    import cv2

    def theirs() -> Pixels:
        side = 2 * int(4 * SIGMA + 0.5) + 1
        smooth = cv2.GaussianBlur(pixels, (side, side), SIGMA)
        return np.asarray(cv2.Canny(smooth, LOW, HIGH, L2gradient=True))

    # They take turns, since a shared machine's speed drifts by more than they differ.
    turns = [(median_seconds(ours, 1), median_seconds(theirs, 1)) for _ in range(runs)]
    our_seconds, their_seconds = np.median(turns, axis=0)
    yield Row("edges", "halotile", our_seconds, remark=remark)
    # It rounds the smoothed image to bytes, and the gradient's direction to 45 degrees.
    yield edges_row(f"OpenCV {cv2.__version__}", (their_seconds, theirs()), found, 0.9)


def time_features(setup: Setup) -> Iterator[Row]:
    scene = scene_of(setup, SIDE, SIDE)
    image = np.interp(scene, np.percentile(scene, [0.5, 99.5]), [0, 255]).round().astype(np.float32)
    return (on_gpu if setup.device == "gpu" else on_cpu)(setup, image)
