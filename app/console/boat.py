"""The boat's track so far."""

import math
from typing import Any

import numpy as np

from seaduct.app.console.feed import Boat
from seaduct.app.console.rows import Rows, line, listed, seconds
from seaduct.scenarios.plane import Plane, azimuth_of

_POINTS = 500
_COURSE = 15.0  # s over which the course is taken
_LEAST_RUN = 5.0  # m in that time, below which GPS jitter would set the course
_LOST = 10.0  # s


class Wake:
    """GPS fixes in order of time, with a row of NaN in each gap of over `max_gap` seconds."""

    def __init__(self, max_gap: float) -> None:
        self.rows, self._max_gap, self._last = Rows("latitude", "longitude"), max_gap, -math.inf

    def add(self, boat: Boat) -> None:
        """Add those fixes that are later than all before."""
        time = seconds(boat.time)
        if time[-1] < self._last - self._max_gap:  # the clock was wrong, and has been set back
            self.rows, self._last = Rows("latitude", "longitude"), -math.inf
        if not (new := time > self._last).any():
            return
        time = time[new]
        before = np.r_[self._last, time[:-1]]
        gaps = before[np.isfinite(before) & (time - before > self._max_gap)] + 0.001
        blank = np.full(gaps.size, np.nan)
        places = {"latitude": boat.latitude[new], "longitude": boat.longitude[new]}
        self.rows.add({"time": np.r_[time, gaps]} | {k: np.r_[v, blank] for k, v in places.items()})
        self._last = time[-1]

    def at(self, now: float) -> dict[str, Any] | None:
        """The last `place` by then, the `course` over the ground, and whether GPS is `lost`."""
        count = self.rows.count(now)
        last = self.rows.rows(count - 2, count)
        if not (known := np.flatnonzero(np.isfinite(last["latitude"]))).size:
            return None
        time, north, east = (float(values[known[-1]]) for values in last.values())
        earlier = self.rows.between(time - _COURSE, time)
        run = -Plane(north, east).place(earlier["latitude"][0], earlier["longitude"][0])
        course = listed(azimuth_of(run), 0) if abs(run) > _LEAST_RUN else None
        return {"place": [north, east], "course": course, "lost": now - time > _LOST}

    def shown(self, start: float, now: float) -> dict[str, Any] | None:
        """The same with the `track` since `start`."""
        boat = self.at(now)
        return boat and boat | {"track": line(self.rows.between(start, now, _POINTS))}
