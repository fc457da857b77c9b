"""What is missing? Train on recorded data with and without help, and test on time held out."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct import learn
from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Indices, Mask, number
from seaduct.generate import ArraySamples, Block, Gaps, Job, dataset_job, open_samples, run
from seaduct.generate.array import ArraySimulator
from seaduct.generate.folder import Location
from seaduct.generate.lacking import find_gaps
from seaduct.generate.reach import AXES, placed, places_of
from seaduct.generate.simulation import MAX_SAMPLES, fill_job, whole
from seaduct.learn.method import DEFAULT, checked_options
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.fields import hint
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened
from seaduct.studies.errors import range_scores
from seaduct.studies.runner import Runner, quietly, running

if TYPE_CHECKING:
    import pandas as pd
    import xarray
    from distributed import Client

log = logging.getLogger(__name__)

Withhold = Mapping[str, tuple[float, float]] | Iterable[str] | None

TRAININGS = ("recorded", "resampled", "filled", "simulated", "fine-tuned")
ALL, IN_GAPS, ELSEWHERE = "all", "in the gaps", "elsewhere"
BLOCKS, FOLDS = 12, 4
_LEAST_SAMPLES = 60


@dataclass(frozen=True)
class Augmentation:
    """An augmentation study. `trials` has each training's estimate of each test sample.

    `results` sums those up: over all, in the gaps of the training data, and elsewhere. `gaps` are
    those of the first fold, and `quantity` is what the models learned: flat_range or range.
    """

    scenario: Scenario
    seed: int
    method: str
    quantity: str
    gaps: Gaps
    trials: "pd.DataFrame"
    results: "pd.DataFrame"


def _bounds(withhold: Withhold) -> dict[str, list[float]]:
    """Labels and their bounds, from a mapping or from texts such as `range=4000:6000`."""
    if isinstance(withhold, Mapping):
        items: list[Any] = [(name, *ends) for name, ends in withhold.items()]
    else:
        texts = [withhold] if isinstance(withhold, str) else withhold or ()
        items = [re.split("[=:]", text) for text in texts]
    if any(len(item) != 3 for item in items):
        raise InputError("--withhold needs LABEL=LOW:HIGH, such as range=4000:6000")
    return {name.strip(): sorted(number(name, end) for end in ends) for name, *ends in items}


def _withheld(examples: learn.Examples, bounds: dict[str, list[float]]) -> Mask:
    mask = np.zeros(len(examples), bool)
    for name, (low, high) in bounds.items():
        inside = (examples.label(name) >= low) & (examples.label(name) <= high)
        if not inside.any():
            raise InputError(f"no sample has a {name} from {low:g} to {high:g} to withhold")
        mask |= inside
    return mask


def held_out(blocks: Indices, fold: int) -> Mask:
    """Every fourth of twelve stretches of time, which are whole `blocks` and equal in samples."""
    sizes = np.bincount(blocks)
    stretch = BLOCKS * (sizes.cumsum() - sizes / 2) // sizes.sum()
    return np.asarray(stretch[blocks] % FOLDS == (fold + 1) % FOLDS)


def _labelled(dataset: "Location | xarray.Dataset", simulator: ArraySimulator) -> ArraySamples:
    """The samples that have a range, if they are of the scenario's array and band."""
    samples = open_samples(dataset)
    if misfit := samples.misfit(simulator.frequency, simulator.depth, "the scenario"):
        raise InputError(misfit)
    known = learn.Examples([samples]).label("range") > 0
    if not known.any():
        raise InputError(f"{samples.name} has no range to learn; ingest it with --track")
    return _part(samples, np.flatnonzero(known))


def _part(samples: ArraySamples, rows: Indices) -> ArraySamples:
    part = open_samples(samples.dataset.isel(sample=rows, missing_dims="ignore"))
    part.name, part.path = samples.name, samples.path
    return part


