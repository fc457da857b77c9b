"""Slabs: pieces of the column thin enough to cross in one step at one frequency."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.simd import SLOT
from seaduct.acoustics.waveguide.column import (
    BOTTOM,
    DENSITY,
    END_LOSS,
    END_SPEED,
    LOSS,
    SPEED,
    TOP,
    Column,
    Stops,
)

# Across a slab, −ω²/c² · thickness² is a mean plus V₁P₁ + V₂P₂ in Legendre polynomials.
SLAB = np.dtype(
    [
        ("mean", np.complex128),  # of ω²/c²
        ("tilt", np.complex128),  # V₁ / 2
        ("bend", np.complex128),  # V₂ / 2
        ("second", np.complex128),  # V₁² / 24
        ("thickness", np.float64),
        ("mass", np.float64),  # thickness · density
        ("lightness", np.float64),  # 1 / mass
        ("density", np.float64),
        ("rescale", np.int64),  # set by each shot: whether a state may have grown large by here
    ]
)
SLOTS_A_NODE = 16

_MAX_TILT = 1.5
_MAX_SPUR = 3.0  # e-foldings, by which a spur may amplify the error at its node
_MAX_GROWTH = 100.0  # e-foldings in one slab, far short of overflow


class Mesh(NamedTuple):
    """Slabs from the surface down. Node j is the top of slab j; the last tops the half-space."""

    slabs: NDArray[Any]
    nodes: Indices  # the node nearest to each stop
    spurs: NDArray[Any]  # a slab from that node to the stop; its thickness may be 0 or negative
    base: complex  # ω²/c² of the half-space
    base_density: float
    terms: float  # of the series that crosses a slab, at zero phase
    work: Floats


@hot
def _gradient(column: Column, f: int, i: int) -> float:
    """Half the modulus of d(ω²/c²)/dz in segment `i`, near enough."""
    row = column.segments[i]
    slowness = 1 / min(row[SPEED], row[END_SPEED])
    change = abs(row[END_SPEED] - row[SPEED]) * slowness + abs(row[END_LOSS] - row[LOSS])
    return float((column.omega[f] * slowness) ** 2 * change / (row[BOTTOM] - row[TOP]))


@hot
def _cuts(gradient: float, length: float, error: float, k_max: float) -> int:
    """How many slabs `length` metres need, to move a mode's x by no more than about `error`."""
    cuts = math.ceil(length * k_max / _MAX_GROWTH)
    while True:
        h = length / cuts
        tilt = gradient * h**3
        if tilt < _MAX_TILT and 2e-5 * tilt**4 < error * h**2:
            return cuts
        cuts += 1 + cuts // 8


@hot
def _fill(slab: Any, column: Column, f: int, i: int, top: float, h: float, loss: float) -> None:
    row = column.segments[i]
    omega = column.omega[f]
    start, end = row[LOSS], row[END_LOSS]
    if i < column.water:
        start = column.absorption[f, i] * row[SPEED] / omega
        end = column.absorption[f, i + 1] * row[END_SPEED] / omega
    along = 1 / (row[BOTTOM] - row[TOP])
    gradient, fading = (row[END_SPEED] - row[SPEED]) * along, (end - start) * loss * along
    speed = row[SPEED] + gradient * (top + h / 2 - row[TOP])
    lossy = complex(1, start * loss + fading * (top + h / 2 - row[TOP]))
    middle = speed * lossy + complex(0, gradient * fading * h * h / 12)  # the mean of the product
    change = gradient * lossy + complex(0, speed * fading)
    inverse = middle.conjugate() * (1 / (middle.real**2 + middle.imag**2))
    # 1/(1 + et)² for t from −1 to 1, expanded in Legendre polynomials
    k2, e = inverse * inverse * omega**2, change * inverse * (h / 2)
    slab.mean = k2 * (1 + e * e * (1 + e * e))
    slab.tilt = k2 * e * (1 + 1.2 * e * e) * h**2
    if i < column.water and abs(slab.tilt.imag) < 2e-3 * abs(slab.mean.imag) * h * h:
        slab.tilt = slab.tilt.real  # absorption is even across it, and real factors are quicker
    slab.bend = k2 * e * e * -(h**2)
    slab.second = slab.tilt * slab.tilt * (1 / 6)
    slab.thickness, slab.mass, slab.density = h, h * row[DENSITY], row[DENSITY]
    slab.lightness = 1 / slab.mass


@kernel
def mesh(
    column: Column, f: int, stops: Stops, error: float, k_max: float, loss: float, spurs: bool
) -> Mesh:
    """The mesh for frequency `f`, with the losses scaled by `loss`.

    It serves wavenumbers up to `k_max`, and moves a mode's x by about `error`. Each stop is a node
    or, if `spurs` allows, is reached from the nearest one, and the series are shorter. That is
    quicker, and good to 10⁻⁴.
    """
    slabs, sides = np.empty(0, SLAB), np.zeros(stops.depth.size, SLAB)
    nodes = np.empty(stops.depth.size, np.int64)
    count = 0
    for filling in range(2):
        if filling:
            slabs = np.empty(count, SLAB)
        count = stop = 0
        for i in range(len(column.segments)):
            row = column.segments[i]
            top, gradient = row[TOP], _gradient(column, f, i)
            decay = k_max**2 - (column.omega[f] / max(row[SPEED], row[END_SPEED])) ** 2
            length = row[BOTTOM] - top
            half = length / (2 * _cuts(gradient, length, error, k_max))
            aside = spurs and decay * half**2 < _MAX_SPUR**2
            while top < row[BOTTOM]:
                end = row[BOTTOM]
                for later in range(stop, 0 if aside else nodes.size):
                    if stops.depth[stops.order[later]] > top + 1e-9:
                        end = min(end, stops.depth[stops.order[later]])
                        break
                cuts = _cuts(gradient, end - top, error, k_max)
                h = (end - top) / cuts
                for cut in range(cuts * filling):
                    _fill(slabs[count + cut], column, f, i, top + cut * h, h, loss)
                while stop < nodes.size and stops.depth[stops.order[stop]] <= end:
                    at = stops.order[stop]
                    cut = int((stops.depth[at] - top) / h + 0.5)
                    nodes[at], spur = count + cut, stops.depth[at] - (top + cut * h)
                    if filling and abs(spur) > 2e-9:
                        _fill(sides[at], column, f, i, top + cut * h, spur, loss)
                    stop += 1
                count, top = count + cuts, end
        for rest in range(stop, nodes.size):
            nodes[stops.order[rest]] = count
    k = column.omega[f] / complex(column.base_speed.real, column.base_speed.imag * loss)
    work = np.empty((count + 1) * SLOTS_A_NODE * SLOT)
    terms = 3.0 if spurs else 5.0
    return Mesh(slabs, nodes, sides, k * k, column.base_density, terms, work)
