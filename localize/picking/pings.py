"""A pinger: found by a bank of matched filters, and timed with the pulse that it really sends."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.localize.picking import tones
from seaduct.localize.picking.arrivals import (
    CHANNELS,
    MOST_CANDIDATES,
    TIME,
    Anchor,
    Survey,
    candidates,
    peaks,
)
from seaduct.localize.picking.bands import Band, Baseband, Frames, noise_level, power_of
from seaduct.localize.picking.settings import Settings
from seaduct.localize.picking.shapes import Shapes
from seaduct.localize.picking.tones import Shape

DURATIONS = 0.0005, 0.1
_CELLS = 16  # to a pulse
_OFFSETS = np.arange(-10, 11) * 0.4  # of the filters, in cycles a pulse
_THRESHOLD = 13.0  # an anchor's power over the noise
_FAINTEST = 3.5  # a candidate's
_STEADY = 0.3  # a tone adds up over at least this share of the pulse, and a click over less
_FINE = 8  # times are tried this much finer than the band's samples


def _steady(sums: Floats, cells: Baseband) -> Floats:
    """How much of a pulse's length each row of `cells` adds up over, if its sum is `sums`."""
    loudest = np.abs(cells[:, 1:] + cells[:, :-1]).max(axis=1) / 2
    return np.asarray(sums / (_CELLS * loudest + 1e-30))


