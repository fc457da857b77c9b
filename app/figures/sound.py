"""What a recording holds: its spectrogram, and its spectral probability density."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.dates as dates
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from seaduct.acoustics.checks import number
from seaduct.app.figures.style import COLORS, check_figure_path, finish, new_figure, plain
from seaduct.generate.audio import Recording
from seaduct.generate.audio.levels import Levels, spectral_levels
from seaduct.generate.ingestion.inputs import one_recorder
from seaduct.scenarios.readers.text import FilePath, path_list
from seaduct.scenarios.readers.times import SECOND

RecordingLike = Recording | FilePath | Iterable[FilePath]

_PERCENTILES = {95: ":", 50: "-", 5: ":"}
_ROLLED_OFF = 30.0  # dB under the loud part of the spectrum, where a default band ends
_SPAN = 50.0  # dB; the most that a spectrogram's colours cover


@dataclass(frozen=True)
class _Heard:
    """A channel's levels, what to add to them, and how to label them."""

    recording: Recording
    levels: Levels
    gain: float
    unit: str
    title: str


def _within(levels: Levels, bins: slice) -> Levels:
    parts = {name: getattr(levels, name)[bins] for name in ("frequency", "counts", "mean")}
    return replace(levels, spectrogram=levels.spectrogram[:, bins], **parts)


def _heard(
    sound: RecordingLike,
    out: FilePath | None,
    channel: int,
    band: tuple[float, float] | None,
    resolution: float | None,
    full_scale: float | None,
) -> _Heard:
    recording = sound if isinstance(sound, Recording) else Recording(one_recorder(path_list(sound)))
    if out is not None:
        check_figure_path(out, recording.paths)
    gain = 0.0 if full_scale is None else number("full_scale", full_scale, -100, 400, "dB")
    unit = f"Level (dB re {'full scale' if full_scale is None else '1 µPa'}²/Hz)"
    more = len(recording.paths) - 1
    title = plain(Path(recording.paths[0]).name) + f" and {more:,} more" * bool(more)
    levels = spectral_levels(recording, channel, band, resolution)
    if band is None:
        loud = np.flatnonzero(levels.mean > np.quantile(levels.mean, 0.9) - _ROLLED_OFF)
        levels = _within(levels, slice(max(loud[0] - 1, 0), loud[-1] + 2))
    return _Heard(recording, levels, gain, unit, f"{title}, channel {channel}")


def plot_spectrogram(
    recording: RecordingLike,
    out: FilePath | None = None,
    channel: int = 1,
    band: tuple[float, float] | None = None,
    resolution: float | None = None,
    full_scale: float | None = None,
) -> Figure:
    """One channel's level against time and frequency. Gaps between files are white.

    `channel`, `band` and `resolution` are as for `spectral_levels`. With no band, the ends that a
    filter has rolled off are left out. `full_scale` is the pressure that a sample of 1 stands for,
    in dB re 1 µPa.
    """
    heard = _heard(recording, out, channel, band, resolution, full_scale)
    levels, dated = heard.levels, heard.recording.dated
    image = levels.spectrogram.T + heard.gain
    low, high = np.nanpercentile(image, [10, 99.8])
    times = dates.date2num(levels.times) if dated else (levels.times - levels.times[0]) / SECOND
    half = (levels.frequency[1] - levels.frequency[0]) / 2

    figure, axes = new_figure(size=(9, 5))
    shown = axes.imshow(
        image,
        origin="lower",
        aspect="auto",
        extent=(times[0], times[-1], levels.frequency[0] - half, levels.frequency[-1] + half),
        cmap="magma",
        vmin=max(low, high - _SPAN),
        vmax=high,
    )
    figure.colorbar(shown, label=heard.unit, extend="both", pad=0.02)
    axes.set(title=heard.title, xlabel="Time (UTC)" if dated else "Time (s)")
    axes.set(ylabel="Frequency (Hz)")
    axes.grid(False)
    if dated:
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator())
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return finish(figure, out, heard.recording.paths)


def plot_spd(
    recording: RecordingLike,
    out: FilePath | None = None,
    channel: int = 1,
    band: tuple[float, float] | None = None,
    resolution: float | None = None,
    full_scale: float | None = None,
) -> Figure:
    """How often each level occurs at each frequency, with percentiles and the mean intensity.

    The arguments are those of `plot_spectrogram`.
    """
    heard = _heard(recording, out, channel, band, resolution, full_scale)
    levels, frequency = heard.levels, heard.levels.frequency
    top = max(levels.percentile(99.5).max(), levels.mean.max()) + 3
    bottom = max(float(np.quantile(levels.percentile(1), 0.05)) - 3, top - 2 * _SPAN)
    rows = np.flatnonzero((levels.edges[1:] > bottom) & (levels.edges[:-1] < top))
    density = levels.density[:, rows].T
    half = (frequency[1] - frequency[0]) / 2

    figure, axes = new_figure(size=(9, 5))
    shown = axes.pcolormesh(
        np.append(frequency - half, frequency[-1] + half),
        levels.edges[rows[0] : rows[-1] + 2] + heard.gain,
        np.where(density > 0, density, np.nan),
        cmap="GnBu",
        vmin=0,
        vmax=np.quantile(density.max(axis=0), 0.9),
        rasterized=True,
    )
    figure.colorbar(shown, label="Probability density (per dB)", extend="max", pad=0.02)
    for percent, line in _PERCENTILES.items():
        label = {50: "Median", 5: "5% and 95%"}.get(percent)
        level = levels.percentile(percent) + heard.gain
        axes.plot(frequency, level, line, color="black", linewidth=0.8, label=label)
    axes.plot(
        frequency, levels.mean + heard.gain, color=COLORS[1], linewidth=0.9, label="Mean intensity"
    )
    axes.set(title=heard.title, xlabel="Frequency (Hz)", ylabel=heard.unit)
    axes.set(ylim=(bottom + heard.gain, top + heard.gain))
    if band is None:
        axes.set(xscale="log", xlim=(frequency[0], frequency[-1]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(loc="outside lower center", ncols=3)
    return finish(figure, out, heard.recording.paths)
