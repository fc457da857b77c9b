"""The joint posterior of a station's pings, which share a source and the sensors' biases."""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.localize.pair import fixes, series
from seaduct.localize.pair.draws import BEARING, Baseline, Prior
from seaduct.localize.pair.fits import (
    OUTSIDE,
    Fits,
    first_mu,
    fit_pings,
    lattice,
    leaning,
    verdicts,
)
from seaduct.localize.pair.ladder import posterior
from seaduct.localize.pair.likelihood import (
    DEPTH_1,
    DEPTH_2,
    ECHO_SCATTER,
    ECHOES,
    ERROR_1R1,
    ERROR_2R2,
    ERROR_21,
    ERROR_DEPTH,
    TAU_21,
    Group,
    Sea,
)
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.picks import Picks, Station
from seaduct.localize.pair.summary import LEVELS, Summary

Speeds = tuple[float, float]  # RMS m/s of the source from the array: outward and down

_FEW = 5
_MOST = 2000  # pings in a fit: more take far longer, and the errors that they share remain
_SPAN = 1800.0  # s each way from the middle, beyond which motion is too large to fit
_OUTLIER = 16.0  # χ² of a ping in a station: one good ping in 3,000 has more
_MAX_SCALE = 10.0  # how many times the stated errors a station's scatter may be


def fit_station(model: Model, prior: Prior, station: Station, picks: Picks) -> Fits:
    """One fit of all its pings, at its middle time.

    Bad picks go in two stages: spikes in τ₂₁ or a depth against their neighbours, then echoes
    against a fit that they can't pull. If the rest scatter by more than their errors, those are
    scaled up to match.
    """
    seconds, pings = station.seconds, picks.pings[station.rows]
    if len(pings) == 1 and not seconds[0]:
        return fit_pings(model, prior, pings)
    good = np.ones(len(pings), bool)
    for value, error in (TAU_21, ERROR_21), (DEPTH_1, ERROR_DEPTH), (DEPTH_2, ERROR_DEPTH):
        least = 0.0 if value == TAU_21 else 0.1  # a sensor's steps are no spikes
        good &= ~series.spikes(seconds, pings[:, value], np.maximum(pings[:, error], least))
    if 2 * good.sum() <= len(pings):
        return _failed(fixes.DISAGREE)
    seconds, pings = seconds[good], pings[good]
    middle = series.ping_at_zero(seconds, pings)
    if not 0 < middle[DEPTH_1] < model.deepest:
        return _failed(fixes.BAD_DEPTH)
    heard = np.isfinite(pings[:, ECHOES]).any(axis=1)
    if not heard.any():
        return fit_pings(model, prior, middle[None])._replace(used=np.array([len(pings)]))
    # The boat drifts in any level direction, and the source moves in any direction at all.
    vertical = max(model.speed, station.speed) / math.sqrt(3)
    radial = math.hypot(max(model.drift, station.drift) / math.sqrt(2), vertical)
    near = heard & (np.abs(seconds) <= _SPAN)
    rows = np.flatnonzero(near if radial and near.sum() >= _FEW else heard)
    rows = rows[_spread(len(rows), _MOST)]
    return _joint(model, prior, (radial, vertical), seconds[rows], pings[rows], middle)


def _spread(count: int, most: int) -> Indices:
    """At most so many of `count` indices, evenly from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _failed(status: str) -> Fits:
    fits = Fits.empty(1)
    fits.status[0], fits.used[0], fits.scale[0] = status, 0, math.nan
    return fits


def _group(model: Model, speeds: Speeds, seconds: Floats, pings: Floats, middle: Floats) -> Group:
    modes = series.motion_modes(np.append(0.0, seconds))
    moves = [speed * modes if speed else np.zeros((len(modes), 0)) for speed in speeds]
    sway = speeds[0] * float(np.ptp(seconds)) / 4
    everything = np.vstack([middle, pings])
    return Group(everything, model.depth_bias, moves[0], moves[1], sway, 0.0, _OUTLIER)


def _joint(
    model: Model, prior: Prior, speeds: Speeds, seconds: Floats, pings: Floats, middle: Floats
) -> Fits:
    """Fit until no more pings are dropped. A few of them first find a moving source's slant."""
    mean, sd = model.separation(middle[[DEPTH_2]] - middle[DEPTH_1])
    base = Baseline(*map(float, (middle[DEPTH_1], middle[DEPTH_2], mean[0], sd[0])))

    def fit(sea: Sea, prior: Prior, group: Group) -> tuple[float, Floats, Fits, float]:
        """The least χ², each ping's share of it, the fit, and the median slant range."""
        mu = float(np.median(first_mu(sea, group.pings[1:])))
        fits, misfits = Fits.empty(1), np.zeros(len(group.pings))
        out = Summary(fits.quantiles[0], fits.values[0])
        misfit = posterior(sea, prior, group, base, mu, lattice(), out, misfits)
        return misfit, misfits[1:], fits, math.hypot(*out.quantiles[:BEARING, len(LEVELS) // 2])

    scale, slant, count = 1.0, 0.0, len(pings)
    if any(speeds):
        few = _spread(count, _FEW)
        slant = fit(model.sea, prior, _group(model, speeds, seconds[few], pings[few], middle))[-1]
    for last in False, False, False, False, True:
        scaled = pings.copy()
        scaled[:, [ERROR_1R1, ERROR_2R2, ERROR_DEPTH, ECHO_SCATTER]] *= scale
        sea = model.sea._replace(roughness=model.sea.roughness * scale)
        group = _group(model, speeds, seconds, scaled, middle)._replace(slant=slant)
        group = group._replace(outlier=math.inf) if last else group
        misfit, misfits, fits, slant = fit(sea, prior, group)
        if misfit == math.inf:
            return _failed(fixes.SHADOW)
        echoes = np.isfinite(pings[:, ECHOES])
        typical = float(np.median(misfits)) / (2 * math.log(2))  # of χ² with two degrees
        good = np.isfinite(misfits) & (misfits <= _OUTLIER * (typical if typical > 3 else 1))
        growth = _excess(misfits[good], int(echoes[good].sum()))
        if 2 * good.sum() <= count or not scale * growth < _MAX_SCALE:
            return _failed(fixes.DISAGREE)
        if last or (misfits.max() <= _OUTLIER and growth == 1):
            break
        seconds, pings, scale = seconds[good], pings[good], scale * growth
    leans = leaning(model, prior, fits.quantiles, np.array([misfit]))[0]
    if leans and misfit - fit(sea, model.anywhere, group)[0] > OUTSIDE:
        return _failed(fixes.NO_FIT)
    strain = misfit - misfits[np.isfinite(misfits)].sum()
    status = verdicts(fits.values, np.array([strain]), echoes.any(axis=0).sum(keepdims=True))
    return fits._replace(status=status, used=np.array([len(pings)]), scale=np.array([scale]))


def _excess(misfits: Floats, delays: int) -> float:
    """How many times their stated errors the echo delays scatter, or 1 if chance can explain it.

    Chance is taken to reach the χ² that one station in 1,000 passes (Wilson and Hilferty's form).
    """
    freedom = max(delays - 2, 1)
    ratio, spread = float(misfits.sum()) / freedom, 2 / (9 * freedom)
    return math.sqrt(ratio) if ratio > (1 - spread + 3.09 * math.sqrt(spread)) ** 3 else 1.0
