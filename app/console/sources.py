"""Each source as the page shows it: where it is on either side, and how to steer for it."""

from typing import Any

import numpy as np

from seaduct.app.console.fixes import ENDS, SINGLE
from seaduct.app.console.rows import Columns, line, listed, take
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.localize.pair.towed import SIDES
from seaduct.scenarios.plane import Plane, azimuth_of
from seaduct.scenarios.towing import Pose

MEMORY = 1800.0  # s for which a silent source stays on the page
_MOST = 4
_FEW = 5  # clicks, short of which a source far less heard than another is a stray
_LATELY = 60.0  # s in which clicks are counted, to rank the sources
_SURE = 0.9
_ARC = np.linspace(0, 1, 12)


def estimates(fixes: Columns) -> Columns:
    """Fixes in which the place on a source's path stands for the single ping's, if there is one."""
    followed = np.isfinite(fixes["followed_range"])
    return fixes | {k: np.where(followed, fixes[f"followed_{k}"], fixes[k]) for k in SINGLE}


def present(fixes: Columns, now: float) -> list[Columns]:
    """The estimates of the few sources that were heard most of late, the most heard first.

    One that fell silent while others went on is left out: it may be one of them by now.
    """
    time, source = fixes["time"], fixes["source"]
    numbers, counts = np.unique(
        source[time > time.max(initial=now - MEMORY) - _LATELY], return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    busiest = numbers[order[counts[order] >= min(_FEW, counts.max(initial=0) / 10)]][:_MOST]
    return [estimates(take(fixes, source == number)) for number in busiest]


def latest(own: Columns) -> dict[str, float]:
    """A source's last row that has a range, or else a bearing, or else nothing."""
    rows = (np.flatnonzero(np.isfinite(own[name])) for name in ("range", "bearing", "time"))
    row = next(found[-1] for found in rows if found.size)
    return {name: float(values[row]) for name, values in own.items()}


def _pose(fix: Any) -> Pose:
    unused = np.array(np.nan)
    return Pose(fix["array_latitude"], fix["array_longitude"], fix["heading"], unused, unused)


def _places(pose: Pose, distance: Any, bearing: Any) -> Columns:
    return dict(zip(("latitude", "longitude"), pose.at(distance, bearing), strict=True))


def _side(fix: dict[str, float], name: str, boat: dict[str, Any]) -> dict[str, Any]:
    """One of the two solutions, with the sector that its intervals span."""
    sign, pose, starboard = SIDES[name], _pose(fix), fix["starboard_probability"]
    place = pose.at(fix["range"], sign * fix["bearing"])
    arc = fix["bearing_low"] + _ARC * (fix["bearing_high"] - fix["bearing_low"])
    reach = np.repeat([fix["range_low"], fix["range_high"]], arc.size)
    plane = Plane(*boat["place"])
    way = plane.place(*place)
    ends = plane.place(*pose.at([fix["range_low"], fix["range_high"]], sign * fix["bearing"]))
    steer, course = float(azimuth_of(way)), boat["course"]
    course = fix["heading"] if course is None else course  # a stopped boat lies along its array
    return {
        "name": name,
        "probability": 0.5 + sign * (starboard - 0.5) if np.isfinite(starboard) else 0.5,
        "place": listed(place, 6),
        "region": line(_places(pose, reach, sign * np.r_[arc, arc[::-1]])),
        "steer": steer,
        "turn": (steer - course + 180) % 360 - 180,
        "distance": float(abs(way)),
        "reach": sorted(np.abs(ends).tolist()),
    }


def _tracks(own: Columns) -> dict[str, Any]:
    """Where a source has been. Until its side was known, it takes the side that it then got."""
    followed = np.isfinite(own["followed_range"])
    own = take(own, np.isfinite(own["range"] + own["heading"]) & (followed | ~followed.any()))
    chance = np.nan_to_num(own["starboard_probability"], nan=0.5)
    sure = np.flatnonzero(np.abs(chance - 0.5) > _SURE - 0.5)
    decider = np.r_[sure, len(chance) - 1][sure.searchsorted(np.arange(len(chance)))]
    bearing = np.where(chance[decider] >= 0.5, 1, -1) * own["bearing"]
    pose, open_rows = _pose(own), np.abs(chance[decider] - 0.5) <= _SURE - 0.5
    return {
        "track": line(_places(pose, own["range"], bearing)),
        "mirror": line(take(_places(pose, own["range"], -bearing), open_rows)),
    }


def shown(own: Columns, history: Columns, boat: dict[str, Any] | None) -> dict[str, Any]:
    """A source whose recent estimates are `own`. Its track is drawn from the fixes `history`."""
    fix = latest(own)
    number, sides = int(fix["source"]), []
    if boat and np.isfinite(fix["range"] + fix["heading"] + fix["array_latitude"]):
        sides = [_side(fix, name, boat) for name in reversed(SIDES)]
    return {
        "name": f"S{number}",
        "color": number - 1,
        "time": fix["time"],
        "heard": float(own["time"][-1]),
        **{name: listed([fix[name + end] for end in ENDS], 1) for name in QUANTITIES},
        "sides": sorted(sides, key=lambda side: -side["probability"]),
        **_tracks(estimates(take(history, history["source"] == number))),
    }
