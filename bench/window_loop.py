"""Runs a small PyTorch network over a GeoTIFF, by halotile or by the usual loop over windows.

It prints the seconds that this took, without those for starting PyTorch.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import rasterio
import torch
from rasterio.windows import Window

import halotile

TILE, HALO, CLASSES = 1024, 32, 4


def classifier(device: str) -> Callable[[Any], Any]:
    """Four layers of 3 x 3 with random weights, in float16 on a GPU."""
    torch.manual_seed(0)
    layers = []
    for inputs, outputs in [(1, 16), (16, 16), (16, 16), (16, CLASSES)]:
        layers += [torch.nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), torch.nn.ReLU()]
    network = torch.nn.Sequential(*layers[:-1]).to(device, memory_format=torch.channels_last)

    def classify(tile: Any) -> Any:
        values = torch.from_dlpack(tile).to(device).float()[None] / 1000 - 9
        with torch.autocast(device, enabled=device == "cuda"):
            return network(values).argmax(1).to(torch.uint8)

    return classify


def loop(classify: Callable[[Any], Any], source: str, output: str, threads: str) -> None:
    with rasterio.open(source, num_threads=threads) as image:
        layout = {"blockxsize": 512, "blockysize": 512, "tiled": True, "bigtiff": "IF_SAFER"}
        codec = {"compress": "deflate", "zlevel": 1, "num_threads": threads}
        profile = image.profile | layout | codec | {"dtype": "uint8", "nodata": None}
        whole = Window(0, 0, image.width, image.height)
        with rasterio.open(output, "w", **profile) as result:
            for y, x in TILE * np.argwhere(np.ones(-(-np.array(image.shape) // TILE))):
                core = Window(x, y, TILE, TILE).intersection(whole)
                wide = Window(x - HALO, y - HALO, *[TILE + 2 * HALO] * 2).intersection(whole)
                classes = classify(image.read(window=wide)).cpu().numpy()
                inner = classes[:, y - wide.row_off :, x - wide.col_off :]
                result.write(inner[:, : core.height, : core.width], window=core)


def main() -> None:
    way, device, source, output = sys.argv[1:]
    classify = classifier("cuda" if device == "gpu" else "cpu")
    with torch.no_grad():
        classify(np.zeros((1, 64, 64), "uint16")).cpu()
        start = time.perf_counter()
        if way == "halotile":
            halotile.apply(
                classify, source, output, halo=HALO, tile=TILE, device=device, overwrite=True
            )
        else:
            loop(classify, source, output, way)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
