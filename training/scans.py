"""Scans of old photos with dust and scratches on them, and the loss for finding those."""

import math

import torch
from batches import (
    SIDE,
    STEPS,
    blurred,
    chance,
    coarsened,
    log_uniform,
    normal,
    paper,
    uniform,
    validity,
    white,
)
from jpeg import compressed
from network import UNet, damage_odds, local_mean
from overlays import Overlays, in_black_and_white, painted_over
from torch import Tensor
from torch.nn import functional

VISIBLE = 0.025  # A pixel that changes by less, or by less than its noise, is not damaged.


def night_sky(pictures: Tensor) -> Tensor:
    sky = blurred(pictures, uniform(3, 12)) * log_uniform(0.03, 0.4)
    points = (white() > uniform(1.8, 3.2)) * (1.3 * white()).exp() * (1 + 0.12 * white(3))
    sigma = uniform(0.5, 1.5)
    stars = blurred(points, sigma) * sigma**2 * log_uniform(0.2, 1.5)
    return (sky + stars).clamp(0, 1)


def warped(pictures: Tensor) -> Tensor:
    """Turns and stretches some pictures, so that the network cannot learn their pixels by heart."""
    angle, scale = uniform(0, 2 * math.pi), log_uniform(0.8, 2)
    cos, sin = scale * angle.cos(), scale * angle.sin()
    matrix = torch.cat([cos, -sin, 0 * cos, sin, cos, 0 * cos], 1).view(-1, 2, 3)
    matrix = matrix + normal(0.1, 6).view(-1, 2, 3)
    places = 2 * (STEPS + 0.5) / SIDE - 1
    x, y, shift = matrix[:, None, None].unbind(-1)
    grid = x * places[:, None] + y * places[:, None, None] + shift
    smooth = blurred(pictures, 0.5 * (scale**2 - 1).clamp(min=0).sqrt())
    turned = functional.grid_sample(smooth, grid, "bicubic", "reflection", align_corners=False)
    return torch.where(chance(0.6), turned.clamp(0, 1), pictures)


def with_foreground(pictures: Tensor) -> Tensor:
    """Lays sharp parts of another picture over some, as leaves stand before a soft background."""
    other = pictures.roll(1, 0)
    level = blurred(other.mean(1, keepdim=True), uniform(2, 4))
    deviation, mean = torch.std_mean(level, (2, 3), keepdim=True)
    height = (level - mean) * normal().sign() - uniform(0, 1.2) * deviation
    slope = height.diff(1, 2, height[:, :, :1]).hypot(height.diff(1, 3, height[..., :1]))
    cover = (0.5 + height / (1.5 * slope + 1e-5)).clamp(0, 1)
    both = blurred(pictures, log_uniform(1, 6)).lerp(other, cover)
    return torch.where(chance(0.15), both, pictures)


def toned(pictures: Tensor, share: float | Tensor) -> Tensor:
    warmth = (uniform() < share) * uniform(-0.1, 1.1)
    tint = torch.cat([1 - 0.35 * warmth, 1 + normal(0.05) * warmth, 1 + warmth], 1)
    return pictures.clamp(1e-4, 1) ** tint


class Scanner:
    def __init__(self, overlays: Overlays) -> None:
        self.damage, self.innocent = overlays

    def photo(self, pictures: Tensor) -> Tensor:
        # Negatives and odd mixtures of the bands make many scenes out of few.
        pictures = warped(torch.where(chance(0.1), 1 - pictures, pictures))
        pictures = with_foreground(pictures)
        shares = uniform(0.05, 1, 3) ** 3
        grey = (pictures * shares).sum(1, keepdim=True) / shares.sum(1, keepdim=True)
        pictures = torch.where(chance(0.55), grey, pictures)
        middle = pictures.mean((1, 2, 3), keepdim=True)
        pictures = (pictures + chance(0.35) * uniform() * (pictures - middle)).clamp(0, 1)
        pictures = blurred(pictures, chance(0.2) * uniform(0.4, 2))
        pictures = in_black_and_white(pictures, self.innocent.crops(0.3))
        pictures = torch.where(paper(), uniform(0.8, 1), pictures)
        faded = chance(0.5)
        black, bright = faded * uniform(0, 0.3), 1 - faded * uniform(0, 0.3)
        return toned(black + (bright - black) * pictures, 0.35)

    def damaged(self, pictures: Tensor) -> Tensor:
        drawing = self.damage.crops(0.8)
        mottle = chance(0.4) * uniform(0, 0.4) * coarsened(white(), uniform(0.3, 1.5))
        light, dark = (drawing * (1 + mottle)).clamp(0, 1).split(1, 1)
        # Whatever stands proud of the print casts a shadow.
        shadow = torch.where(chance(0.5), light.roll(1, 2), light.roll(-1, 3))
        shadow = chance(0.3) * uniform(0, 0.7) * blurred(shadow, uniform(0.4, 1.2))
        drawing = torch.cat([light, torch.maximum(dark, shadow)], 1)
        drawing = blurred(drawing, chance(0.35) * uniform(0.3, 0.9))
        # Bare paper is often yellowed, and dust may be bluish.
        stain = chance(0.5) * (0.08 + normal(0.12)) * (1 + coarsened(white(), uniform(8, 8)) / 2)
        colour = 1 - 0.25 * uniform() ** 3 - torch.cat([0 * stain, 0.6 * stain, 1.6 * stain], 1)
        colour = (colour + chance(0.3) * normal(0.04, 3)).clamp(0, 1)
        return painted_over(pictures, drawing, colour, uniform(0, 0.15))

    def scan(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the scan, the photo without damage or noise, and each pixel's change by the
        damage, in units of the least visible one."""
        is_night = chance(0.04)
        pictures = torch.where(is_night, night_sky(pictures), self.photo(pictures))
        level = chance(0.7) * log_uniform(0.003, 0.04)
        grain = white() + chance(0.3) * uniform() * white(3)
        grain = level * coarsened(grain, chance(0.6) * uniform(0.3, 1.3))
        damaged = self.damaged(pictures)
        scans = toned(damaged + grain, 0.3 * ~is_night)

        # The scanner and later editing soften, sharpen and smear the colour of all alike.
        both = torch.cat([scans, (damaged - pictures).mean(1, keepdim=True)], 1)
        both = blurred(both, chance(0.5) * uniform(0.3, 0.8))
        sharpening = chance(0.45) * log_uniform(0.3, 2.5)
        both = both + sharpening * (both - blurred(both, uniform(0.6, 1.5)))
        scans, change = both[:, :3].clamp(0, 1), both[:, 3:].abs()
        scans = torch.where(chance(0.4), compressed(scans, log_uniform(0.1, 1)), scans)
        luma = scans.mean(1, keepdim=True)
        scans = luma + blurred(scans - luma, chance(0.4) * uniform(0.5, 2)) * ~chance(0.25)
        return scans.clamp(0, 1), pictures, change / (VISIBLE + level)

    def loss(self, net: UNet, pictures: Tensor) -> Tensor:
        """A mistake counts by how much it would show. Barely visible damage does not count."""
        scans, clean, change = self.scan(pictures)
        valid = validity()
        grey = clean.mean(1, keepdim=True)
        detail = (grey - local_mean(grey, valid)).abs()
        is_damaged = change > 1
        weight = torch.where(
            is_damaged,
            0.6 + change.clamp(max=20) / 2.5,
            (change < 0.4) * (1 + (detail / 0.07).clamp(max=4) ** 2),
        )
        odds = damage_odds(net, scans, valid)
        return functional.binary_cross_entropy_with_logits(odds, is_damaged.float(), weight * valid)
