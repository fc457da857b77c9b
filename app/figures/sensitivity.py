"""The figures of a sensitivity study."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure

from seaduct.app.figures.style import COLORS, new_figure, plain
from seaduct.studies.sensitivity.variants import Factor

if TYPE_CHECKING:
    import pandas as pd

_PANELS = {
    "mape": "Range MAPE (%)",
    "bias": "Range bias (%)",
    "depth_error": "Mean depth error (m)",
    "bearing_error": "Mean bearing error (°)",
}
_LONGEST = 24  # characters of a value on an axis
_MOST_WRITTEN = 12  # cells along a side of a map that has its numbers written in


def axis_title(factor: Factor) -> str:
    """A key with its unit."""
    unit = "change, %" if factor.unit == "%" else factor.unit
    numbers = isinstance(factor.labels[0], float)
    return f"{factor.key} ({unit})" if unit and numbers else factor.key


def _ticks(factor: Factor) -> list[str]:
    texts = [label if isinstance(label, str) else f"{label:g}" for label in factor.labels]
    return [plain(t if len(t) <= _LONGEST else f"…{t[1 - _LONGEST :]}") for t in texts]


def _curve(axes: Axes, factor: Factor, rows: "pd.DataFrame", name: str, **look: Any) -> None:
    """One score against a factor, with its 95% band; or with bars, if the values are words."""
    mean, low, high = (rows[name + end].to_numpy() for end in ("", "_low", "_high"))
    if isinstance(factor.labels[0], str) or len(rows) == 1:
        axes.errorbar(range(len(rows)), mean, [mean - low, high - mean], fmt="o", capsize=3, **look)
        axes.set_xticks(range(len(rows)), _ticks(factor), rotation=20, ha="right")
        axes.margins(x=0.2)
        return
    order = np.argsort(values := np.array(factor.labels))
    axes.plot(values[order], mean[order], "o-", markersize=3.5, **look)
    axes.fill_between(values[order], low[order], high[order], color=look["color"], alpha=0.2, lw=0)


def plot_sweep(results: "pd.DataFrame", factors: list[Factor]) -> Figure:
    """Error and bias against the first factor: a curve for each value of the second, if any."""
    names = [name for name in _PANELS if name in results]
    figure, panels = new_figure(len(names) // 2, 2, (9, 1.75 * len(names)), squeeze=False)
    count = len(factors[1].values) if factors[1:] else 1
    colors = COLORS if count <= 3 else colormaps["viridis"](np.linspace(0, 0.9, count))
    labels = _ticks(factors[1]) if factors[1:] else ["range"]
    flat = count == 1 and not np.allclose(
        results.get("flat_range_mape", results["mape"]), results["mape"]
    )
    for axes, name in zip(panels.flat, names, strict=True):
        for at, label in enumerate(labels):
            _curve(axes, factors[0], results.iloc[at::count], name, color=colors[at], label=label)
        if name == "mape" and flat:
            _curve(
                axes, factors[0], results, "flat_range_mape", color=COLORS[1], label="flat range"
            )
            axes.legend()
        if name == "bias":
            axes.axhline(0, color="#555555", linewidth=0.8)
        else:
            axes.set_ylim(bottom=0)
        axes.set(xlabel=plain(axis_title(factors[0])), ylabel=_PANELS[name])
    if factors[1:]:
        figure.legend(
            *panels[0, 1].get_legend_handles_labels(),
            title=plain(axis_title(factors[1])),
            loc="outside upper center",
            ncols=min(count, 8),
        )
    return figure


def plot_grid(results: "pd.DataFrame", factors: list[Factor]) -> Figure:
    """Error and bias over a grid of two factors."""
    figure, panels = new_figure(1, 2, (9, 3.8), sharey=True)
    looks: list[tuple[str, str, Normalize]] = [
        ("mape", "Oranges", Normalize(0)),
        ("bias", "RdBu_r", CenteredNorm()),
    ]
    for axes, (name, colors, norm) in zip(panels, looks, strict=True):
        cells = results[name].to_numpy().reshape(len(factors[0].values), -1).T
        image = axes.imshow(cells, cmap=colors, norm=norm, origin="lower", aspect="auto")
        figure.colorbar(image, ax=axes, label=_PANELS[name])
        for axis, factor in zip((axes.xaxis, axes.yaxis), factors, strict=True):
            every = len(factor.values) // _MOST_WRITTEN + 1
            axis.set_ticks(range(0, len(factor.values), every), _ticks(factor)[::every])
        axes.set(xlabel=plain(axis_title(factors[0])))
        axes.grid(False)
        for (row, column), value in np.ndenumerate(cells):
            if max(cells.shape) <= _MOST_WRITTEN and np.isfinite(value):
                ink = "white" if abs(value) > 0.65 * np.nanmax(abs(cells)) else "black"
                text = f"{value:.{int(abs(value) < 10)}f}".replace("-", "−")
                axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=8)
    panels[0].set(ylabel=plain(axis_title(factors[1])))
    return figure


def plot_shares(results: "pd.DataFrame") -> Figure:
    """Each key's total and first-order Sobol index, with 95% intervals."""
    figure, axes = new_figure(size=(8, 1.3 + 0.42 * len(results)))
    kinds = {"total": "Total: alone and with others", "first_order": "First order: alone"}
    for at, (name, label) in enumerate(kinds.items()):
        places = np.arange(len(results)) + 0.38 * (at - 0.5)
        axes.barh(places, results[name], 0.38, color=COLORS[5 * at], label=label)
        axes.hlines(places, results[f"{name}_low"], results[f"{name}_high"], "#333333", linewidth=1)
    axes.set_yticks(range(len(results)), map(plain, results["key"]))
    axes.set(xlabel="Sobol index: part of the variance of the range error")
    axes.set(xlim=(0, None), ylim=(len(results) - 0.5, -0.5))
    axes.grid(False, axis="y")
    axes.legend(loc="lower right")
    return figure
