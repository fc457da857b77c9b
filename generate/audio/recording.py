"""A recording: any number of sound files on one clock, read in blocks."""

import bisect
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Singles
from seaduct.generate.audio.files import SoundFile, UnreadableError, audio_files, open_sound
from seaduct.generate.audio.harp import harp_runs, is_harp
from seaduct.generate.audio.stamps import Stamp, find_stamp
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import SECOND, TimeLike, to_time, to_zone

log = logging.getLogger(__name__)

EPOCH = np.datetime64(0, "ns")
_SLACK = 2.0  # s by which a recorder's files may seem to overlap, as their times are rounded
_DRIFT = 3e-4  # and this share of their length: a SoundTrap's two clocks have parted by 1.3e-4


@dataclass
class Stretch:
    """Sound without a break: `frames` frames from the time `start`.

    `files[i]` has its first frame at the frame `firsts[i]` of the stretch.
    """

    start: np.datetime64
    rate: int
    frames: int = 0
    files: list[SoundFile] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)

    def time(self, frame: int) -> np.datetime64:
        """When a frame was sampled."""
        return self.start + np.timedelta64(int(frame) * 10**9 // self.rate, "ns")

    def append(self, sound: SoundFile, skip: int = 0) -> None:
        """Carry on with a file, less its first `skip` frames."""
        self.files.append(sound)
        self.firsts.append(self.frames - skip)
        self.frames += sound.frames - skip

    def read(self, first: int, count: int, into: Singles | None = None) -> Singles:
        """`count` frames from the frame `first`, as (frame, channel) with full scale ±1."""
        samples = np.empty((count, self.files[0].channels), np.float32) if into is None else into
        index, done = bisect.bisect(self.firsts, first) - 1, 0
        while done < count:
            sound, at = self.files[index], first + done - self.firsts[index]
            part = samples[done : done + sound.frames - at]
            sound.read(at, part)
            index, done = index + 1, done + len(part)
        return samples


def _check_alike(sounds: list[SoundFile]) -> None:
    for sound in sounds:
        if (sound.rate, sound.channels) != (sounds[0].rate, sounds[0].channels):
            told = [
                f"{s.path} has {s.channels} channels at {s.rate} Hz" for s in (sounds[0], sound)
            ]
            raise InputError(f"{', but '.join(told)}; one recording's files must be alike")


def _opened(paths: FilePath | Iterable[FilePath]) -> list[SoundFile]:
    """The files that hold sound, which must be alike."""
    sounds, files = [], audio_files(paths)
    for path in files:
        try:
            sound = open_sound(path)
            if not sound.frames:
                raise InputError(f"{path} holds no samples")
        except InputError as error:
            # A recorder that loses power leaves a last file with nothing in it.
            if len(files) == 1 or not path.is_file() or path.stat().st_size > 4096:
                raise
            if path.suffix.lower() not in {file.suffix.lower() for file in files if file != path}:
                raise
            log.warning(f"{error}, so it is left out.")
        else:
            sounds.append(sound)
    if not sounds:
        raise InputError(f"none of the {len(files)} files holds any samples")
    _check_alike(sounds)
    if len({sound.path.resolve() for sound in sounds}) < len(sounds):
        raise InputError("a file of the recording is given twice")
    return sounds


def _stretches(stamped: list[tuple[Stamp, SoundFile]]) -> list[Stretch]:
    """Join each file to the one before, if its stamp allows that it starts where that ends."""
    stretches: list[Stretch] = []
    before: tuple[Stamp, SoundFile] | None = None
    for stamp, sound in sorted(stamped, key=lambda pair: int(pair[0].time.astype(np.int64))):
        start, skip = stamp.time, 0
        if before:
            last, length = stretches[-1], before[1].frames / sound.rate
            overlap = length - (stamp.time - before[0].time) / SECOND
            if overlap > min(_SLACK + _DRIFT * length, length / 2):
                raise InputError(
                    f"{before[1].path} and {sound.path} overlap by {overlap:,.1f} s; give the "
                    "files of one recorder, each with all of its channels"
                )
            gap = (stamp.time - last.time(last.frames)) / SECOND
            if abs(gap) < max(stamp.resolution, before[0].resolution, 1.5 / sound.rate):
                last.append(sound)
                before = stamp, sound
                continue
            skip = max(int(np.ceil(-gap * sound.rate)) + 1, 0)  # so that time never goes back
            start = Stretch(start, sound.rate).time(skip)
        if skip < sound.frames:
            stretches.append(Stretch(start, sound.rate))
            stretches[-1].append(sound, skip)
            before = stamp, sound
    return stretches


def _stamped(
    sounds: list[SoundFile], pattern: str | None, zone: str | None, relative: bool
) -> list[tuple[Stamp, SoundFile]]:
    """Every run of sound with its start; or none, if no file has one or none is needed."""
    if all(map(is_harp, sounds)):
        runs = [run for sound in sounds for run in harp_runs(sound, zone)]
        _check_alike([run for _, run in runs])
        return runs
    if relative and len(sounds) == 1:
        return []
    stamps = [find_stamp(sound, pattern, zone, relative) for sound in sounds]
    stamped = [(stamp, sound) for stamp, sound in zip(stamps, sounds, strict=True) if stamp]
    if stamped and None in stamps:
        raise InputError(
            f"{sounds[stamps.index(None)].path} has no start time in its name or metadata, "
            f"though {stamped[0][1].path} has; rename it to match"
        )
    return stamped


class Recording:
    """The WAV, RF64 or FLAC files of one recorder. A folder stands for its sound files.

    Each file's start comes from its metadata or its name, which `pattern` may describe with the
    codes of `strptime`. `start` sets the time of the first frame, and later files keep their
    distance from it. Files with no times follow each other without a break. Times that name no
    zone are in `zone`, such as "+09:00" or "Asia/Seoul", or else in UTC.

    `dated` is False where nothing gave a start, and times then count from 1970-01-01. `stretches`
    are the parts between gaps. No file is held open, so a recording can be sent to a worker.
    """

    def __init__(
        self,
        paths: FilePath | Iterable[FilePath],
        start: TimeLike | None = None,
        pattern: str | None = None,
        zone: str | None = None,
    ) -> None:
        to_zone(zone)
        given = None if start is None else to_time(start, "start", zone)
        sounds = _opened(paths)
        stamped = _stamped(sounds, pattern, zone, given is not None)
        first = stamped[0][1] if stamped else sounds[0]  # a HARP's runs have the true rate
        self.rate, self.channels = first.rate, first.channels
        self.dated = bool(stamped) or given is not None
        if stamped:
            self.stretches = _stretches(stamped)
        else:
            self.stretches = [Stretch(EPOCH, self.rate)]
            for sound in sounds:
                self.stretches[0].append(sound)
            if len(sounds) > 1:
                log.warning(
                    f"The {len(sounds)} files carry no times, so they are joined end to end. "
                    "If their names hold times, describe those with --pattern."
                )
        if given is not None:
            shift = given - self.start
            for stretch in self.stretches:
                stretch.start += shift
        self.files = [sound for stretch in self.stretches for sound in stretch.files]
        self.paths = list(dict.fromkeys(sound.path for sound in self.files))

    @property
    def start(self) -> np.datetime64:
        """The time of the first frame."""
        return self.stretches[0].start

    @property
    def end(self) -> np.datetime64:
        """The time just after the last frame."""
        return self.stretches[-1].time(self.stretches[-1].frames)

    @property
    def duration(self) -> float:
        """The seconds of sound, not counting gaps."""
        return sum(stretch.frames for stretch in self.stretches) / self.rate

    def blocks(
        self, frames: int, start: TimeLike | None = None, stop: TimeLike | None = None
    ) -> Iterator[tuple[np.datetime64, Singles]]:
        """Each block's time and its float32 samples as (frame, channel), from `start` to `stop`.

        A block has `frames` frames, or fewer before a gap or the end. A gap is a jump in time,
        and so is a block that is too damaged to decode.
        """
        if frames < 1:
            raise InputError(f"a block needs at least 1 frame, not {frames}")
        span = (
            self.start if start is None else to_time(start, "start"),
            self.end + SECOND if stop is None else to_time(stop, "stop"),
        )
        for stretch in self.stretches:
            ends = (round((time - stretch.start) / SECOND * self.rate) for time in span)
            first, last = (min(max(end, 0), stretch.frames) for end in ends)
            for at in range(first, last, frames):
                try:
                    yield stretch.time(at), stretch.read(at, min(frames, last - at))
                except UnreadableError as error:
                    log.warning(f"{error}; that block is left out.")
