"""The vertical-array paper's experiments, rerun on a simulated cruise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seaduct import learn
from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, number
from seaduct.generate import Block
from seaduct.generate.simulation import whole
from seaduct.learn.invariant_fit import ArrayInvariant
from seaduct.learn.method import checked_options
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened
from seaduct.studies.papers import vertical_tables as tables
from seaduct.studies.papers.vertical_cruise import START, Cruise, Sweep, levelled
from seaduct.studies.runner import Runner, quietly, running
from seaduct.studies.samples import as_dataset

if TYPE_CHECKING:
    import pandas as pd
    import xarray
    from distributed import Client

TRAINING_SHARE = 0.9
"""Of the cruise, from its start. The rest is the test."""
TILTS = tuple(range(-5, 6))
DEEPENINGS = tuple(range(-4, 5))
"""Changes of the bottom's depth, in per cent."""
RESAMPLE = 10
MAX_VALUES = 40_000_000
"""The most spectral values in a cruise, which is held in memory: 30,000 of the paper's samples."""
_BLOCK = 200


class Trial(NamedTuple):
    """One model of the cruise. `training` is the place of its array, or `BOTH`."""

    method: str
    training: int
    corrected: bool
    resampled: bool = False


BOTH = 2
TRIALS = (
    *(
        Trial(method, training, corrected)
        for method in ("scm-fnn", "gcc-fnn")
        for training in (0, 1, BOTH)
        for corrected in (True, False)
    ),
    *(Trial("scm-fnn", BOTH, corrected, True) for corrected in (True, False)),
    *(Trial(method, at, True) for method in ("scm-svm", "gcc-svm") for at in (0, 1, BOTH)),
)


@dataclass(frozen=True)
class VerticalPaper:
    """What the study found. Errors of range are in per cent, and those of position in metres.

    `results` has a row for each model and test array, and `positions` one for each pair of those.
    Both carry the paper's figure where it gives one. `curves` has the errors on level bottoms by
    tilt and by bottom depth. `cruise` has the labels of every sample, `invariant` its tilt and
    range from the array invariant, and `estimates` every model's range for each test sample.
    """

    scenario: Scenario
    seed: int
    settings: dict[str, Any]
    results: "pd.DataFrame"
    positions: "pd.DataFrame"
    curves: "pd.DataFrame"
    cruise: "pd.DataFrame"
    invariant: "pd.DataFrame"
    estimates: "pd.DataFrame"


