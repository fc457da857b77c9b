"""Fit the network's weights to its lessons, with Keras."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from seaduct.learn.archive import Arrays
from seaduct.learn.fitting import fit, import_keras
from seaduct.learn.network import head
from seaduct.learn.run import Run

_BATCH = 128
_FIXED = "mean", "deviation", "broad"


def taught(
    weights: Arrays, lessons: Arrays, tests: Arrays, epochs: int, rate: float, run: Run
) -> Arrays:
    """The weights of the epoch that did best on the `tests`."""
    keras = import_keras()
    import jax.numpy as jnp

    class Network(keras.Model):  # type: ignore[misc, name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.named = {
                name: self.add_weight(value.shape, "zeros", trainable=name not in _FIXED, name=name)
                for name, value in weights.items()
            }
            for name, value in weights.items():
                self.named[name].assign(value)
            self.built = True

        def call(self, inputs: dict[str, Any]) -> Any:
            answer = head.forward(jnp, {n: v.value for n, v in self.named.items()}, inputs)
            return head.loss(jnp, answer, inputs["log_range"], inputs["verdict"])

    steps = -(-len(lessons["verdict"]) // _BATCH)
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / 10, steps * epochs, alpha=0.02, warmup_target=rate, warmup_steps=30
    )
    network = Network()
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.05, global_clipnorm=2.0)
    network.compile(optimizer, loss=lambda _, losses: losses)
    fit(
        network,
        lambda rng: _batches(lessons, rng.permutation(len(lessons["verdict"]))),
        lambda: _batches(tests, np.arange(len(tests["verdict"]))),
        run,
        steps=steps,
        epochs=epochs,
    )
    return {name: variable.numpy() for name, variable in network.named.items()}


def _batches(lessons: Arrays, order: Any) -> Iterator[tuple[Arrays, Any]]:
    """Batches of one size, so that JAX compiles once; the last starts over to fill up."""
    for rows in np.resize(order, (-(-order.size // _BATCH), _BATCH)):
        batch = {name: values[rows].astype(np.float32) for name, values in lessons.items()}
        yield batch, batch["log_range"]
