"""Times from text, in UTC."""

import datetime
import re
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Mask
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.cells import GAPS

Times = NDArray[np.datetime64]
TimeLike = str | datetime.date | np.datetime64

SECOND = np.timedelta64(10**9, "ns")

_YEAR_LAST = r"^(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d),?"
_FULL_DATE = r"\d{4}[-/.]\d{1,2}[-/.]\d|^\d{8}T|^(?=.*[A-Za-z]{3})(?=.*\d{4})"
_LONGEST = 80
_UNIX_SECONDS = r"[0-7]?\d{9}(?:\.\d*)?"
_UNIX_MILLISECONDS = r"1\d{12}"


def to_zone(zone: str | None) -> datetime.tzinfo:
    """The zone of an offset such as +09:00 or UTC-7, or of a name such as Asia/Seoul."""
    offset = re.fullmatch(
        r"(?i)(?:UTC|GMT|Z)?(?:([-+]?)(1[0-4]|0?\d)(?::?([0-5]\d))?)?", zone or ""
    )
    if offset:
        ahead = datetime.timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return datetime.timezone(-ahead if offset[1] == "-" else ahead)
    try:
        return ZoneInfo(str(zone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{zone!r} is not a time zone, such as +09:00 or Asia/Seoul") from None


def to_time(value: TimeLike, name: str, zone: str | None = None) -> np.datetime64:
    """One time in UTC. If it names no zone it is in `zone`, or else in UTC already."""
    if isinstance(value, np.datetime64):
        exact: np.datetime64 = value.astype("datetime64[ns]")
        return exact
    text = str(value).strip()
    try:
        when = datetime.datetime.fromisoformat(text)
    except ValueError:
        time: np.datetime64 = to_times(np.array([text], object), lambda _: name)[0]
        if np.isnat(time):
            raise InputError(f"{name} is empty; give one such as 2015-06-06T14:30:00Z") from None
        if zone is None or re.search(
            rf"(?i)(?:UTC|GMT|Z|:\d\d ?[-+][\d:]+|^{_UNIX_SECONDS})$", text
        ):
            return time
        when = time.astype("datetime64[us]").item()
    if not 1700 <= when.year < 2250:
        raise InputError(f"{name} is in the year {when.year}, which can't be right")
    ahead = (when if when.tzinfo else when.replace(tzinfo=to_zone(zone))).utcoffset()
    return np.datetime64(when.replace(tzinfo=None) - (ahead or datetime.timedelta()), "ns")


def to_times(
    cells: NDArray[Any],
    where: Callable[[int], str],
    day_first: bool = False,
    faulty: Mask | None = None,
) -> Times:
    """Dates with times as datetime64[ns], and gaps as NaT. A time without a zone is UTC.

    Besides ISO 8601, this reads named months, Unix seconds or milliseconds, and dates with the
    year last where the column shows whether the day or the month comes first, or `day_first` says
    so. `where` names a row for messages. A cell that is no time is an error, unless `faulty` is
    given and other cells are good: then it is NaT, and its row is set there.
    """
    import pandas as pd

    def parse(values: "pd.Series[str]", format: str) -> Times:
        times = pd.to_datetime(values, format=format, utc=True, errors="coerce").dt.tz_localize(
            None
        )
        return times.where(times.between("1700", "2250")).to_numpy("datetime64[ns]")

    text = pd.Series(cells, dtype=object)
    result = parse(text.where(np.fromiter(map(len, cells), int) >= 10), "ISO8601").copy()
    rest = text[np.isnat(result) | np.char.isdigit(np.asarray(cells, "U10"))]
    rest = rest[~rest.isin(GAPS)]
    if rest.empty:
        return result
    for form, scale in (_UNIX_SECONDS, 1e6), (_UNIX_MILLISECONDS, 1e3):
        if (unix := rest.str.fullmatch(form)).any():
            microseconds = np.rint(rest[unix].to_numpy(float) * scale)
            result[rest.index[unix]] = microseconds.astype("datetime64[us]")
            rest = rest[~unix]
    if rest.empty:
        return result

    dates = rest.str.extract(_YEAR_LAST).dropna()
    if not dates.empty:
        first, second = dates[0].astype(int), dates[2].astype(int)
        dotted = (dates[1] == ".").all() and (second <= 12).all()
        day_first = bool(day_first or (first > 12).any() or dotted)
        if not day_first and (second <= 12).all() and (first != second).any():
            row = int(dates.index[first != second][0])
            raise InputError(
                f"{where(row)}: {cells[row][:40]!r} may have the day or the month first; "
                "write dates as year-month-day"
            )
        rest = rest.str.replace(_YEAR_LAST, r"\4-\3-\1" if day_first else r"\4-\1-\3", regex=True)
    rest = rest.str.replace(r" ?(?:UTC|GMT) ?", "", regex=True)
    rest = rest.where(rest.str.contains(_FULL_DATE) & (rest.str.len() < _LONGEST))
    result[rest.index] = parse(rest, "ISO8601")
    rest = rest[np.isnat(result[rest.index])]
    result[rest.index] = parse(rest, "mixed")
    unread = rest.index[np.isnat(result[rest.index])]
    if faulty is not None and not np.isnat(result).all():
        faulty[unread] = True
        return result
    for row in unread:
        raise InputError(
            f"{where(row)}: {cells[row][:40]!r} is not a date and time, "
            "such as 2015-06-06T14:30:00Z"
        )
    return result
