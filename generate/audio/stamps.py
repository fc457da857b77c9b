"""When a sound file starts, as its metadata or its name say."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.audio.files import SoundFile
from seaduct.scenarios.readers.times import SECOND, to_time, to_zone

log = logging.getLogger(__name__)

_AGREE = 2.0  # s within which two statements of a start are the same
_OFFSET = r"[-+]\d\d?(?::?\d\d)?"
_ISO = (
    r"(?P<time>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:[.,](?P<fraction>\d+))?"
    rf" ?(?P<zone>UTC(?:{_OFFSET})?|Z|{_OFFSET})?"
)
_AUDIOMOTH = re.compile(
    rf"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d)/(\d\d)/(\d{{4}}) \((UTC(?:{_OFFSET})?)\)"
)
# SoundTrap's software wrote dates as its computer did, until it took up ISO 8601 in 2018.
_SOUNDTRAP_DATES = [
    f"{date} {clock}"
    for date in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d")
    for clock in ("%H:%M:%S", "%I:%M:%S %p")
]
_MAX_LOG = 10_000_000  # characters; the times come last
_FARTHEST_ZONE = 14 * 3600 + _AGREE  # s
_TAIL = (
    r"(?:\.(?P<fraction>\d{1,9})(?!\d)|_(?P<count>\d{3})$)?"
    # A bare -0700 could be a count, so it is a zone only after a time that is written as ISO 8601.
    rf"(?P<zone>[_ ]?UTC(?:{_OFFSET}(?!\d))?|Z|\+[01]\d:?[034][05](?!\d)"
    r"|(?<=T\d{6})-(?:0[1-9]|1[0-2]):?[03]0(?!\d))?"
)
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<Y>(?:19|20)\d\d)[-_.]?(?P<m>\d\d)[-_.]?(?P<d>\d\d)[-_T $.]?"
        rf"(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)(?!\d){_TAIL}",
        # SoundTrap: the serial number, then the time with a year of two digits
        r"^\d+\.(?P<Y>\d\d)(?P<m>\d\d)(?P<d>\d\d)(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)(?:$|\.)",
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


def to_stamp(when: datetime, resolution: float, zone: str | None) -> Stamp:
    """The stamp of a time, which is in `zone` if it names none."""
    return Stamp(to_time(when, "a start", zone), resolution, when.tzinfo is not None)


def _iso(time: str, fraction: str | None, stated: str | None, zone: str | None) -> Stamp:
    """The stamp of an ISO 8601 time, the digits of its second's fraction, and its `stated` zone."""
    when = datetime.fromisoformat(f"{time}.{fraction or 0}")
    when = when.replace(tzinfo=to_zone(stated) if stated else None)
    return to_stamp(when, 10.0 ** -min(len(fraction or ""), 6), zone)


def _broadcast(chunk: bytes, sound: SoundFile, zone: str | None) -> Stamp:
    """A `bext` chunk (EBU Tech 3285): a date, a time, and the first frame's count from midnight."""
    text = chunk[320:338].decode("latin-1")
    midnight = datetime(int(text[:4]), int(text[5:7]), int(text[8:10]))
    count = int.from_bytes(chunk[338:346], "little") / sound.rate
    if count and not text[10:].strip("\0 0:-."):
        return to_stamp(midnight + timedelta(seconds=count), 1 / sound.rate, zone)
    clock = 3600 * int(text[10:12]) + 60 * int(text[13:15]) + int(text[16:18])
    if not count:
        return to_stamp(midnight + timedelta(seconds=clock), 1, zone)
    late = (count - clock + 43_200) % 86_400 - 43_200
    if abs(late) > _AGREE:
        log.warning(
            f"{sound.path} was made at {text[10:]}, but its time reference, which is used, is "
            f"{timedelta(seconds=round(count))}. If that is wrong, give --start."
        )
    return to_stamp(midnight + timedelta(seconds=clock + late), 1 / sound.rate, zone)


