"""Replicas, and their derivatives by every unknown.

At element n, wₙ = Σ ψₘ(source) ψₘ(zₙ) exp(−ikₘ(r + xₙ)) / √kₘ. A shape is carried from its stop to
a depth δ below as ψ cos κδ + ψ′ sin(κδ) / κ, where κ² = ω²/c² − k².
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Singles
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.lanemath import larger, peak, real_exp, right_root, total, travel
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    fetch,
    join,
    like,
    load,
    madd,
    spread,
    square,
    stash,
    store,
)
from seaduct.localize.matched.expansion import Expansion
from seaduct.localize.matched.modes import Counts
from seaduct.localize.matched.site import Site
from seaduct.localize.matched.unknowns import DEPTH, OCEAN, OFFSET, RANGE, TILT

# The sums at one element: the field, and its derivatives by the element's range and depth, by the
# source's depth, and by the ocean's unknowns.
_FIELD, _BY_RANGE, _BY_DEPTH, _BY_SOURCE, _BY_OCEAN = range(5)
_FAINT = 2e-4  # of the strongest mode's power


class Replica(NamedTuple):
    """A replica of any length, with what is needed to judge its fit."""

    field: Complexes  # (frequency, element)
    rates: Complexes  # by each unknown, as (unknown, frequency, element)
    power: Floats  # of each mode, as (frequency, mode)
    offset: Floats  # each element's extra range


@kernel
def _sum(
    count: Counts,
    wavenumber: Complexes,
    shapes: Singles,
    rates: Singles,
    local: Floats,
    change: Floats,
    move: Floats,
    ranges: Floats,
    slopes: Floats,
) -> tuple[Complexes, Floats]:
    """The replica and then its derivatives, and each mode's power at the array.

    `change` is that of the ocean's unknowns, and `move` that of each stop's depth.
    """
    keys, stops, room = change.size, move.size, wavenumber.shape[1]
    rows, stride = _BY_OCEAN + keys, count.size * room // WIDTH * (stops + 2)
    out = np.empty((OFFSET + 2 + keys, count.size, ranges.size), np.complex128)
    power = np.zeros((count.size, room))
    turns = np.empty(keys * SLOT, np.float32)
    sums = np.empty(ranges.size * rows * SLOT, np.float32)
    wide, middle = spread(0j), ranges[ranges.size // 2]
    for f in range(count.size):
        sums[:] = 0
        strongest, least = 0.0, -math.inf
        for m in range(count[f]):
            least = max(least, wavenumber[f, m].imag)  # the fading that all modes share is left out
        for m in range(0, count[f], WIDTH):
            lanes = (f * room + m) // WIDTH
            first, own = lanes * (stops + 2), 2 * lanes * stops
            k = load(wavenumber, f * room + m)
            value, slope = fetch(shapes, own, 0j), fetch(shapes, own + 1, 0j)
            for p in range(keys):
                k += like(wide, fetch(rates, p * stride + first, 0j)) * change[p]
                slope = madd(fetch(rates, p * stride + first + 1, 0j), change[p], slope)
                value = madd(fetch(rates, p * stride + first + 2, 0j), change[p], value)
            k = join(k.real, -larger(-k.imag, 0.0) - least)
            vertical = right_root(local[f, 0] - k * k + 1e-12j)
            down, up = travel(vertical * move[0]), travel(vertical * -move[0])
            weight = 1.0 / right_root(k)
            cos, sinc = (up + down) * 0.5 * weight, (up - down) * -0.5j / vertical * weight
            excited = value * cos + slope * sinc
            rising = slope * cos - value * sinc * vertical * vertical
            fade = real_exp(2 * middle * k.imag)
            strength = square(excited) * fade
            store(power, f * room + m, strength)
            strongest = max(strongest, peak(strength))
            if peak(strength + square(rising) * fade / local[f, 0]) < _FAINT * strongest:
                continue
            for p in range(keys):
                at = p * stride + first
                rate = fetch(rates, at + 2, 0j) * cos + fetch(rates, at + 1, 0j) * sinc
                stash(turns, p, madd(fetch(rates, at, 0j), excited * (-1j * middle), rate))
            source, deeper, along = like(value, excited), like(value, rising), like(value, k)
            for n in range(ranges.size):
                at, row = first + n + 3, n * rows
                value = fetch(shapes, own + 2 * n + 2, 0j)
                slope = fetch(shapes, own + 2 * n + 3, 0j)
                for p in range(keys):
                    value = madd(fetch(rates, p * stride + at, 0j), change[p], value)
                squared, step = local[f, n + 1] - k.real * k.real, move[n + 1]
                u = -larger(squared * -(step * step), -9.0)
                even = like(value, 1.0 + u * (-1 / 2 + u * (1 / 24 + u * (-1 / 720 + u / 45000))))
                odd = (1.0 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5600)))) * step
                wave = like(value, travel(k * ranges[n]))
                heard, sent = madd(value, even, slope * like(value, odd)) * wave, source * wave
                lower = madd(slope, even, value * like(value, -(odd * squared)))
                term = source * heard
                stash(sums, row + _FIELD, fetch(sums, row + _FIELD, 0j) + term)
                for slot, a, b in (
                    (row + _BY_RANGE, term, along),
                    (row + _BY_DEPTH, sent, lower),
                    (row + _BY_SOURCE, deeper, heard),
                ):
                    stash(sums, slot, madd(a, b, fetch(sums, slot, 0j)))
                for p in range(keys):
                    slot = row + _BY_OCEAN + p
                    term = madd(fetch(turns, p, 0j), heard, fetch(sums, slot, 0j))
                    stash(sums, slot, madd(fetch(rates, p * stride + at, 0j), sent, term))
        for n in range(ranges.size):
            spreading = math.sqrt(middle / ranges[n])
            for row in range(rows):
                summed = total(like(wide, fetch(sums, n * rows + row, 0j))) * spreading
                if row == _BY_DEPTH:
                    for which in range(3):
                        farther = slopes[1, which, n] * out[1 + RANGE, f, n]
                        out[1 + TILT + which, f, n] = farther + slopes[0, which, n] * summed
                elif row == _BY_RANGE:
                    out[1 + RANGE, f, n] = -1j * summed
                elif row == _BY_SOURCE:
                    out[1 + DEPTH, f, n] = summed
                else:
                    out[0 if row == _FIELD else row - _BY_OCEAN + OFFSET + 2, f, n] = summed
    return out, power


def replica(site: Site, modes: Expansion, values: Floats, slopes: Floats) -> Replica:
    """The replica at `values`, from modes about nearby ones. `slopes` is `Site.array_slopes`."""
    depth, offset = site.array(values[TILT : OFFSET + 1], modes.bottom)
    move = np.append(values[DEPTH], depth) - modes.depth
    arrays = modes.roots.found, modes.k, modes.shapes, modes.rates, modes.local
    ranges = np.maximum(values[RANGE] + offset, 1.0)
    rows, power = _sum(*arrays, (values - modes.values)[OCEAN], move, ranges, slopes)
    return Replica(rows[0], rows[1:], power, offset)
