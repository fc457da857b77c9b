"""Pings as a series in time: smooth trends through them, and how a source may move among them."""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ERROR_21,
    ERROR_DEPTH,
    TAU_1R1,
    TAU_2R2,
    TAU_21,
)

STEADY_TIME = 300.0  # s over which a source or a drifting boat keeps its velocity
_MAX_MOTIONS = 16
_NEIGHBOURS = 8
_SPIKE = 5.0  # standard deviations
_MAD = 1.4826  # a normal's deviation over its median absolute deviation


def _weights(offsets: Floats, degree: int) -> Floats:
    """Weights (..., point) that give a least-squares polynomial's value at offset zero."""
    scaled = offsets / np.maximum(np.abs(offsets).max(axis=-1, keepdims=True), 1e-9)
    powers = scaled[..., None] ** np.arange(degree + 1)
    normal = powers.mT @ powers + 1e-9 * np.diag(np.arange(degree + 1) > 0)
    return np.asarray(np.linalg.solve(normal, powers.mT)[..., 0, :])


def _neighbours(count: int) -> Indices:
    """For each point, the indices of the nearest others in order."""
    size = min(_NEIGHBOURS, count - 1)
    point = np.arange(count)[:, None]
    index = (point - size // 2).clip(0, count - 1 - size) + np.arange(size)
    return np.asarray(index + (index >= point))


def _surprises(seconds: Floats, values: Floats) -> Floats:
    """How far each value is from a parabola through its neighbours, scaled to one value's error."""
    others = _neighbours(len(values))
    weights = _weights(seconds[others] - seconds[:, None], 2 if len(values) > 5 else 1)
    residuals = values - (weights * values[others]).sum(axis=1)
    return np.asarray(residuals / np.sqrt(1 + (weights**2).sum(axis=1)))


def _robust_surprises(seconds: Floats, values: Floats) -> Floats:
    """How far each value is from its neighbours' repeated-median line, which spikes don't pull."""
    others = _neighbours(len(values))
    t, v = seconds[others] - seconds[:, None], values[others]
    mates = _neighbours(others.shape[1])
    run, rise = t[:, mates] - t[..., None], v[:, mates] - v[..., None]
    slopes = np.divide(rise, run, out=np.zeros_like(rise), where=run != 0)
    slope = np.median(np.median(slopes, axis=2), axis=1)
    return np.asarray(values - np.median(v - slope[:, None] * t, axis=1))


def spikes(seconds: Floats, values: Floats, error: Floats) -> Mask:
    """Which values stand out from their neighbours, by the stated `error` and by the scatter.

    A suspect is cleared if it lies on a smooth curve with the others, as the ends of a turn do.
    """
    if len(values) < 5:
        return np.zeros(len(values), bool)
    surprise = np.abs(_robust_surprises(seconds, values))
    limit = _SPIKE * np.maximum(1.2 * error, _MAD * np.median(surprise))
    suspect = np.asarray(surprise > limit)
    kept = np.flatnonzero(~suspect)
    if len(kept) >= 5:
        for at in np.flatnonzero(suspect):
            first = int(np.clip(kept.searchsorted(at) - 4, 0, max(len(kept) - _NEIGHBOURS, 0)))
            near = kept[first : first + _NEIGHBOURS]
            suspect[at] = (
                abs(values[at] - _weights(seconds[near] - seconds[at], 2) @ values[near])
                > limit[at]
            )
    return suspect


def scatter(seconds: Floats, values: Floats, stated: float) -> float:
    """The RMS error of `values`, from what is left when their trend and spikes are taken out.

    The `stated` error counts as two further values, and stands alone where there are under five.
    """
    known = np.isfinite(values) & np.isfinite(seconds)
    seconds, values = seconds[known], values[known]
    smooth = ~spikes(seconds, values, np.full(len(values), stated))
    if smooth.sum() < 5:
        return stated
    residuals = _surprises(seconds[smooth], values[smooth])
    return math.sqrt(((residuals**2).sum() + 2 * stated**2) / (len(residuals) + 2))


def ping_at_zero(seconds: Floats, pings: Floats) -> Floats:
    """A ping with no echoes at time zero, from a curve through the nearest on each side.

    Its errors are those of the curve, and grow with the scatter if that is more than stated.
    """
    first = int(seconds.searchsorted(0))
    near = slice(max(first - _NEIGHBOURS // 2, 0), first + _NEIGHBOURS // 2)
    seconds, pings = seconds[near], pings[near]
    degree = min(len(np.unique(seconds)) - 1, 2 if len(pings) > 4 else 1)
    weights = _weights(seconds, degree)
    ping = np.median(pings, axis=0)
    smoothed = [TAU_21, DEPTH_1, DEPTH_2]
    ping[smoothed], ping[[TAU_1R1, TAU_2R2]] = weights @ pings[:, smoothed], np.nan
    if len(pings) > 2:
        spread = math.sqrt(np.mean(_surprises(seconds, pings[:, TAU_21]) ** 2))
        if spread > 2 * ping[ERROR_21]:
            ping[ERROR_21] = spread
    ping[[ERROR_21, ERROR_DEPTH]] *= math.sqrt(weights @ weights)
    return np.asarray(ping)


def motion_modes(seconds: Floats) -> Floats:
    """Displacements (time, mode) from time zero, for a velocity component of unit RMS.

    The first mode is a steady velocity. The others let it wander with the correlation
    exp(−|t| / τ), where τ is `STEADY_TIME`: over the span T of `seconds`, the velocity
    cos(k π t / T) then has the variance 4 T τ / (T² + (k π τ)²).
    """
    start, span = seconds.min(), max(float(np.ptp(seconds)), 1e-9)
    order = np.arange(min(3 + int(span / 90), _MAX_MOTIONS))
    variance = 4 * span * STEADY_TIME / (span**2 + (order * math.pi * STEADY_TIME) ** 2)
    variance[0] = 1
    since = np.append(0.0, seconds)[:, None] - start
    travel = since * np.sinc(order * since / span)
    return np.asarray((travel[1:] - travel[0]) * np.sqrt(variance))
