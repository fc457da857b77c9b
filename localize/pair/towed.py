"""Put fixes on the map, from the boat's track: both mirror solutions, and each one's chance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.generate.results import OK
from seaduct.localize.columns import Columns
from seaduct.localize.pair import fixes
from seaduct.localize.pair.dive import Array, Heard
from seaduct.localize.pair.fits import ONE_ECHO_SPAN
from seaduct.localize.pair.fixes import Fixes
from seaduct.localize.pair.following import FEWEST, follow
from seaduct.localize.pair.likelihood import DEPTH_1, DEPTH_2, ECHOES
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import Picks, Station
from seaduct.localize.tracking.ellipses import ELLIPSE
from seaduct.localize.tracking.mirrors import running_median, stretches, thinned
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.readers import Track
from seaduct.scenarios.readers.times import SECOND, Times
from seaduct.scenarios.towing import Pose, Tow

SIDES = {"port": -1, "starboard": 1}
_LEAD = 3600 * SECOND  # of the track before and after the picks, which lays the array out
_GUESS_STEP = 4.0  # s between the pings whose own fixes start a path
_SILENCE = 1800.0  # s, after which a source starts a new path
_TOW_ERROR, _UNSTATED_TOW_ERROR = 0.03, 0.06  # RMS over its length, for sag and the antenna's place


def tows(model: Model) -> tuple[Tow, Tow]:
    """The scenario's array, and one whose tow cable is a standard deviation longer."""
    usual, longer, stated = Tow.of(model.scenario), Tow.of(model.scenario), model.pair.tow
    longer.tow += (
        max(stated.sd, _TOW_ERROR * usual.tow) if stated else _UNSTATED_TOW_ERROR * usual.tow
    )
    return usual, longer


def array_of(pose: Pose, longer: Pose, plane: Plane) -> Array:
    """What a dive needs to know of the poses of both `tows`."""
    place = plane.place(pose.latitude, pose.longitude)
    ahead, shift = toward(pose.heading), plane.place(longer.latitude, longer.longitude) - place
    twist = np.angle(toward(longer.heading) * ahead.conj())
    return Array(place, ahead, np.radians(pose.doubt), shift, twist)


def poses(model: Model, track: Track, picks: Picks, times: Times) -> tuple[Pose, Pose]:
    """The poses of both `tows` at `times`, with the hydrophones' depths from the picks."""
    usable = np.flatnonzero((picks.status == OK) & ~np.isnat(picks.time))
    timed = times[~np.isnat(times)]
    if not (usable.size and timed.size):
        return (Pose(*np.full((5, len(times)), np.nan)),) * 2
    if np.isnan(track.at(timed)[0]).all():
        ends = [timed.min(), timed.max(), track.time[0], track.time[-1]]
        raise InputError(
            "the track has no position at any pick's time: the picks run from {} to {}, and the "
            "track from {} to {}".format(*np.datetime_as_string(ends, "s", "UTC"))
        )
    logged = track.time[(track.time >= timed.min() - _LEAD) & (track.time <= timed.max() + _LEAD)]
    steps = np.diff(logged)
    gaps = (logged[:-1] + steps // 2)[steps / SECOND > track.max_gap]
    grid = np.unique(np.concatenate([logged, gaps, timed]))
    usable = usable[np.argsort(picks.time[usable], kind="stable")]
    known, wanted = ((one - grid[0]) / SECOND for one in (picks.time[usable], grid))
    depths = [
        np.interp(wanted, known, running_median(picks.pings[usable, at], 5))
        for at in (DEPTH_1, DEPTH_2)
    ]
    rows = np.searchsorted(grid, times)  # NaT sorts last, and so finds the row of NaNs
    found = [np.c_[tow.follow(grid, *track.at(grid), *depths), [np.nan] * 5] for tow in tows(model)]
    return Pose(*found[0][:, rows]), Pose(*found[1][:, rows])


@dataclass
class Placed:
    """Fixes, with the array's pose at each, the chance of starboard, and any ellipse (3, row)."""

    fixes: Fixes
    pose: Pose
    starboard: Floats
    ellipse: Floats

    @classmethod
    def of(cls, found: Fixes, pose: Pose) -> Self:
        """A copy of the fixes, with either side as likely."""
        copy = Fixes(found.values.copy(), found.ranks, found.status.copy(), dict(found.extra))
        starboard = np.where(np.isfinite(pose.heading + found.values[:, 2, 0]), 0.5, np.nan)
        return cls(copy, Pose(*np.array(pose)), starboard, np.full((3, len(starboard)), np.nan))

    def columns(self) -> dict[str, NDArray[Any]]:
        """Where each source is, on the likelier side and on both; and where the array is."""
        pose, (distance, _, bearing) = self.pose, self.fixes.values[..., 0].T
        places = {name: np.array(pose.at(distance, sign * bearing)) for name, sign in SIDES.items()}
        right = self.starboard >= 0.5
        side = np.where(np.isnan(self.starboard), "", np.where(right, "starboard", "port"))
        columns: dict[str, NDArray[Any]] = {}
        for prefix, place in (
            ("", np.where(right, places["starboard"], places["port"])),
            *((f"{name}_", places[name]) for name in SIDES),
            ("array_", np.array([pose.latitude, pose.longitude])),
        ):
            columns[f"{prefix}latitude"], columns[f"{prefix}longitude"] = np.round(place, 7)
            if not prefix:
                columns |= dict(zip(ELLIPSE, self.ellipse.round(1), strict=True))
                columns["side"] = side.astype(object)
                columns["starboard_probability"] = self.starboard.round(4)
        return columns | {"heading": pose.heading.round(2)}

    def explain(self, track: Track, times: Times) -> None:
        """Give a status to each fix that has no pose."""
        lacking = (self.fixes.status == OK) & np.isnan(self.pose.heading)
        off = np.isnan(track.at(times[lacking])[0])
        self.fixes.status[lacking] = np.where(off, fixes.NO_TRACK, fixes.NO_HEADING)


def _paths(picks: Picks, columns: Columns, usable: Mask) -> list[Indices]:
    """The rows of each source between long silences, by time. With no sources, all are one's."""
    import pandas as pd

    codes = np.zeros(len(usable), int)
    if "source" in columns:
        labels = columns.words("source")
        codes, usable = pd.factorize(labels)[0], usable & (labels != "")
    rows = np.flatnonzero(usable)
    rows = rows[np.lexsort((picks.time[rows], codes[rows]))]
    return [
        members[run]
        for members in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1)
        for run in stretches((picks.time[members] - picks.time[members[:1]]) / SECOND, _SILENCE)
        if len(run) >= FEWEST
    ]


