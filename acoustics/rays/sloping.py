"""Every eigenray over a seabed that isn't level.

A fan is traced in all directions. Two neighbouring rays that met the same facets bound a tube, and
a receiver inside it gets a ray by interpolation. Near a receiver, a tube is halved until its sides
have the same history and it maps launch angle to depth almost linearly.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays import tracing as ray_
from seaduct.acoustics.rays.found import Limits, bounce_loss, most_bounces, most_cycles
from seaduct.acoustics.rays.legs import DEPTH, place_ends
from seaduct.acoustics.rays.tracing import (
    COS,
    ELAPSED,
    FOCI,
    SIN,
    C,
    Q,
    X,
    Z,
    advance,
    cross,
    exit_at,
    facet_slope,
    first_from,
    launch,
    next_edge,
    on_axis,
)

Tube = tuple[float, float]  # the launch angles of its two sides
# The speed for which reflection is tabulated, the loss at which a ray is dropped, the window of
# range in which it is followed, and the most bounces.
Bounds = tuple[float, float, float, float, float]

# A crossing of a receiver's range is the ray's state up to FOCI, and then these.
_SURFACES, _BOTTOMS, _HISTORY = range(FOCI + 1, FOCI + 4)
_PASSES = 3  # outward, back from a slope, and outward again
_HALVINGS = 24
_TIME_ERROR = 3e-8  # s, of the trapezoid rule across a tube
_ON_AXIS = 2e-4  # radians: flatter rays from an axis wind too tightly to follow


@hot
def _trace(
    nodes: Floats,
    line: Floats,
    source: int,
    angle: float,
    ranges: Floats,
    wanted: Mask,
    angles: Floats,
    bounds: Bounds,
    ray: Floats,
    crossings: Floats,
    hits: Floats,
) -> None:
    """Record crossings[pass, range] where `wanted`, and the sine and contrast of each bounce."""
    reference, most_loss, behind, ahead, bounces = bounds
    last_pass, last_range = 0, 0.0
    for passed in range(_PASSES):
        for i in range(len(ranges)):
            if wanted[passed, i]:
                crossings[passed, i, _HISTORY] = -1
                last_pass, last_range = passed, ranges[i, 0]
    if abs(math.sin(angle)) < _ON_AXIS and on_axis(nodes, source):
        return
    launch(nodes, line, source, 0.0, math.cos(angle), math.sin(angle) or 1e-15, ray)
    passed, i = (0, 0) if ray[COS] > 0 else (1, -1)
    surfaces = bottoms = history = 0
    loss, most_foci = 0.0, 2 * most_cycles(ahead)
    for _ in range(ray_.MAX_ARCS):
        u, edge = next_edge(nodes, line, ray)
        way = 1 - 2 * (passed & 1)
        while 0 <= i < len(ranges):
            at = exit_at(ray, way, 0.0, way * (ranges[i, 0] - ray[X]))
            if at > u:
                break
            if wanted[passed, i]:
                advance(ray, at, crossings[passed, i])
                crossings[passed, i, _SURFACES], crossings[passed, i, _BOTTOMS] = surfaces, bottoms
                crossings[passed, i, _HISTORY] = history
            i += way
        advance(ray, u, ray)
        cross(nodes, line, ray, edge)
        if edge == ray_.SEA_SURFACE:
            surfaces += 1
            history = (history * 1_000_003 + 1) & (2**52 - 1)
        elif edge == ray_.SEABED:
            facet = int(ray[ray_.FACET])
            slope = facet_slope(line, facet)
            sine = abs(ray[SIN] - slope * ray[COS]) / math.sqrt(1 + slope * slope)
            ratio = min(reference / ray[C], 1.0)
            tabled = math.sqrt(1 - ratio * ratio + (ratio * sine) ** 2)
            hits[bottoms, 0] = tabled
            hits[bottoms, 1] = (ratio * sine - tabled) / (ratio * sine + tabled + 1e-300)
            loss += min(bounce_loss(angles, sine), bounce_loss(angles, tabled))
            bottoms += 1
            history = (history * 1_000_003 + 2 + facet) & (2**52 - 1)
            if ray[COS] * way < 0:
                passed, i = passed + 1, i - way
        if (
            loss > most_loss
            or bottoms + surfaces > bounces
            or max(bottoms, surfaces) >= most_bounces(ahead, nodes[-1, DEPTH])
            or ray[FOCI] > most_foci
            or not behind <= ray[X] <= ahead
            or passed > last_pass
            or (passed == last_pass and ray[COS] > 0 and ray[X] > last_range)
        ):
            return


@inline
def _near(crossing: Floats, width: float, depths: Floats) -> bool:
    """Whether a receiver may be in a tube of `width` radians that has this ray as one side."""
    if crossing[_HISTORY] < 0:
        return False
    after = first_from(depths, crossing[Z])
    for j in range(max(after - 1, 0), min(after + 1, len(depths))):
        apart = abs(depths[j, 0] - crossing[Z])
        if apart * abs(crossing[COS]) < 2 * width * (abs(crossing[Q]) + apart):
            return True
    return False


@inline
def _between(a: Floats, b: Floats, quantity: int, part: float) -> float:
    return float(a[quantity] + part * (b[quantity] - a[quantity]))


@hot
def _list_ray(a: Floats, b: Floats, receiver: Floats, tube: Tube, out: Floats) -> None:
    """Fill a row for the ray to a receiver that lies between two crossings."""
    depth, speed = receiver[0], receiver[2]
    height = b[Z] - a[Z]
    part, width = (depth - a[Z]) / height, tube[1] - tube[0]
    chord = b[ELAPSED] - a[ELAPSED]
    lean_a, lean_b = height * a[SIN] / a[C] - chord, height * b[SIN] / b[C] - chord
    bow = part * (1 - part) * (lean_a * (1 - part) - lean_b * part)
    out[row.TIME] = a[ELAPSED] + part * chord + bow
    rate_a, rate_b = a[Q] / a[COS] * width / height, b[Q] / b[COS] * width / height
    if abs(rate_a - 1) + abs(rate_b - 1) < 0.5:
        part += 0.5 * part * (1 - part) * (rate_b - rate_a)
        across = _between(a, b, Q, part)
    else:  # the tube was left unresolved, so its own width says how thinly its energy is spread
        across = height * _between(a, b, COS, part) / width
    # Snell's law gives the angle, which stays right if the profile has a corner inside the tube.
    cos = speed * ((1 - part) * a[COS] / a[C] + part * b[COS] / b[C])
    sin = _between(a, b, SIN, part)
    if abs(sin) > 0.01:
        sin = math.copysign(math.sqrt(max(1 - cos * cos, 0.0)), sin)
    out[row.LAUNCH], out[row.ARRIVAL] = tube[0] + part * width, math.atan2(sin, cos)
    out[row.SPREAD] = abs(across) * _between(a, b, ray_.SWEEP, part) / speed
    out[row.LENGTH] = _between(a, b, ray_.PATH, part)
    out[row.MEAN_DEPTH] = _between(a, b, ray_.MOMENT, part) / out[row.LENGTH]
    out[row.CAUSTICS] = a[FOCI] if a[Q] / a[COS] * height > 0 else b[FOCI]
    out[row.SURFACES], out[row.BOTTOMS], out[row.GRAZING] = a[_SURFACES], a[_BOTTOMS], part


@hot
def _examine(
    left: Floats,
    right: Floats,
    tube: Tube,
    ranges: Floats,
    receivers: Floats,
    wanted: Mask,
    again: Mask,
    last: bool,
    bottom: float,
    found: Floats,
    count: int,
    first_hit: int,
) -> tuple[int, int, bool]:
    """List the rays in one tube, and mark in `again` the crossings that need it halved.

    Returns the new count of rays, the most bounces of any that were listed, and whether to halve.
    """
    width = tube[1] - tube[0]
    bounces, halve = 0, False
    for passed in range(_PASSES):
        for i in range(len(ranges)):
            again[passed, i] = False
            history = left[passed, i, _HISTORY], right[passed, i, _HISTORY]
            if not wanted[passed, i] or max(history) < 0:
                continue
            a, b = left[passed, i], right[passed, i]
            depths = receivers[int(ranges[i, 1]) : int(ranges[i, 2])]
            height = b[Z] - a[Z]
            rise_a, rise_b = a[Q] / a[COS] * width, b[Q] / b[COS] * width
            if last:  # a tube much taller than its sides predict is torn by a shadow
                whole = abs(height) < 30 * max(abs(rise_a), abs(rise_b))
            else:
                whole = abs(height - rise_a) + abs(height - rise_b) < 0.03 * abs(height)
                lean = 0.5 * (a[SIN] / a[C] + b[SIN] / b[C])
                whole &= abs(b[ELAPSED] - a[ELAPSED] - lean * height) < _TIME_ERROR
            if history[0] != history[1] or not whole:
                inside = history[0] == history[1] and (
                    first_from(depths, a[Z]) != first_from(depths, b[Z])
                )
                again[passed, i] = inside or _near(a, width, depths) or _near(b, width, depths)
                halve |= again[passed, i]
                continue
            for j in range(first_from(depths, min(a[Z], b[Z])), len(depths)):
                if depths[j, 0] >= max(a[Z], b[Z]):
                    break
                bounces, count = max(bounces, int(a[_BOTTOMS])), count + 1
                if count <= len(found):
                    out = found[count - 1]
                    _list_ray(a, b, depths[j], tube, out)
                    out[row.RECEIVER], out[row.FIRST_HIT] = depths[j, 1], first_hit
                    out[row.SHARE] = max(
                        a[_BOTTOMS] / most_bounces(ranges[i, 0], bottom),
                        a[FOCI] / (2 * most_cycles(ranges[i, 0])),
                    )
    return count, bounces, halve and not last


@kernel
def sloping_rays(
    column: Floats,
    line: Floats,
    source_depth: float,
    ranges: Floats,
    receivers: Floats,
    angles: Floats,
    reference: float,
    limits: Limits,
    window: tuple[float, float],
    fan: Floats,
    found: Floats,
    hits: Floats,
) -> tuple[int, int]:
    """List the rays between the launch angles of `fan`, and their bounces in `hits`.

    `ranges` has rows of rising range, and the first and the stop row of its `receivers`. Those are
    rows of rising depth, a number and the speed. Returns the counts of rays and of hits, which
    may be more than the tables have room for.
    """
    nodes, source, _ = place_ends(column, 0.0, source_depth, source_depth)
    bottom = nodes[-1, DEPTH]
    bounds = (
        reference,
        limits[1],
        *window,
        min(2 * most_bounces(ranges[-1, 0], bottom), limits[2]),
    )
    # Each traced ray has a slot. The first is the tube's left side; the rest are a stack of rights.
    size = _HALVINGS + 2
    crossings = np.zeros((size, _PASSES, len(ranges), _HISTORY + 1))
    bounced = np.empty((size, int(bounds[4]) + 1, 2))
    slots, launched, halved = np.arange(size), np.empty(size), np.zeros(size, np.int64)
    wanted = np.ones((size, _PASSES, len(ranges)), np.bool_)
    ray = np.empty(ray_.STATE)
    count = hit_count = 0
    for k, angle in enumerate(fan):
        top, level, budget = min(k, 1), 0, 256 + 32 * len(ranges)
        while True:
            slot = slots[top]
            launched[slot], halved[top] = angle, level
            _trace(
                nodes, line, source, angle, ranges, wanted[level], angles, bounds,
                ray, crossings[slot], bounced[slot],
            )  # fmt: skip
            budget -= 1
            halve = False
            while top > 0 and not halve:
                a, b, level = slots[0], slots[top], halved[top]
                count, bounces, halve = _examine(
                    crossings[a], crossings[b], (launched[a], launched[b]), ranges, receivers,
                    wanted[level], wanted[level + 1], level == _HALVINGS or budget < 0, bottom,
                    found, count, hit_count,
                )  # fmt: skip
                for hit in range(min(bounces, len(hits) - hit_count)):
                    for part in range(2):
                        hits[hit_count + hit, part] = bounced[a, hit, part]
                        hits[hit_count + hit, 2 + part] = bounced[b, hit, part]
                hit_count += bounces
                if not halve:
                    slots[0], slots[top] = b, a
                    top -= 1
            if not halve:
                break
            angle, level = 0.5 * (launched[slots[0]] + launched[slots[top]]), level + 1
            halved[top] = level
            top += 1
    return count, hit_count
