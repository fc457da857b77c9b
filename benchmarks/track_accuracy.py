"""The accuracy of `track`, for docs/tracking.md.

    python benchmarks/track_accuracy.py [FOLDER [RANGES.csv ...]] [--ships N] [--seed S]

It tracks simulated ships over the chart of `savex`. FOLDER holds an independently simulated cruise,
as scenario.toml and truth.csv; each RANGES.csv is what `match` or `range` made of that cruise.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from seaduct.localize import track
from seaduct.localize.tracking.ellipses import ELLIPSE, reach
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane, azimuth_of, toward

START = np.datetime64("2015-05-25T22:00:00")
STEP = 30


def voyage(scenario, rng, count=140, kind="curves"):
    """True ranges of a ship that stays 0.7–9 km from both arrays.

    It `curves`, `turns` sharply now and then, or `returns` from within 400 m of the arrays' line.
    """
    places = list(scenario.moorings.values())
    plane = Plane(*places[0])
    arrays = plane.place(*np.transpose(places))
    while True:
        if kind == "returns":
            turns = np.zeros(count)
            turns[count // 2 : count // 2 + rng.integers(1, 8)] = 1
            turns *= rng.uniform(-180, 180) / turns.sum()
        elif kind == "turns":
            turns = rng.normal(0, 70, count) * (rng.random(count) < 1 / 30)
        else:
            turns = lfilter([0.6], [1, -0.95], rng.standard_normal(count))
        steps = STEP * rng.uniform(1.5, 5) * toward(rng.uniform(0, 360) + turns.cumsum())
        path = arrays.mean() + rng.uniform(-7000, 7000, 2) @ [1, 1j] + steps.cumsum()
        if kind == "returns":
            line = (arrays[1] - arrays[0]) / abs(arrays[1] - arrays[0])
            across = (path / line).imag * (side := rng.choice([-1, 1]))
            if not count / 4 < across.argmin() < 3 * count / 4:
                continue
            path -= 1j * line * side * (across.min() - rng.uniform(0, 400))
        offsets = path - arrays[:, None]
        if np.abs(offsets).min() > 700 and np.abs(offsets).max() < 8900:
            break
    north, east = plane.degrees(path)
    parts = []
    for at, name in enumerate(scenario.moorings):
        offset = Plane(*places[at]).place(north, east)
        flat = [
            scenario.path({"array.mooring": at, "source.range": r, "source.bearing": b}).flat_range
            for r, b in zip(np.abs(offset), azimuth_of(offset), strict=True)
        ]
        known = {"time": START + STEP * np.arange(count), "array": name, "range": np.abs(offset)}
        parts.append(
            pd.DataFrame(known | {"flat_range": flat, "latitude": north, "longitude": east})
        )
    return pd.concat(parts, ignore_index=True)


def measured(truth, rng, error, outliers=0.0, stated=True, bias=0.0, sidelobe=False):
    """Flat ranges with an RMS relative error: half its variance is new, and half lasts minutes.

    `bias` is common to all and isn't stated. A `sidelobe` puts 3 to 8 minutes of ranges far off.
    """
    errors = rng.standard_normal(len(truth)) * 0.5**0.5 + rng.normal(0, 0.3)
    for rows in truth.groupby("array").indices.values():
        keep = np.exp(-STEP / rng.uniform(100, 900))
        slow = lfilter([(1 - keep**2) ** 0.5], [1, -keep], rng.standard_normal(len(rows) + 200))
        errors[rows] += 0.55 * slow[200:] + rng.normal(0, 0.33)
    flat = truth["flat_range"].to_numpy() * (1 + bias + error * errors)
    if sidelobe:
        first = rng.integers(len(flat) - 15)
        flat[first : first + rng.integers(6, 17)] *= rng.choice([0.75, 0.87, 1.15, 1.3])
    flat = np.where(rng.random(len(flat)) < outliers, rng.uniform(1000, 9000, len(flat)), flat)
    ranges = truth[["time", "array"]].assign(flat_range=flat)
    spread = 1.96 * error * flat
    return (
        ranges.assign(flat_range_low=flat - spread, flat_range_high=flat + spread)
        if stated
        else ranges
    )


def misses(scenario, truth, ranges, told=True, **options):
    """For each time: metres from the truth, whether the ellipse holds it, and the like."""
    true = truth.drop_duplicates("time")
    plane = Plane(true["latitude"], true["longitude"])
    near = (true["latitude"].iloc[0], true["longitude"].iloc[0]) if told else None
    found = track(scenario, ranges, near=near, **options)
    offset = plane.place(found["latitude"], found["longitude"])
    image = plane.place(found["mirror_latitude"], found["mirror_longitude"])
    held = reach(found[list(ELLIPSE)].to_numpy().T, offset) <= 1
    held |= reach(found[[f"mirror_{name}" for name in ELLIPSE]].to_numpy().T, image) <= 1
    return pd.DataFrame(
        {"miss": np.abs(offset), "held": held, "size": found["ellipse_major"]}
    ).assign(decided=found["status"] == "ok", nearer=np.fmin(np.abs(offset), np.abs(image)))


def summary(frames):
    every = pd.concat(frames)
    wrong = every["decided"] & (every["miss"] > np.maximum(1.5 * every["size"], 500))
    return {
        "fixed %": 100 * every["miss"].notna().mean(),
        "mean m": every["miss"].mean(),
        "median m": every["miss"].median(),
        "nearer image m": every["nearer"].mean(),
        "held %": 100 * every["held"][every["miss"].notna()].mean(),
        "major m": every["size"].median(),
        "decided %": 100 * every["decided"].mean(),
        "sure and wrong %": 100 * wrong.mean(),
    }


def simulated(ships, seed):
    scenario, rng, rows = load("savex"), np.random.default_rng(seed), {}
    truths = [voyage(scenario, rng, kind=("curves", "turns")[at % 2]) for at in range(ships)]
    for name, error, options, told in (
        ("0.3%", 0.003, {}, True),
        ("0.3%, --bias 0", 0.003, {}, True),
        ("1%", 0.01, {}, True),
        ("1%, none stated", 0.01, {"stated": False}, True),
        ("1%, a fifth wild", 0.01, {"outliers": 0.2}, True),
        ("0.3%, no --near", 0.003, {}, False),
        ("0.3%, all 2% long", 0.003, {"bias": 0.02}, True),
        ("0.3%, a sidelobe", 0.003, {"sidelobe": True}, True),
    ):
        bias = 0 if "--bias" in name else None
        rows[name] = summary(
            misses(scenario, truth, measured(truth, rng, error, **options), told, bias=bias)
            for truth in truths
        )
    truths = [voyage(scenario, rng, kind="returns") for _ in range(ships)]
    rows["0.3%, turning back at the line"] = summary(
        misses(scenario, truth, measured(truth, rng, 0.003)) for truth in truths
    )
    return rows


def cruise(folder, files):
    scenario, truth = load(folder / "scenario.toml"), pd.read_csv(folder / "truth.csv")
    rng, rows = np.random.default_rng(0), {}
    for error in 0.003, 0.01:
        rows[f"truth ± {error:.1%}"] = summary(
            misses(scenario, truth, measured(truth, rng, error)) for _ in range(6)
        )
    for file in files:
        for method in "chart", "circles":
            for smooth in True, False:
                name = f"{Path(file).stem}, {method}, {'smoothed' if smooth else 'alone'}"
                rows[name] = summary([misses(scenario, truth, file, method=method, smooth=smooth)])
    return rows


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("ranges", nargs="*")
    parser.add_argument("--ships", type=int, default=24)
    parser.add_argument("--seed", type=int, default=2027)
    given = parser.parse_args()
    results = cruise(given.folder, given.ranges) if given.folder else {}
    results |= simulated(given.ships, given.seed) if given.ships else {}
    print(pd.DataFrame(results).T.round(1).to_string())
