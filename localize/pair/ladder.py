"""The posterior of one group of pings, by quadrature along the direction that is poorly known.

A ladder of rungs in ξ spans the prior, and is refined where interpolating between rungs would
misplace probability. Weighted draws from it then give the quantiles.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import inline, kernel
from seaduct.localize.pair.draws import (
    DEPTH,
    DRAW_COLUMNS,
    LOG_WEIGHT,
    RANGE,
    TOTAL_MISFIT,
    Baseline,
    Prior,
    draw,
    draw_bearing,
    mu_limits,
    summarise,
)
from seaduct.localize.pair.laplace import LAG, LAG_SD, MISFIT, MU, RUNG_COLUMNS, XI, fit_rung
from seaduct.localize.pair.likelihood import TAU_21, Group, Sea, Work, linearise, new_work

_SPACING = 0.3  # of the first rungs in ξ, which far away is the log of the slant range
_MAX_RUNGS = 96
_TOLERANCE = 0.002  # the share of probability that one gap between rungs may misplace
_SCORE_POINTS = np.array([[0, (i + 0.5) / 13, (5 * i % 13 + 0.5) / 13, 0] for i in range(13)])

# After its own columns, a rung holds its log density in ξ and then the state of its fit.
_SCORE = RUNG_COLUMNS
_STATE = RUNG_COLUMNS + 1


@inline
def _xi(focus: float, r: float, z: float) -> float:
    total = math.sqrt(r * r + (z - focus) ** 2) + math.sqrt(r * r + (z + focus) ** 2)
    return math.acosh(max(total / (2 * focus), 1 + 1e-12))


@inline
def _blend(a: Floats, b: Floats, share: float, out: Floats) -> None:
    for k in range(len(out)):
        out[k] = a[k] + share * (b[k] - a[k])


@kernel
def _climb(sea: Sea, prior: Prior, group: Group, base: Baseline, work: Work, rung: Floats) -> None:
    """Fit a rung from the guess that it holds, and score it."""
    fit_rung(sea, group, mu_limits(prior, base.depth_1, rung[XI]), rung[_STATE:], work, rung)
    rung[_SCORE] = -math.inf
    if rung[MISFIT] < math.inf:
        out, top, total = np.zeros(DRAW_COLUMNS), -math.inf, 0.0
        for point in _SCORE_POINTS.copy():
            draw(prior, base, rung, point, out)
            new = max(top, out[LOG_WEIGHT])
            top, total = new, total * math.exp(top - new) + math.exp(out[LOG_WEIGHT] - new)
        if total > 0:
            rung[_SCORE] = top + math.log(total)


@inline
def _curvature(rungs: Floats, at: int) -> float:
    """The size of the score's second derivative at a rung, or NaN without two lit neighbours."""
    if not 0 < at < len(rungs) - 1:
        return math.nan
    a, b, c = rungs[at - 1], rungs[at], rungs[at + 1]
    bend = (c[_SCORE] - b[_SCORE]) / (c[XI] - b[XI]) - (b[_SCORE] - a[_SCORE]) / (b[XI] - a[XI])
    return 2 * abs(bend) / (c[XI] - a[XI]) if math.isfinite(bend) else math.nan


@kernel
def _masses(rungs: Floats, masses: Floats) -> tuple[int, float]:
    """Fill in the mass of each gap, relative to the best rung. Returns that rung, and the sum."""
    best, total = 0, 0.0
    for at in range(len(rungs)):
        if rungs[at, _SCORE] > rungs[best, _SCORE]:
            best = at
    for gap in range(len(rungs) - 1):
        a, b = (
            rungs[gap, _SCORE] - rungs[best, _SCORE],
            rungs[gap + 1, _SCORE] - rungs[best, _SCORE],
        )
        masses[gap] = 0.0
        if a + b > -math.inf:
            masses[gap] = (rungs[gap + 1, XI] - rungs[gap, XI]) * 0.5 * (math.exp(a) + math.exp(b))
        total += masses[gap]
    return best, total


@kernel
def _worst_gap(rungs: Floats, masses: Floats) -> int:
    """The gap that may misplace the most probability, or −1 if none matters."""
    best, total = _masses(rungs, masses)
    worst, most = -1, _TOLERANCE * total
    for gap in range(len(rungs) - 1):
        width = rungs[gap + 1, XI] - rungs[gap, XI]
        top = max(rungs[gap, _SCORE], rungs[gap + 1, _SCORE]) - rungs[best, _SCORE]
        left, right = _curvature(rungs, gap), _curvature(rungs, gap + 1)
        error = (left if math.isnan(right) or left > right else right) * width**2 / 8
        if math.isnan(error):
            error = 1.0
        risk = math.exp(min(top + error, 0.0)) * min(error, 1.0) * width
        if risk > most and width > 1e-7:
            worst, most = gap, risk
    return worst


