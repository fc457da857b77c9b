"""The network that turns a sample's matches into a distribution of log range, and a verdict.

It is written once, for `xp`: JAX's NumPy trains it, and plain NumPy runs it, with nothing to
import or compile. Each of the best candidates attends to its neighbours in range, and proposes a
logistic distribution. A broad one over all the training ranges stands for "none of these".
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from seaduct.learn.archive import Arrays
from seaduct.learn.network.matching import ORIGIN_FEATURES

Tensor = Any

KNOWN, NOISE, UNLIKE = range(3)
"""The verdicts: a source like those in training, noise alone, and any other sound."""
_PROPOSALS = 16
_REACHES = np.log([0.003, 0.01, 0.03, 0.1], dtype=np.float32)  # of each head, in log range
_HEADS = _REACHES.size
_SHARPNESS = 20.0  # of the first attention to a candidate's score
_UNIT = 0.005  # in log range: a typical offset, and the first width of a proposal
_NARROWEST = 2e-4


class Answer(NamedTuple):
    """A mixture of logistic distributions, as (sample, component); the last is the broad one."""

    log_weight: Tensor
    centre: Tensor
    scale: Tensor
    log_verdict: Tensor  # (sample, verdict)
    attention: Tensor  # (sample, proposal, candidate)


def first_weights(features: int, width: int, rng: np.random.Generator) -> Arrays:
    """Weights with which the network starts as a soft argmax of the Bartlett power."""
    shapes = {
        "embed": (features, width),
        "summarise": (2 * width, width),
        "mix": (width, width),
        "attend": (width, 2 * _HEADS),
        "gather": (2 * width + 3 * _HEADS, 2 * width),
        "reason": (2 * width, width),
        "propose": (width, 3 + _HEADS),
        "weigh": (3 * width, width),
        "judge": (width, 4),
    }
    weights = {}
    for name, shape in shapes.items():
        gain = 0.0 if name in ("attend", "propose", "judge") else 1.0
        weights[name] = rng.normal(0, gain / np.sqrt(shape[0]), shape).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    weights["embed"][-ORIGIN_FEATURES:] = 0  # so that a kind of replica never seen changes nothing
    weights["propose_bias"][3:5] = 0.5
    weights["judge_bias"][:] = -2, 2, 0, 0
    return weights


def log_sum(xp: Any, values: Tensor) -> Tensor:
    """log Σ exp over the last axis, which is kept."""
    peak = values.max(axis=-1, keepdims=True)
    return peak + xp.log(xp.exp(values - peak).sum(axis=-1, keepdims=True))


def forward(xp: Any, weights: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Answer:
    """`inputs` has the `features`, `score`, `place` and `valid` of matches.

    Besides the layers, `weights` has the features' `mean` and `deviation`, and the centre and
    scale of the `broad` component.
    """

    def dense(name: str, *parts: Tensor) -> Tensor:
        return xp.concatenate(parts, axis=-1) @ weights[name] + weights[f"{name}_bias"]

    def relu(values: Tensor) -> Tensor:
        return xp.maximum(values, 0)

    place, valid = inputs["place"], inputs["valid"].astype("float32")
    features = xp.clip((inputs["features"] - weights["mean"]) / weights["deviation"], -6, 6)
    tokens = relu(dense("embed", features))
    count, candidates, width = tokens.shape
    average = (tokens * valid[..., None]).sum(axis=1) / (valid.sum(axis=1, keepdims=True) + 1e-3)
    summary = dense("summarise", tokens[:, 0], average)
    tokens = tokens + relu(dense("mix", tokens) + summary[:, None])

    prior = _SHARPNESS * inputs["score"] - 1e3 * (1 - valid)
    controls = dense("attend", tokens).swapaxes(1, 2)  # (sample, control, candidate)
    appeal = controls[:, :_HEADS] + prior[:, None]
    reach = xp.exp(_REACHES[:, None] + xp.clip(controls[:, _HEADS:, :_PROPOSALS], -3, 3))
    gap = (place[:, None] - place[:, :_PROPOSALS, None])[:, None]
    logits = appeal[:, :, None] - xp.abs(gap) / reach[..., None]
    mass = log_sum(xp, logits)
    attention = xp.exp(logits - mass)  # (sample, head, proposal, candidate)
    shift = (attention * gap).sum(axis=-1)
    scatter = xp.log((attention * gap**2).sum(axis=-1) + _NARROWEST**2) / 2 - np.log(_UNIT).item()
    context = attention @ tokens.reshape(count, candidates, _HEADS, -1).swapaxes(1, 2)
    context = context.swapaxes(1, 2).reshape(count, _PROPOSALS, width)
    pooled = xp.arcsinh(shift / _UNIT), scatter, xp.arcsinh(mass[..., 0])
    best = tokens[:, :_PROPOSALS]
    hidden = relu(dense("gather", best, context, *(part.swapaxes(1, 2) for part in pooled)))
    best = best + relu(dense("reason", hidden))

    proposal = dense("propose", best)
    offset = _UNIT * proposal[..., 1] + (proposal[..., 3:] * shift.swapaxes(1, 2)).sum(axis=-1)
    scale = _NARROWEST + _UNIT * xp.exp(xp.clip(proposal[..., 2], -6, 5))
    appeal = proposal[..., 0] + prior[:, :_PROPOSALS]
    appeal = appeal - log_sum(xp, appeal)
    favoured = (xp.exp(appeal)[..., None] * best).sum(axis=1)
    judged = dense("judge", relu(dense("weigh", favoured, best[:, 0], average)))
    log_weight = xp.concatenate([appeal, judged[:, :1]], axis=1)
    broad = xp.broadcast_to(weights["broad"], (count, 2))
    return Answer(
        log_weight - log_sum(xp, log_weight),
        xp.concatenate([place[:, :_PROPOSALS] + offset, broad[:, :1]], axis=1),
        xp.concatenate([scale, broad[:, 1:]], axis=1),
        judged[:, 1:] - log_sum(xp, judged[:, 1:]),
        attention[:, 1],
    )


def log_parts(xp: Any, answer: Answer, place: Tensor) -> Tensor:
    """The log of each component's weighted density at one log range a sample."""
    z = xp.abs(place[:, None] - answer.centre) / answer.scale
    return answer.log_weight - z - 2 * xp.log1p(xp.exp(-z)) - xp.log(answer.scale)


def loss(xp: Any, answer: Answer, place: Tensor, verdict: Tensor) -> Tensor:
    """The negative log-likelihood of the true verdict and, for a source, of its log range."""
    wrong = -(answer.log_verdict * (verdict[:, None] == xp.arange(3))).sum(axis=1)
    return 2 * wrong - (verdict == KNOWN) * log_sum(xp, log_parts(xp, answer, place))[:, 0]