def followed(
    model: Model, picks: Picks, columns: Columns, alone: Callable[[Picks], Fixes], track: Track
) -> Placed:
    """Each ping's place on its source's path, or where there is none, its fix by `alone`."""
    pose, longer = poses(model, track, picks, picks.time)
    paths = _paths(picks, columns, (picks.status == OK) & np.isfinite(pose.heading))
    single, solved = Fixes.empty(picks.status.copy()), np.zeros(len(picks.time), bool)

    def solve(rows: Indices) -> None:
        rows = rows[~solved[rows]]
        found, solved[rows] = alone(picks.take(rows)), True
        single.values[rows], single.status[rows] = found.values, found.status

    seconds = [(picks.time[rows] - picks.time[rows[0]]) / SECOND for rows in paths]
    guesses = [rows[thinned(s, _GUESS_STEP)] for rows, s in zip(paths, seconds, strict=True)]
    solve(np.concatenate([np.empty(0, np.intp), *guesses]))
    placed, kinds = Placed.of(Fixes.empty(picks.status), pose), columns.words("kind")
    result, done = placed.fixes, np.zeros(len(picks.time), bool)
    for rows, times in zip(paths, seconds, strict=True):
        if np.isfinite(single.values[rows, 2, 0]).sum() < 2:
            continue
        plane = Plane(pose.latitude[rows[0]], pose.longitude[rows[0]])
        array = array_of(pose.take(rows), longer.take(rows), plane)
        heard = Heard(times, picks.pings[rows], array)
        path = follow(model, heard, single.values[rows, :, 0], "click" not in kinds[rows])

        # A ping without both echoes gets a range only where the rest of the path fixes one.
        echoes = np.isfinite(heard.pings[:, ECHOES]).sum(axis=1)
        _, low, high = path.values[:, 0].T
        ranged = (echoes == 2) | (high < ONE_ECHO_SPAN * low)
        status = np.where(ranged, OK, np.where(echoes, fixes.ONE_ECHO, fixes.NO_ECHO))
        status = np.where(path.outlier, fixes.OFF_PATH, status)
        done[rows], result.status[rows] = ~path.lost, status
        on = ~path.lost & ~path.outlier
        result.values[rows[on], 2] = path.values[on, 2]
        placed.starboard[rows[on]] = path.starboard[on]
        on &= ranged
        at = rows[on]
        result.values[at], placed.ellipse[:, at] = path.values[on], path.ellipse[:, on]
        placed.pose.latitude[at], placed.pose.longitude[at] = plane.degrees(path.front[on])
        placed.pose.heading[at] = path.heading[on]

    rest = np.flatnonzero(~done)
    solve(rest)
    result.values[rest], result.status[rest] = single.values[rest], single.status[rest]
    placed.starboard[rest] = Placed.of(single, pose).starboard[rest]
    return placed


def beside(
    model: Model,
    picks: Picks,
    path: Placed,
    found: Fixes,
    groups: list[Station] | None,
    track: Track,
) -> Placed:
    """Other fixes, each on the side that the `path` has at its ping, or its group's middle one."""
    if groups is None:
        placed, sides = Placed.of(found, path.pose), path.starboard
    else:
        times = np.array([group.time for group in groups], dtype="datetime64[ns]")
        placed, sides = (
            Placed.of(found, poses(model, track, picks, times)[0]),
            np.zeros(len(groups)),
        )
        for at, group in enumerate(groups):
            chances = path.starboard[group.rows[np.argsort(np.abs(group.seconds))]]
            sides[at] = next(iter(chances[np.isfinite(chances)]), np.nan)
    placed.starboard = np.where(np.isnan(placed.starboard + sides), placed.starboard, sides)
    return placed
