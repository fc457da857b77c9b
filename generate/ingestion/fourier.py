"""The discrete Fourier sum of a window of sound, at any frequencies."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.generate.audio.wave import Samples

_PIECE = 512  # frames in a piece of the direct sum, whose table then stays in the cache
_TABLE = 4_000_000  # values in that table, and in the partial sums of one pass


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

    def __call__(self, samples: Samples) -> NDArray[np.complex64]:
        """From (frame, channel) to (frequency, channel)."""
        if self._period is None:
            return self._direct(samples)
        from scipy.fft import rfft

        whole = len(samples) - len(samples) % self._period
        folded = samples[:whole].reshape(-1, self._period, samples.shape[1]).sum(axis=0)
        folded[: len(samples) - whole] += samples[whole:]
        return np.asarray(rfft(folded, axis=0)[np.rint(self._turns * self._period).astype(int)])

    def _phases(self, frames: NDArray[np.integer]) -> NDArray[np.complex64]:
        return np.exp(-2j * np.pi * np.outer(frames, self._turns)).astype(np.complex64)

    @cached_property
    def _table(self) -> Samples:
        return self._phases(np.arange(self._piece)).view(np.float32)

    def _direct(self, samples: Samples) -> NDArray[np.complex64]:
        """Sum each piece from its own start, in one matrix product, then turn it into place."""
        piece, channels = self._piece, samples.shape[1]
        total = np.zeros((self._turns.size, channels), np.complex128)
        reach = piece * max(_TABLE // (2 * total.size), 1)
        for first in range(0, len(samples), reach):
            part = samples[first : first + reach]
            whole, rest = divmod(len(part), piece)
            rows = np.zeros((whole + bool(rest), channels, piece), np.float32)
            rows[:whole] = part[: whole * piece].reshape(whole, piece, channels).swapaxes(1, 2)
            rows[whole:, :, :rest] = part[whole * piece :].T
            sums = (rows.reshape(-1, piece) @ self._table).view(np.complex64)
            sums = sums.reshape(len(rows), channels, -1)
            sums *= self._phases(first + piece * np.arange(len(rows)))[:, None]
            total += sums.sum(axis=0).T
        return total.astype(np.complex64)
