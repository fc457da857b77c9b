"""What ray theory says before any mode is solved: where the modes lie, and which ones die.

Both are tabulated once an ocean against s, the vertical slowness in the slowest medium. A
horizontal wavenumber is then x = ω² (top − s²).
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.lanemath import larger
from seaduct.acoustics.simd import Lanes, lane, root, spread
from seaduct.acoustics.waveguide.column import (
    BOTTOM,
    DENSITY,
    END_LOSS,
    END_SPEED,
    LOSS,
    SPEED,
    TOP,
    Column,
)

_POINTS = 128
_SHARED = 0.15  # the span, in log frequency, that one bound on the leftover modes serves


class Survey(NamedTuple):
    """Tables over `slowness`, which runs from grazing to a little past vertical."""

    top: float  # the largest 1/c²
    soft: float  # above this x/ω², a half-space slower than all else reflects like the surface
    slowness: Floats
    delay: Floats  # ∫ vertical slowness dz through water and layers
    shift: Floats  # mode m has ω · delay + shift = mπ
    water_delay: Floats
    cycle: Floats  # range of one trip down and up; infinite if a duct can hold the ray
    scatter: Floats  # what the water's own gradients and steps reflect
    echo: Floats  # (slowness, interface): the modulus of its reflection coefficient
    fade: Floats  # (slowness, layer): ∫ |Im vertical slowness| dz, down to where the ray turns
    ramp: Floats  # (slowness, layer): what its gradient reflects if it is thin; 1 if the ray turns
    transit: Floats  # (slowness, layer): its share of `delay`
    run: Floats  # (slowness, layer): its share of `cycle`


@hot
def _vertical(speed: float, loss: float, p2: float) -> complex:
    return cmath.sqrt(1 / (speed * complex(1, loss + 1e-15)) ** 2 - p2)


@hot
def _crossing(row: Floats, p2: float) -> tuple[float, float]:
    """∫ q dz and ∫ dz / q over the part of a segment where the vertical slowness q is real."""
    a, b = 1 / row[SPEED] ** 2 - p2, 1 / row[END_SPEED] ** 2 - p2
    if max(a, b) <= 0:
        return 0.0, 0.0
    h = row[BOTTOM] - row[TOP]
    if min(a, b) < 0:
        h *= max(a, b) / abs(a - b)
    a, b = math.sqrt(max(a, 0.0)), math.sqrt(max(b, 0.0))
    return 2 / 3 * h * (a * a + a * b + b * b) / (a + b), 2 * h / (a + b)


@hot
def _reflection(above: complex, density: float, below: complex, density_below: float) -> float:
    a, b = above * density_below, below * density
    return abs(a - b) / abs(a + b)


@kernel
def survey(column: Column) -> Survey:
    """The tables for one ocean."""
    rows, water = column.segments, column.water
    top = 0.0
    layer = np.zeros(len(rows), np.int64)  # segments with no step between them share a number
    for i in range(len(rows)):
        top = max(top, 1 / min(rows[i, SPEED], rows[i, END_SPEED]) ** 2)
        if i > water:
            step = abs(rows[i, SPEED] - rows[i - 1, END_SPEED]) > 1e-6
            layer[i] = layer[i - 1] + (step or rows[i, DENSITY] != rows[i - 1, DENSITY])
    layers = layer[len(rows) - 1] + 1 if len(rows) > water else 0
    base, contrast = column.base_speed.real**-2, (rows[-1, DENSITY] / column.base_density) ** 2
    soft = math.inf
    if base > top and contrast < 1:
        soft = (rows[-1, END_SPEED] ** -2 - contrast * base) / (1 - contrast)
    lines, tables = np.zeros((6, _POINTS)), np.zeros((5, _POINTS, layers + 1))
    result = Survey(
        top, soft, lines[0], lines[1], lines[2], lines[3], lines[4], lines[5],
        tables[0], tables[1], tables[2], tables[3], tables[4],
    )  # fmt: skip
    base_loss = column.base_speed.imag / column.base_speed.real
    lowest = math.inf
    for omega in column.omega:
        lowest = min(lowest, omega)
    for n in range(_POINTS):
        result.slowness[n] = math.sqrt(top) * (n / (_POINTS - 3)) ** 2
        p2 = top - result.slowness[n] ** 2
        cycle, ducted, before = 0.0, False, 0.0
        for i in range(water):
            delay, spent = _crossing(rows[i], p2)
            result.water_delay[n] += delay
            cycle += 2 * math.sqrt(max(p2, 0.0)) * spent
            q0 = math.sqrt(max(rows[i, SPEED] ** -2 - p2, 0.0))
            q1 = math.sqrt(max(rows[i, END_SPEED] ** -2 - p2, 0.0))
            ducted |= (q1 == 0 and cycle > 0) or (q0 == 0 and before > 0)
            if q0 > 0 and q1 > 0:
                result.scatter[n] += abs(q0 - q1) / (q0 + q1) / max(1.0, lowest * delay)
                result.scatter[n] += abs(q0 - before) / (q0 + before) * (i > 0)
            before = q1
        result.delay[n] = result.water_delay[n]
        result.cycle[n] = math.inf if ducted or cycle == 0 else cycle
        above, density = _vertical(rows[water - 1, END_SPEED], 0.0, p2), 1.0
        turned = False
        for i in range(water, len(rows) + 1):
            last = i == len(rows)
            at = layers if last else layer[i]
            if last:
                start = _vertical(column.base_speed.real, base_loss, p2)
                result.echo[n, at] = _reflection(above, density, start, column.base_density)
                break
            start = _vertical(rows[i, SPEED], rows[i, LOSS], p2)
            if i == water or layer[i] != layer[i - 1]:
                result.echo[n, at] = _reflection(above, density, start, rows[i, DENSITY])
                turned = False
            above, density = _vertical(rows[i, END_SPEED], rows[i, END_LOSS], p2), rows[i, DENSITY]
            delay, spent = _crossing(rows[i], p2)
            result.delay[n] += delay
            result.transit[n, at] += delay
            result.run[n, at] += 2 * math.sqrt(max(p2, 0.0)) * spent
            result.cycle[n] += 2 * math.sqrt(max(p2, 0.0)) * spent
            if start.real > -start.imag and above.real <= -above.imag and not turned:
                turned = True
                result.ramp[n, at] = 1
                result.fade[n, at] += spent * min(rows[i, LOSS], rows[i, END_LOSS]) * p2
            elif not turned:
                h = rows[i, BOTTOM] - rows[i, TOP]
                result.fade[n, at] -= h * (start.imag + above.imag) / 2
                result.ramp[n, at] += _reflection(start, 1.0, above, 1.0)

        # A quarter of π at each turning point, and the phase of a bounce at the lowest interface.
        result.shift[n] = math.pi / 4 * (p2 * rows[0, SPEED] ** 2 > 1)
        below = _vertical(column.base_speed.real, base_loss, p2), column.base_density
        for i in range(len(rows) - 1, -1, -1):
            q2 = 1 / rows[i, END_SPEED] ** 2 - p2
            if q2 > 0:
                impedance = below[1] * math.sqrt(q2) / rows[i, DENSITY]
                result.shift[n] += math.atan2(impedance, 1e-14 - below[0].imag + (p2 > soft))
                break
            if 1 / rows[i, SPEED] ** 2 > p2:
                result.shift[n] += math.pi / 4
                break
            below = _vertical(rows[i, SPEED], rows[i, LOSS], p2), rows[i, DENSITY]
    return result


@kernel
def phase(table: Survey, omega: float, x: float) -> float:
    """The mode number, counted from 1, that ray theory gives to x."""
    s = math.sqrt(max(table.top - x / omega**2, 0.0))
    n = min(position(table, omega, x), _POINTS - 2)
    part = (s - table.slowness[n]) / (table.slowness[n + 1] - table.slowness[n])
    low = omega * table.delay[n] + table.shift[n]
    high = omega * table.delay[n + 1] + table.shift[n + 1]
    return float(low + part * (high - low)) / math.pi


@hot
def position(table: Survey, omega: float, x: float) -> int:
    """The last row of the tables that is no steeper than x."""
    return int(lane(positions(table, omega, spread(x)), 0))


@inline
def positions(table: Survey, omega: float, x: Lanes) -> Lanes:
    """`position` in each lane, before it is rounded down."""
    row = root(root(larger(1.0 - x * (1 / (omega**2 * table.top)), 0.0))) * (_POINTS - 3)
    return -larger(-row, 1.0 - _POINTS)


@hot
def guess(table: Survey, omega: float, number: float, row: int) -> tuple[float, int]:
    """The x that ray theory gives to a mode number, and the row from which to seek the next."""
    target = number * math.pi
    while row < _POINTS - 2 and omega * table.delay[row + 1] + table.shift[row + 1] < target:
        row += 1
    low = omega * table.delay[row] + table.shift[row]
    high = omega * table.delay[row + 1] + table.shift[row + 1]
    part = max(target - low, 0.0) / max(high - low, omega * table.delay[row + 1] * 1e-3 + 1e-300)
    s = table.slowness[row] + part * (table.slowness[row + 1] - table.slowness[row])
    return float(omega**2 * (table.top - s * s)), row


@hot
def _echoes(table: Survey, omega: float, n: int, decay: float) -> float:
    """A bound on what the seabed returns at row n, with its echoes taken to add in phase.

    Each is raised by exp(`decay` · the range that it spends in the layers).
    """
    bound = table.echo[n, table.echo.shape[1] - 1]
    for at in range(table.echo.shape[1] - 2, -1, -1):
        ramp = table.ramp[n, at]
        bound = bound + ramp / max(1.0, omega * table.transit[n, at]) if ramp < 1 else 1.0
        back = bound if decay else min(bound, 1.0)
        back *= math.exp(decay * table.run[n, at] - 2 * omega * table.fade[n, at])
        echo = table.echo[n, at]
        bound = (echo + back) / (1 - echo * back) if echo * back < 1 else math.inf
    return float(bound + table.scatter[n])


@hot
def _least_decay(table: Survey, omega: float, n: int) -> float:
    """A lower bound on what the seabed takes from sound at row n, in nepers per metre of range.

    No resonance can beat it. Sound fades at least as fast as any rate at which a cycle, made good
    for that rate along the path of each echo, still returns less than it sent.
    """
    if table.cycle[n] == math.inf:
        return 0.0
    water = table.cycle[n]
    for run in table.run[n]:
        water -= run
    lost = -math.log(min(max(_echoes(table, omega, n, 0.0), 1e-6), 1.0))
    decay = lost / table.cycle[n]
    while 0 < 1.5 * decay * water < lost:
        if not _echoes(table, omega, n, 1.5 * decay) * math.exp(1.5 * decay * water) < 1:
            break
        decay *= 1.5
    return float(decay)


@kernel
def leftover(table: Survey, omega: float, near: float) -> Floats:
    """For each row, a bound on Σ exp(−2αr) / k over all steeper modes, at a range of `near`."""
    result = np.zeros(_POINTS)
    steeper = 0.0
    for n in range(_POINTS - 4, -1, -1):
        alive = math.exp(-2 * near * _least_decay(table, omega, n))
        modes = (table.water_delay[n + 1] - table.water_delay[n]) / math.pi
        p = math.sqrt(table.top - table.slowness[n] ** 2)
        result[n] = result[n + 1] + max(alive, steeper) * modes / p
        steeper = alive
    return result


@kernel
def leftovers(column: Column, table: Survey, near: float) -> tuple[Floats, Indices]:
    """Rows of `leftover`, and the row that serves each frequency.

    Only layers make it depend on frequency. They take more of higher ones, so the bound of a
    frequency that is a little lower still holds.
    """
    lowest, rows = math.inf, np.zeros(column.omega.size, np.intp)
    for omega in column.omega:
        lowest = min(lowest, omega)
    count = 1
    for f in range(rows.size if column.water < len(column.segments) else 0):
        rows[f] = int(math.log(column.omega[f] / lowest) / _SHARED)
        count = max(count, rows[f] + 1)
    tails, made = np.empty((count, _POINTS)), np.zeros(count, np.bool_)
    for row in rows:
        if not made[row]:
            made[row], tail = True, leftover(table, lowest * math.exp(row * _SHARED), near)
            for n in range(_POINTS):
                tails[row, n] = tail[n]
    return tails, rows


@kernel
def typical(column: Column, f: int, near: float) -> float:
    """|ψ(source) ψ(receiver)|² of an ordinary mode, after the water's absorption over `near`."""
    weakest = math.inf
    for absorption in column.absorption[f]:
        weakest = min(weakest, absorption)
    return float(math.exp(-2 * near * weakest) / column.segments[column.water - 1, BOTTOM] ** 2)


