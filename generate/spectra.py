"""What a source radiates, and the noise that an array hears with it."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.scenarios.schema import SourceTable
from seaduct.scenarios.water import Values

TONAL_EXCESS = (3.0, 12.0)  # dB over the broadband level of the tonal's bin


def gaussian(rng: np.random.Generator, *shape: int) -> Complexes:
    """Circular complex Gaussian numbers of unit variance."""
    parts: Floats = rng.standard_normal((*shape, 2)) * math.sqrt(0.5)
    return parts.view(np.complex128)[..., 0]


def source_spectrum(
    rng: np.random.Generator, source: SourceTable, values: Values, frequency: Floats, snapshots: int
) -> Complexes:
    """One sample's source, as (snapshot, frequency), whose mean power is `source.level` (dB).

    A ship is Gaussian noise whose level changes by `source.spectral_slope` dB an octave, plus
    tonals in random bins. These keep their amplitude over the snapshots, but not their phase.
    """
    level = 10 ** (values["source.level"] / 20)
    if source.spectrum == "flat":
        return np.full((snapshots, frequency.size), level, dtype=complex)
    spectrum = gaussian(rng, snapshots, frequency.size)
    if source.spectrum == "white":
        return level * spectrum
    power = 10 ** (values["source.spectral_slope"] / 10 * np.log2(frequency / frequency[0]))
    draws = rng.random((2 + snapshots, source.tonals))
    bins = (draws[0] * frequency.size).astype(int)
    excess = 10 ** ((TONAL_EXCESS[0] + (TONAL_EXCESS[1] - TONAL_EXCESS[0]) * draws[1]) / 10)
    np.add.at(spectrum.T, bins, (np.sqrt(excess) * np.exp(2j * np.pi * draws[2:])).T)
    mean = (power.sum() + (power[bins] * excess).sum()) / frequency.size
    return np.asarray(spectrum * (level * np.sqrt(power / mean)))


def surface_coherence(frequency: Floats, depth: Floats, speed: float) -> Complexes:
    """The coherence E[pᵢ pⱼ*] of noise from the sea surface, as (frequency, element, element).

    This is Cron and Sherman's model: dipoles over the whole surface send down plane waves whose
    power goes as the cosine μ of their angle from the vertical. With x = k (zᵢ − zⱼ),
    it is 2 ∫₀¹ μ exp(−iμx) dμ = 2 ((1 + ix) exp(−ix) − 1) / x².
    """
    x = (2 * np.pi / speed) * frequency[:, None, None] * (depth[:, None] - depth)
    small = abs(x) < 1e-3
    safe = np.where(small, 1, x)
    far = 2 * ((1 + 1j * safe) * np.exp(-1j * safe) - 1) / safe**2
    return np.where(small, 1 - 2j * x / 3 - x**2 / 4, far)


def mixing(coherence: Complexes) -> Complexes:
    """Matrices M with M Mᴴ = `coherence`, which turn white noise into noise of that coherence."""
    # Close elements make it singular; this much white noise keeps it positive.
    return np.asarray(np.linalg.cholesky(coherence + 1e-7 * np.eye(coherence.shape[-1])))
