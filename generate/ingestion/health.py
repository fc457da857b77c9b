"""Which channels of a window are dead or clipped."""

import numpy as np
from numpy.typing import NDArray

from seaduct.generate.audio.wave import Samples

Flags = NDArray[np.bool_]

QUIET = 20.0
"""A channel is dead if it is this many dB under the others at most frequencies."""
SILENT = 30.0
"""Or this many dB under them in all."""
_BROADBAND = 8  # frequencies; with fewer, a quiet channel may lie in a null of the field
_ROW = 1024  # values in a row over which NumPy's reductions vectorise
_AT_FULL_SCALE, _PILED, _PILE_RATIO = 3, 5, 4


def _wide(samples: Samples) -> tuple[Samples, Samples]:
    """The samples as rows of many frames, and the frames left over."""
    frames, channels = samples.shape
    across = min(max(_ROW // channels, 1), frames)
    whole = frames - frames % across
    return samples[:whole].reshape(-1, across * channels), samples[whole:]


def extremes(samples: Samples) -> tuple[Samples, Samples]:
    """Each channel's lowest and highest sample, which are NaN if any sample is."""
    wide, rest = _wide(samples)
    low, high = (
        pick.reduce(np.vstack([pick.reduce(wide).reshape(-1, samples.shape[1]), rest]))
        for pick in (np.minimum, np.maximum)
    )
    return low, high


def _counts(samples: Samples, level: Samples) -> NDArray[np.intp]:
    """How many of each channel's samples equal its `level`."""
    wide, rest = _wide(samples)
    places = np.flatnonzero(wide == np.tile(level, wide.shape[1] // level.size))
    return np.asarray(
        np.bincount(places % level.size, minlength=level.size) + (rest == level).sum(0)
    )


def _piled(channel: Samples, count: int) -> bool:
    """Whether `count` samples at the top are far more than those at the next level down.

    Sound that isn't clipped thins out toward its peak, or for a pure tone rises only gently.
    """
    below = channel[channel < channel.max()]
    return bool(count > _PILE_RATIO * np.count_nonzero(below == below.max()))


def clipped_channels(samples: Samples, low: Samples, high: Samples, bits: int) -> Flags:
    """The channels that rest at full scale, or at a lower rail such as an amplifier's."""
    full = np.float32(1 - 2.0 ** (1 - min(bits, 16)))
    clipped = np.zeros(low.size, bool)
    for sign, level in (-1, low), (1, high):
        counts = _counts(samples, np.where(low < high, level, np.float32(np.nan)))
        clipped |= (counts >= _AT_FULL_SCALE) & (sign * level >= full) & (sign * level <= 1)
        for channel in np.flatnonzero((counts >= _PILED) & ~clipped):
            clipped[channel] = _piled(sign * samples[:, channel], counts[channel])
    return clipped


def _of_the_rest(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """The upper median over the last axis of the values that aren't 0."""
    place = values.shape[-1] - (np.count_nonzero(values, axis=-1, keepdims=True) + 1) // 2
    return np.take_along_axis(np.sort(values), place.clip(max=values.shape[-1] - 1), -1)


def dead_channels(pressure: NDArray[np.complex64], swing: Samples) -> Flags:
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
