"""The repairs with no options, file to file, each on a mosaic that has its kind of damage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import tifffile

from bench.files import gdal_times, halotile, make_mosaic
from bench.harness import Row, Setup, time_process
from bench.kernels import scene_of

SCENE_SIDE = 2048


def time_repairs(setup: Setup) -> Iterator[Row]:
    """Peak memory is left out, since Linux would count this process's arrays in it."""
    from bench.quality.dust import dusty
    from bench.quality.repairs import scan_gaps, speckled, striped

    scene = scene_of(setup, SCENE_SIDE, SCENE_SIDE).astype(float)
    unit = np.percentile(scene, 99.5) / 255
    damaged = {
        "despeckle": np.sqrt(speckled(scene, 4)),
        "destripe": striped(scene, 0.04),
        "fill": scene.clip(1) * ~scan_gaps(scene.shape),
        "retouch": 257 * dusty((scene / unit).clip(1, 255)[..., None], 0)[..., 0],
    }
    path, output = setup.folder / "damaged-scene.tif", setup.folder / "ours.tif"
    for operation, pixels in damaged.items():
        nodata = [(42113, "s", 0, "0", True)] * (operation == "fill")
        tifffile.imwrite(path, pixels.clip(0, 65535).astype("uint16"), extratags=nodata)
        source = make_mosaic(replace(setup, scene=path), "damaged.tif", str(setup.side))
        command = halotile(setup, operation, source, output)
        yield Row(operation, "halotile", time_process(command, output, setup.runs)[0])
        output.unlink()
        for name, seconds, _ in gdal_times(setup, source, "GTiff"):
            yield Row(operation, name, seconds, remark="a copy")
        source.unlink()
