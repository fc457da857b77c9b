"""Train the default method: learn the replicas, match unseen samples, and teach the network."""

import logging
import math
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.learn import method
from seaduct.learn.archive import Arrays, nested, under
from seaduct.learn.examples import Examples
from seaduct.learn.layout import Indices
from seaduct.learn.network import head
from seaduct.learn.network.bank import Bank
from seaduct.learn.network.clustering import Clusters, example_labels, founders, lever
from seaduct.learn.network.lessons import lessons, pupils, repeats
from seaduct.learn.network.matching import Matcher
from seaduct.learn.network.posterior import calibrated_tail
from seaduct.learn.network.predictor import Predictor
from seaduct.learn.network.teaching import taught
from seaduct.learn.run import Run

log = logging.getLogger(__name__)

MAX_VALUES = 250_000  # frequencies × elements
_USUAL_VALUES, _MOST_VALUES = 10_000_000, 50_000_000  # in a bank
_USUAL_REPLICAS = 8192, 32768
_FOUNDING_SHARE = 0.4
_MOST_PUPILS = 8000
_LESSONS = 4000, 24_000
_HELD_OUT = 0.2
_LEAST_SPAN = 6.0  # degrees
_STRIDE = 5000  # examples between chances of a checkpoint
_ENOUGH_RECORDED = 40


class Settings(method.Options):
    """The default method's options. Those left as None follow from the data."""

    replicas: Annotated[int, Field(ge=16, le=200_000)] | None = None
    lessons: Annotated[int, Field(ge=100, le=500_000)] | None = None
    epochs: Annotated[int, Field(ge=1, le=10_000)] = 12
    width: Annotated[int, Field(ge=4, le=1024, multiple_of=4)] = 32
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.005
    max_tilt: Annotated[float, Field(gt=0, le=60)] | None = None


class ReplicaNet:
    """The default method."""

    options: ClassVar[type[method.Options]] = Settings

    def fit(self, examples: Examples, options: Settings, run: Run, start: Arrays | None) -> Arrays:
        """Fine-tuning keeps the earlier replicas beside the new, and teaches the network on."""
        if start and start["head/mix"].shape[0] != options.width:
            raise InputError(f"the model to fine-tune has a width of {start['head/mix'].shape[0]}")
        course = _Course(examples, options, run, start)
        material = run.once("lessons", course.material)
        taken, tests, plain = (under(name, material) for name in ("lessons", "tests", "plain"))
        first = under("head", start) if start else _untaught(taken, options.width, run)
        first["broad"] = _broad(np.log(material["bank/labels"]["range"]))
        weights = taught(first, taken, tests, options.epochs, options.learning_rate, run)
        tail = calibrated_tail(head.forward(np, weights, plain), plain["log_range"])
        live = np.median([(sample != 0).any(axis=0).mean() for sample in course.some_spectra()])
        numbers = {"span": course.span, "lever": course.lever, "tail": tail, "live": live}
        return {
            **{name: np.array(value) for name, value in numbers.items()},
            "frequency": examples.layout.frequency,
            "depth": examples.layout.depth,
            **nested("bank", under("bank", material)),
            **nested("head", weights),
        }

    def predictor(self, weights: Arrays, options: Settings) -> method.Predictor:
        """Prepare to range."""
        return Predictor(weights)


