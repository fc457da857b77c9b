"""The field at the many close ranges of a moving source, from the solver's at a few.

At one frequency the field is a sum of waves exp(−ikr), whose slownesses k / ω lie between the
seabed's and the water's. With their middle taken out it changes slowly with range, so a Chebyshev
series follows it. A band whose series doesn't die away is solved at every range instead.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats

Spectra = NDArray[np.complex64]
Solver = Callable[[Floats, Floats], Complexes]
"""From frequencies and ranges to G(frequency, range, element)."""

_BAND = 100  # frequencies that are solved together, which keeps the solver's arrays small
_SPARE = 8  # terms beyond the radians by which the fastest wave turns over half the ranges
_TAIL = 0.005  # the most that the last two terms may be of the whole, as RMS


def turned(cycles: Floats) -> Spectra:
    """exp(2πi · cycles), in single precision."""
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.asarray(np.cos(angle) + 1j * np.sin(angle))


def swept(
    solve: Solver, frequency: Floats, ranges: Floats, slowness: float, spread: float
) -> Spectra:
    """G exp(2πi f r · `slowness`), as (range, element, frequency).

    The waves that matter should lie within `spread` of `slowness`, both in s/m.
    """
    middle, half = (ranges.max() + ranges.min()) / 2, max(np.ptp(ranges) / 2, 1e-3)

    def flattened(band: Floats, at: Floats) -> Spectra:
        field = solve(band, at).astype(np.complex64).transpose(1, 2, 0)
        return np.multiply(field, turned(np.outer(at * slowness, band))[:, None], order="C")

    def interpolated(band: Floats) -> Spectra:
        count = math.ceil(2 * np.pi * band.max() * spread * half) + _SPARE
        while 2 * count < ranges.size:
            nodes = chebpts1(count)
            values = flattened(band, middle + half * nodes)
            to_terms = np.linalg.inv(chebvander(nodes, count - 1)).astype(np.float32)
            terms = to_terms @ values.reshape(count, -1).view(np.float32)
            if np.linalg.norm(terms[-2:]) <= _TAIL * np.linalg.norm(terms):
                basis = chebvander((ranges - middle) / half, count - 1).astype(np.float32)
                return (basis @ terms).view(np.complex64).reshape(-1, *values.shape[1:])
            count *= 2
        return flattened(band, ranges)

    bands = np.array_split(frequency, math.ceil(frequency.size / _BAND))
    return np.concatenate(list(map(interpolated, bands)), axis=2)
