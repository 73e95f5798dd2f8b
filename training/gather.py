"""Turns the photos that photos.tsv lists into clean pictures to train and validate on.

training/gather.py SOURCES OUT

SOURCES has the folders of the table's first column. A large photo is reduced, which averages away
its own noise and compression errors. Every eighth picture is kept for validation.
The DejaVu fonts, for print that must not be taken for dust, are copied too.
"""

import csv
import shutil
import sys
from pathlib import Path

from PIL import Image

LARGEST_AREA = 800_000
LEAST_REDUCTION = 2.5
FONTS = "/usr/share/fonts/truetype/dejavu"


def listed(sources: Path) -> list[Path]:
    paths = []
    with Path(__file__).with_name("photos.tsv").open(newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            for pattern in row["files"].split():
                found = sorted((sources / row["folder"]).glob(pattern))
                if not found:
                    sys.exit(f"{row['folder']}/{pattern} is missing; it is from {row['source']}")
                paths += found
    return paths


def main() -> None:
    sources, out = map(Path, sys.argv[1:])
    shutil.copytree(FONTS, out / "fonts", dirs_exist_ok=True)
    for index, path in enumerate(listed(sources)):
        picture = Image.open(path).convert("RGB")
        if path.suffix == ".jpg":
            factor = max(LEAST_REDUCTION, (picture.width * picture.height / LARGEST_AREA) ** 0.5)
            size = round(picture.width / factor), round(picture.height / factor)
            picture = picture.resize(size, Image.Resampling.LANCZOS)
        folder = out / ("validation" if index % 8 == 2 else "training")
        folder.mkdir(parents=True, exist_ok=True)
        picture.save(folder / f"{index:03}-{path.stem}.webp", lossless=True, method=1)


if __name__ == "__main__":
    main()