class _Course:
    """Decides which examples found replicas, which join them, and which become lessons."""

    def __init__(self, examples: Examples, options: Settings, run: Run, start: Arrays | None):
        self._examples, self._run = examples, run
        self._capacity = _capacity(examples, options.replicas)
        self._total = options.lessons or int(np.clip(len(examples), *_LESSONS))
        self._old = None
        leaning = np.abs(np.nan_to_num(examples.label("tilt"))).max() + 0.5
        self.lever, self.span = lever(examples), max(_LEAST_SPAN, float(leaning))
        if start:
            self._old = Bank.unpacked(under("bank", start)).inherited(self._capacity)
            self.lever, self.span = float(start["lever"]), max(self.span, float(start["span"]))
        self.span = options.max_tilt or self.span
        self._labels = example_labels(examples, self.lever)
        self._clusters = Clusters(examples, self._labels, self._capacity)

    def some_spectra(self) -> NDArray[np.complex64]:
        """The first snapshot of a few examples."""
        return self._examples.read(np.linspace(0, len(self._examples) - 1, 9).astype(int))[:, 0]

    def material(self) -> Arrays:
        """The finished bank, the lessons, spoiled tests to stop by, and plain ones to calibrate."""
        rng, everyone = self._run.rng("course"), np.arange(len(self._examples))
        first = founders(self._labels, math.ceil(_FOUNDING_SHARE * self._capacity), rng)
        chosen = pupils(self._labels["recorded"], min(_MOST_PUPILS, self._total), rng)
        self._learn(first, _mixed(np.setdiff1d(everyone, np.union1d(first, chosen)), rng))
        if not len(self._clusters.bank()):
            raise InputError("the datasets hold nothing but zeros")
        material = self._lessons(chosen, rng)
        self._clusters.learn(_mixed(np.setdiff1d(chosen, first), rng), True, lambda _: None)
        bank = self._clusters.bank().joined(self._old)
        log.info("Learned %s replicas.", f"{len(bank):,}")
        return material | nested("bank", bank.packed())

    def _learn(self, first: Indices, rest: Indices) -> None:
        parts = [first, *(rest[at : at + _STRIDE] for at in range(0, rest.size, _STRIDE))]
        done = 0
        if (kept := self._run.restore("replicas")) is not None:
            self._clusters.restore(kept)
            done = int(kept["parts"])
        finished = sum(part.size for part in parts[:done])
        with self._run.reporting(first.size + rest.size, "samples learned", finished) as advance:
            for at in range(done, len(parts)):
                self._clusters.learn(parts[at], at > 0, advance)
                count = {"parts": np.array(at + 1)}
                self._run.keep("replicas", lambda: self._clusters.state() | count)  # noqa: B023

    def _lessons(self, chosen: Indices, rng: np.random.Generator) -> Arrays:
        bank, recorded = self._clusters.bank().joined(self._old), self._labels["recorded"]
        matcher = Matcher(bank, self._examples.layout, self.span, self.lever)
        held = self._examples[chosen].held_out(_HELD_OUT, rng)
        taken, tested = chosen[~held], chosen[held]
        real = tested[recorded[tested]]
        sets = {
            "lessons": taken[repeats(recorded[taken], self._total, rng)],
            "tests": tested[repeats(recorded[tested], max(self._total // 10, 50), rng)],
            "plain": real if real.size >= _ENOUGH_RECORDED else tested,
        }
        material = {}
        with self._run.reporting(sum(map(len, sets.values())), "samples matched") as advance:
            for name, rows in sets.items():
                spoiling = None if name == "plain" else rng
                made = lessons(matcher, self._examples[rows], self._labels[rows], spoiling, advance)
                material |= nested(name, made)
        return material


def _capacity(examples: Examples, given: int | None) -> int:
    """The most replicas that the bank may hold."""
    _, frequencies, elements = examples.shape
    if elements < 2:
        raise InputError("one element can't range a source; an array needs at least two")
    if (values := frequencies * elements) > MAX_VALUES:
        raise UnsupportedError(
            f"{frequencies:,} frequencies on {elements:,} elements make {values:,} values, and "
            f"the limit is {MAX_VALUES:,}; keep fewer frequencies"
        )
    usual = np.clip(_USUAL_VALUES // values, *_USUAL_REPLICAS)
    return given or int(min(usual, _MOST_VALUES // values))


def _mixed(rows: Indices, rng: np.random.Generator) -> Indices:
    """The rows in shuffled runs, so that the bank doesn't fill up from one part of the data."""
    runs = rows // 100
    return rows[np.argsort(rng.permutation(runs.max(initial=0) + 1)[runs], kind="stable")]


def _untaught(taken: Arrays, width: int, run: Run) -> Arrays:
    features = taken["features"][:, :16].reshape(-1, taken["features"].shape[2])
    weights = head.first_weights(features.shape[1], width, run.rng("weights"))
    mean, deviation = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    deviation = np.where(deviation < 1e-3, 1, deviation)
    return weights | {"mean": mean.astype(np.float32), "deviation": deviation.astype(np.float32)}


def _broad(place: NDArray[np.float32]) -> NDArray[np.float32]:
    """The centre and scale of a logistic distribution as wide as the training ranges."""
    return np.array([np.median(place), max(0.55 * place.std(), 0.02)], np.float32)


METHODS = {method.DEFAULT: ReplicaNet()}
