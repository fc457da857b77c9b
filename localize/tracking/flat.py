"""What one array would measure of a source at any place: the flat range ∫ (D_array / D)² dr."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Mask
from seaduct.scenarios import Scenario
from seaduct.scenarios.floor import SHORE
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers.charts.chart import wrap

_RADII, _BEARINGS = 384, 1024  # at most
_STEP = 5.0  # m, for derivatives


class FlatRanges:
    """Flat ranges from one mooring out to `reach` metres, from a table in distance and direction.

    Places are on `plane`. Past the chart's edge, and over land, the last depth goes on.
    """

    def __init__(self, scenario: Scenario, mooring: str, plane: Plane, reach: float) -> None:
        from scipy.ndimage import spline_filter

        self.origin = complex(plane.place(*scenario.moorings[mooring]))
        spacing = scenario.chart.spacing if scenario.chart else math.inf
        radii = np.linspace(0, reach, int(np.clip(2 * reach / spacing, 128, _RADII)))
        self._step = radii[1]
        if scenario.chart:
            ratio, self._blocked = self._on_chart(scenario, plane, radii)
        else:
            paths = [scenario.floor.path(scenario.values(), max(r, 1.0)) for r in radii]
            flat = np.array([[path.flat_range if path else np.nan for path in paths]])
            ratio, self._blocked = _continued(flat / radii.clip(1)), np.isnan(flat)
        self._table = spline_filter(np.pad(ratio, ((8, 8), (0, 0)), "wrap"), mode="nearest")

    def _on_chart(self, scenario: Scenario, plane: Plane, radii: Floats) -> tuple[Floats, Mask]:
        """Flat range over range (direction, distance), and whether land is in the way."""
        assert scenario.chart
        count = int(np.clip(2 * np.pi * radii[-1] / scenario.chart.spacing, 256, _BEARINGS))
        some = np.linspace(0, 1, 4)  # a cubic through four points of a ray is good to millimetres
        rays = radii[-1] * np.outer(some, np.exp(2j * np.pi * np.arange(count) / count))
        north, east = plane.degrees(self.origin + rays)
        polynomial = np.polynomial.polynomial
        along = [
            polynomial.polyval(radii / radii[-1], polynomial.polyfit(some, degrees, 3))
            for degrees in (north, wrap(east, east[0, 0]))
        ]
        depth = scenario.chart.at(*along) + scenario.ocean.bottom_offset.centre
        blocked = np.maximum.accumulate(depth < SHORE, axis=1)
        depth = _continued(np.where(blocked, np.nan, depth))
        pieces = depth[:, :1] ** 2 / (depth[:, 1:] * depth[:, :-1])
        return np.c_[np.ones(count), pieces.cumsum(axis=1) / np.arange(1, len(radii))], blocked

    def _cells(self, places: Complexes) -> tuple[Floats, Floats]:
        offset = places - self.origin
        rows, columns = self._blocked.shape
        turn = np.angle(offset) / (2 * np.pi) % 1
        return turn * rows, np.minimum(np.abs(offset) / self._step, columns - 1)

    def ratio(self, places: Complexes) -> Floats:
        """Flat range over true range."""
        from scipy.ndimage import map_coordinates

        row, column = self._cells(places)
        cells = np.array([row + 8, column])
        return np.asarray(map_coordinates(self._table, cells, mode="nearest", prefilter=False))

    def with_slope(self, places: Complexes) -> tuple[Floats, Complexes]:
        """Flat range over true range, and its gradient (per metre) as east + i × north."""
        here, east, north = self.ratio(places + _STEP * np.array([[0], [1], [1j]]))
        return here, (east - here + 1j * (north - here)) / _STEP

    def blocked(self, places: Complexes) -> Mask:
        """Which places are on land or behind it."""
        row, column = (cell.round().astype(int) for cell in self._cells(places))
        return np.asarray(self._blocked[row % len(self._blocked), column])


def _continued(values: Floats) -> Floats:
    """Each row with its NaNs replaced by the last number before them, or by 1 if there is none."""
    last = np.maximum.accumulate(np.isfinite(values) * np.arange(values.shape[1]), axis=1)
    return np.nan_to_num(np.take_along_axis(values, last, axis=1), nan=1.0)
