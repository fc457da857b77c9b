"""Run the search for eigenrays that suits the seabed, a block of receivers at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.column import seabed_line, water_column
from seaduct.acoustics.rays.level import level_rays
from seaduct.acoustics.rays.losses import loss_tables
from seaduct.acoustics.rays.sloping import sloping_rays
from seaduct.acoustics.seawater import DB_PER_NEPER

MAX_RAYS = 10_000_000  # in one block
MAX_FAN = 1_000_000
_INSIDE = 1e-5  # m: the least range and, over a slope, the least distance from a boundary

# Rows in order, where each receiver's rows start in that order, and the values they are ordered by.
Ranking = tuple[Indices, Indices, Floats]


@dataclass(frozen=True)
class Block:
    """The rays to some receivers, in the layout of `found`. It is valid until the next block."""

    found: Floats
    hits: Floats
    receivers: Indices  # for each value of the RECEIVER column, its place in the flattened grid


class Search:
    """The eigenrays of one ocean, with its losses at some frequencies."""

    def __init__(
        self,
        ocean: Ocean,
        frequency: Floats,
        max_angle: float = 90,
        max_loss: float = 100,
        max_bounces: float = math.inf,
    ) -> None:
        self._column, self._line = water_column(ocean), seabed_line(ocean)
        self._limits = math.radians(max_angle), max_loss / DB_PER_NEPER, float(max_bounces)
        depth, speed = self._column[:, 0], self._column[:, 1]
        # Reflection is tabulated under the slowest water that touches the seabed.
        shoalest = max(depth.searchsorted(self._line[:, 1].min()) - 1, 0)
        self._reference = float(speed[shoalest:].min() if len(self._line) > 1 else speed[-1])
        self.losses = loss_tables(ocean, frequency, self._reference, float(depth[-1]))
        # A table that overflows costs a second search, while rows that stay empty cost no memory.
        rows = 1 << 17 if len(self._line) == 1 else 1 << 21
        self._found, self._hits = np.empty((rows, row.COLUMNS)), np.empty((rows, 4))

    def blocks(
        self, source_depth: float, range: Floats, depth: Floats, offset: Floats
    ) -> Iterator[Block]:
        """The rays to receiver (i, j) at `range[i] + offset[j]` and `depth[j]`."""
        distance = np.maximum(range[:, None] + offset, _INSIDE)
        search = self._level if len(self._line) == 1 else self._sloping
        return search(source_depth, distance, depth)

    def _block_size(self, distance: Floats) -> int:
        """How many receivers get about a million rays, at two for each water depth of range."""
        return max(int(5e5 * self._line[:, 1].mean() / distance.max()), 1)

    def _block(self, receivers: Indices, fill: Callable[[], tuple[int, int]]) -> Block:
        rays, hits = fill()
        if max(rays, hits / 3) > MAX_RAYS:
            raise UnsupportedError(
                f"{rays:,} rays reach {receivers.size:,} of the receivers, and the limit is "
                f"{MAX_RAYS:,}: ask for fewer or nearer receivers, or thin the profile"
            )
        if rays > len(self._found) or hits > len(self._hits):
            self._found = np.empty((max(len(self._found), rays * 5 // 4), row.COLUMNS))
            self._hits = np.empty((max(len(self._hits), hits * 5 // 4), 4))
            fill()
        return Block(self._found[:rays], self._hits[:hits], receivers)

    def _level(self, source_depth: float, distance: Floats, depth: Floats) -> Iterator[Block]:
        order, size = distance[:, 0].argsort(), min(self._block_size(distance), 1024)
        for j in np.arange(depth.size):
            for part in np.split(order, np.arange(size, order.size, size)):
                receivers = np.column_stack([distance[part, j], np.arange(part.size)])

                def fill(z: float = depth[j], receivers: Floats = receivers) -> tuple[int, int]:
                    arguments = receivers, self.losses[0], self._limits, self._found
                    return level_rays(self._column, source_depth, z, *arguments), 0

                yield self._block(part * depth.size + j, fill)

    def _fan(self, source_depth: float, farthest: float) -> Floats:
        """Launch angles, so close that their tubes stay far thinner than the water."""
        step = min(1e-3, 0.04 * float(self._line[:, 1].mean()) / farthest)
        limit = self._limits[0]
        start, stop = (-math.pi, math.pi) if limit >= math.pi / 2 else (-limit, limit)
        count = math.ceil((stop - start) / step) + 1
        if count > MAX_FAN:
            raise UnsupportedError(f"a range of {farthest:g} m is too long for rays over a slope")
        # The shift keeps round angles, which often join round places, off the tubes' sides.
        even = np.linspace(start, stop, count + 1) + 1e-7
        # Rays part most quickly where they graze a corner of the profile, so those are traced too.
        depth, speed = self._column[:, 0], self._column[:, 1]
        at_source = np.interp(source_depth, depth, speed)
        grazing = np.arccos(at_source / speed[speed > at_source])
        grazing = np.add.outer(grazing[grazing < stop], [-1e-9, 1e-9])
        return np.unique(np.concatenate([even, grazing, -grazing], axis=None))

    def _sloping(self, source_depth: float, distance: Floats, depth: Floats) -> Iterator[Block]:
        line, bottom, farthest = self._line, self._column[-1, 0], float(distance.max())
        source_depth = max(min(source_depth, np.interp(0, *line.T) - _INSIDE), _INSIDE)
        # Rays are followed a few water depths past either end, where a slope may send them back.
        window = max(-5 * bottom, min(line[0, 0], 0)), min(farthest + 5 * bottom, line[-1, 0])
        window = float(window[0]), float(max(window[1], farthest))
        fan = self._fan(source_depth, farthest)
        places = distance.ravel().argsort(kind="stable")
        per_range = places.size // np.unique(distance).size
        size = min(self._block_size(distance), 1024 * per_range, 16_384)
        for part in np.split(places, np.arange(size, places.size, size)):
            r, z = distance.ravel()[part], depth[part % depth.size]
            seabed = np.interp(r, *line.T)
            z = np.where(z > seabed + 1e-9, np.inf, np.clip(z, _INSIDE, seabed - _INSIDE))
            rising = np.lexsort((z, r))
            speed = np.interp(z[rising], self._column[:, 0], self._column[:, 1])
            receivers = np.column_stack([z[rising], rising, speed])
            unique, first, count = np.unique(r[rising], return_index=True, return_counts=True)
            ranges = np.column_stack([unique, first, first + count])

            def fill(ranges: Floats = ranges, receivers: Floats = receivers) -> tuple[int, int]:
                return sloping_rays(
                    self._column, line, source_depth, ranges, receivers, self.losses[0],
                    self._reference, self._limits, window, fan, self._found, self._hits,
                )  # fmt: skip

            yield self._block(part, fill)


@kernel
def ranked(found: Floats, receivers: int, column: int) -> Ranking:
    """The rows in order of receiver and then of `column`.

    It is quickest if the rows come nearly in falling order, as times over a level seabed do.
    """
    starts = np.zeros(receivers + 1, np.intp)
    for k in range(len(found)):
        starts[int(found[k, row.RECEIVER]) + 1] += 1
    for receiver in range(receivers):
        starts[receiver + 1] += starts[receiver]
    ends = starts[:-1].copy()
    order, keys = np.empty(len(found), np.intp), np.empty(len(found))
    for k in range(len(found) - 1, -1, -1):
        receiver = int(found[k, row.RECEIVER])
        keys[ends[receiver]], order[ends[receiver]] = found[k, column], k
        ends[receiver] += 1
    for receiver in range(receivers):  # Shell's sort, which is insertion for short lists
        start, gap = starts[receiver], 1
        while 150 * gap < ends[receiver] - start:
            gap = 3 * gap + 1
        while gap:
            for last in range(start + gap, ends[receiver]):
                at, key, k = last, keys[last], order[last]
                while at >= start + gap and keys[at - gap] > key:
                    keys[at], order[at] = keys[at - gap], order[at - gap]
                    at -= gap
                keys[at], order[at] = key, k
            gap //= 3
    return order, starts, keys
