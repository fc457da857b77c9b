"""The plane-wave reflection coefficient of a layered fluid seabed.

The ratio of pressure to its gradient is carried up from the half-space. A layer with a gradient is
cut into slices, and each is crossed by the exact solution for its mean wavenumber plus the first
correction for its slope (a constant-perturbation step), so a slice may be many wavelengths thick.
"""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Complexes, Floats, vector
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import inline, kernel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays.column import ray_profile
from seaduct.acoustics.request import frequencies
from seaduct.acoustics.seawater import LOSS_PER_DB

MAX_STEPS = 100_000_000  # slices crossed, over all angles and frequencies
MAX_VALUES = 10_000_000
_TOLERANCE = 1e-4
_OPAQUE = 8.0  # nepers one way, past which nothing comes back


def _slices(ocean: Ocean, frequency: float) -> Floats:
    """Rows of thickness, density, and the mean and the rise of slowness² (real and imaginary)."""

    def squared(speed: ArrayLike, attenuation: ArrayLike) -> Complexes:
        loss = np.multiply(attenuation, LOSS_PER_DB)
        return np.asarray(np.divide(1 - 1j * loss, speed) ** 2)

    def rows(thickness: float, density: float, mean: Complexes, rise: Complexes) -> Floats:
        parts = thickness, density / ocean.water_density, mean.real, mean.imag, rise.real, rise.imag
        return np.column_stack(np.broadcast_arrays(*parts))

    stack = []
    for layer in ocean.seabed.layers:
        ends = squared(layer.speed, layer.attenuation)
        contrast = abs(ends[1] - ends[0]) * (2 * math.pi * frequency * layer.thickness) ** 2
        contrast *= max(layer.speed) / min(layer.speed)
        count = max((contrast / 0.025) ** (1 / 3), 100 * abs(math.log(np.divide(*layer.speed))))
        count = math.ceil(max(count, 1))
        gauss = (np.arange(count)[:, None] + 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)) / count
        top, bottom = squared(
            np.interp(gauss, [0, 1], layer.speed), np.interp(gauss, [0, 1], layer.attenuation)
        ).T
        mean, rise = (top + bottom) / 2, (bottom - top) * math.sqrt(3)
        stack.append(rows(layer.thickness / count, layer.density, mean, rise))
    base = squared([ocean.seabed.speed], ocean.seabed.attenuation)
    return np.vstack([*stack, rows(0, ocean.seabed.density, base, 0 * base)])


@inline
def _vertical(slices: Floats, k: int, p2: float) -> complex:
    """The vertical slowness in a slice, on the branch that decays downward."""
    real, imaginary = slices[k, 2] - p2, slices[k, 3]
    large = math.sqrt(0.5 * (math.sqrt(real * real + imaginary * imaginary) + abs(real)))
    small = 0.5 * abs(imaginary) / large if large > 0 else 0.0
    return complex(large, -small) if real >= 0 else complex(small, -large)


