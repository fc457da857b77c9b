"""A pinger's pulse: a tone under a Tukey window, and sums of such pulses fitted to audio.

Everything works on a matched filter's output y, scaled so that noise has unit power, and on the
pulse's autocorrelation R. One pulse at t explains the energy |y(t)|², and two explain
(|y₁|² + |y₂|² − 2 R Re y₁ y₂*) / (1 − R²).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import kernel

Complexes = NDArray[np.complex128]

_SPLIT = 9.0, 0.04  # a pulse that overlaps another must explain this much, plus this share of it
_SPAN = 1 / 400  # the faintest pulse's energy, over the strongest's
_CLOSEST = 0.2  # of the duration, between two pulses


class Shape(NamedTuple):
    """Hertz from the band's centre, seconds, and the share of the pulse that is tapered."""

    offset: float
    duration: float
    taper: float


def spectrum(frequency: Floats, duration: ArrayLike, taper: ArrayLike) -> Floats:
    """The window's transform, scaled to a mean square of 1 along the last axis.

    A Tukey window is a box of length T − w convolved with half a cosine of length w = taper T / 2.
    """
    edge = np.multiply(taper, duration) / 2
    rounding = np.sinc(frequency * edge - 0.5) + np.sinc(frequency * edge + 0.5)
    values = np.sinc(frequency * (duration - edge)) * rounding
    return np.asarray(values / np.sqrt(np.mean(values**2, axis=-1, keepdims=True)))


@kernel
def _add(
    output: Complexes, power: Floats, correlation: Floats, at: int, amplitude: complex
) -> None:
    length = len(correlation)
    for sample in range(max(at - length + 1, 0), min(at + length, len(output))):
        output[sample] += amplitude * correlation[abs(sample - at)]
        power[sample] = output[sample].real ** 2 + output[sample].imag ** 2


@kernel
def _best_pair(
    output: Complexes, power: Floats, correlation: Floats, low: int, high: int
) -> tuple[float, int, int]:
    best, first, second = -1.0, low, low
    for gap in range(int(_CLOSEST * len(correlation)) + 1, high - low):
        shared = correlation[gap] if gap < len(correlation) else 0.0
        scale = 1 / (1 - shared**2)
        for at in range(low, high - gap):
            a, b = output[at], output[at + gap]
            cross = a.real * b.real + a.imag * b.imag
            energy = (power[at] + power[at + gap] - 2 * shared * cross) * scale
            if energy > best:
                best, first, second = energy, at, at + gap
    return best, first, second


@kernel
def decompose(
    output: Complexes, correlation: Floats, faintest: float, most: int
) -> tuple[NDArray[np.int64], Complexes, float]:
    """The samples and amplitudes of up to `most` pulses in `output`, and the energy they explain.

    It takes the highest peak, as one pulse or as the two that fit best near it, subtracts that,
    and goes on while peaks reach `faintest`. `output` is spent.
    """
    length = len(correlation)
    places, amplitudes = np.empty(most + 1, np.int64), np.empty(most + 1, np.complex128)
    power = np.empty(len(output))
    for at in range(len(output)):
        power[at] = output[at].real ** 2 + output[at].imag ** 2
    count, explained = 0, 0.0
    for _ in range(3 * most):
        top = 0
        for at in range(len(output)):
            if power[at] > power[top]:
                top = at
        single = power[top]
        if count >= most or single < faintest:
            break
        faintest = max(faintest, _SPAN * single)
        leftover = False
        for other in range(count):
            if abs(places[other] - top) < length:
                needed = _SPLIT[0] + _SPLIT[1] * abs(amplitudes[other]) ** 2
                leftover |= single < needed or abs(places[other] - top) < _CLOSEST * length
        if leftover:
            for at in range(max(top - length // 2, 0), min(top + length // 2, len(output))):
                power[at] = 0
            continue
        both, first, second = 0.0, top, top
        if single > 2 * _SPLIT[0]:
            low, high = max(top - length - length // 4, 0), top + length + length // 4
            both, first, second = _best_pair(
                output, power, correlation, low, min(high, len(output))
            )
        if second - first < length and both - single > _SPLIT[0] + _SPLIT[1] * single:
            shared = correlation[second - first]
            a, b = output[first], output[second]
            places[count], places[count + 1] = first, second
            amplitudes[count] = (a - shared * b) / (1 - shared**2)
            amplitudes[count + 1] = (b - shared * a) / (1 - shared**2)
            added, explained = 2, explained + both
        else:
            places[count], amplitudes[count] = top, output[top]
            added, explained = 1, explained + single
        for new in range(count, count + added):
            _add(output, power, correlation, places[new], -amplitudes[new])
        count += added
    return places[:count], amplitudes[:count], explained


def posterior(
    output: Complexes, correlation: Floats, around: int, half: int, others: NDArray[np.int64]
) -> tuple[float, float, float]:
    """The mean and deviation (samples) of a pulse's place within `half` of `around`, and the energy
    that it and the pulses at `others` explain. `correlation` is periodic, as long as `output`.

    With the amplitudes unknown, the likelihood is exp of the energy explained.
    """
    places = np.arange(around - half, around + half + 1)
    values, free, theirs = output[places], np.ones(len(places)), 0.0
    if others.size:
        shared = correlation[places[:, None] - others]
        inverse = np.linalg.inv(correlation[others[:, None] - others] + 1e-6 * np.eye(len(others)))
        values = values - shared @ (inverse @ output[others])
        free = np.maximum(1 - ((shared @ inverse) * shared).sum(axis=1), 0.02)
        theirs = float(np.vdot(output[others], inverse @ output[others]).real)
    energy = np.abs(values) ** 2 / free
    top = int(energy.argmax())
    drop = energy[top] - energy[max(top - 1, 0) : top + 2].min()
    weight = np.exp((energy - energy[top]) / max(drop, 1.0))  # no sharper than the grid can show
    weight /= weight.sum()
    mean = float(weight @ places)
    deviation = np.sqrt(weight @ (places - mean) ** 2 / max(drop, 1.0))
    return mean, float(deviation), float(energy[top]) + theirs
