"""Climb from a start to a peak of the posterior, over all the unknowns at once.

The cost is Σ ν log(1 − q) / dispersion + |z|²/2, where ν is one less than the number of elements.
Levenberg and Marquardt's method minimises it on an expansion of the modes, which is renewed until
the exact modes agree.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats, Indices, Mask
from seaduct.acoustics.jit import kernel
from seaduct.localize.matched.expansion import Expansion, expand, recentre
from seaduct.localize.matched.processors import Heard
from seaduct.localize.matched.replica import Replica, replica
from seaduct.localize.matched.site import Site
from seaduct.localize.matched.unknowns import LIMIT, OCEAN, OFFSET, TILT

FLOOR = 2e-4  # of 1 − q: about what a replica leaves out of the field

_SETTLED = 0.1  # of the cost
_AGREED = 0.5
_ROUGH = 3.0
_STEPS = 12
_STRIDE = 1.5  # of z
_CLOSE = 0.25  # of z: so near its centre, an expansion is as good as exact


class Fit(NamedTuple):
    """A point in the unknowns, and the shape of the cost there."""

    z: Floats
    values: Floats
    modes: Expansion
    replica: Replica  # of unit length over the live elements
    q: Floats  # at each frequency of the modes' band
    misfit: float  # Σ ν log(1 − q)
    gradient: Floats  # of the misfit, by z
    curvature: Floats
    solid: float  # the share of q that isn't chance

    def cost(self, dispersion: float) -> float:
        """Minus the log of the posterior, with errors `dispersion` times those of white noise."""
        return self.misfit / dispersion + float(self.z @ self.z) / 2

    def covariance(self, dispersion: float) -> Floats:
        """Of z, by Laplace's method."""
        return np.asarray(np.linalg.inv(self.curvature / dispersion + np.eye(self.z.size)))


@kernel
def _compare(
    field: Complexes,
    rates: Complexes,
    vectors: Complexes,
    band: Indices,
    live: Mask,
    stretch: Floats,
) -> tuple[Floats, Floats]:
    """q at each frequency, and the misfit's gradient. `stretch` is each unknown's derivative by z.

    `field` is left of unit length over the live elements, and `rates` as J, where Re(JᴴJ) is
    Fisher's information.
    """
    q, gradient, pull = (
        np.zeros(band.size),
        np.zeros(stretch.size),
        np.empty(live.size, np.complex128),
    )
    freedom = live.sum() - 1
    for f in range(band.size):
        length = 1e-300
        for n in range(live.size):
            length += (field[f, n].real ** 2 + field[f, n].imag ** 2) * live[n]
        inverse = 1 / math.sqrt(length)
        for n in range(live.size):
            field[f, n] *= inverse * live[n]
            pull[n] = 0
        for vector in vectors[band[f]]:
            overlap = 0j
            for n in range(live.size):
                overlap += vector[n].conjugate() * field[f, n]
            for n in range(live.size):
                pull[n] += overlap * vector[n]
            q[f] += overlap.real**2 + overlap.imag**2
        weight = 2 * freedom / (1 + FLOOR - q[f])
        for p in range(stretch.size):
            along, toward = 0j, 0.0
            for n in range(live.size):
                along += field[f, n].conjugate() * rates[p, f, n]
                toward += pull[n].real * rates[p, f, n].real + pull[n].imag * rates[p, f, n].imag
            gradient[p] -= weight * (toward - q[f] * along.real) * inverse * stretch[p]
            scale = math.sqrt(weight * q[f]) * inverse * stretch[p]
            for n in range(live.size):
                rates[p, f, n] = (rates[p, f, n] - along * field[f, n]) * (scale * live[n])
    return q, gradient


