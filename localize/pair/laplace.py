"""One rung of the posterior: at a given ξ, the likelihood as a Gaussian in μ and the first lag.

Gauss–Newton steps find the best fit, and Laplace's method integrates out all other unknowns.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.localize.pair.algebra import eliminate, product, substitute
from seaduct.localize.pair.likelihood import DEPTH_1, Group, Sea, Work, linearise

# Columns of a rung. The likelihood is exp(LOG_SCALE − ½ (MISFIT + ((μ − MU) / MU_SD)²)) times a
# normal density in the lag, of mean LAG + LAG_SLOPE (μ − MU) and deviation LAG_SD.
XI, MISFIT, LOG_SCALE, MU, MU_SD, LAG, LAG_SLOPE, LAG_SD = range(8)
RUNG_COLUMNS = 8

_TRIALS = 16
_SEARCHES = 14
_HOPELESS = 40.0  # the χ² of one ping beyond which a rough fit will do
_THETA = 2  # among the unknowns: the profile's first mode, which speeds up the surface
_COLDEST = -4.0  # standard deviations of it
_HOLD = 1e8  # a precision that keeps it still


@hot
def _move(work: Work, start: Floats, step: Floats, state: Floats) -> float:
    """Set `state` to `start` plus the step. Returns the largest change of a lag."""
    size, largest = len(step), 0.0
    for k in range(size):
        state[k] = start[k] + step[k]
    for ping in range(len(state) - size):
        change = work.lag_steps[ping, size]
        for k in range(size):
            change += work.lag_steps[ping, k] * step[k]
        state[size + ping] = start[size + ping] + change
        largest = max(largest, abs(change))
    return largest


@hot
def _record(work: Work, state: Floats, misfit: float, log_scale: float, rung: Floats) -> float:
    """Fill `rung` from the normal equations. Returns the χ² that a step at this μ would gain."""
    system, size = work.system, len(work.system)
    last = size - 1
    for k in range(size):
        system[k, size + 1] = work.lag_steps[0, k]
    eliminate(system)
    precision, gain = system[last, last], product(system, size, size, last)
    shift = system[last, size] / precision
    rung[MISFIT], rung[LOG_SCALE] = misfit - gain - precision * shift**2, -log_scale
    for k in range(last):
        rung[LOG_SCALE] -= 0.5 * math.log(system[k, k])
    rung[MU], rung[MU_SD] = state[last] + shift, 1 / math.sqrt(precision)
    rung[LAG_SLOPE] = system[last, size + 1]
    rung[LAG] = state[size] + work.lag_steps[0, size] + rung[LAG_SLOPE] * shift
    rung[LAG] += product(system, size, size + 1, last)
    variance = work.lag_steps[0, size + 1] + product(system, size + 1, size + 1, last)
    rung[LAG_SD] = math.sqrt(variance)
    return gain


@hot
def _descend(
    sea: Sea,
    group: Group,
    limits: tuple[float, float],
    hold: float,
    state: Floats,
    work: Work,
    rung: Floats,
    spare: Floats,
) -> bool:
    """Take Gauss–Newton steps, halving those that end in shadow or do worse. True if they settle.

    `hold` is added to the precision of θ. `spare` is room for two states.
    """
    system, xi = work.system, rung[XI]
    size = len(system)
    last = size - 1
    low, high = limits
    guess = state[last] = min(max(state[last], low), high)
    tolerance = 0.1 + 0.003 * group.pings[0, DEPTH_1] * math.cosh(xi)
    start, step = spare[0], spare[1, :size]
    best, stride, gain, searches = math.inf, 0.0, 0.0, _SEARCHES if hold else 0
    rung[MISFIT] = allowed = math.inf

    for _ in range(_TRIALS + _SEARCHES):
        misfit, log_scale = linearise(sea, group, xi, state[:size], state[size:], work)
        if misfit < allowed:
            system[_THETA, _THETA] += hold
            best, gain = misfit, _record(work, state, misfit, log_scale, rung)
            step[last] = min(max(rung[MU], low), high) - state[last]
            substitute(system, step, last)
            for k in range(len(state)):
                start[k] = state[k]
            stride, allowed = math.sqrt(gain + (step[last] / rung[MU_SD]) ** 2), best + 0.5
            largest = _move(work, start, step, state)
            if len(group.pings) == 1 and stride**2 < rung[MISFIT] - _HOPELESS:
                return True
            if stride**2 < 1 + 0.02 * max(misfit - 60 - 2 * len(group.pings), 0.0):
                if largest < tolerance:
                    return True
                stride, allowed = 1.0, best + 4  # the lags still move, which χ² doesn't show
        elif best < math.inf:
            stride *= 0.5
            if stride < 0.3:
                break
            for k in range(len(state)):
                state[k] = 0.5 * (state[k] + start[k])
        elif searches < _SEARCHES and high - low > 1e-4:  # look for sound ever further each way
            away = (high - low) * 2.0 ** (searches // 2 - _SEARCHES // 2 + 1)
            state[last] = min(max(guess + (-away if searches % 2 else away), low), high)
            searches += 1
        else:
            return False

    # The fit is stopped at the edge of a shadow or at a kink, and only this side of it is known.
    for k in range(len(state)):
        state[k] = start[k]
    rung[LAG] += rung[LAG_SLOPE] * (state[last] - rung[MU])
    rung[MU_SD] /= 1 + 2 * abs(rung[MU] - state[last]) / rung[MU_SD]
    rung[MISFIT], rung[MU] = best - min(gain, 1.0), state[last]
    return False


@kernel
def fit_rung(
    sea: Sea, group: Group, limits: tuple[float, float], state: Floats, work: Work, rung: Floats
) -> None:
    """Fill `rung` at its ξ, with μ kept within `limits`. Its misfit is infinite in shadow.

    `state` is the unknowns and then the lags. It holds a first guess, and is left at the fit.

    A slower surface pushes the shadow back. So where a shadow stops the fit, it is tried again
    with θ held at the least cooling that lets it settle, and weighted by the prior's tail there.
    """
    spare = np.zeros((3, len(state)))
    trial = spare[2]
    for k in range(len(state)):
        trial[k] = state[k]
    if _descend(sea, group, limits, 0.0, state, work, rung, spare) or sea.columns[0, 2] <= 0:
        return
    other = np.zeros(RUNG_COLUMNS)
    other[XI], theta, step = rung[XI], _COLDEST, -0.5 * _COLDEST
    for _ in range(5):
        trial[_THETA] = theta
        settled = _descend(sea, group, limits, _HOLD, trial, work, other, spare)
        if not settled and theta == _COLDEST:
            return
        if settled and other[MISFIT] < rung[MISFIT]:
            other[LOG_SCALE] += 0.5 * math.log(_HOLD) - math.log(1 - theta)
            for k in range(len(state)):
                state[k] = trial[k]
            for k in range(RUNG_COLUMNS):
                rung[k] = other[k]
        theta, step = theta + (step if settled else -step), 0.5 * step
