"""Kernels alone: warm, on float32 that is already in the device's memory."""

import importlib.util
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import tifffile

from bench.files import SIGMA, make_mosaic
from bench.harness import Row, Setup, output_of

Pixels = npt.NDArray[np.float32]
Timed = tuple[float, Pixels]
ITERATIONS = 50

# Keeps torch.compile from writing values that it uses several times to memory.
FUSE_ALL = dict.fromkeys(
    ["realize_reads_threshold", "realize_acc_reads_threshold", "realize_opcount_threshold"], 1000
)


def median_seconds(work: Callable[[], Any], runs: int) -> float:
    work()
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def scene_of(setup: Setup, width: int, height: int) -> Pixels:
    path = make_mosaic(setup, f"kernel-{width}.tif", f"{width}x{height}")
    pixels: Pixels = tifffile.imread(path).astype(np.float32)
    return pixels


def span_of(image: Pixels) -> float:
    return float(np.ptp(np.percentile(image[:2048, :2048], [0.5, 99.5])))


def halotile(setup: Setup, recipe: str, image: Pixels) -> Timed:
    source, result = setup.folder / "in.f32", setup.folder / "out.f32"
    image.tofile(source)
    seconds = float(
        output_of(["halotile-kernels", recipe, setup.device, *image.shape[::-1], source, result])
    )
    return seconds, np.fromfile(result, np.float32).reshape(image.shape)


def torch_tv(image: Pixels, weight: float, options: dict[str, Any]) -> Timed:
    """The same iteration, through torch.compile."""
    import torch
    from torch.nn.functional import pad

    def divergence(x: Any, y: Any) -> Any:
        return x - pad(x[:, :-1], (1, 0)) + y - pad(y[:-1], (0, 0, 1, 0))

    def iterate(data: Any, rx: Any, ry: Any, px: Any, py: Any, beta: Any) -> Any:
        v = data + divergence(rx, ry) / 8
        qx = rx + pad(v[:, 1:] - v[:, :-1], (0, 1))
        qy = ry + pad(v[1:] - v[:-1], (0, 0, 0, 1))
        shrink = torch.rsqrt(torch.clamp(qx * qx + qy * qy, min=1))
        qx, qy = qx * shrink, qy * shrink
        return qx + beta * (qx - px), qy + beta * (qy - py), qx, qy

    torch.compiler.reset()
    compiled = torch.compile(iterate, options=options)
    f = torch.from_numpy(image).cuda()
    t = [1.0]
    for _ in range(ITERATIONS):
        t.append((1 + math.sqrt(1 + 4 * t[-1] ** 2)) / 2)
    betas = [torch.tensor((t[k] - 1) / t[k + 1], device="cuda") for k in range(ITERATIONS)]

    def solve() -> Any:
        data = f / (8 * weight)
        state = [torch.zeros_like(f) for _ in range(4)]
        for beta in betas:
            state = compiled(data, *state, beta)
        result = f + weight * divergence(state[2], state[3])
        torch.cuda.synchronize()
        return result

    return median_seconds(solve, 11), solve().cpu().numpy()


def skimage_tv(image: Pixels, weight: float) -> Timed:
    from skimage.restoration import denoise_tv_chambolle

    def solve() -> Any:
        return denoise_tv_chambolle(image, weight=weight, eps=0, max_num_iter=ITERATIONS)

    return median_seconds(solve, 3), solve()


def cupy_timed(work: Callable[[Any], Any], image: Pixels) -> Timed:
    import cupy

    f = cupy.asarray(image)

    def solve() -> Any:
        result = work(f)
        cupy.cuda.Device().synchronize()
        return result

    return median_seconds(solve, 11), solve().get()


def cupy_blur(image: Pixels) -> Timed:
    from cupyx.scipy.ndimage import gaussian_filter

    return cupy_timed(lambda f: gaussian_filter(f, SIGMA), image)


def scipy_blur(image: Pixels) -> Timed:
    from scipy.ndimage import gaussian_filter

    def solve() -> Any:
        return gaussian_filter(image, SIGMA)

    return median_seconds(solve, 3), solve()


def time_kernels(setup: Setup) -> Iterator[Row]:
    on_gpu = setup.device == "gpu"
    side = 8192 if on_gpu else 2048
    image = scene_of(setup, side, side)

    # A peer's name, its module, whether it is for this device, its run, and the largest difference
    # allowed, as a share of the range. Chambolle's iteration is far from converged after 50 steps.
    Peer = tuple[str, str, bool, Callable[[], Timed], float]
    workloads: dict[tuple[str, str], list[Peer]] = {
        ("TV kernel", f"denoise --weight {setup.weight} --iterations {ITERATIONS}"): [
            ("torch.compile", "torch", on_gpu, lambda: torch_tv(image, setup.weight, {}), 1e-4),
            (
                "torch.compile, fully fused",
                "torch",
                on_gpu,
                lambda: torch_tv(image, setup.weight, FUSE_ALL),
                1e-4,
            ),
            ("scikit-image", "skimage", not on_gpu, lambda: skimage_tv(image, setup.weight), 2e-2),
        ],
        ("blur kernel", f"blur --sigma {SIGMA}"): [
            ("CuPy", "cupy", on_gpu, lambda: cupy_blur(image), 1e-5),
            ("SciPy", "scipy", True, lambda: scipy_blur(image), 1e-5),
        ],
    }
    for (workload, recipe), peers in workloads.items():
        seconds, ours = halotile(setup, recipe, image)
        yield Row(workload, "halotile", seconds, remark=f"{side} x {side}")
        for name, module, wanted, run, tolerance in peers:
            if wanted and importlib.util.find_spec(module):
                seconds, theirs = run()
                error = float(np.abs(ours - theirs).max() / span_of(image))
                yield Row(
                    workload,
                    name,
                    seconds,
                    0,
                    f"within {error:.1e} of the range",
                    error < tolerance,
                )
