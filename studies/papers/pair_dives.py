"""Whales' dives past a towed pair, as picks and a GPS log, and how well `locate` follows them.

Nothing here moves as the tracker assumes. The whale swims at one speed on a wandering course, sinks
at the paper's 80 m a minute, and then hunts up and down. The boat holds a course, turns, and holds
another. The array's heading is off by an error that is partly fixed and partly swings.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.rays.column import water_column
from seaduct.generate import Block
from seaduct.generate.pair import START
from seaduct.localize import locate
from seaduct.localize.pair.arrivals import delays, trace
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.localize.pair.likelihood import BY_MODE, TIME, Sea
from seaduct.localize.tracking.ellipses import ELLIPSE, reach
from seaduct.scenarios import Scenario
from seaduct.scenarios.pair import DELAYS, roughness
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.readers import Track
from seaduct.scenarios.streams import generator
from seaduct.scenarios.towing import Tow
from seaduct.studies.runner import quietly

if TYPE_CHECKING:
    import pandas as pd

PLANE = Plane(35.15, 23.75)  # off Palaiochora
DESCENT = 80 / 60  # m/s
_LEAD = 300  # s of towing before the first click
_GPS = 1.5  # m RMS on each axis, lasting a minute
_TRIES = 50


class SimulatedDive(NamedTuple):
    """The picks, with the truth in columns named `true_*`, and the boat's log."""

    picks: "pd.DataFrame"
    track: Track


def _wander(rng: np.random.Generator, count: int, seconds: float) -> Floats:
    """A value a second, of unit RMS, that is smooth over so many `seconds`."""
    from scipy.ndimage import gaussian_filter1d

    width, margin = seconds / 2, int(2 * seconds)
    smooth = gaussian_filter1d(rng.standard_normal(count + 2 * margin), width)[margin:-margin]
    return np.asarray(smooth * math.sqrt(2 * math.sqrt(math.pi) * width))


def _whale(
    rng: np.random.Generator, count: int, speed: float, floor: float, shallow: bool
) -> tuple[Complexes, Floats]:
    """Its displacement and its depth, each second."""
    if shallow:
        depth = rng.uniform(50, 120) + 8 * _wander(rng, count, 150)
        depth += rng.uniform(0, 1.3) * rng.integers(2) * np.arange(count)
    else:
        first, last = rng.uniform(0.15, 0.3) * floor, rng.uniform(0.35, 0.6) * floor
        sinking = np.minimum(first + DESCENT * np.arange(count), last)
        hunt = 0.04 * floor * _wander(rng, count, 150) * np.tanh((sinking == last).cumsum() / 100)
        depth = sinking + hunt if speed else np.full(count, last)
    level = np.sqrt(np.maximum(speed**2 - np.gradient(depth) ** 2, 0))
    course = rng.uniform(0, 360) + 45 * _wander(rng, count, 200)
    return (level * toward(course)).cumsum(), depth


def simulate_dive(
    scenario: Scenario,
    seed: int,
    index: int = 0,
    *,
    duration: int = 600,
    interval: int = 1,
    turn: float | None = None,
    speed: float = 1.5,
    ranges: tuple[float, float] = (400, 2000),
    shallow: bool = False,
) -> SimulatedDive:
    """`duration` seconds of clicks, `interval` apart, from a whale that starts within `ranges` (m).

    The boat makes 1–2 m/s, and turns by `turn` degrees to starboard, or else 40–90° either way.
    A `shallow` whale starts 50–120 m down, among the hydrophones, and half the time stays there.
    The scenario gives the water, the array and the errors. An echo that is in shadow or closer than
    `pair.resolution` isn't picked, and a dive in which most aren't is drawn again.
    """
    for attempt in range(_TRIES):
        rng = generator(seed, f"dive {attempt}", index)
        dive = _attempt(scenario, rng, duration, interval, turn, speed, ranges, shallow)
        if dive.picks[list(DELAYS)].notna().all(axis=1).sum() > duration / interval / 2:
            return dive
    raise InputError(f"none of {_TRIES} dives gave surface echoes; put the hydrophones deeper")


