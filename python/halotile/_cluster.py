"""Handing tasks to Dask's workers. A job fills a worker's cores, so each gets one at a time."""

import os
import re
import threading
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, get_worker, wait

from halotile import _core
from halotile._calls import perform, warn
from halotile._tiles import Function

Task = tuple[Any, ...]  # The name of a method of _core.Call, and its arguments.


@dataclass
class Terms:
    """What all the tasks of a job are told."""

    options: dict[str, Any]
    function: Function | None = None
    prefers_gpu: bool = False  # With `auto`, a worker then uses its CPU only if its GPU fails.


# These two are a worker's. A task whose own worker has died may come to one that is busy.
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_stops: defaultdict[str, threading.Event] = defaultdict(threading.Event)


def _stop(token: str) -> None:
    _stops[token].set()


def _work(token: str, sealed: Callable[[], tuple[Terms, Task]]) -> tuple[Any, list[str]]:
    terms, (method, *arguments) = sealed()
    worker = get_worker()
    own: dict[str, Any] = {"threads": worker.state.nthreads}
    if worker.memory_manager.memory_limit:
        own["memory"] = worker.memory_manager.memory_limit // 2
    own |= {name: value for name, value in terms.options.items() if value is not None}
    warnings: list[str] = []
    with _locks[worker.address]:
        result = perform(
            lambda call: getattr(call, method)(*arguments),
            own,
            on_warning=warnings.append,
            stop=_stops[token],
            function=terms.function,
            has_one_gpu=True,
            prefers_gpu=terms.prefers_gpu,
        )
    return result, warnings


class _Wrapped:
    """Dask looks into tuples and lists for keys and calls, and leaves this alone."""

    def __init__(self, terms: Terms, task: Task) -> None:
        self.contents = terms, task

    def __call__(self) -> tuple[Terms, Task]:
        return self.contents


def _count_gpus() -> int:
    return _core.count_gpus()


def every_worker_has_gpu(client: Client) -> bool:
    # A cluster that grows with its work must see some before it has a worker.
    first = client.submit(_count_gpus, pure=False).result()
    counts = client.run(_count_gpus, on_error="ignore")
    return bool(first) and all(counts.values())


def spread(
    client: Client,
    tasks: Sequence[Task],
    terms: Terms,
    warned: list[str],
    on_done: Callable[[float], object] | None = None,
) -> list[Any]:
    """Returns the results in the order of their ending. If it raises, the other tasks stop.

    It gives each warning that is not in `warned`, and adds it there.
    """
    token = uuid.uuid4().hex
    waiting = deque(tasks)
    running: dict[Any, str | None] = {}
    results = []
    try:
        while waiting or running:
            idle: list[str | None] = [w for w in client.nthreads() if w not in running.values()]
            # An adaptive cluster adds a worker only for a task that has none. Near the end, that
            # task would wait behind another while workers are idle.
            has_spare = (
                len(waiting) > 2 * (len(idle) + len(running)) and None not in running.values()
            )
            for address in [*idle, *[None] * has_spare][: len(waiting)]:
                future = client.submit(
                    _work,
                    token,
                    _Wrapped(terms, waiting.popleft()),
                    key=f"halotile-{uuid.uuid4().hex}",
                    workers=address and [address],
                    allow_other_workers=address is not None,
                )
                running[future] = address
            with suppress(TimeoutError):
                wait(list(running), timeout=0.5, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                del running[future]
                result, warnings = future.result()
                results.append(result)
                for message in warnings:
                    if message not in warned:
                        warned.append(message)
                        warn(message)
                if on_done:
                    on_done(len(results) / len(tasks))
    except BaseException:
        with suppress(Exception):
            client.run(_stop, token, on_error="ignore")
            wait(list(running), timeout=30)
        raise
    return results


def shared_name(name: bytes) -> bytes:
    """For a worker in another folder. It may be one of GDAL's own, such as NETCDF:"a.nc":sst."""
    if not os.path.lexists(name) and (prefix := re.match(rb"/vsi(zip|tar|gzip)/\{?", name)):
        return prefix[0] + shared_name(name[prefix.end() :])
    if not os.path.lexists(name) and b":" in name.split(b"/")[0]:
        driver, *parts = re.split(rb'([:"])', name)
        is_file = [b"://" not in name and Path(os.fsdecode(part)).is_file() for part in parts]
        if any(is_file):
            parts[is_file.index(True)] = shared_name(parts[is_file.index(True)])
        return b"".join([driver, *parts])
    return name if name.startswith(b"/") else bytes(Path.cwd()) + b"/" + name
