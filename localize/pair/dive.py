"""The path of one source through all of its pings, heard on a towed pair.

The unknowns are curves in time: the source's place, and the wandering errors of the array's
heading, of its length and of both depth sensors. The errors that never change are each sensor's
bias, the profile's modes, the lengths of both cables, the heading's bias, and how the array lay at
the start. Since all are solved for together, none of them averages away, and a turn can show them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.localize.pair.arrivals import delays, trace
from seaduct.localize.pair.likelihood import (
    BY_DEPTH,
    BY_MODE,
    BY_SOURCE,
    BY_SQUARE,
    CORRELATION_1,
    CORRELATION_2,
    DEPTH_1,
    DEPTH_2,
    ECHO_SCATTER,
    ERROR_1R1,
    ERROR_DEPTH,
    TIME,
)
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.series import STEADY_TIME
from seaduct.localize.tracking.banded import Rows
from seaduct.localize.tracking.smoother import Misfits, Scales, Smoother, Wander

# The curves, and the last of the shared unknowns, which the biases and the profile come before.
EAST, NORTH, DOWN, SWING, STRETCH, SENSOR_1, SENSOR_2 = range(7)
CABLE, HEADING, START, TOW = range(-4, 0)

_SHADOW = 100.0  # χ² of a ping that no ray explains
_SWING_TIME, _SENSOR_TIME = 300.0, 600.0  # s
_SENSOR_DRIFT = 0.2  # of the bias
# No array is just where the model puts it. These stand even if the scenario states no error.
_LEAST_HEADING, _LEAST_BIAS, _STRETCH = 0.5, 0.05, 0.3  # degrees, m and m
_SHAKE, _SURGE = 0.05, 0.3  # m, new for each ping: of the rear hydrophone, and of the whole array


class Array(NamedTuple):
    """The array at each ping: the front hydrophone's place, and the unit step ahead.

    `doubt` is that of `Pose` in radians. `shift` (m) and `twist` (radians anticlockwise) are what
    one standard deviation more of tow cable would do to the place and to the heading.
    """

    place: Complexes
    ahead: Complexes
    doubt: Floats
    shift: Complexes
    twist: Floats


@dataclass(frozen=True)
class Heard:
    """One source's pings in order of time, and the array that heard each."""

    seconds: Floats
    pings: Floats
    array: Array

    def take(self, rows: Indices) -> "Heard":
        """Some of the pings."""
        array = Array(*(column[rows] for column in self.array))  # type: ignore[arg-type]
        return Heard(self.seconds[rows], self.pings[rows], array)


