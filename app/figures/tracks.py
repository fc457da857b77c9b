"""Maps of a ship's track, and of the sources around a towed pair."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices, Mask
from seaduct.app.figures.chart import draw_chart
from seaduct.app.figures.fixes import clock_axis
from seaduct.app.figures.style import (
    COLORS,
    blank_figure,
    check_figure_path,
    finish,
    new_figure,
    plain,
)
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.tracking.ellipses import ELLIPSE
from seaduct.localize.tracking.geojson import rings, runs
from seaduct.localize.tracking.mirrors import DECIDED
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers.charts.chart import DEGREE, wrap
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

_PREFIXES = ("", "mirror_", "array_", "port_", "starboard_")
_NUMBERS = [
    *(prefix + name for prefix in _PREFIXES for name in ("latitude", "longitude", *ELLIPSE)),
    *("starboard_probability", "depth", "depth_low", "depth_high"),
]
_SOURCES = (COLORS[1], COLORS[2], COLORS[3], COLORS[4], COLORS[0])
_ELLIPSES = 200, 5000  # along one path and in all, of one colour, which are drawn as their union
_SHAPE = np.array([1, 0.85])  # of a map, across and up
_NAMED = 5  # sources in a legend


def _table(columns: Columns) -> "pd.DataFrame":
    """The columns to draw, with longitudes continuous and a pair's unlikelier side as a mirror."""
    import pandas as pd

    columns.require("time", "latitude", "longitude")
    table = pd.DataFrame({name: columns.numbers(name) for name in _NUMBERS if name in columns})
    table["time"] = columns.times()
    if "source" in columns:
        table["source"] = columns.words("source")
    if not (placed := table["latitude"].notna() & table["time"].notna()).any():
        raise InputError(f"{columns.name} has no position to draw")
    if "starboard_probability" in table:
        right = table["starboard_probability"]
        for name in "latitude", "longitude":
            other = table[f"port_{name}"].where(right >= 0.5, table[f"starboard_{name}"])
            table[f"mirror_{name}"] = other.where(right.between(1 - DECIDED, DECIDED))
    centre = float(table["longitude"][placed].iloc[0])
    for name in table.filter(like="longitude").columns:
        table[name] = wrap(table[name], centre)
    return table


def _colors(table: "pd.DataFrame") -> dict[Any, str]:
    sources = dict.fromkeys(source for source, _ in runs(table))
    return {source: _SOURCES[at % len(_SOURCES)] for at, source in enumerate(sources)}


def _grouped(
    table: "pd.DataFrame", colors: dict[Any, str], prefix: str = ""
) -> Iterator[tuple[str, bool, Indices]]:
    """Each colour, whether its runs are paths with ellipses, and their rows, with −1 after each.

    A survey has thousands of runs, which are too many to draw one by one.
    """
    sized, groups = _sized(table, prefix), defaultdict[tuple[str, bool], list[Indices]](list)
    for source, rows in runs(table, prefix):
        groups[colors.get(source, _SOURCES[0]), bool(sized[rows].any())] += [rows, np.array([-1])]
    yield from ((*key, np.concatenate(parts)) for key, parts in groups.items())


def _sized(table: "pd.DataFrame", prefix: str) -> Mask:
    name = prefix + ELLIPSE[0]
    return table[name].notna().to_numpy() if name in table else np.zeros(len(table), bool)


def _broken(table: "pd.DataFrame", rows: Indices, *names: str) -> Floats:
    """Columns at the rows that `_grouped` gives, with NaN to break a line between runs."""
    return np.where(rows < 0, np.nan, table[list(names)].to_numpy(float)[rows].T)


def _paths(axes: Axes, table: "pd.DataFrame", colors: dict[Any, str]) -> list[Any]:
    """Draw each path with some of its ellipses, and return the entries of a legend."""
    towed = "array_latitude" in table
    names = {None: "source" if towed else "track"}
    entries: list[Any] = [
        Line2D([], [], color=color, label=names.get(source, f"source {plain(source)}"))
        for source, color in list(colors.items())[:_NAMED]
    ]
    kinds: tuple[tuple[str, str, dict[str, Any]], ...] = (
        ("array_", "front hydrophone", {"color": "0.25", "lw": 1.2}),
        ("mirror_", "mirror image", {"ls": ":", "alpha": 0.8}),
        ("", "", {}),
    )
    for prefix, label, look in kinds:
        found = list(_grouped(table, colors, prefix)) if f"{prefix}latitude" in table else []
        if found and label:
            entries.append(Line2D([], [], label=label, color=_SOURCES[0]))
            entries[-1].set(**look)
        for color, paths, rows in found:
            east, north = _broken(table, rows, f"{prefix}longitude", f"{prefix}latitude")
            style: dict[str, Any] = {"color": color} | look
            # Fixes that stand alone are dots, since a line through them would be a scribble.
            joined = paths or prefix == "array_" or (bool(prefix) and _sized(table, "").any())
            style |= {} if joined else {"ls": "", "marker": ".", "ms": 3}
            axes.plot(east, north, **style)
            first = np.roll(rows, 1) < 0
            if joined:
                start = east[first], north[first]
                axes.plot(*start, "o", color=style["color"], mec="w", ms=6, zorder=4)
            if paths:
                sized = rows[(rows >= 0) & _sized(table, prefix)[rows]]
                step = math.ceil(sized.size / min(_ELLIPSES[0] * first.sum(), _ELLIPSES[1]))
                outlines = np.stack(rings(table, sized[::step], prefix)[::-1], axis=-1)
                union = Path.make_compound_path(*(Path(ring, closed=True) for ring in outlines))
                axes.add_artist(PathPatch(union, color=style["color"], alpha=0.25, lw=0))
    entries.append(Line2D([], [], ls="", marker="o", color="0.4", mec="w", label="start"))
    if _sized(table, "").any():
        entries.append(Patch(color=_SOURCES[0], alpha=0.25, lw=0, label="95% ellipses"))
    return entries


