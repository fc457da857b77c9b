"""The sentences that a GPS receiver and an AIS receiver would log."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from seaduct.acoustics.checks import Complexes
from seaduct.generate.rehearsal.noise import wander
from seaduct.scenarios.plane import Plane, azimuth_of
from seaduct.scenarios.readers.times import Times
from seaduct.scenarios.readers.tracks.nmea import checksum

GPS_ERROR = 1.0  # m RMS, east and north; it changes over minutes
AIS_STEP = 10  # s
OWN_MMSI = 999_000_001  # the block 999 belongs to no country
_KNOT = 1852 / 3600


def _sentence(body: str) -> str:
    return f"{body}*{checksum(body):02X}"


def _angle(degrees: float, width: int, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 6_000_000), 6_000_000)
    return f"{whole:0{width}d}{minutes / 100_000:08.5f},{hemispheres[degrees < 0]}"


def _reports(times: Times, plane: Plane, places: Complexes, velocity: Complexes) -> Iterator[Any]:
    columns = (
        times.astype("datetime64[ms]"),
        *plane.degrees(places),
        abs(velocity) / _KNOT,
        azimuth_of(velocity).round(1) % 360,
    )
    return zip(*(column.tolist() for column in columns), strict=True)


def gps_sentences(
    times: Times, plane: Plane, places: Complexes, rng: np.random.Generator
) -> Iterator[str]:
    """RMC and GGA for fixes a second apart."""
    seconds = np.arange(places.size, dtype=float)
    error = GPS_ERROR * (wander(rng, seconds, 600.0) + 1j * wander(rng, seconds, 600.0))
    reports = _reports(times, plane, places + error, np.gradient(places))
    for time, north, east, knots, course in reports:
        clock = f"{time:%H%M%S}.{time.microsecond // 1000:03d}"
        place = f"{_angle(north, 2, 'NS')},{_angle(east, 3, 'EW')}"
        yield "$" + _sentence(f"GPRMC,{clock},A,{place},{knots:.2f},{course:.1f},{time:%d%m%y},,,A")
        yield "$" + _sentence(f"GPGGA,{clock},{place},1,09,0.9,3.0,M,25.0,M,,")


def ais_sentences(times: Times, plane: Plane, vessels: list[Complexes]) -> Iterator[str]:
    """Each vessel's position reports, timed by tag blocks. The first vessel is our own."""
    from pyais import encode_dict

    each = slice(None, None, AIS_STEP)
    tracks = [_reports(times[each], plane, one[each], np.gradient(one)[each]) for one in vessels]
    for unix, reports in zip(
        times[each].astype("datetime64[s]").astype(int), zip(*tracks, strict=True), strict=True
    ):
        for at, (time, north, east, knots, course) in enumerate(reports):
            fields = {"type": 1, "mmsi": OWN_MMSI + at, "lat": north, "lon": east}
            fields |= {"speed": knots, "course": course, "heading": 511, "second": time.second}
            kind = "VDM" if at else "VDO"
            (line,) = encode_dict(fields, talker_id="AI", sentence_type=kind, radio_channel="A")
            yield "\\" + _sentence(f"c:{unix}") + "\\" + line
