"""Features of array spectra that don't depend on the source: SCM and GCC-PHAT.

A sample's features are the diagonal and upper triangle of one matrix a frequency, flattened from
(frequency, pair of elements, real or imaginary part), with the pairs in the order of `pairs`.
Sixteen elements at 81 frequencies give 81 × 136 × 2 = 22,032 values.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Indices, Singles
from seaduct.acoustics.jit import hot, kernel
from seaduct.learn.features_simd import power, triangle

MAX_ELEMENTS = 256
MAX_FEATURES = 50_000_000
_MOST_UNROLLED = 64  # elements; code for more would take minutes to compile
_PLAIN_SCALE = 1e-30, 1e30  # of 1 / power: beyond these, squares are unsafe in single precision


def pairs(elements: int) -> tuple[Indices, Indices]:
    """The elements j ≤ k of each pair: (0, 0), (0, 1), (1, 1), (0, 2), (1, 2) and so on."""
    second, first = np.tril_indices(elements)
    return first, second


def feature_count(frequencies: int, elements: int) -> int:
    """How many values `scm` and `gcc` give for each sample."""
    count = frequencies * elements * (elements + 1)
    if count > MAX_FEATURES or elements > MAX_ELEMENTS:
        raise UnsupportedError(
            f"{elements:,} elements at {frequencies:,} frequencies make {count:,} features a "
            f"sample, and the limits are {MAX_ELEMENTS} elements and {MAX_FEATURES:,} features"
        )
    return count


def scm(pressure: ArrayLike, out: Singles | None = None) -> Singles:
    """The normalised sample covariance matrix, Cⱼₖ = Σ pⱼ pₖ* / Σ ‖p‖², summed over snapshots.

    `pressure` is (sample, snapshot, frequency, element), and the result float32 (sample, feature),
    written to `out` if that is given. A dead element, or a silent frequency, gives zeros.
    """
    return _features(pressure, out, False)


def gcc(pressure: ArrayLike, out: Singles | None = None) -> Singles:
    """The generalised cross-correlation with the phase transform, Cⱼₖ / |Cⱼₖ|; see `scm`."""
    return _features(pressure, out, True)


FEATURES = {"scm": scm, "gcc": gcc}


def _features(pressure: ArrayLike, out: Singles | None, phase_only: bool) -> Singles:
    spectra = np.ascontiguousarray(pressure, np.complex64)
    if spectra.ndim != 4 or 0 in spectra.shape[1:]:
        raise InputError(
            f"pressure must be (sample, snapshot, frequency, element), not of shape {spectra.shape}"
        )
    samples, _, frequencies, elements = spectra.shape
    shape = samples, feature_count(frequencies, elements)
    if out is None:
        out = np.empty(shape, np.float32)
    elif out.shape != shape or out.dtype != np.float32 or not out.flags.carray:
        raise InputError(f"out must be a writable, contiguous float32 array of shape {shape}")
    parts = spectra.view(np.float32)
    parts.flags.writeable = False  # or read-only and writable arrays would each be compiled for
    unrolled = (0,) * (elements if elements <= _MOST_UNROLLED else 1)
    if (bad := _fill(parts, out, unrolled, phase_only)) >= 0:
        raise InputError(f"pressure isn't finite in sample {bad}; set a dead element to zero")
    return out


@kernel
def _fill(parts: Singles, out: Singles, elements: tuple[int, ...], phase_only: bool) -> int:
    """Fill `out`, and return −1 or else the first sample that isn't finite."""
    samples, snapshots, frequencies, width = parts.shape
    size = out.shape[1] // frequencies
    unit, term = np.empty(width, np.float32), np.empty(size, np.float32)
    single = snapshots == 1 and width == 2 * len(elements)
    scales = np.empty(frequencies, np.float32)
    for sample in range(samples):
        first, plain = sample * frequencies, single
        for f in range(frequencies):  # apart, or each matrix would wait for its division
            scales[f] = np.float32(1) / power(parts, (first + f) * width, elements)
            plain &= (scales[f] > _PLAIN_SCALE[0]) & (scales[f] < _PLAIN_SCALE[1])
        if plain:
            for f in range(frequencies):
                triangle(parts, (first + f) * width, scales[f], out, (first + f) * size, elements)
        else:
            for f in range(frequencies):
                if not _average(parts, sample, f, out, unit, term, elements):
                    return sample
        if phase_only:
            _keep_phase(out[sample])
    return -1


@hot
def _average(
    parts: Singles,
    sample: int,
    f: int,
    out: Singles,
    unit: Singles,
    term: Singles,
    elements: tuple[int, ...],
) -> bool:
    """One frequency's matrix, for any snapshots at any level. False if they aren't finite."""
    heard, matrix = parts[sample], out[sample][f * term.size : (f + 1) * term.size]
    total = 1e-300
    for snapshot in range(len(heard)):
        for at in range(unit.size):
            total += np.float64(heard[snapshot, f, at]) ** 2
    scale = 1 / math.sqrt(total)
    for snapshot in range(len(heard)):
        for at in range(unit.size):
            unit[at] = scale * heard[snapshot, f, at]
        if unit.size == 2 * len(elements):
            triangle(unit, 0, np.float32(1), term, 0, elements)
        else:
            _long_triangle(unit, term)
        for at in range(term.size):
            matrix[at] = matrix[at] + term[at] if snapshot else term[at]
    return math.isfinite(total)


@hot
def _long_triangle(unit: Singles, term: Singles) -> None:
    """As `triangle`, for an array too long to unroll."""
    for k in range(unit.size // 2):
        real, imag, column = unit[2 * k], unit[2 * k + 1], term[k * (k + 1) :]
        for j in range(k + 1):
            column[2 * j] = unit[2 * j] * real + unit[2 * j + 1] * imag
            column[2 * j + 1] = unit[2 * j + 1] * real - unit[2 * j] * imag


@hot
def _keep_phase(values: Singles) -> None:
    for at in range(values.size // 2):
        real, imag = values[2 * at], values[2 * at + 1]
        scale = np.float32(1) / np.sqrt(real * real + imag * imag + np.float32(1e-37))
        values[2 * at], values[2 * at + 1] = real * scale, imag * scale
