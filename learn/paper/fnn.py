"""The paper's feed-forward network: two hidden layers of ELUs, and a softmax over ranges."""

import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Singles
from seaduct.learn import fitting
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

_TAIL = 0.025


class NetworkOptions(ClassifierOptions):
    """The defaults are the paper's, but for `split`: it draws its validation samples at random."""

    width: int = Field(5000, ge=1)
    layers: int = Field(2, ge=1, le=20)
    learning_rate: float = Field(1e-5, gt=0)
    batch_size: int = Field(100, ge=1, le=10_000)
    epochs: int = Field(100, ge=1)
    patience: int = Field(5, ge=1)
    validation: float = Field(0.1, gt=0, lt=1)
    split: Literal["blocks", "random"] = "blocks"


def build_network(features: int, classes: int, options: NetworkOptions, seed: int = 0) -> Any:
    """The compiled Keras model. It ends in logits, and its loss applies the softmax."""
    sizes = features, *[options.width] * options.layers, classes
    if (weights := sum((a + 1) * b for a, b in itertools.pairwise(sizes))) > MAX_WEIGHTS:
        raise InputError(
            f"a width of {options.width:,} on {features:,} features makes {weights:,} weights, "
            f"and the limit is {MAX_WEIGHTS:,}"
        )
    keras = fitting.import_keras()
    keras.utils.set_random_seed(seed)
    hidden = [keras.layers.Dense(width, "elu") for width in sizes[1:-1]]
    network = keras.Sequential([keras.Input((features,)), *hidden, keras.layers.Dense(classes)])
    network.compile(
        keras.optimizers.Adam(options.learning_rate),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    return network


@dataclass(frozen=True)
class FeedForward:
    """The network, as a method of `train`."""

    features: Features
    options: ClassVar[type[Options]] = NetworkOptions

    def fit(
        self, examples: Examples, options: NetworkOptions, run: Run, start: Arrays | None
    ) -> Arrays:
        """Train by Adam on the cross-entropy, until the validation loss stops falling."""
        ranges = start["ranges"] if start else class_ranges(examples.target, options)
        network = build_network(feature_count(*examples.shape[1:]), ranges.size, options, run.seed)
        if start:
            _take_over(network, start, examples)
        inputs = training_inputs(examples, self.features, options, run)
        held = _held_out(examples, options, run.rng("split"))
        training, validation = inputs[~held].resampled(options, run), inputs[held]

        def pairs(part: Inputs, rng: np.random.Generator | None = None) -> fitting.Pairs:
            classes = nearest_class(part.examples.target, ranges)
            return ((x, classes[rows]) for rows, x in part.batches(options.batch_size, rng))

        losses = fitting.fit(
            network,
            partial(pairs, training),
            partial(pairs, validation),
            run,
            steps=math.ceil(len(training) / options.batch_size),
            epochs=options.epochs,
            patience=options.patience,
        )
        weights = {f"layers/{at}": values for at, values in enumerate(network.get_weights())}
        return weights | {"ranges": ranges, "losses": losses}

    def predictor(self, weights: Arrays, options: NetworkOptions) -> Predictor:
        """The likeliest class, and the central 95% of the softmax, stretched to hold that class."""
        arrays, ranges = _layers(weights), weights["ranges"]
        half = (ranges[1] - ranges[0]) / 2

        def decide(values: Singles) -> Arrays:
            for kernel, bias in zip(arrays[:-2:2], arrays[1:-2:2], strict=True):
                values = values @ kernel + bias
                values = np.where(values > 0, values, np.expm1(np.minimum(values, 0)))
            logits = values @ arrays[-2] + arrays[-1]
            below = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
            low, high = ((below < q * below[:, -1:]).sum(axis=1) for q in (_TAIL, 1 - _TAIL))
            best = logits.argmax(axis=1)
            return {
                "estimate": ranges[best],
                "low": np.maximum(ranges[np.minimum(low, best)] - half, ranges[0] / 2),
                "high": ranges[np.maximum(high, best)] + half,
            }

        return partial(classify, decide, self.features, options)


def _layers(weights: Arrays) -> list[Singles]:
    """Each layer's kernel and then its bias."""
    return [weights[f"layers/{at}"] for at in range(sum("layers/" in name for name in weights))]


def _take_over(network: Any, start: Arrays, examples: Examples) -> None:
    """Give the network an earlier model's weights, if its shape and its classes still fit."""
    arrays, ranges = _layers(start), start["ranges"]
    if [a.shape for a in arrays] != [tuple(w.shape) for w in network.weights]:
        raise InputError("fine-tuning keeps the model's width and layers")
    step = ranges[1] - ranges[0]
    if examples.target.min() < ranges[0] - step or examples.target.max() > ranges[-1] + step:
        raise InputError(
            f"the labels run from {examples.target.min():g} to {examples.target.max():g} m, beyond "
            f"the model's classes at {ranges[0]:g}–{ranges[-1]:g} m"
        )
    network.set_weights(arrays)


def _held_out(examples: Examples, options: NetworkOptions, rng: np.random.Generator) -> Any:
    """Whether each example is for validation: in whole blocks of time, or one by one."""
    groups = examples.blocks() if options.split == "blocks" else np.arange(len(examples))
    count = groups.max() + 1
    if count < 2:
        raise InputError("the samples are too close in time to hold any out; try --split random")
    return rng.permutation(count)[groups] < np.clip(round(options.validation * count), 1, count - 1)
