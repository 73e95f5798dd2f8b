"""Builds workloads from a scene, times halotile and its peers on them, and compares the results.

A ratio is a program's time over halotile's. The status is 1 if any check fails.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.applying import time_applying
from bench.batches import time_batches, time_restarts
from bench.deblurring import time_deblurring
from bench.denoising import time_mosaic, time_network, time_photo
from bench.features import time_features
from bench.files import time_files
from bench.formats import time_formats, time_photo_batch
from bench.harness import Setup, output_of, print_table
from bench.kernels import time_kernels
from bench.repairs import time_repairs
from bench.scaling import time_layouts, time_previews, time_restorations, time_shapes, time_sizes
from bench.sensing import time_sensing
from bench.shakes import time_shakes
from bench.viewing import time_panning, time_viewing

# In the order in which they run. The kernels are last because they make this process large, and
# Linux would count that in the peak memory of every process that it then started.
SUITES = {
    "files": time_files,
    "formats": time_formats,
    "photo-batch": time_photo_batch,
    "apply": time_applying,
    "restorations": time_restorations,
    "layouts": time_layouts,
    "shapes": time_shapes,
    "sizes": time_sizes,
    "previews": time_previews,
    "viewing": time_viewing,
    "panning": time_panning,
    "batches": time_batches,
    "restarts": time_restarts,
    "mosaic": time_mosaic,
    "photo": time_photo,
    "shakes": time_shakes,
    "repairs": time_repairs,
    "kernels": time_kernels,
    "network": time_network,
    "deblurring": time_deblurring,
    "features": time_features,
    "sensing": time_sensing,
}
USUAL = ["files", "kernels", "deblurring", "features"]


def main() -> int:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("scene", type=Path, help="an image of integers; its first band is used")
    parser.add_argument("--suite", action="append", choices=SUITES, help=f"[{', '.join(USUAL)}]")
    parser.add_argument("--device", choices=["cpu", "gpu"], help="[gpu if there is one]")
    parser.add_argument("--side", type=int, help="of the mosaic [32768 on a GPU, else 16384]")
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts [3]")
    parser.add_argument("--weight", type=float, default=200, help="for denoise [200]")
    parser.add_argument("--vips", action="append", help="a vips program to time [vips]")
    parser.add_argument("--folder", type=Path, help="on the disk to be measured")
    arguments = parser.parse_args()

    devices = output_of(["halotile", "devices"])
    print(output_of(["halotile", "--version"]) + devices, end="", flush=True)
    device = arguments.device or ("gpu" if "gpu:0" in devices else "cpu")
    agreed = True
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        setup = Setup(
            scene=arguments.scene,
            folder=Path(folder),
            device=device,
            side=arguments.side or (32768 if device == "gpu" else 16384),
            runs=arguments.runs,
            weight=arguments.weight,
            vips=arguments.vips or ["vips"],
        )
        for suite in sorted(arguments.suite or USUAL, key=list(SUITES).index):
            agreed = print_table(SUITES[suite](setup)) and agreed
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
