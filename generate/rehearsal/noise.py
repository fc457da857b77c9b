"""Endless Gaussian noise of a given spectrum, any stretch of which can be had alone."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Singles
from seaduct.scenarios.streams import generator


class Noise:
    """Independent frames under a sine window, half overlapped, so that the power is steady.

    `density(frequency)` is the one-sided power spectral density. `mixing(frequency)` gives matrices
    (frequency, channel, channel) that correlate the channels; without it they are independent.
    """

    def __init__(
        self,
        seed: int,
        name: str,
        rate: float,
        hop: int,
        density: Callable[[Floats], Floats],
        channels: int = 1,
        mixing: Callable[[Floats], Complexes] | None = None,
    ) -> None:
        self.seed, self.name, self.hop, self.channels = seed, name, hop, channels
        frequency = np.arange(hop + 1.0) * (rate / (2 * hop))
        power = density(frequency[1:-1])
        self._bins = 1 + np.flatnonzero(power)
        self._size = np.sqrt(power[self._bins - 1] * rate * hop / 2).astype(np.float32)
        self._mixing = mixing(frequency[self._bins]) if mixing else None
        self._window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)
        self._frame = lru_cache(4)(self._make)

    def _make(self, index: int) -> Singles:
        from scipy.fft import irfft

        shape = self.channels, self._bins.size, 2
        parts = generator(self.seed, self.name, index).standard_normal(shape, np.float32)
        drawn = parts.view(np.complex64)[..., 0] * self._size
        if self._mixing is not None:
            drawn = np.einsum("fij,jf->if", self._mixing, drawn)
        spectrum = np.zeros((self.channels, self.hop + 1), np.complex64)
        spectrum[:, self._bins] = drawn
        return np.asarray(irfft(spectrum) * self._window, np.float32)

    def __call__(self, start: int, count: int) -> Singles:
        """`count` samples from index `start`, which may be negative, as (channel, sample)."""
        first, skip = divmod(start, self.hop)
        halves = [
            self._frame(index - 1)[:, self.hop :] + self._frame(index)[:, : self.hop]
            for index in range(first, (start + count - 1) // self.hop + 1)
        ]
        return np.concatenate(halves, axis=1)[:, skip : skip + count]


def wander(rng: np.random.Generator, seconds: Floats, period: float) -> Floats:
    """A smooth random curve of unit RMS over `seconds`, which swings in about `period`."""
    waves = 12
    turns = rng.uniform(0.3, 1.7, waves) / period, rng.random(waves)
    total = sum(np.cos(2 * np.pi * (rate * seconds + at)) for rate, at in zip(*turns, strict=True))
    return np.asarray(total * np.sqrt(2 / waves))
