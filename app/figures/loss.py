"""Transmission loss over range and depth."""

import logging

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from seaduct.acoustics import Ocean, SoundSpeed, UnsupportedError, green_values
from seaduct.acoustics.checks import Floats, number
from seaduct.app.figures.style import check_figure_path, draw_seabed, finish, new_figure, plain
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import transect

log = logging.getLogger(__name__)

FINE, COARSE = (600, 200), (240, 80)
"""The ranges and depths of a map: usually, and where it takes a search for rays to each."""
MANY_WAVELENGTHS = 500
"""Relief under this many wavelengths of water is drawn by rays: marching it takes minutes."""
NEAR_SHARES = (0, 0.02, 0.05, 0.12, 0.25)
"""How much of the map may be left blank beside the source, where no engine holds over a slope."""


def _intensity(
    ocean: Ocean, band: Floats, source_depth: float, ranges: Floats, depths: Floats, engine: str
) -> tuple[Floats, str]:
    """The mean of |G|² over the band, with NaN in the near ranges that no engine can answer."""
    power = np.full((ranges.size, depths.size), np.nan)
    for share in NEAR_SHARES:
        far = slice(int(share * ranges.size), None)
        wet = depths <= ocean.bottom_at(ranges[far]).max()
        try:
            field, used = green_values(
                ocean, band, source_depth, ranges[far], depths[wet], engine=engine
            )
            break
        except UnsupportedError:
            if share == NEAR_SHARES[-1]:
                raise
    if share:
        log.info("The first %.0f m are blank, since no engine holds there.", ranges[far][0])
    power[far, wet] = np.mean(np.abs(field) ** 2, axis=0)
    return power, used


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
    short_waves = band.max() * cut.ocean.bottom_at(0) / 1500 > MANY_WAVELENGTHS
    engine = cut.scenario.engine
    only_relief = isinstance(cut.ocean.profile, SoundSpeed) and cut.ocean.internal_waves is None
    if engine == "auto" and short_waves and only_relief and not cut.ocean.is_level(cut.farthest):
        engine = "rays"
    across, down = COARSE if engine in ("rays", "bellhop") else FINE
    ranges = np.linspace(0, cut.farthest, across + 1)[1:]
    bottom = cut.ocean.bottom_at(ranges)
    if depth is None:
        depth = cut.depths[cut.depths.size // 2] if cut.depths.size else source_depth
    depth = number("depth", depth, 0, bottom.max(), "m")
    depths = (np.arange(down) + 0.5) * bottom.max() / down

    power, engine = _intensity(
        cut.ocean, band, source_depth, ranges, np.append(depths, depth), engine
    )
    loss = -10 * np.log10(np.where(power > 0, power, np.nan))
    shown = loss[:, :-1].T.copy()
    shown[1:] = np.where(np.isnan(shown[1:]), shown[:-1], shown[1:])  # up to the seabed's edge
    low, high = _span(loss)

    figure, (above, below) = new_figure(2, size=(9, 6), sharex=True, height_ratios=[2.3, 1])
    image = above.pcolormesh(
        ranges / 1000,
        depths,
        shown,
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
