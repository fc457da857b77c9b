"""The most probable path of a source, its errors, and the evidence for it.

The path's coordinates are splines in time, as are the errors that wander slowly. The velocity and
those errors are Ornstein–Uhlenbeck processes: one of deviation σ and correlation time τ costs

    ∫ (τ ė² + e² / τ) dt / 2σ²  +  (e(start)² + e(end)²) / 2σ².

Errors that never change are unknowns too, so neither kind averages away. Gauss–Newton steps on all
of it at once give what an iterated Kalman filter and smoother would.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.localize.tracking.banded import Rows, System
from seaduct.localize.tracking.curves import Basis, Curves

_ITERATIONS = 40
_SETTLED = 0.1  # χ² that a further step would gain
_MANOEUVRE = 45.0  # s each way over which a source's agility is judged
_APPROACH = 300.0  # s each side of a turn, over which the source's speed is judged
_LAGS = 10


class Wander(NamedTuple):
    """A quantity that wanders: its deviation, and its correlation time (s)."""

    sd: float
    time: float


class Misfits(NamedTuple):
    """Model less data (time, channel) over the stated errors, and the derivatives of that.

    Those are (time, channel, curve) and (time, channel, shared unknown). `lost` is the χ² to
    charge for each time whose data can't be modelled at all.
    """

    values: Floats
    by_curve: Floats
    by_shared: Floats
    lost: Floats


@dataclass(frozen=True)
class Scales:
    """What the data have shown of their own statistics, as multiples of the variances assumed.

    `noise` is for each group of data, `repeats` is how many of its neighbours share one error,
    `wander` is for each wandering error, and `agility` is for the source's acceleration.
    """

    noise: Floats
    repeats: Floats
    wander: Floats
    agility: float = 1.0


class Smoother(ABC):
    """A path through the data at `seconds`, which rise. A subclass says what the data measure.

    `groups` (time, channel) numbers the kind of each datum, or is −1 where there is none.
    """

    axes: int
    outlier: float  # the χ² of one time's data, past which it counts only as its logarithm
    slacks: tuple[float, ...]  # for `solve` in turn, from a rough start
    noises: tuple[float, float]  # the least and the most that `Scales.noise` may be
    least_agility: float

    def __init__(
        self,
        seconds: Floats,
        groups: Indices,
        spacing: float,
        velocity: Wander,
        wanders: Sequence[Wander],
        shared: int,
        scales: Scales,
    ) -> None:
        self.seconds, self.groups, self.scales = seconds, groups, scales
        self.curves = curves = Curves(seconds, spacing, self.axes + len(wanders), shared)
        self.state = np.zeros(curves.size + shared)
        self._basis = curves.basis(seconds)
        self._agility = np.full(len(curves.nodes), scales.agility)
        self._turning = np.zeros(len(curves.nodes))
        self._diffusion = 2 * velocity.sd**2 / velocity.time  # (m/s)² a second, at an agility of 1
        self.nodes = np.r_[curves.nodes, curves.start, curves.end]

        def process(order: int, curve: slice, sd: Floats, time: Floats) -> list[Rows]:
            """The rows for e and for ė, where e is a derivative of these curves."""
            step, pick = curves.spacing / 2, np.eye(curves.count)[curve]
            level = np.r_[np.tile(step / time, (len(curves.nodes), 1)), np.ones((2, len(sd)))]
            return [
                curves.rows(curves.basis(at, order + up), np.sqrt(w / 2 / sd**2)[..., None] * pick)
                for up, (at, w) in enumerate([(self.nodes, level), (curves.nodes, step * time)])
            ]

        self._speeds, self._turns = process(
            1, slice(self.axes), *np.array([velocity] * self.axes).T
        )
        self._fence: tuple[Basis, Floats, Floats] | None = None
        self._wanders = process(0, slice(self.axes, None), *np.array(wanders).T)
        self._anchor = curves.rows(curves.basis(self.nodes[:1]), 1e-4 * np.eye(self.axes))
        self._weigh()

    @abstractmethod
    def misfits(self, values: Floats, shared: Floats) -> Misfits:
        """The misfits where the curves have `values` (time, curve)."""

    def prepare(self) -> float:
        """Set stated errors that depend on the path. Returns the sum of their log variances."""
        return 0.0

    def motion(self, speeds: Rows, turns: Rows, state: Floats) -> list[Rows]:
        """What the path `state` costs, given the rows for its velocity and its acceleration."""
        return [speeds, turns]

    def limits(self, state: Floats) -> list[Rows]:
        """Rows that keep the path where a source can be, but say nothing of its errors."""
        if self._fence is None:
            return []
        basis, normals, least = self._fence
        inside = (self.curves.values(basis, state)[:, : self.axes] * normals).sum(axis=1) - least
        slopes = normals[:, None] * (inside < 0)[:, None, None]
        return [self.curves.rows(basis, slopes, inside.clip(max=0)[:, None])]

    def fence(self, seconds: Floats, normals: Floats, least: Floats) -> None:
        """At each of these times, keep place · normal above `least`, to within about 1."""
        self._fence = self.curves.basis(seconds), normals, least

    def allow_turns(self, spans: Floats) -> None:
        """Let the velocity change by about its own size in each of these spans (turn, 2) of time.

        `tune` learns nothing of the source's usual agility from them.
        """
        step, self._turning = self.curves.spacing, self._turning.copy()
        for start, end in spans:
            inside = self._turning[
                slice(*self.curves.nodes.searchsorted([start - step, end + step]))
            ]
            around = np.linspace(start - _APPROACH, end + _APPROACH, 16)
            speed = np.median(np.linalg.norm(self.at(around, 1)[:, : self.axes], axis=1))
            inside[:] = speed**2 / (self._diffusion * max(inside.size, 1) * step / 2)
        self._weigh()

    def forbid_turns(self) -> None:
        """Undo `allow_turns`."""
        self._turning = np.zeros_like(self._turning)
        self._weigh()

    def loosen(self) -> None:
        """Forget that the source has proved steadier than was assumed."""
        self._agility = self._agility.clip(1)
        self._weigh()

    def at(self, seconds: Floats, order: int = 0) -> Floats:
        """The curves (time, curve), or a derivative of them."""
        return self.curves.values(self.curves.basis(seconds, order), self.state)

    @property
    def shared(self) -> Floats:
        """The errors that never change, in standard deviations."""
        return self.state[self.curves.size :]

    def _system(self, parts: list[Rows], alone: bool = False) -> System:
        """A faint pull toward where the path starts makes the prior proper, even `alone`."""
        anchor = self._anchor.scaled(np.full(self.axes, 100.0)) if alone else self._anchor
        return System([*parts, anchor], self.curves.size, self.shared)

    def _weigh(self) -> None:
        """Apply the present scales to the rows of the prior."""
        wander = self.scales.wander**-0.5
        self._weighed = [
            self._speeds,
            self._turns.scaled(np.repeat((self._agility + self._turning) ** -0.5, self.axes)),
            *(rows.scaled(np.resize(wander, len(rows.first))) for rows in self._wanders),
        ]

    def _priors(self, state: Floats) -> list[Rows]:
        """The rows for velocity, acceleration, and the wandering errors and their rates."""
        return [Rows(*rows[:3], rows.times(state)) for rows in self._weighed]

    def _misfits(self, state: Floats) -> Misfits:
        return self.misfits(self.curves.values(self._basis, state), state[self.curves.size :])

    def _squares(self, misfits: Misfits, slack: float = 1.0) -> Floats:
        return np.asarray((misfits.values**2 / self.scales.noise[self.groups]).sum(axis=1) / slack)

    def _data(self, state: Floats, slack: float = 1.0) -> tuple[Rows, float]:
        """The data's rows, weighted so that outliers can't pull, and their cost."""
        misfits, scales = self._misfits(state), self.scales
        squares = self._squares(misfits, slack)
        weight = self.outlier / np.maximum(squares, self.outlier)
        repeats = scales.repeats[self.groups].max(axis=1)
        cost = (weight * squares - self.outlier * np.log(weight) + misfits.lost) / repeats
        factor = np.sqrt((weight / repeats / slack)[:, None] / scales.noise[self.groups])
        slopes, shared = (factor[..., None] * part for part in misfits[1:3])
        return self.curves.rows(self._basis, slopes, factor * misfits.values, shared), cost.sum()

    def _rest(self, state: Floats) -> list[Rows]:
        speeds, turns, *wanders = self._priors(state)
        return [*self.motion(speeds, turns, state), *wanders]

    def _cost(self, parts: list[Rows], state: Floats) -> float:
        shared = state[self.curves.size :]
        return float(shared @ shared + sum(rows.misfit @ rows.misfit for rows in parts))

    def start(self, seconds: Floats, places: Floats, sd: Floats) -> None:
        """Begin with a smooth path near `places` (time, axis), each good to `sd` metres."""
        inside = (seconds >= self.curves.start) & (seconds <= self.curves.end)
        inside[np.abs(seconds - self.curves.start).argmin()] = True
        basis, places, sd = self.curves.basis(seconds[inside]), places[inside], sd[inside]
        self.state[:], weight = 0.0, 1 / sd
        for _ in range(4):
            away = self.curves.values(basis, self.state)[:, : self.axes] - places
            if self.state.any():
                weight = 1 / np.hypot(sd, np.linalg.norm(away, axis=1) / 2)
            pull = self.curves.rows(
                basis, weight[:, None, None] * np.eye(self.axes), weight[:, None] * away
            )
            self.state += self._system([pull, *self._priors(self.state)]).step

    def solve(self, slack: float = 1.0, steps: int = _ITERATIONS) -> None:
        """Go to the nearest best path, with the data's variances multiplied by `slack`."""
        self.prepare()
        data, cost = self._data(self.state, slack)
        stride = 1.0
        for _ in range(steps):
            rest = self._rest(self.state) + self.limits(self.state)
            system, before = self._system([data, *rest]), cost + self._cost(rest, self.state)
            if system.gain < _SETTLED * slack:
                return
            for _ in range(8):
                trial = self.state + stride * system.step
                data, cost = self._data(trial, slack)
                gain = before - cost - self._cost(self._rest(trial) + self.limits(trial), trial)
                if gain > 0.1 * stride * system.gain:
                    break
                stride /= 3
            else:
                return
            self.state, stride = trial, min(2 * stride, 1.0)
            if gain < 0.2 * _SETTLED * slack:
                return

    def posterior(self) -> System:
        """The normal equations at the present path, which give its covariances."""
        return self._system([self._data(self.state)[0], *self._rest(self.state)])

    def outliers(self) -> Mask:
        """Which times' data don't belong to the path."""
        misfits = self._misfits(self.state)
        return np.asarray(self._squares(misfits) + misfits.lost > 1.5 * self.outlier)

    def lost(self, seconds: Floats, within: float) -> Mask:
        """Whether outliers are over half of the data `within` so many seconds of each time.

        That is so everywhere if the scatter is beyond belief.
        """
        first, last = np.searchsorted(self.seconds, [seconds - within, seconds + within])
        total = np.r_[0, self.outliers().cumsum()]
        wild = self.scales.noise.max() >= self.noises[1]
        return np.asarray((2 * (total[last] - total[first]) > last - first) | wild)

    def evidence(self) -> float:
        """The log probability of the data and a path like this one, by Laplace's method."""
        stated, (data, cost) = self.prepare(), self._data(self.state)
        priors = self._priors(self.state)
        cost += self._cost(priors + self.limits(self.state), self.state)
        volume = self._system([data, *priors]).log_determinant
        volume -= self._system(priors, alone=True).log_determinant
        return -0.5 * float(cost + volume + stated / self.scales.repeats.max())

    def tune(self, locally: bool = False, habit: float = 0.5) -> None:
        """Move `scales` toward those of greatest evidence, and solve again.

        This is MacKay's rule: a variance is multiplied by its rows' sum of squares over the sum to
        expect. `locally` lets the agility vary in time, so that a sharp turn isn't cut and doesn't
        roughen the rest. Otherwise the agility that was assumed counts as `habit` observations.
        """
        from scipy.ndimage import gaussian_filter1d

        priors, data = self._priors(self.state), self._data(self.state)[0]
        before, after = self._system(priors, alone=True), self._system([data, *priors])

        def sums(rows: Rows, each: int) -> Floats:
            """The squares found and expected, as (2, node, curve)."""
            expected = (before.covariance(rows) - after.covariance(rows)).clip(0)
            return np.array([rows.misfit**2, expected]).reshape(2, -1, each)

        old = self.scales
        found, expected = np.hstack([sums(rows, len(old.wander)) for rows in priors[2:]]).sum(1)
        wander = ((old.wander * found + 2) / (expected + 2)).clip(1, 100)
        found, expected = sums(priors[1], self.axes).sum(axis=2) * (self._turning == 0)
        found *= self._agility
        if locally:
            usual = math.exp(np.average(np.log(self._agility), weights=expected + 1e-9))
            width = _MANOEUVRE / self.curves.spacing * 2
            near = gaussian_filter1d([found, expected], width, mode="constant") * 2.5 * width
            agility = (near[0] + 0.5 * usual) / (near[1] + 0.5)
        else:
            agility = np.full(len(found), (found.sum() + habit) / (expected.sum() + habit))
        self._agility = agility.clip(self.least_agility, 100)
        noise, repeats = self._noise(after.covariance(data).reshape(self.groups.shape))
        self.scales = Scales(noise, repeats, wander, old.agility)
        if not locally:
            self.scales = replace(self.scales, agility=float(self._agility[0]))
        self._weigh()
        self.solve()

    def _noise(self, leverage: Floats) -> tuple[Floats, Floats]:
        """Each group's variance from its residuals, and 1 + 2 Σ ρ over their first correlations."""
        misfits = self._misfits(self.state)
        noise, repeats = self.scales.noise.copy(), np.ones(len(self.scales.noise))
        for group in range(len(noise)):
            rows = (self.groups == group) & (misfits.lost == 0)[:, None]
            if not rows.any():
                continue
            values = misfits.values[rows]
            kept = values**2 < 12 * max(np.median(values**2) / 0.455, 0.5 * noise[group])
            values, freedom = values[kept], (1 - leverage[rows][kept]).sum()
            noise[group] = np.clip((values @ values + 1) / (freedom + 1), *self.noises)
            for lag in range(1, min(_LAGS, len(values) // 10) + 1):
                correlation = values[lag:] @ values[:-lag] / (values @ values + 1e-12)
                if correlation < 1.5 / math.sqrt(len(values)):
                    break
                repeats[group] += 2 * correlation
        return noise, repeats
