"""`locate`: from a scenario and picks to a table of fixes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import Block, map_blocks
from seaduct.generate.progress import reporting
from seaduct.generate.results import report
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.pair import gauss_markov, posterior, towed
from seaduct.localize.pair.fixes import Fixes, as_columns
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import (
    Picks,
    Station,
    in_motion,
    read,
    stations,
    with_estimated_errors,
)
from seaduct.localize.tracking.saving import save
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.fields import hint
from seaduct.scenarios.readers import Track, check_outputs, read_track
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

Method = Callable[[Model, Picks, Sequence[Station] | None, Floats | None], Fixes]
METHODS: dict[str, Method] = {"posterior": posterior.solve, "gauss-markov": gauss_markov.solve}

_BLOCK = 4000


def find_method(name: str) -> Method:
    """The method of that name."""
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; {hint(name, list(METHODS))}")
    return METHODS[name]


def locate(
    scenario: ScenarioLike,
    picks: ColumnsLike,
    out: FilePath | None = None,
    *,
    method: str = "posterior",
    by: str | None = None,
    track: Track | FilePath | None = None,
    date: str | None = None,
    geojson: FilePath | None = None,
    estimate_errors: bool = False,
    overrides: Overrides = None,
    workers: int | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """Range (m), depth (m) and bearing (degrees from ahead) of the source of each ping.

    `picks` is a text table, a pair dataset or columns in memory, with `time`, `tau_1r1`, `tau_21`,
    `tau_2r2` (s), `depth_1` and `depth_2` (m). The result has a row for each ping, or with `by` for
    each value of that column, at the group's middle time. `*_low` and `*_high` bound a 95%
    interval, and `status` says why a cell is empty. It is also written to `out`, if given.

    With the boat's `track`, each row also gets a latitude and longitude to port and to starboard,
    and the probability of starboard. The default method then follows each `source` through its
    pings, and a row is the place on that path. `date` is for a track whose log has none. Positions
    are also written to `geojson`, if given.

    `estimate_errors` takes the delays' errors from their scatter in each group, or without `by` in
    each `station`, or else in all the picks. A long job is spread over `workers` processes, by
    default one a core.
    """
    import pandas as pd

    solve = find_method(method)
    loaded, _, files = opened(scenario, overrides)
    inputs = [*files, *(one for one in (picks, track) if isinstance(one, str | os.PathLike))]
    check_outputs([out, geojson], inputs)
    if track is None and (geojson or str(out).lower().endswith(".geojson")):
        raise InputError("GeoJSON needs positions, so give the boat's track too")
    model, columns = Model(loaded), Columns(picks)
    boat = track if track is None or isinstance(track, Track) else read_track(track, date)
    columns.require(*filter(None, [by]))
    pings = read(model, columns)
    model.doubt_depths(pings.pings)
    names, groups = stations(pings, columns.labels(by)) if by else (None, None)
    groups = groups and in_motion(groups, columns, boat)
    if estimate_errors:
        whole = columns.labels("station") if "station" in columns else np.zeros(len(pings.time))
        pings = with_estimated_errors(pings, groups or stations(pings, whole)[1])
        model.roughness = 0.0  # the scatter includes the waves

    def solved(solve: Method, groups: list[Station] | None, pings: Picks) -> Fixes:
        work = partial(_block, solve, model, pings, groups)
        return _in_blocks(work, pings, groups, workers, progress)

    time, places = pings.time, {}
    if groups is not None:
        time = np.array([group.time for group in groups], dtype="datetime64[ns]")
    if boat is None:
        result = solved(solve, groups, pings)
    else:
        placed = towed.followed(model, pings, columns, partial(solved, posterior.solve, None), boat)
        if groups is not None or solve is not posterior.solve:
            placed = towed.beside(model, pings, placed, solved(solve, groups, pings), groups, boat)
        placed.explain(boat, time)
        result, places = placed.fixes, placed.columns()

    table: dict[str, Any] = {"time": time, **as_columns(result.values), "status": result.status}
    if groups is not None:
        result.extra = {"pings": np.array([group.size for group in groups], int)} | result.extra
        taken = by in table or by in result.extra or by in places
        table[f"{by}_group" if taken else str(by)] = names
    elif boat is not None and "source" in columns:
        table["source"] = columns.labels("source")
    table |= places
    for name, values in result.extra.items():
        table[name] = values.round(2) if values.dtype.kind == "f" else values

    report("Located", result.status)
    frame = pd.DataFrame(table)
    save(frame, out, geojson, inputs)
    return frame


def _block(
    solve: Method, model: Model, picks: Picks, groups: list[Station] | None, start: int, count: int
) -> Block:
    """The fixes of `count` pings or groups from `start`."""
    rows = slice(start, start + count)
    if groups is None:
        part = solve(model, picks.take(rows), None, None)
    else:
        members = np.concatenate([np.empty(0, np.intp), *(group.rows for group in groups[rows])])
        ends = np.cumsum([group.rows.size for group in groups[rows]])
        renumbered = [
            replace(group, rows=np.arange(end - group.rows.size, end))
            for group, end in zip(groups[rows], ends, strict=True)
        ]
        part = solve(model, picks.take(members), renumbered, None)
    return {"values": part.values, "ranks": part.ranks, "status": part.status, **part.extra}


def _in_blocks(
    work: Callable[[int, int], Block],
    picks: Picks,
    groups: list[Station] | None,
    workers: int | None,
    progress: bool,
) -> Fixes:
    """All the fixes, from blocks of about `_BLOCK` pings."""
    total = len(picks.time if groups is None else groups)
    step = max(_BLOCK * total // max(len(picks.time), 1), 1)
    spans = [(start, min(step, total - start)) for start in range(0, max(total, 1), step)]
    blocks: dict[int, Block] = {}
    with reporting(total, 0, "fixes", progress and len(spans) > 1) as advance:

        def keep(start: int, block: Block) -> None:
            blocks[start] = block
            advance(len(block["status"]))

        map_blocks(work, spans, keep, workers)
    whole = {name: np.concatenate([blocks[at][name] for at, _ in spans]) for name in blocks[0]}
    return Fixes(whole.pop("values"), whole.pop("ranks"), whole.pop("status"), whole)
