"""Kernels that fit t = t₀ + T sec(θ − θc) to the peaks of beam-by-delay images.

T is the travel time r / c. A row of peaks is an angle (radians), a delay (s) and a weight, and an
image's first peak is its reference. Errors of delay are kept as shares of T.
"""

import math

import numpy as np

from seaduct.acoustics.checks import Floats, Singles
from seaduct.acoustics.jit import hot, kernel

_PEAKS = 28
_ANGLE_ERROR = 0.08  # of a beam's width
# A path has this share of the best weight, is this many standard errors near the curve, and lies
# this many beams' widths from the next.
_STRONG, _NEAR, _APART = 0.35, 2.5, 1.5
_DELAY_ERROR = 1e-3  # a real ocean's departure from the curve
_ON_CURVE = 0.6  # the share of peaks that are arrivals, and not side lobes or noise
_RIVAL = math.radians(1.1)  # a tilt this far from the best one is another answer
_TILT_DAMPING, _TIME_DAMPING = 0.02**-2, 0.2**-2


@kernel
def fit_curves(
    images: Singles,
    trust: Floats,
    sines: Floats,
    period: float,
    beam_width: float,
    tilts: Floats,
    times: Floats,
    out: Floats,
) -> None:
    """Write each sample's tilt (radians), travel time (s), evidence and count of paths."""
    angle_error, angles = _ANGLE_ERROR * beam_width, np.empty(images.shape[1] * _PEAKS)
    peaks = np.empty((images.shape[1], _PEAKS, 3))
    odds = np.empty((tilts.size, times.size), np.float32)
    for sample in range(len(images)):
        for turn in range(len(peaks)):
            _find_peaks(images[sample, turn], trust[sample], sines, period, peaks[turn])
        _weigh(peaks, period, angle_error, tilts, times, odds)
        best = int(odds.argmax())
        row, column = best // times.size, best % times.size
        tilt, time, rival = tilts[row], times[column], 0.0
        for other in range(tilts.size):
            if abs(tilts[other] - tilt) > _RIVAL:
                rival = max(rival, odds[other].max())
        for _ in range(3):
            tilt, time = _refine(peaks, period, angle_error, tilt, time)
        out[sample, 0], out[sample, 1], out[sample, 2] = tilt, time, odds[row, column] - rival
        found = _on_curve(peaks, period, angle_error, tilt, time, angles)
        out[sample, 3] = _distinct(angles, found, _APART * beam_width)


@hot
def _vertex(before: float, at: float, after: float) -> float:
    """Where a parabola through three neighbours peaks, in steps from the middle one."""
    return 0.5 * (before - after) / (before - 2 * at + after - 1e-30)


@hot
def _find_peaks(image: Singles, trust: Floats, sines: Floats, period: float, peaks: Floats) -> None:
    """The best local maxima by height times trust. Their weights go as the root of that."""
    beams, delays = image.shape
    for row in range(_PEAKS):
        peaks[row, 0], peaks[row, 1], peaks[row, 2] = 0.0, 0.0, 0.0
    for beam in range(1, beams - 1):
        for delay in range(delays):
            height = image[beam, delay]
            worth = height * trust[beam]
            if worth <= peaks[-1, 2]:
                continue
            early, late, around = delay - 1, (delay + 1) % delays, height
            for other in range(beam - 1, beam + 2):
                around = max(around, image[other, early], image[other, delay], image[other, late])
            if around > height:
                continue
            row = _PEAKS - 1
            while row and peaks[row - 1, 2] < worth:
                for column in range(3):
                    peaks[row, column] = peaks[row - 1, column]
                row -= 1
            across = _vertex(image[beam - 1, delay], height, image[beam + 1, delay])
            along = _vertex(image[beam, early], height, image[beam, late])
            peaks[row, 0] = math.asin(sines[beam] + across * (sines[1] - sines[0]))
            peaks[row, 1], peaks[row, 2] = (delay + along) * period / delays, worth
    total = 1e-300
    for row in range(1, _PEAKS):
        total += math.sqrt(peaks[row, 2])
    for row in range(1, _PEAKS):
        peaks[row, 2] = math.sqrt(peaks[row, 2]) * (_PEAKS - 1) / total
    peaks[0, 2] = peaks[1, 2]  # the reference is in phase with itself, which inflates it


@hot
def _curve(angle: float) -> tuple[float, float]:
    """The secant of an angle, and its derivative."""
    secant = 1 / math.cos(angle)
    return secant, secant * secant * math.sin(angle)


