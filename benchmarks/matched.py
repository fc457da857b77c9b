"""Matched field's accuracy: on a simulated cruise, and on two records made at sea.

    python benchmarks/matched.py SHARED [--priors] [--seeds N] [--out RANGES.csv]

SHARED holds reference/cruise, data/north_elba_1993 and data/asiaex_2001. `--out` keeps the cruise's
ranges, for track_accuracy.py. `--priors` repeats the searches at sea under priors of other shapes.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from seaduct.generate.covariance import read_covariances
from seaduct.learn.scores import describe, score
from seaduct.localize import match


def uniform(low, high):
    return {"uniform": [low, high]}


# For each site: the nominal range and depth, and the charted water depth.
SITES = {"north_elba_1993": (5600, 80, 127.0), "asiaex_2001": (1720, 48.5, 105.354)}
HALF_SPACE = {"ocean.seabed.layers": [], "ocean.seabed.speed": uniform(1520, 1800)}
WIDER = {
    "array.tilt": uniform(-15, 15),
    "array.bow": uniform(-5, 5),
    "ocean.seabed.speed": uniform(1530, 1900),
    "ocean.seabed.layers.0.thickness": uniform(0, 30),
}


def heard(folder):
    """The cruise as a dataset, with its labels."""
    truth, spectra = pd.read_csv(folder / "truth.csv"), np.load(folder / "spectra.npz")
    labels = {name: ("sample", truth[name]) for name in ("range", "flat_range", "tilt")}
    labels["time"] = "sample", pd.to_datetime(truth["time"]).dt.tz_localize(None)
    return xr.Dataset(
        {"pressure": (("sample", "snapshot", "frequency", "element"), spectra["pressure"])}
        | {"array": ("sample", truth["array"].to_numpy(str)), **labels},
        {"frequency": spectra["frequency"], "depth": ("element", spectra["depth"])},
    )


def cruise(folder, out):
    data = heard(folder)
    found = match(folder / "scenario.toml", data, out, workers=1)
    print(describe(score(found, data)), end="\n\n")


def at_sea(folder, other_priors, seeds):
    distance, depth, bottom = SITES[folder.name]
    priors = {"as in the file": {}}
    if other_priors:
        priors |= {
            "water depth fixed": {"ocean.bottom": bottom},
            "no layer": HALF_SPACE,
            "no layer, depth fixed": HALF_SPACE | {"ocean.bottom": bottom},
            "wider": WIDER,
        }
        if folder.name == "asiaex_2001":
            priors["195, 295 and 395 Hz"] = {"signal.frequencies": [195, 295, 395]}
    data = read_covariances(folder / "covariance.npz")
    scenario = Path(__file__).parent / "at_sea" / f"{folder.name}.toml"
    print(f"{folder.name}, nominally at {distance} m and {depth} m deep")
    for name, overrides in priors.items():
        overrides = overrides | {"ocean.profile": str(folder / "profile.csv")}
        for seed in range(seeds):
            began = time.process_time()
            row = match(scenario, data, overrides=overrides, seed=seed).iloc[0]
            print(
                f"  {name:22} seed {seed}: {row.range:5.0f} m ({row.range / distance - 1:+.1%}; "
                f"{row.range_low:.0f} to {row.range_high:.0f}), {row.source_depth:5.1f} m deep, "
                f"tilt {row.tilt:+.1f}°, bow {row.bow:+.1f} m, power {row.power:.2f}, "
                f"{row.status}, {time.process_time() - began:.1f} s of CPU"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--priors", action="store_true")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    cruise(arguments.shared / "reference" / "cruise", arguments.out)
    for site in SITES:
        at_sea(arguments.shared / "data" / site, arguments.priors, arguments.seeds)
