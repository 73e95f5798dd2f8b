"""The blurred pictures that the deblurring network learns to restore, and its loss."""

import math

import jpeg
import torch
from batches import (
    BATCH,
    DEVICE,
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
from damage import log_error
from deblurring import Capture, Prior, deblur, filtered, noise_spectrum, squared_sines, unit_for
from network import UNet, denoise_measured
from overlays import Overlays, in_black_and_white
from torch import Tensor
from torch.nn import functional

OFFSETS = (STEPS + SIDE // 2) % SIDE - SIDE // 2  # Of a periodic array, from its origin.
DENOISED = 1 + BATCH // 16  # So many pictures of a batch are denoised before they are deblurred.


def to_linear(stored: Tensor) -> Tensor:
    curved = ((stored.clamp(min=0.04) + 0.055) / 1.055) ** 2.4
    return torch.where(stored <= 0.04045, stored / 12.92, curved)


def to_stored(linear: Tensor) -> Tensor:
    curved = 1.055 * linear.clamp(min=0.003) ** (1 / 2.4) - 0.055
    return torch.where(linear <= 0.0031308, linear * 12.92, curved)


def wandering(smoothness: Tensor) -> Tensor:
    """Two smooth random functions of time, with a deviation of one."""
    return coarsened(white(), smoothness)[:, 0, :: SIDE // 2, :, None].movedim(0, 1)[:, :, None]


def drawn(path: Tensor, dwell: Tensor) -> Tensor:
    down, along = (1 - (path - OFFSETS).abs()).clamp(min=0)
    return (down * dwell).mT @ along


def psf_pair() -> tuple[Tensor, Tensor, Tensor]:
    """Returns a PSF's spectrum, the spectrum as an estimate might have it, and about its radius."""
    kind, is_estimate = uniform(), chance(0.28)
    is_shake, is_path, is_disk, is_gaussian = kind < 0.45, kind < 0.58, kind < 0.76, kind < 0.93
    size = torch.where(chance(0.8), log_uniform(6, 36), log_uniform(3, 90))

    angle = uniform(0, 2 * math.pi)
    drift = torch.stack([angle.cos(), angle.sin()]) * torch.where(is_shake, uniform(0, 1.2), 1)
    path = (drift + is_shake * wandering(uniform(4, 22))).cumsum(3)
    path = path - path.mean(3, keepdim=True)
    path = path * size / 2 / path.abs().amax((0, 3), keepdim=True)[0]
    path = path + is_shake * torch.stack([normal(0.05), normal(0.05)]) * size
    radius = torch.where(is_disk, 0.9 + size * uniform(0.05, 0.35), 0.6 + size * uniform(0, 0.1))
    radius = torch.where(is_gaussian, radius, uniform(1, 5))
    down, along = OFFSETS[:, None] * normal(0.15).exp(), OFFSETS + normal(0.2) * OFFSETS[:, None]
    # A hand nearly stops here and there, which leaves knots of light along its path.
    dwell = (is_shake * uniform(-0.4, 1.5).clamp(min=0) * wandering(uniform(2, 10))[0]).exp()
    lens = chance(0.5) * uniform(0, 0.9) ** 2 / 2

    def spectrum(error: Tensor) -> Tensor:
        scale = (error * normal(0.04)).exp()
        jitter = error * uniform(0, 0.5) * wandering(uniform(1, 8))
        flicker = (error * uniform(0, 0.5) * wandering(uniform(1, 8))[0]).exp()
        trail = drawn(path * scale + jitter, dwell * flicker)
        rim = (radius * scale + 0.5 - torch.hypot(1.0 * OFFSETS[:, None], 1.0 * OFFSETS)).clamp(
            0, 1
        )
        disk = rim * (1 + error * normal(0.25).clamp(-0.6, 0.6) * (down**2 + along**2) / radius**2)
        spread = (down**2 + along**2) / (radius * scale * (error * normal(0.06)).exp()) ** 2
        gaussian = torch.exp(-spread / 2) + error * uniform(0, 0.03) * torch.exp(-spread / 8)
        side = (radius * scale + 0.5 - OFFSETS.abs()).clamp(0, 1)
        taps = torch.where(is_gaussian, gaussian, side.mT * side)
        taps = torch.where(is_path, trail, torch.where(is_disk, disk.clamp(min=0), taps))
        softness = (lens + error * normal(0.08)).clamp(min=0) * squared_sines(SIDE, SIDE, DEVICE)
        return torch.fft.rfft2(taps / taps.sum((2, 3), keepdim=True)) * torch.exp(-softness)

    extent = torch.where(is_gaussian & ~is_disk, 3 * radius, radius)
    extent = torch.where(is_path, 0.55 * size, extent)
    return spectrum(is_estimate * uniform(0.3, 1.3)), spectrum(torch.zeros_like(size)), extent


def within_borders(pictures: Tensor, extent: Tensor) -> tuple[Tensor, Tensor]:
    """Replaces a margin of some pictures by the nearest pixels. Also returns what is left."""
    inside = torch.ones_like(pictures[:, :1])
    is_cut = chance(0.4)
    for axis in (2, 3):
        margin = (is_cut * (extent + uniform(4, 10)).clamp(max=36)).long()
        nearest = torch.minimum(torch.maximum(STEPS, margin), SIDE - 1 - margin)
        is_kept = nearest == STEPS
        pictures = pictures.gather(axis, (nearest.mT if axis == 2 else nearest).expand_as(pictures))
        inside = inside * (is_kept.mT if axis == 2 else is_kept)
    return pictures, inside


def holes_filled(pictures: Tensor, valid: Tensor) -> Tensor:
    both = torch.cat([pictures * valid, valid], 1)
    near = blurred(both, uniform(0.8, 0.8)) + 1e-3 * blurred(both, uniform(12, 12))
    return torch.where(valid > 0, pictures, near[:, :-1] / (near[:, -1:] + 1e-25))


def recorded(denoiser: UNet, stored: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Adds noise, and perhaps compresses or denoises. Also returns the noise that is surveyed."""
    bands = stored.shape[1]
    level = (0.008 * normal(0.95).exp()).clamp(0.0004, 0.08)
    grain = chance(0.25) * uniform(0.3, 1)
    fields = coarsened(white(bands + 1), grain)
    own = uniform(-0.2, 2).clamp(0, 1)
    noise = level * ((1 - own**2).sqrt() * fields[:, :1] + own * fields[:, 1:])
    noise = noise * (2 * stored.clamp(0, 1) + 0.2) ** (chance(0.25) * uniform(-0.4, 0.5))
    noisy = stored + noise * torch.where(chance(0.04), uniform(), 1)

    is_compressed = chance(0.35 if bands == 3 else 0.12)
    lossy = jpeg.compressed(noisy.expand(-1, 3, -1, -1), log_uniform(0.05, 0.7))[:, :bands]
    noisy = torch.where(is_compressed, lossy, noisy)
    error = (noisy - stored).square().mean((1, 2, 3), keepdim=True).sqrt()
    told = torch.where(is_compressed, error * (normal(0.3) - 0.2).exp(), level)
    told = told * (normal() * torch.where(chance(0.25), 0.3, 0.05)).exp()
    told_grain = torch.where(is_compressed, chance(0.7) * uniform(0.3, 0.8), grain.clamp(max=0.8))

    luma = noisy[:DENOISED].mean(1, keepdim=True)
    luma_level = noise[:DENOISED].mean(1, keepdim=True).std((1, 2, 3), keepdim=True)
    pair = functional.pad(luma / luma_level, (0, 0, 0, 0, 0, 1))
    with torch.no_grad():
        smooth = denoise_measured(denoiser, pair, torch.ones_like(luma), grain[:DENOISED])
    chroma = blurred(noisy[:DENOISED] - luma, uniform(1, 2.5)[:DENOISED])
    told[:DENOISED] *= uniform(0.5, 0.75)[:DENOISED]
    return torch.cat([smooth * luma_level + chroma, noisy[DENOISED:]]), told, told_grain


def deblurring_loss(
    net: Prior, pictures: Tensor, denoiser: UNet, overlays: Overlays, bands: int
) -> Tensor:
    # A real thin line must be told from the echo that a wrong PSF leaves beside an edge.
    drawing = torch.maximum(overlays.innocent.crops(0.15), overlays.damage.crops(0.08))
    drawing = blurred(drawing, uniform(0.3, 0.8)) * uniform(0.4, 1)
    pictures = in_black_and_white(pictures, drawing)
    pictures = blurred(pictures, chance(0.25) * uniform(0.3, 1.1))
    if bands == 1:
        shares = uniform(0.05, 1, 3) ** 2
        pictures = (pictures * shares).sum(1, keepdim=True) / shares.sum(1, keepdim=True)
    pictures = torch.where(paper(), uniform(0, 1), pictures)
    contrast = torch.where(chance(0.15), uniform(0.15, 1), uniform(0.9, 1.4))
    pictures = (uniform(0, 0.45) * (1 - contrast) + contrast * pictures).clamp(0, 1)

    is_linear = chance(0.65 if bands == 3 else 0.25)
    scene = torch.where(is_linear, to_linear(pictures), pictures)
    glare = (pictures.amax(1, keepdim=True) - uniform(0.7, 0.95)).clamp(min=0)
    scene = scene * (1 + chance(0.15) * log_uniform(1, 40) * glare)
    true_psf, psf, extent = psf_pair()
    # The survey can be wrong about the light, and a camera's curve is not quite the standard one.
    power = torch.where(chance(0.15), normal(0.3).exp(), 1)
    light = filtered(scene**power, true_psf).clamp(min=0) ** (1 / power)
    noisy, level, grain = recorded(denoiser, torch.where(is_linear, to_stored(light), light))

    ceiling = torch.where(is_linear | chance(0.4), 1, 1e3)
    is_clipped = (noisy >= ceiling).float()
    clumps = (functional.avg_pool2d(is_clipped, 3, 1, 1) > 0.6) * is_clipped
    usable = 1 - torch.maximum(is_clipped, functional.max_pool2d(clumps, 3, 1, 1))
    noisy = torch.minimum(torch.where(is_linear, noisy.clamp(min=0), noisy), ceiling)
    valid = validity()
    light = holes_filled(torch.where(is_linear, to_linear(noisy), noisy), valid)
    light, inside = within_borders(light, extent)

    span = 0.9 * normal(0.2).exp()
    trust = usable * valid * inside
    result = span * deblur(
        net, Capture(light / span, trust, psf, level / span, grain, is_linear / span)
    )
    result, truth = (torch.where(is_linear, to_stored(x), x) for x in (result, scene))
    truth = torch.minimum(truth, ceiling)
    result = torch.where(truth < ceiling, result, torch.minimum(result, ceiling))
    result = torch.where(
        is_linear, functional.leaky_relu(result, 0.2), result
    )  # A photo is clipped.
    floor = (0.4 * unit_for(level * noise_spectrum(grain)[0])) ** 2
    return log_error(result, truth, valid * inside, floor)
