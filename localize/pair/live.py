"""Fixes as picks arrive, in memory that doesn't grow."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import OK
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.pair.dive import Heard
from seaduct.localize.pair.fixes import as_columns
from seaduct.localize.pair.following import FEWEST, first_scales, follow
from seaduct.localize.pair.locate import find_method
from seaduct.localize.pair.model import WHALE_SPEED, Model
from seaduct.localize.pair.picks import read
from seaduct.localize.pair.towed import Placed, array_of, tows
from seaduct.localize.tracking.mirrors import DECIDED
from seaduct.localize.tracking.smoother import Scales
from seaduct.scenarios import Overrides, ScenarioLike, load
from seaduct.scenarios.plane import Plane, azimuth_of, toward
from seaduct.scenarios.readers.charts.chart import wrap
from seaduct.scenarios.readers.times import SECOND
from seaduct.scenarios.towing import Pose

if TYPE_CHECKING:
    import pandas as pd

REFRESH = 20.0  # s of a source's pings between fits of its path
WINDOW = 420.0  # s of them in a fit
_STEP = 2.5  # s between the pings that are kept
_POSES, _SOURCES = 2048, 32  # the most that are remembered
_STALE = 10.0  # s from the nearest GPS fix, within which a pose is known
_MEMORY, _DOUBTED = 7.0, 0.7  # the log odds kept for a decided side, until it is this doubtful
_EPOCH = np.datetime64("2000-01-01", "ns")


@dataclass
class _Kept:
    """One ping of a source: `poses` is (tow, field), and `starboard` is from the last fit."""

    seconds: float
    ping: Floats
    poses: Floats
    single: Floats
    starboard: float = 0.5


@dataclass
class _Source:
    """A source's recent pings, and its place at the last fit: `values` are as in `Fixes`."""

    kept: deque[_Kept] = field(default_factory=deque)
    scales: Scales = field(default_factory=first_scales)
    fitted: float = -math.inf
    values: Floats | None = None
    place: tuple[Floats, Floats] = (np.empty(0), np.empty(0))
    chance: float = 0.5
    decided: bool = False


