"""The delays of a group of pings, linearised about one source position.

Positions are in elliptic coordinates whose foci are the front hydrophone, at depth h, and its
image above the surface:

    range = h sinh ξ √(1 − μ²),    depth = h cosh ξ · μ.

With straight rays τ₁ᵣ₁ = 2 h μ / c exactly. So at any ξ the delays are nearly linear in μ, even
for a source straight below or close by, and all that is poorly known lies along ξ. Each ping also
has a *lag*: the straight distance to the rear hydrophone less that to the front one, about c τ₂₁.
Lags are free from ping to ping, which lets the array turn in any way.

The unknowns x are the two depth biases, the profile's modes, the modes of radial and of vertical
motion, and the squared speed across the line of sight, all with unit normal priors; and lastly μ.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline, kernel
from seaduct.acoustics.rays.earliest import pulse_times
from seaduct.localize.pair.algebra import add_row

# Columns of an array of pings: what was measured, then the RMS errors that are new for each ping.
TAU_1R1, TAU_21, TAU_2R2, DEPTH_1, DEPTH_2 = range(5)
ERROR_1R1, ERROR_21, ERROR_2R2, ERROR_DEPTH = range(5, 9)
# Then the correlation of each echo's error with that of τ₂₁, and the least that waves add to it.
CORRELATION_1, CORRELATION_2, ECHO_SCATTER = range(9, 12)
PING_COLUMNS = 12
ECHOES = [TAU_1R1, TAU_2R2]

# Columns of the arrivals: a time, and its derivatives. The profile's modes follow.
TIME, BY_SQUARE, BY_SOURCE, BY_DEPTH, BY_MODE = range(5)
_LEAST_SQUARE = 0.01  # m²: under this squared range, times are extrapolated
_SHADOW_MISFIT = 25.0  # what a ping costs when no ray explains it


class Sea(NamedTuple):
    """The water as kernels take it.

    `columns[starts[k]:starts[k + 1]]` is the mean profile with its k-th mode of variation, scaled
    to one standard deviation. `roughness` is the RMS height of the surface (m).
    """

    columns: Floats
    starts: NDArray[np.int64]
    roughness: float


class Group(NamedTuple):
    """Pings from one source. The first is the one whose time the fix is for.

    `bias` is the RMS error (m) that each depth sensor shares between the pings. `radial` and
    `vertical` are (ping, mode): the source's displacement (m) for one standard deviation of each
    mode, and `sway` is its typical size. If `slant` is set, the modes after the first have that
    size at that distance, and grow with it: how steadily a source moves then says nothing of its
    range. A ping's misfit counts in full only up to `outlier`.
    """

    pings: Floats
    bias: float
    radial: Floats
    vertical: Floats
    sway: float
    slant: float
    outlier: float


class Work(NamedTuple):
    """What `linearise` fills in.

    `system` is the normal equations. For each ping, `misfits` is its χ², and a step dx changes its
    lag by lag_steps[:-2] · dx + lag_steps[-2], with the variance lag_steps[-1].
    """

    system: Floats
    misfits: Floats
    lag_steps: Floats
    arrivals: Floats
    rows: Floats


@kernel
def new_work(sea: Sea, group: Group) -> Work:
    """Empty arrays of the right sizes."""
    modes, count = len(sea.starts) - 1, len(group.pings)
    size = 4 + modes + group.radial.shape[1] + group.vertical.shape[1]
    return Work(
        np.zeros((size, size + 2)),
        np.zeros(count),
        np.zeros((count, size + 2)),
        np.zeros((4, BY_MODE + modes)),
        np.zeros((4, size + 1)),
    )


@inline
def surface_variance(roughness: float, slowness: float, speed: float, seen: float) -> float:
    """(2 σ sin ψ / c)²: what waves of RMS height σ add to an echo that grazes at the angle ψ.

    It is at least the square of the scatter (s) that a picker has `seen`.
    """
    return max(4 * roughness**2 * (1 / speed**2 - slowness**2), seen**2)


@hot
def arrive(sea: Sea, x: Floats, source: float, depth: float, square: float, out: Floats) -> None:
    """The direct and the surface arrival at the squared range `square`, in two rows of `out`.

    Times are smooth in the squared range, and continuing them past zero keeps a fit smooth under a
    hydrophone. The first mode of the profile is exact, and the others are linear.
    """
    held = max(square, _LEAST_SQUARE)
    distance = math.sqrt(held)
    for mode in range(len(sea.starts) - 1):
        column = sea.columns[sea.starts[mode] : sea.starts[mode + 1]]
        both = pulse_times(column, x[2] if mode == 0 else 0.0, source, depth, distance)
        for path in range(2):
            ray = both[path]
            out[path, BY_MODE + mode] = ray[4] if abs(ray[4]) < math.inf else 0.0
            if mode == 0:
                out[path, BY_SQUARE] = ray[1] / (2 * distance)
                out[path, TIME] = ray[0] + (square - held) * out[path, BY_SQUARE]
                out[path, BY_SOURCE], out[path, BY_DEPTH] = ray[2], ray[3]
            else:
                out[path, TIME] += x[2 + mode] * out[path, BY_MODE + mode]


@hot
def _trace(
    sea: Sea, group: Group, ping: int, xi: float, x: Floats, lag: float, work: Work
) -> tuple[float, float, float, float]:
    """Put in `work.rows` the derivatives of one ping's four times in x, then the times.

    Returns the derivatives in the lag of the rear hydrophone's two times, and the horizontal
    slowness of each echo.
    """
    pings, arrivals, rows = group.pings, work.arrivals, work.rows
    size, modes = len(x), len(sea.starts) - 1
    radials, verticals = group.radial.shape[1], group.vertical.shape[1]
    mu, focus, bottom = x[-1], pings[0, DEPTH_1], sea.columns[-1, 0]
    reach, height = (focus * math.sinh(xi)) ** 2, focus * math.cosh(xi)
    wander = height / group.slant if group.slant else 1.0
    outward = down = 0.0
    for k in range(radials):
        outward += (wander if k else 1.0) * group.radial[ping, k] * x[2 + modes + k]
    for k in range(verticals):
        down += (wander if k else 1.0) * group.vertical[ping, k] * x[2 + modes + radials + k]

    middle = reach * (1 - mu * mu)
    lever = math.sqrt(max(middle, 0.0) + group.sway**2 + _LEAST_SQUARE)  # the range, kept from 0
    # The square of a unit normal has the mean 1 and the deviation √2.
    across = group.radial[ping, 0] ** 2 if radials else 0.0
    front = middle + outward * (2 * lever + outward) + across * (1 + math.sqrt(2) * x[-2])
    front_by_mu = -2 * reach * mu * (1 + outward / lever)
    source = min(max(height * mu + down, 1e-3), bottom)
    under_1, under_2 = source - pings[ping, DEPTH_1], source - pings[ping, DEPTH_2]
    slant = math.sqrt(max(front + under_1**2, _LEAST_SQUARE))
    rear = (slant + lag) * abs(slant + lag) - under_2**2
    ratio = max(abs(slant + lag), 0.1) / slant

    for phone in range(2):
        depth = min(max(pings[ping, DEPTH_1 + phone] + group.bias * x[phone], 1e-3), bottom)
        pair = arrivals[2 * phone : 2 * phone + 2]
        arrive(sea, x, source, depth, rear if phone else front, pair)
    for ray in range(4):
        phone = ray // 2
        by_front = arrivals[ray, BY_SQUARE] * (ratio if phone else 1.0)
        by_source = arrivals[ray, BY_SOURCE]
        if phone:
            by_source += arrivals[ray, BY_SQUARE] * 2 * (ratio * under_1 - under_2)
        rows[ray, phone], rows[ray, 1 - phone] = group.bias * arrivals[ray, BY_DEPTH], 0.0
        for k in range(modes):
            rows[ray, 2 + k] = arrivals[ray, BY_MODE + k]
        for k in range(radials):
            move = (wander if k else 1.0) * group.radial[ping, k]
            rows[ray, 2 + modes + k] = by_front * 2 * (lever + outward) * move
        for k in range(verticals):
            move = (wander if k else 1.0) * group.vertical[ping, k]
            rows[ray, 2 + modes + radials + k] = by_source * move
        rows[ray, size - 2] = by_front * across * math.sqrt(2)
        rows[ray, size - 1] = by_front * front_by_mu + by_source * height
        rows[ray, size] = arrivals[ray, TIME]
    return (
        2 * ratio * slant * arrivals[2, BY_SQUARE],
        2 * ratio * slant * arrivals[3, BY_SQUARE],
        2 * math.sqrt(max(front, 0.0)) * arrivals[1, BY_SQUARE],
        2 * math.sqrt(max(rear, 0.0)) * arrivals[3, BY_SQUARE],
    )


@hot
def linearise(
    sea: Sea, group: Group, xi: float, x: Floats, lags: Floats, work: Work
) -> tuple[float, float]:
    """Fill `work` at the unknowns `x` and `lags`. Returns χ², and the log of the errors' scale.

    Each ping's τ₂₁ is spent on its lag, which leaves its two echo delays to weigh on x. χ² is
    infinite if the first ping, or most of the others, are in shadow.
    """
    pings, system, rows, arrivals = group.pings, work.system, work.rows, work.arrivals
    size, speed = len(x), sea.columns[0, 1]
    total = log_scale = 0.0
    for i in range(size):
        for j in range(size + 2):
            system[i, j] = 1.0 if i == j else 0.0
        if i < size - 1:
            system[i, size] = -x[i]
            total += x[i] ** 2

    unlit = 0
    for ping in range(len(pings)):
        by_lag, echo_by_lag, slowness_1, slowness_2 = _trace(
            sea, group, ping, xi, x, lags[ping], work
        )
        # Rows 1, 2 and 3 become the derivatives and residuals of τ₁ᵣ₁, τ₂₁ and τ₂ᵣ₂.
        for j in range(size + 1):
            rows[3, j] -= rows[2, j]
            rows[2, j] -= rows[0, j]
            rows[1, j] -= rows[0, j]
        has_1, has_2 = not math.isnan(pings[ping, TAU_1R1]), not math.isnan(pings[ping, TAU_2R2])
        lit = not math.isnan(rows[2, size]) and by_lag > 0
        if (
            not lit
            or (has_1 and math.isnan(rows[1, size]))
            or (has_2 and math.isnan(rows[3, size]))
        ):
            unlit += 1
            if ping == 0 or 2 * unlit >= len(pings):
                return math.inf, 0.0
            total += _SHADOW_MISFIT
            work.misfits[ping] = math.inf
            for j in range(size + 2):
                work.lag_steps[ping, j] = 0.0
            continue
        for delay in range(3):
            rows[1 + delay, size] = pings[ping, delay] - rows[1 + delay, size]

        share = (echo_by_lag - by_lag) / by_lag
        sensor, direct = pings[ping, ERROR_DEPTH] ** 2, pings[ping, ERROR_21] ** 2
        direct_1, direct_2 = arrivals[0, BY_DEPTH], arrivals[2, BY_DEPTH]
        for j in range(size + 1):
            work.lag_steps[ping, j] = rows[2, j] / by_lag * (1 if j == size else -1)
            rows[3, j] -= share * rows[2, j]
        work.lag_steps[ping, size + 1] = (direct + sensor * (direct_1**2 + direct_2**2)) / by_lag**2

        # The front sensor's error enters both echo delays, so take the first from the second.
        # So does the error of τ₂₁, with which each of them shares a direct arrival.
        first = second = misfit = 0.0
        seen, shared = pings[ping, ECHO_SCATTER], share * pings[ping, ERROR_21]
        echo_1 = arrivals[1, BY_DEPTH] - direct_1
        if has_1:
            stated = pings[ping, ERROR_1R1] ** 2
            waves = surface_variance(sea.roughness, slowness_1, speed, seen)
            first = 1 / (stated + waves + sensor * echo_1**2)
            misfit += first * rows[1, size] ** 2
            log_scale -= 0.5 * math.log(first * stated)
        if has_2:
            stated = pings[ping, ERROR_2R2] ** 2
            echo_2 = arrivals[3, BY_DEPTH] - direct_2 * (1 + share)
            variance = stated + surface_variance(sea.roughness, slowness_2, speed, seen)
            variance -= 2 * shared * pings[ping, CORRELATION_2] * pings[ping, ERROR_2R2]
            variance += share**2 * direct + sensor * (echo_2**2 + (share * direct_1) ** 2)
            if has_1:
                common = sensor * echo_1 * share * direct_1
                common -= shared * pings[ping, CORRELATION_1] * pings[ping, ERROR_1R1]
                variance -= first * common**2
                for j in range(size + 1):
                    rows[3, j] -= first * common * rows[1, j]
            second = 1 / variance
            misfit += second * rows[3, size] ** 2
            log_scale -= 0.5 * math.log(second * stated)

        work.misfits[ping] = misfit
        weight = 1.0
        if misfit > group.outlier:
            weight = group.outlier / misfit
            misfit = group.outlier * (1 - math.log(weight))
        total += misfit
        if has_1:
            add_row(system, rows[1], weight * first)
        if has_2:
            add_row(system, rows[3], weight * second)
    return total, log_scale
