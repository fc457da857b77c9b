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

        known = abs(self._frequency_heard - frequency) * self._duration < 0.6
        belief = self._prior + (self._evidence if known else 0)
        evidence, offsets, weights = np.zeros_like(belief), [], []
        tried = belief > belief.max() - _RULED_OUT
        responses = self._responses[tried]
        for place, piece in enumerate(pieces):
            box = np.abs(self._seconds) < 0.55 * self._duration
            turn = int(np.abs(self._turns @ (piece * box)).argmax())
            spectrum = fft.fft(piece * self._turns[turn]).astype(np.complex64)
            middle = np.abs(self._seconds) < 0.4 * self._duration
            energy = np.zeros_like(belief)
            energy[tried] = power_of(fft.ifft(spectrum * responses)[:, middle]).max(axis=1)
            energy[~tried] = energy[tried].min()
            best = float(energy[(energy + belief).argmax()])
            if self._tidy(piece, best) and (best > 16 or not place):
                evidence += (energy - best) * min(1, _SURE / max(best, 1))
                offsets.append(_OFFSETS[turn] / self._duration)
                weights.append(best + 1e-9)
        index = int((belief + evidence).argmax())
        shape = Shape(0.0, self._durations[index], self._tapers[index])
        if offsets:
            shape = shape._replace(offset=float(np.average(offsets, weights=weights)))
        else:
            tapers = (shape.taper,) if known and self._evidence.any() else (0.0, 0.35, 1.0)
            near = [self._frequency_heard - frequency] if known else _OFFSETS[::6] / shape.duration
            shape = self._overlapped(pieces, shape.duration, tapers, np.array(near))

        def learn() -> None:
            self._evidence = (0.9 * self._evidence if known else 0) + evidence
            self._frequency_heard = frequency + shape.offset

        return shape, learn

    def _tidy(self, piece: Baseband, explained: float) -> bool:
        near = piece[np.abs(self._seconds) < 1.1 * self._duration]
        left = power_of(near).sum() - explained - len(near)
        return bool(left < 2.5 * math.sqrt(len(near)) + _LEFT_OVER * explained)

    def _overlapped(
        self, pieces: Baseband, duration: float, tapers: tuple[float, ...], offsets: Floats
    ) -> Shape:
        """The shape that explains most of `pieces`, as two pulses in each if need be."""
        from scipy import fft

        def score(shape: Shape) -> tuple[float, Shape]:
            response, correlation = tones.response(self.size, self._rate, duration, shape.taper)
            turned = pieces * np.exp(-2j * np.pi * shape.offset * self._seconds)
            fits = [
                tones.decompose(output, correlation, 12.0, 2)
                for output in fft.ifft(fft.fft(turned) * response)
            ]
            total = sum(energy * (1 - 0.02 * len(at)) for at, _, energy in fits)
            return total, shape

        best = max(score(Shape(offset, duration, taper)) for taper in tapers for offset in offsets)
        for step in (0.07, 0.035, 0.015):
            centre = best[1]
            moves = (centre.offset + side * step / duration for side in (-1, 1))
            best = max(best, *(score(centre._replace(offset=offset)) for offset in moves))
        return best[1]
