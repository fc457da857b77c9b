"""One rung of the posterior: at a given ξ, the likelihood as a Gaussian in μ and the first lag.

Gauss–Newton steps find the best fit, and Laplace's method integrates out all other unknowns.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import kernel
from seaduct.localize.pair.algebra import eliminate, product, substitute
from seaduct.localize.pair.likelihood import DEPTH_1, Group, Sea, Work, linearise

# Columns of a rung. The likelihood is exp(LOG_SCALE − ½ (MISFIT + ((μ − MU) / MU_SD)²)) times a
# normal density in the lag, of mean LAG + LAG_SLOPE (μ − MU) and deviation LAG_SD.
XI, MISFIT, LOG_SCALE, MU, MU_SD, LAG, LAG_SLOPE, LAG_SD = range(8)
RUNG_COLUMNS = 8

_TRIALS = 16
_SEARCHES = 14


@kernel
def _move(work: Work, start: Floats, step: Floats, share: float, state: Floats) -> float:
    """Set `state` to `start` plus a share of the step. Returns the largest change of a lag."""
    size, largest = len(step), 0.0
    for k in range(size):
        state[k] = start[k] + share * step[k]
    for ping in range(len(state) - size):
        change = work.lag_steps[ping, size]
        for k in range(size):
            change += work.lag_steps[ping, k] * step[k]
        state[size + ping] = start[size + ping] + share * change
        largest = max(largest, abs(change))
    return largest


@kernel
def fit_rung(
    sea: Sea, group: Group, limits: tuple[float, float], state: Floats, work: Work, rung: Floats
) -> None:
    """Fill `rung` at its ξ, with μ kept within `limits`. Its misfit is infinite in shadow.

    `state` is the unknowns and then the lags. It holds a first guess, and is left at the fit.
    """
    system, xi = work.system, rung[XI]
    size = len(system)
    last = size - 1
    low, high = limits
    guess = state[last] = min(max(state[last], low), high)
    tolerance = 0.1 + 0.003 * group.pings[0, DEPTH_1] * math.cosh(xi)
    start, step = np.zeros(len(state)), np.zeros(size)
    best, share, stride, searches = math.inf, 1.0, 0.0, 0
    pinned_mu = pinned_misfit = 0.0
    rung[MISFIT] = math.inf

    for _ in range(_TRIALS + _SEARCHES):
        misfit, log_scale = linearise(sea, group, xi, state[:size], state[size:], work)
        if not misfit < best + 0.5:
            if best == math.inf:  # look for sound on both sides of the guess, ever further
                searches += 1
                if searches > _SEARCHES or high - low < 1e-4:
                    return
                away = (high - low) * 2.0 ** ((searches - 1) // 2 - _SEARCHES // 2 + 1)
                state[last] = min(max(guess + (away if searches % 2 else -away), low), high)
                continue
            share *= 0.5
            if share * stride < 0.3:
                break
            for k in range(len(state)):
                state[k] = 0.5 * (state[k] + start[k])
            continue

        best = misfit
        for k in range(size):
            system[k, size + 1] = work.lag_steps[0, k]
        eliminate(system)
        precision, gain = system[last, last], product(system, size, size, last)
        shift = system[last, size] / precision
        rung[MISFIT] = misfit - gain - precision * shift**2
        rung[LOG_SCALE] = -log_scale
        for k in range(last):
            rung[LOG_SCALE] -= 0.5 * math.log(system[k, k])
        rung[MU], rung[MU_SD] = state[last] + shift, 1 / math.sqrt(precision)
        rung[LAG_SLOPE] = system[last, size + 1]
        rung[LAG] = state[size] + work.lag_steps[0, size] + rung[LAG_SLOPE] * shift
        rung[LAG] += product(system, size, size + 1, last)
        spread = work.lag_steps[0, size + 1] + product(system, size + 1, size + 1, last)
        rung[LAG_SD] = math.sqrt(spread)
        pinned_mu, pinned_misfit = state[last], misfit - min(gain, 1.0)

        step[last] = min(max(rung[MU], low), high) - state[last]
        substitute(system, step, last)
        for k in range(len(state)):
            start[k] = state[k]
        stride, share = math.sqrt(gain + precision * step[last] ** 2), 1.0
        largest = _move(work, start, step, share, state)
        if stride**2 < 1 + 0.02 * (misfit - 2 * len(group.pings)) * (misfit > 60):
            if largest < tolerance:
                return
            stride, best = 1.0, best + 4  # the lags still move, which χ² doesn't show

    # The fit is held at the edge of a shadow or at a kink, and only this side of it is known.
    if best < math.inf:
        for k in range(len(state)):
            state[k] = start[k]
        beyond = abs(rung[MU] - pinned_mu) / rung[MU_SD]
        rung[LAG] += rung[LAG_SLOPE] * (pinned_mu - rung[MU])
        rung[MISFIT], rung[MU] = pinned_misfit, pinned_mu
        rung[MU_SD] /= 1 + 2 * beyond
