"""Each uncertain key's share of the error in range, as Sobol indices.

Saltelli's design: a row is two draws, A and B, and for each factor a draw that is A with that
factor from B. The noise is a factor too. A pair's noise is split into its four kinds.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import Block
from seaduct.generate.array import ArraySimulator
from seaduct.generate.pair import simulate_pair
from seaduct.learn.scores import signed_errors
from seaduct.scenarios import Draw, Scenario
from seaduct.scenarios.streams import generator
from seaduct.studies.errors import FAILED, absolute_errors
from seaduct.studies.runner import Runner
from seaduct.studies.sensitivity.trials import Estimator, changes_the_field, joined, solve

if TYPE_CHECKING:
    import pandas as pd

NOISE = "noise and source spectrum"
_MOTION = "heading error and drift"
_PICKED = {
    "pair.direct_error": ("tau_21",),
    "pair.surface_error and waves": ("tau_1r1", "tau_2r2"),
    "pair.depth_error and depth_bias": ("depth_1", "depth_2"),
}
_TRIES = 200
_LOST, _LEAST_LOST = 15.0, 10.0  # times the errors' lower quartile, and in per cent
_RESAMPLES = 200
_BLOCK_TRIALS = 100


class Saltelli:
    """The work of the design. An item is one of `rows`, which is a power of two."""

    def __init__(
        self, scenario: Scenario, assumed: Scenario, estimator: Estimator, rows: int, seed: int
    ) -> None:
        from scipy.stats import qmc

        self.scenario, self.assumed, self.estimator, self.seed = scenario, assumed, estimator, seed
        self.simulator = None if scenario.pair else ArraySimulator(scenario, seed)
        self.keys = list(scenario.uncertain)
        self.factors = [*self.keys, *((_MOTION, *_PICKED) if scenario.pair else (NOISE,))]
        size = len(self.factors)
        # Which of A (0) and B (1) each of a row's draws takes each factor from.
        self.sides = np.vstack([np.zeros(size, int), np.ones(size, int), np.eye(size, dtype=int)])
        engine = qmc.Sobol(2 * size, seed=generator(seed, "sobol"))
        self.points = engine.random(rows)

    def run(self, runner: Runner) -> "pd.DataFrame":
        """A row for each draw: `sample` is the design's row, and `draw` its place in it."""
        import pandas as pd

        block = max(_BLOCK_TRIALS // len(self.sides), 1)
        return pd.DataFrame(runner.map("sobol", self, len(self.points), block, "rows"))

    def __call__(self, start: int, count: int) -> Block:
        heard = joined([self._row(row) for row in range(start, start + count)])
        row, draw = np.divmod(np.arange(count * len(self.sides)), len(self.sides))
        return {"sample": start + row, "draw": draw, **self.estimator(self.assumed, heard)}

    def _row(self, row: int) -> Block:
        """What is heard in a row. One with a draw that can't be heard is drawn again, whole."""
        point, rng = self.points[row], generator(self.seed, "sobol row", row)
        for tries in range(1, _TRIES + 1):
            drawn = [
                self.scenario.values(
                    {
                        key: float(self.scenario.uncertain[key].quantile(point[2 * at + sides[at]]))
                        for at, key in enumerate(self.keys)
                    }
                )
                for sides in self.sides
            ]
            try:
                return self._spectra(row, drawn) if self.simulator else self._picks(row, drawn)
            except InputError as error:
                if tries == _TRIES:
                    raise InputError(
                        f"too few of the scenario's draws are heard: {error}"
                    ) from None
            point = rng.random(point.size)
        raise AssertionError

    def _spectra(self, row: int, drawn: list[dict[str, float]]) -> Block:
        assert self.simulator
        scenario, asked = self.scenario, []
        for values in drawn:
            if (path := scenario.open_path(values)) is None:
                raise InputError("a path meets land or leaves the chart")
            name = tuple(values[key] for key in self.keys if changes_the_field(key))
            asked.append((self.simulator, Draw(values, scenario.ocean_at(values), path, 0), name))
        return self.simulator.block((2 * row + self.sides[:, -1]).tolist(), solve(row, asked))

    def _picks(self, row: int, drawn: list[dict[str, float]]) -> Block:
        assert self.scenario.pair
        pings, stations = self.scenario.pair.pings, []
        known: dict[tuple[float, ...], Block] = {}

        def heard(values: dict[str, float], side: int) -> Block:
            if (name := (side, *values.values())) not in known:
                first = (2 * row + side) * pings
                known[name] = simulate_pair(
                    self.scenario, self.seed, first, pings, lambda _: [values]
                )
            return known[name]

        for at, (values, sides) in enumerate(zip(drawn, self.sides.tolist(), strict=True)):
            motion, *noises = sides[len(self.keys) :]
            station = dict(heard(values, motion))
            for side, names in zip(noises, _PICKED.values(), strict=True):
                noisy = heard(values, side)
                for name in names:
                    station[name] = station[f"true_{name}"] + noisy[name] - noisy[f"true_{name}"]
            stations.append(station | {"station": np.full(pings, row * len(drawn) + at)})
        return joined(stations)


def _indices(errors: Floats, rows: np.ndarray) -> Floats:
    """First-order and total indices (2, factor) from some rows of errors (draw, row)."""
    from scipy.stats import sobol_indices

    chosen = errors[:, None, rows]
    found = sobol_indices(
        func={"f_A": chosen[0], "f_B": chosen[1], "f_AB": chosen[2:]}, n=rows.size
    )
    return np.array([found.first_order, found.total_order]).reshape(2, -1)


def lost_beyond(scenario: Scenario, trials: "pd.DataFrame") -> float:
    """The size of error (%) past which a source is taken as lost, and not merely misplaced.

    For normal errors it is about five deviations. How far off a lost source falls is chance, which
    every key stirs, so that would give them all large and noisy shares. A pair has no
    sidelobes, so its errors count up to `FAILED`.
    """
    errors = signed_errors(trials["range"], trials["true_range"])
    usual = float(np.quantile(absolute_errors(errors), 0.25))
    return FAILED if scenario.pair else min(max(_LOST * usual, _LEAST_LOST), FAILED)


def ranked(trials: "pd.DataFrame", factors: list[str], seed: int, cut: float) -> "pd.DataFrame":
    """A row for each factor, the greatest total index first, with bootstrap intervals.

    The indices divide the variance of the error (%), in which any past `cut` counts as that.
    `share` is the total index in per cent of their sum, and `rms` is the scatter that the factor
    causes by itself.
    """
    import pandas as pd

    errors = signed_errors(trials["range"], trials["true_range"])
    errors = np.where(np.abs(errors) < cut, errors, cut).reshape(-1, len(factors) + 2).T
    indices, rows = partial(_indices, errors), errors.shape[1]
    rng = generator(seed, "bootstrap")
    resampled = [indices(rng.integers(rows, size=rows)) for _ in range(_RESAMPLES)]
    ends = np.percentile(resampled, [2.5, 97.5], axis=0)
    first, total = indices(np.arange(rows))
    table = pd.DataFrame({"key": factors, "share": 100 * total / (total.sum() or 1)})
    for name, values, (low, high) in (
        ("total", total, ends[:, 1]),
        ("first_order", first, ends[:, 0]),
    ):
        table[name], table[f"{name}_low"], table[f"{name}_high"] = values, low, high
    table["rms"] = np.sqrt(total * errors[:2].var())
    return table.sort_values("total", ascending=False, ignore_index=True, kind="stable")