class Locator:
    """Gives `locate`'s single-ping fixes one at a time, with positions and each side's chance.

    Call `move` with the boat's fixes, and `feed` with picks, each in order of time. Every `REFRESH`
    seconds, a source's path is fitted through its pings of the last `WINDOW` seconds.
    """

    def __init__(
        self, scenario: ScenarioLike, method: str = "posterior", overrides: Overrides = None
    ) -> None:
        self.model, self._solve = Model(load(scenario, overrides)), find_method(method)
        self._tows = tows(self.model)
        self._poses = np.empty((0, 11))  # seconds, and then the pose of each tow
        self._sources: dict[str, _Source] = {}

    def move(
        self,
        time: ArrayLike,
        latitude: ArrayLike,
        longitude: ArrayLike,
        depth_1: ArrayLike,
        depth_2: ArrayLike,
    ) -> Pose:
        """Tow the array to the boat's next fix or fixes, as `Tow.follow` does."""
        pose, longer = (
            tow.follow(time, latitude, longitude, depth_1, depth_2) for tow in self._tows
        )
        seconds = (np.atleast_1d(np.asarray(time, "datetime64[ns]")) - _EPOCH) / SECOND
        rows = np.vstack([seconds, *pose, *longer]).T
        rows = rows[np.isfinite(rows).all(axis=1)]
        if len(rows):
            older = self._poses[-_POSES:]
            self._poses = np.vstack([older[older[:, 0] < rows[0, 0]], rows])
        return pose

    def _poses_at(self, seconds: Floats) -> Floats:
        """Poses (time, tow, field) along the line through the two nearest fixes."""
        known = self._poses
        if len(known) < 2:
            return np.full((len(seconds), 2, 5), np.nan)
        after = np.searchsorted(known[:, 0], seconds).clip(1, len(known) - 1)
        first, change = known[after - 1], known[after] - known[after - 1]
        change[:, 1:] = wrap(change[:, 1:], 0)  # which changes only longitudes and headings
        share = (seconds - first[:, 0]) / change[:, 0].clip(1e-3)
        poses = (first + share[:, None] * change)[:, 1:].reshape(-1, 2, 5)
        poses[..., 2] %= 360
        poses[~(np.minimum(abs(share), abs(share - 1)) * change[:, 0] <= _STALE)] = np.nan
        return np.asarray(poses)

    def feed(self, picks: ColumnsLike) -> "pd.DataFrame":
        """A row for each pick: its own fix, as `locate` gives it, and where that lies on each side.

        The columns `followed_*` are its source's place on the fitted path, which is steadier.
        """
        import pandas as pd

        columns = Columns(picks)
        pings = read(self.model, columns)
        self.model.doubt_depths(pings.pings)
        single, seconds = self._solve(self.model, pings, None, None), (pings.time - _EPOCH) / SECOND
        poses, labels = self._poses_at(seconds), columns.words("source")
        placed = Placed.of(single, Pose(*poses[:, 0].T))
        values, places = np.full_like(single.values, np.nan), np.full((2, len(seconds)), np.nan)
        usable = (pings.status == OK) & np.isfinite(placed.starboard)
        if "source" in columns:
            usable &= labels != ""
        for label in dict.fromkeys(labels[usable]):
            rows = np.flatnonzero(usable & (labels == label))
            source = self._sources[label] = self._sources.pop(label, _Source())
            for row in rows:
                ping = _Kept(seconds[row], pings.pings[row], poses[row], single.values[row, :, 0])
                self._keep(source, ping)
            if source.kept[-1].seconds - source.fitted >= REFRESH and len(source.kept) >= FEWEST:
                self._fit(source)
            rows = rows[np.abs(seconds[rows] - source.fitted) < 3 * REFRESH]
            if source.values is not None:
                pose = Pose(*poses[rows, 0].T)
                values[rows], placed.starboard[rows] = self._held(source, pose, seconds[rows])
                places[:, rows] = source.place
        for label in list(self._sources)[:-_SOURCES]:
            del self._sources[label]

        table: dict[str, Any] = {"time": pings.time, **as_columns(single.values)}
        table |= {"status": single.status, **{k: v.round(2) for k, v in single.extra.items()}}
        table["source"] = columns.labels("source") if "source" in columns else labels
        table |= placed.columns() | as_columns(values, "followed_")
        table["followed_latitude"], table["followed_longitude"] = places.round(7)
        return pd.DataFrame(table)

    @staticmethod
    def _keep(source: _Source, ping: _Kept) -> None:
        kept = source.kept
        if kept and ping.seconds < kept[-1].seconds - WINDOW:  # the clock has gone back
            kept.clear()
            source.fitted, source.values = -math.inf, None
        if not kept or ping.seconds - kept[-1].seconds >= _STEP:
            kept.append(ping)
        while kept[0].seconds < ping.seconds - WINDOW:
            kept.popleft()

    def _fit(self, source: _Source) -> None:
        """A side that was once decided is kept after the turn that showed it leaves the window."""
        seconds, pings, poses, single = (
            np.array([getattr(one, name) for one in source.kept])
            for name in ("seconds", "ping", "poses", "single")
        )
        pose, longer = (Pose(*poses[:, tow].T) for tow in range(2))
        plane = Plane(pose.latitude[-1], pose.longitude[-1])
        heard = Heard(seconds - seconds[0], pings, array_of(pose, longer, plane))
        first = source.kept[0].starboard
        source.decided = max(first, 1 - first) > (_DOUBTED if source.decided else DECIDED)
        lean = math.copysign(_MEMORY, first - 0.5) * source.decided
        path = follow(self.model, heard, single, False, source.scales, lean)
        for one, chance in zip(source.kept, path.starboard.tolist(), strict=True):
            one.starboard = chance
        source.fitted, source.scales = seconds[-1], path.scales
        source.values = None if path.lost[-1] else path.values[-1]
        distance, _, bearing = path.values[-1, :, 0]
        right = path.starboard[-1]
        azimuth = path.heading[-1] + (bearing if right >= 0.5 else -bearing)
        source.place = plane.degrees(path.front[-1:] + distance * toward(azimuth))
        source.chance = max(right, 1 - right)

    def _held(self, source: _Source, pose: Pose, seconds: Floats) -> tuple[Floats, Floats]:
        """The fitted place as seen from other poses, with intervals that widen as it ages."""
        assert source.values is not None
        offset = Plane(pose.latitude, pose.longitude).place(*source.place)
        distance, bearing = np.abs(offset), wrap(azimuth_of(offset) - pose.heading, 0)
        swum = max(self.model.speed, WHALE_SPEED) * np.abs(seconds - source.fitted)
        estimates = np.c_[distance, np.full(len(swum), source.values[1, 0]), np.abs(bearing)]
        widen = np.c_[swum, swum, np.degrees(swum / distance.clip(1))][..., None] * [0, -1, 1]
        values = estimates[..., None] + source.values - source.values[:, :1] + widen
        values = values.clip(0, np.array([[np.inf], [self.model.deepest], [180]]))
        return values, np.where(bearing >= 0, source.chance, 1 - source.chance)
