"""One mooring of a scenario as a family of level oceans, with the array in them."""

from functools import cached_property

import numpy as np

from seaduct.acoustics import Section, UnsupportedError
from seaduct.acoustics.checks import Complexes, Floats, Indices, Mask
from seaduct.acoustics.waveguide.column import BOTTOM, Column, column
from seaduct.generate.noise import surface_coherence
from seaduct.localize.matched.paths import Paths
from seaduct.localize.matched.unknowns import (
    BOW,
    DEEPER,
    DEPTH,
    LIMIT,
    OFFSET,
    RANGE,
    TILT,
    Unknowns,
)
from seaduct.scenarios import Scenario

SHAPE = TILT, BOW, OFFSET
SAME_PLACE = 0.08  # of the range, and of the water's depth


def bottom_of(water: Column) -> float:
    """The depth (m) of a column's water."""
    return float(water.segments[water.water - 1, BOTTOM])


class Site:
    """The replicas' ocean has the bottom at the array, and the profile of the path's middle.

    `frequency` (Hz) rises, and `elements` are places in the scenario's `array.depths`.
    """

    def __init__(
        self, scenario: Scenario, mooring: int, frequency: Floats, elements: Indices
    ) -> None:
        self.scenario, self.frequency, self.elements = scenario, frequency, elements
        fixed = {"array.mooring": float(mooring)} if scenario.moorings else {}
        self._centre = scenario.values(fixed)
        self._distance = self._centre["source.range"]
        if scenario.chart:  # the central path may cross land, and only its end is needed
            self._centre["source.range"] = 0.0
        self.bottom = scenario.path(self._centre).receiver_bottom_depth
        self.paths = Paths(scenario, fixed)
        wavelength = 1500 / frequency[0]
        # Where the bottom is stated from the source, the array's own depends on the range.
        floor, deeper = scenario.floor, self.paths.bottom - self.bottom
        moves = floor.stated and not floor.from_receiver and np.ptp(deeper) > 1e-6
        nearest = max(self.bottom, 2 * wavelength)
        self.unknowns = Unknowns(scenario, self.paths.ratio, nearest, deeper if moves else None)
        self.near, self.far = self.unknowns.value(RANGE, np.array([-LIMIT, LIMIT])).tolist()

    @cached_property
    def ambient(self) -> Complexes | None:
        """The coherence of noise from the surface, or None where it is too large to hold."""
        assert self.scenario.array is not None
        depth = np.array(self.scenario.array.depths)[self.elements]
        try:
            return surface_coherence(self.scenario.ocean_at(self._centre), self.frequency, depth)
        except UnsupportedError:
            return None

    def column(self, values: Floats, band: Indices, deeper: float = 0.0) -> Column:
        """The ocean of these values of the unknowns, at some frequencies; `deeper` in metres."""
        named = self._named(values)
        deeper += named.pop(DEEPER, 0.0)
        ocean = self.scenario.ocean_at(named)
        profile = ocean.profile
        if self.scenario.chart and (
            named["ocean.thermocline_slope"] or self.scenario.ocean.section
        ):
            profile = self.scenario.water.profile(named, self._distance)
        if isinstance(profile, Section):
            profile = profile.at(self._distance / 2)
        bottom = float(ocean.bottom_at(named["source.range"]))
        return column(ocean, profile, bottom + deeper, self.frequency[band], self.far)

    def _named(self, values: Floats) -> dict[str, float]:
        return self._centre | dict(zip(self.unknowns.keys[1:], values[1:].tolist(), strict=True))

    def array(self, shape: Floats, bottom: float) -> tuple[Floats, Floats]:
        """Each element's depth and extra range (m), for a tilt, a bow and a depth offset."""
        named = dict(zip(self.unknowns.keys[TILT : OFFSET + 1], shape.tolist(), strict=True))
        depth, offset = self.scenario.elements(named, bottom)
        return depth[self.elements], offset[self.elements]

    def array_slopes(self, shape: Floats, bottom: float) -> Floats:
        """The derivatives of `array` by those three, as (depth or range, which, element)."""
        here = np.array(self.array(shape, bottom))
        steps = [np.array(self.array(shape + 1e-4 * unit, bottom)) - here for unit in np.eye(3)]
        return np.stack(steps, axis=1) / 1e-4

    def together(self, values: Floats) -> Mask:
        """Which pairs of these rows of values put the source in about the same place."""
        place = np.column_stack((np.log(values[:, RANGE]), values[:, DEPTH] / self.bottom))
        return np.asarray((np.abs(place[:, None] - place) < SAME_PLACE).all(axis=2))

    def leaders(self, values: Floats) -> Indices:
        """The first of these rows at each place."""
        return np.flatnonzero(~np.tril(self.together(values), -1).any(axis=1))
