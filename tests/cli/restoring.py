"""Damaging images of range one, and scoring their restoration."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve
from support import CAMERA, SCENE, halotile, read, write


def photo(side=256):
    top, left = (0, 0) if side == 512 else (60, 130)
    return read(CAMERA)[0, top : top + side, left : left + side] / 255


def landsat(side=160):
    return read(SCENE)[:, :side, :side] / 255


def trail(points, radius):
    """The PSF of a path, given as x + iy with y up."""
    offsets = np.arange(-radius, radius + 1)
    rows, columns = (
        np.maximum(1 - np.abs(x[:, None] - offsets), 0) for x in (-points.imag, points.real)
    )
    return rows.T @ columns / len(points)


def line(length, degrees):
    along = np.linspace(-length / 2, length / 2, 999)
    return trail(along * np.exp(1j * np.radians(degrees)), int(length / 2) + 2)


def gaussian(along, across=None, degrees=0):
    offsets = np.arange(-round(4 * along), round(4 * along) + 1)
    turned = (offsets - 1j * offsets[:, None]) * np.exp(-1j * np.radians(degrees))
    bell = np.exp(-((turned.real / along) ** 2 + (turned.imag / (across or along)) ** 2) / 2)
    return bell / bell.sum()


def disk(radius):
    side = 2 * int(radius + 1) + 1
    points = (np.arange(8 * side) + 0.5) / 8 - side / 2
    taps = (np.hypot(points, points[:, None]) <= radius).reshape(side, 8, side, 8).mean((1, 3))
    return taps / taps.sum()


BOX = np.full((5, 5), 1 / 25)
SHAKE = trail(np.linspace(0, 7, 999) * np.exp(1j * np.linspace(0, 4, 999)), 8)


def noisy(pixels, level, grain=0):
    draw = gaussian_filter(np.random.default_rng(0).normal(size=pixels.shape), grain)
    return pixels + level * draw / draw.std()


def blurred(pixels, psf, level=0.01, grain=0):
    """Blurred first and cropped afterwards, and the truth under that crop."""
    margin = len(psf) // 2
    return noisy(fftconvolve(pixels, psf, "valid"), level, grain), pixels[
        margin:-margin, margin:-margin
    ]


def psnr(result, truth):
    return -10 * np.log10(np.mean((result - truth) ** 2))


def restored(recipe, pixels):
    """The result, and the job's summary."""
    write("in.tif", pixels.astype("float32").reshape(-1, *pixels.shape[-2:]))
    summary = halotile("run", recipe, "in.tif", "out.tif", "--overwrite")
    return read("out.tif").reshape(pixels.shape), summary
