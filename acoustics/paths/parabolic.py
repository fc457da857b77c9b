"""The split-step Padé parabolic equation: slow beside modes, but it needs none.

Depth is an even grid with Numerov's correction, ending in a perfectly matched layer. The seabed
enters through integrals over each cell, so the bottom may lie anywhere between nodes. Where the
medium changes, the energy flux at each node is kept.
"""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import cubic_weights, total
from seaduct.acoustics.ocean import Ocean, Seabed
from seaduct.acoustics.paths import pade
from seaduct.acoustics.paths.medium import relief, speed, steepest_slope, water_changes
from seaduct.acoustics.request import Request, bands
from seaduct.acoustics.seawater import LOSS_PER_DB, water_attenuation
from seaduct.acoustics.simd import SLOT, WIDTH, fetch, load, spread, stash
from seaduct.acoustics.waveguide.column import column
from seaduct.acoustics.waveguide.series import MODE_SUM
from seaduct.acoustics.waveguide.survey import last_heard, leftover, survey, typical

MAX_CELLS = 2e10  # depth nodes times range steps, at one frequency
DENSITIES = (0.3, 10.0)  # of the half-space, relative to the water

_PER_WAVELENGTH = 14
_ANGLES = (math.radians(30), math.radians(82))  # the narrowest and widest that a step covers
_MATCHED = 1.12 ** np.arange(44) * np.exp(-0.25j * np.pi * np.minimum(np.arange(44) / 12, 1))
_FINER = 8  # rows of the seabed's table to a cell
_CHUNK = 256  # the most steps in a run
_FEWEST = 16  # and the fewest for which a longer step is taken
_RISE = 1 / 40  # wavelengths by which the bottom may move in a step
_HIDDEN = 25.0  # dB that layers take from a vertical echo off the base; oblique ones lose more
_BAND = 6.0  # near ranges need steep angles and short steps, so each band has its own march


class _Grid(NamedTuple):
    spacing: float
    even: int  # nodes above the matched layer
    seabed: Complexes  # (depth below the bottom, quantity): integrals of ρ, 1/ρ and k²/ρ
    shifts: Complexes  # the k² at each pole
    residues: Complexes


class _State(NamedTuple):
    pressure: Complexes
    cells: Complexes  # (node, quantity): ∫dz/ρ and ∫k²dz/ρ around it; 1/∫ρdz, then both below it
    flux: Floats  # what |pressure|² is weighted by in the energy flux
    work: Floats


def _seabed_table(ocean: Ocean, omega: float, spacing: float, depth: float) -> Complexes:
    below = np.arange(int(depth / spacing * _FINER) + 2 * _FINER) * (spacing / _FINER)
    seabed, top = ocean.seabed, 0.0
    table = np.zeros((below.size, 3), complex)
    pieces = [
        (item.thickness, item.speed, item.density, item.attenuation) for item in seabed.layers
    ]
    pieces.append((2 * below[-1], (seabed.speed,) * 2, seabed.density, (seabed.attenuation,) * 2))
    for thickness, speeds, density, losses in pieces:
        inside = (below - top).clip(0, thickness)
        start, end = (c * (1 + 1j * LOSS_PER_DB * a) for c, a in zip(speeds, losses, strict=True))
        density /= ocean.water_density
        k2 = omega**2 / (start * (start + (end - start) * inside / thickness))
        table += np.column_stack((inside * density, inside / density, inside * k2 / density))
        top += thickness
    return table


@hot
def _integral(grid: _Grid, top: float, quantity: int, water: complex) -> complex:
    """A quantity's integral over one cell that starts `top` cells below the bottom."""
    result = water * (grid.spacing * min(max(-top, 0.0), 1.0))
    for end, sign in ((top, -1.0), (top + 1, 1.0)):
        place = max(end, 0.0) * _FINER
        row = int(place)
        low, high = grid.seabed[row, quantity], grid.seabed[row + 1, quantity]
        result += sign * (low + (place - row) * (high - low))
    return result


@hot
def _update(grid: _Grid, state: _State, first: int, bottom: float, water: Complexes) -> None:
    """Take in a new medium from node `first` down, and factor the eight systems again."""
    cells, work = state.cells, state.work
    for i in range(first, len(cells)):
        node = min(i, grid.even - 1)
        top, k2 = node - bottom / grid.spacing, water[node]
        if top < -1:
            mass, potential = complex(grid.spacing), k2 * grid.spacing
            stiffness, next_mass, next_potential = complex(1 / grid.spacing), mass, potential
        else:
            mass, potential = _integral(grid, top - 0.5, 1, 1), _integral(grid, top - 0.5, 2, k2)
            stiffness = 1 / _integral(grid, top, 0, 1)
            next_mass, next_potential = _integral(grid, top, 1, 1), _integral(grid, top, 2, k2)
        state.pressure[i] *= math.sqrt(state.flux[i] / mass.real)
        state.flux[i] = mass.real
        above = _MATCHED[max(i - grid.even - 1, 0)]
        below = _MATCHED[max(i - grid.even, 0)]
        cells[i, 0], cells[i, 1] = mass * (above + below) / 2, potential * (above + below) / 2
        cells[i, 2] = stiffness / below + next_potential * below / 12
        cells[i, 3] = next_mass * below / 12
    shifts = load(grid.shifts, 0)
    for i in range(max(first, 1), len(cells)):
        up = cells[i - 1, 2] - shifts * cells[i - 1, 3]
        down = cells[i, 2] - shifts * cells[i, 3]
        inverse = 1.0 / (
            cells[i, 1] - shifts * cells[i, 0] - up - down - up * fetch(work, 3 * i - 2, 1j)
        )
        stash(work, 3 * i, inverse)
        stash(work, 3 * i + 1, down * inverse)


