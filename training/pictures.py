"""The clean pictures: photos at several scales, and generated ones of overlapping shapes."""

import math
import multiprocessing
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch
from batches import (
    BATCH,
    DEVICE,
    ON_GPU,
    SIDE,
    STEPS,
    blurred,
    chance,
    log_uniform,
    mixed,
    normal,
    uniform,
    white,
)
from PIL import Image
from shapes import SHAPES, covering_shapes
from torch import Tensor
from torch.nn import functional

SQUARE = 256
PHOTO_SHARE = 0.8


def read(path: Path | BinaryIO) -> Tensor:
    pixels = np.array(Image.open(path).convert("RGB"))
    return torch.from_numpy(pixels).to(DEVICE).permute(2, 0, 1)[None] / 255


def painted(shape_at: Tensor) -> Tensor:
    """Gives each shape a colour, a shading, and perhaps stripes, a mesh or a fractal texture."""
    side = len(shape_at)

    def each(power: float = 1) -> Tensor:
        return (torch.rand(SHAPES, device=DEVICE) ** power)[shape_at]

    steps = torch.arange(side, device=DEVICE)
    frequencies = torch.fft.fftfreq(side, device=DEVICE)
    radius = torch.hypot(frequencies[:, None], frequencies) + 0.004
    slopes = torch.tensor([0.7, 1.1, 1.5, 2.3], device=DEVICE)[:, None, None]
    spectra = torch.fft.fft2(torch.randn(4, side, side, device=DEVICE)) / radius**slopes
    fields = torch.fft.ifft2(spectra).real
    fields /= fields.std((1, 2), keepdim=True)

    angle = math.pi * each()
    pitch, bend = 0.08 + 1.2 * each(2), 5 * each(2) * fields[3]
    warp, weft = (
        torch.sin(pitch * (turn.cos() * steps + turn.sin() * steps[:, None]) + bend)
        for turn in (angle, angle + 1 + 0.6 * each())
    )
    stripes = torch.tanh((1 + 4 * each(3)) * (warp + (each() < 0.5) * (weft - each())))
    texture = fields.gather(0, (3 * each()).long()[None])[0]
    contrast = 0.3 + 0.7 * torch.rand(1, device=DEVICE)
    light = 0.8 * (each() - 0.5) + 0.12 * fields[3] * (each() - 0.3)
    light += (0.25 + 0.5 * each(3)) * each() * (each() < 0.25) * stripes + 0.16 * each(3) * texture
    tint = torch.stack([each() - 0.5 for _ in range(3)]) * torch.rand(1, device=DEVICE)
    colour = (0.45 + contrast * light) * (1 + tint + 0.15 * torch.randn(3, 1, 1, device=DEVICE))
    reduced = functional.interpolate(colour[None], (SQUARE, SQUARE), mode="bicubic", antialias=True)
    return reduced[0].clamp(0, 1)


def squares_of(photo: Tensor) -> Iterator[Tensor]:
    for factor in (1, 1.3, 1.6, 2, 2.4, 2.8):
        height, width = (int(side / factor) for side in photo.shape[2:])
        if min(height, width) < SQUARE:
            return
        scaled = functional.interpolate(photo, (height, width), mode="bicubic", antialias=True)[0]
        for y in np.linspace(0, height - SQUARE, 1 + math.ceil((height - SQUARE) / 160), dtype=int):
            for x in np.linspace(
                0, width - SQUARE, 1 + math.ceil((width - SQUARE) / 160), dtype=int
            ):
                yield scaled[:, y : y + SQUARE, x : x + SQUARE].clamp(0, 1)


def cropped_from(squares: Tensor, which: Tensor) -> Tensor:
    """A batch of random crops of those squares, turned and mirrored."""
    y, x = (
        uniform(0, SQUARE - SIDE)[..., 0].long()
        + torch.where(chance(0.5)[..., 0], STEPS, SIDE - 1 - STEPS)
        for _ in range(2)
    )
    crops = squares[which, y.mT, x].permute(0, 3, 1, 2).float()
    return torch.where(chance(0.5), crops, crops.mT).contiguous()


class Pool:
    """Squares of clean pictures in the device's memory."""

    def __init__(self, folder: Path, seed: int) -> None:
        paths = sorted(folder.iterdir())
        photos = torch.stack([square.half() for path in paths for square in squares_of(read(path))])
        seeds = [(seed, index) for index in range(2000 if ON_GPU else 300)]
        with multiprocessing.get_context("fork").Pool() as workers:
            made = [
                painted(torch.from_numpy(shapes).to(DEVICE).long())
                for shapes in workers.imap(covering_shapes, seeds, 8)
            ]
        self.squares = (
            torch.cat([photos, torch.stack(made).half()]).permute(0, 2, 3, 1).contiguous()
        )

        # Empty sky teaches little, so a photo's squares are drawn by how much detail they have.
        detail = photos.diff().abs().mean((1, 2, 3)).float().clamp(max=0.06) + 0.002
        weights = [PHOTO_SHARE * detail / detail.sum()]
        weights.append(torch.full((len(made),), (1 - PHOTO_SHARE) / len(made), device=DEVICE))
        self.cumulative = torch.cat(weights).cumsum(0)[:-1]
        self.identity = torch.eye(3, device=DEVICE)

    def crops(self, share_with_points: float) -> Tensor:
        """A batch of random crops, changed in colour, tone and sharpness."""
        crops = cropped_from(self.squares, torch.searchsorted(self.cumulative, uniform()[..., 0]))
        crops = torch.where(chance(0.3), crops.flip(1), crops)
        crops = mixed(self.identity + normal(0.07, 9).view(BATCH, 3, 3), crops)
        # Stars, ships and glints may cover a single pixel, and are no noise.
        points = (
            chance(share_with_points)
            * (white() > uniform(2.5, 3.6))
            * (white() + 0.4 * white(3) + 0.7)
        )
        crops = crops + log_uniform(0.05, 0.6) * blurred(points, chance(0.5) * uniform(0.3, 0.8))
        sharpening = chance(0.3) * uniform(0, 1)
        crops = crops + sharpening * (crops - blurred(crops, uniform(0.6, 1.3)))
        return crops.clamp(1e-5, 1) ** normal(0.2).exp()
