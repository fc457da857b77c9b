"""A table that one thread adds to while others read it."""

import bisect
import math
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Columns = dict[str, NDArray[Any]]

MAX_ROWS = 400_000


def seconds(time: ArrayLike) -> Any:
    """Times as seconds since 1970, which the page uses. They hold a quarter of a microsecond."""
    return (np.asarray(time, "datetime64[ns]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def moment(time: float) -> np.datetime64:
    """The time that is so many seconds since 1970, to the microsecond."""
    return np.datetime64(round(time * 1e6) * 1000, "ns")


class Rows:
    """Numeric columns, kept in order of the column `time`. Past `limit` the oldest quarter goes.

    A change costs no more than the rows from its time on, and a reader gets a copy.
    """

    def __init__(self, *names: str, limit: int = MAX_ROWS) -> None:
        self._names, self._limit, self._lock = ("time", *names), limit, threading.Lock()
        self._table, self._count = np.empty((limit, len(self._names))), 0  # resident once used

    def __len__(self) -> int:
        return self._count

    def _after(self, time: float) -> int:
        return bisect.bisect(self._table[:, 0], time, hi=self._count)

    def add(self, columns: Mapping[str, Any]) -> None:
        """Add rows, or one row of scalars. A column that is left out is NaN."""
        parts = np.broadcast_arrays(*(np.atleast_1d(columns.get(n, np.nan)) for n in self._names))
        new, table = np.column_stack(parts).astype(float)[-self._limit :], self._table
        with self._lock:
            if (excess := self._count + len(new) - self._limit) > 0:
                kept = table[max(excess, self._count // 4) : self._count]
                table[: len(kept)], self._count = kept, len(kept)
            first = self._after(new[:, 0].min(initial=np.inf))
            tail = np.concatenate([table[first : self._count], new])
            self._count += len(new)
            table[first : self._count] = tail[tail[:, 0].argsort(kind="stable")]

    def remove(self, name: str, values: ArrayLike, start: float = -np.inf) -> None:
        """Drop the rows after `start` that have one of `values` in that column."""
        with self._lock:
            first = self._after(start)
            tail = self._table[first : self._count]
            kept = tail[~np.isin(tail[:, self._names.index(name)], values)]
            tail[: len(kept)], self._count = kept, first + len(kept)

    def count(self, stop: float) -> int:
        """How many rows there are up to and with that time."""
        with self._lock:
            return self._after(stop)

    def rows(self, first: int, last: int) -> Columns:
        """The rows from `first` to before `last`, as far as there are any."""
        with self._lock:
            part = self._table[max(first, 0) : min(max(last, 0), self._count)]
            return dict(zip(self._names, part.T.copy(), strict=True))

    def between(self, start: float = -np.inf, stop: float = np.inf, most: int = 0) -> Columns:
        """The rows after `start`, up to and with `stop`; or an even share of about `most`.

        The share holds the last row, and the same others as time goes on, so that none flickers.
        """
        with self._lock:
            first, last = self._after(start), self._after(stop)
            part = self._table[first:last]
            if 0 < most < len(part):
                bits = math.ceil(math.log2(len(part) / most))
                # The golden ratio's multiples fall into step with no rhythm among the rows.
                chosen = np.arange(first, last) * 0.6180339887 % 1 < 2.0**-bits
                chosen[-1] = True
                part = part[chosen]
            return dict(zip(self._names, part.T.copy(), strict=True))


def take(columns: Columns, rows: Any) -> Columns:
    """Some of the rows."""
    return {name: values[rows] for name, values in columns.items()}


def listed(values: ArrayLike, digits: int) -> Any:
    """Numbers for JSON, rounded, with None for NaN."""
    numbers = np.asarray(values, float).round(digits)
    return np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()


def line(columns: Columns, prefix: str = "") -> dict[str, Any]:
    """The columns of latitude and longitude, for the map."""
    return {name: listed(columns[prefix + name], 5) for name in ("latitude", "longitude")}


def series(time: Any, value: Any, color: int, digits: int, **more: Any) -> dict[str, Any]:
    """One series of a plot. `low` and `high` are its interval, and `line` joins its points."""
    ends: dict[str, Any]
    ends = {end: listed(more.pop(end), digits) for end in ("low", "high") if end in more}
    return {"time": listed(time, 1), "value": listed(value, digits), "color": color, **ends, **more}
