"""Even out a training set over range and mean bottom depth, by repeating and dropping samples."""

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Indices, number

RANGE_STEP = 100.0
DEPTH_STEP = 0.5
MAX_COUNT = 10_000


def resample(
    distance: ArrayLike,
    bottom_depth: ArrayLike,
    count: int = 10,
    range_step: float = RANGE_STEP,
    depth_step: float = DEPTH_STEP,
    seed: int | np.random.Generator = 0,
) -> Indices:
    """Ascending rows that put `count` samples in every cell that has any.

    Cells are `range_step` by `depth_step` metres. A cell with more keeps a random choice, and one
    with fewer repeats them all, as evenly as it can. An empty cell stays empty. Samples with no
    range are left out, and those with no depth share cells of their own.
    """
    count = int(number("count", count, 1, MAX_COUNT))
    along = np.asarray(distance, float) // number("range_step", range_step, 1e-3)
    down = np.asarray(bottom_depth, float) // number("depth_step", depth_step, 1e-3)
    if along.ndim != 1 or along.shape != down.shape:
        raise InputError("resampling needs one range and one bottom depth for each sample")
    if not (np.isfinite(along) & np.isfinite(down)).any():
        raise InputError("resampling needs samples with a range and a mean_bottom_depth")
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(np.isfinite(along)))
    cells = along[rows] + 1j * np.nan_to_num(down[rows], nan=-1)
    order = np.argsort(cells, kind="stable")
    _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    return np.sort(rows[order[starts[:, None] + np.arange(count) % sizes[:, None]]], axis=None)