class Dive(Smoother):
    """A source that moves at about `speed` m/s in any direction. `spacing` (s) is the knots'."""

    axes, outlier, noises, least_agility = 3, 16.0, (1.0, 50.0), 0.25
    slacks = 100.0, 1.0

    def __init__(
        self, model: Model, heard: Heard, speed: float, spacing: float, scales: Scales
    ) -> None:
        self.model, self.heard, self.sea, self.speed = model, heard, model.bottomless_sea, speed
        self.heading_error = math.radians(max(model.heading_error, _LEAST_HEADING))
        self._bias = max(model.depth_bias, _LEAST_BIAS)
        self._depths = heard.pings[:, [DEPTH_1, DEPTH_2]]
        self._rise = self._depths[:, 1] - self._depths[:, 0]
        self._length, length_sd = model.separation(self._rise)
        self._length_sd = np.maximum(length_sd, _STRETCH)
        self._picked = np.isfinite(heard.pings[:, :3])
        self._whiten = np.zeros((len(heard.seconds), 3, 3))
        wanders = [
            Wander(0.7 * self.heading_error, _SWING_TIME),
            Wander(_STRETCH, _SWING_TIME),
            *[Wander(_SENSOR_DRIFT * self._bias, _SENSOR_TIME)] * 2,
        ]
        groups = np.where(self._picked, np.arange(3), -1)
        velocity, shared = Wander(0.7 * speed, STEADY_TIME), 2 + len(model.modes) + 4
        super().__init__(heard.seconds, groups, spacing, velocity, wanders, shared, scales)
        place = np.interp(self.nodes, heard.seconds, heard.array.place)
        depth = np.interp(self.nodes, heard.seconds, self._depths[:, 0])
        self._front = np.c_[place.real, place.imag, depth]
        bias = np.full(len(heard.seconds), 0.8 * self.heading_error)
        self.swings = np.c_[bias, heard.array.doubt, heard.array.twist]
        self._at_nodes = self.curves.basis(self.nodes)

    def front(self, shared: Floats) -> Complexes:
        """The front hydrophone's place at each ping."""
        return np.asarray(self.heard.array.place + shared[TOW] * self.heard.array.shift)

    def ahead(self, values: Floats, shared: Floats) -> Complexes:
        """The unit step from the rear hydrophone to the front one at each ping."""
        turn = values[:, SWING] + self.swings @ shared[HEADING:]
        return np.asarray(self.heard.array.ahead * np.exp(1j * turn))

    def _linearised(self, values: Floats, shared: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each delay's misfit (s), its derivatives in the curves and the rest, and the arrivals."""
        array, count = self.heard.array, len(values)
        ahead = self.ahead(values, shared)
        length = self._length + self._length_sd * shared[CABLE] + values[:, STRETCH]
        offset = values[:, EAST] + 1j * values[:, NORTH] - self.front(shared)
        offsets = np.array([offset, offset + length * ahead]).T.copy()
        depths = self._depths + values[:, SENSOR_1:] + self._bias * shared[:2]
        bottom = self.sea.columns[-1, 0]
        source = values[:, DOWN].clip(0.1, bottom)
        arrivals = np.zeros((count, 4, BY_MODE + len(self.model.modes) + 1))
        trace(self.sea, shared, source, depths.clip(0.1, bottom), np.abs(offsets) ** 2, arrivals)
        misfit = delays(arrivals[..., TIME]) - self.heard.pings[:, :3]
        arrivals = np.nan_to_num(arrivals, copy=False)

        pull = 2 * arrivals[..., BY_SQUARE] * offsets.repeat(2, axis=1)  # gradients in the plane
        rear = np.array([0, 0, 1, 1])
        along = pull * ahead.conj()[:, None] * rear
        by_curve = np.stack(
            [
                *(pull.real, pull.imag, arrivals[..., BY_SOURCE]),
                *(along.imag * length[:, None], along.real),
                *(arrivals[..., BY_DEPTH] * phone for phone in (1 - rear, rear)),
            ],
            axis=-1,
        )
        by_shared = np.concatenate(
            [
                self._bias * by_curve[..., SENSOR_1:],
                arrivals[..., BY_MODE:-1],
                by_curve[..., [STRETCH]] * self._length_sd[:, None, None],
                by_curve[..., [SWING]] * self.swings[:, None],
            ],
            axis=-1,
        )
        by_shared[..., TOW] -= (pull * array.shift.conj()[:, None]).real
        return misfit, delays(by_curve), delays(by_shared), arrivals

    def prepare(self) -> float:
        """Find each ping's covariance: its picks', the waves', the sensors' and the array's own."""
        pings, picked = self.heard.pings, self._picked
        _, slopes, _, arrivals = self._linearised(self.at(self.seconds), self.shared)
        errors, sensor = pings[:, ERROR_1R1:ERROR_DEPTH], pings[:, ERROR_DEPTH]
        correlation = np.tile(np.eye(3), (len(pings), 1, 1))
        correlation[:, 1, [0, 2]] = pings[:, [CORRELATION_1, CORRELATION_2]]
        correlation[:, [0, 2], 1] = pings[:, [CORRELATION_1, CORRELATION_2]]
        covariance = correlation * errors[:, None] * errors[..., None]
        waves = np.maximum(arrivals[:, [1, 3], -1], pings[:, [ECHO_SCATTER]] ** 2)
        covariance[:, [0, 2], [0, 2]] += waves

        length = self._length.clip(1)
        sag = 0.0 if self.model.pair.cable is None else math.sqrt(2) * sensor * self._rise / length
        sds = np.zeros((len(pings), SENSOR_2 + 1))
        sds[:, :DOWN], sds[:, SENSOR_1:] = _SURGE, sensor[:, None]
        sds[:, SWING], sds[:, STRETCH] = _SHAKE / length, np.hypot(_SHAKE, sag)
        moves = slopes * sds[:, None]
        covariance += moves @ moves.mT
        covariance = np.where(picked[:, None] & picked[..., None], covariance, np.eye(3))
        factor = np.linalg.cholesky(covariance)
        self._whiten = np.linalg.inv(factor) * picked[..., None]
        return 2 * float(np.log(factor[:, range(3), range(3)]).sum())

    def misfits(self, values: Floats, shared: Floats) -> Misfits:
        misfit, by_curve, by_shared, _ = self._linearised(values, shared)
        unlit = np.asarray((np.isnan(misfit) & self._picked).any(axis=1), float)
        whiten = self._whiten * (1 - unlit)[:, None, None]
        whitened = (whiten @ np.nan_to_num(misfit)[..., None])[..., 0]
        return Misfits(whitened, whiten @ by_curve, whiten @ by_shared, _SHADOW * unlit)

    def _offsets(self, state: Floats) -> Floats:
        """From the front hydrophone to the source, as (node, axis)."""
        return np.asarray(self.curves.values(self._at_nodes, state)[:, :3] - self._front)

    def motion(self, speeds: Rows, turns: Rows, state: Floats) -> list[Rows]:
        """The cost of the motion, as if the source stayed at its present distance; and the prior.

        A path drawn nearer moves less, so the plain cost would shrink every range. The integral
        over paths has a volume that makes up for this, and so does holding the distance. Only
        speeds that are above the usual still pull the source in.
        """
        offsets = self._offsets(state)
        square, held = (
            (one**2).sum(axis=1) + 30.0**2 for one in (offsets, self._offsets(self.state))
        )
        outward = self.curves.rows(self._at_nodes, (offsets / square[:, None])[:, None]).local
        usual = 3 * (1 + (self.curves.end - self.curves.start) / (2 * STEADY_TIME))
        excess = float((speeds.times(self.state) ** 2).sum()) / usual
        parts = []
        for rows, power in (speeds, 1 / max(excess, 1.0)), (turns, 1.0):
            node = np.arange(len(rows.first)) // 3
            local = rows.local - power * rows.misfit[:, None] * outward[node]
            parts.append(rows._replace(local=local).scaled((held / square)[node] ** (power / 2)))
        return [*parts, self._prior(offsets)]

    def _prior(self, offsets: Floats) -> Rows:
        """The scenario's log slant range and depth as normals, which count once for the path."""
        slant, depth, depth_sd = self.model.usual_source
        depth_sd = math.hypot(depth_sd, 200 * self.speed if self.speed > 0.1 else 0.5)
        weight = len(offsets) ** -0.5 / np.array([2.0, depth_sd])
        square = (offsets**2).sum(axis=1) + 1
        misfit, slopes = np.zeros((len(offsets), 2)), np.zeros((len(offsets), 2, 3))
        misfit[:, 0], slopes[:, 0] = 0.5 * np.log(square / slant**2), offsets / square[:, None]
        misfit[:, 1], slopes[:, 1, DOWN] = offsets[:, DOWN] + self._front[:, DOWN] - depth, 1.0
        return self.curves.rows(self._at_nodes, weight[:, None] * slopes, weight * misfit)

    def limits(self, state: Floats) -> list[Rows]:
        """The source stays in the water."""
        depth = self.curves.values(self._at_nodes, state)[:, DOWN]
        beyond = depth - depth.clip(1.0, self.model.deepest)
        if not beyond.any():
            return super().limits(state)
        slopes = (beyond != 0)[:, None, None] * np.eye(3)[DOWN] / 3
        return [
            *super().limits(state),
            self.curves.rows(self._at_nodes, slopes, beyond[:, None] / 3),
        ]
