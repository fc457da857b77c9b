"""Picked delays: read from a table or a dataset, screened, and sorted into stations."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import open_dataset
from seaduct.localize.pair import fixes, series
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ERROR_1R1,
    ERROR_DEPTH,
    TAU_21,
)
from seaduct.localize.pair.model import LEAST_ERROR, Model
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.readers import read_table
from seaduct.scenarios.readers.times import Times, to_times

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

PicksLike: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame | xr.Dataset"

MEASURED = (*DELAYS, "depth_1", "depth_2")
MAX_STATION = 100_000
_UNITS = {
    "tau": {
        "": 1,
        "s": 1,
        "sec": 1,
        "seconds": 1,
        "ms": 1e-3,
        "msec": 1e-3,
        "µs": 1e-6,
        "us": 1e-6,
    },
    "depth": {"": 1, "m": 1, "metres": 1, "meters": 1, "ft": 0.3048},
}
_MARGIN = 6.0  # standard deviations by which a pick may pass what is possible


class Columns:
    """Named columns, of a text table or of anything that gives an array for a name."""

    def __init__(self, source: PicksLike) -> None:
        self.table = None
        self.arrays: Any = {}
        if not isinstance(source, str | os.PathLike):
            self.name, self.arrays = "the table", source
        elif Path(source).is_dir() or "://" in str(source):
            self.name, self.arrays = str(source), open_dataset(source)
        else:
            self.name, self.table = str(source), read_table(source)

    def __contains__(self, name: str) -> bool:
        return name in (self.arrays if self.table is None else self.table)

    def require(self, *names: str) -> None:
        """Raise one error that lists the columns that are missing."""
        if self.table is not None:
            self.table.require(*names)
        elif missing := [name for name in names if name not in self]:
            raise InputError(f"{self.name} has no column {', '.join(missing)}")

    def numbers(self, name: str) -> Floats:
        """A column as floats. A delay or a depth is in seconds or metres, whatever its header."""
        if self.table is None:
            try:
                return np.array(self.arrays[name], dtype=float, ndmin=1)
            except (TypeError, ValueError):
                raise InputError(f"{name} in {self.name} must hold numbers") from None
        unit, units = self.table.unit(name).lower(), _UNITS.get(name.partition("_")[0])
        if units and unit not in units:
            raise InputError(
                f"{self.name}: {name} is in {unit!r}; use {', '.join(list(units)[1:])}"
            )
        return self.table.numbers(name) * (units[unit] if units else 1)

    def labels(self, name: str) -> NDArray[Any]:
        """A column as it was typed or stored."""
        return np.array(self.arrays[name], ndmin=1) if self.table is None else self.table.text(name)

    def times(self) -> Times:
        """The column `time`, in UTC."""
        if self.table is not None:
            return self.table.times("time")
        import pandas as pd

        values = self.labels("time")
        if values.dtype.kind == "M":
            return values.astype("datetime64[ns]")
        cells = np.where(pd.isna(values), "", values.astype(str)).astype(object)
        return to_times(cells, lambda row: f"{self.name}, row {row}")


@dataclass(frozen=True)
class Picks:
    """Each ping's time, its row for the kernels, and `ok` or the reason that it can't be used."""

    time: Times
    pings: Floats
    status: NDArray[np.object_]

    def take(self, rows: slice | NDArray[np.intp]) -> "Picks":
        """Some of the pings."""
        return Picks(self.time[rows], self.pings[rows], self.status[rows])


@dataclass(frozen=True)
class Station:
    """A group of `size` pings. `rows` are the usable ones, by `seconds` from the middle `time`."""

    time: np.datetime64
    size: int
    rows: NDArray[np.intp]
    seconds: Floats
    status: str


def read(model: Model, columns: Columns) -> Picks:
    """The picks, with their own errors where they have them and else the scenario's."""
    echoes = {"tau_1r1", "tau_2r2"}
    absent = set() if any(name in columns for name in echoes) else echoes
    columns.require("time", *(name for name in MEASURED if name not in absent))
    time = columns.times()
    measured = [
        np.full(time.shape, np.nan) if name in absent else columns.numbers(name)
        for name in MEASURED
    ]
    if any(values.shape != time.shape or values.ndim != 1 for values in measured):
        raise InputError(f"the columns of {columns.name} must be flat and of one length")
    pings = model.pings(np.column_stack(measured))
    for at, name in enumerate((f"{delay}_error" for delay in DELAYS), ERROR_1R1):
        if name in columns:
            errors = columns.numbers(name)
            if ((errors < 0) | (errors > 0.05)).any():
                raise InputError(f"{name} in {columns.name} must be from 0 to 0.05 s")
            pings[:, at] = np.where(np.isnan(errors), pings[:, at], errors.clip(LEAST_ERROR))
    status = _screen(model, pings)
    mistyped = int((status == fixes.MILLISECONDS).sum())
    if mistyped >= max(5, 0.9 * len(status)):
        raise InputError(
            f"the delays in {columns.name} look like milliseconds, but must be in seconds; "
            "divide them by 1,000, or write the unit in the header, as in tau_21 (ms)"
        )
    return Picks(time, pings, status)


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
        noise = _MARGIN * (pings[:, ERROR_1R1:ERROR_DEPTH] + 2 * model.roughness / slowest)
        most = (paths + 2 * slack[:, None]) / slowest + noise
        echo = np.arange(3) != TAU_21
        least = np.where(echo, -noise, -most)
        wrong = (delays < least) | (delays > most) | ((delays == 0) & echo)
        typed = (np.abs(delays) > 4 * most) & (delays > 1000 * least) & (delays < 1000 * most)
        misplaced = ((depths <= 0) | (depths > model.deepest + slack[:, None])).any(axis=1)
        misplaced |= rise > apart + 2 * slack

    status = np.full(len(pings), fixes.OK, dtype=object)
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


def _station(picks: Picks, members: NDArray[np.intp]) -> Station:
    timed = members[~np.isnat(picks.time[members])]
    if not timed.size:
        return Station(picks.time[members[0]], members.size, timed, np.empty(0), fixes.MISSING_TIME)
    first, last = picks.time[timed[[0, -1]]]
    middle = first + (last - first) // 2
    rows = timed[picks.status[timed] == fixes.OK]
    seconds = (picks.time[rows] - middle) / np.timedelta64(1, "s")
    status = fixes.OK if rows.size else picks.status[timed[0]]
    return Station(middle, members.size, rows, seconds, status)


def with_estimated_errors(picks: Picks, groups: list[Station]) -> Picks:
    """The picks with each station's delay errors taken from its own scatter about the trend."""
    pings = picks.pings.copy()
    for station in groups:
        rows = station.rows
        for delay in range(3) if rows.size else ():
            stated = float(np.median(pings[rows, ERROR_1R1 + delay]))
            pings[rows, ERROR_1R1 + delay] = series.scatter(
                station.seconds, pings[rows, delay], stated
            )
    return Picks(picks.time, pings, picks.status)
