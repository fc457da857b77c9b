"""What a track and a chart say of each recorded sample."""

import copy

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats
from seaduct.generate.job import Block, Variable
from seaduct.scenarios import Scenario
from seaduct.scenarios.plane import Plane, azimuth_of
from seaduct.scenarios.readers import Track, read_chart
from seaduct.scenarios.readers.times import Times
from seaduct.scenarios.synthetic import SyntheticChart

FARTHEST_PATH = 100_000.0
"""Beyond this range (m), or the scenario's longest if that is more, the bottom isn't labelled."""

_OF_PATH = {
    "flat_range": "flat_range",
    "mean_bottom_depth": "mean_bottom_depth",
    "array_bottom_depth": "receiver_bottom_depth",
    "source_bottom_depth": "source_bottom_depth",
}
_UNITS = dict.fromkeys(["range", *_OF_PATH], "m") | {"bearing": "degrees"}
_UNITS |= {"latitude": "degrees_north", "longitude": "degrees_east"}
VARIABLES = {name: Variable(("sample",), {"units": unit}) for name, unit in _UNITS.items()}


def positions(track: Track, times: Times, moorings: Floats) -> Block:
    """The ship's place, and its range and bearing from each sample's mooring; NaN where unknown."""
    north, east = track.at(times)
    place = Plane(*moorings.T).place(north, east)
    return {"range": abs(place), "bearing": azimuth_of(place), "latitude": north, "longitude": east}


class Bottom:
    """Labels the path from a ship to its mooring, as `generate` does, but only with what is known.

    A recording has no drawn depth or relief, so labels that would rest on one are left out.
    """

    def __init__(self, scenario: Scenario, ranges: Floats) -> None:
        ocean, stated = scenario.ocean, scenario.source.range.support[1] if scenario.source else 0
        self._farthest = float(ranges[ranges <= max(FARTHEST_PATH, stated)].max(initial=0))
        self._floor, self._values = copy.copy(scenario.floor), scenario.values()
        self._values["ocean.bottom_relief"] = 0.0
        if self._farthest > stated:  # the scenario has read only as much chart as it draws on
            if isinstance(ocean.bottom, SyntheticChart):
                self._farthest = min(self._farthest, 2 * stated)
                self._floor.chart = ocean.bottom.chart(self._floor.places, self._farthest)
            elif isinstance(ocean.bottom, str):
                around = self._floor.places, self._farthest
                self._floor.chart = read_chart(ocean.bottom, *around, ocean.chart_positive)
        self.names = list(_OF_PATH)
        if not scenario.chart:
            drawn = {key for key in scenario.uncertain if key.startswith("ocean.bottom")}
            drawn -= {"ocean.bottom_offset"}
            if drawn - {"ocean.bottom"} or ocean.bottom_relief.support[1]:
                self.names = []
            elif drawn:
                self.names = [] if ocean.bottom_slope.centre else ["flat_range"]

    def __call__(self, mooring: NDArray[np.integer], ranges: Floats, bearings: Floats) -> Block:
        """The labels of each path, which are NaN where it leaves the chart or meets land."""
        block = {name: np.full(ranges.size, np.nan) for name in self.names}
        for row in np.flatnonzero(ranges <= self._farthest) if block else ():
            values = {"array.mooring": mooring[row], "source.bearing": bearings[row]}
            if path := self._floor.path(self._values | values, ranges[row]):
                for name, column in block.items():
                    column[row] = getattr(path, _OF_PATH[name])
        return block
