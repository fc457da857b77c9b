"""Bartlett's and the MVDR processor, as weights on the eigenvectors of a sample's covariance.

With C = Σ λₖ uₖ uₖᴴ and a replica w of unit length, both depend on q = Σ gₖ |uₖᴴw|²:

    Bartlett   wᴴCw / tr C                  = q,            with gₖ = λₖ / tr C
    MVDR       1 / wᴴ(C + εI)⁻¹w  in units of ε  = 1 / (1 − q),   with gₖ = λₖ / (λₖ + ε)

So one search serves both. It minimises Σ log(1 − q) over the frequencies, which is the likelihood
when neither the source's spectrum nor the noise's is known.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats, Mask, number
from seaduct.scenarios.fields import hint

METHODS = "bartlett", "mvdr"

_RANK = 4  # the most eigenvectors that a search carries
_WEAK = 0.05  # of the strongest one's weight
_FAULTY = 12.0  # times the median element's power, or its inverse squared
_LEAST_BINS = 16  # with fewer, an element may just be at a peak or in a null of the field
_TONE, _NEIGHBOURS = 4.0, 11  # times the median power of so many bins around it


class Heard(NamedTuple):
    """One sample. Elements that aren't `live` are zero."""

    live: Mask
    vectors: Complexes  # √gₖ uₖ for the search, with g₁ = 1, as (frequency, k, element)
    power: Floats  # λₖ / tr C, as (frequency, k)
    axes: Complexes  # every uₖ, as (frequency, k, element)


@dataclass(frozen=True)
class Processor:
    """`loading` is MVDR's ε, as a multiple of the mean power at one element."""

    method: str = "bartlett"
    loading: float = 1.0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"there is no method {self.method!r}; {hint(self.method, list(METHODS))}"
            )
        number("loading", self.loading, 1e-6, 1e6)

    def _weights(self, power: Floats, live: Mask) -> Floats:
        if self.method == "bartlett":
            return power
        return np.asarray(power / (power + self.loading / max(live.sum(), 1)))

    def hear(self, pressure: NDArray[Any], usable: Mask) -> Heard:
        """A sample from its spectra (snapshot, frequency, element)."""
        spectra = np.where(usable & np.isfinite(pressure), pressure, 0).astype(complex)
        spectra = spectra.transpose(1, 0, 2)
        live = _working(spectra)
        spectra = spectra * live
        if spectra.shape[1] == 1:
            size = np.linalg.norm(spectra, axis=2)
            axes = spectra / np.maximum(size, 1e-300)[..., None]
        else:
            _, size, axes = np.linalg.svd(spectra, full_matrices=False)
        power = size**2 / np.maximum((size**2).sum(axis=1, keepdims=True), 1e-300)
        weights = self._weights(power, live)
        # A constant taken from every weight moves no peak, and leaves few vectors that matter.
        rank = max(min(_RANK, int(live.sum()) - 1), 1)
        weights = weights[:, :rank] - weights[:, rank : rank + 1].sum(axis=1, keepdims=True)
        weights /= np.maximum(weights[:, :1], 1e-300)
        rank = max(int((weights.mean(axis=0) > _WEAK).sum()), 1)
        return Heard(live, axes[:, :rank] * np.sqrt(weights[:, :rank, None]), power, axes)

    def output(self, heard: Heard, replicas: NDArray[Any], bins: int | slice) -> Floats:
        """The output, from 0 to 1, for replicas (row, element, column) of any length.

        A row is each of the frequencies `bins`, or all are at that one. MVDR's is a share of
        tr C + ε.
        """
        overlap = np.abs(heard.axes[bins].conj().astype(replicas.dtype) @ replicas) ** 2
        q = (overlap * self._weights(heard.power[bins], heard.live)[..., None]).sum(axis=1)
        squares = replicas.real**2 + replicas.imag**2
        length = (heard.live.astype(squares.dtype) @ squares).astype(float)
        q /= np.maximum(length, 1e-300)
        loading = self.loading / max(heard.live.sum(), 1)
        return np.asarray(q if self.method == "bartlett" else loading / (1 + loading) / (1 - q))

    def power(self, heard: Heard, replica: Complexes) -> float:
        """The mean output for one replica (frequency, element), over the bins that have sound."""
        output = self.output(heard, replica[..., None], slice(None))
        return float(output[heard.power.any(axis=1)].mean())


def tones(pressure: NDArray[Any], live: Mask) -> Mask:
    """Which frequencies of the spectra (snapshot, frequency, element) top those around them."""
    from scipy.ndimage import median_filter

    power = np.nansum(np.abs(pressure[..., live].astype(complex)) ** 2, axis=(0, 2))
    return np.asarray(power > _TONE * median_filter(power, _NEIGHBOURS, mode="mirror"))


def _working(spectra: Complexes) -> Mask:
    """Elements that hear something, and over a wide band not far more or far less than most."""
    power = (spectra.real**2 + spectra.imag**2).sum(axis=1)
    live: Mask = power.any(axis=0)
    power = power[power.any(axis=1)]
    if len(power) < _LEAST_BINS:
        return live
    level = (power / power.sum(axis=1, keepdims=True)).mean(axis=0)
    # The loudest of the rest is the measure, since a duct may keep sound from most of an array.
    ranked = np.sort(level[live])
    loud, usual = ranked[max(3 * ranked.size // 4 - 1, 0)], ranked[ranked.size // 4]
    return np.asarray(live & (level < _FAULTY * loud) & (level > usual / _FAULTY**2))
