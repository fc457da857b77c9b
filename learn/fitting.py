"""The training loop of every network: Keras on JAX, with early stopping and checkpoints."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.learn.archive import Arrays
from seaduct.learn.run import Run

log = logging.getLogger(__name__)

Pairs = Iterable[tuple[Any, Any]]
"""Batches, each as the network's inputs and its targets."""


def import_keras() -> Any:
    """Keras, on JAX. It takes seconds to import, so only training does.

    Keras takes its backend once, when it is first imported, and its precision from the user's
    keras.json or the caller's own settings.
    """
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    found = keras.config.backend(), keras.config.floatx(), keras.config.dtype_policy().name
    if found != ("jax", "float32", "float32"):
        raise InputError(
            f"training needs Keras on jax in float32, and it is set to {', '.join(found)}; train "
            f"in a process of its own, and check floatx in ~/.keras/keras.json"
        )
    return keras


def fit(
    network: Any,
    training: Callable[[np.random.Generator], Pairs],
    validation: Callable[[], Pairs],
    run: Run,
    *,
    steps: int,
    epochs: int,
    patience: int | None = None,
) -> Floats:
    """Train a compiled and built Keras model, and leave it with the weights of its best epoch.

    `training(rng)` gives an epoch's `steps` batches. Training stops once the loss on
    `validation()` hasn't fallen for `patience` epochs. Returns that loss after each epoch.
    Seed Keras with `run.seed` before the model is built, and a resumed run ends the same.
    """
    if not network.optimizer.built:
        network.optimizer.build(network.trainable_variables)
    variables = [*network.trainable_variables, *network.optimizer.variables]
    losses: list[float] = []
    best = network.get_weights()
    if (kept := run.restore("network")) is not None:
        losses = kept["losses"].tolist()
        best = [kept.pop(f"best/{at}") for at in range(len(best))]
        for at, variable in enumerate(variables):
            variable.assign(kept.pop(f"now/{at}"))

    def state() -> Arrays:
        arrays = {f"now/{at}": variable.numpy() for at, variable in enumerate(variables)}
        return (
            arrays | {f"best/{at}": w for at, w in enumerate(best)} | {"losses": np.array(losses)}
        )

    def stepping() -> Iterator[int]:
        nonlocal best
        while len(losses) < epochs and not _stalled(losses, patience):
            for inputs, targets in training(run.rng("epoch", len(losses))):
                network.train_on_batch(inputs, targets)
                yield 1
            loss = _loss(network, validation())
            if not np.isfinite(loss):
                raise InputError("training diverged; try a lower learning rate")
            if loss < min(losses, default=np.inf):
                best = network.get_weights()
            losses.append(loss)
            log.debug("Epoch %d: validation loss %.4f", len(losses), loss)
            run.keep("network", state)

    done, rest = steps * len(losses), stepping()
    done += next(rest, 0)  # the first step compiles, and would spoil the estimate of the time left
    with run.reporting(steps * epochs, "steps of training", done) as advance:
        for step in rest:
            advance(step)
    network.set_weights(best)
    log.info("Kept epoch %d of %d, with a validation loss of %.3f.", *_best(losses))
    return np.array(losses)


def _best(losses: list[float]) -> tuple[int, int, float]:
    return int(np.argmin(losses)) + 1, len(losses), min(losses)


def _stalled(losses: list[float], patience: int | None) -> bool:
    return bool(losses and patience is not None and len(losses) - _best(losses)[0] >= patience)


def _loss(network: Any, batches: Pairs) -> float:
    """The mean loss over the samples."""
    losses, sizes = [], []
    for inputs, targets in batches:
        losses.append(network.test_on_batch(inputs, targets, return_dict=True)["loss"])
        sizes.append(len(targets))
    return float(np.average(losses, weights=sizes))
