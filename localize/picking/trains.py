"""Pulses, and the trains that they form as one source's delays drift."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.localize.picking.geometry import Geometry

_RATES = 2e-4, 4e-4, 2e-4  # RMS drift of each delay, s/s
_WANDER = 3e-5, 8e-5, 3e-5  # and its change in a second
_LEAST = 8e-5  # a delay is never expected more sharply than this, s
_LEEWAY = 2e-4  # s
_DIFFERENCES = np.array([[-1, 1, 0, 0], [-1, 0, 1, 0], [0, 0, -1, 1]])
_FORGET = 4  # pulses in a row without an echo


@dataclass(eq=False)
class Pulse:
    """Four arrival times (s) and their errors: direct and echo at the front, then at the rear.

    `level` is ln(amplitude over the noise) of the direct arrivals, `energy` the sum of the four
    powers over the noise, and `score` the log likelihood ratio without the help of a train. A
    `lone` pulse is accepted without one, and a `hopeful` one while it waits for one.
    """

    id: int
    times: Floats
    errors: Floats
    level: float
    energy: float
    score: float
    tidy: bool
    frequency: float
    geometry: Geometry
    depths: tuple[float, float]
    train: "Train"
    lone: bool = False
    hopeful: bool = False
    echo: bool = False
    status: str = ""
    labels: tuple[int, int] = (0, 0)
    heard: tuple[bool, bool] = (True, True)
    scatter: float = math.nan

    def __post_init__(self) -> None:
        (a, b, c, d), v = self.times.tolist(), (self.errors**2).tolist()
        self.time: float = a
        self.delays: tuple[float, float, float] = b - a, c - a, d - c
        self.variances: tuple[float, float, float] = v[0] + v[1], v[0] + v[2], v[2] + v[3]
        self.steadied = self.delays
        self.complete = not math.isnan(b + d)

    def shares(self, other: "Pulse", width: float) -> bool:
        """Whether two or more arrivals lie within `width` seconds of the other pulse's."""
        gaps = np.abs(self.times.reshape(2, 2, 1) - other.times.reshape(2, 1, 2))
        return bool((gaps < width).any(axis=2).sum() >= 2)


@dataclass
class Drift:
    """A Kalman filter of one delay and its rate. `jitter` is the variance from pulse to pulse."""

    rate_deviation: float
    wander: float
    jitter: float
    count: int = 0
    missed: int = 0
    samples: int = 2
    time: float = 0.0
    value: float = math.nan
    rate: float = 0.0
    covariance: tuple[float, float, float] = (0.0, 0.0, 0.0)
    recent: deque[tuple[float, float, float]] = field(default_factory=lambda: deque(maxlen=3))

    def _moved(self, time: float) -> tuple[float, tuple[float, float, float]]:
        step, (a, b, c) = time - self.time, self.covariance
        noise = self.wander**2 * abs(step)
        return self.value + self.rate * step, (
            a + 2 * b * step + c * step**2 + noise * step**2 / 3,
            b + c * step + noise * step / 2,
            c + noise,
        )

    def expect(self, time: float) -> tuple[float, float]:
        """The delay at `time` and its variance, NaN if it isn't known."""
        value, covariance = self._moved(time)
        return value, covariance[0] + self.jitter + _LEAST**2

    def add(self, time: float, delay: float, variance: float) -> None:
        """Take in a measured delay, or NaN for one that wasn't heard."""
        if math.isnan(delay):
            self.missed += 1
            if self.missed >= min(self.count, _FORGET):
                self.count, self.value = 0, math.nan
            return
        if self.count:
            value, (a, b, c) = self._moved(time)
            total = a + variance + self.jitter
            self.value = value + a / total * (delay - value)
            self.rate += b / total * (delay - value)
            self.covariance = a - a * a / total, b - a * b / total, c - b * b / total
        else:
            self.value, self.rate = delay, 0.0
            self.covariance = variance + self.jitter, 0.0, self.rate_deviation**2
            self.recent.clear()
        self.time, self.count, self.missed = time, self.count + 1, 0
        self.recent.append((time, delay, variance))
        if len(self.recent) == 3:
            self._follow_jitter()

    def _follow_jitter(self) -> None:
        """Learn from how far the middle of three delays lies off the line through the others."""
        (t0, x0, v0), (t1, x1, v1), (t2, x2, v2) = self.recent
        if not t0 < t1 < t2:
            return
        late = (t1 - t0) / (t2 - t0)
        early = 1 - late
        gain = 1 + early**2 + late**2
        timing = (v1 + early**2 * v0 + late**2 * v2) / gain
        square = min((x1 - early * x0 - late * x2) ** 2 / gain, 12 * (self.jitter + timing))
        self.samples = min(self.samples + 1, 30)
        trust = self.jitter / (self.jitter + timing)
        self.jitter += trust * (square - timing - self.jitter) / self.samples
        self.jitter = max(self.jitter, 1e-10)


