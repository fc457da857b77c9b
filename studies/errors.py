"""Errors in range as the studies count them: a sample with no estimate is wholly wrong."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import OK
from seaduct.learn.scores import signed_errors

if TYPE_CHECKING:
    import pandas as pd

FAILED = 100.0
"""The absolute error (%) that a sample with no estimate counts as."""


def absolute_errors(signed: Floats) -> Floats:
    """The sizes of errors (%), with `FAILED` for those that are missing."""
    return np.where(np.isfinite(signed), np.abs(signed), FAILED)


def mean_and_band(name: str, values: Floats, blocks: ArrayLike | None = None) -> dict[str, float]:
    """The mean, and its 95% interval by Student's t, as NAME, NAME_low and NAME_high.

    Values in one of `blocks` may be alike, so each block counts as one independent draw.
    """
    from scipy.special import stdtrit

    mean, half = float(values.mean()) if values.size else math.nan, math.nan
    which = np.arange(values.size) if blocks is None else np.unique(blocks, return_inverse=True)[1]
    sums = np.bincount(which, values - mean)
    if (count := sums.size) > 1:
        error = math.sqrt((sums**2).sum() * count / (count - 1)) / values.size
        half = float(stdtrit(count - 1, 0.975)) * error
    return {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}


def range_scores(
    trials: "pd.DataFrame", name: str = "range", blocks: ArrayLike | None = None
) -> dict[str, float]:
    """How the column `name` fares against `true_<name>`, in per cent, with counts of failures.

    A `failed` sample has no estimate, and a `doubted` one has only a guess.
    """
    errors = signed_errors(trials[name], trials[f"true_{name}"])
    answered, sizes = np.isfinite(errors), absolute_errors(errors)
    row = mean_and_band("mape", sizes, blocks)
    row["mape_low"] = float(np.maximum(row["mape_low"], 0))
    row |= mean_and_band(
        "bias", errors[answered], None if blocks is None else np.asarray(blocks)[answered]
    )
    row |= {
        "median": float(np.median(sizes)),
        "samples": errors.size,
        "failed": int((~answered).sum()),
    }
    return row | {"doubted": int((answered & (trials["status"] != OK)).sum())}
