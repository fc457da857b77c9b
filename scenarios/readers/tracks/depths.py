"""The log of a pair's depth sensors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.table import Table, read_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import SECOND, Times
from seaduct.scenarios.readers.tracks.columns import log_times
from seaduct.scenarios.readers.tracks.track import GAP_LIMITS, between, usual_step
from seaduct.scenarios.readers.units import METRES

log = logger(__name__)

_IN_AIR = 2.0  # m that a sensor on deck may read above the surface
_SENSORS = {
    "depth_1": ("front", "forward", "fore", "h1"),
    "depth_2": ("rear", "back", "aft", "h2"),
}


@dataclass(frozen=True, eq=False)
class DepthLog:
    """The depths (m) of hydrophones 1 and 2 at increasing UTC times; NaN where one is missing."""

    time: Times
    depth_1: Floats
    depth_2: Floats

    @cached_property
    def _sensors(self) -> list[tuple[Floats, Floats, float]]:
        seconds = (self.time - self.time[0]) / SECOND
        known = [(depth, np.isfinite(depth)) for depth in (self.depth_1, self.depth_2)]
        return [(seconds[ok], depth[ok], usual_step(self.time[ok])) for depth, ok in known]

    def at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        """Both depths at each time.

        They are NaN across a gap of over a minute and over three usual intervals, and from one
        interval beyond the log's ends. A lone reading stands for a minute.
        """
        wanted = np.asarray((np.asarray(times, "datetime64[ns]") - self.time[0]) / SECOND)
        minute = GAP_LIMITS[0]
        first, second = (
            between(seconds, depth, wanted, max(3 * step, minute), min(step or minute, minute))
            for seconds, depth, step in self._sensors
        )
        return first, second


def _column(table: Table, name: str) -> str:
    """The table's own name for `depth_1` or `depth_2`."""
    others = (form.format(word) for word in _SENSORS[name] for form in ("{}_depth", "depth_{}"))
    return next((known for known in (name, *others) if known in table), name)


def _depths(table: Table, name: str) -> Floats:
    scale = METRES.get(table.unit(name).lower())
    if scale is None:
        raise InputError(f"{table.source} has {name} in {table.unit(name)}; give metres or feet")
    depth = table.numbers(name) * scale
    if np.isnan(depth).all():
        raise InputError(f"{table.source} has no value of {name}")
    wrong = (depth < -_IN_AIR) | (depth > MAX_DEPTH)
    if wrong.any():
        where = table.where(int(wrong.argmax()))
        if 2 * wrong.sum() > np.isfinite(depth).sum():
            raise InputError(f"{where}: {name} is {depth[wrong][0]:g} m; depth is positive down")
        log.warning(f"Left out {wrong.sum():,} impossible values of {name}, the first at {where}.")
    return np.where(wrong, np.nan, depth)


def read_depths(path: FilePath) -> DepthLog:
    """Read a table of `time`, `depth_1` and `depth_2`, with its rows in any order."""
    table = read_table(path)
    names = [_column(table, name) for name in _SENSORS]
    table.require(*names)
    time = log_times(table)
    depths = np.array([_depths(table, name) for name in names])
    usable = np.flatnonzero(~np.isnat(time) & np.isfinite(depths).any(axis=0))
    if not usable.size:
        raise InputError(f"{path} has no row with a time and a depth")
    time, row = np.unique(time[usable], return_inverse=True)
    merged = np.full((2, time.size), np.nan)  # each sensor may have its own row at one time
    for into, values in zip(merged, depths[:, usable], strict=True):
        into[row[np.isfinite(values)]] = values[np.isfinite(values)]
    return DepthLog(time, merged[0], merged[1])
