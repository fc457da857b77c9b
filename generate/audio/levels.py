"""Power spectral density of one channel over a whole recording, in one pass and flat memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Floats, Singles, number
from seaduct.generate.audio.recording import Recording
from seaduct.scenarios.readers.times import SECOND, Times

MAX_BINS = 8192
MAX_SEGMENT = 2**22
LEVEL_STEP = 0.5
"""The width of a class of level, in dB."""
_LEVELS = np.arange(-260, 160 + LEVEL_STEP, LEVEL_STEP)
_COLUMNS = 900
_ROWS = 500, 2048  # frequencies by default: in a band that was asked for, and up to half the rate
_BLOCK = 2**21  # values read at a time


@dataclass(frozen=True)
class Levels:
    """A recording's power spectral density, in dB re full scale squared per hertz.

    `spectrogram[i, j]` is the mean power at `frequency[j]` from `times[i]` to `times[i + 1]`, and
    NaN in a gap. `counts[j, k]` is the number of segments whose level there lay between
    `edges[k]` and `edges[k + 1]`. `mean` is the level of the mean power.
    """

    frequency: Floats
    times: Times
    spectrogram: Floats
    edges: Floats
    counts: NDArray[np.int64]
    mean: Floats

    @property
    def density(self) -> Floats:
        """The spectral probability density (Merchant et al., 2013), per dB."""
        return np.asarray(self.counts / (self.counts.sum(axis=1, keepdims=True) * LEVEL_STEP))

    def percentile(self, percent: float) -> Floats:
        """The level that `percent` of the segments are under, at each frequency."""
        below = np.cumsum(self.counts, axis=1)
        wanted = np.maximum(below[:, -1] * percent / 100, 1e-9)
        place = np.arange(len(below)), (below < wanted[:, None]).sum(axis=1)
        beyond = (below[place] - wanted) / self.counts[place]
        return np.asarray(self.edges[place[1] + 1] - LEVEL_STEP * beyond)


def _segments(recording: Recording, channel: int, length: int) -> Iterator[tuple[Floats, Singles]]:
    """Batches of half-overlapping segments, with the seconds from the start to their middles."""
    hop, rate = length // 2, recording.rate
    held, ends = np.empty(0, np.float32), -math.inf
    for time, block in recording.blocks(max(_BLOCK // recording.channels, 1)):
        begins = (time - recording.start) / SECOND
        held = held if abs(begins - ends) < 0.5 / rate else held[:0]
        first, ends = begins - held.size / rate, begins + len(block) / rate
        held = np.concatenate([held, block[:, channel]])
        if held.size >= length:
            segments = np.lib.stride_tricks.sliding_window_view(held, length)[::hop]
            yield first + hop * (1 + np.arange(len(segments))) / rate, segments
            held = held[hop * len(segments) :]


def _decibels(power: ArrayLike) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (_LEVELS[0] / 10))))


def _segment_length(recording: Recording, resolution: float | None, usual: float) -> int:
    longest = max(stretch.frames for stretch in recording.stretches)
    if resolution is None:
        from scipy.fft import next_fast_len

        wanted = min(recording.rate / usual, longest / 16, MAX_SEGMENT)
        length = 2 * next_fast_len(max(round(wanted / 2), 8), real=True)
    else:
        resolution = number("resolution", resolution, recording.rate / MAX_SEGMENT, unit="Hz")
        length = 2 * max(round(recording.rate / resolution / 2), 2)
    if length > longest:
        raise InputError(
            f"{recording.paths[0]} is too short: a segment needs {length / recording.rate:.3g} s"
        )
    return length


def spectral_levels(
    recording: Recording,
    channel: int = 1,
    band: tuple[float, float] | None = None,
    resolution: float | None = None,
) -> Levels:
    """The one-sided density of Hann segments that overlap by half, with their means taken out.

    `channel` counts from 1. `band` and `resolution` are in hertz.
    """
    from scipy.fft import rfft

    nyquist = recording.rate / 2
    if not 1 <= channel <= recording.channels:
        raise InputError(f"channel must be from 1 to {recording.channels}, not {channel}")
    low, high = (number("band", end, 0, nyquist, "Hz") for end in band or (0, nyquist))
    if low >= high:
        raise InputError(f"band must be two rising frequencies, not {low:g} and {high:g} Hz")
    length = _segment_length(recording, resolution, (high - low) / _ROWS[band is None])
    spacing = recording.rate / length
    bins = np.arange(max(math.ceil(low / spacing), 1), min(int(high / spacing) + 1, length // 2))
    if not 2 <= bins.size <= MAX_BINS:
        raise UnsupportedError(
            f"the band has {bins.size:,} frequencies {spacing:.3g} Hz apart, and needs from 2 to "
            f"{MAX_BINS:,}; change the band or the resolution"
        )
    span = (recording.end - recording.start) / SECOND
    columns = int(np.clip(span * spacing / 2, 1, _COLUMNS))  # four segments to a column, or more
    taper = np.hanning(length + 1)[:-1]
    taper = (taper * math.sqrt(2 / (recording.rate * (taper**2).sum()))).astype(np.float32)

    sums, heard = np.zeros((columns, bins.size)), np.zeros(columns)
    counts = np.zeros((bins.size, _LEVELS.size - 1), np.int64)
    for middles, segments in _segments(recording, channel - 1, length):
        sound = np.isfinite(segments).all(axis=1) & (segments.min(axis=1) < segments.max(axis=1))
        middles, segments = middles[sound], segments[sound]
        spectra = rfft((segments - segments.mean(axis=1, keepdims=True)) * taper)
        power = np.abs(spectra[:, bins[0] : bins[-1] + 1]).astype(float) ** 2
        column, firsts, many = np.unique(
            (middles / span * columns).astype(int), return_index=True, return_counts=True
        )
        sums[column] += np.add.reduceat(power, firsts)
        heard[column] += many
        level = ((_decibels(power) - _LEVELS[0]) / LEVEL_STEP).clip(0, counts.shape[1] - 1)
        cells = level.astype(int) + counts.shape[1] * np.arange(bins.size)
        np.add.at(counts.reshape(-1), cells.ravel(), 1)
    if not heard.any():
        raise InputError(f"channel {channel} of {recording.paths[0]} is dead: it never changes")
    times = recording.start + np.linspace(0, span * 1e9, columns + 1).astype("timedelta64[ns]")
    spectrogram = _decibels(sums / np.where(heard, heard, np.nan)[:, None])
    mean = _decibels(sums.sum(axis=0) / heard.sum())
    return Levels(bins.astype(float) * spacing, times, spectrogram, _LEVELS, counts, mean)
