"""The solvers beside KRAKEN, BELLHOP and PyRAM, on the same work and one core.

KRAKEN's rows need TOOLBOX_BIN, the folder of kraken.exe and field.exe. BELLHOP's need the
`bellhop` extra, and PyRAM's needs `pyram`.
"""

import os
import subprocess
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from timing import MissingError, duration, row, seconds, shared
from waves import ARRAY, BAND, DEEP, DEPTHS, RANGES, SHELF, SILT, TRACK

from seaduct.acoustics import Seabed, SoundSpeed, eigenrays, green, green_values, travel_times
from seaduct.acoustics.bellhop import bellhop_case
from seaduct.scenarios import load

SOURCE, OCEANS, CALLS, PATHS = 5.0, 7, 60, 2
# PyRAM's steps in range and in depth, in wavelengths, and its number of Padé terms.
FINE, USUAL = (0.6, 0.01, 3), (1, 0.018, 3)


def fresh(random, layers):
    depth, speed = SHELF.profile.depth, SHELF.profile.speed
    profile = SoundSpeed(depth, speed + random.normal() * np.maximum(1 - depth / 40, 0))
    seabed = Seabed(*random.uniform([1750, 1.85, 0.7], [1850, 2.05, 1.1]), layers)
    return replace(SHELF, profile=profile, seabed=seabed, absorption=False)


def listed(values):
    return [np.size(values), " ".join(map(str, np.ravel(values))) + " /"]


def kraken(ocean, ranges):
    """The seconds that KRAKEN and FIELD take, and their field."""
    seabed, base = ocean.seabed, ocean.bottom
    env = ["'savex'", BAND[0], 1 + len(seabed.layers), "'CVW  B'", f"0 0 {base}"]
    env += [f"{z} {c} 0 1 0 /" for z, c in zip(*ocean.profile.column(base), strict=True)]
    for layer in seabed.layers:
        ends = zip((base, base := base + layer.thickness), layer.speed, strict=True)
        env += [f"0 0 {base}"]
        env += [f"{z} {c} 0 {layer.density} {layer.attenuation[0]} /" for z, c in ends]
    env += ["'A' 0", f"{base} {seabed.speed} 0 {seabed.density} {seabed.attenuation} /"]
    env += [f"1400 {seabed.speed}", 9, *listed(SOURCE), *listed(ARRAY), *listed(BAND)]
    flp = ["/", "'RA'", 9999, *listed(0), *listed(ranges / 1000), *listed(SOURCE)]
    flp += [*listed(ARRAY), *listed(0 * ARRAY)]
    for suffix, lines in ((".env", env), (".flp", flp)):
        Path(f"case{suffix}").write_text("".join(f"{line}\n" for line in lines))
    start = time.perf_counter()
    for program in ("kraken.exe", "field.exe"):
        line = [Path(os.environ["TOOLBOX_BIN"], program), "case"]
        subprocess.run(line, check=True, capture_output=True)
    taken = time.perf_counter() - start
    words = np.fromfile("case.shd", np.int32)
    rows = words.reshape(-1, words[0])[10:, : 2 * ranges.size].copy().view(np.complex64)
    return taken, -rows.reshape(BAND.size, ARRAY.size, -1).transpose(0, 2, 1)


def ratio(mine, peer):
    return f"**{peer / mine:,.0f}×**: {duration(mine)} against {duration(peer)}"


def beside_kraken(case):
    if "TOOLBOX_BIN" not in os.environ:
        raise MissingError("TOOLBOX_BIN isn't set")
    (span, layers), random, rows = case, np.random.default_rng(0), []
    for _ in range(OCEANS + 1):
        ocean = fresh(random, layers)
        ranges = TRACK if span is TRACK else random.uniform(*span, 1)
        peer, theirs = kraken(ocean, ranges)
        start = time.perf_counter()
        for _ in range(CALLS):
            green(fresh(random, layers), BAND, SOURCE, ranges, ARRAY)
        mine = (time.perf_counter() - start) / CALLS
        true = green(ocean, BAND, SOURCE, ranges[::50], ARRAY, engine="wavenumber").values
        errors = [
            (np.linalg.norm(field[:, ::50] - true, axis=2) / np.linalg.norm(true, axis=2)).max()
            for field in (green(ocean, BAND, SOURCE, ranges, ARRAY).values, theirs)
        ]
        rows.append((mine, peer, *errors))
    ours, theirs = np.max(rows[1:], axis=0)[2:]  # the first ocean warms up
    return f"{ratio(*np.median(rows[1:], axis=0)[:2])}; errors {ours:.1%} and {theirs:.0%}"


@row(
    "`green` beside KRAKEN",
    {"a sample at 1–9 km": ((1000, 9000), ()), "at 1 km": ((1000, 1000), ())},
)
def kraken_sample(case):
    return beside_kraken(case)


@row(
    "the same, over a layer of silt",
    {"a sample at 1–9 km": ((1000, 9000), [SILT]), "at 1 km": ((1000, 1000), [SILT])},
)
def kraken_silt(case):
    return beside_kraken(case)


@row("the same, along a track", {"801 ranges": (TRACK, ())})
def kraken_track(case):
    return beside_kraken(case)


def beside_bellhop(ours, *case):
    if not find_spec("pelagic"):
        raise MissingError("the bellhop extra isn't installed")
    return ratio(seconds(ours), seconds(bellhop_case(*case).run, 2))


@row("`travel_times` beside BELLHOP", {"200 × 20 receivers": 1, "2,000 × 20": 10})
def bellhop_delays(times):
    ranges = np.linspace(RANGES[0], RANGES[-1], times * RANGES.size)
    ours = partial(travel_times, DEEP, 511, ranges, DEPTHS)
    return beside_bellhop(ours, DEEP, 11_200, 511, ranges, DEPTHS, 2000, 80)


@row("`eigenrays` beside BELLHOP", {"one range, 16 depths": TRACK[400:401], "801 ranges": TRACK})
def bellhop_arrivals(ranges):
    case = replace(SHELF, absorption=False), 500, SOURCE, ranges, ARRAY
    return beside_bellhop(partial(eigenrays, *case, max_angle=35), *case, 1000, 35)


@row("`green` beside PyRAM", {"a sample of the cruise": "reference/cruise/scenario.toml"})
def pyram_sample(name):
    if not find_spec("pyram"):
        raise MissingError("pyram isn't installed")
    from pyram_peer import correlation, ram

    scenario = load(shared(name), ["ocean.absorption=false"])
    band, depths = np.array(scenario.signal.frequencies), np.array(scenario.array.depths)
    rows = []
    for draw in scenario.draws(PATHS, 0):
        place = draw.values["source.depth"], draw.values["source.range"], depths
        ours = partial(green_values, draw.ocean, band, *place)
        true = ram(draw.ocean, band[::20], *place, FINE)
        start = time.perf_counter()
        theirs = ram(draw.ocean, band, *place, USUAL)
        peer = time.perf_counter() - start
        matches = (correlation(field[::20], true) for field in (ours()[0][:, 0], theirs))
        rows.append((seconds(ours), peer, *matches))
    mine, peer, ours, theirs = np.mean(rows, axis=0)
    return f"{ratio(mine, peer)}; correlations {ours:.3f} and {theirs:.3f}"
