"""Plots each solver's objective against time. The objective is computed here, from its result."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import convolve

from bench.quality.cases import NO_BLUR, Case, Halotile, Pixels, Scene, box, damage

COUNTS = [2, 5, 10, 20, 50, 100, 200, 500, 1000, 3000]
FRAME = 16


def total_variation(u: Pixels) -> float:
    dx, dy = np.diff(u, axis=1, append=u[:, -1:]), np.diff(u, axis=0, append=u[-1:])
    return float(np.hypot(dx, dy).sum())


def framed(scene: Scene, noise: float, impulses: float) -> Case:
    """In a clean, flat frame, so that what lies beyond the result's edge is known."""
    inside = np.pad(scene.pixels[100:212, 200:312], 4, constant_values=0.5)
    case = damage(Scene(scene.name, inside), box(5), noise, 0, impulses)
    return Case(*(np.pad(x, FRAME, constant_values=0.5) for x in (case.truth, case.damaged)))


def timed(
    halotile: Halotile,
    recipe: str,
    iterations: int,
    case: Case,
    objective: Callable[[Pixels], float],
) -> tuple[float, float]:
    """The least seconds, of several runs if they are short, and the objective."""
    repeats = 5 if iterations <= 100 else 1
    runs = [halotile.run(f"{recipe} --iterations {iterations}", case) for _ in range(repeats)]
    return min(summary["seconds"]["stages"]["compute"] for _, summary in runs), objective(
        runs[0][0]
    )


def plot_solvers(scene: Scene, halotile: Halotile, path: Path) -> None:
    def misfit(u: Pixels, case: Case) -> Pixels:
        blurred: Pixels = convolve(u, box(5).taps, mode="nearest")
        return blurred - case.damaged

    noisy = damage(Scene(scene.name, scene.pixels[100:248, 200:348]), NO_BLUR, 0.1)
    blurred, peppered = framed(scene, 0.01, 0), framed(scene, 0, 0.3)
    smoothed = ["nesterov --epsilon 0.01", "nesterov --epsilon 0.0001", "descent --epsilon 0.01"]
    problems: list[tuple[str, Case, Callable[[Pixels], float], list[str]]] = [
        (
            "denoise --weight 0.1",
            noisy,
            lambda u: float(np.sum((u - noisy.damaged) ** 2)) / 2 + 0.1 * total_variation(u),
            ["fgp", "dual", "descent --epsilon 0.01", "descent --epsilon 0.001"],
        ),
        (
            "deblur --psf box:5 --weight 0.001",
            blurred,
            lambda u: float(np.sum(misfit(u, blurred) ** 2)) / 2 + 0.001 * total_variation(u),
            ["admm --epsilon 0", *smoothed, "descent --epsilon 0.001"],
        ),
        (
            "deblur --psf box:5 --fidelity l1 --weight 0.1",
            peppered,
            lambda u: float(np.abs(misfit(u, peppered)).sum()) + 0.1 * total_variation(u),
            ["admm --epsilon 0", *smoothed, "descent --epsilon 0.001"],
        ),
    ]

    figure = Figure(figsize=(13, 4), layout="constrained")
    for index, (recipe, case, objective, solvers) in enumerate(problems):
        curves = {}
        for solver in solvers:
            full = f"{recipe} --solver {solver}"
            curves[solver] = np.array([timed(halotile, full, n, case, objective) for n in COUNTS])
        least = min(curve[:, 1].min() for curve in curves.values())
        axes = figure.add_subplot(1, len(problems), index + 1)
        for solver, curve in curves.items():
            print(f"{recipe} --solver {solver}: {curve[-1, 1] / least - 1:.1e} above the least")
            axes.loglog(curve[:, 0], np.maximum(curve[:, 1] / least - 1, 1e-6), ".-", label=solver)
        axes.set(title=recipe, xlabel="seconds on one core", ylim=(1e-6, 10))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", loc="lower left")
    figure.axes[0].set_ylabel("objective over the least found, minus one")
    figure.savefig(path, dpi=90)
