"""The before-and-after pictures of the docs."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import tifffile
from matplotlib.figure import Figure
from skimage.draw import circle_perimeter
from skimage.io import imread

from bench.harness import output_of
from bench.quality.blind import path_of, photograph
from bench.quality.cases import NO_BLUR, Halotile, Pixels, Scene, box, damage, gaussian
from bench.quality.dust import dusty, load_photo, retouched
from bench.quality.repairs import Workbench, scan_gaps, speckled, striped

DATASETS = Path(__file__).resolve().parents[2] / "datasets"
FACE = np.s_[60:260, 140:340]


def draw(path: Path, panels: dict[str, Pixels], columns: int, zoom: int) -> None:
    """Panels of one size, with values from 0 to 1, each pixel `zoom` wide."""
    height, width = (zoom * side for side in next(iter(panels.values())).shape[:2])
    size = np.array([columns * (width + 4), -(-len(panels) // columns) * (height + 26)])
    figure = Figure(figsize=tuple(size / 100), dpi=100)
    for index, (title, pixels) in enumerate(panels.items()):
        row, column = divmod(index, columns)
        corner = np.array([column * (width + 4) + 2, size[1] - (row + 1) * (height + 26)])
        enlarged = pixels.clip(0, 1).repeat(zoom, 0).repeat(zoom, 1)
        figure.figimage(enlarged, *corner, cmap="gray", vmin=0, vmax=1)
        figure.text(*(corner + np.array([0, height + 6])) / size, title, fontsize=9)
    figure.savefig(path)


def draw_synthetic(scene: Scene, halotile: Halotile, path: Path) -> None:
    noisy = damage(scene, NO_BLUR, 25 / 255)
    moved = damage(scene, path_of(15, 30), 0.01)
    peppered = damage(scene, box(5), impulses=0.5)
    lamps = photograph(scene, gaussian(2), 0.003)
    panels = {
        "Noise of 25 grey levels": noisy.damaged,
        "denoise": halotile.restore("denoise", noisy),
        "denoise --method tv": halotile.restore("denoise --method tv", noisy),
        "Motion, 1% noise": moved.damaged,
        "deblur, which finds the motion": halotile.restore("deblur", moved),
        "Blurred, with clipped lamps": lamps.damaged,
        "deblur": halotile.run_on_png("deblur", lamps)[0],
        "deblur --saturation none": halotile.run_on_png("deblur --saturation none", lamps)[0],
        "Box 5, 50% salt and pepper": peppered.damaged,
        "--psf box:5 --fidelity l1": halotile.restore("deblur --psf box:5 --fidelity l1", peppered),
    }
    draw(path, {title: pixels[FACE] for title, pixels in panels.items()}, 5, 1)


def draw_real(
    source: Path, recipes: list[str], halotile: Halotile, path: Path, *options: str
) -> None:
    def result_of(recipe: str) -> Pixels:
        output = halotile.folder / "real.tif"
        plain = ["--co", "COMPRESS=NONE", "--co", "INTERLEAVE=PIXEL", "--overwrite"]
        print(halotile.call("run", recipe, source, output, *plain, *options)["recipe"])
        pixels: Pixels = tifffile.imread(output).astype(np.float64)
        return pixels

    panels = {source.name: result_of("blur --sigma 0")} | {r: result_of(r) for r in recipes}
    low, high = np.percentile(panels[source.name], [0.2, 99.8]) + np.array([-8, 8])
    draw(path, {title: (x - low) / (high - low) for title, x in panels.items()}, len(panels), 2)


def draw_features(halotile: Halotile, path: Path) -> None:
    source = DATASETS / "camera.png"
    panels = {source.name: imread(source) / 255}
    for recipe, white in [("sharpen --amount 2", 255), ("gradient", 400), ("edges", 255)]:
        output = halotile.folder / "feature.tif"
        halotile.call("run", recipe, source, output, "--co", "COMPRESS=NONE", "--overwrite")
        panels[recipe] = tifffile.imread(output) / white
    table = halotile.folder / "corners.csv"
    halotile.call("corners", source, table)
    marked = panels["corners"] = np.dstack([panels[source.name]] * 3)
    for x, y in np.loadtxt(table, int, delimiter=",", skiprows=1, usecols=(2, 3)):
        marked[circle_perimeter(y, x, 4, shape=marked.shape)] = (1, 0.4, 0)
    draw(path, {title: pixels[50:330, 150:400] for title, pixels in panels.items()}, 5, 1)


def draw_sensing(scene: Scene, halotile: Halotile, path: Path) -> None:
    case = damage(scene, NO_BLUR)
    panels = {"camera.png": case.truth}
    for method in ["tv", "cosamp", "omp", "mp"]:
        panels[method] = halotile.restore(f"sense ! recover --method {method}", case)
    draw(path, {title: pixels[FACE] for title, pixels in panels.items()}, 5, 1)


def draw_preview(halotile: Halotile, path: Path) -> None:
    noisy = halotile.folder / "noisy.tif"
    colours = ["--bands", "3,2,1", "--co", "PHOTOMETRIC=RGB"]
    damaged = ["--size", "349x352", "--noise", "8"]
    output_of(["halotile-mosaic", DATASETS / "L7_ETMs.tif", noisy, *damaged, *colours])
    sweep = ["--sweep", "weight", "2", "6", "18", "--window", "135,140,200,200", "--overwrite"]
    halotile.call("preview", "denoise", noisy, path, *sweep)


def draw_denoised(halotile: Halotile, path: Path) -> None:
    noisy, clean = halotile.folder / "landsat.tif", halotile.folder / "denoised.tif"
    plain = ["--co", "COMPRESS=NONE", "--co", "INTERLEAVE=PIXEL"]
    damaged = ["--size", "349x352", "--noise", "15"]
    output_of(["halotile-mosaic", DATASETS / "L7_ETMs.tif", noisy, *damaged, *plain])
    halotile.call("denoise", noisy, clean, *plain)
    panels = {"Noisy": tifffile.imread(noisy), "halotile denoise": tifffile.imread(clean)}
    draw(path, {title: (x[100:320, 110:, 2::-1] - 25.0) / 115 for title, x in panels.items()}, 2, 2)


def draw_repairs(halotile: Halotile, path: Path) -> None:
    bench = Workbench(halotile)
    truth = bench.load(DATASETS / "L7_ETMs.tif", band=5)
    intensity, stripes = speckled(truth, 4), striped(truth, 0.04)
    gaps = np.where(scan_gaps(truth.shape), -9999, truth)
    panels = {
        "Speckle of four looks": np.sqrt(intensity),
        "Stripes": stripes,
        "Scan-line gaps": gaps,
        "despeckle": np.sqrt(bench.run("despeckle", intensity)),
        "destripe": bench.run("destripe", stripes),
        "fill": bench.run("fill", gaps),
    }
    draw(path, {title: x[90:330, 90:340] / 170 for title, x in panels.items()}, 3, 1)


def draw_retouched(halotile: Halotile, path: Path) -> None:
    damaged = dusty(load_photo(DATASETS / "camera.png"), seed=0)
    panels = {"Dust, hairs and scratches": damaged, "retouch": retouched(halotile, damaged)}
    draw(path, {title: x[30:350, 100:480, 0] / 255 for title, x in panels.items()}, 2, 1)


def draw_pictures(halotile: Halotile, folder: Path) -> None:
    draw_denoised(halotile, folder / "denoise.png")
    draw_repairs(halotile, folder / "repairs.png")
    draw_retouched(halotile, folder / "retouch.png")
    draw_preview(halotile, folder / "preview.png")
    draw_features(halotile, folder / "features.png")
    camera = Scene("camera", imread(DATASETS / "camera.png") / 255)
    draw_sensing(camera, halotile, folder / "sensing.png")
    draw_synthetic(camera, halotile, folder / "damage.png")
    clock = Path(str(files("skimage") / "data/clock_motion.png"))
    draw_real(clock, ["deblur"], halotile, folder / "clock.png", "--window", "100,60,200,180")
    recipes = ["deblur --psf gaussian:0.6", "deblur --psf gaussian:1.5"]
    part = ["--bands", "3,2,1", "--window", "170,150,150,150"]
    draw_real(DATASETS / "L7_ETMs.tif", recipes, halotile, folder / "scene.png", *part)
