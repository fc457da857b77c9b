"""Text and WAV files that grow as a recording goes on, so that a crash loses nothing.

Every write goes straight to the operating system, and a WAV file's header is brought up to date
after each, so a file is whole at any moment. A write that fails, as on a full disk, raises
OSError and leaves no half frame or half line; later writes may succeed again.
"""

import os
import re
import struct
import time as clock
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.errors import InputError

Encoding = Literal["PCM_16", "PCM_24", "FLOAT"]

_WIDTH = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_FILE_BYTES = 2**31 - 2**10
_SYNC_SECONDS = 0.5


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

    A new file starts after `seconds`, before 2 GB, and wherever the time jumps.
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
