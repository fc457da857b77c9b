"""A chart in memory."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, vector
from seaduct.acoustics.errors import InputError

DEGREE = 111_195.0
"""Metres in a degree of latitude, on the mean sphere."""


def wrap(longitude: ArrayLike, centre: float) -> Floats:
    """Each longitude, moved by whole turns to within 180° of `centre`."""
    longitude = np.asarray(longitude, dtype=float)
    return np.asarray(longitude - 360 * np.rint((longitude - centre) / 360))


def _cell(axis: Floats, values: Floats) -> tuple[np.ndarray, Floats]:
    """The node at or before each value, and how far on to the next it is: NaN off the axis."""
    node = axis[1:-1].searchsorted(values, "right")
    part = (values - axis[node]) / (axis[node + 1] - axis[node])
    return node, np.where(np.abs(part - 0.5) <= 0.5 + 1e-6, part, np.nan)


@dataclass(frozen=True, eq=False, init=False)
class Chart:
    """`depth[i, j]` in metres at `latitude[i]` and `longitude[j]`, which both increase.

    Depth is positive down, so land is 0 or less. It is NaN where there is no data.
    """

    latitude: Floats
    longitude: Floats
    depth: Floats

    def __init__(self, latitude: ArrayLike, longitude: ArrayLike, depth: ArrayLike) -> None:
        axes = {
            "latitude": vector("chart latitude", latitude, -90.001, 90.001),
            "longitude": vector("chart longitude", longitude, -720, 720),
        }
        for name, axis in axes.items():
            if axis.size < 2 or (np.diff(axis) <= 0).any():
                raise InputError(f"chart {name} must have two or more values, which increase")
        grid = np.array(depth, dtype=float, order="C")
        shape = tuple(axis.size for axis in axes.values())
        if grid.shape != shape:
            raise InputError(f"chart depth must have the shape {shape}, not {grid.shape}")
        for name, values in (*axes.items(), ("depth", grid)):
            values.flags.writeable = False
            object.__setattr__(self, name, values)

    @cached_property
    def spacing(self) -> float:
        """The shorter side of a typical cell, in metres."""
        shrink = math.cos(math.radians(self.latitude.mean()))
        sides = np.median(np.diff(self.latitude)), shrink * np.median(np.diff(self.longitude))
        return DEGREE * float(min(sides))

    def at(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """The depth at each place, bilinear between nodes; NaN off the chart or beside no data."""
        centre = (self.longitude[0] + self.longitude[-1]) / 2
        row, north = _cell(self.latitude, np.asarray(latitude, dtype=float))
        column, east = _cell(self.longitude, wrap(longitude, centre))
        grid, width = self.depth.ravel(), self.longitude.size
        corner = row * width + column
        below = grid[corner] * (1 - east) + grid[corner + 1] * east
        above = grid[corner + width] * (1 - east) + grid[corner + width + 1] * east
        return np.asarray(below + north * (above - below))
