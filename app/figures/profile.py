"""Sound speed against depth."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seaduct.acoustics import InputError, Section
from seaduct.acoustics.ocean import WATER_SPEEDS
from seaduct.app.figures.style import COLORS, SEABED, WATER, finish, new_figure, plain
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.readers import Cast, read_cast
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import transect

DRAWS, SHOWN = 400, 8
"""How many draws give the spread, and how many of them get a line."""


def _spread(axes: Axes, scenario: Scenario, bottom: float) -> None:
    """The band that holds 95% of the drawn profiles at each depth, and a few of them."""
    if not any(key.startswith("ocean.") for key in scenario.uncertain):
        return
    depth = np.union1d(np.linspace(0, bottom, 300), np.linspace(0, min(bottom, 200), 200))
    waters = (scenario.water.profile(values, 0.0) for values in scenario.rows(DRAWS))
    profiles = (water.profiles[0] if isinstance(water, Section) else water for water in waters)
    speeds = np.array([profile.at(depth) for profile in profiles])
    if np.ptp(speeds, axis=0).any():
        low, high = np.quantile(speeds, [0.025, 0.975], axis=0)
        axes.fill_betweenx(depth, low, high, color=WATER, alpha=0.18, lw=0, label="95% of draws")
        lines = axes.plot(speeds[:SHOWN].T, depth, color=WATER, alpha=0.45, lw=0.6)
        lines[0].set_label("single draws")


def _scenario(axes: Axes, source: ScenarioLike, overrides: Overrides) -> tuple[Path, ...]:
    cut = transect(source, overrides)
    ocean, section = cut.ocean, isinstance(cut.ocean.profile, Section)
    bottom = float(ocean.bottom_at(np.linspace(0, cut.farthest, 500)).max())
    if not section:
        _spread(axes, cut.scenario, bottom)
    for color, range in zip(
        COLORS, np.linspace(0, cut.farthest, 5 if section else 1), strict=False
    ):
        depth, speed = ocean.profile_at(range).column(bottom)
        label = f"{range / 1000:.4g} km from the source" if section else "central profile"
        axes.plot(speed, depth, color=color, lw=1.3 if section else 2, label=label)
    if cut.depths.size:
        edge = axes.get_yaxis_transform()
        axes.plot(
            np.full(cut.depths.size, 0.985), cut.depths, "<k", ms=4, transform=edge, label="sensors"
        )
    axes.axhspan(bottom, 1.04 * bottom, color=SEABED, lw=0)
    axes.set(ylim=(1.04 * bottom, 0), title=f"Sound speed in {plain(cut.name)}")
    return cut.files


def _cast(axes: Axes, cast: Cast) -> None:
    depth, speed = cast.profile.depth, cast.profile.speed
    axes.plot(speed, depth, color=WATER, label=f"clean profile, {depth.size:,} points")
    margin = 0.25 * np.ptp(speed) + 0.5
    axes.set(xlim=(speed.min() - margin, speed.max() + margin), ylim=(1.04 * depth[-1] + 0.01, 0))
    depth, speed = cast.logged.T
    speed = np.where(speed > WATER_SPEEDS[0], speed, np.nan)
    label = f"the file's {depth.size:,} rows"
    axes.plot(speed, depth, ".", color="0.68", ms=3.5, zorder=1, rasterized=True, label=label)
    axes.set_title(plain(Path(cast.samples.source).name))


def plot_profile(
    source: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    columns: Sequence[str] | None = None,
    salinity: float | None = None,
    index: int | None = None,
) -> Figure:
    """A scenario's profile with the spread of its draws, or a cast's over the rows of its file.

    `overrides` apply to a scenario, and the later arguments to a cast, as in `read_cast`.
    """
    figure, axes = new_figure(size=(5.2, 6))
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and path.suffix and path.suffix.lower() not in (".toml", ".env"):
        if overrides:
            raise InputError(f"--set changes a scenario, but {path} is a cast")
        _cast(axes, read_cast(path, columns, salinity, index=index))
        files: tuple[Path, ...] = (path,)
    else:
        if (columns, salinity, index) != (None, None, None):
            raise InputError("--columns, --salinity and --index are for a cast; use --set here")
        files = _scenario(axes, source, overrides)
    axes.set(xlabel="Sound speed (m/s)", ylabel="Depth (m)")
    axes.locator_params("x", nbins=6)
    axes.legend(bbox_to_anchor=(0, 0.04, 0.93, 0.96))
    return finish(figure, out, files)
