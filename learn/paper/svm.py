"""The paper's SVM: linear, with the hinge loss, one class against the rest.

For each class it minimises ½ ‖w‖² + C Σ max(0, 1 − y w·x), where x ends in a 1 that stands for the
bias, as in LIBLINEAR. The dual is solved by coordinate descent. All classes share one Gram matrix
and take their steps together, so the work is matrix products, and not 801 passes over the features.
"""

import logging
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Indices, Singles
from seaduct.acoustics.jit import kernel
from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Examples
from seaduct.learn.features import feature_count
from seaduct.learn.method import Options, Predictor
from seaduct.learn.paper.classes import (
    MAX_WEIGHTS,
    ClassifierOptions,
    Features,
    Inputs,
    class_ranges,
    classify,
    nearest_class,
    training_inputs,
)
from seaduct.learn.run import Run

log = logging.getLogger(__name__)

MAX_SAMPLES = 30_000
"""The Gram matrix takes 4 bytes for each pair of samples: 3.6 GB at this limit."""
_TILE_VALUES = 25_000_000
_BLOCK = 96


class MachineOptions(ClassifierOptions):
    """`c` weighs the hinge loss. The descent ends once no margin is wrong by `tolerance`."""

    c: float = Field(1, gt=0)
    tolerance: float = Field(0.1, gt=0)
    epochs: int = Field(100, ge=1)


@dataclass(frozen=True)
class SupportVectors:
    """The SVM, as a method of `train`."""

    features: Features
    options: ClassVar[type[Options]] = MachineOptions

    def fit(
        self, examples: Examples, options: MachineOptions, run: Run, start: Arrays | None
    ) -> Arrays:
        """Weights and a bias for each class that has an example."""
        if start:
            raise InputError("an SVM can't be fine-tuned; train it on all the datasets at once")
        ranges, size = class_ranges(examples.target, options), feature_count(*examples.shape[1:])
        _check_size(0 if options.resample else len(examples), size * ranges.size)
        inputs = training_inputs(examples, self.features, options, run).resampled(options, run)
        _check_size(len(inputs), 0)
        used, classes = np.unique(
            nearest_class(inputs.examples.target, ranges), return_inverse=True
        )
        tile = max(_TILE_VALUES // size, 1)
        duals = _solve(_gram(inputs, tile, run), classes, options, run)
        weights = np.zeros((size, used.size), np.float32)
        for rows, values in inputs.batches(tile):
            weights += values.T @ duals[rows]
        return {"weights": weights, "bias": duals.sum(axis=0), "ranges": ranges[used]}

    def predictor(self, weights: Arrays, options: MachineOptions) -> Predictor:
        """The class with the widest margin. An SVM has no interval."""

        def decide(values: Singles) -> Arrays:
            margins = values @ weights["weights"] + weights["bias"]
            return {"estimate": weights["ranges"][margins.argmax(axis=1)]}

        return partial(classify, decide, self.features, options)


def _check_size(samples: int, weights: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"an SVM takes at most {MAX_SAMPLES:,} samples, not {samples:,}")
    if weights > MAX_WEIGHTS:
        raise InputError(f"an SVM takes at most {MAX_WEIGHTS:,} weights, not {weights:,}")


def _gram(inputs: Inputs, tile: int, run: Run) -> Singles:
    """x·x′ + 1 for every pair of samples, with two tiles of features in memory at a time."""
    gram = np.empty((len(inputs), len(inputs)), np.float32)
    with run.reporting(gram.size, "products") as advance:
        for rows, values in inputs.batches(tile):
            own = slice(rows[0], rows[-1] + 1)
            gram[own, own] = values @ values.T
            for earlier, others in inputs[: rows[0]].batches(tile):
                theirs = slice(earlier[0], earlier[-1] + 1)
                gram[own, theirs] = values @ others.T
                gram[theirs, own] = gram[own, theirs].T
            advance(int(own.stop**2 - own.start**2))
    gram += 1
    return gram


def _solve(gram: Singles, classes: Indices, options: MachineOptions, run: Run) -> Singles:
    """The dual variables times their labels, y α, by sample and class."""
    duals, done = np.zeros((len(gram), classes.max() + 1), np.float32), 0
    if (kept := run.restore("machine")) is not None:
        duals, done = kept["duals"], int(kept["epochs"])
    with run.reporting(options.epochs, "epochs at most", done) as advance:
        for epoch in range(done, options.epochs):
            run.keep("machine", partial(dict, duals=duals, epochs=np.array(epoch)))
            order, worst = run.rng("epoch", epoch).permutation(len(gram)), 0.0
            for rows in np.split(order, range(_BLOCK, order.size, _BLOCK)):
                near = gram[rows]
                step = _descend(near.take(rows, 1), near @ duals, duals, rows, classes, options.c)
                worst = max(worst, step)
            advance(1)
            if worst < options.tolerance:
                log.info("The SVM converged in %d epochs.", epoch + 1)
                return duals
    log.warning("The SVM stopped after %d epochs, short of its tolerance.", options.epochs)
    return duals


@kernel
def _descend(
    gram: Singles,
    margins: Singles,
    duals: Singles,
    rows: Indices,
    classes: Indices,
    c: float,
) -> float:
    """The best step in each of some rows' duals, in turn. Returns the most that a margin moved."""
    change, worst = np.empty(duals.shape[1], np.float32), 0.0
    for at in range(rows.size):
        row, inverse = rows[at], 1 / gram[at, at]
        for label in range(change.size):
            sign = 1.0 if label == classes[row] else -1.0
            alpha = sign * duals[row, label] + (1 - sign * margins[at, label]) * inverse
            change[label] = sign * min(max(alpha, 0.0), c) - duals[row, label]
            duals[row, label] += change[label]
            worst = max(worst, abs(change[label]) * gram[at, at])
        for later in range(at + 1, rows.size):
            for label in range(change.size):
                margins[later, label] += gram[at, later] * change[label]
    return worst
