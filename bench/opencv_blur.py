"""The usual way to blur a large TIFF from Python: read all of it, filter, write."""

import os
import sys

import cv2
import tifffile


def main() -> None:
    source, output, sigma = sys.argv[1], sys.argv[2], float(sys.argv[3])
    side = 2 * int(4 * sigma + 0.5) + 1
    image = tifffile.imread(source, maxworkers=os.cpu_count())
    blurred = cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REFLECT)
    tifffile.imwrite(
        output,
        blurred,
        bigtiff=True,
        tile=(512, 512),
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        maxworkers=os.cpu_count(),
    )


if __name__ == "__main__":
    main()
