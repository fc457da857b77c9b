"""The posterior of one group of pings, by quadrature along the direction that is poorly known.

A ladder of rungs in ξ spans the prior, and is refined where straight lines between rungs would
misplace probability. A new rung is traced only where its neighbours don't foretell it. Weighted
draws from the ladder then give the quantiles.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.localize.pair.draws import (
    ALONG,
    DEPTH,
    DRAWN,
    RANGE,
    TABLE_ROWS,
    TOTAL_MISFIT,
    WEIGHT,
    Baseline,
    Prior,
    draw,
    draw_bearings,
    mu_limits,
    weigh,
)
from seaduct.localize.pair.laplace import (
    LAG,
    LAG_SD,
    LOG_SCALE,
    MISFIT,
    MU,
    MU_SD,
    RUNG_COLUMNS,
    XI,
    fit_rung,
)
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    TAU_1R1,
    TAU_2R2,
    TAU_21,
    Group,
    Sea,
    Work,
    linearise,
    new_work,
)
from seaduct.localize.pair.summary import BEARING_ONLY, ONE_PING, STATION, Summary, summarise

_SPACING = 0.6  # of the first rungs in ξ, which far away is the log of the slant range
_MAX_RUNGS = 96
_TOLERANCE = 0.002  # the share of probability that one gap between rungs may misplace
_FORETOLD = 0.15  # deviations, or log density, within which two guesses at a rung must agree
_SCORE_POINTS = (np.outer([0, 1, 7, 0], np.arange(16)) % 16 + [[0], [0.5], [0.5], [0]]) / 16

# After its own columns, a rung holds its log density in ξ and then the state of its fit.
_SCORE = RUNG_COLUMNS
_STATE = RUNG_COLUMNS + 1


@inline
def _xi(focus: float, r: float, z: float) -> float:
    total = math.sqrt(r * r + (z - focus) ** 2) + math.sqrt(r * r + (z + focus) ** 2)
    return math.acosh(max(total / (2 * focus), 1 + 1e-12))


@hot
def _score(prior: Prior, base: Baseline, points: Floats, table: Floats, rung: Floats) -> None:
    """Give a rung its log density, from a few draws in `table`."""
    rung[_SCORE] = -math.inf
    if rung[MISFIT] < math.inf:
        for row in range(RUNG_COLUMNS):
            for at in range(table.shape[1]):
                table[row, at] = rung[row]
        unit, total = draw(prior, base, points, table), 0.0
        for at in range(table.shape[1]):
            total += table[WEIGHT, at]
        if total > 0:
            rung[_SCORE] = unit + math.log(total)


@hot
def _foretell(rungs: Floats, new: int) -> bool:
    """Fill a rung from the cubic through two on each side, if the parabolas through three agree."""
    if not 1 < new < len(rungs) - 2:
        return False
    rung, a, b, c, d = rungs[new], rungs[new - 2], rungs[new - 1], rungs[new + 1], rungs[new + 2]
    xa, xb, xc, xd = a[XI] - rung[XI], b[XI] - rung[XI], c[XI] - rung[XI], d[XI] - rung[XI]
    doubt = 0.0
    for k in range(XI + 1, RUNG_COLUMNS):  # Neville's scheme
        middle = (xc * b[k] - xb * c[k]) / (xc - xb)
        left = (xc * (xb * a[k] - xa * b[k]) / (xb - xa) - xa * middle) / (xc - xa)
        right = (xd * middle - xb * (xd * c[k] - xc * d[k]) / (xd - xc)) / (xd - xb)
        rung[k] = (xd * left - xa * right) / (xd - xa)
        sd = MU_SD if k in (MU, MU_SD) else LAG_SD
        if k in (MISFIT, LOG_SCALE):
            doubt += abs(left - right) * (0.5 if k == MISFIT else 1.0)
        elif k in (MU, LAG, sd):
            doubt += abs(left - right) / min(b[sd], c[sd])
    return doubt < _FORETOLD


@inline
def _curvature(rungs: Floats, at: int) -> float:
    """The size of the score's second derivative at a rung, or NaN without two lit neighbours."""
    if not 0 < at < len(rungs) - 1:
        return math.nan
    a, b, c = rungs[at - 1], rungs[at], rungs[at + 1]
    bend = (c[_SCORE] - b[_SCORE]) / (c[XI] - b[XI]) - (b[_SCORE] - a[_SCORE]) / (b[XI] - a[XI])
    return 2 * abs(bend) / (c[XI] - a[XI]) if abs(bend) < math.inf else math.nan


