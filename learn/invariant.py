"""Tilt and range from the array invariant, for a whole dataset. Nothing is trained or modelled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Floats, Mask, number
from seaduct.generate.progress import reporting
from seaduct.generate.results import OK, report
from seaduct.generate.samples import DatasetLike, open_samples
from seaduct.learn.examples import Examples
from seaduct.learn.invariant_fit import MAX_TILT, RANGES, SPEED, ArrayInvariant, Fit
from seaduct.learn.method import NO_SIGNAL
from seaduct.scenarios.readers import check_output, write_table
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import pandas as pd

WINDOW = 10.0
"""The length of the median filter, in minutes."""
_LEAST_EVIDENCE = 6.0  # log odds; noise alone reaches about half of it
_LEAST_PATHS, _THEIR_EVIDENCE = 3, 10.0  # the curve has as many unknowns, so they need more
_MOST_NEARER = 0.2  # radians
_OFF_MIDDLE = 7.0  # degrees from the middle of the sound; an alias's tilt is off by 10 or more
_STRAY = 1.0  # degrees from the median


def median_filter(
    values: ArrayLike, time: NDArray[np.datetime64], groups: ArrayLike, window: float = WINDOW
) -> Floats:
    """For each sample, the median of its group's values within half of `window` minutes of it.

    So the filter is centred on the sample, for an even count too, where it takes the mean of the
    middle two. NaNs are left out, and a sample with no time keeps its own value.
    """
    import pandas as pd

    filtered = np.array(values, float)
    if number("window", window, 0, 1e6, "minutes"):
        table = pd.DataFrame({"value": filtered, "time": time, "group": np.asarray(groups)})
        for _, own in table.dropna(subset="time").sort_values("time").groupby("group"):
            near = own.rolling(pd.Timedelta(minutes=window), on="time", center=True, closed="both")
            filtered[own.index] = near["value"].median()
    return filtered


def fit_examples(
    examples: Examples,
    window: float = WINDOW,
    speed: float = SPEED,
    advance: Callable[[int], None] = lambda count: None,
) -> tuple[Fit, Floats]:
    """Each example's own fit, and the median tilt of the sure fits near it on its array."""
    number("window", window, 0, 1e6, "minutes")
    invariant = ArrayInvariant(examples.layout.frequency, examples.layout.depth, speed)
    found = np.empty((len(Fit._fields), len(examples)))
    for rows, pressure in examples.batches():
        found[:, rows] = invariant.fit(pressure)
        advance(rows.size)
    fit = Fit(*found)
    sure = np.where(_sure(fit), fit.tilt, np.nan)
    groups = np.unique(examples.array, return_inverse=True)[1] + len(examples) * examples.dataset
    return fit, median_filter(sure, examples.time, groups, window)


def _sure(fit: Fit) -> Mask:
    """Whether a fit has evidence, and agrees with the sound's middle and its wavefronts' bend."""
    inside = (np.abs(fit.tilt) < MAX_TILT) & (fit.range > RANGES[0]) & (fit.range < RANGES[1])
    needed = np.where(fit.paths > _LEAST_PATHS, _LEAST_EVIDENCE, _THEIR_EVIDENCE)
    clear = (fit.evidence >= needed) & (fit.paths >= _LEAST_PATHS)
    agrees = (np.abs(fit.tilt - fit.middle) < _OFF_MIDDLE) & (fit.nearer < _MOST_NEARER)
    return inside & clear & agrees


def array_invariant(
    dataset: DatasetLike,
    out: FilePath | None = None,
    *,
    window: float = WINDOW,
    speed: float = SPEED,
    progress: bool = False,
) -> "pd.DataFrame":
    """A row for each sample, in order, which is also written to the CSV file `out`.

    `raw_tilt` is the sample's own fit, and `tilt` the median over `window` minutes, which may be
    there where the sample's own fit failed. `flat_range` is the invariant's range, and so is
    `range`, since the method takes the bottom as level. `speed` is that of sound at the array.
    """
    import pandas as pd

    samples = open_samples(dataset)
    if out is not None:
        check_output(out, [samples.path])
    examples = Examples(samples)
    with reporting(len(examples), 0, "samples", progress) as advance:
        fit, tilt = fit_examples(examples, window, speed, advance)
    status = np.select(
        [np.isnan(fit.evidence), ~_sure(fit), np.abs(fit.tilt - tilt) > _STRAY],
        [NO_SIGNAL, "no clear migration curve", "tilt strays from its median"],
        OK,
    )
    distance = np.where(status == OK, fit.range, np.nan)
    table = pd.DataFrame({"time": pd.to_datetime(examples.time, utc=True)}).assign(
        array=examples.array,
        range=distance,
        flat_range=distance,
        tilt=tilt,
        raw_tilt=np.where(_sure(fit), fit.tilt, np.nan),
        evidence=fit.evidence,
        status=status,
    )
    report("Ranged", status)
    if out is not None:
        write_table(out, table, [samples.path])
    return table
