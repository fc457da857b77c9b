"""Choose, among the candidates on two channels, the four arrivals of one pulse.

A choice is scored by the log of its likelihood as one source's pulse, over that of its arrivals
being unrelated. It gains from levels that match, an inverted echo, and delays that fit the pair's
geometry or continue a train. It loses where an arrival looks like another's later pulse.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import kernel
from seaduct.localize.picking.arrivals import CLUTTER, ERROR, LEVEL, PHASE, PHASE_VARIANCE, TIME
from seaduct.localize.picking.geometry import Geometry, agreement, normal

SCORE, ALONE, TRAIN, ROWS = 0, 1, 2, 3
"""Columns of a choice: its score, that without any train, the train's index, and four rows."""
_MISSING = -2.5  # the log chance of an echo that isn't heard
_NEVER = -1e9


@kernel
def _heavy(miss: float, variance: float) -> float:
    """The log density of Student's t with four degrees of freedom."""
    return -0.98 - 0.5 * math.log(variance) - 2.5 * math.log(1 + miss**2 / (4 * variance))


@kernel
def _blur(arrival: Floats) -> float:
    """The variance that noise gives to a level."""
    return 0.5 * math.exp(-2 * arrival[LEVEL])


@kernel
def _sign(first: Floats, second: Floats, turn: float) -> float:
    """The log likelihood ratio of a phase change of `turn`, which holds for 70% of pulses."""
    variance = first[PHASE_VARIANCE] + second[PHASE_VARIANCE] + 0.2
    if variance > 3:
        return 0.0
    miss = (second[PHASE] - first[PHASE] - turn + math.pi) % (2 * math.pi) - math.pi
    return math.log(0.3 + 0.7 * 2 * math.pi * normal(miss, variance))


@kernel
def _channel(rows: Floats, longest: float, later: float) -> Floats:
    """The score of each row as the direct arrival (axis 0) with each as its echo (axis 1).

    The diagonal stands for no echo. A pulse that trails a louder one within `later` seconds is
    likely its later pulse, and a direct arrival is seldom just behind or ahead of a louder one.
    """
    scores = np.full((len(rows), len(rows)), _NEVER)
    for direct in range(len(rows)):
        for echo in range(direct, len(rows)):
            d, e = rows[direct], rows[echo]
            if e[TIME] - d[TIME] > longest:
                break
            score = _MISSING - d[CLUTTER]
            if echo > direct:
                level = _heavy(e[LEVEL] - d[LEVEL] + 0.35, 0.36 + _blur(d) + _blur(e))
                score = level - d[CLUTTER] - e[CLUTTER] + _sign(d, e, math.pi)
            first = shadow = trailing = passed = 0.0
            for other in range(len(rows)):
                o = rows[other]
                if other in (direct, echo) or o[CLUTTER] > 0.5:
                    continue
                if 0 < d[TIME] - o[TIME] < longest and o[LEVEL] > d[LEVEL] - 0.8:
                    first = 2.0
                if direct < other < echo and o[LEVEL] > e[LEVEL]:
                    passed = 1.0
                if abs(d[TIME] - o[TIME]) < later and o[LEVEL] > d[LEVEL] + 0.2:
                    shadow = 3.0
                if echo > direct and abs(e[TIME] - o[TIME]) < later and o[LEVEL] > e[LEVEL] + 0.2:
                    trailing = 2.5
            scores[direct, echo] = score - first - shadow - trailing - passed
    return scores


@kernel
def _twin(rows: Floats, direct: int, echo: int, others: Floats, theirs: int, level: bool) -> bool:
    """Whether the other channel has a weaker arrival at just the same delay: the source's own.

    Only `level` hydrophones give equal echoes, and then the echo is inverted.
    """
    d, e = rows[direct], rows[echo]
    if e[LEVEL] > d[LEVEL] or (level and _sign(d, e, math.pi) >= 0):
        return False
    for other in range(theirs + 1, len(others)):
        o = others[other]
        miss = o[TIME] - others[theirs, TIME] - e[TIME] + d[TIME]
        if o[LEVEL] < others[theirs, LEVEL] and abs(miss) < 1e-4 + 2 * (o[ERROR] + e[ERROR]):
            return o[CLUTTER] < 2
    return False


