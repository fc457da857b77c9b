"""Weighted draws of range, depth and bearing from rungs, under the scenario's exact prior.

Draws are the columns of a table, and are made eight at a time. An angle α is held as
t = tan((π/2 − α) / 2), so that cos α = 2t / (1 + t²) and no draw needs trigonometry.
"""

import math
from typing import NamedTuple

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.lanemath import larger, peak, real_exp, travel
from seaduct.acoustics.simd import WIDTH, Lanes, join, lane, load, root, size, spread, store, where
from seaduct.localize.pair.laplace import (
    LAG,
    LAG_SD,
    LAG_SLOPE,
    LOG_SCALE,
    MISFIT,
    MU,
    MU_SD,
    RUNG_COLUMNS,
    XI,
)

RANGE, DEPTH, BEARING = range(3)
# A table's first rows are the rung of each draw. The draw follows, with its weight, the χ² of the
# picks, and that of the heading's error and of any normal prior.
DRAWN = RUNG_COLUMNS
WEIGHT, TOTAL_MISFIT, STRAIN, TABLE_ROWS = range(DRAWN + 3, DRAWN + 7)
# The rows of `points`: numbers spread evenly from 0 to 1, but for the last, which is a unit normal.
ALONG, FOR_ELEVATION, FOR_BEARING, FOR_HEADING = range(4)
_WINDOW = 4.0  # standard deviations each way


class Prior(NamedTuple):
    """Range (m), depth (m) and bearing (rad, 0 to π), one to a row.

    `limits` holds the least and the greatest value of each, and `density` equal cells between
    them. `strain` is each cell's χ² if the prior is a normal, and else 0.
    `heading_error` is in radians.
    """

    limits: Floats
    density: Floats
    strain: Floats
    heading_error: float


class Baseline(NamedTuple):
    """The hydrophones at the time of the fix: their depths and horizontal separation, in metres."""

    depth_1: float
    depth_2: float
    separation: float
    separation_sd: float


@inline
def _get(table: Floats, row: int, at: int) -> Lanes:
    return load(table, row * table.shape[1] + at)


@inline
def _put(table: Floats, row: int, at: int, value: Lanes) -> None:
    store(table, row * table.shape[1] + at, value)


@inline
def _clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return where(value > high, high, larger(value, low))


