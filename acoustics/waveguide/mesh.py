"""Slabs: pieces of the column thin enough to cross in one step at one frequency."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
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
_MAX_GROWTH = 100.0  # e-foldings in one slab, far short of overflow


class Mesh(NamedTuple):
    """Slabs from the surface down. Node j is the top of slab j; the last tops the half-space."""

    slabs: NDArray[Any]
    nodes: NDArray[np.int64]  # the node at each stop
    base: complex  # ω²/c² of the half-space
    base_density: float
    work: Floats


@hot
def _cuts(column: Column, f: int, i: int, length: float, error: float, k_max: float) -> int:
    """How many slabs `length` metres of segment `i` need, for an `error` in x of about this."""
    row = column.segments[i]
    top = column.omega[f] / (row[SPEED] * complex(1, row[LOSS]))
    bottom = column.omega[f] / (row[END_SPEED] * complex(1, row[END_LOSS]))
    change = top * top - bottom * bottom
    gradient = (abs(change.real) + abs(change.imag)) / (2 * (row[BOTTOM] - row[TOP]))
    cuts = max(1.0, length * k_max / _MAX_GROWTH)
    tilt = gradient * length**3
    if tilt > _MAX_TILT:
        cuts = max(cuts, (tilt / _MAX_TILT) ** (1 / 3))
    excess = 2e-5 * tilt**4 / (error * length**2)
    if excess > 1:
        cuts = max(cuts, excess**0.1)
    return math.ceil(cuts)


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
    slab.bend = k2 * e * e * -(h**2)
    slab.second = slab.tilt * slab.tilt * (1 / 6)
    slab.thickness, slab.mass, slab.density = h, h * row[DENSITY], row[DENSITY]
    slab.lightness = 1 / slab.mass


@kernel
def mesh(column: Column, f: int, stops: Stops, error: float, k_max: float, loss: float) -> Mesh:
    """The mesh for frequency `f`, with a node at every stop and the losses scaled by `loss`.

    It serves wavenumbers up to `k_max`, and moves a mode's x by about `error`.
    """
    slabs = np.empty(0, SLAB)
    nodes = np.empty(stops.depth.size, np.int64)
    count = 0
    for filling in range(2):
        if filling:
            slabs = np.empty(count, SLAB)
        count = stop = 0
        for i in range(len(column.segments)):
            top, bottom = column.segments[i, TOP], column.segments[i, BOTTOM]
            while top < bottom:
                while stop < nodes.size and stops.depth[stops.order[stop]] <= top + 1e-9:
                    nodes[stops.order[stop]] = count
                    stop += 1
                end = min(bottom, stops.depth[stops.order[stop]]) if stop < nodes.size else bottom
                cuts = _cuts(column, f, i, end - top, error, k_max)
                h = (end - top) / cuts
                for cut in range(cuts * filling):
                    _fill(slabs[count + cut], column, f, i, top + cut * h, h, loss)
                count, top = count + cuts, end
        for rest in range(stop, nodes.size):
            nodes[stops.order[rest]] = count
    k = column.omega[f] / complex(column.base_speed.real, column.base_speed.imag * loss)
    work = np.empty((count + 1) * SLOTS_A_NODE * SLOT)
    return Mesh(slabs, nodes, k * k, column.base_density, work)
