"""Notice water that is deeper or shallower than any in training.

Water that is deeper by the share ε gives nearly the field of a source that is nearer by 2ε, so the
match stays good while the range goes wrong. What gives it away is that the field is stretched down
the array: at the depth z it lies δ = εz deeper than the replica has it. An array that hangs δ
higher looks the same, and so may another profile. So the estimate stays, and its interval widens.
"""

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.learn.examples import Spectra
from seaduct.learn.layout import Layout
from seaduct.learn.network.matching import Matches
from seaduct.learn.network.steering import coherence, uprighting
from seaduct.learn.network.whitening import squared

_STEEPEST = 0.35  # the sine of the steepest arrivals that count
_INCOHERENT = 0.1  # the share of a replica that its neighbours don't predict
_STEP = 0.01  # m, of the derivative in depth
_CANDIDATES, _NEAR = 4, 0.01  # how many are read, within what of the best one's log range
_SURE = 3.0  # standard errors
_SLACK = 1.15  # the linear fit falls short of a large displacement
_OPPOSITE = 0.3  # of the error, for causes that move the range the other way


class Displacement:
    """Measures δ, by the least-squares fit of q = a (w − δ ∂w/∂z) to a sample q at each frequency.

    The derivative of a replica w is that of its best interpolation along the array, which fades by
    itself where the elements are too far apart.
    """

    def __init__(self, replicas: Spectra, layout: Layout) -> None:
        self._replicas, self._layout = replicas, layout
        below, level, above = (coherence(layout, _STEEPEST, at) for at in (_STEP, 0, -_STEP))
        level += _INCOHERENT * np.eye(layout.depth.size)
        slope = np.linalg.solve(level, (below - above).swapaxes(1, 2) / (2 * _STEP))
        self._slope = slope.astype(np.complex64)

    def __call__(self, vectors: Spectra, matches: Matches) -> Floats:
        """For each sample, the error −2δ / z in log range that δ means, and its standard error."""
        replica, place = matches.replica[:, :_CANDIDATES], matches.place[:, :_CANDIDATES]
        share = matches.valid[:, :_CANDIDATES] & (np.abs(place - place[:, :1]) < _NEAR)
        share = share / np.maximum(share.sum(axis=1, keepdims=True), 1)
        upright = vectors * uprighting(self._layout, matches.tilt[:, 0])
        gain, weight, matched = np.zeros((3, *vectors.shape[:2]))
        for column, counted in zip(replica.T, share.T, strict=True):
            replicas = self._replicas[column]
            slopes = (replicas.swapaxes(0, 1) @ self._slope).swapaxes(0, 1)
            slopes -= replicas * np.vecdot(replicas, slopes)[..., None]
            match, turn = (np.einsum("sfn,sfn->sf", part, upright) for part in (replicas, slopes))
            gain += counted[:, None] * (turn * match.conj()).real
            weight += counted[:, None] * squared(match) * np.vecdot(slopes, slopes).real
            matched += counted[:, None] * squared(match)
        noise = np.abs(squared(vectors).sum(axis=2) - matched) / (2 * vectors.shape[2] - 2)
        sums = np.column_stack([gain.sum(axis=1), np.sqrt((noise * weight).sum(axis=1))])
        metres = sums / (weight.sum(axis=1, keepdims=True) + 1e-12)
        return np.asarray(2 * metres / self._layout.depth.mean())


def allowances(measured: Floats, usual: float) -> tuple[Floats, Floats]:
    """How far below and above its estimate each log range may lie; zeros if it is in place.

    `usual` is what the training oceans and the spacing of the replicas cause.
    """
    error, noise = measured.T
    limit = np.maximum(usual, _SURE * noise)
    reach = np.where(np.abs(error) > limit, _SLACK * np.abs(error) + limit, 0)
    return reach * np.where(error > 0, 1, _OPPOSITE), reach * np.where(error > 0, _OPPOSITE, 1)
