"""Figures of a hydrophone pair: fixes against time, and the errors to expect."""

import matplotlib.dates as mdates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.app.figures.style import COLORS, check_figure_path, finish, new_figure
from seaduct.localize import expected_error
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened

TITLES = {"range": "Range (m)", "depth": "Depth (m)", "bearing": "Bearing (°)"}
_NO_FIX = "#dddddd"
_MANY = 2000  # fixes, above which a vector figure holds them as an image
_INTERVALS = 5000  # the most that are drawn, which is several to a pixel


def clock_axis(axes: Axes) -> None:
    """Label the horizontal axis with times of day."""
    locator = mdates.AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator))
    axes.set_xlabel("Time (UTC)")


def plot_fixes(fixes: ColumnsLike, out: FilePath | None = None) -> Figure:
    """Range, depth and bearing against time, with 95% intervals, from the output of `locate`."""
    columns = Columns(fixes)
    columns.require("time", *(name + end for name in QUANTITIES for end in ("", "_low", "_high")))
    time = columns.times()
    if np.isnat(time).all():
        raise InputError(f"{columns.name} has no fix with a time")
    figure, axes = new_figure(3, 1, (8, 6.5), sharex=True)
    look = {"color": COLORS[0], "rasterized": time.size > _MANY}
    size = 4 if time.size < 150 else 2
    for panel, name in zip(axes, QUANTITIES, strict=True):
        value, low, high = (columns.numbers(name + end) for end in ("", "_low", "_high"))
        found = np.isfinite(value) & ~np.isnat(time)
        some = np.flatnonzero(found)[:: 1 + found.sum() // _INTERVALS]
        panel.vlines(time[some], low[some], high[some], alpha=0.3, linewidth=size / 2, **look)
        panel.plot(time[found], value[found], "o", markersize=size, **look)
        if missing := int(np.isnan(value).sum()):
            panel.plot(
                time[np.isnan(value)],
                np.full(missing, 0.03),
                "x",
                markersize=4,
                transform=panel.get_xaxis_transform(),
                **look | {"color": COLORS[1]},
            )
            panel.set_title(f"× {missing:,} with no {name}", loc="right", color=COLORS[1], size=9)
        if found.any():  # a few very wide intervals mustn't flatten the rest
            bottom, top = panel.get_ylim()
            top = min(top, max(2 * np.quantile(high[found], 0.8), 1.1 * value[found].max()) + 1)
            panel.set_ylim(max(bottom, -0.08 * top), top)
        panel.set_ylabel(TITLES[name])
    axes[0].set_title("Fixes and their 95% intervals")
    axes[1].invert_yaxis()
    clock_axis(axes[2])
    figure.align_ylabels()
    return finish(figure, out, [columns.path])


def plot_expected_error(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    source_depth: float | None = None,
    range: float | None = None,
    *,
    method: str = "posterior",
    pings: int = 1,
    overrides: Overrides = None,
) -> Figure:
    """Maps of `expected_error` on one side of the array, out to `range` (m)."""
    loaded, _, inputs = opened(scenario, overrides)
    if out is not None:
        check_figure_path(out, inputs)
    ranges = None
    if range is not None and loaded.source:
        ranges = np.linspace(min(loaded.source.range.support[0], range / 40), range, 41)
    errors = expected_error(loaded, source_depth, ranges, method=method, pings=pings)
    if errors["range"].size < 2:
        raise InputError("a map needs a source.range that isn't one number")
    distance, depth = errors["range"].to_numpy(), errors.attrs["source_depth"]
    panels: dict[str, tuple[Floats, list[float]]] = {
        "Range error (% of range)": (
            100 * errors["range_error"].to_numpy() / np.maximum(distance, 1)[:, None],
            [0, 1, 2, 5, 10, 15, 20, 30, 50],
        ),
        "Depth error (m)": (errors["depth_error"].to_numpy(), [0, 2, 5, 10, 20, 50, 100, 200, 300]),
        "Bearing error (°)": (
            errors["bearing_error"].to_numpy(),
            [0, 0.4, 0.8, 1.5, 2.5, 4, 6, 9, 15],
        ),
    }
    heard = np.flatnonzero(errors["range_error"].notnull().any("bearing"))
    edge = distance[min(heard[-1] + 3, distance.size - 1) if heard.size else -1] / 1000
    ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, edge)
    figure, axes = new_figure(1, 3, (9.5, 5.5), subplot_kw={"projection": "polar"})
    for panel, (title, (values, levels)) in zip(axes, panels.items(), strict=True):
        filled = panel.contourf(
            np.radians(errors["bearing"]),
            distance / 1000,
            values,
            levels,
            norm=BoundaryNorm(levels, 256, extend="max"),
            cmap="YlOrRd",
            extend="max",
        )
        panel.set(theta_zero_location="N", theta_direction=-1, facecolor=_NO_FIX, axisbelow=False)
        panel.set(thetalim=(0, np.pi), rlim=(0, edge))
        panel.set_xticks(
            np.radians([0, 45, 90, 135, 180]), ["ahead", "45°", "90°", "135°", "astern"]
        )
        panel.yaxis.set_major_formatter("{x:g} km")
        panel.set_yticks([km for km in ticks if 0 < km <= edge])
        panel.grid(color="black", alpha=0.15)
        figure.colorbar(filled, orientation="horizontal", label=title, format="%g", shrink=0.9)
    fix = "one ping" if pings == 1 else f"a station of {pings} pings"
    basis = "Posterior errors, which the scenario's limits on range and depth cap far out"
    figure.suptitle(
        f"Expected RMS error of {fix}, for a source {depth:g} m deep\n"
        + (basis if method == "posterior" else "Linear errors of the Gauss–Markov scheme")
    )
    if errors["range_error"].isnull().any():
        grey = Patch(color=_NO_FIX, label="No fix: a shadow zone, or an echo too close to pick")
        figure.legend(handles=[grey], loc="outside lower center")
    return finish(figure, out, inputs)
