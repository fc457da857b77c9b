"""Choose between mirror images: a line of sensors can't tell a place from its reflection.

The source can change sides only where it nears the line, or during a gap. Those times cut its path
into *legs*. Each pair of neighbouring legs is fitted with all four choices of sides, and the
evidence of those fits makes a Markov chain along the legs. So the work is linear in their number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.localize.tracking.banded import Indices
from seaduct.localize.tracking.smoother import Smoother

Solver = TypeVar("Solver", bound=Smoother)

DECIDED = 0.99  # the probability at which the other side is dropped
TEMPER = 2.0  # log odds are divided by this, since no source moves just as the model has it
_NEAR_LINE = 0.45  # the clearance under which a source may cross
_BLIND = 0.3  # the clearance that errors alone can give a source on the line
_DIP = 0.06


@dataclass(frozen=True)
class Guide:
    """Rough places (side, time, axis) of both images at `seconds`, each good to `sd` metres.

    `clearance` is the sine of the angle from the line of sensors. `breaks` marks the times just
    before which the side may have changed unseen.
    """

    seconds: Floats
    places: Floats
    sd: Floats
    clearance: Floats
    breaks: NDArray[np.bool_]

    def legs(self) -> Indices:
        """The number of each time's leg."""
        from scipy.signal import find_peaks

        starts = self.breaks.copy()
        dips = find_peaks(-self.clearance, height=-_NEAR_LINE, prominence=_DIP)[0]
        # Dips with nothing clear between them are one, and the source may cross at its middle.
        clear_before = np.cumsum(self.clearance > _BLIND)[dips]
        for group in np.split(dips, np.flatnonzero(np.diff(clear_before)) + 1) if dips.size else ():
            starts[(group[0] + group[-1]) // 2] = True
        starts[0] = False
        return np.cumsum(starts, dtype=np.intp)

    def solve(self, smoother: Solver, sides: Indices) -> Solver:
        """Find the best path near these sides, of which there is one for each time."""
        smoother.start(self.seconds, self.places[sides, np.arange(len(sides))], self.sd)
        for slack in smoother.slacks:
            smoother.solve(slack)
        return smoother

    def fence(self, smoother: Smoother, at: Indices, sides: Indices) -> None:
        """Keep a smoother's path on these sides of the line, at the guide's times `at`."""
        across = self.places[sides, at] - self.places[1 - sides, at]
        across /= np.linalg.norm(across, axis=1, keepdims=True).clip(1e-9)
        line = (self.places[:, at].mean(axis=0) * across).sum(axis=1)
        smoother.fence(self.seconds[at], across / self.sd[at, None] * 20, line / self.sd[at] * 20)

    def nearest(self, seconds: Floats) -> Indices:
        """The guide's nearest time to each of these."""
        return np.searchsorted((self.seconds[1:] + self.seconds[:-1]) / 2, seconds)


def stretches(seconds: Floats, gap: float) -> list[Indices]:
    """The indices of each run of rising times that has no longer gap."""
    cuts = np.flatnonzero(np.diff(seconds) > gap) + 1
    return np.split(np.arange(len(seconds)), cuts) if len(seconds) else []


def thinned(seconds: Floats, step: float) -> Indices:
    """The indices of the first of these rising times in each `step` seconds."""
    return np.unique((seconds - seconds[0]) // step, return_index=True)[1]


def running_median(values: Floats, size: int) -> Floats:
    """The median of about `size` neighbours, narrowing toward the ends so as to keep a trend."""
    from scipy.ndimage import median_filter

    half = size // 2
    result = median_filter(values, 2 * half + 1, mode="nearest")
    for at in range(min(half, (len(values) + 1) // 2)):
        reach = max(2 * at + 1, 5)
        result[at], result[-1 - at] = np.median(values[:reach]), np.median(values[-reach:])
    return np.asarray(result)


def choose(
    guide: Guide, make: Callable[[float, float], Smoother], lean: float = 0.0
) -> tuple[Indices, Floats]:
    """The likeliest side at each of the guide's times, and the probability that it is right.

    `make(start, end)` gives a smoother of the data between two times. `lean` is the log of the
    prior odds that the path starts on side 1.
    """
    legs = guide.legs()
    middles = []
    for members in np.split(np.arange(len(legs)), np.flatnonzero(np.diff(legs)) + 1):
        clear = members[guide.clearance[members] >= 0.7 * guide.clearance[members].max()]
        middles.append(clear[len(clear) // 2])
    edges = np.r_[-np.inf, guide.seconds[middles[1:-1]], np.inf]

    links = np.full((len(edges) - 1, 2, 2), -np.inf)
    for link, table in enumerate(links):
        ends = np.array([middles[link], middles[min(link + 1, len(middles) - 1)]])
        for pair in product((0, 1), repeat=2) if len(middles) > 1 else [(0, 0), (1, 1)]:
            smoother = make(edges[link], edges[link + 1])
            guide.fence(smoother, ends, np.array(pair))
            table[pair] = guide.solve(smoother, np.where(legs <= link, *pair)).evidence()
    sides, probability = _chain(links / TEMPER, lean)
    return sides[legs], probability[legs]


def _chain(links: Floats, lean: float) -> tuple[Indices, Floats]:
    """The likeliest states of a two-state chain with these log weights, and each one's marginal."""
    forward, backward, best = np.zeros((3, len(links) + 1, 2))
    forward[0, 1] = best[0, 1] = lean
    for at, table in enumerate(links):
        forward[at + 1] = np.logaddexp.reduce(forward[at, :, None] + table, axis=0)
        best[at + 1] = (best[at, :, None] + table).max(axis=0)
    sides = np.full(len(best), best[-1].argmax())
    for at in range(len(links) - 1, -1, -1):
        backward[at] = np.logaddexp.reduce(links[at] + backward[at + 1], axis=1)
        sides[at] = (best[at] + links[at, :, sides[at + 1]]).argmax()
    both = forward + backward
    return sides, np.exp(both[np.arange(len(sides)), sides] - np.logaddexp.reduce(both, axis=1))
