"""A track in memory, and the rule for reading a log between its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.charts.chart import wrap
from seaduct.scenarios.readers.times import SECOND, Times

Fixes = tuple[Times, Floats, Floats]
"""Times, latitudes and longitudes, as a file has them."""

GAP_LIMITS = 60.0, 600.0
"""The least and the most (s) that a track's default `max_gap` can be."""
_HOLD = 1.0  # s for which a position stays good beyond the end of a run of fixes


def usual_step(time: Times) -> float:
    """The median interval of a log in seconds, or 0 for a single row."""
    return float(np.median(np.diff(time) / SECOND)) if time.size > 1 else 0.0


def between(logged: Floats, values: Floats, wanted: Floats, max_gap: float, hold: float) -> Floats:
    """Values linear in time (s) between rows at most `max_gap` apart, and NaN elsewhere.

    A row's own value also stands for `hold` seconds into a longer gap, or past an end.
    """
    if not logged.size:
        return np.full(wanted.shape, np.nan)
    following = logged.searchsorted(wanted)
    before, after = (following - 1).clip(0), following.clip(max=logged.size - 1)
    bridged = (before < after) & (logged[after] - logged[before] <= max_gap)
    nearest = np.where(wanted - logged[before] < logged[after] - wanted, before, after)
    held = np.where(np.abs(logged[nearest] - wanted) <= hold, values[nearest], np.nan)
    return np.where(bridged, np.interp(wanted, logged, values), held)


@dataclass(frozen=True, eq=False, init=False)
class Track:
    """Positions in WGS-84 degrees at increasing UTC times.

    Fixes more than `max_gap` seconds apart aren't joined. By default that is three usual
    intervals, but at least a minute and at most ten.
    """

    time: Times
    latitude: Floats
    longitude: Floats
    max_gap: float

    def __init__(
        self,
        time: ArrayLike,
        latitude: ArrayLike,
        longitude: ArrayLike,
        max_gap: float | None = None,
    ) -> None:
        times = np.asarray(time, "datetime64[ns]")
        north, east = np.asarray(latitude, float), np.asarray(longitude, float)
        if not (times.ndim == 1 and times.size and times.shape == north.shape == east.shape):
            raise InputError("a track needs one or more times, each with a latitude and longitude")
        if np.isnat(times).any() or (times[1:] <= times[:-1]).any():
            raise InputError("a track's times must increase")
        if not ((np.abs(north) <= 90) & (np.abs(east) <= 360)).all():
            raise InputError("a track's latitudes must lie within ±90°, and longitudes ±360°")
        if max_gap is None:
            max_gap = float(np.clip(3 * usual_step(times), *GAP_LIMITS))
        if not max_gap > 0:
            raise InputError(f"max_gap must be more than 0 s, not {max_gap}")
        fields = {"time": times, "latitude": north, "longitude": wrap(east, 0), "max_gap": max_gap}
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return self.time.size

    @cached_property
    def _unwrapped(self) -> tuple[Floats, Floats]:
        return (self.time - self.time[0]) / SECOND, np.unwrap(self.longitude, period=360)

    def at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        """Latitude and longitude at each time; NaN outside the track and across its long gaps."""
        logged, east = self._unwrapped
        wanted = np.asarray((np.asarray(times, "datetime64[ns]") - self.time[0]) / SECOND)
        north, east = (
            between(logged, values, wanted, self.max_gap, _HOLD) for values in (self.latitude, east)
        )
        return north, wrap(east, 0)
