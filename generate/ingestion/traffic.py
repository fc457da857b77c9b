"""The times when AIS shows another ship nearer to an array than the tracked one."""

import logging

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import Track, Traffic
from seaduct.scenarios.readers.times import SECOND, Times
from seaduct.scenarios.readers.tracks.track import between, usual_step

log = logging.getLogger(__name__)

MAX_GAP = 900.0
"""A ship is taken to go straight between reports up to this many seconds apart."""
ABOARD = 200.0
"""Reports within this distance (m) of the track can be the tracked ship's own: its antennas may be
far apart, and a log's times late."""
_MOSTLY = 0.8
_HOLD = 30.0, 90.0  # s for which a lone report stands, and the most for which any does
_FASTEST = 25.0  # m/s


def tracked_ship(traffic: Traffic, track: Track) -> int | None:
    """The MMSI whose reports stay closest to the track, if most are within `ABOARD` of it."""
    north, east = track.at(traffic.time)
    apart = np.abs(Plane(north, east).place(traffic.latitude, traffic.longitude))
    close = set(traffic.mmsi[apart < ABOARD].tolist())
    distances = {
        mmsi: float(np.nanquantile(apart[rows], _MOSTLY, method="lower"))
        for mmsi, rows in traffic.vessels()
        if mmsi in close
    }
    best = min(distances, key=distances.__getitem__, default=None)
    return best if best is not None and distances[best] < ABOARD else None


def nearer_ships(
    traffic: Traffic, own: int | None, mooring: tuple[float, float], times: Times, ranges: Floats
) -> Mask:
    """Whether a ship other than `own` is within `ranges` of the mooring, at each increasing time.

    A ship's first and last reports, and those beside a long silence, stand for half its usual
    interval.
    """
    place = Plane(*mooring).place(traffic.latitude, traffic.longitude)
    reach = np.nanmax(ranges, initial=0) + _FASTEST * MAX_GAP / 2
    seconds, nearer = (times - times[0]) / SECOND, np.zeros(times.size, bool)
    for mmsi, rows in traffic.vessels():
        if mmsi == own or np.abs(place[rows]).min() > reach:
            continue
        rows = rows[np.unique(traffic.time[rows], return_index=True)[1]]
        reported = (traffic.time[rows] - times[0]) / SECOND
        hold = min(usual_step(traffic.time[rows]) / 2 or _HOLD[0], _HOLD[1])
        heard = slice(*seconds.searchsorted([reported[0] - 2 * hold, reported[-1] + 2 * hold]))
        east, north = (
            between(reported, part, seconds[heard], MAX_GAP, hold)
            for part in (place[rows].real, place[rows].imag)
        )
        nearer[heard] |= np.hypot(east, north) < ranges[heard]
    return nearer
