"""Do the error bars hold? Draw the truth, simulate picks, locate, and count."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics.checks import number
from seaduct.generate import Block, map_blocks
from seaduct.generate.pair import simulate_pair
from seaduct.localize.pair import picks
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.localize.pair.locate import METHODS, Method
from seaduct.localize.pair.model import Model
from seaduct.scenarios import Overrides, Scenario, ScenarioLike, load
from seaduct.studies.calibration import bands, scores

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

MAX_SAMPLES = 1_000_000
BEARING_EDGES = np.array([0.0, 25, 50, 75, 105, 130, 155, 180])
_SAMPLES_PER_STATION = 10
_BLOCK = 500  # pings
_COLUMNS = (
    *("method", "fit", "quantity", "by", "from", "to", "count", "located"),
    *("coverage", "coverage_low", "coverage_high", "stated_error", "actual_error"),
    *("median_relative_error", "median_relative_interval", "verdict"),
)


@dataclass(frozen=True)
class Coverage:
    """A coverage study.

    `fixes` has a row for each method's fix of each ping or station (the column `fit` says which),
    with its truth and the truth's rank in the stated distribution. `results` sums those up, over
    all and by bands of range, depth and bearing.
    """

    scenario: Scenario
    seed: int
    fixes: "pd.DataFrame"
    results: "pd.DataFrame"


def coverage(
    scenario: ScenarioLike,
    samples: int = 2000,
    seed: int = 0,
    *,
    overrides: Overrides = None,
    methods: Mapping[str, Method] = METHODS,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
) -> Coverage:
    """Check each method's 95% intervals on `samples` independent pings of a pair scenario.

    If the scenario has several pings to a station, a tenth as many stations are checked too.
    """
    import pandas as pd

    samples = int(number("samples", samples, 1, MAX_SAMPLES))
    loaded = load(scenario, overrides)
    pings = Model(loaded).pair.pings
    trials = {"ping": (load(loaded, {"pair.pings": 1}), samples, _BLOCK)}
    if pings > 1:
        trials["station"] = loaded, max(samples // _SAMPLES_PER_STATION, 1), max(_BLOCK // pings, 1)

    tables = []
    for fit, (drawn, count, step) in trials.items():
        blocks: dict[int, Block] = {}
        spans = [(start, min(step, count - start)) for start in range(0, count, step)]
        work = partial(_trials, drawn, dict(methods), seed)
        map_blocks(work, spans, blocks.__setitem__, workers, scheduler)
        for at, method in enumerate(methods):
            columns = {
                name: np.concatenate([blocks[start][name][:, at] for start, _ in spans])
                for name in blocks[0]
            }
            tables.append(pd.DataFrame({"method": method, "fit": fit, **columns}))

    edges = {name: bands(tables[0][f"true_{name}"].to_numpy()) for name in ("range", "depth")}
    edges["bearing"] = BEARING_EDGES
    rows = [
        {"method": table["method"][0], "fit": table["fit"][0], **row}
        for table in tables
        for quantity in QUANTITIES
        for row in scores(table, quantity, edges)
    ]
    fixes = pd.concat(tables, ignore_index=True)
    return Coverage(loaded, seed, fixes, pd.DataFrame(rows, columns=list(_COLUMNS)))


def _trials(
    scenario: Scenario, methods: dict[str, Method], seed: int, start: int, count: int
) -> Block:
    """Columns (station, method) for `count` stations from index `start`."""
    model = Model(scenario)
    pings = model.pair.pings
    simulated = simulate_pair(scenario, seed, start * pings, count * pings)
    heard = picks.read(model, picks.Columns(simulated))
    stations = picks.stations(heard, simulated["station"])[1] if pings > 1 else None
    middle = [(pings - 1) // 2, pings // 2]
    truth = np.column_stack(
        [simulated[f"true_{name}"].reshape(count, pings)[:, middle].mean(1) for name in QUANTITIES]
    )
    found = [solve(model, heard, stations, truth) for solve in methods.values()]
    values = np.stack([fixes.values for fixes in found], axis=1)
    block: Block = {"status": np.stack([fixes.status for fixes in found], axis=1)}
    for at, name in enumerate(QUANTITIES):
        block[f"true_{name}"] = truth[:, [at] * len(methods)]
        for end, suffix in enumerate(("", "_low", "_high")):
            block[name + suffix] = values[:, :, at, end]
        block[f"{name}_rank"] = np.stack([fixes.ranks[:, at] for fixes in found], axis=1)
    return block
