"""Damages images, restores them with halotile and scikit-image, and prints Markdown tables.

halotile is told the PSF and nothing else, unless a column says so. scikit-image's methods are tuned
against the truth.
"""

import argparse
import tempfile
from pathlib import Path

from bench.quality.blind import blind, motion, photos
from bench.quality.cases import Halotile, box, from_file, gaussian, load_scene
from bench.quality.tables import Trial, deblurring, denoising, impulses, seams, sensing, weights

TABLES = {
    table.__name__: table
    for table in [deblurring, denoising, weights, impulses, seams, blind, motion, photos, sensing]
}


def main() -> None:
    parser = argparse.ArgumentParser("bench/run quality", description=__doc__)
    parser.add_argument("images", type=Path, nargs="+", help="their first bands are used")
    parser.add_argument(
        "--psf", type=Path, nargs="+", default=[], help="text files, for more blurs"
    )
    parser.add_argument("--table", action="append", choices=TABLES, help="[all]")
    parser.add_argument(
        "--pictures", type=Path, help="draw the docs' in this folder, and no tables"
    )
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trial = Trial(
            [load_scene(path, folder) for path in arguments.images],
            [box(5), gaussian(2), *map(from_file, arguments.psf)],
            Halotile(folder, arguments.device),
        )
        if arguments.pictures:
            from bench.quality.pictures import draw_pictures
            from bench.quality.solvers import plot_solvers

            draw_pictures(trial.halotile, arguments.pictures)
            plot_solvers(trial.scenes[0], trial.halotile, arguments.pictures / "solvers.png")
            return
        for table in (TABLES[name] for name in arguments.table or TABLES):
            print(f"\n{table.__doc__}\n")
            for index, row in enumerate(table(trial)):
                print("| " + " | ".join(row) + " |", flush=True)
                if index == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
