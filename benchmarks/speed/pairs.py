"""Two hydrophones: picking, locating, following and the console."""

import logging
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from timing import call, command, duration, made, row, run, seconds

from seaduct.app.console import Console
from seaduct.generate.pair import simulate_pair
from seaduct.localize import expected_error, locate
from seaduct.localize.pair.live import Locator
from seaduct.scenarios import load
from seaduct.scenarios.readers import write_table
from seaduct.studies.papers.pair_dives import simulate_dive

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/localize/picking"))
from sea import Sea, click, ping

logging.getLogger("seaduct.generate.results").setLevel(logging.ERROR)
SCENARIO = "palaiochora"
COLUMNS = ["time", "tau_1r1", "tau_21", "tau_2r2", "depth_1", "depth_2", "station"]


def simulated(count, pings=1):
    steady = {"pair.sink": [0, 0], "source.range": 1000, "source.depth": 500} if pings > 100 else {}
    table = simulate_pair(load(SCENARIO, {"pair.pings": pings} | steady), 0, 0, count)
    return pd.DataFrame(table)[COLUMNS]


def picks(count):
    """A file of 5,000 different pings, over and over."""

    def make(path):
        table = simulated(5000).iloc[np.arange(count) % 5000]
        write_table(path, table.assign(time=pd.date_range("2015-06-06", periods=count, freq="s")))

    return made(f"picks-{count}.csv", make)


def audio(kind, minutes):
    """A 16-bit file at 100 kHz: 20 s of sound, over and over."""

    def make(path):
        sea, bottom = Sea(20), (1500, 0.3)
        if kind == "pinger":
            sea.source(ping(), sea.in_band(20), bottom=bottom)
        else:
            sea.source(click(11_000, 3e-4, ringing=True), 7, interval=0.8, bottom=bottom)
            sea.source(click(), 7, (1800, 130, 700), interval=1.1, first=0.7, bottom=bottom)
        with soundfile.SoundFile(path, "w", sea.rate, 2, "PCM_16") as file:
            for _ in range(3 * minutes):
                file.write(sea.audio / 64)

    return made(f"{kind}-{minutes}.wav", make)


def sound_folder(kind, minutes):
    """Files of up to ten minutes, which are all the same."""
    Path("sound").mkdir()
    for start in range(0, minutes, 10):
        Path(f"sound/pair_20150606T08{start:02}00Z.wav").hardlink_to(audio(kind, min(minutes, 10)))
    return "sound"


def picked(kind, minutes):
    taken, peak = run("pick", SCENARIO, sound_folder(kind, minutes), "--out", "picks.csv")
    return f"{duration(taken)}, {60 * minutes / taken:.0f}× real time, {peak / 1e9:.1f} GB"


def rate(count, work):
    return f"{count / seconds(work):,.0f} pings a second"


@row("`seaduct pick`, two whales at 100 kHz", {"one minute": 1, "ten minutes": 10})
def pick_whales(minutes):
    return picked("whales", minutes)


@row("`seaduct pick`, a pinger at 100 kHz", {"ten minutes": 10, "an hour": 60})
def pick_pinger(minutes):
    return picked("pinger", minutes)


@row("`Picker.feed`, in blocks of 50 ms", {"a click a second": 1, "a creak of 50 a second": 0.02})
def pick_stream(interval):
    sea = Sea(5).source(click(), 12, interval=interval)
    return f"{sea.seconds / seconds(partial(sea.pick, block=5000)):.0f}× real time"


@row("`seaduct locate`", {"1,000 pings": 1000, "a million": 1_000_000})
def locate_command(count):
    return command("locate", SCENARIO, picks(count), "--out", "fixes.csv")


@row("`seaduct locate --method gauss-markov`", {"1,000 pings": 1000, "a million": 1_000_000})
def locate_linear(count):
    return command("locate", SCENARIO, picks(count), "--out", "x.csv", "--method", "gauss-markov")


@row("`locate` on one core", {"the posterior": "posterior", "Gauss–Markov": "gauss-markov"})
def locate_rate(method):
    return rate(3000, partial(locate, SCENARIO, simulated(3000), method=method, workers=1))


@row("`locate(by=...)` on one core", {"stations of 20": 20, "of 500": 500})
def locate_stations(pings):
    return rate(2000, partial(locate, SCENARIO, simulated(2000, pings), by="station", workers=1))


@row("`locate` in a cast of 5,000 points", {"noise of 0.01 m/s": 0.01, "of 0.1 m/s": 0.1})
def locate_cast(noise):
    depth, smooth = np.linspace(0, 1500, 5000), load(SCENARIO).ocean_at().profile
    speed = smooth.at(depth) + noise * np.random.default_rng(0).standard_normal(depth.size)
    write_table("cast.csv", {"depth": depth, "sound_speed": speed})
    scenario = load(SCENARIO, {"ocean.profile": "cast.csv"})
    return rate(200, partial(locate, scenario, simulated(200), workers=1))


@row("`locate(track=...)`, a click a second", {"ten minutes": 600, "four hours": 14_400})
def locate_track(clicks):
    """An hour's dive is the longest, so more clicks are those of several whales."""
    table, track = simulate_dive(load(SCENARIO), 0, 1, duration=min(clicks, 3600))
    table = pd.concat([table.assign(source=at) for at in range(max(clicks // 3600, 1))])
    locate(SCENARIO, table[:60], track=track)
    start = time.perf_counter()
    locate(SCENARIO, table, track=track, workers=1)
    return duration(time.perf_counter() - start)


@row("`Locator.feed`, as the console calls it", {"a click on average": np.mean, "at most": np.max})
def locate_live(summary):
    table, track = simulate_dive(load(SCENARIO), 0, 1, duration=450)
    locator, costs = Locator(SCENARIO), []
    locator.move(track.time, track.latitude, track.longitude, 60, 110)
    for at in range(len(table)):
        start = time.perf_counter()
        locator.feed(table[at : at + 1])
        costs.append(time.perf_counter() - start)
    return duration(summary(costs[60:]))


@row("`seaduct console`, replaying two whales", {"one minute": 1, "ten minutes": 10})
def console_replay(minutes):
    """From its start, through picking and locating, to the export of every fix."""
    folder, start = sound_folder("whales", minutes), time.perf_counter()
    with Console(SCENARIO, folder, port=0) as console:
        console.session.export("fixes.csv").result()
        return duration(time.perf_counter() - start)


@row("`expected_error`", {"41 × 37 places": 1, "stations of 10 at 11 × 13": 10})
def planning(pings):
    grid = (np.linspace(100, 4000, 11), np.linspace(0, 180, 13)) if pings > 1 else ()
    return call(partial(expected_error, SCENARIO, 511, *grid, pings=pings))


@row("simulating picks", {"single pings": 1, "stations of 20": 20})
def simulating(pings):
    return rate(1000, partial(simulated, 1000, pings))
