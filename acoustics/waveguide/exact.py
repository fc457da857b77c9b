"""Every mode up to a phase speed, to rounding, however strongly loss has moved them."""

import math
from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.waveguide.atlas import atlas
from seaduct.acoustics.waveguide.column import BOTTOM, END_SPEED, SPEED, TOP, Column, stops
from seaduct.acoustics.waveguide.mesh import Mesh, mesh
from seaduct.acoustics.waveguide.refining import polish, shapes_of
from seaduct.acoustics.waveguide.roots import ALL, Goal, find
from seaduct.acoustics.waveguide.survey import Survey

_ERROR = 1e-12  # of x, relative to its largest value
_NUDGE = 2e-7  # of frequency, for the group speed
_SKEW = 4e-11  # of speed from top to bottom, which parts the modes of twin ducts


class ExactModes(NamedTuple):
    """The modes of one frequency, by falling real wavenumber."""

    wavenumber: Complexes
    group_speed: Floats
    shape: Complexes  # (mode, depth)


def _mesh(column: Column, table: Survey, f: int, depth: Floats, loss: float) -> tuple[Mesh, float]:
    """A mesh that is good to rounding, and the largest ω²/c²."""
    top = table.top * column.omega[f] ** 2
    return mesh(column, f, stops(depth), _ERROR * top, math.sqrt(top), loss, False), top


def _polished(
    column: Column, table: Survey, f: int, gamma: Complexes, loss: float
) -> tuple[Complexes, Floats]:
    return polish(*_mesh(column, table, f, np.empty(0), loss), gamma)


def _roots(column: Column, table: Survey, f: int, lowest: float) -> Complexes | None:
    """γ of each mode. If loss mixes the modes, it is turned on in steps that keep them apart."""
    surface = stops(np.zeros(1))
    endless = np.full(table.slowness.size, math.inf)
    blank = atlas(column.omega.size, 0, 1, 0.0)
    far = 1e-5 / (_ERROR * column.omega[f] * math.sqrt(table.top))
    for loss in (1.0, 0.0):
        goal = Goal(0.0, far, lowest, 1e-5, loss, ALL)
        modes = find(column, table, endless, f, surface, goal, False, blank)
        if modes.complete:
            break
    else:
        return None
    gamma = modes.gamma[: modes.found]
    rate, step = np.zeros_like(gamma), 1e-3
    while loss < 1:
        step = min(step, 1 - loss)
        guess = gamma + rate * step
        new, gap = _polished(column, table, f, guess, loss + step)
        if np.all(np.abs(new**2 - guess**2) < 0.3 * gap):
            gamma, rate, loss, step = new, (new - gamma) / step, loss + step, 2 * step
        elif (step := step / 4) < 1e-14:
            return None
    return gamma


def exact_modes(column: Column, table: Survey, f: int, depth: Floats, speed: float) -> ExactModes:
    """The modes at frequency `f` whose phase speed, loss aside, is under `speed`."""
    gamma = _roots(column, table, f, speed**-2)
    if gamma is None:
        segments = column.segments.copy()
        skew = 1 + _SKEW * segments[:, [TOP, BOTTOM]] / segments[-1, BOTTOM]
        segments[:, [SPEED, END_SPEED]] *= skew
        column = column._replace(segments=segments)
        gamma = _roots(column, table, f, speed**-2)
    omega = column.omega[f]
    if gamma is None:
        raise UnsupportedError(
            f"the modes up to {speed:g} m/s at {omega / (2 * math.pi):g} Hz can't all be told "
            "apart; lower max_phase_speed"
        )
    gamma = gamma[gamma.real + gamma.imag > 0]  # the rest have crossed the branch line
    if gamma.size == 0:
        return ExactModes(gamma, gamma.real, np.empty((0, depth.size), complex))
    gamma, _ = _polished(column, table, f, gamma, 1.0)
    nudged = column._replace(omega=column.omega * (1 + _NUDGE))
    higher, _ = _polished(nudged, table, f, gamma * (1 + _NUDGE), 1.0)
    base = (omega / column.base_speed) ** 2
    k = np.sqrt(gamma**2 + base)
    k = k.real - 1j * np.abs(k.imag)
    change = (higher - gamma) * (higher + gamma) / _NUDGE + 2 * base  # ω dx/dω
    order = np.argsort(-k.real, kind="stable")
    shape = shapes_of(*_mesh(column, table, f, depth, 1.0), gamma[order]).T
    buried = np.flatnonzero(depth > column.segments[-1, BOTTOM])
    shape[:, buried] *= np.exp(np.outer(gamma[order], column.segments[-1, BOTTOM] - depth[buried]))
    return ExactModes(k[order], 1 / (change / (2 * k * omega)).real[order], shape)
