"""One pulse as a hydrophone hears it: along eigenrays, off a rough surface, through absorption."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import Ocean, eigenrays
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.seawater import water_attenuation
from seaduct.generate.rehearsal.voices import Voice

MAX_BOUNCES = 3
MARGIN = 0.004  # s either side of a pulse, for its filters to ring in
_GLINTS = 3  # weaker echoes from further facets, after each one off the surface
_GLINT_SHARE = 0.1  # of the echo's energy, under a surface that is rough for the wavelength
_GLINT_LAG = 0.002  # s on average, for each metre of RMS wave height
_FADING = 2.0  # dB RMS, under such a surface


@dataclass(frozen=True)
class Arrivals:
    """Rays in order of time, then any glints. `launch` is in radians below level."""

    time: Floats
    gain: Complexes
    launch: Floats
    surfaces: NDArray[Any]
    bottoms: NDArray[Any]

    def first(self, surfaces: int) -> int | None:
        """The earliest ray that meets the surface so often, and never the seabed."""
        found = np.flatnonzero((self.surfaces == surfaces) & (self.bottoms == 0))
        return int(found[0]) if found.size else None

    def first_time(self, surfaces: int) -> float:
        """That ray's time, or NaN in a shadow."""
        return math.nan if (ray := self.first(surfaces)) is None else float(self.time[ray])


def arrivals(
    ocean: Ocean,
    frequency: float,
    source_depth: float,
    ranges: ArrayLike,
    depth: float,
    bounces: int = MAX_BOUNCES,
) -> list[Arrivals]:
    """The eigenrays to a hydrophone at each range, under a flat surface."""
    rays = eigenrays(ocean, frequency, source_depth, ranges, depth, max_bounces=bounces)
    names = "time", "amplitude", "phase", "launch_angle", "surface_bounces", "bottom_bounces"
    time, size, phase, launch, surfaces, bottoms = (rays.variables[n].data[:, 0] for n in names)
    parts = time, size.astype(float) * np.exp(1j * np.radians(phase)), np.radians(launch)
    return [
        Arrivals(*(part[at, :count] for part in (*parts, surfaces, bottoms)))
        for at, count in enumerate(rays.variables["count"].data[:, 0])
    ]


def roughened(
    rays: Arrivals,
    ocean: Ocean,
    frequency: float,
    source_depth: float,
    height: float,
    rng: np.random.Generator,
) -> Arrivals:
    """The rays under waves of RMS `height` (m), followed by their glints.

    A bounce at the grazing angle ψ moves an echo by 2 σ sin ψ / c RMS. The echo fades, and sheds
    glints, by the share 1 − exp(−R²) that isn't coherent, where R = 2 k σ sin ψ.
    """
    top, at_source = ocean.profile_at(0).at([0.0, source_depth])
    sine = np.sqrt(np.maximum(1 - (np.cos(rays.launch) * top / at_source) ** 2, 0))
    jitter = 2 * height * sine / top * np.sqrt(rays.surfaces)
    scattered = 1 - np.exp(-((2 * np.pi * frequency * jitter) ** 2))
    time = rays.time + jitter * rng.standard_normal(jitter.size)
    gain = rays.gain * 10 ** (_FADING / 20 * scattered * rng.standard_normal(jitter.size))

    parent = np.flatnonzero(scattered).repeat(_GLINTS)
    glint = np.sqrt(_GLINT_SHARE * scattered[parent] / _GLINTS) * rays.gain[parent]
    every = np.concatenate([np.arange(time.size), parent])
    return Arrivals(
        np.append(time, time[parent] + rng.exponential(_GLINT_LAG * height, parent.size)),
        np.append(
            gain * np.sqrt(1 - _GLINT_SHARE * scattered),
            glint * np.exp(2j * np.pi * rng.random(parent.size)),
        ),
        rays.launch[every],
        rays.surfaces[every],
        rays.bottoms[every],
    )


class Channel:
    """Turns a voice's rays into spectra at a hydrophone, sampled `rate` times a second."""

    def __init__(self, ocean: Ocean, voice: Voice, rate: float) -> None:
        self.voice = voice
        size = 2 ** math.ceil(math.log2((voice.length + 2 * MARGIN) * rate))
        self.frequency = np.arange(1.0, size // 2 + 1) * (rate / size)
        self._band = (self.frequency >= voice.band[0]) & (self.frequency <= voice.band[1])
        depth = float(ocean.bottom_at(0)) / 4
        loss = water_attenuation(ocean, np.append(self.frequency, voice.frequency), depth)[:, 0]
        # Nepers a second, beyond those at the one frequency for which the rays were traced.
        self._excess = (loss[:-1] - loss[-1]) * ocean.profile_at(0).at(depth)

    def spectra(self, rays: Arrivals, ahead: float, down: float) -> Complexes:
        """Each ray's pulse without its delay, as (ray, frequency).

        `ahead` and `down` are the parts of the source's facing toward the hydrophone and downward.
        """
        cosine = ahead * np.cos(rays.launch) + down * np.sin(rays.launch)
        sent = self.voice.spectrum(self.frequency, np.arccos(cosine.clip(-1, 1)))
        return np.asarray(sent * rays.gain[:, None] * np.exp(-np.outer(rays.time, self._excess)))

    def signal_to_noise(self, spectra: Complexes, noise: Floats) -> Floats:
        """Each pulse's mean power over the voice's window and band, over the noise power there.

        A click's later pulses count too; they add under 1 dB.
        """
        energy = 2 * (abs(spectra[:, self._band]) ** 2).sum(axis=1)
        return np.asarray(energy / (self.voice.window * noise[self._band].sum()))
