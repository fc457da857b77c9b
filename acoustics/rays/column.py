"""The water column as the ray kernels take it: one row a node, linear between the rows."""

import numpy as np

from seaduct.acoustics.checks import Floats, vector
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Bathymetry, Ocean, SoundSpeed

MAX_NODES = 50_000
_STRAIGHT = 1e-11  # m/s: a point this near the line through its neighbours is rounding error


def ray_profile(ocean: Ocean) -> SoundSpeed:
    """The ocean's one profile. Rays here bend in depth only, so any other water is refused."""
    if not isinstance(ocean.profile, SoundSpeed):
        raise UnsupportedError("rays need one profile for the whole path, not a Section")
    if ocean.internal_waves is not None and ocean.internal_waves.displacement > 0:
        raise UnsupportedError("rays can't model internal waves")
    return ocean.profile


def water_column(ocean: Ocean, perturbation: tuple[Floats, Floats] | None = None) -> Floats:
    """Rows of depth, speed c and perturbation g, from the surface to the deepest bottom.

    The kernels use the profile c(z) + θ g(z). `perturbation` is a pair of lists, depths and values
    of g, linear between them and constant past the ends. Without it g is 1 everywhere.
    """
    bottom = ocean.bottom
    deepest = float(bottom.depth.max()) if isinstance(bottom, Bathymetry) else bottom
    depth, speed = ray_profile(ocean).column(deepest)
    shape = np.ones(depth.size)
    if perturbation is not None:
        at = vector("perturbation depth", perturbation[0], 0, unit="m")
        value = vector("perturbation", perturbation[1])
        if at.size != value.size or (np.diff(at) <= 0).any():
            raise InputError("a perturbation needs increasing depths, and one value for each")
        extra = np.setdiff1d(at[at < deepest], depth)
        place = depth.searchsorted(extra)
        speed = np.insert(speed, place, np.interp(extra, depth, speed))
        depth = np.insert(depth, place, extra)
        shape = np.interp(depth, at, value)
    column = _corners(np.column_stack([depth, speed, shape]))
    if len(column) > MAX_NODES:
        raise UnsupportedError(
            f"the profile has {len(column):,} points, and the limit for rays is {MAX_NODES:,}"
        )
    return column


def _corners(column: Floats) -> Floats:
    """The column without rows that repeat the one above, or that lie on a straight line."""
    keep = np.ones(len(column), bool)
    keep[1:] = (column[1:] != column[:-1]).any(axis=1)
    column = column[keep]
    change = column[1:] - column[:-1]
    above, below = change[:-1, :1], change[1:, :1]
    bend = np.abs(change[:-1, 1:] * below - change[1:, 1:] * above).max(axis=1)
    keep = np.ones(len(column), bool)
    keep[1:-1] = bend > _STRAIGHT * np.minimum(above, below)[:, 0]
    return np.ascontiguousarray(column[keep])


def seabed_line(ocean: Ocean) -> Floats:
    """Rows of range and bottom depth from the source outward; level past the last row."""
    if not isinstance(ocean.bottom, Bathymetry):
        return np.array([[0.0, ocean.bottom]])
    range = np.append(0.0, ocean.bottom.range[ocean.bottom.range > 0])
    depth = ocean.bottom.at(range)
    line = np.column_stack([range, depth])
    return line[:1] if depth.min() == depth.max() else line
