"""A whole file of NMEA sentences: when each line was heard, and the fixes among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.text import read_text
from seaduct.scenarios.readers.times import TimeLike, Times, to_time, to_times
from seaduct.scenarios.readers.tracks.nmea import BACKWARD, DAY, MAX_LINE, SILENCE, parse_sentence

log = logger(__name__)

Integers = NDArray[np.int64]

ANY_SENTENCE = re.compile(r"\$[A-Z]{5},|![A-Z]{2}VD[MO],")

_ROLLOVER = 1024 * 7 * DAY  # GPS counts weeks in ten bits, so an old receiver's date wraps

_TAG = re.compile(r"[\\,]c:(\d{10})(\d{3})?\b")
_DATE = re.compile(
    r"(?<!\d)(\d{4}[-/]\d\d[-/]\d\d|\d\d[-/.]\d\d[-/.]\d{4})[T ,;\t_]+"
    r"(\d\d:\d\d:\d\d(?:\.\d+)?(?: ?[-+]\d\d:?\d\d)?)"
)
_UNIX = re.compile(r"(?<![\w.])(\d{10})(?:\.?(\d{3})\d*|\.\d*)?(?![\w.])")
_SENTENCE = re.compile(r"[$!][A-Z]{5},[^*]*(?:\*\w\w)?")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19[89]|20\d)\d)([-_]?)(0[1-9]|1[0-2])\2([0-3]\d)(?!\d)")


def log_texts(names: list[str], date: TimeLike | None) -> Iterator[tuple[str, str]]:
    """Each file's text and name. One `date` is the first file's, so NMEA files are then joined."""
    texts = ((read_text(name, among_binary=ANY_SENTENCE), name) for name in names)
    if date is not None and len(names) > 1:
        read = list(texts)
        if all(ANY_SENTENCE.search(text) for text, _ in read):
            return iter([("\n".join(text for text, _ in read), ", ".join(names))])
        return iter(read)
    return texts


def logger_times(lines: list[str], rows: Integers, source: str) -> Times:
    """The times that a logger wrote on these lines, or NaT.

    They are a tag block's `c:`, a date and time, or Unix time, before or after the sentence.
    """
    cells = np.full(rows.size, "", object)
    milliseconds = np.zeros(rows.size, np.int64)
    for at, row in enumerate(rows.tolist()):
        if not (unix := _TAG.search(lines[row], 0, MAX_LINE)):
            around = _SENTENCE.sub(" ", lines[row][:MAX_LINE], 1)
            if date := _DATE.search(around):
                cells[at] = f"{date[1]} {date[2]}"
                continue
            unix = _UNIX.search(around)
        if unix and unix[1] < "7":
            milliseconds[at] = int(unix[1] + (unix[2] or "000"))
    times = (milliseconds * 10**6).astype("datetime64[ns]")
    times[milliseconds == 0] = np.datetime64("NaT", "ns")
    if (written := cells != "").any():
        times[written] = to_times(
            cells[written], lambda at: f"{source}, line {rows[written][at] + 1}"
        )
    return times


def _spread(offset: Integers, known: Mask, run: Integers) -> Integers:
    """Each row's offset: that of the last known row, or of the next if only it is in its run."""
    index = np.arange(known.size)
    before = np.maximum.accumulate(np.where(known, index, known.argmax()))
    after = np.minimum.accumulate(np.where(known, index, index[known][-1])[::-1])[::-1]
    return offset[np.where((run[before] != run) & (run[after] == run), after, before)]


@dataclass(frozen=True)
class Timeline:
    """The lines that tell the time, their times, and their positions, which may be NaN."""

    rows: Integers
    time: Times
    latitude: Floats
    longitude: Floats


def _first_day(source: str, date: TimeLike | None, clock: Integers) -> int:
    """Midnight before the first fix of a log that has no date in it."""
    if date is None:
        name = re.split(r"[\\/]", source)[-1]
        if not (named := _DATE_IN_NAME.search(name)):
            first, last = (str(np.datetime64(int(at), "ns"))[11:19] for at in clock[[0, -1]])
            raise InputError(
                f"{source} has times ({first} to {last}) but no date, in an RMC or ZDA sentence "
                "or in its name; give the UTC date of its first fix with --date"
            )
        date = f"{named[1]}-{named[3]}-{named[4]}"
        log.warning(f"{source} has no dates in it, so it is taken to start on {date}, as named.")
    return int(to_time(date, "date").astype(np.int64)) // DAY * DAY


def read_timeline(lines: list[str], source: str, date: TimeLike | None) -> Timeline:
    """Date every GPS sentence of a log, by those around it that carry a date."""
    whole: list[tuple[int, int, int]] = []
    places: list[tuple[float, float]] = []
    garbled = []
    for row, line in enumerate(lines):
        try:
            sentence = parse_sentence(line)
        except ValueError:
            garbled.append(row + 1)
            continue
        if sentence:
            whole.append((row, sentence.clock, sentence.midnight or 0))
            places.append(sentence.position or (np.nan, np.nan))
    if garbled:
        told = f"{len(garbled):,} garbled GPS sentences, the first on line {garbled[0]:,}"
        if not whole:
            raise InputError(f"{source} has no fix, but {told}")
        log.warning(f"{source}: left out {told}.")
    rows, clock, midnight = np.array(whole, np.int64).reshape(-1, 3).T
    north, east = np.array(places).reshape(-1, 2).T
    if not rows.size:
        return Timeline(rows, rows.astype("datetime64[ns]"), north, east)

    step = (np.diff(clock, prepend=clock[0]) + BACKWARD) % DAY - BACKWARD
    time = clock[0] + np.cumsum(step)
    known, offset = midnight > 0, midnight + clock - time
    if not known.any() and date is None:
        logged = logger_times(lines, rows, source)
        known = ~np.isnat(logged)  # a logger's clock may be in any zone, so it gives only the day
        offset = (np.where(known, logged.astype(np.int64), 0) - time + DAY // 2) // DAY * DAY
    if known.any():
        time += _spread(offset, known, np.cumsum(np.abs(step) > SILENCE))
        if date is not None:
            late = _first_day(source, date, clock) - time[0] // DAY * DAY
            time += late * (late % _ROLLOVER == 0)
    else:
        time += _first_day(source, date, clock)
    return Timeline(rows, time.astype("datetime64[ns]"), north, east)