@hot
def _masses(rungs: Floats, masses: Floats) -> tuple[int, float]:
    """Fill in the mass of each gap, relative to the best rung. Returns that rung, and the sum."""
    best, total = 0, 0.0
    for at in range(len(rungs)):
        if rungs[at, _SCORE] > rungs[best, _SCORE]:
            best = at
    for gap in range(len(rungs) - 1):
        a = rungs[gap, _SCORE] - rungs[best, _SCORE]
        b = rungs[gap + 1, _SCORE] - rungs[best, _SCORE]
        masses[gap] = 0.0
        if a + b > -math.inf and max(a, b) > -30:
            masses[gap] = (rungs[gap + 1, XI] - rungs[gap, XI]) * 0.5 * (math.exp(a) + math.exp(b))
        total += masses[gap]
    return best, total


@hot
def _risks(rungs: Floats, risks: Floats) -> float:
    """Fill in the probability that each gap may misplace. Returns the least that needs a rung."""
    best, total = _masses(rungs, risks)
    worst = 0.0
    for gap in range(len(rungs) - 1):
        width = rungs[gap + 1, XI] - rungs[gap, XI]
        top = max(rungs[gap, _SCORE], rungs[gap + 1, _SCORE]) - rungs[best, _SCORE]
        left, right = _curvature(rungs, gap), _curvature(rungs, gap + 1)
        error = (left if math.isnan(right) or left > right else right) * width**2 / 8
        if math.isnan(error):
            error = 1.0
        risks[gap] = 0.0
        if math.isnan(top):  # all is in shadow so far, but sound may pass between the rungs
            risks[gap] = width > _SPACING / 4
        elif width > 1e-7 and top + error > -30:
            risks[gap] = math.exp(min(top + error, 0.0)) * min(error, 1.0) * width
        worst = max(worst, risks[gap])
    return max(_TOLERANCE * total, 0.3 * worst)


@hot
def _split(rungs: Floats, gap: int) -> None:
    """Put a rung midway in a gap, with a guess at its state. The last row must be spare."""
    for at in range(len(rungs) - 1, gap + 1, -1):
        for k in range(rungs.shape[1]):
            rungs[at, k] = rungs[at - 1, k]
    a, new, b = rungs[gap], rungs[gap + 1], rungs[gap + 2]
    share = 0.0 if b[MISFIT] == math.inf else 1.0 if a[MISFIT] == math.inf else 0.5
    for k in range(_STATE, len(new)):
        new[k] = a[k] + share * (b[k] - a[k])
    new[XI] = 0.5 * (a[XI] + b[XI])


