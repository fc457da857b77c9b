"""What a pinger and a sperm whale send, and the noise that they are heard against.

Pressures are in µPa, and levels in dB re 1 µPa at 1 m.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats

SELF_NOISE = 42.0  # dB re 1 µPa²/Hz, as the two-hydrophone paper's arrays have
PINGER_LEVEL, CLICK_LEVEL = 184.0, 226.0  # RMS at the pulse's height, and on its axis
CLICK_BAND = 4000.0, 16000.0  # Hz
CLICK_WINDOW = 0.0025  # s over which a click's power is taken, as the energy filter does
FOUND_AT = 6.0, 15.0  # dB at which `pick` finds 95% of pings, and of clicks
_HIGH_PASS = 1600.0  # Hz, of the amplifier


class Voice(Protocol):
    """One source's pulse. Its SNR is its mean power over `window` (s) within `band` (Hz)."""

    @property
    def frequency(self) -> float: ...
    @property
    def level(self) -> float: ...
    @property
    def band(self) -> tuple[float, float]: ...
    @property
    def window(self) -> float: ...
    @property
    def length(self) -> float:
        """Seconds from the pulse's nominal time until it has died away."""

    def spectrum(self, frequency: Floats, off_axis: Floats) -> Complexes:
        """The Fourier transform at 1 m (µPa s), as (angle, frequency).

        `off_axis` is in radians from where the source faces.
        """


@dataclass(frozen=True)
class Ping:
    """A burst of a sine wave, the same in every direction. Its time is that of its onset."""

    frequency: float
    length: float
    level: float = PINGER_LEVEL

    @property
    def window(self) -> float:
        return self.length

    @property
    def band(self) -> tuple[float, float]:
        half = min(max(1000.0, 2 / self.length), 0.5 * self.frequency)
        return self.frequency - half, self.frequency + half

    def spectrum(self, frequency: Floats, off_axis: Floats) -> Complexes:
        def gate(detuning: Floats) -> Complexes:
            cycles = detuning * self.length
            return np.asarray(self.length * np.sinc(cycles) * np.exp(-1j * np.pi * cycles))

        sine = (gate(frequency - self.frequency) - gate(frequency + self.frequency)) / 2j
        return np.tile(math.sqrt(2) * 10 ** (self.level / 20) * sine, (off_axis.size, 1))


@dataclass(frozen=True)
class Click:
    """A sperm whale's click, timed at the middle of its first and loudest pulse.

    Each later pulse has crossed the head twice more: it is `spacing` (s) later and `decay` times as
    strong. The beam narrows with frequency as a piston's does, over a floor 35 dB down.
    """

    frequency: float = 10_000.0
    spacing: float = 0.005
    decay: float = 0.3
    level: float = CLICK_LEVEL
    band: tuple[float, float] = CLICK_BAND
    window: float = CLICK_WINDOW

    PULSES = 4
    WIDTH = 50e-6  # s, the standard deviation of a pulse's Gaussian envelope
    RADIUS = 0.4  # m, of the piston
    FLOOR = 10 ** (-35 / 20)

    @property
    def length(self) -> float:
        return self.PULSES * self.spacing

    def spectrum(self, frequency: Floats, off_axis: Floats) -> Complexes:
        def bell(detuning: Floats) -> Floats:
            return np.asarray(np.exp(-2 * (np.pi * self.WIDTH * detuning) ** 2))

        pulse = (bell(frequency - self.frequency) - bell(frequency + self.frequency)) / 1j
        pulse *= 10 ** (self.level / 20) * self.WIDTH * math.sqrt(math.pi)
        echo = self.decay * np.exp(-2j * np.pi * frequency * self.spacing)
        # The envelope of a piston's 2 J₁(x) / x, since a head has no sharp nulls.
        x = np.outer(2 * np.sin(off_axis / 2), 2 * np.pi * frequency / 1500 * self.RADIUS)
        beam = np.hypot((1 + x**2 / 3) ** -1.0, self.FLOOR)
        return np.asarray(pulse * beam * (1 - echo**self.PULSES) / (1 - echo))


def response(frequency: Floats) -> Floats:
    """The amplitude that the amplifier's second-order high-pass filter lets through."""
    return np.asarray(frequency**2 / np.hypot(frequency**2, _HIGH_PASS**2))


def still_noise(frequency: Floats, sea_state: float) -> Floats:
    """Sea noise, by Knudsen's curves, and self-noise, in µPa²/Hz."""
    sea = 44.5 + 30 * math.log10(sea_state + 1) - 17 * np.log10(frequency / 1000)
    return np.asarray(10 ** (sea / 10) + 10 ** (SELF_NOISE / 10))


def flow_noise(frequency: Floats) -> Floats:
    """What the engine and the flow add in a tow: 75 dB re 1 µPa²/Hz at 1 kHz, falling as f⁻³."""
    return np.asarray(10**7.5 * (1000 / frequency) ** 3)
