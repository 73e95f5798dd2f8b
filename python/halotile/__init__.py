"""Restores and analyses images too large for memory, on the GPU or the CPU.

Each operation is a function that takes two paths, or one NumPy array::

    halotile.denoise("scene.tif", "clean.tif")
    sharp = halotile.deblur(array, psf="gaussian:1.5")

`run` takes a recipe of several, `batch` many files, and `apply` a function of your own.
`halotile.dask` uses a cluster.
"""

from halotile import _core, _operations
from halotile._apply import apply
from halotile._jobs import batch, run
from halotile._operations import *  # noqa: F403
from halotile._tiles import GpuTile, Place
from halotile._types import BatchSummary, Summary

__version__: str = _core.version
__all__ = ["BatchSummary", "GpuTile", "Place", "Summary", "apply", "batch", "run"]
__all__ += _operations.__all__
