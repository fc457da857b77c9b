"""The water column as the ray kernels take it: one row a node, linear between the rows."""

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Bathymetry, Ocean, SoundSpeed
from seaduct.acoustics.request import MAX_RANGE

MAX_NODES = 50_000
MAX_RECEIVERS = 100_000_000
_STRAIGHT = 1e-11  # m/s: a point this near the line through its neighbours is rounding error


def ray_profile(ocean: Ocean) -> SoundSpeed:
    """The ocean's one profile. Rays here bend in depth only, so any other water is refused."""
    if not isinstance(ocean.profile, SoundSpeed):
        raise UnsupportedError("rays need one profile for the whole path, not a Section")
    if ocean.internal_waves is not None and ocean.internal_waves.displacement > 0:
        raise UnsupportedError("rays can't model internal waves")
    return ocean.profile


def deepest(ocean: Ocean) -> float:
    """The greatest depth of the water."""
    return float(ocean.bottom.depth.max()) if isinstance(ocean.bottom, Bathymetry) else ocean.bottom


def water_column(ocean: Ocean, perturbation: tuple[ArrayLike, ArrayLike] | None = None) -> Floats:
    """Rows of depth, speed c and perturbation g, from the surface to the deepest bottom.

    The kernels use the profile c(z) + θ g(z). `perturbation` is a pair of lists, depths and values
    of g, linear between them and constant past the ends. Without it g is 1 everywhere.
    """
    bottom = number("the deepest bottom", deepest(ocean), 0.1, unit="m")
    depth, speed = ray_profile(ocean).column(bottom)
    shape = np.ones(depth.size)
    if perturbation is not None:
        at = vector("perturbation depth", perturbation[0], 0, unit="m")
        value = vector("perturbation", perturbation[1])
        if at.size != value.size or (np.diff(at) <= 0).any():
            raise InputError("a perturbation needs increasing depths, and one value for each")
        extra = np.setdiff1d(at[at < depth[-1]], depth)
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
    """Rows of range and depth at the seabed's corners. A level seabed has one row."""
    bottom = ocean.bottom
    if not isinstance(bottom, Bathymetry):
        return np.array([[0.0, bottom]])
    line = np.column_stack([bottom.range, bottom.depth])
    return line[:1] if bottom.depth.min() == bottom.depth.max() else _corners(line)


def placed(
    ocean: Ocean, source_depth: float, range: ArrayLike, depth: ArrayLike
) -> tuple[float, Floats, Floats]:
    """A checked source and grid of receivers. Unlike for a field, a range may be zero."""
    source_depth = number("source_depth", source_depth, 0, unit="m")
    range, depth = vector("range", range, 0, MAX_RANGE, "m"), vector("depth", depth, 0, unit="m")
    for name, value, bottom in (
        ("source_depth", source_depth, float(ocean.bottom_at(0))),
        ("depth", depth.max(), deepest(ocean)),
    ):
        if value > bottom:
            raise InputError(f"{name} {value:g} m is in the seabed, which starts at {bottom:g} m")
    if range.size * depth.size > MAX_RECEIVERS:
        raise UnsupportedError(
            f"{range.size * depth.size:,} receivers were asked for, "
            f"and the limit is {MAX_RECEIVERS:,}"
        )
    return source_depth, range, depth
