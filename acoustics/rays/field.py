"""The Green's function as a sum over eigenrays, for high frequencies."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.acoustics.jit import inline, kernel
from seaduct.acoustics.lanemath import larger, travel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.losses import Losses, absorbing_layer, boundary_exponent
from seaduct.acoustics.rays.search import (
    Search,
    ranked,
)
from seaduct.acoustics.request import Request
from seaduct.acoustics.simd import WIDTH, Lanes, join, load, spread, store, where

_FREQUENCIES_AT_ONCE = 256
_AIRY = 0.373
_CUSP = 0.6


@inline
def _smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@inline
def _fold_delay(found: Floats, k: int, other: int) -> float:
    """The time between two rays that leave side by side, if they are the two sides of a fold."""
    alike = (
        found[k, row.SURFACES] == found[other, row.SURFACES]
        and found[k, row.BOTTOMS] == found[other, row.BOTTOMS]
        and abs(found[k, row.CAUSTICS] - found[other, row.CAUSTICS]) == 1
    )
    return abs(found[k, row.TIME] - found[other, row.TIME]) if alike else math.inf


@kernel
def _add(
    found: Floats,
    hits: Floats,
    losses: Losses,
    order: Indices,
    starts: Indices,
    places: Indices,
    omega: Floats,
    out: Complexes,
) -> None:
    """Fill out[frequency, place] with the sum of each receiver's rays, in order of launch angle.

    Two rays that merge at a caustic grow without bound. Scaling each by (0.373 ω Δt)^(1/6), while
    that is below 1, makes their sum tend to the Airy function's value there. Where three merge, the
    field grows as (kR)^(1/4), and no ray may pass 0.6 times that over spherical spreading.

    The frequencies are padded to whole lanes.
    """
    attenuation = losses[3]
    exponent, cell = np.empty(losses[1].shape[1], np.complex128), 0
    total = np.empty(len(omega), np.complex128)
    sixth_root, fourth_root = np.empty(len(omega)), np.empty(len(omega))
    for f in range(len(omega)):
        sixth_root[f], fourth_root[f] = omega[f] ** (1 / 6), omega[f] ** 0.25
    for receiver, place in enumerate(places):
        total.fill(0)
        for at in range(starts[receiver], starts[receiver + 1]):
            k = order[at]
            delay = math.inf
            if at > starts[receiver]:
                delay = _fold_delay(found, k, order[at - 1])
            if at + 1 < starts[receiver + 1]:
                delay = min(delay, _fold_delay(found, k, order[at + 1]))
            limit = (_AIRY * delay) ** (1 / 6) if delay < math.inf else math.inf
            # An endless series of rays is faded out, not cut, so that its sum converges.
            fade = min(max(2 - 2 * found[k, row.SHARE], 0.0), 1.0)
            weight = fade**3 * (10 - fade * (15 - 6 * fade))
            size = 1 / math.sqrt(found[k, row.SPREAD] + 1e-30)
            cell = boundary_exponent(found, k, hits, losses, cell, exponent)
            layer, part = absorbing_layer(found, k, losses)
            time, length = found[k, row.TIME], found[k, row.LENGTH]
            ceiling = _CUSP * (length / 1500) ** 0.25
            for f in range(0, len(omega), WIDTH):
                above = load(attenuation, layer * len(omega) + f)
                rate = above + part * (load(attenuation, (layer + 1) * len(omega) + f) - above)
                at_fold = size * _smaller(limit * load(sixth_root, f), 1.0)
                at_cusp = larger(ceiling * load(fourth_root, f), 1.0) / length
                boundary = load(exponent, f) if len(exponent) > 1 else spread(exponent[0])
                phase = join(time * load(omega, f) - boundary.imag, boundary.real - length * rate)
                wave = weight * _smaller(at_fold, at_cusp) * travel(phase)
                store(total, f, load(total, f) + wave)
        for f in range(len(out)):
            out[f, place] = total[f]


def ray_field(ocean: Ocean, request: Request) -> Complexes:
    """The Green's function (frequency, range, depth) from every eigenray; zero in a shadow."""
    field = np.empty(request.shape, complex)
    for start in range(0, request.frequency.size, _FREQUENCIES_AT_ONCE):
        frequency = request.frequency[start : start + _FREQUENCIES_AT_ONCE]
        out = field[start : start + frequency.size].reshape(frequency.size, -1)
        frequency = np.pad(frequency, (0, -frequency.size % WIDTH), "edge")
        search = Search(ocean, frequency)
        for block in search.blocks(
            request.source_depth, request.range, request.depth, request.offset
        ):
            order, starts, _ = ranked(block.found, block.receivers.size, row.LAUNCH)
            omega = 2 * math.pi * frequency
            _add(block.found, block.hits, search.losses, order, starts, block.receivers, omega, out)
    return field
