"""Closed forms for a ray between two depths, in water whose speed is linear between nodes.

A ray keeps its turning speed v = c / cos(angle) = 1 / p. It is named here by a reference speed
`ref` and by s = sqrt(v² − ref²). With `ref` the highest speed that the ray passes, range is smooth
in s, and no digits are lost at grazing angles. At a node of speed c, s_c = sqrt(v² − c²).

Every path between two depths is made of three legs: from the upper depth to the ray's top, between
the depths, and from the lower depth to the ray's bottom. A `Family` counts how often each is run.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline, kernel

DEPTH, SPEED, SHAPE = 0, 1, 2
GRAZING = 1e-20  # the s that stands for zero
_SMALL = 0.02
_ONE = np.uint64(1)

# The highest node that a ray passes, the two ends (upper first), and the lowest node it passes.
Span = tuple[int, int, int, int]
# How often the upper, middle and lower legs are run.
Family = tuple[int, int, int]
# Range, its derivative in s, time, and the part of the range that lies in a turning layer.
Leg = tuple[float, float, float, float]
Legs = tuple[Leg, Leg, Leg]


@kernel
def place_ends(column: Floats, theta: float, upper: float, lower: float) -> tuple[Floats, int, int]:
    """Nodes of the profile c + θ g that include both depths, and the index of each.

    An end that lies on a step in speed takes the side that faces the other end. Both must be in
    the column.
    """
    has_upper, has_lower = False, upper == lower
    for k in range(len(column)):
        has_upper |= column[k, DEPTH] == upper
        has_lower |= column[k, DEPTH] == lower
    nodes = np.empty((3, len(column) + 2 - has_upper - has_lower)).T  # columns suit vector loads
    size, first, last = 0, -1, -1
    for k in range(len(column)):
        depth = column[k, DEPTH]
        for end in (upper, lower):
            if size > 0 and nodes[size - 1, DEPTH] < end < depth:
                part = (end - column[k - 1, DEPTH]) / (depth - column[k - 1, DEPTH])
                speed = column[k - 1, SPEED] + part * (column[k, SPEED] - column[k - 1, SPEED])
                shape = column[k - 1, SHAPE] + part * (column[k, SHAPE] - column[k - 1, SHAPE])
                nodes[size, DEPTH] = end
                nodes[size, SPEED] = speed + theta * shape
                nodes[size, SHAPE] = shape
                size += 1
        nodes[size, DEPTH] = depth
        nodes[size, SPEED] = column[k, SPEED] + theta * column[k, SHAPE]
        nodes[size, SHAPE] = column[k, SHAPE]
        size += 1
    for k in range(size):
        if nodes[k, DEPTH] <= upper:
            first = k
        if nodes[k, DEPTH] < lower:
            last = k
    last += 1
    if last < first:  # both ends on one step
        first = last = first if nodes[first, SPEED] > nodes[last, SPEED] else last
    return nodes, first, last


@inline
def rise(speed: float, ref: float, s: float) -> float:
    """sqrt(v² − speed²), which is v times the sine of the ray's angle at that speed."""
    return math.sqrt(s * s + abs(ref - speed) * (ref + speed))


@inline
def _atanh_series(x: float) -> float:
    """atanh(w) / w for x = w² up to `_SMALL`."""
    y = x * x
    return (1 + x / 3) + y * ((1 / 5 + x / 7) + y * ((1 / 9 + x / 11) + y * (1 / 13 + x / 15)))


@inline
def _atanh_ratio(w: float) -> float:
    """atanh(w) / w."""
    return math.atanh(w) / w if w * w > _SMALL else _atanh_series(w * w)


@inline
def _crossing(v: float, ca: float, cb: float, sa: float, sb: float) -> tuple[float, float, float]:
    """Range, −(dX/ds) / s and u, for each metre of a layer. Time is u atanh(w) / w, w = u Δc.

    X = (c_a + c_b) / (s_a + s_b), and u = v X / (v² − s_a s_b), written to hold for steep rays.
    """
    steep = v * v * (ca * ca + cb * cb) - ca * ca * cb * cb
    share = (ca + cb) / ((sa + sb) * sa * sb * steep)
    return share * steep * sa * sb, share * steep, share * sa * sb * v * (v * v + sa * sb)


