"""From the peaks of one sample to its estimates, their 95% intervals and a status.

Each peak is a normal distribution in the scores z, by Laplace's method, and weighs as much as the
probability under it. Intervals span all the peaks, and estimates come from the likeliest place.
"""

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.localize.matched.search import Result
from seaduct.localize.matched.unknowns import RANGE, TILT

OK = "ok"
AMBIGUOUS = "ambiguous"
NO_SIGNAL = "no signal"
NO_MATCH = "no match"
TOO_FEW = "too few elements"

_DETECTED = 6.0  # surprise
_BROAD, _STANDS_OUT = 12, 3.0  # over this many frequencies, a true peak has this prominence
_LIKELY = 0.6  # the least probability of the place that is reported as ok
_ENDS = np.array([0.025, 0.975])
_SHARES = (np.arange(200) + 0.5) / 200
_SPAN = np.linspace(-4, 4, 33)

# What level replicas miss, as RMS shares of the flat range. See benchmarks/matched_accuracy.py.
_REPLICA_ERROR = 3e-5
_PER_ROUGHNESS = 0.05
_PER_WAVE = 0.02  # for internal waves as high as the water is deep


def _quantiles(weight: Floats, mean: Floats, sd: Floats, shares: Floats) -> Floats:
    """Of a mixture of normal distributions."""
    from scipy.special import ndtr, ndtri

    if weight.size == 1:
        return np.asarray(mean + sd * ndtri(shares))
    points = np.sort((mean[:, None] + sd[:, None] * _SPAN).ravel())
    return np.asarray(np.interp(shares, ndtr((points[:, None] - mean) / sd) @ weight, points))


def summarise(result: Result) -> tuple[Floats, Floats, str]:
    """Each unknown's (estimate, low, high), the same for the true range, and the status."""
    site, dispersion = result.site, result.quality.dispersion
    unknowns, paths = site.unknowns, site.paths
    z = np.array([fit.z for fit in result.fits])
    values = np.array([fit.values for fit in result.fits])
    covariance = np.array([fit.covariance(dispersion) for fit in result.fits])
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    cost = np.array([fit.cost(dispersion) for fit in result.fits])
    cost -= np.linalg.slogdet(covariance[:, :TILT, :TILT])[1] / 2
    weight, together = np.exp(cost.min() - cost) + 1e-300, site.together(values)
    # Many seabeds fit a place about as well. How many were found is luck, so only the best counts.
    weight *= (together * weight).max(axis=1) / (together @ weight)
    weight /= weight.sum()
    chosen = together[0] * weight
    centre = chosen @ z / chosen.sum()

    flat = float(unknowns.value(RANGE, centre[RANGE]))
    waves = site.scenario.ocean.internal_waves.centre / site.bottom
    missed = np.linalg.norm(
        [_REPLICA_ERROR, _PER_ROUGHNESS * paths.roughness(flat), _PER_WAVE * waves]
    )
    stretch = np.array([unknowns.at(one)[1][RANGE] for one in z])
    sd[:, RANGE] = np.hypot(sd[:, RANGE], missed * values[:, RANGE] / stretch)

    table = np.empty((unknowns.size, 3))
    for at in range(unknowns.size):
        low, high = _quantiles(weight, z[:, at], sd[:, at], _ENDS)
        ends = [centre[at], min(low, centre[at]), max(high, centre[at])]
        table[at] = unknowns.value(at, np.array(ends))
    distance = table[RANGE]
    if not paths.level:
        ratios = paths.ratios(flat)
        flats = unknowns.value(RANGE, _quantiles(weight, z[:, RANGE], sd[:, RANGE], _SHARES))
        ends = np.quantile(np.outer(flats[2::5], ratios), _ENDS)
        middle = flat * np.median(ratios)
        distance = np.array([middle, min(ends[0], middle), max(ends[1], middle)])

    if result.quality.surprise < _DETECTED:
        return table, distance, NO_SIGNAL
    if site.frequency.size >= _BROAD and result.quality.prominence < _STANDS_OUT:
        return table, distance, NO_MATCH
    return table, distance, OK if chosen.sum() >= _LIKELY else AMBIGUOUS
