"""Trilateration: where the ranges of one time meet, with no thought of the times around it."""

from collections.abc import Sequence

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.localize.tracking.ellipses import shifted
from seaduct.localize.tracking.flat import FlatRanges
from seaduct.localize.tracking.mirrors import Guide, open_ends, running_median, thinned
from seaduct.localize.tracking.ranges import Ranges
from seaduct.scenarios.readers.tracks.track import between

_BRIDGE = 120.0  # s; an array's ranges are joined across this gap, or three of its usual steps
_MEDIAN = 300.0  # s of ranges in a guide's running median
_BLIND = 600.0  # s with no fix, in which a ship may have changed sides
_RISE = 0.15  # of clearance: a common error lifts the dips too, and the median evens out the rest


def intersect(a: Complexes, b: Complexes, from_a: Floats, from_b: Floats, side: int) -> Complexes:
    """Where two circles meet: on side 0, left of the line from `a` to `b`, or on side 1.

    Along that line, of length d, it is x = (r_a² − r_b² + d²) / 2d, and across it √(r_a² − x²).
    Circles that don't meet give the point on the line that is midway between them.
    """
    length = np.abs(b - a)
    along = (from_a**2 - from_b**2 + length**2) / (2 * length)
    square = from_a**2 - along**2
    midway = (np.copysign(from_a, along) + length + np.copysign(from_b, along - length)) / 2
    across = (1 - 2 * side) * np.sqrt(square.clip(0))
    return np.asarray(a + (b - a) / length * (np.where(square > 0, along, midway) + 1j * across))


def modelled(
    arrays: Sequence[FlatRanges], array: Indices, power: Floats, places: Complexes
) -> tuple[Floats, Complexes]:
    """What each `array` would measure of a place (m), and the gradient of that.

    `power` is as in `Ranges`.
    """
    value, slope = np.zeros(len(places)), np.zeros(len(places), complex)
    for number, table in enumerate(arrays):
        rows = array == number
        offset = places[rows] - table.origin
        distance = np.abs(offset).clip(1e-3)
        ratio, tilt = table.ratio(places[rows])
        value[rows] = distance * ratio ** power[rows]
        slope[rows] = value[rows] * (offset / distance**2 + power[rows] * tilt / ratio)
    return value, slope


def at_times(
    ranges: Ranges, seconds: Floats, count: int, wanted: Floats, smooth: bool = False
) -> Floats:
    """The value, its power and its error (3, array, time) of each array at other times.

    They are NaN in an array's gaps. If `smooth`, the values first pass through a running median.
    """
    found = np.full((3, count, len(wanted)), np.nan)
    for array in np.unique(ranges.array):
        rows = ranges.array == array
        times, values = seconds[rows], ranges.value[rows]
        step = float(np.median(np.diff(times))) if len(times) > 1 else 0.0
        if smooth and len(times) > 4 and step < _BRIDGE:
            values = running_median(values, max(int(_MEDIAN / max(step, 1)), 5))
        for at, column in enumerate((values, ranges.power[rows], ranges.error[rows])):
            found[at, array] = between(times, column, wanted, max(_BRIDGE, 3 * step), step)
    return found


def guide(
    arrays: Sequence[FlatRanges], ranges: Ranges, seconds: Floats, spacing: float
) -> Guide | None:
    """Both mirror fixes of the two arrays that are farthest apart, at the times that have two."""
    times = seconds[thinned(seconds, spacing)]
    value, power, _ = at_times(ranges, seconds, len(arrays), times, smooth=True)
    origins = np.array([table.origin for table in arrays])
    pairs = np.array(np.triu_indices(len(arrays), 1))
    lengths = np.abs(origins[pairs[0]] - origins[pairs[1]])[:, None]
    lengths = lengths * np.isfinite(value[pairs]).all(axis=0)
    if not (rows := np.flatnonzero(lengths.any(axis=0))).size:
        return None
    pair = pairs[:, lengths.argmax(axis=0)[rows]]
    (a, b), value, power = origins[pair], value[pair, rows], power[pair, rows]
    places = np.zeros((2, len(rows)), complex)
    for side in 0, 1:
        true = value.copy()
        for _ in range(4):
            places[side] = intersect(a, b, true[0], true[1], side)
            for end in 0, 1:
                distance = np.abs(places[side] - origins[pair[end]]).clip(1e-3)
                measured = modelled(arrays, pair[end], power[end], places[side])[0]
                true[end] = value[end] * distance / measured
    distance = value.mean(axis=0)
    across = np.abs(((places - a) / (b - a)).imag * np.abs(b - a))
    clearance = across.mean(axis=0) / distance
    # Where an image lies on the line, it must still start on its own side of it.
    places += 0.02j * distance * (across < 1) * (b - a) / np.abs(b - a) * [[1], [-1]]
    breaks = np.r_[False, np.diff(pair).any(axis=0) | (np.diff(times[rows]) > _BLIND + spacing)]
    breaks |= open_ends(clearance)
    sd = 0.03 * distance / clearance.clip(0.15, 1)
    images = np.stack([places.real, places.imag], -1)
    return Guide(times[rows], images, sd, clearance, breaks, _RISE)


def trilaterate(
    arrays: Sequence[FlatRanges], measured: Floats, places: Complexes, bias: float
) -> tuple[Complexes, Floats, Floats]:
    """The fixes nearest `places` for ranges from `at_times`, their covariances, and their χ².

    Levenberg's steps minimise χ² at each time. The fix is NaN where fewer than two arrays heard.
    The covariances allow for a relative RMS error `bias` that is common to the ranges.
    """
    heard = np.isfinite(measured[0])
    value, power, error = np.where(heard, measured, np.array([1, 0, np.inf])[:, None, None])
    array = np.repeat(np.arange(len(arrays)), len(places))

    def linearised(places: Complexes) -> tuple[Floats, Floats, Floats, Floats]:
        model, slope = modelled(arrays, array, power.ravel(), np.tile(places, len(arrays)))
        misfit = (model.reshape(value.shape) / value - 1) / error
        slopes = np.stack([slope.real, slope.imag]).reshape(2, *value.shape) / (value * error)
        normal = np.einsum("iat,jat->tij", slopes, slopes) + 1e-12 * np.eye(2)
        gradient, pull = (np.einsum("iat,at->ti", slopes, by) for by in (misfit, bias / error))
        return normal, gradient, (misfit**2).sum(axis=0), pull

    damping = np.full(len(places), 1e-6)
    for _ in range(30):
        normal, gradient, misfit, _ = linearised(places)
        damped = normal + damping[:, None, None] * np.eye(2)
        trial = places - np.linalg.solve(damped, gradient[..., None])[..., 0] @ [1, 1j]
        better = linearised(trial)[2] < misfit
        places, damping = np.where(better, trial, places), damping * np.where(better, 0.2, 10)
    normal, _, misfit, pull = linearised(places)
    covariance = np.asarray(np.linalg.inv(normal), float)
    covariance += shifted((covariance @ pull[..., None])[..., 0])
    return np.where(heard.sum(axis=0) > 1, places, np.nan), covariance, misfit
