"""The accuracy table of docs/pairs.md, and the coverage of sources on a limit.

    python benchmarks/pair_accuracy.py FOLDER

FOLDER holds independently simulated picks with their truth: scenario.toml, pings.csv and
stations.csv.
"""

import sys
from pathlib import Path

import pandas as pd

from seaduct.generate.pair import simulate_pair
from seaduct.localize import METHODS, locate
from seaduct.scenarios import load
from seaduct.scenarios.pair import folded

SHARED = {"pair.depth_bias": 0.2, "pair.depth_error": 0.05}
LIMITS = {
    "on the seabed": {"source.depth": 1500},
    "under the rear one": {"source.depth": 511, "source.range": 100, "source.bearing": 180},
    "dead ahead": {"source.bearing": 0},
}


def score(fixes, truth):
    """Coverage, in which a ping with no fix counts as a miss."""
    truth = truth.assign(true_bearing=folded(truth["true_bearing"]))
    held = {
        name: truth[f"true_{name}"].between(fixes[f"{name}_low"], fixes[f"{name}_high"])
        for name in ("range", "depth", "bearing")
    }
    r = truth["true_range"]
    cells = held["range"].groupby([r // 1000, (truth["true_bearing"] - 90).abs() < 20]).mean()
    return {
        "located": fixes["range"].notna().mean(),
        **{f"{name} held": inside.mean() for name, inside in held.items()},
        "worst cell": cells.min(),
        "median error": (fixes["range"] / r - 1).abs().median(),
        "median interval": ((fixes["range_high"] - fixes["range_low"]) / r).median(),
    }


def reference(folder):
    rows = {}
    for name, by, overrides in ("pings", None, None), ("stations", "station", SHARED):
        picks = folder / f"{name}.csv"
        truth = pd.read_csv(picks)
        truth = (
            truth.groupby(by, sort=False, as_index=False).mean(numeric_only=True) if by else truth
        )
        for method in METHODS:
            fixes = locate(
                folder / "scenario.toml", picks, method=method, by=by, overrides=overrides
            )
            rows[name, method] = score(fixes, truth)
    for name, place in LIMITS.items():
        truth = pd.DataFrame(simulate_pair(load(folder / "scenario.toml", place), 77, 0, 1000))
        rows[name, "posterior"] = score(locate(folder / "scenario.toml", truth), truth)
    return pd.DataFrame(rows).T.round(3)


if __name__ == "__main__":
    print(reference(Path(sys.argv[1])).to_string())
