"""An array as the compiled module takes it, and the result in the array's own manner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halotile._foreign import is_labelled, labelled_band_axis, like_source, to_host
from halotile._types import Array

POINT = np.dtype([("row", np.int64), ("column", np.int64), ("response", np.float64)])


def readable(values: Array) -> Array:
    """Only a type that no pixel has, or memory that is laid out oddly, is copied."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind not in "biuf":
        raise TypeError(f"the array is of {values.dtype}; give integers, floats or booleans")
    if kind == "b":
        return values.view(np.uint8)
    native = np.dtype(f"f{min(max(size, 4), 8)}" if kind == "f" else f"{kind}{size}")
    odd = not values.flags.aligned or any(stride % size for stride in values.strides)
    return values.astype(native, copy=odd)


@dataclass
class Image:
    """`values` and `holes` have bands first."""

    values: Array
    holes: Array | None
    band_axis: int | None
    source: Any

    @classmethod
    def of(cls, source: Any, channel_axis: int | None) -> "Image":
        if hasattr(source, "read") and not hasattr(source, "__array__"):
            raise TypeError(f"give a {type(source).__name__}'s path, or the array that it reads")
        values = readable(np.asarray(to_host(source)))
        if channel_axis is None and is_labelled(source):
            channel_axis = labelled_band_axis(source)
        shape = values.shape
        if values.ndim not in (2, 3):
            raise ValueError(f"the array's shape is {shape}; give rows and columns, and any bands")
        if values.ndim == 2 and channel_axis is not None:
            raise ValueError(f"the array's shape is {shape}, which leaves no room for channel_axis")
        if (
            values.ndim == 3
            and channel_axis is None
            and shape[2] < min(shape[:2])
            and shape[2] <= 32
        ):
            raise ValueError(
                f"the array's shape is {shape}; if its bands come last, give channel_axis=-1, "
                "and if first, channel_axis=0"
            )
        axis = (channel_axis or 0) if values.ndim == 3 else None

        def bands_first(array: Array) -> Array:
            return array[None] if axis is None else np.moveaxis(array, axis, 0)

        mask = np.ma.getmask(source)
        holes = None if mask is np.ma.nomask else bands_first(np.asarray(mask).view(np.uint8))
        return cls(bands_first(values), holes, axis, source)

    @property
    def looks_rgb(self) -> bool:
        """As GDAL would tag it in a GeoTIFF."""
        return len(self.values) == 3 and self.values.dtype == np.uint8

    def result(self, values: Array | bytes, valid: Array | None, derived: bool, window: Any) -> Any:
        if isinstance(values, bytes):
            return np.sort(np.frombuffer(values, POINT), order=["row", "column"])

        def arranged(array: Array) -> Array:
            if len(array) == 1 and (self.band_axis is None or len(self.values) > 1):
                return np.asarray(array[0])
            return np.moveaxis(array, 0, self.band_axis or 0)

        if not np.ma.isMaskedArray(self.source):
            return like_source(arranged(values), self.source, self.band_axis, window, derived)
        mask = (
            np.ma.nomask if valid is None else arranged(np.broadcast_to(valid, values.shape) == 0)
        )
        fill = self.source.fill_value if values.dtype == self.source.dtype else None
        return np.ma.MaskedArray(arranged(values), mask, fill_value=fill)
