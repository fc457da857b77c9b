"""The trials of a pair's coverage study: simulate picks, and locate them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.generate import Block
from seaduct.generate.pair import simulate_pair
from seaduct.localize.columns import Columns
from seaduct.localize.pair import picks
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.localize.pair.locate import METHODS, Method, find_method
from seaduct.localize.pair.model import Model
from seaduct.scenarios import Scenario, load
from seaduct.studies.calibration import bands, by_method
from seaduct.studies.runner import Runner

if TYPE_CHECKING:
    import pandas as pd

BEARING_EDGES = np.array([0.0, 25, 50, 75, 105, 130, 155, 180])
_SAMPLES_PER_STATION = 10
_BLOCK = 500  # pings


class PairTrials:
    """`identity` tells these methods from others, and `borrowed` that some are the user's own."""

    def __init__(
        self, assumed: Scenario, methods: Mapping[str, Method] | Sequence[str] | None
    ) -> None:
        self.assumed = assumed
        if not isinstance(methods, Mapping):
            methods = {name: find_method(name) for name in methods or METHODS}
        self.methods = dict(methods)
        self.identity = list(methods)
        self.borrowed = any(METHODS.get(name) is not solve for name, solve in methods.items())

    def run(
        self, runner: Runner, stage: str, truth: Scenario, samples: int, seed: int
    ) -> "pd.DataFrame":
        """Each method's fixes of single pings, and of stations if the truth has any."""
        import pandas as pd

        pings = Model(truth).pair.pings
        fits = {"ping": (1, samples)}
        if pings > 1:
            fits["station"] = pings, max(samples // _SAMPLES_PER_STATION, 1)
        tables = []
        for fit, (size, count) in fits.items():
            assumed, drawn = (load(one, {"pair.pings": size}) for one in (self.assumed, truth))
            work = partial(_trials, assumed, drawn, self.methods, seed)
            block = runner.map(f"{stage} {fit}s", work, count, max(_BLOCK // size, 1), f"{fit}s")
            tables.append(by_method(block, self.methods, fit))
        return pd.concat(tables, ignore_index=True)

    def axes(self, fixes: "pd.DataFrame") -> tuple[Sequence[str], dict[str, Floats]]:
        """The quantities to judge, and the edges of the bands to judge them in."""
        pings = fixes[fixes["fit"] == "ping"]
        edges = {name: bands(pings[f"true_{name}"].to_numpy()) for name in ("range", "depth")}
        return QUANTITIES, edges | {"bearing": BEARING_EDGES}


def _trials(
    assumed: Scenario,
    drawn: Scenario,
    methods: dict[str, Method],
    seed: int,
    start: int,
    count: int,
) -> Block:
    """Columns (station, method) for `count` stations from index `start`."""
    model = Model(assumed)
    pings = model.pair.pings
    simulated = simulate_pair(drawn, seed, start * pings, count * pings)
    heard = picks.read(model, Columns(simulated))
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
