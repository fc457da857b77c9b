"""Broadband clicks: found by their energy, and then timed against the loudest one's waveform."""

import math
from collections.abc import Sequence

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.localize.picking.arrivals import (
    CHANNELS,
    ERROR,
    MOST_CANDIDATES,
    TIME,
    Anchor,
    Survey,
    candidates,
    peaks,
)
from seaduct.localize.picking.bands import Band, Baseband, Frames, noise_level, power_of
from seaduct.localize.picking.settings import Settings

WINDOWS = (0.00032, 0.0025)
"""Seconds over which energy is summed: for a sharp click, and the paper's for a long one."""
LATER_PULSES = 0.010
"""A sperm whale's pulses follow each other within this many seconds."""
_FALSE_CHANCE = 2e-7  # that noise passes an energy filter, in each of its windows
_FAINTEST = 7.0  # a candidate's power over the noise
_SPAN = 1 / 400  # and over the anchor's
_TAPS = np.arange(-6, 7)
_SHIFTS = np.linspace(-1, 1, 33)
_SINC = np.sinc(_gap := _TAPS[:, None] - _SHIFTS) * np.cos(np.pi * _gap / 16) ** 2


class Clicks:
    """The detector of clicks, in the whitened band that the settings name."""

    width = 0.001

    def __init__(self, frames: Frames, settings: Settings) -> None:
        from scipy.special import gammainccinv

        low, high = settings.band[0], min(settings.band[1], 0.49 * frames.rate)
        if high - low < 1000:
            raise InputError(
                f"the sample rate, {frames.rate:g} Hz, is too low for clicks above {low:g} Hz"
            )
        self.band = Band(frames, low, high, True, 25_000)
        self._cell = max(round(WINDOWS[0] / 2 * self.band.rate), 1)
        self._cells = [max(round(span * self.band.rate / self._cell), 2) for span in WINDOWS]
        freedom = np.array(self._cells) * self._cell * self.band.filled + 0.5
        self._limits = settings.factor * gammainccinv(freedom, _FALSE_CHANCE) / freedom
        self._done = 0

    def extend(self, spectrum: Baseband) -> None:
        """Add a frame of audio."""
        self.band.extend(spectrum)

    def anchors(self, until: float) -> list[Anchor]:
        """Peaks of either energy filter that have nothing louder within `LATER_PULSES`."""
        cell, (short, long) = self._cell, self._cells
        half = round(LATER_PULSES * self.band.rate / cell)
        pad, first, last = half + long, self._done, int(until * self.band.rate / cell)
        if last <= first:
            return []
        self._done = last
        start, count = first - pad, last - first + 2 * pad
        power = power_of(self.band.cut(start * cell, count * cell))
        noise = noise_level(power[:, self.band.heard(start * cell, count * cell, 3)])
        total = np.cumsum(power.reshape(2, count, cell) @ np.ones(cell), axis=1)
        total /= cell * noise[:, None]
        traces = [
            (total[:, n:] - total[:, :-n])[:, long - n // 2 : count - long - n // 2] / n
            for n in (short, long)
        ]
        excess = np.maximum(
            *((trace - 1) / (limit - 1) for trace, limit in zip(traces, self._limits, strict=True))
        ).astype(np.float32)
        found = []
        for channel in (0, 1):
            for at in peaks(excess[channel], 1.0, half).tolist():
                if not half <= at < half + last - first:
                    continue
                around = np.sort(traces[0][channel, at - half : at + half + 1])
                if (
                    excess[channel, at] > around[half] ** 2
                    or excess[channel, at] > 3 * around[half]
                ):
                    near = traces[0][channel, at - long // 2 : at + long // 2 + 1]
                    top = start + long + at - long // 2 + int(near.argmax()) + 1
                    time = top * cell / self.band.rate
                    found.append(Anchor(time, channel, float(excess[channel, at])))
        return found

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The peaks of the correlation with the anchor's waveform."""
        from scipy import fft

        rate = self.band.rate
        count = 512 * fft.next_fast_len(math.ceil((reach + 0.012) * rate / 256))
        start = round(anchor.time * rate) - count // 2
        audio = self.band.cut(start, count)
        template, middle = self._template(audio[anchor.channel])
        output = fft.ifft(fft.fft(audio) * fft.fft(template).conj(), overwrite_x=True)
        power = power_of(output)
        noise = noise_level(power[:, self.band.heard(start, count, 7)])

        spectrum = power_of(fft.fft(np.concatenate([template[:128], template[-128:]])))
        spectrum = spectrum**2 / (spectrum**2).sum()
        frequency = fft.fftfreq(256, 1 / rate)
        mean = float(spectrum @ frequency)
        spread = math.sqrt(spectrum @ (frequency - mean) ** 2)
        lobe = float(power_of(output[anchor.channel, middle - 32 : middle + 33]).sum())
        lobe = max((lobe - 65 * noise[anchor.channel]) / power[anchor.channel, middle], 1.0)
        floor = max(_FAINTEST, _SPAN * power[anchor.channel, middle] / noise[anchor.channel])

        tables = []
        for channel in (0, 1):
            trace = (power[channel] / noise[channel]).astype(np.float32)
            wide = max(round(LATER_PULSES * rate), 40)
            at = peaks(trace, floor, round(self.width * rate))
            at = at[(at > wide) & (at < count - wide - 1)]
            at = at[np.argsort(-trace[at])[:MOST_CANDIDATES]]
            fine = output[channel, at[:, None] + _TAPS] @ _SINC
            curve = power_of(fine) / noise[channel]
            top, rows = curve.argmax(axis=1).clip(1, len(_SHIFTS) - 2), np.arange(len(at))
            left, energy, right = (curve[rows, top + side] for side in (-1, 0, 1))
            bend = np.minimum(left + right - 2 * energy, -1e-9)
            step = (0.5 * (left - right) / bend).clip(-1, 1) * (_SHIFTS[1] - _SHIFTS[0])
            time = (start + at + _SHIFTS[top] + step) / rate
            error = 1 / (2 * np.pi * spread * np.sqrt(2 * energy))
            phase = np.angle(fine[rows, top]) + 2 * np.pi * mean * step / rate

            # What a rough surface scatters out of the peak still counts, and blurs the time.
            beside = trace[at[:, None] + np.arange(-32, 33)]
            background = noise_level(trace[at[:, None] + np.arange(-wide, wide, 5)]).clip(1.3) / 1.3
            whole = (beside.sum(axis=1) - (65 + 2 * math.sqrt(65 * lobe)) * background) / lobe
            stray = (1 - 1.3 * energy / np.maximum(whole, energy)).clip(0)
            width = np.sqrt(beside @ np.arange(-32, 33) ** 2 / beside.sum(axis=1)) / rate
            error = np.sqrt(error**2 + (stray * width) ** 2 + 1e-12)
            variance = (2 * np.pi * (self.band.centre + mean) * error) ** 2 + 0.5 / energy
            tables.append(
                candidates(
                    time,
                    np.maximum(whole, energy),
                    error,
                    energy / background,
                    3.5 * spread,
                    phase,
                    variance,
                )
            )

        def refine(rows: Sequence[int]) -> tuple[Floats, Floats]:
            chosen = np.full((4, 6), np.nan)
            for role, row in enumerate(rows):
                if row >= 0:
                    chosen[role] = tables[CHANNELS[role]][row]
            return chosen[:, TIME], chosen[:, ERROR]

        return Survey((tables[0], tables[1]), refine)

    def _template(self, audio: Baseband) -> tuple[Baseband, int]:
        """The click in the middle of `audio`, moved so that its peak is sample 0, and where it was.

        It runs for as long as its envelope stands out. Each frequency is weighted by S / (S + N),
        so that the noise which came with it does little harm.
        """
        from scipy import fft

        middle = len(audio) // 2
        near = power_of(audio[middle - 2 * self._cell : middle + 2 * self._cell + 1])
        middle += int(near.argmax()) - 2 * self._cell
        piece = audio[middle - 128 : middle + 128]
        power = power_of(piece)
        noise = float(noise_level(power_of(audio[middle - 1000 : middle + 1000 : 4])))
        smooth = np.convolve(power, np.full(9, 1 / 9), "same")
        quiet = smooth < max(2 * noise, 0.02 * smooth[128])
        quiet[[0, -1]], quiet[126:131] = True, False
        window = np.zeros(256)
        window[129 - int(quiet[128::-1].argmax()) : 128 + int(quiet[128:].argmax())] = 1
        spectrum = fft.fft(piece * window)
        level = power_of(spectrum)
        level = np.convolve(np.concatenate([level[-8:], level, level[:8]]), np.ones(17), "valid")
        gain = (1 - 17 * window.sum() * noise / self.band.filled / (level + 1e-30)).clip(0.02)
        clean = fft.ifft(spectrum * gain)
        template = np.zeros_like(audio)
        template[:128], template[-128:] = clean[128:], clean[:128]
        return template / (np.linalg.norm(clean) + 1e-30).astype(np.float32), middle
