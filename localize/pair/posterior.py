"""The default method: the nonlinear posterior under the scenario's prior."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import CONFIDENCE, OK
from seaduct.localize.pair import fixes, series
from seaduct.localize.pair.draws import BEARING, DEPTH, RANGE, Baseline, Prior
from seaduct.localize.pair.fixes import Fixes
from seaduct.localize.pair.ladder import bearing_posterior, posterior
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ECHO_SCATTER,
    ERROR_1R1,
    ERROR_2R2,
    ERROR_21,
    ERROR_DEPTH,
    TAU_1R1,
    TAU_2R2,
    TAU_21,
    Group,
    Sea,
)
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import Picks, Station

_LEVELS = np.linspace(0, 1, 201)
_STRETCH = 4  # levels
_DRAWS = 2048
_PLACES = 256
_FEW = 5
_ECHOES = [TAU_1R1, TAU_2R2]
_NO_FIT = 25.0  # χ² that the best source may leave: one true ping in 100,000 leaves more
_OUTSIDE = 11.0  # χ² that a source outside the limits may gain: one true fix in 1,000 gains more
_NEARER = 0.9  # the probability under the least range at which the estimate goes there too
_OUTLIER = 16.0  # χ² of a ping in a station: one good ping in 3,000 has more
_MAX_SCALE = 10.0  # how many times the stated errors a station's scatter may be
ONE_ECHO_SPAN = 2.0  # one echo gives a range only if the interval's ends are within this ratio


@cache
def _lattice() -> Floats:
    """Evenly spread points (draw, 4): a rising number, two uniform ones, and a unit normal."""
    from statistics import NormalDist

    index = np.arange(_DRAWS)
    points = np.empty((_DRAWS, 4))
    points[:, 0] = (index + 0.5) / _DRAWS
    points[:, 1:] = (index[:, None] * [791, 213, 957] % _DRAWS + 0.5) / _DRAWS
    points[:, 3] = list(map(NormalDist().inv_cdf, points[:, 3]))
    return points


def summary(quantiles: Floats) -> Floats:
    """The estimate and the 95% interval (quantity, 3), from quantiles at `_LEVELS`.

    Range and depth are the values of least expected relative error, which are medians weighted by
    1 / value; bearing is the median. The interval is the shortest one, which can reach a limit such
    as the seabed. Since that is lopsided, it is stretched toward the one with equal tails, and
    then holds from 95% to 97%.
    """
    steps = round(CONFIDENCE * (len(_LEVELS) - 1))
    tail = (len(_LEVELS) - 1 - steps) // 2
    first = (quantiles[:, steps:] - quantiles[:, :-steps]).argmin(axis=1)
    middles = (quantiles[:, 1:] + quantiles[:, :-1]) / 2
    weights = 1 / np.maximum(middles, quantiles[:, tail, None] + 1e-9)
    weights[BEARING] = 1
    below = weights.cumsum(axis=1) - weights / 2
    if first[DEPTH] == 2 * tail and first[RANGE]:  # on the seabed, range is an extreme too
        first[RANGE] = first[DEPTH]
    other = np.clip(tail, first - _STRETCH, first + _STRETCH)
    low, high = np.minimum(first, other), np.maximum(first, other) + steps
    estimates = [np.interp(weights[at].sum() / 2, below[at], middles[at]) for at in range(3)]
    return np.column_stack([estimates, quantiles[range(3), low], quantiles[range(3), high]])


class _Solver:
    """Fits pings and stations in one scenario. Each fit leaves its result in `quantiles`."""

    def __init__(self, model: Model, prior: Prior) -> None:
        self.model, self.sea, self.prior = model, model.sea, prior
        self.quantiles = np.zeros((3, len(_LEVELS)))

    @cached_property
    def _places(self) -> Floats:
        """Ranges and depths that stand for the prior."""
        index = np.arange(_PLACES)
        points = (index[:, None] * [1, 99] % _PLACES + 0.5) / _PLACES
        for quantity in RANGE, DEPTH:
            below = np.append(0, np.exp(self.prior.log_density[quantity]).cumsum())
            low, high = self.prior.limits[quantity]
            edges = np.linspace(low, high, len(below))
            points[:, quantity] = np.interp(points[:, quantity] * below[-1], below, edges)
        return points

    def _baseline(self, ping: Floats) -> Baseline:
        mean, sd = self.model.separation(ping[[DEPTH_2]] - ping[DEPTH_1])
        return Baseline(float(ping[DEPTH_1]), float(ping[DEPTH_2]), float(mean[0]), float(sd[0]))

    def _fit(self, sea: Sea, group: Group, misfits: Floats) -> float:
        pings = group.pings
        slopes = pings[:, _ECHOES] / pings[:, [DEPTH_1, DEPTH_2]]
        front = slopes[:, 0] if np.isfinite(slopes[:, 0]).any() else slopes[:, 1]
        front = np.sort(front[np.isfinite(front)])
        mu = float(front[len(front) // 2] * self.sea.columns[0, 1] / 2)
        base = self._baseline(pings[0])
        return posterior(sea, self.prior, group, base, mu, _lattice(), self.quantiles, misfits)

    def _outside(self, sea: Sea, group: Group, misfit: float) -> bool:
        """Whether the last fit leans on a limit, and a source beyond the limits fits far better."""
        anywhere, limits = self.model.anywhere, self.prior.limits
        leans = (self.quantiles[:, [0, -1]] == limits) & (limits != anywhere.limits)
        if not (_OUTSIDE < misfit < math.inf and leans.any()):
            return False
        free = _Solver(self.model, anywhere)._fit(sea, group, np.zeros(len(group.pings)))
        return misfit - free > _OUTSIDE

    def _judge(self, misfit: float, echoes: int) -> str:
        if misfit == math.inf:
            return fixes.SHADOW
        if not misfit < _NO_FIT:
            return fixes.NO_FIT
        if echoes == 1:
            _, low, high = summary(self.quantiles)[RANGE]
            return OK if high < ONE_ECHO_SPAN * low else fixes.ONE_ECHO
        return OK if echoes else fixes.NO_ECHO

    def ping(self, ping: Floats) -> str:
        """Fit one ping, for which a sensor's bias and its error are one."""
        pings, still = ping[None].copy(), np.zeros((1, 0))
        pings[0, ERROR_DEPTH] = 0
        bias = math.hypot(self.model.depth_bias, ping[ERROR_DEPTH])
        group = Group(pings, bias, still, still, 0.0, 0.0, math.inf)
        if echoes := int(np.isfinite(ping[_ECHOES]).sum()):
            misfit = self._fit(self.sea, group, np.zeros(1))
            if misfit < _NO_FIT and self._outside(self.sea, group, misfit):
                return fixes.NO_FIT
            return self._judge(misfit, echoes)
        misfit = bearing_posterior(
            self.sea,
            self.prior,
            group,
            self._baseline(ping),
            self._places,
            _lattice(),
            self.quantiles,
        )
        return self._judge(misfit, 0)

    def _group(self, seconds: Floats, pings: Floats, middle: Floats) -> Group:
        """The boat drifts in any level direction, and the source moves in any direction at all."""
        vertical = self.model.speed / math.sqrt(3)
        radial = math.hypot(self.model.drift / math.sqrt(2), vertical)
        modes = series.motion_modes(np.append(0.0, seconds))
        moves = [
            speed * modes if speed else np.zeros((len(modes), 0)) for speed in (radial, vertical)
        ]
        sway = radial * float(np.ptp(seconds)) / 4
        return Group(
            np.vstack([middle, pings]),
            self.model.depth_bias,
            moves[0],
            moves[1],
            sway,
            0.0,
            _OUTLIER,
        )

    def station(self, seconds: Floats, pings: Floats) -> tuple[str, int, float]:
        """Fit pings together at time zero. Returns the status, the pings used and the error scale.

        Bad picks go in two stages: spikes in τ₂₁ or a depth against their neighbours, then echoes
        against a fit that they can't pull. If the rest scatter by more than their errors, those
        are scaled up to match.
        """
        good = np.ones(len(pings), bool)
        for value, error in (TAU_21, ERROR_21), (DEPTH_1, ERROR_DEPTH), (DEPTH_2, ERROR_DEPTH):
            least = 0.0 if value == TAU_21 else 0.1  # a sensor's steps are no spikes
            good &= ~series.spikes(seconds, pings[:, value], np.maximum(pings[:, error], least))
        if 2 * good.sum() <= len(pings):
            return fixes.DISAGREE, 0, math.nan
        seconds, pings = seconds[good], pings[good]
        middle = series.ping_at_zero(seconds, pings)
        if not 0 < middle[DEPTH_1] < self.model.deepest:
            return fixes.BAD_DEPTH, 0, math.nan
        heard = np.isfinite(pings[:, _ECHOES]).any(axis=1)
        if not heard.any():
            return self.ping(middle), len(pings), 1.0
        return self._joint(seconds[heard], pings[heard], middle)

    def _slant(self) -> float:
        return math.hypot(*self.quantiles[:BEARING, len(_LEVELS) // 2])

    def _joint(self, seconds: Floats, pings: Floats, middle: Floats) -> tuple[str, int, float]:
        """Fit until no more pings are dropped. A few of them first find a moving source's slant."""
        scale, slant, count = 1.0, 0.0, len(pings)
        if self.model.speed or self.model.drift:
            few = np.unique(np.linspace(0, count - 1, _FEW).round().astype(int))
            group = self._group(seconds[few], pings[few], middle)
            if self._fit(self.sea, group, np.zeros(len(few) + 1)) < math.inf:
                slant = self._slant()
        for last in False, False, False, False, True:
            scaled, misfits = pings.copy(), np.zeros(len(pings) + 1)
            scaled[:, [ERROR_1R1, ERROR_2R2, ERROR_DEPTH, ECHO_SCATTER]] *= scale
            sea = self.sea._replace(roughness=self.sea.roughness * scale)
            group = self._group(seconds, scaled, middle)._replace(slant=slant)
            group = group._replace(outlier=math.inf) if last else group
            misfit = self._fit(sea, group, misfits)
            if misfit == math.inf:
                return fixes.SHADOW, 0, math.nan
            misfits, echoes = misfits[1:], np.isfinite(pings[:, _ECHOES])
            typical = float(np.median(misfits)) / (2 * math.log(2))  # of χ² with two degrees
            good = np.isfinite(misfits) & (misfits <= _OUTLIER * (typical if typical > 3 else 1))
            growth = _excess(misfits[good], int(echoes[good].sum()))
            if 2 * good.sum() <= count or not scale * growth < _MAX_SCALE:
                return fixes.DISAGREE, 0, math.nan
            if last or (misfits.max() <= _OUTLIER and growth == 1):
                break
            seconds, pings, scale = seconds[good], pings[good], scale * growth
            slant = self._slant()
        if self._outside(sea, group, misfit):
            return fixes.NO_FIT, 0, math.nan
        strain = misfit - misfits[np.isfinite(misfits)].sum()
        return self._judge(strain, int(echoes.any(axis=0).sum())), len(pings), scale


def _excess(misfits: Floats, delays: int) -> float:
    """How many times their stated errors the echo delays scatter, or 1 if chance can explain it.

    Chance is taken to reach the χ² that one station in 1,000 passes (Wilson and Hilferty's form).
    """
    freedom = max(delays - 2, 1)
    ratio, spread = float(misfits.sum()) / freedom, 2 / (9 * freedom)
    return math.sqrt(ratio) if ratio > (1 - spread + 3.09 * math.sqrt(spread)) ** 3 else 1.0


class _Fix(NamedTuple):
    """A status, the pings used and the error scale; then quantiles in metres and degrees."""

    status: str
    used: int
    scale: float
    quantiles: Floats


def _fix(solver: _Solver, pings: Floats, seconds: Floats) -> _Fix:
    if len(pings) == 1 and not seconds[0]:
        verdict = solver.ping(pings[0]), 1, 1.0
    else:
        verdict = solver.station(seconds, pings)
    return _Fix(*verdict, solver.quantiles * [[1], [1], [180 / math.pi]])


def _fix_from_zero(
    solver: _Solver, nearer: _Solver | None, pings: Floats, seconds: Floats
) -> tuple[_Fix, Floats | None]:
    """A fix and its `summary`, allowing for a source under the array that only `nearer` admits.

    Where the picks can't tell, the estimate is the scenario's and the intervals hold both fits.
    """
    fix, least = _fix(solver, pings, seconds), solver.prior.limits[RANGE, 0]
    values = summary(fix.quantiles) if fix.status in (OK, fixes.NO_ECHO, fixes.ONE_ECHO) else None
    inside = values if fix.status == OK else None
    if inside is None:
        doubtful = fix.status in (fixes.NO_FIT, fixes.DISAGREE)
    else:
        doubtful = inside[RANGE, 1] == least
    if nearer is None or not doubtful or (other := _fix(nearer, pings, seconds)).status != OK:
        return fix, values
    wider = summary(other.quantiles)
    if inside is None or np.interp(least, other.quantiles[RANGE], _LEVELS) > _NEARER:
        return other, wider
    inside[:, 1], inside[:, 2] = np.minimum(inside, wider)[:, 1], np.maximum(inside, wider)[:, 2]
    return fix, inside


def solve(
    model: Model, picks: Picks, stations: Sequence[Station] | None, truth: Floats | None = None
) -> Fixes:
    """A fix for each ping, or for each of `stations`."""
    solver = _Solver(model, model.prior)
    nearer = None if model.prior_from_zero is None else _Solver(model, model.prior_from_zero)
    status = picks.status if stations is None else np.array([s.status for s in stations], object)
    result = Fixes.empty(status.copy())
    used: NDArray[np.int64] = np.zeros(len(status), np.int64)
    scale = np.full(len(status), np.nan)
    for row in np.flatnonzero(status == OK).tolist():
        if stations is None:
            pings, seconds = picks.pings[row : row + 1], np.zeros(1)
        else:
            pings, seconds = picks.pings[stations[row].rows], stations[row].seconds
        fix, values = _fix_from_zero(solver, nearer, pings, seconds)
        result.status[row], used[row], scale[row], quantiles = fix
        if values is not None:
            known = slice(None) if fix.status == OK else slice(BEARING, None)
            result.values[row, known] = values[known]
            if truth is not None:
                ranks = [
                    np.interp(t, q, _LEVELS) for t, q in zip(truth[row], quantiles, strict=True)
                ]
                result.ranks[row, known] = ranks[known]
    if stations is not None:
        result.extra = {"pings_used": used, "error_scale": scale}
    return result
