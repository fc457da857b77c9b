"""The iterated Gauss–Markov inversion of Skarsoulis and others, as their paper gives it.

The unknowns are m = (r₁, r₂, z, h₁, h₂, θ). The errors are linear, so they are too narrow far
away and near broadside, and its average takes the pings of a station as independent.
"""

import math
from collections.abc import Sequence

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import inline, kernel
from seaduct.acoustics.rays.earliest import pulse_times
from seaduct.generate.results import OK
from seaduct.localize.pair import fixes, posterior
from seaduct.localize.pair.algebra import add_row, eliminate, product, substitute
from seaduct.localize.pair.fixes import Fixes, interval
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ECHO_SCATTER,
    ECHOES,
    ERROR_1R1,
    ERROR_21,
    ERROR_DEPTH,
    TAU_1R1,
    TAU_2R2,
    TAU_21,
    surface_variance,
)
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import Picks, Station

TYPICAL_SPEED = 1500.0
RANGE_SD = 200.0
SHALLOW_DEPTH_SD, DEEP_DEPTH_SD, SHALLOW_WATER = 20.0, 50.0, 500.0
RELAXATION = 2.5
_ITERATIONS = 16
_HALVINGS = 5
_STARTS = 4
_CONVERGED, _UNLIT, _ADRIFT = 0.0, 1.0, 2.0
# Columns of a result: r₁, r₂ and z, their variances, the covariance of r₁ and r₂, and the outcome.
_VARIANCE, _COVARIANCE, _OUTCOME = 3, 6, 7


@inline
def _straight_guess(ping: Floats, speed: float, farthest: float, m: Floats) -> float:
    """Set `m` to the source for straight rays, and return its slant range R.

    An echo's extra path a, at a hydrophone of depth h, obeys 2 R a + a² = 4 z h.
    """
    a, lag, b = speed * ping[TAU_1R1], speed * ping[TAU_21], speed * ping[TAU_2R2]
    h1, h2 = ping[DEPTH_1], ping[DEPTH_2]
    slant = (h1 * b * (b + 2 * lag) - h2 * a * a) / (2 * (h2 * a - h1 * b))
    if not 0 < slant < farthest:  # noise and refraction can put the crossing past infinity
        slant = farthest
    z = max(a * (2 * slant + a) / (4 * h1), 1.0)
    m[0] = math.sqrt(max(slant**2 - (z - h1) ** 2, 1.0))
    m[1] = math.sqrt(max((slant + lag) ** 2 - (z - h2) ** 2, 1.0))
    m[2], m[3], m[4], m[5] = z, h1, h2, 0.0
    return float(slant)


@kernel
def delays_and_jacobian(column: Floats, m: Floats, roughness: float, out: Floats) -> bool:
    """Fill a row for each delay: its six derivatives in m, its value, and its variance from waves.

    Returns False in shadow.
    """
    for phone in range(2):
        direct, surface = pulse_times(column, m[5], m[2], m[3 + phone], m[phone])
        echo, sign = out[2 * phone], 2.0 * phone - 1
        echo[1 - phone] = echo[4 - phone] = 0.0
        if phone == 0:
            out[1, 2] = out[1, 5] = out[1, 6] = out[1, 7] = 0.0
        out[1, phone] = out[1, 3 + phone] = 0.0
        for k, at in enumerate((6, phone, 2, 3 + phone, 5)):
            echo[at] = surface[k] - direct[k]
            out[1, at] += sign * direct[k]
        echo[7] = surface_variance(roughness, surface[1], column[0, 1], 0.0)
    return not math.isnan(out[0, 6] + out[2, 6])


@inline
def _solve_step(ping: Floats, m: Floats, priors: Floats, rows: Floats, system: Floats) -> None:
    """Build and reduce the normal equations, with unit vectors for the covariance of r₁, r₂, z.

    The step is m̂ − m_L = (Jᵀ C_d⁻¹ J + C_P⁻¹)⁻¹ (Jᵀ C_d⁻¹ (d − d_L) + C_P⁻¹ (m_P − m_L)). The prior
    on the source is centred on the last step, and the others stay as measured.
    """
    for k in range(6):
        for j in range(10):
            system[k, j] = 1.0 if j == k + 7 else 0.0
        system[k, k] = 1 / priors[k] ** 2
    system[3, 6] = (ping[DEPTH_1] - m[3]) * system[3, 3]
    system[4, 6] = (ping[DEPTH_2] - m[4]) * system[4, 4]
    system[5, 6] = -m[5]
    for delay in range(3):
        row = rows[delay]
        row[6] = ping[delay] - row[6]
        waves = 0.0 if delay == TAU_21 else max(row[7], ping[ECHO_SCATTER] ** 2)
        add_row(system, row, 1 / (ping[ERROR_1R1 + delay] ** 2 + waves))
    eliminate(system)


