"""`sensitivity`: a sweep over one or two keys, or a ranking of them all."""

import hashlib
import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

from seaduct.acoustics import InputError
from seaduct.generate.simulation import whole
from seaduct.learn import Model, load_model
from seaduct.localize.pair.locate import find_method
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.overrides import parsed
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened
from seaduct.studies.runner import running
from seaduct.studies.samples import fingerprint, unseen
from seaduct.studies.sensitivity.sobol import Saltelli, lost_beyond, ranked
from seaduct.studies.sensitivity.sweep import Sweep, summed_up
from seaduct.studies.sensitivity.trials import Estimator
from seaduct.studies.sensitivity.variants import (
    Assume,
    Factor,
    Vary,
    at_centre,
    changed,
    factors,
    variants,
)

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

MAX_TRIALS = 5_000_000
SWEEP_SAMPLES, SOBOL_ROWS = 200, 128


@dataclass(frozen=True)
class Sensitivity:
    """A sensitivity study. `trials` has every estimate beside its truth, and `results` sums up.

    With no `factors`, the results are Sobol indices.
    """

    scenario: Scenario
    seed: int
    estimator: str
    assume: Assume
    factors: list[Factor]
    trials: "pd.DataFrame"
    results: "pd.DataFrame"


def _estimator(
    base: Scenario, model: FilePath | Model | None, method: str | None, thorough: bool
) -> Estimator:
    if not (base.array or base.pair) or not base.source:
        raise InputError("a study needs a scenario with [source], and [array] or [pair]")
    if base.pair and model is not None:
        raise InputError("a model ranges from an array; for a pair, the study scores locate")
    if base.array and method is not None:
        raise InputError("--method is locate's, for a pair; give an array a --model, or neither")
    find_method(method := method or "posterior")
    return Estimator(None if model is None else load_model(model), method, thorough)


def _digest(scenarios: list[Scenario]) -> str:
    """A fingerprint of what the keys alone don't show: the content of files."""
    return hashlib.sha256(json.dumps([one.attrs() for one in scenarios]).encode()).hexdigest()


def sensitivity(
    scenario: ScenarioLike,
    vary: Vary = None,
    samples: int | None = None,
    seed: int = 0,
    *,
    model: FilePath | Model | None = None,
    method: str | None = None,
    assume: Assume = "centre",
    thorough: bool = False,
    overrides: Overrides = None,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> Sensitivity:
    """How the error in range depends on one key of a scenario, or on a grid of two.

    `vary` is like `{"array.tilt": [-5, 0, 5]}` or `["array.tilt=-5:5:1"]`. Every value gets the
    same `samples` draws (200) of all else. With no `vary`, every uncertain key is ranked by its
    Sobol index, from `samples` rows (128; rounded up to a power of two).

    It scores `model`, or matched field, or for a pair `locate` by `method`. The last two `assume`
    that a varied key is at its "centre" in the unvaried scenario, or search its "prior" there, or
    are told the "truth". Only if `thorough` does matched field search a poor fit again, as `match`
    does. Work is kept in the folder `out`, so that the same call resumes.
    """
    varied, overrides = factors(vary), dict(parsed(overrides))
    if assume not in get_args(Assume) or (assume == "truth" and not varied):
        raise InputError(f"assume must be centre, prior or, with --vary, truth; not {assume!r}")
    if samples is None:
        samples = SWEEP_SAMPLES if varied else SOBOL_ROWS
    samples, seed = whole("samples", samples, 1, MAX_TRIALS), whole("seed", seed, 0, 2**64 - 1)
    base, _, files = opened(scenario, overrides)
    estimator = _estimator(base, model, method, thorough)
    size = samples if varied else max(2 ** math.ceil(math.log2(samples)), 8)
    each = math.prod(len(f.values) for f in varied) if varied else len(base.uncertain) + 6
    if size * each > MAX_TRIALS:
        raise InputError(f"that makes {size * each:,} trials, and the limit is {MAX_TRIALS:,}")

    work: Sweep | Saltelli
    if varied:
        points = variants(scenario, overrides, base, varied, assume)
        work = Sweep(varied, points, estimator, samples, unseen(seed))
    else:
        points, known = [], at_centre(base, base.uncertain if assume == "centre" else [])
        known.pop("source.depth", None)
        work = Saltelli(base, changed(scenario, overrides, known), estimator, size, unseen(seed))
    identity: dict[str, Any] = {
        "vary": [[factor.key, factor.labels, factor.unit] for factor in varied],
        "samples": samples,
        "seed": seed,
        "estimator": estimator.name(base),
        "assume": assume,
        "thorough": thorough,
        **base.attrs(),
        "model": estimator.model and fingerprint(estimator.model),
        "varied files": _digest([point.truth for point in points]),
    }
    with running("sensitivity", identity, out, files, workers, scheduler, progress) as runner:
        trials = work.run(runner)
    if isinstance(work, Saltelli):
        results = ranked(trials, work.factors, seed, lost_beyond(base, trials))
    else:
        results = summed_up(trials, varied, points)
    return Sensitivity(base, seed, estimator.name(base), assume, varied, trials, results)
