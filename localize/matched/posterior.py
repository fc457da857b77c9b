"""From the peaks of one sample to its estimates, their 95% intervals and a status.

Each peak is a normal distribution in the scores z, by Laplace's method. Intervals span all the
peaks, and estimates come from the place that fits best.
"""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import OK
from seaduct.localize.matched.fit import Fit
from seaduct.localize.matched.modes import Roots, follow
from seaduct.localize.matched.paths import Spread
from seaduct.localize.matched.quality import BROAD
from seaduct.localize.matched.search import Result
from seaduct.localize.matched.site import Site, bottom_of
from seaduct.localize.matched.unknowns import DEEPER, RANGE, TILT

AMBIGUOUS = "ambiguous"
NO_SIGNAL = "no signal"
NO_MATCH = "no match"
TOO_FEW = "too few elements"

_DETECTED = 6.0  # surprise
_LIKELY = 0.6  # the least probability of a place that is reported as ok
_ENDS = np.array([0.025, 0.975])
_SHARES = (np.arange(40) + 0.5) / 40
_SPAN = np.linspace(-4, 4, 33)

# The RMS errors that level replicas leave, as measured by `study coverage` on charts and waves.
_OF_REPLICA = 1e-5  # of the range
_OF_RELIEF = 0.03  # of the range, for relief as high as the water is deep
_OF_WAVES = 0.015  # and for internal waves of that height
_OF_SLOPE = 0.8  # of the bottom's slope, as tilt


class Summary(NamedTuple):
    """`values` is (unknown, estimate or low or high), and `range` the same for the true range."""

    values: Floats
    range: Floats
    exponent: float
    status: str


def _quantiles(weight: Floats, mean: Floats, sd: Floats, shares: Floats) -> Floats:
    """Of a mixture of normal distributions."""
    from scipy.special import ndtr, ndtri

    if weight.size == 1:
        return np.asarray(mean + sd * ndtri(shares))
    points = np.sort((mean[:, None] + sd[:, None] * _SPAN).ravel())
    return np.asarray(np.interp(shares, ndtr((points[:, None] - mean) / sd) @ weight, points))


def depth_exponent(site: Site, fit: Fit) -> float:
    """The p for which this source's field keeps its pattern at a range in proportion to Dᵖ.

    It is 2 between ideal walls, as `flat_range` assumes, and refraction moves it. Here it is
    −D cov(k, ∂k/∂D) / var(k) over the modes, weighed by their power.
    """
    modes, some = fit.modes, slice(None, None, max(fit.modes.band.size // 6, 1))
    roots = Roots._make(np.ascontiguousarray(part[some]) for part in modes.roots)
    water = site.column(modes.values, modes.band[some], 1e-4 * modes.bottom)
    k, power = modes.k[some].real, fit.replica.power[some]
    rate = follow(water, roots, np.empty(0), site.far)[0].wavenumber.real - k
    power = power / (power.sum(axis=1, keepdims=True) + 1e-300)
    k = k - (power * k).sum(axis=1, keepdims=True)
    slope = (power * k * rate).sum() / ((power * k * k).sum() + 1e-300)
    return float(np.clip(-slope * modes.bottom / (bottom_of(water) - modes.bottom), 0.1, 4))


def _on_the_slope(site: Site, fit: Fit) -> float:
    """The flat range where a stated bottom's depth at the array gives the pattern that was found.

    A fit pins down flat_range / Dᵖ far better than either, and the bottom ties D to the range.
    """
    flat = found = float(fit.values[RANGE])
    if not (site.scenario.floor.stated and site.scenario.floor.stated.drawn):
        exponent, bottom = depth_exponent(site, fit), site.bottom + fit.values[-1]
        for _ in range(8):
            flat = (
                found * (np.interp(flat, site.paths.flat, site.paths.bottom) / bottom) ** exponent
            )
    return flat


def _missed(site: Site, spread: Spread, values: Floats) -> Floats:
    """The RMS errors in range, source depth and tilt that come of taking the ocean as level.

    Modes stretch with the water, so a source's depth acts as a share of the bottom's there.
    """
    waves = site.scenario.ocean.internal_waves.centre / site.bottom
    share = math.hypot(_OF_REPLICA, _OF_RELIEF * spread.relief, _OF_WAVES * waves)
    tilt = np.full(len(values), math.degrees(_OF_SLOPE * spread.slope))
    return np.column_stack((values[:, :TILT] * [share, spread.far_end], tilt))


def summarise(result: Result) -> Summary:
    """Sum up a sample's peaks."""
    site, fits, dispersion = result.site, result.fits, result.quality.dispersion
    unknowns, z = site.unknowns, np.array([fit.z for fit in fits])
    if unknowns.keys[-1] == DEEPER:
        z[:, RANGE] = [unknowns.score(RANGE, _on_the_slope(site, fit)) for fit in fits]
    values, stretch = np.array([unknowns.at(one) for one in z]).transpose(1, 0, 2)
    covariance = np.array([fit.covariance(dispersion) for fit in fits])
    cost = np.array([fit.cost(dispersion) for fit in fits])
    cost -= np.linalg.slogdet(covariance[:, :TILT, :TILT])[1] / 2
    weight, together = np.exp(cost.min() - cost) + 1e-300, site.together(values)
    # Many seabeds fit a place about as well. How many were found is luck, so only the best counts.
    weight *= (together * weight).max(axis=1) / (together @ weight)
    weight /= weight.sum()
    chosen = together[0] * weight
    centre = chosen @ z / chosen.sum()

    spread = site.paths.near(flat := float(unknowns.value(RANGE, centre[RANGE])))
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    missed = _missed(site, spread, values) / (stretch[:, : TILT + 1] + 1e-300)
    sd[:, : TILT + 1] = np.hypot(sd[:, : TILT + 1], missed.clip(max=1))
    table = np.empty((unknowns.size, 3))
    for at in range(unknowns.size):
        ends = _quantiles(weight, z[:, at], sd[:, at], _ENDS)
        table[at] = unknowns.value(at, np.append(centre[at], ends))
    distance, exponent = table[RANGE].copy(), math.nan
    if not site.paths.level:
        # What was measured is flat_range · (flat_range / range)^(p/2 − 1), on a path unknown.
        exponent = depth_exponent(site, fits[0])
        measured = unknowns.value(RANGE, _quantiles(weight, z[:, RANGE], sd[:, RANGE], _SHARES))
        distance[0] = flat * np.median(spread.ratio) ** (exponent / 2)
        for row, power in (distance, exponent / 2), (table[RANGE], exponent / 2 - 1):
            row[1:] = np.quantile(np.outer(measured, spread.ratio**power), _ENDS)
    for rows in table, distance[None]:
        rows[:, 1], rows[:, 2] = rows.min(axis=1), rows.max(axis=1)

    return Summary(table, distance, exponent, _status(result, float(chosen.sum())))


def _status(result: Result, probability: float) -> str:
    """A few tones can't tell a source from noise along its modes, but a broad band can."""
    judged, broad = result.quality, result.site.frequency.size >= BROAD
    if (judged.ambient if broad else judged.surprise) < _DETECTED:
        return NO_SIGNAL
    if broad and not judged.stands_out:
        return NO_MATCH
    return OK if probability >= _LIKELY and judged.ambient >= _DETECTED else AMBIGUOUS
