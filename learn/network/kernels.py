"""Bartlett power Σ_f |wᶠ · qᶠ|² between samples q and replicas w, whose conjugates are stored."""

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Indices, Mask, Singles
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.simd import SLOT, WIDTH, Lanes, conjugate, fetch, like, madd, stash
from seaduct.learn.examples import Spectra


def in_slots(replicas: Spectra) -> Singles:
    """Replicas by eights, as (block, frequency, element, real or imaginary, lane)."""
    count, *shape = replicas.shape
    parts = replicas.view(np.float32).reshape(count, -1)
    if count % WIDTH:
        parts = np.pad(parts, [(0, -count % WIDTH), (0, 0)])
    eights = parts.reshape(-1, WIDTH, parts.shape[1]).swapaxes(1, 2)
    return np.ascontiguousarray(eights).reshape(-1, *shape, 2, WIDTH)


@inline
def _plus_square(value: Lanes, total: Lanes) -> Lanes:
    return madd(value, conjugate(value), total)


@kernel
def scan(
    slots: Singles, wanted: Mask, picks: Indices, steered: Spectra
) -> tuple[Singles, NDArray[np.int16]]:
    """Each replica's power at its best coarse tilt, and that tilt, on a few frequencies.

    `picks` (sample, pick) are those frequencies, and `steered` is the samples at them, as
    (sample, four tilts, pick, element, 4). Only the blocks that a sample has `wanted` are scanned.
    """
    blocks, frequencies, elements = slots.shape[:3]
    power = np.zeros((len(picks), blocks * WIDTH), np.float32)
    tilt = np.zeros(power.shape, np.int16)
    work, flat, values = np.empty(4 * SLOT, np.float32), slots.reshape(-1), steered.reshape(-1)
    zero, fours = like(fetch(flat, 0, 1j), 0.0), steered.shape[1]
    for block in range(blocks):
        for sample in range(len(picks)):
            for four in range(fours if wanted[sample, block] else 0):
                at = np.uint64((sample * fours + four) * picks.shape[1] * elements * 4)
                p0 = p1 = p2 = p3 = zero
                for pick in range(picks.shape[1]):
                    row = (block * frequencies + picks[sample, pick]) * elements
                    z0 = z1 = z2 = z3 = zero
                    for element in range(elements):
                        replica = fetch(flat, row + element, 1j)
                        z0 = madd(replica, values[at], z0)
                        z1 = madd(replica, values[at + np.uint64(1)], z1)
                        z2 = madd(replica, values[at + np.uint64(2)], z2)
                        z3 = madd(replica, values[at + np.uint64(3)], z3)
                        at += np.uint64(4)
                    p0, p1 = _plus_square(z0, p0), _plus_square(z1, p1)
                    p2, p3 = _plus_square(z2, p2), _plus_square(z3, p3)
                stash(work, 0, p0)
                stash(work, 1, p1)
                stash(work, 2, p2)
                stash(work, 3, p3)
                for turn in range(4):
                    for lane in range(WIDTH):
                        value, index = work[turn * SLOT + lane], block * WIDTH + lane
                        if value > power[sample, index]:
                            power[sample, index], tilt[sample, index] = value, 4 * four + turn
    return power, tilt


@hot
def _by_band(replica: Spectra, vectors: Spectra, band: Indices, out: Singles) -> np.float32:
    """The whole power. Each band's part of it goes to `out`."""
    whole = np.float32(0)
    for index in range(out.size):
        out[index] = 0
    for frequency in range(band.size):
        total = np.complex64(0)
        for element in range(vectors.shape[1]):
            total += replica[frequency, element] * vectors[frequency, element]
        power = total.real * total.real + total.imag * total.imag
        out[band[frequency]] += power
        whole += power
    return whole


@kernel
def climb(
    replicas: Spectra,
    vectors: Spectra,
    uprighting: Spectra,
    band: Indices,
    chosen: Indices,
    start: Indices,
) -> tuple[Singles, Singles]:
    """Each `chosen` replica's power in each band at its best tilt, and that tilt's place.

    The search goes uphill from `start` on the grid of `uprighting`, and ends on a parabola.
    """
    tilts, bands = len(uprighting), band[-1] + 1
    power = np.empty((*chosen.shape, bands), np.float32)
    place = np.empty(chosen.shape, np.float32)
    steered, parts = np.empty_like(uprighting), np.empty((tilts, bands), np.float32)
    whole, ready = np.empty(tilts, np.float32), np.empty(tilts, np.bool_)
    for sample in range(len(chosen)):
        ready[:] = False
        for rank in range(chosen.shape[1]):
            replica, at = replicas[chosen[sample, rank]], start[sample, rank]
            whole[:] = -1
            while True:
                for tilt in range(at - 1, at + 2):
                    if not ready[tilt]:
                        _steer(vectors[sample], uprighting[tilt], steered[tilt])
                        ready[tilt] = True
                    if whole[tilt] < 0:
                        whole[tilt] = _by_band(replica, steered[tilt], band, parts[tilt])
                step = 1 if whole[at + 1] > whole[at - 1] else -1
                if not (whole[at + step] > whole[at] and 0 < at + step < tilts - 1):
                    break
                at += step
            bend = max(2 * whole[at] - whole[at - 1] - whole[at + 1], 1e-9)
            x = min(max((whole[at + 1] - whole[at - 1]) / (2 * bend), -1.0), 1.0)
            place[sample, rank] = at + x
            for index in range(bands):
                low, middle, high = parts[at - 1, index], parts[at, index], parts[at + 1, index]
                rise = x * (high - low + x * (high + low - 2 * middle)) / 2
                power[sample, rank, index] = max(middle + rise, 0.0)
    return power, place


@hot
def _steer(vectors: Spectra, factors: Spectra, out: Spectra) -> None:
    for frequency in range(out.shape[0]):
        for element in range(out.shape[1]):
            out[frequency, element] = vectors[frequency, element] * factors[frequency, element]


@kernel
def compare(replicas: Spectra, vectors: Spectra, chosen: Indices) -> Singles:
    """The power of each sample, as it stands, with each of its `chosen` replicas."""
    power, part = np.empty(chosen.shape, np.float32), np.empty(1, np.float32)
    band = np.zeros(vectors.shape[1], np.intp)
    for sample in range(len(chosen)):
        for rank in range(chosen.shape[1]):
            replica = replicas[chosen[sample, rank]]
            power[sample, rank] = _by_band(replica, vectors[sample], band, part)
    return power


@kernel
def phase_residuals(replicas: Spectra, vectors: Spectra, band: Indices, chosen: Indices) -> Singles:
    """How far each beam's phase leads the whole match's, as (sample, rank, band, beam).

    With g = w q in each beam and z their sum, that is Σ_f Im(g z*) / Σ_f |z|².
    """
    beams = vectors.shape[2]
    lead = np.zeros((*chosen.shape, band[-1] + 1, beams), np.float32)
    products = np.empty(beams, np.complex64)
    for sample in range(len(chosen)):
        for rank in range(chosen.shape[1]):
            replica, out = replicas[chosen[sample, rank]], lead[sample, rank]
            power = np.float32(1e-6)
            for frequency in range(band.size):
                total = np.complex64(0)
                for beam in range(beams):
                    products[beam] = replica[frequency, beam] * vectors[sample, frequency, beam]
                    total += products[beam]
                power += total.real * total.real + total.imag * total.imag
                row = out[band[frequency]]
                for beam in range(beams):
                    row[beam] += products[beam].imag * total.real - products[beam].real * total.imag
            for index in range(len(out)):
                for beam in range(beams):
                    out[index, beam] /= power
    return lead