class Fitter:
    """Fits of one sample."""

    def __init__(self, site: Site, heard: Heard, dispersion: float) -> None:
        self.site, self.heard, self.dispersion = site, heard, dispersion
        self.freedom = int(heard.live.sum()) - 1

    def at(self, z: Floats, modes: Expansion, slopes: Floats | None = None) -> Fit:
        """The fit at `z`, on an expansion about a nearby point."""
        values, stretch = self.site.unknowns.at(z)
        if slopes is None:
            slopes = self.site.array_slopes(values[TILT : OFFSET + 1], modes.bottom)
        made = replica(self.site, modes, values, slopes)
        vectors, live = self.heard.vectors, self.heard.live
        q, gradient = _compare(made.field, made.rates, vectors, modes.band, live, stretch)
        flat = made.rates.reshape(z.size, -1).view(float)
        misfit = self.freedom * float(np.log(1 + FLOOR - q).sum())
        # Noise alone adds (1 − q) / ν to q, and that part of a peak doesn't curve with the rest.
        weight = (self.site.frequency[modes.band] ** 2 / (1 + FLOOR - q)) * (q > 0)
        chance = float(weight @ (1 - q)) / self.freedom / (float(weight @ q) + 1e-300)
        solid = max(1 - chance, 0.3)
        return Fit(z, values, modes, made, q, misfit, gradient, flat @ flat.T * solid, solid)

    def descend(self, fit: Fit, reach: float, rough: bool = False) -> Fit:
        """The lowest cost on this fit's expansion, with no step longer than `reach` in z."""
        site, modes, damping = self.site, fit.modes, 0.0
        slopes = site.array_slopes(fit.values[TILT : OFFSET + 1], modes.bottom)
        origin, identity = fit.z, np.eye(fit.z.size)
        for _ in range(_STEPS):
            gradient = fit.gradient / self.dispersion + fit.z
            curvature = fit.curvature / self.dispersion + identity
            while True:
                step = -np.linalg.solve(curvature + damping * identity, gradient)
                if np.abs(step).max() <= min(reach, _STRIDE) or damping > 1e12:
                    break
                damping = 3 * damping + 1
            if -(gradient + curvature @ step / 2) @ step < (_ROUGH if rough else _SETTLED):
                break
            trial = self.at((fit.z + step).clip(-LIMIT, LIMIT), modes, slopes)
            if trial.cost(self.dispersion) < fit.cost(self.dispersion):
                fit, damping = trial, damping / 5
                if np.abs(fit.z - origin)[OCEAN].max(initial=0) > reach:
                    break
            else:
                damping = 3 * damping + step @ curvature @ step / (step @ step)
        return fit

    def climb(self, fit: Fit, turns: int, borrow: int = 0, reach: float = 1.0) -> Fit:
        """Descend, and solve the modes anew, up to `turns` times.

        The first `borrow` turns keep the derivatives that `fit` came with.
        """
        best = None
        for turn in range(turns):
            fit = self.descend(fit, reach)
            try:
                if turn < borrow:
                    modes = recentre(self.site, fit.modes, fit.values)
                else:
                    modes = expand(self.site, fit.values, fit.modes.band)
            except InputError:  # an ocean that the solver refuses
                return best or fit
            hoped, fit = fit.cost(self.dispersion), self.at(fit.z, modes)
            fit = self.descend(fit, min(reach, _CLOSE))
            cost = fit.cost(self.dispersion)
            gain = np.inf if best is None else best.cost(self.dispersion) - cost
            if gain > 0:
                best = fit
            if self._left(fit) < _AGREED and (gain < _AGREED or self._near(fit)):
                break
            if gain < _SETTLED or cost > hoped + 3 * max(gain, 1):
                reach /= 2
                assert best is not None
                fit = best
                if reach < 0.1:
                    break
        return best or fit

    def polished(self, fit: Fit) -> Fit:
        """The top of the peak after one exact solve, where the expansion was nearly right."""
        return self.descend(self.at(fit.z, recentre(self.site, fit.modes, fit.values)), np.inf)

    def widened(self, fit: Fit) -> Fit:
        """The same point, at all the frequencies."""
        return self.at(fit.z, expand(self.site, fit.values, np.arange(self.site.frequency.size)))

    def _near(self, fit: Fit) -> bool:
        scale = self.site.unknowns.scale
        return bool((np.abs(fit.values - fit.modes.values) <= _CLOSE * scale)[OCEAN].all())

    def _left(self, fit: Fit) -> float:
        """What one more step could gain."""
        gradient = fit.gradient / self.dispersion + fit.z
        curvature = fit.curvature / self.dispersion + np.eye(fit.z.size)
        return float(gradient @ np.linalg.solve(curvature, gradient)) / 2


def distinct(fits: Sequence[Fit], dispersion: float) -> list[Fit]:
    """The best fit of each peak, best first. A valley may curve, so each axis is judged alone."""
    if len(fits) < 2:
        return list(fits)
    ranked = sorted(fits, key=lambda fit: fit.cost(dispersion))
    z, kept = np.array([fit.z for fit in ranked]), []
    left = np.ones(len(z), bool)
    for at, fit in enumerate(ranked):
        if left[at]:
            kept.append(fit)
            left &= ((z - fit.z) ** 2 > 4 * fit.covariance(dispersion).diagonal()).any(axis=1)
    return kept
