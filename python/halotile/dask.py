"""halotile on a Dask cluster whose workers, and the client, see the same files or buckets.

::

    with distributed.Client(scheduler_file="scheduler.json"):
        halotile.dask.run("denoise", "mosaic.vrt", "clean.tif")
        halotile.dask.batch("denoise ! edges", "scenes", "outlines")

A worker that dies costs only what it had not put on the disk. If the whole cluster does, the same
call goes on from there. A job takes its worker's threads, half of its memory limit, and with
``device="gpu"`` the first GPU that it sees.
"""

import json
import operator
import os
import posixpath
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from halotile import _core
from halotile._apply import KEYWORDS, ApplyFileOptions, split_keywords
from halotile._calls import perform
from halotile._jobs import encode, encode_all, point_out_failures
from halotile._options import FileOptions
from halotile._tiles import Function
from halotile._types import BatchSummary, Name, Summary
from halotile._words import FILE_OPTIONS, check_names

try:
    from distributed import Client, get_client
except ImportError as error:
    raise ImportError(
        "halotile.dask needs the package `distributed`; pip can install it"
    ) from error

from halotile._cluster import Terms, every_worker_has_gpu, shared_name, spread

__all__ = ["apply", "batch", "run"]

SHARDS_FOR_WORKER = 8


def _for_workers(options: Mapping[str, Any]) -> dict[str, Any]:
    own = {name: value for name, value in options.items() if name != "progress"}
    for name in ("mask", "scratch"):
        if own.get(name) is not None and (own[name] != "clouds" or os.path.lexists(own[name])):
            own[name] = shared_name(encode(own[name]))
    # dask-cuda shows a worker all the GPUs, with its own first.
    own["device"] = {None: "auto", "gpu": "gpu:0"}.get(own.get("device"), own.get("device"))
    return own


def _use_one_kind(terms: Terms, on_gpus: bool) -> None:
    terms.prefers_gpu = on_gpus
    terms.options["device"] = "auto" if on_gpus else "cpu"


def _reporting(options: Mapping[str, Any], phase: str) -> Callable[[float], object] | None:
    progress = options.get("progress")
    return (lambda share: progress(phase, share)) if progress else None


def run(
    recipe: str,
    src: Name,
    dst: Name,
    *,
    client: Client | None = None,
    piece: int | None = None,
    **options: Unpack[FileOptions],
) -> Summary:
    """Apply a recipe to one image, in pieces on all the workers, with the pixels of `halotile.run`.

    Parameters
    ----------
    client
        By default, the current one.
    piece
        About how many pixels a piece has on a side. By default there are 16 pieces or more.
    **options
        As `halotile.run` takes them for files. The budgets are for each worker.
    """
    check_names("run", options, FILE_OPTIONS, ["client", "piece"])
    return _split(_core.portable(encode(recipe))[0], None, src, dst, client, piece, options)


def apply(
    function: Callable[..., Any],
    src: Name,
    dst: Name,
    *,
    client: Client | None = None,
    piece: int | None = None,
    **options: Unpack[ApplyFileOptions],
) -> Summary:
    """Apply your own function to one image, in pieces on all the workers.

    The keywords are those of `halotile.apply` and of `run`. The function is pickled for each piece.
    """
    rest: dict[str, Any] = dict(options)
    own = split_keywords(function, rest)
    check_names("apply", rest, FILE_OPTIONS, [*KEYWORDS, "client", "piece"])
    own = replace(own, version=own.version or f"none-{uuid.uuid4().hex}")
    rest["device"] = "cpu" if rest.get("device") in (None, "auto") else rest["device"]
    return _split(b"", own, src, dst, client, piece, rest)


