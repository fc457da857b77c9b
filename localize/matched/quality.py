"""How far a fit can be trusted: whether chance could give it, and how its errors are spread."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.localize.matched.fit import FLOOR, Fit
from seaduct.localize.matched.processors import Heard
from seaduct.localize.matched.site import Site

_LEAST_TO_SPARE = 8  # elements
_STANDS_OUT = 3.5  # times an even share of the residual
_SURE = 2.0  # standard errors
_ROUNDING = 5.0
_CLEAN = 1.5
_SHARED = 0.2  # how alike a wrong ocean's pull is at two frequencies, as a correlation
_UNLIKELY = 10.0  # surprise


class Quality(NamedTuple):
    """How a fit stands against chance.

    `surprise` is −ln of the chance that noise fits as well anywhere in the prior, and `prominence`
    the same for a field that has the right modes at random phases. `dispersion` is how much more
    the residual disturbs the unknowns than white noise would. `faulty` is an element that
    disagrees with all the others, as one does that is wired in reverse.
    """

    surprise: float
    prominence: float
    dispersion: float
    clean: bool
    faulty: int | None


def _surprise(q: Floats, freedom: Floats | float) -> float:
    """By chance each −ν ln(1 − q) is a unit exponential, so their sum has a gamma distribution."""
    from scipy.special import gammaincc

    total, count = -float((freedom * np.log(1 + FLOOR - q)).sum()), q.size
    if (chance := float(gammaincc(count, max(total, 0)))) > 1e-300:
        return -math.log(chance)
    return total - (count - 1) * math.log(total) + math.lgamma(count)


def _faulty(residual: Complexes, count: int) -> int | None:
    power = residual.real**2 + residual.imag**2
    share = power / (power.sum(axis=1, keepdims=True) + count * FLOOR)
    worst = int(share.sum(axis=0).argmax())
    stands_out = count >= _LEAST_TO_SPARE and share[:, worst].mean() * count > _STANDS_OUT
    unlikely = _surprise(share[:, worst], count - 2) - math.log(count) > _UNLIKELY
    return worst if stands_out and unlikely else None


def quality(fit: Fit, heard: Heard, site: Site) -> Quality:
    """Judge a fit against white noise, noise from the surface, and its own modes.

    The error of a wrong ocean lies along the modes, so it may have far fewer degrees of freedom
    than the array has elements.
    """
    modes, live, power, field = fit.modes, heard.live, fit.replica.power, fit.replica.field
    vectors, count = heard.vectors[modes.band], int(live.sum())
    used = vectors.any(axis=(1, 2)) & field.any(axis=1)
    if not used.any():
        return Quality(0.0, 0.0, 1.0, True, None)
    residual = vectors[:, 0] - field * (field.conj() * vectors[:, 0]).sum(axis=1, keepdims=True)
    k = (power * modes.k.real).sum(axis=1) / np.maximum(power.sum(axis=1), 1e-300)
    probes = np.concatenate((field[:, None], residual[:, None], vectors), axis=1).conj()
    probes *= np.exp(-1j * k[:, None] * fit.replica.offset)[:, None]
    shape = modes.shape[:, 1:]
    trace = (live * 1.0 @ shape.real**2 * power).sum(axis=1, keepdims=True) + 1e-300
    along = ((np.abs(probes @ shape) ** 2 * power[:, None]).sum(axis=2) / trace)[used]
    own, background, q = along[:, 0], along[:, 2:].sum(axis=1), fit.q[used]

    # The mean of q under each kind of noise gives its degrees of freedom.
    weights = (np.abs(vectors[used]) ** 2).sum(axis=(1, 2))
    expected = np.full(q.size, 1 / count)
    if site.ambient is not None:
        mixed = (site.ambient[modes.band] @ field[..., None])[..., 0]
        expected = np.maximum(expected, (field.conj() * mixed).sum(axis=1).real[used] / count)
    noise = np.maximum(1 / (expected * weights) - 1, 0.1)
    modal = np.clip(1 / np.maximum(background, 1e-9) - 1, 0, noise)
    # The peak was the best of as many places as its width goes into the prior.
    sharpness = min((q.size + 30) / max(-fit.misfit, 1.0), 1.0)
    eigenvalues = np.linalg.eigvalsh(fit.curvature).clip(0)
    places = float(np.log1p(eigenvalues * sharpness).sum()) / 2

    # How much of the residual lies along the modes: 1 if it is white, and `most` if all of it does.
    length = (np.abs(residual[used]) ** 2).sum(axis=1) + 1e-300
    ratios = along[:, 1] / length * (count - 1) / np.maximum(1 - own, 0.1)
    ratio, most = float(ratios.mean()), count * own
    least = count * expected if site.scenario.signal.noise == "surface" else np.ones(q.size)
    room = np.maximum(most - least, 0)
    mismatch = float((ratios - least) @ room) / (float(room @ room) + 1e-9)
    doubt = _SURE * math.sqrt(float(room**2 @ (own * least**2))) / (float(room @ room) + 1e-9)
    mismatch = min(max(mismatch - doubt, 0.0), 1.0) * float(np.mean(length > _ROUNDING * FLOOR))

    fitted = float((eigenvalues / (eigenvalues + max(ratio, 1))).sum())
    freedom = 2 * float(np.minimum(1 / np.maximum(own, 1e-9), count - 1).sum())
    dispersion = max(ratio / max(1 - fitted / freedom, 1 / 3), 1.0)
    dispersion *= 1 + _SHARED * (q.size - 1) * mismatch
    # A noise level that is judged from ν values leaves the fit ν − 1 parts of ν + 1.
    dispersion *= count / (count - 2) / fit.solid**1.5
    surprise, prominence = _surprise(q, noise) - places, _surprise(q, modal) - places
    clean = ratio / max(1 - fitted / freedom, 1 / 3) < _CLEAN * float(least.mean())
    faulty = _faulty(residual[used], count)
    return Quality(surprise, prominence, dispersion, clean and not mismatch, faulty)
