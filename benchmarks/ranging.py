"""The default network's accuracy, and its speed on the reference cruise.

    python benchmarks/ranging.py SHARED WORK [cruise] [faults] [priors] [mismatch] [scale] [sea]

SHARED holds reference/cruise, data/north_elba_1993 and data/asiaex_2001. WORK keeps the datasets
and models between runs: delete the models there to train them again.
"""

import argparse
import logging
import resource
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from seaduct import learn, localize
from seaduct.generate import generate, open_dataset
from seaduct.generate.conventions import DIMS
from seaduct.generate.covariance import read_covariances
from seaduct.generate.spectra import gaussian
from seaduct.learn.scores import describe, score
from seaduct.scenarios.plane import Plane

LEVEL = {"ocean.bottom": 100, "array.moorings": {}, "source.bearing": 0}
PRIORS = {"level": ({}, 200), "depth": ({"ocean.bottom": {"uniform": [90, 110]}}, 5000)}
MISMATCHES = {
    "none": {},
    "water 1% deeper": {"ocean.bottom": 101},
    "water 3% shallower": {"ocean.bottom": 97},
    "water 10% deeper": {"ocean.bottom": 110},
    "a seabed of 1,600 m/s": {"ocean.seabed.speed": 1600},
    "a surface 5 m/s faster": {"ocean.surface_warming": 5},
    "a source 20–80 m deep": {"source.depth": {"uniform": [20, 80]}},
    "a source at 400–900 m": {"source.range": {"uniform": [400, 900]}},
    "a source at 10–15 km": {"source.range": {"uniform": [10_000, 15_000]}},
    "a tilt of 7–10°": {"array.tilt": {"uniform": [7, 10]}},
}
SITES = {"north_elba_1993": (5600, 80, 20), "asiaex_2001": (1720, 48.5, 15)}  # m, m, dB
HELD_OUT = 600


@contextmanager
def timed(what, samples):
    began = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
    print(
        f"{what}, {samples:,} samples: {wall:.1f} s ({samples / wall:,.0f}/s), {cpu:.1f} s of CPU "
        f"({samples / cpu:,.0f}/s), peak {resource.getrusage(0).ru_maxrss / 1e6:.1f} GB"
    )


def simulated(path, scenario, samples, seed=1, overrides=None):
    if (path / "zarr.json").exists():
        return open_dataset(path)
    return generate(scenario, path, samples, seed, overrides=overrides, workers=1, progress=False)


def line(name, model, data):
    """The scores of the rows that are ok, and how many are wrong: 5% past their interval."""
    table = learn.estimate_range(model, data)
    ok, truth = table["status"] == "ok", data["flat_range"].values
    row = score(table.where(ok), data).loc["flat_range"]
    outside = (truth < table["flat_range_low"] / 1.05) | (truth > table["flat_range_high"] * 1.05)
    print(
        f"{name:34} ok {ok.mean():6.1%}, ambiguous {(table['status'] == 'ambiguous').mean():5.1%}, "
        f"MAPE {row['mape']:5.2f}%, median {row['median']:5.2f}%, held {row['coverage']:6.1%}, "
        f"width {row['width']:5.1f}%, wrong {(ok & outside).sum()} of {len(ok)}"
    )


def reference(shared):
    folder = shared / "reference/cruise"
    truth, spectra = pd.read_csv(folder / "truth.csv"), np.load(folder / "spectra.npz")
    variables = {name: ("sample", truth[name].to_numpy(str)) for name in ("time", "array")}
    coordinates = {"frequency": spectra["frequency"], "depth": ("element", spectra["depth"])}
    data = xr.Dataset(variables | {"pressure": (DIMS, spectra["pressure"])}, coordinates)
    return folder / "scenario.toml", data, truth


def cruise_model(shared, work):
    data = simulated(work / "cruise.zarr", reference(shared)[0], 30_000)
    if not (work / "cruise.model").exists():
        with timed("training", 30_000):
            learn.train(data, work / "cruise.model")
    return learn.load_model(work / "cruise.model"), data


