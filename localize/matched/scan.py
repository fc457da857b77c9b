"""Bartlett's sum over a grid of range, depth and the array's shape, in one ocean.

The grid is as coarse as the width of a peak allows, and only has to say where to start a fit.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import UnsupportedError
from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.lanemath import larger, right_root, travel
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    fetch,
    like,
    load,
    madd,
    spread,
    square,
    stash,
    store,
    where,
)
from seaduct.localize.matched.modes import Counts, Roots, follow, solve
from seaduct.localize.matched.processors import Heard
from seaduct.localize.matched.site import SAME_PLACE, SHAPE, Site, bottom_of
from seaduct.localize.matched.unknowns import DEPTH, OFFSET, RANGE, TILT

_Narrow = NDArray[np.complex64]

MAX_PLACES = 20_000_000  # ranges times depths
MAX_SHAPES = 20_000
MAX_WORK = 2e12  # complex products in one scan, which take some minutes

_STEP = 0.75  # radians of RMS phase between neighbours, which loses 14% midway between them
_SAG = 0.35  # radians of RMS vertical phase, within which shapes share their elements' depths
_EDGE = 3.3  # the scores that a grid spans
_GROUP = 4  # products made at once, to keep the processor's pipelines full


class Grid(NamedTuple):
    """An ocean's modes, and the places and shapes to try in it."""

    values: Floats  # of all the unknowns; only the ocean's matter
    band: Indices
    roots: Roots
    range: Floats  # to the middle of the array
    depth: Floats
    shapes: Floats  # (shape, tilt or bow or depth offset)
    offset: Floats  # each element's extra range, as (shape, element)
    group: Indices  # for each shape, the one whose elements' depths it borrows
    source: Complexes  # ψ as (frequency, depth, mode)
    elements: dict[int, Complexes]  # ψ as (frequency, element, mode), for each group
    wavenumber: Floats  # the typical one of each frequency

    @property
    def work(self) -> float:
        """About how many complex products one sample's scan takes."""
        each = len(self.shapes) + len(self.elements) * self.roots.found.mean()
        length = min(self.offset.shape[1], self.roots.found.max() + 16)
        return float(self.range.size * self.depth.size * self.band.size * each * length)

    def around(self, values: Floats) -> "Grid":
        """Only the ranges near that of `values`."""
        away = np.abs(np.log(self.range / values[RANGE]))
        return self._replace(range=self.range[away <= away.min() + SAME_PLACE])


class Peak(NamedTuple):
    """A start for a fit: the mean of q, at these values of all the unknowns."""

    score: float
    values: Floats


def _axis(site: Site, which: int, step: float, phase: float) -> Floats:
    """Values of one unknown at most `step` apart, each a share `phase` along its cell."""
    low, high = site.unknowns.value(which, np.array([-_EDGE, _EDGE]))
    count = max(math.ceil((high - low) / step), 1)
    return np.asarray(low + (np.arange(count) + phase) * (high - low) / count)


