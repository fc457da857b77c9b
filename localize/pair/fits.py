"""Posteriors of single pings, and the verdict on any posterior."""

import math
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.generate.results import OK
from seaduct.localize.pair import fixes
from seaduct.localize.pair.draws import DEPTH, FOR_HEADING, RANGE, Prior
from seaduct.localize.pair.ladder import each_ping
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ECHOES,
    ERROR_DEPTH,
    Sea,
)
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.summary import LEVELS, Summary

ONE_ECHO_SPAN = 2.0  # one echo gives a range only if the interval's ends are within this ratio
OUTSIDE = 11.0  # χ² that a source outside the limits may gain: one true fix in 1,000 gains more
_NO_FIT = 25.0  # χ² that the best source may leave: one true ping in 100,000 leaves more
_DRAWS, _GENERATOR = 1024, (1, 283, 157, 385)
_CELLS = 8  # of range, and of depth, in which a ping with no echo is traced


class Fits(NamedTuple):
    """For each fix: its status, its `Summary`, the pings used and the error scale."""

    status: NDArray[np.object_]
    quantiles: Floats
    values: Floats
    used: NDArray[np.int64]
    scale: Floats

    @classmethod
    def empty(cls, count: int) -> Self:
        """Fits of one ping each, to be filled in."""
        quantiles, values = np.zeros((count, 3, len(LEVELS))), np.zeros((count, 3, 3))
        status = np.full(count, OK, object)
        return cls(status, quantiles, values, np.ones(count, np.int64), np.ones(count))

    def put(self, rows: Indices | list[int], others: "Fits") -> None:
        """Replace some of the fits."""
        for mine, theirs in zip(self, others, strict=True):
            mine[rows] = theirs


@cache
def lattice() -> Floats:
    """The `points` that `draw` takes: a rank-1 lattice."""
    from statistics import NormalDist

    points = (np.outer(_GENERATOR, np.arange(_DRAWS)) % _DRAWS + 0.5) / _DRAWS
    points[FOR_HEADING] = list(map(NormalDist().inv_cdf, points[FOR_HEADING]))
    return points


def _places(prior: Prior) -> Floats:
    """Ranges and depths (cell, draw, 2) that stand for the prior, with each cell's centre first."""
    each = _DRAWS // _CELLS**2
    inside = (np.outer(np.arange(each), [1, 7]) + each / 2 + 0.5) % each / each
    corners = np.array(list(np.ndindex(_CELLS, _CELLS)))
    places = (corners[:, None] + inside) / _CELLS
    for quantity in RANGE, DEPTH:
        below = np.append(0, prior.density[quantity].cumsum())
        low, high = prior.limits[quantity].tolist()
        edges = np.linspace(low, high, len(below))
        places[..., quantity] = np.interp(places[..., quantity] * below[-1], below, edges)
    return np.asarray(places)


def first_mu(sea: Sea, pings: Floats) -> Floats:
    """Each ping's μ along straight rays, c τ / 2h, by its front echo or else its rear one."""
    front, rear = (pings[:, ECHOES] / pings[:, [DEPTH_1, DEPTH_2]]).T
    return np.asarray(np.where(np.isnan(front), rear, front) * sea.columns[0, 1] / 2)


def _least_misfits(model: Model, prior: Prior, pings: Floats, fits: Fits) -> Floats:
    """Fit pings one by one into `fits`. For a lone ping, a sensor's bias and its error are one."""
    mu, bias = first_mu(model.sea, pings), np.hypot(model.depth_bias, pings[:, ERROR_DEPTH])
    givens = np.column_stack([mu, bias, *model.separation(pings[:, DEPTH_2] - pings[:, DEPTH_1])])
    pings = pings.copy()
    pings[:, ERROR_DEPTH] = 0
    places = _places(prior) if np.isnan(mu).any() else np.zeros((0, 0, 2))
    return each_ping(model.sea, prior, pings, givens, places, lattice(), Summary(*fits[1:3]))


def leaning(model: Model, prior: Prior, quantiles: Floats, misfits: Floats) -> Mask:
    """Which fits lean on a limit, and so poorly that a source beyond it may fit far better."""
    leans = (quantiles[..., [0, -1]] == prior.limits) & (prior.limits != model.anywhere.limits)
    return np.asarray(leans.any(axis=(1, 2)) & (misfits > OUTSIDE) & (misfits < math.inf))


def verdicts(values: Floats, misfits: Floats, echoes: Indices) -> NDArray[np.object_]:
    """The status of fits that leave these χ², with echoes at so many of the hydrophones."""
    status = np.array([fixes.NO_ECHO, fixes.ONE_ECHO, OK], object)[echoes]
    _, low, high = values[:, RANGE].T
    status[(echoes == 1) & (high < ONE_ECHO_SPAN * low)] = OK
    status[~(misfits < _NO_FIT)] = fixes.NO_FIT
    status[misfits == math.inf] = fixes.SHADOW
    return status


def fit_pings(model: Model, prior: Prior, pings: Floats) -> Fits:
    """The posterior of each ping."""
    fits, echoes = Fits.empty(len(pings)), np.isfinite(pings[:, ECHOES]).sum(axis=1)
    misfits = _least_misfits(model, prior, pings, fits)
    fits.status[:] = verdicts(fits.values, misfits, echoes)
    suspect = leaning(model, prior, fits.quantiles, misfits) & (echoes > 0) & (misfits < _NO_FIT)
    if (rows := np.flatnonzero(suspect)).size:
        free = _least_misfits(model, model.anywhere, pings[rows], Fits.empty(len(rows)))
        fits.status[rows[misfits[rows] - free > OUTSIDE]] = fixes.NO_FIT
    return fits
