"""`locate`: from a scenario and picks to a table of fixes."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import Block, map_blocks
from seaduct.generate.progress import reporting
from seaduct.localize.pair import gauss_markov, posterior
from seaduct.localize.pair.fixes import OK, QUANTITIES, Fixes
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import (
    Columns,
    Picks,
    PicksLike,
    Station,
    read,
    stations,
    with_estimated_errors,
)
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.fields import hint
from seaduct.scenarios.readers import check_output, write_table
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

Method = Callable[[Model, Picks, Sequence[Station] | None, Floats | None], Fixes]
METHODS: dict[str, Method] = {"posterior": posterior.solve, "gauss-markov": gauss_markov.solve}

_BLOCK = 4000
_log = logging.getLogger(__name__)


def find_method(name: str) -> Method:
    """The method of that name."""
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; {hint(name, list(METHODS))}")
    return METHODS[name]


def locate(
    scenario: ScenarioLike,
    picks: PicksLike,
    out: str | os.PathLike[str] | None = None,
    *,
    method: str = "posterior",
    by: str | None = None,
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

    `estimate_errors` takes the delays' errors from their scatter in each group, or without `by` in
    each `station`, or else in all the picks. A long job is spread over `workers` processes, by
    default one a core.
    """
    import pandas as pd

    solve = find_method(method)
    loaded, _, files = opened(scenario, overrides)
    inputs = [*files, picks if isinstance(picks, str | os.PathLike) else None]
    if out is not None:
        check_output(out, inputs)
    model, columns = Model(loaded), Columns(picks)
    columns.require(*filter(None, [by]))
    pings = read(model, columns)
    names, groups = stations(pings, columns.labels(by)) if by else (None, None)
    if estimate_errors:
        whole = columns.labels("station") if "station" in columns else np.zeros(len(pings.time))
        pings = with_estimated_errors(pings, groups or stations(pings, whole)[1])
        model.roughness = 0.0  # the scatter includes the waves
    result = _in_blocks(
        partial(_block, solve, model, pings, groups), pings, groups, workers, progress
    )

    table: dict[str, Any] = {"time": pings.time}
    if groups is not None:
        table["time"] = np.array([group.time for group in groups], dtype="datetime64[ns]")
    for at, name in enumerate(QUANTITIES):
        for end, suffix in enumerate(("", "_low", "_high")):
            table[name + suffix] = result.values[:, at, end]
    table["status"] = result.status
    if groups is not None:
        result.extra = {"pings": np.array([group.size for group in groups])} | result.extra
        table[f"{by}_group" if by in table or by in result.extra else str(by)] = names
    for name, values in (table | result.extra).items():
        if name in result.extra or name.startswith(QUANTITIES):
            table[name] = values.round(2) if values.dtype.kind == "f" else values

    _report(result)
    if out is not None:
        write_table(out, table, inputs)
    return pd.DataFrame(table)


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


def _report(result: Fixes) -> None:
    counts = Counter(result.status.tolist())
    located = counts.pop(OK, 0)
    causes = "".join(f"; {count:,} {status}" for status, count in counts.most_common())
    level = logging.INFO if 2 * located >= len(result.status) else logging.WARNING
    _log.log(level, "Located %s of %s%s", f"{located:,}", f"{len(result.status):,}", causes)
