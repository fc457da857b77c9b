"""A level ocean as the plain arrays that the kernels read."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.ocean import Ocean, SoundSpeed
from seaduct.acoustics.seawater import LOSS_PER_DB, water_attenuation

# The columns of `Column.segments`. Speed and loss are linear across a segment.
TOP, BOTTOM, SPEED, END_SPEED, LOSS, END_LOSS, DENSITY = range(7)

MAX_WAVELENGTHS = 30_000  # in the water and the layers together

_FEW_POINTS = 64
_SPEED_STEP = 0.01


class Column(NamedTuple):
    """Segments from the surface down to the half-space, with densities relative to the water's."""

    segments: Floats
    water: int  # how many of the segments are water
    omega: Floats
    absorption: Floats  # Np/m, (frequency, top of each water segment and then the bottom)
    base_speed: complex
    base_density: float


@kernel
def _merge(depth: Floats, speed: Floats, k: float, reach: float) -> tuple[Floats, Floats]:
    """Replace runs of points by their least-squares line wherever sound can't tell.

    A line keeps a run's mean and slope. What is left couples to a mode only as the square of the
    run's length in vertical wavelengths, so a run is halved until that costs no phase at `reach`.
    """
    new_depth, new_speed = np.empty(2 * depth.size), np.empty(2 * depth.size)
    ends = np.empty(64, np.int64)
    ends[0], pending, first, count = depth.size - 1, 1, 0, 0
    while pending:
        last = ends[pending - 1]
        length = depth[last] - depth[first]
        mean = slope = worst = 0.0
        for i in range(first, last if length > 0 else first):
            a = 2 * (depth[i] - depth[first]) / length - 1
            b = 2 * (depth[i + 1] - depth[first]) / length - 1
            here, there = speed[i] - speed[first], speed[i + 1] - speed[first]
            mean += (b - a) * (here + there) / 4
            slope += (b - a) * (here * (2 * a + b) + there * (a + 2 * b)) / 4
        for i in range(first, last + 1 if length > 0 else first):
            line = mean + slope * (2 * (depth[i] - depth[first]) / length - 1)
            worst = max(worst, abs(speed[i] - speed[first] - line))
        coupling = min(1.0, (k * length) ** 2 / 60)
        if last > first + 1 and worst * coupling * k * reach / speed[first] > 0.01:
            ends[pending] = (first + last) // 2
            pending += 1
            continue
        if length > 0:
            new_depth[count], new_speed[count] = depth[first], speed[first] + mean - slope
            new_depth[count + 1], new_speed[count + 1] = depth[last], speed[first] + mean + slope
            count += 2
        first = last
        pending -= 1
    return new_depth[:count], new_speed[:count]


@kernel
def _segments(depth: Floats, speed: Floats, layers: Floats) -> tuple[Floats, int]:
    """Water and then layers, cut so that speed changes by at most 1% in a segment."""
    rows = np.zeros((depth.size - 1 + len(layers), 7))
    for i in range(depth.size - 1):
        rows[i, TOP], rows[i, BOTTOM], rows[i, DENSITY] = depth[i], depth[i + 1], 1.0
        rows[i, SPEED], rows[i, END_SPEED] = speed[i], speed[i + 1]
    for i in range(len(layers)):
        row = rows[depth.size - 1 + i]
        row[TOP] = rows[depth.size - 2 + i, BOTTOM]
        row[BOTTOM] = row[TOP] + layers[i, 0]
        for j in range(SPEED, DENSITY + 1):
            row[j] = layers[i, j - 1]
    cuts = np.zeros(len(rows), np.int64)
    count = water = 0
    for i in range(len(rows)):
        if rows[i, BOTTOM] > rows[i, TOP]:
            cuts[i] = 1 + int(abs(math.log(rows[i, END_SPEED] / rows[i, SPEED])) / _SPEED_STEP)
        count += cuts[i]
        water += cuts[i] * (i < depth.size - 1)
    segments = np.empty((count, 7))
    count = 0
    for i in range(len(rows)):
        row, start = rows[i], 0.0
        ratio = row[END_SPEED] / row[SPEED]
        for cut in range(1, cuts[i] + 1):
            end = 1.0 if cut == cuts[i] else (ratio ** (cut / cuts[i]) - 1) / (ratio - 1)
            for j in (TOP, SPEED, LOSS):
                segments[count, j] = row[j] + start * (row[j + 1] - row[j])
                segments[count, j + 1] = row[j] + end * (row[j + 1] - row[j])
            segments[count, DENSITY] = row[DENSITY]
            if cut == cuts[i]:
                segments[count, BOTTOM] = row[BOTTOM]
            count, start = count + 1, end
    return segments, water


def column(
    ocean: Ocean, profile: SoundSpeed, bottom: float, frequency: Floats, reach: float
) -> Column:
    """`ocean` where it has this profile and bottom depth, accurate out to a range of `reach`."""
    omega = 2 * math.pi * frequency
    depth, speed = profile.column(bottom)
    if depth.size > _FEW_POINTS:
        depth, speed = _merge(depth, speed, omega.max() / speed.min(), reach)
    seabed = ocean.seabed
    layers = [
        (
            layer.thickness,
            *layer.speed,
            layer.attenuation[0] * LOSS_PER_DB,
            layer.attenuation[1] * LOSS_PER_DB,
            layer.density / ocean.water_density,
        )
        for layer in seabed.layers
    ]
    segments, water = _segments(depth, speed, np.array(layers).reshape(-1, 6))
    wavelengths = frequency.max() * segments[-1, BOTTOM] / speed.min()
    if wavelengths > MAX_WAVELENGTHS:
        raise UnsupportedError(
            f"at {frequency.max():g} Hz this ocean is {wavelengths:,.0f} wavelengths deep, and "
            f"the limit of the wave solvers is {MAX_WAVELENGTHS:,}; use the engine rays"
        )
    return Column(
        segments,
        water,
        omega,
        water_attenuation(ocean, frequency, np.append(segments[:water, TOP], bottom)),
        seabed.speed * (1 + 1j * seabed.attenuation * LOSS_PER_DB),
        seabed.density / ocean.water_density,
    )


class Stops(NamedTuple):
    """Depths at which a solution is wanted. Row i of any result is for `depth[i]`."""

    depth: Floats
    order: Indices  # sorts `depth`


def stops(depth: Floats) -> Stops:
    """The `Stops` for these depths."""
    return Stops(depth, depth.argsort())
