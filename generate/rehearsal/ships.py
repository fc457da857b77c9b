"""The tracks of the ship that moored arrays follow, and of the traffic that passes them."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.scenarios import Scenario
from seaduct.scenarios.plane import Plane, azimuth_of, toward
from seaduct.scenarios.water import Values

SHIP_SPEED, TRAFFIC_SPEED = 3.0, 6.0  # m/s; the first where the scenario's source is still
_CANDIDATES = 200  # waypoints drawn from the scenario
TURN_TIME = 60  # s
_CHECKS = 8  # places along a leg
_SIDE = 0.2  # sine of the least angle from the first two moorings' baseline, at the start
_OPENING = 0.7  # of the ship's speed; a leg is preferred if every range changes this fast
_COURSES = 32
_PASSING = 0.5  # of the ship's range: how near the traffic comes


@dataclass(frozen=True)
class Course:
    """A vessel's place (complex, m) at each second."""

    seconds: Floats
    places: Complexes

    def at(self, seconds: Floats) -> Complexes:
        """Its places at other times. Before and after its track, it is at the ends."""
        return np.asarray(np.interp(seconds, self.seconds, self.places))


class Site:
    """A scenario's moorings, and the paths to them from places on the plane about the first."""

    def __init__(self, scenario: Scenario, values: Values) -> None:
        self.scenario, self.values = scenario, dict(values)
        self.names = list(scenario.moorings)
        self.planes = [Plane(*place) for place in scenario.moorings.values()]
        self.plane = self.planes[0]
        self.anchors = self.plane.place(*np.array(list(scenario.moorings.values())).T)

    def seen_from(self, mooring: int, places: Complexes | complex) -> Complexes:
        """Places on the plane about that mooring, where ranges and bearings are exact."""
        return self.planes[mooring].place(*self.plane.degrees(places))

    def path_values(self, mooring: int, place: complex) -> dict[str, float]:
        """The scenario's numbers for a source at `place` that is heard at `mooring`."""
        seen = self.seen_from(mooring, place)
        return self.values | {
            "array.mooring": mooring,
            "source.range": float(abs(seen)),
            "source.bearing": float(azimuth_of(seen)),
        }

    def reach(self, place: complex) -> int:
        """How many moorings have `place` within `source.range`; none if a path is closed."""
        assert self.scenario.source is not None
        low, high = self.scenario.source.range.support
        margin, ranges = 0.03 * (high - low), abs(place - self.anchors)
        inside = np.flatnonzero((ranges >= low + margin - 1) & (ranges <= high - margin + 1))
        paths = (self.scenario.open_path(self.path_values(int(at), place)) for at in inside)
        return inside.size if all(paths) else 0


def waypoints(site: Site, seed: int) -> tuple[Complexes, int]:
    """Draws of the source within range of as many moorings as can be, and how many that is."""
    drawn = site.scenario.columns(_CANDIDATES, seed)
    places = drawn["source.range"] * toward(drawn["source.bearing"])
    places += site.anchors[drawn["array.mooring"].astype(int)]
    reach = np.array([site.reach(place) for place in places])
    if not reach.any():
        raise InputError("source.range found no open water for the ship")
    places = places[reach == reach.max()]
    if site.anchors.size > 1:  # two arrays fix a ship badly near the line through them
        ends = [places - anchor for anchor in site.anchors[:2]]
        places = places[np.argsort(abs(np.sin(np.angle(ends[0] / ends[1]))) < _SIDE, kind="stable")]
    return places, int(reach.max())


def rounded(seconds: Floats, places: Complexes) -> Course:
    """A course through places a second apart, with its corners taken in `TURN_TIME`."""
    window, trim = np.hanning(TURN_TIME + 1), slice(TURN_TIME // 2, -TURN_TIME // 2)
    return Course(seconds[trim], np.convolve(places, window / window.sum(), "valid"))


def planned(site: Site, duration: float, seed: int, rng: np.random.Generator) -> Course:
    """Straight legs between draws of the source, within range of as many moorings as can be."""
    places, moorings = waypoints(site, seed)
    speed = site.values["source.speed"] or SHIP_SPEED
    seconds = np.arange(-TURN_TIME, math.ceil(duration) + TURN_TIME + 1.0)
    route, length = [places[0]], 0.0
    while length < speed * np.ptp(seconds):
        legs = rng.permutation(places[places != route[-1]]) - route[-1]
        opening = np.cos(np.angle(legs[:, None] / (route[-1] - site.anchors)))
        legs = legs[np.argsort(abs(opening).min(axis=1) < _OPENING, kind="stable")]
        parts = np.arange(1, _CHECKS) / _CHECKS
        clear = (
            leg
            for leg in legs
            if all(site.reach(route[-1] + part * leg) == moorings for part in parts)
        )
        # Where source.range leaves no room to sail, the ship keeps its course regardless.
        leg = next(clear, speed * np.ptp(seconds) * complex(toward(rng.uniform(0, 360))))
        route.append(route[-1] + leg)
        length += abs(leg)
    along = np.append(0, np.cumsum(abs(np.diff(route))))
    return rounded(seconds, np.interp(speed * (seconds - seconds[0]), along, route))


def passing(site: Site, ship: Course, second: float, rng: np.random.Generator) -> Course:
    """A vessel on a straight course, which becomes nearer to a mooring than `ship` at `second`.

    Of several such courses, it takes the one that is nearer to the moorings for the least time.
    """
    some = np.linspace(0, ship.seconds[-1], 50)
    anchor = rng.choice(site.anchors, _COURSES)
    outward = toward(rng.uniform(0, 360, _COURSES))
    place = anchor + abs(ship.at(np.array([second])) - anchor) * outward
    aside = np.exp(1j * rng.choice([-1, 1], _COURSES) * math.asin(_PASSING))
    velocity = -TRAFFIC_SPEED * outward * aside
    places = place[:, None] + np.outer(velocity, some - second)
    nearer = abs(places[..., None] - site.anchors) < abs(ship.at(some)[:, None] - site.anchors)
    best = nearer.sum(axis=(1, 2)).argmin()
    return Course(ship.seconds, place[best] + velocity[best] * (ship.seconds - second))
