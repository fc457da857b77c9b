"""What the crew could do to locate a source better: sink the hydrophones, or turn."""

from typing import NamedTuple

import numpy as np

from seaduct.acoustics import Ocean
from seaduct.acoustics.rays import travel_times
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.planning import expected_error
from seaduct.scenarios import Scenario

RESOLUTION = 0.007
"""The shortest echo delay (s) that can be picked, where the scenario's `pair.resolution` is 0."""
BROADSIDE = 25.0
"""Degrees on each side of the beam within which a turn is advised."""
GOOD_BEARING = 35.0
"""Degrees off the bow at which little more is gained."""

_DEEPEST = 300.0  # m; no towed hydrophone sinks further
_LEAST_GAIN = 1.25


class Shallow(NamedTuple):
    """The echo's `delay` (s) where it must be `needed`, and the `depth` (m) that would give that.

    `delay` is NaN in a shadow, and `depth` is NaN where none would do.
    """

    delay: float
    needed: float
    depth: float


class Turn(NamedTuple):
    """Degrees to turn toward the source, and the factor by which its range error would shrink."""

    angle: float
    gain: float


class Adviser:
    """Answers for a source at `range` and `depth` (m), in a pair scenario's central ocean."""

    def __init__(self, scenario: Scenario) -> None:
        model = Model(scenario)
        self._scenario, self._deepest = scenario, model.deepest
        self._ocean = Ocean(model.profile, model.deepest, scenario.ocean_at().seabed)
        self._needed = model.pair.resolution.centre or RESOLUTION
        far, middle = model.source.range.quantile(np.array([0.9])), model.source.depth.centre
        self.distant = max(float(far[0]), 1.0), min(middle, model.deepest)
        """The range and depth to plan for until a source is located: a far one at mid-depth."""

    def too_shallow(self, range: float, depth: float, hydrophone: float) -> Shallow | None:
        """Whether the surface echo is too close to pick at a `hydrophone` of that depth (m).

        Its delay is about 2 h sin ψ / c at the grazing angle ψ, and is traced exactly here.
        """
        hydrophone = float(np.clip(hydrophone, 0.1, self._deepest))
        depths = np.unique(
            np.linspace(hydrophone, max(min(_DEEPEST, self._deepest), hydrophone), 150)
        )
        source = float(np.clip(depth, 0.1, self._deepest))
        times = travel_times(self._ocean, source_depth=source, range=[max(range, 1)], depth=depths)
        delay = times.surface.values[0] - times.direct.values[0]
        if (apart := delay >= self._needed)[0]:
            return None
        return Shallow(delay[0], self._needed, depths[apart.argmax()] if apart.any() else np.nan)

    def turn(self, range: float, depth: float, bearing: float) -> Turn | None:
        """The turn that would sharpen the range of a source near broadside, if one would.

        Abeam, both hydrophones are equally far from the source, so τ₂₁ no longer depends on its
        range. The gain is that of one ping's linear error, at the scenario's hydrophone depths.
        """
        if not abs(bearing - 90) < BROADSIDE:
            return None
        errors = expected_error(
            self._scenario, min(depth, self._deepest), [range], [GOOD_BEARING, bearing]
        ).range_error.values[0]
        gain = float(errors[1] / errors[0])
        return None if gain < _LEAST_GAIN else Turn(bearing - GOOD_BEARING, gain)
