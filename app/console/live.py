"""Live inputs. Each has a thread that writes to the log first, so recording waits for nothing."""

import math
import queue
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Singles
from seaduct.app.console.clock import TOLERANCE, Clock
from seaduct.app.console.feed import Boat, End, Event, Sound, loudness
from seaduct.app.console.health import Health, reason
from seaduct.app.console.ports import Port, listen
from seaduct.app.console.replay import recordings, sounds
from seaduct.app.console.rows import Rows, moment, seconds
from seaduct.app.console.sentences import fields_of, hydrophone_depths
from seaduct.generate.appending import AudioWriter, Encoding, TextWriter, quantized
from seaduct.generate.fieldlog import PAIR, LogWriter, open_log
from seaduct.scenarios.readers import NmeaParser, read_depths, read_track
from seaduct.scenarios.readers.tracks.nmea import checksum
from seaduct.scenarios.readers.tracks.track import GAP_LIMITS, between

OTHER = "other.txt"
MAX_LINES = 2000  # a second, from all ports; 38,400 baud carries about 60

_WAITING = 1200  # events that may wait for the tracker: a minute of audio, or more
_KEPT = 10.0  # s of audio kept in memory for the waveform
_DEPTH_HOLD = 10.0  # s for which a sensor's last reading stands
_GPS_WAIT = 2.0  # s that the first audio waits for GPS to tell the time
_LOW_DISK = 1800.0  # s of room below which the page warns