class Train:
    """Pulses whose delays follow on from each other. `jitters` are RMS seconds, to start with."""

    def __init__(self, jitters: tuple[float, float, float]) -> None:
        self.drifts = [
            Drift(rate, wander, max(jitter, 1e-5) ** 2)
            for rate, wander, jitter in zip(_RATES, _WANDER, jitters, strict=True)
        ]
        self.pulses: deque[Pulse] = deque(maxlen=12)
        self.confirmed = False
        self.echo = False
        self.repeats: tuple[Train, float] | None = None
        self.doubts = 0.0
        self.trusted = (False, False)
        self.source = 0

    @property
    def last(self) -> Pulse:
        """The newest pulse."""
        return self.pulses[-1]

    def expect(self, time: float) -> list[float]:
        """The three delays at `time`, then their variances."""
        values, variances = zip(*(drift.expect(time) for drift in self.drifts), strict=True)
        return [*values, *variances]

    def add(self, pulse: Pulse) -> None:
        """Follow on to `pulse`."""
        self.pulses.append(pulse)
        for drift, delay, variance in zip(self.drifts, pulse.delays, pulse.variances, strict=True):
            drift.add(pulse.time, delay, variance)

    def on_beat(self, time: float, slack: float, stated: float) -> bool:
        """Whether `time` is within `slack` s of the last pulses' beat, if they keep one. Two
        pulses show the `stated` beat, and any other takes four."""
        beat = min((b.time - a.time for a, b in pairwise(list(self.pulses)[-4:])), default=0.0)
        if abs(beat - stated) > 0.005 * stated and not self.regular(4, 0.005, math.inf):
            return True
        beats = (time - self.last.time) / beat
        return abs(beats - round(beats)) < slack / max(beat, slack) + 0.003 * abs(beats)

    def steadied(self, pulse: Pulse) -> tuple[float, float, float]:
        """A pulse's delays, drawn toward the train's where its own timing is much the less sure.

        The train is given `_LEEWAY` beyond its own error, so clear pulses don't move.
        """
        expected = np.array(self.expect(pulse.time))
        miss = np.nan_to_num(expected[:3] - pulse.delays)
        own = (_DIFFERENCES * np.nan_to_num(pulse.errors) ** 2) @ _DIFFERENCES.T
        theirs = np.where(np.isnan(expected[:3]), 1.0, expected[3:] + _LEEWAY**2)
        front, direct, rear = (
            pulse.delays + own @ np.linalg.solve(own + np.diag(theirs), miss)
        ).tolist()
        return front, direct, rear

    def regular(self, count: int, tolerance: float, longest: float) -> bool:
        """Whether the last `count` pulses keep a beat of under `longest` s, but for one lost."""
        gaps = np.diff([pulse.time for pulse in self.pulses][-count:])
        if len(gaps) < count - 1:
            return False
        beat = np.sort(gaps)[(len(gaps) - 1) // 2]
        beats = np.maximum(np.rint(gaps / max(beat, 1e-3)), 1)
        steady = np.abs(gaps - beats * beat).max() < tolerance * beat
        return bool(steady and beats.sum() <= count and beat < longest)
