"""Tilt and range from the beam-time migration of a vertical array's multipath.

In a level waveguide the path that arrives at the angle θ has come a length r / cos(θ − θc), where
θc is the array's tilt. So arrivals lie on the curve

    t = t₀ + r / (c cos(θ − θc)),

whose array invariant, χ = d cos(θ − θc) / dt, is −c / r at the horizontal. The source is unknown,
so delays are taken against a strong beam. Frequencies Δf apart give them only modulo 1 / Δf, so a
search over tilt and range unwraps them, and least squares then fit the curve.

Near the array few paths arrive, and a far curve at a wrong tilt can pass through them. But their
wavefronts are curved, so such a sample's beams are focused, which also tells how near it is.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Singles, number, vector
from seaduct.learn.examples import Spectra
from seaduct.learn.invariant_curve import fit_curves

SPEED = 1500.0
MAX_TILT = 10.0
"""The search covers tilts to this many degrees either way, and these ranges (m)."""
RANGES = 300.0, 20_000.0
MAX_STEERING = 20_000_000
"""The most frequencies × elements × beams."""

_LEAST_FREQUENCIES, _LEAST_ELEMENTS = 16, 6
_WIDEST_SINE = 0.56
_REFRACTED = 0.135  # the sine below which paths may be ducted, and so off the curve
_REFERENCES = 2
_TILT_STEP, _RANGE_STEP = 0.25, 0.02
_FEW_PATHS = 5
_LENS_STEP, _MOST_LENSES = 0.75, 16  # radians at the array's ends, at the mean frequency
_BLURRING = 1.0  # radians there; a smaller bend leaves the beams sharp enough
_AT_ONCE = 8  # samples, whose images then stay in the processor's cache


class Fit(NamedTuple):
    """For each sample: tilt (°), range (m), the log of the fit's odds, and the sound's middle (°).

    The odds are against chance, or against the best curve at another tilt if that is likelier.
    Sound fans out about equally above and below the horizontal, so its `middle` is near the tilt.
    """

    tilt: Floats
    range: Floats
    evidence: Floats
    middle: Floats
    paths: Floats  # strong arrivals on the curve, at angles that the array tells apart
    nearer: Floats  # with few paths: how far the wavefronts bend (radians) past what range implies


def correct_tilt(
    pressure: ArrayLike,
    frequency: ArrayLike,
    depth: ArrayLike,
    tilt: ArrayLike,
    speed: float = SPEED,
) -> Spectra:
    """The spectra of a tilted array, advanced by d sin(tilt) / c as if it were upright.

    `pressure` is (sample, snapshot, frequency, element), and `tilt` has degrees for each sample;
    NaN leaves one as it is. The height d is taken above the deepest element, since the rest of the
    way to the anchor delays all elements alike.
    """
    depth = vector("depth", depth)
    turn = 2 * np.pi / speed * np.outer(vector("frequency", frequency), depth.max() - depth)
    sine = np.sin(np.radians(np.nan_to_num(np.asarray(tilt, np.float32)))).reshape(-1, 1, 1, 1)
    phase = sine * turn.astype(np.float32)
    advance = np.empty(phase.shape, np.complex64)
    advance.real, advance.imag = np.cos(phase), np.sin(phase)
    return np.asarray(pressure, np.complex64) * advance


class ArrayInvariant:
    """The beams and delays of one array and band. `speed` is that of sound at the array (m/s)."""

    def __init__(self, frequency: ArrayLike, depth: ArrayLike, speed: float = SPEED) -> None:
        frequency, depth = vector("frequency", frequency, 0), vector("depth", depth, 0)
        self.speed = number("speed", speed, 1300, 1700, "m/s")
        if frequency.size < _LEAST_FREQUENCIES or np.unique(depth).size < _LEAST_ELEMENTS:
            raise InputError(
                f"the array invariant needs at least {_LEAST_FREQUENCIES} frequencies and "
                f"{_LEAST_ELEMENTS} element depths, and there are {frequency.size} and "
                f"{np.unique(depth).size}"
            )
        gaps = np.diff(np.sort(frequency))
        places = (frequency - frequency.min()) / max(gaps.min(), 1e-9)
        if (
            not gaps.min()
            or np.abs(places - places.round()).max() > 0.1
            or places.max() > 4 * places.size
        ):
            raise InputError("the array invariant needs evenly spaced frequencies, with few gaps")
        self._bins = places.round().astype(int)
        self.period = self._bins.max() / np.ptp(frequency)
        """Delays are known only modulo this many seconds."""
        self._delays = 2 ** math.ceil(math.log2(2.5 * self._bins.max()))
        self._width = self.speed / (frequency.mean() * np.ptp(depth))
        half = math.ceil(3 * _WIDEST_SINE * frequency.max() * np.ptp(depth) / self.speed)
        if (size := 2 * half * frequency.size * depth.size) > MAX_STEERING:
            raise InputError(
                f"the array invariant needs {size:,} steering values for this array and band, and "
                f"the limit is {MAX_STEERING:,}"
            )
        self.sines = np.linspace(-_WIDEST_SINE, _WIDEST_SINE, 2 * half + 1)
        """The sine of each beam's angle, positive for sound from below."""
        along = (depth - (depth.min() + depth.max()) / 2)[:, None]
        phase = -2j * np.pi / self.speed * frequency[:, None, None] * along * self.sines
        self._steering = np.exp(phase).astype(np.complex64)
        self._bend = np.pi * np.ptp(depth) / (4 * self._width)  # radians at the ends, times range
        self._lens = np.outer(frequency / frequency.mean(), (2 * along / np.ptp(depth)) ** 2)
        self._bends = np.arange(-1, self._bend / RANGES[0] / _LENS_STEP + 1.5)[:_MOST_LENSES]
        self._bends *= _LENS_STEP
        self._window = (np.sin(np.pi * (self._bins + 1) / (self._bins.max() + 2)) ** 0.5).astype(
            np.float32
        )
        self._tilts = np.radians(np.arange(-MAX_TILT, MAX_TILT + 1e-9, _TILT_STEP))
        span = math.log(RANGES[1] / RANGES[0])
        self._times = RANGES[0] * np.exp(np.arange(0, span, _RANGE_STEP)) / self.speed

    def images(self, pressure: ArrayLike) -> tuple[Singles, Floats, Floats]:
        """Power by (sample, reference, beam, delay), with the delays spread over one `period`.

        Each image is deconvolved by the phase of a reference beam, so it peaks there at no delay.
        The references are the strongest beam, and the strongest that is well away from it. Also
        gives the trust in each (sample, beam), which fades within 8° of the middle of the sound,
        and the sine of that middle, taken above the floor of noise and side lobes.
        """
        from scipy import fft

        beams, strength = self._beams(_levelled(pressure))
        samples = len(beams)
        middle = self._centre(strength - strength.min(axis=1, keepdims=True))
        away = np.abs(self.sines - self._centre(strength)[:, None])
        trust = np.minimum(away / _REFRACTED, 1) ** 6
        strength *= trust
        padded = np.zeros((samples, _REFERENCES, self.sines.size, self._delays), np.complex64)
        for turn in range(_REFERENCES):
            chosen = strength.argmax(axis=1)
            strength[np.abs(self.sines - self.sines[chosen, None]) < 3 * self._width] = 0
            reference = beams[np.arange(samples), :, chosen][:, :, None].conj()
            size = np.sqrt((np.abs(reference) ** 2).sum(axis=1, keepdims=True)) + 1e-9
            padded[:, turn][..., self._bins] = (beams * (reference * (self._window / size))).sum(1)
        return np.asarray(np.abs(fft.ifft(padded, overwrite_x=True)) ** 2), trust, middle

    def _beams(self, spectra: Spectra) -> tuple[Spectra, Floats]:
        """The beams (sample, snapshot, beam, frequency), and their power (sample, beam)."""
        samples, snapshots, frequencies, elements = spectra.shape
        rows = spectra.reshape(-1, frequencies, elements).transpose(1, 0, 2)
        beams = (rows @ self._steering).reshape(frequencies, samples, snapshots, -1)
        beams = np.ascontiguousarray(beams.transpose(1, 2, 3, 0))
        parts = beams.view(np.float32)
        return beams, np.vecdot(parts, parts).sum(axis=1, dtype=float)

    def _focused(self, spectra: Spectra, bend: ArrayLike) -> Spectra:
        """The spectra less a wavefront that lags by `bend` radians at the array's ends."""
        lens = np.exp(1j * np.reshape(bend, (-1, 1, 1, 1)) * self._lens)
        return np.asarray(spectra * lens.astype(np.complex64))

    def _sharpness(self, spectra: Spectra, bends: Floats) -> Floats:
        """The sum of the beams' squared powers, as (bend, sample)."""
        powers = (self._beams(self._focused(spectra, bend))[1] for bend in bends)
        return np.array([np.vecdot(power, power) for power in powers], float)

    def _sharpest(self, spectra: Spectra) -> Floats:
        """The bend that makes each sample's beams sharpest."""
        sharpness = self._sharpness(spectra, self._bends)
        best = sharpness[1:-1].argmax(axis=0) + 1
        before, at, after = (sharpness[best + k, np.arange(best.size)] for k in (-1, 0, 1))
        vertex = (before - after) / (2 * np.minimum(before - 2 * at + after, -1e-9))
        return np.asarray(self._bends[best] + _LENS_STEP * vertex.clip(-1, 1))

    def _centre(self, strength: Floats) -> Floats:
        """The mean sine of each sample's beams, weighted by the square of their strength."""
        return np.asarray((strength**2 @ self.sines) / ((strength**2).sum(axis=1) + 1e-9))

    def fit(self, pressure: ArrayLike) -> Fit:
        """Fit each sample of `pressure`, (sample, snapshot, frequency, element), on its own."""
        spectra = np.asarray(pressure)
        if spectra.ndim != 4 or spectra.shape[2:] != self._steering.shape[:2]:
            wanted = "(sample, snapshot, {}, {})".format(*self._steering.shape)
            raise InputError(f"pressure must have the shape {wanted}, not {spectra.shape}")
        found, bend = np.empty((len(spectra), 5)), np.zeros(len(spectra))
        for at in range(0, len(spectra), _AT_ONCE):
            part = slice(at, at + _AT_ONCE)
            levelled = _levelled(spectra[part])
            found[part] = self._curves(levelled)
            plane, nearest = self._sharpness(levelled, np.array([0, self._bends[-2]]))
            if (near := np.flatnonzero((found[part, 3] <= _FEW_PATHS) | (nearest > plane))).size:
                bend[at + near] = self._sharpest(levelled[near])
            if (bent := np.flatnonzero(bend[part] > _BLURRING)).size:
                found[at + bent] = self._curves(self._focused(levelled[bent], bend[at + bent]))
        found[~spectra.any(axis=(1, 2, 3))] = np.nan
        tilt, time, evidence, paths, middle = found.T
        distance, middle = time * self.speed, np.degrees(np.arcsin(middle))
        nearer = np.where(paths <= _FEW_PATHS, bend - self._bend / distance, 0)  # or it is a bow
        return Fit(np.degrees(tilt), distance, evidence, middle, paths, nearer)

    def _curves(self, spectra: Spectra) -> Floats:
        """A row for each sample: what `fit_curves` finds, and the sine of the sound's middle."""
        images, trust, middle = self.images(spectra)
        found = np.empty((len(spectra), 4))
        search = self.sines, self.period, self._width, self._tilts, self._times
        fit_curves(images, trust, *search, found)
        return np.column_stack([found, middle])


def _levelled(pressure: ArrayLike) -> Spectra:
    """The spectra with a power of 1 at each frequency."""
    spectra = np.asarray(pressure, np.complex64)
    level = np.abs(spectra).max(axis=(1, 3), keepdims=True)
    spectra = np.asarray(spectra / np.where(level > 0, level, 1), np.complex64)
    spectra /= np.sqrt((np.abs(spectra) ** 2).sum(axis=(1, 3), keepdims=True)) + 1e-9
    return spectra
