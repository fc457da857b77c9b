"""How close estimates come to a dataset's labels."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats

if TYPE_CHECKING:
    import pandas as pd
    import xarray

UNITS = {"range": "m", "flat_range": "m", "source_depth": "m", "tilt": "°"}
"""The quantities that are scored, where both the estimates and the labels have them."""
RELATIVE = "range", "flat_range"
"""The quantities whose errors are also given in per cent of the truth."""
_COLUMNS = "count", "answered", "mape", "median", "bias", "rms", "coverage", "width"


def signed_errors(estimate: ArrayLike, truth: ArrayLike) -> Floats:
    """100 (estimate / truth − 1) for every sample; NaN where there is no estimate."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(100 * (np.asarray(estimate, float) / np.asarray(truth, float) - 1))


def percent_errors(estimate: ArrayLike, truth: ArrayLike) -> Floats:
    """The `signed_errors` of the samples that have both, and whose truth isn't zero."""
    errors = signed_errors(estimate, truth)
    return np.asarray(errors[np.isfinite(errors)])


def mape(estimate: ArrayLike, truth: ArrayLike) -> float:
    """The mean absolute percentage error, 100/N Σ |estimate / truth − 1|; NaNs are left out."""
    return _mean(np.abs(percent_errors(estimate, truth)))


def bias(estimate: ArrayLike, truth: ArrayLike) -> float:
    """The mean percentage error, 100/N Σ (estimate / truth − 1); NaNs are left out."""
    return _mean(percent_errors(estimate, truth))


def _mean(values: Floats) -> float:
    return float(values.mean()) if values.size else math.nan


def _median(values: Floats) -> float:
    return float(np.median(values)) if values.size else math.nan


def labelled(
    estimates: "pd.DataFrame", truth: "xarray.Dataset | pd.DataFrame"
) -> dict[str, Floats]:
    """The true values of each quantity that was estimated and is known for some sample."""
    found = {}
    for name in UNITS:
        given = name in estimates and (name in RELATIVE or estimates[name].notna().any())
        if given and name in truth:
            values = np.asarray(truth[name], float)
            if values.ndim and values.shape != (len(estimates),):
                raise InputError(
                    f"there are {len(estimates):,} estimates, and {values.size:,} labels of {name}"
                )
            if np.isfinite(values).any():
                found[name] = np.broadcast_to(values, len(estimates))
    return found


def score(estimates: "pd.DataFrame", truth: "xarray.Dataset | pd.DataFrame") -> "pd.DataFrame":
    """A row for each labelled quantity, and none if `truth` has no labels. Rows pair up in order.

    `count` samples have a label, and `answered` of them an estimate, on which the rest is scored.
    `mape`, `median` (of the absolute error) and `bias` are in per cent, for the ranges only.
    `rms` is in metres or degrees. Where there are `_low` and `_high` columns, `coverage` is the
    share of intervals that hold the truth, and `width` their median width in per cent of it.
    """
    import pandas as pd

    rows = {
        name: _scored(estimates, name, true) for name, true in labelled(estimates, truth).items()
    }
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="quantity"), list(_COLUMNS))


def _scored(estimates: "pd.DataFrame", name: str, true: Floats) -> dict[str, Any]:
    estimate = estimates[name].to_numpy(float)
    both = np.isfinite(estimate) & np.isfinite(true)
    row: dict[str, Any] = {"count": int(np.isfinite(true).sum()), "answered": int(both.sum())}
    row["rms"] = math.sqrt(_mean((estimate - true)[both] ** 2))
    if name in RELATIVE:
        row["median"] = _median(np.abs(percent_errors(estimate, true)))
        row |= {"mape": mape(estimate, true), "bias": bias(estimate, true)}
    if f"{name}_low" in estimates and f"{name}_high" in estimates:
        low, high = (estimates[f"{name}_{end}"].to_numpy(float) for end in ("low", "high"))
        bounded = np.isfinite(low) & np.isfinite(high) & both
        row["coverage"] = _mean(((low <= true) & (true <= high))[bounded].astype(float))
        if name in RELATIVE:
            row["width"] = _median(percent_errors(true + high - low, true))
    return row


def describe(scores: "pd.DataFrame") -> str:
    """The rows of `score` as lines to print."""
    lines = []
    for name, row in scores.to_dict("index").items():
        parts = []
        if math.isfinite(row["mape"]):
            parts += [f"MAPE {row['mape']:.2f}%", f"bias {row['bias']:+.2f}%"]
        if row["answered"]:
            parts.append(f"RMS {row['rms']:,.2f} {UNITS[str(name)]}".replace(" °", "°"))
        if math.isfinite(row["coverage"]):
            parts.append(f"intervals hold {row['coverage']:.1%}")
        if math.isfinite(row["width"]):
            parts.append(f"median width {row['width']:.1f}%")
        parts.append(f"{row['answered']:,} of {row['count']:,} answered")
        lines.append(f"{name}: {', '.join(parts)}")
    return "\n".join(lines)
