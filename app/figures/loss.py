"""Transmission loss over range and depth."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from seaduct.acoustics import green_values
from seaduct.acoustics.checks import Floats, number
from seaduct.app.figures.style import check_figure_path, draw_seabed, finish, new_figure, plain
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import transect

RANGES, DEPTHS = 600, 200


def _span(loss: Floats) -> tuple[float, float]:
    """Colour limits in whole 5 dB, which leave out the source's glare and the deepest nulls."""
    low, high = np.nanpercentile(loss, [1, 97]) if np.isfinite(loss).any() else (40, 100)
    low = 5 * np.floor(low / 5)
    return low, float(np.clip(5 * np.ceil(high / 5), low + 20, low + 60))


def plot_loss(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    frequency: ArrayLike | None = None,
    source_depth: float | None = None,
    depth: float | None = None,
    range: float | None = None,
    mooring: str | None = None,
) -> Figure:
    """−20 log₁₀|G| in the central ocean, as a map and along one `depth`.

    It is at the scenario's lowest frequency, or from the mean of |G|² over those given.
    """
    cut = transect(scenario, overrides, range, mooring)
    if out is not None:
        check_figure_path(out, cut.files)
    band = cut.frequencies(frequency)
    band = band if frequency is not None else band[[band.argmin()]]
    source_depth = cut.source_depth(source_depth)
    ranges = np.linspace(0, cut.farthest, RANGES + 1)[1:]
    bottom = cut.ocean.bottom_at(ranges)
    if depth is None:
        depth = cut.depths[cut.depths.size // 2] if cut.depths.size else source_depth
    depth = number("depth", depth, 0, bottom.max(), "m")
    depths = (np.arange(DEPTHS) + 0.5) * bottom.max() / DEPTHS

    every = np.append(depths, depth)
    field, engine = green_values(
        cut.ocean, band, source_depth, ranges, every, engine=cut.scenario.engine
    )
    power = np.mean(np.abs(field) ** 2, axis=0)
    loss = -10 * np.log10(np.where((every <= bottom[:, None]) & (power > 0), power, np.nan))
    low, high = _span(loss)

    figure, (above, below) = new_figure(2, size=(9, 6), sharex=True, height_ratios=[2.3, 1])
    image = above.pcolormesh(
        ranges / 1000,
        depths,
        loss[:, :-1].T,
        cmap="viridis_r",
        vmin=low,
        vmax=high,
        rasterized=True,
    )
    bar = figure.colorbar(image, ax=above, pad=0.015, extend="both")
    bar.set_label("Transmission loss (dB re 1 m)")
    bar.ax.invert_yaxis()
    draw_seabed(above, cut.ocean, cut.farthest)
    above.plot(0, source_depth, "*", color="w", mec="k", ms=13, clip_on=False, zorder=5)
    above.axhline(depth, color="w", lw=0.7, ls="--")
    above.grid(False)
    at = (
        f"{band[0]:g} Hz"
        if band.size == 1
        else f"{band.size} frequencies, {band.min():g}–{band.max():g} Hz"
    )
    above.set(xlabel="", title=f"{plain(cut.name)} at {at}, source at {source_depth:.4g} m")
    above.set_title(f"engine: {engine}", loc="right", fontsize=9, color="0.4")
    below.plot(ranges / 1000, loss[:, -1], lw=0.9)
    below.set(xlabel="Range (km)", ylabel=f"Loss at {depth:.4g} m (dB)", ylim=(high + 10, low - 10))
    return finish(figure, out, cut.files)
