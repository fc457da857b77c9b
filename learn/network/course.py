"""Prepare all that the network is taught from: the replicas, their correction, and the lessons."""

import logging
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Indices
from seaduct.learn.archive import Arrays, nested, stacked, under
from seaduct.learn.examples import Examples
from seaduct.learn.layout import UNKNOWN
from seaduct.learn.method import Options
from seaduct.learn.network.bank import Bank
from seaduct.learn.network.clustering import Clusters, example_labels, founders, lever
from seaduct.learn.network.correction import Correction, fitted
from seaduct.learn.network.lessons import lessons, pupils, repeats, trials
from seaduct.learn.network.matching import Matcher, Matches, concatenated
from seaduct.learn.network.whitening import Whitened, whiten
from seaduct.learn.run import Run

log = logging.getLogger(__name__)

MAX_VALUES = 250_000  # frequencies × elements
MAX_PAIRS = 32_000_000  # frequencies × elements²
_USUAL_VALUES, _MOST_VALUES = 10_000_000, 50_000_000  # in a bank
_USUAL_REPLICAS = 8192, 32768
_FOUNDING_SHARE = 0.4
_MOST_PUPILS = 10_000
_LESSONS = 4000, 24_000
_HELD_OUT = 0.2
_LEAST_SPAN = 6.0  # degrees
_STRIDE = 5000  # examples between chances of a checkpoint
_FITTED = 8  # candidates of each sample that the correction is fitted to
_OWN_FIT = 300  # examples that simulations, or recordings, need for a correction of their own
_SURVEYED = 500  # examples that an earlier model's bias is measured on
_NARROWED = 600  # the most examples that are calibrated on with a part of their band
_ENOUGH = 30  # examples to measure a bias on, or to calibrate on

Advance = Callable[[int], None]


class Settings(Options):
    """The default method's options. Those left as None follow from the data."""

    replicas: Annotated[int, Field(ge=16, le=200_000)] | None = None
    lessons: Annotated[int, Field(ge=100, le=500_000)] | None = None
    epochs: Annotated[int, Field(ge=1, le=10_000)] = 12
    width: Annotated[int, Field(ge=4, le=1024, multiple_of=4)] = 32
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.005
    max_tilt: Annotated[float, Field(gt=0, le=60)] | None = None


