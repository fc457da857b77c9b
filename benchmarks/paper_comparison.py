"""Ranges and positions of some models on a cruise that another solver simulated.

    python benchmarks/ranging.py SHARED WORK cruise
    seaduct train WORK/cruise.zarr --out paper.model --method scm-fnn \\
        --width 256 --learning-rate 3e-4
    python benchmarks/paper_comparison.py SHARED WORK/cruise.model paper.model

Of the truth, the methods get only the times, the arrays' names and roughly where the ship starts.
The array invariant is scored too.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from ranging import reference

from seaduct import learn, localize
from seaduct.learn.scores import describe, score
from seaduct.scenarios.plane import Plane

WAYS = {
    "two circles, each time alone": {"method": "circles", "smooth": False},
    "two circles, tracked": {"method": "circles"},
    "the chart, each time alone": {"smooth": False},
    "the chart, tracked": {},
}


def report(name, ranges, scenario, truth):
    print(f"\n{name}\n{describe(score(ranges, truth))}")
    ship = truth.drop_duplicates("time")
    near = ship[["latitude", "longitude"]].iloc[0].round(2).tolist()
    for way, options in WAYS.items():
        fixes = localize.track(scenario, ranges, near=near, **options)
        places = Plane(ship["latitude"], ship["longitude"]).place
        misses = np.abs(places(fixes["latitude"], fixes["longitude"]))
        print(
            f"{way}: mean {np.nanmean(misses):.0f} m, median {np.nanmedian(misses):.0f} m, "
            f"{np.isfinite(misses).sum()} of {len(ship)} fixed"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path)
    parser.add_argument("models", nargs="*")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    scenario, data, truth = reference(options.shared)
    report("array invariant", learn.array_invariant(data), scenario, truth)
    for path in options.models:
        model = learn.load_model(path)
        report(f"{path} ({model.method})", learn.estimate_range(model, data), scenario, truth)


if __name__ == "__main__":
    main()
