"""The earliest ray between two depths at each of several ranges, for one kind of path.

Rays that never turn have one root at each range. The others are swept by turning speed, one
interval between profile points at a time, in panels narrow enough to show every fold. Bounds on
range and time pass over panels that can't hold an earlier ray, and Newton's method finishes on the
exact closed forms.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.rays.leaps import WORTHWHILE, aim, leap
from seaduct.acoustics.rays.legs import (
    DEPTH,
    GRAZING,
    SHAPE,
    SPEED,
    Family,
    Leg,
    Legs,
    Span,
    branch_gap,
    fastest,
    least_range,
    legs,
    make_family,
    panel_start,
    place_ends,
    rise,
    spread,
    theta_slope,
    total,
    widen,
)
from seaduct.acoustics.rays.tracing import clear, first_from, launch

DIRECT, SURFACE, BOTTOM = 0, 1, 2
# Columns of the work table, which has a row for each range, in rising order.
RANGE, TIME, BY_RANGE, BY_SOURCE, BY_RECEIVER, BY_THETA, SPREAD = range(7)
COLUMNS = 7
NEAREST = 1e-9  # m: the range that stands for zero
_TIE = 1e-11  # s: a ray that can't win by more than this is not looked for

# The kind of path, whether the source is the upper end, and how many quantities are wanted.
Task = tuple[int, bool, int]
# A ray's s, its range, and the derivative of its range in s.
Point = tuple[float, float, float]
# The seabed's corners and room for a ray; None if it is level, which compiles without the tracer.
Line = tuple[Floats, Floats] | None
Times = tuple[float, float, float, float, float]


@hot
def blocked(
    nodes: Floats, line: Line, node: int, start: tuple[float, float, float], time: float
) -> bool:
    """Whether the seabed stops a ray from `node`. `start` is its range and its two slownesses."""
    if line is None:
        return False
    (corners, ray), speed = line, nodes[node, SPEED]
    launch(nodes, corners, node, start[0], start[1] * speed, start[2] * speed, ray)
    return not clear(nodes, corners, ray, time)


@hot
def _solve(
    nodes: Floats,
    span: Span,
    family: Family,
    ref: float,
    near: Point,
    far: Point,
    floor: tuple[float, float],
    task: Task,
    line: Line,
    table: Floats,
) -> None:
    """Find the ray at each range from `near` to `far`, between which range only grows.

    No ray here is earlier than floor[0] r + floor[1]. Each root starts Newton's method for the
    next, and where only times are wanted, it starts a leap over many ranges.
    """
    bare = task[2] == 1 and line is None
    tolerance = 3e-4 if bare else 1e-6
    s = run = slope = time = 0.0
    first, last = first_from(table, near[1]), first_from(table, np.nextafter(far[1], math.inf))
    done = again = first
    for row in range(first, last):
        r = table[row, RANGE]
        if bare and run > 0 and again <= row <= last - WORTHWHILE:
            ranges, times = table[row:last, RANGE], table[row:last, TIME]
            count, s, run, slope = leap(nodes, span, family, ref, s, far[0], ranges, times)
            done, again = row + count, row + count + WORTHWHILE
        if row < done or floor[0] * r + floor[1] >= table[row, TIME] - _TIE:
            continue
        short, long = near[0], far[0]
        if run > 0.5 * r:
            step = aim(run, slope, r)
        else:
            s, step = long, (short - long) * near[1] / r * (far[1] - r) / (far[1] - near[1])
        for _ in range(200):
            s += step
            if not min(short, long) <= s <= max(short, long):
                s = 0.5 * (short + long)
            run, slope, time, _ = total(legs(nodes, span, family, ref, s), family)
            step = aim(run, slope, r)
            if abs(step) <= tolerance * s and abs(r - run) <= tolerance * r:
                break
            if abs(r - run) <= 1e-12 * r:
                step = 0.0
                break
            if run < r:
                short = s
            else:
                long = s
        root = s + step
        p = 1 / math.sqrt(ref * ref + root * root)
        arrival = time + 0.5 * (p + 1 / math.sqrt(ref * ref + s * s)) * (r - run)
        if not arrival < table[row, TIME]:
            continue
        if not bare:
            ca, cb = nodes[span[1], SPEED], nodes[span[2], SPEED]
            sa, sb = rise(ca, ref, root), rise(cb, ref, root)
            by_upper = p * sa / ca * (1 if family[0] > family[1] else -1)
            by_lower = p * sb / cb * (-1 if family[2] > family[1] else 1)
            source, by_source = (span[1], by_upper) if task[1] else (span[2], by_lower)
            if blocked(nodes, line, source, (0.0, p, -by_source), arrival):
                continue
            table[row, BY_RANGE], table[row, BY_SOURCE] = p, by_source
            table[row, BY_RECEIVER] = by_lower if task[1] else by_upper
            table[row, BY_THETA] = theta_slope(nodes, span, family, ref, root)
            table[row, SPREAD] = spread(r, slope, s, sa * sb / (ca * cb), p)
        table[row, TIME] = arrival


@inline
def _point(nodes: Floats, span: Span, family: Family, ref: float, s: float) -> Point:
    run, slope, _, _ = total(legs(nodes, span, family, ref, s), family)
    return s, run, slope


@hot
def _next_fold(nodes: Floats, span: Span, family: Family, ref: float, a: Point, b: Point) -> Point:
    """The first point after `a` where range turns back, or else `b`."""
    if a[2] * b[2] > 0:  # two folds, if the cubic through both ends dips to the other sign
        chord = (b[1] - a[1]) / (b[0] - a[0])
        curve = 3 * (a[2] + b[2] - 2 * chord)
        at = 0.5 * (a[2] - b[2] + curve) / curve
        if not 0 < at < 1 or (a[2] - curve * at * at) / (a[2] + b[2]) > 0.1:
            return b
        middle = _point(nodes, span, family, ref, a[0] + at * (b[0] - a[0]))
        if middle[2] * a[2] > 0:
            return b
        b = middle
    weight_a, weight_b = a[2], b[2]
    for _ in range(60):  # the Illinois method; the answer lies just past the fold
        if abs(b[2] * (b[0] - a[0])) < 1e-7:
            break
        at = min(max(weight_a / (weight_a - weight_b), 0.01), 0.99)
        middle = _point(nodes, span, family, ref, a[0] + at * (b[0] - a[0]))
        if middle[2] * a[2] > 0:
            a, weight_a, weight_b = middle, middle[2], 0.5 * weight_b
        else:
            b, weight_a, weight_b = middle, 0.5 * weight_a, middle[2]
    return b


@inline
def _admits(nodes: Floats, span: Span, family: Family, path: int) -> bool:
    """Whether the family turns, and touches the boundaries as `path` says."""
    tops, lows = family[0] >> 1, family[2] >> 1
    surface = tops if span[0] == 0 else 0
    bottom = lows if span[3] == len(nodes) - 1 else 0
    wanted = surface == (path == SURFACE) and bottom == (path == BOTTOM)
    return wanted and tops + lows > surface + bottom


@hot
def _panel(
    nodes: Floats,
    span: Span,
    ref: float,
    ends: tuple[float, float],
    flat: Legs,
    steep: Legs,
    limits: tuple[float, float],
    task: Task,
    line: Line,
    table: Floats,
) -> None:
    """Search every family between two values of s, up to `limits` of range and cycles."""
    p_flat = 1 / math.sqrt(ref * ref + ends[0] ** 2)
    p_steep = 1 / math.sqrt(ref * ref + ends[1] ** 2)
    cycles = 0
    trapped = span[0] > 0 and span[3] < len(nodes) - 1
    if trapped:
        longest = least_range(steep, flat, (2, 2, 2))
        cycles = max(int(min(table[0, RANGE] / longest, 1e15)) - 1, 0)
    most = limits[1] if trapped else 1.0
    while cycles <= most and least_range(flat, steep, make_family(cycles, 0)) <= limits[0]:
        for kind in range(4):
            family = make_family(cycles, kind)
            if not _admits(nodes, span, family, task[0]):
                continue
            first, last = total(flat, family), total(steep, family)
            a, b = (ends[0], first[0], first[1]), (ends[1], last[0], last[1])
            bulge = 0.5 * max(abs(a[2]), abs(b[2])) * (b[0] - a[0])
            row = first_from(table, max(min(a[1], b[1]) - bulge, least_range(flat, steep, family)))
            if row == len(table) or table[row, RANGE] > max(a[1], b[1]) + bulge:
                continue
            floor = p_steep, first[2] - p_flat * first[0]
            for piece in range(3):
                fold = _next_fold(nodes, span, family, ref, a, b) if piece < 2 else b
                near, far = (a, fold) if a[1] < fold[1] else (fold, a)
                _solve(nodes, span, family, ref, near, far, floor, task, line, table)
                if fold[0] == b[0]:
                    break
                a = fold
        cycles += 1


@inline
def _farthest_open(table: Floats, slowness: float, delay: float) -> float:
    """The longest range at which a ray no earlier than slowness r + delay could still win."""
    for row in range(len(table) - 1, -1, -1):
        if slowness * table[row, RANGE] + delay < table[row, TIME] - _TIE:
            return float(table[row, RANGE])
    return -1.0


@inline
def _shortest(flat: Legs, steep: Legs, path: int, above: bool, below: bool) -> float:
    """A bound under the range of every ray of `path` that turns above or below."""
    over = least_range(flat, steep, (2, 1, 2 if path == BOTTOM else 0)) if above else math.inf
    under = least_range(flat, steep, (2 if path == SURFACE else 0, 1, 2)) if below else math.inf
    if path != DIRECT:  # a whole cycle can replace the two loops, but it is no shorter
        return over if path == BOTTOM else under
    return min(over, under)


@inline
def _delay(leg: Leg, ref: float) -> float:
    """τ = t − p X of a leg at s = 0, which steeper rays exceed; zero if the leg has no end."""
    return leg[2] - leg[0] / ref if leg[0] < 1e9 else 0.0


@hot
def _interval(
    nodes: Floats, span: Span, ref: float, limit: float, task: Task, line: Line, table: Floats
) -> None:
    """Search the turning speeds from `ref` to `limit`, steepest first."""
    above, below = span[0] > 0, span[3] < len(nodes) - 1
    every = (int(above or task[0] == SURFACE), span[2] - span[1], int(below or task[0] == BOTTOM))
    s = math.sqrt((limit - ref) * (limit + ref))
    base, steep = legs(nodes, span, every, ref, GRAZING), legs(nodes, span, every, ref, s)
    over = _delay(base[0], ref) if every[0] else math.inf
    under = _delay(base[2], ref) if every[2] else math.inf
    delay = _delay(base[1], ref) + 2 * (min(over, under) if task[0] == DIRECT else over + under)
    gap = branch_gap(nodes, span, ref)
    # On an axis there is no last family, so the search must end even if the seabed stops them all.
    most = 100 + table[-1, RANGE] / total(steep, (2, 2, 2))[0] if line is not None else math.inf
    while s > GRAZING:
        farthest = _farthest_open(table, 1 / math.sqrt(ref * ref + s * s), delay)
        if _shortest(base, steep, task[0], above, below) > farthest:
            return
        start = panel_start(base, steep, s, gap, 0.5, farthest)
        flat = legs(nodes, span, every, ref, start) if start > GRAZING else base
        _panel(nodes, span, ref, (start, s), flat, steep, (farthest, most), task, line, table)
        s, steep = start, flat


@hot
def _turning(nodes: Floats, upper: int, lower: int, task: Task, line: Line, table: Floats) -> None:
    """Search all rays that turn, striding over turning speeds at which they all land too far."""
    path, last = task[0], len(nodes) - 1
    ref = fastest(nodes, 0 if path == SURFACE else upper, last if path == BOTTOM else lower)
    over, under = fastest(nodes, 0, upper), fastest(nodes, lower, last)
    ceiling = max(over, under)
    span, stride = (upper, upper, lower, lower), ceiling - ref
    none = (0.0, 0.0, 0.0, 0.0)
    while ref < ceiling:
        span, limit = widen(nodes, span, ref)
        target = min(ref + stride, ceiling)
        if target >= limit:
            steep = legs(nodes, span, (1, 1, 1), ref, math.sqrt((target - ref) * (target + ref)))
            least = _shortest((none, none, none), steep, path, ref < over, ref < under)
            if least > _farthest_open(table, 1 / target, 0.0):
                ref, stride = target, 2 * stride
                continue
            if target > limit:
                stride *= 0.25
        _interval(nodes, span, ref, limit, task, line, table)
        ref, stride = limit, 1.1 * stride


@hot
def _unturned(nodes: Floats, upper: int, lower: int, task: Task, line: Line, table: Floats) -> None:
    """Solve for the rays that never turn."""
    path, last = task[0], len(nodes) - 1
    span = (0 if path == SURFACE else upper, upper, lower, last if path == BOTTOM else lower)
    family = make_family(0, path)
    height = 2 * (nodes[span[3], DEPTH] - nodes[span[0], DEPTH])
    height -= nodes[lower, DEPTH] - nodes[upper, DEPTH]
    ref = fastest(nodes, span[0], span[3])
    if height > 0:
        steepest = 1.001 * height * ref / table[0, RANGE]
        near = (steepest, min(table[0, RANGE], height * ref / steepest), 0.0)
        far = _point(nodes, span, family, ref, GRAZING)
        _solve(nodes, span, family, ref, near, far, (0.0, -1.0), task, line, table)
        return
    # At one depth a level ray stays level where the gradient is zero, or on an axis.
    over = nodes[upper - 1, SPEED] - ref if upper > 0 else math.nan
    under = nodes[upper + 1, SPEED] - ref if upper < last else math.nan
    level = over == 0 or under == 0 or (over > 0 and under > 0)
    for row in range(len(table)):
        r = table[row, RANGE]
        if blocked(nodes, line, upper, (0.0, 1 / ref, 0.0), r / ref):
            break
        if level or r <= NEAREST:
            table[row, TIME], table[row, BY_RANGE], table[row, SPREAD] = r / ref, 1 / ref, r * r
            table[row, BY_SOURCE] = table[row, BY_RECEIVER] = 0.0
            table[row, BY_THETA] = -r * nodes[upper, SHAPE] / (ref * ref)


@hot
def earliest(nodes: Floats, upper: int, lower: int, task: Task, line: Line, table: Floats) -> None:
    """Fill `table` for the rising ranges in its first column; NaN where no ray arrives.

    Rays that meet the seabed's `line` are passed over. None stands for a level seabed.
    """
    for row in range(len(table)):
        table[row, TIME] = math.inf
    _unturned(nodes, upper, lower, task, line, table)
    _turning(nodes, upper, lower, task, line, table)
    for row in range(len(table)):
        if table[row, TIME] == math.inf:
            for column in range(TIME, COLUMNS):
                table[row, column] = math.nan


@kernel
def pulse_times(
    column: Floats, theta: float, source_depth: float, depth: float, distance: float
) -> tuple[Times, Times]:
    """The direct and the surface-reflected arrival at one receiver, for use in other kernels.

    Each is (t, ∂t/∂range, ∂t/∂source_depth, ∂t/∂depth, ∂t/∂θ) in the profile c + θ g of `column`,
    from `water_column`. It is all NaN in shadow, or if a depth is out of the water or the range is
    negative. The bottom is level, at the column's last depth.
    """
    direct = surface = (math.nan, math.nan, math.nan, math.nan, math.nan)
    bottom = column[-1, DEPTH]
    placed = 0 <= source_depth <= bottom and 0 <= depth <= bottom and 0 <= distance < math.inf
    if not (placed and math.isfinite(theta)):
        return direct, surface
    shallow, deep = min(source_depth, depth), max(source_depth, depth)
    nodes, upper, lower = place_ends(column, theta, shallow, deep)
    table = np.empty((1, COLUMNS))
    table[0, RANGE] = max(distance, NEAREST)
    for path in range(2):
        earliest(nodes, upper, lower, (path, source_depth <= depth, table.shape[1]), None, table)
        direct = surface
        surface = (table[0, 1], table[0, 2], table[0, 3], table[0, 4], table[0, 5])
    return direct, surface


@kernel
def earliest_grid(
    column: Floats,
    line: Line,
    source_depth: float,
    ranges: Floats,
    order: Indices,
    depths: Floats,
    path: int,
    out: Floats,
) -> None:
    """Fill out[quantity, range, depth] with the time, and with the later columns if it has room."""
    table = np.empty((len(ranges), COLUMNS))
    for row in range(len(ranges)):
        table[row, RANGE] = max(ranges[order[row]], NEAREST)
    for j, depth in enumerate(depths):
        shallow, deep = min(source_depth, depth), max(source_depth, depth)
        nodes, upper, lower = place_ends(column, 0.0, shallow, deep)
        earliest(nodes, upper, lower, (path, source_depth <= depth, len(out)), line, table)
        for quantity in range(len(out)):
            for row in range(len(ranges)):
                out[quantity, order[row], j] = table[row, TIME + quantity]
