"""Picked delays: read from a table or a dataset, screened, and sorted into stations."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.generate.results import OK
from seaduct.localize.columns import Columns
from seaduct.localize.pair import fixes, series
from seaduct.localize.pair.likelihood import (
    CORRELATION_1,
    DEPTH_1,
    DEPTH_2,
    ECHO_SCATTER,
    ERROR_1R1,
    ERROR_DEPTH,
    TAU_21,
)
from seaduct.localize.pair.model import LEAST_ERROR, WHALE_SPEED, Model
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import Track
from seaduct.scenarios.readers.times import Times

MEASURED = (*DELAYS, "depth_1", "depth_2")
MAX_STATION = 100_000
# A pick's own statuses that leave it in use.
USED = ("", "ok", "corrected", "one surface echo", "no surface echo")
_TOWING = 2.0  # m/s
_MARGIN = 6.0  # standard deviations by which a pick may pass what is possible


@dataclass(frozen=True)
class Picks:
    """Each ping's time, its row for the kernels, and `ok` or the reason that it can't be used."""

    time: Times
    pings: Floats
    status: NDArray[np.object_]

    def take(self, rows: slice | Indices) -> "Picks":
        """Some of the pings."""
        return Picks(self.time[rows], self.pings[rows], self.status[rows])


@dataclass(frozen=True)
class Station:
    """A group of `size` pings. `rows` are the usable ones, by `seconds` from the middle `time`.

    `drift` and `speed` (m/s) are the boat's and the source's, where they pass the scenario's.
    """

    time: np.datetime64
    size: int
    rows: Indices
    seconds: Floats
    status: str
    drift: float = 0.0
    speed: float = 0.0


def read(model: Model, columns: Columns) -> Picks:
    """The picks, with their own errors where they have them and else the scenario's."""
    echoes = {"tau_1r1", "tau_2r2"}
    absent = set() if any(name in columns for name in echoes) else echoes
    columns.require("time", *(name for name in MEASURED if name not in absent))
    faulty = np.zeros(len(columns), bool)
    time = columns.times(faulty)
    measured = [
        np.full(time.shape, np.nan) if name in absent else columns.numbers(name, faulty)
        for name in MEASURED
    ]
    if any(values.shape != time.shape or values.ndim != 1 for values in measured):
        raise InputError(f"the columns of {columns.name} must be flat and of one length")
    pings = model.pings(np.column_stack(measured))
    _own_errors(columns, pings, faulty)
    status = _screen(model, pings)
    status[faulty] = fixes.UNREADABLE
    for row, own in enumerate(columns.words("status")):
        if own.casefold() not in USED:
            status[row] = fixes.LEFT_OUT + own
    mistyped = int((status == fixes.MILLISECONDS).sum())
    if mistyped >= max(5, 0.9 * len(status)):
        raise InputError(
            f"the delays in {columns.name} look like milliseconds, but must be in seconds; "
            "divide them by 1,000, or write the unit in the header, as in tau_21 (ms)"
        )
    return Picks(time, pings, status)


def _own_errors(columns: Columns, pings: Floats, faulty: Mask) -> None:
    """Put in `pings` what the picks say of their errors. An empty cell leaves what is there."""
    limits = {f"{name}_error": (ERROR_1R1 + at, 0.0, 0.05, " s") for at, name in enumerate(DELAYS)}
    limits |= {f"correlation_{at + 1}": (CORRELATION_1 + at, -1.0, 1.0, "") for at in range(2)}
    limits["echo_scatter"] = ECHO_SCATTER, 0.0, 0.05, " s"
    for name, (at, low, high, unit) in limits.items():
        if name in columns:
            values = columns.numbers(name, faulty)
            if ((values < low) | (values > high)).any():
                raise InputError(f"{name} in {columns.name} must be from {low:g} to {high:g}{unit}")
            pings[:, at] = np.where(np.isnan(values), pings[:, at], values)
    pings[:, ERROR_1R1:ERROR_DEPTH] = pings[:, ERROR_1R1:ERROR_DEPTH].clip(LEAST_ERROR)
    both = pings[:, CORRELATION_1:ECHO_SCATTER]  # two independent echoes allow ρ₁² + ρ₂² < 1
    both /= np.maximum(np.hypot(*both.T) / 0.999, 1)[:, None]


