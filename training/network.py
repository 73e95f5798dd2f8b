"""The U-Net, and its uses: to denoise when told the noise, blindly for photos, and to find dust.

Pictures are batches of shape (count, bands, height, width), with sides that are multiples of 8.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (32, 64, 128)
FEATURES = 16
MEAN_SIGMA, MEAN_RADIUS = 4.0, 8
PHOTO_UNIT, TYPICAL_LEVEL = 0.02, 0.012
LARGEST_DETAIL = 2000  # Keeps every feature within float16's range.


def residual_pair(width: int) -> nn.Sequential:
    first, second = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))
    return nn.Sequential(first, nn.ReLU(inplace=True), second)


class Model(nn.Module):  # type: ignore[misc]
    """Weights that share a file."""

    def stored_weights(self) -> list[Tensor]:
        raise NotImplementedError

    def save(self, path: Path) -> None:
        values = torch.cat([weights.flatten() for weights in self.stored_weights()])
        values.cpu().numpy().astype("<f2").tofile(path)

    def load(self, path: Path) -> None:
        views = self.stored_weights()
        values = torch.from_numpy(np.fromfile(path, "<f2"))
        for view, part in zip(views, values.split([v.numel() for v in views]), strict=True):
            view.copy_(part.view(view.shape))


class UNet(Model):
    """Works at a half, a quarter and an eighth of the resolution. It has no biases."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(FEATURES, WIDTHS[0], 3, padding=1, bias=False)
        self.before = nn.ModuleList(map(residual_pair, WIDTHS))
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2, bias=False) for a, b in pairwise(WIDTHS))
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(b, a, 2, 2, bias=False) for a, b in pairwise(WIDTHS)
        )
        self.after = nn.ModuleList(map(residual_pair, WIDTHS))
        self.last = nn.Conv2d(WIDTHS[0], FEATURES, 3, padding=1, bias=False)
        nn.init.zeros_(self.last.weight)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cuda", torch.float16, features.is_cuda):
            x = self.first(features.contiguous(memory_format=torch.channels_last))
            skips = []
            for level, pair in enumerate(self.before):
                x = x + pair(x)
                if level < len(self.down):
                    skips.append(x)
                    x = self.down[level](x)
            for level in reversed(range(len(WIDTHS))):
                if level < len(self.up):
                    x = self.up[level](x) + skips[level]
                x = x + self.after[level](x)
            return self.last(x)

    def stored_weights(self) -> list[Tensor]:
        """Views of the weights in the file's order, each as (output, row, column, input)."""
        layers = [self.first]
        for level, pair in enumerate(self.before):
            layers += [pair[0], pair[2], *self.down[level : level + 1]]
        for level in reversed(range(len(WIDTHS))):
            layers += [*self.up[level : level + 1], self.after[level][0], self.after[level][2]]
        return [
            layer.weight.data.permute(
                (1, 2, 3, 0) if isinstance(layer, nn.ConvTranspose2d) else (0, 2, 3, 1)
            )
            for layer in [*layers, self.last]
        ]


@cache
def mean_matrix(side: int, device: torch.device) -> Tensor:
    steps = torch.arange(side, device=device)
    distance = (steps[:, None] - steps).abs()
    return torch.exp(-0.5 * (distance / MEAN_SIGMA) ** 2) * (distance <= MEAN_RADIUS)


def local_mean(pictures: Tensor, valid: Tensor) -> Tensor:
    rows, columns = (mean_matrix(side, pictures.device) for side in pictures.shape[2:])
    weight = rows @ valid @ columns
    return rows @ (pictures * valid) @ columns / weight.clamp(min=1e-6)


def cells(planes: Tensor) -> Tensor:
    return functional.pixel_unshuffle(planes, 2)


def compressed(detail: Tensor) -> Tensor:
    """Nearly linear for noise, and a square root for edges that are far above it."""
    detail = detail.clamp(-LARGEST_DETAIL, LARGEST_DETAIL)
    return detail / 3 * torch.rsqrt(1 + detail.abs() / 12)


def denoise_measured(net: UNet, noisy: Tensor, valid: Tensor, grain: Tensor) -> Tensor:
    """Denoises the first of two bands, whose noise is 1. The second is a guide, or zero.

    The network returns part of the noise as a share of the detail, which is all of it where the
    picture is flat.
    """
    detail = cells((noisy - local_mean(noisy, valid)) * valid)
    valid_cells = cells(valid)
    share = valid_cells.mean(1, keepdim=True)
    unused = torch.zeros_like(valid_cells[:, :2])
    features = [compressed(detail), 1 - valid_cells, share, share * grain, unused]
    found = net(torch.cat(features, 1))[:, :8].float()
    noise = found[:, :4] + found[:, 4:] / 2 * detail[:, :4].clamp(-4, 4)
    return noisy[:, :1] - functional.pixel_shuffle(noise, 2)


def photo_features(noisy: Tensor, valid: Tensor, level: Tensor, extra: Tensor) -> Tensor:
    mean = local_mean(noisy, valid)
    detail = compressed((noisy - mean) / PHOTO_UNIT) * valid
    light = mean.mean(1, keepdim=True) + mean.amax(1, keepdim=True) - 1
    hint = torch.where(level > 0, ((level / TYPICAL_LEVEL).log() / 1.5).clamp(-2, 2), 0)
    constants = [hint, torch.ones_like(hint), torch.where(level > 0, extra, -1)]
    wide = torch.cat([light, *(each.expand_as(valid) for each in constants)], 1) * valid
    return torch.cat([cells(detail), functional.avg_pool2d(wide, 2)], 1)


def denoise_photo(net: UNet, noisy: Tensor, valid: Tensor, level: Tensor, extra: Tensor) -> Tensor:
    """Denoises RGB between 0 and 1. `extra` is how far the strength is above 1.

    A mesh or a lawn can look like noise from close by. So the network first looks at the whole
    photo with a `level` of 0, and is then reminded of how much noise it typically found.
    """
    found = net(photo_features(noisy, valid, level, extra))
    return noisy - PHOTO_UNIT * functional.pixel_shuffle(found[:, :12].float(), 2)


def damage_odds(net: UNet, scans: Tensor, valid: Tensor) -> Tensor:
    """For RGB between 0 and 1, the logarithm of the odds that each pixel is dust or a scratch."""
    level = torch.full((1, 1, 1, 1), TYPICAL_LEVEL, device=scans.device)
    found = net(photo_features(scans, valid, level, 0 * level))
    return functional.pixel_shuffle(found[:, :4].float(), 2)
