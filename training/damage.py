"""The noise that each network learns to remove, and its loss."""

import jpeg
import torch
from batches import (
    DEVICE,
    SIDE,
    STEPS,
    blurred,
    chance,
    coarsened,
    log_uniform,
    mixed,
    normal,
    paper,
    uniform,
    validity,
    white,
)
from network import UNet, denoise_measured, denoise_photo
from torch import Tensor

BAYER = torch.zeros(3, SIDE, SIDE, device=DEVICE)
BAYER[0, ::2, ::2] = BAYER[1, ::2, 1::2] = BAYER[1, 1::2, ::2] = BAYER[2, 1::2, 1::2] = 1
BAYER_SHARES = BAYER.mean((1, 2), keepdim=True)


def log_error(result: Tensor, clean: Tensor, valid: Tensor, floor: float | Tensor) -> Tensor:
    """Minimising this maximises the mean PSNR. Errors below `floor` count for little."""
    errors = ((result - clean) ** 2 * valid).mean((1, 2, 3), keepdim=True)
    return (errors + floor).log().mean()


def measured_loss(net: UNet, pictures: Tensor) -> Tensor:
    """The band to denoise is a picture's brightness, or a colour component guided by that."""
    pictures = blurred(pictures, chance(0.12) * (0.3 + 3 * uniform() ** 3))
    main = uniform(0.05, 1, 3)
    main = main / main.norm(dim=1, keepdim=True)
    minor = normal(1, 3)
    minor = minor - (minor * main).sum(1, keepdim=True) * main * uniform(0.8, 1.1)
    minor = minor / minor.norm(dim=1, keepdim=True) * log_uniform(0.15, 5) * chance(0.88)
    guided = chance(0.2)
    first, second = ((pictures * weights).sum(1, keepdim=True) for weights in (main, minor))
    level = 1.6 * 17 / 255 * normal(1.05).clamp(-3.5, 2).exp() * torch.where(guided, 0.6, 1)
    # A good sensor's noise is far below its range, and so is that of the sum of many bands.
    level = level * torch.where(chance(0.07), log_uniform(0.005, 0.3), 1)
    guide = first * torch.where(chance(0.3), log_uniform(1, 20), 1)
    clean = torch.cat([torch.where(guided, second, first), guide], 1) / level

    # The true noise is only roughly what the network is told, as it is after a survey.
    grain = chance(0.22) * uniform(0.3, 2)
    noise = coarsened(white(2), grain * normal(0.04).exp(), grain * normal(0.04).exp())
    floor = chance(0.5) * 0.4 * uniform() ** 2
    noise = noise * (1 - floor**2).sqrt() + floor * white(2)
    margin = paper()
    clean = torch.where(margin, uniform(0, 1.7, 2) / level, clean)
    noisy = clean + noise * torch.where(margin, uniform(0, 0.15), normal(0.025).exp())
    noisy = torch.cat([noisy[:, :1], noisy[:, 1:] * guided], 1)
    valid = validity()
    result = denoise_measured(net, noisy, valid, grain)
    # Most of a whole picture's error lies in its textured crops. Minor components have little else
    # than noise.
    return log_error(result, clean[:, :1], valid, torch.where(guided, 0.04, 0.15))


def sensor_noise(linear: Tensor) -> Tensor:
    """Shot and read noise on a Bayer mosaic, after a camera's processing, in linear light."""
    gains = torch.cat([uniform(1.2, 2.5), uniform(1, 1), uniform(1.2, 2.6)], 1)
    raw = white() * (linear / gains + 0.02 * uniform() ** 3).sqrt() * BAYER
    low = blurred(raw, uniform(0.7, 1.1)) / BAYER_SHARES
    fine = (raw - BAYER * low).sum(1, keepdim=True)
    ycc = mixed(jpeg.TO_YCC, gains * (low + uniform(0.2, 1) * fine))

    # The camera smooths the luma, mostly where it is flat, and then sharpens it.
    luma = blurred(ycc[:, :1], 0.9 * uniform() ** 1.5)
    smooth = blurred(luma, uniform(0.8, 1.8))
    rough = luma - smooth
    limit = chance(0.35) * uniform(0, 1.5) * rough.std((2, 3), keepdim=True)
    luma = luma - uniform(0.3, 1) * rough.clamp(-limit, limit) + 1.5 * uniform() ** 2 * rough
    luma = luma + chance(0.4) * uniform(0, 1.2) * blurred(luma, uniform(1.5, 3))
    width = 4.5 * uniform() ** 1.3
    chroma = blurred(ycc[:, 1:], width) * uniform(0.6, 1.8) * (1 + 0.15 * width)
    return 1.8 * mixed(jpeg.TO_RGB, torch.cat([luma, chroma], 1))


def camera_noise(clean: Tensor) -> Tensor:
    linear = clean.clamp(min=1e-4) ** 2.2 + 0.002
    noisy = linear + 0.002 + log_uniform(0.009, 0.09) * sensor_noise(linear)
    noise = noisy.clamp(min=1e-6) ** (1 / 2.2) - (linear + 0.002) ** (1 / 2.2)
    # A tone curve may darken the shadows' noise, and noise reduction may spare the edges.
    light = clean.mean(1, keepdim=True)
    noise = noise * (2 * light + 0.1) ** (chance(0.6) * uniform(0, 0.6))
    width = uniform(1, 2)
    edges = (30 * blurred((light - blurred(light, width)).abs(), width)).clamp(max=1)
    return noise * (1 + chance(0.35) * uniform() * edges)


