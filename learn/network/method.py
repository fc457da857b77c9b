"""Train the default method: prepare its course, teach the network, and calibrate it."""

from typing import ClassVar

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Singles
from seaduct.learn import method
from seaduct.learn.archive import Arrays, nested, under
from seaduct.learn.examples import Examples
from seaduct.learn.network import head
from seaduct.learn.network.calibration import calibrated
from seaduct.learn.network.course import Course, Settings
from seaduct.learn.network.predictor import Predictor
from seaduct.learn.network.teaching import taught
from seaduct.learn.run import Run


class ReplicaNet:
    """The default method."""

    options: ClassVar[type[method.Options]] = Settings

    def fit(self, examples: Examples, options: Settings, run: Run, start: Arrays | None) -> Arrays:
        """Fine-tuning keeps the earlier replicas beside the new, and teaches the network on."""
        if start and start["head/mix"].shape[0] != options.width:
            raise InputError(f"the model to fine-tune has a width of {start['head/mix'].shape[0]}")
        material = run.once("lessons", lambda: Course(examples, options, run, start).material())
        model, taken, tests, plain, narrow = (
            under(name, material) for name in ("model", "lessons", "tests", "plain", "narrow")
        )
        first = under("head", start) if start else _untaught(taken, options.width, run)
        first["broad"] = _broad(np.log(model["bank/labels"]["range"]))
        weights = taught(first, taken, tests, options.epochs, options.learning_rate, run)
        return model | nested("head", weights) | calibrated(weights, plain, narrow).arrays()

    def predictor(self, weights: Arrays, options: Settings) -> method.Predictor:
        """Prepare to range."""
        return Predictor(weights)


def _untaught(taken: Arrays, width: int, run: Run) -> Arrays:
    features = taken["features"].reshape(-1, taken["features"].shape[2])
    weights = head.first_weights(features.shape[1], width, run.rng("weights"))
    mean, deviation = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    deviation = np.where(deviation < 1e-3, 1, deviation)
    return weights | {"mean": mean.astype(np.float32), "deviation": deviation.astype(np.float32)}


def _broad(place: Singles) -> Singles:
    """The centre and scale of a logistic distribution as wide as the training ranges."""
    return np.array([np.median(place), max(0.55 * place.std(), 0.02)], np.float32)


METHODS = {method.DEFAULT: ReplicaNet()}
