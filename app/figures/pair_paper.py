"""Figures of the two-hydrophone paper's experiments."""

import numpy as np
from matplotlib.figure import Figure

from seaduct.app.figures.style import COLORS, new_figure
from seaduct.scenarios.readers.times import SECOND
from seaduct.studies.papers.pair import PairPaper

NAMES = {"gauss-markov": "Gauss–Markov", "posterior": "posterior"}
_COLORS = {"gauss-markov": COLORS[1], "posterior": COLORS[0]}


def plot_averaging(study: PairPaper) -> Figure:
    """Stated and actual range errors against the number of pings, and how often intervals hold."""
    figure, (errors, held) = new_figure(1, 2, (9, 3.8), sharex=True)
    for method, name in NAMES.items():
        rows, color = study.averaging[study.averaging["method"] == method], _COLORS[method]
        errors.plot(rows["pings"], rows["range_actual"], "o-", c=color, label=f"{name}, actual")
        errors.plot(rows["pings"], rows["range_stated"], "--", c=color, label=f"{name}, stated")
        held.plot(rows["pings"], 100 * rows["range_held"], "o-", c=color, label=name)
    held.axhline(95, color="0.4", lw=0.8, ls=":")
    errors.set(xscale="log", ylim=(0, None), title="Range error (m)")
    held.set(ylim=(None, 101), title="Intervals that hold the range (%)")
    for axes in errors, held:
        axes.set_xticks(rows["pings"], rows["pings"])
        axes.set_xlabel("Pings in a fix")
        axes.minorticks_off()
        axes.legend()
    return figure


def plot_turn(study: PairPaper) -> Figure:
    """Errors in range and in bearing against the source's bearing."""
    figure, (ranges, bearings) = new_figure(1, 2, (9, 3.8), sharex=True)
    for method, name in NAMES.items():
        rows, look = (
            study.turn[study.turn["method"] == method],
            {"c": _COLORS[method], "label": name},
        )
        ranges.plot(rows["bearing"], rows["range_error"], **look)
        bearings.plot(rows["bearing"], rows["bearing_error"], **look)
    bearings.plot(rows["bearing"], rows["equation_12"], "--", c="0.4", label="timing alone")
    ranges.set(ylim=(0, None), title="Range error (m)")
    bearings.set(ylim=(0, None), title="Bearing error (°)")
    for axes in ranges, bearings:
        axes.set(xlim=(0, 90), xlabel="Bearing (°): endfire to broadside", xticks=range(0, 91, 15))
        axes.legend()
    return figure


def plot_dive(study: PairPaper) -> Figure:
    """One dive's depth and range: the truth, single clicks, and the path through them all."""
    picks, followed, lone = (study.example[name] for name in ("picks", "followed", "lone"))
    minutes = (picks["time"] - picks["time"].iloc[0]).to_numpy() / SECOND / 60
    figure, panels = new_figure(1, 2, (9, 3.8), sharex=True)
    for axes, name in zip(panels, ("depth", "range"), strict=True):
        true, band = picks[f"true_{name}"], (followed[f"{name}_low"], followed[f"{name}_high"])
        axes.plot(minutes, lone[name], ".", ms=2.5, c=COLORS[1], alpha=0.6, label="single clicks")
        axes.fill_between(minutes, *band, color=COLORS[0], alpha=0.3, lw=0)
        axes.plot(minutes, followed[name], c=COLORS[0], label="followed, with its 95% interval")
        axes.plot(minutes, true, "k--", lw=1, label="truth")
        limits = np.array([0, 1.7 * true.max()])
        axes.set(ylim=limits[:: -1 if name == "depth" else 1], title=f"{name.title()} (m)")
        axes.set_xlabel("Minutes")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
