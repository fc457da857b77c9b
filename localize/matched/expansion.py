"""Modes about one ocean, with their derivatives by depth and by each of the ocean's unknowns.

Wavenumbers and shapes are taken as linear in the unknowns. A replica's phase is not, so one
expansion holds through many radians.
"""

from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Singles
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.simd import WIDTH, load, spread, stash, store, where
from seaduct.acoustics.waveguide.column import END_SPEED, SPEED, TOP
from seaduct.localize.matched.modes import Roots, follow, solve
from seaduct.localize.matched.site import Site, bottom_of
from seaduct.localize.matched.unknowns import DEPTH, OCEAN, OFFSET, RANGE, TILT

_NUDGE = 2e-3  # of a prior's spread
_STEP = 100.0  # m/s: over ω, the step in depth behind ψ′, which is a fifteenth of a radian


class Expansion(NamedTuple):
    """Stop 0 is the source's depth, and the others are the elements'.

    Both `shapes` and `rates` are in lanes, laid out for `fetch`.
    `shapes` is (frequency, eight modes, stop, ψ or ψ′). `rates` is (key, frequency, eight modes,
    row), where the rows are the derivatives of k, of the source's ψ′, and of ψ at each stop.
    """

    values: Floats  # of all the unknowns
    band: Indices
    bottom: float
    depth: Floats  # of each stop
    local: Floats  # ω²/c², as (frequency, stop)
    roots: Roots
    k: Complexes  # (frequency, mode)
    shape: Complexes  # ψ as (frequency, stop, mode)
    shapes: Singles
    k_rate: Complexes  # (frequency, key, mode)
    rates: Singles


@kernel
def _pack(
    shape: Complexes, local: Floats, k: Complexes, step: float, signs: Complexes, out: Singles
) -> None:
    """Fill `out` from ψ at the stops and then `step` below the first few, as many as there are.

    Each mode takes the sign that it has in `signs`, in `shape` too.
    """
    stops, room = local.shape[1], k.shape[1]
    for f in range(len(k)):
        for m in range(0, room, WIDTH):
            at, overlap = f * shape.shape[1] * room + m, spread(0.0)
            for stop in range(stops):
                ours = load(shape, at + stop * room)
                theirs = load(signs, (f * signs.shape[1] + stop) * room + m)
                overlap += ours.real * theirs.real + ours.imag * theirs.imag
            sign, along = where(overlap < 0.0, -1.0, 1.0), load(k, f * room + m).real
            for stop in range(stops):
                slot = 2 * ((f * room + m) // WIDTH * stops + stop)
                here = load(shape, at + stop * room) * sign
                store(shape, at + stop * room, here)
                stash(out, slot, here)
                if stops + stop < shape.shape[1]:
                    cosine = 1.0 - (local[f, stop] - along * along) * (step**2 / 2)
                    below = load(shape, at + (stops + stop) * room) * sign
                    stash(out, slot + 1, (below - here * cosine) * (1 / step))


def _packed(
    shape: Complexes, local: Floats, k: Complexes, step: float, signs: Complexes
) -> Singles:
    out = np.zeros((len(k), k.shape[1] // WIDTH, local.shape[1], 2, 2, WIDTH), np.float32)
    _pack(shape, local, k, step, signs, out)
    return out


def _solved(site: Site, values: Floats, band: Indices, old: Expansion | Roots | None) -> Expansion:
    """An expansion with the derivatives of `old`; or as yet with none, from any roots given."""
    water = site.column(values, band)
    bottom, step = bottom_of(water), _STEP / water.omega[-1]
    elements, _ = site.array(values[TILT : OFFSET + 1], bottom)
    depth = np.append(values[DEPTH], elements).clip(0, bottom - step)
    if isinstance(old, Expansion):
        roots, k_rate, rates, signs = old.roots, old.k_rate, old.rates, old.shape
        guess = old.k + (values - old.values)[OCEAN] @ k_rate
    else:
        roots = old or solve(water, max(site.near, 0.7 * values[RANGE]), site.far)
        k_rate, rates, signs, guess = np.empty(0, complex), np.empty(0, np.float32), None, None
    roots, shape = follow(water, roots, np.concatenate((depth, depth + step)), site.far, guess)
    rows = water.segments[: water.water]
    speed = np.interp(depth, [*rows[:, TOP], bottom], [*rows[:, SPEED], rows[-1, END_SPEED]])
    k, local = roots.wavenumber, (water.omega[:, None] / speed) ** 2
    shapes = _packed(shape, local, k, step, shape if signs is None else signs)
    shape = np.ascontiguousarray(shape[:, : depth.size])
    return Expansion(values, band, bottom, depth, local, roots, k, shape, shapes, k_rate, rates)


def expand(site: Site, values: Floats, band: Indices, roots: Roots | None = None) -> Expansion:
    """Solve the ocean of `values`, and differentiate its modes by each of the ocean's unknowns.

    `roots` are that ocean's, if they are known already.
    """
    here, keys = _solved(site, values, band, roots), range(site.unknowns.size)[OCEAN]
    step = _STEP / (2 * np.pi * site.frequency[band[-1]])
    lanes = *here.shapes.shape[:2], WIDTH
    k_rate = np.empty((band.size, len(keys), here.k.shape[1]), complex)
    rates = np.empty((len(keys), *lanes[:2], here.depth.size + 2, 2, WIDTH), np.float32)
    for at, key in enumerate(keys):
        inward = 1 if site.unknowns.score(key, values[key]) < 0 else -1
        nudged, change = values.copy(), inward * _NUDGE * site.unknowns.scale[key]
        nudged[key] += change
        water = site.column(nudged, band)
        depth = np.append(here.depth, here.depth[0] + step).clip(0, bottom_of(water))
        near, shape = follow(water, here.roots, depth, site.far)
        moved = _packed(shape, here.local, here.k, step, here.shape) - here.shapes
        weight = (shape[:, 1] != 0) * (here.shape[:, 1] != 0) / change  # a lost mode has no rate
        k_rate[:, at] = (near.wavenumber - here.k) * weight
        rates[at, :, :, 1], rates[at, :, :, 2:] = moved[:, :, 0, 1], moved[:, :, :, 0]
        rates[at, :, :, 1:] *= weight.astype(np.float32).reshape(*lanes[:2], 1, 1, WIDTH)
        rates[at, :, :, 0, 0] = k_rate[:, at].real.reshape(lanes)
        rates[at, :, :, 0, 1] = k_rate[:, at].imag.reshape(lanes)
    return here._replace(k_rate=k_rate, rates=rates)


def recentre(site: Site, old: Expansion, values: Floats) -> Expansion:
    """The exact modes at `values`, with the old derivatives: one solve in place of many."""
    return _solved(site, values, old.band, old)
