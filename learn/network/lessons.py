"""What the network learns from: matches of samples that the replicas haven't seen."""

from collections.abc import Iterator

import numpy as np

from seaduct.acoustics.checks import Indices, Mask
from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Examples
from seaduct.learn.layout import UNKNOWN
from seaduct.learn.network.augment import garbled, narrowed, sourceless, spoiled
from seaduct.learn.network.bank import INHERITED, Labels
from seaduct.learn.network.displacement import Displacement
from seaduct.learn.network.head import NOISE, UNLIKE
from seaduct.learn.network.matching import Matcher, Matches
from seaduct.learn.network.whitening import whiten

_VERDICT_SHARES = 0.78, 0.04, 0.18
_GARBLED = 0.3  # of those that are unlike the rest; the others lose the replicas near them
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
    matcher: Matcher, examples: Examples, labels: Labels, rng: np.random.Generator
) -> Iterator[Arrays]:
    """Batches of the network's inputs for spoiled examples, with the `log_range` and `verdict`.

    Some become noise. Some are made unlike the rest: garbled, or with no replica near their range.
    """
    target, layout = examples.target, examples.layout
    for rows, clean in examples.batches():
        own, verdict = labels[rows], rng.choice(3, rows.size, p=_VERDICT_SHARES)
        pressure, lean, moved = spoiled(clean, layout, rng)
        shortened = target[rows] - matcher.lever * np.sin(np.radians(lean))
        log_range = np.log(np.maximum(shortened, target[rows] / 2)) + moved
        empty, wrong = verdict == NOISE, (verdict == UNLIKE) & (rng.random(rows.size) < _GARBLED)
        pressure[empty] = sourceless(pressure[empty], layout, rng)
        pressure[wrong] = garbled(pressure[wrong], layout, rng)
        allowed = matcher.strangers(own) & ~_hidden(matcher, own, (verdict == UNLIKE) & ~wrong, rng)
        mooring = np.where(rng.random(rows.size) < _NAMELESS, UNKNOWN, own["mooring"])
        matches = matcher(whiten(pressure), allowed & matcher.serving(mooring))
        verdict[~matches.heard] = NOISE
        yield inputs(matches) | {"log_range": log_range, "verdict": verdict}


def trials(
    matcher: Matcher, examples: Examples, labels: Labels, rng: np.random.Generator | None = None
) -> Iterator[Arrays]:
    """Batches of the inputs to calibrate on: of the examples as they are, or narrowed by `rng`."""
    log_range = np.log(examples.target)
    displacement = Displacement(matcher.replicas, examples.layout)
    for rows, pressure in examples.batches():
        samples = whiten(pressure if rng is None else narrowed(pressure, examples.layout, rng))
        matches = matcher.unseen(samples, labels[rows])
        about: Arrays = {"log_range": log_range[rows], "uneven": matches.uneven}
        yield inputs(matches) | about | {"displacement": displacement(samples.vectors, matches)}


def _hidden(matcher: Matcher, own: Labels, unlike: Mask, rng: np.random.Generator) -> Mask:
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
