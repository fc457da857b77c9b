"""`gaps`: which cells of range, mean bottom depth and source depth a dataset lacks."""

import logging
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.generate.cells import THIN, Box, Grid, thin_boxes
from seaduct.generate.reach import AXES, Placed, placed, probe
from seaduct.generate.samples import Datasets, listed, path_of
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers import check_output, write_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_LEAST = 100  # samples in all; a smaller dataset is judged against this many
_DENSEST = 5  # the rest counts as no denser than this many times the dataset, evenly spread
# Simulated samples spread over every ocean that the scenario allows, and a recording over one. So
# gaps are filled more densely than the rest, though not past a training set that is large enough.
_DENSER, _ENOUGH = 4, 20_000
_EXACT = 1e9  # probes that stand for shares which are known exactly


@dataclass(frozen=True)
class Gaps:
    """What a dataset lacks. The arrays are over the cells of `grid`.

    `counts` has the samples in each cell, and `share` the part that each should have. The cells of
    `boxes` that are `lacking` should be filled until the dataset is spread as `level` samples of
    the scenario would be. `anchors` are draws of the scenario that lie in them, by key.
    """

    data: Placed
    scenario: Scenario | None
    grid: Grid
    counts: Indices
    share: Floats
    boxes: tuple[Box, ...]
    lacking: Mask
    level: float
    anchors: dict[str, Floats]

    @property
    def axes(self) -> list[str]:
        """The axes that the dataset has labels for."""
        return [axis for axis, e in zip(AXES, self.grid.edges, strict=True) if np.isfinite(e[0])]

    @property
    def needed(self) -> Floats:
        """How many new samples each cell should get, on average."""
        return np.where(self.lacking, self.level * self.share - self.counts, 0.0)

    @property
    def samples(self) -> int:
        """How many new samples fill the gaps. For a pair, these are stations."""
        return max(round(self.needed.sum()), int(self.lacking.any()))

    def holds(self, places: Floats) -> Mask:
        """Whether each of `places` (sample, axis) lies in a lacking cell."""
        return np.append(self.lacking, False)[self.grid.cell(places)]

    def cells(self) -> "pd.DataFrame":
        """A row for each cell: its bounds (m), its samples, its status, and how many it needs."""
        import pandas as pd

        index = np.indices(self.grid.shape).reshape(len(AXES), -1)
        columns: dict[str, Any] = {}
        for axis, edges, at in zip(AXES, self.grid.edges, index, strict=True):
            if axis in self.axes:
                columns |= {f"{axis}_from": edges[at], f"{axis}_to": edges[at + 1]}
        beyond = (self.share == 0) & (self.counts == 0)
        status = np.select([self.lacking, beyond], ["lacking", "out of reach"], "covered")
        about = {"samples": self.counts, "needed": self.needed.round(2), "status": status}
        return pd.DataFrame(columns | {name: values.ravel() for name, values in about.items()})

    def regions(self) -> "pd.DataFrame":
        """A row for each gap, the largest first, with its bounds (m): NaN where it has none.

        Where gaps overlap, the `share` (%) and the `needed` samples count with the surer one.
        """
        import pandas as pd

        rows, left = [], self.lacking.copy()
        for box in self.boxes:
            row: dict[str, float] = {}
            cells = np.argwhere(self.lacking[box]) + [span.start for span in box]
            for axis, edges, span, at in zip(AXES, self.grid.edges, box, cells.T, strict=True):
                bounded = at.size and span != slice(0, edges.size - 1)
                ends = edges[[at.min(), at.max() + 1]] if bounded else (np.nan, np.nan)
                row |= {f"{axis}_from": ends[0], f"{axis}_to": ends[1]}
            row["share"] = 100 * self.share[box][left[box]].sum()
            row["needed"] = self.needed[box][left[box]].sum()
            left[box] = False
            rows += [row] * bool(row["share"])
        names = [f"{axis}_{end}" for axis in self.axes for end in ("from", "to")]
        table = pd.DataFrame(rows, columns=[*names, "share", "needed"])
        return table.sort_values("share", ascending=False, ignore_index=True)

    def finding(self) -> str:
        """One or two sentences: how much is lacking, and where the largest gap is."""
        space = "the scenario's reach" if self.scenario else "its own span"
        if not self.lacking.any():
            return f"{self.data.name} has no gaps in {space}."
        regions = self.regions()
        bounds = [
            f"{axis.replace('_', ' ')} {low:,g}–{regions[f'{axis}_to'][0]:,g} m"
            for axis in self.axes
            if not math.isnan(low := regions[f"{axis}_from"][0])
        ]
        which = "The gap" if len(regions) == 1 else f"The largest of {len(regions)} gaps"
        where = f" {which} is at {', '.join(bounds)}." if bounds else ""
        share = 100 * self.share[self.lacking].sum()
        return f"{self.data.name} lacks {share:.{int(share < 10)}f}% of {space}.{where}"


