"""Random numbers and filters for a batch. Each picture gets its own draw.

Nothing here waits for the GPU or copies to it, so a whole training step fits in a CUDA graph.
"""

import math

import torch
from torch import Tensor

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
BATCH = 48 if ON_GPU else 8
SIDE = 128
STEPS = torch.arange(SIDE, device=DEVICE)
DISTANCE = (STEPS[:, None] - STEPS).abs().float()
WRAPPED_DISTANCE = torch.minimum(DISTANCE, SIDE - DISTANCE)


def uniform(low: float = 0, high: float = 1, bands: int = 1) -> Tensor:
    return torch.empty(BATCH, bands, 1, 1, device=DEVICE).uniform_(low, high)


def log_uniform(low: float, high: float) -> Tensor:
    return uniform(math.log(low), math.log(high)).exp()


def normal(deviation: float = 1, bands: int = 1) -> Tensor:
    return torch.empty(BATCH, bands, 1, 1, device=DEVICE).normal_(0, deviation)


def chance(share: float) -> Tensor:
    return uniform() < share


def white(bands: int = 1) -> Tensor:
    return torch.randn(BATCH, bands, SIDE, SIDE, device=DEVICE)


def blurred(pictures: Tensor, sigma: Tensor) -> Tensor:
    matrix = torch.softmax(DISTANCE**2 / (-2 * sigma**2 - 1e-6), -1)
    return matrix @ pictures @ matrix.mT


def coarsened(noise: Tensor, grain: Tensor, across: Tensor | None = None) -> Tensor:
    """Smooths white noise by a Gaussian, and keeps its variance."""

    def matrix(sigma: Tensor) -> Tensor:
        taps = torch.exp(WRAPPED_DISTANCE**2 / (-2 * sigma**2 - 1e-6))
        return taps / taps.norm(dim=-1, keepdim=True)

    rows = matrix(grain)
    return rows @ noise @ (rows if across is None else matrix(across))


def mixed(matrix: Tensor, pictures: Tensor) -> Tensor:
    """Applies a matrix to each pixel's bands."""
    return (matrix @ pictures.flatten(2)).unflatten(2, pictures.shape[2:])


def paper() -> Tensor:
    """True in some pictures beyond a straight edge, where a scan's margin would lie."""
    angle = (uniform(0, 4).floor() + chance(0.4) * normal(0.03)) * math.pi / 2
    along = (STEPS[:, None] - SIDE / 2) * angle.cos() + (STEPS - SIDE / 2) * angle.sin()
    return chance(0.06) & (along > uniform(0, 50))


def validity() -> Tensor:
    """Ones, with zeros in some pictures for a collar, gaps between scan lines, or lone pixels."""
    angle = uniform(0, 2 * math.pi)
    along = (STEPS[:, None] - SIDE / 2) * angle.cos() + (STEPS - SIDE / 2) * angle.sin()
    period = uniform(8, 40)
    collar = chance(0.08) & (along > uniform(0, 50))
    gaps = chance(0.04) & (along % period < period * uniform(0.05, 0.45))
    lone = chance(0.04) & (white() > uniform(0.3, 3))
    return (~(collar | gaps | lone)).float()
