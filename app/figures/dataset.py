"""Where a dataset's samples lie."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.app.figures.style import COLORS, finish, new_figure, plain
from seaduct.generate import open_dataset
from seaduct.scenarios.readers.text import FilePath

_RANGES = ("range", "true_range")
_DEPTHS = ("mean_bottom_depth", "bottom_depth", "true_depth", "source_depth")


def _label(data: xr.Dataset, choices: tuple[str, ...]) -> tuple[Floats, str]:
    """The first of `choices` that the dataset has, and the title of its axis."""
    labels = [
        str(name)
        for name, item in data.variables.items()
        if item.dims == ("sample",) and item.dtype.kind in "iuf"
    ]
    name = next((name for name in choices if name in labels), None)
    if name is None:
        has = f"it has {', '.join(labels)}" if labels else "it has no labels"
        raise InputError(f"the dataset has no {choices[0]} for each sample; {has}")
    values, unit = data[name].to_numpy().astype(float), data[name].attrs.get("units")
    if name.endswith("range"):
        values, unit = values / 1000, "km"
    title = name.replace("_", " ").capitalize()
    return values, plain(f"{title} ({unit})" if unit else title)


def _edges(values: Floats, bins: int) -> Floats:
    """Even bins; or, for one value, a thin one."""
    if np.ptp(values) > 1e-9 * np.abs(values).max():
        return np.linspace(values.min(), values.max(), bins + 1)
    return np.asarray(values[0] + (abs(values[0]) or 1) * np.linspace(-0.05, 0.05, 12))


def _histogram(axes: Axes, values: Floats, edges: Floats, arrays: np.ndarray, across: bool) -> None:
    """Counts, stacked by the array that each sample is from."""
    names = np.unique(arrays)
    if names.size > len(COLORS):
        names, arrays = np.array([""]), np.full(arrays.size, "")
    axes.hist(
        [values[arrays == name] for name in names],
        edges.tolist(),
        stacked=True,
        histtype="stepfilled",
        orientation="horizontal" if across else "vertical",
        label=[plain(name) for name in names],
    )
    axes.set(**{"xlabel" if across else "ylabel": "Samples"})


def plot_coverage(
    dataset: FilePath | xr.Dataset,
    out: FilePath | None = None,
    x: str | None = None,
    y: str | None = None,
) -> Figure:
    """How many samples lie at each range and mean bottom depth, or at two other labels' values.

    Cells without a sample are white. Only the labels are read, so any size of dataset is quick.
    """
    data = open_dataset(dataset)
    across, x_title = _label(data, (x,) if x else _RANGES)
    down, y_title = _label(data, (y,) if y else _DEPTHS)
    known = np.isfinite(across + down)
    if not known.any():
        raise InputError(f"no sample has both {x_title.lower()} and {y_title.lower()}")
    arrays = data["array"].to_numpy() if "array" in data else np.full(known.size, "")
    across, down, arrays = across[known], down[known], np.array(arrays[known].tolist(), dtype=str)
    bins = int(np.clip(np.sqrt(across.size) / 2.5, 8, 60))
    edges = _edges(across, bins), _edges(down, max(2 * bins // 3, 6))

    figure, ((top, corner), (main, side)) = new_figure(
        2, 2, (8.5, 6), sharex="col", sharey="row", width_ratios=[4, 1], height_ratios=[1, 3]
    )
    counts = np.histogram2d(across, down, edges)[0].T
    colors = mpl.colormaps["viridis_r"]
    image = main.pcolormesh(*edges, np.where(counts, counts, np.nan), cmap=colors, vmin=0)
    bar = figure.colorbar(image, ax=side, label="Samples in a cell")
    bar.locator = MaxNLocator(6, integer=True)
    main.set(xlabel=x_title, ylabel=y_title)
    main.grid(False)
    if "depth" in y_title.lower():
        main.invert_yaxis()
    _histogram(top, across, edges[0], arrays, across=False)
    _histogram(side, down, edges[1], arrays, across=True)
    corner.axis("off")
    if any((entries := top.get_legend_handles_labels())[1]):
        corner.legend(*entries, loc="center")

    stored = not isinstance(dataset, xr.Dataset)
    title = f"{plain(Path(str(dataset)).name)}: " * stored + f"{across.size:,} samples"
    top.set_title(title + f", and {(~known).sum():,} without these labels" * (not known.all()))
    return finish(figure, out, [str(dataset)] if stored else [])
