"""The audio around picks, as envelopes to check them against."""

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate.audio import Recording
from seaduct.localize.picking.settings import Settings
from seaduct.scenarios.readers.times import SECOND, Times

STEP = 0.0002
"""Seconds between an envelope's samples."""
_PAD = 0.01  # s, for the filter to settle
_TONE = 1000.0  # Hz to each side of a pinger's frequency


def envelopes(
    recording: Recording, times: Times, channel: int, span: tuple[float, float], tonal: bool
) -> Floats:
    """Power (dB over the noise) on `channel`, from 0, for `span` seconds about each of `times`.

    The band is that of clicks, or with `tonal` the 2 kHz around the pitch that starts at `times`.
    Each value is the highest in its `STEP`, and is NaN where nothing was recorded.
    """
    rate = recording.rate
    count = round((span[1] - span[0] + 2 * _PAD) * rate)
    audio = np.full((len(times), count), np.nan)
    for row, time in zip(audio, times, strict=True):
        first = time + np.timedelta64(round((span[0] - _PAD) * 1e9), "ns")
        stop = first + np.timedelta64(round(count / rate * 1e9), "ns")
        for begins, samples in recording.blocks(count, first, stop):
            part = row[max(round((begins - first) / SECOND * rate), 0) :][: len(samples)]
            part[:] = samples[: len(part), channel]
    missing = np.isnan(audio)
    if missing.all():
        raise InputError("the recording doesn't cover the picks' times; check --start and --zone")
    audio[missing] = 0

    low, high = Settings.band
    frequency = np.fft.rfftfreq(count, 1 / rate)
    if tonal:
        onset = round((_PAD - span[0]) * rate)
        piece = audio[:, onset : onset + round(0.005 * rate)]
        level = np.abs(np.fft.rfft(piece * np.hanning(piece.shape[1]), count)).mean(axis=0)
        pitch = frequency[np.argmax(level * (frequency > low))]
        low, high = pitch - _TONE, pitch + _TONE
    inside = np.minimum(frequency - low, high - frequency)
    spectrum = np.fft.rfft(audio) * np.sin(np.pi / 2 * (inside / _TONE).clip(0, 1))
    power = np.where(missing, np.nan, np.abs(np.fft.ifft(spectrum, count)) ** 2)
    noise = max(float(np.nanmedian(power)) / np.log(2), 1e-6 * float(np.nanmax(power)), 1e-30)
    edges = np.rint((_PAD + np.arange(0, span[1] - span[0] + STEP, STEP)) * rate).astype(int)
    return np.asarray(
        10 * np.log10(np.maximum.reduceat(power, edges, axis=1)[:, :-1] / noise + 1e-3)
    )
