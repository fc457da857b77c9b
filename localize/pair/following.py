"""Follow one source: choose its sides, fit its path, and give each ping's place on it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices, Mask
from seaduct.generate.results import Z_95
from seaduct.localize.pair.dive import DOWN, EAST, HEADING, NORTH, SWING, TOW, Dive, Heard
from seaduct.localize.pair.fixes import interval
from seaduct.localize.pair.likelihood import DEPTH_1
from seaduct.localize.pair.model import WHALE_SPEED, Model
from seaduct.localize.tracking.ellipses import covariances, ellipses
from seaduct.localize.tracking.mirrors import Guide, choose, open_ends, running_median, thinned
from seaduct.localize.tracking.smoother import Scales
from seaduct.scenarios.plane import azimuth_of

FEWEST = 4  # pings that make a path
_STILL = 0.01  # m/s
_SPACING, _COARSE = 10.0, 20.0  # s between knots: in the path, and in the search for its sides
_SEARCH_STEP = 5.0  # s between the pings of that search
_BLIND = 90.0  # s of silence in which a source may change sides
_UNDER, _LEVEL = 0.3, 0.06  # clearances that errors alone can give, and can't tell apart
_CROSSING = 60.0  # s that a source takes to pass through those
_CLOSE = 100.0  # m within which errors move a source aside by no less than they do at that range
_UNSURE = 0.975  # the probability under which the intervals hold the other side's path too
_GPS = 4.0  # m RMS on each axis, of the array's place
_LOST = 60.0  # s each way in which over half of the pings must be on the path


class Followed(NamedTuple):
    """A source's path at each of its pings.

    `values` is as in `Fixes`. `starboard` is the probability of that side, `ellipse` (3, ping) is
    about the likelier one, and `front` and `heading` are the array's as fitted. `outlier` marks
    pings that are off the path, and `lost` those where no path fits. `scales` can start
    another fit.
    """

    values: Floats
    starboard: Floats
    ellipse: Floats
    front: Complexes
    heading: Floats
    outlier: Mask
    lost: Mask
    scales: Scales


def first_scales() -> Scales:
    """The scenario's errors and speeds, as they stand."""
    return Scales(np.ones(3), np.ones(3), np.ones(4))


def _guide(model: Model, heard: Heard, single: Floats) -> Guide:
    """Both images of a running median through single-ping ranges, depths and bearings."""
    seconds, (slant, depth, _) = heard.seconds, model.usual_source

    def smooth(values: Floats, span: float, otherwise: float) -> Floats:
        known = np.isfinite(values)
        if not known.any():
            return np.full(len(values), otherwise)
        step = max(float(np.median(np.diff(seconds[known], prepend=seconds[0] - 1))), 0.05)
        medians = running_median(values[known], max(int(span / step), 5))
        return np.interp(seconds, seconds[known], medians)

    slants = np.hypot(single[:, 0], single[:, 1])
    sine = smooth(single[:, 1] / slants, 20, min(depth / slant, 0.5))
    slants, rows = smooth(slants, 120, slant), thinned(seconds, _SEARCH_STEP)
    distance, depths = (slants * np.sqrt(1 - sine**2))[rows], (slants * sine)[rows]
    bearing = np.radians(smooth(single[:, 2], 20, 90.0)).clip(0.03, np.pi - 0.03)[rows]
    turned = heard.array.ahead[rows] * np.exp(np.outer([1j, -1j], bearing))  # port, starboard
    places = heard.array.place[rows] + distance * turned
    below = depths - heard.pings[rows, DEPTH_1]
    slants = np.hypot(distance, below)
    clearance = distance * np.sin(bearing) / slants.clip(_CLOSE)
    breaks = np.diff(seconds[rows], prepend=seconds[0]) > _BLIND
    breaks |= open_ends(clearance) & (slants < 2 * _CLOSE)
    for order in slice(None), slice(None, None, -1):
        if (at := _unseen_crossing(clearance[order])) and (distance < below)[order][at]:
            breaks[order][at] = True
    images = np.stack([places.real, places.imag, np.tile(depths, (2, 1))], axis=-1)
    guide = Guide(seconds[rows], images, 0.03 * slants + 1, clearance, breaks)
    for order in slice(None), slice(None, None, -1):
        legs, reach = guide.legs()[order], round(_CROSSING / _SEARCH_STEP / 2)
        for at in _arrivals(clearance[order], reach):
            breaks[order][at] |= legs[max(at - reach, 0)] == legs[at + reach]
    return guide