@inline
def _iterate(
    column: Floats, ping: Floats, roughness: float, m: Floats, priors: Floats, result: Floats
) -> float:
    """Step from `m` while the source's priors widen, until neither changes the result.

    A step that lands in shadow is halved.
    """
    step, rows, system = np.zeros(6), np.zeros((3, 8)), np.zeros((6, 10))
    for iteration in range(_ITERATIONS):
        halvings = 0
        while not delays_and_jacobian(column, m, roughness, rows):
            halvings += 1
            if iteration == 0 or halvings > _HALVINGS:
                return _ADRIFT if iteration else _UNLIT
            for k in range(6):
                step[k] *= 0.5
                m[k] -= step[k]
        _solve_step(ping, m, priors, rows, system)
        substitute(system, step, 6)

        settled = product(system, 6, 6, 6) < 0.01
        for k in range(6):
            if k < 2 and m[k] + step[k] < 0:
                step[k], settled = -0.9 * m[k], False
            m[k] += step[k]
        for k in range(3):
            variance = product(system, 7 + k, 7 + k, 6)
            result[k], result[_VARIANCE + k] = m[k], variance
            settled &= step[k] ** 2 < 1e-4 * variance and variance < 0.002 * priors[k] ** 2
            priors[k] *= RELAXATION
        if settled:
            result[_COVARIANCE] = product(system, 7, 8, 6)
            return _CONVERGED
    return _ADRIFT


@kernel
def invert(
    column: Floats, pings: Floats, settings: tuple[float, float, float, float], out: Floats
) -> None:
    """Invert each ping. `settings` is the depth bias, roughness, first depth prior and top range.

    Refraction puts the straight-ray guess too far, often in shadow. So where it fails, the scheme
    starts again from nearer along the same line.
    """
    bias, roughness, depth_sd, farthest = settings
    m, priors = np.zeros(6), np.ones(6)
    for i in range(len(pings)):
        ping, result, reach = pings[i], out[i], farthest
        priors[3] = priors[4] = max(math.sqrt(bias**2 + ping[ERROR_DEPTH] ** 2), 1e-6)
        result[_OUTCOME] = _UNLIT
        for _ in range(_STARTS):
            reach = 0.4 * _straight_guess(ping, column[0, 1], reach, m)
            priors[0], priors[1], priors[2] = RANGE_SD, RANGE_SD, depth_sd
            outcome = _iterate(column, ping, roughness, m, priors, result)
            if outcome != _UNLIT:
                result[_OUTCOME] = outcome
            if outcome == _CONVERGED:
                break


def simple_bearing(tau_21: Floats, error: Floats, separation: Floats) -> tuple[Floats, Floats]:
    """The paper's φ = acos(c τ₂₁ / H) and its error c δτ / (H |sin φ|), in degrees."""
    return _angle(TYPICAL_SPEED * tau_21 / separation, TYPICAL_SPEED * error / separation)


