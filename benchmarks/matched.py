"""Matched field's accuracy and speed: on a simulated cruise, and on two records made at sea.

    python benchmarks/matched.py SHARED [--priors] [--seeds N]

SHARED holds reference/cruise, data/north_elba_1993 and data/asiaex_2001. The cruise is timed as a
whole command. `--priors` repeats the searches at sea under priors of other shapes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from seaduct.generate.covariance import read_covariances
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


def cruise(folder):
    truth, spectra = pd.read_csv(folder / "truth.csv"), np.load(folder / "spectra.npz")
    labels = {name: ("sample", truth[name]) for name in ("range", "flat_range", "tilt")}
    data = xr.Dataset(
        {"pressure": (("sample", "snapshot", "frequency", "element"), spectra["pressure"])}
        | {"array": ("sample", truth["array"].to_numpy(str)), **labels},
        {"frequency": spectra["frequency"], "depth": ("element", spectra["depth"])},
    )
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        data.to_zarr(f"{scratch}/cruise.zarr")
        match(folder / "scenario.toml", data.isel(sample=[0]))  # so that the kernels are compiled
        command = [Path(sys.executable).with_name("seaduct"), "match", folder / "scenario.toml"]
        began = time.perf_counter()
        subprocess.run(
            [*command, f"{scratch}/cruise.zarr", "--out", f"{scratch}/m.csv"], check=True
        )
        print(f"The cruise's {len(truth)} samples took {time.perf_counter() - began:.1f} s.\n")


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
    arguments = parser.parse_args()
    cruise(arguments.shared / "reference" / "cruise")
    for site in SITES:
        at_sea(arguments.shared / "data" / site, arguments.priors, arguments.seeds)
