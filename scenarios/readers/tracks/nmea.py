"""Fixes from NMEA 0183 sentences: GGA, GNS, GLL and RMC, dated by RMC and ZDA."""

import datetime
import re
from functools import lru_cache, reduce
from operator import xor
from typing import NamedTuple

import numpy as np

from seaduct.scenarios.readers.times import TimeLike, to_time

DAY = 86_400 * 10**9
"""In nanoseconds, as are all times here."""
BACKWARD = DAY // 24
"""A clock that goes back by more than this has gone on into the next day."""
SILENCE = 60 * 10**9
"""After so long without a sentence, whole days may have passed."""
MAX_LINE = 1000

_SENTENCE = re.compile(r"\$([A-OQ-Z][A-Z](GGA|GNS|GLL|RMC|ZDA),[^$!*]*)(\*[0-9A-Fa-f]{0,2})?")
_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)((?:[0-5]\d|60)(?:\.\d*)?)", re.ASCII)
_POSITION = re.compile(
    r"(\d\d?)([0-5]\d(?:\.\d*)?),([NS]),(\d{1,3})([0-5]\d(?:\.\d*)?),([EW])", re.ASCII
)
# The fields of the time, the latitude, the status and the mode, counting the address as 0.
_FIELDS = {"GGA": (1, 2, 6, 6), "GNS": (1, 2, 6, 6), "GLL": (5, 1, 6, 7), "RMC": (1, 3, 2, 12)}


class Fix(NamedTuple):
    """A position in degrees at a UTC time."""

    time: np.datetime64
    latitude: float
    longitude: float


class Sentence(NamedTuple):
    """What one sentence says: the time of day, and perhaps its day's midnight and a position."""

    clock: int
    midnight: int | None
    position: tuple[float, float] | None


def checksum(body: str) -> int:
    """The checksum of the characters between a sentence's `$` or `!` and its `*`."""
    return reduce(xor, body.encode(errors="replace"), 0)


@lru_cache(maxsize=16)
def _midnight(day: str, month: str, year: str) -> int | None:
    if not (day and month and year):
        return None
    if len(year) == 2:
        year = ("19" if year >= "80" else "20") + year  # GPS time starts in 1980
    if not 1980 <= int(year) < 2200 or len(day + month) > 4:
        raise ValueError(year)
    return (datetime.date(int(year), int(month), int(day)) - datetime.date(1970, 1, 1)).days * DAY


def _position(fields: list[str]) -> tuple[float, float]:
    if not (match := _POSITION.fullmatch(",".join(fields))):
        raise ValueError(fields)
    north, east = int(match[1]) + float(match[2]) / 60, int(match[4]) + float(match[5]) / 60
    if north > 90 or east > 180:
        raise ValueError(fields)
    return north if match[3] == "N" else -north, east if match[6] == "E" else -east


def parse_sentence(line: str) -> Sentence | None:
    """The sentence in a line, which may have a logger's text around it.

    None for other kinds of sentence, and for those of a receiver without a fix, whose clock can't
    be trusted either. Raises ValueError for one that is garbled.
    """
    if not (match := _SENTENCE.search(line, 0, MAX_LINE)):
        return None
    body, kind, stated = match.groups()
    if stated and int(stated[1:], 16) != checksum(body):
        raise ValueError(line)
    fields = body.rstrip().split(",") + [""] * 12
    clock, place, status, mode = _FIELDS.get(kind, (1, 0, 0, 0))
    void = fields[status] in ("0", "V") or set(fields[mode]) == {"N"}
    if void or not (fields[clock] and fields[place]):
        return None
    if not (time := _CLOCK.fullmatch(fields[clock])):
        raise ValueError(line)
    since = round((int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3])) * 1e9)
    if kind == "ZDA":
        return Sentence(since, _midnight(*fields[2:5]), None)
    date = fields[9] if kind == "RMC" else ""
    midnight = _midnight(date[:2], date[2:4], date[4:])
    return Sentence(since, midnight, _position(fields[place : place + 4]))


class NmeaParser:
    """Turns lines into fixes as they come, one for each time.

    GGA and GLL have no date. They take that of the last RMC or ZDA, or else the one that puts
    the first of them on the day `date`, or within 12 hours of the time `near`. With none of
    these they give nothing, and `undated` counts them. `garbled` counts the broken sentences.
    """

    def __init__(self, date: TimeLike | None = None, near: TimeLike | None = None) -> None:
        self.garbled = self.undated = 0
        self._earliest: int | None = None  # the next sentence lies in the 24 hours from here
        if date is not None:
            self._earliest = int(to_time(date, "date").astype(np.int64)) // DAY * DAY
        elif near is not None:
            self._earliest = int(to_time(near, "near").astype(np.int64)) - DAY // 2
        self._dated: int | None = None
        self._given: int | None = None

    def feed(self, line: str | bytes) -> Fix | None:
        """The fix in this line, if it has a new one. It never raises."""
        try:
            sentence = parse_sentence(line if isinstance(line, str) else line.decode("latin-1"))
        except ValueError:
            self.garbled += 1
            return None
        if sentence is None:
            return None
        if sentence.midnight is not None:
            time = self._dated = sentence.midnight + sentence.clock
        elif self._earliest is None:
            self.undated += sentence.position is not None
            return None
        else:
            time = self._earliest + (sentence.clock - self._earliest) % DAY
            if self._dated is not None and time - self._earliest - BACKWARD > SILENCE:
                self._dated = None  # this receiver gives dates, so leave this fix to its RMC
                return None
        self._earliest = time - BACKWARD
        if sentence.position is None or time == self._given:
            return None
        self._given = time
        return Fix(np.datetime64(time, "ns"), *sentence.position)
