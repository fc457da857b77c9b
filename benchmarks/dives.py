"""How fast `locate` follows a whale, and how well after `record` and `pick`.

    python benchmarks/dives.py [CRUISES]

Each cruise is five minutes of audio with two whales in it, and takes about half a minute.
"""

import logging
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from seaduct.generate import record
from seaduct.localize import locate, pick
from seaduct.localize.pair.live import Locator
from seaduct.scenarios import load
from seaduct.scenarios.readers import read_track
from seaduct.studies.papers.pair_dives import SimulatedDive, located, score_dive, simulate_dive

SCENARIO = load("palaiochora")


def speed():
    """Seconds of CPU, once warm."""
    for minutes in 1, 6, 60:
        picks, track = simulate_dive(SCENARIO, 0, 1, duration=60 * minutes)
        start = time.process_time()
        locate(SCENARIO, picks, track=track, workers=1)
        if minutes > 1:
            print(f"{len(picks):,} clicks with a track: {time.process_time() - start:.2f} s")
    locator, costs = Locator(SCENARIO), []
    for click in range(600):
        rows = slice(300 + click if click else 0, 301 + click)
        start = time.process_time()
        locator.move(track.time[rows], track.latitude[rows], track.longitude[rows], 60, 110)
        locator.feed(picks[click : click + 1])
        costs.append(1000 * (time.process_time() - start))
    print(f"live: {np.mean(costs):.1f} ms a click on average, and {max(costs):.0f} ms at most")


def recorded(seed):
    """The scores of each whale that `pick` finds in one cruise."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "log")
        truth = record(SCENARIO, log, whales=2, seed=seed)
        picks, track = pick(SCENARIO, log), read_track(log / "gps.nmea")
    truth = truth.assign(starboard=truth["side"] == "starboard").sort_values("time")
    picks = pd.merge_asof(
        picks, truth.add_prefix("true_"), left_on="time", right_on="true_time", direction="nearest"
    )
    for _, clicks in picks.groupby("source"):
        clicks = clicks.reset_index(drop=True)
        yield pd.DataFrame(score_dive(clicks, *located(SCENARIO, SimulatedDive(clicks, track))))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    speed()
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 3)
    scores = pd.concat([whale for seed in seeds for whale in recorded(seed)], ignore_index=True)
    print(scores.T.assign(mean=scores.mean()).round(2).to_string())
