"""A finely sampled profile on few points, since a ray's cost grows with their number."""

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.scenarios.readers.thinning import thin

_FEW, _MANY = 50, 100  # points that are left alone, and the most that are kept
_TOLERANCE = 0.01  # m/s
_CELL = 0.25  # m


def coarsened(column: Floats) -> Floats:
    """Rows of depth, speed and perturbation that give nearly the same travel times.

    Points that lie within `_TOLERANCE` of a line are dropped. If too many remain, they are noise or
    fine structure. A ray's time feels only the mean of that, which a least-squares fit keeps.
    """
    depth, curves = column[:, 0], column[:, 1:].T
    if len(column) <= _FEW:
        return column
    if (kept := thin(depth, curves, _TOLERANCE)).size <= _MANY:
        return column[kept]
    from scipy.interpolate import make_lsq_spline
    from scipy.ndimage import uniform_filter1d

    fine = np.linspace(0, depth[-1], max(round(depth[-1] / _CELL), 10 * _MANY))
    curves, scale = np.array([np.interp(fine, depth, curve) for curve in curves]), 1
    while kept.size > _MANY:
        smooth = uniform_filter1d(curves, 4 * scale + 1, mode="nearest")
        kept, scale = thin(fine, smooth, scale * _TOLERANCE), 2 * scale
    knots = fine[kept]
    fitted = make_lsq_spline(fine, curves.T, np.r_[0, knots, knots[-1]], k=1)(knots)
    return np.column_stack([knots, fitted.round(4)])
