"""Carry modal amplitudes along a path.

With the field written as Σ aₘ ψₘ(z) / √(kₘr), a bottom depth D(r) and a change δk(r, z) in the
water's wavenumber,

    daₘ/dr = −ikₘaₘ + D′ Σ Cₘₙaₙ − i Σ Pₘₙaₙ,
    Cₘₙ = ((ω²/c² − (xₘ + xₙ)/2) ψₘψₙ + ψ′ₘψ′ₙ) / (xₘ − xₙ) at the bottom,
    Pₘₙ = ∫ ψₘ (ω/c) δk ψₙ dz / √(kₘkₙ).

C is antisymmetric and P symmetric, so coupling moves energy and makes none. A step is half the
phase, the exponential of the coupling, and the other half. C is averaged over the step against
each pair's beat, so that steps may be long without aliasing.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.lanemath import LANES, right_root, total, travel
from seaduct.acoustics.paths.ladder import Ladder
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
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

_KEPT = 8  # coupling matrices
_SERIES = 1e-6  # a term of the exponential with less of the power than this is the last
_ORDERS = 200
_FADED = 1e-5  # eight modes with less of the power than this are the last to be carried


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


@hot
def _place(ladder: Ladder, f: int, depth: float) -> tuple[int, float, int]:
    """The rung above a depth, the share of the way to the next, and how many modes both have."""
    rung = 0
    while rung < ladder.depth.size - 2 and ladder.depth[rung + 1] < depth:
        rung += 1
    part = (depth - ladder.depth[rung]) / (ladder.depth[rung + 1] - ladder.depth[rung])
    return rung, part, min(ladder.counts[f, rung], ladder.counts[f, rung + 1])


@inline
def _ends(values: Complexes, f: int, rung: int, first: int) -> tuple[Lanes, Lanes]:
    at = (f * values.shape[1] + rung) * values.shape[2] + first
    return load(values, at), load(values, at + values.shape[2])


@hot
def _wavenumber(ladder: Ladder, f: int, rung: int, t: float, first: int) -> Lanes:
    """Hermite's cubic between two rungs."""
    low, high = _ends(ladder.k, f, rung, first)
    start, end = _ends(ladder.rate, f, rung, first)
    bend = t * (1 - t) * (ladder.depth[rung + 1] - ladder.depth[rung])
    return low + (high - low) * (t * t * (3 - 2 * t)) + (start * (1 - t) - end * t) * bend


@kernel
def wavenumbers(ladder: Ladder, depth: float) -> tuple[Complexes, Indices]:
    """k over (frequency, mode) at one bottom depth, and how many modes each frequency has."""
    k = np.ones((len(ladder.k), ladder.k.shape[2]), np.complex128)
    counts = np.empty(len(k), np.int64)
    for f in range(len(k)):
        rung, part, counts[f] = _place(ladder, f, depth)
        for first in range(0, counts[f], WIDTH):
            there = load(LANES, 0) + first < counts[f]
            value = _wavenumber(ladder, f, rung, part, first)
            store(k[f], first, where(there, value, k[f, 0] if first else ladder.k[f, rung, 0]))
    return k, counts