def _screen(model: Model, pings: Floats) -> NDArray[np.object_]:
    """Statuses of pings that no source could give.

    An echo trails by at most 2 h / c, and τ₂₁ is at most the time between the hydrophones. An echo
    at exactly zero is a picker's placeholder, and would fit a source at the edge of the shadow.
    """
    delays, depths = pings[:, :3], pings[:, DEPTH_1 : DEPTH_2 + 1]
    slack = _MARGIN * np.hypot(model.depth_bias, pings[:, ERROR_DEPTH])
    slowest = model.profile.speed.min() - _MARGIN * np.abs(model.modes[0][1]).max()
    with np.errstate(invalid="ignore", over="ignore"):
        rise = np.abs(depths[:, 1] - depths[:, 0])
        if model.pair.separation:
            apart = np.hypot(model.pair.separation.support[1], rise)
        else:
            apart = np.full(len(pings), model.pair.cable.support[1])  # type: ignore[union-attr]
        paths = np.column_stack([2 * depths[:, 0], apart, 2 * depths[:, 1]])
        waves = np.maximum(2 * model.roughness / slowest, pings[:, [ECHO_SCATTER]])
        noise = _MARGIN * (pings[:, ERROR_1R1:ERROR_DEPTH] + waves)
        most = (paths + 2 * slack[:, None]) / slowest + noise
        echo = np.arange(3) != TAU_21
        least = np.where(echo, -noise, -most)
        wrong = (delays < least) | (delays > most) | ((delays == 0) & echo)
        typed = (np.abs(delays) > 4 * most) & (delays > 1000 * least) & (delays < 1000 * most)
        misplaced = ((depths <= 0) | (depths > model.deepest + slack[:, None])).any(axis=1)
        misplaced |= rise > apart + 2 * slack

    status = np.full(len(pings), OK, dtype=object)
    status[np.isnan(delays[:, TAU_21])] = fixes.MISSING_DELAY
    status[wrong.any(axis=1)] = fixes.BAD_DELAY
    status[typed.any(axis=1)] = fixes.MILLISECONDS
    status[misplaced] = fixes.BAD_DEPTH
    status[np.isnan(depths).any(axis=1)] = fixes.MISSING_DEPTH
    return status


def stations(picks: Picks, labels: NDArray[Any]) -> tuple[NDArray[Any], list[Station]]:
    """The different labels in order of first appearance, and the station of each."""
    import pandas as pd

    codes, names = pd.factorize(labels, use_na_sentinel=False)
    order = np.lexsort((picks.time, codes))
    ends = np.bincount(codes, minlength=len(names)).cumsum()
    if len(names) and (largest := np.diff(ends, prepend=0).max()) > MAX_STATION:
        raise InputError(f"a group has {largest:,} pings, and the limit is {MAX_STATION:,}")
    return np.asarray(names), [_station(picks, rows) for rows in np.split(order, ends)[:-1]]


def _station(picks: Picks, members: Indices) -> Station:
    timed = members[~np.isnat(picks.time[members])]
    if not timed.size:
        return Station(picks.time[members[0]], members.size, timed, np.empty(0), fixes.MISSING_TIME)
    first, last = picks.time[timed[[0, -1]]]
    middle = first + (last - first) // 2
    rows = timed[picks.status[timed] == OK]
    seconds = (picks.time[rows] - middle) / np.timedelta64(1, "s")
    status = OK if rows.size else picks.status[timed[0]]
    return Station(middle, members.size, rows, seconds, status)


def in_motion(groups: list[Station], columns: Columns, track: Track | None) -> list[Station]:
    """The stations, each with what its picks and the boat's track say of its motion.

    Clicks come from an animal that swims. Without a track they are heard from a boat under way.
    """
    clicks, found = columns.words("kind") == "click", []
    for group in groups:
        whale, drift = clicks[group.rows].any(), math.nan
        if track is not None and group.rows.size and (span := np.ptp(group.seconds)):
            north, east = track.at(group.time + (group.seconds[[0, -1]] * 1e9).astype("m8[ns]"))
            drift = float(abs(Plane(north[0], east[0]).place(north[1], east[1])) / span)
        drift = _TOWING * whale if math.isnan(drift) else drift
        found.append(replace(group, drift=drift, speed=WHALE_SPEED * whale))
    return found


def with_estimated_errors(picks: Picks, groups: list[Station]) -> Picks:
    """The picks with each station's delay errors taken from its own scatter about the trend."""
    pings = picks.pings.copy()
    for station in groups:
        rows = station.rows
        pings[rows, CORRELATION_1:] = 0
        for delay in range(3) if rows.size else ():
            stated = float(np.median(pings[rows, ERROR_1R1 + delay]))
            pings[rows, ERROR_1R1 + delay] = series.scatter(
                station.seconds, pings[rows, delay], stated
            )
    return Picks(picks.time, pings, picks.status)
