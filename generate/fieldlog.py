"""The log folder: audio, GPS, AIS and hydrophone depths, written so that a crash loses nothing.

Every write goes straight to the operating system, and a WAV file's header is brought up to date
after each, so the folder is whole at any moment. A write that fails, as on a full disk, raises
OSError and leaves no half frame or half line; later writes may succeed again.
"""

import json
import os
import re
import struct
import time as clock
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers import replacing
from seaduct.scenarios.readers.text import FilePath

FORMAT_VERSION = 1
MANIFEST, GPS, DEPTHS, AIS = "log.json", "gps.nmea", "depths.csv", "ais.nmea"
PAIR = "pair"

Kind = Literal["pair", "array"]
Encoding = Literal["PCM_16", "PCM_24", "FLOAT"]

_WIDTH = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_FILE_SECONDS = 600
_FILE_BYTES = 2**31 - 2**10
_SYNC_SECONDS = 0.5
_LOCK = ".lock"
_STAMPED = re.compile(r"(.+)_\d{8}T\d{6}\.\d{6}Z")


def audio_stem(name: str) -> str:
    """What a recorder's files start with: its name, without what a file's name can't hold."""
    return re.sub(r"[^\w.-]", "-", name).lstrip(".") or "-"


def quantized(samples: ArrayLike, encoding: Encoding) -> NDArray[np.float32]:
    """Samples as they will read back. Full scale is ±1, and only FLOAT holds more."""
    values = np.asarray(samples, dtype=np.float32)
    if encoding == "FLOAT":
        return values
    scale = np.float32(2 ** (8 * _WIDTH[encoding] - 1))
    return np.asarray(np.rint(values * scale).clip(-scale, scale - 1) / scale)


def _encoded(samples: NDArray[Any], encoding: Encoding) -> bytes:
    values, width = quantized(samples, encoding), _WIDTH[encoding]
    if encoding == "FLOAT":
        return values.astype("<f4").tobytes()
    whole = np.ascontiguousarray(values * 2 ** (8 * width - 1), dtype="<i4")
    return whole.view(np.uint8).reshape(-1, 4)[:, :width].tobytes()


class _File:
    """A file that grows by whole pieces or not at all."""

    def __init__(self, path: Path, sync: bool) -> None:
        path.touch()
        self._file = path.open("r+b", buffering=0)
        self.size = self._file.seek(0, os.SEEK_END)
        self._sync, self._synced = sync, 0.0

    def last_byte(self) -> bytes:
        self._file.seek(max(self.size - 1, 0))
        return self._file.read(1)

    def append(self, data: bytes, header: bytes = b"") -> None:
        """Add `data` at the end, and then put `header` over the start."""
        try:
            self._file.seek(self.size)
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
            self._file.seek(0)
            self._file.write(header)
        except OSError:
            with suppress(OSError):
                self._file.truncate(self.size)
            raise
        self.size += len(data)
        if self._sync and clock.monotonic() - self._synced > _SYNC_SECONDS:
            self._synced = clock.monotonic()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


class TextWriter:
    """Lines added to the end of a file, which is made at the first of them."""

    def __init__(self, path: Path, sync: bool, heading: str = "", ending: str = "\r\n") -> None:
        self.path = path
        self._sync, self._heading, self._ending = sync, heading, ending
        self._file: _File | None = None

    def write(self, lines: str | Iterable[str]) -> None:
        """Add one line or several, with or without their line ends."""
        rows = [lines] if isinstance(lines, str) else list(lines)
        file = self._file = self._file or _File(self.path, self._sync)
        if not file.size and self._heading:
            rows.insert(0, self._heading)
        elif file.size and file.last_byte() != b"\n":  # a power cut ended it in mid-line
            rows.insert(0, "")
        file.append("".join(row.rstrip("\r\n") + self._ending for row in rows).encode())

    def close(self) -> None:
        """Close the file."""
        if self._file:
            self._file.close()
        self._file = None


