"""The position reports among raw AIS sentences, decoded all at once."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Mask
from seaduct.scenarios.readers.tracks.logs import Integers
from seaduct.scenarios.readers.tracks.nmea import MAX_LINE

RAW = re.compile(r"![A-Z]{2}VD[MO],")
# A vessel's position is message 1, 2, 3, 18, 19 or 27, and each of those fits in one sentence.
_REPORT = re.compile(
    r"!([A-Z]{2}VD[MO],1,1,\w?,\w?,([123BCK][ -+\--~]{0,81}),[\w,]{0,9})\*([0-9A-Fa-f]{2})",
    re.ASCII,
)
_CHARACTERS = 20  # of six bits each; every position ends within them


class _Layout(NamedTuple):
    """A message's length in characters, its fields' first bits and widths, and units a degree."""

    length: int
    longitude: tuple[int, int]
    latitude: tuple[int, int]
    scale: int


_MMSI = 8, 30
_LAYOUTS = {
    **dict.fromkeys((1, 2, 3), _Layout(28, (61, 28), (89, 27), 600_000)),
    18: _Layout(28, (57, 28), (85, 27), 600_000),
    19: _Layout(52, (57, 28), (85, 27), 600_000),
    27: _Layout(16, (44, 18), (62, 17), 600),
}


class Reports(NamedTuple):
    """Each good report's line, sender and place, whether it is the receiver's own, and a count of
    the garbled ones."""

    rows: Integers
    mmsi: Integers
    latitude: Floats
    longitude: Floats
    own: Mask
    garbled: int


def _bytes(texts: list[str], least: int) -> NDArray[np.uint8]:
    """A row of at least `least` bytes for each text, padded with zeros."""
    width = max(max(map(len, texts), default=0), least)
    return np.array(texts, f"S{width}").view(np.uint8).reshape(-1, width)


def _field(sixes: NDArray[np.uint8], first: int, width: int, signed: bool = True) -> Integers:
    """The number in `width` bits from the bit `first` of each row."""
    value, end = np.zeros(len(sixes), np.int64), first + width
    for column in range(first // 6, (end + 5) // 6):
        value = value << 6 | sixes[:, column] & 63
    value = value >> -end % 6 & (1 << width) - 1
    return value - (value >> width - 1 << width) if signed else value


def decode_reports(lines: list[str]) -> Reports:
    """The reports in these lines. One that is short, or fails its checksum, is garbled."""
    rows, bodies, payloads, sums = [], [], [], []
    for row, line in enumerate(lines):
        if match := _REPORT.search(line, 0, MAX_LINE):
            rows.append(row)
            bodies.append(match[1])
            payloads.append(match[2])
            sums.append(match[3])
    body, payload = _bytes(bodies, 5), _bytes(payloads, _CHARACTERS)
    good = np.bitwise_xor.reduce(body, axis=1) == np.frombuffer(bytes.fromhex("".join(sums)), "u1")
    # Six bits are sent as one of the characters 0 to W, or ` to w.
    sixes = payload - np.uint8(48) - np.uint8(8) * (payload >= 96)
    good &= ((payload == 0) | ((sixes < 64) & ((payload < 88) | (payload >= 96)))).all(axis=1)
    length = np.count_nonzero(payload, axis=1)
    north, east = np.empty((2, len(rows)))
    for kind, layout in _LAYOUTS.items():
        these = sixes[:, 0] == kind
        good[these] &= length[these] >= layout.length
        north[these] = _field(sixes[these], *layout.latitude) / layout.scale
        east[these] = _field(sixes[these], *layout.longitude) / layout.scale
    mmsi, own = _field(sixes, *_MMSI, signed=False), body[:, 4] == ord("O")
    columns = np.array(rows, np.int64), mmsi, north.round(6), east.round(6), own
    return Reports._make([*(column[good] for column in columns), int((~good).sum())])
