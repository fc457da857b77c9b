"""The bottom of one draw, along the path from its source to its receiver."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import Bathymetry
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.distributions import NORMAL_CUT, Distribution
from seaduct.scenarios.schema import OceanTable
from seaduct.scenarios.streams import generator
from seaduct.scenarios.water import Columns, Values

RELIEF_STEPS = 16  # points in one `relief_length`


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
        return Path(bottom, bottom, bottom, bottom, distance)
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
    """Builds the bottom of each draw: level or stated by rows, plus offset, slope and relief."""

    def __init__(self, ocean: OceanTable) -> None:
        level = isinstance(ocean.bottom, Distribution)
        self.stated = None if level else Columns("ocean.bottom", ocean.bottom)
        self._from_receiver = ocean.range_from == "receiver"

    def path(self, values: Values, distance: float) -> Path | None:
        """The path of one draw, or None where it meets land."""
        offset = values["ocean.bottom_offset"]
        slope = math.tan(math.radians(values["ocean.bottom_slope"]))
        relief = values["ocean.bottom_relief"]
        if self.stated:
            along, depth = self.stated(values)
            if self._from_receiver:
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
