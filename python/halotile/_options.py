"""The job options, as keywords.

scripts/generate.py writes this from the declarations in src/. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from numpy.typing import DTypeLike

from halotile._types import Name, Progress

KINDS = {
    "format": "text",
    "co": "pairs",
    "overwrite": "flag",
    "type": "pixel_type",
    "depth": "integer",
    "quality": "integer",
    "save_psf": "path",
    "save_mask": "path",
    "bands": "integers",
    "page": "integer",
    "variable": "text",
    "window": "integers",
    "nodata": "nodata",
    "mask": "path",
    "mask_bits": "integers",
    "mask_classes": "integers",
    "memory": "amount",
    "threads": "integer",
    "scratch": "path",
    "device": "text",
    "schedule": "text",
    "gpu_memory": "amount",
    "tile": "integer",
    "halo": "integer",
    "dry_run": "flag",
}


class JobOptions(TypedDict, total=False):
    type: DTypeLike
    window: Sequence[int]
    nodata: float | Literal["none"]
    memory: int | str
    threads: int
    scratch: Name
    device: str
    schedule: str
    gpu_memory: int | str
    tile: int
    halo: int
    progress: Progress


class FileOptions(JobOptions, total=False):
    format: str
    co: Mapping[str, object] | Sequence[str]
    overwrite: bool
    depth: int
    quality: int
    save_psf: Name
    save_mask: Name
    bands: Sequence[int]
    page: int
    variable: str
    mask: Name
    mask_bits: Sequence[int]
    mask_classes: Sequence[int]
    dry_run: bool


class ArrayOptions(JobOptions, total=False):
    channel_axis: int | None
    rgb: bool