@kernel
def _weigh(
    peaks: Floats,
    period: float,
    angle_error: float,
    tilts: Floats,
    times: Floats,
    odds: Singles,
) -> None:
    """The log of the odds against chance, by tilt and travel time.

    A peak is on the curve through its reference, with a normal error, or else at any delay.
    """
    cycles = np.empty((3, times.size), np.float32)  # T / period, its inverse, and a density
    for at in range(times.size):
        cycles[0, at], cycles[1, at] = times[at] / period, period / times[at]
        cycles[2, at] = math.log(_ON_CURVE * cycles[1, at] / math.sqrt(2 * math.pi))
    chance = np.float32(math.log(1 - _ON_CURVE))
    odds[:] = 0
    for line in range(tilts.size):
        for own in peaks:
            first, first_slope = _curve(own[0, 0] - tilts[line])
            for row in range(1, _PEAKS):
                secant, slope = _curve(own[row, 0] - tilts[line])
                variance = angle_error**2 * (slope**2 + first_slope**2) + _DELAY_ERROR**2
                delay = np.float32((own[row, 1] - own[0, 1]) / period)
                excess, weight = np.float32(secant - first), np.float32(own[row, 2])
                sharpness, blur = np.float32(0.5 / variance), np.float32(0.5 * math.log(variance))
                for at in range(times.size):
                    miss = delay - cycles[0, at] * excess
                    miss = (miss - np.rint(miss)) * cycles[1, at]
                    fit = cycles[2, at] - blur - sharpness * miss * miss
                    odds[line, at] += weight * (fit if fit > chance else chance)


@hot
def _on_curve(
    peaks: Floats, period: float, angle_error: float, tilt: float, time: float, angles: Floats
) -> int:
    """Put the angles of the strong peaks that lie on the curve in `angles`, and count them."""
    found = 0
    for turn in range(len(peaks)):
        own = peaks[turn]
        first, first_slope = _curve(own[0, 0] - tilt)
        for row in range(_PEAKS):
            secant, slope = _curve(own[row, 0] - tilt)
            miss = own[row, 1] - own[0, 1] - time * (secant - first)
            miss = (miss - period * np.rint(miss / period)) / time
            variance = angle_error**2 * (slope**2 + first_slope**2) + _DELAY_ERROR**2
            if miss**2 < _NEAR**2 * variance and own[row, 2] > _STRONG * own[1, 2]:
                angles[found] = own[row, 0]
                found += 1
    return found


@hot
def _distinct(angles: Floats, size: int, gap: float) -> int:
    """The most of the first `size` angles that are all over `gap` apart."""
    count, last = 0, -math.inf
    while True:
        following = math.inf
        for at in range(size):
            if last + gap < angles[at] < following:
                following = angles[at]
        if following > math.pi:
            return count
        count, last = count + 1, following


@hot
def _refine(
    peaks: Floats, period: float, angle_error: float, tilt: float, time: float
) -> tuple[float, float]:
    """A step of weighted least squares on the peaks near the curve, with t₀ free in each image.

    The miss y is linear in the change of tilt, by a, and in that of log T, by b.
    """
    aa, bb, ab, ay, by = _TILT_DAMPING, _TIME_DAMPING, 0.0, 0.0, 0.0
    for turn in range(len(peaks)):
        own = peaks[turn]
        first, first_slope = _curve(own[0, 0] - tilt)
        total, sum_a, sum_b, sum_y = 1e-300, 0.0, 0.0, 0.0
        for row in range(_PEAKS):
            b, slope = _curve(own[row, 0] - tilt)
            a, y = -slope, own[row, 1] - own[0, 1] - time * (b - first)
            y = (y - period * np.rint(y / period)) / time
            variance = (angle_error * slope) ** 2 + _DELAY_ERROR**2
            near = math.exp(-0.125 * y * y / (variance + (angle_error * first_slope) ** 2))
            weight = own[row, 2] * near / variance
            total, sum_y = total + weight, sum_y + weight * y
            sum_a, sum_b = sum_a + weight * a, sum_b + weight * b
            aa, ab, bb = aa + weight * a * a, ab + weight * a * b, bb + weight * b * b
            ay, by = ay + weight * a * y, by + weight * b * y
        aa, ab, bb = aa - sum_a**2 / total, ab - sum_a * sum_b / total, bb - sum_b**2 / total
        ay, by = ay - sum_a * sum_y / total, by - sum_b * sum_y / total
    scale = 1 / (aa * bb - ab * ab)
    return tilt + (bb * ay - ab * by) * scale, time * math.exp((aa * by - ab * ay) * scale)