@dataclass
class _Trainer:
    """Makes the datasets and the models, each once, in the study's folder."""

    scenario: Scenario
    runner: Runner
    seed: int
    samples: int | None
    pretraining: int
    options: dict[str, Any]

    def _dataset(self, name: str, job: Job) -> str:
        path, runner = self.runner.path(f"{name}.zarr"), self.runner
        with quietly():
            run(job, path, runner.workers, runner.scheduler, runner.progress)
        return str(path)

    def _trained(self, name: str, *datasets: Any, start: learn.Model | None = None) -> learn.Model:
        path = self.runner.path(f"{name}.model")
        if not path.exists():
            log.info(f"Training: {name}.")
            with quietly():
                learn.train(datasets, path, start=start, seed=self.seed, **self.options)
        return learn.load_model(path)

    def model(self, training: str, fold: int, data: ArraySamples, gaps: Gaps) -> learn.Model:
        name = f"{training}-{fold + 1}"
        if training == "resampled":
            places = np.nan_to_num(places_of(data.dataset, data.name))
            rows = learn.resample(places[:, 0], places[:, 1], seed=self.seed)
            return self._trained(name, _part(data, rows))
        if training == "filled" and gaps.samples:
            new = self._dataset(f"fill-{fold + 1}", fill_job(gaps, self.samples, self.seed))
            return self._trained(name, data, new)
        if training in ("recorded", "filled"):
            return self._trained(f"recorded-{fold + 1}", data)
        # A seed apart, in case the data are themselves a simulation with the study's seed.
        job = dataset_job(self.scenario, self.pretraining, self.seed + 2**32)
        general = self._trained("simulated", self._dataset("simulated", job))
        return general if training == "simulated" else self._trained(name, data, start=general)

    def scored(
        self, training: str, fold: int, data: ArraySamples, gaps: Gaps, test: ArraySamples
    ) -> Block:
        model = self.model(training, fold, data, gaps)
        with quietly():
            found = learn.estimate_range(model, test, guess=True)
        size = np.full(len(test), sum(entry["samples"] for entry in model.history))
        columns = {name: found[name].to_numpy() for name in ("range", "flat_range", "status")}
        return columns | {"trained_on": size}


