"""Carry modal amplitudes along a path.

With the field written as Σ aₘ ψₘ(z) / √(kₘr), a bottom depth D(r) and a change in the water,

    daₘ/dr = −ikₘaₘ + D′ Σ Cₘₙaₙ − i Σ Pₘₙaₙ,

for the matrices of `coupling`. A step is half the phase, the exponential of the coupling, and the
other half. The amplitudes are held in single precision, with their size apart.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.lanemath import LANES, cubic_weights, total, travel
from seaduct.acoustics.paths.coupling import coupling, pack_shapes, product, scatter
from seaduct.acoustics.paths.ladder import Ladder, place, wavenumber
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    fetch,
    like,
    load,
    madd,
    spread,
    square,
    stash,
    store,
    where,
)

_MATRICES = 8  # that are kept
_TURNS = 64  # rows of the table of phases that are kept
_CELL = 0.15  # radians between its rows, so that a cubic is good to 10⁻⁵
_WEAK = 5e-4  # under this share of the power, a step's second order needs only its diagonal
_SERIES = 1e-6  # a term of the exponential with less of the power than this is the last
_ORDERS = 200
_FADED = 1e-5  # eight modes with less of the power than this are the last to be carried
_REVIEW = 4  # steps between looks at which modes have faded
_FLOOR = 1e-15  # keeps numbers from the slow, subnormal range


class Route(NamedTuple):
    """The steps of a path. A side step ends at a receiver, and the path goes on without it."""

    stride: float  # the length of a whole step
    length: Floats
    depth: Floats  # the mean bottom depth
    drop: Floats  # how far the bottom falls
    zone: Indices  # whose coupling the step uses
    receiver: Indices  # the range that a side step ends at; −1 for the others
    zone_depth: Floats
    screen: Floats  # (step, depth): δk/ω · dz/c on the zone's grid; no columns if nothing changes


class _Work(NamedTuple):
    """What a march keeps. A row of `turns` or `matrices` holds whatever its tag says."""

    turns: Singles  # exp(−ik · stride / 2) at evenly spaced depths
    turn_tags: Indices
    cells: Indices  # of that table, in each step between rungs
    matrices: Singles
    bands: Indices
    diagonals: Singles
    zone_tags: Indices
    local: Complexes
    shapes: Singles  # for each zone, from `pack_shapes`
    field: Singles
    vectors: Singles


@hot
def _turn(
    ladder: Ladder, f: int, rung: int, part: float, count: int, length: float, out: Singles
) -> None:
    """exp(−ik · length / 2) of the first `count` modes, in slots."""
    for first in range(0, count, WIDTH):
        turn = travel(wavenumber(ladder, f, rung, part, first) * (length / 2))
        stash(out, first // WIDTH, where(load(LANES, 0) + first < count, turn + _FLOOR, 0.0))


@inline
def _tabled_turn(
    ladder: Ladder, f: int, at: tuple[int, float, int], stride: float, work: _Work, out: Singles
) -> None:
    """`_turn` for a whole step, by a cubic through the table's rows, which are made on demand."""
    rung, part, count = at
    cells = work.cells[rung]
    cell = min(max(int(part * cells), 0), cells - 1)
    for row in range(cell, cell + 4):
        tag = row * len(work.cells) + rung
        if work.turn_tags[row % _TURNS] != tag:
            work.turn_tags[row % _TURNS] = tag
            _turn(ladder, f, rung, (row - 1) / cells, count, stride, work.turns[row % _TURNS])
    weights, blocks = cubic_weights(part * cells - cell + 1), work.turns.shape[1] // SLOT
    for block in range((count + WIDTH - 1) // WIDTH):
        turn = like(fetch(out, 0, 1j), 0.0)
        for i in range(4):
            slot = (cell + i) % _TURNS * blocks + block
            turn = madd(fetch(work.turns, slot, 1j), weights[i], turn)
        stash(out, block, turn)


@hot
def _review(a: Singles, blocks: int) -> tuple[int, float]:
    """Scale `a` to unit power. Returns the blocks to carry on, and the root of its power."""
    power, awake = 1e-300, 0
    for block in range(blocks):
        share = total(square(fetch(a, block, 1j)))
        power += share
        awake = block + 2 if share > _FADED * power else awake
    for block in range(a.size // SLOT):
        stash(a, block, fetch(a, block, 1j) * ((block < awake) / math.sqrt(power)))
    return awake, math.sqrt(power)


@inline
def _couple(route: Route, step: int, omega: float, live: int, work: _Work, b: Singles) -> None:
    """b = exp(drop · C − i · length · P) b, over the first `live` modes."""
    drop, zone, blocks = route.drop[step], route.zone[step], (live + WIDTH - 1) // WIDTH
    kept, room = zone % _MATRICES, b.size // 2
    matrix, band = work.matrices[kept], work.bands[kept]
    source, term, spare = b, work.vectors[3], work.vectors[4]
    power = spread(0.0)
    for order in range(1, _ORDERS):
        for block in range(blocks):
            end = min(band[block, 1], live) if drop else 0
            moved = product(matrix, block * room, source, band[block, 0], end)
            stash(term, block, madd(moved, drop / order, _FLOOR))
        if route.screen.size:
            factor = -1j * omega**2 * route.length[step] / order
            scatter(work.shapes[zone], route.screen[step], factor, source, live, work.field, term)
        added = spread(0.0)
        for block in range(blocks):
            added += square(fetch(term, block, 1j))
            if order == 1:
                power += square(fetch(b, block, 1j))
        share = total(added) / total(power)
        weak = order == 1 and share < _WEAK and not route.screen.size
        for block in range(blocks):
            old = fetch(b, block, 1j)
            if weak:
                old = madd(fetch(work.diagonals[kept], block, 1j) * (drop * drop / 2), old, old)
            stash(b, block, old + fetch(term, block, 1j))
        if weak or (order > 1 and not share > _SERIES * order**2):
            break
        source, term, spare = term, spare, term


@hot
def _march(
    ladder: Ladder, f: int, omega: float, route: Route, work: _Work, scale: float, out: Complexes
) -> None:
    """Carry `work.vectors[0]`, times `scale`, to each row of `out`."""
    a, side, half = work.vectors[0], work.vectors[1], work.vectors[2]
    awake = room = a.size // SLOT
    for step in range(route.length.size):
        drop, zone, receiver = route.drop[step], route.zone[step], route.receiver[step]
        rung, part, count = place(ladder, f, route.depth[step])
        if step % _REVIEW == 0:
            awake, factor = _review(a, min(awake, room))
            scale *= factor
        if receiver < 0:
            _tabled_turn(ladder, f, (rung, part, count), route.stride, work, half)
        else:
            _turn(ladder, f, rung, part, count, route.length[step], half)
        b, blocks = a if receiver < 0 else side, min((count + WIDTH - 1) // WIDTH, awake)
        for block in range(blocks):
            stash(b, block, madd(fetch(a, block, 1j), fetch(half, block, 1j), _FLOOR))
        for block in range(blocks, min(awake, room)):
            stash(b, block, spread(0j))
        kept = zone % _MATRICES
        if drop and work.zone_tags[kept] != zone:
            work.zone_tags[kept] = zone
            matrix = work.matrices[kept], work.bands[kept], work.diagonals[kept]
            coupling(ladder, f, route.zone_depth[zone], route.stride, work.local, *matrix)
        if drop or route.screen.size:
            live = min(blocks * WIDTH, count, place(ladder, f, route.zone_depth[zone])[2])
            _couple(route, step, omega, live, work, b)
        for block in range(blocks):
            value = fetch(b, block, 1j) * fetch(half, block, 1j)
            if receiver < 0:
                stash(a, block, value)
            else:
                store(out[receiver], block * WIDTH, value * spread(scale))


@kernel
def march(
    ladder: Ladder,
    omega: Floats,
    chosen: Indices,
    route: Route,
    zones: tuple[Complexes, Complexes],
    source: Complexes,
    out: Complexes,
) -> None:
    """Carry amplitudes along the route at the `chosen` frequencies.

    `source` is over (frequency, mode), and `out` over (frequency, range, mode). If the route has a
    screen, `zones` has k over (zone, frequency, mode) and ψ over (zone, frequency, depth, mode).
    """
    room, points = source.shape[1], route.screen.shape[1]
    blocks = room // WIDTH
    work = _Work(
        np.empty((_TURNS, 2 * room), np.float32),
        np.empty(_TURNS, np.int64),
        np.empty(ladder.depth.size - 1, np.int64),
        np.empty((_MATRICES, blocks * room * SLOT), np.float32),
        np.zeros((_MATRICES, blocks, 2), np.int64),
        np.empty((_MATRICES, 2 * room), np.float32),
        np.empty(_MATRICES, np.int64),
        np.zeros((5, room), np.complex128),
        np.zeros((len(zones[0]), 2, 2 * room * points), np.float32),
        np.empty(2 * points, np.float32),
        np.zeros((5, 2 * room), np.float32),
    )
    for f in chosen:
        work.turn_tags.fill(-1)
        work.zone_tags.fill(-1)
        for rung in range(work.cells.size):
            fastest = 0.0
            for m in range(min(ladder.counts[f, rung], ladder.counts[f, rung + 1])):
                for rate in ladder.rate[f, rung, m], ladder.rate[f, rung + 1, m]:
                    fastest = max(fastest, abs(rate.real) + abs(rate.imag))
            swing = fastest * (ladder.depth[rung + 1] - ladder.depth[rung]) * route.stride / 2
            work.cells[rung] = int(swing / _CELL) + 4
        for zone in range(len(zones[0])):
            count = place(ladder, f, route.zone_depth[zone])[2]
            pack_shapes(zones[1][zone, f], zones[0][zone, f], count, work.shapes[zone])
        power = 1e-300
        for first in range(0, room, WIDTH):
            power += total(square(load(source[f], first)))
        for first in range(0, room, WIDTH):
            start = load(source[f], first) * (1 / math.sqrt(power))
            stash(work.vectors, first // WIDTH, start + _FLOOR)
        _march(ladder, f, omega[f], route, work, math.sqrt(power), out[f])
