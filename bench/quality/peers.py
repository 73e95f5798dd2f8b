"""scikit-image's methods, each at the setting that comes closest to the truth."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.optimize import minimize_scalar
from skimage import restoration

from bench.quality.cases import Case, Pixels, Psf

Padding = Literal["edge", "symmetric"]
PAD = 48
RICHARDSON_LUCY_COUNTS = [5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 500]


def at_best(case: Case, restore: Callable[[float], Pixels], low: float, high: float) -> Pixels:
    found = minimize_scalar(
        lambda x: -case.psnr(restore(np.exp(x))),
        bounds=np.log([low, high]),
        method="bounded",
        options={"xatol": 0.05},
    )
    return restore(np.exp(found.x))


def padded(case: Case, padding: Padding, restore: Callable[[Pixels], Pixels]) -> Pixels:
    return restore(np.pad(case.damaged, PAD, padding))[PAD:-PAD, PAD:-PAD]


def wiener(case: Case, psf: Psf, padding: Padding) -> Pixels:
    def restore(balance: float) -> Pixels:
        return padded(case, padding, lambda f: restoration.wiener(f, psf.taps, balance, clip=False))

    return at_best(case, restore, 1e-4, 1)


def richardson_lucy(case: Case, psf: Psf, padding: Padding) -> Pixels:
    """It needs positive values, so the image is raised to just above zero."""
    floor = float(case.damaged.min()) - 1e-3

    def restore(count: int) -> Pixels:
        def solve(image: Pixels) -> Pixels:
            raised = (image - floor).astype(np.float32)
            result: Pixels = restoration.richardson_lucy(raised, psf.taps, count, clip=False)
            return result

        return padded(case, padding, solve) + floor

    best = case.damaged * 0
    for count in RICHARDSON_LUCY_COUNTS:
        result = restore(count)
        if case.psnr(result) < case.psnr(best):
            break
        best = result
    return best


def deblurrers(case: Case, psf: Psf) -> dict[str, Pixels]:
    """Both get the padding that suits Wiener's filter better."""
    paddings: list[Padding] = ["edge", "symmetric"]
    filtered = {padding: wiener(case, psf, padding) for padding in paddings}
    padding = max(paddings, key=lambda name: case.psnr(filtered[name]))
    return {"Wiener": filtered[padding], "Richardson-Lucy": richardson_lucy(case, psf, padding)}


def denoisers(case: Case, noise: float) -> dict[str, Pixels]:
    f = case.damaged
    methods: dict[str, Callable[[float], Pixels]] = {
        "TV": lambda w: restoration.denoise_tv_chambolle(f, weight=w, eps=1e-5),
        "Wavelets": lambda s: restoration.denoise_wavelet(f, sigma=s),
        "Non-local means": lambda h: restoration.denoise_nl_means(f, 5, 6, h=h, sigma=noise),
    }
    return {name: at_best(case, run, noise / 8, noise * 4) for name, run in methods.items()}
