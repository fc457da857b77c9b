"""The paths of rays that leave a source at given angles."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays.column import placed, seabed_line, water_column
from seaduct.acoustics.rays.legs import place_ends
from seaduct.acoustics.rays.tracing import (
    COS,
    ELAPSED,
    MAX_ARCS,
    SEA_SURFACE,
    SEABED,
    STATE,
    X,
    Z,
    advance,
    cross,
    exit_at,
    launch,
    next_edge,
    on_axis,
)

if TYPE_CHECKING:
    import xarray as xr

MAX_POINTS = 20_000_000
_STEPS = 400
_VARIABLES = {"range": "m", "depth": "m", "time": "s", "surface_bounces": "", "bottom_bounces": ""}


@kernel
def _path(
    column: Floats,
    line: Floats,
    source_depth: float,
    angle: float,
    farthest: float,
    bounces: tuple[int, int],
    out: Floats,
) -> int:
    """Fill the columns of `out` with points of one ray, while it has room. Returns their count."""
    nodes, source, _ = place_ends(column, 0.0, source_depth, source_depth)
    ray = np.empty(STATE)
    level = abs(math.sin(angle)) < 1e-5 and on_axis(nodes, source)
    launch(
        nodes, line, source, 0.0, math.cos(angle), 0.0 if level else math.sin(angle) or 1e-15, ray
    )
    step = farthest / _STEPS
    count = surfaces = bottoms = 0
    ahead, mark, done = 0.0, True, False
    for _ in range(MAX_ARCS):
        if mark:
            if count < out.shape[1]:
                out[0, count], out[1, count], out[2, count] = ray[X], ray[Z], ray[ELAPSED]
                out[3, count], out[4, count] = surfaces, bottoms
            count, ahead = count + 1, step
        if done:
            break
        u, edge = next_edge(nodes, line, ray)
        way = math.copysign(1, ray[COS])
        end = exit_at(ray, way, 0.0, farthest - ray[X] if way > 0 else ray[X])
        advance(ray, min(u, end, ahead), ray)
        mark, done = ahead <= u or end <= u, end <= min(u, ahead)
        if not mark:
            ahead -= u
            mark = edge in (SEA_SURFACE, SEABED)
            done = (edge == SEA_SURFACE and surfaces == bounces[0]) or (
                edge == SEABED and bottoms == bounces[1]
            )
            surfaces += edge == SEA_SURFACE and not done
            bottoms += edge == SEABED and not done
            cross(nodes, line, ray, edge)
    return count


def ray_points(
    column: Floats,
    line: Floats,
    source_depth: float,
    angle: float,
    farthest: float,
    bounces: tuple[int, int] = (100, 100),
) -> Floats:
    """Rows of range, depth, time and the two counts of bounces along a ray; `angle` in radians."""
    arguments = column, line, source_depth, angle, max(farthest, 1e-3), bounces
    points = np.empty((len(_VARIABLES), _path(*arguments, np.empty((len(_VARIABLES), 0)))))
    _path(*arguments, points)
    return points


def ray_fan(
    ocean: Ocean,
    source_depth: float,
    angle: ArrayLike,
    range: float,
    *,
    surface_bounces: int = 100,
    bottom_bounces: int = 100,
) -> "xr.Dataset":
    """The paths of rays launched at each `angle` (degrees, positive downward), out to `range` (m).

    `range`, `depth`, `time`, `surface_bounces` and `bottom_bounces` are (angle, point), and NaN
    past a ray's end. The points lie exactly on the ray and include every bounce. A ray ends where
    it would bounce once more than it may, or where a slope has sent it back to the source.
    """
    import xarray as xr

    column, line = water_column(ocean), seabed_line(ocean)
    source_depth, _, _ = placed(ocean, source_depth, range, 0)
    farthest = number("range", range, 1, unit="m")
    angle = vector("angle", angle, -90, 90, "degrees")
    bounces = (
        int(number("surface_bounces", surface_bounces, 0, 1e6)),
        int(number("bottom_bounces", bottom_bounces, 0, 1e6)),
    )
    paths, size = [], 0
    for launched in np.radians(angle):
        paths.append(ray_points(column, line, source_depth, launched, farthest, bounces))
        size = max(size, paths[-1].shape[1])
        if angle.size * size > MAX_POINTS:
            raise UnsupportedError(
                f"{angle.size:,} rays of {size:,} points are more than the limit of {MAX_POINTS:,}"
            )
    points = np.full((angle.size, len(_VARIABLES), size), np.nan)
    for out, path in zip(points, paths, strict=True):
        out[:, : path.shape[1]] = path
    variables = {
        name: (("angle", "point"), points[:, k], {"units": units} if units else {})
        for k, (name, units) in enumerate(_VARIABLES.items())
    }
    coordinates = {"angle": ("angle", angle, {"units": "degrees"})}
    return xr.Dataset(variables, coordinates, {"source_depth": source_depth})