class DepthWriter:
    """Rows of `time, depth_1, depth_2`, to the millisecond and the millimetre."""

    def __init__(self, path: Path, sync: bool) -> None:
        self._text = TextWriter(path, sync, "time,depth_1,depth_2", "\n")

    def write(self, time: ArrayLike, depth_1: ArrayLike, depth_2: ArrayLike) -> None:
        """Add one row, or arrays of them. NaN is a sensor that gave nothing."""
        times = np.datetime_as_string(np.array(time, "datetime64[ms]", ndmin=1), timezone="UTC")
        rows = zip(times, np.atleast_1d(depth_1), np.atleast_1d(depth_2), strict=True)
        self._text.write(f"{at},{one:.3f},{two:.3f}".replace("nan", "") for at, one, two in rows)

    def close(self) -> None:
        """Close the file."""
        self._text.close()


class AudioWriter:
    """One recorder's WAV files, each named by its start.

    A new file starts after `file_seconds`, before 2 GB, and wherever the time jumps.
    """

    def __init__(
        self, prefix: Path, rate: int, channels: int, encoding: Encoding, seconds: int, sync: bool
    ) -> None:
        self.rate, self.channels, self.encoding = rate, channels, encoding
        self._prefix, self._sync = prefix, sync
        self._frame = channels * _WIDTH[encoding]
        self._limit = rate * max(min(seconds, _FILE_BYTES // (rate * self._frame)), 1)
        self._file: _File | None = None
        self._start = self._frames = 0

    def write(self, time: np.datetime64, samples: ArrayLike) -> None:
        """Add `samples[frames, channels]`, with full scale ±1, whose first is at `time` (UTC)."""
        rest = np.asarray(samples)
        if rest.ndim != 2 or rest.shape[1] != self.channels:
            raise InputError(f"the audio must have {self.channels} channels, not {rest.shape[1:]}")
        at = int(np.asarray(time, "datetime64[ns]").astype(np.int64))
        if abs(at - self._end()) > max(0.5e9 / self.rate, 1000):
            self.close()
        while len(rest):
            if self._file is None:
                self._begin(at, rest[: self._limit])
                count = self._frames
            else:
                count = min(len(rest), self._limit - self._frames)
                data = _encoded(rest[:count], self.encoding)
                self._file.append(data, self._header(self._frames + count))
                self._frames += count
            rest, at = rest[count:], self._end()
            if self._frames == self._limit:
                self.close()

    def _end(self) -> int:
        return self._start + self._frames * 10**9 // self.rate

    def _begin(self, at: int, samples: NDArray[Any]) -> None:
        """Start a file. It gets its name only once it holds audio, so no empty one is left."""
        stamp = re.sub("[-:]", "", str(np.datetime64((at + 500) // 1000, "us")))
        path = self._prefix.with_name(f"{self._prefix.name}_{stamp}Z.wav")
        if path.exists():
            raise InputError(f"{path} exists already, and a log is never overwritten")
        draft = path.with_name(f".{self._prefix.name}.part")
        try:
            draft.write_bytes(self._header(len(samples)) + _encoded(samples, self.encoding))
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        self._file, self._start, self._frames = _File(path, self._sync), at, len(samples)

    def _header(self, frames: int) -> bytes:
        size, tag = frames * self._frame, 3 if self.encoding == "FLOAT" else 1
        layout = tag, self.channels, self.rate, self.rate * self._frame, self._frame
        bits = 8 * _WIDTH[self.encoding]
        return _HEADER.pack(b"RIFF", 36 + size, b"WAVEfmt ", 16, *layout, bits, b"data", size)

    def close(self) -> None:
        """End the present file. Another write starts a new one."""
        if self._file:
            self._file.close()
        self._file = None


class LogWriter:
    """A log folder, open for writing by one program at a time.

    The folder must be new or empty, or with `resume` a log of the same `kind`, which is carried
    on. `details` go into a new log's manifest. `sync` also forces writes onto the disk twice a
    second, against a power cut. `gps` and `ais` take NMEA sentences, and `depths` takes rows.
    """

    def __init__(
        self,
        folder: FilePath,
        kind: Kind,
        details: Mapping[str, Any] | None = None,
        *,
        resume: bool = False,
        sync: bool = False,
    ) -> None:
        from filelock import FileLock, Timeout

        self.folder, self._sync = Path(folder), sync
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{folder} is a file; name a folder for the log")
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.folder / MANIFEST
        if resume and manifest.exists():
            if (found := _manifest(self.folder)["kind"]) != kind:
                raise InputError(f"{folder} is a log of kind {found}, not {kind}; name another")
        elif any(not path.name.startswith(".") for path in self.folder.iterdir()):
            raise InputError(f"{folder} holds other files; name a new or empty folder for the log")
        self._lock = FileLock(self.folder / _LOCK, blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another program is recording to {folder}") from None
        if not manifest.exists():
            content = {"format_version": FORMAT_VERSION, "kind": kind, **(details or {})}
            with replacing(manifest) as draft:
                draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
        self.gps = TextWriter(self.folder / GPS, sync)
        self.ais = TextWriter(self.folder / AIS, sync)
        self.depths = DepthWriter(self.folder / DEPTHS, sync)
        self._audio: list[AudioWriter] = []

    def audio(
        self,
        name: str,
        rate: int,
        channels: int,
        encoding: Encoding = "PCM_24",
        file_seconds: int = _FILE_SECONDS,
    ) -> AudioWriter:
        """A writer for the recorder `name`, which is "pair" or a mooring, at `rate` (Hz)."""
        prefix = self.folder / audio_stem(name)
        self._audio.append(AudioWriter(prefix, rate, channels, encoding, file_seconds, self._sync))
        return self._audio[-1]

    def close(self) -> None:
        """Close every file, and free the folder."""
        writers: list[TextWriter | DepthWriter | AudioWriter] = [*self._audio, self.depths]
        for writer in (*writers, self.gps, self.ais):
            writer.close()
        self._lock.release()
        with suppress(OSError):
            (self.folder / _LOCK).unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


@dataclass(frozen=True)
class Log:
    """What a folder holds. `manifest` is empty if it has no log.json.

    `audio` has each recorder's files in order, by `audio_stem` of its name; those with other
    names are under "". `gps`, `depths` and `ais` are None where there is no such file.
    """

    folder: Path
    manifest: dict[str, Any]
    audio: dict[str, list[Path]]
    gps: Path | None
    depths: Path | None
    ais: Path | None


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        content = dict(json.loads(path.read_bytes()))
        version, _ = int(content["format_version"]), content["kind"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged; the folder can be read without it") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} is a log of version {version}, which needs a newer Seaduct")
    return content


def open_log(folder: FilePath) -> Log:
    """Find the files of a log, or of any folder that holds audio with a track and a depth log.

    A link that leads out of the folder is refused.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))

    def named(pattern: str) -> list[Path]:
        found = [path for path in files if re.fullmatch(pattern, path.name, re.IGNORECASE)]
        for path in found:
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{path} is a link that leads out of {folder}; copy the file in")
        return found

    def one(name: str, pattern: str) -> Path | None:
        found = named(re.escape(name)) or named(pattern)
        if len(found) > 1:
            names = ", ".join(path.name for path in found[:4])
            raise InputError(f"{folder} has several files that may be its {name}: {names}")
        return found[0] if found else None

    audio: dict[str, list[Path]] = {}
    for path in named(r".*\.(wav|flac|rf64)"):
        stamped = _STAMPED.fullmatch(path.stem)
        audio.setdefault(stamped[1] if stamped else "", []).append(path)
    return Log(
        folder,
        _manifest(folder) if named(re.escape(MANIFEST)) else {},
        audio,
        one(GPS, r"(?!ais|depth).*\.(nmea|gpx)|(.*[-_ ])?(gps|track).*\.(csv|txt|log)"),
        one(DEPTHS, r".*depth.*\.(csv|txt|tsv)"),
        one(AIS, r"ais.*\.(nmea|csv|txt|log)|.*\.aivdm"),
    )
