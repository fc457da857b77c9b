"""Weighted draws of range, depth and bearing from one rung, under the scenario's exact prior."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import inline, kernel
from seaduct.localize.pair.laplace import (
    LAG,
    LAG_SD,
    LAG_SLOPE,
    LOG_SCALE,
    MISFIT,
    MU,
    MU_SD,
    XI,
)

RANGE, DEPTH, BEARING, LOG_WEIGHT, TOTAL_MISFIT = range(5)
DRAW_COLUMNS = 5
_WINDOW = 4.0  # standard deviations each way
_BINS = 1024


class Prior(NamedTuple):
    """Range (m), depth (m) and bearing (rad, 0 to π), one to a row.

    `limits` holds the least and the greatest value of each, and `log_density` equal cells between
    them. `heading_error` is in radians.
    """

    limits: Floats
    log_density: Floats
    heading_error: float


class Baseline(NamedTuple):
    """The hydrophones at the time of the fix: their depths and horizontal separation, in metres."""

    depth_1: float
    depth_2: float
    separation: float
    separation_sd: float


@inline
def _log_prior(prior: Prior, quantity: int, value: float) -> float:
    low, high, cells = prior.limits[quantity, 0], prior.limits[quantity, 1], prior.log_density
    cell = int((value - low) / (high - low) * cells.shape[1])
    return float(cells[quantity, min(max(cell, 0), cells.shape[1] - 1)])


@inline
def _window(mean: float, sd: float, low: float, high: float) -> tuple[float, float]:
    """The part of [low, high] that holds nearly all of a normal's mass there."""
    half = math.sqrt((min(max(mean, low), high) - mean) ** 2 + (_WINDOW * sd) ** 2)
    return max(mean - half, low), min(mean + half, high)


@kernel
def mu_limits(prior: Prior, focus: float, xi: float) -> tuple[float, float]:
    """The values of μ at which the ellipse ξ enters and leaves the prior's ranges and depths."""
    width, height, limits = focus * math.sinh(xi), focus * math.cosh(xi), prior.limits
    low = max(limits[DEPTH, 0] / height, math.sqrt(max(1 - (limits[RANGE, 1] / width) ** 2, 0.0)))
    high = min(limits[DEPTH, 1] / height, math.sqrt(max(1 - (limits[RANGE, 0] / width) ** 2, 0.0)))
    return low, max(high, low)


@kernel
def draw_bearing(
    prior: Prior, base: Baseline, lag: float, lag_sd: float, point: Floats, out: Floats
) -> None:
    """Add a bearing to the range and depth in `out`, and add to its weight and its misfit.

    With the separation H, the rear range obeys (r₂² − r²) / 2 = H² / 2 + r H cos φ. The lag gives
    the left side, and H is integrated out as a normal. `point[2]` places φ among the values that
    fit, and `point[3]` is the heading's error in standard deviations.
    """
    r, z, h = out[RANGE], out[DEPTH], base.separation
    rear = math.sqrt(r * r + (z - base.depth_1) ** 2) + lag
    excess = 0.5 * (rear * abs(rear) - (z - base.depth_2) ** 2 - r * r - h * h)
    rear = max(abs(rear), lag_sd)
    noise, lever = (rear * lag_sd) ** 2 + 0.5 * base.separation_sd**4, max(r * h, 1e-9)

    turn = prior.heading_error * point[3]
    first, last = prior.limits[BEARING, 0], prior.limits[BEARING, 1]
    least = math.cos(min(max(last - turn, 1e-4), math.pi)) if last < math.pi else -1.0
    most = math.cos(min(max(first - turn, 0.0), math.pi - 1e-4)) if first > 0 else 1.0
    low = high = min(max(excess / lever, least), most)
    for _ in range(2):  # the separation's error grows toward endfire
        arm = max(abs(h + r * low), abs(h + r * high))
        sd = math.sqrt(noise + (base.separation_sd * arm) ** 2)
        low, high = _window(excess / lever, sd / lever, least, most)
    start = math.acos(high)
    width = math.acos(low) - start
    bearing = start + width * point[2]
    along = r * math.cos(bearing)
    variance = noise + (base.separation_sd * (h + along)) ** 2
    misfit = (excess - along * h) ** 2 / variance

    bearing = math.pi - abs(math.pi - abs(bearing + turn))
    out[BEARING] = min(max(bearing, first), last)
    out[TOTAL_MISFIT] += misfit
    out[LOG_WEIGHT] += _log_prior(prior, BEARING, bearing) - 0.5 * misfit
    out[LOG_WEIGHT] += math.log(max(width, 1e-30) * rear / math.sqrt(variance))


