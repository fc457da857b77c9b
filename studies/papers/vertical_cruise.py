"""The simulated data on which the vertical-array paper is rerun: a cruise, and level oceans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError, green_values
from seaduct.acoustics.checks import Floats
from seaduct.generate import Block
from seaduct.generate.array import Answer, ArraySimulator
from seaduct.generate.rehearsal.moored import TIDE
from seaduct.generate.rehearsal.ships import SHIP_SPEED, TURN_TIME, Course, Site, rounded, waypoints
from seaduct.scenarios import Draw, Scenario, load
from seaduct.scenarios.plane import toward
from seaduct.scenarios.streams import generator

START = np.datetime64("2015-05-25T11:33", "ns")
_KEPT = "pressure", "range", "tilt", "mean_bottom_depth"
_PERIODS = {"ocean.surface_warming": 86_400.0, "ocean.thermocline_shift": TIDE}  # s
_STRETCH = 60  # s
_STILL = 600  # s for which the water keeps one profile
_SWING = 0.4  # in probability, to each side of a distribution's median


def _draw(scenario: Scenario, values: dict[str, float]) -> Draw:
    return Draw(values, scenario.ocean_at(values), scenario.path(values), 0)


def _answers(simulator: ArraySimulator, draws: Sequence[Draw]) -> list[Answer]:
    """The fields of draws that differ only in where the source is, from one run of the solver.

    The shortest path is solved. The others lengthen it at the array's end, to their flat range.
    """
    first, scenario = min(draws, key=lambda draw: draw.path.flat_range), simulator.scenario
    ranges = np.array([draw.path.flat_range for draw in draws]) - first.path.flat_range
    fields, engine = green_values(
        first.ocean,
        simulator.frequency,
        first.values["source.depth"],
        first.values["source.range"] + ranges,
        *scenario.elements(first.values, first.path.receiver_bottom_depth),
        scenario.engine,
    )
    return [Answer(draw, fields[:, at], engine) for at, draw in enumerate(draws)]


def _survey(site: Site, duration: float, seed: int, rng: np.random.Generator) -> Course:
    """Straight legs on any heading between draws of the source, in range of both arrays."""
    places, moorings = waypoints(site, seed)
    if moorings < 2 or places.size < 2:
        raise InputError("source.range leaves a ship no room to sail in range of both moorings")

    def open_leg(start: complex, end: complex) -> bool:
        between = np.linspace(start, end, 9)[1:-1]
        return start != end and all(site.reach(place) == 2 for place in between)

    seconds = np.arange(-TURN_TIME, math.ceil(duration) + TURN_TIME + 1.0)
    sailed = (site.values["source.speed"] or SHIP_SPEED) * (seconds + TURN_TIME)
    route, marks = list(places[:1]), [0.0]
    while marks[-1] < sailed[-1]:
        ends = (place for place in rng.permutation(places) if open_leg(route[-1], place))
        # From a corner with no open leg, the ship moves a minute's way and looks again.
        end = next(ends, route[-1] + sailed[TURN_TIME] * complex(toward(rng.uniform(0, 360))))
        marks.append(marks[-1] + abs(end - route[-1]))
        route.append(end)
    return rounded(seconds, np.interp(sailed, marks, route))


class Cruise:
    """A ship on straight legs about two moorings, heard on each in turn every `step` seconds.

    The seabed and the source's depth are one draw of the scenario. The tide swings the arrays
    round, and it and the sun move the profile, each through the middle 80% of its distribution.
    """

    def __init__(self, scenario: Scenario, seed: int, minutes: float, step: float) -> None:
        self.simulator, self.step = ArraySimulator(scenario, seed), step
        self.steps = math.ceil(60 * minutes / step)
        self.size = 2 * self.steps
        self.stretch = max(int(_STRETCH // step), 1)
        """How many steps share one tilt and one run of the solver."""
        self.site, rng = Site(scenario, next(scenario.rows(1, seed))), generator(seed, "cruise")
        self.course = _survey(self.site, 60 * minutes, seed, rng)
        self.phases = dict(zip(("array.tilt", *_PERIODS), rng.random(3), strict=True))

    def _swung(self, key: str, turns: float) -> float:
        share = 0.5 + _SWING * math.cos(2 * math.pi * (turns + self.phases[key]))
        return float(self.site.scenario.numbers[key].quantile(share))

    def _draws(self, mooring: int, seconds: Floats) -> list[Draw]:
        rows = [self.site.path_values(mooring, place) for place in self.course.at(seconds)]
        still = seconds[0] // _STILL * _STILL
        shared = {key: self._swung(key, still / period) for key, period in _PERIODS.items()}
        turns = seconds[0] / TIDE - rows[0]["source.bearing"] / 360
        shared["array.tilt"] = self._swung("array.tilt", turns)
        return [_draw(self.site.scenario, values | shared) for values in rows]

    def __call__(self, start: int, count: int) -> Block:
        """Both arrays' spectra and labels for `count` steps from `start`, a stretch's first."""
        seconds, answers = self.step * np.arange(start, start + count, dtype=float), []
        for part in np.split(seconds, range(self.stretch, count, self.stretch)):
            heard = (_answers(self.simulator, self._draws(mooring, part)) for mooring in (0, 1))
            answers += [answer for both in zip(*heard, strict=True) for answer in both]
        block = self.simulator.block(range(2 * start, 2 * (start + count)), answers)
        block["time"] = START + (1e9 * seconds.repeat(2)).astype("timedelta64[ns]")
        return {name: block[name] for name in (*_KEPT, "time", "array", "latitude", "longitude")}


def levelled(scenario: Scenario) -> Scenario:
    """The scenario over a level bottom, as deep as at its first mooring."""
    depth = scenario.path({"source.range": 0, "array.mooring": 0}).receiver_bottom_depth
    changes = {"bottom_offset": 0, "bottom_slope": 0, "bottom_relief": 0, "internal_waves": 0}
    return load(scenario, {f"ocean.{key}": v for key, v in (changes | {"bottom": depth}).items()})


@dataclass(frozen=True)
class Sweep:
    """Sources at random ranges in a level scenario's central ocean, with the array upright.

    Each of `changes` in turn is put on the same `samples` sources, with the same noise.
    """

    scenario: Scenario
    seed: int
    first: int
    samples: int
    changes: Sequence[dict[str, float]]

    def __call__(self, start: int, count: int) -> Block:
        """The spectra and labels of a run of samples that lies within one change."""
        turn, own = divmod(start, self.samples)
        ranges = self.scenario.columns(count, self.seed, self.first + own)["source.range"]
        values = self.scenario.values({"array.tilt": 0.0} | self.changes[turn])
        draws = [_draw(self.scenario, values | {"source.range": r}) for r in ranges.tolist()]
        simulator, first = ArraySimulator(self.scenario, self.seed), self.first + own
        block = simulator.block(range(first, first + count), _answers(simulator, draws))
        return {name: block[name] for name in _KEPT}
