"""Rational approximations for one step of the parabolic equation.

With X = k²/k₀² − 1 for a horizontal wavenumber k, a step of σ = k₀Δr multiplies a mode by
exp(−iσ(√(1 + X) − 1)). Its [7/8] Padé approximant never amplifies, and has one pole a lane.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.simd import WIDTH

_PHASE_ERROR = 0.02  # radians, over the whole path
_SAMPLES = 64


class Step(NamedTuple):
    """A step as Σ residues / (X − poles)."""

    sigma: float
    poles: Complexes
    residues: Complexes
    samples: Floats  # values of X, over the modes that matter and then evanescent ones
    fit: Complexes  # takes a function's values there to eight residues and a constant

    def reader(self, part: Floats) -> Complexes:
        """For each `part` of a step, the residues and constant of that advance over √(k/k₀)."""
        k = np.sqrt(1 + self.samples - 0j).conj()
        values = np.exp(-1j * self.sigma * np.outer(part, k - 1)) / np.sqrt(k)
        return np.asarray(np.einsum("ps,rs->pr", values, self.fit))


def _approximant(sigma: float) -> tuple[Complexes, Complexes]:
    orders = np.arange(1, 2 * WIDTH)
    phase = -1j * sigma * orders * np.cumprod((1.5 - orders) / orders)
    series = np.ones(2 * WIDTH, complex)
    for n in orders:
        series[n] = phase[:n] @ series[n - 1 :: -1] / n
    rows = np.arange(WIDTH, 2 * WIDTH)
    below = np.linalg.solve(series[rows[:, None] - orders[:WIDTH]], -series[rows])
    denominator = np.concatenate(([1], below))
    numerator = np.convolve(series, denominator)[:WIDTH]
    poles = np.roots(denominator[::-1]).astype(np.complex128)
    slope = np.polyval(np.polyder(denominator[::-1]), poles)
    return poles, np.polyval(numerator[::-1], poles) / slope


def widest_angle(path: float) -> float:
    """The steepest angle that steps can cover, and still keep level sound's phase over k · range.

    However short the step, the approximant of the root is off by about 4ρ¹⁶ of k at the ends of
    its span, where ρ = (1 − √cos) / (1 + √cos).
    """
    rho = min(0.1 * _PHASE_ERROR / (4 * path), 1.0) ** (0.5 / WIDTH)
    return math.acos(((1 - rho) / (1 + rho)) ** 2)


def step(low: float, high: float, longest: float, path: float) -> Step:
    """The longest step up to `longest` that holds for X from `low` to `high` over `path`, in σ."""
    x = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, _SAMPLES)) ** 2
    sigma = longest
    while True:
        poles, residues = _approximant(sigma)
        exact = np.exp(-1j * sigma * (np.sqrt(1 + x) - 1))
        error = np.abs((residues / (x[:, None] - poles)).sum(axis=1) - exact).max()
        if poles.imag.min() > 0 and (error * path / sigma < _PHASE_ERROR or sigma < 0.5):
            break
        sigma /= math.sqrt(2)
    samples = np.concatenate((x, -1 - np.geomspace(0.3, 30, 8)))
    weight = np.where(samples < -1, 1e-4, 1)
    basis = np.column_stack((1 / (samples[:, None] - poles), np.ones(samples.size)))
    return Step(sigma, poles, residues, samples, np.linalg.pinv(basis * weight[:, None]) * weight)
