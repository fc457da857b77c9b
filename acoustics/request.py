"""What every engine is asked: frequencies, one source and a grid of receivers, all checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Bathymetry, Ocean

FREQUENCIES = (0.1, 1e6)
MAX_RANGE = 2e7
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class Request:
    """Receiver (i, j) is at `range[i] + offset[j]` from the source, and at `depth[j]`."""

    frequency: Floats
    source_depth: float
    range: Floats
    depth: Floats
    offset: Floats

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of the answer: (frequency, range, depth)."""
        return self.frequency.size, self.range.size, self.depth.size

    @property
    def nearest(self) -> float:
        """The shortest horizontal distance to a receiver."""
        return float(self.range.min() + self.offset.min())

    @property
    def farthest(self) -> float:
        """The longest horizontal distance to a receiver."""
        return float(self.range.max() + self.offset.max())

    def by_depth(self) -> list["Request"]:
        """One request for each depth, with its offset moved into its ranges."""
        return [
            replace(self, range=self.range + offset, depth=np.array([depth]), offset=np.zeros(1))
            for depth, offset in zip(self.depth, self.offset, strict=True)
        ]


def bands(ranges: Floats, ratio: float) -> Iterator[slice]:
    """Split ascending ranges into runs whose farthest is at most `ratio` times their nearest."""
    first = 0
    while first < ranges.size:
        last = int(ranges.searchsorted(ratio * ranges[first], "right"))
        yield slice(first, last)
        first = last


def frequencies(frequency: ArrayLike) -> Floats:
    """Checked frequencies in hertz."""
    return vector("frequency", frequency, *FREQUENCIES, "Hz")


def checked(
    ocean: Ocean,
    frequency: ArrayLike,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    offset: ArrayLike | None = None,
) -> Request:
    """A request whose source and receivers are in the water, and apart in range."""
    depth = vector("depth", depth, 0, unit="m")
    request = Request(
        frequencies(frequency),
        number("source_depth", source_depth, 0, unit="m"),
        vector("range", range, 0, MAX_RANGE, "m"),
        depth,
        np.zeros(depth.size) if offset is None else vector("offset", offset),
    )
    if request.offset.size != depth.size:
        raise InputError(f"offset has {request.offset.size} values, but depth has {depth.size}")
    if request.nearest <= 0:
        raise InputError(f"range must be above 0 at every receiver, not {request.nearest:g} m")
    size = request.frequency.size * request.range.size * depth.size
    if size > MAX_VALUES:
        raise UnsupportedError(f"{size:,} values were asked for, and the limit is {MAX_VALUES:,}")
    if isinstance(ocean.bottom, Bathymetry):
        at_source = float(ocean.bottom.at(0))
        at_receivers = float(ocean.bottom.at(request.range).max())
    else:
        at_source = at_receivers = ocean.bottom
    for name, value, bottom in (
        ("source_depth", request.source_depth, at_source),
        ("depth", depth.max(), at_receivers),
    ):
        if value > bottom:
            raise InputError(f"{name} {value:g} m is in the seabed, which starts at {bottom:g} m")
    return request