class Course:
    """Decides which examples found replicas, which join them, and which become lessons."""

    def __init__(self, examples: Examples, options: Settings, run: Run, start: Arrays | None):
        self._examples, self._run, self._start = examples, run, start
        self._capacity = _capacity(examples, options.replicas)
        self._total = options.lessons or int(np.clip(len(examples), *_LESSONS))
        leaning = np.abs(np.nan_to_num(examples.label("tilt"))).max() + 0.5
        span = max(_LEAST_SPAN, float(leaning), float(start["span"]) if start else 0)
        self._span = options.max_tilt or span
        self._lever = float(start["lever"]) if start else lever(examples)
        self._labels = example_labels(examples, self._lever)
        self._clusters = Clusters(examples, self._labels, self._capacity)

    def material(self) -> Arrays:
        """The model's first layers under `model`, and four sets of matches.

        Those are the `lessons`, spoiled `tests` to stop by, and `plain` and `narrow` ones to
        calibrate on.
        """
        rng, everyone = self._run.rng("course"), np.arange(len(self._examples))
        first = founders(self._labels, math.ceil(_FOUNDING_SHARE * self._capacity), rng)
        chosen = pupils(self._labels["recorded"], min(_MOST_PUPILS, self._total), rng)
        self._learn(first, _mixed(np.setdiff1d(everyone, np.union1d(first, chosen)), rng))
        if not len(self._clusters.bank()):
            raise InputError("the datasets hold nothing but zeros")
        old = self._inherited(self._start, chosen) if self._start else None
        material = self._lessons(self._clusters.bank().joined(old), chosen, rng)
        self._clusters.learn(_mixed(np.setdiff1d(chosen, first), rng), True, lambda _: None)
        bank, layout = self._clusters.bank().joined(old), self._examples.layout
        log.info("Learned %s replicas.", f"{len(bank):,}")
        some = self._examples.read(np.linspace(0, everyone[-1], 9).astype(int))
        about = {"span": self._span, "lever": self._lever, "live": np.median(whiten(some).live)}
        model = {name: np.asarray(v) for name, v in about.items()} | nested("bank", bank.packed())
        model |= {"frequency": layout.frequency, "depth": layout.depth}
        return material | nested("model", model)

    def _learn(self, first: Indices, rest: Indices) -> None:
        parts = [first, *(rest[at : at + _STRIDE] for at in range(0, rest.size, _STRIDE))]
        done = 0
        if (kept := self._run.restore("replicas")) is not None:
            self._clusters.restore(kept)
            done = int(kept["parts"])
        finished = sum(part.size for part in parts[:done])
        with self._run.reporting(first.size + rest.size, "samples learned", finished) as advance:
            while done < len(parts):
                self._clusters.learn(parts[done], done > 0, advance)
                done += 1
                self._run.keep("replicas", partial(self._state, done))

    def _state(self, parts: int) -> Arrays:
        return self._clusters.state() | {"parts": np.array(parts)}

    def _matcher(self, bank: Bank) -> Matcher:
        correction = Correction.stored(self._start) if self._start else None
        return Matcher(bank, self._examples.layout, self._span, self._lever, correction)

    def _matches(
        self, matcher: Matcher, rows: Indices
    ) -> Iterator[tuple[Indices, Whitened, Matches]]:
        """Examples as they are, against all replicas but those that their own block founded."""
        for at, pressure in self._examples[rows].batches():
            samples = whiten(pressure)
            yield rows[at], samples, matcher.unseen(samples, self._labels[rows[at]])

    def _inherited(self, start: Arrays, chosen: Indices) -> Bank:
        """An earlier model's replicas, less any steady bias that the new examples show in them.

        An error in water depth scales all ranges alike, so this carries what a recording teaches
        to the ranges that it never reached.
        """
        old = Bank.unpacked(under("bank", start)).inherited(self._capacity).joined(None)
        rows = chosen[:: -(-chosen.size // _SURVEYED)]
        found = concatenated([matches for *_, matches in self._matches(self._matcher(old), rows)])
        errors = np.log(self._examples.target[rows]) - found.place[:, 0]
        moorings = old.labels["mooring"][found.replica[:, 0]]
        names = list(self._examples.layout.moorings)
        for mooring in np.unique(moorings):
            own = errors[(moorings == mooring) & found.heard]
            if own.size >= _ENOUGH:
                bias = np.median(own)
                if np.median(np.abs(own - bias)) < abs(bias) / 2:
                    old.labels["range"][old.labels["mooring"] == mooring] *= np.exp(bias)
                    at = "" if mooring == UNKNOWN else f" at {names[mooring]}"
                    log.info(f"Scaled the earlier model's ranges{at} by {np.exp(bias):.4f}.")
        return old

    def _correction(self, matcher: Matcher, rows: Indices, advance: Advance) -> Correction:
        parts = []
        for some, samples, found in self._matches(matcher, rows):
            best, recorded = found.replica[:, :_FITTED].copy(), self._labels["recorded"][some, None]
            alike = found.valid[:, :_FITTED] & (matcher.labels["recorded"][best] == recorded)
            phases = matcher.residuals(samples.vectors, found.tilt[:, 0], best)
            score = np.where(alike, found.score[:, :_FITTED], -np.inf)
            parts.append((phases, found.place[:, :_FITTED], score))
            advance(some.size)
        columns = [
            *map(np.concatenate, zip(*parts, strict=True)),
            np.log(self._examples.target[rows]),
        ]
        recorded = self._labels["recorded"][rows]
        origins = (own if own.sum() >= _OWN_FIT else slice(None) for own in (~recorded, recorded))
        return Correction(*(fitted(*(column[own] for column in columns)) for own in origins))

    def _lessons(self, bank: Bank, chosen: Indices, rng: np.random.Generator) -> Arrays:
        matcher, recorded = self._matcher(bank), self._labels["recorded"]
        held = self._examples.held_out(_HELD_OUT, rng)[chosen]
        taken, tested = chosen[~held], chosen[held]
        real = tested[recorded[tested]]
        plain, tests = real if real.size >= _ENOUGH else tested, max(self._total // 10, 50)
        spoiled, narrowed = partial(lessons, rng=rng), partial(trials, rng=rng)
        sets: dict[str, tuple[Callable[..., Iterator[Arrays]], Indices]] = {
            "lessons": (spoiled, taken[repeats(recorded[taken], self._total, rng)]),
            "tests": (spoiled, tested[repeats(recorded[tested], tests, rng)]),
            "plain": (trials, plain),
            "narrow": (narrowed, np.sort(np.resize(plain, min(tests, _NARROWED)))),
        }
        total = sum(len(rows) for _, rows in sets.values()) + (0 if self._start else taken.size)
        with self._run.reporting(total, "samples matched") as advance:
            if matcher.correction is None:
                matcher.correction = self._correction(matcher, taken, advance)
            material = nested("model", matcher.correction.arrays())
            for name, (make, rows) in sets.items():
                parts = []
                for part in make(matcher, self._examples[rows], self._labels[rows]):
                    parts.append(part)
                    advance(len(part["log_range"]))
                material |= nested(name, stacked(parts))
        return material


def _capacity(examples: Examples, given: int | None) -> int:
    """The most replicas that the bank may hold."""
    _, frequencies, elements = examples.shape
    if elements < 2:
        raise InputError("one element can't range a source; an array needs at least two")
    if (values := frequencies * elements) > MAX_VALUES or values * elements > MAX_PAIRS:
        raise UnsupportedError(
            f"there are {frequencies:,} frequencies on {elements:,} elements, and the limits are "
            f"{MAX_VALUES:,} frequencies × elements and {MAX_PAIRS:,} frequencies × elements²; "
            f"keep fewer frequencies"
        )
    usual = np.clip(_USUAL_VALUES // values, *_USUAL_REPLICAS)
    return given or int(min(usual, _MOST_VALUES // values))


def _mixed(rows: Indices, rng: np.random.Generator) -> Indices:
    """The rows in shuffled runs, so that the bank doesn't fill up from one part of the data."""
    runs = rows // 100
    return rows[np.argsort(rng.permutation(runs.max(initial=0) + 1)[runs], kind="stable")]
