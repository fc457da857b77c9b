"""Follow one ray, arc by arc, through the layers and off the surface and a sloping seabed.

In a layer with gradient g a ray is a circle of curvature κ = −g cos(angle) / c. A place on it is
named by u = (2 / κ) tan(turn / 2), in which position is rational and a straight edge is met at the
root of a quadratic. Nothing is stepped, so the path is exact.

The ray also carries its tube: Q is the distance to a neighbouring ray per radian of launch angle,
and P / Q is the second derivative of time across the ray.
"""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.rays.legs import DEPTH, SPEED

# A ray is an array of these. SWEEP is ∫ c ds, and MOMENT is ∫ z ds.
X, Z, COS, SIN, C, ELAPSED, Q, P, SWEEP, PATH, MOMENT, FOCI = range(12)
GRADIENT, LAYER, FACET = range(12, 15)
STATE = 15

# What ends an arc.
UP, DOWN, BACK, ON, SEA_SURFACE, SEABED, NOTHING = range(7)
MAX_ARCS = 10_000_000
_SUNK = 1e-7  # m: the seabed lies this much lower, so that a ray can start or end on it
_FAR = 1e8  # m: longer than any arc


@inline
def _gradient(nodes: Floats, layer: int) -> float:
    change = nodes[layer + 1, SPEED] - nodes[layer, SPEED]
    return float(change / (nodes[layer + 1, DEPTH] - nodes[layer, DEPTH]))


@inline
def facet_slope(line: Floats, facet: int) -> float:
    """Depth gained per metre on the facet that ends at row `facet` of the seabed's line."""
    if facet == 0 or facet == len(line):
        return 0.0
    return float((line[facet, 1] - line[facet - 1, 1]) / (line[facet, 0] - line[facet - 1, 0]))


@inline
def facet_depth(line: Floats, facet: int, x: float) -> float:
    """The depth of a facet at range `x`."""
    row = max(facet - 1, 0)
    return float(line[row, 1] + facet_slope(line, facet) * (x - line[row, 0]))


@inline
def first_from(table: Floats, value: float) -> int:
    """The first row of `table` whose first column, which rises, is at least `value`."""
    low, high = 0, len(table)
    while low < high:
        middle = (low + high) >> 1
        if table[middle, 0] < value:
            low = middle + 1
        else:
            high = middle
    return low


@hot
def launch(
    nodes: Floats, line: Floats, node: int, x: float, cos: float, sin: float, ray: Floats
) -> None:
    """Start `ray` at range `x` and the depth of `node`. With `sin` zero, it is held level."""
    below = node < len(nodes) - 1 and nodes[node + 1, DEPTH] > nodes[node, DEPTH]
    layer = node if below else node - 1
    for k in range(STATE):
        ray[k] = 0.0
    ray[X], ray[Z], ray[COS], ray[SIN] = x, nodes[node, DEPTH], cos, sin
    ray[C], ray[P] = nodes[node, SPEED], 1 / nodes[node, SPEED]
    ray[GRADIENT] = _gradient(nodes, layer) if sin != 0 else 0.0
    ray[LAYER], ray[FACET] = layer, first_from(line, x)


@inline
def on_axis(nodes: Floats, node: int) -> bool:
    """Whether the speed rises both above and below `node`, so that low rays wind tightly on it."""
    if node == 0 or node == len(nodes) - 1:
        return False
    return bool(min(nodes[node - 1, SPEED], nodes[node + 1, SPEED]) > nodes[node, SPEED])


@inline
def exit_at(ray: Floats, normal_x: float, normal_z: float, distance: float) -> float:
    """The u at which the arc passes a line that lies `distance` away along a unit normal."""
    curvature = -ray[GRADIENT] * ray[COS] / ray[C]
    distance = max(distance, 0.0)
    b = normal_x * ray[COS] + normal_z * ray[SIN]
    a = curvature * (0.5 * (normal_z * ray[COS] - normal_x * ray[SIN]) - distance * curvature / 4)
    square = b * b + 4 * a * distance
    if b > 0 and square >= 0:
        return float(2 * distance / (b + math.sqrt(square)))
    if b <= 0 and a > 0:
        return float((math.sqrt(square) - b) / (2 * a))
    return math.inf


@hot
def next_edge(nodes: Floats, line: Floats, ray: Floats) -> tuple[float, int]:
    """The u at which the present arc ends, and what ends it."""
    layer, facet = int(ray[LAYER]), int(ray[FACET])
    slope = facet_slope(line, facet)
    scale = 1 / math.sqrt(1 + slope * slope)
    height = facet_depth(line, facet, ray[X]) + _SUNK - ray[Z]
    best, edge = _FAR, NOTHING
    u = exit_at(ray, -slope * scale, scale, height * scale)
    if u < best:
        best, edge = u, SEABED
    u = exit_at(ray, 0.0, -1.0, ray[Z] - nodes[layer, DEPTH])
    if u < best:
        best, edge = u, UP if layer > 0 else SEA_SURFACE
    if layer < len(nodes) - 2:
        u = exit_at(ray, 0.0, 1.0, nodes[layer + 1, DEPTH] - ray[Z])
        if u < best:
            best, edge = u, DOWN
    if ray[COS] > 0 and facet < len(line):
        u = exit_at(ray, 1.0, 0.0, line[facet, 0] - ray[X])
        if u < best:
            best, edge = u, ON
    elif ray[COS] < 0 and facet > 0:
        u = exit_at(ray, -1.0, 0.0, ray[X] - line[facet - 1, 0])
        if u < best:
            best, edge = u, BACK
    return best, edge


