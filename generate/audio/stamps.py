"""When a sound file starts, as its metadata or its name say."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.audio.files import SoundFile
from seaduct.scenarios.readers.times import SECOND, to_time

log = logging.getLogger(__name__)

_AGREE = 2.0  # s within which two statements of a start are the same
_ISO = r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.(\d+))?(?:Z|[-+]\d\d:?\d\d)?)"
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d)/(\d\d)/(\d{4}) "
    r"\(UTC(?:([-+])(\d\d?)(?::(\d\d))?)?\)"
)
_TAIL = r"(?:\.(?P<fraction>\d{1,9})(?!\d))?(?P<zone>Z|_?UTC|\+[01]\d[034][05](?!\d))?"
_NAMES = [
    re.compile(pattern)
    for pattern in (
        # PAMGuard, which adds milliseconds
        r"^PAM.*(?P<Y>20\d\d)(?P<m>\d\d)(?P<d>\d\d)_(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)"
        r"_(?P<fraction>\d{3})$",
        r"(?<!\d)(?P<Y>(?:19|20)\d\d)[-_.]?(?P<m>\d\d)[-_.]?(?P<d>\d\d)[-_T $.]?"
        rf"(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)(?!\d){_TAIL}",
        # SoundTrap: the serial number, then the time with a year of two digits
        r"^\d+\.(?P<Y>\d\d)(?P<m>\d\d)(?P<d>\d\d)(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)$",
    )
]
_CODES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "b": "[A-Za-z]{3}", "%": "%"}
_CODES |= dict.fromkeys("ymdHMS", r"\d\d") | {"z": r"(?:Z|[-+]\d\d:?\d\d)"}


@dataclass(frozen=True)
class Stamp:
    """A start in UTC, the step (s) to which it was written, and whether it named its zone."""

    time: np.datetime64
    resolution: float
    zoned: bool


def _stamp(when: datetime, resolution: float, zone: str | None) -> Stamp:
    return Stamp(to_time(when, "a start", zone), resolution, when.tzinfo is not None)


def _iso(text: str, fraction: str | None, zone: str | None) -> Stamp:
    return _stamp(datetime.fromisoformat(text), 10.0 ** -min(len(fraction or ""), 6), zone)


def _broadcast(chunk: bytes, sound: SoundFile, zone: str | None) -> Stamp:
    """A `bext` chunk (EBU Tech 3285): a date, a time, and the first frame's count from midnight."""
    text = chunk[320:338].decode("latin-1")
    midnight = datetime(int(text[:4]), int(text[5:7]), int(text[8:10]))
    count = int.from_bytes(chunk[338:346], "little") / sound.rate
    if count and not text[10:].strip("\0 0:-."):
        return _stamp(midnight + timedelta(seconds=count), 1 / sound.rate, zone)
    clock = 3600 * int(text[10:12]) + 60 * int(text[13:15]) + int(text[16:18])
    if not count:
        return _stamp(midnight + timedelta(seconds=clock), 1, zone)
    late = (count - clock + 43_200) % 86_400 - 43_200
    if abs(late) > _AGREE:
        log.warning(
            f"{sound.path} was made at {text[10:]}, but its time reference, which is used, is "
            f"{timedelta(seconds=round(count))}. If that is wrong, give --start."
        )
    return _stamp(midnight + timedelta(seconds=clock + late), 1 / sound.rate, zone)


def _soundtrap(sound: SoundFile) -> str:
    """The start of the log that SoundTrap's software saves beside a file. The name is local."""
    beside = sound.path.with_suffix(".log.xml")
    if not beside.is_file():
        return ""
    with beside.open(encoding="latin-1") as file:
        return file.read(1_000_000)


