"""What the functions take and return."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NotRequired, TypeAlias, TypedDict

from numpy.typing import ArrayLike, NDArray

Name: TypeAlias = str | os.PathLike[str]
Array: TypeAlias = NDArray[Any]
PerBand: TypeAlias = float | Sequence[float]
Matrix: TypeAlias = Name | ArrayLike
Progress: TypeAlias = Callable[[str, float], object]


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
    pages: int
    bands: int
    type: str
    points: NotRequired[int]
    lines: NotRequired[int]
    recipe: str
    steps: list[Step]
    device: str
    plan: dict[str, Any]
    seconds: dict[str, Any]
    peak_memory: int
    warnings: list[str]
    warning_codes: list[str]


class Failure(TypedDict):
    input: str
    error: str


class BatchSummary(TypedDict):
    """What the --json of `halotile batch` prints."""

    done: int
    skipped: int
    failed: int
    copied: int
    ignored: int
    on_gpu: int
    failures: list[Failure]
    strays: list[dict[str, Any]]
    recipe: str | None
    report: str
    dry_run: bool
    seconds: float
    peak_memory: int