def film_grain(pictures: Tensor) -> Tensor:
    """Grain that the dye layers share in any proportion. A fifth of it is plain white noise."""
    grain = chance(0.8) * uniform(0.3, 1.9)
    fields = coarsened(white(4), grain)
    own = uniform(-0.6, 1.4).clamp(0, 1)
    noise = (1 - own**2).sqrt() * fields[:, :1] + own * fields[:, 1:]
    noise = noise + chance(0.3) * uniform(0, 0.5) * white()
    noise = noise * normal(0.15, 3).mul(chance(0.4)).exp()
    midtones = 0.3 + 3 * pictures * (1 - pictures)
    return noise * torch.where(chance(0.4), midtones, 1) * torch.where(grain == 0, 1.7, 1)


def reworked(noise: Tensor) -> Tensor:
    """Noise after an editor or a scanner: perhaps in specks, sharpened, or with colour blotches."""
    spread = chance(0.25) * uniform(0.15, 0.6)
    noise = noise * (spread * coarsened(white(), uniform(0, 0.9)) - spread**2).exp()
    noise = noise + chance(0.2) * uniform(0.3, 1.5) * (noise - blurred(noise, uniform(0.6, 1.5)))
    blotches = coarsened(white(3), uniform(2, 5))
    size = chance(0.12) * uniform(0.2, 0.7) * noise.std((1, 2, 3), keepdim=True)
    return noise + size * (blotches - blotches.mean(1, keepdim=True))


def oversmoothed(clean: Tensor, extra: Tensor) -> Tensor:
    """What a strength of 1 + `extra` aims for: the clean picture without its faint detail."""
    for sigma, limit in ((0.9, 0.015), (2.0, 0.008)):
        detail = clean - blurred(clean, torch.full_like(extra, sigma))
        clean = clean - detail * torch.exp(-((detail / (2 * limit * extra + 1e-9)) ** 2)) * (
            extra.clamp(max=1)
        )
    return clean


def photo_loss(net: UNet, pictures: Tensor) -> Tensor:
    kind = uniform()
    is_clean, is_only_compressed, is_film = kind < 0.15, kind < 0.22, kind < 0.49

    # At a camera's full size a photo is seldom sharp to the pixel, and a noisy one is often dark.
    softness = torch.where(is_film, chance(0.5), chance(0.85)) * uniform(0.35, 1.6)
    clean = blurred(pictures, softness) * torch.where(chance(0.3), uniform(0.3, 1), 1)
    # A clean photo has faint grain of its own, which is to be kept.
    grain = film_grain(clean)
    clean = (clean + is_clean * uniform(0, 0.006) * grain).clamp(0, 1)

    noise = reworked(torch.where(is_film, log_uniform(0.009, 0.11) * grain, camera_noise(clean)))
    margin = paper()
    clean = torch.where(margin, uniform(0.6, 1) + normal(0.03, 3), clean).clamp(0, 1)
    noisy = (clean + ~is_only_compressed * ~margin * noise).clamp(0, 1)
    grey = chance(0.15)
    clean, noisy = (torch.where(grey, x.mean(1, keepdim=True), x) for x in (clean, noisy))

    scale = torch.where(chance(0.8), log_uniform(0.03, 0.25), log_uniform(0.25, 1.5))
    scale = torch.where(is_only_compressed, log_uniform(0.3, 7), scale)
    is_compressed = ~is_clean & (is_only_compressed | (uniform() < torch.where(is_film, 0.4, 0.8)))
    noisy = torch.where(is_compressed, jpeg.compressed(noisy, scale), noisy).clamp(0, 1)
    noisy = (noisy * 255).round() / 255
    clean = torch.where(is_clean, noisy, clean)

    # The level that the first look finds is rough, and is the whole photo's, not this crop's.
    level = (noisy - clean).square().mean((1, 2, 3), keepdim=True).sqrt()
    level = level * torch.where(is_only_compressed, 0.6, 0.9)
    level = level * (normal() * torch.where(chance(0.1), 0.9, 0.35)).exp()
    level = torch.where(is_clean, log_uniform(0.0004, 0.0055), level) * chance(0.78)
    extra = chance(0.08) * uniform(0, 2) * (level > 0)
    clean = oversmoothed(clean, extra)

    # A cropped JPEG's blocks are not aligned with the image's corner.
    is_cropped = chance(0.4)
    both = torch.cat([clean, noisy], 1)
    for axis in (2, 3):
        order = (STEPS + (is_cropped * uniform(0, 8)).long()) % SIDE
        both = both.gather(axis, (order.mT if axis == 2 else order).expand_as(both))
    clean, noisy = both.split(3, 1)
    valid = validity()
    return log_error(denoise_photo(net, noisy, valid, level, extra), clean, valid, 1.2e-5)