def cruise(shared, work):
    """The reference cruise, the speed of ranging, and the error against tilt."""
    (model, training), (scenario, data, truth) = cruise_model(shared, work), reference(shared)
    ranges = learn.estimate_range(model, data)
    print(describe(score(ranges, truth)))
    ship, fixes = (
        truth.drop_duplicates("time"),
        localize.track(scenario, ranges, near=(32.55, 126.04)),
    )
    places = Plane(ship["latitude"], ship["longitude"]).place
    print(f"tracked within {np.abs(places(fixes['latitude'], fixes['longitude'])).mean():.0f} m")
    with timed("ranging", 3000):
        learn.estimate_range(model.path, training.isel(sample=slice(3000)))
    unseen = simulated(work / "unseen.zarr", scenario, 880, 987)
    line("unseen samples", model, unseen)
    for tilt in range(-5, 6):
        near = np.flatnonzero(np.rint(unseen["tilt"].values) == tilt)
        line(f"  tilt within 0.5° of {tilt}°", model, unseen.isel(sample=near))


def faults(shared, work):
    """The reference cruise, spoiled in ways that the model isn't told of."""
    model, (_, data, truth) = cruise_model(shared, work)[0], reference(shared)
    pressure, sixth = data["pressure"].values, np.arange(16) == 5
    level = np.sqrt(np.mean(np.abs(pressure) ** 2, axis=(1, 2, 3), keepdims=True))
    noise = level * gaussian(np.random.default_rng(0), *pressure.shape)
    data = data.assign(flat_range=("sample", truth["flat_range"]))
    cases = {
        "an element at zero": np.where(sixth, 0, pressure),
        "an element of noise, 12 dB up": np.where(sixth, 4 * noise, pressure),
        "a source under 400 Hz only": pressure * (data["frequency"].values < 400)[:, None]
        + noise / 10,
        **{
            f"noise added at {snr} dB": pressure + noise * 10 ** (-snr / 20) for snr in (0, -5, -10)
        },
        "noise alone": noise,
        "elements upside down": pressure[..., ::-1],
        "the other FFT sign": pressure.conj(),
    }
    line("no mooring named", model, data.drop_vars("array"))
    for name, changed in cases.items():
        line(name, model, data.assign(pressure=(DIMS, changed)))


def priors(shared, work):
    """Small datasets of the preset savex over a level bottom, with one change each."""
    for name, (change, size) in PRIORS.items():
        data = simulated(work / f"{name}.zarr", "savex", 5000 + HELD_OUT, 1, LEVEL | change)
        model = learn.train(data.isel(sample=slice(size)))
        line(f"{name}, {size} samples", model, data.isel(sample=slice(-HELD_OUT, None)))


def mismatch(shared, work):
    """A model of the preset savex over a level bottom, in oceans that it never saw."""
    data = simulated(work / "level.zarr", "savex", 5000 + HELD_OUT, 1, LEVEL)
    if not (path := work / "level.model").exists():
        learn.train(data.isel(sample=slice(5000)), path)
    for seed, (name, change) in enumerate(MISMATCHES.items(), 50):
        line(name, path, simulated(work / f"other{seed}.zarr", "savex", 200, seed, LEVEL | change))


def scale(shared, work):
    """Ten times the usual dataset, 3 GB, as the cruise's ten times over, with a small course."""
    model, data = cruise_model(shared, work)
    with timed("training", 300_000):
        learn.train([data] * 10, lessons=2000, epochs=2)
    with timed("ranging", 30_000):
        learn.estimate_range(model, data)


def sea(shared, work):
    """Two records made at sea, under the wide priors that matched field is given."""
    for site, (distance, depth, snr) in SITES.items():
        folder, scenario = shared / "data" / site, Path(__file__).parent / f"at_sea/{site}.toml"
        given = {"ocean.profile": str(folder / "profile.csv"), "signal.snr": snr}
        data = simulated(work / f"{site}.zarr", scenario, 20_500, 1, given)
        if not (model := work / f"{site}.model").exists():
            learn.train(data.isel(sample=slice(20_000)), model, lessons=4000, epochs=6)
        line(f"{site}, simulated", model, data.isel(sample=slice(20_000, None)))
        measured = read_covariances(folder / "covariance.npz")
        row = learn.estimate_range(model, measured, guess=True).iloc[0]
        print(
            f"measured, nominally {distance} m and {depth} m deep: {row.range:.0f} m "
            f"({row.range_low:.0f} to {row.range_high:.0f}), {row.source_depth:.1f} m deep, "
            f"tilt {row.tilt:+.1f}°, {row.status}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cruise, faults, priors, mismatch, scale, sea)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=["cruise", "faults"], help=", ".join(parts))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in options.parts:
        print(f"\n{parts[name].__doc__}")
        parts[name](options.shared, options.work)