@inline
def _window(mean: Lanes, variance: Lanes, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """The part of [low, high] that holds nearly all of a normal's mass there."""
    miss = _clip(mean, low, high) - mean
    half = root(miss * miss + _WINDOW**2 * variance)
    return _clip(mean - half, low, high), _clip(mean + half, low, high)


@inline
def _tangent(cosine: Lanes) -> Lanes:
    return cosine / (1 + root(size(1 - cosine * cosine)))


@inline
def _angle(t: Lanes) -> Lanes:
    """α, from the series for the arctangent of a quarter of π/2 − α."""
    u, series = t / (1 + root(1 + t * t)), spread(0.0)
    for power in range(15, 0, -2):
        series = 1 / power - u * u * series
    return math.pi / 2 - 4 * u * series


@inline
def _place(mean: Lanes, low: Lanes, high: Lanes, point: Lanes) -> tuple[Lanes, Lanes]:
    """The t of an angle whose cosine is from `low` to `high`, and the radians that it stands for.

    Even `point`s are crowded toward the cosine `mean`, about as a normal is within its window.
    """
    first, width = _tangent(low), larger(_tangent(high) - _tangent(low), 1e-30)
    centre = _clip(_tangent(_clip(mean, low, high)) - first, 0.0, width)
    offset = point * width - centre
    share = offset / where(offset > 0.0, width - centre, centre + 1e-40)
    bend = share * share * (share * share)
    t = first + centre + offset * (0.4 + 0.6 * bend)
    return t, 2 * width * (0.4 + 3 * bend) / (1 + t * t)


@inline
def _ellipse(prior: Prior, focus: float, xi: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The half-axes of the ellipse ξ, and the μ at which it enters and leaves the prior."""
    growth, limits = real_exp(xi), prior.limits
    width, height = 0.5 * focus * (growth - 1 / growth), 0.5 * focus * (growth + 1 / growth)
    near, far = limits[RANGE, 0] / width, limits[RANGE, 1] / width
    low = larger(limits[DEPTH, 0] / height, root(larger(1 - far * far, 0.0)))
    high = _clip(limits[DEPTH, 1] / height, 0.0, root(larger(1 - near * near, 0.0)))
    return width, height, low, larger(high, low)


@hot
def mu_limits(prior: Prior, focus: float, xi: float) -> tuple[float, float]:
    """The values of μ at which the ellipse ξ enters and leaves the prior's ranges and depths."""
    _, _, low, high = _ellipse(prior, focus, spread(xi))
    return lane(low, 0), lane(high, 0)


@hot
def _draw_places(prior: Prior, focus: float, points: Floats, table: Floats) -> None:
    """Draw a range and a depth from each rung, and move its lag to that place.

    The angle is η = acos μ. The map is conformal, so dr dz = h² (sinh² ξ + sin² η) dξ dη.
    """
    for at in range(0, table.shape[1], WIDTH):
        width, height, low, high = _ellipse(prior, focus, _get(table, XI, at))
        mean, sd = _get(table, MU, at), _get(table, MU_SD, at)
        low, high = _window(mean, sd * sd, low, high)
        t, radians = _place(mean, low, high, _get(points, FOR_ELEVATION, at))
        mu, sine = 2 * t / (1 + t * t), (1 - t * t) / (1 + t * t)
        miss = (mu - mean) / sd
        _put(table, DRAWN + RANGE, at, width * sine)
        _put(table, DRAWN + DEPTH, at, height * mu)
        _put(table, WEIGHT, at, radians * (width * width + focus**2 * sine * sine))
        _put(table, TOTAL_MISFIT, at, _get(table, MISFIT, at) + miss * miss)
        _put(table, LAG, at, _get(table, LAG, at) + _get(table, LAG_SLOPE, at) * (mu - mean))


@hot
def draw_bearings(prior: Prior, base: Baseline, points: Floats, table: Floats) -> None:
    """Add a bearing to each range and depth, and add to its weight and its misfit.

    With the separation H, the rear range obeys (r₂² − r²) / 2 = H² / 2 + r H cos φ. The lag gives
    the left side, and H is integrated out as a normal.
    """
    h, spare = base.separation, base.separation_sd**2
    first, last = prior.limits[BEARING, 0], prior.limits[BEARING, 1]
    for at in range(0, table.shape[1], WIDTH):
        r, z = _get(table, DRAWN + RANGE, at), _get(table, DRAWN + DEPTH, at)
        under_1, under_2, lag_sd = z - base.depth_1, z - base.depth_2, _get(table, LAG_SD, at)
        rear = root(r * r + under_1 * under_1) + _get(table, LAG, at)
        excess = 0.5 * (rear * size(rear) - under_2 * under_2 - r * r - h * h)
        rear = larger(size(rear), lag_sd)
        noise, scale = rear * rear * lag_sd * lag_sd + 0.5 * spare**2, 1 / larger(r * h, 1e-9)

        swing = _get(points, FOR_HEADING, at) * (prior.heading_error > 0)
        turn = prior.heading_error * swing
        least, most = spread(-1.0), spread(1.0)
        if last < math.pi:
            least = travel(join(_clip(last - turn, 1e-4, math.pi), 0.0)).real
        if first > 0:
            most = travel(join(_clip(first - turn, 0.0, math.pi - 1e-4), 0.0)).real
        low = high = _clip(excess * scale, least, most)
        for _ in range(2):  # the separation's error grows toward endfire
            arm = larger(size(h + r * low), size(h + r * high))
            variance = (noise + spare * arm * arm) * scale * scale
            low, high = _window(excess * scale, variance, least, most)
        t, radians = _place(excess * scale, low, high, _get(points, FOR_BEARING, at))
        along = r * 2 * t / (1 + t * t)
        sharpness = 1 / root(noise + spare * (h + along) * (h + along))
        miss = (excess - along * h) * sharpness

        bearing = math.pi - size(math.pi - size(_angle(t) + turn))
        _put(table, DRAWN + BEARING, at, _clip(bearing, first, last))
        _put(table, TOTAL_MISFIT, at, _get(table, TOTAL_MISFIT, at) + miss * miss)
        _put(table, STRAIN, at, swing * swing)
        _put(table, WEIGHT, at, _get(table, WEIGHT, at) * radians * rear * sharpness)


@hot
def weigh(prior: Prior, first: int, table: Floats) -> float:
    """Apply the likelihood, and the priors from the quantity `first` on, to the weights.

    Returns the log of the unit that they are then in.
    """
    cells = prior.density.shape[1]
    for quantity in range(first, 3):
        low, high = prior.limits[quantity, 0], prior.limits[quantity, 1]
        for at in range(table.shape[1]):
            cell = int((table[DRAWN + quantity, at] - low) * (cells / (high - low)))
            cell = min(max(cell, 0), cells - 1)
            table[WEIGHT, at] *= prior.density[quantity, cell]
            table[STRAIN, at] += prior.strain[quantity, cell]
    tops = spread(-math.inf)
    for at in range(0, table.shape[1], WIDTH):
        tops = larger(_get(table, LOG_SCALE, at) - 0.5 * _get(table, TOTAL_MISFIT, at), tops)
    top = peak(tops)
    for at in range(0, table.shape[1], WIDTH):
        exponent = _get(table, LOG_SCALE, at) - 0.5 * _get(table, TOTAL_MISFIT, at) - top
        _put(table, WEIGHT, at, larger(_get(table, WEIGHT, at) * real_exp(exponent), 0.0))
    return top


@hot
def draw(prior: Prior, base: Baseline, points: Floats, table: Floats) -> float:
    """Make a draw from each rung of `table`, whose mean weight is the density in ξ.

    Returns the log of the weights' unit.
    """
    _draw_places(prior, base.depth_1, points, table)
    draw_bearings(prior, base, points, table)
    return weigh(prior, RANGE, table)
