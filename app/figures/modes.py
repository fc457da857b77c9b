"""Mode shapes, speeds and losses."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seaduct.acoustics import InputError, modes
from seaduct.acoustics.checks import number
from seaduct.acoustics.seawater import DB_PER_NEPER
from seaduct.app.figures.style import COLORS, SEABED, WATER, finish, new_figure, plain
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import transect

MAX_SHAPES = 60
BELOW = 0.15
"""How far into the seabed the shapes are drawn, as a share of the water's depth."""


def _shapes(axes: Axes, found: xr.Dataset) -> None:
    """Each shape about its own vertical line, scaled to the same width."""
    for mode, shape in zip(found["mode"].values, found["shape"].values.real, strict=True):
        line = mode + 0.45 * shape / (np.abs(shape).max() or 1)
        axes.fill_betweenx(found["depth"], mode, line, color=WATER, alpha=0.2, lw=0)
        axes.plot(line, found["depth"], color=WATER, lw=1.1)
    step = 1 + found.sizes["mode"] // 21
    axes.set(xlabel="Mode", xticks=found["mode"].values[::step], title="Shapes")
    axes.grid(False, axis="y")


def plot_modes(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    frequency: float | None = None,
    count: int = 10,
) -> Figure:
    """The first `count` mode shapes at the receiver, and every trapped mode's speeds and loss."""
    count = int(number("count", count, 1, MAX_SHAPES))
    cut = transect(scenario, overrides)
    frequency = float(cut.frequencies(frequency).min())
    bottom = float(cut.ocean.bottom_at(cut.farthest))
    depth = np.linspace(0, (1 + BELOW) * bottom, 1001)
    found = modes(cut.ocean, frequency, depth, range=cut.farthest).isel(frequency=0)
    if not found.sizes["mode"]:
        raise InputError(
            f"no mode is trapped at {frequency:g} Hz: that is below the first cut-off, "
            "or the seabed is no faster than the water"
        )

    figure, first = new_figure(size=(11, 5.2))
    first.remove()
    axes = figure.subplot_mosaic("abc;abd", width_ratios=[1, 3.4, 1.9])
    z, speed = cut.ocean.profile_at(cut.farthest).column(bottom)
    axes["a"].plot(speed, z, color=COLORS[-1])
    axes["a"].set(xlabel="Sound speed (m/s)", ylabel="Depth (m)", title="Profile")
    axes["a"].locator_params("x", nbins=3)
    _shapes(axes["b"], found.isel(mode=slice(count)))
    axes["b"].tick_params(labelleft=False)
    for side in "ab":
        axes[side].axhspan(bottom, depth[-1], color=SEABED, lw=0, zorder=0)
        axes[side].set_ylim(depth[-1], 0)

    size = 6 if found.sizes["mode"] < 60 else 2
    for name in "phase", "group":
        axes["c"].plot(found["mode"], found[f"{name}_speed"], ".", ms=size, label=name)
    axes["c"].set(ylabel="Speed (m/s)", title="All trapped modes")
    axes["c"].set_ylim(top=min(axes["c"].get_ylim()[1], 2 * speed.max()))
    axes["c"].set_ylim(bottom=max(axes["c"].get_ylim()[0], 0))
    axes["c"].legend()
    loss = 1000 * DB_PER_NEPER * np.abs(found["wavenumber"].values.imag)
    axes["d"].plot(found["mode"], loss, ".", ms=size, color=COLORS[2])
    axes["d"].set(xlabel="Mode", ylabel="Loss (dB/km)", ylim=(0, None))
    axes["d"].sharex(axes["c"])
    axes["d"].locator_params("x", integer=True)
    total = found.sizes["mode"]
    figure.suptitle(
        f"{plain(cut.name)} at {frequency:g} Hz: {total:,} trapped mode{'s' * (total > 1)}"
    )
    return finish(figure, out, cut.files)
