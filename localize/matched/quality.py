"""How far a fit can be trusted: whether chance could give it, and how its errors are spread."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Mask
from seaduct.localize.matched.fit import FLOOR, Fit
from seaduct.localize.matched.processors import Heard
from seaduct.localize.matched.site import Site

BROAD = 12  # frequencies, over which a false peak is never prominent

_LEAST_TO_SPARE = 8  # elements
_STANDS_OUT = 3.5  # times an even share of the residual
_ALONE = 3.0  # times the residual at either neighbour
_UNLIKELY = 10.0  # surprise
_ROUNDING = 5 * FLOOR  # a residual that a replica's own error may be
_OWN = 2e-6  # the share of a replica's power that is in error along any one unknown
_CLIMBED = 7.0  # what the climbs add to the log of the number of replicas in the scans
_PROMINENT = 3.0
_MOST_REPEATS = 10.0
_SURE = 2.0  # standard errors
_CLEAN = 1.5  # times what noise leaves along the modes
_SHARED = 0.2  # how alike a wrong ocean's pull is at two frequencies, as a correlation


class Quality(NamedTuple):
    """The first three are −ln of the chance that a fit as good is found anywhere in the prior."""

    surprise: float  # if there is only the scenario's kind of noise
    ambient: float  # if there is only noise from the surface
    prominence: float  # if the field has the right modes, at random phases
    dispersion: float  # how much more the residual disturbs the unknowns than white noise would
    clean: bool  # whether noise explains the residual
    faulty: int | None  # an element at odds with all the others, as one wired in reverse is
    stands_out: bool  # whether the peak tops those of a field that doesn't fit, over a broad band


class _Along(NamedTuple):
    """vᴴRv / tr R at each frequency, where R is the covariance of the modes at random phases."""

    replica: Floats
    residual: Floats  # scaled so that white noise gives 1
    data: Floats


def _surprise(q: Floats, freedom: Floats | float) -> float:
    """By chance each −ν ln(1 − q) is a unit exponential, so their sum has a gamma distribution."""
    from scipy.special import gammaincc

    total, count = -float((freedom * np.log(1 + FLOOR - q)).sum()), q.size
    if (chance := float(gammaincc(count, max(total, 0)))) > 1e-300:
        return -math.log(chance)
    return total - (count - 1) * math.log(total) + math.lgamma(count)


def _faulty(residual: Complexes, live: Mask) -> int | None:
    """At a few tones a wrong ocean's residual has peaks too, but those spread to the neighbours."""
    residual, count = residual[:, live], int(live.sum())
    power = residual.real**2 + residual.imag**2
    share = power / (power.sum(axis=1, keepdims=True) + _ROUNDING)
    worst = int(share.sum(axis=0).argmax())
    large = count >= _LEAST_TO_SPARE and share[:, worst].mean() * count > _STANDS_OUT
    unlikely = _surprise(share[:, worst], count - 2) - math.log(count) > _UNLIKELY
    beside = [at for at in (worst - 1, worst + 1) if 0 <= at < count]
    alone = len(share) >= BROAD or share[:, worst].sum() > _ALONE * share[:, beside].sum(0).max()
    return int(np.flatnonzero(live)[worst]) if large and unlikely and alone else None


def _along(fit: Fit, heard: Heard, residual: Complexes, used: Mask) -> _Along:
    modes, power, field = fit.modes, fit.replica.power, fit.replica.field
    k = (power * modes.k.real).sum(axis=1) / np.maximum(power.sum(axis=1), 1e-300)
    probes = np.hstack((field[:, None], residual[:, None], heard.vectors[modes.band])).conj()
    probes *= np.exp(-1j * k[:, None] * fit.replica.offset)[:, None]
    shape = modes.shape[:, 1:]
    trace = (heard.live * 1.0 @ shape.real**2 * power).sum(axis=1, keepdims=True) + 1e-300
    along = ((np.abs(probes @ shape) ** 2 * power[:, None]).sum(axis=2) / trace)[used]
    white = (np.abs(residual[used]) ** 2).sum(axis=1) * np.maximum(1 - along[:, 0], 0.1)
    scaled = along[:, 1] * (heard.live.sum() - 1) / (white + 1e-300)
    return _Along(along[:, 0], scaled, along[:, 2:].sum(axis=1))


