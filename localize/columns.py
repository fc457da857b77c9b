"""Columns by name, from a text table, a dataset or arrays in memory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate import open_dataset
from seaduct.scenarios.readers import read_table
from seaduct.scenarios.readers.times import Times, to_times
from seaduct.scenarios.readers.units import METRES

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

ColumnsLike: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | pd.DataFrame | xr.Dataset"

_SECONDS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "µs": 1e-6, "us": 1e-6}
_UNITS = {"tau": _SECONDS, "echo": _SECONDS, "depth": METRES, "range": METRES, "flat": METRES}


class Columns:
    """Named columns, of a text table or of anything that gives an array for a name."""

    def __init__(self, source: ColumnsLike) -> None:
        self.table = None
        self.arrays: Any = {}
        if not isinstance(source, str | os.PathLike):
            self.name, self.arrays = "the table", source
        elif Path(source).is_dir() or "://" in str(source):
            self.name, self.arrays = str(source), open_dataset(source)
        else:
            self.name, self.table = str(source), read_table(source, empty=True)
        self.path = source if isinstance(source, str | os.PathLike) else None

    def __len__(self) -> int:
        return len(self.labels("time") if self.table is None else self.table)

    def __contains__(self, name: str) -> bool:
        return name in (self.arrays if self.table is None else self.table)

    def require(self, *names: str) -> None:
        """Raise one error that lists the columns that are missing."""
        if self.table is not None:
            self.table.require(*names)
        elif missing := [name for name in names if name not in self]:
            raise InputError(f"{self.name} has no column {', '.join(missing)}")

    def numbers(self, name: str, faulty: NDArray[np.bool_] | None = None) -> Floats:
        """A column as floats. A delay or a length is in seconds or metres, whatever its header.

        Given `faulty`, a cell that is no number is marked there and read as NaN, and not refused.
        """
        if self.table is None:
            try:
                return np.array(self.arrays[name], dtype=float, ndmin=1)
            except (TypeError, ValueError):
                import pandas as pd

                cells = self.words(name)
                values = np.asarray(pd.to_numeric(cells.ravel(), errors="coerce"), float)
                if faulty is None or faulty.shape != cells.shape or np.isnan(values).all():
                    raise InputError(f"{name} in {self.name} must hold numbers") from None
                faulty |= np.isnan(values) & (cells != "")
                return values
        unit, units = self.table.unit(name).lower(), _UNITS.get(name.partition("_")[0])
        if units and unit not in units:
            raise InputError(
                f"{self.name}: {name} is in {unit!r}; use {', '.join(list(units)[1:])}"
            )
        return self.table.numbers(name, faulty=faulty) * (units[unit] if units else 1)

    def labels(self, name: str) -> NDArray[Any]:
        """A column as it was typed or stored."""
        return np.array(self.arrays[name], ndmin=1) if self.table is None else self.table.text(name)

    def times(self, faulty: NDArray[np.bool_] | None = None) -> Times:
        """The column `time`, in UTC. `faulty` is as for `numbers`."""
        if self.table is not None:
            return self.table.times("time", faulty=faulty)
        values = self.labels("time")
        if values.dtype.kind == "M":
            return values.astype("datetime64[ns]")
        return to_times(self.words("time"), lambda row: f"{self.name}, row {row}", faulty=faulty)

    def words(self, name: str) -> NDArray[np.object_]:
        """A column as text, with gaps empty. A column that isn't there is all gaps."""
        import pandas as pd

        if name not in self:
            return np.full(len(self), "", object)
        values = self.labels(name)
        return np.where(pd.isna(values), "", np.char.strip(values.astype(str))).astype(object)
