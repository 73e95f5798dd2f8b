"""The deblur kernels beside PyTorch, each at the weight that gives it the best PSNR."""

import functools
import importlib.util
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bench.harness import Row, Setup
from bench.kernels import ITERATIONS, Pixels, Timed, halotile, median_seconds, scene_of, span_of

BOX = 5
STEPS = 100
NOISE = 0.01  # Like the next two, a share of the range.
EPSILON = 0.01
FIRST_WEIGHT = NOISE**1.5 / 2


@functools.cache
def compiled_steps() -> tuple[Any, Any]:
    import torch

    def slope(u: Any, of_data: Any, weight: Any) -> Any:
        x, y = u.roll(-1, 1) - u, u.roll(-1, 0) - u
        scale = weight * torch.rsqrt(x * x + y * y + EPSILON**2)
        x, y = x * scale, y * scale
        return of_data + x.roll(1, 1) - x + y.roll(1, 0) - y

    def descend(y: Any, twice_blurred: Any, target: Any, weight: Any, step: Any) -> Any:
        return y - step * slope(y, twice_blurred - target, weight)

    def extrapolate(
        u: Any, twice_blurred: Any, target: Any, weight: Any, z: Any, step: Any, share: Any
    ) -> Any:
        z = z - step * slope(u, twice_blurred - target, weight)
        return u + share * (z - u), z

    return torch.compile(descend, dynamic=False), torch.compile(extrapolate, dynamic=False)


def torch_nesterov(image: Pixels, span: float, weight: float, device: str) -> Timed:
    """The same scheme, compiled. The border is replicated and not masked, so that a gradient
    needs only one pair of FFTs."""
    import torch
    from scipy.fft import next_fast_len
    from torch.fft import irfft2, rfft2

    descend, extrapolate = compiled_steps()
    height, width = image.shape
    shape = [next_fast_len(side + 32, real=True) for side in image.shape]
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    margins = (left, shape[1] - width - left, top, shape[0] - height - top)
    pixels = torch.from_numpy(image).to(device)
    psf = torch.zeros(shape, device=device)
    psf[:BOX, :BOX] = 1 / BOX**2
    spectrum = rfft2(psf.roll((-(BOX // 2),) * 2, (0, 1)))
    power = spectrum.abs().square() / math.prod(shape)

    lipschitz = 1 + 8 * weight / EPSILON
    steps, total = [], 0.0
    for _ in range(STEPS + 1):
        step = (1 + math.sqrt(1 + 2 * lipschitz * total)) / lipschitz
        total += step
        steps.append([torch.tensor(value, device=device) for value in (step, step / total)])
    w, short = (torch.tensor(value, device=device) for value in (weight, 1 / lipschitz))

    def twice_blurred(u: Any) -> Any:
        return irfft2(rfft2(u) * power, shape, norm="forward")

    def solve() -> Any:
        f = torch.nn.functional.pad(pixels[None] / span, margins, "replicate")[0]
        target = irfft2(rfft2(f) * spectrum.conj(), shape)
        y = z = f
        for k in range(STEPS):
            u = descend(y, twice_blurred(y), target, w, short)
            if k + 1 < STEPS:
                y, z = extrapolate(u, twice_blurred(u), target, w, z, steps[k][0], steps[k + 1][1])
        result = u[top : top + height, left : left + width] * span
        if device == "cuda":
            torch.cuda.synchronize()
        return result

    return median_seconds(solve, 3), solve().cpu().numpy()


def damaged(setup: Setup, width: int, height: int) -> tuple[Pixels, Pixels]:
    """A scene, and the same blurred and with noise. Its border is real, and not periodic."""
    from scipy.ndimage import uniform_filter

    wider = scene_of(setup, width + 2 * BOX, height + 2 * BOX)
    truth, blurred = (each[BOX:-BOX, BOX:-BOX] for each in (wider, uniform_filter(wider, BOX)))
    noise = np.random.default_rng(0).standard_normal(truth.shape, np.float32)
    return truth, blurred + np.float32(NOISE * span_of(truth)) * noise


def time_deblurring(setup: Setup) -> Iterator[Row]:
    on_gpu = setup.device == "gpu"
    truth, image = damaged(setup, *((3648, 2736) if on_gpu else (1024, 768)))
    span = span_of(truth)

    def best_of(run: Callable[[float], Timed]) -> tuple[float, float, float]:
        """The PSNR, its weight, and the seconds. Weights differ by factors of root two."""

        @functools.cache
        def trial(rung: int) -> tuple[float, float, float]:
            weight = FIRST_WEIGHT * 2 ** (rung / 2)
            seconds, result = run(weight)
            error = np.mean(np.square(result - truth), dtype=np.float64)
            return 10 * math.log10(span**2 / error), weight * span, seconds

        rung = 0
        while (better := max([rung - 1, rung, rung + 1], key=trial)) != rung:
            rung = better
        return trial(rung)

    def ours(options: str, pixels: Pixels, weight: float) -> Timed:
        given = f"--range {span} --light stored --saturation none --weight {weight * span}"
        return halotile(setup, f"deblur --psf box:{BOX} {given} {options}", pixels)

    peer = None
    if importlib.util.find_spec("torch"):
        peer = best_of(lambda w: torch_nesterov(image, span, w, "cuda" if on_gpu else "cpu"))
    nesterov = f"--solver nesterov --iterations {STEPS} --epsilon {EPSILON * span}"
    # The same steps should give the same PSNR, and the default solver no less.
    for workload, options, slack in [("Nesterov kernel", nesterov, 0.05), ("ADMM kernel", "", 0)]:
        psnr, weight, seconds = best_of(functools.partial(ours, options, image))
        remark = f"{psnr:.3f} dB at weight {weight:.3g}"
        yield Row(workload, "halotile", seconds, 0, remark, not peer or psnr >= peer[0] - slack)
        if peer:
            remark = f"{peer[0]:.3f} dB at weight {peer[1]:.3g}"
            yield Row(workload, "PyTorch, Nesterov", peer[2], 0, remark)

    _, small = damaged(setup, 512, 512)
    yield Row("512 x 512", f"Nesterov, {STEPS} steps", ours(nesterov, small, FIRST_WEIGHT)[0])
    tv = f"denoise --weight {setup.weight} --iterations {ITERATIONS}"
    yield Row("512 x 512", f"TV, {ITERATIONS} iterations", halotile(setup, tv, small)[0])
