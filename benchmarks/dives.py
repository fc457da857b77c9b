"""How well `locate` follows a whale.

python benchmarks/dives.py audio CRUISES    through `record` and `pick`, five minutes each
python benchmarks/dives.py cable PASSES     from simulated picks, close by the cable
"""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from seaduct.generate import record
from seaduct.localize import pick
from seaduct.scenarios import load
from seaduct.scenarios.readers import read_track
from seaduct.studies.papers.pair_dives import SimulatedDive, located, score_dive, simulate_dive

SCENARIO = load("palaiochora")


def cable(count):
    """Five-minute passes that start within 70 m of the front hydrophone."""
    options = {"duration": 300, "interval": 3, "ranges": (0, 70), "shallow": True}
    for index in range(count):
        dive = simulate_dive(SCENARIO, 13, index, **options)
        yield pd.DataFrame(score_dive(dive.picks, *located(SCENARIO, dive)))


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


def cruises(count):
    for seed in range(count):
        yield from recorded(seed)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    part, count = {"audio": cruises, "cable": cable}[sys.argv[1]], int(sys.argv[2])
    scores = pd.concat(part(count), ignore_index=True)
    print(scores[:8].T.assign(mean=scores.mean()).round(4).to_string())
