"""The discrete Fourier sum of a window of sound, at any frequencies."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Complexes, Floats, Singles

_PIECE, _RUN = 128, 256  # frames in a piece of the direct sum, and pieces in a run
_TABLE = 4_000_000  # the most values in a table of that sum
_ROUNDING = 1e-7  # as little as float32 can show


def _period(frequency: Floats, rate: int, most: int) -> int | None:
    """The frames after which every frequency has made whole turns, if that is at most `most`."""
    period = 1
    for value in frequency.tolist():
        turns = Fraction(value / rate).limit_denominator(most)
        period = math.lcm(period, turns.denominator)
        if period > most or not math.isclose(turns, value / rate, rel_tol=1e-13):
            return None
    return period


class FourierSum:
    """X(f) = Σ x[n] exp(−2πi f n / rate) over `frames` frames: `rfft`'s sum, sign and scale.

    Frequencies that share a short period, as a grid of 10 Hz does in 0.1 s, need only the FFT of
    the window folded onto that period. Any others are summed directly. Neither way interpolates.
    """

    def __init__(self, frequency: Floats, rate: int, frames: int) -> None:
        self._turns = frequency / rate
        self._period = _period(frequency, rate, frames)
        self._piece = int(np.clip(_TABLE // (2 * frequency.size), 16, _PIECE))

    def __call__(self, samples: Singles) -> NDArray[np.complex64]:
        """From (frame, channel) to (frequency, channel)."""
        if self._period is None:
            return self._direct(samples)
        from scipy.fft import rfft

        whole = len(samples) - len(samples) % self._period
        folded = samples[:whole].reshape(-1, self._period, samples.shape[1]).sum(axis=0)
        folded[: len(samples) - whole] += samples[whole:]
        return np.asarray(rfft(folded, axis=0)[np.rint(self._turns * self._period).astype(int)])

    def _phases(self, frames: ArrayLike) -> Complexes:
        return np.exp(-2j * np.pi * np.outer(np.asarray(frames), self._turns))

    @cached_property
    def _tables(self) -> tuple[Singles, Singles, Complexes]:
        """The basis of a piece's sinusoids, what takes a run of pieces from it to the sums, and
        the phase from one run to the next."""
        waves = self._phases(np.arange(self._piece))
        vectors, sizes, _ = np.linalg.svd(waves.view(float), full_matrices=False)
        basis = vectors[:, sizes > _ROUNDING * sizes[0]].T
        pieces = np.clip(_TABLE // (2 * len(basis) * self._turns.size), 1, _RUN)
        weights = self._phases(self._piece * np.arange(pieces))[:, None] * (basis @ waves)
        weights = weights.astype(np.complex64, order="C").reshape(-1, self._turns.size)
        onward = self._phases(self._piece * pieces)
        return np.ascontiguousarray(basis, np.float32), weights.view(np.float32), onward

    def _direct(self, samples: Singles) -> NDArray[np.complex64]:
        """Over a short piece, a band's sinusoids span few dimensions, so project on those first."""
        (basis, weights, onward), channels = self._tables, samples.shape[1]
        whole = len(samples) - len(samples) % self._piece
        parts = np.empty((whole // self._piece + 1, len(basis), channels), np.float32)
        np.matmul(basis, samples[:whole].reshape(-1, self._piece, channels), parts[:-1])
        parts[-1] = basis[:, : len(samples) - whole] @ samples[whole:]
        rows, total = parts.reshape(-1, channels), np.zeros((channels, self._turns.size), complex)
        for first in reversed(range(0, len(rows), len(weights))):  # Horner's rule over the runs
            run = rows[first : first + len(weights)]
            total *= onward
            total += (run.T @ weights[: len(run)]).view(np.complex64)
        return total.T.astype(np.complex64)
