"""Modes at a few bottom depths, from which those at any depth between are interpolated."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Mask
from seaduct.acoustics.jit import inline, kernel
from seaduct.acoustics.lanemath import LANES, decay_root, peak, right_root
from seaduct.acoustics.ocean import Ocean, SoundSpeed
from seaduct.acoustics.simd import WIDTH, Lanes, load, store, where
from seaduct.acoustics.waveguide.atlas import atlas, foresee, remember, turn_to
from seaduct.acoustics.waveguide.column import END_SPEED, SPEED, Column, Stops, column, stops
from seaduct.acoustics.waveguide.mesh import mesh
from seaduct.acoustics.waveguide.refining import newton, record
from seaduct.acoustics.waveguide.roots import Goal, find, most_modes
from seaduct.acoustics.waveguide.survey import (
    last_heard,
    lateral,
    leftovers,
    phase,
    position,
    survey,
    typical,
)

MAX_MODES = 600
MAX_RUNGS = 80
ZONE = 0.03  # a coupling matrix serves depths within this share of each other

_WANTED = 3e-4  # the share of the power that the modes left out should carry
_ALLOWED = 4e-3  # and the share that they may, if steeper ones can't be had
_TOLERANCE = 0.02  # of each mode's shape; its wavenumber is far better
_FORESIGHT = 4e-3  # of a mode that is taken from other frequencies
_FAINT = 0.05  # a mode with less than this share of its neighbours' power needs no more accuracy
_SPACING = 0.1  # the widest step between rungs, as a share of the depth
_DEAD = 3.0  # nepers within the near range, past which a mode only has to soak up energy
_CLOSING = 0.8  # the share of the gap between two modes that may close between rungs
_PHASE_ERROR = 0.1  # radians, for the worst mode, if the whole path were at the worst depth


class Site(NamedTuple):
    """What is the same at every rung."""

    ocean: Ocean
    profile: SoundSpeed
    frequency: Floats
    near: float  # modes that die within this range are left out
    far: float

    def column(self, bottom: float) -> Column:
        """The column at one bottom depth."""
        return column(self.ocean, self.profile, bottom, self.frequency, self.far)


class Ladder(NamedTuple):
    """Arrays over (frequency, rung, mode). A rung's modes past its count are filler."""

    depth: Floats  # of each rung
    counts: Indices  # (frequency, rung); 0 where modes don't give the field
    k: Complexes
    rate: Complexes  # dk/d(depth)
    value: Complexes  # ψ at the bottom
    slope: Complexes  # ψ′ just above the bottom
    water: Floats  # ω²/c² just above the bottom, over (frequency, rung)


@kernel
def _rung(
    water: Column, bottom: Stops, near: float, far: float, k2: Floats
) -> tuple[Indices, Complexes]:
    """How many modes each frequency has, and their k, its rate, ψ and ψ′ at the bottom."""
    table = survey(water)
    room = min(most_modes(table, water.omega.max(), 0.0), MAX_MODES + WIDTH)
    counts = np.zeros(water.omega.size, np.int64)
    values = np.empty((4, water.omega.size, room), np.complex128)
    endless = np.full(table.slowness.size, math.inf)
    tails, rows = leftovers(water, table, near)
    known = atlas(water.omega.size, room, 2, _FORESIGHT)
    for f in known.order:
        omega, tail = water.omega[f], tails[rows[f]]
        whole = tail[0] * typical(water, f, near)
        least = last_heard(water, table, tail, f, near, _WANTED * whole) ** 2
        wanted = int(phase(table, omega, least)) + 2
        if wanted > room or not lateral(water, table, f, near) < _ALLOWED * whole:
            continue
        goal = Goal(0.0, far, -math.inf, _TOLERANCE, 1.0, wanted)
        modes = find(water, table, endless, f, bottom, goal, True, known)
        base = (omega / water.base_speed) ** 2
        found, x = 0, complex(k2[f])
        while found < modes.found and (modes.gamma[found] ** 2 + base).real > 0:
            found, x = found + 1, modes.gamma[found] ** 2 + base
        if found < wanted and not tail[position(table, omega, x.real)] < _ALLOWED * tail[0]:
            continue
        counts[f] = found
        for m in range(0, found, WIDTH):
            k = right_root(load(modes.gamma, m) * load(modes.gamma, m) + base)
            value, slope = load(modes.shape, m), load(modes.slope, m)
            store(values[0, f], m, k)
            # Deepening the water by dD inserts a thin slab of it, which moves x by this much.
            store(values[1, f], m, ((k2[f] - k * k) * value * value + slope * slope) / (2.0 * k))
            store(values[2, f], m, value)
            store(values[3, f], m, slope)
    return counts, values


