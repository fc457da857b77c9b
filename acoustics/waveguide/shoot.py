"""Carry solutions of the depth equation across the mesh, for eight wavenumbers at once.

The state is (u, p), with p = u′/ρ. One solution is shot down from the surface and one up from the
half-space. Each is stable until it has passed the depths where a mode lives, so they are joined at
the node where both are largest, which may differ from lane to lane. States are kept from overflow
by powers of two. Slabs are crossed by Ixaru's constant-perturbation method, to second order.
"""

import math
from typing import Any

import numpy as np

from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.lanemath import larger, peak
from seaduct.acoustics.simd import (
    SLOT,
    WIDTH,
    Lanes,
    conjugate,
    fetch,
    is_complex,
    lane,
    like,
    madd,
    nearest,
    root,
    rough_log2,
    size,
    spread,
    square,
    stash,
    two_to,
    where,
)
from seaduct.acoustics.waveguide.mesh import (
    SLOTS_A_NODE,
    Mesh,
)

# Each node's slots: two states as (u, p, log₂ scale), then the slab's matrix and its x-derivative.
_DOWN, _UP, _MATRIX, _SLOPE = 0, 3, 6, 10
_JOINED = 14

_MAX_PHASE = 8.0  # of the series; a larger one is halved, and the result doubled back
_BARRIER = 0.5  # e-foldings that a solution may decay by and still be trusted
_GROWTH = 50.0  # e-foldings between rescalings
_WILD = 500.0  # no mesh has a slab of this phase, so only a lane that has diverged asks for more
_SERIES = np.array(
    [
        [1 / (2**j * math.factorial(j) * math.prod(range(1, 2 * (j + m) + 2, 2))) for m in (2, 3)]
        for j in range(20)
    ]
)


