"""A recipe on a file, on an array, or on many files."""

import json
import logging
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Unpack, cast, overload

from halotile import _core
from halotile._arrays import Image
from halotile._calls import perform, warn
from halotile._foreign import is_labelled, labelled_nodata
from halotile._options import ArrayOptions, FileOptions
from halotile._tiles import Function
from halotile._types import Array, BatchSummary, Name, Summary
from halotile._words import ARRAY_OPTIONS, FILE_OPTIONS, check_names, step

log = logging.getLogger("halotile")


def is_name(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def encode(name: Name) -> bytes:
    encoded = os.fsencode(name)
    if b"\0" in encoded:
        raise ValueError(f"{name!r}: embedded null byte")
    return encoded


def encode_all(names: Name | Iterable[Name]) -> list[bytes]:
    return [encode(name) for name in cast("Iterable[Name]", [names] if is_name(names) else names)]


def _logged(text: str) -> Summary:
    summary: Summary = json.loads(text)
    log.info("%s: %s, on %s", summary["input"], summary["recipe"], summary["device"])
    return summary


def run_job(
    caller: str,
    recipe: str | Function,
    src: Any,
    dst: Name | None,
    options: Mapping[str, Any],
    parameters: Collection[str] = (),
) -> Summary | Array:
    if is_name(src) != is_name(dst) or not (is_name(dst) or dst is None):
        raise TypeError(f"{caller}() takes two paths, or one array and no dst")
    check_names(caller, options, ARRAY_OPTIONS if dst is None else FILE_OPTIONS, parameters)
    function, text = (recipe, b"") if isinstance(recipe, Function) else (None, encode(recipe))
    if dst is not None:
        job = text, encode(src), encode(dst)
        return _logged(
            perform(lambda call: call.run_files(*job), options, parameters, function=function)
        )

    image = Image.of(src, options.get("channel_axis"))
    rgb = image.looks_rgb if options.get("rgb") is None else bool(options["rgb"])
    if is_labelled(src) and options.get("nodata") is None:
        options = {**options, "nodata": labelled_nodata(src)}
    summary, made = perform(
        lambda call: call.run_array(text, image.values, image.holes, rgb),
        options,
        parameters,
        function=function,
    )
    _logged(summary)
    result: Array = image.result(*made, options.get("window"))
    return result


def operate(
    operation: str,
    src: Any,
    dst: Name | None,
    options: Mapping[str, Any],
    /,
    **parameters: Any,
) -> Summary | Array:
    return run_job(operation, step(operation, parameters), src, dst, options, parameters)


@overload
def run(recipe: str, src: Name, dst: Name, **options: Unpack[FileOptions]) -> Summary: ...
@overload
def run(recipe: str, src: Array, dst: None = None, **options: Unpack[ArrayOptions]) -> Array: ...
def run(recipe: str, src: Name | Array, dst: Name | None = None, **options: Any) -> Summary | Array:
    """Apply a recipe, such as "denoise --weight 40 ! edges", to a file or to an array.

    Parameters
    ----------
    recipe
        Operations with ``!`` between them, or ``"@FILE"`` to repeat an earlier output's.
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for a job that
        returns an array. That has rows and columns, with any bands first or at `channel_axis`.
        It may be masked, and a NaN is invalid. An xarray DataArray keeps its labels, and an array
        of CuPy or PyTorch on a GPU gives a result there.
    **options
        `progress(phase, share)`, and the command line's job options: `device`, `memory`,
        `gpu_memory`, `threads`, `schedule`, `scratch`, `tile`, `halo`, `type`, `window` and
        `nodata`. For files also `overwrite`, `format`, `co`, `depth`, `quality`, `bands`, `page`,
        `variable`, `mask`, `mask_bits`, `mask_classes`, `save_psf`, `save_mask` and `dry_run`.
        For arrays also `channel_axis`, and `rgb`, which by default is true of three bands of uint8.

    Raises
    ------
    ValueError, TypeError
        If the call is wrong.
    OSError
        If a file, a budget or a device lets it down. Nothing new is then under `dst`.
    """
    return run_job("run", recipe, src, dst, options)


def point_out_failures(summary: BatchSummary) -> BatchSummary:
    if summary["failures"]:
        total = summary["done"] + summary["skipped"] + summary["failed"]
        warn(f"{summary['failed']} of {total} failed; first {summary['failures'][0]['error']}")
    return summary


def batch(
    recipe: str,
    inputs: Name | Iterable[Name],
    to: Name,
    *,
    exclude: str | Iterable[str] = (),
    copy: str | Iterable[str] = (),
    extension: str = "",
    shared_survey: bool = False,
    mosaic: bool = False,
    shard: tuple[int, int] | None = None,
    **options: Unpack[FileOptions],
) -> BatchSummary:
    """Apply a recipe to many images, going on where an earlier call stopped.

    An input that fails does so alone. It raises nothing, but is warned of and listed in the
    summary's "failures".

    Parameters
    ----------
    inputs
        Files, folders, globs and ``"@LIST"``s.
    to
        The folder for the outputs and the report.
    exclude
        Patterns of files or folders to leave out.
    copy
        Patterns of files to copy as they are, as a product's flags and metadata are. "none"
        copies nothing.
    extension
        Of the outputs, such as "tif". By default the input's.
    shared_survey
        Choose one set of automatic values for all the inputs.
    mosaic
        The inputs are sheets of one image, and their outputs join without a seam.
    shard
        (I, N), to do only one of N parts of the list.
    **options
        As `run` takes them for files.
    """
    check_names("batch", options, FILE_OPTIONS, batch.__kwdefaults__ or ())
    text, names, folder = encode(recipe), encode_all(inputs), encode(to)
    patterns, copies = encode_all(exclude), encode_all(copy)

    def work(call: _core.Call) -> str:
        listed = call.list_files(text, names, folder, patterns, encode(extension), copies)
        return call.run_listed(text, listed, folder, copies, shared_survey, mosaic, shard)

    keywords = ["to", *(batch.__kwdefaults__ or ())]
    return point_out_failures(json.loads(perform(work, options, keywords)))
