"""Ray diagrams: a fan from the source, and the rays that reach one receiver."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import number
from seaduct.acoustics.rays import eigenrays, ray_fan, water_column
from seaduct.app.figures.style import (
    COLORS,
    check_figure_path,
    draw_seabed,
    finish,
    new_figure,
    plain,
)
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import Transect, transect

if TYPE_CHECKING:
    import xarray

KINDS = {"direct": COLORS[0], "off the surface": COLORS[1], "off the seabed": "#8a8a8a"}
MAX_RAYS = 2000


def _kind(rays: "xarray.Dataset") -> NDArray[np.intp]:
    """The index in `KINDS` of each ray or point, from the bounces so far."""
    return np.where(rays.bottom_bounces.values > 0, 2, rays.surface_bounces.values > 0)


def _draw_paths(axes: Axes, cut: Transect, fan: "xarray.Dataset", whole: bool) -> None:
    """Colour each ray by what it has touched so far, or with `whole` by all that it touches."""
    points = np.stack([fan.range.values / 1000, fan.depth.values], axis=-1)
    kinds = _kind(fan)
    if whole:
        kinds = np.broadcast_to(kinds.max(axis=1, keepdims=True), kinds.shape)
    for k, (name, color) in enumerate(KINDS.items()):
        drawn = (kinds == k) & fan.time.notnull().values
        drawn[:, 1:] |= drawn[:, :-1].copy()  # up to the bounce that changes its kind
        lines = [ray[part] for ray, part in zip(points, drawn, strict=True)]
        lines = [line for line in lines if np.isfinite(line[:, 0]).sum() > 1]
        if lines:
            width, order = 1.0 if whole else 0.6, 2.5 - k / 10
            axes.add_collection(
                LineCollection(lines, colors=color, linewidths=width, label=name, zorder=order)
            )
    draw_seabed(axes, cut.ocean, cut.farthest)
    axes.plot(0, fan.source_depth, "*", color="w", mec="k", ms=13, clip_on=False, zorder=5)
    axes.grid(False)


def plot_rays(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    source_depth: float | None = None,
    range: float | None = None,
    angle: float | None = None,
    count: int | None = None,
    bounces: int | None = None,
    mooring: str | None = None,
) -> Figure:
    """`count` rays within ±`angle` degrees, each until it has made `bounces` on the seabed.

    For a pair, rays end at the seabed by default, which leaves the paths that it listens for.
    """
    cut = transect(scenario, overrides, range, mooring)
    if out is not None:
        check_figure_path(out, cut.files)
    source_depth, column = cut.source_depth(source_depth), water_column(cut.ocean)
    if angle is None:  # past the rays that turn, and steep enough to cross the water early on
        turning = math.acos(column[:, 1].min() / column[:, 1].max())
        crossing = math.atan(2 * column[-1, 0] / cut.farthest)
        angle = min(math.ceil(math.degrees(max(1.2 * turning, crossing))), 80)
    angle = number("angle", angle, 0, 90, "degrees")
    if bounces is None:
        bounces = 0 if cut.scenario.pair else 1000
    if count is None:
        count = 21 if bounces else 61
    angles = np.linspace(-angle, angle, int(number("count", count, 1, MAX_RAYS)))
    fan = ray_fan(
        cut.ocean, source_depth, angles, cut.farthest, surface_bounces=1000, bottom_bounces=bounces
    )

    figure, (left, right) = new_figure(1, 2, (10, 4.6), sharey=True, width_ratios=[1, 5])
    _draw_paths(right, cut, fan, whole=False)
    left.plot(column[:, 1], column[:, 0], color="k", lw=1.2)
    left.set(xlabel="Sound speed (m/s)", ylabel="Depth (m)")
    left.locator_params(axis="x", nbins=3)
    title = f"{plain(cut.name)}: {angles.size} rays within ±{angle:g}° from {source_depth:.4g} m"
    right.set(title=title, ylabel="")
    figure.legend(loc="outside lower center", ncols=len(KINDS))
    return finish(figure, out, cut.files)


def plot_eigenrays(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    overrides: Overrides = None,
    source_depth: float | None = None,
    range: float | None = None,
    depth: float | None = None,
    frequency: float | None = None,
    count: int = 12,
    mooring: str | None = None,
) -> Figure:
    """The paths of the `count` strongest rays to a receiver, and all within 40 dB against time."""
    cut = transect(scenario, overrides, range, mooring)
    if out is not None:
        check_figure_path(out, cut.files)
    source_depth, hertz = cut.source_depth(source_depth), float(cut.frequencies(frequency).max())
    if depth is None:
        depth = float(cut.depths[cut.depths.size // 2]) if cut.depths.size else source_depth
    count = int(number("count", count, 1, MAX_RAYS))
    rays = eigenrays(cut.ocean, hertz, source_depth, cut.farthest, depth).isel(range=0, depth=0)
    rays = rays.isel(arrival=(abs(rays.launch_angle) < 90).values)
    if not rays.time.size:
        raise InputError(f"no ray reaches {depth:g} m at a range of {cut.farthest:g} m")
    rays = rays.isel(arrival=(rays.amplitude >= rays.amplitude.max() / 100).values)
    strongest = rays.launch_angle.values[rays.amplitude.values.argsort()[-count:]]
    fan = ray_fan(
        cut.ocean, source_depth, strongest, cut.farthest, surface_bounces=1000, bottom_bounces=1000
    )

    figure, (above, below) = new_figure(2, size=(9, 6.4), height_ratios=[3, 2])
    _draw_paths(above, cut, fan, whole=True)
    above.plot(cut.farthest / 1000, depth, "o", color="w", mec="k", clip_on=False, zorder=5)
    ends = f"from {source_depth:.4g} m to {depth:.4g} m"
    above.set_title(f"{plain(cut.name)}: the {strongest.size} strongest rays {ends}")
    loss = -20 * np.log10(rays.amplitude.values)
    first, floor = float(rays.time[0]), loss.min() + 42
    delay = 1000 * (rays.time.values - first)
    handles = []
    for k, (name, color) in enumerate(KINDS.items()):
        if (mine := _kind(rays) == k).any():
            below.vlines(delay[mine], floor, loss[mine], color=color, lw=1, zorder=3 - k / 10)
            handles += below.plot(
                delay[mine], loss[mine], "o", color=color, ms=3.5, label=name, zorder=4 - k / 10
            )
    below.set(
        xlabel=f"Time after the first arrival at {first:.4f} s (ms)",
        ylabel=f"Loss at {hertz:g} Hz (dB)",
        ylim=(floor, loss.min() - 3),
    )
    figure.legend(handles=handles, loc="outside lower center", ncols=len(KINDS))
    return finish(figure, out, cut.files)