def _solve(site: Site, bottom: float) -> tuple[Indices, Complexes, Floats]:
    water = site.column(bottom)
    k2 = (water.omega / site.profile.at(np.nextafter(bottom, 0))) ** 2
    return *_rung(water, stops(np.array([bottom])), site.near, site.far, k2), k2


def _assemble(rungs: dict[float, tuple[Indices, Complexes, Floats]]) -> Ladder:
    depths = sorted(rungs)
    counts, values, k2 = zip(*(rungs[depth] for depth in depths), strict=True)
    count = np.column_stack(counts)
    room = (int(count.max()) // WIDTH + 1) * WIDTH
    whole = np.ones((4, *count.shape, room), complex)
    for rung, part in enumerate(item[..., :room] for item in values):
        there = np.arange(part.shape[2]) < counts[rung][:, None]
        np.copyto(whole[:, :, rung, : part.shape[2]], part, where=there)
    k, rate, value, slope = whole
    return Ladder(np.array(depths), count, k, rate, value, slope, np.column_stack(k2))


def _rough(ladder: Ladder, site: Site) -> Mask:
    """(frequency, step between rungs): where the modes change too fast to interpolate.

    Either a cubic can't follow a mode that travels, or two modes are about to trade places, as
    those of separate ducts do, which couples them more sharply than a zone can resolve.
    """
    step = np.diff(ladder.depth)[:, None]
    cubic = np.diff(ladder.k, axis=1) - step * (ladder.rate[:, 1:] + ladder.rate[:, :-1]) / 2
    travelled = 1 / (1 / site.far + np.abs(ladder.k.imag[:, 1:]))
    counts = np.minimum(ladder.counts[:, 1:], ladder.counts[:, :-1])
    present = np.arange(ladder.k.shape[2]) < counts[..., None]
    present &= ladder.k.imag[:, 1:] * site.near > -_DEAD
    bent = 0.1 * np.abs(cubic) * travelled > _PHASE_ERROR
    closing = np.abs(np.diff(ladder.rate)) / (np.abs(np.diff(ladder.k)) + 1e-300)
    reach = np.maximum(step, 2 * ZONE * ladder.depth[1:, None])
    trading = np.maximum(closing[:, 1:], closing[:, :-1]) * reach > _CLOSING
    return np.asarray((bent & present).any(axis=2) | (trading & present[..., 1:]).any(axis=2))


def build(site: Site, shallowest: float, deepest: float) -> Ladder:
    """Rungs that span these depths, closer where the modes change quickly."""
    deepest = max(deepest, shallowest * 1.001)
    steps = math.ceil(math.log(deepest / shallowest) / _SPACING)
    new = list(shallowest * (deepest / shallowest) ** (np.arange(steps + 1) / steps))
    rungs: dict[float, tuple[Indices, Complexes, Floats]] = {}
    while True:
        rungs |= {depth: _solve(site, depth) for depth in new}
        ladder = _assemble(rungs)
        rough = _rough(ladder, site) & ladder.counts.all(axis=1, keepdims=True)
        split = rough.any(axis=0) & (np.diff(ladder.depth) > 0.01 * ladder.depth[1:])
        new = list((ladder.depth[1:] + ladder.depth[:-1])[split] / 2)
        if not new or len(rungs) + len(new) > MAX_RUNGS:
            ladder.counts[rough.any(axis=1)] = 0
            return ladder


@inline
def place(ladder: Ladder, f: int, depth: float) -> tuple[int, float, int]:
    """The rung above a depth, the share of the way to the next, and how many modes both have."""
    rung = 0
    while rung < ladder.depth.size - 2 and ladder.depth[rung + 1] < depth:
        rung += 1
    part = (depth - ladder.depth[rung]) / (ladder.depth[rung + 1] - ladder.depth[rung])
    return rung, part, min(ladder.counts[f, rung], ladder.counts[f, rung + 1])


@inline
def at_rungs(values: Complexes, f: int, rung: int, first: int) -> tuple[Lanes, Lanes]:
    """Eight modes' values at a rung and at the next."""
    at = (f * values.shape[1] + rung) * values.shape[2] + first
    return load(values, at), load(values, at + values.shape[2])


@inline
def wavenumber(ladder: Ladder, f: int, rung: int, t: float, first: int) -> Lanes:
    """Hermite's cubic between two rungs."""
    low, high = at_rungs(ladder.k, f, rung, first)
    start, end = at_rungs(ladder.rate, f, rung, first)
    bend = t * (1 - t) * (ladder.depth[rung + 1] - ladder.depth[rung])
    return low + (high - low) * (t * t * (3 - 2 * t)) + (start * (1 - t) - end * t) * bend


@kernel
def _wavenumbers(ladder: Ladder, depth: float) -> tuple[Complexes, Indices]:
    """k over (frequency, mode) at one bottom depth, and how many modes each frequency has."""
    k = np.ones((len(ladder.k), ladder.k.shape[2]), np.complex128)
    counts = np.empty(len(k), np.int64)
    for f in range(len(k)):
        rung, part, counts[f] = place(ladder, f, depth)
        for first in range(0, counts[f], WIDTH):
            there = load(LANES, 0) + first < counts[f]
            value = wavenumber(ladder, f, rung, part, first)
            store(k[f], first, where(there, value, k[f, 0] if first else ladder.k[f, rung, 0]))
    return k, counts


@kernel
def _shapes(water: Column, k: Complexes, counts: Indices, at: Stops, top: float) -> Complexes:
    """ψ over (frequency, stop, mode), from k (frequency, mode) that is already close."""
    result = np.zeros((len(k), at.depth.size, k.shape[1]), np.complex128)
    known = atlas(len(k), k.shape[1], at.depth.size, _FORESIGHT)
    for f in known.order:
        omega, shape = water.omega[f], result[f]
        slowest = omega * math.sqrt(top)
        grid = mesh(water, f, at, 1e-5, slowest, 1.0, True)
        turn_to(known, f)
        for first in range(0, counts[f], WIDTH):
            there = load(LANES, 0) + first < counts[f]
            seen = foresee(known, omega, first, shape)
            power = where(seen.x_error < math.inf, seen.first + seen.others, math.nan)
            allowed = (power + _FAINT * peak(power)) * _FORESIGHT**2
            if peak(there - (seen.first_error + seen.others_error < allowed)) > 0:
                x = load(k[f], first) * load(k[f], first)
                gamma = decay_root(x - grid.base)
                record(grid, gamma, newton(grid, gamma, slowest**2)[2], first, shape, shape[:0])
                remember(known, omega, first, where(there, x, math.nan), shape)
            for row in range(len(shape) * (first + WIDTH > counts[f])):
                store(shape[row], first, where(there, load(shape[row], first), 0.0))
    return result


def modes_at(
    site: Site, ladder: Ladder, bottom: float, depth: Floats
) -> tuple[Complexes, Complexes]:
    """k (frequency, mode) and ψ (frequency, depth, mode) at one bottom depth."""
    k, counts = _wavenumbers(ladder, bottom)
    water = site.column(bottom)
    top = water.segments[:, [SPEED, END_SPEED]].min() ** -2.0
    return k, _shapes(water, k, counts, stops(depth), top)