@hot
def _coupling(
    ladder: Ladder,
    f: int,
    depth: float,
    stride: float,
    local: Complexes,
    matrix: Singles,
    band: Indices,
) -> None:
    """Fill `matrix` with C at one depth, in slots (eight rows, column).

    Pairs that beat more than once in a step don't couple, so each eight rows have only a `band`
    of columns.
    """
    rung, part, count = _place(ladder, f, depth)
    room = local.shape[1]
    for first in range(0, room, WIDTH):
        there = load(LANES, 0) + first < count
        k = _wavenumber(ladder, f, rung, part, first)
        store(local[0], first, k)
        for row, values in ((1, ladder.value), (2, ladder.slope)):
            low, high = _ends(values, f, rung, first)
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
        for n in range(start, end):
            other, apart = local[0, n], k - local[0, n]
            both = (vertical + 0.5 * (water - other * other)) * value * local[1, n]
            sine = (beat * local[4, n] - back * local[3, n]) * (1j / stride)
            entry = (both + slope * local[2, n]) * sine / (apart * apart * (k + other))
            inside = (square(apart) > 1e-24) * (size(apart.real) < widest)
            stash(matrix, first // WIDTH * room + n, where(inside, entry, 0.0))


@inline
def _entry(slots: Singles, at: int) -> complex:
    return complex(slots[np.uint64(at)], slots[np.uint64(at + WIDTH)])


@inline
def _product(matrix: Singles, row: int, vector: Singles, start: int, end: int) -> Lanes:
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
def _couple(
    matrix: Singles, band: Indices, a: Singles, live: int, drop: float, out: Complexes
) -> None:
    """out = drop · C a, over the first `live` modes. `a` is in slots."""
    for block in range((live + WIDTH - 1) // WIDTH):
        end = min(band[block, 1], live) if drop else 0
        coupled = _product(matrix, block * out.size, a, band[block, 0], end)
        store(out, block * WIDTH, coupled * spread(drop))


@hot
def _scatter(
    shape: Singles,
    screen: Floats,
    factor: complex,
    a: Singles,
    live: int,
    field: Singles,
    out: Complexes,
) -> None:
    """out += factor · Ψᵀ screen Ψ a, where `shape` is Ψ from `in_slots`. `field` is work space."""
    for z in range(0, screen.size, WIDTH):
        pressure = _product(shape[0], z // WIDTH * out.size, a, 0, live)
        stash(field, z // WIDTH, pressure * load(screen, z))
    for first in range(0, live, WIDTH):
        scattered = _product(shape[1], first // WIDTH * screen.size, field, 0, screen.size)
        store(out, first, load(out, first) + scattered * spread(factor))


def in_slots(shape: Complexes, k: Complexes) -> Singles:
    """ψ (depth, mode) over √k, and its transpose, each in slots (eight rows, column)."""
    scaled = (shape / np.sqrt(k)).astype(np.complex64)
    blocks = (item.reshape(-1, WIDTH, item.shape[1]).swapaxes(1, 2) for item in (scaled, scaled.T))
    return np.array([np.stack((item.real, item.imag), axis=2).ravel() for item in blocks])


@hot
def _march(
    ladder: Ladder,
    f: int,
    omega: float,
    route: Route,
    shape: Singles,
    a: Complexes,
    out: Complexes,
    work: tuple[Singles, Indices, Indices, Complexes, Singles, Singles],
) -> None:
    matrices, held, bands, buffers, narrow, field = work
    room, local, half, term, following = a.size, buffers[3:], buffers[0], buffers[1], buffers[2]
    awake = room
    for step in range(route.length.size):
        length, drop, zone = route.length[step], route.drop[step], route.zone[step]
        b = a if route.receiver[step] < 0 else out[route.receiver[step]]
        rung, part, count = _place(ladder, f, route.depth[step])
        count = min(count, awake)
        power, live = 0.0, 0
        for first in range(0, room, WIDTH):
            if first >= count:
                store(b, first, spread(0j))
                continue
            turn = travel(_wavenumber(ladder, f, rung, part, first) * (length / 2))
            turn = where(load(LANES, 0) + first < count, turn, 0.0)
            store(half, first, turn)
            store(b, first, load(a, first) * turn)
            share = total(square(load(a, first) * turn))
            power += share
            live = first + 2 * WIDTH if share > _FADED * power else live
        awake = live if route.receiver[step] < 0 else awake
        live = min(live, count, _place(ladder, f, route.zone_depth[zone])[2])
        matrix, band = matrices[zone % _KEPT], bands[zone % _KEPT]
        if drop and held[zone % _KEPT] != zone:
            _coupling(ladder, f, route.zone_depth[zone], route.stride, local, matrix, band)
            held[zone % _KEPT] = zone
        for order in range(1, _ORDERS if drop or route.screen.size else 0):
            source, unit = b if order == 1 else term, math.sqrt(power) + 1e-300
            for first in range(0, live, WIDTH):
                stash(narrow, first // WIDTH, load(source, first) * (1 / unit) + 1e-15)
            _couple(matrix, band, narrow, live, drop * unit / order, following)
            if route.screen.size:
                factor, screen = -1j * omega**2 * length / order, route.screen[step]
                _scatter(shape[zone], screen, factor * unit, narrow, live, field, following)
            term, following, added = following, term, spread(0.0)
            for first in range(0, live, WIDTH):
                store(b, first, load(b, first) + load(term, first))
                added += square(load(term, first))
            if order > 1 and not total(added) > _SERIES * order**2 * power:
                break
        for first in range(0, count, WIDTH):
            store(b, first, load(b, first) * load(half, first))


@kernel
def march(
    ladder: Ladder, f: int, omega: float, route: Route, shape: Singles, a: Complexes
) -> Complexes:
    """Carry amplitudes `a` at frequency `f` along the route, and return them over (range, mode).

    `shape` is `in_slots` for each zone, if the route has a screen. `a` is overwritten.
    """
    blocks = a.size // WIDTH
    work = (
        np.empty((_KEPT, blocks * a.size * SLOT), np.float32),
        np.full(_KEPT, -1),
        np.zeros((_KEPT, blocks, 2), np.int64),
        np.zeros((8, a.size), np.complex128),
        np.zeros(blocks * SLOT, np.float32),
        np.empty(2 * route.screen.shape[1], np.float32),
    )
    out = np.empty((route.receiver[-1] + 1, a.size), np.complex128)
    _march(ladder, f, omega, route, shape, a, out, work)
    return out


@kernel
def sum_modes(k: Complexes, shape: Complexes, amplitude: Complexes, offset: Floats) -> Complexes:
    """Σ aₘ ψₘ exp(−ikₘ · offset) / √kₘ over (frequency, range, depth)."""
    field = np.zeros((len(k), len(amplitude), offset.size), np.complex128)
    for f in range(len(k)):
        for first in range(0, k.shape[1], WIDTH):
            if k[f, first] == 1:  # filler
                break
            number = load(k[f], first)
            spreading = 1.0 / right_root(number)
            for z in range(offset.size):
                wave = load(shape[f, z], first) * spreading * travel(number * offset[z])
                for r in range(len(amplitude)):
                    field[f, r, z] += total(wave * load(amplitude[r, f], first))
    return field