@kernel
def posterior(
    sea: Sea,
    prior: Prior,
    group: Group,
    base: Baseline,
    mu: float,
    points: Floats,
    quantiles: Floats,
    misfits: Floats,
) -> float:
    """Fill `quantiles` (see `summarise`), and `misfits` with each ping's χ² at the best rung.

    `mu` is a first guess, and `points` are the (draw, 4) numbers that `draw` takes. Returns the
    least χ² of any source that the prior allows, which is infinite if all lie in shadow.
    """
    work, focus, limits = new_work(sea, group), base.depth_1, prior.limits
    size, pings = len(work.system), group.pings
    fresh = np.zeros(_STATE + size + len(pings))
    fresh[_STATE + size - 1] = mu
    for ping in range(len(pings)):
        fresh[_STATE + size + ping] = pings[ping, TAU_21] * sea.columns[0, 1]

    near = _xi(focus, limits[RANGE, 0], limits[DEPTH, 0])
    span = _xi(focus, limits[RANGE, 1], limits[DEPTH, 1]) - near
    count = min(max(int(span / _SPACING) + 2, 6), _MAX_RUNGS // 2)
    rungs, masses = np.zeros((_MAX_RUNGS, len(fresh))), np.zeros(_MAX_RUNGS)
    for at in range(count):
        # A rung that fits badly has strained its biases, and is no guide to the next.
        guided = at > 0 and rungs[at - 1, MISFIT] < 30 + 4 * len(pings)
        guide = rungs[at - 1] if guided else fresh
        for k in range(_STATE, len(fresh)):
            rungs[at, k] = guide[k]
        if guided:
            rungs[at, _STATE + size - 1] = guide[MU]
        rungs[at, XI] = near + span * (1e-7 + (1 - 2e-7) * at / (count - 1))
        _climb(sea, prior, group, base, work, rungs[at])

    while count < _MAX_RUNGS:
        gap = _worst_gap(rungs[:count], masses)
        if gap < 0:
            break
        for at in range(count, gap + 1, -1):
            for k in range(len(fresh)):
                rungs[at, k] = rungs[at - 1, k]
        count += 1
        a, new, b = rungs[gap], rungs[gap + 1], rungs[gap + 2]
        share = 0.0 if b[MISFIT] == math.inf else 1.0 if a[MISFIT] == math.inf else 0.5
        _blend(a[_STATE:], b[_STATE:], share, new[_STATE:])
        new[XI] = 0.5 * (a[XI] + b[XI])
        _climb(sea, prior, group, base, work, new)

    best, total = _masses(rungs[:count], masses)
    if not total > 0:
        return math.inf
    if len(pings) > 1:
        state = rungs[best, _STATE:]
        linearise(sea, group, rungs[best, XI], state[:size], state[size:], work)
        for ping in range(len(pings)):
            misfits[ping] = work.misfits[ping]

    draws, between = np.zeros((len(points), DRAW_COLUMNS)), np.zeros(RUNG_COLUMNS)
    gap, below = 0, 0.0
    for i in range(len(points)):
        while below + masses[gap] < total * points[i, 0]:
            below += masses[gap]
            gap += 1
        _blend(rungs[gap], rungs[gap + 1], (total * points[i, 0] - below) / masses[gap], between)
        draw(prior, base, between, points[i], draws[i])
        draws[i, LOG_WEIGHT] += math.log((rungs[gap + 1, XI] - rungs[gap, XI]) / masses[gap])
    return summarise(prior, draws, quantiles)


@kernel
def bearing_posterior(
    sea: Sea,
    prior: Prior,
    group: Group,
    base: Baseline,
    places: Floats,
    points: Floats,
    quantiles: Floats,
) -> float:
    """The same for one ping with no echo, over `places`: rows of range and depth from the prior."""
    work, focus = new_work(sea, group), base.depth_1
    size, each = len(work.system), len(points) // len(places)
    state, rung = np.zeros(size + 1), np.zeros(RUNG_COLUMNS)
    draws = np.zeros((each * len(places), DRAW_COLUMNS))
    for place in range(len(places)):
        r, z = places[place, 0], places[place, 1]
        rung[XI] = _xi(focus, r, z)
        state[size - 1] = mu = z / (focus * math.cosh(rung[XI]))
        state[size] = group.pings[0, TAU_21] * sea.columns[0, 1]
        fit_rung(sea, group, (mu, mu), state, work, rung)
        for i in range(place * each, (place + 1) * each):
            draws[i, RANGE], draws[i, DEPTH] = r, z
            if rung[MISFIT] < math.inf:
                draw_bearing(prior, base, rung[LAG], rung[LAG_SD], points[i], draws[i])
            else:
                draws[i, LOG_WEIGHT], draws[i, TOTAL_MISFIT] = -math.inf, math.inf
    return summarise(prior, draws, quantiles)
