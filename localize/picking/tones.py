"""A pinger's pulse: a tone under a Tukey window, and sums of such pulses fitted to audio.

Everything works on a matched filter's output y, scaled so that noise has unit power, and on the
pulse's autocorrelation R. One pulse at t explains the energy |y(t)|², and two explain
(|y₁|² + |y₂|² − 2 R Re y₁ y₂*) / (1 − R²).
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.jit import hot, kernel
from seaduct.localize.picking.arrivals import noise_level, peaks, powers
from seaduct.localize.picking.bands import Baseband

CELLS = 16
"""A pulse is summed in this many parts."""
_SPLIT = 9.0, 0.04  # a pulse that overlaps another must explain this much, plus this share of it
_SPAN = 1 / 400  # the faintest pulse's energy, over the strongest's
_CLOSEST = 0.2  # of the duration, between two pulses


class Shape(NamedTuple):
    """Hertz from the band's centre, seconds, and the share of the pulse that is tapered."""

    offset: float
    duration: float
    taper: float


def spectrum(frequency: Floats, duration: Floats | float, taper: Floats | float) -> Floats:
    """The window's transform, scaled to a mean square of 1 along the last axis.

    A Tukey window is a box of length T − w convolved with half a cosine of length w = taper T / 2.
    """
    edge = taper * duration / 2
    rounding = np.sinc(frequency * edge - 0.5) + np.sinc(frequency * edge + 0.5)
    values = np.sinc(frequency * (duration - edge)) * rounding
    return np.asarray(values / np.sqrt(np.mean(values**2, axis=-1, keepdims=True)))


@lru_cache(maxsize=32)
def response(size: int, rate: float, duration: float, taper: float) -> tuple[Floats, Floats]:
    """A pulse's `spectrum` over `size` samples, and its autocorrelation from lag 0 to its end."""
    values = spectrum(np.fft.fftfreq(size, 1 / rate).astype(float), duration, taper)
    return values, np.fft.ifft(values**2).real[: math.ceil(duration * rate) + 1].copy()


