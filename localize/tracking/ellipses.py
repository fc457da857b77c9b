"""Error ellipses that hold 95%."""

import math

import numpy as np

from seaduct.acoustics.checks import Complexes, Floats
from seaduct.generate.results import CONFIDENCE
from seaduct.localize.tracking.banded import Rows, System
from seaduct.scenarios.plane import azimuth_of, toward

ELLIPSE = ("ellipse_major", "ellipse_minor", "ellipse_azimuth")
_SIDES = 32
_BEND = 0.2
_REACH = -2 * math.log(1 - CONFIDENCE)  # χ² with two degrees of freedom


def covariances(system: System, east: Rows, north: Rows) -> Floats:
    """The covariance (row, 2, 2) of two quantities."""
    both = system.covariance(east, north)
    entries = [system.covariance(east), both, both, system.covariance(north)]
    return np.stack(entries, axis=-1).reshape(-1, 2, 2)


def shifted(shift: Floats) -> Floats:
    """The covariance (row, 2, 2) of an error that moves each place by `shift` (row, 2), RMS.

    A large one moves it along a curve, so the ellipse is given some width.
    """
    width = _BEND**2 * (shift**2).sum(axis=1)
    return np.asarray(shift[:, :, None] * shift[:, None] + width[:, None, None] * np.eye(2))


def ellipses(covariance: Floats) -> Floats:
    """Semi-axes (m) and the major one's azimuth (0° to 180°) as (3, row), from east and north."""
    (east, both), (_, north) = covariance.T
    lopsided = (east - north) / 2 + 1j * both
    major, minor = (
        np.sqrt(_REACH * ((east + north) / 2 + side * np.abs(lopsided)).clip(0)) for side in (1, -1)
    )
    return np.array([major, minor, azimuth_of(np.sqrt(lopsided)) % 180])


def outlines(major: Floats, minor: Floats, azimuth: Floats) -> Complexes:
    """Closed anticlockwise rings (row, point) about the ellipses' centres."""
    turn = 2 * np.pi * (np.arange(_SIDES + 1) % _SIDES) / _SIDES
    ring = np.outer(major, np.cos(turn)) + 1j * np.outer(minor, np.sin(turn))
    return np.asarray(ring * toward(azimuth)[:, None])


def reach(ellipse: Floats, offset: Complexes) -> Floats:
    """How far out each offset is from the centre of its ellipse (3, row), with 1 at the edge."""
    turned = offset * toward(ellipse[2]).conj()
    return np.asarray(np.hypot(turned.real / ellipse[0], turned.imag / ellipse[1]))
