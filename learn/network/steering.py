"""Plane waves along the array: the delays that stand it upright, and how far sound is coherent."""

import math

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.learn.examples import Spectra
from seaduct.learn.layout import Layout

FINE = 3  # fine tilts to a coarse one
_PHASE_SPEED = 1525.0  # m/s, of a typical mode
_END_PHASE = 1.45  # radians that one coarse step turns the array's ends by
_MAX_COARSE = 128


def uprighting(layout: Layout, tilt: ArrayLike) -> Spectra:
    """exp(ikh sin(tilt)) as (tilt, frequency, element), for heights h over the array's middle."""
    wavenumber = 2 * np.pi * layout.frequency / _PHASE_SPEED
    slope = np.outer(wavenumber, layout.depth.mean() - layout.depth).astype(np.float32)
    phase = np.sin(np.radians(tilt)).astype(np.float32)[:, None, None] * slope
    factor = np.empty(phase.shape, np.complex64)
    factor.real, factor.imag = np.cos(phase), np.sin(phase)
    return factor


def coherence(layout: Layout, sine: float, shift: float = 0) -> Floats:
    """sinc(k sine (zᵢ + shift − zⱼ)) as (frequency, i, j), for sound at all sines to `sine`."""
    lag = layout.depth[:, None] + shift - layout.depth
    return np.sinc(2 * sine * layout.frequency[:, None, None] / _PHASE_SPEED * lag)


def tilt_grid(layout: Layout, span: float) -> Floats:
    """The fine tilts from −span to span (degrees). The middle of each three is a coarse one.

    The coarse ones come in fours, and are close enough to lose under 15% of a match.
    """
    wavenumber = 2 * np.pi * np.sqrt(np.mean(layout.frequency**2)) / _PHASE_SPEED
    half_length = math.sqrt(3) * layout.depth.std()
    steps = 2 * math.radians(span) * wavenumber * half_length / _END_PHASE
    coarse = min(4 * max(math.ceil(steps / 4), 1), _MAX_COARSE)
    return np.linspace(-span, span, 2 * FINE * coarse + 1)[1::2]
