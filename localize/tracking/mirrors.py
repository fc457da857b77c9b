"""Choose between mirror images: a line of sensors can't tell a place from its reflection.

The source can change sides only where it nears the line, or during a gap. Those times cut its path
into *legs*. Each pair of neighbouring legs is fitted with all four choices of sides, and the
evidence of those fits makes a Markov chain along the legs. So the work is linear in their number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.localize.tracking.smoother import Smoother

Solver = TypeVar("Solver", bound=Smoother)

DECIDED = 0.99  # the probability at which the other side is dropped
TEMPER = 2.0  # log odds are divided by this, since no source moves just as the model has it
_NEAR_LINE = 0.45  # the clearance under which a source may cross
_BLIND = 0.3  # the clearance that errors alone can give a source on the line
_DIP = 0.06
_SURE, _GENTLER = 3.0, 20.0  # log odds
_HOLDING_STEPS = 8  # a path that needs more to do without its turn does turn
_NO_TURNS = np.empty((0, 2))
_SAME = np.eye(2, dtype=bool)
_TURNS = 0.5  # the chance of a turn between two legs, before any is seen


@dataclass(frozen=True)
class Guide:
    """Rough places (side, time, axis) of both images at `seconds`, each good to `sd` metres.

    `clearance` is the sine of the angle from the line of sensors. `breaks` marks the times just
    before which the side may have changed unseen. `rise` is the most that errors can lift the
    clearance between two dips.
    """

    seconds: Floats
    places: Floats
    sd: Floats
    clearance: Floats
    breaks: Mask
    rise: float = _BLIND

    def legs(self) -> Indices:
        """The number of each time's leg."""
        from scipy.signal import find_peaks

        starts = self.breaks.copy()
        dips = find_peaks(-self.clearance, height=-_NEAR_LINE, prominence=_DIP)[0]
        # Dips with nothing clear between them are one, and the source may cross at its middle.
        humps, lows = np.maximum.reduceat(self.clearance, dips)[:-1], self.clearance[dips]
        clear = humps > np.minimum(np.maximum(lows[1:], lows[:-1]) + self.rise, _BLIND)
        for group in np.split(dips, np.flatnonzero(clear) + 1) if dips.size else ():
            starts[(group[0] + group[-1]) // 2] = True
        starts[0] = False
        return np.cumsum(starts, dtype=np.intp)

    def passages(self) -> Floats:
        """When the source is at its nearest to the line, or unheard, as (junction of legs, 2)."""
        spans = []
        for at in np.flatnonzero(np.diff(self.legs())) + 1:
            clear = np.flatnonzero(self.clearance > self.clearance[at] + _DIP)
            before, after = np.split(clear, [clear.searchsorted(at)])
            spans.append([before.max(initial=0), after.min(initial=len(self.seconds) - 1)])
            if self.breaks[at]:
                spans[-1] = [at - 1, at]
        return self.seconds[np.array(spans, np.intp).reshape(-1, 2)]

    def solve(self, smoother: Solver, sides: Indices, turns: Floats = _NO_TURNS) -> Solver:
        """Find the best path near these sides, of which there is one for each time.

        It may turn sharply in the passages `turns`.
        """
        start = self.seconds, self.places[sides, np.arange(len(sides))], self.sd
        smoother.start(*start)
        if turns.size:
            smoother.allow_turns(turns)
            smoother.start(*start)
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


def open_ends(clearance: Floats) -> Mask:
    """Breaks for a path that starts or ends near the line, where a crossing makes no whole dip."""
    breaks = np.zeros(len(clearance), bool)
    for order, least in (slice(None), 1), (slice(None, None, -1), 0):
        level = np.logical_and.accumulate(np.abs(clearance[order] - clearance[order][0]) < _DIP)
        rises = level.all() or clearance[order][level.sum()] > clearance[order][0]
        if clearance[order][0] < _BLIND and rises and len(clearance) > 3:
            breaks[order][max(level.sum() // 2, least)] = True
    return breaks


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
    return weigh(guide, make).likeliest(lean)


class Links(NamedTuple):
    """The log `weights` (link, side, side) of the sides of each of a guide's legs and the next.

    `turned` is the chance that the source turned sharply in each of the guide's passages.
    """

    guide: Guide
    weights: Floats
    turned: Floats

    def likeliest(self, lean: float) -> tuple[Indices, Floats]:
        """What `choose` gives."""
        (sides, probability), legs = _chain(self.weights, lean), self.guide.legs()
        return sides[legs], probability[legs]

    def crossed(self) -> Mask:
        """Whether the source surely crossed in each passage."""
        stay, cross = (np.logaddexp.reduce(self.weights[:, at], axis=1) for at in (_SAME, ~_SAME))
        return np.asarray(cross - stay > _SURE)[: len(self.turned)]


def weigh(guide: Guide, make: Callable[[float, float], Smoother], turns: bool = False) -> Links:
    """Fit each pair of legs. With `turns`, fit it with a sharp turn between them, and without."""
    legs = guide.legs()
    middles = []
    for members in np.split(np.arange(len(legs)), np.flatnonzero(np.diff(legs)) + 1):
        clear = members[guide.clearance[members] >= 0.7 * guide.clearance[members].max()]
        middles.append(clear[len(clear) // 2])
    edges = np.r_[-np.inf, guide.seconds[middles[1:-1]], np.inf]

    passages = guide.passages() if turns else _NO_TURNS
    links = np.full((2, len(edges) - 1, 2, 2), -np.inf)  # holding its course, and turning
    for link, (holding, turning) in enumerate(links.swapaxes(0, 1)):
        ends = np.array([middles[link], middles[min(link + 1, len(middles) - 1)]])
        for pair in product((0, 1), repeat=2) if len(middles) > 1 else [(0, 0), (1, 1)]:
            smoother = make(edges[link], edges[link + 1])
            guide.fence(smoother, ends, np.array(pair))
            guide.solve(smoother, np.where(legs <= link, *pair), passages[link : link + 1])
            if passages.size:
                turning[pair] = smoother.evidence()
                smoother.forbid_turns()
                smoother.solve(steps=_HOLDING_STEPS)
            holding[pair] = smoother.evidence()
    links /= TEMPER
    return Links(guide, *_mixed(links)) if passages.size else Links(guide, links[0], np.empty(0))


def _mixed(links: Floats) -> tuple[Floats, Floats]:
    """The `weights` and `turned` of `Links`, from the weights if it holds on and if it turns.

    How often it turns is learnt from all the links, so one that never does is believed more. One
    that turns at all may as well turn back, though a crossing would need less of a turn.
    """
    stays, crosses = links[1][:, _SAME], links[1][:, ~_SAME]
    # The means show that gain apart from each leg's own side, unless land or a third array rules.
    gentler = np.minimum((crosses - stays).mean(axis=1), _GENTLER)
    gentler = np.maximum(gentler, crosses.min(axis=1) - stays.max(axis=1))
    links[1][:, _SAME] += gentler.clip(0)[:, None]
    holding, turning = np.logaddexp.reduce(links.reshape(2, -1, 4), axis=2)
    chance = _TURNS
    for _ in range(10):
        turned = np.exp(-np.logaddexp(0, holding - turning + np.log(1 / chance - 1)))
        chance = (turned.sum() + 2 * _TURNS) / (turned.size + 2)
    return np.logaddexp(links[0] + np.log(1 - chance), links[1] + np.log(chance)), turned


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
