"""Applies a recipe to an image or a folder of images, on the cluster that dask.sbatch starts."""

import argparse
import json
import os
from pathlib import Path

import distributed

import halotile.dask


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--device", default="auto")
    asked = parser.parse_args()
    job = asked.recipe, asked.input, asked.output

    with distributed.Client(scheduler_file=os.environ["SCHEDULER_FILE"]) as client:
        # `auto` chooses the device from the workers that have arrived.
        client.wait_for_workers(int(os.environ["SLURM_NTASKS"]), timeout=600)
        if not Path(asked.input).is_dir():
            print(json.dumps(halotile.dask.run(*job, device=asked.device)))
            return 0
        summary = halotile.dask.batch(*job, device=asked.device)
        print(json.dumps(summary))
        return 1 if summary["failed"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
