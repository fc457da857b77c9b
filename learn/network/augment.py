"""Spoil training samples as the sea and the instruments do, and make ones that hold no source."""

import numpy as np

from seaduct.acoustics.checks import Floats, Mask, Singles
from seaduct.learn.examples import Spectra
from seaduct.learn.layout import Layout
from seaduct.learn.network.steering import coherence, uprighting
from seaduct.learn.network.whitening import squared

_COLOUR = 12.0  # dB: the most that a source's spectrum is bent by, RMS
_SNR = -8.0, 15.0  # dB
_SCATTERED = 1.1  # the most that is scattered, in amplitude over what isn't
_MISPLACED = 0.004  # in log range: how far that much mismatch moves a match, RMS
_SENSOR = 0.3  # nepers and radians: the worst calibration, RMS
_LEAN = 1.0  # degrees
_NARROW = 0.15  # the share of sources that leave a part of the band empty
_FLOOR = 0.2  # the most noise that is there, in amplitude over the whole source's


def spoiled(
    pressure: Spectra, layout: Layout, rng: np.random.Generator
) -> tuple[Spectra, Floats, Floats]:
    """The samples, each with some faults; the tilt added (°); and an error to add to log range.

    A mismatched ocean is imitated by scattering: at each frequency, some of the field is that of
    another sample. It also moves the best match, which the error in range stands for.
    """
    count, elements = len(pressure), pressure.shape[3]
    pressure = _levelled(pressure, (1, 2, 3))
    scattered = _sometimes(rng, count, 0.5) * _SCATTERED
    level = np.sqrt(squared(pressure).mean(axis=(1, 3), keepdims=True))
    pressure += _column(scattered) * level * _levelled(_shuffled(pressure, rng), (1, 3))
    lean = rng.uniform(-_LEAN, _LEAN, count)
    pressure *= uprighting(layout, -lean)[:, None]
    pressure = _levelled(pressure * _colours(rng, pressure.shape), (1, 2, 3))
    narrow = rng.random(count) < _NARROW
    pressure[narrow] = narrowed(pressure[narrow], layout, rng)
    errors = _gaussian(rng, (count, 1, 1, elements))
    pressure *= np.exp(_column(_sometimes(rng, count, 0.3) * _SENSOR * np.sqrt(2)) * errors)
    amplitude = (rng.random(count) < 0.4) * 10 ** (-rng.uniform(*_SNR, count) / 20)
    pressure += _column(amplitude) * noise(pressure, layout, rng)
    moved = _MISPLACED * scattered / _SCATTERED * rng.standard_normal(count)
    return _with_dead(pressure, rng), lean, moved


def narrowed(pressure: Spectra, layout: Layout, rng: np.random.Generator) -> Spectra:
    """The samples, had their sources left a part of the band empty, or to a floor of noise."""
    count = len(pressure)
    kept = (
        _levelled(pressure, (1, 2, 3)) * _bands(rng, count, layout.frequency.size)[:, None, :, None]
    )
    return kept + _column(_FLOOR * _sometimes(rng, count, 0.8)) * noise(pressure, layout, rng)


