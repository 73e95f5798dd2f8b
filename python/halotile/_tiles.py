"""Runs the user's function on the tiles that a job hands over."""

import inspect
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from halotile import _core
from halotile._arrays import readable
from halotile._foreign import CUDA, gpu_of, to_host


class Place(NamedTuple):
    """The pixels of the image that a tile covers, with its halo."""

    column: int
    row: int
    width: int
    height: int


class GpuTile:
    """A tile in a GPU's memory, for `torch.from_dlpack` or `cupy.from_dlpack`.

    The memory is used again after the function has returned, so copy whatever you want to keep.
    """

    def __init__(self, request: _core.TileRequest, validity: bool) -> None:
        self._request, self._validity = request, validity
        self.shape = (request.bands, request.rect[3], request.rect[2])
        self.dtype = np.dtype(bool if validity else request.type)

    def __dlpack__(self, **_wishes: object) -> Any:
        """The pixels have arrived, so no stream has to wait."""
        return self._request.planes(self._validity)

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return CUDA, self._request.gpu


@dataclass(frozen=True)
class Function:
    """The user's function, with the keywords of `apply` that describe it."""

    call: Callable[..., Any]
    halo: int
    feather: bool
    derived: bool
    parallel: bool
    version: str

    def asks_for(self, name: str) -> bool:
        try:
            return name in list(inspect.signature(self.call).parameters)[1:]
        except ValueError:  # Some compiled functions have no signature.
            return False


def _unmasked(result: Any) -> Any:
    if not np.ma.isMaskedArray(result):
        return result
    if result.dtype.kind != "f":
        raise TypeError(
            "the function returned a masked array of integers; return a plain one, or floats "
            "with NaN for invalid pixels and give the output's type"
        )
    return result.filled(np.nan)


def _on_gpu(result: Any, request: _core.TileRequest) -> Any:
    if gpu_of(result) != request.gpu:
        raise TypeError(
            f"the function returned a {type(result).__name__} that is not on gpu:{request.gpu}; "
            "return an array on the tile's GPU, or give device='cpu'"
        )
    if str(result.dtype).endswith("float16"):
        result = result.float() if hasattr(result, "float") else result.astype(np.float32)
    # This makes the job's stream wait for the one that computes the result.
    return result.__dlpack__(stream=request.stream)


class TileServer:
    """It holds the results that the job may still read, so it must outlive the job."""

    def __init__(self, function: Function, call: _core.Call) -> None:
        self._function, self._call = function, call
        self._asks = {name for name in ("valid", "place") if function.asks_for(name)}
        self._pool = ThreadPoolExecutor(os.cpu_count(), "halotile-function")
        self._running: list[Future[None]] = []
        self._held: dict[_core.TileRequest, object] = {}
        call.use_function(
            function.halo,
            function.feather,
            function.derived,
            "valid" in self._asks,
            function.version,
        )

    def serve_for(self, seconds: float) -> float:
        """Returns the seconds that are left, if the job ends or is stopped sooner."""
        end = time.monotonic() + seconds
        while (rest := end - time.monotonic()) > 0 and self._serve_one(rest):
            pass
        return max(end - time.monotonic(), 0)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _serve_one(self, seconds: float) -> bool:
        request = self._call.fetch_tile(seconds)
        for finished in [each for each in list(self._held) if each.is_done]:
            del self._held[finished]
        for future in [each for each in self._running if each.done()]:
            self._running.remove(future)
            future.result()
        if request and self._function.parallel and request.gpu is None:
            self._running.append(self._pool.submit(self._answer, request))
        elif request:
            self._answer(request)
        return request is not None

    def _answer(self, request: _core.TileRequest) -> None:
        def planes(validity: bool) -> Any:
            return request.planes(validity) if request.gpu is None else GpuTile(request, validity)

        place = Place(*request.rect)
        extras = {name: planes(True) if name == "valid" else place for name in self._asks}
        try:
            result = self._function.call(planes(False), **extras)
            shape = tuple(getattr(result, "shape", ()))
            if len(shape) not in (2, 3) or shape[-2:] != (place.height, place.width) or 0 in shape:
                found = f"the shape {shape}" if shape else f"a {type(result).__name__}"
                raise ValueError(
                    f"the function returned {found}; return an array of (bands, {place.height}, "
                    f"{place.width}), which includes the halo"
                )
            result = result.detach() if hasattr(result, "detach") else result
            result = result[None] if len(shape) == 2 else result
            if request.gpu is None:
                # A function may fill the same array again for the next tile.
                result = readable(np.array(_unmasked(to_host(result))))
            else:
                result = _on_gpu(result, request)
            self._held[request] = request.answer(result)
        except Exception as error:
            error.add_note(f"In {request.place}.")
            raise
