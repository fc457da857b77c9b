"""Choose, among the candidates on two channels, the four arrivals of one pulse.

A choice is scored by the log of its likelihood as one source's pulse, over that of its arrivals
being unrelated. It gains from levels that match, an inverted echo, and delays that fit the pair's
geometry or continue a train. It loses where an arrival looks like another's later pulse.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.localize.picking.arrivals import CLUTTER, ERROR, LEVEL, PHASE, PHASE_VARIANCE, TIME
from seaduct.localize.picking.geometry import Geometry, agreement, normal

SCORE, ALONE, TRAIN, ROWS = 0, 1, 2, 3
"""Columns of a choice: its score, that without any train, the train's index, and four rows."""
_MISSING = -2.5  # the log chance of an echo that isn't heard
_NEVER = -1e9
_WORST = -4.0  # no choice that scores less is returned
_SHARPEST = 7.5  # a bound on a delay's log density, in 1/s, for pruning
_CROSSING = 0.003  # of two pings this many seconds apart, the louder is likelier the surface's
_RINGING = 0.0065  # and within which a ringing knock may pass for two pings
_HEAD = 0.012  # seconds within which a whale may repeat its own pulse


@hot
def _heavy(miss: float, variance: float) -> float:
    """The log density of Student's t with four degrees of freedom."""
    return -0.98 - 0.5 * math.log(variance) - 2.5 * math.log(1 + miss**2 / (4 * variance))


@hot
def _blur(arrival: Floats) -> float:
    """The variance that noise gives to a level."""
    return 0.5 * math.exp(-2 * arrival[LEVEL])


@hot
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
                crosses = not later and echo > direct and 0 < o[TIME] - e[TIME] < _CROSSING
                if (direct < other < echo or crosses) and o[LEVEL] > e[LEVEL]:
                    passed = 1.0
                if abs(d[TIME] - o[TIME]) < later and o[LEVEL] > d[LEVEL] + 0.2:
                    shadow = 3.0
                if echo > direct and abs(e[TIME] - o[TIME]) < later and o[LEVEL] > e[LEVEL] + 0.2:
                    trailing = 2.5
            scores[direct, echo] = score - first - shadow - trailing - passed
    return scores


@hot
def _twin(rows: Floats, direct: int, echo: int, others: Floats, theirs: int, level: bool) -> bool:
    """Whether the other channel has an arrival at just the same delay: the source's own.

    Only `level` hydrophones give equal echoes, and then the echo is inverted.
    """
    d, e = rows[direct], rows[echo]
    if level and _sign(d, e, math.pi) >= 0:
        return False
    for other in range(theirs + 1, len(others)):
        o = others[other]
        miss = o[TIME] - others[theirs, TIME] - e[TIME] + d[TIME]
        if abs(miss) < 1e-4 + 2 * (o[ERROR] + e[ERROR]):
            return bool(o[CLUTTER] < 2)
    return False


@hot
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
    """The best choice that has row `anchor` of `channel` in it, and any better one without it.

    A row of `trains` has the three delays that a train expects, their variances, the log of
    its weight, and its level. A missing echo is row −1, no train is train −1, and no choice
    has −1 for every row.
    """
    best = np.full((2, ROWS + 4), -1.0)
    best[0, SCORE] = best[1, SCORE] = _WORST
    ones = _channel(front, pair.longest_front, later)
    twos = _channel(rear, pair.longest_rear, later)
    head = _HEAD if later else _RINGING
    level = abs(pair.rear - pair.front) < 0.15 * pair.rear
    any_direct, any_front = -math.log(2 * pair.longest_direct), -math.log(pair.longest_front)
    near = np.empty(len(trains))
    for turn in range(2 * len(front) * len(rear)):  # the anchor's choices first, to prune the rest
        which, place = divmod(turn, len(front) * len(rear))
        i, k = divmod(place, len(rear))
        direct = rear[k, TIME] - front[i, TIME]
        if abs(direct) > pair.longest_direct or (which == 0 and (i, k)[channel] > anchor):
            continue
        blur = front[i, ERROR] ** 2, rear[k, ERROR] ** 2
        loud = (front[i, LEVEL] + rear[k, LEVEL]) / 2
        spread = 0.2 + _blur(front[i]) + _blur(rear[k])
        base = _heavy(rear[k, LEVEL] - front[i, LEVEL], spread) + _sign(front[i], rear[k], 0.0)
        most = any_direct + any_front + _SHARPEST
        for t in range(len(trains)):
            near[t] = _follows(direct, blur[0] + blur[1], trains[t], 1, any_direct) + trains[t, 6]
            if near[t] > _NEVER / 2:
                near[t] -= min(2.5 * math.log(1 + (loud - trains[t, 7]) ** 2 / 2), 6.0)
                most = max(most, near[t] + 2 * _SHARPEST)
        for j in range(i, len(front)):
            for m in range(k, len(rear)):
                heard = base + ones[i, j] + twos[k, m] - (_MISSING / 2 if j == i and m == k else 0)
                holds = anchor in ((i, j) if channel == 0 else (k, m))
                if holds == (which == 1) or heard + most < max(best[0, SCORE], best[which, SCORE]):
                    continue
                one, two = front[j, TIME] - front[i, TIME], rear[m, TIME] - rear[k, TIME]
                if (0 < one < head and _twin(front, i, j, rear, k, level)) or (
                    0 < two < head and _twin(rear, k, m, front, i, level)
                ):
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
                alone = heard + any_direct + free_one + free_two
                score, train = alone, -1
                for t in range(len(trains)):
                    total = near[t] + heard + misfit
                    if j > i and total > _NEVER / 2:
                        total += _follows(one, first, trains[t], 0, free_one)
                    if m > k and total > _NEVER / 2:
                        total += _follows(two, second, trains[t], 2, free_two)
                    if total > score:
                        score, train = total, t
                if score > best[which, SCORE]:
                    row = best[which]
                    row[SCORE], row[ALONE], row[TRAIN] = score, alone, train
                    row[ROWS], row[ROWS + 1] = i, j if j > i else -1
                    row[ROWS + 2], row[ROWS + 3] = k, m if m > k else -1
    return best
