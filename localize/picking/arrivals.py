"""What both detectors hand on: a loud arrival, and the arrivals like it that lie around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import kernel

TIME, LEVEL, ERROR, CLUTTER, PHASE, PHASE_VARIANCE = range(6)
"""Columns of the candidates: seconds, ln(amplitude over the noise), RMS seconds, the log density
of other things that look the same (a second and a unit of `LEVEL`), radians and their variance."""
MOST_CANDIDATES = 12
CHANNELS = (0, 0, 1, 1)
"""The channel of each of a pick's arrivals: direct and echo at the front, then at the rear."""
_OTHER_SOUNDS = 1.0


class Anchor(NamedTuple):
    """An arrival that is loud enough to start a search: when, where, how loud, and its pitch."""

    time: float
    channel: int
    strength: float
    frequency: float = 0.0


@dataclass
class Survey:
    """Each channel's candidates around an anchor, by time.

    `tidy` says that the anchor has the very shape that the source is known to send. `refine` takes
    the rows of a pick's four arrivals, −1 for none, and gives their best times and RMS errors.
    """

    candidates: tuple[Floats, Floats]
    refine: Callable[[Sequence[int]], tuple[Floats, Floats]]
    tidy: bool = False
    frequency: float = 0.0
    learn: Callable[[], None] | None = None


class Detector(Protocol):
    """Finds one kind of pulse. Arrivals closer than `width` seconds are taken to be the same."""

    width: float

    def extend(self, spectrum: NDArray[np.complex64]) -> None:
        """Add a frame of audio."""

    def anchors(self, until: float) -> list[Anchor]:
        """The anchors since the last call, up to `until` seconds."""

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The candidates within `reach` seconds of an anchor."""


def candidates(
    time: Floats,
    energy: Floats,
    error: Floats,
    prominence: Floats,
    bandwidth: float,
    phase: ArrayLike = 0.0,
    phase_variance: ArrayLike = np.inf,
) -> Floats:
    """One channel's candidates, by time. `energy` and `prominence` are over the noise's power.

    Noise of bandwidth B has B √z exp(−z) peaks a second above z (Rice's formula), which is
    2 B z^(3/2) exp(−z) for each unit of ln √z.
    """
    table = np.empty((len(time), 6))
    table[:, TIME], table[:, LEVEL], table[:, ERROR] = time, 0.5 * np.log(energy), error
    z = prominence.clip(1.5, 100)
    table[:, CLUTTER] = np.log(2 * bandwidth * z**1.5 * np.exp(-z) + _OTHER_SOUNDS)
    table[:, PHASE], table[:, PHASE_VARIANCE] = phase, phase_variance
    return np.asarray(table[np.argsort(time)])


@kernel
def peaks(trace: NDArray[np.float32], threshold: float, half: int) -> NDArray[np.int64]:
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
