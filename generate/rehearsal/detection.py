"""The chance that a towed pair hears a pulse, and can locate it, against range."""

import math
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, number
from seaduct.acoustics.request import MAX_RANGE
from seaduct.generate.rehearsal import voices
from seaduct.generate.rehearsal.pulses import Channel, arrivals, roughened
from seaduct.generate.rehearsal.sources import pulse_of
from seaduct.scenarios import Draw, Overrides, ScenarioLike, load
from seaduct.scenarios.pair import roughness
from seaduct.scenarios.streams import generator

if TYPE_CHECKING:
    import pandas as pd

MAX_SAMPLES = 100_000
_RANGES = 30


def detection_chance(
    scenario: ScenarioLike,
    whale: bool = False,
    range: float | None = None,
    samples: int = 100,
    seed: int = 0,
    *,
    overrides: Overrides = None,
) -> "pd.DataFrame":
    """On station, the shares of pulses that are `heard` and `located`, out to `range` (m).

    A pulse is heard if some ray is loud enough to pick at one hydrophone. It is located if its
    direct pulse and surface echo both are at both, and lie `pair.resolution` apart. Each of the
    `samples` is a draw of the scenario, and with `whale` of the way that the animal faces.
    """
    import pandas as pd

    loaded = load(scenario, overrides)
    if not (loaded.pair and loaded.source):
        raise InputError("the chance of detection needs a scenario with [pair] and [source]")
    farthest = loaded.source.range.support[1] if range is None else range
    ranges = np.linspace(0, number("range", farthest, 1, MAX_RANGE, "m"), _RANGES + 1)[1:]
    draws = loaded.draws(int(number("samples", samples, 1, MAX_SAMPLES)), seed)
    outcomes = [
        _outcome(draw, whale, ranges, generator(seed, "detection", index))
        for index, draw in enumerate(draws)
    ]
    heard, located = np.mean(outcomes, axis=0)
    return pd.DataFrame({"range": ranges, "heard": heard, "located": located})


def _outcome(draw: Draw, whale: bool, ranges: Floats, rng: np.random.Generator) -> Floats:
    """Whether one draw is heard, and whether it is located, at each range."""
    values, ocean = draw.values, draw.ocean
    level = values["source.level"] or voices.CLICK_LEVEL
    voice: voices.Voice = voices.Click(level=level) if whale else pulse_of(values)
    channel = Channel(ocean, voice, 2.2 * voice.band[1])
    noise = voices.still_noise(channel.frequency, values["pair.sea_state"])
    height, loud = float(roughness(values["pair.sea_state"])), 10 ** (voices.FOUND_AT[whale] / 10)
    least, depth = max(values["pair.resolution"], voice.window), values["source.depth"]
    down = rng.uniform(-1, 1)
    ahead = math.sqrt(1 - down**2) * math.cos(rng.uniform(0, 2 * math.pi))

    heard, located = np.zeros(ranges.size, bool), np.ones(ranges.size, bool)
    for phone in (0, 1):
        own = min(values[f"pair.depths.{phone}"], float(ocean.bottom_at(ranges).min()))
        for at, flat in enumerate(arrivals(ocean, voice.frequency, depth, ranges, own, 1)):
            rays = roughened(flat, ocean, voice.frequency, depth, height, rng)
            clear = channel.signal_to_noise(channel.spectra(rays, ahead, down), noise) >= loud
            heard[at] |= clear.any()
            apart = rays.first_time(1) - rays.first_time(0) >= least
            located[at] &= apart and clear[rays.first(0)] and clear[rays.first(1)]
    return np.array([heard, located], float)