def _in_metadata(sound: SoundFile, zone: str | None) -> Iterator[Stamp]:
    """The starts that the metadata state, the most trustworthy first."""
    chunks = sound.wave.chunks if sound.wave else {}
    if found := _AUDIOMOTH.search(sound.tags):
        clock, day, month, year, sign, hours, minutes = found.groups("")
        with suppress(ValueError):
            offset = f"{sign or '+'}{hours:0>2}:{minutes:0>2}"
            yield _iso(f"{year}-{month}-{day}T{clock}{offset}", None, zone)
    if found := re.search(rf"(?m)^Timestamp:\s*{_ISO}", chunks.get(b"guan", b"").decode("latin-1")):
        with suppress(ValueError):
            yield _iso(found[1], found[2], zone)
    if found := re.search(rf'SamplingStartTimeUTC="{_ISO}', _soundtrap(sound)):
        with suppress(ValueError):
            yield _iso(found[1].rstrip("Z") + "Z", found[2], zone)
    if b"bext" in chunks:
        with suppress(ValueError, OverflowError):
            yield _broadcast(chunks[b"bext"], sound, zone)
    if found := re.search(rf"(?m)^Date: {_ISO}", sound.tags):
        with suppress(ValueError):
            yield _iso(found[1], found[2], zone)


def _in_name(stem: str, zone: str | None) -> Stamp | None:
    for found in filter(None, (pattern.search(stem) for pattern in _NAMES)):
        part = found.groupdict("")
        fraction, stated = part.get("fraction", ""), re.sub("_?UTC", "Z", part.get("zone", ""))
        text = "{Y:0>4}-{m}-{d}T{H}:{M}:{S}".format(**part | {"Y": ("20" + part["Y"])[-4:]})
        with suppress(ValueError):
            return _iso(f"{text}.{fraction or 0}{stated}", fraction, zone)
    return None


def _by_pattern(sound: SoundFile, pattern: str, zone: str | None) -> Stamp:
    """The time in a name, where `pattern` has the codes of `strptime` and may match any part."""
    codes = re.findall("%(.?)", pattern)
    if unknown := set(codes) - set(_CODES):
        raise InputError(f"the pattern has %{min(unknown)}; it may have %{' %'.join(_CODES)}")
    if not (set(codes) & set("Yy") and set(codes) & set("dj")):
        raise InputError(f"the pattern {pattern!r} needs a year and a day, as in %Y%m%d_%H%M%S")
    pieces = re.split("(%.)", pattern)
    shape = "".join(_CODES[p[1]] if at % 2 else re.escape(p) for at, p in enumerate(pieces))
    for found in re.finditer(rf"(?<!\d){shape}(?!\d)", sound.path.name):
        with suppress(ValueError, re.error):
            return _stamp(datetime.strptime(found[0], pattern), 1e-3 if "f" in codes else 1, zone)
    raise InputError(f"the name {sound.path.name} has no time that fits the pattern {pattern!r}")


def find_stamp(
    sound: SoundFile, pattern: str | None, zone: str | None, relative: bool = False
) -> Stamp | None:
    """A file's start: by `pattern` if there is one, or else from its metadata and its name.

    Times that name no zone are in `zone`, or else in UTC. Where the metadata and the name
    disagree, one that names its zone wins; otherwise nothing says which is right. Where only
    the `relative` times of files are wanted, the name then serves.
    """
    if pattern is not None:
        return _by_pattern(sound, pattern, zone)
    inside, named = next(_in_metadata(sound, zone), None), _in_name(sound.path.stem, zone)
    if inside is None or named is None:
        return inside or named
    if abs((inside.time - named.time) / SECOND) <= _AGREE:
        return min(inside, named, key=lambda stamp: stamp.resolution)
    if inside.zoned != named.zoned:
        return inside if inside.zoned else named
    if relative:
        return named
    first, second = (np.datetime_as_string(stamp.time, "s") for stamp in (inside, named))
    raise InputError(
        f"{sound.path} starts at {first} by its metadata, but at {second} by its name; "
        "give --start, or --pattern to use the name"
    )