def augmentation(
    scenario: ScenarioLike,
    dataset: "Location | xarray.Dataset",
    seed: int = 0,
    *,
    test: "Location | xarray.Dataset | None" = None,
    withhold: Withhold = None,
    folds: int = 1,
    trainings: Sequence[str] = TRAININGS,
    samples: int | None = None,
    pretraining: int = 5000,
    method: str | None = None,
    options: Mapping[str, Any] | None = None,
    overrides: Overrides = None,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> Augmentation:
    """Compare ways to train on a labelled recording, on blocks of time that none of them saw.

    The `trainings` are on the data as recorded; resampled over range and bottom depth; filled, with
    `samples` draws of `scenario` in their gaps; on `pretraining` simulated samples alone; and that
    model fine-tuned on the data. `method` and `options` are those of `train`.

    Each of up to four `folds` holds out another quarter of the time. With `test`, that dataset is
    the test and nothing is held out. `withhold`, as `{"range": (4000, 6000)}`, makes a gap: its
    samples are only ever tested. Work is kept in the folder `out`, so that the same call resumes.
    """
    import pandas as pd

    seed = whole("seed", seed, 0, 2**32 - 1)
    folds = whole("folds", folds, 1, FOLDS if test is None else 1)
    samples = None if samples is None else whole("samples", samples, 1, MAX_SAMPLES)
    pretraining = whole("pretraining", pretraining, _LEAST_SAMPLES, MAX_SAMPLES)
    for name in set(trainings) - set(TRAININGS):
        raise InputError(f"there is no training {name!r}; {hint(name, list(TRAININGS))}")
    trainings = [name for name in TRAININGS if name in ("recorded", *trainings)]
    method, bounds = method or DEFAULT, _bounds(withhold)
    if method.endswith("svm") and "fine-tuned" in trainings:
        log.info("An SVM can't be fine-tuned, so that training is left out.")
        trainings.remove("fine-tuned")
    settings = checked_options(method, dict(options or {})).model_dump(mode="json")
    loaded, _, files = opened(scenario, overrides)
    if not loaded.array:
        raise InputError("the study trains models for an array, and the scenario has no [array]")
    simulator = ArraySimulator(loaded, seed)
    data = _labelled(dataset, simulator)
    apart = None if test is None else _labelled(test, simulator)
    examples, tested = learn.Examples([data]), learn.Examples([apart or data])
    flat = all(np.isfinite(each.label("flat_range")).all() for each in (examples, tested))
    quantity = "flat_range" if flat else "range"
    splits = list(_splits(examples, _withheld(examples, bounds), folds, apart is not None))

    identity = {
        "seed": seed,
        "samples": samples,
        "pretraining": pretraining,
        "withhold": bounds,
        "method": method,
        "options": settings,
        "dataset": examples.digest(),
        "test": apart and tested.digest(),
        **loaded.attrs(),
    }
    inputs, tables, found = [*files, data.path, apart.path if apart else None], [], []
    with running("augmentation", identity, out, inputs, workers, scheduler, progress) as runner:
        given = {**(options or {}), "method": method, "target": quantity, "progress": progress}
        trainer = _Trainer(loaded, runner, seed, samples, pretraining, given)
        for fold, (taught, held) in enumerate(splits):
            part, rows = _part(data, taught), np.arange(len(tested)) if apart else held
            found.append(gaps := find_gaps(placed([part]), loaded))
            trial = _part(apart or data, rows)
            about = {"fold": fold + 1, **_truth(tested, rows, trial, gaps)}
            for name in trainings:
                work = partial(trainer.scored, name, fold, part, gaps, trial)
                scored = runner.once(f"{name}-{fold + 1}", work)
                tables.append(pd.DataFrame({"training": name, **about, **scored}))
    trials = pd.concat(tables, ignore_index=True)
    return Augmentation(loaded, seed, method, quantity, found[0], trials, _results(trials, flat))


def _splits(
    examples: learn.Examples, withheld: Mask, folds: int, tested_apart: bool
) -> Iterator[tuple[Indices, Indices]]:
    """The rows to train on and to test, in each fold."""
    blocks = examples.blocks()
    for fold in range(folds):
        held = withheld | (held_out(blocks, fold) & (not tested_apart))
        if (~held).sum() < _LEAST_SAMPLES:
            raise InputError(
                f"{(~held).sum()} samples are left to train on, and it takes {_LEAST_SAMPLES}"
            )
        if not (held.any() or tested_apart):
            raise InputError("the samples are too close in time to hold any out")
        yield np.flatnonzero(~held), np.flatnonzero(held)


def _truth(tested: learn.Examples, rows: Indices, trial: ArraySamples, gaps: Gaps) -> Block:
    places = places_of(trial.dataset, trial.name)
    columns = {"time": tested.time[rows], "block": tested.blocks()[rows]}
    columns["where"] = np.where(gaps.holds(places), IN_GAPS, ELSEWHERE)
    columns |= {f"true_{axis}": values for axis, values in zip(AXES, places.T, strict=True)}
    return columns | {"true_flat_range": tested.label("flat_range")[rows]}


def _results(trials: "pd.DataFrame", flat: bool) -> "pd.DataFrame":
    import pandas as pd

    level = not flat or np.allclose(trials["true_range"], trials["true_flat_range"])
    quantities = ["flat_range"] * flat + ["range"] * (not (flat and level))
    rows = [
        {"training": name, "where": where, "quantity": quantity}
        | range_scores(part, quantity, part["block"])
        | {"trained_on": round(own["trained_on"].mean())}
        for quantity in quantities
        for where in (ALL, IN_GAPS, ELSEWHERE)
        for name, own in trials.groupby("training", sort=False)
        if len(part := own if where == ALL else own[own["where"] == where])
    ]
    return pd.DataFrame(rows)
