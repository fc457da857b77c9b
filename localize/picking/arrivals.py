"""What both detectors hand on: a loud arrival, and the arrivals like it that lie around it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Singles
from seaduct.acoustics.jit import kernel
from seaduct.localize.picking.bands import Baseband

TIME, LEVEL, ERROR, CLUTTER, PHASE, PHASE_VARIANCE = range(6)
"""Columns of the candidates: seconds, ln(amplitude over the noise), RMS seconds, the log density
of other things that look the same (a second and a unit of `LEVEL`), radians and their variance."""
MOST_CANDIDATES = 16
CHANNELS = (0, 0, 1, 1)
"""The channel of each of a pick's arrivals: direct and echo at the front, then at the rear."""
_OTHER_SOUNDS = 1.0
_DYNAMIC_RANGE = 3e-8  # noise is taken to be at least this share of the energy


class Anchor(NamedTuple):
    """An arrival that is loud enough to start a search: when, where, how loud, and its pitch."""

    time: float
    channel: int
    strength: float
    frequency: float = 0.0


class Timing(NamedTuple):
    """Four arrivals' times and RMS errors (s).

    `tidy` says that they have a pinger's very shape, or a sperm whale's later pulses.
    """

    times: Floats
    errors: Floats
    tidy: bool = False


@dataclass
class Survey:
    """Each channel's candidates around an anchor, by time.

    `refine` takes the rows of a pick's four arrivals, −1 for none, and gives nothing if they prove
    to be another kind of sound. `learn` tells the detector that they came from a real source.
    """

    candidates: tuple[Floats, Floats]
    refine: Callable[[Sequence[int]], Timing | None]
    frequency: float = 0.0
    learn: Callable[[], None] | None = None


class Detector(Protocol):
    """Finds one kind of pulse. Arrivals closer than `width` seconds are taken to be the same."""

    width: float

    def extend(self, spectrum: Baseband) -> None:
        """Add a frame of audio."""

    def anchors(self, until: float) -> list[Anchor]:
        """The anchors since the last call, up to `until` seconds."""

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The candidates within `reach` seconds of an anchor."""


@kernel
def clutter(prominence: float, bandwidth: float) -> float:
    """`CLUTTER` for a peak whose power is `prominence` times that of the noise around it.

    Noise of bandwidth B has B √z exp(−z) peaks a second above z (Rice's formula), which is
    2 B z^(3/2) exp(−z) for each unit of ln √z.
    """
    z = min(max(prominence, 1.5), 100.0)
    return math.log(2 * bandwidth * z * math.sqrt(z) * math.exp(-z) + _OTHER_SOUNDS)


@kernel
def powers(samples: Baseband) -> Singles:
    """|x|²."""
    power = np.empty(len(samples), np.float32)
    for at in range(len(samples)):
        power[at] = samples[at].real ** 2 + samples[at].imag ** 2
    return power


@kernel
def noise_level(power: Singles, first: int, last: int) -> float:
    """The mean of the exponential noise in `power[first:last]`, with pulses left out.

    It is the mean of what lies under three times itself, which holds 84.3% of the true mean.
    """
    level, loudest = np.float32(1e37), 0.0
    part = power[max(first, 0) : last]
    for turn in range(8):
        total, count, limit = np.float32(0), np.float32(0), np.float32(3) * level
        for at in range(len(part)):
            inside = np.float32((part[at] < limit) & (part[at] > np.float32(1e-12)))
            total += inside * part[at]
            count += inside
        if turn == 0:
            loudest = float(total)
        before, level = level, total / (np.float32(0.843) * count + np.float32(1e-9))
        if level > 0.9 * before:
            break
    return max(float(level), _DYNAMIC_RANGE * loudest, 1e-12)


@kernel
def peaks(trace: Singles, threshold: float, half: int) -> NDArray[np.int64]:
    """The samples over `threshold` that are the highest within `half` samples to each side."""
    found = np.empty(len(trace) // (half + 1) + 1, np.int64)
    count, at = 0, 0
    while at < len(trace):
        step = 1
        if trace[at] > threshold:
            while step <= half and (at + step >= len(trace) or trace[at + step] <= trace[at]):
                step += 1
            if step > half:
                back = max(at - half, 0)
                while back < at and trace[back] < trace[at]:
                    back += 1
                if back == at:
                    found[count] = at
                    count += 1
        at += step
    return found[:count]
