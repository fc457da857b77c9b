"""How noise from the sea surface is correlated along a vertical array."""

import math

import numpy as np
from threadpoolctl import threadpool_limits

from seaduct.acoustics import Ocean, UnsupportedError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.rays.reflection import reflection_coefficient

MAX_VALUES = 20_000_000
_PHASE_STEP = 0.2  # radians along the array, between one angle and the next
_LEAST_ANGLES = 200
_MOST_REFLECTED = 0.99  # of the power, so that noise over a lossless seabed stays finite


def surface_coherence(ocean: Ocean, frequency: Floats, depth: Floats) -> Complexes:
    """The coherence E[pᵢ pⱼ*] of surface noise, as (frequency, element, element).

    Dipoles over the whole surface send down plane waves whose power goes as the sine μ of their
    grazing angle. The seabed returns the share R(μ) of that power, again and again, so with
    x = k (zᵢ − zⱼ) the coherence is in proportion to

        ∫₀¹ μ (exp(−iμx) + R exp(iμx)) / (1 − R) dμ.

    Refraction is left out. With R = 0 this is Cron and Sherman's result for deep water.
    """
    wavenumber = 2 * np.pi * frequency / ocean.profile_at(0).at(depth).mean()
    count = max(math.ceil(wavenumber.max() * np.ptp(depth) / _PHASE_STEP), _LEAST_ANGLES)
    size = max(frequency.size * depth.size**2, frequency.size * count, depth.size * count)
    if size > MAX_VALUES:
        raise UnsupportedError(
            f"signal.noise = surface needs {size:,} values for this array and band, and the limit "
            f"is {MAX_VALUES:,}"
        )
    sine = (np.arange(count) + 0.5) / count
    returned = abs(reflection_coefficient(ocean, frequency, np.degrees(np.arcsin(sine)))) ** 2
    coherence = np.empty((frequency.size, depth.size, depth.size), complex)
    for at, share in enumerate(returned.clip(max=_MOST_REFLECTED)):
        waves = np.exp(-1j * wavenumber[at] * np.outer(depth, sine))
        down = sine / (1 - share)
        total = (waves * down) @ waves.conj().T + (waves.conj() * (down * share)) @ waves.T
        coherence[at] = total / total[0, 0].real
    return coherence


def surface_mixing(ocean: Ocean, frequency: Floats, depth: Floats) -> Complexes:
    """Matrices M whose M Mᴴ is that coherence, which turn white noise into surface noise."""
    with threadpool_limits(1):
        # Close elements make the coherence singular; this much white noise keeps it positive.
        coherence = surface_coherence(ocean, frequency, depth) + 1e-7 * np.eye(depth.size)
        return np.asarray(np.linalg.cholesky(coherence), dtype=complex)
