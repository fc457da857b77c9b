"""The matrices that couple modes along a path, in single precision.

    Cₘₙ = ((ω²/c² − (xₘ + xₙ)/2) ψₘψₙ + ψ′ₘψ′ₙ) / (xₘ − xₙ) at the bottom,
    Pₘₙ = ∫ ψₘ (ω/c) δk ψₙ dz / √(kₘkₙ).

C is antisymmetric and P symmetric, so coupling moves energy and makes none. C is averaged over a
step against each pair's beat, so that steps may be long without aliasing.
"""

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.lanemath import LANES, right_root, travel
from seaduct.acoustics.paths.ladder import Ladder, at_rungs, place, wavenumber
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
    lane,
    like,
    load,
    madd,
    size,
    spread,
    square,
    stash,
    store,
    where,
)


@hot
def coupling(
    ladder: Ladder,
    f: int,
    depth: float,
    stride: float,
    local: Complexes,
    matrix: Singles,
    band: Indices,
    diagonal: Singles,
) -> None:
    """Fill `matrix` with C at one depth, in slots (eight rows, column), and `diagonal` with C²'s.

    Pairs that beat more than once in a step don't couple, so each eight rows have only a `band`
    of columns.
    """
    rung, part, count = place(ladder, f, depth)
    room = local.shape[1]
    for first in range(0, room, WIDTH):
        there = load(LANES, 0) + first < count
        k = wavenumber(ladder, f, rung, part, first)
        store(local[0], first, k)
        for row, values in ((1, ladder.value), (2, ladder.slope)):
            low, high = at_rungs(values, f, rung, first)
            store(local[row], first, where(there, low + (high - low) * part, 0.0))
        beat = where(there, travel(k * (stride / 2)), 1.0)
        store(local[3], first, beat)
        store(local[4], first, 1.0 / beat)
    widest = 2 * np.pi / stride
    water = ladder.water[f, rung] + part * (ladder.water[f, rung + 1] - ladder.water[f, rung])
    for first in range(0, count, WIDTH):
        k, value, slope = load(local[0], first), load(local[1], first), load(local[2], first)
        beat, back = load(local[3], first), load(local[4], first)
        vertical = 0.5 * (water - k * k)
        start, end, last = first, min(first + WIDTH, count), min(first + WIDTH, count) - 1
        while start and (local[0, start - 1] - local[0, first]).real < widest:
            start -= 1
        while end < count and (local[0, last] - local[0, end]).real < widest:
            end += 1
        start, end = start // 4 * 4, (end + 3) // 4 * 4
        band[first // WIDTH, 0], band[first // WIDTH, 1] = start, end
        summed = spread(0j)
        for n in range(start, end):
            other, apart = local[0, n], k - local[0, n]
            both = (vertical + 0.5 * (water - other * other)) * value * local[1, n]
            sine = (beat * local[4, n] - back * local[3, n]) * (1j / stride)
            entry = (both + slope * local[2, n]) * sine / (apart * apart * (k + other))
            inside = (square(apart) > 1e-24) * (size(apart.real) < widest)
            entry = where(inside, entry, 0.0)
            stash(matrix, first // WIDTH * room + n, entry)
            summed -= entry * entry
        stash(diagonal, first // WIDTH, summed)


@inline
def _entry(slots: Singles, at: int) -> complex:
    return complex(slots[np.uint64(at)], slots[np.uint64(at + WIDTH)])


@inline
def product(matrix: Singles, row: int, vector: Singles, start: int, end: int) -> Lanes:
    """Eight rows of a matrix, from slot `row`, times a vector in slots. Columns go by fours."""
    one = two = three = four = like(fetch(matrix, 0, 1j), 0.0)
    for n in range(start, end, 4):
        at = n // WIDTH * WIDTH + n
        one = madd(fetch(matrix, row + n, 1j), _entry(vector, at), one)
        two = madd(fetch(matrix, row + n + 1, 1j), _entry(vector, at + 1), two)
        three = madd(fetch(matrix, row + n + 2, 1j), _entry(vector, at + 2), three)
        four = madd(fetch(matrix, row + n + 3, 1j), _entry(vector, at + 3), four)
    return one + two + (three + four)


@hot
def pack_shapes(shape: Complexes, k: Complexes, count: int, out: Singles) -> None:
    """Ψ = ψ (depth, mode) over √k, and its transpose, each in slots (eight rows, column)."""
    points, room = shape.shape
    for first in range(0, count, WIDTH):
        scale = 1.0 / right_root(load(k, first))
        for z in range(points):
            psi = load(shape[z], first) * scale
            stash(out[1], first // WIDTH * points + z, psi)
            for i in range(WIDTH):
                at = (z // WIDTH * room + first + i) * SLOT + z % WIDTH
                out[0, at], out[0, at + WIDTH] = lane(psi, i).real, lane(psi, i).imag


@hot
def scatter(
    shape: Singles,
    screen: Floats,
    factor: complex,
    a: Singles,
    live: int,
    field: Singles,
    out: Singles,
) -> None:
    """out += factor · Ψᵀ screen Ψ a, for `shape` from `pack_shapes`. `field` is work space."""
    room = a.size // 2
    for z in range(0, screen.size, WIDTH):
        pressure = product(shape[0], z // WIDTH * room, a, 0, live)
        stash(field, z // WIDTH, pressure * load(screen, z) * factor)
    for block in range((live + WIDTH - 1) // WIDTH):
        scattered = product(shape[1], block * screen.size, field, 0, screen.size)
        stash(out, block, fetch(out, block, 1j) + scattered)
