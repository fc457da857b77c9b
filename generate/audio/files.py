"""One sound file: what it holds, and its samples."""

import bisect
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Singles
from seaduct.generate.audio.wave import Wave, read_wave
from seaduct.scenarios.readers.text import FilePath, existing, path_list

log = logging.getLogger(__name__)

SUFFIXES = ".wav", ".rf64", ".bwf", ".w64", ".flac", ".aif", ".aiff"
MAX_CHANNELS = 1024
MAX_RATE = 10_000_000
_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_MOST_FRAMES = 2**36  # all that a FLAC header can count


class UnreadableError(InputError):
    """Samples that the decoder can't make out."""


@dataclass(frozen=True)
class SoundFile:
    """A file of `frames` readable frames. `bits` is the size of its integers, or 32 for floats.

    `tags` is the text of its comment and date fields. With `first`, this stands for only the part
    of the file that starts at that frame.
    """

    path: Path
    rate: int
    channels: int
    frames: int
    bits: int
    tags: str
    wave: Wave | None
    first: int = 0

    def guano(self, field: str) -> str:
        """A field of the file's GUANO metadata, or an empty string."""
        text = (self.wave.chunks.get(b"guan", b"") if self.wave else b"").decode("latin-1")
        found = re.search(rf"(?m)^[ \t]*{field}[ \t]*:(.*)", text)
        return found[1].strip(" \t\r\0") if found else ""

    def read(self, first: int, into: Singles) -> None:
        """Fill `into`, of (frame, channel), from frame `first`. Full scale is ±1."""
        if self.wave and self.wave.dtype:
            return self.wave.read(self.path, self.first + first, into)
        if not _decode(self.path, self.first + first, into):
            raise UnreadableError(f"{self.path} is damaged near {first / self.rate:.0f} s")


def _decode(path: Path, first: int, into: Singles) -> bool:
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            file.seek(first)
            return len(file.read(out=into)) == len(into)
    except soundfile.SoundFileError:
        return False


def _decoded(path: Path, wave: Wave | None) -> tuple[SoundFile, int]:
    """A file that libsndfile decodes, and the frames that it claims."""
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            rate, channels, stated = file.samplerate, file.channels, file.frames
            bits, tags = _BITS.get(file.subtype, 32), f"{file.comment}\nDate: {file.date}"
    except (soundfile.SoundFileError, TypeError) as error:
        cause = getattr(error, "error_string", "It has no header.")
        raise InputError(f"{path} can't be read as WAV, RF64 or FLAC. {cause}") from None
    frames, probe = min(stated, _MOST_FRAMES), np.empty((1, channels), np.float32)
    if frames and not _decode(path, frames - 1, probe):
        frames = bisect.bisect(range(frames), False, key=lambda at: not _decode(path, at, probe))
    stated = stated if stated < _MOST_FRAMES else 0
    return SoundFile(path, rate, channels, frames, bits, tags, wave), stated


def _info_tags(wave: Wave) -> str:
    """The comment and the date in a WAV file's INFO list."""
    info = wave.chunks.get(b"INFO", b"").decode("latin-1")
    comment, date = (re.search(rf"(?s){name}.{{4}}([^\0]*)", info) for name in ("ICMT", "ICRD"))
    return f"{comment[1] if comment else ''}\nDate: {date[1] if date else ''}"


def _check_steady(sound: SoundFile) -> None:
    """Refuse a file whose frames aren't one sample's time apart."""
    if "AudioMoth" in sound.tags and re.search(r"_\d{6}T$", sound.path.stem):
        raise UnsupportedError(
            f"{sound.path} is a triggered recording, with its quiet parts cut out; expand it in "
            "the AudioMoth Configuration App"
        )
    if re.fullmatch(r"[2-9]|[1-9]\d+", factor := sound.guano("TE")):
        raise UnsupportedError(f"{sound.path} is slowed {factor} times; save it at its true rate")


def open_sound(path: FilePath, quiet: bool = False) -> SoundFile:
    """Read a file's header. One that is cut short or unfinished keeps the frames that it has."""
    path = existing(path)
    if not path.is_file():
        raise InputError(f"{path} is not a regular file")
    wave = read_wave(path)
    if wave and wave.dtype:
        tags, stated = _info_tags(wave), wave.stated
        sound = SoundFile(path, wave.rate, wave.channels, wave.frames, wave.bits, tags, wave)
    else:
        sound, stated = _decoded(path, wave)
    if sound.channels > MAX_CHANNELS or sound.rate > MAX_RATE:
        raise UnsupportedError(
            f"{path} has {sound.channels:,} channels at {sound.rate:,} Hz, and the limits are "
            f"{MAX_CHANNELS:,} and {MAX_RATE:,} Hz"
        )
    _check_steady(sound)
    there, claimed = (f"{frames / sound.rate:,.2f} s" for frames in (sound.frames, stated))
    if sound.frames < stated and not quiet:
        log.warning(f"{path} is truncated: its header says {claimed}. Keeping the first {there}.")
    elif sound.frames > stated and not quiet:
        log.warning(f"{path} has an unfinished header, which says {claimed}. Keeping all {there}.")
    return sound


def _natural(path: Path) -> list[tuple[int, str]]:
    """A key that puts part_9 before part_10."""
    return [(int(digits or 0), text) for digits, text in re.findall(r"(\d*)(\D*)", path.name)]


def audio_files(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """These files in their order, with each folder replaced by its sound files in order of name."""
    found = []
    for path in path_list(paths):
        if not path.is_dir():
            found.append(path)
            continue
        inside = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES]
        if not (inside := [file for file in inside if not file.name.startswith(".")]):
            raise InputError(f"{path} holds no WAV, RF64 or FLAC files")
        found += sorted(inside, key=_natural)
    if not found:
        raise InputError("no recording was given")
    return found
