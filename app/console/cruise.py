"""A cruise past moored arrays: `ingest`, `range` or `match`, and `track`, as the replay goes."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console.boat import Wake
from seaduct.app.console.feed import Boat, End, Event
from seaduct.app.console.health import Health
from seaduct.app.console.replay import Replay
from seaduct.app.console.rows import Rows, line, listed, moment, seconds, series, take
from seaduct.generate.conventions import DIMS
from seaduct.generate.ingestion.ingest import ingest_job
from seaduct.generate.ingestion.inputs import by_mooring
from seaduct.generate.job import Job
from seaduct.localize import track
from seaduct.scenarios import Scenario
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.readers import write_table

if TYPE_CHECKING:
    import pandas as pd

Ranger = Callable[..., "pd.DataFrame"]
"""`estimate_range` or `match`, which lacks only the samples and the `array`."""

_BATCH = 6  # samples ranged in one call
_POINTS = 600
_RANGE = "range", "range_low", "range_high"
_PLACE = "latitude", "longitude", "ellipse_major", "ellipse_minor", "ellipse_azimuth"
_SHIP = *_PLACE, *(f"mirror_{name}" for name in _PLACE), "probability", "speed", "course"
_SHIP_COLOR = 0
_SURE = 0.995


class _Mooring:
    """One array's samples, and the ranges of those that the replay has come to."""

    def __init__(self, name: str, job: Job, color: int) -> None:
        self.name, self.job, self.color = name, job, color
        self.rows = Rows(*_RANGE, "tilt", "by_gps")
        self.done, self.last = 0, -math.inf

    def more(self, ranger: Ranger) -> "pd.DataFrame":
        """Range the next few samples."""
        import xarray as xr

        count = min(_BATCH, self.job.size - self.done)
        block, self.done = self.job.work(self.done, count), self.done + count
        coordinates = self.job.coordinates
        time = block.get("time", np.rint(block["elapsed"] * 1e9).astype("datetime64[ns]"))
        samples = xr.Dataset(
            {"pressure": (DIMS, block["pressure"]), "time": ("sample", time)}
            | {name: (("sample", "element"), block[name]) for name in ("dead", "clipped")},
            {"frequency": coordinates["frequency"], "depth": ("element", coordinates["depth"])},
        )
        table = ranger(samples, array=self.name or None)
        columns = {name: table[name].to_numpy() for name in (*_RANGE, "tilt") if name in table}
        self.rows.add(columns | {"time": seconds(time), "by_gps": block.get("range", np.nan)})
        self.last = float(seconds(time[-1]))
        return table


def _side(ship: dict[str, float], prefix: str, probability: float) -> dict[str, Any]:
    north, east, major, minor, azimuth = (ship[prefix + name] for name in _PLACE)
    angle = np.linspace(0, 2 * np.pi, 40)
    ring = toward(azimuth) * (major * np.cos(angle) + 1j * minor * np.sin(angle))
    region = dict(zip(_PLACE, Plane(north, east).degrees(ring), strict=False))
    return {"place": [north, east], "probability": probability, "region": line(region)}


