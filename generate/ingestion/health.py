"""Which channels of a window are dead or clipped."""

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Mask, Singles

QUIET = 20.0
"""A channel is dead if it is this many dB under the others at most frequencies."""
SILENT = 30.0
"""Or this many dB under them in all."""
_BROADBAND = 8  # frequencies; with fewer, a quiet channel may lie in a null of the field
_ROW = 1024  # values in a row over which NumPy's reductions vectorise
_AT_FULL_SCALE, _PILED, _PILE_RATIO = 3, 5, 4


def _rests_at_peak(channel: Singles, bits: int) -> bool:
    """Whether samples pile up at the highest one: at full scale, or at an amplifier's lower rail.

    Sound that isn't clipped thins out toward its peak, or for a pure tone gathers only gently.
    """
    peak = channel.max()
    below = channel[channel < peak]
    count = channel.size - below.size
    if count >= _AT_FULL_SCALE and 1 - 2.0 ** (1 - min(bits, 16)) <= peak <= 1:
        return True
    return bool(count >= _PILED and count > _PILE_RATIO * np.count_nonzero(below == below.max()))


def swing_and_clipping(samples: Singles, bits: int) -> tuple[Singles, Mask]:
    """Each channel's highest less its lowest sample, and whether it is clipped.

    The frames are dealt into lanes. Only a channel whose extreme shows in several is looked into.
    """
    frames, channels = samples.shape
    lanes = min(max(_ROW // channels, 8), frames)
    whole = frames - frames % lanes
    rows = samples[:whole].reshape(-1, lanes * channels)
    lows, highs = (
        np.vstack([extremes.reshape(lanes, channels), samples[whole:]])
        for extremes in (rows.min(axis=0), rows.max(axis=0))
    )
    swing = highs.max(axis=0) - lows.min(axis=0)
    clipped = np.zeros(channels, bool)
    for sign, peaks in (-1, -lows), (1, highs):
        repeated = (peaks == peaks.max(axis=0)).sum(axis=0) > 1
        for channel in np.flatnonzero(repeated & (swing > 0) & ~clipped):
            clipped[channel] = _rests_at_peak(sign * samples[:, channel], bits)
    return swing, clipped


def _of_the_rest(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """The upper median over the last axis of the values that aren't 0."""
    place = values.shape[-1] - (np.count_nonzero(values, axis=-1, keepdims=True) + 1) // 2
    return np.take_along_axis(np.sort(values), place.clip(max=values.shape[-1] - 1), -1)


def dead_channels(pressure: NDArray[np.complex64], swing: Singles) -> Mask:
    """The channels that are constant, not finite, or far quieter than the rest.

    `pressure` is (sample, snapshot, frequency, channel), and `swing` is each sample's highest less
    its lowest value on each channel.
    """
    dead = ~(swing > 0) | ~np.isfinite(pressure).all(axis=(1, 2))
    if pressure.shape[2] < _BROADBAND:
        power = np.where(dead, 0, swing).astype(float) ** 2
        return np.asarray(dead | (power < 10 ** (-(SILENT + 10) / 10) * _of_the_rest(power)))
    power = np.where(dead[:, None], 0, np.abs(pressure).mean(axis=1)).astype(float) ** 2
    quiet = (power < 10 ** (-QUIET / 10) * _of_the_rest(power)).mean(axis=1) > 0.5
    total = power.sum(axis=1)
    return np.asarray(dead | quiet | (total < 10 ** (-SILENT / 10) * _of_the_rest(total)))
