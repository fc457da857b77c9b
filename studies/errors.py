"""Errors in range as the studies count them: a sample with no estimate is wholly wrong."""

import math

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats

FAILED = 100.0
"""The absolute error (%) that a sample with no estimate counts as."""


def signed_errors(estimate: ArrayLike, truth: ArrayLike) -> Floats:
    """100 (estimate / truth − 1) for every sample; NaN where there is no estimate."""
    return 100 * (np.asarray(estimate, float) / np.asarray(truth, float) - 1)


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
