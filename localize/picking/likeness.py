"""Time a click whose waveform isn't the same at each arrival.

A whale's beam and a rough surface change a click's fine structure, and its correlation with another
arrival then peaks anywhere within their envelopes. The centre of its energy still marks its time.
"""

import math

from seaduct.acoustics.checks import Singles
from seaduct.acoustics.jit import hot

WIDEST = 45.0
"""The greatest RMS duration of a click, in samples."""
_WINDOW = 4.0  # a window's half-length, in RMS durations
_CHANCES = 12.0  # the odds against a likeness, for each independent sample of the click


@hot
def moments(
    power: Singles, noise: float, centre: float, duration: float
) -> tuple[float, float, float, float]:
    """The centre and RMS duration (samples) of the energy over `noise` near `centre`, that energy,
    and the variance that the noise gives to the centre.

    The window is 1 − x⁴, which follows the centre.
    """
    half, reach = _WINDOW * duration, int(_WINDOW * duration)
    middle, total, spread, variance = centre, 0.0, 0.0, 0.0
    for _ in range(3):
        total = first = spread = variance = 0.0
        for at in range(max(int(middle) - reach, 0), min(int(middle) + reach + 2, len(power))):
            step = at - middle
            weight, excess = max(1 - (step / half) ** 4, 0.0), power[at] - noise
            total += weight * excess
            first += weight * excess * step
            spread += weight * excess * step**2
            variance += (weight * step) ** 2 * noise * (noise + 2 * excess)
        total = max(total, noise)
        middle = min(max(middle + first / total, centre - half / 2), centre + half / 2)
    return middle, math.sqrt(max(spread / total, 1.0)), total, max(variance, 0.0) / total**2


@hot
def blended(
    shift: float, unlike: float, duration: float, bandwidth: float, variance: float
) -> tuple[float, float]:
    """How far to move the correlation's peak toward the energy's centre, `shift` samples away, and
    the variance that the difference between the two waveforms adds to their delay.

    `unlike` is the share of the energy that the other waveform leaves unexplained, and `variance`
    the noise's share in `shift`. A click of RMS `duration` s and `bandwidth` β has N = 2 s β
    independent samples, and the more it has, the less of one burst another explains by chance. The
    odds of that, and the 1.4 s / N^¾ RMS between two bursts' centres, are fits to simulated ones. A
    true peak is off by √(unlike / (N (1 − unlike))) / β.
    """
    count = max(2 * duration * bandwidth, 2.0)
    odds = _CHANCES * count * unlike ** (0.6 * count)
    chance = odds / (1 + odds)
    centres = 2 * duration**2 / count**1.5 * min(2 * unlike, 1.0) + variance
    peak = unlike / (count * (1.01 - unlike) * bandwidth**2)
    return chance * shift, chance * centres + (1 - chance) * (peak + chance * shift**2)