def vertical_paper(
    scenario: ScenarioLike = "savex",
    out: FilePath | None = None,
    *,
    minutes: float = 700,
    step: float = 15,
    width: int = 64,
    learning_rate: float = 1e-3,
    epochs: int = 100,
    seed: int = 0,
    overrides: Overrides = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> VerticalPaper:
    """Sail for `minutes` about two moorings, with a sample every `step` seconds; train and test.

    The paper has 700 minutes, a `step` of 10, a `width` of 5,000 and a `learning_rate` of 1e-5.
    With the folder `out`, an interrupted call resumes when it is made again.
    """
    loaded, name, files = opened(scenario, overrides)
    if len(loaded.moorings) != 2:
        raise InputError(f"the paper has two array.moorings, and {name} has {len(loaded.moorings)}")
    minutes, step = number("minutes", minutes, 10, 1e4), number("step", step, 1, 600, "s")
    seed = whole("seed", seed, 0, 2**32 - 1)
    network = {"width": width, "learning_rate": learning_rate, "epochs": epochs, "split": "random"}
    checked_options("scm-fnn", network)
    cruise = Cruise(loaded, seed, minutes, step)
    _check_size(cruise)
    settings = {"minutes": minutes, "step": step, **network}
    identity = {"seed": seed, **settings, **loaded.attrs()}
    with running("vertical-paper", identity, out, files, workers, scheduler, progress) as runner:
        heard = runner.map("cruise", cruise, cruise.steps, 20 * cruise.stretch, "steps")
        data = as_dataset(loaded, heard)
        fits = runner.once("invariant", partial(_invariant, data, progress))
        testing = data.time.values >= START + np.timedelta64(
            round(60 * minutes * TRAINING_SHARE), "s"
        )
        # The models get the invariant's tilt, and never the true one.
        known = data.assign(tilt=("sample", fits["tilt"]))
        work = partial(_run_trials, known, testing, network, _classes(loaded), seed)
        ranges = runner.map("models", work, len(TRIALS), 1, "models")["range"]
        curves = _curves(runner, levelled(loaded), seed, cruise.size, network | _classes(loaded))
    labels = data.drop_vars(["pressure", "frequency", "depth"]).to_dataframe()
    labels = labels.reset_index(drop=True).assign(test=testing)
    estimates = tables.estimates(labels, [*loaded.moorings, "both"], TRIALS, ranges)
    return VerticalPaper(
        loaded,
        seed,
        settings,
        tables.range_errors(estimates, list(loaded.moorings)),
        tables.position_errors(estimates, loaded),
        curves,
        labels,
        labels[["time", "array"]].assign(**fits),
        estimates,
    )


def _check_size(cruise: Cruise) -> None:
    simulator = cruise.simulator
    ArrayInvariant(simulator.frequency, simulator.depth)
    most = min(MAX_VALUES // int(np.prod(simulator.shape)), 30_000)
    if not 100 <= cruise.size <= most:
        raise InputError(
            f"minutes and step make {cruise.size:,} samples, and the study takes 100 to {most:,}"
        )


def _classes(scenario: Scenario) -> dict[str, float]:
    assert scenario.source
    nearest, farthest = scenario.source.range.support
    return {"nearest": nearest, "farthest": farthest}


def _invariant(data: "xarray.Dataset", progress: bool) -> Block:
    with quietly():
        table = learn.array_invariant(data, progress=progress)
    return {name: table[name].to_numpy() for name in ("tilt", "raw_tilt", "range", "flat_range")}


def _run_trials(
    data: "xarray.Dataset",
    testing: Any,
    network: dict[str, Any],
    classes: dict[str, float],
    seed: int,
    start: int,
    count: int,
) -> Block:
    """Each trial's range for every test sample. Samples are from the two arrays in turn."""
    array = np.arange(testing.size) % 2
    ranges = np.empty((count, testing.sum()))
    for row, trial in enumerate(TRIALS[start : start + count]):
        chosen = data.isel(sample=~testing & ((array == trial.training) | (trial.training == BOTH)))
        options: dict[str, Any] = classes | (network if trial.method.endswith("fnn") else {})
        options |= {"tilt_correction": trial.corrected, "resample": RESAMPLE * trial.resampled}
        with quietly():
            # With no names of moorings, a model takes either array's samples.
            model = learn.train(chosen.drop_vars("array"), None, trial.method, seed=seed, **options)
            for at in 0, 1:
                test = data[["pressure", "time"]].isel(sample=testing & (array == at))
                ranges[row, at::2] = learn.estimate_range(model, test)["range"]
    return {"range": ranges}


def _curves(
    runner: Runner, level: Scenario, seed: int, size: int, options: dict[str, Any]
) -> "pd.DataFrame":
    """Networks that know one ocean and an upright array, tried at other tilts and depths."""
    training, samples = 3 * size // 4, min(size // 10, _BLOCK)
    depth = level.values()["ocean.bottom"]
    changes = [{"array.tilt": float(tilt)} for tilt in TILTS]
    changes += [{"ocean.bottom": depth * (1 + change / 100)} for change in DEEPENINGS]
    upright = runner.map("upright", Sweep(level, seed, 0, training, [{}]), training, _BLOCK)
    sweep = Sweep(level, seed, training, samples, changes)
    changed = runner.map("changed", sweep, len(changes) * samples, samples)
    methods = "scm-fnn", "gcc-fnn"
    sets = as_dataset(level, upright), as_dataset(level, changed)
    work = partial(_run_level, *sets, methods, options, seed)
    ranges: Floats = runner.map("level models", work, len(methods), 1, "models")["range"]
    values = [("tilt", tilt) for tilt in TILTS] + [("bottom_depth", d) for d in DEEPENINGS]
    return tables.curves(methods, values, ranges, changed["range"])


def _run_level(
    upright: "xarray.Dataset",
    changed: "xarray.Dataset",
    methods: Sequence[str],
    options: dict[str, Any],
    seed: int,
    start: int,
    count: int,
) -> Block:
    ranges = []
    for method in methods[start : start + count]:
        with quietly():
            model = learn.train(upright, None, method, seed=seed, tilt_correction=False, **options)
            ranges.append(learn.estimate_range(model, changed)["range"])
    return {"range": np.array(ranges)}
