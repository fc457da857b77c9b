"""Matched field, tracking, studies, figures and the demo."""

import logging
import runpy
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from timing import command, duration, made, once, row, shared

from seaduct import localize
from seaduct.app.figures import chart, dataset, fixes, loss, modes, picks, profile, rays, sound
from seaduct.app.figures.ambiguity import plot_ambiguity
from seaduct.app.figures.detection import plot_detection
from seaduct.app.figures.separation import plot_separation
from seaduct.app.figures.tracks import plot_track
from seaduct.generate import generate, open_dataset
from seaduct.generate.covariance import read_covariances
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import write_table

logging.disable(logging.WARNING)

BENCHMARKS = Path(__file__).parents[1]
START = np.datetime64("2015-05-25T22:00:00")
_DEPTH = np.linspace(0, 5000, 101)
_AXIS = 2 * (_DEPTH - 1300) / 1300

LEVEL = {"ocean.bottom": 100}
DEEP = {
    "ocean.bottom": 5000,
    "ocean.profile": np.c_[_DEPTH, 1500 * (1 + 0.00737 * (_AXIS - 1 + np.exp(-_AXIS)))].tolist(),
    "array.depths": {"start": 1000, "stop": 1150, "step": 10},
    "array.tilt": {"uniform": [-1, 1]},
    "source.range": {"uniform": [20_000, 30_000]},
    "source.depth": {"uniform": [50, 150]},
    "signal.frequencies": {"start": 300, "stop": 410, "step": 10},
}
OCEANS = {
    "level": LEVEL,
    "deep": DEEP,
    "tone": LEVEL | {"signal.frequencies": [400]},
    "long": LEVEL | {"array.depths": np.linspace(24, 80, 64).tolist()},
}


def timed(work, *arguments, **options):
    return duration(once(partial(work, *arguments, **options)))


def write_cast(path):
    depth, smooth = np.linspace(0, 110, 5000), load("savex").ocean_at().profile
    speed = smooth.at(depth) + np.random.default_rng(0).normal(0, 0.02, depth.size)
    write_table(path, {"depth": depth, "sound_speed": speed})


def ocean(name):
    if name == "cast":
        return load("savex", LEVEL | {"ocean.profile": made("shallow-cast.csv", write_cast)})
    return load("savex", OCEANS[name])


def heard(name, count):
    return made(f"heard-{name}-{count}.zarr", partial(generate, ocean(name), samples=count))


def write_cruise(path):
    data = runpy.run_path(BENCHMARKS / "matched.py")["heard"](shared("reference/cruise"))
    with warnings.catch_warnings(action="ignore"):  # of strings and metadata that Zarr 3 lacks
        data.to_zarr(path)


@row("`seaduct match`", {"the cruise's 280 samples": 0, "2,000 over a level bottom": 2000})
def match_command(count):
    given = ("savex", heard("level", count), "--set", "ocean.bottom=100") if count else ()
    if not count:
        given = shared("reference/cruise/scenario.toml"), made("heard-cruise.zarr", write_cruise)
    return command("match", *given, "--out", "ranges.csv")


def matched(name, count):
    return timed(localize.match, ocean(name), heard(name, count), workers=1)


@row("`match`, 20 samples on one core", {"one frequency": "tone", "64 elements": "long"})
def match_layout(name):
    return matched(name, 20)


@row(
    "`match`, two samples on one core",
    {"a cast of 5,000 points": "cast", "5,000 m of water, 2,300 modes": "deep"},
)
def match_ocean(name):
    return matched(name, 2)


@row(
    "`match` under wide priors, on a record from the sea",
    {"North Elba": "north_elba_1993", "ASIAEX": "asiaex_2001"},
)
def match_at_sea(site):
    folder = shared(f"data/{site}")
    scenario = load(BENCHMARKS / f"at_sea/{site}.toml", {"ocean.profile": folder / "profile.csv"})
    return timed(localize.match, scenario, read_covariances(folder / "covariance.npz"))


@row("`ambiguity`, and its figure", {"16 elements": "level", "64": "long"})
def surface(name):
    scenario, data = ocean(name), heard(name, 2)
    return timed(lambda: plot_ambiguity(localize.ambiguity(scenario, data), "surface.png"))


def write_ranges(hours, path):
    """A ship that circles across the arrays' line every two hours, heard every 10 s."""
    seconds, moorings = np.arange(0, 3600 * hours, 10), load("savex").moorings
    plane, rng = Plane(*moorings["vla1"]), np.random.default_rng(0)
    ship = 2700 + 700j + 4500 * np.exp(2j * np.pi * seconds / 7200 + 1j)
    tables = [
        pd.DataFrame({"time": START + seconds, "array": name}).assign(
            flat_range=np.abs(ship - plane.place(*place)) * rng.normal(1, 0.003, ship.size)
        )
        for name, place in moorings.items()
    ]
    write_table(path, pd.concat(tables))