@hot
def lateral(column: Column, table: Survey, f: int, near: float) -> float:
    """A bound on the wave that runs along the half-space, in the units of `typical` · `leftover`.

    It is strongest when a mode is at cut-off, and is then no more than that mode, or a free wave.
    """
    if not 1e-6 < column.base_density < 1e6:
        return 0.0
    k = column.omega[f] / column.base_speed
    fade = 0.0
    for layer in table.fade[position(table, column.omega[f], k.real**2)]:
        fade += layer
    loss = math.exp(2 * k.imag * near - 4 * column.omega[f] * fade)
    free = min(column.base_density, 3.0) ** 2 / (near + 1e-300)
    return float(loss * min(free, 4 / (abs(k) * column.segments[column.water - 1, BOTTOM] ** 2)))


@kernel
def steepest(column: Column, table: Survey, f: int, near: float, faint: float) -> float:
    """The wavenumber below which all that is left at `near` is under `faint`, in those units."""
    return last_heard(column, table, leftover(table, column.omega[f], near), f, near, faint)


@kernel
def last_heard(
    column: Column, table: Survey, tail: Floats, f: int, near: float, faint: float
) -> float:
    """`steepest`, given `leftover` as `tail`."""
    omega, usual = float(column.omega[f]), typical(column, f, near)
    row = 0
    while tail[row] * usual > faint:
        row += 1
    k = omega * math.sqrt(max(table.top - table.slowness[row] ** 2, 0.0))
    if lateral(column, table, f, near) > faint:
        return min(k, (omega / column.base_speed).real)
    return k
