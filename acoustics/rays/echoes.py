"""The first echo from a seabed that isn't level, by Fermat's principle.

The time by way of the seabed at range x is the sum of two direct times. The echo is the earliest
local minimum of that sum whose two legs are clear. A minimum may lie on a corner of the line,
which stands for the rounded crest that would reflect there. In a duct an echo may have a leg that
isn't the earliest, so the eigenrays with one bounce are searched as well.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import inline, kernel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.column import seabed_line
from seaduct.acoustics.rays.earliest import (
    BY_RANGE,
    BY_RECEIVER,
    BY_SOURCE,
    BY_THETA,
    COLUMNS,
    DIRECT,
    NEAREST,
    RANGE,
    TIME,
    blocked,
    earliest,
)
from seaduct.acoustics.rays.fan import ray_points
from seaduct.acoustics.rays.legs import DEPTH, SHAPE, SPEED, fastest, place_ends
from seaduct.acoustics.rays.search import Search
from seaduct.acoustics.rays.tracing import STATE, facet_slope

Place = tuple[float, float]
# Time from an end to a point of the seabed, and its derivatives in the point's range and depth,
# the end's depth and θ.
Half = tuple[float, float, float, float, float]


@kernel
def _half(column: Floats, end: Place, point: Place, table: Floats) -> Half:
    depth = min(max(point[1], 0.0), column[-1, DEPTH])
    nodes, upper, lower = place_ends(column, 0.0, min(end[1], depth), max(end[1], depth))
    table[0, RANGE] = max(abs(point[0] - end[0]), NEAREST)
    earliest(nodes, upper, lower, (DIRECT, end[1] <= depth, table.shape[1]), None, table)
    by_x = math.copysign(table[0, BY_RANGE], point[0] - end[0])
    return table[0, TIME], by_x, table[0, BY_RECEIVER], table[0, BY_SOURCE], table[0, BY_THETA]


@inline
def _lean(out: Half, back: Half, slope: float, x: float, receiver: float) -> float:
    """The derivative of time along the seabed. In a shadow, its sign points away from the end."""
    if math.isnan(out[0]):
        return math.nan if math.isnan(back[0]) else math.copysign(1e-4, x)
    if math.isnan(back[0]):
        return math.copysign(1e-4, x - receiver)
    return out[1] + back[1] + slope * (out[2] + back[2])


@inline
def _distance(line: Floats, piece: int, end: Place) -> float:
    """From `end` to the nearest point of the piece that ends at row `piece`."""
    dx, dz = line[piece, 0] - line[piece - 1, 0], line[piece, 1] - line[piece - 1, 1]
    x, z = end[0] - line[piece - 1, 0], end[1] - line[piece - 1, 1]
    part = min(max((x * dx + z * dz) / (dx * dx + dz * dz), 0.0), 1.0)
    return math.sqrt((x - part * dx) ** 2 + (z - part * dz) ** 2)


@kernel
def _minimum(
    column: Floats, line: Floats, piece: int, source: Place, receiver: Place, table: Floats
) -> tuple[Half, Half]:
    """The two legs at a minimum of time on the piece or at its far corner; else NaN."""
    none = (math.nan, math.nan, math.nan, math.nan, math.nan)
    slope = facet_slope(line, piece)
    a, b = line[piece - 1, 0], line[piece, 0]
    lean_a = lean_b = time_a = time_b = math.nan
    for step in range(100):  # both corners, then the Illinois method
        if step < 2:
            x = a if step else b
        else:
            x = a + (b - a) * min(max(lean_a / (lean_a - lean_b), 0.01), 0.99)
        point = (x, line[piece, 1] + slope * (x - line[piece, 0]))
        out, back = _half(column, source, point, table), _half(column, receiver, point, table)
        lean, time = _lean(out, back, slope, x, receiver[0]), out[0] + back[0]
        if step == 0 and lean <= 0:
            crest = _lean(out, back, facet_slope(line, piece + 1), x, receiver[0]) >= 0
            return (out, back) if crest else (none, none)
        if math.isnan(lean) or (step == 1 and lean > 0):
            break
        if lean <= 0:
            a, lean_a, time_a, lean_b = x, lean, time, 0.5 * lean_b
        else:
            b, lean_b, time_b, lean_a = x, lean, time, 0.5 * lean_a
        if abs(lean) < 1e-14 or (b - a < 1e-6 and abs(time_a - time_b) < 1e-8):
            return out, back
        if b - a < 1e-6:
            break
    return none, none


@inline
def _stopped(column: Floats, line: Floats, end: Place, half: Half) -> bool:
    nodes, node, _ = place_ends(column, 0.0, end[1], end[1])
    return blocked(nodes, (line, np.empty(STATE)), node, (end[0], half[1], -half[3]), half[0])


@kernel
def _minima(
    column: Floats, line: Floats, source_depth: float, ranges: Floats, depths: Floats, out: Floats
) -> None:
    """Fill out[quantity, range, depth] with the time and, if it has room, its four derivatives."""
    table = np.empty((1, COLUMNS))
    source = (0.0, source_depth)
    slowness = 1 / fastest(column, 0, len(column) - 1)
    floor = np.full(len(line), math.inf)
    for i, distance in enumerate(ranges):
        for j, depth in enumerate(depths):
            receiver = (distance, depth)
            start = 0
            for piece in range(1, len(line)):
                floor[piece] = _distance(line, piece, source) + _distance(line, piece, receiver)
                start = piece if floor[piece] < floor[start] else start
            best = (math.inf, 0.0, 0.0, 0.0, 0.0)
            for turn in range(len(line)):
                piece = (start + turn) % len(line)
                if not floor[piece] * slowness < best[0]:
                    continue
                first, second = _minimum(column, line, piece, source, receiver, table)
                time = first[0] + second[0]
                if time < best[0] and not (
                    _stopped(column, line, source, first)
                    or _stopped(column, line, receiver, second)
                ):
                    best = (time, -second[1], first[3], second[3], first[4] + second[4])
            for quantity in range(min(len(out), 5)):
                out[quantity, i, j] = best[quantity] if best[0] < math.inf else math.nan


def first_echoes(
    ocean: Ocean, column: Floats, source_depth: float, range: Floats, depth: Floats, out: Floats
) -> None:
    """Fill out[quantity, range, depth] with the time and, if it has room, its four derivatives."""
    reach = range.max() + column[-1, DEPTH]
    # Corners are added, so that no piece is long enough to hold two minima.
    corners = np.union1d(seabed_line(ocean)[:, 0], np.linspace(range.max() - reach, reach, 33))
    line = np.column_stack([corners, ocean.bottom_at(corners)])
    _minima(column, line, source_depth, range, depth, out)

    def speed(depth: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(depth), column[:, DEPTH], column[:, SPEED]))

    search = Search(ocean, np.ones(1), max_loss=math.inf, max_bounces=1)
    for block in search.blocks(source_depth, range, depth, np.zeros(depth.size)):
        rays = block.found[block.found[:, row.BOTTOMS] == 1]
        i, j = np.divmod(block.receivers[rays[:, row.RECEIVER].astype(int)], depth.size)
        for k in np.flatnonzero(~(rays[:, row.TIME] > out[0, i, j] - 2e-7)):
            time, launch, arrival = rays[k, [row.TIME, row.LAUNCH, row.ARRIVAL]]
            if time > out[0, i[k], j[k]]:
                continue
            out[0, i[k], j[k]] = time
            if len(out) > 1:
                path = ray_points(column, line, source_depth, launch, range[i[k]])
                shape = np.interp(path[1], column[:, DEPTH], column[:, SHAPE])
                out[1:, i[k], j[k]] = (
                    math.cos(arrival) / speed(depth[j[k]]),
                    -math.sin(launch) / speed(source_depth),
                    math.sin(arrival) / speed(depth[j[k]]),
                    -np.trapezoid(shape / speed(path[1]), path[2]),
                )