def _arrivals(clearance: Floats, stay: int) -> list[int]:
    """Where the source has come in to the array's line, and will keep to it for `stay` steps.

    It may cross there and again as it leaves, while the clearance shows only one long dip.
    """
    found, clear = [], False
    for at in range(len(clearance) - stay):
        ahead = clearance[at : at + stay + 1]
        if clear and ahead.max() < _UNDER and ahead[0] - ahead.min() < _LEVEL:
            found.append(at)
            clear = False
        clear |= ahead[0] > _UNDER
    return found


def _unseen_crossing(clearance: Floats) -> int:
    """The middle of a first stretch in which the source keeps to the array's line, or else 0.

    A crossing shows as a dip in the clearance, but one that is under way at the start makes none.
    """
    level = int(np.logical_and.accumulate(np.abs(clearance - clearance[0]) < _LEVEL).sum())
    return level // 2 if clearance[0] < _UNDER and level * _SEARCH_STEP >= _CROSSING else 0


def follow(
    model: Model,
    heard: Heard,
    single: Floats,
    may_rest: bool,
    scales: Scales | None = None,
    lean: float = 0.0,
) -> Followed:
    """The path through `FEWEST` or more pings, whose `single` fixes are (ping, quantity).

    Those only give a first guess, so most of them may be NaN.

    The source is let move as a whale does. If it `may_rest`, the scenario's lower speed is taken
    where the evidence is for that. Given the `scales` of an earlier fit, this one does less work.
    `lean` is the log of the prior odds that the source starts to starboard.
    """
    guide, search = _guide(model, heard, single), heard.take(thinned(heard.seconds, _SEARCH_STEP))
    speed, quick = max(model.speed, WHALE_SPEED), scales is not None
    scales = scales or first_scales()

    def make(start: float = -math.inf, end: float = math.inf) -> Dive:
        rows = np.flatnonzero((search.seconds >= start) & (search.seconds <= end))
        assert scales
        return Dive(model, search.take(rows), speed, _COARSE, scales)

    def whole(sides: Indices) -> Dive:
        assert scales
        dive = Dive(model, heard, speed, _COARSE if quick else _SPACING, scales)
        guide.solve(dive, sides)
        for locally in (False,) if quick else (False, True, True):
            dive.tune(locally)
        return dive

    sides, probability = choose(guide, make, lean)
    if not quick:
        rough = guide.solve(make(), sides)
        for _ in range(3):
            rough.tune()
        scales = rough.scales
        doubted = (
            min(probability) < 0.9999 or max(*scales.noise, *scales.wander, scales.agility) > 2
        )
        if may_rest and model.speed < speed:
            speed = max(model.speed, _STILL)
            resting = guide.solve(make(), sides).evidence() > rough.evidence()
            speed, doubted = (speed, True) if resting else (WHALE_SPEED, doubted)
        if doubted:
            if (np.hypot(single[:, 0], single[:, 1] - heard.pings[:, DEPTH_1]) < _CLOSE).any():
                # So near, a path on the wrong side can look steadier than any whale is.
                scales = replace(scales, agility=max(scales.agility, 1.0))
            sides, probability = choose(guide, make, lean)
    best = whole(sides)
    values, starboard, ellipse = _summary(best)
    probability = probability[guide.nearest(heard.seconds)]
    if (unsure := probability < _UNSURE).any():
        other = _summary(whole(1 - sides))[0]
        values[unsure, :, 1] = np.minimum(values, other)[unsure, :, 1]
        values[unsure, :, 2] = np.maximum(values, other)[unsure, :, 2]
    return Followed(
        values,
        probability * starboard + (1 - probability) * (1 - starboard),
        ellipse,
        best.front(best.shared),
        azimuth_of(best.ahead(best.at(heard.seconds), best.shared)),
        best.outliers(),
        best.lost(heard.seconds, _LOST),
        best.scales,
    )