def _angle(cosine: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """An angle and its linear error. At endfire, where that is infinite, it is √(2 sd)."""
    angle = np.arccos(cosine.clip(-1, 1))
    return np.degrees(angle), np.degrees(sd / np.maximum(np.sin(angle), np.sqrt(sd / 2)))


def _triangulated(out: Floats, h: Floats, h_sd: Floats) -> tuple[Floats, Floats]:
    """The bearing at which the circles of r₁ and r₂ meet, and its linear error, in degrees."""
    r1, r2 = out[:, 0], out[:, 1]
    cosine = (r2**2 - r1**2 - h**2) / (2 * r1 * h)
    by_1, by_2, by_h = -1 / h - cosine / r1, r2 / (r1 * h), -1 / r1 - cosine / h
    variance = by_1**2 * out[:, _VARIANCE] + by_2**2 * out[:, _VARIANCE + 1] + (by_h * h_sd) ** 2
    return _angle(cosine, np.sqrt(np.abs(variance + 2 * by_1 * by_2 * out[:, _COVARIANCE])))


def deep_column(model: Model) -> Floats:
    """The water for linear errors. The scheme knows no seabed, so it goes on below the bottom."""
    sea = model.bottomless_sea
    return sea.columns[: sea.starts[1]]


def _each(model: Model, picks: Picks) -> tuple[Floats, Floats, Fixes]:
    """Estimates and deviations (ping, 5): range, depth, bearing, rear range, plane-wave bearing."""
    result, pings = Fixes.empty(picks.status.copy()), picks.pings
    usable = result.status == OK
    echoes = np.isfinite(pings[:, ECHOES]).sum(axis=1)
    result.status[usable & (echoes == 0)] = fixes.NO_ECHO
    result.status[usable & (echoes == 1)] = fixes.ONE_ECHO
    rows = np.flatnonzero(usable & (echoes == 2))

    depth_sd = SHALLOW_DEPTH_SD if model.deepest < SHALLOW_WATER else DEEP_DEPTH_SD
    farthest = math.hypot(model.source.range.support[1], model.deepest)
    out = np.zeros((len(rows), _OUTCOME + 1))
    settings = (model.depth_bias, model.roughness, depth_sd, farthest)
    invert(deep_column(model), pings[rows], settings, out)
    result.status[rows[out[:, _OUTCOME] == _UNLIT]] = fixes.SHADOW
    result.status[rows[out[:, _OUTCOME] == _ADRIFT]] = fixes.NO_CONVERGENCE
    rows, out = rows[out[:, _OUTCOME] == _CONVERGED], out[out[:, _OUTCOME] == _CONVERGED]

    mean, sd = np.full((2, len(pings), 5), np.nan)
    h, h_sd = np.full((2, len(pings)), np.nan)
    h[usable], h_sd[usable] = model.separation(pings[usable, DEPTH_2] - pings[usable, DEPTH_1])
    mean[:, 4], sd[:, 4] = simple_bearing(pings[:, TAU_21], pings[:, ERROR_21], h)
    for at, k in (0, 0), (3, 1), (1, 2):
        mean[rows, at], sd[rows, at] = out[:, k], np.sqrt(out[:, _VARIANCE + k])
    mean[rows, 2], sd[rows, 2] = _triangulated(out, h[rows], h_sd[rows])
    sd[:, 2] = np.hypot(sd[:, 2], model.heading_error)
    return mean, sd, result


def solve(
    model: Model, picks: Picks, stations: Sequence[Station] | None, truth: Floats | None = None
) -> Fixes:
    """A fix for each ping, or each station's mean of them, with their mean covariance over N."""
    mean, sd, result = _each(model, picks)
    if stations is not None:
        each, result = result, Fixes.empty(np.array([s.status for s in stations], object))
        totals = np.zeros((3, len(stations), 5))
        for at, station in enumerate(stations):
            rows = station.rows
            found = np.isfinite(mean[rows])
            totals[:, at] = np.nansum([found, mean[rows], sd[rows] ** 2], axis=1)
            if rows.size and not found[:, 0].any():
                result.status[at] = each.status[rows[0]]
        count = np.where(totals[0] > 0, totals[0], np.nan)
        mean, sd = totals[1] / count, np.sqrt(totals[2]) / count
        result.extra["pings_used"] = totals[0, :, 0].astype(np.int64)

    no_ranges = np.isin(result.status, fixes.BEARING_ONLY)
    mean[no_ranges, 2], sd[no_ranges, 2] = mean[no_ranges, 4], sd[no_ranges, 4]
    values = interval(mean, sd, np.array([np.inf, np.inf, 180, np.inf, 180]))
    result.values = values[:, :3]
    if no_ranges.any():  # the formula ignores elevation, which the posterior's interval allows for
        rows = np.flatnonzero(no_ranges)
        groups = stations and [stations[row] for row in rows.tolist()]
        wider = posterior.solve(model, picks if groups else picks.take(rows), groups).values[:, 2]
        result.values[rows, 2] = fixes.holding(result.values[rows, 2], wider)
    for at, name in (3, "rear_range"), (4, "simple_bearing"):
        for end, suffix in enumerate(("", "_low", "_high")):
            result.extra[name + suffix] = values[:, at, end]
    if truth is not None:
        from scipy.special import ndtr

        result.ranks = ndtr((truth - mean[:, :3]) / sd[:, :3])
    return result