@hot
def _stencil(grid: _Grid, depth: float) -> tuple[int, tuple[float, float, float, float]]:
    """The first of four nodes around a depth, and their weights in a cubic."""
    first = min(max(int(depth / grid.spacing) - 1, 0), grid.even - 4)
    return first, cubic_weights(depth / grid.spacing - first)


@kernel
def _march(
    grid: _Grid,
    state: _State,
    source: float,
    bottoms: Floats,
    water: Complexes,
    steps: Indices,
    depths: Floats,
    readers: Complexes,
) -> Complexes:
    """Take one step for each of `bottoms`, and read the field at `depths` during `steps`.

    `water` is k² at (step, node), or one row for all. A `source` depth that is not NaN starts it.
    """
    pressure, cells, work = state.pressure, state.cells, state.work
    nodes, residues = len(cells), load(grid.residues, 0)
    values, read = np.zeros(steps.size, np.complex128), 0
    load_vector = np.zeros(nodes, np.complex128)
    for step in range(bottoms.size):
        if step == 0 or len(water) > 1:
            _update(grid, state, 0, bottoms[step], water[min(step, len(water) - 1)])
        elif bottoms[step] != bottoms[step - 1]:
            first = int(min(bottoms[step], bottoms[step - 1]) / grid.spacing) - 2
            _update(grid, state, max(first, 0), bottoms[step], water[0])
        for i in range(1, nodes):
            load_vector[i] = (
                cells[i, 0] * pressure[i]
                + cells[i - 1, 3] * (pressure[i - 1] - pressure[i])
                + cells[i, 3] * (pressure[i + 1] - pressure[i])
            )
        if step == 0 and not math.isnan(source):
            first, weights = _stencil(grid, source)
            for i in range(4):
                load_vector[first + i] = weights[i]
        carried = spread(0j)
        for i in range(1, nodes):
            carried = load_vector[i] - fetch(work, 3 * i - 2, 1j) * carried
            stash(work, 3 * i + 2, carried)
        start = read
        while read < steps.size and steps[read] == step:
            first, weights = _stencil(grid, depths[read])
            for i in range(4):
                values[read] += weights[i] * pressure[first + i] * readers[read, WIDTH]
            read += 1
        carried = spread(0j)
        for i in range(nodes - 1, 0, -1):
            solved = fetch(work, 3 * i + 2, 1j) * fetch(work, 3 * i, 1j)
            carried = solved - fetch(work, 3 * i + 1, 1j) * carried
            stash(work, 3 * i + 2, carried)
            pressure[i] = total(carried * residues)
        for at in range(start, read):
            first, weights = _stencil(grid, depths[at])
            reader = load(readers, at * (WIDTH + 1))
            for i in range(4):
                values[at] += weights[i] * total(fetch(work, 3 * (first + i) + 2, 1j) * reader)
    return values


def _widest_angle(ocean: Ocean, request: Request, frequency: float) -> float:
    """The steepest grazing angle that still carries sound at the nearest receiver."""
    bottom = max(relief(ocean, request.nearest)[1].max(), 0.1)
    water = column(ocean, ocean.profile_at(0), bottom, np.array([frequency]), request.nearest)
    table, omega = survey(water), water.omega[0]
    tail = leftover(table, omega, request.nearest)
    whole = tail[0] * typical(water, 0, request.nearest)
    k = last_heard(water, table, tail, 0, request.nearest, 1e-4 * whole)
    angle = math.acos(min(k / (omega * math.sqrt(table.top)), 1))
    return min(max(angle + 4 * steepest_slope(ocean, request.farthest), _ANGLES[0]), _ANGLES[1])


def _legs(
    ocean: Ocean, request: Request, wavelength: float, k0: float, cosine: float
) -> Iterator[tuple[float, pade.Step, int]]:
    """Runs of equal steps to past the last receiver: where each starts, its step, and how many.

    The steepest slope sets the shortest step, which is doubled wherever the bottom allows.
    """
    reach, rise = request.farthest, _RISE * wavelength
    ranges, bottoms = relief(ocean, reach)
    climbed = np.append(0, np.abs(np.diff(bottoms)).cumsum())
    longest = min(request.nearest, bottoms[0] if water_changes(ocean) else math.inf) / 8
    shortest = min(longest, rise / (steepest_slope(ocean, reach) + 1e-12))
    low, high = (min(max(k0 * length, 1.5), 45) for length in (shortest, longest))
    doubled = low * 2.0 ** np.arange(int(math.log2(high / low)), 0, -1)
    step_of = cache(partial(pade.step, cosine - 1, 1 / cosine - 1, path=k0 * reach))
    start = 0.0
    while start <= reach:
        chosen, count = low, _CHUNK
        for sigma in doubled:
            edges = start + sigma / k0 * np.arange(_CHUNK + 1)
            fitting = np.append(np.diff(np.interp(edges, ranges, climbed)) > rise, True).argmax()
            if fitting >= _FEWEST:
                chosen, count = sigma, int(fitting)
                break
        step = step_of(chosen)
        count = min(count, int((reach - start) * k0 / step.sigma) + 1)
        yield start, step, count
        start += count * step.sigma / k0


