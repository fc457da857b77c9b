"""Sum cylindrical waves over range: Σ aₘ(z) H₀⁽²⁾(kₘ r), eight ranges at a time."""

import cmath
import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import peak, right_root, travel
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
    lane,
    load,
    root,
    spread,
    square,
    stash,
    store,
)

# The least |kr| for which two terms of the Hankel function's expansion hold to 0.1%.
FAR_FIELD = 9.0

_HANKEL = math.sqrt(2 / math.pi) * cmath.exp(0.25j * math.pi)
MODE_SUM = -1j * math.pi * _HANKEL  # far away, G is this times Σ ψ(source) ψ(z) exp(−ikr) / √(kr)


@hot
def _write(out: Complexes, first: int, z: int, value: Lanes, buffer: Complexes) -> None:
    store(buffer, 0, value)
    for i in range(min(WIDTH, len(out) - first)):
        out[first + i, z] += buffer[i]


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

    `k` and the rows of `amplitude` (depth, wave) have room to a multiple of eight, and `amplitude`
    is overwritten. A wave is skipped where it is under `negligible` times the sum in power.
    Returns the least ratio, over range, of the sum's norm to that of the sum in power.
    """
    depths, room = amplitude.shape
    padded = (count + WIDTH - 1) // WIDTH * WIDTH
    power = np.empty(padded)
    advance, correction = np.empty(padded, np.complex128), np.empty(padded, np.complex128)
    stride = ranges[WIDTH] - ranges[0] if ranges.size > WIDTH else 0.0
    for m in range(0, count, WIDTH):
        number = load(k, m)
        spreading, summed = _HANKEL / right_root(number), spread(0.0)
        for z in range(depths):
            value = load(amplitude, z * room + m) * spreading
            if offset[z]:
                value *= travel(number * offset[z])
            store(amplitude, z * room + m, value)
            summed += square(value)
        store(power, m, summed)
        store(correction, m, 0.125j / number)
        if stride:
            store(advance, m, travel(number * stride))

    waves, kept = np.empty(count * SLOT), np.empty(count * SLOT)
    live, strength = np.empty(count, np.int64), np.empty(count)
    block, buffer = np.empty(WIDTH), np.empty(WIDTH, np.complex128)
    expected, worst = spread(-1.0), 0.0
    for first in range(0, ranges.size, WIDTH):
        for i in range(WIDTH):
            block[i] = ranges[min(first + i, ranges.size - 1)]
        r = load(block, 0)
        regular = peak(square(r - expected)) < 1e-16  # then each wave moves on by one factor
        expected = (expected if regular else r) + stride
        summed = spread(0.0)
        for m in range(count):
            wave = fetch(waves, m, 1j) * advance[m] if regular else travel(r * k[m])
            stash(waves, m, wave)
            share = square(wave) * power[m]
            strength[m] = lane(share, 0) + lane(share, WIDTH - 1)
            summed += share
        least, inverse, alive = -peak(-summed) * negligible**2, 1.0 / r, 0
        for m in range(count):
            if strength[m] > least:
                wave = fetch(waves, m, 1j)
                stash(kept, alive, wave + wave * inverse * correction[m])
                live[alive] = m
                alive += 1
        coherent = spread(0.0)
        for z in range(0, depths, 2):
            other = min(z + 1, depths - 1)
            one, two = amplitude[z], amplitude[other]
            a = b = spread(0j)
            for i in range(alive):
                wave, at = fetch(kept, i, 1j), np.uint64(live[i])
                a += wave * one[at]
                b += wave * two[at]
            _write(out, first, z, a / root(r + offset[z]), buffer)
            coherent += square(a)
            if other > z:
                _write(out, first, other, b / root(r + offset[other]), buffer)
                coherent += square(b)
        worst = max(worst, peak(summed / (coherent + 1e-300)))
    return 1 / math.sqrt(worst + 1e-300)