@hot
def advance(ray: Floats, u: float, out: Floats) -> None:
    """Write to `out`, which may be `ray`, the state at `u` along the present arc.

    The time is t = (2 / g) asinh(g chord / (2 sqrt(c_a c_b))).
    """
    cos, sin, speed, gradient = ray[COS], ray[SIN], ray[C], ray[GRADIENT]
    curvature = -gradient * cos / speed
    w = 0.5 * curvature * u
    shrink = 1 / (1 + w * w)
    dx, dz = u * shrink * (cos - w * sin), u * shrink * (sin + w * cos)
    end_speed = speed + gradient * dz
    time = u * math.sqrt(shrink / (speed * end_speed))
    y = (0.5 * gradient * time) ** 2
    if y > 1e-3:
        time *= math.asinh(math.sqrt(y)) / math.sqrt(y)
    else:
        time *= 1 - y * (1 / 6 - y * (3 / 40 - y * 5 / 112))
    length = u * (1 - w * w * (1 / 3 - w * w / 5)) if abs(w) < 0.1 else u * math.atan(w) / w
    sweep = 0.5 * u * (speed + end_speed)
    width = ray[Q] + ray[P] * sweep
    out[FOCI] = ray[FOCI] + (width * ray[Q] < 0)
    out[MOMENT] = ray[MOMENT] + length * (ray[Z] + dz / 2 - curvature * dx * length / 12)
    out[X], out[Z], out[C], out[Q] = ray[X] + dx, ray[Z] + dz, end_speed, width
    out[COS] = shrink * ((1 - w * w) * cos - 2 * w * sin)
    out[SIN] = shrink * ((1 - w * w) * sin + 2 * w * cos)
    out[ELAPSED], out[PATH] = ray[ELAPSED] + time, ray[PATH] + length
    out[SWEEP] = ray[SWEEP] + sweep


@inline
def _bend(
    ray: Floats, along_x: float, along_z: float, new: tuple[float, float, float, float]
) -> None:
    """Give the ray a `new` cosine, sine, speed and gradient at an edge that runs `along`.

    Both the tube's footprint on the edge and the second derivative of time along it carry over.
    """
    cos, sin, speed, gradient = new
    with_old = along_x * ray[COS] + along_z * ray[SIN]
    across_old = along_z * ray[COS] - along_x * ray[SIN]
    with_new, across_new = along_x * cos + along_z * sin, along_z * cos - along_x * sin
    old = ray[GRADIENT] * with_old * (2 * ray[COS] * across_old + ray[SIN] * with_old) / ray[C] ** 2
    fresh = gradient * with_new * (2 * cos * across_new + sin * with_new) / speed**2
    if across_old != 0 and across_new != 0:
        ray[P] = (ray[P] * across_old**2 + ray[Q] * (fresh - old)) / (across_old * across_new)
        ray[Q] *= across_new / across_old
    ray[COS], ray[SIN], ray[C], ray[GRADIENT] = new


@hot
def cross(nodes: Floats, line: Floats, ray: Floats, edge: int) -> None:
    """Take the ray across the edge that it has reached, or reflect it there."""
    cos, sin, layer = ray[COS], ray[SIN], int(ray[LAYER])
    along_x, along_z, speed, gradient = 1.0, 0.0, ray[C], ray[GRADIENT]
    if edge in (ON, BACK, NOTHING):
        ray[FACET] += (edge == ON) - (edge == BACK)
        return
    if edge == SEABED:
        slope = facet_slope(line, int(ray[FACET]))
        along_x = 1 / math.sqrt(1 + slope * slope)
        along_z = slope * along_x
        twice = 2 * (cos * along_x + sin * along_z)
        cos, sin = twice * along_x - cos, twice * along_z - sin
    elif edge == SEA_SURFACE:
        sin = -sin
    else:
        way = 1 if edge == DOWN else -1
        beyond = layer + way
        ray[Z] = nodes[max(layer, beyond), DEPTH]
        if nodes[beyond + 1, DEPTH] == nodes[beyond, DEPTH]:  # a step in speed: Snell's law
            beyond += way
            speed = nodes[beyond + (edge == UP), SPEED]
            cos *= speed / ray[C]
            sin = way * math.sqrt(max(1 - cos * cos, 0.0))
        if abs(cos) >= 1 and speed != ray[C]:  # turned back, as by a very steep gradient
            cos, sin, speed = ray[COS], -ray[SIN], ray[C]
            ray[FOCI] += 1
        else:
            ray[LAYER], gradient = beyond, _gradient(nodes, beyond)
    _bend(ray, along_x, along_z, (cos, sin, speed, gradient))


@hot
def clear(nodes: Floats, line: Floats, ray: Floats, time: float) -> bool:
    """Whether a launched ray stays off the seabed for `time` seconds."""
    for _ in range(MAX_ARCS):
        u, edge = next_edge(nodes, line, ray)
        advance(ray, u, ray)
        if ray[ELAPSED] > time - 1e-7 or edge == NOTHING:
            return True
        if edge == SEABED:
            break
        cross(nodes, line, ray, edge)
    return False
