"""Take the source out of the spectra: a direction and a weight are left at each frequency."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaduct.acoustics.checks import Singles
from seaduct.learn.examples import Spectra

_NEIGHBOURS = 4  # bins on each side, whose median power a bin is compared with
_LOUD, _BROKEN = 4.0, 30.0  # an element's power over the median element's
_LEAST_FREQUENCIES = 8  # with fewer, interference alone makes some elements loud
_TINY = np.float32(1e-30)


class Whitened(NamedTuple):
    """Samples without their source's level, colour or snapshots."""

    vectors: Spectra  # (sample, frequency, element); the squared norm is the frequency's weight
    weights: Singles  # (sample, frequency); they add up to 1, or to 0 in a silent sample
    live: Singles  # (sample,): the share of the elements that hear anything


def whiten(pressure: Spectra) -> Whitened:
    """The principal eigenvector of the snapshots' covariance, at each frequency.

    A bin of power P has the weight P / (P + 2 M), where M is the median of its neighbours, so
    tonals count most, and a bin where the source has faded least. An element that is far louder
    than the rest is turned down, or off.
    """
    peak = np.abs(pressure.view(np.float32)).max(axis=(1, 2, 3), keepdims=True)
    pressure = pressure / np.maximum(peak, _TINY)
    if pressure.shape[2] >= _LEAST_FREQUENCIES:
        pressure *= _gains(squared(pressure).sum(axis=1))[:, None, None]
    vectors = _principal(pressure)
    power = squared(vectors)
    live = power.any(axis=1).mean(axis=1, dtype=np.float32)
    power = power.sum(axis=2)
    padded = np.pad(power, [(0, 0), (_NEIGHBOURS, _NEIGHBOURS)], "symmetric")
    usual = np.sort(sliding_window_view(padded, 2 * _NEIGHBOURS + 1, axis=1))[..., _NEIGHBOURS]
    weights = power / (power + 2 * usual + _TINY)
    weights /= weights.sum(axis=1, keepdims=True) + _TINY
    return Whitened(vectors * np.sqrt(weights / (power + _TINY))[..., None], weights, live)


def squared(values: Spectra) -> Singles:
    """The squared modulus."""
    return np.asarray(values.real**2 + values.imag**2)


def _gains(power: Singles) -> Singles:
    """Each element's gain, from the power (sample, frequency, element)."""
    level = (power / (power.sum(axis=2, keepdims=True) + _TINY)).sum(axis=1)
    ordered, silent = np.sort(level), (level == 0).sum(axis=1, keepdims=True)
    middle = np.minimum((silent + level.shape[1]) // 2, level.shape[1] - 1)
    excess = level / (np.take_along_axis(ordered, middle, axis=1) + _TINY)
    return np.asarray((excess < _BROKEN) * np.sqrt(_LOUD / np.maximum(excess, _LOUD)))


def _principal(pressure: Spectra) -> Spectra:
    """The first singular vector of each frequency's snapshots, times its singular value."""
    if pressure.shape[1] == 1:
        return pressure[:, 0]
    rows = pressure.transpose(0, 2, 1, 3)
    columns = rows.conj().swapaxes(2, 3)
    if rows.shape[2] <= rows.shape[3]:
        mixing = np.linalg.eigh(rows @ columns)[1][..., -1]
        return np.asarray((mixing.conj()[:, :, None] @ rows)[:, :, 0])
    values, vectors = np.linalg.eigh(columns @ rows)
    heard = pressure.any(axis=1)  # rounding leaves something at a dead element
    return np.asarray(vectors[..., -1].conj() * np.sqrt(np.abs(values[..., -1:])) * heard)
