"""From flat range to range, for one array that can't know its bearing.

Over a chart, log(range / flat_range) depends on the path. Its median and its central 95% are
taken from the training labels, for each mooring and in bins of range.
"""

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.learn.examples import Examples
from seaduct.learn.layout import UNKNOWN

_BINS = 8
_LEAST = 200  # examples in a bin
_QUANTILES = 0.025, 0.5, 0.975


def measure_spread(examples: Examples, earlier: Floats | None = None) -> Floats:
    """Rows of mooring, range (m), and the three quantiles of log(range / target).

    A mooring keeps its `earlier` rows, or widens them: a new track may cover few bearings.
    """
    distance, mooring = examples.label("range"), examples.mooring
    ratio = np.log(distance / examples.target)
    known = np.isfinite(ratio)
    if (both := known & np.isfinite(examples.label("flat_range"))).any():
        known = both
    rows = np.empty((0, 5)) if earlier is None else earlier
    for group in np.unique(mooring[known]):
        own = np.flatnonzero(known & (mooring == group))
        own = own[np.argsort(distance[own])]
        new = np.array(
            [
                [group, np.median(distance[part]), *np.quantile(ratio[part], _QUANTILES)]
                for part in np.array_split(own, np.clip(own.size // _LEAST, 1, _BINS))
            ]
        )
        if (old := rows[:, 0] == group).any():
            low, _, high = _at(new, rows[old, 1])
            rows = rows.copy()
            rows[old, 2], rows[old, 4] = np.fmin(rows[old, 2], low), np.fmax(rows[old, 4], high)
        else:
            rows = np.vstack([rows, new])
    return rows


def _at(rows: Floats, distance: Floats) -> Floats:
    return np.array([np.interp(distance, rows[:, 1], column) for column in rows.T[2:]])


def spread_range(
    spread: Floats, mooring: Indices, flat: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats, Floats]:
    """Range and its bounds, from flat range and its bounds.

    The two spreads add, and not in quadrature: a ship keeps to one bearing for a long time, so
    the interval must hold on each of the central 95% of paths, and not only on average.
    """
    groups = {int(g): _at(spread[spread[:, 0] == g], flat) for g in np.unique(spread[:, 0])}
    every = np.array(list(groups.values()) or [np.zeros((3, flat.size))])
    ratio = np.array([every[:, 0].min(0), every[:, 1].mean(0), every[:, 2].max(0)])
    for group in groups.keys() - {UNKNOWN}:
        ratio = np.where(mooring == group, groups[group], ratio)
    return flat * np.exp(ratio[1]), low * np.exp(ratio[0]), high * np.exp(ratio[2])
