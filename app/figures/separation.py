"""Where the surface echo arrives late enough to be picked, and the loss there."""

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from seaduct.acoustics.checks import number
from seaduct.acoustics.rays import echo_separation
from seaduct.acoustics.rays.column import deepest
from seaduct.app.figures.style import (
    COLORS,
    SEABED,
    check_figure_path,
    draw_seabed,
    finish,
    new_figure,
    plain,
)
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import transect

RANGES, DEPTHS = 500, 200
_SHADOW = "#d9d9d9"


def plot_separation(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    source_depth: float | None = None,
    range: float | None = None,
    depth: float | None = None,
    delay: float = 0.007,
    mooring: str | None = None,
) -> Figure:
    """Maps over a hydrophone's range and depth, down to `depth` metres.

    The upper one is the direct ray's loss by spreading, wherever the surface echo follows it by
    `delay` seconds or more. The lower one is that separation itself.
    """
    cut = transect(scenario, overrides, range, mooring)
    if out is not None:
        check_figure_path(out, cut.files)
    source_depth, bottom = cut.source_depth(source_depth), deepest(cut.ocean)
    least = 1000 * number("delay", delay, 1e-6, 1, "s")
    if depth is None:
        depth = (
            min(50 * np.ceil(1.8 * cut.depths.max() / 50), bottom) if cut.depths.size else bottom
        )
    depth = number("depth", depth, 0.1, bottom, "m")
    ranges = (np.arange(RANGES) + 0.5) * cut.farthest / RANGES
    depths = (np.arange(DEPTHS) + 0.5) * depth / DEPTHS
    maps = echo_separation(cut.ocean, source_depth, ranges, depths)
    separation = 1000 * maps.separation.values.T
    apart = separation >= least
    loss = np.where(apart, maps.direct_loss.values.T, np.nan)

    figure, (above, below) = new_figure(2, size=(9, 6.6), sharex=True, sharey=True)
    low, high = np.nanpercentile(loss, [0.5, 99.5]) if apart.any() else (40, 80)
    place = ranges / 1000, depths
    image = above.pcolormesh(
        *place, loss, cmap="viridis_r", vmin=np.floor(low), vmax=np.ceil(high), rasterized=True
    )
    bar = figure.colorbar(image, pad=0.015, extend="both", label="Loss by spreading (dB re 1 m)")
    bar.ax.invert_yaxis()
    levels = least * np.array([1, 1.5, 2, 3, 5, 10, 20])
    shades = colormaps["Blues"](np.linspace(0.25, 1, levels.size))
    bands = below.contourf(
        *place, np.where(apart, separation, np.nan), levels, extend="max", colors=shades
    )
    figure.colorbar(bands, pad=0.015, format="%g", label="Echo's delay (ms)")
    wet = depths[:, None] < cut.ocean.bottom_at(ranges)
    shadow = (np.isnan(separation) & wet).astype(float)
    for axes in (above, below):
        axes.contourf(*place, shadow, [0.5, 1.5], colors=[_SHADOW])
        if apart.any() and (separation < least).any():
            axes.contour(*place, separation, [least], colors="k", linewidths=1)
        draw_seabed(axes, cut.ocean, cut.farthest)
        lowest = axes.get_ylim()[0] if depth == bottom else depth
        axes.set(ylim=(lowest, 0), ylabel="Hydrophone depth (m)")
        axes.grid(False)
        for hydrophone in cut.depths if cut.scenario.pair else ():
            axes.axhline(hydrophone, color=COLORS[1], lw=0.9, ls="--")
    title = (
        f"{plain(cut.name)}: a source at {source_depth:.4g} m, where its echo is {least:g} ms late"
    )
    above.set(title=f"{title} or more", xlabel="")
    if not apart.any():
        note = f"The echo is nowhere {least:g} ms late."
        above.text(0.5, 0.5, note, ha="center", transform=above.transAxes)
    handles: list[Artist] = [
        Patch(facecolor="w", edgecolor="k", label=f"under {least:g} ms"),
        Patch(facecolor=_SHADOW, label="no direct ray, or no echo"),
    ]
    if cut.ocean.bottom_at(ranges).min() <= depth:
        handles.append(Patch(facecolor=SEABED, label="seabed"))
    if cut.scenario.pair:
        handles.append(Line2D([], [], color=COLORS[1], lw=0.9, ls="--", label="hydrophones"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return finish(figure, out, cut.files)
