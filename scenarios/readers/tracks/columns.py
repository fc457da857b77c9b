"""The times and positions in a table, under the names and spellings that logs give them."""

import re

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.cells import GAPS
from seaduct.scenarios.readers.table import Table
from seaduct.scenarios.readers.times import Times, to_zone

_TIME = (
    *("time_utc", "utc_time", "datetime_utc", "date_time_utc", "timestamp_utc", "utc"),
    *("time", "datetime", "timestamp", "base_date_time", "gps_time", "iso_time", "unix_time"),
    *("epoch", "date"),
)
_AXES = {
    "latitude": (("latitude", "lat", "lat_deg", "lat_dd", "latitude_deg", "gps_lat"), "NS"),
    "longitude": (
        ("longitude", "lon", "long", "lng", "lon_deg", "lon_dd", "longitude_deg", "gps_lon"),
        "EW",
    ),
}
_PART = r"(\d{1,3}(?:[.,]\d+)?)"
_MARK = r"""[\s°º:'′’"″]"""
_ANGLE = re.compile(
    rf"([-+NSEW]?)\s*{_PART}(?:{_MARK}+{_PART})?(?:{_MARK}+{_PART})?{_MARK}*([NSEW]?)",
    re.IGNORECASE,
)


def _named(table: Table, names: tuple[str, ...], usual: str) -> str:
    name = next((name for name in names if name in table), usual)
    table.require(name)
    return name


def log_times(table: Table) -> Times:
    """The table's column of times in UTC. Its header may give their zone, as in `time (UTC+9)`."""
    name = _named(table, _TIME, "time")
    unit = table.unit(name)
    offset = re.search(r"(?i)(?:^|UTC|GMT) ?([-+]\d[\d:]*)$", unit)
    if not offset and re.fullmatch(r"(?i:.*local.*|LT)|(?!GMT|UT)[A-Z]{2,3}T", unit):
        raise InputError(
            f"{table.source} has its times in {unit}; give them in UTC, or head the column with "
            "its offset, as in time (UTC+9)"
        )
    # The Danish Maritime Authority's AIS files put the day first, and each holds only one day.
    times = table.times(name, day_first="type_of_mobile" in table)
    if offset and not re.search(r":\d\d(\.\d*)? ?(Z|[-+]\d)", table.text(name)[0]):
        times = times - np.timedelta64(to_zone(offset[1]).utcoffset(None) or 0, "ns")
    return times


def _angle(cell: str, letters: str) -> float:
    """Degrees from text such as 32°42.41'N."""
    if cell in GAPS:
        return np.nan
    if not (match := _ANGLE.fullmatch(cell)):
        raise ValueError(cell)
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0")[1:4])
    side = (match[1] + match[5]).upper()
    if max(minutes, seconds) >= 60 or side not in ("", "+", "-", *letters):
        raise ValueError(cell)
    return (-1 if side in ("-", letters[1]) else 1) * (degrees + minutes / 60 + seconds / 3600)


def degrees(table: Table, axis: str) -> Floats:
    """The `latitude` or `longitude` column, positive north or east, with NaN for gaps.

    The side may be a sign, a letter in the cell, a letter in the next column, or the unit.
    """
    names, letters = _AXES[axis]
    name = _named(table, names, axis)
    try:
        values = table.numbers(name)
    except InputError:
        values = np.empty(len(table))
        for row, cell in enumerate(table.text(name)):
            try:
                values[row] = _angle(cell, letters)
            except ValueError:
                raise InputError(f"{table.where(row)}: {cell[:40]!r} is not a {axis}") from None
    flipped = np.array(bool(re.search(r"(?i)(\b|_)([SW]|south|west)$", table.unit(name))))
    for side in (letters, f"{name}_dir", f"{name}_hemisphere"):
        if side in table:
            flipped = np.array([cell.upper() == letters[1] for cell in table.text(side)])
    return np.where(flipped, -np.abs(values), values)