def find_gaps(data: Placed, scenario: Scenario | None) -> Gaps:
    """The gaps of some samples: in what a scenario reaches, or else in their own span."""
    drawn: dict[str, Floats] = {}
    probes: Floats
    if scenario:
        tried = probe(scenario, data.moorings)
        drawn, reached = tried.drawn, tried.places
        reached[:, np.isnan(data.places[0])] = np.nan
        grid = Grid.over(reached, coarse=bool(scenario.pair))
        probes = np.asarray(tried.weight * grid.count(reached), float)
    else:
        grid = Grid.over(data.places)
        probes = _EXACT * grid.spread_evenly(data.places)
    counts, share = grid.count(data.places), probes / probes.sum()
    boxes = tuple(thin_boxes(counts, probes, max(counts.sum(), _LEAST)))
    thin = np.zeros(grid.shape, bool)
    for box in boxes:
        thin[box] = True

    size = max(len(data.places), _LEAST)
    elsewhere = counts[~thin].sum() / max(share[~thin].sum(), 1 / _EXACT)
    level = float(np.clip(elsewhere, size, _DENSEST * size))
    lacking = thin & (counts < THIN * level * share)
    level = max(min(_DENSER * level, _ENOUGH), level)
    if scenario:
        order = np.argsort(cells := grid.cell(reached), kind="stable")
        order = order[lacking.ravel()[cells[order]]]
        drawn = {key: column[order] for key, column in drawn.items()}
    if data.unplaced:
        log.info(f"{data.unplaced:,} samples lack a label, and are left out.")
    if outside := len(data.places) - counts.sum():
        loudness = logging.INFO if counts.any() else logging.WARNING
        told = f"{outside:,} of {len(data.places):,} samples lie outside the scenario's reach."
        log.log(loudness, told if counts.any() else f"{told} Are their labels in metres?")
    return Gaps(data, scenario, grid, counts, share, boxes, lacking, level, drawn)


def gaps(
    datasets: Datasets,
    scenario: ScenarioLike | None = None,
    out: FilePath | None = None,
    *,
    overrides: Overrides = None,
) -> Gaps:
    """Find the cells of range, mean bottom depth and source depth that datasets lack.

    A region lacks samples if it surely has under a quarter of its share: of what `scenario` draws,
    or with none, of an even spread over the data's own span. An axis that the data have no label
    for is left out. `out` is a CSV file for the cells.
    """
    items = listed(datasets)
    if scenario is None and overrides:
        raise InputError("--set changes a scenario; give one with --scenario")
    loaded, _, files = (None, "", ()) if scenario is None else opened(scenario, overrides)
    inputs = [*files, *map(path_of, items)]
    if out is not None:
        check_output(out, inputs)
    found = find_gaps(placed(items), loaded)
    if out is not None:
        write_table(out, found.cells(), inputs)
    return found
