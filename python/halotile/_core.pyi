"""The compiled module, from src/python/module.cpp. Each `str` that a job returns is JSON."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Listed: TypeAlias = tuple[list[tuple[bytes, int, list[bytes]]], int]

version: str

def declarations() -> str: ...
def portable(recipe: bytes, /) -> tuple[bytes, bool]: ...
def count_gpus() -> int: ...
def merge_reports(to: bytes, count: int, /) -> None: ...

class TileRequest:
    rect: tuple[int, int, int, int]
    place: str
    bands: int
    type: str
    gpu: int | None
    stream: int
    is_done: bool
    def planes(self, validity: bool, /) -> Any: ...
    def answer(self, result: Any) -> object: ...

class Call:
    def __init__(
        self, settings: Sequence[tuple[str, bytes]], has_one_gpu: bool, prefers_gpu: bool, /
    ) -> None: ...
    def use_function(
        self, halo: int, feather: bool, derived: bool, wants_validity: bool, version: str, /
    ) -> None: ...
    def fetch_tile(self, seconds: float, /) -> TileRequest | None: ...
    def stop(self) -> None: ...
    def news(self) -> tuple[str, float, list[str]]: ...
    def run_files(self, recipe: bytes, src: bytes, dst: bytes, /) -> str: ...
    def run_array(
        self, recipe: bytes, values: NDArray[Any], holes: NDArray[np.uint8] | None, rgb: bool
    ) -> tuple[str, tuple[NDArray[Any] | bytes, NDArray[np.uint8] | None, bool]]: ...
    def list_files(
        self,
        recipe: bytes,
        inputs: Sequence[bytes],
        to: bytes,
        excludes: Sequence[bytes],
        extension: bytes,
        copies: Sequence[bytes],
        /,
    ) -> _Listed: ...
    def run_listed(
        self,
        recipe: bytes,
        listed: _Listed,
        to: bytes,
        copies: Sequence[bytes],
        shared_survey: bool,
        mosaic: bool,
        shard: tuple[int, int] | None,
    ) -> str: ...
    def plan(
        self, recipe: bytes, src: bytes, dst: bytes, side: int | None
    ) -> tuple[str, str, list[list[int]]]: ...
    def piece(
        self, recipe: bytes, src: bytes, dst: bytes, agreement: str, box: Sequence[int], /
    ) -> None: ...
    def join(
        self, recipe: bytes, src: bytes, dst: bytes, agreement: str, boxes: list[list[int]], /
    ) -> str: ...
