"""A pinger: found by a bank of matched filters, and timed with the pulse that it really sends."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.localize.picking import overlaps, tones
from seaduct.localize.picking.arrivals import (
    CHANNELS,
    LEVEL,
    MOST_CANDIDATES,
    TIME,
    Anchor,
    Survey,
    Timing,
    clutter,
    noise_level,
    powers,
)
from seaduct.localize.picking.bands import Band, Baseband, Frames, power_of
from seaduct.localize.picking.settings import Settings
from seaduct.localize.picking.shapes import Shapes
from seaduct.localize.picking.tones import CELLS, Shape

DURATIONS = 0.0005, 0.1
_OFFSETS = np.arange(-10, 11) * 0.4  # of the filters, in cycles a pulse
_THRESHOLD = 13.0  # an anchor's power over the noise
_FAINTEST = 3.5  # a candidate's
_TIDY, _NO_TONE = 0.05, 0.6  # energy that a fit leaves over, as a share of what it explains
_GLINT = 0.12  # a pulse with under this share of a close one's energy is part of it
_CLEAR = 1.8  # the level of a pulse that is surely more than noise on another's flank
_MISTAKEN = 0.0003  # RMS seconds within which one of two pulses may be taken for the other
_FINE = 8  # times are tried this much finer than the band's samples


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
        self.band = Band(frames, frequency - half, frequency + half, False, 2 * CELLS / duration)
        self.duration, self.width = duration, 0.6 * duration
        self._shapes = Shapes(self.band.rate, duration)
        self._cell = round(duration * self.band.rate / CELLS)
        self._offsets = frequency - self.band.centre + _OFFSETS / duration
        self._turns = np.exp(2j * np.pi * self._offsets * self._cell / self.band.rate)
        cycles = np.fft.fftfreq(self.band.colour.shape[1]) * self._cell
        self._cell_response = np.sinc(cycles) ** 2 / np.sum(np.sinc(cycles) ** 2)
        self._colour: Floats | None = None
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
        pad = max(5 * CELLS, 8 * CELLS - (last - first) // 2)
        start, count = first - pad, last - first + 2 * pad
        begins, ends = (at // cell for at in self.band.heard(start * cell, count * cell))
        shares = self._shares()
        return [
            Anchor(
                (start + at + CELLS // 2) * cell / self.band.rate - self.duration / 2,
                channel,
                energy,
                float(self._offsets[best]),
            )
            for channel, audio in enumerate(self.band.cut(start * cell, count * cell))
            for at, energy, best in tones.loudest(
                audio, cell, begins, ends, self._turns, self._threshold / shares[channel]
            )
            if first <= start + at + CELLS // 2 < last
        ]

    def _shares(self) -> list[float]:
        """A cell's noise on each channel, over what it would be if the noise were white."""
        if self._colour is not self.band.colour:
            self._colour = self.band.colour
            self._share: list[float] = (self._colour @ self._cell_response).clip(0.05).tolist()
        return self._share

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The pulses like the anchor's that add up to the audio around it."""
        from scipy import fft

        rate, size, cell = self.band.rate, self._shapes.size, self._cell
        count = 256 * fft.next_fast_len(math.ceil((reach * rate + size) / 128), real=True)
        start = round((anchor.time + self.duration / 2) * rate) - count // 2
        begins, ends = (at // cell for at in self.band.heard(start, count))
        audio = self.band.cut(start, count)
        for row, share in zip(audio, self._shares(), strict=True):
            cells = tones.summed(tones.shifted(row, anchor.frequency / rate, 1.0), cell)
            scale = math.sqrt(share * cell / noise_level(powers(cells), begins, ends))
            row[:] = tones.shifted(row, anchor.frequency / rate, scale)

        other = 1 - anchor.channel
        total = np.cumsum(tones.summed(audio[other], cell))
        loudest = int(np.abs(total[CELLS:] - total[:-CELLS]).argmax()) + CELLS // 2 + 1
        middles = (anchor.channel, count // 2), (other, loudest * cell)
        pieces = np.array([_around(audio[channel], at, size) for channel, at in middles])
        shape, learn = self._shapes.fit(pieces, anchor.frequency)

        audio = np.array([tones.shifted(row, shape.offset / rate, 1.0) for row in audio])
        response, correlation = tones.response(count, rate, shape.duration, shape.taper)
        output = fft.ifft(fft.fft(audio) * response.astype(np.float32)).astype(complex)
        found = [
            tones.decompose(row.copy(), correlation, _FAINTEST, MOST_CANDIDATES)[:2]
            for row in output
        ]
        tables = []
        for channel, (places, amplitudes) in enumerate(
            overlaps.resolve(output, correlation, found)
        ):
            cells, rows = tones.summed(audio[channel], cell), []
            energies, gaps = power_of(amplitudes), np.abs(places[:, None] - places)
            crowded = (gaps < len(correlation)).sum(axis=1) > 1
            glints = ((gaps < len(correlation) / 4) & (energies[:, None] < _GLINT * energies)).any(
                1
            )
            for at, energy, crossed in zip(
                places.tolist(), (energies * ~glints).tolist(), crowded.tolist(), strict=True
            ):
                if energy < 2 or abs(at - count // 2) >= count // 2 - size // 2:
                    continue
                if crossed or tones.steady(cells[at // cell - CELLS // 2 :], 1 + 0j, energy / 4):
                    error = shape.duration * (1.5 / energy + 0.16 * shape.taper / math.sqrt(energy))
                    time = (start + at) / rate - shape.duration / 2
                    odds = clutter(energy, 1 / shape.duration)
                    rows.append((time, math.log(energy) / 2, error + 0.5 / rate, odds, 0, np.inf))
            tables.append(np.array(sorted(rows), dtype=float).reshape(-1, 6))
        pair = tables[0], tables[1]
        refine = partial(self._refine, audio, start, shape, pair)
        return Survey(pair, refine, anchor.frequency + shape.offset, learn)

    def _refine(
        self,
        audio: Baseband,
        start: int,
        shape: Shape,
        tables: tuple[Floats, Floats],
        rows: Sequence[int],
    ) -> Timing | None:
        """Each arrival's mean time and its error, allowing for the pulses that overlap it.

        An arrival that the pulse fits worse than it fits the others is smeared, and its error
        grows with the share of its energy that is left over.
        """
        from scipy import fft

        rate, size = self.band.rate, self._shapes.size
        response = tones.response(size, rate, shape.duration, shape.taper)[0]
        correlation = _finely(response**2).real
        length = shape.duration * rate
        reach = min(1.4 * length, 0.4 * size)
        places = [(table[:, TIME] + shape.duration / 2) * rate - start for table in tables]
        times, errors, misfits, ragged = np.full((4, 4), np.nan)
        cycles, own = fft.fftfreq(size), np.abs(np.arange(size) - size // 2) < 0.7 * length
        for role in (0, 1, 2, 3, 0, 1, 2, 3, 0, 2):
            row, channel = rows[role], CHANNELS[role]
            if row < 0:
                continue
            gaps = np.abs(places[channel] - places[channel][row])
            levels = tables[channel][:, LEVEL]
            near = (gaps < reach) & ((gaps > 0.45 * length) | (levels > _CLEAR))
            if (partner := rows[role ^ 1]) >= 0:
                near[partner] = gaps[partner] < reach
            near[row] = False
            if not (near.any() or np.isnan(times[role])):
                continue
            middle = round(places[channel][row])
            piece = _around(audio[channel], middle, size)
            others = np.rint((places[channel][near] - middle + size // 2) * _FINE).astype(int)
            half = round(_FINE * min(0.5 * length, 0.6 * gaps[near].min(initial=np.inf)))
            spectrum = fft.fft(piece)
            mean, deviation, sizes = tones.posterior(
                _finely(spectrum * response), correlation, size // 2 * _FINE, half, others
            )
            places[channel][row] = middle - size // 2 + mean / _FINE
            times[role] = (start + places[channel][row]) / rate - shape.duration / 2
            apart = gaps[near] / rate
            mistaken = apart**2 @ np.exp(-0.5 * (apart / _MISTAKEN) ** 2) / 2
            errors[role] = math.sqrt((deviation / _FINE / rate) ** 2 + mistaken)
            turns = np.exp(-2j * np.pi * cycles * np.append(mean, others)[:, None] / _FINE)
            fitted = fft.ifft((sizes[:, None] * turns).sum(axis=0) * response)
            misfits[role] = ragged[role] = _left_over(piece[own], fitted[own])
            if near.any():  # enough pulses fit any sound, so their fit says less of its kind
                wide = np.abs(np.arange(size)[:, None] - np.append(mean, others) / _FINE)
                covered = wide.min(axis=1) < 0.7 * length
                ragged[role] = _left_over(piece[covered], fitted[covered])
                ragged[role] += _TIDY * (near.sum() > 1 or gaps[near].min() < 0.45 * length)
        if np.nanmin(ragged) > _NO_TONE or (times[1::2] - times[::2] < 0.12 * shape.duration).any():
            return None
        tidy = np.sort(ragged)[1] < _TIDY and ragged[::2].max() < _NO_TONE
        smear = (misfits - np.nanmin(misfits)).clip(0, 0.3) * shape.duration
        return Timing(times, np.sqrt(errors**2 + smear**2 + (0.01 / rate) ** 2), bool(tidy))


def _left_over(samples: Baseband, fitted: Complexes) -> float:
    """The energy beyond the noise's that a fit leaves, as a share of its own."""
    left = power_of(samples - fitted).sum() - len(samples) - 2 * math.sqrt(len(samples))
    return float(max(left, 0) / power_of(fitted).sum())


def _around(samples: Baseband, middle: int, size: int) -> Baseband:
    return samples.take(np.arange(middle - size // 2, middle + size // 2), mode="wrap")


def _finely(spectrum: NDArray[np.inexact]) -> Complexes:
    """The inverse transform, interpolated `_FINE` times."""
    from scipy import fft

    half = len(spectrum) // 2
    padded = np.zeros(2 * half * _FINE, complex)
    padded[:half], padded[-half:] = spectrum[:half], spectrum[half:]
    return np.asarray(fft.ifft(padded) * _FINE)
