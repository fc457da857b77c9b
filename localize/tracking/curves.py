"""Smooth functions of time, as cubic B-splines on one set of evenly spaced knots."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.localize.tracking.banded import Rows

# The four splines that are not zero in an interval, as polynomials in the way across it.
PIECES = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_DERIVATIVES = [np.polynomial.polynomial.polyder(PIECES, order) for order in range(3)]
_GAUSS = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


class Basis(NamedTuple):
    """For each of some times: its interval, and the weights of the four coefficients from there."""

    interval: Indices
    weights: Floats


class Curves:
    """`count` curves that span `seconds`, with knots about `spacing` seconds apart.

    Their coefficients lie in one chain, knot by knot, which `shared` other unknowns follow.
    `nodes` are two times in each interval, at which a sum times `spacing` / 2 is an integral.
    """

    def __init__(self, seconds: Floats, spacing: float, count: int, shared: int) -> None:
        self.start, self.count, self.shared = float(seconds.min()), count, shared
        span = max(float(np.ptp(seconds)), spacing)
        self.intervals = math.ceil(span / spacing)
        self.spacing, self.end = span / self.intervals, self.start + span
        self.size = (self.intervals + 3) * count
        self.nodes = self.start + self.spacing * np.add.outer(range(self.intervals), _GAUSS).ravel()

    def basis(self, seconds: Floats, order: int = 0) -> Basis:
        """The basis of a derivative of that order."""
        place = ((seconds - self.start) / self.spacing).clip(0, self.intervals)
        interval = np.minimum(place.astype(np.intp), self.intervals - 1)
        pieces = _DERIVATIVES[order] / self.spacing**order
        return Basis(interval, (place - interval)[:, None] ** np.arange(4 - order) @ pieces)

    def values(self, basis: Basis, state: Floats) -> Floats:
        """Every curve at the times of a basis, as (time, curve)."""
        knots = state[: self.size].reshape(-1, self.count)[basis.interval[:, None] + np.arange(4)]
        return np.asarray((basis.weights[:, None] @ knots)[:, 0])

    def rows(
        self,
        basis: Basis,
        slopes: Floats,
        misfit: Floats | float = 0.0,
        shared: Floats | None = None,
    ) -> Rows:
        """Equations, from their derivatives (time, equation, curve) in the first few curves.

        `misfit` is (time, equation), and `shared` has their derivatives in the shared unknowns.
        """
        times, each, used = len(basis.interval), *slopes.shape[-2:]
        local = np.zeros((times, each, 4, self.count))
        local[..., :used] = basis.weights[:, None, :, None] * slopes[..., None, :]
        total = times * each
        return Rows(
            np.repeat(basis.interval * self.count, each),
            local.reshape(total, 4 * self.count),
            np.zeros((total, self.shared))
            if shared is None
            else shared.reshape(total, self.shared).copy(),
            (misfit + np.zeros((times, each))).ravel(),
        )
