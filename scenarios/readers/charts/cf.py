"""Charts in netCDF files, as GEBCO, EMODnet, NOAA, GMT and GDAL write them."""

import re
from typing import Any

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.scenarios.readers.charts.grid import Grid, Positive
from seaduct.scenarios.readers.units import METRES

_AXES = (
    ("degrees?_?n(orth)?", r"lat(itude)?s?|y"),
    ("degrees?_?e(ast)?", r"lon(g|gitude)?s?|x"),
)
_NAMES = r"elevation|depth|z|bathy(metry)?|topo(graphy)?|altitude|height|band1|rose"


def _attribute(variable: Any, name: str) -> str:
    return str(getattr(variable, name, "")).strip().lower()


def _axis(file: Any, dimensions: tuple[str, ...], units: str, names: str) -> Any:
    """The variable that gives latitude, or longitude, along one of `dimensions`."""
    for variable in file.variables.values():
        labels = variable.name.lower(), _attribute(variable, "standard_name")
        named = any(re.fullmatch(names, label) for label in labels)
        along = variable.ndim == 1 and variable.dimensions[0] in dimensions
        if along and (named or re.fullmatch(units, _attribute(variable, "units"))):
            return variable
    return None


def _find(file: Any, source: str) -> tuple[Any, Any, Any]:
    """The variables of depth, latitude and longitude."""
    grids = {}
    for name, variable in file.variables.items():
        sizes = zip(variable.dimensions, variable.shape, strict=True)
        dimensions = tuple(dimension for dimension, size in sizes if size > 1)
        axes = [_axis(file, dimensions, *spellings) for spellings in _AXES]
        if len(dimensions) == 2 and all(axis is not None for axis in axes):
            grids[name] = variable, axes[0], axes[1]
    if not grids:
        raise InputError(
            f"{source} is not a chart: it has no grid over axes of latitude and longitude"
        )
    for pattern in _NAMES, rf".*({_NAMES.replace('|z|', '|')}).*", ".*":
        names = [name for name in grids if re.fullmatch(pattern, name.lower())]
        if len(names) == 1:
            return grids[names[0]]
    raise InputError(f"{source} has several grids ({', '.join(grids)}); name the right one depth")


def _positive(variable: Any) -> Positive | None:
    words = f"{variable.name.lower()} {_attribute(variable, 'standard_name')}"
    stated = _attribute(variable, "positive")
    if stated == "up" or (stated != "down" and re.search("elev|height|altitude", words)):
        return "up"
    return "down" if stated == "down" or "depth" in words else None


def open_cf(file: Any, source: str) -> Grid:
    """The grid of depth or elevation in an open file."""
    variable, latitude, longitude = _find(file, source)
    rotated = re.match("grid_|projection_", _attribute(latitude, "standard_name"))
    if rotated or re.match(r"k?m\b|met", _attribute(latitude, "units")):
        raise UnsupportedError(f"{source} is on a map projection; reproject it to EPSG:4326")
    unit = _attribute(variable, "units")
    if (scale := METRES.get(unit.partition(" ")[0])) is None:
        raise InputError(f"{source}: {variable.name} is in {unit!r}, which is not a known length")
    (north,), (east,) = latitude.dimensions, longitude.dimensions

    def block(rows: slice, columns: slice) -> Floats:
        index = tuple({north: rows, east: columns}.get(name, 0) for name in variable.dimensions)
        values: Floats = np.ma.filled(variable[index].astype(float), np.nan) * scale
        rows_first = variable.dimensions.index(north) < variable.dimensions.index(east)
        return values if rows_first else values.T

    def read(rows: slice, columns: Indices) -> Floats:
        wanted, back = np.unique(columns, return_inverse=True)
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > 1) + 1)
        return np.hstack([block(rows, slice(run[0], run[-1] + 1)) for run in runs])[:, back]

    def sample() -> Floats:
        return block(*(slice(None, None, 1 + axis.size // 40) for axis in (latitude, longitude)))

    axes = (np.ma.filled(axis[:].astype(float), np.nan) for axis in (latitude, longitude))
    return Grid(next(axes), next(axes), read, sample, _positive(variable))
