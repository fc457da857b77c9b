"""Times at closely spaced ranges, interpolated between a few rays of one family.

A ray gives its time t, and also ∂t/∂r = p and ∂p/∂r. Two rays so fix a quintic for t², which is
nearly quadratic in range. A third ray between them checks it, and then halves its span.
"""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.rays.legs import Family, Span, legs, total

WORTHWHILE = 6  # the fewest ranges for which a leap saves rays
_MISS = 1e-9  # s: the most by which the quintic may miss the third ray

# A ray's s, its range and the derivative of that in s; then t² and its two derivatives in range.
Knot = tuple[float, float, float, float, float, float]
Quintic = tuple[float, float, float, float, float, float]


@inline
def aim(run: float, slope: float, target: float) -> float:
    """Newton's step in s toward a range. It runs on 1 / range, which is nearly linear in s."""
    return run / target * (target - run) / slope


@hot
def _knot(nodes: Floats, span: Span, family: Family, ref: float, s: float) -> Knot:
    run, slope, time, _ = total(legs(nodes, span, family, ref, s), family)
    p = 1 / math.sqrt(ref * ref + s * s)
    return s, run, slope, time * time, 2 * time * p, 2 * p * p * (1 - time * p * s / slope)


@inline
def _quintic(a: Knot, b: Knot) -> Quintic:
    """The coefficients of t² in the share of the way from `a` to `b`."""
    width = b[1] - a[1]
    linear, quadratic = a[4] * width, 0.5 * a[5] * width * width
    value = b[3] - a[3] - linear - quadratic
    slope = b[4] * width - linear - 2 * quadratic
    curve = 0.5 * b[5] * width * width - quadratic
    cubic, quintic = 10 * value - 4 * slope + curve, 6 * value - 3 * slope + curve
    return a[3], linear, quadratic, cubic, value - cubic - quintic, quintic


@inline
def _value(c: Quintic, x: float) -> float:
    return c[0] + x * (c[1] + x * (c[2] + x * (c[3] + x * (c[4] + x * c[5]))))


@inline
def _miss(a: Knot, middle: Knot, b: Knot) -> float:
    """The error in seconds at `middle`. That of the slope counts too, lest it vanish by chance."""
    c, x = _quintic(a, b), (middle[1] - a[1]) / (b[1] - a[1])
    slope = c[1] + x * (2 * c[2] + x * (3 * c[3] + x * (4 * c[4] + x * 5 * c[5])))
    error = abs(_value(c, x) - middle[3]) + 0.25 * abs(slope - middle[4] * (b[1] - a[1]))
    return error / (2 * math.sqrt(middle[3]) * (4 * x * (1 - x)) ** 3) if 0 < x < 1 else math.inf


@hot
def _fill(a: Knot, b: Knot, ranges: Floats, times: Floats, row: int) -> int:
    c, scale = _quintic(a, b), 1 / (b[1] - a[1])
    while row < ranges.size and ranges[row] <= b[1]:
        times[row] = min(times[row], math.sqrt(_value(c, (ranges[row] - a[1]) * scale)))
        row += 1
    return row


@hot
def leap(
    nodes: Floats,
    span: Span,
    family: Family,
    ref: float,
    start: float,
    end: float,
    ranges: Floats,
    times: Floats,
) -> tuple[int, float, float, float]:
    """Lower `times` to this family's, for as many of the rising `ranges` as is worth while.

    Range grows from s = `start` to s = `end`. Returns how many ranges were done, and the s, the
    range and the slope of the last ray.
    """
    a, row = _knot(nodes, span, family, ref, start), 0
    if not a[1] <= ranges[0]:
        return row, a[0], a[1], a[2]
    width = max(a[1], ranges[WORTHWHILE - 1] - a[1])
    while row < ranges.size:
        # The aim is rough, so it passes the last range by a little.
        width = min(width, 1.05 * (ranges[-1] - a[1]))
        if ranges[min(row + WORTHWHILE // 2, ranges.size) - 1] > a[1] + width:
            break
        s = a[0] + aim(a[1], a[2], a[1] + width)
        if not (s - a[0]) * (end - s) > 0:
            s = a[0] + 0.9 * (end - a[0])
        b = _knot(nodes, span, family, ref, s)
        if not b[1] > ranges[row]:
            break
        half = a[0] + (s - a[0]) * b[1] / (a[1] + b[1])
        middle = _knot(nodes, span, family, ref, half)
        miss = _miss(a, middle, b)
        width = min(width, b[1] - a[1])
        if miss < _MISS:
            row = _fill(middle, b, ranges, times, _fill(a, middle, ranges, times, row))
            a = b
        width *= 0.8 * (_MISS / max(miss, 1e-3 * _MISS)) ** (1 / 6) if miss < 1e-6 else 0.3
    return row, a[0], a[1], a[2]
