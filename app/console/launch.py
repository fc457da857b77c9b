"""From a user's options to a running console."""

import asyncio
import datetime
import logging
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import number
from seaduct.app.console.contours import Contours
from seaduct.app.console.cruise import CruiseWatch, Ranger
from seaduct.app.console.device import Device
from seaduct.app.console.growing import GrowingFile
from seaduct.app.console.guard import Guard
from seaduct.app.console.live import Live
from seaduct.app.console.pair import PairWatch
from seaduct.app.console.ports import Port
from seaduct.app.console.replay import Replay
from seaduct.app.console.server import bind, serve
from seaduct.app.console.session import SPEEDS, Session
from seaduct.app.console.watch import Watch
from seaduct.generate.fieldlog import Kind, Log, open_log
from seaduct.learn import estimate_range, load_model
from seaduct.localize import match
from seaduct.localize.picking import Settings
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import TimeLike, to_time, to_zone
from seaduct.scenarios.transect import opened

_log = logging.getLogger(__name__)


def _ports(nmea: Sequence[str], front: str | None, rear: str | None) -> dict[Port, int | None]:
    given: list[tuple[str | None, int | None]] = [(front, 1), (rear, 2)]
    given += [(text, None) for text in ([nmea] if isinstance(nmea, str) else nmea)]
    named = [(Port.parse(text), sensor) for text, sensor in given if text]
    if len(dict(named)) < len(named):
        raise InputError("a port is named twice; one that carries both depths goes with --nmea")
    return dict(named)


def _no_audio(live: Live) -> None:
    live.lose_audio("no input; start with --device or --audio")


def _ranger(scenario: Scenario, model: FilePath | None) -> Ranger:
    if model is None:
        return partial(match, scenario, workers=1)
    return partial(estimate_range, load_model(model))


def _opened_log(folder: FilePath, kind: Kind) -> Log:
    log, words = open_log(folder), {"pair": "a hydrophone pair", "array": "moored arrays"}
    if (found := str(log.manifest.get("kind", kind))) != kind:
        theirs = words.get(found, found)
        raise InputError(f"{folder} is a log of {theirs}, but the scenario has {words[kind]}")
    return log


def _check_pair_log(feed: Replay, channels: tuple[int, int]) -> None:
    ordered = sorted(feed.recordings.values(), key=lambda one: int(one.start.astype(int)))
    for one, other in pairwise(ordered):
        if other.start < one.end and not feed.log.manifest:
            raise InputError(f"{one.paths[0]} and {other.paths[0]} are two recorders'; keep one")
    if (most := max(one.channels for one in ordered)) < max(channels):
        raise InputError(f"a pair needs channel {max(channels)}, and {feed.folder} has {most}")


class Console:
    """A console that serves its page at `url` until it is closed. See `seaduct console --help`.

    With `replay` it plays that folder. Otherwise it records `device` or `audio`, and the ports, to
    the log `out`, and tracks as it does.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        replay: FilePath | None = None,
        *,
        speed: float = 1.0,
        device: str | None = None,
        rate: int | None = None,
        audio: FilePath | None = None,
        channels: tuple[int, int] = Settings.channels,
        nmea: Sequence[str] = (),
        front_depth: str | None = None,
        rear_depth: str | None = None,
        out: FilePath | None = None,
        start: TimeLike | None = None,
        zone: str | None = None,
        chart: FilePath | None = None,
        model: FilePath | None = None,
        near: Sequence[float] | None = None,
        host: str = "127.0.0.1",
        port: int = 8750,
        token: str | None = None,
        overrides: Overrides = None,
    ) -> None:
        loaded, name, _ = opened(scenario, overrides)
        settings, speed = Settings(channels=channels), number("speed", speed, *SPEEDS)
        first = None if start is None else to_time(start, "start", zone)
        to_zone(zone)
        ports, guard = _ports(nmea, front_depth, rear_depth), Guard(host, token)
        contours = Contours(loaded.chart, Path(chart) if chart else None)
        if replay is not None and (device or audio or ports or out):
            raise InputError("--replay goes without live inputs and --out")
        if device and audio:
            raise InputError("give --device or --audio, not both")

        with ExitStack() as undo:
            sockets = [undo.enter_context(one) for one in bind(host, port)]
            feed: Live | Replay
            watch: Watch
            if loaded.pair:
                usual = loaded.pair.depths[0].centre, loaded.pair.depths[1].centre
                if replay is not None:
                    feed = Replay(_opened_log(replay, "pair"), usual, first, zone)
                    _check_pair_log(feed, channels)
                else:
                    today = datetime.datetime.now(datetime.UTC)
                    folder = Path(out or f"log-{today:%Y%m%d}")
                    source: Callable[[Live], None] = _no_audio
                    if device:
                        source = Device(device, rate, max(channels)).run
                    elif audio:
                        if Path(audio).resolve().is_relative_to(folder.resolve()):
                            raise InputError(f"{audio} is inside the log {folder}; see --out")
                        source = GrowingFile(Path(audio), first, zone).run
                    feed = Live(folder, source, ports, usual)
                undo.callback(feed.close)
                watch = PairWatch(loaded, feed, settings, feed.max_gap)
            elif not loaded.array:
                raise InputError("the console needs a scenario with a [pair] or an [array]")
            elif replay is None:
                raise InputError("moored arrays have no live mode; give their log with --replay")
            else:
                feed = Replay(_opened_log(replay, "array"), None, first, zone)
                watch = CruiseWatch(
                    loaded, feed, _ranger(loaded, model), near, start=first, zone=zone
                )
            undo.pop_all()

        self.session = Session(name, feed, watch, contours, speed)
        shown = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = (
            f"http://{f'[{shown}]' if ':' in shown else shown}:{sockets[0].getsockname()[1]}/"
        )
        if guard.token:
            self.url += f"?token={guard.token}"
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        serving = serve(self.session, guard, sockets, self._stop)
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[serving])
        self._thread.daemon = True
        self._thread.start()

    def close(self) -> None:
        """Close the log, and stop serving."""
        if self._loop.is_closed():
            return
        self.session.close()
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def console(scenario: ScenarioLike, replay: FilePath | None = None, **options: Any) -> None:
    """Run a `Console`, with the same arguments, until Ctrl-C."""
    with ExitStack() as undo, suppress(KeyboardInterrupt):
        package, stop = logging.getLogger("seaduct"), threading.Event()
        undo.callback(package.setLevel, package.level)
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda *_: stop.set())
            undo.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        running = undo.enter_context(Console(scenario, replay, **options))
        doing = "Replaying" if replay is not None else "Recording to"
        _log.info("%s %s. Ctrl-C stops it.", doing, running.session.feed.folder)
        print(running.url, flush=True)
        package.setLevel(logging.ERROR)  # from here on, the page tells
        while not stop.wait(0.5):
            pass
