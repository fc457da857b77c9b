"""What the bottom between a source and an array does to the range that the array measures."""

import numpy as np

from seaduct.acoustics import Bathymetry, InputError
from seaduct.acoustics.checks import Floats
from seaduct.scenarios import Scenario

_PATHS = 1500
_NEIGHBOURS = 200
_GOLDEN = (5**0.5 - 1) / 2


class Paths:
    """Paths to one mooring, drawn from the scenario. Over a level bottom there is no need of any.

    One array measures flat_range = ∫ (D_array / D(r))² dr, and can't tell from which side.
    """

    def __init__(self, scenario: Scenario, fixed: dict[str, float]) -> None:
        assert scenario.source is not None
        ocean, floor = scenario.ocean, scenario.floor
        changes = (*ocean.bottom_slope.support, *ocean.bottom_relief.support)
        self.level = not (floor.chart or floor.stated or any(changes))
        self.flat = self.ratio = np.ones(1)
        self.relief = np.zeros(1)
        if self.level:
            return
        even = (np.arange(_PATHS) + 0.5) / _PATHS
        lattice = {"source.range": even, "source.bearing": np.arange(_PATHS) * _GOLDEN % 1}
        spread = {
            key: scenario.numbers[key].quantile(share)
            for key, share in lattice.items()
            if key in scenario.numbers
        }
        rows = []
        for at, values in enumerate(scenario.rows(_PATHS)):
            values |= fixed | {key: float(column[at]) for key, column in spread.items()}
            path, distance = scenario.open_path(values), values["source.range"]
            if path and distance > 0 and isinstance(path.bottom, Bathymetry):
                depth = path.bottom.at(np.linspace(0, distance, 32)) / path.receiver_bottom_depth
                rows.append(
                    (path.flat_range, distance / path.flat_range, np.mean((depth - 1) ** 2))
                )
        if not rows:
            raise InputError("source.range has no open water around one of array.moorings")
        self.flat, self.ratio, self.relief = np.array(sorted(rows)).T

    def _near(self, flat: float) -> slice:
        """The paths of about this flat range. Fewer are taken near the ends, to stay centred."""
        at = int(self.flat.searchsorted(flat))
        half = max(min(at, self.flat.size - at, _NEIGHBOURS // 2), _NEIGHBOURS // 6)
        return slice(max(at - half, 0), at + half)

    def ratios(self, flat: float) -> Floats:
        """Equally likely values of range / flat_range for a source at this flat range (m)."""
        return self.ratio[self._near(flat)]

    def roughness(self, flat: float) -> float:
        """The RMS of D(r) / D_array − 1 along such paths."""
        return float(np.sqrt(self.relief[self._near(flat)].mean()))
