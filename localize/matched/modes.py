"""The modes that a replica needs, in any level ocean, and how they follow a change to it.

A replica leaves out the near field and the lateral wave, so it never needs wavenumber integration.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.lanemath import LANES, peak
from seaduct.acoustics.simd import WIDTH, load, size, spread, store, where
from seaduct.acoustics.waveguide.atlas import atlas
from seaduct.acoustics.waveguide.column import END_SPEED, SPEED, Column, Stops, stops
from seaduct.acoustics.waveguide.mesh import mesh
from seaduct.acoustics.waveguide.refining import newton, record
from seaduct.acoustics.waveguide.roots import ALL, Goal, find
from seaduct.acoustics.waveguide.survey import last_heard, leftover, survey, typical

Counts = NDArray[np.int64]

_LEFT_OUT = 1e-3  # of the power at the nearest range
_PHASE_ERROR = 0.01  # radians at the farthest range
_LOSS_STEPS = 0.0, 0.01, 0.06, 0.18, 0.38, 0.65, 1.0
_NOWHERE = np.empty(0)


class Roots(NamedTuple):
    """Each mode's decay rate γ in the half-space, as (frequency, mode). The rest is padding."""

    found: Counts  # how many each frequency has
    gamma: Complexes
    base: Complexes  # ω²/c² in the half-space, as (frequency, 1)

    @property
    def wavenumber(self) -> Complexes:
        """k = √(γ² + ω²/c²), in 1/m."""
        k = np.sqrt(self.gamma**2 + self.base)
        return np.asarray(k.real - 1j * np.abs(k.imag))


@kernel
def _settle(
    column: Column, count: Counts, gamma: Complexes, at: Stops, far: float, loss: float
) -> Complexes:
    """Newton's method on `gamma`, in place. Returns ψ (frequency, stop, mode), or 0 if lost."""
    shape = np.zeros((count.size, at.depth.size, gamma.shape[1]), np.complex128)
    slowest = math.inf
    for row in column.segments:
        slowest = min(slowest, row[SPEED], row[END_SPEED])
    for f in range(count.size):
        k = column.omega[f] / slowest
        error = _PHASE_ERROR * k / far
        grid = mesh(column, f, at, error, k, loss, True)
        for first in range(0, count[f], WIDTH):
            index = f * gamma.shape[1] + first
            real = load(LANES, 0) + first < count[f]
            new = before = scale = load(gamma, index)
            unsettled = spread(1.0)
            for _ in range(8):
                before = new
                new, step, scale = newton(grid, before, k * k)
                unsettled = (1.0 - (size(step) < 0.1 * error)) * real
                if peak(unsettled) == 0:
                    break
            # A root that has crossed the branch line is no longer a pole of the field.
            kept = (1.0 - unsettled) * real * (new.real + new.imag > 0.0)
            record(grid, before, scale, first, shape[f], shape[f, :0])
            for stop in range(at.depth.size):
                cell = (f * at.depth.size + stop) * gamma.shape[1] + first
                store(shape, cell, where(kept, load(shape, cell), 0.0))
            store(gamma, index, where(unsettled + 1.0 - real, load(gamma, index), new))
    return shape


def _base(water: Column, loss: float = 1.0) -> Complexes:
    speed = complex(water.base_speed.real, loss * water.base_speed.imag)
    return np.asarray((water.omega[:, None] / speed) ** 2)


def _decay(squared: Complexes, near: Complexes) -> Complexes:
    """The root of γ² that is on the side of `near`."""
    gamma = np.sqrt(squared)
    return np.where((gamma * near.conj()).real < 0, -gamma, gamma)


def solve(water: Column, near: float, far: float) -> Roots:
    """The modes that carry all but 0.1% of the power at `near` (m), as far as they can be had.

    Where loss in a sediment mixes them, they are found without it, and it is turned on in steps.
    """
    table, base = survey(water), _base(water)
    endless, surface = np.full(table.slowness.size, math.inf), stops(np.zeros(1))
    blank = atlas(water.omega.size, 0, 1, 0.0)
    fastest = max(water.segments[:, [SPEED, END_SPEED]].max(), water.base_speed.real)
    found, lossless = [], np.zeros(water.omega.size, bool)
    for f, omega in enumerate(water.omega):
        tail = leftover(table, omega, near)
        whole = tail[0] * typical(water, f, near)
        lowest = max(last_heard(water, table, tail, f, near, _LEFT_OUT * whole) / omega, 1e-4) ** 2
        goal = Goal(0.0, far, lowest, 0.05, 1.0, ALL)
        modes = find(water, table, endless, f, surface, goal, False, blank)
        last = modes.gamma[: modes.found][-2:] ** 2 + base[f]
        if not (modes.complete or (last.real < (omega / fastest) ** 2).any()):
            other = find(water, table, endless, f, surface, goal._replace(loss=0.0), False, blank)
            if other.found > modes.found:
                modes, lossless[f] = other, True
        found.append(modes.gamma[: modes.found])
    count = np.array([gamma.size for gamma in found])
    gamma = np.empty((count.size, max(-(-count.max() // WIDTH), 1) * WIDTH), complex)
    for f, own in enumerate(found):
        gamma[f] = own[-1] if own.size else water.omega[f] * math.sqrt(table.top)
        gamma[f, : own.size] = own
    if lossless.any():
        squared, rate, before = gamma**2 + _base(water, 0.0), np.zeros_like(gamma), -1.0
        moved = gamma
        for loss in _LOSS_STEPS:
            moved = _decay(squared + rate * (loss - before) - _base(water, loss), moved)
            _settle(water, count * lossless, moved, stops(_NOWHERE), far, loss)
            new = moved**2 + _base(water, loss)
            squared, rate, before = new, (new - squared) / (loss - before), loss
        gamma[lossless] = moved[lossless]
    return Roots(count, gamma, base)


def follow(
    water: Column, roots: Roots, depth: Floats, far: float, wavenumber: Complexes | None = None
) -> tuple[Roots, Complexes]:
    """The same modes in the nearby ocean `water`, and ψ as (frequency, depth, mode).

    `wavenumber` is a guess at theirs, by default the old ones. A mode that is lost, or that falls
    on its neighbour, has a shape of zero.
    """
    base = _base(water)
    squared = roots.gamma**2 + roots.base if wavenumber is None else wavenumber**2
    gamma = _decay(squared - base, roots.gamma)
    shape = _settle(water, roots.found, gamma, stops(depth), far, 1.0)
    for lag in 1, 2:
        twins = np.abs(gamma[:, lag:] - gamma[:, :-lag]) < 1e-7 * np.abs(gamma[:, lag:])
        frequency, mode = np.nonzero(twins)
        shape[frequency, :, mode + lag] = 0
    return Roots(roots.found, gamma, base), shape
