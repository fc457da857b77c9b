"""The accuracy tables of docs/pairs.md.

    python benchmarks/pair_accuracy.py [FOLDER]

FOLDER holds independently simulated picks with their truth: scenario.toml, pings.csv and
stations.csv. Without it, only the paper's stations and separation limits are printed.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from seaduct.acoustics import travel_times
from seaduct.localize import METHODS, expected_error, locate
from seaduct.scenarios import load
from seaduct.scenarios.pair import folded

SHARED = {"pair.depth_bias": 0.2, "pair.depth_error": 0.05}
STATIONS = {
    "A1": ("heraklion", 160, 1500, 20),
    "A2": ("heraklion", 160, 850, 20),
    "A3": ("heraklion", 160, 750, 170),
    "B1": ("palaiochora", 511, 1000, 50),
    "B2": ("palaiochora", 511, 2000, 20),
    "B3": ("palaiochora", 511, 3000, 20),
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
    return pd.DataFrame(rows).T.round(3)


def stations():
    """RMS errors in range and depth (m): one ping by each method, and 20 pings together."""
    rows = {}
    for name, (preset, *source) in STATIONS.items():
        rows[name] = {}
        for method, pings in (
            ("gauss-markov", 1),
            ("posterior", 1),
            ("gauss-markov", 20),
            ("posterior", 20),
        ):
            errors = expected_error(preset, *source, method=method, pings=pings)
            found = (errors[f"{quantity}_error"].item() for quantity in ("range", "depth"))
            rows[name][f"{method}, {pings}"] = "{:.0f} / {:.0f}".format(*found)
    return pd.DataFrame(rows).T


def separation(preset, source_depth, distance):
    """The least hydrophone depth with a 7 ms echo at `distance`, and how far echoes reach."""
    ocean = load(preset, {"ocean.bottom_relief": 0, "source.depth": source_depth}).ocean_at()
    ranges, depths = np.arange(10, 8000, 10), np.arange(0.5, min(200, ocean.bottom), 0.5)
    times = travel_times(ocean, source_depth, ranges, depths)
    delay = times["surface"] - times["direct"]
    heard = times["surface"].notnull()
    edge = heard & ~heard.shift(range=-1, fill_value=True) & (delay > 0.007)
    return {
        "least depth": depths[(delay.sel(range=distance) > 0.007).argmax("depth")],
        "rays reach the surface to": ranges[heard[:, 0]].max(),
        "knee": ranges[edge.any("depth")].min() if edge.any() else np.nan,
    }


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        print(reference(Path(folder)).to_string(), end="\n\n")
    print(stations().to_string(), end="\n\n")
    limits = [("heraklion", 160, 1500), ("palaiochora", 250, 2000), ("palaiochora", 500, 2000)]
    print(pd.DataFrame({case: separation(*case) for case in limits}).T.to_string())
