"""The ambiguity surface of matched-field processing."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from seaduct.app.figures.style import COLORS, finish, new_figure
from seaduct.generate.results import OK
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import xarray

_NAMES = {"bartlett": "Bartlett", "mvdr": "MVDR"}
_COLUMNS = 700  # about the pixels that the surface gets


def plot_ambiguity(
    surface: "xarray.DataArray", out: FilePath | None = None, inputs: Iterable[FilePath | None] = ()
) -> Figure:
    """Draw what `seaduct.localize.ambiguity` returns, under its highest value at each range."""
    figure, (above, below) = new_figure(2, 1, (8, 5.4), sharex=True, height_ratios=(1, 3))
    ranges, depths = surface["flat_range"].values / 1000, surface["depth"].values
    level = 10 * np.log10(np.maximum(surface.values, 1e-12))
    name, about = _NAMES[str(surface.name)], surface.attrs
    above.plot(ranges, surface.values.max(axis=0), linewidth=0.8)
    above.set(ylabel="Best power", ylim=(0, None))

    # A peak may be narrower than a pixel, so each column shows the highest of its ranges.
    starts = np.arange(0, ranges.size, -(-ranges.size // _COLUMNS))
    pooled = np.maximum.reduceat(level, starts, axis=1)
    lowest = min(max(np.quantile(pooled, 0.25), level.max() - 15), level.max() - 1)
    edges = np.append(ranges[starts], ranges[-1])
    rows = np.concatenate((depths[:1], (depths[1:] + depths[:-1]) / 2, depths[-1:]))
    rows = rows if depths.size > 1 else depths[0] + np.array([-0.5, 0.5])
    image = below.pcolormesh(edges, rows, pooled, vmin=lowest, cmap="viridis", rasterized=True)
    figure.colorbar(image, ax=below, label=f"{name} power (dB)", extend="min")
    axis = "Range" if about["level"] else "Flat range"
    below.set(xlabel=f"{axis} (km)", ylabel="Source depth (m)", ylim=(rows[-1], rows[0]))
    below.grid(False)

    distance, depth = about["flat_range"][0], about["source_depth"][0]
    ring = {"markersize": 14, "markerfacecolor": "none", "markeredgewidth": 1.6}
    below.plot(distance / 1000, depth, "o", color=COLORS[1], label="estimate", **ring)
    if rivals := about["rivals"]:
        places = np.array(rivals).T / [[1000], [1]]
        below.plot(*places, "s", color=COLORS[3], label="rivals, in their own oceans", **ring)
        figure.legend(loc="outside lower center", ncols=2, markerscale=0.7)
    status = "" if about["status"] == OK else f" ({about['status']})"
    above.set_title(f"{name} peak at {distance:,.0f} m, {depth:.1f} m deep{status}")
    figure.align_ylabels()
    return finish(figure, out, inputs)
