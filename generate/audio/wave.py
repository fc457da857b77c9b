"""WAV and RF64 files of plain samples, also those whose header a recorder never finished.

libsndfile believes a stale length in the header, and shows neither `bext` nor `guan` chunks
through soundfile, so the chunks are walked here.
"""

import re
import struct
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Singles

MAX_CHUNKS = 1000
_METADATA = b"fmt ", b"ds64", b"LIST", b"bext", b"guan", b"harp"  # the chunks that are read
_MAX_METADATA = 2**22  # bytes of each
_PIECE = 65_536  # values converted at a time, so that they stay in the cache
_TRAILER = 512  # bytes after the samples that are taken for padding or a tag, not for sound
_NO_LENGTH = 0x7FFFFFFF, 0xFFFFFFFF  # what writers to a stream put for the size
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_TYPES = {(_PCM, 2): "<i2", (_PCM, 3): "<i4", (_PCM, 4): "<i4", (_FLOAT, 4): "<f4"}
_TYPES[_FLOAT, 8] = "<f8"
_USUAL_NAME, _ANY_NAME = re.compile(rb"[A-Za-z_][\w ]{3}"), re.compile(rb"[ -~]{4}")


@dataclass(frozen=True)
class Wave:
    """Where a file's samples lie, and its chunks of metadata by name.

    `stated` is the header's count of frames, and `frames` is the count that is there. `dtype` is
    None for an encoding that isn't plain, such as µ-law.
    """

    rate: int
    channels: int
    width: int
    bits: int
    dtype: str | None
    offset: int
    frames: int
    stated: int
    chunks: dict[bytes, bytes]

    def read(self, path: Path, first: int, into: Singles) -> None:
        """Fill `into` from frame `first`, with full scale as ±1."""
        assert self.dtype
        spare = int(self.width == 3)  # three bytes are read as the top of four
        with path.open("rb", buffering=0) as file, np.errstate(over="ignore", invalid="ignore"):
            for at in range(0, len(into), step := max(_PIECE // self.channels, 1)):
                part = into[at : at + step]
                raw = np.empty(part.size * self.width + spare, np.uint8)
                file.seek(self.offset + (first + at) * self.channels * self.width - spare)
                if file.readinto(raw.data) != raw.size:
                    raise InputError(f"{path} became shorter while it was read")
                values: NDArray[Any] = np.ndarray(part.size, self.dtype, raw, 0, self.width)
                if spare:
                    values = values.copy()  # quicker than masking them where they lie
                    values &= np.int32(-256)
                np.copyto(part, values.reshape(part.shape), "unsafe")
                if values.dtype.kind == "i":
                    part *= np.float32(2.0 ** (1 - 8 * values.itemsize))


def _head(file: BinaryIO, at: int) -> tuple[bytes, int]:
    file.seek(at)
    name, size = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
    return name, size


def _next_chunk(file: BinaryIO, end: int, length: int, *names: re.Pattern[bytes]) -> int | None:
    """Where the chunk after `end` starts, if one does. Some writers forget the pad byte."""
    for allowed, at in product(names, (end + end % 2, end)) if end < length else ():
        name, size = _head(file, at)
        if allowed.fullmatch(name) and (name in (b"data", b"LIST") or at + 8 + size <= length):
            return at
    return None


def read_wave(path: Path) -> Wave | None:
    """The layout of a WAV, RF64 or BW64 file, or None for any other kind of file."""
    length = path.stat().st_size
    chunks: dict[bytes, bytes] = {}
    offset = stated = present = 0
    with path.open("rb") as file:
        start = file.read(12)
        if start[:4] not in (b"RIFF", b"RF64", b"BW64") or start[8:] != b"WAVE":
            return None
        at: int | None = 12
        for _ in range(MAX_CHUNKS):
            if at is None:
                break
            name, size = _head(file, at)
            if name == b"data" and not offset:
                if start[:4] != b"RIFF" and size == 0xFFFFFFFF:
                    size = int.from_bytes(chunks.get(b"ds64", b"")[8:16], "little")
                offset, stated, present = at + 8, size, length - at - 8
                at = _next_chunk(file, offset + size, length, _USUAL_NAME)  # or it may be sound
                if at is not None or (size and 0 <= present - size <= _TRAILER):
                    present = size
                elif size in _NO_LENGTH:
                    stated = 0
            else:
                if name in _METADATA:
                    content = file.read(min(size, _MAX_METADATA))
                    chunks.setdefault(content[:4] if name == b"LIST" else name, content)
                at = _next_chunk(file, at + 8 + size, length, _USUAL_NAME, _ANY_NAME)
    form = chunks.get(b"fmt ", b"")
    if len(form) < 16 or not offset:
        raise InputError(f"{path} has a WAV header that is cut short or damaged")
    kind, channels, rate, _, frame, bits = struct.unpack("<HHIIHH", form[:16])
    if not (channels and rate and frame and bits):
        raise InputError(f"{path} has a damaged WAV header, with no channels, rate or sample size")
    width = frame // channels
    if kind == _EXTENSIBLE and len(form) >= 26:
        valid, _, kind = struct.unpack("<HIH", form[18:26])
        bits = valid or bits
    if kind in (_PCM, _FLOAT) and (frame % channels or bits > 8 * width):
        raise InputError(f"{path} has a damaged WAV header: its sample sizes disagree")
    dtype = _TYPES.get((kind, width))
    return Wave(
        rate, channels, width, bits, dtype, offset, present // frame, stated // frame, chunks
    )
