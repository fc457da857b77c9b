"""A chart, with its moorings."""

import math
import os
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from seaduct.acoustics import InputError
from seaduct.app.figures.style import COLORS, SEABED, finish, new_figure, plain
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.plane import ellipsoid
from seaduct.scenarios.readers import Chart, is_chart, read_chart
from seaduct.scenarios.readers.charts.chart import wrap
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

MAX_SIDE = 1000
"""The most cells drawn along a side."""
_VECTOR_CELLS = 250_000  # past which a vector figure holds the chart as an image
SEA = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.08, 0.92, 256)))


def _stretch(chart: Chart) -> float:
    """How much longer a degree of latitude is than one of longitude."""
    return 1 / max(math.cos(math.radians(chart.latitude.mean())), 0.05)


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Shade depth and land over longitude and latitude, true in shape, with a colour bar."""
    every = slice(None, None, 1 + max(chart.depth.shape) // MAX_SIDE)
    place, depth = (chart.longitude[every], chart.latitude[every]), chart.depth[every, every]
    sea = depth[depth > 0]
    if not sea.size:
        raise InputError("the chart has no water")
    shallowest = 0 if (depth <= 0).any() else sea.min()
    levels = np.asarray(
        MaxNLocator(16, steps=[1, 2, 2.5, 5, 10]).tick_values(
            shallowest, max(sea.max(), shallowest + 0.1)
        )
    )
    image = axes.contourf(*place, depth, levels, cmap=SEA)
    image.set_rasterized(depth.size > _VECTOR_CELLS)
    if (depth <= 0).any():
        axes.contourf(*place, depth, [np.nanmin(depth) - 1, 1e-6], colors=[SEABED])
        axes.contour(*place, depth, [1e-6], colors="0.3", linewidths=0.5)
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.025, 0, 0.03, 1)), label="Depth (m)")
    bar.ax.invert_yaxis()
    axes.set(xlabel="Longitude (°E)", ylabel="Latitude (°N)", aspect=_stretch(chart))
    axes.set(xlim=place[0][[0, -1]], ylim=place[1][[0, -1]])
    axes.locator_params(nbins=6)
    axes.grid(False)


def _moorings(axes: Axes, scenario: Scenario, chart: Chart) -> None:
    """Each mooring with its depth, and rings at the nearest and farthest sources."""
    assert scenario.source
    bearings, centre = np.linspace(0, 360, 181), chart.longitude.mean()
    reach = sorted({radius for radius in scenario.source.range.support if radius})
    for name, (north, east) in scenario.moorings.items():
        for radius in reach:
            lon, lat, distance = (np.full(bearings.size, x) for x in (east, north, radius))
            longitude, latitude, _ = ellipsoid().fwd(lon, lat, bearings, distance)
            (ring,) = axes.plot(wrap(longitude, centre), latitude, "--", color=COLORS[1], lw=1)
        place = float(wrap(east, centre)), north
        (mark,) = axes.plot(*place, "^", color=COLORS[1], mec="w", ms=9)
        axes.annotate(
            f"{plain(name)}, {chart.at(north, east):.4g} m",
            place,
            (0, 11),
            textcoords="offset points",
            ha="center",
            fontsize=9,
            bbox={"boxstyle": "round,pad=0.2", "fc": "w", "alpha": 0.85, "lw": 0},
        )
    ranges = " and ".join(f"{radius / 1000:.3g}" for radius in reach)
    axes.legend([mark, ring], ["mooring", f"sources at {ranges} km"], loc="lower left")


def plot_chart(
    source: ScenarioLike, out: FilePath | None = None, overrides: Overrides = None
) -> Figure:
    """A chart's file, or a scenario's chart with its moorings and the ranges of its sources."""
    scenario = None
    if isinstance(source, str | os.PathLike) and is_chart(source):
        if overrides:
            raise InputError(f"--set changes a scenario, but {source} is a chart")
        chart, name = read_chart(source), Path(source).name
        files: tuple[Path, ...] = (Path(source),)
    else:
        scenario, name, files = opened(source, overrides)
        if scenario.chart is None:
            raise InputError(f"{name} has no chart; ocean.bottom must name one")
        chart = scenario.chart
    tall = _stretch(chart) * np.ptp(chart.latitude) / np.ptp(chart.longitude)
    figure, axes = new_figure(size=(8, 0.9 + 6.1 * float(np.clip(tall, 0.35, 1.2))))
    draw_chart(axes, chart)
    if scenario:
        _moorings(axes, scenario, chart)
    axes.set_title(plain(name))
    return finish(figure, out, files)