class CruiseWatch:
    """The ranges, tilts and ship's track of a replayed log. `near` is where the ship starts."""

    def __init__(
        self,
        scenario: Scenario,
        feed: Replay,
        ranger: Ranger,
        near: Sequence[float] | None,
        **dating: Any,
    ) -> None:
        self._scenario, self._ranger, self._near = scenario, ranger, near
        self.wake = Wake(feed.max_gap)
        self.lamp = Health("Ranging", level="ok", text="")
        self.exports = {"ranges.csv": "Each sample's range, as from range"}
        self._moorings: list[_Mooring] = []
        logs: dict[str, Any] = {"track": feed.log.gps, "ais": feed.log.ais} if feed.track else {}
        files = by_mooring([feed.folder], list(scenario.moorings), None)
        for color, (name, paths) in enumerate(files.items(), 1):
            job = partial(ingest_job, scenario, paths, array=name, **dating)
            try:
                self._moorings.append(_Mooring(name or "", job(**logs), color))
            except InputError as error:  # the track may be at fault, and ranging needs none
                self._moorings.append(_Mooring(name or "", job(), color))
                self.lamp.set("warn", str(error))
        if excluded := sum(mooring.job.attrs["excluded"] for mooring in self._moorings):
            self.lamp.good(f"skips {excluded:,} samples with a nearer ship")
        if len(self._moorings) > 1:
            self.exports |= {"track.csv": "The ship's track", "track.geojson": "The same, as a map"}
        if near is None and feed.track:
            place = np.array(feed.track.at(moment(feed.start)))
            self._near = place.tolist() if np.isfinite(place).all() else None
        self._tables: list[pd.DataFrame] = []
        self._ship, self._tracked, self._rested = Rows(*_SHIP), 0, 0.0

    def prepare(self) -> None:
        """Range the first samples."""
        self._tables += [mooring.more(self._ranger) for mooring in self._moorings]

    def take(self, event: Event) -> bool:
        """Audio only tells the time here, since `ingest` reads the windows that it needs."""
        if isinstance(event, Boat):
            self.wake.add(event)
            return True
        now, before = math.inf if isinstance(event, End) else seconds(event.end), len(self._tables)
        for mooring in self._moorings:
            while mooring.last <= now and mooring.done < mooring.job.size:
                self._tables.append(mooring.more(self._ranger))
        return len(self._tables) > before

    def work(self) -> bool:
        """Track again when there are new ranges, in at most a fifth of the time."""
        began = time.monotonic()
        if len(self._moorings) > 1 and len(self._tables) > self._tracked and began > self._rested:
            self._tables, self._tracked, ship = [self._ranges()], 1, Rows(*_SHIP)
            found = track(self._scenario, self._tables[0], near=self._near)
            ship.add(
                {name: found[name] for name in _SHIP}
                | {"time": seconds(found["time"].to_numpy("datetime64[ns]"))}
            )
            self._ship, self._rested = ship, began + 5 * (time.monotonic() - began)
        return False

    def ponder(self, now: float) -> None:
        """Nothing here depends on the time shown."""

    def _ranges(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.concat(self._tables).sort_values(["array", "time"], ignore_index=True)

    def export(self, name: str) -> Callable[[Path], object]:
        """A function that writes that file."""
        ranges = self._ranges()
        if name == "ranges.csv":
            return lambda path: write_table(path, ranges)
        tracked = partial(track, self._scenario, ranges, near=self._near)
        return lambda path: tracked(path) if name == "track.csv" else tracked(geojson=path)

    def view(self, start: float, now: float) -> dict[str, Any]:
        """The arrays' ranges and tilts, and the ship."""
        moorings, ranges, tilts = [], [], []
        for mooring in self._moorings:
            rows, color = mooring.rows.between(start, now, _POINTS), mooring.color
            found = take(rows, np.isfinite(rows["range"]))
            last = {name: (values[-1] if values.size else np.nan) for name, values in found.items()}
            moorings.append(
                {
                    "name": mooring.name or "array",
                    "place": self._scenario.moorings.get(mooring.name),
                    "color": color,
                    "measured": listed([last[name] for name in _RANGE], 0),
                    **{name: listed(last[name], 2) for name in ("time", "range", "tilt")},
                }
            )
            value, low, high = (rows[name] / 1000 for name in _RANGE)
            ranges.append(series(rows["time"], rows["by_gps"] / 1000, color, 3, line=1, thin=1))
            ranges.append(
                series(rows["time"], value, color, 3, low=low, high=high, name=mooring.name)
            )
            tilts.append(series(rows["time"], rows["tilt"], color, 2, name=mooring.name))
        sources, summary = self._ship_view(start, now)
        by_gps = ", with lines by GPS" * bool(len(self.wake.rows))
        return {
            "kind": "array",
            "boat": self.wake.shown(start, now),
            "moorings": moorings,
            "sources": sources,
            "summary": summary,
            "heard": max((one["time"] or 0 for one in moorings), default=0),
            "count": sum(mooring.rows.count(now) for mooring in self._moorings),
            "advice": [],
            "plots": [
                {"title": f"Range (km){by_gps}", "series": ranges, "least": 0.1},
                {"title": "Tilt away from the ship (°)", "series": tilts, "least": 0.5},
            ],
        }

    def _ship_view(self, start: float, now: float) -> tuple[list[dict[str, Any]], str]:
        rows = self._ship.between(start, now, _POINTS)
        rows = take(rows, np.isfinite(rows["latitude"]))
        if not rows["time"].size:
            alone = len(self._moorings) < 2
            return [], "One array gives a range, but no position." if alone else "No position yet."
        ship = {name: float(values[-1]) for name, values in rows.items()}
        chance = ship["probability"] if ship["probability"] <= 1 else 1.0
        sides = [_side(ship, "", chance)]
        words = f"Ship at {ship['latitude']:.4f}, {ship['longitude']:.4f}"
        words += f" ± {ship['ellipse_major']:.0f} m"
        if math.isfinite(ship["speed"] + ship["course"]):
            words += f", {ship['speed']:.1f} m/s on {ship['course']:03.0f}°"
        if doubt := chance < _SURE and math.isfinite(ship["mirror_latitude"]):
            sides.append(_side(ship, "mirror_", 1 - chance))
            words += ". Its mirror fits too; see --near"
        source = {"name": "Ship", "color": _SHIP_COLOR, "best": True, "sides": sides}
        mirror = line(take(rows, slice(None if doubt else 0)), "mirror_")
        return [source | {"track": line(rows), "mirror": mirror}], f"{words}."
