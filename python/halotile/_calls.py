"""Waiting for the compiled module, so that Ctrl-C, warnings and callbacks act as in Python."""

import inspect
import threading
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from halotile import _core
from halotile._tiles import Function, TileServer
from halotile._words import in_python, job_settings

T = TypeVar("T")
POLL_SECONDS = 0.05


def warn(message: str) -> None:
    """From the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


@contextmanager
def _reworded(parameters: Collection[str]) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        *code, message = error.args
        raise type(error)(*code, in_python(message, parameters)) from None


def perform(
    work: Callable[[_core.Call], T],
    options: Mapping[str, Any],
    parameters: Collection[str] = (),
    *,
    on_warning: Callable[[str], object] = warn,
    stop: threading.Event | None = None,
    function: Function | None = None,
    has_one_gpu: bool = False,
    prefers_gpu: bool = False,
) -> T:
    """Does `work` in another thread. Whatever is raised in this one stops it first."""
    settings = job_settings(options)
    with _reworded(parameters):
        call = _core.Call(settings, has_one_gpu, prefers_gpu)
    progress = options.get("progress")
    tiles = function and TileServer(function, call)
    with ThreadPoolExecutor(1, "halotile") as thread:
        try:
            outcome = thread.submit(work, call)
            outcome.add_done_callback(lambda _: call.stop())
            ended = False
            while not ended:
                rest = tiles.serve_for(POLL_SECONDS) if tiles else POLL_SECONDS
                ended = bool(wait([outcome], rest).done)
                phase, share, messages = call.news()
                for message in messages:
                    on_warning(in_python(message, parameters))
                if phase and progress:
                    progress(phase, share)
                if stop and stop.is_set():
                    call.stop()
        finally:
            call.stop()
            if tiles:
                tiles.close()
    with _reworded(parameters):
        return outcome.result()
