"""The error at each value of a key, from the same random numbers at every value."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.generate import Block
from seaduct.generate.array import Answer, ArraySimulator
from seaduct.generate.pair import simulate_pair
from seaduct.learn.scores import signed_errors
from seaduct.scenarios import Draw
from seaduct.studies.errors import absolute_errors, mean_and_band, range_scores
from seaduct.studies.runner import Runner
from seaduct.studies.sensitivity.trials import Estimator, changes_the_field, joined, solve
from seaduct.studies.sensitivity.variants import Factor, Variant

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_VALUES = 2_000_000
_BLOCK_TRIALS = 64
_LEAST_BLOCKS = 8


class Sweep:
    """The work of a sweep. An item is one sample of all the variants that share an estimator."""

    def __init__(
        self,
        varied: list[Factor],
        variants: list[Variant],
        estimator: Estimator,
        samples: int,
        seed: int,
    ) -> None:
        self.variants, self.estimator, self.samples, self.seed = variants, estimator, samples, seed
        self.in_field = np.array([changes_the_field(factor.key) for factor in varied])
        groups = defaultdict(list)
        for at, variant in enumerate(variants):
            groups[id(variant.assumed)].append(at)
        self.groups = list(groups.values())
        self.simulators = [ArraySimulator(v.truth, seed) for v in variants if not v.truth.pair]

    def run(self, runner: Runner) -> "pd.DataFrame":
        """A row for each sample of each variant."""
        import pandas as pd

        size = len(self.groups) * self.samples
        values = max((math.prod(simulator.shape) for simulator in self.simulators), default=1)
        trials = min(_BLOCK_TRIALS, _BLOCK_VALUES // values) if self.simulators else 2000
        block = min(trials // max(map(len, self.groups)), math.ceil(size / _LEAST_BLOCKS))
        table = pd.DataFrame(runner.map("sweep", self, size, max(block, 1)))
        return table.sort_values(["variant", "sample"], ignore_index=True)

    def __call__(self, start: int, count: int) -> Block:
        groups, samples = np.divmod(np.arange(start, start + count), self.samples)
        blocks = []
        for group in np.unique(groups):
            own, members = samples[groups == group], self.groups[group]
            heard = self._spectra(members, own) if self.simulators else self._picks(members, own)
            if self.simulators and len({block["pressure"].shape for block in heard}) == 1:
                heard = [joined(heard)]  # estimators are quicker on many samples at once
            assumed = self.variants[members[0]].assumed
            found = joined([self.estimator(assumed, block) for block in heard])
            about = {"variant": np.repeat(members, own.size), "sample": np.tile(own, len(members))}
            blocks.append(about | found)
        return joined(blocks)

    def _picks(self, members: list[int], samples: np.ndarray) -> list[Block]:
        blocks = []
        for truth in (self.variants[at].truth for at in members):
            if not (truth.pair and truth.source):
                raise InputError("a study of a pair needs a [source] table")
            first, count = (truth.pair.pings * int(n) for n in (samples[0], samples.size))
            blocks.append(simulate_pair(truth, self.seed, first, count))
        return blocks

    def _spectra(self, members: list[int], samples: np.ndarray) -> list[Block]:
        simulators, indices = [self.simulators[at] for at in members], samples.tolist()
        draws = [s.scenario.draws(len(indices), self.seed, indices[0]) for s in simulators]
        answers = [
            self._answers(members, index, drawn)
            for index, *drawn in zip(indices, *draws, strict=True)
        ]
        by_variant = zip(*answers, strict=True)
        return [s.block(indices, own) for s, own in zip(simulators, by_variant, strict=True)]

    def _answers(self, members: list[int], index: int, draws: list[Draw]) -> list[Answer]:
        asked = [
            (self.simulators[at], draw, tuple(self.variants[at].at * self.in_field))
            for at, draw in zip(members, draws, strict=True)
        ]
        try:
            return solve(index, asked)
        except UnsupportedError:
            return [simulator.answer(index, draw) for simulator, draw, _ in asked]


def _scores(trials: "pd.DataFrame") -> dict[str, Any]:
    row = range_scores(trials)
    if "flat_range" in trials and trials["flat_range"].notna().any():
        flat = range_scores(trials, "flat_range")
        row |= {f"flat_range_{name}": flat[name] for name in flat if name[:4] in ("mape", "bias")}
    for name in ("depth", "bearing"):
        if name in trials:
            misses = (trials[name] - trials[f"true_{name}"]).abs().dropna()
            row |= mean_and_band(f"{name}_error", misses.to_numpy())
    return row


def summed_up(
    trials: "pd.DataFrame", varied: list[Factor], variants: list[Variant]
) -> "pd.DataFrame":
    """A row for each variant. `rise` is its MAPE less the least, sample against sample."""
    import pandas as pd

    rows = []
    for variant, (_, own) in zip(variants, trials.groupby("variant"), strict=True):
        row: dict[str, Any] = {}
        for end, factor, at in zip(("", "_2"), varied, variant.at, strict=False):
            row |= {f"key{end}": factor.key, f"value{end}": factor.labels[at]}
            row[f"unit{end}"] = factor.unit
        rows.append(row | _scores(own))
    errors = absolute_errors(signed_errors(trials["range"], trials["true_range"]))
    errors = errors.reshape(len(variants), -1)
    for row, rise in zip(rows, errors - errors[errors.mean(axis=1).argmin()], strict=True):
        row |= mean_and_band("rise", rise)
    table, first = pd.DataFrame(rows), ["key", "value", "mape", "bias"]
    return table[[*first, *table.columns.drop(first)]]
