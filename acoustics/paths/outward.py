"""Choose the engines for an ocean that changes with range.

Coupled modes answer each frequency that their own checks pass, and the parabolic equation the
rest. Both march outward, so neither holds close to the source, where the ocean is taken as level
if it nearly is, and rays are used if it isn't.
"""

import math
from dataclasses import replace

import numpy as np

from seaduct.acoustics.checks import Complexes
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.paths.coupled import coupled_field
from seaduct.acoustics.paths.medium import frozen, relief
from seaduct.acoustics.paths.parabolic import parabolic_field
from seaduct.acoustics.rays import ray_field
from seaduct.acoustics.request import Request
from seaduct.acoustics.waveguide.level import level_field

_NEAR_WAVELENGTHS = 2.5
_NEAR_DEPTHS = 0.4
_LEVEL = 0.3  # radians of k · relief, under which the bottom counts as level
_RAYS = 18.0  # the least k · depth at which rays hold close to the source


def _near(ocean: Ocean, request: Request, k: float, limit: float) -> tuple[Complexes, set[str]]:
    """One frequency at one range under `limit`."""
    ocean = frozen(ocean, request.farthest)
    _, depths = relief(ocean, request.farthest)
    if k * np.ptp(depths) < _LEVEL:
        bottom = max(float(ocean.bottom_at(request.farthest / 2)), request.source_depth)
        return level_field(ocean, bottom, request, "auto")
    if k * depths.min() > _RAYS:
        return ray_field(ocean, request), {"rays"}
    raise UnsupportedError(
        f"at {request.frequency[0]:g} Hz over this slope no engine holds nearer than "
        f"{limit:.0f} m, and range {request.nearest:g} m was asked for"
    )


def _far(ocean: Ocean, request: Request, engine: str) -> tuple[Complexes, set[str]]:
    if engine == "parabolic":
        return parabolic_field(ocean, request), {engine}
    field, valid = coupled_field(ocean, request, couple=engine != "adiabatic")
    used = {"coupled" if engine == "auto" else engine} if valid.any() else set()
    if valid.all():
        return field, used
    rest = replace(request, frequency=request.frequency[~valid])
    if engine != "auto":
        raise UnsupportedError(
            f"{engine} modes don't hold on this path at {rest.frequency[0]:g} Hz: it is too steep "
            "or too short, or the seabed lets too much sound leak; use the engine auto or parabolic"
        )
    field[~valid] = parabolic_field(ocean, rest)
    return field, used | {"parabolic"}


def outward_field(ocean: Ocean, request: Request, engine: str) -> tuple[Complexes, set[str]]:
    """The field at ascending ranges, and the engines that gave it."""
    k = 2 * math.pi * request.frequency / ocean.profile_at(0).speed.min()
    limit = np.maximum(_NEAR_WAVELENGTHS * 2 * math.pi / k, _NEAR_DEPTHS * ocean.bottom_at(0))
    close = request.range.searchsorted(limit - request.offset.min())
    if not close.any():
        return _far(ocean, request, engine)
    if engine != "auto":
        raise UnsupportedError(
            f"the engine {engine} holds from {limit.max():.0f} m out, and range "
            f"{request.nearest:g} m was asked for; use the engine auto"
        )
    field, used = np.empty(request.shape, complex), set()
    for f, count in enumerate(close):
        one = replace(request, frequency=request.frequency[f : f + 1])
        for r in range(count):
            here = replace(one, range=one.range[r : r + 1])
            field[f, r], names = _near(ocean, here, k[f], limit[f])
            used |= names
        if count < one.range.size:
            field[f, count:], names = _far(ocean, replace(one, range=one.range[count:]), engine)
            used |= names
    return field, used
