"""Estimates against the labels of their dataset."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.app.figures.style import COLORS, finish, new_figure, plain
from seaduct.learn.scores import RELATIVE, labelled, score, signed_errors
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import xarray

MAX_POINTS = 3000
"""Larger tables are thinned evenly for drawing. The scores in the titles are of every row."""
_AXES = {
    "range": ("range", "km", 1e-3),
    "flat_range": ("flat range", "km", 1e-3),
    "source_depth": ("source depth", "m", 1.0),
    "tilt": ("tilt", "°", 1.0),
}


def plot_against_truth(
    estimates: pd.DataFrame,
    truth: "xarray.Dataset | pd.DataFrame",
    out: FilePath | None = None,
    inputs: Iterable[FilePath | None] = (),
) -> Figure:
    """A column for each labelled quantity: estimate against truth, and below it the error.

    Errors carry their 95% intervals. Arrays differ in colour, and a tick at the foot of a panel
    marks a sample with no estimate.
    """
    labels, scores = labelled(estimates, truth), score(estimates, truth).to_dict("index")
    if not labels:
        raise InputError(f"the dataset has no labels to plot against ({', '.join(_AXES)})")
    size = max(3.3 * len(labels), 4.8), 5.8
    figure, axes = new_figure(
        2, len(labels), size, squeeze=False, sharex="col", height_ratios=(3, 2)
    )
    shown = np.unique(np.linspace(0, len(estimates) - 1, MAX_POINTS).astype(int))
    rows = estimates.iloc[shown]
    arrays = rows["array"].fillna("").to_numpy(str) if "array" in rows else np.full(len(rows), "")
    for (above, below), (name, true) in zip(axes.T, labels.items(), strict=True):
        for at, array in enumerate(np.unique(arrays)):
            own = arrays == array
            _points(above, below, rows[own], name, true[shown][own], array, at)
        _label(above, below, name, scores[name])
    if 1 < np.unique(arrays).size <= len(COLORS):
        axes[0, 0].legend(loc="upper left", markerscale=2)
    figure.align_ylabels()
    return finish(figure, out, inputs)


def _points(
    above: Axes, below: Axes, rows: pd.DataFrame, name: str, true: Floats, array: str, turn: int
) -> None:
    def error(column: str) -> Floats:
        values = rows[column].to_numpy(float)
        return signed_errors(values, true) if name in RELATIVE else values - true

    scale, color = _AXES[name][2], COLORS[turn % len(COLORS)]
    place, estimate = scale * true, scale * rows[name].to_numpy(float)
    size = 4 if len(rows) < 500 else 2
    above.plot(place, estimate, ".", color=color, markersize=size, label=plain(array))
    below.plot(place, error(name), ".", color=color, markersize=size)
    if f"{name}_low" in rows and f"{name}_high" in rows:
        ends = error(f"{name}_low"), error(f"{name}_high")
        below.vlines(place, *ends, color, linewidth=0.6, alpha=0.25, rasterized=True)
    lost = place[np.isnan(estimate)]
    above.plot(lost, 0 * lost + 0.02, "|", color=color, transform=above.get_xaxis_transform())


def _label(above: Axes, below: Axes, name: str, scores: dict[object, float]) -> None:
    words, unit, _ = _AXES[name]
    low, high = above.get_xlim()
    above.plot([low, high], [low, high], color="black", linewidth=0.8, zorder=1)
    below.axhline(0, color="black", linewidth=0.8, zorder=1)
    title = f"RMS {scores['rms']:.2f} {unit}".replace(" °", "°")
    if name in RELATIVE:
        title = f"MAPE {scores['mape']:.2f}%"
    if np.isfinite(scores["coverage"]):
        title += f", {scores['coverage']:.0%} held"
    above.set(xlim=(low, high), ylabel=f"Estimated {words} ({unit})")
    above.set_title(title if scores["answered"] else "No estimates")
    below.set(xlabel=f"True {words} ({unit})")
    below.set_ylabel(f"Error ({'%' if name in RELATIVE else unit})")