def _split(
    recipe: bytes,
    function: Function | None,
    src: Name,
    dst: Name,
    client: Client | None,
    piece: int | None,
    options: Mapping[str, Any],
) -> Summary:
    began = time.monotonic()
    client = client or get_client()
    job = recipe, shared_name(encode(src)), shared_name(encode(dst))
    asked = Terms(_for_workers(options), function)
    automatic = asked.options["device"] == "auto"
    if automatic and not every_worker_has_gpu(client):
        asked.options["device"] = "cpu"

    warned: list[str] = []
    side = None if piece is None else operator.index(piece)
    ((planned, agreement, pieces),) = spread(client, [("plan", *job, side)], asked, warned)
    summary: Summary = json.loads(planned)
    summary["plan"]["pieces"] = max(len(pieces), 1)
    if options.get("dry_run"):
        return summary
    if automatic:  # One kind of device makes all of an image.
        _use_one_kind(asked, summary["device"] != "cpu")
    on_done = _reporting(options, "processing")
    if len(pieces) < 2:
        whole: Summary = json.loads(
            spread(client, [("run_files", *job)], asked, warned, on_done)[0]
        )
        whole["plan"]["pieces"] = 1
        return whole

    spread(client, [("piece", *job, agreement, box) for box in pieces], asked, warned, on_done)
    (joined,) = spread(
        client, [("join", *job, agreement, pieces)], asked, warned, _reporting(options, "joining")
    )
    rest = json.loads(joined)
    summary.update({name: rest[name] for name in ("points", "lines") if name in rest})  # type: ignore[typeddict-item]
    summary["dry_run"] = False
    codes = dict(zip(summary["warnings"], summary["warning_codes"], strict=True))
    summary["warnings"] = warned
    summary["warning_codes"] = [codes.get(text, "from-worker") for text in warned]
    summary["seconds"] = {"total": time.monotonic() - began}
    return summary


def batch(
    recipe: str,
    inputs: Name | Iterable[Name],
    to: Name,
    *,
    client: Client | None = None,
    exclude: str | Iterable[str] = (),
    copy: str | Iterable[str] = (),
    extension: str = "",
    shared_survey: bool = False,
    mosaic: bool = False,
    **options: Unpack[FileOptions],
) -> BatchSummary:
    """Apply a recipe to many images on all the workers, as `halotile.batch` does on one machine.

    Each image is made by one worker. With `mosaic`, a recipe with `edges` or `corners` needs all
    the sheets, and runs on one worker. What a worker had finished when it died counts as skipped.
    """
    keywords = ["to", *(batch.__kwdefaults__ or ())]
    check_names("batch", options, FILE_OPTIONS, keywords)
    began = time.monotonic()
    client = client or get_client()
    text, whole_image = _core.portable(encode(recipe))
    names, patterns, folder = encode_all(inputs), encode_all(exclude), shared_name(encode(to))
    copies = encode_all(copy)
    items, ignored = perform(
        lambda call: call.list_files(text, names, encode(to), patterns, encode(extension), copies),
        {**options, "scratch": None},
        keywords,
    )
    listed = [(shared_name(name), role, texts) for name, role, texts in items], ignored

    asked = Terms(_for_workers(options))
    if mosaic and asked.options["device"] == "auto":  # One kind of device makes all the sheets.
        _use_one_kind(asked, every_worker_has_gpu(client))
    count = min(len(items), SHARDS_FOR_WORKER * max(len(client.nthreads()), 4))
    count = 1 if mosaic and whole_image else count
    tasks = [
        ("run_listed", text, listed, folder, copies, shared_survey, mosaic, (i + 1, count))
        for i in range(count)
    ]
    shards: list[BatchSummary] = list(
        map(json.loads, spread(client, tasks, asked, [], _reporting(options, "batch")))
    )

    summary = shards[0]
    for shard in shards[1:]:
        for key in ("done", "skipped", "failed", "copied", "on_gpu", "failures", "strays"):
            summary[key] += shard[key]  # type: ignore[operator]
        summary["peak_memory"] = max(summary["peak_memory"], shard["peak_memory"])
    summary["failures"].sort(key=lambda failure: failure["input"])
    if not summary["dry_run"]:
        _core.merge_reports(folder, count)
    summary["report"] = posixpath.join(os.fsdecode(folder), "halotile-report.jsonl")
    summary["seconds"] = time.monotonic() - began
    return point_out_failures(summary)