@row("`seaduct track`, a range every 10 s", {"an hour": 1, "ten hours": 10})
def track(hours):
    ranges = made(f"ranges-{hours}.csv", partial(write_ranges, hours))
    return command("track", "savex", ranges, "--near", "32.584,126.126", "--out", "track.csv")


def study(line, *more):
    return command("study", *line.split(), *more, "--out", "study")


@row(
    "`study sensitivity`",
    {
        "11 bottom depths by 200 samples, over a chart": "--vary ocean.bottom=-2.5%:2.5%:0.5%",
        "ranking every key, over a level bottom": "--set ocean.bottom=100",
    },
)
def sensitivity(options):
    return study(f"sensitivity savex {options}")


@row(
    "`study coverage`",
    {
        "10,000 pings": "palaiochora --samples 10000",
        "200 samples of an array": "savex --set ocean.bottom=100 --samples 200",
    },
)
def coverage(line):
    return study(f"coverage {line}")


@row("`study augmentation`", {"400 samples, and two brief trainings": 400})
def augmentation(count):
    options = "--withhold range=4000:6000 --training filled --option lessons=300 --option epochs=2"
    return study(f"augmentation --set ocean.bottom=100 {options} savex", heard("level", count))


@row(
    "the papers' studies, cut short",
    {
        "`pair-paper`, a tenth": "pair-paper --samples 10 --dives 10",
        "`vertical-paper`, 15 minutes of 21 frequencies": "vertical-paper --minutes 15 --width 8 "
        "--epochs 1 --set ocean.bottom=100 --set signal.frequencies.stop=400",
    },
)
def papers(line):
    return study(line)


def figure(name, draw, sizes):
    """A row for a figure. Each of `sizes` is a function that gives its first argument."""

    def drawn(given):
        return timed(draw, given(), out="figure.png")

    drawn.__name__ = f"plot_{name}"
    row(f"`plot {name}`, without start-up", sizes)(drawn)


def table(count, **columns):
    """Rows a second apart that swing through the given (low, high), from one source an hour."""
    at = np.arange(count)
    swing = (1 + np.sin(at / 300)) / 2
    values = {name: low + (high - low) * swing for name, (low, high) in columns.items()}
    return pd.DataFrame({"time": START + at, "source": at // 3600} | values)


def tables(**columns):
    return {f"{count:,} rows": partial(table, count, **columns) for count in (3000, 300_000)}


def write_noise(minutes, path):
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", 25_000, 1, "PCM_16") as file:
        for _ in range(minutes):
            file.write(0.02 * rng.standard_normal(60 * 25_000, np.float32))


def labels(count):
    return open_dataset(heard("level", 2))[["range", "tilt"]].load().isel(sample=[0, 1] * count)


SAVEX = {"`savex`": partial(load, "savex")}
WATERS = SAVEX | {"5,000 m of water": partial(ocean, "deep")}
PAIRS = {f"`{name}`": partial(load, name) for name in ("palaiochora", "heraklion")}
NOISES = {
    name: partial(made, f"noise-{minutes}.wav", partial(write_noise, minutes))
    for name, minutes in {"three minutes at 25 kHz": 3, "half an hour": 30}.items()
}
FIXES = {
    name + end: (share * most / 2, share * most)
    for name, most in {"range": 3000, "depth": 900, "bearing": 150}.items()
    for end, share in {"": 1, "_low": 0.9, "_high": 1.1}.items()
}
ELLIPSES = {"ellipse_major": (50, 90), "ellipse_minor": (20, 30), "ellipse_azimuth": (0, 180)}
DELAYS = {"tau_1r1": (0.01, 0.03), "tau_21": (-0.05, 0.05), "tau_2r2": (0.02, 0.05)}

figure("profile", profile.plot_profile, SAVEX | {"a cast of 5,000 points": partial(ocean, "cast")})
figure("modes", modes.plot_modes, WATERS)
figure("loss", loss.plot_loss, WATERS)
figure("rays", rays.plot_rays, WATERS)
figure("eigenrays", rays.plot_eigenrays, WATERS)
figure("chart", chart.plot_chart, SAVEX)
figure(
    "coverage",
    partial(dataset.plot_coverage, y="tilt"),
    {f"{count:,} samples": partial(labels, count // 2) for count in (30_000, 300_000)},
)
figure("separation", plot_separation, PAIRS)
figure("error", fixes.plot_expected_error, PAIRS)
figure("detection", plot_detection, {"`palaiochora`": PAIRS["`palaiochora`"]})
figure("fixes", fixes.plot_fixes, tables(**FIXES))
figure("picks", picks.plot_picks, tables(**DELAYS))
figure("track", plot_track, tables(latitude=(32.5, 32.6), longitude=(126, 126.1), **ELLIPSES))
figure("spectrogram", sound.plot_spectrogram, NOISES)
figure("spd", sound.plot_spd, NOISES)


@row("`seaduct demo`", {"with every kernel's first compile": "kernels"})
def demo(cache):
    return command("demo", "--out", "demo", NUMBA_CACHE_DIR=str(Path(cache).resolve()))
