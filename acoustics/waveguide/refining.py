"""Newton's method on complex modes, and their shapes once it has settled."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import (
    LANES,
    peak,
    right_root,
)
from seaduct.acoustics.simd import (
    WIDTH,
    Lanes,
    conjugate,
    load,
    size,
    spread,
    square,
    store,
    where,
)
from seaduct.acoustics.waveguide.mesh import Mesh
from seaduct.acoustics.waveguide.pinning import RESOLUTION
from seaduct.acoustics.waveguide.shoot import at_stop, extent, joined, shoot, splice


@hot
def newton(grid: Mesh, gamma: Lanes, top: float) -> tuple[Lanes, Lanes, Lanes]:
    """One step toward complex modes: the new γ, the step in x, and 1/√norm for `joined`."""
    x = gamma * gamma + grid.base
    mismatch, norm, _ = splice(grid, x, top, shoot(grid, x, gamma, True))
    u, _ = joined(grid, grid.slabs.size, x)
    tail = u * u * (0.5 / grid.base_density)
    half = norm * gamma + tail
    radical = right_root(half * half + norm * mismatch)
    step = mismatch / (half + where((radical * conjugate(half)).real < 0.0, -radical, radical))
    new = gamma + step
    return new, step * (gamma + new), right_root(new / (norm * new + tail))


@hot
def record(
    grid: Mesh, gamma: Lanes, scale: Lanes, first: int, shape: Complexes, slope: Complexes
) -> Lanes:
    """After `newton` from γ: keep the shapes, and return the mean |ψ(source) ψ(z)|²."""
    x = gamma * gamma + grid.base
    bounds, source, power = extent(x), spread(0.0), spread(0.0)
    for stop in range(grid.nodes.size):
        u = at_stop(grid, stop, x, bounds) * scale
        store(shape, stop * shape.shape[1] + first, u)
        if slope.size:
            store(
                slope, stop * shape.shape[1] + first, joined(grid, grid.nodes[stop], x)[1] * scale
            )
        if stop:
            power += square(u)
        else:
            source = square(u)
    return power * source / max(grid.nodes.size - 1, 1)


@hot
def nearest_other(x: Complexes, first: int, start: int, end: int) -> Lanes:
    """The distance from each of eight roots to the nearest other in `x[start:end]`."""
    here, own = load(x, first), load(LANES, 0) + first
    gap = spread(1e300)
    for other in range(start, end):
        distance = where(size(own - other) < 0.5, 1e300, size(here - x[other]))
        gap = where(distance > gap, gap, distance)
    return gap


@kernel
def all_gaps(x: Complexes, count: int) -> Floats:
    """`nearest_other` for each of the first `count` roots, whose real parts fall, or nearly."""
    lowest, highest = np.empty(count), np.empty(count)
    low, high = math.inf, -math.inf
    for m in range(count):
        lowest[m] = low = min(low, x[m].real)
        highest[count - 1 - m] = high = max(high, x[count - 1 - m].real)
    gaps = np.empty((count + WIDTH - 1) // WIDTH * WIDTH)
    for first in range(0, count, WIDTH):
        start, end = max(first - 1, 0), min(first + WIDTH + 1, count)
        there, here = load(LANES, 0) + first < count, load(x, first).real
        gap = nearest_other(x, first, start, end)
        above = peak(where(there, here + gap, math.nan))
        below = -peak(where(there, gap - here, math.nan))
        while start > 0 and lowest[start - 1] < above:
            start -= 1
        while end < count and highest[end] > below:
            end += 1
        store(gaps, first, nearest_other(x, first, start, end))
    return gaps


@kernel
def _padded(roots: Complexes) -> Complexes:
    """A copy, with the last root repeated up to a multiple of eight."""
    result = np.empty((roots.size + WIDTH - 1) // WIDTH * WIDTH, np.complex128)
    for i in range(result.size):
        result[i] = roots[min(i, roots.size - 1)]
    return result


@kernel
def polish(grid: Mesh, top: float, start: Complexes) -> tuple[Complexes, Floats]:
    """Refine roots γ to rounding. Returns them, or NaN if one won't settle, and their gaps."""
    gammas = _padded(start)
    x = np.empty(gammas.size, np.complex128)
    for first in range(0, gammas.size, WIDTH):
        gamma, settled = load(gammas, first), spread(0.0)
        for _ in range(7):
            gamma, step, _ = newton(grid, gamma, top)
            settled = size(step) < 1e3 * RESOLUTION * top
            if peak(-settled) < 0:
                break
        store(gammas, first, where(settled, gamma, math.nan))
        store(x, first, gamma * gamma)
    return gammas[: start.size], all_gaps(x, start.size)[: start.size]


@kernel
def shapes_of(grid: Mesh, top: float, roots: Complexes) -> Complexes:
    """ψ over (stop, mode), for roots γ from `polish`."""
    gammas = _padded(roots)
    shape = np.empty((grid.nodes.size, gammas.size), np.complex128)
    for first in range(0, gammas.size, WIDTH):
        gamma = load(gammas, first)
        record(grid, gamma, newton(grid, gamma, top)[2], first, shape, shape[:0])
    return shape[:, : roots.size]
