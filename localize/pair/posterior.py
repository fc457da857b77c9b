"""The default method: the nonlinear posterior under the scenario's prior."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.generate.results import OK
from seaduct.localize.pair import fixes
from seaduct.localize.pair.draws import BEARING, RANGE, Prior
from seaduct.localize.pair.fits import Fits, fit_pings
from seaduct.localize.pair.fixes import Fixes
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import Picks, Station
from seaduct.localize.pair.stations import fit_station
from seaduct.localize.pair.summary import ranks

_NEARER = 0.9  # the probability under the least range at which the estimate goes there too
_BATCH = 256  # fixes whose quantiles are held at once
_UNITS = np.array([1, 1, 180 / math.pi])


def solve(
    model: Model, picks: Picks, stations: Sequence[Station] | None, truth: Floats | None = None
) -> Fixes:
    """A fix for each ping, or for each of `stations`."""

    def fit(prior: Prior, rows: Indices) -> Fits:
        if stations is None:
            return fit_pings(model, prior, picks.pings[rows])
        fits = Fits.empty(len(rows))
        for at, row in enumerate(rows.tolist()):
            fits.put([at], fit_station(model, prior, stations[row], picks))
        return fits

    status = picks.status if stations is None else np.array([s.status for s in stations], object)
    result, usable = Fixes.empty(status.copy()), np.flatnonzero(status == OK)
    used, scale = np.zeros(len(status), np.int64), np.full(len(status), np.nan)
    for start in range(0, len(usable), _BATCH):
        rows = usable[start : start + _BATCH]
        fits = _from_zero(model, fit, rows)
        result.status[rows], used[rows], scale[rows] = fits.status, fits.used, fits.scale
        result.values[rows] = fits.values * _UNITS[:, None]
        if truth is not None:
            result.ranks[rows] = ranks(fits.quantiles, truth[rows] / _UNITS)

    unknown = np.tile((result.status != OK)[:, None], 3)
    unknown[:, BEARING] &= ~np.isin(result.status, fixes.BEARING_ONLY)
    result.values[unknown] = result.ranks[unknown] = np.nan
    if stations is not None:
        result.extra = {"pings_used": used, "error_scale": scale}
    return result


def _from_zero(model: Model, fit: Callable[[Prior, Indices], Fits], rows: Indices) -> Fits:
    """Fits that allow for a source under the array, which the scenario's prior leaves out.

    Where the picks can't tell, the estimate is the scenario's and the intervals hold both fits.
    """
    fits, least = fit(model.prior, rows), model.prior.limits[RANGE, 0]
    inside, failed = fits.status == OK, np.isin(fits.status, [fixes.NO_FIT, fixes.DISAGREE])
    again = np.flatnonzero(np.where(inside, fits.values[:, RANGE, 1] == least, failed))
    if model.prior_from_zero is None or not again.size:
        return fits
    other = fit(model.prior_from_zero, rows[again])
    nearer = ranks(other.quantiles[:, RANGE], np.full(len(again), least)) > _NEARER
    found = other.status == OK
    fits.values[again[found]] = fixes.holding(fits.values[again[found]], other.values[found])
    stands = found & (nearer | ~inside[again])
    fits.put(again[stands], Fits(*(column[stands] for column in other)))
    return fits
