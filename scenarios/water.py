"""The sound speed of one draw: the stated profile, changed by what the scenario lets vary."""

import math
from collections.abc import Mapping

import numpy as np

from seaduct.acoustics import Section, SoundSpeed
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.distributions import Distribution
from seaduct.scenarios.schema import OceanTable, Rows

Values = Mapping[str, float]

# A shift bends each straight piece of the profile. Points are added until straight lines follow
# the bend to this many m/s for each metre of shift; the solver's time grows with their number.
_SHIFT_TOLERANCE = 0.01


class Columns:
    """The two columns of rows that a scenario states at `key`, some cells of which may be drawn."""

    def __init__(self, key: str, rows: Rows) -> None:
        self.key = key
        self.drawn = [
            (f"{key}.{i}.{j}", (j, i))
            for i, row in enumerate(rows)
            for j, cell in enumerate(row)
            if isinstance(cell, Distribution)
        ]
        ends = [[c.support if isinstance(c, Distribution) else (c, c) for c in row] for row in rows]
        self.low, self.high = np.array(ends).T.copy()

    def __call__(self, values: Values) -> Floats:
        """The columns in one draw, as an array of shape (2, rows)."""
        columns: Floats = self.low.copy()
        for key, cell in self.drawn:
            columns[cell] = values[key]
        return columns


def _with_points(depth: Floats, speed: Floats, extra: Floats) -> tuple[Floats, Floats]:
    """The same profile, with points at the `extra` depths too."""
    extra = extra[depth.take(depth.searchsorted(extra), mode="clip") != extra]
    if not extra.size:
        return depth, speed
    merged = np.concatenate((depth, extra))
    order = merged.argsort(kind="stable")
    return merged[order], np.concatenate((speed, np.interp(extra, depth, speed)))[order]


def _shifted(depth: Floats, speed: Floats, shift: float, scale: float) -> tuple[Floats, Floats]:
    """The profile once water at each depth z < `scale` has sunk by `shift` sin(π z / `scale`)."""
    depth, speed = _with_points(depth, speed, np.array([0.0, scale]))
    thickness, change = depth[1:] - depth[:-1], abs(speed[1:] - speed[:-1])
    # A chord of length h misses by h²/8 of the curvature, which is gradient × shift × (π/scale)².
    pieces = np.sqrt(change * thickness * ((np.pi / scale) ** 2 / (8 * _SHIFT_TOLERANCE)))
    for at in np.flatnonzero((pieces > 1) & (depth[:-1] < scale))[::-1]:
        inside = np.linspace(depth[at], depth[at + 1], math.ceil(pieces[at]) + 1)[1:-1]
        depth, speed = _with_points(depth, speed, inside)
    return depth + np.where(depth < scale, shift * np.sin(depth * (np.pi / scale)), 0), speed


class Water:
    """Builds the profiles of each draw: EOFs first, then the thermocline's shift, then warming."""

    def __init__(self, ocean: OceanTable) -> None:
        self.ranges = np.array([0.0, *(item.range for item in ocean.section)])
        self.stated = [Columns("ocean.profile", ocean.profile)] + [
            Columns(f"ocean.section.{i}.profile", item.profile)
            for i, item in enumerate(ocean.section)
        ]
        shapes = (np.array(eof.shape).T.copy() for eof in ocean.eofs)
        self.eofs = [(f"ocean.eofs.{i}.weight", s[0], s[1]) for i, s in enumerate(shapes)]
        self.eof_depths = np.unique([row[0] for eof in ocean.eofs for row in eof.shape])
        self._from_receiver = ocean.range_from == "receiver"

    def profile(self, values: Values, distance: float) -> SoundSpeed | Section:
        """The sound speed between a source and a receiver `distance` (m) away."""
        slope = values["ocean.thermocline_slope"] / 1000 if distance else 0.0
        if len(self.stated) == 1 and not slope:
            depth, speed = self.stated[0](values)
            return self._varied(depth, speed, values, 0.0)
        ranges = distance - self.ranges[::-1] if self._from_receiver else self.ranges
        stated = self.stated[::-1] if self._from_receiver else self.stated
        nodes = ranges[ranges > 0]
        if slope:  # between nodes, speeds blend where water should move: keep that move small
            steps = math.ceil(abs(slope) * distance / (0.02 * values["ocean.thermocline_scale"]))
            nodes = np.union1d(nodes, np.linspace(0, distance, steps + 1))
        nodes = np.union1d(nodes, [0.0])
        profiles = []
        for node, place in zip(nodes, np.interp(nodes, ranges, range(len(stated))), strict=True):
            depth, speed = stated[int(place)](values)
            if share := place % 1:
                other = stated[int(place) + 1](values)
                depth, speed = _with_points(depth, speed, np.unique(other[0]))
                speed = speed + share * (np.interp(depth, other[0], other[1]) - speed)
            profiles.append(self._varied(depth, speed, values, slope * max(distance - node, 0)))
        return Section(nodes, profiles)

    def _varied(self, depth: Floats, speed: Floats, values: Values, sunk: float) -> SoundSpeed:
        if self.eofs:
            depth, speed = _with_points(depth, speed, self.eof_depths)
            for key, at, change in self.eofs:
                speed = speed + values[key] * np.interp(depth, at, change)
        if shift := values["ocean.thermocline_shift"] + sunk:
            depth, speed = _shifted(depth, speed, shift, values["ocean.thermocline_scale"])
        if warming := values["ocean.surface_warming"]:
            reach = values["ocean.warming_depth"]
            depth, speed = _with_points(depth, speed, np.array([0.0, reach]))
            speed = speed + warming * np.maximum(1 - depth / reach, 0)
        return SoundSpeed(depth, speed)
