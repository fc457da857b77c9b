"""Where two towed hydrophones are, from the boat's track, their depths and the cables.

This is the model of the two-hydrophone paper. Each cable is straight, so its horizontal reach is
√(length² − rise²). The front hydrophone moves only forward, along the line to the boat, and stays
put while its cable is slack. The rear one follows the front one at their horizontal separation.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.plane import Plane, azimuth_of, toward
from seaduct.scenarios.scenario import Scenario
from seaduct.scenarios.water import Values

USUAL_TOW = 100.0  # m, where the scenario has no pair.tow
FIRST_RUN = 20.0  # m that the boat must go before its course shows where the array trails
UNDER_WAY = 0.7  # m/s; a slower boat is drifting, and its array may lie any way
TOWED_DOUBT, ADRIFT_DOUBT = 5.0, 60.0  # degrees RMS, of an array taken to start straight astern
_STEP = 0.5  # m


class Pose(NamedTuple):
    """The array at one time or many. Each field is NaN where it isn't known.

    `latitude` and `longitude` are the front hydrophone's. `heading` points from the rear one to the
    front one, in degrees clockwise from north, and `separation` is horizontal (m). `doubt` is the
    RMS error in heading (degrees) that is left from not knowing how the array lay at the start.
    """

    latitude: Floats
    longitude: Floats
    heading: Floats
    separation: Floats
    doubt: Floats

    def at(self, distance: ArrayLike, bearing: ArrayLike) -> tuple[Floats, Floats]:
        """Latitudes and longitudes `distance` (m) from the front hydrophone.

        `bearing` is in degrees from ahead: positive to starboard and negative to port.
        """
        step = np.asarray(distance) * toward(self.heading + np.asarray(bearing))
        return Plane(self.latitude, self.longitude).degrees(step)

    def take(self, rows: ArrayLike) -> "Pose":
        """The pose at some of the times."""
        return Pose(*np.array(self)[:, np.asarray(rows)])

    @property
    def rear(self) -> tuple[Floats, Floats]:
        """The rear hydrophone's latitude and longitude."""
        return self.at(self.separation, 180.0)


class Tow:
    """A towed pair, moved along by the boat's fixes.

    `tow` is the cable (m) from the boat's antenna to the front hydrophone. Between the hydrophones
    is `length` of cable, or of horizontal distance if `level`. The array starts straight, on
    `heading`. Without one it starts astern of the boat's first `FIRST_RUN` metres, and it starts
    so again after a gap in the track.
    """

    def __init__(
        self, tow: float, length: float, level: bool = False, heading: float | None = None
    ) -> None:
        self.tow, self.length, self.level = tow, length, level
        self._last: tuple[float, float] | None = None
        self._start = np.datetime64("NaT", "ns")
        self._run = 0j  # how far the boat has gone while the heading is unknown
        self._ahead = None if heading is None else complex(toward(heading))  # rear to front, unit
        self._lead: complex | None = None  # from the front hydrophone to the boat
        self._doubts = 0.0, 0.0  # of the tow's direction and of the array's

    @classmethod
    def of(
        cls, scenario: Scenario, values: Values | None = None, heading: float | None = None
    ) -> Self:
        """The pair of a scenario, with the lengths in `values` or else at their centres."""
        if scenario.pair is None:
            raise InputError("towing needs a scenario with a [pair] table")
        values, level = scenario.values(values), scenario.pair.cable is None
        length = values["pair.separation" if level else "pair.cable"]
        return cls(values.get("pair.tow", USUAL_TOW), length, level, heading)

    def follow(
        self,
        time: ArrayLike,
        latitude: ArrayLike,
        longitude: ArrayLike,
        depth_1: ArrayLike,
        depth_2: ArrayLike,
    ) -> Pose:
        """The pose at each of the boat's next fixes, which come in order, one or many a call.

        A NaN position is a gap in the track. A NaN depth skips that fix. Fixes before the heading
        is known get a pose only if it becomes known within the same call; but for those, the
        result doesn't depend on how the fixes are shared among calls.
        """
        times = np.atleast_1d(np.asarray(time, "datetime64[ns]"))
        north, east, front, rear = (
            np.broadcast_to(np.asarray(values, float), times.shape)
            for values in (latitude, longitude, depth_1, depth_2)
        )
        reach = np.sqrt(np.maximum(self.tow**2 - front**2, 0))
        rise = np.where(self.level, 0 * (rear - front), rear - front)
        separation = np.sqrt(np.maximum(self.length**2 - rise**2, 0))
        rows = np.flatnonzero(np.isfinite(separation) | np.isnan(north + east))
        places = np.array([self._last or (np.nan, np.nan), *np.c_[north, east][rows]])
        steps = Plane(*places[:-1].T).place(*places[1:].T)

        lead, ahead = np.full((2, len(times)), complex(np.nan, np.nan))
        doubt = np.full(len(times), np.nan)
        waiting: list[int] = []
        for row, place, step in zip(
            rows.tolist(), places[1:].tolist(), steps.tolist(), strict=True
        ):
            if math.isnan(sum(place)):
                if self._last:
                    self._last = self._ahead = self._lead = None
                waiting = []
                continue
            if self._last is None:
                self._start, self._run, step = times[row], 0j, 0j
            self._last = place[0], place[1]
            waiting.append(row)
            if self._lead is not None:
                self._pull(step, float(reach[row]), float(separation[row]))
            elif not self._stream(step, times[row], float(reach[row])):
                continue
            assert self._lead is not None and self._ahead is not None
            if len(waiting) > 1:
                lead[waiting] = self._ahead * reach[waiting]
                ahead[waiting], doubt[waiting] = self._ahead, self._doubts[1]
            lead[row], ahead[row], doubt[row] = self._lead, self._ahead, self._doubts[1]
            waiting = []
        known = np.where(np.isnan(doubt), np.nan, separation)
        return Pose(*Plane(north, east).degrees(-lead), azimuth_of(ahead), known, doubt)

    def _stream(self, step: complex, time: np.datetime64, reach: float) -> bool:
        """Lay the array out straight, if its heading can be told by now."""
        self._run += step
        if self._ahead is None:
            if abs(self._run) < FIRST_RUN:
                return False
            seconds = (time - self._start) / np.timedelta64(1, "s")
            doubt = TOWED_DOUBT if abs(self._run) >= UNDER_WAY * seconds else ADRIFT_DOUBT
            self._ahead, self._doubts = self._run / abs(self._run), (doubt, doubt)
        self._lead = self._ahead * reach
        return True

    def _pull(self, step: complex, reach: float, separation: float) -> None:
        """Move the boat straight by `step`, a little at a time.

        A link of length L forgets its first direction as exp(−s / L) over a pull of s.
        """
        assert self._lead is not None and self._ahead is not None
        lead, ahead, (first, second) = self._lead, self._ahead, self._doubts
        count = min(int(abs(step) / _STEP) + 1, 4000)
        for _ in range(count):
            lead += step / count
            if (taken := abs(lead) - reach) > 0:
                move = lead * (taken / abs(lead))
                lead -= move
                if link := separation * ahead + move:
                    ahead = link / abs(link)
                first *= reach / (reach + taken)
                second = first + (second - first) * separation / (separation + taken)
        self._lead, self._ahead, self._doubts = lead, ahead, (first, second)
