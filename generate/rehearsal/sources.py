"""Where a pinger or a diving whale is, and when it sounds."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.generate.rehearsal.noise import wander
from seaduct.generate.rehearsal.voices import CLICK_LEVEL, PINGER_LEVEL, Click, Ping, Voice
from seaduct.scenarios.plane import toward
from seaduct.scenarios.water import Values

WHALE_SPEED = 1.5  # m/s, where the scenario's source is still
_DIVE = 2700.0  # s from one dive's start to the next
_STEEPEST = 0.7  # sine of a whale's pitch
_SHALLOWEST = 50.0  # m; a whale is silent above this, or above half of its first depth
FORAGING = 900.0  # m


@dataclass(frozen=True)
class Source:
    """A source's `voice`, and for each pulse its time (s), place, depth (m) and facing.

    A facing is a unit vector of east, north and down.
    """

    voice: Voice
    times: Floats
    places: Complexes
    depths: Floats
    facings: Floats


def pulse_of(values: Values) -> Ping:
    """The scenario's pinger."""
    if "signal.pulse.frequency" not in values:
        raise InputError("signal.pulse is missing; a pinger needs it. For whales, give --whales")
    return Ping(
        values["signal.pulse.frequency"],
        values["signal.pulse.duration"],
        values["source.level"] or PINGER_LEVEL,
    )


def pinger(values: Values, start: complex, duration: float, rng: np.random.Generator) -> Source:
    """A pinger at a steady depth, which moves straight at `source.speed`."""
    voice, interval = pulse_of(values), values["signal.pulse.interval"]
    if voice.length >= interval:
        raise InputError("signal.pulse.duration must be shorter than signal.pulse.interval")
    times = np.arange(rng.uniform(0.1, 0.5) * min(interval, duration), duration, interval)
    places = start + values["source.speed"] * toward(rng.uniform(0, 360)) * times
    depths = np.full(times.size, values["source.depth"])
    return Source(voice, times, places, depths, np.tile([0.0, 0.0, 1.0], (times.size, 1)))


def whale(
    values: Values, start: complex, duration: float, floor: float, rng: np.random.Generator
) -> Source:
    """A whale on its way down from `source.depth`, to forage above `floor`, rise and dive again.

    It clicks about once a second at a pace of its own, with a short pause now and then.
    """
    seconds = np.arange(math.ceil(duration) + 1.0)
    speed, depth = values["source.speed"] or WHALE_SPEED, values["source.depth"]
    deepest = max(min(FORAGING, 0.85 * floor), depth)
    wanted = deepest * (0.9 + 0.05 * wander(rng, seconds, 400.0))
    rising = (seconds + depth / (_STEEPEST * speed)) % _DIVE > 0.7 * _DIVE
    wanted[rising] = min(10.0, depth)
    depths = [depth]
    for aim in wanted[1:]:
        depths.append(depths[-1] + speed * _STEEPEST * math.tanh((aim - depths[-1]) / 60))
    dip = np.gradient(depths) / speed
    level = np.sqrt(1 - dip**2) * toward(rng.uniform(0, 360) + 35 * wander(rng, seconds, 500.0))
    places = start + speed * (np.cumsum(level) - level[0])

    pace = rng.uniform(0.6, 1.2) * np.exp(0.1 * wander(rng, seconds, 90.0))
    clicks = [rng.uniform(0.1, 1.0) * min(duration, 1)]
    while clicks[-1] < duration:
        pause = rng.uniform(3, 8) if rng.random() < 0.01 else 0
        clicks.append(clicks[-1] + pace[int(clicks[-1])] * rng.normal(1, 0.01) + pause)
    times = np.array(clicks[:-1])
    times = times[np.interp(times, seconds, depths) > min(_SHALLOWEST, depth / 2)]
    voice = Click(
        rng.uniform(8000, 12000),
        rng.uniform(0.0035, 0.007),
        rng.uniform(0.2, 0.4),
        values["source.level"] or CLICK_LEVEL,
    )
    facings = np.array([np.interp(times, seconds, part) for part in (level.real, level.imag, dip)])
    return Source(
        voice,
        times,
        np.interp(times, seconds, places),
        np.interp(times, seconds, depths),
        (facings / np.linalg.norm(facings, axis=0)).T,
    )
