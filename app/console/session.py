"""One run of the console: a thread that takes events from a feed to a watch, at a replay's pace."""

import logging
import math
import queue
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import number
from seaduct.app.console import pair_view
from seaduct.app.console.contours import Contours
from seaduct.app.console.health import reason
from seaduct.app.console.live import Live
from seaduct.app.console.pair import PairWatch
from seaduct.app.console.replay import Replay
from seaduct.app.console.watch import Watch

SPEEDS = 0.01, 1e6
_IDLE = 0.025  # s
_PONDER = 1.0  # s between the watch's slow updates
_SLACK = 0.1  # s by which the analysis of a replay may trail its clock unremarked
_LEAST_SPAN = 60.0  # s

_log = logging.getLogger(__name__)


class Session:
    """Times are seconds since 1970. Commands run in the session's thread, and give futures."""

    def __init__(
        self, name: str, feed: Live | Replay, watch: Watch, contours: Contours, speed: float = 1.0
    ) -> None:
        self.name, self.feed, self.watch, self.contours = name, feed, watch, contours
        self.notify: Callable[[], object] = lambda: None
        self.version = 0
        self._run_id = secrets.token_hex(4)
        self._playing, self._speed = True, speed
        self._head = self._sought = feed.start if isinstance(feed, Replay) else math.inf
        self._done = self._head  # how far a replay has been analysed
        self._ready, self._faults = False, set[type]()
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._exports: list[tuple[str, Future[bytes]]] = []
        self._exporter = ThreadPoolExecutor(1)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop the inputs and the analysis."""
        self.feed.close()
        self._stop.set()
        self._thread.join(2)
        self._exporter.shutdown(wait=False, cancel_futures=True)

    @property
    def now(self) -> float:
        """The time that the page shows."""
        if isinstance(self.feed, Live):
            return self.feed.clock.now()
        if self._done == self.feed.end:
            return self._head
        return min(self._head, self._done + _SLACK, self.feed.end - 0.001)

    def _changed(self) -> None:
        self.version += 1
        self.notify()

    def _guarded(self, step: Callable[[], bool | None]) -> bool:
        """Run a step of the analysis. Its failure goes on the page, and stops nothing else."""
        try:
            return bool(step())
        except Exception as error:
            self.watch.lamp.set("bad", reason(error))
            if type(error) not in self._faults:
                _log.error("Tracking: %s", error, exc_info=not isinstance(error, InputError))
            self._faults.add(type(error))
            return False

    def _run(self) -> None:
        self._guarded(self.watch.prepare)
        self._ready, ticked, pondered = True, time.monotonic(), 0.0
        while not self._stop.is_set():
            elapsed, ticked = time.monotonic() - ticked, time.monotonic()
            self._advance(elapsed)
            event = self.feed.next(math.inf if self._exports else self._head)
            if event is not None and self._guarded(lambda: self.watch.take(event)):  # noqa: B023
                self._changed()
            if isinstance(self.feed, Replay):
                self._done = self.feed.reached
            working = self._guarded(self.watch.work)
            if ticked - pondered > _PONDER:
                self._guarded(self._ponder)
                pondered = time.monotonic()
            idle = event is None and not working
            while self._exports and (idle or isinstance(self.feed, Live)):
                self._export(*self._exports.pop())
            with suppress(queue.Empty):
                self._commands.get(idle and isinstance(self.feed, Replay), _IDLE)()

    def _advance(self, elapsed: float) -> None:
        """Move a replay's clock on, but never far past what has been analysed."""
        if isinstance(feed := self.feed, Replay) and self._playing:
            limit = min(feed.reached + max(self._speed / 2, 1), feed.end)
            self._head = max(self._head, min(self._head + elapsed * self._speed, limit))
            self._playing = self.now < feed.end

    def _ponder(self) -> None:
        if boat := self.watch.wake.at(self.now):
            self.contours.around(*boat["place"])
        self.watch.ponder(self.now)

    def view(self, span: float) -> dict[str, Any]:
        """All that the page shows, with the last `span` seconds of history."""
        feed, now, version = self.feed, self.now, self.version
        span = min(max(span, _LEAST_SPAN), max(now - feed.start, _LEAST_SPAN))
        start = max(now - span, min(feed.start, now))
        lamps = [*feed.lamps(now), self.contours.lamp, self.watch.lamp]
        view = {
            "version": version,
            "name": self.name,
            "folder": feed.folder.name,
            "live": isinstance(feed, Live),
            "now": now,
            "window": [start, start + span],
            "lamps": [one for lamp in lamps if lamp and (one := lamp.shown())["text"]],
            "chart": f"{self._run_id} {self.contours.version}",
            "exports": self.watch.exports,
            "busy": "",
            **self.watch.view(start - 0.001, now),
        }
        if isinstance(feed, Replay):
            view |= {"start": feed.start, "end": feed.end}
            view |= {"playing": self._playing, "speed": self._speed}
            goal = feed.end if self._exports else self._sought
            if goal - feed.reached > 1:
                view["busy"] = f"Analysing, {(feed.reached - feed.start) / (goal - feed.start):.0%}"
        if not self._ready:
            view["busy"] = "Preparing to track (a minute or two, the first time)"
        return view

    @property
    def _pair(self) -> PairWatch:
        if not isinstance(self.watch, PairWatch):
            raise InputError("only a pair's console can do that")
        return self.watch

    def wave(
        self, at: float | None, step: float | None, start: float | None, stop: float | None
    ) -> dict[str, Any]:
        """The audio around the pick `step` on from the one nearest `at`, or around the latest."""
        return pair_view.wave(self._pair, self.now, at, int(step or 0), start, stop)

    def _submit(self, action: Callable[[], object]) -> Future[None]:
        done = Future[None]()

        def run() -> None:
            try:
                action()
            except Exception as error:
                done.set_exception(error)
            else:
                done.set_result(None)
            self._changed()

        done.set_running_or_notify_cancel()
        self._commands.put(run)
        return done

    def command(self, name: str, given: Mapping[str, Any]) -> Future[None]:
        """Do what the user asked on the page."""
        actions = {"play": self._play, "seek": self._seek, "settings": self._settings}
        actions["correct"] = self._correct
        if name not in actions:
            raise InputError(f"the commands are {', '.join(actions)}")
        return self._submit(lambda: actions[name](given))

    @property
    def _replay(self) -> Replay:
        if not isinstance(self.feed, Replay):
            raise InputError("live input can't be paused or moved; replay the log for that")
        return self.feed

    def _play(self, given: Mapping[str, Any]) -> None:
        self._speed = number("speed", given.get("speed", self._speed), *SPEEDS)
        self._playing = bool(given.get("playing", self._playing))
        if given.get("playing") and self.now >= self._replay.end:
            self._head = self._sought = self._replay.start
        self._head = min(self._head, max(self._replay.reached + _SLACK, self._sought))

    def _seek(self, given: Mapping[str, Any]) -> None:
        wanted = number("time", given.get("time", math.nan))
        self._head = self._sought = min(max(wanted, self._replay.start), self._replay.end)

    def _settings(self, given: Mapping[str, Any]) -> None:
        self._pair.configure(given, afresh=isinstance(self.feed, Replay))
        if isinstance(self.feed, Replay):
            self._sought = self._head
            self.feed.rewind()
            self._done = self.feed.start

    def _correct(self, given: Mapping[str, Any]) -> None:
        self._pair.correct(given)

    def use_cast(self, name: str, content: bytes) -> Future[None]:
        """Locate every pick again in the cast that the page sent."""
        return self._submit(lambda: self._pair.use_cast(name, content))

    def export(self, name: str) -> Future[bytes]:
        """A file's content. A replay is first analysed to its end."""
        if name not in self.watch.exports:
            raise InputError(f"the exports are {', '.join(self.watch.exports)}")
        done = Future[bytes]()
        done.set_running_or_notify_cancel()
        self._commands.put(lambda: self._exports.append((name, done)))
        return done

    def _export(self, name: str, done: Future[bytes]) -> None:
        def write(save: Callable[[Path], object]) -> None:
            try:
                with tempfile.TemporaryDirectory() as folder:
                    save(Path(folder, name))
                    done.set_result(Path(folder, name).read_bytes())
            except Exception as error:
                done.set_exception(error)

        try:
            self._exporter.submit(write, self.watch.export(name))
        except Exception as error:
            done.set_exception(error)