def _one_frequency(ocean: Ocean, request: Request, frequency: float) -> Complexes:
    omega, reach, seabed = 2 * math.pi * frequency, request.farthest, ocean.seabed
    _, bottoms = relief(ocean, reach)
    speeds = [ocean.profile_at(0).speed.min(), *(min(item.speed) for item in seabed.layers)]
    wavelength = min(*speeds, seabed.speed) / frequency
    k = omega / speeds[0]
    angle = min(_widest_angle(ocean, request, frequency), pade.widest_angle(k * reach))
    # The grid's error in phase grows with range, and with the fourth power of its spacing.
    strain = k * request.nearest * math.sin(angle) ** 5 * min(math.tan(angle), 2) / 1000
    spacing = min(
        wavelength / (_PER_WAVELENGTH * min(max(strain, 1) ** 0.25, 3)), bottoms.mean() / 40
    )
    base = bottoms.max() + sum(item.thickness for item in seabed.layers) + wavelength
    depth = np.arange(int(base / spacing) + 4) * spacing

    cosine = math.cos(angle)
    k0 = k * math.sqrt(cosine)
    legs, cells = [], 0
    for leg in _legs(ocean, request, wavelength, k0, cosine):
        legs.append(leg)
        if (cells := cells + leg[2] * depth.size) > MAX_CELLS:
            raise UnsupportedError(
                f"the parabolic equation at {frequency:g} Hz passes its limit of {MAX_CELLS:.0e} "
                f"cells after {leg[0]:.0f} of {reach:g} m; use the engine rays"
            )

    table = _seabed_table(ocean, omega, spacing, depth[-1] + spacing)
    nodes = depth.size + _MATCHED.size
    state = _State(
        np.zeros(nodes + 1, complex),
        np.zeros((nodes, 4), complex),
        np.zeros(nodes),
        np.zeros(3 * nodes * SLOT),
    )
    absorption = water_attenuation(ocean, frequency, depth)
    ranges = np.add.outer(request.range, request.offset).ravel()
    order = ranges.argsort()
    ends = ranges[order].searchsorted([start for start, _, _ in legs[1:]])
    field = np.empty(ranges.size, complex)
    for (start, step, count), due in zip(legs, np.split(order, ends), strict=True):
        stride = step.sigma / k0
        middles = np.minimum(start + (np.arange(count) + 0.5) * stride, reach)
        water = speed(ocean, middles if water_changes(ocean) else middles[:1], depth)
        place = (ranges[due] - start) / stride
        when = np.minimum(place.astype(np.int64), count - 1)
        parts, which = np.unique(place - when, return_inverse=True)
        field[due] = _march(
            _Grid(spacing, depth.size, table, k0**2 * (1 + step.poles), k0**2 * step.residues),
            state,
            math.nan if start else request.source_depth,
            ocean.bottom_at(middles),
            (omega / water - 1j * absorption) ** 2,
            when,
            request.depth[due % request.depth.size],
            (step.reader(parts) * np.append(np.full(WIDTH, k0**2), 1))[which],
        )
    field *= MODE_SUM / cmath.sqrt(k0) * np.exp(-1j * k0 * ranges) / np.sqrt(ranges)
    return field.reshape(request.shape[1:])


def _penetrable(ocean: Ocean, frequency: float) -> Ocean:
    """The ocean, less a rigid or vacuum base that its layers hide: the grid can't hold one."""
    if DENSITIES[0] < ocean.seabed.density / ocean.water_density < DENSITIES[1]:
        return ocean
    layers = ocean.seabed.layers
    echo = sum(2 * frequency * it.thickness * min(it.attenuation) / max(it.speed) for it in layers)
    if echo < _HIDDEN:
        raise UnsupportedError(
            "the parabolic equation can't model a rigid or a vacuum base, and coupled modes don't "
            "hold on this path"
        )
    last = layers[-1]
    return replace(ocean, seabed=Seabed(last.speed[1], last.density, last.attenuation[1], layers))


def parabolic_field(ocean: Ocean, request: Request) -> Complexes:
    """The field over (frequency, range, depth)."""
    ocean = _penetrable(ocean, request.frequency.min())
    field = np.empty(request.shape, complex)
    for band in bands(request.range, _BAND):
        part = replace(request, range=request.range[band])
        for f, frequency in enumerate(request.frequency):
            field[f, band] = _one_frequency(ocean, part, float(frequency))
    return field
