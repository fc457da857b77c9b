"""The XWAV files of Scripps's HARP recorders, which hold many runs of sound, each with its time."""

import struct
from dataclasses import replace
from datetime import datetime, timedelta

from seaduct.acoustics import InputError
from seaduct.generate.audio.files import MAX_RATE, SoundFile
from seaduct.generate.audio.stamps import Stamp, to_stamp

_HEAD = struct.Struct("<B35xH18x")  # the chunk's version, and its count of runs
_RUN = struct.Struct("<6BHII4xI8x")  # a time to the millisecond, first byte, bytes, sample rate
_RESOLUTION = 0.002  # s; two times that were each cut to a millisecond may be this far apart


def is_harp(sound: SoundFile) -> bool:
    """Whether the file has a HARP's table of runs."""
    return bool(sound.wave and b"harp" in sound.wave.chunks)


def harp_runs(sound: SoundFile, zone: str | None) -> list[tuple[Stamp, SoundFile]]:
    """Each run that is in the file, with its start and its true rate, unlike the WAV's."""
    assert sound.wave
    table, frame = sound.wave.chunks[b"harp"], sound.wave.width * sound.channels
    runs = []
    try:
        version, count = _HEAD.unpack_from(table)
        extra = 4 * sound.channels * (version == 2)  # a number for each channel, after each part
        for index in range(count):
            at = _HEAD.size + extra + index * (_RUN.size + extra)
            year, month, day, hour, minute, second, ticks, byte, size, rate = _RUN.unpack_from(
                table, at
            )
            start = datetime(2000 + year, month, day, hour, minute)
            start += timedelta(seconds=second, milliseconds=ticks)
            first, stray = divmod(byte - sound.wave.offset, frame)
            if first < 0 or stray or not 0 < rate <= MAX_RATE:
                raise ValueError(index)
            if (frames := min(size // frame, sound.frames - first)) > 0:
                run = replace(sound, rate=rate, first=first, frames=frames)
                runs.append((to_stamp(start, _RESOLUTION, zone), run))
    except (struct.error, ValueError):
        runs = []
    if len({run.rate for _, run in runs}) != 1:
        raise InputError(f"{sound.path} has a damaged table of HARP times, or changes its rate")
    return runs