def _soundtrap(sound: SoundFile, zone: str | None) -> Stamp | None:
    """The UTC start in the log that SoundTrap's software saves beside a file.

    The name may be in any zone, and settles the order of a date that isn't ISO 8601. The samples'
    clock drifts from this one, so the stamp is held to a second whatever its digits. PAMGuard's
    unpacker puts its computer's time there instead, followed by the zone's letters.
    """
    beside = sound.path.with_suffix(".log.xml")
    if not beside.is_file():
        return None
    with beside.open(encoding="latin-1") as file:
        text = file.read(_MAX_LOG)
    if not (stated := re.search(r'SamplingStartTimeUTC="([^"]{1,40})"', text)):
        return None
    part = re.search(r'SamplingStartTimeSubS="(\d{1,6}) ?us', text)
    late = timedelta(microseconds=int(part[1]) if part else 0)
    if found := re.fullmatch(rf"{_ISO}(?P<letters>[A-Z]{{2,5}})?", stated[1].replace("GMT", "UTC")):
        if found["letters"] and zone is None:
            raise InputError(
                f"{beside} has its start in {found['letters']}, and not in UTC; give that zone "
                "with --zone, as +09:00 or Asia/Seoul"
            )
        own = None if found["letters"] else to_zone(found["zone"])
        with suppress(ValueError):
            when = datetime.fromisoformat(found["time"]).replace(tzinfo=own)
            return to_stamp(when + late, 1, zone)
    named = _in_name(sound.path.stem, None)
    for form in _SOUNDTRAP_DATES:
        with suppress(ValueError):
            stamp = to_stamp(datetime.strptime(stated[1] + "Z", form + "%z") + late, 1, None)
            if named and abs((stamp.time - named.time) / SECOND) <= _FARTHEST_ZONE:
                return stamp
    raise InputError(f"{beside} has the start {stated[1]!r}, which is unclear; give --pattern")


def _in_metadata(sound: SoundFile, zone: str | None) -> Iterator[Stamp]:
    """The starts that the metadata state, the most trustworthy first."""
    if found := _AUDIOMOTH.search(sound.tags):
        clock, day, month, year, stated = found.groups()
        with suppress(ValueError):
            yield _iso(f"{year}-{month}-{day}T{clock}", None, stated, zone)
    if found := re.match(_ISO, sound.guano("Timestamp")):
        with suppress(ValueError):
            yield _iso(found["time"], found["fraction"], found["zone"], zone)
    if stamp := _soundtrap(sound, zone):
        yield stamp
    if sound.wave and b"bext" in sound.wave.chunks:
        with suppress(ValueError, OverflowError):
            yield _broadcast(sound.wave.chunks[b"bext"], sound, zone)
    if found := re.search(rf"(?m)^Date: {_ISO}", sound.tags):
        with suppress(ValueError):
            yield _iso(found["time"], found["fraction"], found["zone"], zone)


def _in_name(stem: str, zone: str | None) -> Stamp | None:
    """The start in a name.

    PAMGuard ends a name with milliseconds. Without its usual prefix those three digits could
    count files, so they are used, but the stamp is held to a second.
    """
    for found in filter(None, (pattern.search(stem) for pattern in _NAMES)):
        part = found.groupdict("")
        text = "{Y:0>4}-{m}-{d}T{H}:{M}:{S}".format(**part | {"Y": ("20" + part["Y"])[-4:]})
        count, stated = part.get("count"), part.get("zone", "").strip("_ ")
        with suppress(ValueError):
            stamp = _iso(text, part.get("fraction") or count, stated, zone)
            return replace(stamp, resolution=1) if count and not stem.startswith("PAM") else stamp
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
            return to_stamp(datetime.strptime(found[0], pattern), 1e-3 if "f" in codes else 1, zone)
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
    zone = zone or ("UTC" if relative else None)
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
