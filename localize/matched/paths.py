"""What the bottom between a source and an array does to the range that the array measures."""

from typing import NamedTuple

import numpy as np

from seaduct.acoustics import Bathymetry, InputError
from seaduct.acoustics.checks import Floats
from seaduct.scenarios import Scenario

_PATHS = 1500
_NEIGHBOURS = 200
_GOLDEN = (5**0.5 - 1) / 2
_FOOT = 5.0  # water depths, over which the bottom's slope tilts the wavefronts at the array


class Spread(NamedTuple):
    """What the paths of one flat range have in common. The last three are RMS values."""

    ratio: Floats  # equally likely values of range / flat_range
    relief: float  # of D(r) / D_array − 1 along them
    far_end: float  # the same at the source
    slope: float  # of the bottom at the array


class Paths:
    """Paths to one mooring, drawn from the scenario. Over a level bottom none are needed.

    One array measures flat_range = ∫ (D_array / D(r))² dr, and can't tell from which side.
    """

    def __init__(self, scenario: Scenario, fixed: dict[str, float]) -> None:
        ocean, floor = scenario.ocean, scenario.floor
        changes = (*ocean.bottom_slope.support, *ocean.bottom_relief.support)
        self.level = not (floor.chart or floor.stated or any(changes))
        rows = [(1.0, 1.0, 0.0, 0.0, 0.0, 1.0)] if self.level else _drawn(scenario, fixed)
        if not rows:
            raise InputError("source.range has no open water around one of array.moorings")
        table = np.array(sorted(rows)).T
        self.flat, self.ratio, self._squares, self.bottom = *table[:2], table[2:5], table[5]

    def near(self, flat: float) -> Spread:
        """The paths of about this flat range (m). Near the ends fewer, to stay centred."""
        at = int(self.flat.searchsorted(flat))
        half = max(min(at, self.flat.size - at, _NEIGHBOURS // 2), _NEIGHBOURS // 6)
        rows = slice(max(at - half, 0), at + half)
        return Spread(self.ratio[rows], *np.sqrt(self._squares[:, rows].mean(axis=1)).tolist())


def _drawn(scenario: Scenario, fixed: dict[str, float]) -> list[tuple[float, ...]]:
    """For each open path: its flat range, the squares behind `Spread`, and the array's bottom."""
    index = np.arange(_PATHS)
    lattice = {"source.range": (index + 0.5) / _PATHS, "source.bearing": index * _GOLDEN % 1}
    even = {
        key: scenario.numbers[key].quantile(share).tolist()
        for key, share in lattice.items()
        if key in scenario.numbers
    }
    rows: list[tuple[float, ...]] = []
    shares = np.linspace(0, 1, 32)
    for at, values in enumerate(scenario.rows(_PATHS)):
        values |= fixed | {key: column[at] for key, column in even.items()}
        path, distance = scenario.open_path(values), values["source.range"]
        if path and distance > 0 and isinstance(path.bottom, Bathymetry):
            flat, bottom = path.flat_range, path.receiver_bottom_depth
            squares = (path.bottom.at(distance * shares) / bottom - 1) ** 2
            slope = float(path.bottom.at(distance - _FOOT * bottom) / bottom - 1) / _FOOT
            bottom -= values["ocean.bottom_offset"] - scenario.ocean.bottom_offset.centre
            rows.append((flat, distance / flat, squares.mean(), squares[0], slope**2, bottom))
    return rows
