"""Audio from a WAV file that another program is writing, or from the newest in a folder."""

import json
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Singles
from seaduct.app.console.clock import TOLERANCE
from seaduct.app.console.health import reason
from seaduct.app.console.rows import moment, seconds
from seaduct.generate.appending import Encoding
from seaduct.generate.audio import SoundFile, Stretch, audio_files, open_sound
from seaduct.generate.audio.stamps import find_stamp

if TYPE_CHECKING:
    from seaduct.app.console.live import Live

_LOOK = 0.05  # s between looks at the file
_BLOCK = 0.25  # s read at a time
_OPENING = 256  # frames by which a file is known again
_PLACE = ".following"  # in the log: the start that was given to a file without one of its own


def _read(sound: SoundFile, first: int, count: int) -> Singles:
    samples = np.empty((count, sound.channels), np.float32)
    sound.read(first, samples)
    return samples


class GrowingFile:
    """Follows `path` from its first frame, but for what the log holds already.

    A file starts at `start`, or at the time in its name or metadata. With neither, its last frame
    is taken to be from when it was last written. Times that name no zone are in `zone`.
    """

    def __init__(self, path: Path, start: np.datetime64 | None, zone: str | None) -> None:
        self.path, self._start, self._zone = path, start, zone
        self._file: Path | None = None
        self._opening = 0
        self._timing = Stretch(moment(0), 1)
        self._frame = self._length = 0

    def run(self, live: "Live") -> None:
        """Follow the file until the console stops."""
        live.await_gps()
        while not live.stop.is_set():
            try:
                if not self._advance(live):
                    live.stop.wait(_LOOK)
            except (InputError, OSError) as error:
                live.lose_audio(reason(error))
                live.stop.wait(4 * _LOOK)

    def _files(self) -> list[Path]:
        """The present file and those after it."""
        files = audio_files(self.path)
        return files[files.index(self._file) if self._file in files else -1 :]

    def _advance(self, live: "Live") -> bool:
        """Pass on one block, if there is one."""
        for path in self._files():
            sound = open_sound(path, quiet=True)
            if sound.frames < _OPENING:
                continue
            opening = zlib.crc32(_read(sound, 0, _OPENING).tobytes())
            started_again = sound.frames < self._length - sound.rate
            if (path, opening) != (self._file, self._opening) or started_again:
                self._begin(live, sound, opening)
            self._length = sound.frames
            if (count := min(sound.frames - self._frame, round(_BLOCK * sound.rate))) > 0:
                floats = sound.bits > 24
                encoding: Encoding = (
                    "FLOAT" if floats else "PCM_24" if sound.bits > 16 else "PCM_16"
                )
                samples, at = _read(sound, self._frame, count), self._timing.time(self._frame)
                self._frame += count
                live.clock.hear_audio(float(seconds(self._timing.time(sound.frames))))
                live.hear(at, sound.rate, samples, encoding, wait=True)
                return True
        return False

    def _begin(self, live: "Live", sound: SoundFile, opening: int) -> None:
        """Find a new file's start, and the first of its frames that the log lacks."""
        follows = self._timing.time(self._frame) if self._file else None
        start = self._start if self._file is None else None
        if start is None and (stamp := find_stamp(sound, None, self._zone)):
            start, slack = stamp.time, stamp.resolution
        else:
            slack = TOLERANCE
        if start is None:
            start = self._undated(live, sound, opening)
        if follows is not None and seconds(start) - seconds(follows) < slack:
            start = follows
        self._file, self._opening, self._timing = sound.path, opening, Stretch(start, sound.rate)
        self._frame = round(max(live.logged - seconds(start), 0) * sound.rate)
        if self._frame > sound.frames + TOLERANCE * sound.rate:
            live.lose_audio(f"{sound.path.name} is dated before the end of this log")

    def _undated(self, live: "Live", sound: SoundFile, opening: int) -> np.datetime64:
        place, key = live.folder / _PLACE, f"{sound.path.name} {opening}"
        with suppress(OSError, ValueError, KeyError):
            return moment(json.loads(place.read_text())[key])
        written = min(sound.path.stat().st_mtime, time.time()) + live.clock.offset
        start = max(written - sound.frames / sound.rate, live.logged)
        if self._file and start - live.logged < TOLERANCE:
            start = live.logged
        with suppress(OSError):
            place.write_text(json.dumps({key: start}))
        return moment(start)
