"""Cut audio into frames on a fixed grid, follow its noise, and keep bands of it at baseband."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Singles

Baseband = NDArray[np.complex64]

MEMORY = 32.0
"""Seconds of audio that are kept, so that a pulse can be picked again in hindsight."""
PIECES = 16
"""A frame is this many pieces long. One at each end only lets the filters settle."""
_KEPT = PIECES - 2
_STEP = 2 * _KEPT  # frames go in twos, since the FFT is twice as fast on four rows as on two
_WHITENING = 1e-4  # no frequency's noise is raised by more than this
_LARGEST = 1e12  # a sample beyond this, or NaN, is damage


def power_of(samples: NDArray[np.complexfloating]) -> NDArray[np.floating]:
    """|x|²."""
    return np.asarray(np.square(np.abs(samples)))


class Frames:
    """Overlapping frames of about 0.08 s, whose edges don't depend on how the audio arrives.

    `noise` is each channel's power in bins `PIECES` times as wide as a frame's, scaled so that
    white noise of unit variance gives 1: the median over two frames' pieces, averaged over 3 s.
    """

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.size: int = 2 ** round(math.log2(0.08 * rate))
        self.piece = self.size // PIECES
        self.hop = _STEP * self.piece
        self.noise = np.ones((2, self.piece // 2 + 1))
        window = np.hanning(self.piece + 1)[:-1]
        self._window = (window / np.linalg.norm(window)).astype(np.float32)
        self._frame = np.zeros((2, self.hop + 2 * self.piece), np.float32)
        self._filled = self.piece
        self._count = 0
        self.estimates = 0
        self.length = 0

    def feed(self, front: Singles, rear: Singles) -> Iterator[Baseband]:
        """The spectra (channel, frame, bin) of each two frames that these samples complete."""
        at = 0
        while at < len(front):
            count = min(len(front) - at, self._frame.shape[1] - self._filled)
            self._frame[0, self._filled : self._filled + count] = front[at : at + count]
            self._frame[1, self._filled : self._filled + count] = rear[at : at + count]
            at += count
            self.length += count
            self._filled += count
            if self._filled == self._frame.shape[1]:
                yield self._spectrum()

    def flush(self) -> Iterator[Baseband]:
        """The spectra of the last frames, filled up with silence."""
        while self._filled > self.piece:
            self._frame[:, self._filled :] = 0
            yield self._spectrum()

    def _spectrum(self) -> Baseband:
        from scipy import fft

        if not (self._frame.max() < _LARGEST and self._frame.min() > -_LARGEST):
            self._frame[~(np.abs(self._frame) < _LARGEST)] = 0
        if self._count < 8 or self._count % 4 == 0:
            self._follow_noise()
        self._count += 1
        spectrum = fft.rfft(
            np.stack([self._frame[:, : self.size], self._frame[:, -self.size :]], 1)
        )
        self._frame[:, : -self.hop] = self._frame[:, self.hop :]
        self._filled -= self.hop
        return np.asarray(spectrum, np.complex64)

    def _follow_noise(self) -> None:
        from scipy import fft

        count = self._filled // self.piece
        if count < 8:
            return
        pieces = self._frame.reshape(2, -1, self.piece)[:, 1:count] * self._window
        power = np.sort(power_of(fft.rfft(pieces)).transpose(0, 2, 1).copy())
        loudest = power[:, :, -1].max(axis=1, keepdims=True)
        if not loudest.any():
            return
        median = power[:, :, (count - 1) // 2] / math.log(2)
        median = np.maximum(median, 1e-11 * loudest.astype(float) + 1e-30)
        self.estimates += 1
        self.noise *= (median / self.noise) ** max(1 / self.estimates, 0.2)


class Band:
    """The last `MEMORY` seconds of the band from `low` to `high` Hz, as complex samples.

    Sample n is at n / `rate` seconds, and zero frequency stands for `centre`. The gain makes the
    noise's spectral density 1. With `whiten` it does so at each frequency. Without, the gain is
    level, so that a pulse keeps its edges, but for a cut where the noise is over twice as strong
    as at the centre. `colour` is the density that is left, by channel, in the order of an FFT.
    """

    def __init__(
        self, frames: Frames, low: float, high: float, whiten: bool, least_rate: float
    ) -> None:
        from scipy import fft

        self._frames, self._whiten = frames, whiten
        step = frames.rate / frames.size
        width = max(1.1 * (high - low), high - low + PIECES * step, least_rate)
        self._size = PIECES * fft.next_fast_len(math.ceil(width / step / PIECES), real=True)
        middle = PIECES * round((low + high) / 2 / step / PIECES)  # keeps the phase across frames
        self.rate, self.centre = self._size * step, middle * step
        self._bins = middle + np.rint(fft.fftfreq(self._size) * self._size).astype(int)
        inside = np.minimum(self._bins * step - low, high - self._bins * step)
        self._taper = np.sin(np.pi / 2 * (inside / (0.04 * (high - low))).clip(0, 1)) ** 2
        self._edges = int(self._bins[inside > 0].min()), middle, int(self._bins[inside > 0].max())
        near = np.abs(self._bins - middle) <= (self._size if whiten else 3 * PIECES)
        self._coarse = np.unique(self._bins[near & (inside > 0)] // PIECES)
        self._gain, self._estimates = self._taper.astype(np.complex64), 0
        self.colour = np.ones((2, self._size // PIECES))
        self._hop = self._size // PIECES * _STEP
        length = self._hop * math.ceil(MEMORY * self.rate / self._hop)
        self._ring = np.zeros((2, length), np.complex64)
        self.end = 0

    def extend(self, spectrum: Baseband) -> None:
        """Add two frames."""
        from scipy import fft

        if self._estimates != self._frames.estimates:
            self._estimates, self._gain = self._frames.estimates, self._new_gain()
        shifted, (low, middle, high) = np.zeros((2, 2, self._size), np.complex64), self._edges
        shifted[..., : high - middle] = spectrum[..., middle:high]
        shifted[..., low - middle :] = spectrum[..., low:middle]
        shifted *= self._gain
        samples = fft.ifft(shifted, overwrite_x=True)
        skip, at = self._size // PIECES, self.end % self._ring.shape[1]
        self._ring[:, at : at + self._hop] = samples[..., skip:-skip].reshape(2, -1)
        self.end += self._hop

    def _new_gain(self) -> Baseband:
        noise = self._frames.noise
        usual = np.sort(noise[:, self._coarse])[:, self._coarse.size // 2, None]
        noise = np.maximum(noise / 2, usual)
        if self._whiten:
            loudest = self._frames.noise[:, self._coarse].max(axis=1, keepdims=True)
            noise = np.maximum(self._frames.noise, _WHITENING * loudest)
        coarse = (self._bins[::PIECES] // PIECES).clip(0, noise.shape[1] - 1)
        self.colour = (self._frames.noise / noise)[:, coarse] * self._taper[::PIECES] ** 2
        gain = np.sqrt(self._size / self._frames.size / noise).astype(np.float32)
        between = np.arange(PIECES, dtype=np.float32) / PIECES
        fine = (gain[:, :-1, None] + np.diff(gain)[:, :, None] * between).reshape(2, -1)
        return np.asarray(
            fine.take(self._bins, axis=1, mode="clip")[:, None] * self._taper, np.complex64
        )

    def cut(self, start: int, count: int) -> Baseband:
        """`count` samples of both channels from `start`, with zeros for those that aren't kept."""
        out = np.zeros((2, count), np.complex64)
        length = self._ring.shape[1]
        at, stop = max(start, self.end - length, 0), min(start + count, self.end)
        while at < stop:
            offset = at % length
            size = min(stop - at, length - offset)
            out[:, at - start : at - start + size] = self._ring[:, offset : offset + size]
            at += size
        return out

    def heard(self, start: int, count: int) -> tuple[int, int]:
        """Where the audio begins and ends in a cut."""
        end = min(self.end, int(self._frames.length * self.rate / self._frames.rate))
        first = min(max(-start, 0), count - 1)
        return first, max(min(end - start, count), first + 1)
