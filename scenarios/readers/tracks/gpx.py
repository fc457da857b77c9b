"""The timed points of a GPX 1.0 or 1.1 file."""

from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import numpy as np

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.times import to_times
from seaduct.scenarios.readers.tracks.track import Fixes

log = logger(__name__)

_PIECE = 1_000_000  # characters parsed at a time, so that the whole tree is never held
_Point = tuple[str, str, str]


def _points(text: str, source: str) -> list[_Point]:
    """The time, latitude and longitude of a track's points; or else a route's, or the waypoints."""
    found: dict[str, list[_Point]] = {"trkpt": [], "rtept": [], "wpt": []}
    parser: XMLPullParser[Element] = XMLPullParser()
    name = ""
    try:
        for at in range(0, len(text), _PIECE):
            parser.feed(text[at : at + _PIECE])
            for *_, element in parser.read_events():
                assert isinstance(element, Element)
                if (name := element.tag.rpartition("}")[2]) in found:
                    time = element.findtext(element.tag.removesuffix(name) + "time", "").strip()
                    found[name].append((time, element.get("lat", ""), element.get("lon", "")))
                    element.clear()
    except ParseError as error:
        if name != "gpx":  # whatever follows the end does no harm
            raise InputError(f"{source} is not valid GPX: {error}") from None
    if name != "gpx":
        log.warning(f"{source} is cut short; its whole points are kept.")
    return next(filter(None, found.values()), [])


def read_gpx(text: str, source: str) -> Fixes:
    """The points' times and places. A time that names no zone is UTC, as GPX says."""
    if "<!ENTITY" in text:
        raise InputError(f"{source} defines XML entities, which GPX has no use for")
    cells = np.array(_points(text.lstrip(), source), object).reshape(-1, 3)
    unread = np.zeros(len(cells), bool)
    time = to_times(cells[:, 0], lambda at: f"{source}, point {at + 1}", faulty=unread)
    if time.size and np.isnat(time).all():
        raise InputError(f"{source} has {time.size:,} points, but none has a time")
    if unread.any():
        log.warning(f"{source}: left out {unread.sum():,} points whose times can't be read.")
    try:
        north, east = cells[:, 1:].astype(float).T
    except ValueError:
        raise InputError(f"{source} has a point whose lat or lon is not a number") from None
    if not ((np.abs(north) <= 90) & (np.abs(east) <= 360)).all():
        raise InputError(f"{source} has a point beyond ±90° of latitude or ±360° of longitude")
    return time, north, east
