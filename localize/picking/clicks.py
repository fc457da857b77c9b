"""Broadband clicks: found by their energy, and then timed against the loudest one's waveform."""

import math
from collections.abc import Sequence

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.localize.picking import impulses
from seaduct.localize.picking.arrivals import CHANNELS, ERROR, TIME, Anchor, Survey, Timing
from seaduct.localize.picking.bands import Band, Baseband, Frames
from seaduct.localize.picking.settings import Settings

WINDOWS = (0.00032, 0.0025)
"""Seconds over which energy is summed: for a sharp click, and the paper's for a long one."""
LATER_PULSES = 0.010
"""A sperm whale's pulses follow each other within this many seconds."""
_SAME_DELAY = 0.0005  # s
_FALSE_CHANCE = 2e-7  # that noise passes an energy filter, in each of its windows


class Clicks:
    """The detector of clicks, in the whitened band that the settings name."""

    width = 0.001

    def __init__(self, frames: Frames, settings: Settings) -> None:
        low, high = settings.band[0], min(settings.band[1], 0.49 * frames.rate)
        if high - low < 1000:
            raise InputError(
                f"the sample rate, {frames.rate:g} Hz, is too low for clicks above {low:g} Hz"
            )
        self.band = Band(frames, low, high, True, 25_000)
        self._cell = max(round(WINDOWS[0] / 2 * self.band.rate), 1)
        self._cells = [max(round(span * self.band.rate / self._cell), 2) for span in WINDOWS]
        self._factor = settings.factor
        self._colour, self._limits = self.band.colour, self._new_limits()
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
        start, count = (first - pad) * cell, (last - first + 2 * pad) * cell
        if self._colour is not self.band.colour:
            self._colour, self._limits = self.band.colour, self._new_limits()
        limits = self._limits
        heard = self.band.heard(start, count)
        return [
            Anchor((start + at) / self.band.rate, channel, strength)
            for channel, audio in enumerate(self.band.cut(start, count))
            for at, strength in impulses.loudest(audio, *heard, cell, short, long, limits, half)
            if pad * cell <= at < count - pad * cell
        ]

    def _new_limits(self) -> Floats:
        """The mean power that noise seldom passes in each window. Its energy there has a gamma
        distribution, whose shape is the number of independent samples."""
        from scipy.special import gammainccinv

        colour = self.band.colour
        filled = (colour.mean(axis=1) ** 2 / ((colour**2).mean(axis=1) + 1e-300)).min()
        freedom = np.array(self._cells) * self._cell * filled + 0.5
        return np.asarray(self._factor * gammainccinv(freedom, _FALSE_CHANCE) / freedom)

    def survey(self, anchor: Anchor, reach: float) -> Survey:
        """The peaks of the correlation with the anchor's waveform."""
        rate = self.band.rate
        count = 2 * math.ceil((reach + 0.012) * rate)
        start = round(anchor.time * rate) - count // 2
        audio = self.band.cut(start, count)
        front, rear = impulses.matches(
            audio,
            *self.band.heard(start, count),
            anchor.channel,
            self.band.centre / rate,
            rate,
        )
        for table in front, rear:
            table[:, TIME] += start / rate

        def refine(rows: Sequence[int]) -> Timing:
            chosen = np.full((4, 7), np.nan)
            for role, row in enumerate(rows):
                if row >= 0:
                    chosen[role] = (front, rear)[CHANNELS[role]][row]
            stray, variance = chosen[:, impulses.STRAY], chosen[:, ERROR] ** 2
            own = np.argsort(stray)[:2]  # the anchor, and the arrival that is most like it
            share = stray[own[1]] / 2
            variance -= share
            variance[own[0]] += 2 * share
            return Timing(
                chosen[:, TIME],
                np.sqrt(variance),
                _repeats(front, rear, chosen[0, TIME], chosen[2, TIME]),
            )

        return Survey((front, rear), refine)


def _repeats(front: Floats, rear: Floats, one: float, two: float) -> bool:
    """Whether the arrivals at times `one` and `two` have a later pulse, at about the same delay."""
    ones, twos = (
        [delay for delay in (table[:, TIME] - time).tolist() if 0.001 < delay < LATER_PULSES]
        for table, time in ((front, one), (rear, two))
    )
    return any(abs(first - second) < _SAME_DELAY for first in ones for second in twos)
