"""The demo's answers, each beside its truth."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from pandas import DataFrame

from seaduct.app.figures.fixes import clock_axis
from seaduct.app.figures.style import COLORS, blank_figure, new_figure
from seaduct.app.figures.tracks import draw_track
from seaduct.scenarios import Scenario

_TRUTH: dict[str, Any] = {"color": "k", "linestyle": "--", "linewidth": 1.2, "zorder": 6}


def _map(axes: Axes, table: DataFrame, scenario: Scenario | None, title: str) -> None:
    draw_track(axes, table, scenario)
    axes.plot(table["true_longitude"], table["true_latitude"], **_TRUTH)
    axes.legend(handles=[Line2D([], [], label="truth", **_TRUTH)], loc="upper right")
    axes.set_title(title)


def plot_ship(ship: DataFrame, scenario: Scenario) -> Figure:
    """The ship's track on the chart, and a close view of it."""
    figure, (wide, close) = new_figure(1, 2, (11, 4.8))
    _map(wide, ship, scenario, "The ship, from two vertical arrays")
    figure.legends.clear()
    _map(close, ship.loc[:, ~ship.columns.str.startswith("mirror")], None, "Close to")
    return figure


def plot_whale(whale: DataFrame) -> Figure:
    """The whale on a map, and its range and depth against time."""
    figure = blank_figure((11, 4.8))
    panels = figure.subplot_mosaic([["map", "range"], ["map", "depth"]], width_ratios=[1.2, 1])
    _map(panels["map"], whale, None, "The whale, from two towed hydrophones")
    for name in "range", "depth":
        axes, ends = panels[name], (whale[f"{name}_low"], whale[f"{name}_high"])
        axes.fill_between(whale["time"], *ends, color=COLORS[1], alpha=0.2, lw=0)
        axes.plot(whale["time"], whale[name], color=COLORS[1])
        axes.plot(whale["time"], whale[f"true_{name}"], **_TRUTH)
        axes.set_ylabel(f"{name.capitalize()} (m)")
        clock_axis(axes)
    panels["range"].set(title="Its dive, with 95% intervals", xlabel="", xticklabels=[])
    panels["depth"].invert_yaxis()
    return figure
