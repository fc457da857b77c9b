"""`match`: from a scenario and an array's dataset to a table of ranges."""

import logging
import math
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics.checks import Indices, Mask
from seaduct.generate import ArraySamples, Batch, Block, map_blocks, open_samples
from seaduct.generate.folder import Location
from seaduct.generate.progress import reporting
from seaduct.generate.results import report
from seaduct.localize.matched.matcher import Matcher, effort_for
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers import check_output, write_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd
    import xarray

log = logging.getLogger(__name__)

_BLOCK = 32  # samples, which share the making of the scan's replicas
_BLOCK_VALUES = 2_000_000
_SECONDS = 5.0  # of work that repays each worker's own start and modes
_SECONDS_AN_OCEAN = 0.012


def match(
    scenario: ScenarioLike,
    dataset: "Location | xarray.Dataset | ArraySamples",
    out: FilePath | None = None,
    *,
    method: str = "bartlett",
    loading: float = 1.0,
    array: str | None = None,
    guess: bool = False,
    effort: float | None = None,
    seed: int = 0,
    overrides: Overrides = None,
    workers: int | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """A row for each sample, in order, which is also written to the CSV file `out`.

    `flat_range` is what one array measures, and `range` also allows for the bottom over all
    bearings. `source_depth`, `tilt` and every other uncertain key follow, each with a 95% interval.
    `power` is the processor's mean output there. `array` names the mooring where the dataset
    doesn't. A sample with no signal or no match is empty, unless `guess` keeps its best peak.
    `effort` is by default `effort_for` the dataset's size. `Matcher` describes the other options.
    """
    import pandas as pd

    loaded, _, files = opened(scenario, overrides)
    samples = open_samples(dataset)
    inputs = [*files, samples.path]
    if out is not None:
        check_output(out, inputs)
    effort = effort_for(samples.size) if effort is None else effort
    options: dict[str, Any] = {"method": method, "loading": loading, "effort": effort, "seed": seed}
    matcher = Matcher(loaded, samples.frequency, samples.depth, **options)
    moorings, time = moorings_of(loaded, samples, array), samples.time
    if moorings is None and loaded.chart:
        log.warning(
            f"{samples.name} doesn't say which mooring it is from, so each of "
            f"{', '.join(loaded.moorings)} is tried; --array names it."
        )

    oceans = matcher.search(0 if moorings is None else int(moorings[0])).oceans
    if workers is None and samples.size * oceans * _SECONDS_AN_OCEAN < _SECONDS:
        workers = 1
    step = max(min(_BLOCK // oceans, _BLOCK_VALUES // math.prod(samples.shape)), 1)
    spans = {at: min(step, samples.size - at) for at in range(0, samples.size, step)}
    blocks: dict[int, Block] = {}
    with reporting(samples.size, 0, "samples", progress) as advance:

        def keep(start: int, block: Block) -> None:
            blocks[start] = block
            advance(spans[start])

        work = partial(_block, matcher, samples, moorings, guess)
        map_blocks(work, list(spans.items()), keep, workers)
    columns = {name: np.concatenate([blocks[at][name] for at in spans]) for name in blocks[0]}

    names: Any = samples.array if array is None and samples.array is not None else array or ""
    if loaded.moorings and moorings is not None:
        names = np.array(list(loaded.moorings))[moorings]
    time = np.full(samples.size, "NaT", "datetime64[ns]") if time is None else time
    columns = {name: v.round(4) if v.dtype.kind == "f" else v for name, v in columns.items()}
    table = pd.DataFrame({"time": pd.to_datetime(time, utc=True), "array": names, **columns})
    _report(columns)
    if out is not None:
        write_table(out, table, inputs)
    return table


def moorings_of(scenario: Scenario, samples: ArraySamples, array: str | None) -> Indices | None:
    """Each sample's place in `array.moorings`, or None if it might be any of several."""
    if array is not None or samples.array is not None or len(scenario.moorings) < 2:
        return samples.mooring(list(scenario.moorings), array)
    return None


def unusable(batch: Batch) -> Mask:
    """Dead elements, and clipped ones where three quarters of the array can do without them."""
    both = batch.dead | batch.clipped
    return np.where(both.mean(axis=1, keepdims=True) <= 0.25, both, batch.dead)


def _block(
    matcher: Matcher,
    samples: ArraySamples,
    moorings: Indices | None,
    guess: bool,
    start: int,
    count: int,
) -> Block:
    batch = samples.read(slice(start, start + count))
    mooring = None if moorings is None else moorings[batch.rows]
    return matcher.estimate(batch.pressure, mooring, unusable(batch), guess=guess)


def _report(columns: Block) -> None:
    status, left_out = columns["status"], columns["left_out"]
    if count := int(columns["graded_seabed"].sum()):
        log.info(
            f"The scenario's seabed left {count:,} of {status.size:,} unexplained, so a sediment "
            "with an unknown gradient was searched too."
        )
    for depth, count in Counter(" ".join(left_out.tolist()).split()).items():
        if count > status.size / 5:
            where = f" in {count:,} of the samples" if status.size > 1 else ""
            log.info(f"Left out the element at {depth} m{where}: it is dead, clipped or faulty.")
    report("Matched", status)
