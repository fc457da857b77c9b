"""A towed pair: audio through the picker and the locator, with the user's corrections."""

import math
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import number
from seaduct.app.console import detector, pair_view, sources
from seaduct.app.console.advice import Advice
from seaduct.app.console.boat import Wake
from seaduct.app.console.corrections import Corrections, from_marks
from seaduct.app.console.feed import Boat, End, Event, Feed, Sound
from seaduct.app.console.fixes import FixRows
from seaduct.app.console.health import Health, reason
from seaduct.app.console.picks import PickRows
from seaduct.app.console.rows import Rows, moment, seconds, take
from seaduct.app.console.waveform import outline
from seaduct.localize import locate
from seaduct.localize.pair.live import Locator
from seaduct.localize.picking import Pick, Picker, Settings, pick_table
from seaduct.scenarios import Scenario, load
from seaduct.scenarios.readers import Track, write_table

_REDONE = 20.0  # s of picks that are located again in one step


class PairWatch:
    """Picks and locates what `feed` gives. GPS fixes over `max_gap` seconds apart aren't joined."""

    def __init__(self, scenario: Scenario, feed: Feed, settings: Settings, max_gap: float) -> None:
        self.scenario, self.feed, self.settings, self._max_gap = scenario, feed, settings, max_gap
        self.lamp = Health("Tracking", level="ok", text="")
        self.cast, self.edits = "the scenario's", 0
        self.exports = {
            "picks.csv": "The picks, as corrected",
            "fixes.csv": "Each ping's range, depth and bearing",
            "track.csv": "Each source's smoothed track, with positions",
            "track.geojson": "The same, as a map",
        }
        self.corrections, self._adviser = Corrections(feed.folder), Advice(scenario)
        self._clear()

    def _clear(self) -> None:
        self.wake, self.picks = Wake(self._max_gap), PickRows()
        self.depths, self.fixes = (
            Rows("depth_1", "depth_2"),
            FixRows(self.scenario, self.feed, self.wake),
        )
        self.advice: dict[int, list[str]] = {}
        """By source, and under 0 for none."""
        self.corrections.originals.clear()
        self._picker: Picker | None = None
        self._sensed = False
        self._last: Sound | None = None
        self._bases = self._tops = 0, 0, 0
        self._redo: FixRows | None = None
        self._redone = self._sounded = -math.inf

    def prepare(self) -> None:
        """Rehearse on made-up input, so that the first real click waits for no import or kernel."""
        assert self.scenario.pair
        front, rear = (depth.centre for depth in self.scenario.pair.depths)
        steps = np.arange(40)
        time, locator = steps.astype("datetime64[s]"), Locator(self.scenario)
        locator.move(time, 2e-5 * steps, 0 * steps, front, rear)
        ping = {"tau_1r1": front / 3000, "tau_21": 0.01, "tau_2r2": rear / 3000}
        ping |= {"depth_1": front, "depth_2": rear}
        locator.feed({"time": time[::5]} | {name: np.full(8, x) for name, x in ping.items()})
        self._adviser.on_depth(front)
        unknown = dict.fromkeys(("range", "depth", "heading", "starboard_probability"), math.nan)
        self._adviser.on_course(unknown | {"bearing": 90})

        noise = np.random.default_rng(0).normal(0, 1e-3, (50_000, 2)).astype(np.float32)
        noise[[20_000, 22_000]] = 1
        picker = Picker(self.scenario, 100_000)
        picker.feed(moment(0), noise)
        picker.flush()
        outline([Sound("", moment(0), 100_000, noise)], 0, (0.1, 0.2), (1, 2), Settings.band)

    def take(self, event: Event) -> bool:
        """Analyse an event, and say whether that gave anything new to show."""
        if isinstance(event, Boat):
            self.wake.add(event)
            self.fixes.move(math.inf)
            return True
        if isinstance(event, End):
            return self._flush()
        return self._hear(event)

    def _hear(self, sound: Sound) -> bool:
        self._last = sound
        due = np.arange(max(math.ceil(seconds(sound.time)), self._sounded + 1), seconds(sound.end))
        if due.size:
            front, rear = self.feed.depths(due.astype("datetime64[s]"))
            self.depths.add({"time": due, "depth_1": front, "depth_2": rear})
            self._sounded = due[-1]
        sensed = self.feed.sensed
        if self._picker is None or (self._picker.rate, self._sensed) != (sound.rate, sensed):
            self._flush()
            self._sensed, depths = sensed, self.feed.depths if sensed else None
            self._picker = Picker(self.scenario, sound.rate, self.settings, depths)
            self._bases = self._tops
        news = self._keep(self._picker.feed(sound.time, sound.samples))
        if news and self.lamp.level == "bad":
            self.lamp.good("")
        return news

    def _flush(self) -> bool:
        return self._picker is not None and self._keep(self._picker.flush())

    def _keep(self, picks: list[Pick]) -> bool:
        """Store and locate picks. A new picker's labels follow on from the last one's."""
        if not picks:
            return False
        ids, stations, numbers = self._bases
        picks = [
            replace(p, id=p.id + ids, station=p.station + stations, source=p.source + numbers)
            for p in picks
        ]
        labels = [self._tops, *((pick.id + 1, pick.station, pick.source) for pick in picks)]
        self._tops = tuple(np.max(labels, axis=0).tolist())
        self._put(self.corrections.applied(picks))
        return True

    def _put(self, picks: list[Pick]) -> None:
        self.picks.put(picks)
        self.fixes.put(picks)
        if self._redo:
            self._redo.put([pick for pick in picks if seconds(pick.time) <= self._redone])

    def _relocate(self) -> None:
        """Start to locate every pick again. The old fixes stand until that is done."""
        self._redo, self._redone = FixRows(self.scenario, self.feed, self.wake), -math.inf
        self.edits += 1

    @property
    def relocated(self) -> float | None:
        """The share of the picks that have been located again, while that goes on."""
        rows = self.picks.rows
        return rows.count(self._redone) / max(len(rows), 1) if self._redo else None

    def work(self) -> bool:
        """Locate the next few picks again, if that is under way."""
        if not (redo := self._redo):
            return False
        done = self.picks.rows.count(self._redone)
        if (following := self.picks.rows.rows(done, done + 1)["time"]).size:
            start, self._redone = self._redone, following[0] + _REDONE
            redo.move(self._redone + 2)
            redo.put(self.picks.picks(self.picks.rows.between(start, self._redone)))
        else:
            redo.move(math.inf)
            self.fixes, self._redo, self.edits = redo, None, self.edits + 1
        return True

    def ponder(self, now: float) -> None:
        """Bring the advice up to date."""
        shallower = float(np.min(self.feed.depths(moment(now))))
        advice, course = {}, (self.wake.at(now) or {}).get("course")
        for own in sources.present(self.fixes.rows.between(now - sources.MEMORY, now), now):
            fix, adviser = sources.latest(own), self._adviser
            words = pair_view.failures(own, self.fixes.words.texts)
            words += adviser.on_depth(shallower, fix) + adviser.on_course(fix, course)
            advice[int(fix["source"])] = words
        self.advice = advice or {0: self._adviser.on_depth(shallower)}

    def configure(self, given: Mapping[str, Any], afresh: bool) -> None:
        """Change the detector's settings from now on, or `afresh` from the start."""
        settings = detector.changed(self.settings, given)
        if sound := self._last:  # settings that don't suit this audio are refused here
            Picker(self.scenario, sound.rate, settings).feed(sound.time, sound.samples[:1])
        self._flush()
        self.settings, self._picker, self.edits = settings, None, self.edits + 1
        if afresh:
            self._clear()

    def use_cast(self, name: str, content: bytes) -> None:
        """Take the profile from a cast's file, and locate every pick again."""
        name = re.sub(r"[^\w. -]", "_", name).lstrip(".")[-80:] or "cast"
        with tempfile.TemporaryDirectory() as folder:
            try:
                Path(folder, name).write_bytes(content)
                scenario = load(self.scenario, {"ocean.profile": str(Path(folder, name))})
            except InputError as error:
                raise InputError(str(error).replace(str(Path(folder, name)), name)) from None
        self._adviser, self.scenario, self.cast = Advice(scenario), scenario, name
        self._relocate()

    def correct(self, given: Mapping[str, Any]) -> None:
        """Reject the pick with that `id` and `time`, move its `marks`, or else restore it."""
        time = number("time", given.get("time", math.nan))
        near = self.picks.rows.between(time - 1, time + 1)
        found = self.picks.picks(take(near, near["id"] == number("id", given.get("id", math.nan))))
        if not found:
            raise InputError("that pick is gone: the picker has withdrawn it")
        pick, correction = found[0], None
        if given.get("rejected"):
            correction = float(seconds(pick.time)), pick.tau_1r1, pick.tau_21, pick.tau_2r2, True
        elif "marks" in given:
            correction = from_marks(pick, given["marks"])
        changed = self.corrections.change(pick, correction)
        self._put([changed])
        self._relocate()
        try:
            self.corrections.save()
        except (InputError, OSError) as error:
            raise InputError(
                f"changed, but not saved ({reason(error)}); export the picks"
            ) from None

    def export(self, name: str) -> Callable[[Path], object]:
        """A function that writes that file, by the same code as `pick` and `locate`."""
        store, rows, boat = self.picks, self.picks.rows.between(), self.wake.rows.between()
        located = partial(locate, self.scenario, workers=1)

        def write(path: Path) -> None:
            picks, known = pick_table(store.picks(rows)), take(boat, np.isfinite(boat["latitude"]))
            if name == "picks.csv":
                write_table(path, picks)
            elif name == "fixes.csv":
                located(picks, path)
            elif not known["time"].size:
                raise InputError("a track needs the boat's positions, and GPS has given none")
            else:
                times = list(map(moment, known["time"]))
                track = Track(times, known["latitude"], known["longitude"], self._max_gap)
                output: dict[str, Any] = {"out" if name == "track.csv" else "geojson": path}
                located(picks, track=track, **output)

        return write

    def view(self, start: float, now: float) -> dict[str, Any]:
        """What the page shows of the time from `start` to `now`."""
        return pair_view.view(self, start, now)