@kernel
def _follows(delay: float, variance: float, train: Floats, which: int, otherwise: float) -> float:
    """The log density of a delay in a train, or `otherwise` if the train doesn't know it."""
    if math.isnan(train[which]):
        return otherwise
    miss, variance = delay - train[which], variance + train[3 + which]
    if miss**2 > 200 * variance:
        return _NEVER
    return math.log(0.96 * normal(miss, variance) + 0.04 * normal(miss, 9 * variance))


@kernel
def choose(
    front: Floats,
    rear: Floats,
    pair: Geometry,
    trains: Floats,
    later: float,
    channel: int,
    anchor: int,
) -> Floats:
    """The best choice that has row `anchor` of `channel` in it, and the best of all.

    A row of `trains` has the three delays that a train expects, their variances, the log of
    its weight, and its level. A missing echo is row −1, and no train is train −1.
    """
    best = np.full((2, ROWS + 4), -1.0)
    best[0, SCORE] = best[1, SCORE] = _NEVER
    ones = _channel(front, pair.longest_front, later)
    twos = _channel(rear, pair.longest_rear, later)
    level = abs(pair.rear - pair.front) < 0.15 * pair.rear
    any_direct, any_front = -math.log(2 * pair.longest_direct), -math.log(pair.longest_front)
    for i in range(len(front)):
        for k in range(len(rear)):
            direct = rear[k, TIME] - front[i, TIME]
            if abs(direct) > pair.longest_direct:
                continue
            blur = front[i, ERROR] ** 2, rear[k, ERROR] ** 2
            loud = (front[i, LEVEL] + rear[k, LEVEL]) / 2
            spread = 0.2 + _blur(front[i]) + _blur(rear[k])
            base = _heavy(rear[k, LEVEL] - front[i, LEVEL], spread) + _sign(front[i], rear[k], 0.0)
            for j in range(i, len(front)):
                one = front[j, TIME] - front[i, TIME]
                if ones[i, j] == _NEVER or (0 < one < 0.012 and _twin(front, i, j, rear, k, level)):
                    continue
                for m in range(k, len(rear)):
                    two = rear[m, TIME] - rear[k, TIME]
                    if twos[k, m] == _NEVER or (
                        0 < two < 0.012 and _twin(rear, k, m, front, i, level)
                    ):
                        continue
                    heard = base + ones[i, j] + twos[k, m]
                    if heard + 28 < best[0, SCORE]:
                        continue
                    first, second = blur[0] + front[j, ERROR] ** 2, blur[1] + rear[m, ERROR] ** 2
                    free_one = any_front if j > i else 0.0
                    free_two = -math.log(pair.longest_rear) if m > k else 0.0
                    misfit = 0.0
                    if j > i and m > k:
                        if abs(direct) < 5e-5 and abs(two - one) < 5e-5:
                            continue  # two knocks that both channels heard at once
                        free_two = agreement(pair, one, direct, two, 3 * first + second)
                        misfit = min(free_two - 3, 0.0)
                    elif j == i and m == k:
                        heard -= _MISSING / 2
                    alone = heard + any_direct + free_one + free_two
                    score, train = alone, -1
                    for t in range(len(trains)):
                        total = _follows(direct, blur[0] + blur[1], trains[t], 1, any_direct)
                        if total == _NEVER:
                            continue
                        if j > i:
                            total += _follows(one, first, trains[t], 0, free_one)
                        if m > k:
                            total += _follows(two, second, trains[t], 2, free_two)
                        total += heard + misfit + trains[t, 6]
                        total -= min(2.5 * math.log(1 + (loud - trains[t, 7]) ** 2 / 2), 6.0)
                        if total > score:
                            score, train = total, t
                    holds = anchor in ((i, j) if channel == 0 else (k, m))
                    for which in range(0 if holds else 1, 2):
                        if score > best[which, SCORE]:
                            row = best[which]
                            row[SCORE], row[ALONE], row[TRAIN] = score, alone, train
                            row[ROWS], row[ROWS + 1] = i, j if j > i else -1
                            row[ROWS + 2], row[ROWS + 3] = k, m if m > k else -1
    return best
