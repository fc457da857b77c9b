"""The field of a level ocean by wavenumber integration: G = 2 ∫ g(k) J₀(kr) k dk.

It needs no roots, so it holds at any range and over any seabed. The trapezoid rule runs along a
path lifted above the poles, which damps its aliases. Each band of ranges has its own sampling, and
smooth windows drop the wavenumbers that are too steep to survive or too slow to propagate.
"""

import cmath
import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import right_root
from seaduct.acoustics.simd import WIDTH, load
from seaduct.acoustics.waveguide.column import Column, Stops
from seaduct.acoustics.waveguide.mesh import Mesh, mesh
from seaduct.acoustics.waveguide.series import add_waves
from seaduct.acoustics.waveguide.spectrum import add_spectrum
from seaduct.acoustics.waveguide.survey import Survey, steepest

MAX_STEPS = 5e9  # wavenumbers times slabs, at one frequency
BAND = 4.0  # the farthest range of a band over its nearest
_DAMPING = 12.0  # nepers by which the lift of the path weakens each alias
_EDGE = 11.0  # the width of a window's edge, times the nearest range
_SKIRT = 5.0  # widths from the middle of an edge to its end
_UNHEARD = 7.0  # nepers of decay, one way, past which the seabed returns nothing
_GROUP = 64  # wavenumbers that share a depth of seabed
_CHUNK = 2048
_CROWDING = 4  # nodes per e-folding of k near zero


@kernel
def _heard(grid: Mesh, first: int, x: float) -> Mesh:
    """The mesh, less the slabs that return nothing to node `first` at this x or any larger."""
    decay = 0.0
    for j in range(first, grid.slabs.size):
        slab = grid.slabs[j]
        if decay > _UNHEARD:
            base = slab.mean, slab.density
            return Mesh(grid.slabs[:j], grid.nodes, grid.spurs, *base, grid.terms, grid.work)
        decay += cmath.sqrt(x - slab.mean).real * slab.thickness
    return grid


@kernel
def _sample(grid: Mesh, k: Complexes, weight: Complexes) -> Complexes:
    """weight · g(k) at each receiver, for a multiple of eight rising wavenumbers."""
    amplitude = np.zeros((grid.nodes.size - 1, k.size), np.complex128)
    deepest = grid.nodes.max()
    for first in range(0, k.size, _GROUP):
        part = _heard(grid, deepest, (k[first] * k[first]).real)
        for n in range(first, min(first + _GROUP, k.size), WIDTH):
            gamma = right_root(load(k, n) * load(k, n) - part.base)
            add_spectrum(part, gamma, load(weight, n), n, amplitude)
    return amplitude


@hot
def _erfc(x: float) -> float:
    return math.erfc(x) if abs(x) < 6 else 2.0 * (x < 0)


@kernel
def _path(
    first: int, count: int, step: float, lift: float, rise: float, fall: float, width: float
) -> tuple[Complexes, Complexes]:
    """Nodes `first` and on, and their weights k dk under a window from `rise` to `fall`.

    Far from zero, node n is at n · step + i · lift. Toward zero the nodes crowd together
    exponentially, so that the rule has no end to correct for.
    """
    k, weight = np.empty(count, np.complex128), np.empty(count, np.complex128)
    for i in range(count):
        t = (first + i) / _CROWDING
        bend = math.exp(-t) if t < 40 else 0.0
        real = _CROWDING * step * (t + math.log1p(bend) if t > 0 else math.log1p(1 / bend))
        rest = math.exp(-real / lift) if real < 40 * lift else 0.0
        window = _erfc((real - fall) / width) - _erfc((real - rise) / width)
        k[i] = complex(real, lift * (1 - rest))
        weight[i] = k[i] * complex(1, rest) * (window * step / (2 + 2 * bend))
    return k, weight


def _band(
    column: Column,
    table: Survey,
    f: int,
    stops: Stops,
    ranges: Floats,
    offset: Floats,
    faint: float,
    out: Complexes,
) -> None:
    """Fill `out` (range, depth), leaving out steep waves whose field is under `faint`."""
    near, far = ranges[0] + min(offset.min(), 0), ranges[-1] + max(offset.max(), 0)
    omega = column.omega[f]
    step, lift, width = math.pi / far, _DAMPING / (2 * far), _EDGE / near
    skirt = _SKIRT * width
    slowest = omega * math.sqrt(table.top)
    fall = max(slowest, abs(omega / column.base_speed)) + skirt
    rise = steepest(column, table, f, near, faint**2 * near / (2 * math.pi)) - skirt
    grid = mesh(column, f, stops, 3e-4 * slowest / far, fall + skirt, 1.0, False)
    steps = (fall - max(rise, 0)) / step * grid.slabs.size
    if steps > MAX_STEPS:
        raise UnsupportedError(
            f"wavenumber integration at {omega / (2 * math.pi):g} Hz out to {far:g} m takes "
            f"{steps:.1e} steps, and the limit is {MAX_STEPS:.0e}; at high frequency use rays"
        )

    def sampled(first: int, last: int, rise: float, fall: float) -> tuple[Complexes, Complexes]:
        count = -((first - last) // WIDTH) * WIDTH
        k, weight = _path(first, count, step, lift, rise, fall, width)
        return k, _sample(grid, k, weight)

    out.fill(0)
    if rise < skirt:  # waves near the vertical need the Bessel function itself
        from scipy.special import jv

        rise = skirt
        k, amplitude = sampled(-10 * _CROWDING, int(2 * skirt / step), -math.inf, rise)
        for shift in np.unique(offset):
            at = offset == shift
            out[:, at] = 2 * np.einsum(
                "rk,zk->rz", jv(0, np.outer(ranges + shift, k)), amplitude[at]
            )
    last = int((fall + skirt) / step)
    for first in range(int((rise - skirt) / step), last, _CHUNK):
        k, amplitude = sampled(first, min(first + _CHUNK, last), rise, fall)
        add_waves(k, amplitude, k.size, ranges, offset, 0.0, out)


def integrated_field(
    column: Column,
    table: Survey,
    chosen: Indices,
    stops: Stops,
    ranges: Floats,
    offset: Floats,
    out: Complexes,
) -> None:
    """Fill `out` (frequency, range, depth) at the `chosen` frequencies, for one band of ranges."""
    nearest = ranges.searchsorted(1.2 * ranges[0])
    weakest = usual = 0.1 / ranges[0]
    for f in chosen:
        assumed = min(weakest, usual) or usual  # the field is likely as faint as the last one
        for _ in range(3):
            _band(column, table, int(f), stops, ranges, offset, 1e-3 * assumed, out[f])
            weakest = np.linalg.norm(out[f, :nearest], axis=1).min() / math.sqrt(offset.size)
            if not 0 < weakest < 0.3 * assumed:
                break
            assumed = 0.3 * weakest
