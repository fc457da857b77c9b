"""Figures of a coverage study: one colour for each method."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from seaduct.app.figures.fixes import TITLES
from seaduct.app.figures.style import COLORS, new_figure, plain
from seaduct.generate.results import CONFIDENCE
from seaduct.localize.pair.fixes import QUANTITIES

_RANK_BINS = 20
_TITLES = TITLES | {
    "flat_range": "Flat range (m)",
    "source_depth": "Source depth (m)",
    "tilt": "Tilt (°)",
    "snr": "SNR (dB)",
}


def _panels(results: pd.DataFrame) -> tuple[Figure, Any, list[tuple[Axes, str, str, pd.DataFrame]]]:
    """A row of panels for each quantity and a column for each kind of band, with their results."""
    quantities, kinds = results["quantity"].unique(), results["by"].unique()[1:]
    size = max(9.5 * min(len(kinds) / 3, 1), 6.5), 0.9 + 1.9 * len(quantities)
    figure, axes = new_figure(
        len(quantities), len(kinds), size, sharex="col", sharey="row", squeeze=False
    )
    panels = [
        (panel, quantity, by, results[(results["quantity"] == quantity) & (results["by"] == by)])
        for row, quantity in zip(axes, quantities, strict=True)
        for panel, by in zip(row, kinds, strict=True)
    ]
    return figure, axes, panels


def _bands(panel: Axes, rows: pd.DataFrame, by: str) -> None:
    """Label the bands, which stand at 0, 1, 2 and so on, by their edges."""
    name = _TITLES[by] if by == "snr" else _TITLES[by].lower()
    edges = np.unique(rows[["from", "to"]])
    panel.set_xticks(np.arange(edges.size) - 0.5, [f"{edge:g}" for edge in edges], size=8)
    panel.set(xlim=(-0.5, edges.size - 1.5), xlabel=f"True {name}")


def _legend(figure: Figure, panel: Axes) -> Figure:
    handles, labels = panel.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=min(len(labels), 4))
    figure.align_ylabels()
    return figure


def plot_held(results: pd.DataFrame) -> Figure:
    """How often each quantity's interval holds the truth, in bands of each true quantity."""
    figure, axes, panels = _panels(results)
    for panel, quantity, by, rows in panels:
        panel.axhline(100 * CONFIDENCE, color="black", linewidth=0.8, linestyle=":")
        for at, (method, own) in enumerate(rows.groupby("method", sort=False)):
            place, color = np.arange(len(own)) + 0.12 * at - 0.06, COLORS[at % len(COLORS)]
            panel.vlines(place, 100 * own["coverage_low"], 100 * own["coverage_high"], color, lw=1)
            panel.plot(place, 100 * own["coverage"], "o-", color=color, ms=4, label=plain(method))
        _bands(panel, rows, by)
        panel.set_ylabel(_TITLES[quantity].partition(" (")[0] + " held (%)")
        panel.label_outer()
    return _legend(figure, axes[0, 0])


def plot_stated(results: pd.DataFrame) -> Figure:
    """Each quantity's stated and actual error, in bands of each true quantity."""
    figure, axes, panels = _panels(results)
    for panel, quantity, by, rows in panels:
        for at, (method, own) in enumerate(rows.groupby("method", sort=False)):
            for kind, line in ("stated", "--"), ("actual", "o-"):
                error = own[f"{kind}_error"].where(own[f"{kind}_error"] > 0).to_numpy(float)
                color, name = COLORS[at % len(COLORS)], f"{plain(method)}, {kind}"
                panel.plot(error, line, color=color, markersize=4, label=name)
        _bands(panel, rows, by)
        panel.set_ylabel(_TITLES[quantity].replace(" (", " error ("))
        panel.label_outer()
    for panel in axes[:, 0]:
        if np.isfinite(panel.dataLim.intervaly).all():
            panel.set_yscale("log")
            panel.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            panel.yaxis.set_major_formatter("{x:g}")
            panel.yaxis.set_minor_formatter(NullFormatter())
    return _legend(figure, axes[0, 0])


def plot_ranks(fixes: pd.DataFrame) -> Figure:
    """Where the truth falls in each stated distribution. Right error bars give level histograms."""
    from scipy.stats import binom

    methods = fixes.groupby("method", sort=False)
    figure, axes = new_figure(len(methods), 3, (9.5, 0.5 + 1.9 * len(methods)), squeeze=False)
    for row, (method, own) in enumerate(methods):
        for panel, quantity in zip(axes[row], QUANTITIES, strict=True):
            ranks = own[f"{quantity}_rank"].dropna()
            panel.hist(ranks, _RANK_BINS, range=(0, 1), color=COLORS[row % len(COLORS)])
            if len(ranks):
                chance = binom.interval(0.99, len(ranks), 1 / _RANK_BINS)
                panel.axhspan(*chance, color="black", alpha=0.15, linewidth=0, zorder=3)
            panel.set(xlim=(0, 1), title=f"{quantity.capitalize()}, {plain(method)}")
        axes[row, 0].set_ylabel("Fixes")
    for panel in axes[-1]:
        panel.set_xlabel("Stated probability below the truth")
    return figure
