"""What a method returns, and the statuses that say why a row has no result."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import Z_95

QUANTITIES = ("range", "depth", "bearing")

MISSING_DELAY = "missing tau_21"
MISSING_DEPTH = "missing hydrophone depth"
MISSING_TIME = "missing time"
UNREADABLE = "unreadable cell"
LEFT_OUT = "left out: "
BAD_DEPTH = "impossible hydrophone depth"
BAD_DELAY = "impossible delay"
MILLISECONDS = "impossible delay: in milliseconds?"
NO_ECHO = "bearing only: no surface echo"
ONE_ECHO = "bearing only: one surface echo"
BEARING_ONLY = NO_ECHO, ONE_ECHO
SHADOW = "shadow zone"
NO_FIT = "no source in the scenario fits"
NO_CONVERGENCE = "no convergence"
DISAGREE = "pings disagree"
OFF_PATH = "off its source's path"
NO_TRACK = "no position: not within the boat's track"
NO_HEADING = "no position: the boat hasn't moved"


@dataclass
class Fixes:
    """One result for each ping or group.

    `values` is (row, quantity, 3): the estimate, and the low and high ends of its 95% interval, in
    metres and degrees. Given the truth, `ranks` is the stated probability of lying below it.
    `extra` has a method's further columns.
    """

    values: Floats
    ranks: Floats
    status: NDArray[np.object_]
    extra: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def empty(cls, status: NDArray[np.object_]) -> Self:
        """Rows with these statuses and no results."""
        return cls(np.full((len(status), 3, 3), np.nan), np.full((len(status), 3), np.nan), status)


def as_columns(values: Floats, prefix: str = "") -> dict[str, Floats]:
    """The `values` of `Fixes` as named columns, to a centimetre or a hundredth of a degree."""
    return {
        prefix + name + suffix: values[:, at, end].round(2)
        for at, name in enumerate(QUANTITIES)
        for end, suffix in enumerate(("", "_low", "_high"))
    }


def interval(estimate: Floats, sd: Floats, high: Floats | float = np.inf) -> Floats:
    """A normal's mean and 95% interval along a new last axis, kept from 0 to `high`."""
    ends = [np.clip(estimate + side * Z_95 * sd, 0, high) for side in (0, -1, 1)]
    return np.stack(ends, axis=-1)


def holding(values: Floats, others: Floats) -> Floats:
    """Estimates and intervals along the last axis, stretched to hold the intervals of `others`."""
    low, high = np.fmin(values, others)[..., 1], np.fmax(values, others)[..., 2]
    return np.stack([values[..., 0], low, high], axis=-1)
