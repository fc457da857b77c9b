"""What a method returns, and the statuses that say why a row has no result."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats

QUANTITIES = ("range", "depth", "bearing")
CONFIDENCE = 0.95
Z_95 = 1.959964

OK = "ok"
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


def report(verb: str, status: NDArray[np.object_], good: Collection[str] = (OK,)) -> None:
    """Log how many rows have a result, and why the others don't."""
    counts = Counter(status.tolist())
    found = sum(counts[name] for name in good)
    causes = "".join(f"; {count:,} {name}" for name, count in counts.most_common(8) if name != OK)
    level = logging.INFO if 2 * found >= len(status) else logging.WARNING
    logging.getLogger(__name__).log(level, f"{verb} {found:,} of {len(status):,}{causes}")
