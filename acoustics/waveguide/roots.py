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
    decay_root,
    larger,
    peak,
    real_exp,
    total,
    travel_root,
)
from seaduct.acoustics.simd import (
    WIDTH,
    Lanes,
    lane,
    load,
    root,
    size,
    spread,
    square,
    store,
    where,
)
from seaduct.acoustics.waveguide.atlas import Atlas, Forecast, foresee, forget, remember, turn_to
from seaduct.acoustics.waveguide.column import Column, Stops
from seaduct.acoustics.waveguide.mesh import mesh
from seaduct.acoustics.waveguide.pinning import RESOLUTION, leave_axis, pin, separation
from seaduct.acoustics.waveguide.refining import all_gaps, nearest_other, newton, record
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


@kernel
def most_modes(table: Survey, omega: float, lowest: float) -> int:
    """Room for every mode whose x/ω² is above `lowest`."""
    return int(phase(table, omega, max(lowest, 0.0) * omega**2) * 1.02) // WIDTH * WIDTH + 32


@hot
def _fading(x: Lanes, near: float) -> tuple[Lanes, Lanes]:
    """k, and |exp(−ik · near)|² / |k|."""
    k = travel_root(x)
    return k, real_exp(2 * near * k.imag) / root(square(k))


@hot
def _slack(
    goal: Goal, first: int, level: float, decay: float, forecast: Forecast
) -> tuple[Lanes, Lanes, Lanes]:
    """The squared relative error of foreseen modes, their power at `goal.near`, and their decay.

    An error counts against the mode's own size or, if that is kinder, against its even share of
    `level`, which is the power of the modes before it. `decay` is Σ power · |Im k| of those, and by
    Jensen's inequality it bounds how fast their sum fades with range.
    """
    k, alive = _fading(forecast.x, goal.near)
    turn = forecast.x_error * (goal.far**2 / 4) / square(k)
    power = forecast.first * forecast.others
    error = forecast.first * forecast.others_error + forecast.first_error * forecast.others
    power, error = power * alive, (error + power * turn) * alive
    sure = where(error < 0.01 * power, power, 0.0)
    level, decay = level + total(sure), decay - total(where(sure, sure * k.imag, 0.0))
    share = spread(level / (first + WIDTH))
    if goal.far > goal.near > 0:
        share *= real_exp(2 * (goal.near - goal.far) * larger(decay / level + k.imag, 0.0))
    return where(turn < 1.0, error / larger(power, share), math.inf), power, -k.imag


