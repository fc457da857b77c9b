"""The bottom of one draw, along the path from its source to its receiver."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import Bathymetry, InputError
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.distributions import NORMAL_CUT
from seaduct.scenarios.plane import ellipsoid
from seaduct.scenarios.readers import Chart, read_chart
from seaduct.scenarios.schema import Tables
from seaduct.scenarios.streams import generator
from seaduct.scenarios.synthetic import SyntheticChart
from seaduct.scenarios.water import Columns, Values

RELIEF_STEPS = 16  # points in one `relief_length`
SHORE = 1.0  # m; shallower water on a chart counts as land
_NEAREST = 1e-6  # m; a source straight below a hydrophone still has a path


@dataclass(frozen=True)
class Path:
    """The bottom between a source and a receiver, with depths and ranges in metres.

    `flat_range` is ∫ (D_receiver / D(r))² dr: the range that would give the same field over a
    level bottom.
    """

    bottom: float | Bathymetry
    source_bottom_depth: float
    receiver_bottom_depth: float
    mean_bottom_depth: float
    flat_range: float


def path_over(bottom: float | Bathymetry, distance: float) -> Path | None:
    """The path to a receiver `distance` (m) from the source, or None where it meets land."""
    if not isinstance(bottom, Bathymetry):
        return Path(bottom, bottom, bottom, bottom, distance) if bottom > 0 else None
    inside = bottom.range[(bottom.range > 0) & (bottom.range < distance)]
    along = np.concatenate(([0], inside, [distance]))
    depth = bottom.at(along)
    if depth.min() <= 0:
        return None
    step = along[1:] - along[:-1]
    mean = (step * (depth[1:] + depth[:-1])).sum() / (2 * distance)
    flat = depth[-1] ** 2 * (step / (depth[1:] * depth[:-1])).sum()  # exact on straight pieces
    return Path(bottom, float(depth[0]), float(depth[-1]), float(mean), float(flat))


def _relief(seed: int, count: int) -> Floats:
    """Smooth random heights of unit RMS, `RELIEF_STEPS` to a typical wavelength, starting at 0.

    White noise is smoothed by a Gaussian, which gives the correlation ρ(x) = exp(−2π²x²/L²) and
    one upward crossing of the mean in each L. Taking away ρ times the first height is the same as
    keeping only the draws in which the receiver has its stated depth.
    """
    width = RELIEF_STEPS / (2 * math.pi)
    kernel = np.exp(-((np.arange(-RELIEF_STEPS // 2, RELIEF_STEPS // 2 + 1) / width) ** 2))
    noise = generator(seed, "relief").standard_normal(count + kernel.size - 1)
    height = np.convolve(noise, kernel / math.sqrt((kernel**2).sum()), "valid")
    height -= height[0] * np.exp(-0.5 * (np.arange(count) / width) ** 2)
    return height.clip(-NORMAL_CUT, NORMAL_CUT)


class Floor:
    """Builds the bottom of each draw: level, rows or a chart, plus offset, slope and relief."""

    def __init__(self, tables: Tables) -> None:
        bottom = tables.ocean.bottom
        self.places = list(tables.array.moorings.values()) if tables.array else []
        self.stated = Columns("ocean.bottom", bottom) if isinstance(bottom, tuple) else None
        self.from_receiver = tables.ocean.range_from == "receiver"
        self.chart: Chart | None = None
        if isinstance(bottom, str | SyntheticChart):
            if not (self.places and tables.source):
                raise InputError("a chart needs array.moorings and source.range")
            radius = tables.source.range.support[1]
            if isinstance(bottom, SyntheticChart):
                self.chart = bottom.chart(self.places, radius)
            else:
                self.chart = read_chart(bottom, self.places, radius, tables.ocean.chart_positive)

    def _toward_source(self, values: Values, out: Floats) -> tuple[Floats, Floats]:
        """Latitudes and longitudes at distances `out` along the geodesic from the mooring."""
        north, east = self.places[int(values["array.mooring"])]
        start = (np.full(out.size, value) for value in (east, north, values["source.bearing"]))
        longitude, latitude, _ = ellipsoid().fwd(*start, out)
        return latitude, longitude

    def position(self, values: Values) -> tuple[float, float]:
        """The source's latitude and longitude, in a scenario with moorings."""
        north, east = self.places[int(values["array.mooring"])]
        east, north, _ = ellipsoid().fwd(
            east, north, values["source.bearing"], values["source.range"]
        )
        return north, east

    def path(self, values: Values, distance: float) -> Path | None:
        """The path of one draw, or None where it meets land or leaves the chart."""
        offset = values["ocean.bottom_offset"]
        slope = math.tan(math.radians(values["ocean.bottom_slope"]))
        relief = values["ocean.bottom_relief"]
        distance = max(distance, _NEAREST)
        if self.chart:
            along = np.linspace(0, distance, math.ceil(2 * distance / self.chart.spacing) + 1)
            depth = self.chart.at(*self._toward_source(values, distance - along))
            if not (depth + min(offset, 0) >= SHORE).all():
                return None
        elif self.stated:
            along, depth = self.stated(values)
            if self.from_receiver:
                along, depth = distance - along[::-1], depth[::-1]
        elif slope or relief:
            along, depth = np.zeros(1), np.array([values["ocean.bottom"]])
        else:
            return path_over(values["ocean.bottom"] + offset, distance)
        if slope or relief:
            step = values["ocean.relief_length"] / RELIEF_STEPS if relief else distance
            out = step * np.arange(math.ceil(distance / step) + 1)
            change = slope * out
            if relief:
                change += relief * _relief(int(values["ocean.seed"]), out.size)
            nodes = np.union1d(np.concatenate((along, distance - out)).clip(0), [0])
            depth = np.interp(nodes, along, depth) + np.interp(distance - nodes, out, change)
            along = nodes
        return path_over(Bathymetry(along, np.maximum(depth + offset, 0)), distance)
