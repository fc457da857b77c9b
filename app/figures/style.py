"""The look that all figures share, and how they are saved. None of it needs a display."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seaduct.acoustics import Bathymetry, InputError, Ocean
from seaduct.scenarios.readers.saving import check_output, replacing
from seaduct.scenarios.readers.text import FilePath

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
WATER = COLORS[0]
SEABED = "#cdbb9a"
FORMATS = (".png", ".svg", ".pdf")

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.titlesize": 12,
    "font.size": 10,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "seaduct",
}


def blank_figure(size: tuple[float, float]) -> Figure:
    """A figure of `size` inches with no axes.

    The style becomes Matplotlib's own, since artists read it as they are added.
    """
    mpl.rcParams.update(STYLE)
    return Figure(figsize=size, layout="constrained")


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4.3), **options: Any
) -> tuple[Figure, Any]:
    """A figure of `size` inches and its axes. `options` go to `Figure.subplots`."""
    figure = blank_figure(size)
    return figure, figure.subplots(rows, columns, **options)


def plain(text: object) -> str:
    """A user's text as a label that Matplotlib doesn't take for mathematics."""
    return str(text).replace("$", r"\$")


def check_figure_path(out: FilePath, inputs: Iterable[FilePath | None] = ()) -> Path:
    """`out`, if a figure can be saved there. Call it before work that takes long."""
    if Path(out).suffix.lower() not in FORMATS:
        raise InputError(f"a figure's name must end in {', '.join(FORMATS)}, and {out} doesn't")
    return check_output(out, inputs)


def save_figure(figure: Figure, out: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Save in the format of the name's suffix, never over one of `inputs`."""
    with replacing(check_figure_path(out, inputs)) as temporary:
        figure.savefig(temporary, format=Path(out).suffix[1:].lower(), dpi=160)


def finish(figure: Figure, out: FilePath | None, inputs: Iterable[FilePath | None] = ()) -> Figure:
    """The figure, saved first if there is an `out`."""
    if out is not None:
        save_figure(figure, out, inputs)
    return figure


def figure_svg(figure: Figure) -> str:
    """The figure as an `<svg>` element, to put in a page."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


def draw_seabed(axes: Axes, ocean: Ocean, farthest: float) -> None:
    """Shade the seabed out to `farthest` metres, and label axes of range (km) and depth (m)."""
    corners = ocean.bottom.range if isinstance(ocean.bottom, Bathymetry) else np.empty(0)
    ranges = np.unique(np.clip([0, *corners, farthest], 0, farthest))
    bottom = ocean.bottom_at(ranges)
    floor = 1.05 * float(bottom.max())
    axes.fill_between(ranges / 1000, bottom, floor, color=SEABED, linewidth=0, zorder=3)
    axes.set(xlim=(0, farthest / 1000), ylim=(floor, 0), xlabel="Range (km)", ylabel="Depth (m)")
