"""Learn the frequency, length and taper of a pinger's pulse, which a scenario gives roughly."""

import math
from collections.abc import Callable

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.localize.picking import tones
from seaduct.localize.picking.bands import Baseband, power_of
from seaduct.localize.picking.tones import Shape

_TAPERS = 0.0, 0.1, 0.2, 0.35, 0.6, 1.0
_STRETCHES = 1.03 ** np.arange(-17, 18)
_OFFSETS = np.linspace(-0.6, 0.6, 49)  # cycles a pulse
_LEFT_OVER = 0.04  # of a tidy pulse's energy
_RULED_OUT = 40.0  # the evidence by which a shape may trail the best, and still be tried
_FAINT = 80.0  # a fainter sound isn't worth fitting as two pulses
_SURE = 300.0  # no pulse counts for more energy than this


class Shapes:
    """The evidence for each of a grid of pulses about `duration` seconds long, at `rate` Hz."""

    def __init__(self, rate: float, duration: float) -> None:
        from scipy import fft

        self._rate, self._duration = rate, duration
        self.size = 2 * fft.next_fast_len(math.ceil(2.2 * duration * rate))
        self._frequency = fft.fftfreq(self.size, 1 / rate)
        stretch, self._tapers = (grid.ravel() for grid in np.meshgrid(_STRETCHES, _TAPERS))
        self._durations = stretch * duration
        self._responses = tones.spectrum(
            self._frequency, self._durations[:, None], self._tapers[:, None]
        ).astype(np.float32)
        self._prior = -np.minimum(0.5 * (np.log(stretch) / 0.04) ** 2, 8) - 0.5 * (self._tapers > 0)
        self._evidence = np.zeros(len(stretch))
        self._frequency_heard = math.nan
        self._seconds = (np.arange(self.size) - self.size // 2) / rate
        self._turns = np.exp(-2j * np.pi * self._seconds * _OFFSETS[:, None] / duration)

    def fit(self, pieces: Baseband, frequency: float) -> tuple[Shape, Callable[[], None]]:
        """The shape of the pulses in the middle of `pieces`, and a function to call if they turn
        out to be the pinger's.

        The pieces have unit noise, and are already shifted down by `frequency`.
        """
        from scipy import fft

        known = abs(self._frequency_heard - frequency) * self._duration < 1.1
        belief = self._prior + (self._evidence if known else 0)
        usual = self._shape(belief)
        evidence, offsets, weights, loudest = np.zeros_like(belief), [], [], 0.0
        tried = belief > belief.max() - _RULED_OUT
        responses = self._responses[tried]
        box, middle = (np.abs(self._seconds) < part * self._duration for part in (0.55, 0.4))
        for place, piece in enumerate(pieces):
            turn = int(np.abs(np.einsum("ij,j", self._turns[:, box], piece[box])).argmax())
            offset = float(_OFFSETS[turn] / self._duration)
            spectrum = fft.fft(piece * self._turns[turn]).astype(np.complex64)
            energy = np.zeros_like(belief)
            energy[tried] = power_of(fft.ifft(spectrum * responses)[:, middle]).max(axis=1)
            energy[~tried] = energy[tried].min()
            best = float(energy[(energy + belief).argmax()])
            loudest = max(loudest, best)
            if (best < 16 and place) or not self._tidy(piece, best):
                continue
            if best > energy[belief.argmax()] + 8:  # another shape, unless it is two of the usual
                guess = self._frequency_heard - frequency if known else offset
                if self._explained(piece[None], usual._replace(offset=guess), 0.0) > best + 4:
                    continue
            evidence += (energy - best) * min(1, _SURE / max(best, 1))
            offsets.append(offset)
            weights.append(best + 1e-9)
        if offsets:
            mean = float(np.average(offsets, weights=weights))
            shape = self._shape(belief + evidence)._replace(offset=mean)
        elif loudest < _FAINT:
            shape = usual
        else:
            shape = self._overlapped(pieces, usual, self._frequency_heard - frequency, tried.all())
            evidence += 12 * ((self._durations == shape.duration) & (self._tapers == shape.taper))

        def learn() -> None:
            self._evidence = (0.9 * self._evidence if known else 0) + evidence
            self._frequency_heard = frequency + shape.offset

        return shape, learn

    def _shape(self, belief: Floats) -> Shape:
        best = belief.argmax()
        return Shape(0.0, float(self._durations[best]), float(self._tapers[best]))

    def _tidy(self, piece: Baseband, explained: float) -> bool:
        near = piece[np.abs(self._seconds) < 1.1 * self._duration]
        left = power_of(near).sum() - explained - len(near)
        return bool(left < 2.5 * math.sqrt(len(near)) + _LEFT_OVER * explained)

    def _explained(self, pieces: Baseband, shape: Shape, cost: float = 0.02) -> float:
        """The energy of up to two pulses in each piece, less the share `cost` for each pulse."""
        from scipy import fft

        response, correlation = tones.response(self.size, self._rate, shape.duration, shape.taper)
        turned = pieces * np.exp(-2j * np.pi * shape.offset * self._seconds)
        outputs = fft.ifft(fft.fft(turned) * response)
        fits = (tones.decompose(output, correlation, 12.0, 2) for output in outputs)
        return sum(energy * (1 - cost * len(places)) for places, _, energy in fits)

    def _overlapped(self, pieces: Baseband, usual: Shape, offset: float, unsure: bool) -> Shape:
        """The shape that explains most of `pieces`. While `unsure`, it tries tapers and pitches
        afresh, and otherwise it starts from `usual` at `offset`."""
        starts = [usual._replace(offset=offset)]
        if unsure or math.isnan(offset):
            offsets = np.linspace(-1, 1, 11) / self._duration
            tapers = _TAPERS[0], _TAPERS[3], _TAPERS[-1]
            starts = [Shape(at, usual.duration, taper) for taper in tapers for at in offsets]
        best = max((self._explained(pieces, shape), shape) for shape in starts)
        for step in (0.08, 0.04, 0.015):
            centre = best[1]
            for side in (-1, 1):
                shape = centre._replace(offset=centre.offset + side * step / self._duration)
                best = max(best, (self._explained(pieces, shape), shape))
        return best[1]