@kernel
def draw(prior: Prior, base: Baseline, rung: Floats, point: Floats, out: Floats) -> None:
    """Fill `out` with a draw whose mean weight, over uniform `point`s, is the density in ξ.

    `point[1]` places the angle η = acos μ. The map is conformal, so
    dr dz = h² (sinh² ξ + sin² η) dξ dη.
    """
    focus = base.depth_1
    low, high = _window(rung[MU], rung[MU_SD], *mu_limits(prior, focus, rung[XI]))
    start = math.acos(high)
    width = math.acos(low) - start
    mu = math.cos(start + width * point[1])
    across, sine = math.sinh(rung[XI]), math.sqrt(1 - mu * mu)
    out[RANGE], out[DEPTH] = focus * across * sine, focus * math.sqrt(1 + across**2) * mu
    out[TOTAL_MISFIT] = rung[MISFIT] + ((mu - rung[MU]) / rung[MU_SD]) ** 2
    out[LOG_WEIGHT] = (
        rung[LOG_SCALE]
        - 0.5 * out[TOTAL_MISFIT]
        + _log_prior(prior, RANGE, out[RANGE])
        + _log_prior(prior, DEPTH, out[DEPTH])
        + math.log(max(width, 1e-30) * (across**2 + sine**2))
    )
    lag = rung[LAG] + rung[LAG_SLOPE] * (mu - rung[MU])
    draw_bearing(prior, base, lag, rung[LAG_SD], point, out)


@kernel
def summarise(prior: Prior, draws: Floats, quantiles: Floats) -> float:
    """Fill (quantity, level) at equal steps of probability from 0 to 1. Returns the least misfit.

    An extreme that comes close to a limit of the prior is put on it, so that an interval can reach
    the seabed or endfire.
    """
    top, misfit = -math.inf, math.inf
    for row in draws:
        top, misfit = max(top, row[LOG_WEIGHT]), min(misfit, row[TOTAL_MISFIT])
    if not top > -math.inf:
        return math.inf
    weights, total = np.zeros(len(draws)), 0.0
    for i in range(len(draws)):
        if draws[i, LOG_WEIGHT] > top - 12:
            weights[i] = math.exp(draws[i, LOG_WEIGHT] - top)
            total += weights[i]

    levels = quantiles.shape[1] - 1
    for quantity in range(3):
        low, high = math.inf, -math.inf
        for i in range(len(draws)):
            if weights[i]:
                low, high = min(low, draws[i, quantity]), max(high, draws[i, quantity])
        step, masses = max(high - low, 1e-12) / _BINS, np.zeros(_BINS)
        for i in range(len(draws)):
            if weights[i]:
                masses[min(int((draws[i, quantity] - low) / step), _BINS - 1)] += weights[i]
        cell, below = 0, 0.0
        for level in range(1, levels):
            wanted = total * level / levels
            while below + masses[cell] < wanted:
                below += masses[cell]
                cell += 1
            quantiles[quantity, level] = low + step * (cell + (wanted - below) / masses[cell])
        least, most = prior.limits[quantity, 0], prior.limits[quantity, 1]
        near = 0.02 * (high - low)
        quantiles[quantity, 0] = least if low - least < near else low
        quantiles[quantity, levels] = most if most - high < near else high
    return misfit
