"""Do the error bars hold? Draw the truth, simulate what is heard, estimate, and count."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from seaduct.acoustics import InputError
from seaduct.generate.simulation import whole
from seaduct.generate.store import differences
from seaduct.learn import Model
from seaduct.scenarios import Overrides, Scenario, ScenarioLike, load
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened
from seaduct.studies.calibration import tabulate
from seaduct.studies.coverage_array import ArrayTrials
from seaduct.studies.coverage_pair import PairTrials
from seaduct.studies.runner import CLAIM, WORK, running

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

Models = FilePath | Model | Sequence[FilePath | Model] | None
Methods = Mapping[str, Any] | Sequence[str] | str | None

MAX_SAMPLES = 1_000_000
_BASELINE = 400  # samples
_WRITES = "report.html", "results.csv", "baseline.csv", "figures", CLAIM, WORK


@dataclass(frozen=True)
class Coverage:
    """A coverage study.

    `fixes` has a row for each method's estimate of each ping, station or sample (the column `fit`
    says which), with its truth. `results` sums those up, over all and by bands of the truth.

    With a second scenario as the `truth`, `changes` says how it differs, and `baseline` has the
    overall results of a smaller study in which the assumptions were right.
    """

    scenario: Scenario
    seed: int
    fixes: "pd.DataFrame"
    results: "pd.DataFrame"
    truth: Scenario | None = None
    changes: tuple[str, ...] = ()
    baseline: "pd.DataFrame | None" = None


def coverage(
    scenario: ScenarioLike,
    samples: int = 2000,
    seed: int = 0,
    *,
    overrides: Overrides = None,
    methods: Methods = None,
    model: Models = None,
    truth: ScenarioLike | None = None,
    truth_overrides: Overrides = None,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> Coverage:
    """Check each method's 95% intervals on `samples` independent draws.

    A pair's pings are located by both of `locate`'s methods. If it has several pings to a station,
    a tenth as many stations are checked too. An array's samples are ranged by each trained `model`,
    or with none by matched field. `methods` names others, or maps names to functions of your own:
    for a pair like those in `localize.METHODS`, and for an array from a Dataset to columns.

    The methods assume `scenario`. The draws come from it too, unless `truth` is another scenario
    or `truth_overrides` changes it. A study with a folder `out` keeps its work there and resumes,
    unless it runs functions of your own, which may have changed since.
    """
    samples, seed = whole("samples", samples, 1, MAX_SAMPLES), whole("seed", seed, 0, 2**64 - 1)
    assumed, _, files = opened(scenario, overrides)
    inputs: list[FilePath] = list(files)
    actual = load(assumed, truth_overrides) if truth_overrides and truth is None else None
    if truth is not None:
        actual, _, files = opened(truth, truth_overrides)
        inputs += files
    if actual and bool(actual.pair) != bool(assumed.pair):
        raise InputError("the scenario and the truth must both have a pair, or both an array")
    models = (
        [] if model is None else [model] if isinstance(model, str | os.PathLike | Model) else model
    )
    methods = [methods] if isinstance(methods, str) else methods
    if assumed.pair and models:
        raise InputError("a model ranges a vertical array's samples, and this scenario has a pair")
    trials = PairTrials(assumed, methods) if assumed.pair else ArrayTrials(assumed, methods, models)
    inputs += [path for path in models if not isinstance(path, Model)]

    identity: dict[str, Any] = {
        "seed": seed,
        "samples": samples,
        "methods": trials.identity,
        **assumed.attrs(),
    }
    identity["truth"] = actual.attrs() if actual else None
    with ExitStack() as stack:
        where = workers, scheduler, progress
        runner = stack.enter_context(running("coverage", identity, out, inputs, *where, _WRITES))
        if trials.borrowed:
            runner = stack.enter_context(running("coverage", identity, None, inputs, *where))
        fixes = trials.run(runner, "drawn", actual or assumed, samples, seed)
        results = tabulate(fixes, *trials.axes(fixes))
        if actual is None:
            return Coverage(assumed, seed, fixes, results)
        right = trials.run(runner, "baseline", assumed, min(samples, _BASELINE), seed)
    changes = tuple(
        change.replace(" there and ", " in truth, and taken as ").removesuffix(" here")
        for change in differences(assumed.attrs(), actual.attrs())
    )
    baseline = tabulate(right, trials.axes(right)[0], {})
    return Coverage(assumed, seed, fixes, results, actual, changes, baseline)