def draw_track(axes: Axes, table: "pd.DataFrame", scenario: Scenario | None = None) -> None:
    """The paths in `table` over the scenario's chart, true in shape, with a scale."""
    places = [
        table[[f"{prefix}longitude", f"{prefix}latitude"]].dropna().to_numpy()
        for prefix in _PREFIXES[:3]
        if f"{prefix}latitude" in table
    ]
    centre = float(places[0][0, 0])
    if scenario and scenario.chart:
        draw_chart(axes, scenario.chart)
        for layer in axes.collections + axes.child_axes[0].collections:
            layer.set_alpha(0.55)
        shift = float(wrap(centre, scenario.chart.longitude.mean())) - centre
        table = table.assign(
            **{name: table[name] + shift for name in table.filter(like="longitude").columns}
        )
        places, centre = [place + np.array([shift, 0]) for place in places], centre + shift
    entries = _paths(axes, table, _colors(table))
    for name, (north, east) in scenario.moorings.items() if scenario else ():
        place = float(wrap(east, centre)), north
        places.append(np.array([place]))
        axes.plot(*place, "^", color="k", mec="w", ms=9, zorder=5)
        box = {"boxstyle": "round,pad=0.15", "fc": "w", "alpha": 0.8, "lw": 0}
        axes.annotate(plain(name), place, (8, -11), textcoords="offset points", size=9, bbox=box)

    every = np.concatenate(places)
    low, high = every.min(axis=0), every.max(axis=0)
    for patch in axes.patches:  # ellipses widen the view, but at most threefold
        points = np.asarray(patch.get_path().vertices)
        corners = points.min(axis=0), points.max(axis=0)
        room = np.ptp(every, axis=0).max()
        low = np.minimum(low, np.maximum(corners[0], every.min(axis=0) - room))
        high = np.maximum(high, np.minimum(corners[1], every.max(axis=0) + room))
    metres = DEGREE * np.array([max(math.cos(math.radians(low[1])), 0.05), 1])
    half = np.maximum((high - low) * metres, 200) * 0.57
    half = _SHAPE * (half / _SHAPE).max()
    west_east, south_north = ((low + high) / 2 + np.outer([-1, 1], half / metres)).T
    axes.set(xlim=west_east, ylim=south_north, aspect=metres[1] / metres[0])
    axes.set(xlabel="Longitude (°E)", ylabel="Latitude (°N)")
    axes.locator_params(nbins=5)
    length = float(np.diff(MaxNLocator(3, steps=[1, 2, 5]).tick_values(0, half[0]))[0])
    ends = 0.04 + np.array([0, length / (2 * half[0])])
    axes.plot(ends, [0.04, 0.04], "k|-", transform=axes.transAxes)
    axes.text(ends.mean(), 0.055, f"{length / 1000:g} km", transform=axes.transAxes, ha="center")
    axes.figure.legend(handles=entries, loc="outside lower center", ncols=min(len(entries), 6))


def _history(depths: Axes, sides: Axes, table: "pd.DataFrame") -> None:
    """Each source's depth, and the probability that it is to starboard, against time."""
    for color, paths, rows in _grouped(table, _colors(table)):
        time, style = table["time"].to_numpy()[rows], "-" if paths else "."
        names = "depth", "depth_low", "depth_high", "starboard_probability"
        depth, low, high, starboard = _broken(table, rows, *names)
        depths.fill_between(time, low, high, alpha=0.2, lw=0, color=color)
        depths.plot(time, depth, style, color=color)
        sides.plot(time, starboard, style, color=color)
    depths.set(title="Depth, with its 95% interval", ylabel="Depth (m)")
    depths.set_ylim(depths.get_ylim()[1], 0)
    sides.set(title="Probability of starboard", ylim=(-0.05, 1.05))
    sides.sharex(depths)
    clock_axis(sides)
    depths.tick_params(labelbottom=False)


def plot_track(
    positions: ColumnsLike,
    out: FilePath | None = None,
    scenario: ScenarioLike | None = None,
    overrides: Overrides = None,
) -> Figure:
    """A map of the output of `track`, or of `locate` with a track, on the `scenario`'s chart.

    A mirror image is drawn wherever it is still possible.
    """
    loaded, _, files = (None, "", ()) if scenario is None else opened(scenario, overrides)
    columns = Columns(positions)
    if out is not None:
        check_figure_path(out, [columns.path, *files])
    table = _table(columns)
    if "starboard_probability" in table:
        figure = blank_figure((11, 5.6))
        panels = figure.subplot_mosaic("md;ms", width_ratios=[1.3, 1], height_ratios=[2, 1])
        _history(panels["d"], panels["s"], table)
        axes = panels["m"]
    else:
        figure, axes = new_figure(size=(8, 6.6))
        figure.set_layout_engine("compressed", w_pad=0.15)
    draw_track(axes, table, loaded)
    first, last = table["time"].min(), table["time"].max()
    end = f"{last:%H:%M}" if last.date() == first.date() else f"{last:%Y-%m-%d %H:%M}"
    axes.set_title(f"{first:%Y-%m-%d %H:%M} to {end} UTC")
    return finish(figure, out)
