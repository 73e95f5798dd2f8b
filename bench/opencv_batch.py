"""The usual way to run a folder through OpenCV: a file for each core at a time."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from bench.batches import DISTANCE, HIGH, LOW, SHARE, SIGMA


def edges(source: Path, folder: Path) -> None:
    smooth = cv2.GaussianBlur(cv2.imread(str(source), cv2.IMREAD_GRAYSCALE), (0, 0), SIGMA)
    cv2.imwrite(str(folder / source.name), cv2.Canny(smooth, LOW, HIGH, L2gradient=True))


def corners(source: Path, folder: Path) -> None:
    image = cv2.imread(str(source), cv2.IMREAD_GRAYSCALE)
    found = cv2.goodFeaturesToTrack(image, 0, SHARE, DISTANCE)
    np.savetxt(folder / f"{source.stem}.csv", found[:, 0], "%d", ",")


def main() -> None:
    work = {"edges": edges, "corners": corners}[sys.argv[1]]
    sources, folder = Path(sys.argv[2]), Path(sys.argv[3])
    folder.mkdir()
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda source: work(source, folder), sorted(sources.glob("*.png"))))


if __name__ == "__main__":
    main()
