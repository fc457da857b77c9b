"""The numbers that a match searches, each as a standard normal score z of its own prior.

In z the prior is |z|²/2 and has no edges, so one Gauss–Newton method serves every distribution.
"""

import numpy as np

from seaduct.acoustics import UnsupportedError
from seaduct.acoustics.checks import Floats
from seaduct.scenarios import Distribution, LogUniform, Scenario

RANGE, DEPTH, TILT, BOW, OFFSET = range(5)
OCEAN = slice(5, None)
LIMIT = 4.5  # of |z|
DEEPER = "deeper"

_GEOMETRY = "source.range", "source.depth", "array.tilt", "array.bow", "array.depth_offset"
# A replica's ocean is level, so these only widen the intervals.
_ALONG_THE_PATH = "seed", "internal_waves", "bottom_relief", "relief_length", "bottom_slope"
_SCORES = np.linspace(-LIMIT, LIMIT, 721)
_STEP = _SCORES[1] - _SCORES[0]
_MARGIN = 0.015  # of range for each unit of z, so a source just outside the prior is still found


def searched_keys(scenario: Scenario) -> list[str]:
    """The geometry's keys, fixed or not, and then the uncertain ones of a level ocean."""
    skipped = {f"ocean.{name}" for name in _ALONG_THE_PATH}
    ocean = (key for key in scenario.uncertain if key.startswith("ocean.") and key not in skipped)
    return [*_GEOMETRY, *ocean]


def range_prior(scenario: Scenario) -> Distribution:
    """The scenario's range. Range is always searched: a fixed one stands for half to twice it."""
    prior = scenario.numbers["source.range"]
    return LogUniform(prior.centre / 2, prior.centre * 2) if prior.fixed and prior.centre else prior


class Unknowns:
    """Turns scores into values and back. The first value is the flat range.

    `ratio` holds draws of range / flat_range, and `nearest` (m) is where replicas start to hold.
    `deeper` holds draws of a last unknown, `DEEPER`: metres added to the bottom at the array.
    """

    def __init__(
        self, scenario: Scenario, ratio: Floats, nearest: float, deeper: Floats | None
    ) -> None:
        from scipy.special import ndtr

        self.keys = searched_keys(scenario)
        prior, share = range_prior(scenario), ndtr(_SCORES)
        if prior.support[1] <= nearest:
            raise UnsupportedError(
                f"source.range ends at {prior.support[1]:g} m, and matched field needs sources "
                f"beyond {nearest:g} m here"
            )
        self._table = np.array([scenario.numbers[key].quantile(share) for key in self.keys])
        if deeper is not None:
            self.keys.append(DEEPER)
            self._table = np.vstack((self._table, np.quantile(deeper, share)))
        below = float(prior.cdf(nearest))
        stretch = np.quantile(-np.log(ratio), share)
        stretch += _SCORES * min(_MARGIN, 0.1 * prior.sd / prior.centre)
        self._table[RANGE] = prior.quantile(below + (1 - below) * share) * np.exp(stretch)
        self.free = self._table[:, 0] < self._table[:, -1]
        self.size = len(self.keys)
        self._rows = np.arange(self.size)
        self.scale = np.diff(self._table[:, _SCORES.searchsorted([-1, 1])]).ravel() / 2

    def at(self, z: Floats) -> tuple[Floats, Floats]:
        """The values at these scores, and their derivatives by the scores."""
        place = (z + LIMIT) / _STEP
        cell = np.minimum(np.maximum(place.astype(np.intp), 0), _SCORES.size - 2)
        low = self._table[self._rows, cell]
        rise = self._table[self._rows, cell + 1] - low
        return low + rise * (place - cell), rise / _STEP

    def value(self, which: int, z: Floats | float) -> Floats:
        """One unknown's values at these scores."""
        return np.asarray(np.interp(z, _SCORES, self._table[which]))

    def score(self, which: int, value: Floats | float) -> Floats:
        """The reverse of `value`; zero for a number that is fixed."""
        return np.asarray(np.interp(value, self._table[which], _SCORES) * self.free[which])
