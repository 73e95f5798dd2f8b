"""`halotile.apply` beside the usual loop. It needs PyTorch, rasterio and the Python package."""

import json
import statistics
import sys
from collections.abc import Iterator

from bench.files import make_mosaic
from bench.harness import Command, Row, Setup, output_of


def time_applying(setup: Setup) -> Iterator[Row]:
    """The loops run once, since they are slow. GDAL's threads are the one easy help for them."""
    mosaic = make_mosaic(setup, "mosaic.tif", str(setup.side))

    def seconds(way: str) -> float:
        words: Command = [way, setup.device, mosaic, setup.folder / f"{way}.tif"]
        return float(output_of([sys.executable, "-m", "bench.window_loop", *words]))

    ours = statistics.median(seconds("halotile") for _ in range(setup.runs))
    yield Row("a network", "halotile", ours)
    for threads, name in [("1", "the loop"), ("ALL_CPUS", "the loop, with GDAL's threads")]:
        theirs = seconds(threads)
        pair = [setup.folder / f"{way}.tif" for way in ("halotile", threads)]
        error = json.loads(output_of(["halotile", "compare", *pair, "--json"]))["rmse"]
        yield Row("a network", name, theirs, remark=f"RMSE {error:.2g}", agrees=error < 0.01)
