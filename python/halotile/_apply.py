"""The user's own function, on a file or on an array."""

import operator
from collections.abc import Callable
from typing import Any, TypedDict, Unpack, overload

from halotile._jobs import run_job
from halotile._options import ArrayOptions, FileOptions
from halotile._tiles import Function
from halotile._types import Array, Name, Summary


class FunctionOptions(TypedDict, total=False):
    feather: bool
    derived: bool
    parallel: bool
    version: str


class ApplyFileOptions(FunctionOptions, FileOptions, total=False):
    pass


class ApplyArrayOptions(FunctionOptions, ArrayOptions, total=False):
    pass


KEYWORDS = FunctionOptions.__optional_keys__


def split_keywords(function: Callable[..., Any], options: dict[str, Any]) -> Function:
    """Takes the keywords that describe the function out of `options`."""
    if not callable(function):
        raise TypeError(f"apply() takes a function first, not a {type(function).__name__}")
    flags = [bool(options.pop(name, False)) for name in ("feather", "derived", "parallel")]
    halo, version = options.pop("halo", None), options.pop("version", None)
    text = "" if version is None else str(version)
    return Function(function, operator.index(halo or 0), flags[0], flags[1], flags[2], text)


@overload
def apply(
    function: Callable[..., Any], src: Name, dst: Name, **options: Unpack[ApplyFileOptions]
) -> Summary: ...
@overload
def apply(
    function: Callable[..., Any], src: Array, dst: None = None, **options: Unpack[ApplyArrayOptions]
) -> Array: ...
def apply(
    function: Callable[..., Any], src: Name | Array, dst: Name | None = None, **options: Any
) -> Summary | Array:
    """Apply your own function to an image of any size, tile by tile.

    Parameters
    ----------
    function
        It gets a tile with its halo, as (bands, rows, columns) in the image's own type. It returns
        as many rows and columns, with any bands and any type. If it has a parameter `valid`, that
        is true for each valid value. If it has one called `place`, that is the tile's `Place`.
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array.
    halo
        How far the function looks from a pixel. Default: 0.
    device
        "cpu", the default, gives NumPy arrays. With "gpu", a tile is a `GpuTile`, and the result
        must be on the same GPU.
    feather
        Blend the tiles within the halo, for a function that looks further than that.
    version
        Any text that you change whenever the function changes. A stopped job resumes only if it
        has one, and it is the same.
    derived
        The result is another quantity, such as classes, although it has the input's bands and
        type. It then does not get the input's nodata value, scale, band names or colours.
    parallel
        Call the function from several threads at once, on the CPU. By default it is called for one
        tile at a time, in the calling thread.
    **options
        As `run` takes them.

    Raises
    ------
    Exception
        Whatever the function raises, with a note of the tile's place. Otherwise as `run` does.
    """
    own = split_keywords(function, options)
    return run_job("apply", own, src, dst, options, KEYWORDS)