@kernel
def summed(audio: Baseband, cell: int) -> Baseband:
    """Sums of `cell` samples."""
    cells = np.zeros(len(audio) // cell, np.complex64)
    for at in range(len(cells)):
        for sample in range(cell):
            cells[at] += audio[at * cell + sample]
    return cells


@kernel
def steady(cells: Baseband, turn: complex, energy: float) -> bool:
    """Whether `CELLS` cells add up as a tone does, whose phase moves by `turn` in each.

    The best quarter of the cells gives 25% of a tone's sum, 47% of a Hann pulse's, and nearly all
    of a click's or two. Noise adds to that share as `energy` falls.
    """
    parts, total = np.empty(CELLS), 0j
    for at in range(CELLS):
        total = total * turn + cells[at]
    phase = total.conjugate()
    for at in range(CELLS - 1, -1, -1):
        parts[at] = (cells[at] * phase).real
        phase *= turn
    share = 0.0
    for part in parts:
        above = 0
        for other in parts:
            above += int(other > part)
        if above < CELLS // 4:
            share += part
    return share < (0.56 + 0.6 / math.sqrt(energy)) * abs(total) ** 2


@kernel
def loudest(
    audio: Baseband, cell: int, first: int, last: int, turns: Complexes, threshold: float
) -> list[tuple[int, float, int]]:
    """The first cell, the power over the noise, and the best of `turns`, of each steady tone.

    The audio runs from cell `first` to `last`. Each filter is a sliding sum of cells of
    `cell` samples. A tone holds at least a third of the energy that stands out around it, and
    has no spike as a click has.
    """
    cells = summed(audio, cell)
    power = powers(cells)
    noise = CELLS * noise_level(power, first, last)
    count = len(turns)
    state = np.zeros((7, count))
    real, imaginary, cosine, sine = state[0], state[1], state[2], state[3]
    old_cosine, old_sine, output = state[4], state[5], state[6]
    for k in range(count):
        whole = 1 + 0j
        for _ in range(CELLS):
            whole *= turns[k]
        cosine[k], sine[k] = turns[k].real, turns[k].imag
        old_cosine[k], old_sine[k] = whole.real, whole.imag
    best, which = np.zeros(len(cells), np.float32), np.zeros(len(cells), np.int64)
    for at in range(len(cells)):
        new, old = cells[at], cells[at - CELLS] * (at >= CELLS)
        over = 0
        for k in range(count):
            a, b = real[k], imaginary[k]
            real[k] = a * cosine[k] - b * sine[k] + new.real
            real[k] -= old.real * old_cosine[k] - old.imag * old_sine[k]
            imaginary[k] = a * sine[k] + b * cosine[k] + new.imag
            imaginary[k] -= old.real * old_sine[k] + old.imag * old_cosine[k]
            output[k] = real[k] ** 2 + imaginary[k] ** 2
            over += output[k] > threshold * noise
        if over and at >= CELLS - 1:
            for k in range(count):
                if output[k] > best[at + 1 - CELLS]:
                    best[at + 1 - CELLS], which[at + 1 - CELLS] = output[k], k
    found = []
    for at in peaks(best, threshold * noise, CELLS // 2):
        near = noise_level(power, max(at - 4 * CELLS, first), min(at + 5 * CELLS, last))
        energy = best[at] / max(noise, CELLS * near / 2)
        wide = powers(audio[max(at - 4 * CELLS, first) * cell : min(at + 5 * CELLS, last) * cell])
        hiss, spike = noise_level(wide, 0, len(wide)), 0.0
        extra = -(cell * CELLS + 2.5 * math.sqrt(cell * CELLS)) * hiss
        for sample in audio[at * cell : (at + CELLS) * cell]:
            extra += sample.real**2 + sample.imag**2
            spike = max(spike, abs(sample))
        level = spike < 2.8 * math.sqrt(best[at]) / (cell * CELLS) + 3.2 * math.sqrt(hiss)
        pure = level and 3 * best[at] > extra * cell * CELLS
        if pure and energy > threshold and steady(cells[at : at + CELLS], turns[which[at]], energy):
            found.append((at, float(energy), which[at]))
    return found


@kernel
def shifted(audio: Baseband, cycles: float, scale: float) -> Baseband:
    """The audio times `scale`, moved down in frequency by `cycles` a sample."""
    out, phase = np.empty_like(audio), complex(scale)
    turn = complex(math.cos(2 * math.pi * cycles), -math.sin(2 * math.pi * cycles))
    for at in range(len(audio)):
        out[at] = audio[at] * phase
        phase *= turn
    return out


@hot
def _add(
    output: Complexes, power: Floats, correlation: Floats, at: int, amplitude: complex
) -> None:
    length = len(correlation)
    for sample in range(max(at - length + 1, 0), min(at + length, len(output))):
        output[sample] += amplitude * correlation[abs(sample - at)]
        power[sample] = output[sample].real ** 2 + output[sample].imag ** 2


@hot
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
) -> tuple[float, float, Complexes]:
    """The mean and deviation (samples) of a pulse's place within `half` of `around`, and the
    amplitudes of it and the pulses at `others`. `correlation` is periodic, as long as `output`.

    With the amplitudes unknown, the likelihood is exp of the energy explained.
    """
    places = np.arange(around - half, around + half + 1)
    values, free = output[places], np.ones(len(places))
    if others.size:
        shared = correlation[places[:, None] - others]
        inverse = np.linalg.inv(correlation[others[:, None] - others] + 1e-6 * np.eye(len(others)))
        values = values - shared @ (inverse @ output[others])
        free = np.maximum(1 - ((shared @ inverse) * shared).sum(axis=1), 0.02)
    energy = np.abs(values) ** 2 / free
    top = int(energy.argmax())
    drop = energy[top] - energy[max(top - 1, 0) : top + 2].min()
    weight = np.exp((energy - energy[top]) / max(drop, 1.0))  # no sharper than the grid can show
    weight /= weight.sum()
    mean = float(weight @ places)
    deviation = np.sqrt(weight @ (places - mean) ** 2 / max(drop, 1.0))
    sizes = values[[top]] / free[top]
    if others.size:
        sizes = np.append(sizes, inverse @ (output[others] - shared[top] * sizes))
    return mean, float(deviation), sizes
