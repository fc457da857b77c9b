"""From the network's mixture to an estimate and an interval."""

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.learn.network.head import KNOWN, Answer

_USUAL_DOUBT = 0.2
_HALVINGS = 22


def _weights(answer: Answer) -> Floats:
    """The components' weights, with any unusual doubt about the verdict in the broad one."""
    doubt = np.maximum(1 - np.exp(answer.log_verdict[:, [KNOWN]]) - _USUAL_DOUBT, 0)
    weights = np.exp(answer.log_weight) * (1 - doubt)
    weights[:, -1:] += doubt
    return np.asarray(weights)


def _below(answer: Answer, weights: Floats, place: Floats) -> Floats:
    """The probability of a log range below `place`."""
    z = (place[:, None] - answer.centre) / answer.scale
    return np.asarray((weights * (1 + np.tanh(z / 2))).sum(axis=1) / (2 * weights.sum(axis=1)))


def _quantile(answer: Answer, weights: Floats, level: float) -> Floats:
    low, high = answer.centre.min(axis=1) - 1, answer.centre.max(axis=1) + 1
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        under = _below(answer, weights, middle) < level
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return np.asarray((low + high) / 2)


def ranks(answer: Answer, place: Floats) -> Floats:
    """The probability that each sample's mixture gives to a log range below its `place`."""
    return _below(answer, _weights(answer), place)


def interval(answer: Answer, tail: float) -> tuple[Floats, Floats, Floats]:
    """The estimate of log range, and its bounds.

    The estimate is the median of the proposals alone, since the broad component would draw it
    towards the middle of the training ranges.
    """
    weights = _weights(answer)
    low, high = _quantile(answer, weights, tail), _quantile(answer, weights, 1 - tail)
    proposals = np.exp(answer.log_weight - answer.log_weight[:, :-1].max(axis=1, keepdims=True))
    proposals[:, -1] = 0
    middle = _quantile(answer, proposals, 0.5)
    return middle, np.minimum(low, middle), np.maximum(high, middle)
