"""Arrays of PyTorch, CuPy and xarray, none of which is imported unless the caller has done so."""

import sys
from typing import Any

import numpy as np

from halotile._types import Array

CUDA = 2  # DLPack's number for that kind of device.
FILL_NAMES = ("_FillValue", "missing_value", "nodata")


def _is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def gpu_of(array: Any) -> int | None:
    kind, index = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
    return int(index) if kind == CUDA else None


def to_host(array: Any) -> Any:
    if _is_a(array, "torch", "Tensor"):
        is_half = array.is_floating_point() and array.element_size() < 4
        return (array.float() if is_half else array).numpy(force=True)
    return array.get() if _is_a(array, "cupy", "ndarray") else array


def is_labelled(source: object) -> bool:
    return _is_a(source, "xarray", "DataArray")


def labelled_band_axis(source: Any) -> int | None:
    """Returns the axis beside the two that are named as rows and columns are."""
    sides = {"x", "y", "lon", "lat", "longitude", "latitude", "row", "column", "col"}
    others = [axis for axis, name in enumerate(source.dims) if str(name).lower() not in sides]
    return others[0] if source.ndim == 3 and len(others) == 1 else None


def labelled_nodata(source: Any) -> float | None:
    """Unless xarray has turned the fill into NaN, it is still among the attributes."""
    for name in FILL_NAMES:
        if np.size(source.attrs.get(name, ())) == 1:
            return np.asarray(source.attrs[name]).item()  # type: ignore[no-any-return]
    return None


def _attributes_for(result: Array, source: Any, derived: bool) -> dict[str, Any]:
    stale = (*FILL_NAMES, "scale_factor", "add_offset", "units") if derived else ()
    attributes = {name: value for name, value in source.attrs.items() if name not in stale}
    if result.dtype != source.dtype and result.dtype.kind in "iu":
        limits = np.iinfo(result.dtype)
        for name in attributes.keys() & FILL_NAMES:
            nearest = np.clip(np.nan_to_num(float(attributes[name])), limits.min, limits.max)
            attributes[name] = result.dtype.type(nearest)
    return attributes


def _labelled(result: Array, source: Any, band_axis: int | None, window: Any, derived: bool) -> Any:
    band = None if band_axis is None else source.dims[band_axis]
    rows, columns = (name for name in source.dims if name != band)
    if window is not None:
        x, y, width, height = window.flatten() if hasattr(window, "col_off") else window
        source = source.isel({columns: slice(x, x + width), rows: slice(y, y + height)})
    dims = source.dims
    if result.ndim != source.ndim:
        dims = (rows, columns) if result.ndim == 2 else ("band", rows, columns)
    sizes = dict(zip(dims, result.shape, strict=True))
    coords = {
        name: values
        for name, values in source.coords.items()
        if all(sizes.get(dim) == size for dim, size in values.sizes.items())
        and (values.ndim or name not in dims)
    }
    attributes = _attributes_for(result, source, derived)
    labelled = type(source)(result, coords, dims, source.name, attributes)
    if "grid_mapping" in source.encoding:
        labelled.encoding["grid_mapping"] = source.encoding["grid_mapping"]
    return labelled


def like_source(
    result: Array, source: Any, band_axis: int | None, window: Any, derived: bool
) -> Any:
    """Gives an image the labels of `source`, or puts it on the same GPU."""
    if is_labelled(source):
        return _labelled(result, source, band_axis, window, derived)
    if _is_a(source, "cupy", "ndarray"):
        with source.device:
            return sys.modules["cupy"].asarray(result)
    if _is_a(source, "torch", "Tensor") and source.is_cuda:
        return sys.modules["torch"].from_numpy(result).to(source.device)
    return result