@inline
def _eta(z: Lanes, phase: float, terms: float) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Ixaru's functions ξ = cosh √z, η₀ = sinh √z / √z, and η₁ to η₃, where |√z| ≤ `phase`.

    `terms` is the length of the series at zero phase: 5 gives ten digits, and 1.5 five.
    """
    halvings = 0
    while phase > _MAX_PHASE:
        z, phase, halvings = z * 0.25, phase * 0.5, halvings + 1
    last = int(terms + 1.6 * phase)
    eta2, eta3 = like(z, _SERIES[last, 0]), like(z, _SERIES[last, 1])
    if is_complex(z):  # Goertzel's recurrence takes half the work of complex Horner
        twice, modulus = 2.0 * like(spread(0.0), z), square(z)
        a, b = spread(_SERIES[last, 0]), spread(_SERIES[last, 1])
        old_a = old_b = spread(0.0)
        for j in range(last - 1, 0, -1):
            a, old_a = twice * a + (_SERIES[j, 0] - modulus * old_a), a
            b, old_b = twice * b + (_SERIES[j, 1] - modulus * old_b), b
        eta2 = z * a + (_SERIES[0, 0] - modulus * old_a)
        eta3 = z * b + (_SERIES[0, 1] - modulus * old_b)
    else:
        for j in range(last - 1, -1, -1):
            eta2, eta3 = eta2 * z + _SERIES[j, 0], eta3 * z + _SERIES[j, 1]
    eta1 = madd(z, eta3, 5.0 * eta2)
    eta0 = madd(z, eta2, 3.0 * eta1)
    xi = madd(z, eta1, eta0)
    for _ in range(halvings):
        eta3 = (xi * eta3 + 4.0 * eta0 * eta2 + 3.0 * eta1 * eta1) * (1 / 64)
        eta2 = (xi * eta2 + 3.0 * eta0 * eta1) * (1 / 16)
        eta1 = (xi * eta1 + eta0 * eta0) * 0.25
        eta0, xi = xi * eta0, 2.0 * xi * xi - 1.0
    return xi, eta0, eta1, eta2, eta3


@inline
def _keep(
    work: Any, slot: int, u: Lanes, p: Lanes, scale: Lanes, rescale: bool
) -> tuple[Lanes, Lanes, Lanes]:
    if rescale:
        power = nearest(rough_log2(size(u) + size(p)))
        u, p, scale = u * two_to(-power), p * two_to(-power), scale + power
    stash(work, slot, u)
    stash(work, slot + 1, p)
    stash(work, slot + 2, scale)
    return u, p, scale


@inline
def _state(work: Any, slot: int, model: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return fetch(work, slot, model), fetch(work, slot + 1, model), fetch(work, slot + 2, 0.0)


@inline
def _matrix(work: Any, slot: int, model: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a, b = fetch(work, slot, model), fetch(work, slot + 1, model)
    return a, b, fetch(work, slot + 2, model), fetch(work, slot + 3, model)


@inline
def _grow(power: Lanes) -> Lanes:
    return two_to(larger(power, -500.0))


@inline
def _cross(
    work: Any, at: int, slab: Any, z: Lanes, etas: Any, shape: Any, slopes: bool
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Keep and return the matrix that takes (u, p) across a slab; with `slopes`, its derivative."""
    (xi, eta0, eta1, eta2, eta3), (tilt, bend, second) = etas, shape
    if slopes:  # dηₘ/dz = ηₘ₊₁ / 2
        half = slab.thickness**2 / 2
        even, odd = madd(eta3, -second, eta0) * half, eta2 * (tilt * half)
        lower = madd(eta1 - 3.0 * eta2, bend, madd(eta2 + 7.0 * eta3, -second, xi + eta0))
        stash(work, at + _SLOPE, even - odd)
        stash(work, at + _SLOPE + 1, madd(eta3, -bend, eta1) * (slab.mass * half))
        stash(work, at + _SLOPE + 2, lower * (slab.lightness * half))
        stash(work, at + _SLOPE + 3, even + odd)
    even, odd = madd(eta2, -second, xi), eta1 * tilt
    a, d = even - odd, even + odd
    b = madd(eta3, -second, madd(eta2, -bend, eta0)) * slab.mass
    c = madd(z, madd(eta2, bend, eta0), (eta1 + 7.0 * eta2) * -second) * slab.lightness
    stash(work, at + _MATRIX, a)
    stash(work, at + _MATRIX + 1, b)
    stash(work, at + _MATRIX + 2, c)
    stash(work, at + _MATRIX + 3, d)
    return a, b, c, d


@inline
def extent(x: Lanes) -> tuple[float, float, float]:
    """The highest and lowest real part of the lanes, and their largest imaginary part."""
    real = like(spread(0.0), x)
    return peak(real), -peak(-real), max(peak(size(x - real)), 0.0)


@inline
def _phase(slab: Any, bounds: tuple[float, float, float]) -> float:
    high, low, aside = bounds
    reach = max(high - slab.mean.real, slab.mean.real - low) + aside + abs(slab.mean.imag)
    return math.sqrt(min(max(reach * slab.thickness**2, 0.0), _WILD**2))


