"""Ranges to a ship from moored arrays, gathered from any number of tables."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.acoustics.request import MAX_RANGE
from seaduct.generate.results import OK, Z_95
from seaduct.localize.columns import Columns
from seaduct.scenarios.fields import hint
from seaduct.scenarios.readers.times import Times

log = logging.getLogger(__name__)

LEAST_ERROR = 2e-4  # of a range


class Ranges(NamedTuple):
    """A row for each measurement: its time, the number of its mooring, and its value (m).

    The value is range × (flat range / range) to the `power`, which is 0 for a true range and about
    1 for a flat one. `error` is the stated RMS error over the value. A value that is missing or was
    rejected is NaN, and so is an error that wasn't stated.
    """

    time: Times
    array: Indices
    value: Floats
    power: Floats
    error: Floats

    def take(self, rows: Indices | Mask) -> "Ranges":
        """Some of the rows."""
        return Ranges(*(column[rows] for column in self))  # type: ignore[arg-type]


def read(tables: Sequence[Columns], moorings: Sequence[str], flat: bool) -> Ranges:
    """The rows that have a time, in its order and without repeats.

    Each has its `flat_range` if `flat`, or else its `range`; or the other where that is missing.
    """
    parts = [_read(table, moorings, flat) for table in tables]
    ranges = Ranges(*map(np.concatenate, zip(*parts, strict=True)))
    ranges = ranges.take(~np.isnat(ranges.time))
    keys = np.c_[ranges.time.view(np.int64), ranges.array, ranges.value.view(np.int64)]
    return ranges.take(np.unique(keys, axis=0, return_index=True)[1])


def _read(table: Columns, moorings: Sequence[str], flat: bool) -> Ranges:
    table.require("time", "array", *(() if "flat_range" in table else ("range",)))
    faulty = np.zeros(len(table), bool)
    time = table.times(faulty)
    value, error = np.full((2, len(time)), np.nan)
    power, exponent = np.zeros(len(time)), np.full(len(time), 2.0)
    if "depth_exponent" in table:
        exponent = np.nan_to_num(table.numbers("depth_exponent", faulty), nan=2.0).clip(0, 10)
    for name in ("flat_range", "range") if flat else ("range", "flat_range"):
        found, low, high = (
            table.numbers(name + end, faulty) if name + end in table else np.full(len(time), np.nan)
            for end in ("", "_low", "_high")
        )
        rows = np.isnan(value) & (found > 0) & (found <= MAX_RANGE)
        value[rows], power[rows] = found[rows], exponent[rows] / 2 * (flat and name == "flat_range")
        error[rows] = (high - low)[rows] / (2 * Z_95 * found[rows])
    value[[status.casefold() not in ("", OK) for status in table.words("status")]] = np.nan
    if unused := int((np.isnan(value) | np.isnat(time)).sum()):
        log.warning(
            f"Left out {unused:,} of the {len(time):,} rows of {table.name}, which have no time, "
            "no range, or a status other than ok."
        )

    numbers = {name.casefold(): at for at, name in enumerate(moorings)}
    numbers |= {name: at for at, name in enumerate(moorings)}
    names = table.words("array")
    array = np.array([numbers.get(name, numbers.get(name.casefold(), -1)) for name in names], int)
    for name in names[(array < 0) & np.isfinite(value)]:
        if not name:
            raise InputError(f"{table.name} has a range with no array; name its mooring")
        raise InputError(
            f"{table.name}: the array {name!r} is not in array.moorings; "
            + hint(name, list(moorings))
        )
    stated = np.where((error >= 0) & (error < np.inf), error.clip(LEAST_ERROR), np.nan)
    return Ranges(time, array, value, power, stated)
