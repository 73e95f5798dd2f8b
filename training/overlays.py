"""Drawings in the device's memory, to be painted over pictures."""

import multiprocessing
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from batches import DEVICE, ON_GPU, chance, normal, uniform
from marks import damage, innocent
from numpy.typing import NDArray
from pictures import cropped_from
from torch import Tensor

DRAWINGS = 6000 if ON_GPU else 100


class Drawings:
    def __init__(self, draw: Callable[[tuple[int, int]], NDArray[np.uint8]], seed: int) -> None:
        with multiprocessing.get_context("fork").Pool() as workers:
            drawn = workers.map(draw, [(seed, index) for index in range(DRAWINGS)])
        self.all = torch.from_numpy(np.stack(drawn)).to(DEVICE)

    def crops(self, share: float) -> Tensor:
        """A batch of crops, of which that share are not blank."""
        which = uniform(0, len(self.all) - 1e-3)[..., 0].long()
        return cropped_from(self.all, which) * (chance(share) / 255)


class Overlays(NamedTuple):
    damage: Drawings
    innocent: Drawings  # Print, poles, wires and eyes, of which the photos have too few.


@cache
def overlays_for(fonts: Path, seed: int) -> Overlays:
    harmless = partial(innocent, fonts=sorted(fonts.iterdir()))
    return Overlays(Drawings(damage, seed), Drawings(harmless, seed))


def painted_over(pictures: Tensor, drawing: Tensor, light: Tensor, dark: Tensor) -> Tensor:
    return pictures.lerp(dark, drawing[:, 1:]).lerp(light, drawing[:, :1])


def in_black_and_white(pictures: Tensor, drawing: Tensor) -> Tensor:
    light, dark = uniform(0.8, 1) + normal(0.04, 3), uniform(0, 0.12) + normal(0.02, 3)
    return painted_over(pictures, drawing, light, dark)