def noise(like: Spectra, layout: Layout, rng: np.random.Generator) -> Spectra:
    """Noise of unit power: white, or correlated along the array as the sea's own is."""
    values = _gaussian(rng, like.shape)
    for rows in np.array_split(rng.permutation(len(like))[: len(like) // 2], 4):
        sine = rng.uniform(0.15, 1)
        if rows.size:
            covariance = coherence(layout, sine) + 0.02 * np.eye(layout.depth.size)
            mixing = np.linalg.cholesky(covariance).astype(np.complex64)
            values[rows] = (mixing @ values[rows][..., None])[..., 0]
    return values * like.any(axis=(2, 3), keepdims=True)


def sourceless(like: Spectra, layout: Layout, rng: np.random.Generator) -> Spectra:
    """Noise alone, of any colour and with any faults."""
    return _with_dead(noise(like, layout, rng) * _colours(rng, like.shape), rng)


def misreadings(pressure: Spectra) -> dict[str, Spectra]:
    """The spectra as other conventions have them, by what differs. Each undoes itself."""
    flipped = np.ascontiguousarray(pressure[..., ::-1])
    return {
        "their elements in the opposite order of depth": flipped,
        "their spectra conjugated, as by the other sign of FFT": pressure.conj(),
        "their spectra conjugated, and their elements in the opposite order": flipped.conj(),
    }


def garbled(pressure: Spectra, layout: Layout, rng: np.random.Generator) -> Spectra:
    """Each sample misread, on the wrong channels, or as one plane wave."""
    elements = pressure.shape[3]
    wave = uprighting(layout, 30 * _sometimes(rng, len(pressure), 0.7))[:, None]
    versions = [
        *misreadings(pressure).values(),
        np.roll(pressure, rng.integers(1, elements), axis=3),
        pressure[..., :1] * wave + 0.3 * pressure[..., rng.permutation(elements)],
    ]
    return np.asarray(np.choose(rng.integers(5, size=(len(pressure), 1, 1, 1)), versions))


def _gaussian(rng: np.random.Generator, shape: tuple[int, ...]) -> Spectra:
    parts = rng.standard_normal((*shape, 2), np.float32) * np.float32(np.sqrt(0.5))
    return parts.view(np.complex64)[..., 0]


def _sometimes(rng: np.random.Generator, count: int, chance: float) -> Floats:
    """Uniform numbers from 0 to 1 with that chance, and otherwise zeros."""
    return (rng.random(count) < chance) * rng.random(count)


def _column(values: Floats) -> Singles:
    return values.astype(np.float32)[:, None, None, None]


def _levelled(pressure: Spectra, axes: tuple[int, ...]) -> Spectra:
    tiny = np.float32(1e-30)
    scaled = pressure / (np.abs(pressure).max(axis=axes, keepdims=True) + tiny)
    return np.asarray(scaled / np.sqrt(squared(scaled).mean(axis=axes, keepdims=True) + tiny))


def _shuffled(pressure: Spectra, rng: np.random.Generator) -> Spectra:
    """Samples in which each frequency comes from a different one."""
    count, _, frequencies, _ = pressure.shape
    donors = rng.integers(count, size=(count, frequencies))
    return pressure[donors, :, np.arange(frequencies)].swapaxes(1, 2)


def _colours(rng: np.random.Generator, shape: tuple[int, ...]) -> Singles:
    """Gains that bend a spectrum smoothly, and raise a few tonals in it."""
    count, _, frequencies, _ = shape
    waves = np.cos(np.outer(np.arange(1, 4), np.linspace(0, np.pi, frequencies)))
    bend = rng.standard_normal((count, 3)) @ waves * np.sqrt(2 / 3)
    tonals = (rng.random((count, frequencies)) < 0.06) * _sometimes(rng, count, 0.3)[:, None]
    decibels = _COLOUR * _sometimes(rng, count, 0.5)[:, None] * bend + 30 * tonals
    return np.asarray(10 ** (decibels / 20), np.float32)[:, None, :, None]


def _bands(rng: np.random.Generator, count: int, frequencies: int) -> Mask:
    """The bins that each source radiates in: a stretch of the band, or a few tones across it."""
    width = np.ceil(rng.uniform(0.1, 0.7, (count, 1)) * frequencies)
    start = np.rint(rng.uniform(-0.5, 1.3, (count, 1)).clip(0, 1) * (frequencies - width))
    bins, ranks = np.arange(frequencies), rng.random((count, frequencies)).argsort(axis=1)
    stretch = (bins >= start) & (bins < start + width)
    return np.asarray(np.where(rng.random((count, 1)) < 0.75, stretch, ranks < width / 2))


def _with_dead(pressure: Spectra, rng: np.random.Generator) -> Spectra:
    """In some samples an element, or up to half of them, is silent or hears only its own noise."""
    count, elements = len(pressure), pressure.shape[3]
    lost = np.ceil(_sometimes(rng, count, 0.35) ** 3 * ((elements - 1) // 2))
    dead = rng.random((count, elements)).argsort(axis=1) < lost[:, None]
    samples, places = np.nonzero(dead)
    loudness = (rng.random(count) < 0.5) * 10 ** rng.uniform(-1, 1, count) / np.maximum(lost, 1)
    level = (loudness * np.sqrt(squared(pressure).mean(axis=(1, 2, 3))))[samples, None, None]
    pressure[samples, :, :, places] = level * _gaussian(rng, (samples.size, *pressure.shape[1:3]))
    return pressure
