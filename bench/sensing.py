"""Recovery alone: warm, from measurements that are already in the device's memory."""

import dataclasses
import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np

from bench.harness import Row, Setup
from bench.kernels import Pixels, Timed, halotile, median_seconds, scene_of, span_of

BLOCK, COUNT, SPARSITY, ITERATIONS = 32, 256, 38, 8
PIXELS = BLOCK * BLOCK


def torch_cosamp(image: Pixels) -> Timed:
    """The same rounds on all blocks at once, through the Gram matrix. Its Phi has another seed."""
    import torch

    k = torch.arange(BLOCK, device="cuda")
    waves = torch.cos(torch.pi * k[:, None] * (k + 0.5) / BLOCK)
    waves /= waves.norm(dim=1, keepdim=True)
    atoms = torch.kron(waves, waves)
    phi = torch.linalg.qr(torch.randn(PIXELS, COUNT, device="cuda"))[0].T
    sensed = phi @ atoms.T
    gram = sensed.T @ sensed
    plain = gram.diagonal().rsqrt()
    preferring = plain / (1 + torch.hypot(k[:, None].float(), k.float()).flatten())
    side = len(image) // BLOCK
    blocks = torch.from_numpy(image).cuda().view(side, BLOCK, side, BLOCK).transpose(1, 2)
    measured = blocks.reshape(-1, PIXELS) @ phi.T

    def fit(start: Any, support: Any) -> Any:
        factor = torch.linalg.cholesky_ex(gram[support[:, :, None], support[:, None, :]])[0]
        half = torch.linalg.solve_triangular(
            factor, start.gather(1, support)[..., None], upper=False
        )
        return torch.linalg.solve_triangular(factor.mT, half, upper=True)[..., 0]

    def solve() -> Any:
        left = start = measured @ sensed
        best, least = torch.zeros_like(start), start.square().sum(1)
        support = torch.empty(len(start), 0, dtype=torch.long, device="cuda")
        for turn in range(ITERATIONS):
            on_trial = turn % 4 == 2
            weights = plain if on_trial else preferring
            keys = (left.abs() * weights).scatter_(1, support, -1)
            merged = torch.cat([support, keys.topk(2 * SPARSITY, sorted=False)[1]], 1)
            sizes = fit(start, merged).abs() * weights[merged]
            support = merged.gather(1, sizes.topk(SPARSITY, sorted=False)[1])
            values = torch.zeros_like(start).scatter_(1, support, fit(start, support))
            left = start - values @ gram
            residual = left.square().sum(1)
            better = residual < (0.4 if on_trial else 1) * least
            best, least = torch.where(better[:, None], values, best), residual.where(better, least)
        result = (best @ atoms).view(side, side, BLOCK, BLOCK).transpose(1, 2).reshape(image.shape)
        torch.cuda.synchronize()
        return result

    return median_seconds(solve, 3), solve().cpu().numpy()


def time_sensing(setup: Setup) -> Iterator[Row]:
    on_gpu = setup.device == "gpu"
    side = 8192 if on_gpu else 2048
    image = scene_of(setup, side, side)
    span = span_of(image)

    def row(method: str, program: str, timed: Timed) -> Row:
        psnr = 10 * np.log10(span**2 / np.mean(np.square(timed[1] - image), dtype=np.float64))
        return Row(method, program, timed[0], remark=f"{side} x {side}, {psnr:.2f} dB")

    # No block stops early.
    cosamp = f"cosamp --sparsity {SPARSITY} --iterations {ITERATIONS} --tolerance 0"
    for options in [cosamp, "omp", "mp", f"tv --range {span}"]:
        method, recipe = options.split()[0], f"sense --rate 0.25 ! recover --method {options}"
        yield row(method, "halotile", halotile(setup, recipe, image))
        if on_gpu:
            on_cpu = dataclasses.replace(setup, device="cpu")
            yield row(method, "halotile, on the CPU", halotile(on_cpu, recipe, image))
        if on_gpu and method == "cosamp" and importlib.util.find_spec("torch"):
            yield row(method, "PyTorch", torch_cosamp(image))
