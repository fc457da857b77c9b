"""Fewer points for the same curve."""

from itertools import count

import numpy as np

from seaduct.acoustics.checks import Floats, Indices

PATIENCE = 40
"""Rounds after which spans are also halved: a regular ripple would lose one point a round."""


def thin(x: Floats, y: Floats, tolerance: float) -> Indices:
    """The points to keep, so that straight lines between them miss no `y` by over `tolerance`.

    `x` never falls, and both sides of a step at a repeated `x` are kept. `y` may hold a curve in
    each row. This is Douglas and Peucker's method, splitting every span that fails at once.
    """
    keep = np.zeros(x.size, dtype=bool)
    steps = np.flatnonzero(x[1:] == x[:-1])
    keep[[0, -1]] = keep[steps] = keep[steps + 1] = True
    for attempt in count():
        kept = np.flatnonzero(keep)
        misses = [np.abs(row - np.interp(x, x[kept], row[kept])) for row in np.atleast_2d(y)]
        error = np.where(keep, 0, np.max(misses, axis=0))
        worst = np.maximum.reduceat(error, kept)[np.cumsum(keep) - 1]
        split = (error == worst) & (error > tolerance)
        if not split.any():
            break
        if attempt > PATIENCE:
            failing = np.flatnonzero(worst[kept] > tolerance)
            keep[(kept[failing] + kept[failing + 1]) // 2] = True
        keep |= split
    return kept
