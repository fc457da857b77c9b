"""Find the modes of one frequency, eight at a time, from the flattest to the steepest.

Each mode is first pinned down in a real, lossless relative of the problem, where Sturm's count
proves its number. A local model then moves it off the real axis, and Newton's method finishes it
in γ, the decay rate in the half-space, which stays regular as a mode passes through cut-off.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import (
    LANES,
    decay_root,
    larger,
    peak,
    real_exp,
    right_root,
    travel_root,
)
from seaduct.acoustics.simd import (
    WIDTH,
    Lanes,
    conjugate,
    join,
    lane,
    load,
    root,
    size,
    spread,
    square,
    store,
    where,
)
from seaduct.acoustics.waveguide.column import Column, Stops
from seaduct.acoustics.waveguide.mesh import Mesh, mesh
from seaduct.acoustics.waveguide.shoot import at_stop, count, extent, joined, shoot, splice
from seaduct.acoustics.waveguide.survey import (
    Survey,
    guess,
    lateral,
    phase,
    position,
    positions,
    typical,
)

ALL = 2**62

_STRAY = 0.25  # of the spacing of the modes
_RESOLUTION = 1e-13  # of x, relative to its largest value


class Goal(NamedTuple):
    """Which modes are wanted, and how well. The source is the first stop, receivers the rest."""

    near: float  # modes that have died by this range are left out; 0 keeps all
    far: float  # phases hold out to this range
    lowest: float  # modes whose x/ω² is below this are left out
    tolerance: float  # of the field, relative to the modes' sum in power
    loss: float  # scales all attenuation
    most: int  # no more modes than this are wanted


class Modes(NamedTuple):
    """The first `found` columns hold modes with ∫ψ²/ρ dz = 1."""

    found: int
    complete: bool  # if not, steeper modes are wanted than could be trusted
    gamma: Complexes
    shape: Complexes  # ψ at (stop, mode)
    slope: Complexes  # ψ′/ρ at the node nearest to each stop
    level: float  # the mean over receivers of Σ |ψ(source) ψ(receiver) exp(−ik · near)|² / |k|


@hot
def _real_decay(grid: Mesh, x: Lanes, soft: float) -> tuple[Lanes, Lanes]:
    """γ and dγ/dx of the real problem: it rises with x, and reflects in the true phase."""
    gamma = right_root(x - grid.base)
    rate = 0.5 * gamma.real / (square(gamma) + 1e-300)
    return where(x > soft, 1e6, gamma.real + 1e-11), where(x > soft, 0.0, rate)


@hot
def _pin(
    grid: Mesh, first: int, top: float, soft: float, accept: float, trial: Floats, bounds: Floats
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Settle `trial[1:9]` near real eigenvalues `first` and on, to `accept` times their gaps.

    `trial[0]` and `trial[9]` are their neighbours. Returns x, the real γ, and what `splice` does.
    """
    for i in range(WIDTH):
        bounds[0, i], bounds[1, i] = -math.inf, top
    x = gamma = mismatch = norm = loss = spread(0.0)
    stride = 0.5 * (trial[1] - trial[WIDTH + 1]) / WIDTH
    for attempt in range(200):
        x = load(trial, 1)
        gamma, rate = _real_decay(grid, x, soft)
        stable = shoot(grid, x, gamma, True)
        above = count(grid, x, gamma)
        mismatch, norm, loss = splice(grid, x, top, stable)
        u, _ = joined(grid, grid.slabs.size, x)
        step = mismatch / (norm + u * u * rate / grid.base_density)
        gap = -larger(-size(load(trial, 0) - x), -size(load(trial, 2) - x))
        close = size(mismatch) < size(norm) * accept * gap
        aimed = size(above - load(LANES, 0) - first - (step > 0.0)) < 0.5
        if peak(-aimed * close) < 0:
            break
        for i in range(WIDTH):
            for other in range(WIDTH):
                side = int(lane(above, i) <= first + other)
                if (trial[i + 1] < bounds[side, other]) == side:
                    bounds[side, other] = trial[i + 1]
        settled = True
        for i in range(WIDTH):
            low, high, move = bounds[0, i], bounds[1, i], lane(step, i)
            if lane(aimed * close, i) or high - low < _RESOLUTION * top:
                trial[i + 1] = min(max(trial[i + 1], low), high)
                settled &= trial[i + 1] == lane(x, i)
                continue
            settled = False
            # Overshoot a little, so that rounding never decides the sign of the next step.
            trial[i + 1] += move + math.copysign(0.01 * accept * lane(gap, i), move)
            if not (lane(aimed, i) and low < trial[i + 1] < high and attempt % 8 < 7):
                behind = max(first + i - lane(above, i), 0.0)
                down = high - stride * (1 + attempt + 2 * behind)
                trial[i + 1] = (low + high) / 2 if low > -math.inf else down
        if settled:
            break
    else:
        norm = spread(math.nan)  # so that none of these roots is trusted
    return x, gamma, mismatch, norm, loss


