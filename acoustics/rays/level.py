"""Every eigenray over a level seabed.

The three legs are computed exactly at the edges of narrow panels in s. Within a panel, each
family's range is a cubic and its delay τ = t − p X is a quintic, which all ranges share. Since
t = τ + p r is stationary at the root, an error in the root hardly reaches the time.
"""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.found import Limits, bounce_loss, most_bounces, most_cycles
from seaduct.acoustics.rays.legs import (
    DEPTH,
    GRAZING,
    SHAPE,
    SPEED,
    Family,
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
from seaduct.acoustics.rays.tracing import first_from

_PANEL = 0.06
_LEGS = ((1, 0, 0), (0, 1, 0), (0, 0, 1))

Triple = tuple[float, float, float]
Cubic = tuple[float, float, float, float]
# A panel's edge: s, the legs, and each leg's length and ∫ z ds.
Edge = tuple[float, Legs, Triple, Triple]


@inline
def _cubic(start: float, end: float, start_slope: float, end_slope: float) -> Cubic:
    """Coefficients of the cubic on 0 to 1 with these values and slopes."""
    change = end - start
    square = 3 * change - 2 * start_slope - end_slope
    return start, start_slope, square, change - start_slope - square


@inline
def _value(cubic: Cubic, x: float) -> float:
    return cubic[0] + x * (cubic[1] + x * (cubic[2] + x * cubic[3]))


@inline
def _slope(cubic: Cubic, x: float) -> float:
    return cubic[1] + x * (2 * cubic[2] + 3 * x * cubic[3])


@inline
def _folds(cubic: Cubic) -> Cubic:
    """0, the two places up to 1 where the cubic may turn back, and 1."""
    square = cubic[2] * cubic[2] - 3 * cubic[3] * cubic[1]
    if not square > 0:
        return 0.0, 0.0, 0.0, 1.0
    q = -cubic[2] - math.copysign(math.sqrt(square), cubic[2])
    a, b = min(max(q / (3 * cubic[3]), 0.0), 1.0), min(max(cubic[1] / q, 0.0), 1.0)
    return 0.0, min(a, b), max(a, b), 1.0


@inline
def _root(cubic: Cubic, target: float, short: float, long: float, x: float) -> float:
    """Where the cubic is `target`, from the guess `x`; it is less at `short` and more at `long`."""
    for _ in range(60):
        miss = target - _value(cubic, x)
        step = miss / _slope(cubic, x)
        if abs(step) < 1e-4:
            return min(max(x + step, 1e-12), 1.0)
        short, long = (x, long) if miss > 0 else (short, x)
        x = x + step if min(short, long) < x + step < max(short, long) else 0.5 * (short + long)
    return x


@inline
def _angle(speed: float, ref: float, start: float, end: float) -> Cubic:
    """The size of the ray's angle where the speed is `speed`, across a panel."""
    a, b = rise(speed, ref, start), rise(speed, ref, end)
    slope_a = speed * start / (a * (ref * ref + start * start))
    slope_b = speed * end / (b * (ref * ref + end * end))
    width = end - start
    return _cubic(math.atan(a / speed), math.atan(b / speed), width * slope_a, width * slope_b)


@inline
def _delay(edge: Edge, family: Family, ref: float, width: float) -> Triple:
    """τ and its first two derivatives across a panel, from dτ = −X dp."""
    s = edge[0]
    run, slope, time, _ = total(edge[1], family)
    p = 1 / math.sqrt(ref * ref + s * s)
    second = slope * s + run * (1 - 3 * s * s * p * p)
    return time - p * run, width * run * s * p**3, width * width * second * p**3


@inline
def _dot(parts: Triple, family: Family) -> float:
    return parts[0] * family[0] + parts[1] * family[1] + parts[2] * family[2]


@hot
def _edge(nodes: Floats, weighted: Floats, span: Span, ref: float, s: float) -> Edge:
    """`nodes` have the perturbation −c², and `weighted` −c² z, so ∂t/∂θ is ∫ ds and ∫ z ds."""
    above, between, below = _LEGS
    return (
        s,
        legs(nodes, span, (1, 1, 1), ref, s),
        (
            theta_slope(nodes, span, above, ref, s),
            theta_slope(nodes, span, between, ref, s),
            theta_slope(nodes, span, below, ref, s),
        ),
        (
            theta_slope(weighted, span, above, ref, s),
            theta_slope(weighted, span, between, ref, s),
            theta_slope(weighted, span, below, ref, s),
        ),
    )


@hot
def _panel(
    nodes: Floats,
    span: Span,
    ref: float,
    flat: Edge,
    steep: Edge,
    source_is_upper: bool,
    bounces: tuple[float, float],
    receivers: Floats,
    found: Floats,
    count: int,
) -> int:
    """List the rays between two edges with at most these `bounces` on the seabed and in all."""
    start, width = flat[0], steep[0] - flat[0]
    ca, cb, bottom = nodes[span[1], SPEED], nodes[span[2], SPEED], nodes[-1, DEPTH]
    upper_angle, lower_angle = _angle(ca, ref, start, steep[0]), _angle(cb, ref, start, steep[0])
    hits_surface, hits_seabed = span[0] == 0, span[3] == len(nodes) - 1
    reflected = hits_surface and hits_seabed
    nearest, farthest = receivers[0, 0], receivers[-1, 0]
    most = most_bounces(farthest, bottom) if reflected else most_cycles(farthest)
    fewest = min(nearest / least_range(steep[1], flat[1], (2, 2, 2)), most + 2) - 1
    for cycles in range(max(int(fewest), 0), int(min(most, bounces[0])) + 1):
        if least_range(flat[1], steep[1], make_family(cycles, 0)) > farthest:
            break
        for kind in range(4):
            family = make_family(cycles, kind)
            if least_range(flat[1], steep[1], family) > farthest:
                continue
            first, last = total(flat[1], family), total(steep[1], family)
            run = _cubic(first[0], last[0], width * first[1], width * last[1])
            a, b = _delay(flat, family, ref, width), _delay(steep, family, ref, width)
            delay = _cubic(a[0], b[0], a[1], b[1])
            bow_a = 0.5 * a[2] - delay[2]  # the quintic adds x² (1 − x)² times these at its ends
            bow_b = 0.5 * b[2] - delay[2] - 3 * delay[3]
            length_a, length_b = _dot(flat[2], family), _dot(steep[2], family)
            speed_a, speed_b = length_a / first[2], length_b / last[2]
            depth_a, depth_b = _dot(flat[3], family) / length_a, _dot(steep[3], family) / length_b
            tops, lows = family[0] >> 1, family[2] >> 1
            surfaces, bottoms = tops * hits_surface, lows * hits_seabed
            if surfaces + bottoms > bounces[1]:
                continue
            turns = tops + lows - surfaces - bottoms
            # Each angle's sign, for a ray that leaves the upper end and arrives at the lower.
            upper_sign, lower_sign = 1 - 2 * (kind & 1), 1 - (kind & 2)
            folds = _folds(run)
            for piece in range(3):
                short, long = folds[piece], folds[piece + 1]
                near = _value(run, short) if short < 1 else last[0]
                far = _value(run, long) if long < 1 else last[0]
                growing = far > near
                if not growing:
                    short, long, near, far = long, short, far, near
                if not far > near:
                    continue
                for i in range(first_from(receivers, near), len(receivers)):
                    r = receivers[i, 0]
                    if r >= far:
                        break
                    share = cycles / (most_bounces(r, bottom) if reflected else most_cycles(r))
                    if share > 1:
                        continue
                    count += 1
                    if count > len(found):
                        continue
                    guess = short + (long - short) * (r - near) / (far - near)
                    x = _root(run, r, short, long, guess)
                    s = start + x * width
                    p = 1 / math.sqrt(ref * ref + s * s)
                    bow = (x * (1 - x)) ** 2 * (bow_a + x * (bow_b - bow_a))
                    time = _value(delay, x) + bow + p * r
                    tangents = rise(ca, ref, s) * rise(cb, ref, s) / (ca * cb)
                    upper = upper_sign * _value(upper_angle, x)
                    lower = lower_sign * _value(lower_angle, x)
                    k = count - 1
                    found[k, row.RECEIVER], found[k, row.TIME] = receivers[i, 1], time
                    found[k, row.LAUNCH] = upper if source_is_upper else -lower
                    found[k, row.ARRIVAL] = lower if source_is_upper else -upper
                    found[k, row.SPREAD] = spread(r, _slope(run, x) / width, s, tangents, p)
                    found[k, row.LENGTH] = time * (speed_a + x * (speed_b - speed_a))
                    found[k, row.MEAN_DEPTH] = depth_a + x * (depth_b - depth_a)
                    # A ray meets a caustic after each turn, but not yet the last if X grows with s.
                    found[k, row.CAUSTICS] = turns - growing
                    found[k, row.SURFACES], found[k, row.BOTTOMS] = surfaces, bottoms
                    found[k, row.SHARE], found[k, row.FIRST_HIT] = share, -1
                    found[k, row.GRAZING] = p * rise(nodes[-1, SPEED], ref, s)
    return count


@inline
def _may_arrive(flat: Legs, steep: Legs, receivers: Floats) -> bool:
    """Whether the bounds on any family's range between two rays hold a receiver."""
    for cycles in range(10):
        for kind in range(4):
            family = make_family(cycles, kind)
            i = first_from(receivers, least_range(flat, steep, family))
            if i == len(receivers) and kind == 0:
                return False
            if i < len(receivers) and receivers[i, 0] <= least_range(steep, flat, family):
                return True
    return True


@inline
def _straight(nodes: Floats, node: int, receivers: Floats, found: Floats) -> int:
    """List the level ray between two ends at one depth, if that is in water of constant speed."""
    speed = nodes[node, SPEED]
    inside = 0 < node < len(nodes) - 1
    if not (inside and (nodes[node - 1, SPEED] == speed or nodes[node + 1, SPEED] == speed)):
        return 0
    for i in range(min(len(receivers), len(found))):
        r = receivers[i, 0]
        for column in range(row.COLUMNS):
            found[i, column] = 0.0
        found[i, row.RECEIVER], found[i, row.TIME] = receivers[i, 1], r / speed
        found[i, row.SPREAD], found[i, row.LENGTH] = r * r, r
        found[i, row.MEAN_DEPTH], found[i, row.FIRST_HIT] = nodes[node, DEPTH], -1
    return len(receivers)


@kernel
def level_rays(
    column: Floats,
    source_depth: float,
    depth: float,
    receivers: Floats,
    angles: Floats,
    limits: Limits,
    found: Floats,
) -> int:
    """List the rays to `receivers`, rows of rising range and a number, from steep to flat.

    Returns their count, which may be more than `found` has room for.
    """
    shallow, deep = min(source_depth, depth), max(source_depth, depth)
    nodes, upper, lower = place_ends(column, 0.0, shallow, deep)
    weighted = place_ends(column, 0.0, shallow, deep)[0]
    for k in range(len(nodes)):
        nodes[k, SHAPE] = -(nodes[k, SPEED] ** 2)
        weighted[k, SHAPE] = nodes[k, SHAPE] * nodes[k, DEPTH]
    bottom, farthest = nodes[-1, DEPTH], receivers[-1, 0]
    steepest = min(
        nodes[upper if source_depth <= depth else lower, SPEED] / math.cos(limits[0]),
        2 * (most_bounces(farthest, bottom) + 2) * bottom / receivers[0, 0] * 2e3,
    )
    refs = [fastest(nodes, upper, lower)]
    spans = [(upper, upper, lower, lower)]
    while refs[-1] < steepest:
        span, limit = widen(nodes, spans[-1], refs[-1])
        spans.append(span)
        refs.append(min(limit, steepest))
    count = _straight(nodes, upper, receivers, found) if upper == lower else 0
    for k in range(len(refs) - 1, 0, -1):
        span, ref = spans[k], refs[k - 1]
        base, gap = legs(nodes, span, (1, 1, 1), ref, GRAZING), branch_gap(nodes, span, ref)
        last = math.sqrt((refs[k] - ref) * (refs[k] + ref))
        if not _may_arrive(base, legs(nodes, span, (1, 1, 1), ref, last), receivers):
            continue
        steep = _edge(nodes, weighted, span, ref, last)
        while steep[0] > 1e-7 and steep[1][1][0] <= farthest:
            start = panel_start(base, steep[1], steep[0], gap, _PANEL, farthest)
            flat = _edge(nodes, weighted, span, ref, start)
            loss = 0.0
            if span[3] == len(nodes) - 1:
                loss = math.inf
                for s in (start, 0.5 * (start + steep[0]), steep[0]):
                    sine = rise(nodes[-1, SPEED], ref, s) / math.sqrt(ref * ref + s * s)
                    loss = min(loss, bounce_loss(angles, sine))
            bounces = limits[1] / max(loss, 1e-12), limits[2]
            count = _panel(
                nodes,
                span,
                ref,
                flat,
                steep,
                source_depth <= depth,
                bounces,
                receivers,
                found,
                count,
            )
            steep = flat
    return count
