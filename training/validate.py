"""Scores a network on pictures that it was not trained on. Settings are chosen by these scores."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from batches import DEVICE
from deblurring import Capture, Prior, deblur, filtered
from marks import SIDE, damage
from network import UNet, damage_odds, denoise_measured, denoise_photo
from pictures import read
from PIL import Image
from torch import Tensor
from torch.nn import functional

LEVEL_OVER_REMOVED = 1.3


def psnr(a: Tensor, b: Tensor) -> float:
    return float(-10 * ((a - b) ** 2).mean().clamp(min=1e-8).log10())


def cropped(picture: Tensor) -> Tensor:
    return picture[..., : picture.shape[2] // 8 * 8, : picture.shape[3] // 8 * 8]


def noise_like(picture: Tensor, grain: float) -> Tensor:
    taps = torch.exp(torch.arange(-8, 9, device=DEVICE) ** 2 / (-2 * grain**2 - 1e-6))
    taps /= taps.norm()
    bands, height, width = picture.shape[1:]
    generator = torch.Generator(DEVICE).manual_seed(0)
    noise = torch.randn(bands, 1, height + 16, width + 16, device=DEVICE, generator=generator)
    return functional.conv2d(noise, torch.outer(taps, taps)[None, None]).transpose(0, 1)


def as_jpeg(picture: Tensor, quality: int) -> Tensor:
    file = io.BytesIO()
    pixels = (picture[0] * 255).round().byte().permute(1, 2, 0).cpu().numpy()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return read(file)


def measured_scores(
    net: UNet, clean: list[Tensor], _: list[tuple[Tensor, Tensor]]
) -> dict[str, float]:
    def score(picture: Tensor, level: float, grain: float) -> float:
        grey = picture.mean(1, keepdim=True) * 255 / level
        noisy = torch.cat([grey + noise_like(grey, grain), torch.zeros_like(grey)], 1)
        result = denoise_measured(net, noisy, torch.ones_like(grey), torch.tensor(grain))
        return psnr(result * level / 255, grey * level / 255)

    return {
        f"noise {level}, grain {grain}": float(np.mean([score(x, level, grain) for x in clean]))
        for level, grain in ((3, 0.0), (25, 0.0), (13, 1.0))
    }


def photo_scores(
    net: UNet, clean: list[Tensor], pairs: list[tuple[Tensor, Tensor]]
) -> dict[str, float]:
    def restored(noisy: Tensor) -> Tensor:
        valid, zero = torch.ones_like(noisy[:, :1]), torch.zeros(1, device=DEVICE)
        removed = noisy - denoise_photo(net, noisy, valid, zero, zero)
        typical = functional.avg_pool2d(removed.square().mean(1), 16).median().sqrt()
        return denoise_photo(net, noisy, valid, LEVEL_OVER_REMOVED * typical, zero).clamp(0, 1)

    def gain(cases: list[tuple[Tensor, Tensor]]) -> float:
        return float(np.mean([psnr(restored(noisy), x) - psnr(noisy, x) for noisy, x in cases]))

    def gain_after(damage: Callable[[Tensor], Tensor]) -> float:
        return gain([(damage(x).clamp(0, 1), x) for x in clean])

    return {
        "gain on camera noise": gain(pairs),
        "on grain": gain_after(lambda x: x + 0.04 * noise_like(x[:, :1], 1.5)),
        "on coloured grain": gain_after(lambda x: x + 0.04 * noise_like(x, 1.5)),
        "on white noise": gain_after(lambda x: x + 0.1 * noise_like(x, 0)),
        "on specks": gain_after(
            lambda x: x + 0.03 * (0.7 * noise_like(x[:, :1], 0.4)).sinh() / 0.7
        ),
        "on quality 10": gain_after(lambda x: as_jpeg(x, 10)),
        "worst clean": min(psnr(restored(x), x) for x in clean),
    }


def deblurring_scores(
    net: Prior, clean: list[Tensor], _: list[tuple[Tensor, Tensor]]
) -> dict[str, float]:
    side, margin = 320, 24
    steps = torch.arange(side, device=DEVICE)
    offsets = ((steps + side // 2) % side - side // 2).float()
    radius = torch.hypot(offsets[:, None], offsets)
    arc = torch.exp(-((torch.hypot(offsets[:, None] - 6, offsets) - 9) ** 2))
    psfs = {
        "Gaussian": torch.exp(-(radius**2) / 8),
        "disk": (5.5 - radius).clamp(0, 1),
        "shake": arc * (offsets[:, None] < 8) * (offsets > -6),
    }
    psfs["uneven shake"] = psfs["shake"] ** 3 * torch.exp(2 * (0.9 * offsets).cos())
    inner = steps.clamp(margin, side - 1 - margin)
    inside = (inner == steps)[:, None] & (inner == steps)

    def score(picture: Tensor, taps: Tensor, level: float) -> float:
        picture = picture[..., :side, :side]
        psf = torch.fft.rfft2(taps / taps.sum())[None, None]
        light = (filtered(picture, psf) + level * noise_like(picture, 0))[
            ..., inner[:, None], inner
        ]
        zero = torch.zeros(1, 1, 1, 1, device=DEVICE)
        trust = inside.expand_as(light).float()
        result = deblur(net, Capture(light, trust, psf, zero + level, zero, zero))
        return psnr(result[..., inside], picture[..., inside])

    large = [x for x in clean if min(x.shape[2:]) >= side]
    sets = {"grey": [x.mean(1, keepdim=True) for x in large], "colour": large}
    return {
        f"{kind}, {name}": float(np.mean([score(x, taps, 0.01) for x in pictures]))
        for kind, pictures in sets.items()
        for name, taps in psfs.items()
    }


def retouch_scores(
    net: UNet, clean: list[Tensor], _: list[tuple[Tensor, Tensor]]
) -> dict[str, float]:
    """How much of the damage's energy is found, and how many clean pixels in a million are."""
    missed, wrong = [], []
    for index, picture in enumerate(map(cropped, clean)):
        height, width = picture.shape[2:]
        rows, columns = (range(0, side, SIDE) for side in (height, width))
        drawn = np.vstack([np.hstack([damage((0, index, y, x)) for x in columns]) for y in rows])
        light, dark = (torch.from_numpy(drawn[:height, :width]).to(DEVICE) / 255).unbind(-1)
        scan = picture * (1 - dark) * (1 - light) + light
        valid = torch.ones_like(picture[:, :1])
        left = torch.where(damage_odds(net, scan, valid) > 0, picture, scan)
        missed.append(psnr(left, picture) - psnr(scan, picture))
        wrong.append(float((damage_odds(net, picture, valid) > 0).float().mean()) * 1e6)
    return {"dB found": float(np.mean(missed)), "wrong in a million": float(np.mean(wrong))}


def validation_sets(data: Path) -> tuple[list[Tensor], list[tuple[Tensor, Tensor]]]:
    """The clean pictures, and the pairs of a noisy photo and the mean of many like it."""
    return [cropped(read(path)) for path in sorted((data / "validation").iterdir())], [
        (read(path), read(path.with_name(path.name.replace("_real", "_mean"))))
        for path in sorted((data / "camera").glob("*_real*"))
    ]
