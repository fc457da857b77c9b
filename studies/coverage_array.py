"""The trials of an array's coverage study: simulate spectra, and range them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import Block, Job, dataset_job, open_samples
from seaduct.generate.results import OK
from seaduct.learn import Model, estimate_range, load_model
from seaduct.localize.matched.matcher import Matcher, effort_for
from seaduct.localize.matched.processors import Processor
from seaduct.scenarios import Scenario
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.calibration import bands, by_method
from seaduct.studies.runner import Runner, quietly
from seaduct.studies.samples import as_dataset, fingerprint, unseen

if TYPE_CHECKING:
    import pandas as pd
    import xarray

Method = Callable[["xarray.Dataset"], Any]

QUANTITIES = "range", "flat_range", "source_depth", "tilt"
_BANDED = "range", "source_depth", "tilt", "snr"
_BLOCK = 40
_MANY = 1000  # matched field is checked at the effort that it gives a large dataset


class _MatchedField:
    """Builds its matcher at the first samples, and keeps it for all that a worker is given."""

    def __init__(self, assumed: Scenario, method: str) -> None:
        self.assumed, self.method = assumed, Processor(method).method
        self._matchers: dict[bytes, Matcher] = {}

    def __call__(self, data: "xarray.Dataset") -> Block:
        samples = open_samples(data)
        if (key := np.append(samples.frequency, samples.depth).tobytes()) not in self._matchers:
            self._matchers[key] = Matcher(
                self.assumed,
                samples.frequency,
                samples.depth,
                method=self.method,
                effort=effort_for(_MANY),
            )
        moorings = samples.mooring(list(self.assumed.moorings))
        return self._matchers[key].estimate(data["pressure"].values, moorings)


class ArrayTrials:
    """`identity` tells these methods from others, and `borrowed` that some are the user's own."""

    def __init__(
        self,
        assumed: Scenario,
        methods: Mapping[str, Method] | Sequence[str] | None,
        models: Sequence[FilePath | Model],
    ) -> None:
        self.methods: dict[str, Method] = {}
        identity: dict[str, str] = {}
        for model in map(load_model, models):
            name = model.path.stem if model.path else model.method
            name += f" {len(identity) + 1}" * (name in identity)
            self.methods[name], identity[name] = (
                partial(estimate_range, model),
                f"{name} {fingerprint(model)}",
            )
        if isinstance(methods, Mapping):
            self.methods |= methods
        else:
            for name in methods or ([] if models else ["bartlett"]):
                self.methods[name] = _MatchedField(assumed, name)
        if not self.methods:
            raise InputError("methods is empty")
        self.identity = [identity.get(name, name) for name in self.methods]
        self.borrowed = isinstance(methods, Mapping)

    def run(
        self, runner: Runner, stage: str, truth: Scenario, samples: int, seed: int
    ) -> "pd.DataFrame":
        """Each method's estimates for new samples of `truth`."""
        job = dataset_job(truth, samples, unseen(seed))
        work = partial(_trials, truth, job, self.methods)
        block = runner.map(f"{stage} samples", work, samples, min(job.block, _BLOCK))
        return by_method(block, self.methods, "sample")

    def axes(self, fixes: "pd.DataFrame") -> tuple[Sequence[str], dict[str, Floats]]:
        """The quantities to judge, and the edges of the bands to judge them in.

        What was known for certain isn't judged, nor `flat_range` where it is the range.
        """
        idle = {name for name in QUANTITIES[2:] if not (fixes[name] - fixes[f"true_{name}"]).any()}
        idle |= {name for name in QUANTITIES[1:] if fixes[f"{name}_low"].isna().all()}
        if fixes["true_flat_range"].equals(fixes["true_range"]):
            idle.add("flat_range")
        varied = [
            name for name in _BANDED if name == "range" or fixes[f"true_{name}"].nunique() > 1
        ]
        edges = {name: bands(fixes[f"true_{name}"].to_numpy()) for name in varied}
        return [name for name in QUANTITIES if name not in idle], edges


def _trials(truth: Scenario, job: Job, methods: dict[str, Method], start: int, count: int) -> Block:
    """Columns (sample, method) for `count` samples from index `start`. Methods see no labels."""
    drawn, empty = job.work(start, count), np.full(count, np.nan)
    data = as_dataset(truth, {name: drawn[name] for name in ("pressure", "array") if name in drawn})
    with quietly():
        found = [estimate(data) for estimate in methods.values()]
    block = {"status": np.column_stack([one.get("status", [OK] * count) for one in found])}
    for name in (name + end for name in QUANTITIES for end in ("", "_low", "_high")):
        block[name] = np.column_stack([one.get(name, empty) for one in found]).astype(float)
    for name in dict.fromkeys((*QUANTITIES, *_BANDED)):
        block[f"true_{name}"] = np.column_stack([drawn.get(name, empty)] * len(found))
    return block