def _dispersion(
    fit: Fit, along: _Along, noise: Floats, count: int, eigenvalues: Floats
) -> tuple[float, bool]:
    """The dispersion, and whether the fit is clean. `noise` is what noise gives `along.residual`.

    The error of a wrong ocean lies along the modes, so it has fewer degrees of freedom than the
    array has elements. Unlike noise, it also pulls the same way at many frequencies.
    """
    room = np.maximum(count * along.replica - noise, 0)
    doubt = _SURE * math.sqrt(float(room**2 @ (along.replica * noise**2)))
    mismatch = (float((along.residual - noise) @ room) - doubt) / (float(room @ room) + 1e-9)
    mismatch = min(max(mismatch, 0.0), 1.0) * float(np.mean(1 - fit.q > _ROUNDING))
    # The fit has taken up as many of the residual's degrees of freedom as it has settled unknowns.
    ratio = float(along.residual.mean())
    fitted = float((eigenvalues / (eigenvalues + max(ratio, 1))).sum())
    freedom = 2 * float(np.minimum(1 / np.maximum(along.replica, 1e-9), count - 1).sum())
    ratio /= max(1 - fitted / freedom, 1 / 3)
    dispersion = max(ratio, 1.0) * (1 + _SHARED * (noise.size - 1) * mismatch)
    # A noise level that is judged from ν values leaves the fit ν − 1 parts of ν + 1.
    dispersion *= count / (count - 2) / fit.solid**1.5
    # A replica's own error is the same at every element and frequency, so it never averages away.
    dispersion += _OWN * 2 * (count - 1) * float(np.sum(fit.q / (1 + FLOOR - fit.q)))
    clean = ratio < _CLEAN * float(noise.mean()) and not mismatch
    return dispersion, clean or float(np.mean(1 - fit.q)) < _ROUNDING


def quality(fit: Fit, heard: Heard, site: Site, tried: float) -> Quality:
    """Judge a fit against white noise, noise from the surface, and its own modes.

    `tried` is how many replicas the search's scans may try.
    """
    field, vectors, count = fit.replica.field, heard.vectors[fit.modes.band], int(heard.live.sum())
    used = np.asarray(vectors.any(axis=(1, 2)) & field.any(axis=1))
    if not used.any():
        return Quality(0.0, 0.0, 0.0, 1.0, True, None, False)
    residual = vectors[:, 0] - field * (field.conj() * vectors[:, 0]).sum(axis=1, keepdims=True)
    along, q = _along(fit, heard, residual, used), fit.q[used]
    white = surface = np.ones(q.size)  # the gain of each kind of noise along the replica
    if site.ambient is not None:
        mixed = (site.ambient[fit.modes.band] @ field[..., None])[..., 0]
        surface = np.maximum(white, (field.conj() * mixed).sum(axis=1).real[used])
    stated = surface if site.scenario.signal.noise == "surface" else white

    # The peak was the best of as many places as its width goes into the prior, or as were tried.
    eigenvalues = np.linalg.eigvalsh(fit.curvature).clip(0)
    sharpness = min((q.size + 30) / max(-fit.misfit, 1.0), 1.0)
    places = float(np.log1p(eigenvalues * sharpness).sum()) / 2
    places = min(places, math.log(tried) + _CLIMBED)
    even = (np.abs(vectors[used]) ** 2).sum(axis=(1, 2)) / count
    surprise, ambient, prominence = (
        _surprise(q, np.maximum(1 / mean - 1, 0.1)) - places
        for mean in (even * stated, even * surface, np.maximum(even * surface, along.data))
    )
    dispersion, clean = _dispersion(fit, along, stated, count, eigenvalues)
    faulty = _faulty(residual[used], heard.live)
    # A misfit that repeats across the band raises false peaks, but past some point only hides them.
    repeats = 1 if clean else 2 * min(dispersion, max(_MOST_REPEATS, q.size / 8))
    stands_out = prominence >= _PROMINENT * repeats
    return Quality(surprise, ambient, prominence, dispersion, clean, faulty, stands_out)
