"""What a number in a scenario may be: fixed, or a distribution to draw from and to use as a prior.

Each distribution is defined by its quantile function, so one uniform number gives one draw. Two
scenarios drawn with the same uniform numbers then differ only where their distributions do.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats

NORMAL_CUT = 4.0
_TAIL = 0.5 * math.erfc(NORMAL_CUT / math.sqrt(2))


class Distribution(ABC):
    """A number that may be uncertain."""

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The least and the greatest value that can be drawn."""

    @property
    @abstractmethod
    def centre(self) -> float:
        """The median."""

    @property
    @abstractmethod
    def sd(self) -> float:
        """The standard deviation."""

    @abstractmethod
    def quantile(self, probability: ArrayLike) -> Floats:
        """The value that each probability (0 to 1) of the draws lies below."""

    @abstractmethod
    def cdf(self, value: ArrayLike) -> Floats:
        """The probability of a draw at or below each value."""

    @abstractmethod
    def _log_density(self, value: Floats) -> Floats | float:
        """The log density at values inside the support."""

    @abstractmethod
    def written(self) -> Any:
        """This number as a scenario file states it."""

    @property
    def fixed(self) -> bool:
        """Whether every draw is the same."""
        low, high = self.support
        return low == high

    def log_density(self, value: ArrayLike) -> Floats:
        """The natural log of the probability density at each value; −∞ outside the support."""
        value = np.asarray(value, dtype=float)
        inside = value.clip(*self.support)
        return np.where(inside == value, self._log_density(inside), -np.inf)

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...] = ()) -> Floats:
        """Random values."""
        return self.quantile(rng.random(size))


@dataclass(frozen=True)
class Fixed(Distribution):
    """A number that is known. Its log density is 0 at that number."""

    value: float

    @property
    def support(self) -> tuple[float, float]:
        return self.value, self.value

    @property
    def centre(self) -> float:
        return self.value

    @property
    def sd(self) -> float:
        return 0.0

    def quantile(self, probability: ArrayLike) -> Floats:
        return np.full(np.shape(probability), self.value, dtype=float)

    def cdf(self, value: ArrayLike) -> Floats:
        return np.where(np.asarray(value) >= self.value, 1.0, 0.0)

    def _log_density(self, value: Floats) -> float:
        return 0.0

    def written(self) -> float:
        return self.value


@dataclass(frozen=True)
class Uniform(Distribution):
    """Equally likely anywhere from `low` to `high`."""

    low: float
    high: float

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def sd(self) -> float:
        return (self.high - self.low) / math.sqrt(12)

    def quantile(self, probability: ArrayLike) -> Floats:
        value = self.low + (self.high - self.low) * np.asarray(probability, dtype=float)
        return np.asarray(np.minimum(value, self.high))

    def cdf(self, value: ArrayLike) -> Floats:
        share = (np.asarray(value, dtype=float) - self.low) / (self.high - self.low)
        return np.asarray(share.clip(0, 1))

    def _log_density(self, value: Floats) -> float:
        return -math.log(self.high - self.low)

    def written(self) -> dict[str, list[float]]:
        return {"uniform": [self.low, self.high]}


@dataclass(frozen=True)
class LogUniform(Distribution):
    """Uniform in the logarithm from `low` to `high`, so the density is 1 / (x ln(high / low))."""

    low: float
    high: float

    @property
    def _span(self) -> float:
        return math.log(self.high / self.low)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def centre(self) -> float:
        return math.sqrt(self.low * self.high)

    @property
    def sd(self) -> float:
        mean = (self.high - self.low) / self._span
        return math.sqrt(max(mean * (self.low + self.high) / 2 - mean**2, 0))

    def quantile(self, probability: ArrayLike) -> Floats:
        value = self.low * np.exp(self._span * np.asarray(probability, dtype=float))
        return np.asarray(np.minimum(value, self.high))

    def cdf(self, value: ArrayLike) -> Floats:
        inside = np.asarray(value, dtype=float).clip(*self.support)
        return np.asarray(np.log(inside / self.low) / self._span)

    def _log_density(self, value: Floats) -> Floats:
        return -np.log(value * self._span)

    def written(self) -> dict[str, list[float]]:
        return {"log_uniform": [self.low, self.high]}


@dataclass(frozen=True)
class Normal(Distribution):
    """A normal of deviation `scale`, cut at four deviations so that its extremes can be checked."""

    mean: float
    scale: float

    @property
    def support(self) -> tuple[float, float]:
        return self.mean - NORMAL_CUT * self.scale, self.mean + NORMAL_CUT * self.scale

    @property
    def centre(self) -> float:
        return self.mean

    @property
    def sd(self) -> float:
        """The deviation as stated. The cut makes that of the draws 0.05% less."""
        return self.scale

    def quantile(self, probability: ArrayLike) -> Floats:
        from scipy.special import ndtri

        score = ndtri(_TAIL + (1 - 2 * _TAIL) * np.asarray(probability, dtype=float))
        return np.asarray(self.mean + self.scale * score.clip(-NORMAL_CUT, NORMAL_CUT))

    def cdf(self, value: ArrayLike) -> Floats:
        from scipy.special import ndtr

        below = ndtr((np.asarray(value, dtype=float) - self.mean) / self.scale)
        return np.asarray(((below - _TAIL) / (1 - 2 * _TAIL)).clip(0, 1))

    def _log_density(self, value: Floats) -> Floats:
        area = self.scale * math.sqrt(2 * math.pi) * (1 - 2 * _TAIL)
        return -0.5 * ((value - self.mean) / self.scale) ** 2 - math.log(area)

    def written(self) -> dict[str, list[float]]:
        return {"normal": [self.mean, self.scale]}


@dataclass(frozen=True)
class Index(Distribution):
    """One of the whole numbers 0 to `count` − 1, all equally likely: a mooring, or a seed.

    They have no order, so the first serves as the centre.
    """

    count: int

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, self.count - 1.0

    @property
    def centre(self) -> float:
        return 0.0

    @property
    def sd(self) -> float:
        return math.sqrt((self.count**2 - 1) / 12)

    def quantile(self, probability: ArrayLike) -> Floats:
        index = np.floor(np.asarray(probability, dtype=float) * self.count)
        return np.asarray(np.minimum(index, self.count - 1))

    def cdf(self, value: ArrayLike) -> Floats:
        return np.asarray(((np.floor(np.asarray(value, dtype=float)) + 1) / self.count).clip(0, 1))

    def _log_density(self, value: Floats) -> float:
        return -math.log(self.count)

    def written(self) -> dict[str, int]:
        return {"index": self.count}
