"""What the network learns from: matches of samples that the replicas haven't seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Examples
from seaduct.learn.layout import UNKNOWN, Indices
from seaduct.learn.network.augment import sourceless, spoiled
from seaduct.learn.network.bank import INHERITED
from seaduct.learn.network.head import NOISE, OK, UNLIKE
from seaduct.learn.network.matching import Mask, Matcher, Matches
from seaduct.learn.network.whitening import whiten

_VERDICT_SHARES = 0.82, 0.05, 0.13
_GAP = np.log([0.04, 0.3])  # the log of the half-width, in log range, of the replicas hidden
_RECORDED_SHARE = 0.7
_ENOUGH_RECORDED = 100
_WITHOUT_OWN = 0.3
_NAMELESS = 0.05
_NEAR = 0.01  # in log range


def pupils(recorded: Mask, most: int, rng: np.random.Generator) -> Indices:
    """Up to `most` examples to make lessons of. Recordings come first, up to their share."""
    real, drawn = (rng.permutation(np.flatnonzero(kind)) for kind in (recorded, ~recorded))
    real = real[: max(round(_RECORDED_SHARE * most), most - drawn.size)]
    return np.sort(np.concatenate([real, drawn[: most - real.size]]))


def repeats(recorded: Mask, total: int, rng: np.random.Generator) -> Indices:
    """`total` places among the pupils. Recordings get their share, since the model is for them."""
    chance = np.ones(recorded.size)
    if _ENOUGH_RECORDED <= recorded.sum() < _RECORDED_SHARE * recorded.size:
        mean = recorded.mean()
        chance = np.where(recorded, _RECORDED_SHARE / mean, (1 - _RECORDED_SHARE) / (1 - mean))
    return np.sort(rng.choice(recorded.size, total, p=chance / chance.sum()))


def inputs(matches: Matches) -> Arrays:
    """What the network reads of some matches."""
    return {name: getattr(matches, name) for name in ("features", "score", "place", "valid")}


def lessons(
    matcher: Matcher,
    examples: Examples,
    labels: NDArray[np.void],
    rng: np.random.Generator | None,
    advance: Callable[[int], None],
) -> Arrays:
    """The network's inputs for each example, with the true `log_range` and `verdict`.

    No example meets a replica that its own block founded. With `rng` the examples are spoiled,
    and some become noise, or lose every replica near their range, and so are unlike the rest.
    """
    parts, target = [], examples.target
    for rows, pressure in examples.batches():
        own, distance = labels[rows], target[rows]
        mooring, verdict = own["mooring"].copy(), np.full(rows.size, OK)
        allowed = matcher.labels["block"] != own["block"][:, None]
        if rng is not None:
            verdict = rng.choice(3, rows.size, p=_VERDICT_SHARES)
            pressure, lean, moved = spoiled(pressure, examples.layout, rng)
            distance = np.maximum(distance - matcher.lever * np.sin(np.radians(lean)), distance / 2)
            distance *= np.exp(moved)
            empty = verdict == NOISE
            pressure[empty] = sourceless(pressure[empty], examples.layout, rng)
            allowed &= ~_hidden(matcher, own, verdict == UNLIKE, rng)
            mooring[rng.random(rows.size) < _NAMELESS] = UNKNOWN
        samples = whiten(pressure)
        matches = matcher(samples, allowed & matcher.serving(mooring))
        verdict[~matches.heard] = NOISE
        parts.append(inputs(matches) | {"log_range": np.log(distance), "verdict": verdict})
        advance(rows.size)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _hidden(
    matcher: Matcher, own: NDArray[np.void], unlike: Mask, rng: np.random.Generator
) -> Mask:
    """The replicas that each example must do without.

    Some examples do without those of their own origin, if others cover their range. That is how
    the network learns what a simulation, or an earlier model, gets wrong about a recording.
    """
    theirs, count = matcher.labels, len(own)
    gap = np.abs(np.log(theirs["range"]) - np.log(own["range"])[:, None])
    width = np.exp(rng.uniform(_GAP[0], _GAP[1], count)) * unlike
    other = (theirs["block"] == INHERITED) | (theirs["recorded"] < own["recorded"][:, None])
    covered = (other & (gap < _NEAR) & matcher.serving(own["mooring"])).any(axis=1)
    without = covered & (rng.random(count) < _WITHOUT_OWN)
    return np.asarray((gap < width[:, None]) | (without[:, None] & ~other))
