"""A ship's path through the ranges of two or more arrays, and its mirror image."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.localize.tracking.circles import modelled
from seaduct.localize.tracking.ellipses import covariances, shifted
from seaduct.localize.tracking.flat import FlatRanges
from seaduct.localize.tracking.mirrors import Guide, choose, weigh
from seaduct.localize.tracking.ranges import Ranges
from seaduct.localize.tracking.smoother import Misfits, Scales, Smoother, Wander

VELOCITY = Wander(5.0, 3600.0)  # of each component; the data then say how agile the ship is
ERROR_TIME = 300.0  # s over which a range's slow error lasts
_NOMINAL = 0.01  # an error that isn't stated is a multiple of this
_UNSEEN = 0.003  # the least slow error of ranges that state none
_SHARES = 0.75, 0.7, 0.5  # of the slow error: wandering, fixed for an array, and common to all
_BLUNDER = 0.03  # the common error at three deviations: that of a wrong water depth, say
_UNHEARD = 0.1  # the error of a range that is to have no say
_TURNED = 0.2  # the chance of a turn at which the path is let make one
_STEADY = 0.02  # `habit` in choosing sides: a bend in a straight run is then taken for a turn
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
        super().__init__(seconds, groups, spacing, VELOCITY, wanders, len(arrays) + 2, scales)
        self._bias = 0.0

    def misfits(self, values: Floats, shared: Floats) -> Misfits:
        ranges, places = self.ranges, values[:, 0] + 1j * values[:, 1]
        model, slope = modelled(self.arrays, ranges.array, ranges.power, places)
        own = np.eye(len(self.arrays))[ranges.array]
        fixed, (common, by_common) = self.slow * _SHARES[1] * own, self._common(shared)
        misfit = np.log(model / ranges.value) + (own * values[:, 2:]).sum(axis=1)
        misfit += fixed @ shared[:-2] + common
        by_shared = np.c_[fixed, np.tile(by_common, (len(own), 1))]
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

    def covariances(self, seconds: Floats, bias: float) -> Floats:
        """Of east and north, with the effect of a further relative RMS error in all the ranges."""
        self._bias = 1.0
        basis, pull = self.curves.basis(seconds), self.posterior().response(-2)
        self._bias = 0.0
        east, north = (self.curves.rows(basis, pick[None]) for pick in np.eye(2))
        moved = bias * self.curves.values(basis, pull)[:, :2]
        return covariances(self.posterior(), east, north) + shifted(moved)

    def unseen(self, bias: float, passages: Floats) -> float:
        """The RMS of what the fit may have missed of an error `bias` that all the ranges share.

        The path isn't fitted with that error, since a shorter or a rounder one would always win.
        Only a third array or a crossing of the arrays' line shows it. So it is judged on a path
        that is free to turn, without the ranges in `passages`, which may not be crossings.
        """
        free = copy.copy(self)
        free.stated = self.stated.copy()
        for start, end in passages:
            free.stated[(self.seconds >= start) & (self.seconds <= end)] = _UNHEARD
        free.allow_turns(passages)
        free.loosen()
        free.solve()
        free._bias = bias
        system = free.posterior()
        changed = free._common(free.shared + system.step[self.curves.size :])[0]
        changed -= self._common(self.shared)[0]
        return math.hypot(bias * math.sqrt(system.spread[-2, -2]), changed)

    def _common(self, shared: Floats) -> tuple[float, Floats]:
        """The error common to all ranges, and its derivatives by the last two shared unknowns."""
        slopes, tail = np.array([self._bias, self.slow * _SHARES[2]]), shared[-1] / 3
        error = slopes @ shared[-2:] + _BLUNDER * tail**5
        return float(error), slopes + np.array([0, _BLUNDER * 5 / 3 * tail**4])

    def errors(self) -> Floats:
        """The whole RMS error of each range, over its value."""
        array = self.ranges.array
        return np.sqrt(self.stated**2 * self.scales.noise[array] + self.slow**2)


class Paths(NamedTuple):
    """The likelier path, its mirror image, and the first one's probability at the guide's times.

    `bias` is the RMS of a relative error that the ranges may share, and the paths don't allow for.
    """

    best: Ship
    mirror: Ship
    probability: Floats
    bias: float


def follow(
    arrays: Sequence[FlatRanges],
    ranges: Ranges,
    seconds: Floats,
    spacing: float,
    guide: Guide,
    lean: float,
    bias: float,
) -> Paths:
    """Choose the sides, learn the errors and the ship's agility on that path, and choose again.

    `lean` is the log of the prior odds that the ship starts on side 1. `bias` is the RMS of a
    relative error that the ranges may share, beyond what they state.
    """
    scales = Scales(*np.ones((3, len(arrays))))

    def make(start: float = -math.inf, end: float = math.inf) -> Ship:
        rows = (seconds >= start) & (seconds <= end)
        return Ship(arrays, ranges.take(rows), seconds[rows], spacing, scales)

    passages = guide.passages()
    ship = guide.solve(make(), choose(guide, make, lean)[0], passages)
    for _ in range(4):
        ship.tune(habit=_STEADY)
    scales = ship.scales
    links = weigh(guide, make, turns=True)
    sides, probability = links.likeliest(lean)
    turns = passages[links.turned > _TURNED]
    ships = [guide.solve(make(), chosen, turns) for chosen in (sides, 1 - sides)]
    for ship in ships:
        for locally in False, True, True, True, True:
            ship.tune(locally)
    return Paths(ships[0], ships[1], probability, ships[0].unseen(bias, passages[~links.crossed()]))


def leaning(guide: Guide, near: complex) -> float:
    """The log odds for side 1 that a rough first place gives. Twice as near is 30 to 1.

    The place is taken to be as rough as its distance from the nearer image suggests.
    """
    first = guide.places[:, : max(np.searchsorted(guide.legs(), 1), 1)][:, :3] @ [1, 1j]
    away = np.abs(first.mean(axis=1) - near)
    return float((away[0] ** 2 - away[1] ** 2) / (2 * max(away.min() / 1.5, 400.0) ** 2))