@kernel
def find(
    column: Column,
    table: Survey,
    tail: Floats,
    f: int,
    stops: Stops,
    goal: Goal,
    slopes: bool,
    atlas: Atlas,
) -> Modes:
    """The modes at frequency `f`. `tail` is `leftover` at `goal.near`.

    Those that the atlas foresees well enough aren't solved, and the others are added to it.
    """
    omega = column.omega[f]
    top = table.top * omega**2
    usual, skimming = typical(column, f, goal.near), lateral(column, table, f, goal.near)
    room, points = most_modes(table, omega, goal.lowest), stops.depth.size
    gammas, x = np.empty(room, np.complex128), np.empty(room, np.complex128)
    values = np.empty((points * (1 + slopes), room), np.complex128)
    shape, slope, receivers = values[:points], values[points:], max(points - 1, 1)
    doubt, trial, bounds = np.empty(room), np.empty(WIDTH + 2), np.empty((2, WIDTH))
    rows, counted = np.empty(WIDTH), min(points - 1, 1)
    error = goal.tolerance * math.sqrt(top) / goal.far
    fine = coarse = mesh(column, f, stops, error, math.sqrt(top), goal.loss, goal.tolerance > 5e-4)
    if fine.slabs.size > 2 * len(column.segments):
        nowhere = Stops(stops.depth[:0], stops.order[:0])
        coarse = mesh(column, f, nowhere, max(error, 1e-5), math.sqrt(top), goal.loss, True)
    turn_to(atlas, f)

    # Modes in separate ducts can lie too close for the quick settings, which the last check finds.
    found, clash, level, failed = 0, 0, 0.0, False
    for strict in range(2):
        accept, tolerance = (1e-5, 1e-4 * goal.tolerance) if strict else (0.02, goal.tolerance / 3)
        grid = fine if strict else coarse
        guessing = not strict and goal.tolerance >= atlas.tolerance
        first, whole, decay, above, done, failed = 0, 1e-300, 0.0, math.inf, False, False
        solve, solved = not guessing, False
        while not (done or failed):
            if solve:
                trial[0], drift, row, solved = above, 0.0, 0, True
                if first:
                    lag = phase(table, omega, above) - first
                    drift, row = lag * (abs(lag) > 0.25), position(table, omega, above) // 2
                for i in range(WIDTH + 1):
                    trial[i + 1], row = guess(table, omega, first + i + 1.0001 + drift, row)
                pinned, real_gamma, mismatch, norm, loss = pin(
                    grid, first, top, table.soft * omega**2, accept, trial, bounds
                )
                gamma, clear = leave_axis(grid, pinned, real_gamma, mismatch, norm, loss)
                expected = before = scale = k = gamma
                alive = unsure = spread(0.0)
                for _ in range(12):
                    before = gamma
                    gamma, step, scale = newton(fine, before, top)
                    store(x, first, gamma * gamma + fine.base)
                    k, alive = _fading(load(x, first), goal.near)
                    # A mode that has faded needs less accuracy, but must still be a root.
                    weight = -larger(-1.0, -root(alive * (usual * (first + 1) / whole)))
                    moved = size(step) * larger(weight / tolerance, 30.0)
                    unsure = where(size(step) < RESOLUTION * top, 0.0, moved)
                    gap = nearest_other(x, first, max(first - 2, 0), first + WIDTH)
                    if peak(where(unsure < gap, 0.0, 1.0)) == 0:
                        break
                power = record(fine, before, scale, first, shape, slope) * alive
                # A root that strays far from where it was expected may have left another unfound.
                here, pole, rate = load(trial, 1), gamma.real + gamma.imag > 0.0, -k.imag
                spacing = where(pole, (trial[1] - trial[WIDTH + 1]) / WIDTH, separation(trial))
                moved = size((gamma - expected) * (gamma + expected))
                moved = where(pole, moved, size(gamma - expected) * (size(gamma) + size(expected)))
                trusted = (moved < _STRAY * spacing) * (1.0 - clear)
                power = where(pole, power, 0.0)
                smooth = where(trusted * pole * (unsure < gap), load(x, first), math.nan)
                remember(atlas, omega, first, smooth, values)
            else:
                forecast = foresee(atlas, omega, first, values)
                slack, power, rate = _slack(goal, first, whole * receivers, decay, forecast)
                # Cut-off is a branch point, and near it the terms of the polynomial fall slowly.
                swing = (2 * forecast.reach * abs(top - fine.base)) ** 2
                slack *= 1.0 + 20 * swing / (4.0 * square(forecast.x - fine.base) + 0.2 * swing)
                power *= counted / receivers
                store(x, first, forecast.x)
                gamma, unsure = decay_root(forecast.x - fine.base), root(forecast.x_error)
                here, trusted = forecast.x.real, slack < atlas.tolerance**2
            store(gammas, first, gamma)
            store(doubt, first, unsure)
            store(rows, 0, positions(table, omega, here))
            found, level = first, whole
            for i in range(WIDTH):
                done = lane(here, i) < goal.lowest * omega**2 and (solve or lane(trusted, i) > 0)
                if done or not lane(trusted, i):
                    break
                found, level = found + 1, level + lane(power, i)
                rest = max(tail[int(rows[i])] * usual, lane(power, i))
                rest = max(rest, skimming * (lane(here, i) > fine.base.real))
                done = rest < goal.tolerance**2 * level or found == goal.most
                if done:
                    break
            if done or found == first + WIDTH:
                first, whole, above, solve = found, level, lane(here, WIDTH - 1), not guessing
                decay += total(power * rate) * receivers
                failed = not (done or found + WIDTH <= room) or math.isnan(level)
            else:
                failed, solve = solve, True
        clash = found
        if solved:
            gaps = all_gaps(x, max(found, 2))
            clash = 0
            while clash < found and gaps[clash] > 0.5 * doubt[clash] + 8 * RESOLUTION * top:
                clash += 1
        if clash == found:
            break
        forget(atlas)
    return Modes(clash, clash == found and not failed, gammas, shape, slope, level)
