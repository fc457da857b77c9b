"""A boat that tows two hydrophones from one listening station to the next."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.generate.rehearsal.noise import wander
from seaduct.scenarios import Scenario
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.towing import Tow
from seaduct.scenarios.water import Values

TOW_SPEED = 1.5  # m/s
LONGEST_LEG = 300.0  # s of one station or one tow
FIRST_TOW = 30.0  # s; the log opens under way, as the boat comes on to its first station
_TURN = 80.0  # degrees between one tow and the next
_TURN_RATE = 4.0  # degrees a second
_RISE_TIME = 150.0  # s in which a tow lifts the hydrophones by 1 − 1/e of the way
_TOWED_DEPTH = 0.6  # of the scenario's depths, which a long tow would reach
_STEEPEST = 0.95  # sine of a cable's slope
_CLEARANCE = 3.0  # m above the seabed


@dataclass(frozen=True)
class Voyage:
    """The truth at each second. Places are on the plane about the boat's start.

    `phones` and `depths` are (hydrophone, second), the front one first. `towing` is from 0 to 1.
    """

    seconds: Floats
    boat: Complexes
    phones: Complexes
    depths: Floats
    towing: Floats

    def at(self, second: float) -> tuple[Complexes, Floats]:
        """Both hydrophones' places and depths."""
        places, depths = (
            np.array([np.interp(second, self.seconds, row) for row in rows])
            for rows in (self.phones, self.depths)
        )
        return places, depths


def voyage(
    scenario: Scenario,
    values: Values,
    plane: Plane,
    duration: float,
    side: float,
    rng: np.random.Generator,
) -> Voyage:
    """Stations and tows in turn. Each tow turns toward `side`: 1 for starboard, −1 for port."""
    seconds = np.arange(math.ceil(duration) + 2, dtype=float)
    leg = min(max(duration - FIRST_TOW, 3.0) / 3, LONGEST_LEG)
    legs = np.floor((seconds - FIRST_TOW) / leg)
    engine = np.pad(legs % 2, 5, "edge")
    towing = np.convolve(engine, np.hanning(11) / np.hanning(11).sum(), "valid")
    turned = np.minimum((seconds - FIRST_TOW - legs * leg) * _TURN_RATE, _TURN)
    heading = rng.uniform(0, 360)
    course = heading + side * (_TURN * (legs // 2) + np.where(legs % 2, turned, 0)).clip(0)
    drift = values["pair.drift"] * toward(course + rng.uniform(-45, 45))
    velocity = towing * TOW_SPEED * toward(course) + (1 - towing) * drift
    boat = np.cumsum(velocity) - velocity[0]

    tow = Tow.of(scenario, values, heading)
    depths = _depths(scenario, values, tow, towing)
    times = np.datetime64(0, "s") + seconds.astype("timedelta64[s]")
    pose = tow.follow(times, *plane.degrees(boat), *depths)
    front = plane.place(pose.latitude, pose.longitude)
    ahead = toward(pose.heading + values["pair.heading_error"] * wander(rng, seconds, 400.0))
    return Voyage(seconds, boat, np.array([front, front - pose.separation * ahead]), depths, towing)


def _depths(scenario: Scenario, values: Values, tow: Tow, towing: Floats) -> Floats:
    """The hydrophones sink at `pair.sink` on station, until a cable is steep, and rise in a tow."""
    stated, sink = (
        np.array([values[f"pair.{name}.{at}"] for at in range(2)]) for name in ("depths", "sink")
    )
    if stated[0] >= tow.tow:
        raise InputError(
            f"the front hydrophone at {stated[0]:g} m needs more cable than pair.tow = {tow.tow:g}"
        )
    if not tow.level and abs(stated[1] - stated[0]) >= tow.length:
        raise InputError("the hydrophones' depths differ by more than pair.cable")
    floor = scenario.path({**values, "source.range": 0}).receiver_bottom_depth
    deepest = np.maximum(floor - _CLEARANCE, stated)
    deepest[0] = min(deepest[0], max(_STEEPEST * tow.tow, stated[0]))
    apart = math.inf if tow.level else max(_STEEPEST * tow.length, abs(stated[1] - stated[0]))
    rows = [stated]
    for pull in towing[1:]:
        now = rows[-1] + (1 - pull) * sink + pull * (_TOWED_DEPTH * stated - rows[-1]) / _RISE_TIME
        now = now.clip(0.2 * stated, deepest)
        now[1] = min(max(now[1], now[0] - apart), now[0] + apart)
        rows.append(now)
    return np.array(rows).T
