"""Pin modes down in a real, lossless relative of the problem, and move them off the real axis."""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import hot, inline
from seaduct.acoustics.lanemath import (
    LANES,
    decay_root,
    larger,
    peak,
    right_root,
)
from seaduct.acoustics.simd import (
    WIDTH,
    Lanes,
    join,
    lane,
    load,
    root,
    size,
    spread,
    square,
    where,
)
from seaduct.acoustics.waveguide.mesh import Mesh
from seaduct.acoustics.waveguide.shoot import count, joined, shoot, splice

RESOLUTION = 1e-13  # of x, relative to its largest value


@hot
def _real_decay(grid: Mesh, x: Lanes, soft: float) -> tuple[Lanes, Lanes]:
    """γ and dγ/dx of the real problem: it rises with x, and reflects in the true phase."""
    gamma = right_root(x - grid.base)
    rate = 0.5 * gamma.real / (square(gamma) + 1e-300)
    return where(x > soft, 1e6, gamma.real + 1e-11), where(x > soft, 0.0, rate)


@inline
def separation(trial: Floats) -> Lanes:
    """The distance from each of `trial[1:9]` to its nearer neighbour."""
    x = load(trial, 1)
    return -larger(-size(load(trial, 0) - x), -size(load(trial, 2) - x))


@hot
def pin(
    grid: Mesh, first: int, top: float, soft: float, accept: float, trial: Floats, bounds: Floats
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Settle `trial[1:9]` near real eigenvalues `first` and on, to `accept` times their gaps.

    `trial[0]` and `trial[9]` are their neighbours. Returns x, the real γ, and what `splice` does.
    """
    for i in range(WIDTH):
        bounds[0, i], bounds[1, i] = -math.inf, top
    x = gamma = mismatch = norm = loss = spread(0.0)
    stride = 0.5 * (trial[1] - trial[WIDTH + 1]) / WIDTH
    for attempt in range(200):
        x = load(trial, 1)
        gamma, rate = _real_decay(grid, x, soft)
        stable = shoot(grid, x, gamma, True)
        above = count(grid, x, gamma)
        mismatch, norm, loss = splice(grid, x, top, stable)
        u, _ = joined(grid, grid.slabs.size, x)
        step = mismatch / (norm + u * u * rate / grid.base_density)
        gap = separation(trial)
        close = size(mismatch) < size(norm) * accept * gap
        aimed = size(above - load(LANES, 0) - first - (step > 0.0)) < 0.5
        if peak(-aimed * close) < 0:
            break
        for i in range(WIDTH):
            for other in range(WIDTH):
                side = int(lane(above, i) <= first + other)
                if (trial[i + 1] < bounds[side, other]) == side:
                    bounds[side, other] = trial[i + 1]
        settled = True
        for i in range(WIDTH):
            low, high, move = bounds[0, i], bounds[1, i], lane(step, i)
            if lane(aimed * close, i) or high - low < RESOLUTION * top:
                trial[i + 1] = min(max(trial[i + 1], low), high)
                settled &= trial[i + 1] == lane(x, i)
                continue
            settled = False
            # Overshoot a little, so that rounding never decides the sign of the next step.
            trial[i + 1] += move + math.copysign(0.01 * accept * lane(gap, i), move)
            if not (lane(aimed, i) and low < trial[i + 1] < high and attempt % 8 < 7):
                behind = max(first + i - lane(above, i), 0.0)
                down = high - stride * (1 + attempt + 2 * behind)
                trial[i + 1] = (low + high) / 2 if low > -math.inf else down
        if settled:
            break
    else:
        norm = spread(math.nan)  # so that none of these roots is trusted
    return x, gamma, mismatch, norm, loss


@hot
def leave_axis(
    grid: Mesh, x: Lanes, real_gamma: Lanes, mismatch: Lanes, norm: Lanes, loss: Lanes
) -> tuple[Lanes, Lanes]:
    """The complex γ near a real mode: phase above is linear in x, and the half-space is exact.

    Also returns 1 where the half-space reflects too little for the real mode to mean anything.
    """
    slab = grid.slabs[grid.slabs.size - 1]
    u, p = joined(grid, grid.slabs.size, x)
    squared = slab.mean.real - x
    admittance = root(size(squared) + 1e-12) / slab.density
    energy = admittance * u * u + p * p / admittance
    unit = 1.0 / (admittance * grid.base_density)
    start = real_gamma * unit
    free = x - grid.base + join(mismatch, loss) / norm
    gamma = t = decay_root(free)
    for _ in range(2):
        end = gamma * unit
        t = (end - start) / (1.0 + end * start)
        turn = t * (15.0 + 4.0 * t * t) / (15.0 + 9.0 * t * t)  # arctan
        half = 0.5 * energy * unit / (norm * (1.0 + end * end))
        gamma = decay_root(half * (half + 2.0 * gamma) + free - energy * turn / norm) - half
    return gamma, (square(t) > 0.72) * (squared > 0.0)
