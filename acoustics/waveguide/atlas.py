"""Foresee modes from the same ones at other frequencies, so that most needn't be solved.

A numbered mode's x and shape are smooth in frequency, except near cut-off and where two modes trade
places. So a band is taken from a coarse grid of frequencies to a fine one, and each eight modes are
first put on the polynomial through the nearest frequencies at which they were solved. Its last term
is the error. Foreseen values never serve as its points, so errors don't build up.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import LANES
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
    lane,
    like,
    load,
    madd,
    spread,
    square,
    stash,
    store,
    where,
)

_POINTS = 6
_LONGEST = 256  # frequencies that are held at once
_MOST = 2**23  # and values of shapes


class Atlas(NamedTuple):
    """The blocks of eight modes that have been solved in a window of frequencies."""

    order: Indices  # in which to take the frequencies
    tolerance: float  # to which modes were solved
    rows: int  # values in a mode's shape
    window: Indices  # the first frequency of the present window
    counts: Indices  # of the entries that each block has
    entries: Indices  # (block, place): an entry, by rising frequency
    omega: Floats  # (block, place)
    x: Complexes  # (block, entry, lane); NaN for a root that can't be followed
    shapes: Singles  # in slots: (block, entry, row)
    work: Floats


class Forecast(NamedTuple):
    """Eight foreseen modes. Errors are squared. A mode that can't be foreseen has NaN for x."""

    x: Lanes
    x_error: Lanes
    first: Lanes  # the squared size of the shape's first value
    first_error: Lanes
    others: Lanes  # and the sum over its other values
    others_error: Lanes
    reach: float  # to the farthest frequency that it rests on, over its own


@kernel
def atlas(frequencies: int, modes: int, rows: int, tolerance: float) -> Atlas:
    """An empty atlas for up to `modes` modes, with `rows` values each."""
    longest = min(_LONGEST, _MOST // max(modes * rows, 1) + 1)
    size = -(-frequencies // -(-frequencies // longest))
    blocks = (modes + WIDTH - 1) // WIDTH * (size > _POINTS)
    order, taken, count = np.empty(frequencies, np.int64), np.zeros(frequencies, np.bool_), 0
    for low in range(0, frequencies, size):
        high, stride = min(low + size, frequencies) - 1, _LONGEST
        while stride:
            for step in range(0, high - low + stride, stride):
                f = max(high - step, low)
                if not taken[f]:
                    order[count], taken[f], count = f, True, count + 1
            stride //= 2
    return Atlas(
        order,
        tolerance,
        rows,
        np.zeros(1, np.int64),
        np.zeros(blocks, np.int64),
        np.empty((blocks, size), np.int64),
        np.empty((blocks, size)),
        np.empty((blocks, size, WIDTH), np.complex128),
        np.empty(blocks * size * rows * SLOT, np.float32),
        np.empty(2 * WIDTH),
    )


@hot
def forget(atlas: Atlas) -> None:
    """Empty the atlas."""
    for block in range(atlas.counts.size):
        atlas.counts[block] = 0


@hot
def turn_to(atlas: Atlas, f: int) -> None:
    """Forget the last window if frequency `f` is in another."""
    start = f - f % atlas.omega.shape[1]
    if start != atlas.window[0]:
        atlas.window[0] = start
        forget(atlas)


@hot
def _place(atlas: Atlas, block: int, omega: float) -> int:
    """How many of a block's entries are below `omega`."""
    low, high = 0, atlas.counts[block]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if atlas.omega[block, middle] < omega else (low, middle)
    return low


@hot
def remember(atlas: Atlas, omega: float, first: int, x: Lanes, values: Complexes) -> None:
    """Keep the eight modes from `first` on, whose shapes are those columns of `values`."""
    block = first // WIDTH
    if block >= atlas.counts.size:
        return
    place, entry = _place(atlas, block, omega), atlas.counts[block]
    if place < entry and atlas.omega[block, place] == omega:
        entry = atlas.entries[block, place]
    else:
        for later in range(entry, place, -1):
            atlas.omega[block, later] = atlas.omega[block, later - 1]
            atlas.entries[block, later] = atlas.entries[block, later - 1]
        atlas.omega[block, place], atlas.entries[block, place] = omega, entry
        atlas.counts[block] += 1
    entry += block * atlas.omega.shape[1]
    store(atlas.x, entry * WIDTH, x)
    for row in range(atlas.rows):
        stash(atlas.shapes, entry * atlas.rows + row, load(values, row * values.shape[1] + first))


@hot
def _weights(atlas: Atlas, block: int, omega: float) -> tuple[int, Lanes, Lanes]:
    """The place of the first of the nearest entries, their weights in Lagrange's polynomial, and
    their weights in its last term."""
    known, count = atlas.omega[block], atlas.counts[block]
    low = high = _place(atlas, block, omega)
    farthest = 0.0
    for _ in range(_POINTS):
        if high < count and (low == 0 or known[high] - omega <= omega - known[low - 1]):
            farthest, high = known[high], high + 1
        else:
            farthest, low = known[low - 1], low - 1
    for i in range(WIDTH):
        atlas.work[i] = known[min(low + i, high - 1)]
    nodes, above, below = load(atlas.work, 0), spread(1.0), spread(1.0)
    for j in range(_POINTS):
        other = square(load(LANES, 0) - j)
        above *= where(other, omega - known[low + j], 1.0)
        below *= where(other, nodes - known[low + j], 1.0)
    weights = above / below
    return low, weights, weights * (omega - nodes) * (1 / (omega - farthest))


@hot
def foresee(atlas: Atlas, omega: float, first: int, values: Complexes) -> Forecast:
    """Put the shapes of the eight modes from `first` on into those columns of `values`."""
    block, unknown = first // WIDTH, spread(math.nan)
    if block >= atlas.counts.size or atlas.counts[block] < _POINTS:
        return Forecast(unknown * 1j, unknown, unknown, unknown, unknown, unknown, 0.0)
    low, weights, last = _weights(atlas, block, omega)
    entries, start = atlas.entries[block, low:], block * atlas.omega.shape[1]
    x = slip = spread(0j)
    for i in range(_POINTS):
        known = load(atlas.x, (start + entries[i]) * WIDTH)
        x, slip = madd(known, lane(weights, i), x), madd(known, lane(last, i), slip)
    source = source_error = power = error = spread(0.0)
    for row in range(atlas.rows):
        psi = doubt = like(fetch(atlas.shapes, 0, 1j), 0.0)
        for i in range(_POINTS):
            old = fetch(atlas.shapes, (start + entries[i]) * atlas.rows + row, 1j)
            psi, doubt = madd(old, lane(weights, i), psi), madd(old, lane(last, i), doubt)
        store(values, row * values.shape[1] + first, psi)
        if row:
            power, error = power + square(psi), error + square(doubt)
        else:
            source, source_error = square(psi), square(doubt)
    reach = max(omega - atlas.omega[block, low], atlas.omega[block, low + _POINTS - 1] - omega)
    return Forecast(x, square(slip), source, source_error, power, error, reach / omega)
