"""What the functions take and return."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray

Name: TypeAlias = str | os.PathLike[str]
Array: TypeAlias = NDArray[Any]
PerBand: TypeAlias = float | Sequence[float]
Matrix: TypeAlias = Name | ArrayLike
Progress: TypeAlias = Callable[[str, float], object]


class JobOptions(TypedDict, total=False):
    """Each but `progress` is the command line's option of that name."""

    device: str
    schedule: Literal["static", "dynamic"]
    memory: int | str
    gpu_memory: int | str
    threads: int
    scratch: Name
    tile: int
    halo: int
    type: DTypeLike
    window: Sequence[int]
    nodata: float | Literal["none"]
    progress: Progress


class FileOptions(JobOptions, total=False):
    bands: Sequence[int]
    mask: Name
    format: str
    co: Mapping[str, object] | Sequence[str]
    overwrite: bool
    dry_run: bool


class ArrayOptions(JobOptions, total=False):
    channel_axis: int | None
    rgb: bool


class Step(TypedDict):
    operation: str
    parameters: dict[str, Any]


class Summary(TypedDict):
    """What the command line's --json prints."""

    input: str
    output: str
    dry_run: bool
    format: str
    width: int
    height: int
    bands: int
    type: str
    points: NotRequired[int]
    recipe: str
    steps: list[Step]
    device: str
    plan: dict[str, Any]
    seconds: dict[str, Any]
    peak_memory: int
    warnings: list[str]


class Failure(TypedDict):
    input: str
    error: str


class BatchSummary(TypedDict):
    """What the --json of `halotile batch` prints."""

    done: int
    skipped: int
    failed: int
    ignored: int
    on_gpu: int
    failures: list[Failure]
    strays: list[dict[str, Any]]
    recipe: str | None
    report: str
    dry_run: bool
    seconds: float
    peak_memory: int
