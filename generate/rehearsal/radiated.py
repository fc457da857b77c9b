"""A vessel's noise as a waveform: cavitation that throbs with the blades, and machinery's tones."""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.generate.rehearsal.noise import Noise
from seaduct.generate.rehearsal.sweep import turned
from seaduct.generate.spectra import TONAL_EXCESS
from seaduct.scenarios.schema import SourceTable
from seaduct.scenarios.streams import generator

Edges = tuple[float, float, float, float]

_OVERSAMPLING = 6  # samples in the shortest period, so that a cubic spline can join them
_MARGIN = 16  # samples past each end, within which the spline forgets its edge
_THROB = 0.2  # depth of the modulation at the blade rate
_BIN = 10.0  # Hz; a tonal's excess is over the broadband power in this width


def band_edges(frequency: Floats) -> Edges:
    """Where a recording's sound starts, is at full strength, stops being so, and ends (Hz)."""
    low, high = float(frequency.min()), float(frequency.max())
    return 0.75 * low, 0.9 * low, 1.04 * high, 1.12 * high


class Radiated:
    """Sound of about unit spectral density within `edges`, to be read at any times."""

    def __init__(self, source: SourceTable, slope: float, edges: Edges, seed: int, name: str):
        is_ship, middle = source.spectrum == "ship", math.sqrt(edges[1] * edges[2])

        def density(frequency: Floats) -> Floats:
            tilted = 10 ** (is_ship * slope / 10 * np.log2(frequency / middle))
            eased = np.sin(np.pi / 2 * np.interp(frequency, edges, [0, 1, 1, 0])) ** 4
            return np.asarray(tilted * eased)

        self.density = density
        self._rate = 2 ** math.ceil(math.log2(_OVERSAMPLING * edges[3]))
        self._broadband = Noise(seed, name, self._rate, 2 * self._rate, density)
        rng, count = generator(seed, f"{name} machinery"), source.tonals * is_ship
        self._blades = rng.uniform(6, 14) * is_ship
        self.tones = rng.uniform(edges[1], edges[2], count)
        excess = 10 ** (rng.uniform(*TONAL_EXCESS, count) / 10)
        self._sizes = np.sqrt(2 * _BIN * excess * density(self.tones))

    def __call__(self, seconds: Floats) -> Floats:
        """The pressure at these times of sending."""
        from scipy.ndimage import map_coordinates

        at = seconds * self._rate
        first = math.floor(at.min()) - _MARGIN
        samples = self._broadband(first, math.ceil(at.max()) - first + _MARGIN)[0]
        sound = map_coordinates(samples, [at - first], output=float)
        sound *= 1 + _THROB * turned(self._blades * seconds).imag
        for tone, size in zip(self.tones, self._sizes, strict=True):
            sound += size * turned(tone * seconds).real
        return np.asarray(sound)