@hot
def _leave_axis(
    grid: Mesh, x: Lanes, real_gamma: Lanes, mismatch: Lanes, norm: Lanes, loss: Lanes
) -> tuple[Lanes, Lanes]:
    """The complex γ near a real mode: phase above is linear in x, and the half-space is exact.

    Also returns 1 where the half-space reflects too little for the real mode to mean anything.
    """
    slab = grid.slabs[grid.slabs.size - 1]
    u, p = joined(grid, grid.slabs.size, x)
    squared = slab.mean.real - x
    admittance = root(size(squared) + 1e-12) / slab.density
    energy = admittance * u * u + p * p / admittance
    unit = 1.0 / (admittance * grid.base_density)
    start = real_gamma * unit
    free = x - grid.base + join(mismatch, loss) / norm
    gamma = t = decay_root(free)
    for _ in range(2):
        end = gamma * unit
        t = (end - start) / (1.0 + end * start)
        turn = t * (15.0 + 4.0 * t * t) / (15.0 + 9.0 * t * t)  # arctan
        half = 0.5 * energy * unit / (norm * (1.0 + end * end))
        gamma = decay_root(half * (half + 2.0 * gamma) + free - energy * turn / norm) - half
    return gamma, (square(t) > 0.72) * (squared > 0.0)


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
def _gap(x: Complexes, first: int, start: int, end: int) -> Lanes:
    """The distance from each of eight roots to the nearest other in `x[start:end]`."""
    here, own = load(x, first), load(LANES, 0) + first
    gap = spread(1e300)
    for other in range(start, end):
        distance = where(size(own - other) < 0.5, 1e300, size(here - x[other]))
        gap = where(distance > gap, gap, distance)
    return gap