class Pings:
    """The detector of tones of about `frequency` Hz and `duration` seconds."""

    def __init__(
        self, frames: Frames, settings: Settings, frequency: float, duration: float
    ) -> None:
        if not DURATIONS[0] <= duration <= DURATIONS[1] or frequency * duration < 4:
            raise InputError(
                f"a pinger's signal.pulse must last from {DURATIONS[0]} to {DURATIONS[1]} s, and "
                "four cycles or more; to pick clicks alone, use --kind clicks"
            )
        half = min(28 / duration, 0.8 * frequency, frames.rate / 2 - frequency)
        if half < 2 / duration:
            raise InputError(
                f"the sample rate, {frames.rate:g} Hz, is too low for a pinger at {frequency:g} "
                f"Hz, which needs {2 * frequency + 4 / duration:g}; to pick clicks alone, use "
                "--kind clicks"
            )
        self.band = Band(frames, frequency - half, frequency + half, False, 2 * _CELLS / duration)
        self.duration, self.width = duration, 0.6 * duration
        self._shapes = Shapes(self.band.rate, duration)
        self._cell = round(duration * self.band.rate / _CELLS)
        self._offsets = frequency - self.band.centre + _OFFSETS / duration
        seconds = np.arange(_CELLS)[:, None] * self._cell / self.band.rate
        self._bank = np.exp(-2j * np.pi * seconds * self._offsets).astype(np.complex64)
        self._threshold = _THRESHOLD * settings.factor
        self._done = 0

    def extend(self, spectrum: Baseband) -> None:
        """Add a frame of audio."""
        self.band.extend(spectrum)

    def anchors(self, until: float) -> list[Anchor]:
        """Peaks of the best filter of the bank, where the sound lasts as a tone does."""
        cell, first, last = self._cell, self._done, int(until * self.band.rate / self._cell)
        if last <= first:
            return []
        self._done = last
        pad = max(2 * _CELLS, 8 * _CELLS - (last - first) // 2)
        start, count = first - 2 * pad + 2 * _CELLS, last - first + 2 * pad
        audio = self.band.cut(start * cell, count * cell)
        cells = audio.reshape(2, count, cell) @ np.ones(cell, np.complex64)
        windows = sliding_window_view(cells, _CELLS, axis=1)
        power = power_of(self._bank.T @ windows.transpose(0, 2, 1).copy())
        noise = _CELLS * noise_level(power_of(cells[:, self.band.heard(start, count, 1, cell)]))
        best = power.max(axis=1)
        found = []
        for channel in (0, 1):
            for at in peaks(best[channel], self._threshold * noise[channel], _CELLS // 2).tolist():
                middle, top = start + at + _CELLS // 2, best[channel, at]
                if (
                    first <= middle < last
                    and _steady(np.sqrt(top), windows[channel, at, None])[0] > _STEADY
                ):
                    offset = float(self._offsets[power[channel, :, at].argmax()])
                    time = middle * cell / self.band.rate - self.duration / 2
                    found.append(Anchor(time, channel, float(top / noise[channel]), offset))
        return found

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The pulses like the anchor's that add up to the audio around it."""
        from scipy import fft

        rate, size = self.band.rate, self._shapes.size
        count = 256 * fft.next_fast_len(math.ceil((reach * rate + size) / 128))
        start = round((anchor.time + self.duration / 2) * rate) - count // 2
        audio = self.band.cut(start, count)
        audio *= np.exp(-2j * np.pi * anchor.frequency / rate * np.arange(count, dtype=np.float32))
        cells = audio[:, : count - count % self._cell].reshape(2, -1, self._cell).sum(axis=2)
        heard = self.band.heard(start // self._cell, cells.shape[1], 1, self._cell)
        scale = np.sqrt(noise_level(power_of(cells[:, heard])) / self._cell)[:, None]
        audio /= scale
        cells /= scale

        other = 1 - anchor.channel
        total = np.cumsum(cells[other])
        loudest = int(np.abs(total[_CELLS:] - total[:-_CELLS]).argmax()) + _CELLS // 2 + 1
        middles = (anchor.channel, count // 2), (other, loudest * self._cell)
        pieces = np.array([_around(audio[channel], at, size) for channel, at in middles])
        shape, tidy, learn = self._shapes.fit(pieces, anchor.frequency)

        audio *= np.exp(-2j * np.pi * shape.offset / rate * np.arange(count, dtype=np.float32))
        response = tones.spectrum(fft.fftfreq(count, 1 / rate), shape.duration, shape.taper)
        output = fft.ifft(fft.fft(audio) * response)
        correlation = self._shapes.correlation(shape)
        tables = []
        for channel in (0, 1):
            at, amplitude, _ = tones.decompose(
                output[channel], correlation, _FAINTEST, MOST_CANDIDATES
            )
            energy = np.abs(amplitude) ** 2
            within = at[:, None] // self._cell + np.arange(_CELLS) - _CELLS // 2
            sums = np.sqrt(energy * _CELLS * self._cell)
            steady = _steady(sums, cells[channel].take(within, mode="clip"))
            keep = (steady > 0.8 * _STEADY) | (energy < 12)
            crowded = (np.abs(at[:, None] - at) < len(correlation)).sum(axis=1) > 1
            keep = (
                (keep | crowded) & (energy > 2) & (np.abs(at - count // 2) < count // 2 - size // 2)
            )
            at, energy = at[keep], energy[keep]
            error = (
                shape.duration * (1.5 / energy + 0.16 * shape.taper / np.sqrt(energy)) + 0.5 / rate
            )
            time = (start + at) / rate - shape.duration / 2
            tables.append(candidates(time, energy, error, energy, 1 / shape.duration))
        pair = tables[0], tables[1]
        refine = partial(self._refine, audio, start, shape, pair)
        return Survey(pair, refine, tidy, anchor.frequency + shape.offset, learn)

    def _refine(
        self,
        audio: Baseband,
        start: int,
        shape: Shape,
        tables: tuple[Floats, Floats],
        rows: Sequence[int],
    ) -> tuple[Floats, Floats]:
        """Each arrival's mean time and its error, allowing for the pulses that overlap it.

        An arrival that the pulse fits worse than it fits the others is smeared, and its error
        grows with the share of its energy that is left over.
        """
        from scipy import fft

        rate, size = self.band.rate, self._shapes.size
        response = tones.spectrum(fft.fftfreq(size, 1 / rate), shape.duration, shape.taper)
        correlation = _finely(response**2).real
        length = shape.duration * rate
        reach = min(1.4 * length, 0.4 * size)
        places = [(table[:, TIME] + shape.duration / 2) * rate - start for table in tables]
        times, errors, misfits = np.full((3, 4), np.nan)
        for role in (0, 1, 2, 3, 0, 1, 2, 3, 0, 2):
            row, channel = rows[role], CHANNELS[role]
            if row < 0:
                continue
            gaps = np.abs(places[channel] - places[channel][row])
            near = (gaps < reach) & (gaps > 0.45 * length)
            if (partner := rows[role ^ 1]) >= 0:
                near[partner] = gaps[partner] < reach
            if not (near.any() or np.isnan(times[role])):
                continue
            middle = round(places[channel][row])
            piece = _around(audio[channel], middle, size)
            others = np.rint((places[channel][near] - middle + size // 2) * _FINE).astype(int)
            half = round(_FINE * min(0.5 * length, 0.6 * gaps[near].min(initial=np.inf)))
            mean, deviation, energy = tones.posterior(
                _finely(fft.fft(piece) * response), correlation, size // 2 * _FINE, half, others
            )
            places[channel][row] = middle - size // 2 + mean / _FINE
            times[role] = (start + places[channel][row]) / rate - shape.duration / 2
            errors[role] = deviation / _FINE / rate
            spans = np.append(others / _FINE, size // 2)
            covered = piece[
                max(round(spans.min() - 0.7 * length), 0) : round(spans.max() + 0.7 * length)
            ]
            left = power_of(covered).sum() - energy - len(covered) - 2 * math.sqrt(len(covered))
            misfits[role] = max(left, 0) / energy
        smear = (misfits - np.nanmin(misfits)).clip(0, 0.3) * shape.duration
        return times, np.sqrt(errors**2 + smear**2 + (0.03 / rate) ** 2)


def _around(samples: Baseband, middle: int, size: int) -> Baseband:
    return samples.take(np.arange(middle - size // 2, middle + size // 2), mode="wrap")


def _finely(spectrum: Floats | tones.Complexes) -> tones.Complexes:
    """The inverse transform, interpolated `_FINE` times."""
    from scipy import fft

    half = len(spectrum) // 2
    padded = np.zeros(2 * half * _FINE, complex)
    padded[:half], padded[-half:] = spectrum[:half], spectrum[half:]
    return np.asarray(fft.ifft(padded) * _FINE)
