"""The Toolbox's curves through a profile's points, and straight lines that follow them."""

from collections.abc import Callable

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError

NAMES = {"N": "linear in 1/c²", "S": "a cubic spline", "P": "a monotone cubic"}
MAX_POINTS = 200_000

Curve = Callable[[Floats], Floats]


def _monotone_slopes(depth: Floats, speed: Floats) -> Floats:
    """A spline's slopes, limited as Fritsch and Carlson (1980) do, so that it never overshoots."""
    from scipy.interpolate import CubicSpline, PchipInterpolator

    ends = PchipInterpolator(depth, speed)(depth[[0, -1]], 1)
    slopes = CubicSpline(depth, speed, bc_type=((1, ends[0]), (1, ends[1])))(depth, 1)
    chords = np.diff(speed) / np.diff(depth)
    sign = np.sign(chords[1:]) * (chords[1:] * chords[:-1] > 0)
    limit = 3 * np.minimum(np.abs(chords[1:]), np.abs(chords[:-1]))
    slopes[1:-1] = sign * np.clip(sign * slopes[1:-1], 0, limit)
    return np.asarray(slopes, dtype=float)


def _curve(depth: Floats, speed: Floats, letter: str) -> Curve:
    if letter == "N":
        return lambda z: np.interp(z, depth, speed**-2.0) ** -0.5
    from scipy.interpolate import CubicHermiteSpline, CubicSpline

    if letter == "S":
        return CubicSpline(depth, speed)
    return CubicHermiteSpline(depth, speed, _monotone_slopes(depth, speed))


def straighten(depth: Floats, speed: Floats, letter: str, error: float) -> tuple[Floats, Floats]:
    """Points whose straight lines stay within `error` (m/s) of the curve that `letter` names.

    The given points are kept. Those added lie a little off the curve, so that between any two
    given points the lines have the curve's own mean, and no error builds up in phase with range.
    """
    if letter not in NAMES or not np.ptp(speed):
        return depth, speed
    if (np.diff(depth) <= 0).any() or speed.min() <= 0:
        raise InputError(f"a profile that is {NAMES[letter]} needs distinct depths, and speeds")
    curve = _curve(depth, speed, letter)

    def sag(z: Floats) -> Floats:
        """How far the curve is from each chord's middle."""
        return curve((z[1:] + z[:-1]) / 2) - (curve(z[1:]) + curve(z[:-1])) / 2

    def divide(parts: np.ndarray) -> Floats:
        knots = np.append(0, np.cumsum(parts))
        return np.asarray(np.interp(np.arange(knots[-1] + 1), knots, depth))

    finest = np.abs(sag(divide(np.full(depth.size - 1, 16)))).reshape(-1, 16).max(axis=1)
    parts = np.maximum(np.ceil(16 * np.sqrt(finest / (0.7 * error))), 1).astype(int)
    if parts.sum() > MAX_POINTS:
        raise InputError(f"the profile, as {NAMES[letter]}, swings too wildly to follow")
    z = divide(parts)
    spread = sag(z) * np.repeat(parts / np.maximum(parts - 1, 1), parts)
    result = curve(z) + (np.append(spread, 0) + np.append(0, spread)) / 3
    result[np.append(0, np.cumsum(parts))] = speed
    return z, result
