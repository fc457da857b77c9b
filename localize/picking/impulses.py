"""Kernels for clicks: the energy filters, and the correlation with one click's waveform."""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Singles
from seaduct.acoustics.jit import hot, kernel
from seaduct.localize.picking.arrivals import (
    CLUTTER,
    ERROR,
    LEVEL,
    MOST_CANDIDATES,
    PHASE,
    PHASE_VARIANCE,
    TIME,
    clutter,
    noise_level,
    peaks,
    powers,
)
from seaduct.localize.picking.bands import Baseband
from seaduct.localize.picking.likeness import WIDEST, blended, moments

STRAY = 6
"""A click's extra column: the variance (s²) that being unlike the anchor adds to its delay."""
_FAINTEST = 7.0  # a candidate's power over the noise
_SPAN = 1 / 400  # and over the anchor's
_LONGEST = 100  # samples of a click to each side of its peak
_BESIDE = 32  # samples to each side that a rough surface scatters into
_AROUND = 250  # samples to each side that show the noise near an arrival
_WIDE = 1500  # and that of the whole survey
_ORDER = 4  # lags of the filter that takes noise out of a template
_CLOSEST = 8  # samples between two arrivals that can be told apart
_STEP = 1 / 16
_GAPS = np.arange(-6, 7) - np.arange(-16, 17)[:, None] * _STEP
_SINC = np.sinc(_GAPS) * np.cos(np.pi * _GAPS / 16) ** 2


