"""A log folder, given out as the events that its inputs once gave."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.app.console.feed import Boat, End, Event, Sound, loudness
from seaduct.app.console.health import Health, reason
from seaduct.app.console.rows import moment, seconds
from seaduct.generate.audio import Recording
from seaduct.generate.fieldlog import Log
from seaduct.scenarios.readers import DepthLog, Track, read_depths, read_track
from seaduct.scenarios.readers.tracks.track import GAP_LIMITS

_BLOCK = 0.05  # s, as from a sound device
_LONGEST = 4.0  # s in a block, when the replay is behind


def recordings(
    log: Log, start: np.datetime64 | None = None, zone: str | None = None
) -> dict[str, Recording]:
    """Each recorder's audio, by its name."""
    return {name: Recording(paths, start, zone=zone) for name, paths in log.audio.items()}


def sounds(recorders: dict[str, Recording], start: float, stop: float) -> Iterator[Sound]:
    """Each recorder's audio between two times."""
    for name, recording in recorders.items():
        for at, samples in recording.blocks(recording.rate, moment(start), moment(stop)):
            yield Sound(name, at, recording.rate, samples)


class _Reader:
    """One recorder's place in its audio."""

    def __init__(self, name: str, recording: Recording) -> None:
        self.name, self.recording = name, recording
        self._stretches, self._frame = list(recording.stretches), 0

    @property
    def time(self) -> float:
        """When the next frame was sampled."""
        return float(seconds(self._stretches[0].time(self._frame))) if self._stretches else math.inf

    def read(self, until: float, least: float, most: float) -> Sound | None:
        """The audio up to `until`, if that is `least` seconds or ends a stretch; at most `most`."""
        stretch = self._stretches[0]
        left, due = stretch.frames - self._frame, (until - self.time) * stretch.rate + 0.5
        count = int(min(left, due, most * stretch.rate))
        if count < min(left, least * stretch.rate):
            return None
        first, self._frame = self._frame, self._frame + count
        if count == left:
            del self._stretches[0]
            self._frame = 0
        return Sound(self.name, stretch.time(first), stretch.rate, stretch.read(first, count))


class Replay:
    """The audio, track and depths of `log`.

    `usual` is the depths to take without a depth log, or None where there is no pair. `start` and
    `zone` date audio files that don't say their time, or their zone.
    """

    def __init__(
        self,
        log: Log,
        usual: tuple[float, float] | None,
        start: np.datetime64 | None = None,
        zone: str | None = None,
    ) -> None:
        self.log, self.folder, self._usual = log, log.folder, usual
        self.recordings = recordings(log, start, zone)
        if not self.recordings:
            raise InputError(f"{log.folder} holds no WAV, RF64 or FLAC files")
        if (log.gps or log.depths) and not all(one.dated for one in self.recordings.values()):
            raise InputError(f"the audio in {log.folder} doesn't say when it starts; give --start")
        self.start = float(min(seconds(one.start) for one in self.recordings.values()))
        self.end = float(max(seconds(one.end) for one in self.recordings.values()))
        self._faults = {"GPS": "not in the log"}
        self._audio = {name: Health(name if usual is None else "Audio") for name in self.recordings}
        self.track: Track | None = None
        try:
            self.track = read_track(log.gps, date=moment(self.start)) if log.gps else None
        except InputError as error:  # sound alone still gives ranges
            self._faults["GPS"] = str(error).replace(f"{log.folder}/", "")
        self._depths: DepthLog | None = read_depths(log.depths) if usual and log.depths else None
        self.sensed = self._depths is not None
        self._fixes = seconds(self.track.time) if self.track else np.empty(0)
        self.max_gap = self.track.max_gap if self.track else GAP_LIMITS[0]
        self.rewind()

    def rewind(self) -> None:
        """Go back to the start."""
        self._readers = [_Reader(*item) for item in self.recordings.items()]
        self._fix, self._ended = 0, False

    @property
    def reached(self) -> float:
        """The time up to which everything has been given out."""
        if self._ended:
            return self.end
        return min(self.end - _BLOCK, *(reader.time for reader in self._readers))

    def next(self, until: float) -> Event | None:
        """The next event that is due. The further behind it is, the longer its blocks."""
        reader = min(self._readers, key=lambda one: one.time)
        due = int(self._fixes.searchsorted(min(until, reader.time + _LONGEST), "right"))
        if self.track and due > self._fix:
            rows, self._fix = slice(self._fix, due), due
            return Boat(
                self.track.time[rows], self.track.latitude[rows], self.track.longitude[rows]
            )
        if reader.time == math.inf:
            ended, self._ended = self._ended, True
            return None if ended else End()
        lamp = self._audio[reader.name]
        try:
            sound = reader.read(until, _BLOCK, _LONGEST)
        except (InputError, OSError) as error:
            lamp.note(reason(error))
            return End()
        if sound:
            sound_enough, text = loudness(sound._replace(samples=sound.samples[-4096:]))
            lamp.good(text)
            if not sound_enough:
                lamp.note(text)
        return sound

    def depths(self, time: Any) -> tuple[Floats, Floats]:
        """The depths as `pick` reads them from the log."""
        if self._depths:
            return self._depths.at(time)
        front, rear = (np.full(np.shape(time), depth) for depth in self._usual or (math.nan,) * 2)
        return front, rear

    def lamps(self, now: float) -> list[Health]:
        """What the log holds at that time."""
        at, lamps = moment(now), []
        for name, recording in self.recordings.items():
            if any(
                seconds(one.start) - _BLOCK <= now <= seconds(one.time(one.frames)) + _BLOCK
                for one in recording.stretches
            ):
                lamps.append(self._audio[name])
            elif self._usual is None or not lamps:
                lamps.append(Health(self._audio[name].name, level="bad", text="a gap in the log"))
        if self._usual:
            lamps = lamps[-1:]
        gps = Health("GPS", level="bad" if self.log.gps else "off", text=self._faults["GPS"])
        if self.track:
            gps.set(*(("ok", "fix") if np.isfinite(self.track.at(at)[0]) else ("bad", "no fix")))
        lamps.append(gps)
        for number, depth in enumerate(self.depths(at) if self._usual else (), 1):
            lamps.append(lamp := Health(f"Depth {number}", level="ok", text=f"{depth:.1f} m"))
            if not self._depths:
                lamp.set("warn", f"no log; taking {depth:g} m")
            elif np.isnan(depth):
                lamp.set("bad", "a gap in the log")
        return lamps

    def audio(self, start: float, stop: float) -> Iterator[Sound]:
        """The audio between two times."""
        return sounds(self.recordings, start, stop)

    def close(self) -> None:
        """Nothing is held open."""
