"""Turn what a caller passed into checked numbers, or raise an error that names the argument."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.errors import InputError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def number(
    name: str, value: float, low: float = -math.inf, high: float = math.inf, unit: str = ""
) -> float:
    """`value` as a finite float from `low` to `high`."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}") from None
    if not math.isfinite(result):
        raise InputError(f"{name} must be finite, not {result}")
    if not low <= result <= high:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be {f'{bounds} {unit}'.strip()}, not {result:.10g}")
    return result


def vector(
    name: str, values: ArrayLike, low: float = -math.inf, high: float = math.inf, unit: str = ""
) -> Floats:
    """A number or a list as a new one-dimensional array, with values from `low` to `high`."""
    try:
        result = np.array(values, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or a list of numbers") from None
    if result.ndim != 1 or result.size == 0:
        raise InputError(f"{name} must be a number or a flat list that is not empty")
    number(name, result.min(), low, high, unit)
    number(name, result.max(), low, high, unit)
    return result
