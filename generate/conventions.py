"""The schema's names, dimensions and units, and how a user's own dataset is brought to them."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.scenarios.readers.units import METRES

if TYPE_CHECKING:
    import xarray

DIMS = "sample", "snapshot", "frequency", "element"
MAX_SAMPLE_VALUES = 20_000_000

_DEGREES = {
    **dict.fromkeys(("", "°", "deg", "degree", "degrees"), 1.0),
    **dict.fromkeys(("rad", "radian", "radians"), math.degrees(1)),
}
_HERTZ = {**dict.fromkeys(("", "hz", "hertz", "1/s", "s-1"), 1.0), "khz": 1000.0}
_RANGES = "range", "flat_range", "true_range"
_DEPTHS = "source_depth", "true_depth", "bottom_depth", "mean_bottom_depth", "array_bottom_depth"
_UNITS = {
    **dict.fromkeys((*_RANGES, *_DEPTHS, "depth"), ("metres", METRES)),
    "tilt": ("degrees", _DEGREES),
    "frequency": ("hertz", _HERTZ),
}
_LABELS = *_RANGES, *_DEPTHS, "tilt", "time", "array"
_NAMES = {*_LABELS, "pressure", "frequency", "depth", "dead", "clipped"}
_SPELLINGS = dict.fromkeys(("freq", "freqs", "frequencies"), "frequency") | {
    f"{name}s": name for name in ("depth", "range", "time")
}


def from_arrays(arrays: Mapping[str, NDArray[Any]], name: str) -> "xarray.Dataset":
    """A Dataset of NumPy arrays, whose dimensions follow from their names and shapes.

    `pressure` is (sample, snapshot, frequency, element), with or without the snapshots. Its last
    two axes may be swapped where their lengths show it. Arrays that fit no dimension are left out.
    """
    import xarray

    arrays = {_known(key, arrays): values for key, values in arrays.items()}
    if not arrays.keys() & {"pressure", *_LABELS}:
        held = ", ".join(list(arrays)[:8])
        raise InputError(f"{name} has {held}; a dataset has pressure, frequency, depth and range")
    variables: dict[str, Any] = {}
    for key, dim in ("frequency", "frequency"), ("depth", "element"):
        if key in arrays:
            variables[key] = dim, arrays.pop(key).reshape(-1)
    if (pressure := arrays.pop("pressure", None)) is not None:
        if len(variables) < 2:
            raise InputError(f"{name} needs the arrays frequency (Hz) and depth (m) too")
        last = tuple(values.size for _, values in variables.values())
        if pressure.ndim not in (3, 4) or pressure.shape[-2:] not in (last, last[::-1]):
            raise InputError(
                f"{name}: pressure has the shape {pressure.shape}, and needs (sample, snapshot, "
                f"{last[0]} frequencies, {last[1]} elements), with or without the snapshots"
            )
        ends = DIMS[2:] if pressure.shape[-2:] == last else DIMS[:1:-1]
        variables["pressure"] = (*DIMS[: pressure.ndim - 2], *ends), pressure
    sizes = [arrays[key].size for key in _LABELS if key in arrays]
    count = max(sizes, default=0) if pressure is None else len(pressure)
    for key, values in arrays.items():
        if key in ("dead", "clipped") and values.ndim in (1, 2):
            variables[key] = ("sample", "element")[-values.ndim :], values
        elif values.size in (1, count):
            variables[key] = (
                ("sample", values.reshape(-1)) if values.size == count else values.flat[0]
            )
        elif key in _NAMES:
            raise InputError(f"{name}: {key} has {values.size:,} values for {count:,} samples")
    return xarray.Dataset(variables)


def conformed(data: "xarray.Dataset", name: str) -> "xarray.Dataset":
    """The dataset in the schema's terms. Nothing large is read, and `data` isn't changed."""
    names = {str(key): _known(str(key), data.variables) for key in data.variables}
    data = data.rename({old: new for old, new in names.items() if old != new})
    for key, dim in ("frequency", "frequency"), ("depth", "element"):
        if key in data.variables and "pressure" in data and dim not in data.dims:
            data = data.swap_dims(dict.fromkeys(data[key].dims[:1], dim))
    if "sample" not in data.dims:
        labels = [data[key].dims for key in _LABELS if key in data.variables]
        along = {dims[0] for dims in labels if len(dims) == 1}
        along = along or set(data["pressure"].dims if "pressure" in data else ())
        if len(along := along - set(DIMS)) == 1:
            data = data.swap_dims({along.pop(): "sample"})
    return data.assign({key: new for key in _UNITS if (new := _converted(data, key, name))})


def _known(key: str, keys: Mapping[Any, Any]) -> str:
    """The schema's name for a variable that spells it otherwise, unless that name is taken."""
    known = _SPELLINGS.get(key.lower(), key.lower())
    return known if known in _NAMES and known not in keys else key


def _converted(data: "xarray.Dataset", key: str, name: str) -> tuple[Any, Any] | None:
    """A variable's dimensions and its values in the schema's unit, if it states another."""
    if key not in data.variables:
        return None
    variable, (wanted, scales) = data[key].variable, _UNITS[key]
    unit = str(variable.attrs.get("units", ""))
    if (scale := scales.get(re.split("[ _(]", unit.strip().lower())[0])) is None:
        raise InputError(f"{name}: {key} is in {unit!r}, and must be in {wanted} or a like unit")
    numeric = variable.dtype.kind in "iuf"
    return (
        (variable.dims, scale * variable.values.astype(float)) if numeric and scale != 1 else None
    )
