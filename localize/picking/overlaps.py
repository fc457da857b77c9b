"""Tell apart pings that overlap, such as a surface echo and the bottom echo that crosses it.

Their edges still show. With the other pulses projected out of the matched filter's output, one more
at t explains |e(t)|² / f(t), where e is what they leave and f the share of a pulse that they can't
mimic. Pulses are moved in twos, split and dropped while that improves the fit.
"""

import math

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel

Places = NDArray[np.int64]

_LOUD = 60.0  # a fainter pulse's edges are lost in the noise
_NEEDED = 12.0  # the energy that a further pulse must explain
_ALIKE = 0.955  # the correlation beyond which two pulses are one
_SHARES = 0.012, 0.04  # the least and the usual share of a pulse that its shape may leave over
_NEIGHBOURS = 8


@hot
def _shared(correlation: Floats, gap: int) -> float:
    return float(correlation[abs(gap)]) if abs(gap) < len(correlation) else 0.0


@kernel
def _refit(
    output: Complexes, correlation: Floats, places: Places, one: int, two: int
) -> tuple[float, complex, float, int, int]:
    """With all but pulses `one` and `two` held: the energy and the amplitude of `one` where it is,
    and the energy and places of the best two pulses near it."""
    length, centre = len(correlation), places[one]
    low, high = max(centre - 2 * length, 0), min(centre + 2 * length + 1, len(output))
    left, free = output[low:high].copy(), np.ones(high - low)
    basis, held = np.zeros((high - low, _NEIGHBOURS)), 0
    for other in range(len(places)):
        at = places[other] - low
        if other in (one, two) or not 0 <= at < len(left) or held == _NEIGHBOURS or free[at] < 0.02:
            continue
        scale = 1 / math.sqrt(free[at])
        value = left[at] * scale
        for sample in range(len(left)):  # Gram-Schmidt
            part = _shared(correlation, sample - at)
            for row in range(held):
                part -= basis[sample, row] * basis[at, row]
            basis[sample, held] = part = part * scale
            left[sample] -= part * value
            free[sample] -= part**2
        held += 1

    own, least = centre - low, 1 - _ALIKE**2
    best, first, second = 0.0, own, own
    last = min(own + length + length // 8, len(left))
    for a in range(max(own - length - length // 8, 0), last):
        if free[a] < least:
            continue
        single = (left[a].real ** 2 + left[a].imag ** 2) / free[a]
        for b in range(a + 1, min(a + length, last)):
            cross = correlation[b - a]
            for row in range(held):
                cross -= basis[a, row] * basis[b, row]
            rest, value = free[b] - cross**2 / free[a], left[b] - cross / free[a] * left[a]
            if rest > least and value.real**2 + value.imag**2 > (best - single) * rest:
                best, first, second = single + (value.real**2 + value.imag**2) / rest, a, b
    amplitude = left[own] / max(free[own], least)
    return abs(amplitude * left[own]), amplitude, best, low + first, low + second


def resolve(
    outputs: Complexes, correlation: Floats, found: list[tuple[Places, Complexes]]
) -> list[tuple[Places, Complexes]]:
    """Better places and amplitudes for the pulses `found` in each channel's output.

    A pinger's pulse never has just the shape that is fitted, so a split must gain well over what
    it gains for the cleanest of the loud pulses.
    """
    loudest = max(float(np.abs(sizes).max(initial=0)) for _, sizes in found) ** 2
    if loudest < _LOUD:
        return found
    share = _SHARES[1]
    for output, (places, sizes) in zip(outputs, found, strict=True):
        for one in np.flatnonzero(np.abs(sizes) ** 2 > max(_LOUD, loudest / 4)).tolist():
            if share > _SHARES[0] and _nearest(places, one)[1] > len(correlation):
                energy, _, both, _, _ = _refit(output, correlation, places, one, one)
                share = min(share, max(3 * (both - _NEEDED / 2 - energy) / energy, _SHARES[0]))
    return [
        _improve(output, correlation, *pulses, max(_LOUD, loudest / 16), share)
        for output, pulses in zip(outputs, found, strict=True)
    ]


def _nearest(places: Places, one: int) -> tuple[int, int]:
    """The pulse that is nearest to `one`, and the samples between them."""
    gaps = np.abs(places - places[one])
    gaps[one] = 2**30
    return int(gaps.argmin()), int(gaps.min())


def _improve(
    output: Complexes,
    correlation: Floats,
    places: Places,
    sizes: Complexes,
    loud: float,
    share: float,
) -> tuple[Places, Complexes]:
    length = len(correlation)
    due = places[np.abs(sizes) ** 2 > loud].tolist()  # where the fit may yet improve
    places, touched = places.copy(), False
    for _ in range(4 * len(due)):
        if not due:
            break
        one = int(np.abs(places - due.pop(0)).argmin())
        before, (two, gap) = places.copy(), _nearest(places, one)
        energy, size, both, first, second = _refit(output, correlation, places, one, one)
        needed = _NEEDED + share * max(abs(size) ** 2, energy)
        moved = False
        if gap < length:
            touched = True
            theirs = _refit(output, correlation, places, two, one)[0]
            _, _, best, *better = _refit(output, correlation, places, one, two)
            if moved := best > theirs + energy + 1:
                places[[one, two]] = better
            elif moved := energy < min(needed, _NEEDED + share * theirs) / 2:
                places = np.delete(places, one)
        if not moved and both - energy > needed:
            places, moved = np.append(places, second), True
            places[one] = first
        if moved:
            touched = True
            due += [
                at for at in places.tolist() if abs(at - before[one]) < length and at not in due
            ]
    if touched:
        sizes = np.linalg.solve(
            np.append(correlation, 0)[np.abs(places[:, None] - places).clip(max=length)]
            + 1e-4 * np.eye(len(places)),
            output[places],
        ).astype(np.complex128)
    return places, sizes
