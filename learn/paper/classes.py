"""What the paper's classifiers share: classes of range, tilt correction and resampling."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask, Singles
from seaduct.generate.results import OK
from seaduct.learn import resampling
from seaduct.learn.archive import Arrays, stacked
from seaduct.learn.examples import Examples
from seaduct.learn.invariant import WINDOW, fit_examples
from seaduct.learn.invariant_fit import ArrayInvariant, correct_tilt
from seaduct.learn.method import NO_SIGNAL, Options
from seaduct.learn.run import Run

log = logging.getLogger(__name__)

Features = Callable[[ArrayLike], Singles]
MAX_CLASSES = 20_000
MAX_WEIGHTS = 500_000_000
_AT_ONCE = 250  # samples


class ClassifierOptions(Options):
    """Lengths are in metres. `resample` is the count for each cell, or 0 to leave the set alone."""

    nearest: float = Field(1000, gt=0)
    farthest: float = Field(9000, gt=0)
    step: float = Field(10, gt=0)
    tilt_correction: bool = True
    tilt_window: float = Field(WINDOW, ge=0, le=1e6)
    resample: int = Field(0, ge=0, le=resampling.MAX_COUNT)
    resample_range: float = Field(resampling.RANGE_STEP, gt=0)
    resample_depth: float = Field(resampling.DEPTH_STEP, gt=0)


def class_ranges(distance: Floats, options: ClassifierOptions) -> Floats:
    """The range of each class: `nearest` to `farthest`, and on beyond them to hold every label."""
    if options.farthest <= options.nearest:
        raise InputError("the option farthest must be more than nearest")
    asked = round((options.farthest - options.nearest) / options.step)
    first = min(round((distance.min() - options.nearest) / options.step), 0)
    first = max(first, 1 - math.ceil(options.nearest / options.step))
    last = max(round((distance.max() - options.nearest) / options.step), asked)
    if last - first >= MAX_CLASSES:
        raise InputError(
            f"a step of {options.step:g} m makes {last - first + 1:,} classes, and the limit is "
            f"{MAX_CLASSES:,}"
        )
    ranges = options.nearest + options.step * np.arange(first, last + 1.0)
    if (first, last) != (0, asked):
        log.info(f"To hold every label, the classes run from {ranges[0]:g} to {ranges[-1]:g} m.")
    return ranges


def nearest_class(distance: Floats, ranges: Floats) -> Indices:
    """The place of each distance among the classes."""
    return np.searchsorted((ranges[1:] + ranges[:-1]) / 2, distance)


@dataclass(frozen=True)
class Inputs:
    """Examples, with the tilt (°) to take out of each and the features to make of them."""

    examples: Examples
    tilt: Floats
    features: Features

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Inputs":
        return Inputs(self.examples[rows], self.tilt[rows], self.features)

    def upright(
        self, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, NDArray[np.complex64]]]:
        """Batches of rows and their corrected spectra."""
        layout = self.examples.layout
        for rows, pressure in self.examples.batches(size, rng):
            if np.isfinite(self.tilt[rows]).any():
                pressure = correct_tilt(pressure, layout.frequency, layout.depth, self.tilt[rows])
            yield rows, pressure

    def batches(
        self, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, Singles]]:
        """Batches of rows and their features."""
        return ((rows, self.features(pressure)) for rows, pressure in self.upright(size, rng))

    def resampled(self, options: ClassifierOptions, run: Run) -> "Inputs":
        """The inputs evened out over range and bottom depth, if the options ask for that."""
        if not options.resample:
            return self
        labels = self.examples.target, self.examples.label("mean_bottom_depth")
        steps = options.resample_range, options.resample_depth
        return self[resampling.resample(*labels, options.resample, *steps, run.rng("resample"))]


def _measured_tilt(examples: Examples, window: float, advance: Callable[[int], None]) -> Floats:
    """The median-filtered tilt, or failing that the sample's own best guess."""
    fit, tilt = fit_examples(examples, window, advance=advance)
    return np.where(np.isnan(tilt), fit.tilt, tilt)


def training_inputs(
    examples: Examples, features: Features, options: ClassifierOptions, run: Run
) -> Inputs:
    """The examples with their tilts: the label where there is one, and else the invariant's."""
    if not options.tilt_correction:
        return Inputs(examples, np.full(len(examples), np.nan), features)
    try:
        ArrayInvariant(examples.layout.frequency, examples.layout.depth)
    except InputError as error:
        raise InputError(f"{error}; train with --tilt-correction false") from None
    tilt = examples.label("tilt")
    unknown = np.isnan(tilt)

    def measure() -> Arrays:
        with run.reporting(int(unknown.sum()), "tilts") as advance:
            return {"tilt": _measured_tilt(examples[unknown], options.tilt_window, advance)}

    if unknown.any():
        tilt[unknown] = run.once("tilts", measure)["tilt"]
    return Inputs(examples, tilt, features)


def classify(
    decide: Callable[[Singles], Arrays],
    features: Features,
    options: ClassifierOptions,
    examples: Examples,
    advance: Callable[[int], None],
) -> Arrays:
    """A predictor's columns, from what `decide` makes of features. No label is read."""
    tilt = np.full(len(examples), np.nan)
    if options.tilt_correction:  # which takes most of the time
        tilt, advance = _measured_tilt(examples, options.tilt_window, advance), lambda count: None
    parts = []
    for rows, values in Inputs(examples, tilt, features).batches(_AT_ONCE):
        parts.append(decide(values) | {"status": np.where(values.any(axis=1), OK, NO_SIGNAL)})
        advance(rows.size)
    return stacked(parts) | {"tilt": tilt}
