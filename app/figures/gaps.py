"""Where a dataset has samples, and where it lacks them."""

from collections.abc import Iterable
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from seaduct.app.figures.style import COLORS, finish, new_figure, plain
from seaduct.generate import Gaps
from seaduct.scenarios.readers.text import FilePath

_TITLES = "Range (km)", "Mean bottom depth (m)", "Source depth (m)"
_SCALES = 1e-3, 1.0, 1.0
_LACKING, _BEYOND = "#f0a868", "#e3e3e3"
_DOTS = 4000


def _onto(cells: np.ndarray, *axes: int) -> np.ndarray:
    return np.asarray(cells.sum(axis=tuple({0, 1, 2} - set(axes))).T)


def _plane(axes: Axes, gaps: Gaps, x: int, y: int) -> None:
    """Two axes of the grid, each cell shaded by how much of the third it lacks."""
    share, missed = _onto(gaps.share, x, y), _onto(gaps.share * gaps.lacking, x, y)
    colors = LinearSegmentedColormap.from_list("lacking", ["white", _LACKING])
    axes.pcolormesh(
        *(gaps.grid.edges[axis] * _SCALES[axis] for axis in (x, y)),
        missed / np.where(share, share, np.nan),
        cmap=colors,
        vmin=0,
        vmax=1,
        rasterized=True,
    )
    places = gaps.data.places[:: len(gaps.data.places) // _DOTS + 1] * _SCALES
    axes.plot(places[:, x], places[:, y], ".", color=COLORS[0], markersize=2, rasterized=True)
    axes.set(ylabel=_TITLES[y], facecolor=_BEYOND)
    axes.grid(False)
    axes.invert_yaxis()


def plot_gaps(
    gaps: Gaps,
    out: FilePath | None = None,
    inputs: Iterable[FilePath | None] = (),
    titled: bool = True,
) -> Figure:
    """The samples along range, with those that would fill the gaps, and over each depth."""
    varied = [axis for axis, size in enumerate(gaps.grid.shape) if size > 1]
    x, *others = varied or [int(np.isfinite(gaps.data.places[0]).argmax())]
    figure, panels = new_figure(
        1 + len(others),
        size=(7.5, 3 + 2 * len(others)),
        sharex=True,
        squeeze=False,
        height_ratios=[2] + [3] * len(others),
    )
    top, edges = panels[0, 0], gaps.grid.edges[x] * _SCALES[x]
    counts, needed = _onto(gaps.counts, x), _onto(gaps.needed, x)
    top.stairs(counts + needed, edges, fill=True, color=_LACKING)
    top.stairs(counts, edges, fill=True, color=COLORS[0])
    top.set(ylabel="Samples")
    for (axes,), y in zip(panels[1:], others, strict=True):
        _plane(axes, gaps, x, y)
    panels[-1, 0].set(xlabel=_TITLES[x])
    keys = {"Samples": COLORS[0], f"Lacking: {gaps.samples:,} new samples fill it": _LACKING}
    if others and gaps.scenario:
        keys["Out of the scenario's reach"] = _BEYOND
    handles = [Patch(color=color, label=text) for text, color in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    if titled:
        top.set_title(plain(fill(gaps.finding(), 85)))
    return finish(figure, out, inputs)
