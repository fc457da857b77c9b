"""A ship's path through the ranges of two or more arrays, and its mirror image."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.localize.tracking.circles import modelled
from seaduct.localize.tracking.flat import FlatRanges
from seaduct.localize.tracking.mirrors import Guide, choose
from seaduct.localize.tracking.ranges import Ranges
from seaduct.localize.tracking.smoother import Misfits, Scales, Smoother, Wander

VELOCITY = Wander(5.0, 3600.0)  # of each component; the data then say how agile the ship is
ERROR_TIME = 300.0  # s over which a range's slow error lasts
_NOMINAL = 0.01  # an error that isn't stated is a multiple of this
_UNSEEN = 0.003  # the least slow error of ranges that state none
_SHARES = 0.75, 0.7, 0.5  # of the slow error: wandering, fixed for an array, and common to all
_BLUNDER = 0.03  # the common error at three deviations: that of a wrong water depth, say
_AGROUND = 6.0  # χ² of a range that would have come through land


class Ship(Smoother):
    """East and north (m), and each array's wandering relative error.

    A range is its model times 1 + the slow errors + one that is new for each row. The scatter shows
    the last. Two ranges leave no residual to show the others, so they are what the scatter leaves
    of the stated error, and at least half of that; or as large as the scatter, if none is stated.
    The error common to all has a long tail. It shows where a ship crosses the arrays' line, since
    ranges that are all too long would otherwise have the ship turn back short of it.
    """

    axes, outlier, noises, least_agility = 2, 9.0, (1e-3, 1e4), 1e-3
    slacks = 4.0, 1.0

    def __init__(
        self,
        arrays: Sequence[FlatRanges],
        ranges: Ranges,
        seconds: Floats,
        spacing: float,
        scales: Scales,
    ) -> None:
        self.arrays, self.ranges = arrays, ranges
        stated = ranges.error[np.isfinite(ranges.error)]
        usual = float(np.median(stated)) if stated.size else _NOMINAL
        self.stated = np.nan_to_num(ranges.error, nan=usual)
        scatter = float(scales.noise.mean())
        if stated.size:
            self.slow = usual * math.sqrt(max(1 - scatter, 0.25, 0.25 * scatter))
        else:
            self.slow = max(usual * math.sqrt(scatter), _UNSEEN)
        wanders = [Wander(_SHARES[0] * self.slow, ERROR_TIME)] * len(arrays)
        groups = ranges.array[:, None]
        super().__init__(seconds, groups, spacing, VELOCITY, wanders, len(arrays) + 1, scales)

    def misfits(self, values: Floats, shared: Floats) -> Misfits:
        ranges, places = self.ranges, values[:, 0] + 1j * values[:, 1]
        model, slope = modelled(self.arrays, ranges.array, ranges.power, places)
        own = np.eye(len(self.arrays))[ranges.array]
        by_shared = self.slow * np.c_[_SHARES[1] * own, np.full(len(own), _SHARES[2])]
        misfit = (
            np.log(model / ranges.value) + (own * values[:, 2:]).sum(axis=1) + by_shared @ shared
        )
        misfit += _BLUNDER * (shared[-1] / 3) ** 5
        by_shared[:, -1] += _BLUNDER * 5 / 3 * (shared[-1] / 3) ** 4
        by_curve = np.c_[slope.real / model, slope.imag / model, own]
        weight = 1 / self.stated[:, None]
        return Misfits(
            weight * misfit[:, None],
            (weight * by_curve)[:, None],
            (weight * by_shared)[:, None],
            np.zeros(len(own)),
        )

    def evidence(self) -> float:
        places, array = self.places(self.seconds), self.ranges.array
        blocked = sum(
            table.blocked(places[array == at]).sum() for at, table in enumerate(self.arrays)
        )
        return super().evidence() - _AGROUND / 2 * float(blocked)

    def places(self, seconds: Floats, order: int = 0) -> Complexes:
        """Where the ship is, or a derivative of that."""
        return np.asarray(self.at(seconds, order)[:, :2] @ [1, 1j])

    def errors(self) -> Floats:
        """The whole RMS error of each range, over its value."""
        array = self.ranges.array
        return np.sqrt(self.stated**2 * self.scales.noise[array] + self.slow**2)


class Paths(NamedTuple):
    """The likelier path, its mirror image, and the first one's probability at the guide's times."""

    best: Ship
    mirror: Ship
    probability: Floats


def follow(
    arrays: Sequence[FlatRanges],
    ranges: Ranges,
    seconds: Floats,
    spacing: float,
    guide: Guide,
    lean: float,
) -> Paths:
    """Choose the sides, learn the errors and the ship's agility on that path, and choose again.

    `lean` is the log of the prior odds that the ship starts on side 1.
    """
    scales = Scales(*np.ones((3, len(arrays))))

    def make(start: float = -math.inf, end: float = math.inf) -> Ship:
        rows = (seconds >= start) & (seconds <= end)
        return Ship(arrays, ranges.take(rows), seconds[rows], spacing, scales)

    ship = guide.solve(make(), choose(guide, make, lean)[0])
    for _ in range(4):
        ship.tune()
    scales = ship.scales
    sides, probability = choose(guide, make, lean)
    ships = [guide.solve(make(), chosen) for chosen in (sides, 1 - sides)]
    for ship in ships:
        for locally in False, True, True, True, True:
            ship.tune(locally)
    return Paths(ships[0], ships[1], probability)


def leaning(guide: Guide, near: complex) -> float:
    """The log odds for side 1 that a rough first place gives. Twice as near is 30 to 1.

    The place is taken to be as rough as its distance from the nearer image suggests.
    """
    first = guide.places[:, : max(np.searchsorted(guide.legs(), 1), 1)][:, :3] @ [1, 1j]
    away = np.abs(first.mean(axis=1) - near)
    return float((away[0] ** 2 - away[1] ** 2) / (2 * max(away.min() / 1.5, 400.0) ** 2))
