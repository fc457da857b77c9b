"""Read one vessel's track from NMEA sentences, GPX or a table."""

import re
from collections.abc import Iterable

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.charts.chart import DEGREE, wrap
from seaduct.scenarios.readers.layout import HEAD
from seaduct.scenarios.readers.notes import held, logger
from seaduct.scenarios.readers.table import Table
from seaduct.scenarios.readers.text import FilePath, path_list
from seaduct.scenarios.readers.times import SECOND, TimeLike, Times
from seaduct.scenarios.readers.tracks import ais
from seaduct.scenarios.readers.tracks.aivdm import RAW
from seaduct.scenarios.readers.tracks.columns import degrees, log_times
from seaduct.scenarios.readers.tracks.gpx import read_gpx
from seaduct.scenarios.readers.tracks.logs import ANY_SENTENCE, log_texts, read_timeline
from seaduct.scenarios.readers.tracks.track import Fixes, Track

log = logger(__name__)

MAX_SPEED = 50.0
"""A fix that could be reached and left only faster than this (m/s) is a glitch."""
_JITTER = 50.0  # m that a sound fix may be off


def _from_table(table: Table) -> Fixes:
    north, east = degrees(table, "latitude"), degrees(table, "longitude")
    wrong = (np.abs(north) > 90) | (np.abs(east) > 360)
    if wrong.any():
        row = int(wrong.argmax())
        told = f"{table.where(row)}: latitude {north[row]:g}, longitude {east[row]:g} is impossible"
        if 5 * wrong.sum() > wrong.size:
            raise InputError(f"{told}; give degrees, and check that the columns aren't swapped")
        log.warning(f"{told}. Left out {wrong.sum():,} such rows.")
    return log_times(table), np.where(wrong, np.nan, north), east


def _one_vessel(traffic: ais.Traffic, source: str, mmsi: int | None) -> Fixes:
    if len(traffic) and np.isnat(traffic.time).all():
        raise InputError(f"{source} has {len(traffic):,} AIS position reports, but no times")
    numbers = set(traffic.mmsi.tolist())
    if mmsi is None and len(choice := traffic.own or numbers) > 1:
        raise InputError(f"{source} holds {len(choice):,} vessels; choose one with --mmsi")
    if mmsi is not None and mmsi not in numbers:
        raise InputError(f"{source} has no position of MMSI {mmsi}")
    rows = np.isin(traffic.mmsi, list(traffic.own or numbers) if mmsi is None else mmsi)
    return traffic.time[rows], traffic.latitude[rows], traffic.longitude[rows]


def _fixes(text: str, source: str, date: TimeLike | None, mmsi: int | None) -> Fixes:
    if re.search(r"<(\w+:)?gpx[\s>]", text[:10_000]):
        return read_gpx(text, source)
    raw_ais = RAW.search(text)
    if ANY_SENTENCE.search(text):
        if not (raw_ais and mmsi):
            gps = read_timeline(text.split("\n"), source, date)
            if np.isfinite(gps.latitude).any():
                return gps.time, gps.latitude, gps.longitude
        if not raw_ais:
            raise InputError(f"{source} has no GGA, GLL, GNS or RMC sentence with a valid fix")
        return _one_vessel(ais.traffic_in(text, source, date), source, mmsi)
    if not re.search("(?i)lat", text[:HEAD]):
        raise InputError(
            f"{source} is not a track: it has no NMEA sentences, no GPX points, and no header "
            "that names time, latitude and longitude"
        )
    table = Table(text, source)
    if ais.vessel_column(table):
        return _one_vessel(ais.traffic_in_table(table), source, mmsi)
    return _from_table(table)


def _too_fast(time: Times, north: Floats, east: Floats) -> np.ndarray:
    """Whether each step between fixes is more than a vessel could make."""
    across = wrap(np.diff(east), 0) * np.cos(np.radians(north[1:]))
    reach = _JITTER + MAX_SPEED * np.diff(time) / SECOND
    return np.asarray(DEGREE * np.hypot(np.diff(north), across) > reach)


def _cleaned(fixes: Fixes, source: str, max_gap: float | None) -> Track:
    """The fixes in order of time, less repeats, those at 0° N 0° E, and lone glitches."""
    time, north, east = fixes
    rows = np.flatnonzero(
        ~np.isnat(time) & np.isfinite(north + east) & ((north != 0) | (east != 0))
    )
    if not rows.size:
        raise InputError(f"{source} has no fix with a time and a position")
    rows = rows[np.argsort(time[rows], kind="stable")]
    jumps = _too_fast(time[rows], north[rows], east[rows])
    if jumps.sum() > max(jumps.size / 4, 2):
        raise InputError(
            f"{source} jumps about at over {MAX_SPEED:g} m/s, as if it held several vessels"
        )
    glitch = np.zeros(rows.size, bool)
    if rows.size > 3:
        glitch[1:-1] = jumps[:-1] & jumps[1:]
        glitch[[0, -1]] = jumps[[0, -1]] & ~jumps[[1, -2]]
    if glitch.any():
        log.warning(f"{source}: left out {glitch.sum():,} fixes far from both their neighbours.")
    rows = rows[~glitch]
    rows = rows[np.unique(time[rows], return_index=True)[1]]
    return Track(time[rows], north[rows], east[rows], max_gap)


def read_track(
    path: FilePath | Iterable[FilePath],
    date: TimeLike | None = None,
    mmsi: int | None = None,
    max_gap: float | None = None,
) -> Track:
    """Read a track from NMEA 0183, GPX, or a table of time, latitude and longitude.

    Several files make one track. `date` is the UTC date of the first fix, for an NMEA log that
    has none, or whose receiver is 1,024 weeks out. `mmsi` picks one vessel of an AIS file.
    `max_gap` is as for `Track`.
    """
    names = list(map(str, path_list(path)))
    if not names:
        raise InputError("no track was given")
    with held():
        files = [_fixes(text, source, date, mmsi) for text, source in log_texts(names, date)]
        time, north, east = map(np.concatenate, zip(*files, strict=True))
        return _cleaned((time, north, east), ", ".join(names), max_gap)
