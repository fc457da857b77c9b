"""Runs of one array's ranges that jump away from the rest, as when a sidelobe wins for a while.

Such a run agrees with itself, so a smoother would take it for a manoeuvre. No ship gets there and
back in one step, though.
"""

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.localize.tracking.mirrors import running_median, stretches
from seaduct.localize.tracking.ranges import Ranges

_SWERVE = 5.0  # m/s by which a range's rate may differ from that of its neighbours
_DEVIATIONS = 7.0  # of one range's scatter, in a step that noise can't explain
_LONGEST = 900.0  # s that a stray run may last
_GAP = 120.0  # s; across a longer one, a jump can't be told from a manoeuvre
_FEWEST = 12


def strays(ranges: Ranges, seconds: Floats) -> Mask:
    """Which of these finite ranges, at rising `seconds`, are in a stray run."""
    found = np.zeros(len(seconds), bool)
    for array in np.unique(ranges.array):
        own = np.flatnonzero(ranges.array == array)
        for part in stretches(seconds[own], _GAP):
            if len(rows := own[part]) >= _FEWEST and np.ptp(seconds[rows]):
                found[rows] = _displaced(seconds[rows], ranges.value[rows])
    return found


def _displaced(seconds: Floats, values: Floats) -> Mask:
    """Add up the impossible steps, and find where that sum isn't what it mostly is nearby."""
    from scipy.ndimage import median_filter

    # A low quantile of the second differences is deaf to many outliers. This one is 0.94 σ.
    scatter = np.quantile(np.abs(np.diff(np.log(values), 2)), 0.3) / 0.94
    step = np.diff(seconds).clip(1e-3)
    trend = np.r_[0, np.cumsum(step * running_median(np.diff(values) / step, 9))]
    jump = np.diff(running_median(values - trend, 5))  # a lone outlier makes none
    limit = _SWERVE * step + _DEVIATIONS * scatter * running_median(values, 5)[1:]
    moved = np.r_[0, np.cumsum(np.where(np.abs(jump) > limit, jump, 0))]
    half = min(int(_LONGEST / step.mean()), len(step) // 2)
    usual = median_filter(moved, 2 * half + 1, mode="mirror")
    return np.asarray(np.abs(moved - usual) > np.median(limit))