@kernel
def loudest(
    audio: Baseband,
    first: int,
    last: int,
    cell: int,
    short: int,
    long: int,
    limits: Floats,
    half: int,
) -> list[tuple[int, float]]:
    """The sample and strength of each peak of the mean power over `short` or `long` cells.

    A peak passes its limit, in units of the noise around it, and is the highest within `half`
    cells. The audio runs from `first` to `last`.
    """
    power = powers(audio)
    noise = noise_level(power, first, last)
    total = np.zeros(len(power) // cell + 1)
    for at in range(len(total) - 1):
        part = 0.0
        for sample in range(cell):
            part += power[at * cell + sample]
        total[at + 1] = total[at] + part / (cell * noise)

    def excess(at: int, background: float) -> float:
        sharp = (total[at + short - short // 2] - total[at - short // 2]) / (short * background)
        broad = (total[at + long - long // 2] - total[at - long // 2]) / (long * background)
        return float(max((sharp - 1) / (limits[0] - 1), (broad - 1) / (limits[1] - 1)))

    trace = np.zeros(len(total), np.float32)
    for at in range(long, len(total) - long):
        trace[at] = excess(at, 1.0)
    found = []
    for at in peaks(trace, 1.0, half):
        near = noise_level(power, max((at - half) * cell, first), min((at + half) * cell, last))
        if excess(at, max(near / noise / 1.15, 1.0)) > 1:
            top = at * cell
            for sample in range((at - long // 2) * cell, (at + long // 2) * cell):
                if power[sample] > power[top]:
                    top = sample
            found.append((top, float(trace[at])))
    return found


@kernel
def _template(audio: Baseband) -> tuple[Baseband, int]:
    """The click that peaks in the middle of `audio`, of unit energy, and the place of that peak.

    It runs for as long as its envelope stands out. It is filtered by its own smoothed
    spectrum, so that the noise which came with it does less harm.
    """
    middle = len(audio) // 2
    power = powers(audio[middle - _AROUND : middle + _AROUND])
    quiet = max(2.5 * noise_level(power, 0, len(power)), 0.01 * power[_AROUND])
    ends = np.full(2, 2)
    for side in range(2):
        while ends[side] < _LONGEST:
            ahead = 0.0
            for step in range(1, 7):
                ahead += power[_AROUND + (2 * side - 1) * (ends[side] + step)] / 6
            if ahead < quiet:
                break
            ends[side] += 1
    click = audio[middle - ends[0] : middle + ends[1] + 1]
    template = np.zeros(len(click) + 2 * _ORDER, np.complex64)
    scale = float(power[_AROUND]) ** 1.5 + 1e-30
    for lag in range(-_ORDER, _ORDER + 1):
        weight = 0j
        for at in range(max(lag, 0), len(click) + min(lag, 0)):
            weight += click[at] * click[at - lag].conjugate()
        for at in range(len(click)):
            template[at + _ORDER + lag] += (
                weight * (1 - abs(lag) / (_ORDER + 1)) * click[at] / scale
            )
    energy = 1e-300
    for value in template:
        energy += float(value.real) ** 2 + float(value.imag) ** 2
    for at in range(len(template)):
        template[at] *= 1 / math.sqrt(energy)
    return template, ends[0] + _ORDER


@kernel
def _correlate(audio: Baseband, template: Baseband, peak: int) -> Baseband:
    """y[n] = Σ audio[n + k − peak] template*[k]."""
    count = len(audio) - len(template)
    parts = np.zeros((4, len(audio)), np.float32)
    for at in range(len(audio)):
        parts[0, at], parts[1, at] = audio[at].real, audio[at].imag
    real, imaginary = parts[2], parts[3]
    for lag in range(len(template)):
        a, b, x, y = template[lag].real, template[lag].imag, parts[0, lag:], parts[1, lag:]
        for at in range(count):
            real[at] += a * x[at] + b * y[at]
            imaginary[at] += a * y[at] - b * x[at]
    output = np.zeros(len(audio), np.complex64)
    for at in range(count):
        output[at + peak] = complex(real[at], imaginary[at])
    return output


@hot
def _between(output: Baseband, at: int, step: int) -> complex:
    """The output at `at` + (`step` − 16) / 16 samples."""
    value = 0j
    for tap in range(13):
        value += _SINC[step, tap] * output[at + tap - 6]
    return value


@hot
def _summit(output: Baseband, at: int) -> tuple[float, complex, float, float]:
    """A peak's place between samples, its value, the mean frequency there (cycles a sample), and
    the RMS bandwidth β (radians a sample), from |y|² ≈ |y₀|² (1 − β² t²)."""
    top = 16
    for way in (1, -1):
        while 4 < top + way < 28 and abs(_between(output, at, top + way)) > abs(
            _between(output, at, top)
        ):
            top += way
    before, value, after = (
        _between(output, at, top - 4),
        _between(output, at, top),
        _between(output, at, top + 4),
    )
    left, right = math.log(abs(before / value) + 1e-9), math.log(abs(after / value) + 1e-9)
    bend = max(-left - right, 1e-6)
    shift = min(max((right - left) / (2 * bend), -0.5), 0.5) * 4 * _STEP
    turn = after * before.conjugate()
    pitch = math.atan2(turn.imag, turn.real) / (8 * _STEP)
    value *= complex(math.cos(pitch * shift), math.sin(pitch * shift))
    return at + (top - 16) * _STEP + shift, value, pitch / (2 * math.pi), math.sqrt(bend) * 4


@hot
def _scatter(power: Singles, at: int) -> tuple[float, float]:
    """The energy within `_BESIDE` samples of a peak, and its RMS distance from it."""
    total, moment = 1e-30, 0.0
    for step in range(-_BESIDE, _BESIDE + 1):
        total += power[at + step]
        moment += power[at + step] * step**2
    return total, math.sqrt(moment / total)


@kernel
def matches(
    audio: Baseband,
    first: int,
    last: int,
    channel: int,
    centre: float,
    rate: float,
) -> list[Floats]:
    """Both channels' candidates that are like the click in the middle of `channel`.

    Times count from the first sample, and zero frequency stands for `centre` cycles a sample. A
    time's error is 1 / (β √(2 E / N₀)). What a rough surface scatters out of a peak still counts
    as its energy, and blurs its time.
    """
    middle, wide = audio.shape[1] // 2, 2 * _BESIDE + 1
    template, peak = _template(audio[channel])
    tables = [np.empty((0, 7)), np.empty((0, 7))]
    floor = lobe = pitch = bandwidth = duration = lead = fit = slack = doubt = 0.0
    for own in (channel, 1 - channel):
        output = _correlate(audio[own], template, peak)
        power = powers(output)
        noise = noise_level(power, max(middle - _WIDE, first), min(middle + _WIDE, last))
        raw = powers(audio[own])
        hiss = noise_level(raw, max(middle - _WIDE, first), min(middle + _WIDE, last))
        if own == channel:
            place, value, pitch, bandwidth = _summit(output, middle)
            height = abs(value) ** 2 + 1e-30
            floor = max(_FAINTEST, _SPAN * height / noise)
            lobe = max((_scatter(power, middle)[0] - wide * noise) / height, 1.0)
            duration = len(template) / 6
            for _ in range(3):
                duration = min(moments(raw, hiss, place, duration)[1], WIDEST)
            lead, _, held, doubt = moments(raw, hiss, place, duration)
            lead -= place
            slack = (len(template) - _ORDER) * hiss / held  # the template's own noise
            fit = min(height / (held * (1 + slack)), 1.0)
        half = max(len(template) // 2, _CLOSEST)
        inner = power[_AROUND:-_AROUND]
        places = peaks(inner, floor * noise, half)
        least = floor * noise
        while len(places) > MOST_CANDIDATES:
            least *= 1.6
            places = peaks(inner, least, half)
        table = tables[own] = np.empty((len(places), 7))
        for row in range(len(places)):
            at = places[row] + _AROUND
            place, value, _, _ = _summit(output, at)
            energy = abs(value) ** 2 + 1e-30
            near = noise_level(power, max(at - _AROUND, first), min(at + _AROUND, last))
            near = max(near / 1.3, noise)
            total, spread = _scatter(power, at)
            whole = max((total - (wide + 2 * math.sqrt(wide * lobe)) * near) / lobe, energy)
            for other in places:
                if abs(other + _AROUND - at) <= _BESIDE and inner[other] > power[at]:
                    whole = energy
            stray = max(1 - 1.3 * energy / whole, 0.0) * spread
            stray += 0.3 * math.sqrt(max(1 - energy / whole, 0.0)) / bandwidth
            error = math.sqrt(noise / (2 * energy * bandwidth**2) + stray**2 + 0.03**2)
            mean, _, held, variance = moments(raw, hiss, place + lead, duration)
            left = held - energy * (1 + slack) / fit - hiss * math.sqrt(8 * duration)
            shift, unsure = blended(
                mean - lead - place, max(left / held, 0.0), duration, bandwidth, variance + doubt
            )
            unsure = max(unsure - stray**2, 0.0)
            table[row, TIME] = (place + shift) / rate
            table[row, ERROR] = math.sqrt(error**2 + unsure) / rate
            table[row, STRAY] = unsure / rate**2
            table[row, LEVEL] = 0.5 * math.log(whole / noise)
            table[row, CLUTTER] = clutter(energy / near, 0.56 * bandwidth * rate)
            table[row, PHASE] = math.atan2(value.imag, value.real) + 2 * math.pi * centre * place
            table[row, PHASE_VARIANCE] = (2 * math.pi * (centre + pitch)) ** 2 * (error**2 + unsure)
    return tables