@kernel
def _reflect(slices: Floats, speed: float, sines: Floats, omegas: Floats, out: Complexes) -> int:
    """Fill out[angle, frequency] for plane waves in water of `speed`; count the slices crossed."""
    steps = 0
    vertical = np.empty(len(slices), np.complex128)
    for i, sine in enumerate(sines):
        for k in range(len(slices)):
            vertical[k] = _vertical(slices, k, (1 - sine * sine) / (speed * speed))
        for j, omega in enumerate(omegas):
            base, decay = 0, 0.0
            while base < len(slices) - 1 and decay < _OPAQUE:
                decay -= omega * vertical[base].imag * slices[base, 0]
                base += 1
            steps += base
            # The pressure and its gradient over density, up to a common factor.
            value, flux = 1 + 0j, -1j * omega * vertical[base] / slices[base, 1]
            for k in range(base - 1, -1, -1):
                thickness, density = slices[k, 0], slices[k, 1]
                phase = omega * thickness * vertical[k]
                square = phase * phase
                if abs(phase.real) + abs(phase.imag) < 0.01:
                    cos, sinc, third = 1 - square * (0.5 - square / 24), 1 - square / 6, 1 / 3 + 0j
                else:  # all three times exp(−i phase), which keeps them finite
                    wave = cmath.exp(-2j * phase)
                    cos, sinc = 0.5 * (1 + wave), 0.5j * (wave - 1) / phase
                    third = (sinc - cos) / square
                lean = complex(slices[k, 4], slices[k, 5]) * (0.5 * omega * thickness) ** 2 * third
                reach = thickness * density
                value, flux = (
                    (cos - lean) * value - reach * sinc * flux,
                    square * sinc * (1 / reach) * value + (cos + lean) * flux,
                )
                scale = 1 / (abs(value.real) + abs(value.imag) + abs(flux.real) + abs(flux.imag))
                value, flux = value * scale, flux * scale
            water = 1j * omega * max(sine, 1e-100) / speed * value
            out[i, j] = (water + flux) / (water - flux)
    return steps


def _coefficients(
    slices: Floats, speed: float, sines: Floats, frequency: Floats
) -> tuple[Complexes, int]:
    out = np.empty((sines.size, frequency.size), complex)
    return out, _reflect(slices, speed, sines, 2 * math.pi * frequency, out)


def reflection_coefficient(ocean: Ocean, frequency: ArrayLike, angle: ArrayLike) -> Complexes:
    """The seabed's plane-wave reflection coefficient, as an array (frequency, angle).

    `angle` is the grazing angle in degrees, in the water at the bottom under the source. The sign
    is that of exp(−ikR), so the phase of a total reflection lies between 0 and 180°.
    """
    frequency = frequencies(frequency)
    sines = np.sin(np.radians(vector("angle", angle, 0, 90, "degrees")))
    speed = ray_profile(ocean).column(float(ocean.bottom_at(0)))[1][-1]
    return _coefficients(_slices(ocean, frequency.max()), speed, sines, frequency)[0].T


def reflection_table(ocean: Ocean, speed: float, frequency: Floats) -> tuple[Floats, Complexes]:
    """Sines of grazing angles, and the coefficient (angle, frequency) under water of `speed`.

    The angles are close enough to interpolate either the coefficient or its logarithm.
    A half-space reflects all frequencies alike, so its table has one column.
    """
    frequency = frequency if ocean.seabed.layers else frequency[:1]
    slices = _slices(ocean, frequency.max())
    edges = np.linspace(0, 1, 129)
    value, steps = _coefficients(slices, speed, edges, frequency)
    sines, values = [edges], [value]
    low, high, at_low, at_high = edges[:-1], edges[1:], values[0][:-1], values[0][1:]
    while low.size and high[0] - low[0] > 1e-9:
        size = sum(part.size for part in sines) + low.size
        if size * steps / edges.size > MAX_STEPS or size * frequency.size > MAX_VALUES:
            raise UnsupportedError(
                f"at {frequency.max():g} Hz the seabed's layers ring too finely in angle for rays: "
                "give them more attenuation, or ask for fewer frequencies at once"
            )
        middle = (low + high) / 2
        value, _ = _coefficients(slices, speed, middle, frequency)
        sines.append(middle)
        values.append(value)
        means = (at_low + at_high) / 2, at_low * np.sqrt(at_high / (at_low + 1e-30))
        rough = np.abs(value - np.array(means)).max(axis=(0, 2)) > _TOLERANCE
        low, high = np.r_[low[rough], middle[rough]], np.r_[middle[rough], high[rough]]
        at_low, at_high = np.r_[at_low[rough], value[rough]], np.r_[value[rough], at_high[rough]]
    order = np.concatenate(sines).argsort()
    return np.concatenate(sines)[order], np.concatenate(values)[order]
