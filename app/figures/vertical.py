"""The vertical-array paper's figures, drawn from its rerun."""

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from seaduct.app.figures.style import COLORS, new_figure, plain
from seaduct.learn.resampling import DEPTH_STEP, RANGE_STEP, resample
from seaduct.learn.scores import signed_errors
from seaduct.scenarios.plane import Plane
from seaduct.studies.papers.vertical import RESAMPLE, VerticalPaper
from seaduct.studies.papers.vertical_tables import TESTS

_FEATURES = {"scm-fnn": "SCM", "gcc-fnn": "GCC"}


def plot_cruise(study: VerticalPaper) -> Figure:
    """The ship's track over the chart, and its range from each array."""
    figure, (chart, ranges) = new_figure(1, 2, (10, 4), width_ratios=(1, 1.15))
    moorings, cruise = study.scenario.moorings, study.cruise
    plane = Plane(*next(iter(moorings.values())))
    ship = plane.place(cruise["latitude"], cruise["longitude"]) / 1000
    anchors = plane.place(*np.array(list(moorings.values())).T) / 1000
    if study.scenario.chart:
        every = np.r_[ship, anchors]
        east, north = (np.linspace(v.min() - 1, v.max() + 1, 200) for v in (every.real, every.imag))
        depth = study.scenario.chart.at(*plane.degrees(1000 * (east + 1j * north[:, None])))
        image = chart.pcolormesh(east, north, depth, cmap="Blues", alpha=0.8, rasterized=True)
        figure.colorbar(image, label="Bottom depth (m)").ax.invert_yaxis()
    for test, name, color, width in (False, "training", "black", 0.7), (True, "test", COLORS[4], 2):
        part = ship[cruise["test"] == test]
        chart.plot(part.real, part.imag, color=color, linewidth=width, label=name)
    minutes = (cruise["time"] - cruise["time"].min()) / pd.Timedelta(minutes=1)
    for name, anchor, color in zip(moorings, anchors, COLORS, strict=False):
        chart.plot(anchor.real, anchor.imag, "^", color=color, markeredgecolor="white", ms=10)
        own = cruise["array"] == name
        ranges.plot(minutes[own], cruise["range"][own] / 1000, color=color, label=plain(name))
    ranges.axvspan(minutes[cruise["test"]].min(), minutes.max(), color=COLORS[4], alpha=0.2, lw=0)
    chart.set(xlabel="East (km)", ylabel="North (km)", aspect="equal")
    chart.grid(False)
    ranges.set(xlabel="Minutes", ylabel="Range (km)", xlim=(0, minutes.max()))
    figure.legend(loc="outside upper right", ncols=4)
    return figure