@kernel
def _ladder(sea: Sea, prior: Prior, group: Group, base: Baseline, mu: float, work: Work) -> Floats:
    """The rungs, in order of ξ."""
    focus, limits, size, pings = base.depth_1, prior.limits, len(work.system), group.pings
    points, table = _SCORE_POINTS.copy(), np.empty((TABLE_ROWS, _SCORE_POINTS.shape[1]))
    fresh = np.zeros(_STATE + size + len(pings))
    fresh[_STATE + size - 1] = mu
    for ping in range(len(pings)):
        fresh[_STATE + size + ping] = pings[ping, TAU_21] * sea.columns[0, 1]

    near = _xi(focus, limits[RANGE, 0], limits[DEPTH, 0])
    span = _xi(focus, limits[RANGE, 1], limits[DEPTH, 1]) - near
    count = min(max(int(span / _SPACING) + 2, 6), _MAX_RUNGS // 2)
    rungs, risks = np.empty((_MAX_RUNGS, len(fresh))), np.empty(_MAX_RUNGS)
    for at in range(count):
        # A rung that fits badly has strained its biases, and is no guide to the next.
        guided = at > 0 and rungs[at - 1, MISFIT] < 30 + 4 * len(pings)
        rung, guide = rungs[at], rungs[at - 1] if guided else fresh
        for k in range(len(fresh)):
            rung[k] = guide[k]
        if guided:
            rung[_STATE + size - 1] = guide[MU]
        rung[XI] = near + span * (1e-7 + (1 - 2e-7) * at / (count - 1))
        fit_rung(sea, group, mu_limits(prior, focus, rung[XI]), rung[_STATE:], work, rung)
        _score(prior, base, points, table, rung)

    before = 0
    while count > before:
        before, needed = count, _risks(rungs[:count], risks)
        for gap in range(before - 2, -1, -1):
            if risks[gap] > needed and count < _MAX_RUNGS:
                count += 1
                _split(rungs[:count], gap)
                rung = rungs[gap + 1]
                if not _foretell(rungs[:count], gap + 1):
                    bounds = mu_limits(prior, focus, rung[XI])
                    fit_rung(sea, group, bounds, rung[_STATE:], work, rung)
                _score(prior, base, points, table, rung)
    return rungs[:count]


@kernel
def posterior(
    sea: Sea,
    prior: Prior,
    group: Group,
    base: Baseline,
    mu: float,
    points: Floats,
    out: Summary,
    misfits: Floats,
) -> float:
    """Fill `out`, and `misfits` with each ping's χ² at the best rung.

    `mu` is a first guess, and `points` are the numbers that `draw` takes. Returns the least χ² of
    any source that the prior allows, which is infinite if all lie in shadow.
    """
    work = new_work(sea, group)
    rungs, size = _ladder(sea, prior, group, base, mu, work), len(work.system)
    masses = np.empty(len(rungs))
    best, total = _masses(rungs, masses)
    if not total > 0:
        return math.inf
    if len(group.pings) > 1:
        state = rungs[best, _STATE:]
        linearise(sea, group, rungs[best, XI], state[:size], state[size:], work)
        for ping in range(len(group.pings)):
            misfits[ping] = work.misfits[ping]

    table, total = np.empty((TABLE_ROWS, points.shape[1])), 0.0
    for gap in range(len(rungs) - 1):  # the tails get more than their share, as intervals end there
        masses[gap] = math.sqrt(masses[gap])
        total += masses[gap]
    first, below = 0, 0.0
    for gap in range(len(rungs) - 1):
        last = first
        while last < table.shape[1] and total * points[ALONG, last] < below + masses[gap]:
            last += 1
        a, b = rungs[gap], rungs[gap + 1]
        for row in range(RUNG_COLUMNS if last > first else 0):
            start, slope = a[row], (b[row] - a[row]) / masses[gap]
            if row == LOG_SCALE:  # the draws here are this much sparser in ξ
                start += math.log((b[XI] - a[XI]) / masses[gap])
            for at in range(first, last):
                table[row, at] = start + slope * (total * points[ALONG, at] - below)
        first, below = last, below + masses[gap]
    draw(prior, base, points, table)
    one_echo = math.isnan(group.pings[0, TAU_1R1] + group.pings[0, TAU_2R2])
    rule = STATION if len(group.pings) > 1 else BEARING_ONLY if one_echo else ONE_PING
    return summarise(prior, table, rule, out)


@kernel
def _bearing_posterior(
    sea: Sea,
    prior: Prior,
    group: Group,
    base: Baseline,
    places: Floats,
    points: Floats,
    out: Summary,
) -> float:
    """The same for one ping with no echo, over `places` (cell, draw, 2) from the prior.

    The rays to each cell's first range and depth give the lag for all of its draws.
    """
    work, focus = new_work(sea, group), base.depth_1
    size, each = len(work.system), places.shape[1]
    state, rung = np.zeros(size + 1), np.zeros(RUNG_COLUMNS)
    table = np.zeros((TABLE_ROWS, points.shape[1]))
    for cell in range(len(places)):
        rung[XI] = _xi(focus, places[cell, 0, RANGE], places[cell, 0, DEPTH])
        state[size - 1] = mu = places[cell, 0, DEPTH] / (focus * math.cosh(rung[XI]))
        state[size] = group.pings[0, TAU_21] * sea.columns[0, 1]
        fit_rung(sea, group, (mu, mu), state, work, rung)
        lit = rung[MISFIT] < math.inf
        for k in range(each):
            at = cell * each + k
            table[DRAWN + RANGE, at] = places[cell, k, RANGE]
            table[DRAWN + DEPTH, at] = places[cell, k, DEPTH]
            table[LAG, at], table[LAG_SD, at] = (rung[LAG], rung[LAG_SD]) if lit else (0.0, 1.0)
            table[WEIGHT, at], table[TOTAL_MISFIT, at] = (1.0, 0.0) if lit else (0.0, math.inf)
    draw_bearings(prior, base, points, table)
    weigh(prior, DEPTH + 1, table)
    return summarise(prior, table, BEARING_ONLY, out)


@kernel
def each_ping(
    sea: Sea,
    prior: Prior,
    pings: Floats,
    givens: Floats,
    places: Floats,
    points: Floats,
    summaries: Summary,
) -> Floats:
    """Each ping's least χ². Its `givens` are its first μ, depth bias, and separation with error."""
    misfits, still = np.empty(len(pings)), np.zeros((1, 0))
    for at in range(len(pings)):
        ping, given = pings[at : at + 1], givens[at]
        group = Group(ping, given[1], still, still, 0.0, 0.0, math.inf)
        base = Baseline(ping[0, DEPTH_1], ping[0, DEPTH_2], given[2], given[3])
        out = Summary(summaries.quantiles[at], summaries.values[at])
        if math.isnan(given[0]):
            misfits[at] = _bearing_posterior(sea, prior, group, base, places, points, out)
        else:
            misfits[at] = posterior(sea, prior, group, base, given[0], points, out, misfits)
    return misfits
