"""What a source radiates."""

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
