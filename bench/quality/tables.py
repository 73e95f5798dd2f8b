"""The tables of docs/restoration.md and sensing.md. Each yields its heading and then its rows."""

import itertools
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bench.quality import peers
from bench.quality.cases import NO_BLUR, Halotile, Psf, Scene, box, damage

Table = Iterator[list[str]]
BLUR_NOISE = 0.01
STRONG_NOISE = 25 / 255


@dataclass(frozen=True)
class Trial:
    scenes: Sequence[Scene]
    psfs: Sequence[Psf]
    halotile: Halotile


def deblur(psf: Psf, options: str = "") -> str:
    return f"deblur --psf {shlex.quote(psf.option)} {options}"


def deblurring(trial: Trial) -> Table:
    """PSNR / SSIM at 1% noise."""
    yield [
        "Image",
        "Blur",
        "Input",
        "Wiener",
        "Richardson-Lucy",
        "`--prior tv`",
        "`deblur`",
        "Over TV",
        "Over the peers",
    ]
    leads = []
    for scene, psf in itertools.product(trial.scenes, trial.psfs):
        case = damage(scene, psf, BLUR_NOISE)
        theirs = list(peers.deblurrers(case, psf).values())
        tv, ours = (trial.halotile.restore(deblur(psf, o), case) for o in ("--prior tv", ""))
        leads.append(case.psnr(ours) - np.array([case.psnr(tv), max(map(case.psnr, theirs))]))
        scores = map(case.score, [case.damaged, *theirs, tv, ours])
        yield [scene.name, psf.name, *scores, *(f"{lead:.2f}" for lead in leads[-1])]
    yield ["Mean", *[""] * 6, *(f"{lead:.2f}" for lead in np.mean(leads, 0))]


def denoising(trial: Trial) -> Table:
    """PSNR / SSIM under white noise of 25/255."""
    ours = ["`denoise`", "`--method tv`", "`tv`, best weight", "`--method dct`"]
    yield ["Image", "Input", "TV", "Wavelets", "Non-local means", *ours]
    for scene in trial.scenes:
        case = damage(scene, NO_BLUR, STRONG_NOISE)
        results = [
            case.damaged,
            *peers.denoisers(case, STRONG_NOISE).values(),
            trial.halotile.restore("denoise", case),
            trial.halotile.restore("denoise --method tv", case),
            trial.halotile.best("denoise --method tv", case),
            trial.halotile.restore("denoise --method dct", case),
        ]
        yield [scene.name, *map(case.score, results)]


def sensing(trial: Trial) -> Table:
    """PSNR of what is recovered from a share of the measurements."""
    methods = ["tv", "tv --iterations 0", "cosamp", "omp", "mp"]
    yield ["Image", "Rate", *(f"`{method}`" for method in methods)]
    for scene, rate in itertools.product(trial.scenes, [0.1, 0.25, 0.5, 0.75]):
        case = damage(scene, NO_BLUR)
        recipes = (f"sense --rate {rate} ! recover --method {method}" for method in methods)
        scores = (case.psnr(trial.halotile.restore(recipe, case)) for recipe in recipes)
        yield [scene.name, str(rate), *(f"{score:.1f}" for score in scores)]


def weights(trial: Trial) -> Table:
    """The most decibels that the automatic weight loses to the best one, over images and blurs."""
    grains = [0, 0.6, 1]
    yield ["Operation", "Noise", *(f"Grain {grain}" for grain in grains)]
    jobs = [("denoise --method tv", noise, [NO_BLUR]) for noise in (0.02, 0.05, STRONG_NOISE)]
    jobs += [("deblur --prior tv", noise, list(trial.psfs[:3])) for noise in (BLUR_NOISE, 0.03)]
    for operation, noise, psfs in jobs:
        worst = dict.fromkeys(grains, 0.0)
        for grain, scene, psf in itertools.product(grains, trial.scenes, psfs):
            case = damage(scene, psf, noise, grain)
            recipe = operation if psf is NO_BLUR else deblur(psf, "--prior tv")
            best, chosen = trial.halotile.best(recipe, case), trial.halotile.restore(recipe, case)
            worst[grain] = max(worst[grain], case.psnr(best) - case.psnr(chosen))
        yield [f"`{operation}`", f"{noise:.0%}", *(f"{loss:.2f}" for loss in worst.values())]


def impulses(trial: Trial) -> Table:
    """PSNR / SSIM under box 5 and salt and pepper."""
    yield ["Image", "Impulses", "Input", "`--fidelity l1`", "The same, best weight"]
    recipe = deblur(box(5), "--fidelity l1")
    for scene, share in itertools.product(trial.scenes, [0.1, 0.5]):
        case = damage(scene, box(5), impulses=share)
        results = [trial.halotile.restore(recipe, case), trial.halotile.best(recipe, case)]
        yield [scene.name, f"{share:.0%}", *map(case.score, [case.damaged, *results])]


def seams(trial: Trial) -> Table:
    """Tiles against one tile, on 2048 x 2048 pixels. Differences are in percent of the range."""
    columns = ["Halo", "Inside", "Inside, `--tile 256`", "At the border", "PSNR, dB"]
    yield ["Image", "Blur", "Options", *columns]
    widest = max(trial.psfs, key=lambda psf: psf.taps.size)
    for scene, psf, options in itertools.product(
        trial.scenes, [*trial.psfs[:2], widest], ["", "--prior tv", "--fidelity l1"]
    ):
        side = 2047 + len(psf.taps)
        mosaic = np.pad(scene.pixels, ((0, side), (0, side)), "symmetric")[:side, :side]
        case = damage(Scene(scene.name, mosaic), psf, BLUR_NOISE, 0, 0.3 * ("l1" in options))
        tiled, summary = trial.halotile.run(deblur(psf, options), case)
        whole, _ = trial.halotile.run(summary["recipe"], case, "--tile", side)
        small, _ = trial.halotile.run(summary["recipe"], case, "--tile", 256)
        halo = summary["plan"]["passes"][0]["halo"]
        inside = np.s_[halo:-halo, halo:-halo]
        errors = [(tiled - whole)[inside], (small - whole)[inside], tiled - whole]
        percents = [f"{100 * np.abs(error).max():.3f}" for error in errors]
        loss = case.psnr(tiled) - case.psnr(whole)
        yield [
            scene.name,
            psf.name,
            options and f"`{options}`",
            str(halo),
            *percents,
            f"{loss:+.4f}",
        ]
