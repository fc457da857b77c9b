"""Sum cylindrical waves over range: Σ aₘ(z) H₀⁽²⁾(kₘ r), eight ranges at a time."""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import LANES, peak, right_root, total, travel
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
    lane,
    like,
    load,
    madd,
    root,
    spread,
    square,
    stash,
    store,
    where,
)

# The least |kr| for which two terms of the Hankel function's expansion hold to 0.1%.
FAR_FIELD = 9.0

_HANKEL = math.sqrt(2 / math.pi) * cmath.exp(0.25j * math.pi)
MODE_SUM = -1j * math.pi * _HANKEL  # far away, G is this times Σ ψ(source) ψ(z) exp(−ikr) / √(kr)


_TILE = 4  # depths that are summed together
_SINGLE_ENOUGH = 1e-5  # where waves this small are negligible, sums are in single precision


@hot
def _weigh(k: Complexes, amplitude: Complexes, count: int, offset: Floats, power: Floats) -> None:
    """Give each wave the Hankel function's factor and its offset's phase, and sum its power."""
    for m in range(0, count, WIDTH):
        number = load(k, m)
        spreading, summed = _HANKEL / right_root(number), spread(0.0)
        for z in range(offset.size):
            value = load(amplitude, z * amplitude.shape[1] + m) * spreading
            if offset[z]:
                value *= travel(number * offset[z])
            value = where(load(LANES, 0) + m < count, value, 0.0)
            store(amplitude, z * amplitude.shape[1] + m, value)
            summed += square(value)
        store(power, m, summed)


@hot
def _one_range(
    k: Complexes, amplitude: Complexes, power: Floats, r: float, offset: Floats, out: Complexes
) -> float:
    """The sum at one range, with the waves in the lanes. `k` is overwritten."""
    summed, coherent = spread(0.0), 0.0
    for m in range(0, power.size, WIDTH):
        number = where(load(power, m) > 0.0, load(k, m), 1.0)
        wave = travel(number * r) * (1.0 + 0.125j / (number * r))
        summed += square(wave) * load(power, m)
        store(k, m, wave)
    for z in range(offset.size):
        terms = spread(0j)
        for m in range(0, power.size, WIDTH):
            terms = madd(load(amplitude, z * amplitude.shape[1] + m), load(k, m), terms)
        value = total(terms)
        out[0, z] += value * (1 / math.sqrt(r + offset[z]))
        coherent += value.real**2 + value.imag**2
    return float(total(summed) / (coherent + 1e-300))


@hot
def _combine(
    waves: NDArray[Any], live: NDArray[np.uint64], amplitude: NDArray[Any], sums: NDArray[Any]
) -> None:
    """Sum the live waves into one slot of `sums` a depth. `amplitude` is (tile, wave, depth)."""
    for tile in range(len(amplitude)):
        rows = amplitude[tile]
        a = b = c = d = like(fetch(waves, 0, 1j), 0.0)
        for i in range(live.size):
            wave, m = fetch(waves, i, 1j), live[i]
            a, b = madd(wave, rows[m, 0], a), madd(wave, rows[m, 1], b)
            c, d = madd(wave, rows[m, 2], c), madd(wave, rows[m, 3], d)
        stash(sums, tile * _TILE, a)
        stash(sums, tile * _TILE + 1, b)
        stash(sums, tile * _TILE + 2, c)
        stash(sums, tile * _TILE + 3, d)


@hot
def _deliver(sums: NDArray[Any], r: Lanes, scale: Lanes, offset: Floats, out: Complexes) -> Lanes:
    """Add up to eight ranges of `sums` to `out`, with their spreading. Returns their power."""
    coherent, spreading = spread(0.0), 1.0 / root(r)
    for z in range(offset.size):
        value = fetch(sums, z, 1j) * scale
        coherent += square(value)
        value *= 1.0 / root(r + offset[z]) if offset[z] else spreading
        for i in range(WIDTH):
            if i < len(out):
                out[i, z] += lane(value, i)
    return coherent


@kernel
def _many_ranges(
    k: Complexes,
    amplitude: Complexes,
    power: Floats,
    ranges: Floats,
    offset: Floats,
    negligible: float,
    out: Complexes,
    kept: NDArray[Any],
    packed: NDArray[Any],
) -> float:
    """The sum with the ranges in the lanes. `kept` and `packed` set its precision."""
    count = packed.shape[1]
    for m in range(count):
        unit = 1 / math.sqrt(power[m] + 1e-300)
        for z in range(offset.size):
            packed[z // _TILE, m, z % _TILE] = amplitude[z, m] * unit
    advance, correction = np.empty(power.size, np.complex128), np.empty(power.size, np.complex128)
    stride = ranges[WIDTH] - ranges[0] if ranges.size > WIDTH else 0.0
    for m in range(0, count, WIDTH):
        store(correction, m, 0.125j / load(k, m))
        store(advance, m, travel(load(k, m) * stride))
    waves, live, block = np.empty(count * SLOT), np.empty(count, np.uint64), np.empty(WIDTH)
    sums, strength = kept[count * SLOT :], np.empty(count)
    expected, worst = spread(-1.0), 0.0
    for first in range(0, ranges.size, WIDTH):
        for i in range(WIDTH):
            block[i] = ranges[min(first + i, ranges.size - 1)]
        r = load(block, 0)
        regular = peak(square(r - expected)) < 1e-16  # then each wave moves on by one factor
        expected = (expected if regular else r) + stride
        summed = spread(1e-300)
        for m in range(count):
            if regular:
                wave = fetch(waves, m, 1j) * advance[m]
            else:
                wave = travel(r * k[m]) * math.sqrt(power[m])
            stash(waves, m, wave)
            summed += square(wave)
            strength[m] = lane(square(wave), 0) + lane(square(wave), WIDTH - 1)
        scale, least, alive = root(summed), -peak(-summed) * negligible**2, 0
        factor, near = 1.0 / scale, 1.0 / (scale * r)
        for m in range(count):
            if strength[m] > least:
                stash(kept, alive, fetch(waves, m, 1j) * madd(near, correction[m], factor))
                live[np.uint64(alive)] = m
                alive += 1
        _combine(kept, live[:alive], packed, sums)
        coherent = _deliver(sums, r, scale, offset, out[first:])
        worst = max(worst, peak(summed / (coherent + 1e-300)))
    return worst


@kernel
def add_waves(
    k: Complexes,
    amplitude: Complexes,
    count: int,
    ranges: Floats,
    offset: Floats,
    negligible: float,
    out: Complexes,
) -> float:
    """Add the first `count` waves to `out` (range, depth), at ascending `ranges` plus `offset`.

    `k` and the rows of `amplitude` (depth, wave) have room to a multiple of eight, and both are
    overwritten. A wave is skipped where it is under `negligible` times the sum in power. Returns
    the least ratio, over range, of the sum's norm to that of the sum in power.
    """
    power = np.empty((count + WIDTH - 1) // WIDTH * WIDTH)
    _weigh(k, amplitude, count, offset, power)
    shape = (offset.size + _TILE - 1) // _TILE, count, _TILE
    room = (count + offset.size + _TILE) * SLOT
    task = k, amplitude, power, ranges, offset, negligible, out
    if ranges.size == 1:
        worst = _one_range(k, amplitude, power, ranges[0], offset, out)
    elif negligible > _SINGLE_ENOUGH:
        worst = _many_ranges(*task, np.empty(room, np.float32), np.zeros(shape, np.complex64))
    else:
        worst = _many_ranges(*task, np.empty(room), np.zeros(shape, np.complex128))
    return 1 / math.sqrt(worst + 1e-300)
