"""Carry a profile on to the surface and the seabed."""

import logging

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import SoundSpeed
from seaduct.scenarios.readers.notes import logger

log = logger(__name__)

STEP = 500.0
"""The spacing (m) of added points, which follows the curve of `compression` to 0.01 m/s."""
FAR = 0.25
"""A guess at more than this share of the water column is a warning, and not just a note."""


def compression(depth: ArrayLike) -> Floats:
    """What pressure adds to the speed (m/s) at a depth (m): 0.0163 z + 1.675e-7 z².

    These are the depth terms of Mackenzie (1981), and hardly depend on temperature or salinity.
    """
    depth = np.asarray(depth, dtype=float)
    return np.asarray(depth * (1.630e-2 + 1.675e-7 * depth))


def extend_profile(profile: SoundSpeed, bottom: float, quiet: bool = False) -> SoundSpeed:
    """The profile from the surface to at least `bottom` (m); itself, if it already spans that.

    Past each end the water keeps the temperature and salinity that it has there, so only pressure
    changes the speed. What was added is logged, unless `quiet`.
    """
    depth, speed = profile.depth, profile.speed
    top, end = float(depth[0]), float(depth[-1])
    if top == 0 and end >= bottom:
        return profile
    above = np.arange(0, top, STEP)
    below = np.append(np.arange(end, bottom, STEP)[1:], bottom) if bottom > end else np.empty(0)
    extended = SoundSpeed(
        np.concatenate([above, depth, below]),
        np.concatenate(
            [
                speed[0] + compression(above) - compression(top),
                speed,
                speed[-1] + compression(below) - compression(end),
            ]
        ),
    )
    if not quiet:
        parts = [f"from {top:g} m up to the surface"] * (top > 0)
        parts += [f"from {end:g} m down to {bottom:g} m"] * (bottom > end)
        far = top + max(bottom - end, 0) > FAR * bottom
        log.log(
            logging.WARNING if far else logging.INFO,
            "Extended the profile %s, at constant temperature and salinity%s.",
            " and ".join(parts),
            "; much of the water column is therefore a guess" if far else "",
        )
    return extended
