"""A figure to check picks by: their delays against time, and the audio that they came from."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.app.figures.fixes import clock_axis
from seaduct.app.figures.style import (
    COLORS,
    blank_figure,
    check_figure_path,
    finish,
    plain,
)
from seaduct.generate.audio import Recording
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.pair.picks import USED
from seaduct.localize.picking.envelopes import STEP, envelopes
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import TimeLike, Times

ROWS = 60
"""The most pulses whose audio is drawn."""
_TITLES = "Front echo (ms)", "Rear less front (ms)", "Rear echo (ms)"
_MANY = 2000  # picks, above which a vector figure holds them as an image
_NAMED = 12  # sources in the legend


def plot_picks(
    picks: ColumnsLike,
    recordings: FilePath | Iterable[FilePath] | None = None,
    out: FilePath | None = None,
    *,
    source: str | int | None = None,
    row: int | None = None,
    start: TimeLike | None = None,
    pattern: str | None = None,
    zone: str | None = None,
    channels: tuple[int, int] = (1, 2),
) -> Figure:
    """The three delays against time, by source, with the rows that `locate` leaves out in grey.

    With `recordings`, it adds the audio of up to `ROWS` pulses of one `source`, by default the
    commonest, lined up on their direct arrivals, and the envelopes of one of them. `row`, counted
    from 1 below the header, chooses that one, and its neighbours for the rest.
    """
    columns = Columns(picks)
    columns.require("time", *DELAYS)
    recording = Recording(recordings, start, pattern, zone) if recordings else None
    inputs = [columns.path, *getattr(recording, "paths", ())]
    if out is not None:
        check_figure_path(out, inputs)
    time, delays = columns.times(), np.column_stack([columns.numbers(name) for name in DELAYS])
    usable = ~np.isnat(time) & np.isfinite(delays[:, 1])
    if not usable.any():
        raise InputError(f"{columns.name} has no picks to draw")
    labels = columns.words("source").astype(str)
    kept = usable & [status.lower() in USED for status in columns.words("status")]

    figure = blank_figure((12.5, 7.5) if recording else (8, 6.5))
    grid = figure.add_gridspec(
        3, 3 if recording else 1, width_ratios=(1.5, 1, 1)[: 3 if recording else 1]
    )
    panels = [figure.add_subplot(grid[at, 0]) for at in range(3)]
    _draw_delays(panels, time, delays, labels, kept, usable & ~kept)
    if recording is None:
        return finish(figure, out, inputs)

    if min(channels) < 1 or max(channels) > recording.channels:
        raise InputError(f"{recording.paths[0]} has no channel {channels[0]} and {channels[1]}")
    shown, single = _chosen(labels, usable, kept, source, row)
    tonal = columns.words("kind")[single] == "ping"
    for side, name in enumerate(("Front", "Rear")):
        direct = time[shown] + (side * delays[shown, 1] * 1e9).astype("timedelta64[ns]")
        echoes = delays[shown, 2 * side]
        span = -0.012, float(np.clip(1.25 * np.nanmax(echoes, initial=0) + 0.012, 0.04, 1.5))
        levels = envelopes(recording, direct, channels[side] - 1, span, tonal)
        stack, below = figure.add_subplot(grid[:2, side + 1]), figure.add_subplot(grid[2, side + 1])
        of = f", source {plain(labels[single])}" * bool(labels[single])
        stack.set_title(f"{name} hydrophone{of}")
        _draw_audio(stack, below, levels, span[0], echoes, shown, single)
    return finish(figure, out, inputs)


def _draw_delays(
    panels: list[Axes],
    time: Times,
    delays: Floats,
    labels: NDArray[np.str_],
    kept: NDArray[np.bool_],
    doubtful: NDArray[np.bool_],
) -> None:
    look: dict[str, Any] = {
        "markersize": 4 if time.size < 150 else 2,
        "rasterized": time.size > _MANY,
    }
    names = sorted(set(labels[kept].tolist()), key=lambda name: (len(name), name))
    order = {name: at % _NAMED for at, name in enumerate(names)}
    turns = np.array([order.get(name, -1) for name in labels.tolist()])
    for panel, values, title in zip(panels, 1e3 * delays.T, _TITLES, strict=True):
        for at, name in enumerate(names[:_NAMED]):  # later sources take the same colours in turn
            own, label = kept & (turns == at), f"source {plain(name)}" if name else None
            panel.plot(time[own], values[own], "o", color=COLORS[at % 6], label=label, **look)
        if doubtful.any():
            left_out = time[doubtful], values[doubtful]
            panel.plot(*left_out, "x", color="#aaaaaa", label="left out", zorder=1.9, **look)
        panel.set_ylabel(title)
        panel.sharex(panels[-1])
        panel.tick_params(labelbottom=panel is panels[-1])
    clock_axis(panels[-1])
    panels[0].set_title(f"{kept.sum():,} picks")
    if entries := panels[0].get_legend_handles_labels()[0]:
        panels[0].legend(
            handles=[entry for column in range(3) for entry in entries[column::3]],  # read by rows
            ncols=3,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0.2,
            handletextpad=0,
            columnspacing=0.5,
        )


def _chosen(
    labels: NDArray[np.str_],
    usable: NDArray[np.bool_],
    kept: NDArray[np.bool_],
    source: str | int | None,
    row: int | None,
) -> tuple[NDArray[np.intp], int]:
    """The rows whose audio is drawn, and the one that is drawn by itself."""
    if row is not None:
        if not (0 < row <= len(labels) and usable[row - 1]):
            raise InputError(f"row {row} isn't a pick; the table has {len(labels):,} rows")
        own = np.flatnonzero(usable & (labels == labels[row - 1]))
        return np.sort(own[np.argsort(np.abs(own - row + 1))[:ROWS]]), row - 1
    among = kept if kept.any() else usable
    names, counts = np.unique(labels[among], return_counts=True)
    if source is not None and str(source) not in names:
        raise InputError(f"no pick has source {source}; the sources are {', '.join(names[:20])}")
    own = np.flatnonzero(
        among & (labels == str(names[counts.argmax()] if source is None else source))
    )
    shown = own[np.linspace(0, len(own) - 1, min(len(own), ROWS)).round().astype(int)]
    return shown, int(shown[len(shown) // 2])


def _draw_audio(
    stack: Axes,
    below: Axes,
    levels: Floats,
    first: float,
    echoes: Floats,
    shown: NDArray[np.intp],
    single: int,
) -> None:
    """Each pulse's envelope as a row of `stack`, and one as a line `below`, with their picks."""
    ends = 1e3 * first, 1e3 * (first + STEP * levels.shape[1])
    top, lines = max(float(np.nanmax(levels)), 12.0), np.arange(len(shown))
    stack.imshow(
        levels,
        cmap="Greys",
        vmin=max(3.0, top - 35),
        vmax=top,
        aspect="auto",
        interpolation="nearest",
        extent=(*ends, len(shown) - 0.5, -0.5),
    )
    for delay, color in (np.zeros(len(shown)), COLORS[0]), (echoes, COLORS[1]):
        stack.plot(1e3 * delay - 0.012 * (ends[1] - ends[0]), lines, ">", color=color, markersize=3)
    ticks = lines[:: max(len(shown) // 8, 1)]
    stack.set_yticks(ticks, [f"{at + 1:,}" for at in shown[ticks]])
    stack.set(ylabel="Row", xlim=ends)
    stack.grid(False)

    line = int(np.searchsorted(shown, single))
    seconds = first + STEP * (np.arange(levels.shape[1]) + 0.5)
    below.plot(1e3 * seconds, levels[line], color=COLORS[6], linewidth=0.7)
    below.axvline(0, color=COLORS[0], linewidth=1, label="direct", zorder=1)
    below.axvline(1e3 * echoes[line], color=COLORS[1], linewidth=1, label="surface echo", zorder=1)
    below.set(xlim=ends, ylim=(-5, 1.25 * top + 2), ylabel="Over the noise (dB)")
    below.set(title=f"Row {single + 1:,}", xlabel="After the direct arrival (ms)")
    below.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0, handlelength=1)
