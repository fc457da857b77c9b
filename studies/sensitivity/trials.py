"""Simulate samples of several scenarios at once, and estimate where their sources are."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seaduct.generate import Block
from seaduct.generate.array import Answer, ArraySimulator
from seaduct.learn import Model, estimate_range
from seaduct.localize import Matcher, locate
from seaduct.scenarios import Draw, Scenario
from seaduct.studies.runner import quietly
from seaduct.studies.samples import as_dataset

if TYPE_CHECKING:
    import pandas as pd

# These keys change what the elements hear of a field, but not the field itself.
_AFTER_THE_FIELD = (
    *("array.tilt", "array.bow", "array.depth", "array.elements", "array.spacing"),
    *("signal.snr", "signal.snapshots", "signal.noise"),
    *("source.spectr", "source.tonals", "source.level"),
)
_MOST_ELEMENTS = 1000  # in one solve


def changes_the_field(key: str) -> bool:
    """Whether draws that differ in this key need a solve each."""
    return not key.startswith(_AFTER_THE_FIELD)


def solve(index: int, asked: Sequence[tuple[ArraySimulator, Draw, Hashable]]) -> list[Answer]:
    """The fields of some draws, each given with a name for its ocean and source.

    Those with one name take one solve, at all their elements.
    """
    groups, answers = defaultdict(list), {}
    for at, (simulator, _, name) in enumerate(asked):
        groups[name, at * simulator.depth.size // _MOST_ELEMENTS].append(at)
    for members in groups.values():
        elements = [asked[at][0].elements(asked[at][1]) for at in members]
        distinct, which = np.unique(np.hstack(elements), axis=1, return_inverse=True)
        simulator, draw, _ = asked[members[0]]
        field, engine = simulator.field(index, draw, distinct)
        ends = np.cumsum([own.shape[1] for own in elements])
        for at, columns in zip(members, np.split(which.ravel(), ends[:-1]), strict=True):
            answers[at] = Answer(asked[at][1], field[:, columns], engine)
    return [answers[at] for at in range(len(asked))]


def joined(blocks: Sequence[Block]) -> Block:
    """The rows of some blocks, in the columns that they all have."""
    names = [name for name in blocks[0] if all(name in block for block in blocks)]
    return {name: np.concatenate([block[name] for block in blocks]) for name in names}


@dataclass
class Estimator:
    """What a study scores: a model, `locate` for a pair, or else matched field."""

    model: Model | None
    method: str
    thorough: bool
    _matcher: tuple[Scenario, Matcher] | None = None

    def name(self, scenario: Scenario) -> str:
        """What a report calls it."""
        if scenario.pair:
            return f"locate ({self.method})"
        return f"the trained model ({self.model.method})" if self.model else "matched field"

    def __call__(self, assumed: Scenario, heard: Block) -> Block:
        """Each sample's `status`, and its estimates beside the truth, as NAME and true_NAME.

        A best guess is kept even where the status doubts it. A pair's sample is a station.
        """
        found: pd.DataFrame | Block
        with quietly():
            if assumed.pair:
                found, truth = self._located(assumed, heard)
            else:
                found = (
                    self._ranged(assumed, heard) if self.model else self._matched(assumed, heard)
                )
                truth = {name: heard[name] for name in ("range", "flat_range")}
        block = {name: np.asarray(found[name], float) for name in truth}
        block |= {f"true_{name}": values for name, values in truth.items()}
        return block | {"status": np.asarray(found["status"], str)}

    def _located(self, assumed: Scenario, heard: Block) -> "tuple[pd.DataFrame, Block]":
        _, first, pings = np.unique(heard["station"], return_index=True, return_counts=True)
        by = "station" if pings.max() > 1 else None
        middle = np.array([first + (pings - 1) // 2, first + pings // 2])
        truth = {
            name: heard[f"true_{name}"][middle].mean(0) for name in ("range", "depth", "bearing")
        }
        return locate(assumed, heard, method=self.method, by=by, workers=1), truth

    def _ranged(self, assumed: Scenario, heard: Block) -> "pd.DataFrame":
        assert self.model
        names = ["pressure"] + ["array"] * bool("array" in heard and self.model.layout.moorings)
        data = as_dataset(assumed, {name: heard[name] for name in names})
        return estimate_range(self.model, data, guess=True)

    def _matched(self, assumed: Scenario, heard: Block) -> Block:
        kept = self._matcher  # read once, since another of a worker's threads may replace it
        if kept is None or kept[0] is not assumed:
            self._matcher = kept = assumed, Matcher(assumed, quick=not self.thorough)
        names = list(assumed.moorings)
        mooring = np.array([names.index(name) for name in heard["array"]]) if names else None
        return dict(kept[1].estimate(heard["pressure"], mooring, guess=True))
