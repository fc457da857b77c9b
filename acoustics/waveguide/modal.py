"""The field of a level ocean as a sum of modes: G = −iπ Σ ψₘ(source) ψₘ(z) H₀⁽²⁾(kₘ r)."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Mask
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.lanemath import travel_root
from seaduct.acoustics.simd import WIDTH, load, store, where
from seaduct.acoustics.waveguide.atlas import Atlas, atlas
from seaduct.acoustics.waveguide.column import Column, Stops
from seaduct.acoustics.waveguide.mesh import mesh
from seaduct.acoustics.waveguide.roots import ALL, Goal, find, most_modes
from seaduct.acoustics.waveguide.series import FAR_FIELD, add_waves
from seaduct.acoustics.waveguide.spectrum import BRANCH_ROOM, branch_line
from seaduct.acoustics.waveguide.survey import Survey, lateral, leftovers

TOLERANCE = 2e-3


@kernel
def _one_frequency(
    column: Column,
    table: Survey,
    tail: Floats,
    f: int,
    stops: Stops,
    goal: Goal,
    known: Atlas,
    ranges: Floats,
    offset: Floats,
    out: Complexes,
) -> float:
    """Add the field to `out`. Returns what `add_waves` does, or −1 if modes can't give it."""
    modes = find(column, table, tail, f, stops, goal, False, known)
    count = modes.found
    if not modes.complete:
        return -1.0
    base = column.omega[f] / column.base_speed
    skims = lateral(column, table, f, goal.near) > goal.tolerance**2 * modes.level
    room = count + WIDTH + BRANCH_ROOM * skims
    k, amplitude = np.empty(room, np.complex128), np.empty((offset.size, room), np.complex128)
    for m in range(0, count, WIDTH):
        gamma = load(modes.gamma, m)
        store(k, m, travel_root(gamma * gamma + base * base))
        # A root that has crossed the branch line is no longer a pole of the field.
        source = where(gamma.real + gamma.imag > 0.0, load(modes.shape, m) * (-1j * math.pi), 0.0)
        for z in range(offset.size):
            shape = load(modes.shape, (z + 1) * modes.shape.shape[1] + m)
            store(amplitude, z * room + m, source * shape)
    least = abs(base) if skims else math.inf
    for m in range(max(count - 3, 0), count):
        least = min(least, abs(k[m]))
    if least * goal.near < FAR_FIELD:
        return -1.0
    if skims:
        slowest = column.omega[f] * math.sqrt(table.top)
        grid = mesh(
            column,
            f,
            stops,
            goal.tolerance * slowest / goal.far,
            max(slowest, abs(base)),
            1.0,
            False,
        )
        extra = branch_line(
            grid, goal.near, goal.far, goal.tolerance, modes.level, count, k, amplitude
        )
        if extra < 0:
            return -1.0
        count += extra
    return add_waves(k, amplitude, count, ranges, offset, goal.tolerance / 4, out)


@kernel
def modal_field(
    column: Column, table: Survey, stops: Stops, ranges: Floats, offset: Floats, out: Complexes
) -> Mask:
    """Fill `out` (frequency, range, depth), and return the frequencies that failed.

    Where the modes cancel, as in a shadow or a null, the frequency is done again more finely.
    """
    near, far = ranges[0], ranges[-1]
    failed = np.empty(column.omega.size, np.bool_)
    tails, rows = leftovers(column, table, near)
    most = most_modes(table, column.omega.max(), 0.0)
    known = atlas(column.omega.size, most, stops.depth.size, TOLERANCE)
    for f in known.order:
        tail, tolerance = tails[rows[f]], TOLERANCE
        while True:
            for r in range(ranges.size):
                for z in range(offset.size):
                    out[f, r, z] = 0
            goal = Goal(near, far, -math.inf, tolerance, 1.0, ALL)
            coherence = _one_frequency(
                column, table, tail, f, stops, goal, known, ranges, offset, out[f]
            )
            failed[f] = not coherence > 0
            if failed[f] or tolerance < 3 * TOLERANCE * coherence or tolerance < 2e-8:
                break
            tolerance = max(TOLERANCE * coherence, 1e-8)
    return failed