def _attempt(
    scenario: Scenario,
    rng: np.random.Generator,
    duration: int,
    interval: int,
    turn: float | None,
    speed: float,
    ranges: tuple[float, float],
    shallow: bool,
) -> SimulatedDive:
    import pandas as pd

    values = scenario.values({key: float(one.draw(rng)) for key, one in scenario.uncertain.items()})
    ocean = scenario.ocean_at(values | {"ocean.bottom_relief": 0, "ocean.bottom_slope": 0})
    column, seconds = water_column(ocean), np.arange(-_LEAD, duration)
    time, count = START + seconds * np.timedelta64(1, "s"), len(seconds)
    turn = rng.choice([-1, 1]) * rng.uniform(40, 90) if turn is None else turn
    course = rng.uniform(0, 360) + turn * np.clip((seconds - 0.25 * duration) / 60, 0, 1)
    boat = (rng.uniform(1, 2) * toward(course)).cumsum()
    depths = np.array([values[f"pair.depths.{at}"] for at in range(2)])
    depths = depths * (1 + 0.05 * _wander(rng, count, 300))[:, None]
    pose = Tow.of(scenario, values, course[0]).follow(time, *PLANE.degrees(boat), *depths.T)
    swing = values["pair.heading_error"] * (0.8 * rng.normal() + 0.6 * _wander(rng, count, 200))
    logged = boat + _GPS * (_wander(rng, count, 60) + 1j * _wander(rng, count, 60))

    clicks = np.arange(_LEAD, count, interval)
    front, ahead = PLANE.place(pose.latitude, pose.longitude)[clicks], toward(pose.heading[clicks])
    path = _whale(rng, duration, speed, column[-1, 0], shallow)
    swum, depth = (one[::interval] for one in path)
    whale = front[0] + rng.uniform(*ranges) * toward(rng.uniform(0, 360)) + swum
    rear = front - (pose.separation * toward(pose.heading + swing))[clicks]
    arrivals = np.zeros((len(clicks), 4, BY_MODE + 2))
    sea = Sea(column, np.array([0, len(column)]), float(roughness(values["pair.sea_state"])))
    squares = np.abs(whale[:, None] - np.c_[front, rear]) ** 2
    trace(sea, np.zeros(3), np.ascontiguousarray(depth), depths[clicks], squares, arrivals)

    errors = np.full((len(clicks), 3), values["pair.direct_error"])
    errors[:, ::2] = np.sqrt(values["pair.surface_error"] ** 2 + arrivals[:, 1::2, -1])
    picked = delays(arrivals[..., TIME]) + errors * rng.standard_normal(errors.shape)
    picked[:, ::2][picked[:, ::2] < values["pair.resolution"]] = np.nan
    sensed = depths[clicks] + values["pair.depth_bias"] * rng.standard_normal(2)
    sensed += values["pair.depth_error"] * rng.standard_normal(sensed.shape)
    bearing = -np.angle((whale - front) / ahead, deg=True)
    north, east = PLANE.degrees(whale)
    picks = pd.DataFrame(
        {"time": time[clicks].astype("datetime64[ns]"), **dict(zip(DELAYS, picked.T, strict=True))}
        | {"depth_1": sensed[:, 0], "depth_2": sensed[:, 1], "true_range": np.abs(whale - front)}
        | {"true_depth": depth, "true_bearing": np.abs(bearing), "true_starboard": bearing > 0}
        | {"true_latitude": north, "true_longitude": east}
    )
    heard = picks[picks["tau_21"].notna()].reset_index(drop=True)
    return SimulatedDive(heard, Track(time, *PLANE.degrees(logged)))


def score_dive(picks: "pd.DataFrame", followed: "pd.DataFrame", lone: "pd.DataFrame") -> Block:
    """One row that scores the `followed` path, and the paper's `lone` fixes, against the truth.

    Errors are medians (m) over the clicks that both located. A click with no fix counts as not
    held. The side counts for clicks over 15° from the array's line, where the images differ.
    """
    both, row = followed["depth"].notna() & lone["depth"].notna(), {}
    for name, fixes in ("followed", followed), ("lone", lone):
        for quantity in QUANTITIES:
            true = picks[f"true_{quantity}"]
            row[f"{name}_{quantity}_error"] = (fixes[quantity] - true)[both].abs().median()
            inside = true.between(fixes[f"{quantity}_low"], fixes[f"{quantity}_high"])
            row[f"{name}_{quantity}_held"] = inside.mean()
        row[f"{name}_depth_rms"] = ((fixes["depth"] - picks["true_depth"])[both] ** 2).mean() ** 0.5
    aside = picks["true_bearing"].between(15, 165) & followed["starboard_probability"].notna()
    chance = followed["starboard_probability"]
    right = chance.where(picks["true_starboard"], 1 - chance)[aside]
    offset = Plane(picks["true_latitude"], picks["true_longitude"]).place(
        followed["latitude"], followed["longitude"]
    )
    placed = np.isfinite(offset)
    row |= {
        "located": placed.mean(),
        "side_right": (right > 0.5).mean(),
        "side_sure": (right > 0.95).mean(),
        "side_sure_and_wrong": (right < 0.05).mean(),
        "position_error": np.median(np.abs(offset[placed])),
        "ellipse_held": (reach(followed[list(ELLIPSE)].to_numpy().T, offset) <= 1).mean(),
    }
    return {name: np.array([value], float) for name, value in row.items()}


def located(scenario: Scenario, dive: SimulatedDive) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """The dive as `locate` follows it, and by Gauss–Markov a click at a time. Neither is logged."""
    with quietly():
        followed = locate(scenario, dive.picks, track=dive.track, workers=1)
        return followed, locate(scenario, dive.picks, method="gauss-markov", workers=1)


def score_dives(scenario: Scenario, seed: int, start: int, count: int) -> Block:
    """`score_dive` for `count` dives from the index `start`."""
    dives = (simulate_dive(scenario, seed, index) for index in range(start, start + count))
    rows = [score_dive(dive.picks, *located(scenario, dive)) for dive in dives]
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
