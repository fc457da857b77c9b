"""Places near an origin as complex numbers: metres east + i × metres north."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Complexes, Floats


@cache
def ellipsoid() -> Any:
    """WGS-84, as a `pyproj.Geod`."""
    from pyproj import Geod

    return Geod(ellps="WGS84")


def toward(azimuth: ArrayLike) -> Complexes:
    """A step of one metre along an azimuth, in degrees clockwise from north."""
    return np.asarray(1j * np.exp(-1j * np.radians(azimuth)))


def azimuth_of(step: ArrayLike) -> Floats:
    """The direction of a step, from 0° to 360° clockwise from north."""
    return np.asarray((90 - np.degrees(np.angle(np.asarray(step)))) % 360)


def _alike(*values: ArrayLike) -> list[Floats]:
    return [np.array(one, dtype=float) for one in np.broadcast_arrays(*values)]


@dataclass(frozen=True)
class Plane:
    """The azimuthal equidistant plane about an origin, or about one origin for each place.

    Distances and directions from the origin are exact on WGS-84. Other distances are stretched by
    at most (d / R)² / 6 at d from it, which is 1 in 100,000 at 50 km.
    """

    latitude: ArrayLike
    longitude: ArrayLike

    def place(self, latitude: ArrayLike, longitude: ArrayLike) -> Complexes:
        """Where these latitudes and longitudes lie."""
        ends = _alike(self.longitude, self.latitude, longitude, latitude)
        azimuth, _, distance = ellipsoid().inv(*ends)
        return np.asarray(distance * toward(azimuth))

    def degrees(self, place: ArrayLike) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of places."""
        start = _alike(self.longitude, self.latitude, azimuth_of(place), np.abs(place))
        longitude, latitude, _ = ellipsoid().fwd(*start)
        return np.asarray(latitude), np.asarray(longitude)
