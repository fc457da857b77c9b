"""Turn modal amplitudes into the field at receivers, each over its own depth of water."""

import math
from collections.abc import Iterator

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.lanemath import cubic_weights, right_root, total, travel
from seaduct.acoustics.paths.ladder import Ladder, Site, modes_at
from seaduct.acoustics.request import Request
from seaduct.acoustics.simd import WIDTH, load, spread, store
from seaduct.acoustics.waveguide.series import MODE_SUM

_TURN = 0.5  # radians of the steepest mode's vertical phase between the depths that are solved
_SHARE = 0.01  # and the most of the water's depth


@kernel
def _add_modes(
    k: Complexes,
    shape: Complexes,
    amplitude: Complexes,
    offset: Floats,
    rows: Indices,
    weight: Floats,
    field: Complexes,
) -> None:
    """Add weight · Σ aₘ ψₘ exp(−ikₘ · offset) / √kₘ to these rows of range. `shape` is used up."""
    for f in range(len(k)):
        count = 0
        while count < k.shape[1] and k[f, count] != 1:  # the rest is filler
            number = load(k[f], count)
            spreading = 1.0 / right_root(number)
            for z in range(offset.size):
                wave = load(shape[f, z], count) * spreading
                store(shape[f, z], count, wave * travel(number * offset[z]) if offset[z] else wave)
            count += WIDTH
        for i, r in enumerate(rows):
            for z in range(offset.size):
                terms = spread(0j)
                for first in range(0, count, WIDTH):
                    terms += load(shape[f, z], first) * load(amplitude[f, r], first)
                field[f, r, z] += weight[i] * total(terms)


def _shares(bottoms: Floats, spacing: float) -> Iterator[tuple[float, Indices, Floats]]:
    """Bottom depths to solve at, with the rows of `bottoms` that each serves and its weights there.

    They are `bottoms` themselves, or fewer at `spacing`, for a cubic through four at a time.
    """
    order = bottoms.argsort()
    rising, nodes = bottoms[order], np.unique(bottoms)
    if (nodes.size - 8) * spacing <= 2 * np.ptp(nodes):
        for node, rows in zip(nodes, np.split(order, rising.searchsorted(nodes[1:])), strict=True):
            yield node, rows, np.ones(rows.size)
        return
    nodes = np.linspace(nodes[0], nodes[-1], math.ceil(np.ptp(nodes) / spacing) + 3)
    place = np.interp(rising, nodes, np.arange(nodes.size))
    first = (place.astype(np.intp) - 1).clip(0, nodes.size - 4)
    weights = np.array(cubic_weights(place - first))
    for n, node in enumerate(nodes):
        served = np.arange(*first.searchsorted([n - 3, n + 1]))
        if served.size:
            yield node, order[served], weights[n - first[served], served]


def received(site: Site, ladder: Ladder, amplitude: Complexes, request: Request) -> Complexes:
    """The field over (frequency, range, depth), from amplitudes over (frequency, range, mode)."""
    bottoms, spacing = site.ocean.bottom_at(request.range), 0.0
    # A shape is smooth in the bottom's depth only while its receiver stays in the water.
    if bottoms.size > 1 and request.depth.max() <= bottoms.min():
        there = np.arange(ladder.k.shape[2]) < ladder.counts[..., None]
        squares = (ladder.k[..., :1].real ** 2 - ladder.k.real**2)[there]
        spacing = min(_TURN / math.sqrt(squares.max() + 1e-12), _SHARE * bottoms.min())
    field = np.zeros((len(amplitude), *request.shape[1:]), complex)
    for bottom, rows, weight in _shares(bottoms, spacing):
        k, shape = modes_at(site, ladder, bottom, request.depth)
        _add_modes(k, shape, amplitude, request.offset, rows, weight, field)
    field *= MODE_SUM / np.sqrt(np.add.outer(request.range, request.offset))
    return field