def grid(site: Site, values: Floats, band: Indices, phases: Floats) -> Grid:
    """The grid for the ocean of `values`. `phases` (0 to 1) shift its five axes within a step."""
    water = site.column(values, band)
    bottom, roots = bottom_of(water), solve(water, site.near, site.far)
    upright, _ = site.array(values[TILT : OFFSET + 1], bottom)
    probes = site.unknowns.value(DEPTH, np.linspace(-1.5, 1.5, 7))
    roots, shape = follow(water, roots, np.append(probes, upright).clip(0, bottom), site.far)
    k, strength = roots.wavenumber, np.abs(shape) ** 2
    strength = strength[:, : probes.size].mean(1) * strength[:, probes.size :].mean(1)

    ranges = np.geomspace(site.near, site.far, 12)
    weight = strength * np.exp(2 * k.imag * ranges[:, None, None]) + 1e-300
    weight /= weight.sum(axis=2, keepdims=True)
    mean = (weight * k.real).sum(axis=2)
    spread_k = np.sqrt((weight * (k.real - mean[..., None]) ** 2).sum(axis=2).mean(axis=1))
    density = np.maximum(spread_k / _STEP, 20 / ranges)
    count = np.append(0, np.cumsum(np.diff(ranges) * (density[1:] + density[:-1]) / 2))
    along = np.interp(np.arange(phases[RANGE], count[-1] + 1), count, ranges)

    typical, slowest = mean[ranges.size // 2], k.real.max(axis=1, keepdims=True)
    steep = (weight[ranges.size // 3] * (slowest**2 - k.real**2)).sum(axis=1).mean()
    vertical = math.sqrt(steep + (math.pi / bottom) ** 2)
    depth = _axis(site, DEPTH, _STEP / vertical, phases[DEPTH]).clip(0, bottom)
    slopes = site.array_slopes(values[TILT : OFFSET + 1], bottom)
    turning = np.hypot(
        math.sqrt((typical**2).mean()) * slopes[1].std(axis=1),
        vertical * np.sqrt((slopes[0] ** 2).mean(axis=1)),
    )
    steps = _STEP / np.maximum(turning, 1e-9)
    axes = [_axis(site, at, step, phases[at]) for at, step in zip(SHAPE, steps, strict=True)]
    places, tried = along.size * depth.size, math.prod(map(len, axes))
    work = places * band.size * upright.size * (tried + roots.found.mean())
    if places > MAX_PLACES or tried > MAX_SHAPES or work > MAX_WORK:
        raise UnsupportedError(
            f"a scan of {along.size:,} ranges, {depth.size:,} depths and {tried:,} shapes of the "
            "array is past the limit; narrow those priors, or use lower signal.frequencies"
        )
    shapes = np.array(list(itertools.product(*axes)))
    depths, offset = np.array([site.array(one, bottom) for one in shapes]).transpose(1, 0, 2)
    group = np.full(len(shapes), -1)
    while (left := np.flatnonzero(group < 0)).size:
        level = depths[left].mean(axis=1)
        leader = left[
            np.abs(level - min(level.min() + 0.7 * _SAG / vertical, level.mean())).argmin()
        ]
        near = np.sqrt(((depths[left] - depths[leader]) ** 2).mean(axis=1)) * vertical <= _SAG
        group[left[near]] = leader
    leaders = np.unique(group)
    wanted = np.append(depth, depths[leaders]).clip(0, bottom)
    roots, shape = follow(water, roots, wanted, site.far)
    parts = np.split(shape[:, depth.size :], leaders.size, axis=1)
    elements = dict(zip(leaders.tolist(), parts, strict=True))
    source = shape[:, : depth.size]
    return Grid(values, band, roots, along, depth, shapes, offset, group, source, elements, typical)


@hot
def _products(
    work: Singles, count: int, matrix: _Narrow, row: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four rows of `matrix`, each times the vector of lanes in `work`."""
    a = b = c = d = like(fetch(work, 0, 0j), 0.0)
    for i in range(count):
        value = fetch(work, i, 0j)
        a, b = madd(value, matrix[row, i], a), madd(value, matrix[row + 1, i], b)
        c, d = madd(value, matrix[row + 2, i], c), madd(value, matrix[row + 3, i], d)
    return a, b, c, d


@kernel
def _sweep(
    count: Counts,
    k: Complexes,
    source: _Narrow,
    elements: _Narrow,
    ranges: Floats,
    vectors: _Narrow,
    shapes: Indices,
    rank: int,
    best: Floats,
    which: Floats,
) -> None:
    """Raise `best` (sample, depth, range) to Σ q for each shape that beats it, eight ranges a time.

    `vectors` is (frequency, sample × shape × rank, element), conjugated.
    """
    room, size, rows = k.shape[1], elements.shape[1], vectors.shape[1]
    waves = np.empty(count.size * room * SLOT, np.float32)
    sent, field = np.zeros(room * SLOT, np.float32), np.zeros(size * SLOT, np.float32)
    sums = np.empty(rows * WIDTH)
    nothing = like(fetch(sent, 0, 0j), 0.0)
    for r in range(0, ranges.size, WIDTH):
        for f in range(count.size):
            # Each range has its own scale, which keeps faded modes within single precision.
            slowest = -math.inf
            for m in range(count[f]):
                slowest = max(slowest, k[f, m].imag)
            for m in range(count[f]):
                wave = travel(load(ranges, r) * (k[f, m] - 1j * slowest))
                wave = where(square(wave) > 1e-12, wave / right_root(spread(k[f, m])), 0.0)
                stash(waves, f * room + m, wave)
        for z in range(source.shape[1]):
            sums[:] = 0
            for f in range(count.size):
                for m in range(count[f]):
                    stash(sent, m, madd(fetch(waves, f * room + m, 0j), source[f, z, m], nothing))
                norm, matrix = spread(1e-30), elements[f]
                for n in range(0, size, _GROUP):
                    for i, value in enumerate(_products(sent, count[f], matrix, n)):
                        stash(field, n + i, value)
                        norm += square(value)
                scale, matrix = 1.0 / norm, vectors[f]
                for row in range(0, rows, _GROUP):
                    for i, value in enumerate(_products(field, size, matrix, row)):
                        at = (row + i) * WIDTH
                        store(sums, at, madd(square(value), scale, load(sums, at)))
            for sample in range(len(best)):
                cell = (sample * source.shape[1] + z) * ranges.size + r
                top, winner = load(best, cell), load(which, cell)
                for shape in range(shapes.size):
                    q = spread(0.0)
                    for j in range(rank):
                        q += load(sums, ((sample * shapes.size + shape) * rank + j) * WIDTH)
                    top, winner = larger(q, top), where(q > top, float(shapes[shape]), winner)
                store(best, cell, top)
                store(which, cell, winner)


def _padded(values: Complexes | _Narrow, *axes: int) -> _Narrow:
    """In single precision, with zeros that make these axes multiples of `_GROUP`."""
    shape = [size + -size % _GROUP * (axis in axes) for axis, size in enumerate(values.shape)]
    result = np.zeros(shape, np.complex64)
    result[tuple(map(slice, values.shape))] = values
    return result


def scan(grid: Grid, samples: Sequence[Heard], most: int) -> list[list[Peak]]:
    """Each sample's highest peaks, best first. The samples have the same live elements."""
    from scipy.ndimage import maximum_filter

    ranges = np.pad(grid.range, (0, -grid.range.size % WIDTH), "edge")
    best, which = np.zeros((2, len(samples), grid.depth.size, ranges.size))
    middle = grid.offset.mean(axis=1)
    live, rank = samples[0].live, max(heard.vectors.shape[1] for heard in samples)
    data = np.zeros((grid.band.size, len(samples), rank, live.sum()), np.complex64)
    for at, heard in enumerate(samples):
        data[:, at, : heard.vectors.shape[1]] = heard.vectors[grid.band][..., live].conj()
    source, k = _padded(grid.source), grid.roots.wavenumber
    for leader, modes in grid.elements.items():
        shapes = np.flatnonzero(grid.group == leader)
        lean = (grid.offset - middle[:, None])[shapes][:, live]
        steering = np.exp(-1j * grid.wavenumber[:, None, None] * lean)
        steered = data[:, :, None] * _padded(steering)[:, None, :, None]
        steered = steered.reshape(grid.band.size, -1, steered.shape[-1])
        modes = modes[:, live, : grid.roots.found.max(initial=1)]
        if modes.shape[2] < modes.shape[1]:  # the modes span fewer dimensions than the elements
            basis, modes = np.linalg.qr(modes)
            steered = steered @ basis
        arrays = _padded(modes, 1), ranges, _padded(steered, 1, 2), shapes
        _sweep(grid.roots.found, k, source, *arrays, rank, best, which)

    found = []
    for surface, winners in zip(best[..., : grid.range.size], which, strict=True):
        depth, along = np.nonzero(surface >= maximum_filter(surface, 3, mode="nearest"))
        peaks = []
        for at in np.argsort(-surface[depth, along], kind="stable")[:most]:
            z, r, values = depth[at], along[at], grid.values.copy()
            shape = int(winners[z, r])
            values[: OFFSET + 1] = grid.range[r] - middle[shape], grid.depth[z], *grid.shapes[shape]
            peaks.append(Peak(surface[z, r] / grid.band.size, values))
        found.append(peaks)
    return found
