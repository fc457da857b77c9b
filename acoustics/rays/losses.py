"""What the boundaries and the water take from a ray, read from tables over angle and depth."""

import cmath
import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.reflection import reflection_table
from seaduct.acoustics.rays.tracing import first_from
from seaduct.acoustics.seawater import water_attenuation

# Rows of a grazing angle's sine and the greatest size of reflection there; the coefficient and its
# logarithm (angle, frequency); the attenuation in Np/m (depth, frequency) at even steps from the
# surface; and the depth of the last step.
Losses = tuple[Floats, Complexes, Complexes, Floats, float]


def loss_tables(ocean: Ocean, frequency: Floats, speed: float, bottom: float) -> Losses:
    """The tables for water down to `bottom`, with reflection under water of `speed`."""
    sines, table = reflection_table(ocean, speed, frequency)
    size = np.abs(table)
    logarithm = np.log(size + 1e-30) + 1j * np.unwrap(np.angle(table), axis=0)
    attenuation = water_attenuation(ocean, frequency, np.linspace(0, bottom, 33)).T.copy()
    return np.column_stack([sines, size.max(axis=1)]), table, logarithm, attenuation, bottom


@inline
def _cell(angles: Floats, sine: float, cell: int) -> tuple[int, float]:
    """The table's row below `sine`, tried first next to `cell`, and how far past it `sine` is."""
    cell += int(sine > angles[cell + 1, 0]) - int(sine < angles[cell, 0])
    cell = min(max(cell, 0), len(angles) - 2)
    if not angles[cell, 0] <= sine <= angles[cell + 1, 0]:
        cell = min(max(first_from(angles, sine) - 1, 0), len(angles) - 2)
    return cell, (sine - angles[cell, 0]) / (angles[cell + 1, 0] - angles[cell, 0])


@hot
def _bounces(hits: Floats, side: float, angles: Floats, table: Complexes, out: Complexes) -> None:
    """Fill `out` with the logarithm of the product of R over `hits`.

    Where the water at a bounce isn't the table's, R = (contrast + R₀) / (1 + contrast R₀).
    """
    for f in range(len(out)):
        out[f] = 1
    cell = 0
    for hit in range(len(hits)):
        cell, part = _cell(angles, hits[hit, 0] + side * (hits[hit, 2] - hits[hit, 0]), cell)
        contrast = hits[hit, 1] + side * (hits[hit, 3] - hits[hit, 1])
        for f in range(len(out)):
            tabled = table[cell, f] + part * (table[cell + 1, f] - table[cell, f])
            under = 1 + contrast * tabled
            scale = 1 / (under.real**2 + under.imag**2 + 1e-300)
            out[f] *= (contrast + tabled) * under.conjugate() * scale
    for f in range(len(out)):
        out[f] = cmath.log(out[f] + 1e-100)


@inline
def boundary_exponent(
    found: Floats, k: int, hits: Floats, losses: Losses, cell: int, out: Complexes
) -> int:
    """Fill `out` with the logarithm of the factor that ray `k` gathers: −1 at the surface, i at a
    caustic and R at the seabed. Returns a `cell` to pass for the next ray."""
    angles, table, logarithm = losses[0], losses[1], losses[2]
    first, bottoms = int(found[k, row.FIRST_HIT]), found[k, row.BOTTOMS]
    if first < 0:
        cell, part = _cell(angles, found[k, row.GRAZING], cell)
        for f in range(len(out)):
            low, rise = logarithm[cell, f], logarithm[cell + 1, f] - logarithm[cell, f]
            size, phase = low.real + part * rise.real, low.imag + part * rise.imag
            out[f] = complex(bottoms * size, bottoms * phase)
    else:
        _bounces(hits[first : first + int(bottoms)], found[k, row.GRAZING], angles, table, out)
    for f in range(len(out)):
        out[f] += complex(0, math.pi * (found[k, row.SURFACES] + 0.5 * found[k, row.CAUSTICS]))
    return cell


@inline
def absorbing_layer(found: Floats, k: int, losses: Losses) -> tuple[int, float]:
    """The row of attenuation above the mean depth of ray `k`, and how far past it that depth is."""
    steps = len(losses[3]) - 1
    place = found[k, row.MEAN_DEPTH] / losses[4] * steps
    layer = min(max(int(place), 0), steps - 1)
    return layer, place - layer