def _summary(dive: Dive) -> tuple[Floats, Floats, Floats]:
    """Estimates and intervals as in `Fixes`, the chance that it is to starboard, and ellipses."""
    from scipy.special import ndtr

    curves, array, system = dive.curves, dive.heard.array, dive.posterior()
    basis, path = curves.basis(dive.seconds), dive.at(dive.seconds)
    offset = path[:, :2] @ [1, 1j] - dive.front(dive.shared)
    distance, depth = np.abs(offset).clip(1e-3), path[:, DOWN].clip(0, dive.model.deepest)

    def spread(gradient: Complexes, swing: float = 0.0) -> Floats:
        """The deviation of what has this gradient in the offset, and this slope in the heading."""
        slopes, shared = (
            np.zeros((len(offset), 1, SWING + 1)),
            np.zeros((len(offset), curves.shared)),
        )
        slopes[:, 0, EAST], slopes[:, 0, NORTH], slopes[:, 0, SWING] = (
            gradient.real,
            gradient.imag,
            swing,
        )
        shared[:, HEADING:] = swing * dive.swings
        shared[:, TOW] -= (array.shift * gradient.conj()).real
        return np.sqrt(system.covariance(curves.rows(basis, slopes, 0.0, shared)))

    east, north, down = (curves.rows(basis, pick[None]) for pick in np.eye(3))
    outward, depth_sd = spread(offset / distance), np.sqrt(system.covariance(down))
    bearing_sd = spread(-1j * offset / distance**2, 1.0)
    bearing = -np.angle(offset / dive.ahead(path, dive.shared))  # positive to starboard
    farthest = np.maximum(dive.model.prior.limits[0, 1], 1.5 * distance)
    values = np.stack(
        [
            _lopsided(distance, outward, farthest),
            _lopsided(depth, depth_sd, dive.model.deepest),
            _angles(np.abs(bearing), np.hypot(bearing_sd, dive.heading_error)),
        ],
        axis=1,
    )
    ellipse = ellipses(covariances(system, east, north) + _GPS**2 * np.eye(2))
    # The delays are linear in the square of the distance y from the array's line, so the line is
    # y² / 2yσ deviations away, and not y / σ. Nearer than that, the source may have crossed unseen.
    # Under the array a wrong depth passes for a y of its own, which the fit's errors don't show.
    under = _UNDER / 3 * (depth - dive.heard.pings[:, DEPTH_1]).clip(_CLOSE) / distance
    doubt = np.maximum(np.hypot(2 * bearing_sd, dive.heading_error), under)
    return values, ndtr(np.sin(bearing) / doubt), ellipse


def _lopsided(estimate: Floats, sd: Floats, most: Floats | float) -> Floats:
    """A length and its 95% interval. The delays are linear in 1 / length, so it reaches far out.

    The near end is that of a normal in the length itself, which holds under the array.
    """
    shrink = (1 - Z_95 * sd / estimate.clip(1e-3)).clip(1e-6)
    high = np.minimum(np.maximum(estimate / shrink, estimate + Z_95 * sd), most)
    return np.stack([estimate, (estimate - Z_95 * sd).clip(0), high], axis=-1)


def _angles(bearing: Floats, sd: Floats) -> Floats:
    """A bearing and its 95% interval in degrees. It leans endwise, as τ₂₁ is its cosine."""
    values = interval(bearing, sd, np.pi)
    cosines = np.cos(bearing) + np.outer([1, -1], Z_95 * sd * np.sin(bearing))
    low, high = np.arccos(cosines.clip(-1, 1))
    values[:, 1], values[:, 2] = np.minimum(values[:, 1], low), np.maximum(values[:, 2], high)
    return np.degrees(values)
