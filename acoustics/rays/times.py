"""Travel times of the first arrivals on a grid of receivers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.labels import Variable, labelled_set
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays.column import placed, seabed_line, water_column
from seaduct.acoustics.rays.earliest import BOTTOM, SPREAD, TIME, earliest_grid
from seaduct.acoustics.rays.echoes import first_echoes
from seaduct.acoustics.rays.tracing import STATE

if TYPE_CHECKING:
    import xarray as xr

PATHS = ("direct", "surface", "bottom")
_QUANTITIES = {
    "": "s",
    "_by_range": "s/m",
    "_by_source_depth": "s/m",
    "_by_depth": "s/m",
    "_by_theta": "s",
}


def first_arrivals(
    ocean: Ocean,
    column: Floats,
    path: str,
    source_depth: float,
    range: Floats,
    depth: Floats,
    quantities: int = 1,
) -> Floats:
    """An array (quantity, range, depth) for checked input: time, derivatives, then spreading."""
    if path not in PATHS:
        raise InputError(f"a path must be one of {', '.join(PATHS)}, not {path!r}")
    line = seabed_line(ocean)
    out = np.empty((quantities, range.size, depth.size))
    if PATHS.index(path) == BOTTOM and len(line) > 1:
        first_echoes(ocean, column, source_depth, range, depth, out)
    else:
        order, slope = range.argsort(), (line, np.empty(STATE)) if len(line) > 1 else None
        earliest_grid(column, slope, source_depth, range, order, depth, PATHS.index(path), out)
    if len(line) > 1:
        out[:, depth > np.interp(range, line[:, 0], line[:, 1])[:, None] + 1e-9] = np.nan
    return out


def travel_times(
    ocean: Ocean,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    *,
    paths: Sequence[str] = PATHS[:2],
    derivatives: bool = False,
    perturbation: tuple[ArrayLike, ArrayLike] | None = None,
) -> "xr.Dataset":
    """Seconds from the source to each receiver (range, depth) by the earliest ray of each path.

    `direct` touches neither boundary, `surface` touches the surface once and never the seabed, and
    `bottom` the reverse. Each may turn any number of times. A time is NaN in a shadow, or where
    the seabed blocks the path or covers the receiver.

    With `derivatives`, each path also has `_by_range`, `_by_source_depth`, `_by_depth` and
    `_by_theta`. The last is ∂t/∂θ for the profile c(z) + θ g(z), where `perturbation` holds the
    depths and values of g. Without it, g is 1 m/s at every depth.
    """
    column = water_column(ocean, perturbation)
    source_depth, range, depth = placed(ocean, source_depth, range, depth)
    quantities = len(_QUANTITIES) if derivatives else 1
    variables: dict[str, Variable] = {}
    for path in [paths] if isinstance(paths, str) else paths:
        out = first_arrivals(ocean, column, path, source_depth, range, depth, quantities)
        for (suffix, units), values in zip(_QUANTITIES.items(), out, strict=False):
            variables[path + suffix] = (("range", "depth"), values, {"units": units})
    return labelled_set(variables, {"source_depth": source_depth}, range=range, depth=depth)


def echo_separation(
    ocean: Ocean, source_depth: float, range: ArrayLike, depth: ArrayLike
) -> "xr.Dataset":
    """Where a surface echo can be told from the direct pulse, and how loud the two are.

    `separation` is the echo's delay in seconds. `direct_loss` and `surface_loss` are the losses by
    spreading alone, in dB re 1 m. Each is (range, depth), and NaN where its rays don't arrive.
    """
    column = water_column(ocean)
    source_depth, range, depth = placed(ocean, source_depth, range, depth)
    direct, surface = (
        first_arrivals(ocean, column, path, source_depth, range, depth, SPREAD - TIME + 1)
        for path in PATHS[:2]
    )
    grid = ("range", "depth")
    with np.errstate(divide="ignore"):
        variables: dict[str, Variable] = {
            "separation": (grid, surface[0] - direct[0], {"units": "s"}),
            "direct_loss": (grid, 10 * np.log10(direct[-1]), {"units": "dB"}),
            "surface_loss": (grid, 10 * np.log10(surface[-1]), {"units": "dB"}),
        }
    return labelled_set(variables, {"source_depth": source_depth}, range=range, depth=depth)