@inline
def _turn(nodes: Floats, edge: int, beyond: int) -> float:
    """Metres per m/s in the layer past `edge` where a ray turns; zero at a boundary or a step."""
    if beyond < 0 or beyond >= len(nodes):
        return 0.0
    thickness = abs(nodes[beyond, DEPTH] - nodes[edge, DEPTH])
    return float(thickness / (nodes[beyond, SPEED] - nodes[edge, SPEED]))


@hot
def _leg(nodes: Floats, first: int, last: int, edge: int, beyond: int, ref: float, s: float) -> Leg:
    """Cross the layers from node `first` to node `last`, and turn between `edge` and `beyond`.

    The turning layer adds the range s_a / gradient.
    """
    v = math.sqrt(ref * ref + s * s)
    run = slope = time = bent = 0.0
    ca = nodes[first, SPEED]
    sa = rise(ca, ref, s)
    for k in range(np.uint64(first), np.uint64(last)):  # without branches, so that it vectorises
        cb = nodes[k + _ONE, SPEED]
        sb = rise(cb, ref, s)
        thickness = nodes[k + _ONE, DEPTH] - nodes[k, DEPTH]
        per_metre, shrink, u = _crossing(v, ca, cb, sa, sb)
        x = (u * (cb - ca)) ** 2
        run += thickness * per_metre
        slope -= thickness * shrink
        time += thickness * u * (_atanh_series(x) if x <= _SMALL else 0.0)
        bent += 0.0 if x <= _SMALL else 1.0
        ca, sa = cb, sb
    for k in range(first, last if bent else first):  # the few layers that the series left out
        ca, cb = nodes[k, SPEED], nodes[k + 1, SPEED]
        u = _crossing(v, ca, cb, rise(ca, ref, s), rise(cb, ref, s))[2]
        if (u * (cb - ca)) ** 2 > _SMALL:
            time += (nodes[k + 1, DEPTH] - nodes[k, DEPTH]) * math.atanh(u * (cb - ca)) / (cb - ca)
    turning = 0.0
    reach = _turn(nodes, edge, beyond)
    if reach > 0:
        sa = rise(nodes[edge, SPEED], ref, s)
        turning = sa * reach
        slope += reach / sa
        time += turning / v * _atanh_ratio(sa / v)
    return run + turning, slope * s, time, turning


@hot
def legs(nodes: Floats, span: Span, family: Family, ref: float, s: float) -> Legs:
    """The three legs of the ray (ref, s). Those that `family` doesn't run are left at zero."""
    top, upper, lower, low = span
    above = between = below = (0.0, 0.0, 0.0, 0.0)
    if family[0]:
        above = _leg(nodes, top, upper, top, top - 1, ref, s)
    if lower > upper:
        between = _leg(nodes, upper, lower, upper, len(nodes), ref, s)
    if family[2]:
        below = _leg(nodes, lower, low, low, low + 1, ref, s)
    return above, between, below


@inline
def total(parts: Legs, family: Family) -> Leg:
    """The sum of the legs, each as often as `family` runs it."""
    above, between, below = parts
    u, m, d = family
    return (
        u * above[0] + m * between[0] + d * below[0],
        u * above[1] + m * between[1] + d * below[1],
        u * above[2] + m * between[2] + d * below[2],
        u * above[3] + d * below[3],
    )


@inline
def make_family(cycles: int, kind: int) -> Family:
    """Whole cycles, plus a loop above the upper end (bit 0) and below the lower end (bit 1)."""
    return 2 * (cycles + (kind & 1)), 2 * cycles + 1, 2 * (cycles + (kind >> 1))


@inline
def widen(nodes: Floats, span: Span, ref: float) -> tuple[Span, float]:
    """The span of rays just steeper than turning speed `ref`, and the speed at which it changes."""
    top, upper, lower, low = span
    while top > 0 and nodes[top - 1, SPEED] <= ref:
        top -= 1
    while low < len(nodes) - 1 and nodes[low + 1, SPEED] <= ref:
        low += 1
    above = nodes[top - 1, SPEED] if top > 0 else math.inf
    below = nodes[low + 1, SPEED] if low < len(nodes) - 1 else math.inf
    return (top, upper, lower, low), min(above, below)


