"""A grid of cells over samples' places, and the search for boxes of them that are too empty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from seaduct.acoustics.checks import Floats, Indices

Box = tuple[slice, ...]

THIN = 0.25
"""A region lacks samples if it has less than this much of its share."""
_EMPTY = 0.02  # the share that the test takes a gap to have; it is then even at `THIN`
_SURE = 3.0  # nepers of likelihood, beyond the log of the number of boxes that are tried
# Ranges and bottom depths within 2% sound much alike, and so do source depths within 40%.
_ALIKE = 0.02, 0.02, 0.4
_STEPS = np.array([1, 2, 2.5, 5, 10])


def _edges(values: Floats, alike: float, most: int) -> Floats:
    """Round edges of about `most` cells or fewer; or one cell, for values that are all alike."""
    low, high = float(values.min()), float(values.max())
    if math.isnan(low):
        return np.array([-np.inf, np.inf])
    middle = (low + high) / 2
    if high - low <= alike * middle:
        return np.array([middle * (1 - alike), middle * (1 + alike) or 1.0])
    least = max((high - low) / most, alike * middle / 5)
    steps = _STEPS * 10.0 ** math.floor(math.log10(least))
    step = steps[steps.searchsorted(least * 0.99)]
    return np.asarray(step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)).round(9)


@dataclass(frozen=True)
class Grid:
    """Cells of range, mean bottom depth and source depth. An unknown axis is one endless cell."""

    edges: tuple[Floats, ...]

    @classmethod
    def over(cls, places: Floats, coarse: bool = False) -> Self:
        """The grid that holds `places` (sample, axis). A `coarse` one has cells twice as wide."""
        scale = 2 if coarse else 1
        ranges = _edges(places[:, 0], _ALIKE[0], 40 // scale)
        bottoms = _edges(places[:, 1], _ALIKE[1], 20 // scale)
        sources = _edges(places[:, 2], _ALIKE[2], 5 if bottoms.size > 2 else 20 // scale)
        return cls((ranges, bottoms, sources))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(edges.size - 1 for edges in self.edges)

    def cell(self, places: Floats) -> Indices:
        """The flat index of each place's cell, or −1 off the grid."""
        index, inside = np.zeros(len(places), np.intp), np.ones(len(places), bool)
        for edges, values in zip(self.edges, places.T, strict=True):
            index = index * (edges.size - 1) + edges[1:-1].searchsorted(values, "right")
            inside &= ~((values < edges[0]) | (values > edges[-1]))
        return np.where(inside, index, -1)

    def count(self, places: Floats) -> Indices:
        """How many of `places` each cell holds."""
        counts = np.bincount(self.cell(places) + 1, minlength=math.prod(self.shape) + 1)
        return counts[1:].reshape(self.shape)

    def spread_evenly(self, places: Floats) -> Floats:
        """Each cell's share of the box that just holds `places`."""
        share = np.ones(())
        for edges, values in zip(self.edges, places.T, strict=True):
            widths = np.diff(edges.clip(values.min(), values.max())) if edges.size > 2 else [1.0]
            share = np.multiply.outer(share, widths / np.sum(widths))
        return share


def _best_box(score: Floats) -> tuple[float, Box]:
    """The box of a three-dimensional array whose sum is greatest, from sums over its corners."""
    sums = np.pad(score.cumsum(0).cumsum(1).cumsum(2), ((1, 0),) * 3)
    (top, bottom), (front, back) = (np.triu_indices(size, 1) for size in sums.shape[1:])
    sums = sums[:, bottom] - sums[:, top]
    sums = sums[..., back] - sums[..., front]
    gains = sums - np.minimum.accumulate(sums)
    stop, j, k = np.unravel_index(gains.argmax(), gains.shape)
    start = sums[: stop + 1, j, k].argmin()
    box = slice(start, stop), slice(top[j], bottom[j]), slice(front[k], back[k])
    return float(gains.max()), box


def thin_boxes(counts: Indices, probes: Floats, samples: float) -> Iterator[Box]:
    """Boxes in which `samples` in all lie far more thinly than `probes` do, the surest first.

    With n samples and m probes in a cell, out of N and M, the log of the odds that it has only the
    part ρ of its share, and not all of it, is n ln ρ + (n + m) ln((N + M) / (ρN + M)). This adds
    over cells, so a gap may have any size, and chance alone makes one in under 5% of datasets.
    """
    total = probes.sum()
    gain = math.log((samples + total) / (_EMPTY * samples + total))
    score = counts * math.log(_EMPTY) + (counts + probes) * gain
    score += 1e-6  # of equal boxes, the largest is the simplest to state
    enough = _SURE + sum(math.log(math.comb(size + 1, 2)) for size in counts.shape)
    while True:
        best, box = _best_box(score)
        if best < enough:
            return
        yield box
        score[box] = 1e-6