def plot_estimates(study: VerticalPaper) -> Figure:
    """The networks' ranges through the test: a row for each test, a column for each array."""
    figure, axes = new_figure(3, 4, (11, 7), sharex=True, sharey=True)
    rows = study.estimates[~study.estimates["resampled"]]
    rows = rows.assign(minutes=(rows["time"] - rows["time"].min()) / pd.Timedelta(minutes=1))
    columns = [(method, array) for method in _FEATURES for array in study.scenario.moorings]
    for (row, column), panel in np.ndenumerate(axes):
        (method, array), test = columns[column], TESTS[row]
        own = rows[(rows["method"] == method) & (rows["array"] == array) & (rows["test"] == test)]
        for corrected, color in (False, COLORS[1]), (True, COLORS[0]):
            part, name = own[own["corrected"] == corrected], "corrected" if corrected else "tilted"
            place = part["minutes"], part["estimate"] / 1000
            panel.plot(*place, ".", color=color, markersize=2.5, label=name, rasterized=True)
        panel.plot(part["minutes"], part["range"] / 1000, "k", linewidth=0.7, label="truth")
        panel.set(xlabel="Minutes", ylabel=f"{test.capitalize()}: range (km)")
        panel.set_title("" if row else f"{_FEATURES[method]}, {plain(array)}")
        panel.label_outer()
    handles = axes[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper right", ncols=3, markerscale=3)
    return figure


def plot_relative_depth(study: VerticalPaper) -> Figure:
    """The corrected SCM network's error against how much deeper a path is than it learned."""
    figure, axes = new_figure(1, 3, (10, 3.4), sharex=True, sharey=True)
    rows = study.estimates.query("method == 'scm-fnn' and corrected and not resampled")
    rows = rows.assign(error=signed_errors(rows["estimate"], rows["range"]))
    for panel, test in zip(axes, TESTS, strict=True):
        for array, color in zip(study.scenario.moorings, COLORS, strict=False):
            own = rows[(rows["test"] == test) & (rows["array"] == array)]
            place = own["relative_depth"], own["error"]
            panel.plot(*place, ".", color=color, markersize=3, label=plain(array), rasterized=True)
        panel.axline((0, 0), slope=-2, color="black", linewidth=0.8, label="slope −2")
        panel.set(title=test.capitalize(), xlabel="Relative bottom depth (%)", ylim=(-12, 12))
    axes[0].set_ylabel("Range error (%)")
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper right", ncols=3, markerscale=3)
    return figure


def plot_resampling(study: VerticalPaper) -> Figure:
    """The count of training samples in each cell, before and after resampling."""
    figure, axes = new_figure(1, 2, (10, 3.4), sharex=True, sharey=True)
    training, test = (study.cruise[study.cruise["test"] == test] for test in (False, True))
    labels = training[["range", "mean_bottom_depth"]].to_numpy().T
    edges = [
        step * np.arange(values.min() // step, values.max() // step + 2)
        for values, step in zip(labels, (RANGE_STEP, DEPTH_STEP), strict=True)
    ]
    evened = labels[:, resample(labels[0], labels[1], RESAMPLE)]
    counts = [np.histogram2d(one[0], one[1], edges)[0].T for one in (labels, evened)]
    scale = LogNorm(1, max(count.max() for count in counts))
    for panel, count, title in zip(axes, counts, ("As sailed", "Resampled"), strict=True):
        image = panel.pcolormesh(edges[0] / 1000, edges[1], count, norm=scale, rasterized=True)
        place = test["range"] / 1000, test["mean_bottom_depth"]
        panel.plot(*place, ".", color=COLORS[1], markersize=1.5, rasterized=True)
        panel.set(title=title, xlabel="Range (km)")
    axes[0].set_ylabel("Mean bottom depth (m)")
    axes[0].invert_yaxis()
    figure.colorbar(image, ax=axes, label="Training samples in a cell", format="{x:g}")
    return figure


def plot_curves(study: VerticalPaper) -> Figure:
    """Errors on a level bottom, by the array's tilt and by the change in the bottom's depth."""
    figure, (tilt, depth) = new_figure(1, 2, (10, 3.8))
    for (method, name), color in zip(_FEATURES.items(), COLORS, strict=False):
        own = study.curves[study.curves["method"] == method]
        leaning, deeper = own[own["key"] == "tilt"], own[own["key"] == "bottom_depth"]
        tilt.plot(leaning["value"], leaning["mape"], "o-", color=color, ms=4, label=name)
        depth.plot(deeper["value"], deeper["median_bias"], "o-", color=color, ms=4, label=name)
    for angle, error, color in (3, 10, COLORS[0]), (2, 50, COLORS[1]):
        tilt.plot([-angle, angle], [error, error], "x", color=color, markersize=8)
    tilt.plot([], "kx", label="the paper's thresholds")
    law = 100 * ((1 + deeper["value"] / 100) ** -2 - 1)
    depth.plot(deeper["value"], law, "k--", linewidth=0.8, label="range ∝ depth⁻²")
    tilt.set(xlabel="Tilt (°)", ylabel="MAPE (%)", ylim=(0, None))
    depth.set(xlabel="Change in bottom depth (%)", ylabel="Median range error (%)")
    for panel in tilt, depth:
        panel.xaxis.set_major_locator(MaxNLocator(12, integer=True))
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return figure
