"""The limits that a taught network is used within, measured on samples that it hasn't seen."""

from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Singles
from seaduct.generate.results import CONFIDENCE
from seaduct.learn.archive import Arrays
from seaduct.learn.network import head
from seaduct.learn.network.posterior import interval, ranks

WIDEST = np.log(1.2)
"""An interval that reaches farther from its estimate, in log range, is ambiguous."""
_LEAST_TAIL, _MOST_TAIL, _UNMEASURED_TAIL = 0.001, 0.06, 0.01
_TRUSTED = 0.98  # the share of good samples that sets the limits of doubt and displacement
_LEAST_DOUBT, _MOST_DOUBT = 0.02, 0.5
_NARROW_HELD = 0.98  # over all kinds of narrow source, so that 95% holds for the worst of them
_UNEVEN, _MOST_WIDENING = 0.1, 20.0


class Calibration(NamedTuple):
    """What `calibrated` measures."""

    tail: float  # the probability that an interval leaves out on each side
    widening: float  # of an interval, for each unit of a match's unevenness over the band
    doubt: float  # the most belief in "unlike the training data" that may be ok
    displacement: float  # the most that counts as no fault, as an error in log range

    @classmethod
    def stored(cls, weights: Arrays) -> "Calibration":
        """The calibration among a model's weights."""
        return cls(*(float(weights[name]) for name in cls._fields))

    def arrays(self) -> Arrays:
        """What `stored` takes."""
        return {name: np.array(value) for name, value in self._asdict().items()}

    def interval(self, answer: head.Answer, uneven: Singles) -> tuple[Floats, Floats, Floats]:
        """The estimate of log range, and its bounds."""
        middle, low, high = interval(answer, self.tail)
        factor = 1 + self.widening * uneven
        return middle, middle + factor * (low - middle), middle + factor * (high - middle)


def calibrated(weights: Arrays, plain: Arrays, narrow: Arrays) -> Calibration:
    """From the matches of held-out samples as they are, and with a part of their band.

    Where the replicas cover the prior, a true match leaves no doubt, so a little is too much.
    """
    answer = head.forward(np, weights, plain)
    tail = calibrated_tail(answer, plain["log_range"])
    doubt = 2 * np.quantile(np.exp(answer.log_verdict[:, head.UNLIKE]), _TRUSTED)
    return Calibration(
        tail,
        _widening(head.forward(np, weights, narrow), narrow, tail),
        float(np.clip(doubt, _LEAST_DOUBT, _MOST_DOUBT)),
        float(np.quantile(np.abs(plain["displacement"][:, 0]), _TRUSTED)),
    )


def calibrated_tail(answer: head.Answer, place: Floats) -> float:
    """The probability to leave out on each side, so that 95% of these true log ranges are held.

    This is split conformal prediction, on the mixture's own distribution function.
    """
    below = ranks(answer, place)
    tails = np.sort(np.minimum(below, 1 - below))
    if (rank := int((1 - CONFIDENCE) * (tails.size + 1)) - 1) < 0:
        return _UNMEASURED_TAIL
    return float(np.clip(tails[rank], _LEAST_TAIL, _MOST_TAIL))


def _widening(answer: head.Answer, narrow: Arrays, tail: float) -> float:
    """Range is told from the seabed across the band, so a part of it gives an error unforeseen."""
    middle, low, high = interval(answer, tail)
    error, uneven = narrow["log_range"] - middle, narrow["uneven"]
    reach = np.where(error > 0, high - middle, middle - low) + 1e-9
    known = np.exp(answer.log_verdict[:, head.KNOWN]) > _MOST_DOUBT
    used = known & (uneven > _UNEVEN) & (np.maximum(reach, np.abs(error)) < WIDEST)
    needed = (np.abs(error) / reach - 1)[used] / uneven[used]
    if not used.any():
        return 0.0
    return float(np.clip(np.quantile(needed, _NARROW_HELD), 0, _MOST_WIDENING))