@hot
def shoot(grid: Mesh, x: Lanes, gamma: Lanes, slopes: bool) -> bool:
    """Fill the work array with both solutions; with `slopes`, with what `splice` needs too.

    With `slopes`, if the solution from the surface is stable all the way, the other is left at the
    last node. Returns whether that was so.
    """
    work, bounds, barrier = grid.work, extent(x), 0.0
    u, p, scale = _keep(work, _DOWN, like(x, 0.0), like(x, 1.0), spread(0.0), False)
    growth = 0.0
    for j in range(grid.slabs.size):
        slab, at = grid.slabs[j], j * SLOTS_A_NODE
        z, phase = (x - like(x, slab.mean)) * slab.thickness**2, _phase(slab, bounds)
        if bounds[0] > slab.mean.real or abs(slab.mean.imag) > 1e-4 * slab.mean.real:
            barrier += phase
        growth += phase + 1
        slab.rescale = growth > _GROWTH
        growth *= growth <= _GROWTH
        etas = _eta(z, phase, grid.terms)
        if is_complex(x) and slab.tilt.imag:
            tilt, bend, second = like(x, slab.tilt), like(x, slab.bend), like(x, slab.second)
            a, b, c, d = _cross(work, at, slab, z, etas, (tilt, bend, second), slopes)
        else:
            reals = slab.tilt.real, slab.bend.real, slab.second.real
            a, b, c, d = _cross(work, at, slab, z, etas, reals, slopes)
        u, p = madd(a, u, b * p), madd(c, u, d * p)
        u, p, scale = _keep(work, at + SLOTS_A_NODE + _DOWN, u, p, scale, slab.rescale)
    at = grid.slabs.size * SLOTS_A_NODE
    u, p, scale = _keep(work, at + _UP, like(x, grid.base_density), -gamma, spread(0.0), True)
    if slopes and barrier < _BARRIER:
        return True
    for j in range(grid.slabs.size - 1, -1, -1):
        at = j * SLOTS_A_NODE
        a, b, c, d = _matrix(work, at + _MATRIX, x)
        u, p = madd(-b, p, d * u), madd(-c, u, a * p)
        u, p, scale = _keep(work, at + _UP, u, p, scale, grid.slabs[j].rescale)
    return False


@hot
def count(grid: Mesh, x: Lanes, gamma: Lanes) -> Lanes:
    """After a real `shoot`: how many eigenvalues exceed x, by Sturm's count of the zeros of u.

    A slab's change of sign gives the parity of its zeros. Its phase, and the quadrants of the
    state at its two ends, give their number to well within one.
    """
    zeros, negative, quadrant = spread(0.0), spread(0.0), spread(0.25)
    u = p = spread(0.0)
    for j in range(grid.slabs.size):
        slab = grid.slabs[j]
        u, p, _ = _state(grid.work, (j + 1) * SLOTS_A_NODE + _DOWN, x)
        turns = root(larger(slab.mean.real - x, 0.0)) * (slab.thickness / math.pi) + quadrant
        quadrant = where(u * p < 0.0, 0.75, 0.25)
        parity, negative = size((u < 0.0) - negative), u < 0.0
        zeros += parity + 2.0 * nearest(0.5 * (turns - quadrant - parity))
    return zeros + ((p * grid.base_density + gamma * u) * u < 0.0)


@hot
def _best_node(grid: Mesh, x: Lanes, top: float) -> Lanes:
    """After `shoot`: the node where the depth Green's function is largest.

    Slope counts too, in case u vanishes at every node. `top` is the largest ω²/c².
    """
    real = like(spread(0.0), x)
    least = size(top - real)
    best, node = spread(-math.inf), spread(0.0)
    for j in range(grid.slabs.size + 1):
        slab = grid.slabs[min(j, grid.slabs.size - 1)]
        u, p, down = _state(grid.work, j * SLOTS_A_NODE + _DOWN, x)
        v, q, up = _state(grid.work, j * SLOTS_A_NODE + _UP, x)
        steep = larger(least, real - slab.mean.real)
        both = size(u) * size(v) * steep + size(p) * size(q) * slab.density**2
        score = rough_log2(both) - rough_log2(steep * slab.density) + down + up
        best, node = larger(score, best), where(score > best, float(j), node)
    return node


