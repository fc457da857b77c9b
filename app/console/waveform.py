"""A short piece of audio, band-passed and cut down to what a plot can show."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from seaduct.app.console.feed import Sound
from seaduct.app.console.rows import listed, moment
from seaduct.scenarios.readers.times import SECOND

MARGIN = 0.005  # s that the filter needs on each side
_COLUMNS = 900


def outline(
    sounds: Iterable[Sound],
    origin: float,
    span: tuple[float, float],
    channels: tuple[int, int],
    band: tuple[float, float],
) -> list[dict[str, Any]]:
    """Each channel's least and greatest value in narrow columns, scaled to a peak of 1.

    `span` and the columns' times are in seconds after `origin`, and `band` is in hertz.
    """
    from scipy.signal import butter, sosfiltfilt

    blocks = [sound for sound in sounds if sound.samples.shape[1] >= max(channels)]
    if not blocks:
        return []
    rate = blocks[0].rate
    offsets = [(sound.time - moment(origin)) / SECOND for sound in blocks]
    start = offsets[0] + round((span[0] - MARGIN - offsets[0]) * rate) / rate
    samples = np.zeros((round((span[1] - span[0] + 2 * MARGIN) * rate), 2), np.float32)
    for sound, offset in zip(blocks, offsets, strict=True):
        first = round((offset - start) * rate)
        part = sound.samples[max(-first, 0) : max(len(samples) - first, 0)]
        samples[max(first, 0) :][: len(part)] = part[:, np.subtract(channels, 1)]
    high = min(band[1], 0.45 * rate)
    edges = min(max(band[0], 10), high / 2), high
    passed = sosfiltfilt(butter(2, edges, "band", fs=rate, output="sos"), np.nan_to_num(samples).T)
    margin = round(MARGIN * rate)
    passed = passed[:, margin:-margin]
    passed /= np.abs(passed).max(axis=1, keepdims=True).clip(1e-30)
    firsts = np.unique(np.linspace(0, passed.shape[1], _COLUMNS, endpoint=False).astype(int))
    middles = firsts + (np.diff(firsts, append=passed.shape[1]) - 1) / 2
    time = listed(start + (margin + middles) / rate, 7)
    return [
        {
            "time": time,
            "low": listed(np.minimum.reduceat(channel, firsts), 2),
            "high": listed(np.maximum.reduceat(channel, firsts), 2),
        }
        for channel in passed
    ]
