"""Profiles prepared for echo sounders: Kongsberg's .asvp and CARIS's .svp."""

import re

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.samples import Samples, gather, stated_latitude
from seaduct.scenarios.readers.table import Table

PADDED_TO = 11_000
"""A sounder wants a profile to 12,000 m. No cast goes below this depth (m)."""


def _padding(depth: Floats) -> Mask:
    """The rows added to reach full depth: round depths to the end, after a sudden wide step."""
    padding = depth > PADDED_TO
    if padding[-1]:
        steps = np.diff(depth)
        widest = np.maximum.accumulate(steps)
        odd = np.flatnonzero(depth % 5 != 0)
        for row in range(max(8, odd[-1] + 1 if odd.size else 0), depth.size):
            after_odd = np.mean(depth[row - 8 : row] % 5 != 0) > 0.7
            if steps[row - 1] > 5 * widest[row - 2] or (after_odd and depth[row] % 10 == 0):
                padding[row:] = True
                break
    return padding


def _section(text: str, start: int, stop: int, source: str, format: str, place: str) -> Samples:
    table = Table(text[start:stop], source, ["depth", "speed"], text.count("\n", 0, start) + 1)
    values = gather(source, {"depth": (0, ""), "speed": (1, "")}, table.numbers)
    faults = {"of padding": _padding(values["depth"])} if "depth" in values else {}
    return Samples(source, format, values, False, stated_latitude(f"latitude={place}"), faults)


def read_kongsberg(text: str, source: str) -> list[Samples]:
    """One profile under a header in brackets, whose fifth field is the latitude."""
    header = re.search(r"(?i)\(\s*SoundVelocity(.*)", text)
    assert header
    place = "".join(header[1].split()[3:4])
    return [_section(text, header.end(), len(text), source, "Kongsberg", place)]


def read_caris(text: str, source: str) -> list[Samples]:
    """A profile after each line of `Section`, date, time, latitude and longitude."""
    heads = list(re.finditer(r"(?i)Section(\s+\d.*)", text))
    if not heads:
        raise InputError(f"{source} has no Section line, so it holds no profile")
    stops = [head.start() for head in heads[1:]] + [len(text)]
    return [
        _section(text, head.end(), stop, source, "CARIS", "".join(head[1].split()[2:3]))
        for head, stop in zip(heads, stops, strict=True)
    ]
