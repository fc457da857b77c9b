"""Sum cylindrical waves over range: Σ aₘ(z) H₀⁽²⁾(kₘ r), eight ranges at a time."""

import cmath
import math
from typing import Any, NamedTuple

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
_REFRESH = 20  # blocks of ranges
_STALE = 5e-5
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


class _Bank(NamedTuple):
    """The waves that still matter at eight ranges, in single or double precision."""

    live: NDArray[np.uint64]  # their numbers
    exact: Floats  # their values, in slots
    waves: NDArray[Any]  # the same over the root of their sum in power; then a slot for each depth
    step: Complexes  # exp(−ik · stride) of every wave
    advance: NDArray[Any]  # what carries each of `waves` on to the next eight ranges
    amplitude: NDArray[Any]  # (tile, wave, depth in the tile), over the root of the wave's power


@hot
def _refresh(
    bank: _Bank, alive: int, k: Complexes, power: Floats, r: Lanes, stride: float, negligible: float
) -> tuple[int, Lanes, float]:
    """Work the waves out afresh at ranges `r`, and drop those that are negligible and fading.

    Returns how many are left, the root of their sum in power, and the rate at which that decays.
    """
    summed, decay, inverse = spread(1e-300), spread(0.0), 1.0 / r
    for i in range(alive):
        m = bank.live[i]
        wave = travel(r * k[m]) * math.sqrt(power[m])
        stash(bank.exact, i, madd(wave * inverse, 0.125j / k[m], wave))
        summed += square(wave)
        decay -= square(wave) * k[m].imag
    scale, rate, kept = root(summed), lane(decay / summed, 0), 0
    growth = math.exp(min(rate * stride, 50.0))
    for i in range(alive):
        m, wave = bank.live[i], fetch(bank.exact, i, 1j) * (1.0 / scale)
        if lane(square(wave), 0) >= negligible**2 or -k[m].imag < rate:
            stash(bank.waves, kept, wave)
            bank.live[kept] = m
            bank.advance[kept] = bank.step[m] * growth
            kept += 1
    return kept, scale, rate


@hot
def _combine(bank: _Bank, alive: int) -> None:
    """Sum the waves at each depth, and advance them."""
    waves, sums = bank.waves, bank.live.size
    for tile in range(len(bank.amplitude)):
        rows = bank.amplitude[tile]
        a = b = c = d = like(fetch(waves, 0, 1j), 0.0)
        for i in range(alive):
            wave, m = fetch(waves, i, 1j), bank.live[i]
            a, b = madd(wave, rows[m, 0], a), madd(wave, rows[m, 1], b)
            c, d = madd(wave, rows[m, 2], c), madd(wave, rows[m, 3], d)
        stash(waves, sums + tile * _TILE, a)
        stash(waves, sums + tile * _TILE + 1, b)
        stash(waves, sums + tile * _TILE + 2, c)
        stash(waves, sums + tile * _TILE + 3, d)
    for i in range(alive):
        stash(waves, i, fetch(waves, i, 1j) * bank.advance[i])


@hot
def _deliver(
    bank: _Bank, r: Lanes, scale: Lanes, offset: Floats, buffer: Complexes, out: Complexes
) -> Lanes:
    """Add up to eight ranges of sums to `out`. Returns their power over the sum in power."""
    coherent, spreading = spread(0.0), scale / root(r)
    for z in range(offset.size):
        value = fetch(bank.waves, bank.live.size + z, 1j) * spread(1.0)
        coherent += square(value)
        store(buffer, z * WIDTH, value * (scale / root(r + offset[z]) if offset[z] else spreading))
    for i in range(np.uint64(min(WIDTH, len(out)))):
        for at in range(np.uint64(offset.size)):
            out[i, at] += buffer[at, i]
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
    waves: NDArray[Any],
    packed: NDArray[Any],
) -> float:
    """The sum with the ranges in the lanes. `waves` and `packed` set its precision.

    Along evenly spaced ranges a wave moves on by one factor, and is only now and then refreshed.
    """
    alive = packed.shape[1]
    live, advance = np.empty(alive, np.uint64), np.empty(alive, packed.dtype)
    step, least = np.zeros(power.size, np.complex128), math.inf
    bank = _Bank(live, np.empty(alive * SLOT), waves, step, advance, packed)
    for m in range(alive):
        live[m], least, unit = m, min(least, k[m].real), 1 / math.sqrt(power[m] + 1e-300)
        for z in range(offset.size):
            packed[z // _TILE, m, z % _TILE] = amplitude[z, m] * unit
    block, buffer = np.empty(WIDTH), np.empty((offset.size, WIDTH), np.complex128)
    expected = scale = spread(-1.0)
    worst = stride = fading = until = 0.0
    for first in range(0, ranges.size, WIDTH):
        for i in range(WIDTH):
            block[i] = ranges[min(first + i, ranges.size - 1)]
        r = load(block, 0)
        if block[0] > until or peak(square(r - expected)) > 1e-16:
            if (
                first + WIDTH < ranges.size
                and abs(ranges[first + WIDTH] - block[0] - stride) > 1e-9
            ):
                stride = ranges[first + WIDTH] - block[0]
                for m in range(0, step.size, WIDTH):
                    store(step, m, travel(load(k, m) * stride))
            alive, scale, rate = _refresh(bank, alive, k, power, r, stride, negligible)
            expected, fading = r, math.exp(-rate * stride)
            # Until then the Hankel function's second term, which isn't advanced, stays good.
            drift = _STALE * 8 * max(least * block[0], FAR_FIELD) * block[0]
            until = block[0] + min(_REFRESH * stride, drift, 3 / (abs(rate) + 1e-300))
        _combine(bank, alive)
        coherent = _deliver(bank, r, scale, offset, buffer, out[first:])
        worst = max(worst, peak(1.0 / (coherent + 1e-300)))
        expected, scale = expected + stride, scale * fading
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
