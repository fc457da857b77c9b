"""Least squares in a long chain of unknowns, of which each equation touches a few neighbours.

A few further unknowns, with unit normal priors, are shared by all equations. The normal matrix is
then a band with a border, so solving it and finding variances take time linear in its length.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.jit import kernel


class Rows(NamedTuple):
    """Equations misfit + local · dx[first:first + width] + shared · ds ≈ 0, with unit errors."""

    first: Indices
    local: Floats
    shared: Floats
    misfit: Floats

    def scaled(self, factor: Floats) -> "Rows":
        """Each equation times its factor."""
        column = factor[:, None]
        return Rows(self.first, self.local * column, self.shared * column, self.misfit * factor)

    def times(self, chain: Floats) -> Floats:
        """local · chain[first:first + width] for each equation."""
        out = np.zeros(len(self.first))
        _multiply(self.first, self.local, np.ascontiguousarray(chain), out)
        return out


@kernel
def _multiply(first: Indices, local: Floats, chain: Floats, out: Floats) -> None:
    for row in range(len(first)):
        part, total = chain[first[row] :], 0.0
        for i in range(local.shape[1]):
            total += local[row, i] * part[i]
        out[row] = total


@kernel
def _accumulate(
    first: Indices, local: Floats, shared: Floats, misfit: Floats, band: Floats, border: Floats
) -> None:
    """Add to the normal equations. `band[i, k]` is the element (i + k, i) of the chain's block.

    `border` has a row for every unknown, and a column for each shared one and for the gradient.
    """
    width, count = local.shape[1], shared.shape[1]
    for row in range(len(first)):
        for i in range(width + count):
            value = local[row, i] if i < width else shared[row, i - width]
            if value != 0:
                at = first[row] + i if i < width else len(band) + i - width
                for k in range(width - i):
                    band[at, k] += value * local[row, i + k]
                for k in range(count):
                    border[at, k] += value * shared[row, k]
                border[at, count] += value * misfit[row]


@kernel
def _invert(factor: Floats, inverse: Floats) -> None:
    """The band of (L Lᵀ)⁻¹ from that of L, by Takahashi's recurrence."""
    size, width = factor.shape
    for i in range(size - 1, -1, -1):
        reach = min(width, size - i)
        for j in range(reach - 1, -1, -1):
            total = 0.0 if j else 1 / factor[i, 0]
            for k in range(1, reach):
                total -= factor[i, k] * inverse[i + min(j, k), abs(j - k)]
            inverse[i, j] = total / factor[i, 0]


@kernel
def _forms(first: Indices, a: Floats, b: Floats, inverse: Floats, out: Floats) -> None:
    """Add aᵀ Z b for each row to `out`, from the band of Z."""
    width = a.shape[1]
    for row in range(len(first)):
        for i in range(width):
            if a[row, i] != 0:
                for j in range(width):
                    out[row] += a[row, i] * b[row, j] * inverse[first[row] + min(i, j), abs(i - j)]


class System:
    """The factored normal equations of some `Rows`, over a chain of `size` unknowns.

    `shared` is the present value of the shared unknowns. `step` is the change in the chain and then
    in those that minimises the sum of squares, and `gain` is what it would take off that sum.
    `spread` is the covariance of the shared unknowns.
    """

    def __init__(self, parts: Iterable[Rows], size: int, shared: Floats) -> None:
        from scipy.linalg import lapack

        parts, count = list(parts), len(shared)
        band, rest = np.zeros((size, parts[0].local.shape[1])), np.zeros((size + count, count + 1))
        border, corner = rest[:size], rest[size:]
        corner[:, :-1], corner[:, -1] = np.eye(count), shared
        for rows in parts:
            _accumulate(*rows, band, rest)
        band[:, 0] *= 1 + 1e-12
        factor, failed = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
        if failed:
            raise np.linalg.LinAlgError("the equations leave part of the path free")
        solved = lapack.dpbtrs(factor, border, lower=1)[0]
        reduced = corner - border[:, :-1].T @ solved
        self._factor, self._coupling = np.ascontiguousarray(factor.T), solved[:, :-1]
        self.spread = np.linalg.inv(reduced[:, :-1])
        change = -self.spread @ reduced[:, -1]
        self.step = np.append(-solved[:, -1] - self._coupling @ change, change)
        self.gain = float(-self.step @ rest[:, -1])
        self.log_determinant = float(
            2 * np.log(factor[0]).sum() + np.linalg.slogdet(reduced[:, :-1])[1]
        )

    @cached_property
    def _inverse(self) -> Floats:
        inverse = np.zeros_like(self._factor)
        _invert(self._factor, inverse)
        return inverse

    def response(self, shared: int) -> Floats:
        """How the best chain moves for each unit of one shared unknown, with the others held."""
        return np.asarray(-self._coupling[:, shared])

    def _through_shared(self, rows: Rows) -> Floats:
        pulls = [rows.times(column) for column in self._coupling.T]
        return np.asarray(rows.shared - np.reshape(pulls, rows.shared.T.shape).T)

    def covariance(self, a: Rows, b: Rows | None = None) -> Floats:
        """The covariance of each row of `a` with that row of `b`, or else its variance."""
        left = self._through_shared(a)
        right = left if b is None else self._through_shared(b)
        out = np.asarray(((left @ self.spread) * right).sum(axis=1))
        _forms(a.first, a.local, (b or a).local, self._inverse, out)
        return out
