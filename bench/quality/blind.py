"""The tables on deblurring real pictures: unknown PSFs, gamma and clipping."""

import itertools

import numpy as np
from scipy.ndimage import gaussian_filter

from bench.quality.cases import Case, Pixels, Psf, Scene, damage, gaussian
from bench.quality.tables import BLUR_NOISE, Table, Trial, deblur

MOTIONS = 20


def blind(trial: Trial) -> Table:
    """Decibels gained with no options, and with the true PSF, at 1% noise."""
    sigmas = [1, 1.5, 2.5]
    yield ["Image", "Stored as", *(f"Gaussian {sigma}" for sigma in sigmas), "Share of the gain"]
    for scene, as_png in itertools.product(trial.scenes, [False, True]):
        cells, shares = [], []
        for psf in map(gaussian, sigmas):
            case = damage(scene, psf, BLUR_NOISE)
            if as_png:
                case = Case(case.truth.clip(0, 1), (case.damaged.clip(0, 1) * 255).round() / 255)
            run = trial.halotile.run_on_png if as_png else trial.halotile.run
            (ours, summary), (told, _) = (
                run("deblur", case),
                run(deblur(psf, "--light stored"), case),
            )
            gain, most = (case.psnr(x) - case.psnr(case.damaged) for x in (ours, told))
            shares.append(gain / most)
            estimate = summary["steps"][0]["parameters"]["psf"].removeprefix("gaussian:")
            cells.append(f"{gain:.2f} of {most:.2f} ({estimate})")
        yield [scene.name, "8-bit PNG" if as_png else "float", *cells, f"{np.mean(shares):.0%}"]


def path_of(length: float, degrees: float) -> Psf:
    """Points along a line, each shared between its four nearest pixels."""
    radius = int(length / 2) + 2
    along = np.linspace(-length / 2, length / 2, 1000)[:, None] * np.exp(-1j * np.radians(degrees))
    offsets = np.arange(-radius, radius + 1)
    rows, columns = (np.maximum(1 - np.abs(x - offsets), 0) for x in (along.imag, along.real))
    return Psf("motion", f"motion:{length},{degrees}", rows.T @ columns / len(along))


def motion(trial: Trial) -> Table:
    """Motions of 9 to 40 pixels at random angles, at 1% noise."""
    yield ["Image", "Within 2 pixels and 3 degrees", "Worst length", "Worst angle", "When sharp"]
    random = np.random.default_rng(0)

    def estimate(case: Case) -> str:
        source = trial.halotile.write("in.tif", case.damaged)
        words = ["deblur", str(source), f"{source}.tif", "--psf", "motion:auto", "--dry-run"]
        return str(trial.halotile.call(*words, "--weight", "1")["steps"][0]["parameters"]["psf"])

    for scene in trial.scenes:
        misses = []
        for length in np.linspace(9, 40, MOTIONS):
            degrees = random.uniform(0, 180)
            name, _, numbers = estimate(
                damage(scene, path_of(length, degrees), BLUR_NOISE)
            ).partition(":")
            found = [float(n) for n in numbers.split(",")] if name == "motion" else [0, degrees]
            misses.append([abs(found[0] - length), abs((found[1] - degrees + 90) % 180 - 90)])
        hits = np.all(np.array(misses) <= [2, 3], axis=1).sum()
        worst = (f"{value:.1f}" for value in np.max(misses, axis=0))
        yield [
            scene.name,
            f"{hits} of {MOTIONS}",
            *worst,
            estimate(Case(scene.pixels, scene.pixels)),
        ]


def to_light(stored: Pixels) -> Pixels:
    return np.where(stored <= 0.04045, stored / 12.92, ((stored.clip(0) + 0.055) / 1.055) ** 2.4)


def to_stored(light: Pixels) -> Pixels:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light.clip(0) ** (1 / 2.4) - 0.055)


def photograph(scene: Scene, psf: Psf, clipped: float) -> Case:
    """Blurred as light, with lamps that clip that share of the pixels, then coded in 8 bits."""
    light = 0.9 * to_light(scene.pixels.clip(0, 1))
    random = np.random.default_rng(1)
    while (case := damage(Scene(scene.name, light), psf)).damaged.size * clipped > np.sum(
        case.damaged >= 1
    ):
        lamp = np.zeros(light.shape)
        lamp[tuple(random.integers(20, np.subtract(light.shape, 20)))] = 1
        light = light + 300 * gaussian_filter(lamp, 1.5)
    noisy = to_stored(case.damaged) + random.normal(0, 0.004, case.damaged.shape)
    return Case(to_stored(case.truth).clip(0, 1), (noisy.clip(0, 1) * 255).round() / 255)


def photos(trial: Trial) -> Table:
    """PSNR of 8-bit PNGs that were blurred in linear light, without and with 0.3% clipped."""
    clipped = ["Clipped input", "`--saturation none`", "Default"]
    yield ["Image", "Blur", "Input", "`--light stored`", "Default", *clipped]
    for scene, psf in itertools.product(trial.scenes, trial.psfs[:3]):
        row = [scene.name, psf.name]
        for share, option in [(0, "--light stored"), (0.003, "--saturation none")]:
            case = photograph(scene, psf, share)
            results = [trial.halotile.run_on_png(deblur(psf, o), case)[0] for o in (option, "")]
            row += [f"{case.psnr(result):.2f}" for result in (case.damaged, *results)]
        yield row