@inline
def fastest(nodes: Floats, first: int, last: int) -> float:
    """The highest speed from node `first` to node `last`."""
    speed = 0.0
    for k in range(first, last + 1):
        speed = max(speed, nodes[k, SPEED])
    return speed


@inline
def _shaped(
    thickness: float, v: float, ca: float, cb: float, sa: float, sb: float, ga: float, gb: float
) -> float:
    """∫ g / c² along the ray through one layer, in which the perturbation g is linear."""
    whole = v * (ca + cb) / (ca * cb * (sa * cb + sb * ca))
    centre = (2 * sa + sb) / (3 * (sa + sb))
    if ga != gb and abs(cb - ca) > 1e-6 * ca:
        u = _crossing(v, ca, cb, sa, sb)[2]
        centre = (u * _atanh_ratio(u * (cb - ca)) / whole - ca) / (cb - ca)
    return thickness * whole * (ga + (gb - ga) * centre)


@hot
def theta_slope(nodes: Floats, span: Span, family: Family, ref: float, s: float) -> float:
    """∂t/∂θ = −∫ g / c² along the ray, since by Fermat's principle the path's own shift is free."""
    top, upper, lower, low = span
    v = math.sqrt(ref * ref + s * s)
    result = 0.0
    first, last = top if family[0] else upper, low if family[2] else lower
    sa = rise(nodes[first, SPEED], ref, s)
    for k in range(first, last):
        count = family[0] if k < upper else family[1] if k < lower else family[2]
        ca, cb = nodes[k, SPEED], nodes[k + 1, SPEED]
        ga, gb = nodes[k, SHAPE], nodes[k + 1, SHAPE]
        sb = rise(cb, ref, s)
        if ga != 0 or gb != 0:
            thickness = nodes[k + 1, DEPTH] - nodes[k, DEPTH]
            result += count * _shaped(thickness, v, ca, cb, sa, sb, ga, gb)
        sa = sb
    for edge, beyond, count in ((top, top - 1, family[0]), (low, low + 1, family[2])):
        reach = _turn(nodes, edge, beyond) if count else 0.0
        if reach > 0:
            ca, ga = nodes[edge, SPEED], nodes[edge, SHAPE]
            sa = rise(ca, ref, s)
            gain = sa * sa / (v + ca)
            gb = ga + (nodes[beyond, SHAPE] - ga) * gain / (nodes[beyond, SPEED] - ca)
            result += count * _shaped(gain * reach, v, ca, v, sa, GRAZING, ga, gb)
    return -result


@inline
def spread(distance: float, slope: float, s: float, tangents: float, p: float) -> float:
    """1 / amplitude², which is R² in free space: r |dX/dp| tan(angle_a) tan(angle_b) p."""
    return distance * abs(slope) * tangents / (s * p * p)


@inline
def least_range(flat: Legs, steep: Legs, family: Family) -> float:
    """A bound under the range between two rays: crossed layers shorten, and turning ones grow."""
    at_steep = total(steep, family)
    return at_steep[0] - at_steep[3] + total(flat, family)[3]


@inline
def branch_gap(nodes: Floats, span: Span, ref: float) -> float:
    """The d² for which range has its nearest branch points at s = ±i d."""
    gap = ref * ref
    for k in range(span[0], span[3] + 1):
        if nodes[k, SPEED] < ref:
            gap = min(gap, (ref - nodes[k, SPEED]) * 2 * ref)
    return gap


@inline
def panel_start(
    base: Legs, steep: Legs, s: float, gap: float, share: float, farthest: float
) -> float:
    """Where a panel that ends at `s` starts, if it spans `share` of the way to a singularity.

    `base` and `steep` are the legs at zero and at `s`. Zero itself is singular if a leg grows
    without bound there (a layer of constant speed) or the cycle shrinks to nothing (an axis).
    """
    singular = total(steep, (1, 1, 1))[0] > 4 * total(base, (1, 1, 1))[0]
    for k in range(3):
        singular |= base[k][0] > 4 * steep[k][0] and steep[k][0] - steep[k][3] <= farthest
    start = s - share * math.sqrt(s * s + (0.0 if singular else gap))
    return start if start > 1e-12 else GRAZING