@kernel
def find(
    column: Column, table: Survey, tail: Floats, f: int, stops: Stops, goal: Goal, slopes: bool
) -> Modes:
    """The modes at frequency `f`. `tail` is `leftover` at `goal.near`."""
    omega = column.omega[f]
    top = table.top * omega**2
    usual, skimming = typical(column, f, goal.near), lateral(column, table, f, goal.near)
    room = int(phase(table, omega, max(goal.lowest, 0.0) * omega**2) * 1.02) // WIDTH * WIDTH + 32
    gammas, x = np.empty(room, np.complex128), np.empty(room, np.complex128)
    shape = np.empty((stops.depth.size, room), np.complex128)
    slope = np.empty((stops.depth.size * slopes, room), np.complex128)
    doubt, trial, bounds = np.empty(room), np.empty(WIDTH + 2), np.empty((2, WIDTH))
    rows = np.empty(WIDTH)
    error = goal.tolerance * math.sqrt(top) / goal.far
    fine = coarse = mesh(column, f, stops, error, math.sqrt(top), goal.loss, goal.tolerance > 5e-4)
    if fine.slabs.size > 2 * len(column.segments):
        nowhere = Stops(stops.depth[:0], stops.order[:0])
        coarse = mesh(column, f, nowhere, max(error, 1e-5), math.sqrt(top), goal.loss, True)

    # Modes in separate ducts can lie too close for the quick settings, which the last check finds.
    found, clash, level, failed = 0, 0, 0.0, False
    for strict in range(2):
        accept, tolerance = (1e-5, 1e-4 * goal.tolerance) if strict else (0.02, goal.tolerance / 3)
        grid = fine if strict else coarse
        found, row, drift, level, done, failed = 0, 0, 0.0, 1e-300, False, False
        trial[WIDTH] = math.inf
        while not (done or failed):
            first = found
            trial[0] = trial[WIDTH]
            for i in range(WIDTH + 1):
                trial[i + 1], row = guess(table, omega, first + i + 1.0001 + drift, row)
            row = position(table, omega, trial[WIDTH]) // 2
            pinned, real_gamma, mismatch, norm, loss = _pin(
                grid, first, top, table.soft * omega**2, accept, trial, bounds
            )
            lag = phase(table, omega, trial[WIDTH]) - (first + WIDTH)
            drift = lag if abs(lag) > 0.25 else 0.0
            gamma, clear = _leave_axis(grid, pinned, real_gamma, mismatch, norm, loss)
            expected = gamma * gamma + fine.base
            before = scale = gamma
            alive = unsure = spread(0.0)
            for _ in range(12):
                before = gamma
                gamma, step, scale = newton(fine, before, top)
                store(x, first, gamma * gamma + fine.base)
                k = travel_root(gamma * gamma + fine.base)
                alive = real_exp(2 * goal.near * k.imag) / root(square(k))
                # A mode that has faded needs less accuracy, but must still be a root.
                weight = -larger(-1.0, -root(alive * (usual * (first + 1) / level)))
                moved = size(step) * larger(weight / tolerance, 30.0)
                unsure = where(size(step) < _RESOLUTION * top, 0.0, moved)
                gap = _gap(x, first, max(first - 2, 0), first + WIDTH)
                if peak(where(unsure < gap, 0.0, 1.0)) == 0:
                    break
            power = record(fine, before, scale, first, shape, slope) * alive
            store(gammas, first, gamma)
            store(doubt, first, unsure)
            # A root that strays far from where it was expected may have left another unfound.
            spacing = (trial[1] - trial[WIDTH + 1]) / WIDTH
            trusted = (size(load(x, first) - expected) < _STRAY * spacing) * (1.0 - clear)
            store(rows, 0, positions(table, omega, load(trial, 1)))
            for i in range(WIDTH):
                here = trial[i + 1]
                if here < goal.lowest * omega**2:
                    done = True
                    break
                if not lane(trusted, i):
                    failed = True
                    break
                found += 1
                level += lane(power, i) if gammas[found - 1].real > -gammas[found - 1].imag else 0
                rest = max(tail[int(rows[i])] * usual, lane(power, i))
                rest = max(rest, skimming * (here > fine.base.real))
                if rest < goal.tolerance**2 * level or found == goal.most:
                    done = True
                    break
            failed |= not (done or found + WIDTH <= room) or math.isnan(level)
        clash = found
        for first in range(0, found, WIDTH):
            gap = _gap(x, first, 0, max(found, 2))
            apart = gap > load(doubt, first) * 0.5 + 8 * _RESOLUTION * top
            for i in range(min(WIDTH, found - first)):
                clash = clash if lane(apart, i) else min(clash, first + i)
        if clash == found:
            break
    return Modes(clash, clash == found and not failed, gammas, shape, slope, level)


@kernel
def polish(grid: Mesh, start: Complexes, top: float) -> tuple[Complexes, Floats, Complexes]:
    """Refine roots γ to rounding. Returns them, their gaps in x, and their shapes at the stops.

    A root that doesn't converge comes back as NaN.
    """
    room = (start.size + WIDTH - 1) // WIDTH * WIDTH
    gammas, x, gaps = np.empty(room, np.complex128), np.empty(room, np.complex128), np.empty(room)
    shape = np.empty((grid.nodes.size, room), np.complex128)
    for i in range(room):
        gammas[i] = start[min(i, start.size - 1)]
    for first in range(0, room, WIDTH):
        gamma, settled = load(gammas, first), spread(0.0)
        for _ in range(7):
            before = gamma
            gamma, step, scale = newton(grid, before, top)
            record(grid, before, scale, first, shape, shape[:0])
            if peak(-settled) < 0:
                break
            settled = size(step) < 1e3 * _RESOLUTION * top
        store(gammas, first, where(settled, gamma, math.nan))
        store(x, first, gamma * gamma)
    for first in range(0, room, WIDTH):
        store(gaps, first, _gap(x, first, 0, start.size))
    return gammas[: start.size], gaps[: start.size], shape[:, : start.size]