class Live:
    """Records to the log in `folder`, and feeds the same to the console.

    `audio` runs in a thread and calls `hear`. `ports` gives each port's hydrophone, or None for a
    port that may carry anything. `usual` is the depths to take until a sensor reports.
    """

    max_gap = GAP_LIMITS[0]

    def __init__(
        self,
        folder: Path,
        audio: Callable[["Live"], None],
        ports: Mapping[Port, int | None],
        usual: tuple[float, float],
    ) -> None:
        self.folder, self.clock, self.stop = folder, Clock(), threading.Event()
        self.audio_lamp = Health("Audio", patience=2)
        self._gps = Health("GPS", 5, text="no fix yet", lapse="no fix")
        if not ports:
            self._gps.set("off", "no port")
        self._sensors = [Health(f"Depth {n}", _DEPTH_HOLD, text="no sensor yet") for n in (1, 2)]
        self._disk = Health("Log", text="nothing yet")
        self._ports = {port: Health(str(port), patience=10) for port in ports}
        self._usual, self._depths = usual, [Rows("depth"), Rows("depth")]
        self._parser = NmeaParser(near=moment(time.time()))
        self._events: queue.Queue[Event] = queue.Queue(_WAITING)
        self._recent: deque[Sound] = deque()
        self._lines = threading.Lock()
        self._second = self._count = self._garbled = 0
        self._flowing, self._stamped, self._checked = False, -math.inf, -math.inf
        self._writers: dict[tuple[int, int, str], AudioWriter] = {}
        self._format: tuple[int, int] | None = None
        self._opened = time.monotonic()
        self._first: float | None = None
        self.logged = -math.inf
        """The time at which the log's audio ends."""

        self._log = LogWriter(folder, "pair", resume=True, sync=True)
        self._other = TextWriter(folder / OTHER, sync=False)
        try:
            self._carry_on()
        except InputError:
            self._log.close()
            raise
        work: list[Callable[[], None]] = [partial(audio, self)]
        for port, lamp in self._ports.items():
            take = partial(self._line, lamp, ports[port])
            work.append(partial(listen, port, take, lamp, self.stop))
        self._threads = [threading.Thread(target=one, daemon=True) for one in work]
        for thread in self._threads:
            thread.start()

    def _carry_on(self) -> None:
        """Take up an earlier run's track and depths, from which the array's heading follows."""
        log = open_log(self.folder)
        for name, recording in recordings(log).items():
            self.logged = max(self.logged, float(seconds(recording.end)))
            if name == PAIR:
                self._format = recording.rate, recording.channels
        with suppress(InputError):  # the file may hold no fix yet
            if log.depths:
                old = read_depths(log.depths)
                for rows, depth in zip(self._depths, (old.depth_1, old.depth_2), strict=True):
                    known = np.isfinite(depth)
                    rows.add({"time": seconds(old.time[known]), "depth": depth[known]})
        with suppress(InputError):
            if log.gps:
                track = read_track(log.gps)
                self._events.put(Boat(track.time, track.latitude, track.longitude))

    @property
    def start(self) -> float:
        """The time of this run's first audio, or of the run's start until there is some."""
        return self._first or self.clock.now() - (time.monotonic() - self._opened)

    @property
    def sensed(self) -> bool:
        """Whether a depth sensor has reported."""
        return any(map(len, self._depths))

    def await_gps(self) -> None:
        """Give GPS a moment to set the clock, before the first audio gets its time."""
        if self._ports:
            self.clock.settled.wait(_GPS_WAIT)
        self.clock.settled.set()

    def hear(
        self, at: np.datetime64, rate: int, samples: Singles, encoding: Encoding, wait: bool = False
    ) -> None:
        """Record a block and pass it on. With `wait`, a busy tracker holds up the caller."""
        sound = Sound(PAIR, at, rate, quantized(samples, encoding))
        with self._writing():
            self._writer(rate, samples.shape[1], encoding).write(at, sound.samples)
            self._check_room(rate * samples.shape[1] * (4 if encoding == "FLOAT" else 3))
        self.logged, self._flowing = float(seconds(sound.end)), True
        self._first = self._first or float(seconds(at))
        self._recent.append(sound)
        while seconds(self._recent[0].end) < self.logged - _KEPT:
            self._recent.popleft()
        sound_enough, text = loudness(sound)
        if not sound_enough:
            self.audio_lamp.note(text)
        self.audio_lamp.good(text)
        while wait and self._events.qsize() > _WAITING // 5 and not self.stop.wait(0.05):
            pass
        self._pass(sound)

    def lose_audio(self, why: str) -> None:
        """The audio input has failed, for now."""
        self.audio_lamp.set("bad", why)

    def _writer(self, rate: int, channels: int, encoding: Encoding) -> AudioWriter:
        """One recorder's files must be alike, so audio of another format gets another name."""
        self._format = self._format or (rate, channels)
        if (key := (rate, channels, encoding)) not in self._writers:
            name = PAIR if self._format == key[:2] else f"{PAIR}-{rate}x{channels}"
            self._writers[key] = self._log.audio(name, rate, channels, encoding)
        return self._writers[key]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            self._disk.set("bad", f"NOT RECORDING: {reason(error)}")
            self._disk.note("recording again, after a break")
            self._checked = time.monotonic()

    def _check_room(self, bytes_a_second: int) -> None:
        if time.monotonic() - self._checked < 1:
            return
        self._checked, left = time.monotonic(), shutil.disk_usage(self.folder).free / bytes_a_second
        if left < _LOW_DISK:
            self._disk.set("warn", f"disk full in {left / 60:.0f} min")
        else:
            self._disk.good(f"recording, {left / 3600:,.0f} h free")

    def _pass(self, event: Event) -> None:
        try:
            self._events.put_nowait(event)
        except queue.Full:
            self.audio_lamp.note("tracking fell behind and skipped; the log has it all")

    def _line(self, lamp: Health, sensor: int | None, line: str) -> None:
        """Record a line from a port in the file for its kind, and use what it says."""
        with self._lines:
            second = int(time.monotonic())
            self._second, self._count = second, 1 + self._count * (second == self._second)
            lamp.good("receiving")
            if self._count > MAX_LINES:
                return lamp.note(f"over {MAX_LINES:,} lines a second; the rest are dropped")
            now = self.clock.now()
            if now > self._stamped - TOLERANCE:  # jitter never turns the time back; GPS may
                now = max(now, self._stamped + 0.001)
            self._stamped = now
            stamped = f"{np.datetime_as_string(moment(now), 'ms', 'UTC')} {line}"
            writer, text = self._other, stamped
            try:
                fields = fields_of(line)
                if depths := hydrophone_depths(fields, sensor):
                    self._sounded(now, depths)
                elif fields[0][2:] in ("VDM", "VDO"):
                    tag = f"c:{now:.0f}"
                    writer, text = self._log.ais, f"\\{tag}*{checksum(tag):02X}\\{line}"
                else:
                    self._navigate(line)
                    writer, text = self._log.gps, line
            except ValueError:
                self._garbled += 1
                lamp.note(f"{self._garbled:,} garbled")
            with self._writing():
                writer.write(text)

    def _sounded(self, now: float, depths: dict[int, float]) -> None:
        for number, depth in depths.items():
            self._depths[number - 1].add({"time": now, "depth": depth})
            self._sensors[number - 1].good(f"{depth:.1f} m")
        with self._writing():
            self._log.depths.write(moment(now), *(depths.get(n, math.nan) for n in (1, 2)))

    def _navigate(self, line: str) -> None:
        garbled, fix = self._parser.garbled, self._parser.feed(line)
        if self._parser.garbled > garbled:
            raise ValueError(line)
        if fix is None:
            return
        self.clock.hear_gps(fix.time)
        self._gps.good("fix")
        at = fix.time
        if abs(ahead := self.clock.now() - seconds(at)) > 2.5 * TOLERANCE:
            self._gps.note(f"the audio's clock is {ahead:+,.0f} s off GPS")
            at = moment(self.clock.now())
        self._pass(Boat(np.array([at]), np.array([fix.latitude]), np.array([fix.longitude])))

    def next(self, until: float) -> Event | None:
        """The next event, after a short wait for one."""
        try:
            return self._events.get(timeout=0.05)
        except queue.Empty:
            if self._flowing and self.audio_lamp.shown()["level"] == "bad":
                self._flowing = False
                return End()
            return None

    def depths(self, time: Any) -> tuple[Floats, Floats]:
        """The depths between readings, or the last ones for a while: the next can't be awaited."""
        wanted, gap = np.asarray(seconds(time)), self.max_gap
        found = []
        for rows, usual in zip(self._depths, self._usual, strict=True):
            near = rows.between(wanted.min() - gap, wanted.max() + gap)
            read = between(near["time"], near["depth"], wanted, gap, _DEPTH_HOLD)
            found.append(read if len(rows) else np.full(wanted.shape, usual))
        return found[0], found[1]

    def lamps(self, now: float) -> list[Health]:
        """The state of each input, and of the log."""
        for lamp, rows, usual in zip(self._sensors, self._depths, self._usual, strict=True):
            if not len(rows):
                lamp.set("warn", f"no sensor; taking {usual:g} m")
        return [self.audio_lamp, self._gps, *self._sensors, *self._ports.values(), self._disk]

    def audio(self, start: float, stop: float) -> Iterator[Sound]:
        """The audio between two times, from memory or else from the log."""
        recent = list(self._recent)
        if recent and (seconds(recent[0].time) <= start or self.logged - _KEPT < stop):
            yield from (s for s in recent if seconds(s.end) > start and seconds(s.time) < stop)
        else:
            yield from sounds(recordings(open_log(self.folder)), start, stop)

    def close(self) -> None:
        """Stop the inputs, and close the log."""
        self.stop.set()
        for thread in self._threads:
            thread.join(3)
        self._other.close()
        self._log.close()
