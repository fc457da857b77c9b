"""Read the part of a chart that is needed, the right way up."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seaduct.acoustics.checks import Floats, Indices, number
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.scenarios.readers import netcdf
from seaduct.scenarios.readers.charts.cf import open_cf
from seaduct.scenarios.readers.charts.chart import DEGREE, Chart, wrap
from seaduct.scenarios.readers.charts.esri import open_esri
from seaduct.scenarios.readers.charts.grid import Grid, Positive
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.text import FilePath, existing, starts_with

log = logger(__name__)

MAX_CELLS = 100_000_000
SUFFIXES = (".nc", ".nc4", ".cdf", ".grd", ".asc")
MOSTLY, NEARLY_ALL = 0.6, 0.9
"""Shares of an unlabelled grid above 0: from the first it is depth, unless the moorings are below
0; from the second, moorings below 0 no longer settle it."""


def is_chart(path: FilePath) -> bool:
    """Whether the name is that of a chart."""
    return Path(path).suffix.lower() in SUFFIXES


def _span(axis: Floats, low: float, high: float) -> Indices:
    """The nodes of an increasing axis from `low` to `high`, and the next one beyond each."""
    first = max(int(axis.searchsorted(low, "left")) - 1, 0)
    return np.arange(first, min(int(axis.searchsorted(high, "right")) + 1, axis.size))


def _columns(longitude: Floats, low: float, high: float) -> tuple[Indices, Floats]:
    """The columns between two longitudes, with their own. A world chart has no edge."""
    order = np.argsort(longitude)
    axis = longitude[order]
    if axis[-1] - axis[0] + 1.5 * (axis[1] - axis[0]) > 360:
        once = axis < axis[0] + 360 - (axis[1] - axis[0]) / 2
        order, axis = np.tile(order[once], 3), np.add.outer([-360, 0, 360], axis[once]).ravel()
    middle = (low + high) / 2
    turns = middle - wrap(middle, (axis[0] + axis[-1]) / 2)
    span = _span(axis + turns, low, high)
    return order[span], axis[span] + turns


def _window(grid: Grid, source: str, places: Floats, radius: float | None) -> Chart:
    """The file's values, as they are, within `radius` of the places."""
    if not (np.abs(grid.latitude).max() < 90.001 and np.abs(grid.longitude).max() < 361):
        raise UnsupportedError(
            f"{source} is not in degrees of latitude and longitude; reproject it to EPSG:4326"
        )
    longitude = np.unwrap(grid.longitude, period=360)
    south, north = grid.latitude.min(), grid.latitude.max()
    west, east = longitude.min(), longitude.max()
    world = east - west + 1.5 * abs(longitude[1] - longitude[0]) > 360
    for lat, lon in places:
        if not (south <= lat <= north and (world or west <= wrap(lon, (west + east) / 2) <= east)):
            raise InputError(
                f"latitude {lat:g}, longitude {lon:g} is off the chart {source}, which covers "
                f"latitude {south:.5g} to {north:.5g} and longitude {west:.6g} to {east:.6g}"
            )
    if places.size and radius is not None:
        reach = 1.01 * radius / DEGREE
        south, north = places[:, 0].min() - reach, places[:, 0].max() + reach
        reach /= max(math.cos(math.radians(min(max(-south, north), 90))), reach / 180, 1e-9)
        along = wrap(places[:, 1], places[0, 1])
        west, east = along.min() - reach, along.max() + reach

    order = np.argsort(grid.latitude)
    rows = order[_span(grid.latitude[order], south, north)]
    columns, axis = _columns(longitude, west, east)
    if rows.size * columns.size > MAX_CELLS:
        raise UnsupportedError(
            f"{source}: {rows.size * columns.size:,} cells are wanted, and the limit is "
            f"{MAX_CELLS:,}; use a shorter range or a coarser chart"
        )
    values = grid.read(slice(int(rows.min()), int(rows.max()) + 1), columns)[rows - rows.min()]
    values[(np.abs(values) > MAX_DEPTH) | (np.abs(values) == 9999)] = np.nan
    return Chart(grid.latitude[rows], axis, values)


def _direction(grid: Grid, window: Chart, places: Floats, source: str) -> Positive:
    """Which way the values point: as labelled, or else so that most of the chart is sea."""
    if grid.positive == "up" and (window.depth < 0).any():
        return "up"
    if grid.positive == "down" and (window.depth > 0).any():
        return "down"
    values = grid.sample()
    values = values if values.size > 100 else window.depth
    values = values[(values != 0) & (np.abs(values) < 9999)]
    share = float(np.mean(values > 0)) if values.size else 0.0
    if grid.positive == "up" or (grid.positive == "down" and share > 0):
        return grid.positive
    below = places.size > 0 and bool((window.at(*places.T) < 0).all())
    if share < 0.5 or (share < NEARLY_ALL and below):
        return "up"
    if share >= MOSTLY and not below:
        log.info("%s is unlabelled and mostly above 0, so its values are taken as depths.", source)
        return "down"
    raise InputError(
        f"{source} doesn't say whether it holds depth or elevation, and {share:.0%} of it is "
        'above 0; set ocean.chart_positive to "down" for depth or "up" for elevation'
    )


def read_chart(
    path: FilePath,
    around: Sequence[Sequence[float]] | None = None,
    radius: float | None = None,
    positive: Positive | None = None,
) -> Chart:
    """Read a netCDF or ESRI ASCII grid of depth or elevation.

    With places `around`, as (latitude, longitude), and a `radius` in metres, only the window that
    holds those circles is read. `positive` is "down" for depth and "up" for elevation, where the
    file leaves that in doubt.
    """
    path = existing(path)
    places = np.array([] if around is None else around, dtype=float).reshape(-1, 2)
    radius = None if radius is None else number("radius", radius, 0, unit="m")
    if positive not in (None, "up", "down"):
        raise InputError(f'positive must be "up" or "down", not {positive!r}')

    def depths(grid: Grid) -> Chart:
        window = _window(grid, str(path), places, radius)
        if (positive or _direction(grid, window, places, str(path))) == "down":
            return window
        return Chart(window.latitude, window.longitude, -window.depth)

    if netcdf.is_netcdf(path):
        with netcdf.open_netcdf(path) as file:
            return depths(open_cf(file, str(path)))
    if starts_with(path, b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        raise UnsupportedError(
            f"{path} is a GeoTIFF; take the chart as netCDF, or convert it with "
            "gdalwarp -t_srs EPSG:4326 -of netCDF"
        )
    return depths(open_esri(path))
