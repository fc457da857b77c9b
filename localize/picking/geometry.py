"""Which delays one source can give at the pair, and which way its sound came from."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.jit import hot
from seaduct.scenarios import Scenario
from seaduct.scenarios.pair import roughness

_RANGES = (100.0, 200.0, 400.0, 800.0, 1600.0, 3200.0, 6400.0)
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


class Geometry(NamedTuple):
    """The pair at one moment, in metres and seconds.

    `bending` is the relative spread of the sound speed above the hydrophones, `jitter` an echo's
    RMS error, and `doubt` the chance that the depths are well off.
    """

    front: float
    rear: float
    separation: float
    deepest: float
    speed: float
    bending: float
    jitter: float
    doubt: float
    longest_direct: float
    longest_front: float
    longest_rear: float

    @property
    def reach(self) -> float:
        """The longest time between two arrivals of one pulse."""
        return self.longest_direct + max(self.longest_front, self.longest_rear)

    def direction(self, front: float, direct: float, rear: float) -> tuple[float, float]:
        """The sine of the angle below level at which a far source lies, and the cosine of its
        angle from the array's heading."""
        sine = min(self.speed * (front + rear) / (2 * (self.front + self.rear)), 1.0)
        path = self.speed * (direct + (rear - front) / 2)
        return sine, path / max(self.separation, 1.0)


class Pair:
    """What a scenario says about its hydrophones and the water around them."""

    def __init__(self, scenario: Scenario) -> None:
        if scenario.pair is None:
            raise InputError("picking needs a scenario with a [pair] table")
        self._pair = pair = scenario.pair
        self.depths = pair.depths[0].centre, pair.depths[1].centre
        ocean = scenario.ocean_at()
        speeds = ocean.profile_at(0).at(np.linspace(0, max(self.depths), 20))
        self._speed = float(speeds.mean())
        self._bending = float(speeds.std()) / self._speed + 3e-4
        self.waves = 2 * float(roughness(pair.sea_state.centre)) / self._speed
        self.direct_error = pair.direct_error.centre
        self.surface_error = pair.surface_error.centre
        self._bottom = float(ocean.bottom_at(np.zeros(1))[0])
        self.latest_echo = min(4 * self._bottom / self._speed + 0.3, 8)

    def at(self, depths: tuple[float, float]) -> Geometry:
        """The geometry at measured `depths`, or at the scenario's where they are NaN."""
        measured = all(0 < depth < 1000 for depth in depths)
        front, rear = depths if measured else self.depths
        length = self._pair.separation or self._pair.cable
        assert length is not None
        separation, longest = length.centre, length.support[1]
        if self._pair.separation:
            longest = math.hypot(longest, rear - front)
        else:
            separation = math.sqrt(max(separation**2 - (rear - front) ** 2, 0))
        stretch = 2 * (1.03 if measured else 1.3) / self._speed
        return Geometry(
            float(front),
            float(rear),
            separation,
            self._bottom,
            self._speed,
            self._bending,
            math.hypot(self.surface_error, self.waves / 2, 1e-4),
            0.02 if measured else 0.3,
            1.04 * longest / self._speed + 0.001,
            stretch * front + 0.002,
            stretch * rear + 0.002,
        )


@hot
def normal(miss: float, variance: float) -> float:
    """The density of a normal distribution."""
    return math.exp(-0.5 * miss**2 / variance) / (_ROOT_TWO_PI * math.sqrt(variance))


@hot
def agreement(pair: Geometry, front: float, direct: float, rear: float, variance: float) -> float:
    """The log density (1/s) of the rear echo's delay, given the other two and their `variance`.

    Along straight rays, c τ / 2 h = z / R at each hydrophone, where z is the source's depth and R
    the mean of the two paths. The two R differ by a path that the delays give, so each range of
    the source predicts the rear delay. It counts for little if the source would have to be nearer
    to one hydrophone than their separation allows, or under the seabed.
    """
    scale = 2 * pair.rear / pair.speed
    sine, seen = pair.speed * front / (2 * pair.front), rear / scale
    path = pair.speed * (direct + (rear - front) / 2)
    noise = (variance + 4 * pair.jitter**2) / scale**2
    noise += pair.bending**2 / max(sine**2, pair.bending) + (0.012 * sine) ** 2
    density = total = 0.0
    if abs(seen - sine) < 0.1 + 0.7 * max(sine, seen):
        for mean in _RANGES:
            farther = max(mean + path, 0.3 * mean)
            expected = sine * mean / farther
            level = mean**2 * (1 - sine**2) - pair.front**2 + (pair.front * sine) ** 2
            other = farther**2 * (1 - expected**2) - pair.rear**2 + (pair.rear * expected) ** 2
            apart = abs(math.sqrt(max(level, 0.0)) - math.sqrt(max(other, 0.0)))
            weight = 1.0 if apart < 1.1 * pair.separation + 5 else 0.1
            spread = noise + (0.3 * (expected - sine)) ** 2
            prior = 1.0 if sine * mean < 1.7 * pair.deepest else 0.03
            density += prior * weight * normal(seen - expected, spread)
            total += prior
        loose = normal(seen - sine, noise + (0.25 * sine) ** 2)
        density = (1 - pair.doubt) * density / max(total, 3.0) + pair.doubt * loose
    return math.log((density + 0.05 * pair.doubt) / scale)
