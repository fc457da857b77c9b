"""Sort the lines that come from the ports, and read hydrophone depths from them."""

import re

from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.scenarios.readers.tracks.nmea import checksum

_SENTENCE = re.compile(r"[$!]([A-Z0-9]{4,10},[ -)+-\[\]-~]*)(?:\*([0-9A-Fa-f]{2}))?")
_HYDROPHONE = re.compile(r"(?:(?:HYDRO(?:PHONE)?|HYD|H|DEPTH)[ _#]?)0?([12])", re.IGNORECASE)
_METRES_FIELD = {"DPT": 1, "DBT": 3, "DBS": 3}
_IN_AIR = 2.0  # m that a sensor on deck may read above the surface


def fields_of(line: str) -> list[str]:
    """A sentence's fields, from its address on. Raises ValueError if it is garbled."""
    found = _SENTENCE.fullmatch(line)
    if not found or (found[2] and int(found[2], 16) != checksum(found[1])):
        raise ValueError(line)
    return found[1].split(",")


def hydrophone_depths(fields: list[str], sensor: int | None) -> dict[int, float]:
    """The depths (m) in a sentence, by hydrophone. Raises ValueError for an impossible one.

    XDR names its transducers, as DEPTH1 or HYD2. DPT, DBT and DBS don't, and a boat's echo sounder
    sends them too, so they count only on the port of the hydrophone `sensor`.
    """
    kind, found = fields[0][2:], {}
    if kind == "XDR":
        for what, value, unit, name in zip(*[iter(fields[1:])] * 4, strict=False):
            named = _HYDROPHONE.fullmatch(name)
            number = sensor or (named and int(named[1]))
            if what == "D" and unit.upper() == "M" and value and number:
                found[number] = float(value)
    elif sensor and kind in _METRES_FIELD and (value := "".join(fields[_METRES_FIELD[kind] :][:1])):
        found[sensor] = float(value)
    if not all(-_IN_AIR <= depth <= MAX_DEPTH for depth in found.values()):
        raise ValueError(fields)
    return found