@hot
def splice(grid: Mesh, x: Lanes, top: float, stable: bool) -> tuple[Lanes, Lanes, Lanes]:
    """After `shoot`, which says if it was `stable`: join the two solutions into one.

    Returns u times the jump in p at the joint, which is zero at an eigenvalue; ∫u²/ρ dz above the
    half-space; and the same integral weighted by the imaginary part of ω²/c².
    """
    work = grid.work
    node = spread(float(grid.slabs.size)) if stable else _best_node(grid, x, top)
    spare = grid.slabs.size * SLOTS_A_NODE + _MATRIX  # the last node has no slab
    for i in range(WIDTH):
        start = int(lane(node, i)) * SLOTS_A_NODE * SLOT + i
        for at in range(0, _MATRIX * SLOT, WIDTH):
            work[np.uint64(spare * SLOT + i + at)] = work[np.uint64(start + at)]
    u, p, down_scale = _state(work, spare + _DOWN, x)
    v, q, up_scale = _state(work, spare + _UP, x)
    weight = size(top - x)
    overlap = weight * u * conjugate(v) + p * conjugate(q)
    lengths = (weight * square(u) + square(p)) / (weight * square(v) + square(q))
    match = overlap * root(lengths / (square(overlap) + 1e-300))
    unit = 1.0 / (size(u) + size(p))
    match *= unit
    mismatch = match * unit * (u * q - p * v)

    norm = loss = like(x, 0.0)
    for j in range(grid.slabs.size + 1):
        at = j * SLOTS_A_NODE
        v, q, scale = _state(work, at + _DOWN, x)
        if stable:
            real = unit * _grow(scale - down_scale)
            v, q = v * real, q * real
        else:
            below, (a, b, other) = node < j, _state(work, at + _UP, x)
            power = where(below, other - up_scale, scale - down_scale)
            factor = where(below, match, unit) * _grow(power)
            v, q = where(below, a, v) * factor, where(below, b, q) * factor
        stash(work, at + _JOINED, v)
        stash(work, at + _JOINED + 1, q)
        if j:  # (u ∂p/∂x − p ∂u/∂x)′ = u²/ρ
            a, b, c, d = _matrix(work, at - SLOTS_A_NODE + _SLOPE, x)
            share = madd(v, madd(c, u, d * p), -q * madd(a, u, b * p))
            norm += share
            loss += share * grid.slabs[j - 1].mean.imag
        u, p = v, q
    # The last node always meets the half-space's condition, even when it is the joint.
    at = grid.slabs.size * SLOTS_A_NODE
    v, q, scale = _state(work, at + _UP, x)
    factor = match * _grow(scale - up_scale)
    stash(work, at + _JOINED, v * factor)
    stash(work, at + _JOINED + 1, q * factor)
    return mismatch, norm, loss


@inline
def joined(grid: Mesh, node: int, model: Lanes) -> tuple[Lanes, Lanes]:
    """After `splice`: u and p at a node."""
    at = node * SLOTS_A_NODE + _JOINED
    return fetch(grid.work, at, model), fetch(grid.work, at + 1, model)


@inline
def at_stop(grid: Mesh, stop: int, x: Lanes, bounds: tuple[float, float, float]) -> Lanes:
    """After `splice`: u at a stop. `bounds` is the `extent` of x."""
    u, p = joined(grid, grid.nodes[stop], x)
    spur = grid.spurs[stop]
    if spur.thickness == 0:
        return u
    xi, eta0, eta1, _, _ = _eta((x - spur.mean) * spur.thickness**2, _phase(spur, bounds), 1.5)
    return madd(madd(eta1, -spur.tilt.real, xi), u, eta0 * p * spur.mass)


@inline
def inverse_wronskian(grid: Mesh, source: int, model: Lanes) -> Lanes:
    """After `shoot`: the factor that `response` needs for a source at this node."""
    u, p, _ = _state(grid.work, source * SLOTS_A_NODE + _DOWN, model)
    v, q, _ = _state(grid.work, source * SLOTS_A_NODE + _UP, model)
    return 1.0 / (p * v - u * q)


@inline
def response(grid: Mesh, source: int, node: int, factor: Lanes) -> Lanes:
    """After `shoot`: the depth Green's function Σ ψ(source) ψ(node) / (x − xₘ)."""
    mine, other = (_DOWN, _UP) if node < source else (_UP, _DOWN)
    u, _, scale = _state(grid.work, node * SLOTS_A_NODE + mine, factor)
    _, _, at_source = _state(grid.work, source * SLOTS_A_NODE + mine, factor)
    v, _, _ = _state(grid.work, source * SLOTS_A_NODE + other, factor)
    return u * v * factor * _grow(scale - at_source)
