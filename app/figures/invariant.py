"""The array invariant's tilt and range through a dataset."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seaduct.app.figures.style import COLORS, finish, new_figure, plain
from seaduct.learn.scores import labelled
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import xarray


def plot_invariant(
    table: pd.DataFrame,
    truth: "xarray.Dataset | pd.DataFrame | None" = None,
    out: FilePath | None = None,
    inputs: Iterable[FilePath | None] = (),
) -> Figure:
    """Each array's fits as dots and its median tilt as a line, with any truth dashed in black."""
    figure, (above, below) = new_figure(2, 1, (8, 5.2), sharex=True)
    known = {} if truth is None else labelled(table, truth)
    timed = bool(table["time"].notna().any())
    minutes = (table["time"] - table["time"].min()) / pd.Timedelta(minutes=1) if timed else None
    rows = table.assign(
        place=np.arange(len(table)) if minutes is None else minutes,
        true_tilt=known.get("tilt", np.nan),
        true_range=known.get("flat_range", known.get("range", np.nan)),
    )
    dots = {"marker": ".", "linestyle": "", "markersize": 3, "rasterized": True}
    true = {"color": "black", "linewidth": 0.8} | ({"linestyle": "--"} if timed else dots)
    for at, (array, own) in enumerate(rows.sort_values("place").groupby("array")):
        color, name = COLORS[at % len(COLORS)], plain(array or "estimate")
        above.plot("place", "raw_tilt", data=own, color=color, alpha=0.4, label="_", **dots)
        if timed:
            above.plot("place", "tilt", data=own, color=color, label="_")
        below.plot(own["place"], own["flat_range"] / 1000, color=color, label=name, **dots)
        above.plot("place", "true_tilt", data=own, label="_", **true)
        below.plot(own["place"], own["true_range"] / 1000, **true)
    if known:
        below.plot([], label="truth", **true)
    start = f"Minutes from {table['time'].min():%Y-%m-%d %H:%M} UTC" if timed else "Sample"
    above.set(ylabel="Tilt (°)")
    below.set(xlabel=start, ylabel="Flat range (km)")
    figure.legend(loc="outside upper right", ncols=6, markerscale=2)
    figure.align_ylabels()
    return finish(figure, out, inputs)
