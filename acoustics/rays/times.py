"""Travel times of the first arrivals on a grid of receivers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays.column import water_column
from seaduct.acoustics.rays.earliest import COLUMNS, earliest_grid

if TYPE_CHECKING:
    import xarray as xr

PATHS = ("direct", "surface", "bottom")


def travel_times(
    ocean: Ocean,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    *,
    paths: Sequence[str] = PATHS[:2],
    derivatives: bool = False,
    perturbation: tuple[Floats, Floats] | None = None,
) -> "xr.Dataset":
    """Seconds from the source to each receiver by the earliest ray of each path; NaN in shadow."""
    import xarray as xr

    column = water_column(ocean, perturbation)
    source_depth = number("source_depth", source_depth, 0, column[-1, 0], "m")
    range, depth = (
        vector("range", range, 0, unit="m"),
        vector("depth", depth, 0, column[-1, 0], "m"),
    )
    order = range.argsort()
    names = ["", "_by_range", "_by_source_depth", "_by_depth", "_by_theta"][
        : 5 if derivatives else 1
    ]
    variables = {}
    for path in paths:
        if path not in PATHS:
            raise InputError(f"path must be one of {', '.join(PATHS)}, not {path!r}")
        out = np.empty((COLUMNS - 1 if derivatives else 1, range.size, depth.size))
        earliest_grid(column, source_depth, range[order], depth, PATHS.index(path), out)
        out[:, order] = out.copy()
        for name, values in zip(names, out, strict=False):
            variables[path + name] = (("range", "depth"), values)
    return xr.Dataset(variables, {"range": range, "depth": depth})
