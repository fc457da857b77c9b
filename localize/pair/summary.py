"""From weighted draws to quantiles, an estimate and an interval."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.localize.pair.draws import (
    BEARING,
    DEPTH,
    DRAWN,
    RANGE,
    STRAIN,
    TOTAL_MISFIT,
    WEIGHT,
    Prior,
)

LEVELS = np.linspace(0, 1, 201)
# Rules for an interval: the levels left outside it, and the χ² over the least that it must hold.
# A station's motion and the cells of a ping with no range are approximate, so those leave out less.
ONE_PING, STATION, BEARING_ONLY = (10, 3.84), (7, 3.84), (7, 0.0)
_BINS = 512
_NEAR = 0.02  # of the draws' span, within which an extreme is put on a limit of the prior


class Summary(NamedTuple):
    """For each quantity, `quantiles` at `LEVELS`, and `values`: the estimate and its interval."""

    quantiles: Floats
    values: Floats


@hot
def _extremes(drawn: Floats, scores: Floats, least: float) -> tuple[float, float]:
    """The lowest and the highest of the draws that score over `least`."""
    low, high = math.inf, -math.inf
    for at in range(len(drawn)):
        if scores[at] > least:
            low, high = min(low, drawn[at]), max(high, drawn[at])
    return low, high


@kernel
def _quantiles(drawn: Floats, weights: Floats, total: float, out: Floats) -> None:
    """Fill `out` from a histogram of the draws that count."""
    faint = 1e-8 * total
    low, high = _extremes(drawn, weights, faint)
    step, masses = max(high - low, 1e-12) / _BINS, np.zeros(_BINS)
    for at in range(len(weights)):
        if weights[at] > faint:
            masses[min(int((drawn[at] - low) / step), _BINS - 1)] += weights[at]
    cell, below = 0, 0.0
    for level in range(1, len(out) - 1):
        wanted = total * LEVELS[level]
        while below + masses[cell] < wanted:
            below += masses[cell]
            cell += 1
        out[level] = low + step * (cell + (wanted - below) / masses[cell])
    out[0], out[-1] = low, high


@hot
def _relative_median(quantiles: Floats) -> float:
    """The value of least expected relative error, which is the median weighted by 1 / value."""
    floor, left = quantiles[ONE_PING[0] // 2] + 1e-9, 0.0
    for level in range(len(quantiles) - 1):
        left += 0.5 / max(0.5 * (quantiles[level] + quantiles[level + 1]), floor)
    for level in range(len(quantiles) - 1):
        low, high = quantiles[level], quantiles[level + 1]
        weight = 1 / max(0.5 * (low + high), floor)
        if left <= weight:
            return float(low + (high - low) * left / weight)
        left -= weight
    return math.nan


@kernel
def summarise(prior: Prior, table: Floats, rule: tuple[int, float], out: Summary) -> float:
    """Fill `out` from the draws in `table`. Returns their least misfit.

    The interval is the shortest that holds 95%. That alone would often miss a source on a limit,
    such as the seabed or endfire, where the prior leaves little room. So it is stretched to hold
    each draw whose χ², with the prior's own, is within the `rule` of the least.
    """
    weights, fit = table[WEIGHT], np.empty(table.shape[1])
    total, misfit, best = 0.0, math.inf, -math.inf
    for at in range(len(weights)):
        fit[at] = -table[TOTAL_MISFIT, at] - table[STRAIN, at]
        total, best = total + weights[at], max(best, fit[at])
        misfit = min(misfit, table[TOTAL_MISFIT, at])
    if not 0 < total < math.inf:
        return math.inf

    (tails, allowance), on_seabed = rule, False
    steps = len(LEVELS) - 1 - tails
    for quantity in DEPTH, RANGE, BEARING:
        drawn, at, value = table[DRAWN + quantity], out.quantiles[quantity], out.values[quantity]
        _quantiles(drawn, weights, total, at)
        near, (least, most) = _NEAR * (at[-1] - at[0]), prior.limits[quantity]
        first = 0
        for level in range(1, tails + 1):
            if at[level + steps] - at[level] < at[first + steps] - at[first]:
                first = level
        if quantity == RANGE and on_seabed and first:  # there, range is an extreme too
            first = tails
        on_seabed = first == tails
        low, high = _extremes(drawn, fit, best - allowance)
        low, high = min(low, at[first]), max(high, at[first + steps])
        value[0] = at[len(at) // 2] if quantity == BEARING else _relative_median(at)
        value[1] = least if low - least < near else low
        value[2] = most if most - high < near else high
        at[0] = least if at[0] - least < near else at[0]
        at[-1] = most if most - at[-1] < near else at[-1]
    return misfit


def ranks(quantiles: Floats, values: Floats) -> Floats:
    """The probability below each of `values`, which has one for each row of `quantiles`."""
    rows = zip(values.ravel(), quantiles.reshape(-1, len(LEVELS)), strict=True)
    return np.reshape([np.interp(value, row, LEVELS) for value, row in rows], values.shape)
