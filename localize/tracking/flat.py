"""What one array would measure of a source at any place: the flat range ∫ (D_array / D)² dr."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Mask
from seaduct.acoustics.jit import kernel
from seaduct.localize.tracking.curves import PIECES
from seaduct.scenarios import Scenario
from seaduct.scenarios.floor import SHORE
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers.charts.chart import wrap

_RADII, _BEARINGS = 384, 1024  # at most
_WRAP = 8  # directions that are repeated at each end of the table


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
        self._table = spline_filter(np.pad(ratio, ((_WRAP, _WRAP), (0, 0)), "wrap"), mode="nearest")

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

    def ratio(self, places: Complexes) -> tuple[Floats, Complexes]:
        """Flat range over true range, and its gradient (per metre) as east + i × north."""
        row, column = self._cells(places)
        value, around, outward = _spline(self._table, row + _WRAP, column)
        offset = places - self.origin
        distance = np.abs(offset).clip(1e-3)
        around *= len(self._blocked) / (2 * np.pi * np.maximum(distance, self._step))
        outward *= (column < self._table.shape[1] - 1) / self._step
        return value, (outward + 1j * around) * offset / distance

    def blocked(self, places: Complexes) -> Mask:
        """Which places are on land or behind it."""
        row, column = (cell.round().astype(int) for cell in self._cells(places))
        return np.asarray(self._blocked[row % len(self._blocked), column])


@kernel
def _spline(table: Floats, rows: Floats, columns: Floats) -> Floats:
    """A bicubic B-spline of these coefficients, and its derivatives by row and by column."""
    out, weights = np.zeros((3, rows.size)), np.empty((2, 2, 4))
    for at in range(rows.size):
        if not math.isfinite(rows[at] + columns[at]):
            out[:, at] = math.nan
            continue
        row, column = int(rows[at]), int(columns[at])
        for axis, t in enumerate((rows[at] - row, columns[at] - column)):
            for i in range(4):
                a, b, c, d = PIECES[0, i], PIECES[1, i], PIECES[2, i], PIECES[3, i]
                weights[axis, 0, i] = a + t * (b + t * (c + t * d))
                weights[axis, 1, i] = b + t * (2 * c + t * 3 * d)
        for i in range(4):
            for j in range(4):
                value = table[row + i - 1, min(max(column + j - 1, 0), table.shape[1] - 1)]
                out[0, at] += value * weights[0, 0, i] * weights[1, 0, j]
                out[1, at] += value * weights[0, 1, i] * weights[1, 0, j]
                out[2, at] += value * weights[0, 0, i] * weights[1, 1, j]
    return out


def _continued(values: Floats) -> Floats:
    """Each row with its NaNs replaced by the last number before them, or by 1 if there is none."""
    last = np.maximum.accumulate(np.isfinite(values) * np.arange(values.shape[1]), axis=1)
    return np.nan_to_num(np.take_along_axis(values, last, axis=1), nan=1.0)
