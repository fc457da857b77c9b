"""The figures of an augmentation study."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from seaduct.app.figures.style import COLORS, new_figure
from seaduct.learn.scores import signed_errors
from seaduct.studies.augmentation import IN_GAPS, TRAININGS

if TYPE_CHECKING:
    import pandas as pd

_COLORS = dict(zip(TRAININGS, (COLORS[6], COLORS[4], COLORS[0], COLORS[3], COLORS[2]), strict=True))
_DOTS = 3000


def plot_trainings(results: "pd.DataFrame", quantity: str) -> Figure:
    """The MAPE of each training with its 95% interval: a panel for each part of the test."""
    parts = results.groupby("where", sort=False)
    size = (max(3 * len(parts), 5), 1.2 + 0.4 * results["training"].nunique())
    figure, panels = new_figure(1, len(parts), size, sharex=True, sharey=True, squeeze=False)
    least = results["mape"].min() / 3
    for axes, (where, rows) in zip(panels.flat, parts, strict=True):
        places, colors = np.arange(len(rows)), [_COLORS[name] for name in rows["training"]]
        axes.hlines(places, rows["mape_low"].clip(least), rows["mape_high"], colors)
        axes.scatter(rows["mape"], places, c=colors, zorder=3)
        for place, value in zip(places, rows["mape"], strict=True):
            look = {"textcoords": "offset points", "ha": "center", "fontsize": 8}
            axes.annotate(f"{value:.2f}", (value, place), (0, 5), **look)
        axes.set_yticks(places, rows["training"])
        axes.set(xscale="log", xlabel=f"MAPE of {quantity.replace('_', ' ')} (%)")
        axes.set(title=f"{str(where).capitalize()}: {rows['samples'].max():,} samples")
        axes.set(ylim=(len(rows) - 0.5, -0.7), xlim=(least, 3 * results["mape"].max()))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    return figure


def plot_errors(trials: "pd.DataFrame", quantity: str) -> Figure:
    """Each test sample's error against its range, and its bottom depth if that varies."""
    across = {"Range (km)": trials["true_range"] / 1000}
    if trials["true_mean_bottom_depth"].std() > 0.1:
        across["Mean bottom depth (m)"] = trials["true_mean_bottom_depth"]
    names = list(trials["training"].unique())
    figure, panels = new_figure(
        len(names),
        len(across),
        (9, 0.8 + 1.5 * len(names)),
        sharex="col",
        sharey=True,
        squeeze=False,
    )
    errors = signed_errors(trials[quantity], trials[f"true_{quantity}"])
    for row, name in zip(panels, names, strict=True):
        own = np.flatnonzero(trials["training"] == name)
        own = own[:: own.size // _DOTS + 1]
        inside = (trials["where"] == IN_GAPS).to_numpy()[own]
        for axes, values in zip(row, across.values(), strict=True):
            for part, color, label in (
                (~inside, COLORS[0], "Elsewhere"),
                (inside, COLORS[1], "In the gaps"),
            ):
                look = {"color": color, "label": label, "markersize": 2.5, "rasterized": True}
                axes.plot(values.to_numpy()[own[part]], errors[own[part]], ".", **look)
            axes.set_yscale("symlog", linthresh=1)
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        row[0].set(title=name.capitalize(), ylabel="Error (%)")
    for axes, title in zip(panels[-1], across, strict=True):
        axes.set(xlabel=title)
    entries = panels[0, 0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper right", ncols=2, markerscale=4)
    return figure
