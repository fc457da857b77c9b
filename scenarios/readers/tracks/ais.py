"""Other vessels' positions, from raw AIS sentences or from a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.table import Table
from seaduct.scenarios.readers.text import FilePath, path_list
from seaduct.scenarios.readers.times import TimeLike, Times
from seaduct.scenarios.readers.tracks.aivdm import decode_reports
from seaduct.scenarios.readers.tracks.columns import degrees, log_times
from seaduct.scenarios.readers.tracks.logs import (
    ANY_SENTENCE,
    Integers,
    log_texts,
    logger_times,
    read_timeline,
)
from seaduct.scenarios.readers.tracks.nmea import SILENCE

log = logger(__name__)

_VESSEL_COLUMNS = "mmsi", "user_id", "vessel_id", "vessel", "ship"
_NOT_VESSELS = "base station", "aton", "sar airborne", "search and rescue transponder"
_OTHER_MMSIS = (  # MID is a country's number, from 201 to 775
    (111_201_000, 111_775_999),  # aircraft: 111MIDxxx
    (970_000_000, 974_999_999),  # beacons of life rafts, of people overboard and of distress
    (992_010_000, 997_759_999),  # aids to navigation: 99MIDxxxx
)


@dataclass(frozen=True, eq=False)
class Traffic:
    """Vessels' position reports, in the order of their file.

    `time` is NaT where a report has none. `own` holds the MMSI of the vessel that carried the
    receiver, if the log says so.
    """

    mmsi: Integers
    time: Times
    latitude: Floats
    longitude: Floats
    own: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return self.mmsi.size

    def vessels(self) -> Iterator[tuple[int, Integers]]:
        """Each MMSI and the rows of its reports that have times, in order of time."""
        rows = np.flatnonzero(~np.isnat(self.time))
        rows = rows[np.lexsort((self.time[rows], self.mmsi[rows]))]
        numbers, starts = np.unique(self.mmsi[rows], return_index=True)
        return zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False)


def _placed(mmsi: Integers, time: Times, north: Floats, east: Floats, own: set[int]) -> Traffic:
    """Vessels' reports that have a position: AIS sends 91° and 181° for none."""
    keep = (np.abs(north) <= 90) & (np.abs(east) <= 360) & (east != 181)
    keep &= (north != 0) | (east != 0)
    for first, last in _OTHER_MMSIS:
        keep &= (mmsi < first) | (mmsi > last)
    return Traffic(mmsi[keep], time[keep], north[keep], east[keep], frozenset(own))


def _heard_at(lines: list[str], rows: Integers, source: str, date: TimeLike | None) -> Times:
    """When each line came: as its logger says, or else as the GPS sentences around it do.

    Those also overrule a logger whose clock is far off, as one on local time is.
    """
    time = logger_times(lines, rows, source)
    try:
        gps = read_timeline(lines, source, date)
    except InputError:
        if np.isnat(time).all() and rows.size:
            raise
        return time
    if not gps.rows.size:
        return time
    following, slack = gps.rows.searchsorted(rows), np.timedelta64(10 * SILENCE, "ns")
    before = gps.time[(following - 1).clip(0)]
    after = gps.time[following.clip(max=gps.rows.size - 1)]
    among = (np.abs(after - before) <= slack) & (following > 0) & (following < gps.rows.size)
    by_gps = (among & ~(np.abs(time - before) <= slack)) | (np.isnat(time) & (before == after))
    return np.where(by_gps, before, time)


def _from_sentences(text: str, source: str, date: TimeLike | None) -> Traffic:
    lines = text.split("\n")
    rows, mmsi, north, east, own, garbled = decode_reports(lines)
    if garbled:
        log.warning(f"{source}: left out {garbled:,} garbled AIS reports.")
    time = _heard_at(lines, rows, source, date)
    return _placed(mmsi, time, north, east, set(mmsi[own].tolist()))


def vessel_column(table: Table) -> str | None:
    """The column that tells the vessels apart, if there is one."""
    return next((name for name in _VESSEL_COLUMNS if name in table), None)


def traffic_in_table(table: Table) -> Traffic:
    """The reports in a table. Vessels that have names in place of numbers get negative ones."""
    column = vessel_column(table) or "mmsi"
    try:
        mmsi = np.nan_to_num(table.numbers(column)).clip(0, 1e15).astype(np.int64)
    except InputError:
        mmsi = -1 - np.unique(table.text(column), return_inverse=True)[1].astype(np.int64)
    north, east = degrees(table, "latitude"), degrees(table, "longitude")
    if "type_of_mobile" in table:
        kinds = table.text("type_of_mobile")
        north[[kind.lower() in _NOT_VESSELS for kind in kinds]] = np.nan
    traffic = _placed(mmsi, log_times(table), north, east, set())
    if not len(traffic) and (np.abs(north) > 91).any():
        raise InputError(f"{table.source} has no possible position; are its columns swapped?")
    return traffic


def traffic_in(text: str, source: str, date: TimeLike | None) -> Traffic:
    """The reports in the text of a raw log or a table."""
    if ANY_SENTENCE.search(text):
        return _from_sentences(text, source, date)
    return traffic_in_table(Table(text, source, empty=True))


def read_ais(path: FilePath | Iterable[FilePath], date: TimeLike | None = None) -> Traffic:
    """Read raw AIVDM sentences, or a table with an MMSI, a time, a latitude and a longitude.

    A raw report carries no time of its own. It takes the one that a logger put on its line, or
    that of the GPS sentence before it; `date` is as for `read_track`. Base stations, aircraft,
    beacons and aids to navigation are left out.
    """
    names = list(map(str, path_list(path)))
    if not names:
        raise InputError("no AIS file was given")
    files = [traffic_in(text, source, date) for text, source in log_texts(names, date)]
    columns = zip(*((f.mmsi, f.time, f.latitude, f.longitude) for f in files), strict=True)
    mmsi, time, north, east = map(np.concatenate, columns)
    return Traffic(mmsi, time, north, east, frozenset().union(*(file.own for file in files)))
