"""The Green's function, by whichever engine suits the ocean."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Complexes
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.request import Request, checked
from seaduct.acoustics.waveguide.level import level_field

if TYPE_CHECKING:
    import xarray as xr

ENGINES = ("auto", "modes", "wavenumber", "coupled", "adiabatic", "parabolic", "rays", "bellhop")


def _solve(ocean: Ocean, request: Request, engine: str) -> tuple[Complexes, str]:
    if engine not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if (np.diff(request.range) < 0).any():
        ascending, back = np.unique(request.range, return_inverse=True)
        field, used = _solve(ocean, replace(request, range=ascending), engine)
        return field[:, back], used
    if ocean.is_level(request.farthest) and engine in ("auto", "modes", "wavenumber"):
        return level_field(ocean, ocean.profile_at(0), float(ocean.bottom_at(0)), request, engine)
    raise UnsupportedError(f"the engine {engine} can't model this ocean")


def green_values(
    ocean: Ocean,
    frequency: ArrayLike,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    offset: ArrayLike | None = None,
    engine: str = "auto",
) -> tuple[Complexes, str]:
    """`green` as a plain array, and the name of the engine that gave it."""
    return _solve(ocean, checked(ocean, frequency, source_depth, range, depth, offset), engine)


def green(
    ocean: Ocean,
    frequency: ArrayLike,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    offset: ArrayLike | None = None,
    engine: str = "auto",
) -> "xr.DataArray":
    """The pressure from a point source, which is exp(−ikR)/R in free space.

    Transmission loss is −20 log₁₀|G|, and `irfft(G · S)` is the signal received from a source
    whose spectrum at 1 m is S.

    Args:
        ocean: The ocean.
        frequency: One or more, in hertz.
        source_depth: In metres.
        range: One or more horizontal distances from the source, in metres.
        depth: One or more receiver depths, in metres.
        offset: Metres added to the range at each depth, for an array that leans or bows.
        engine: One of `ENGINES`. `auto` takes the quickest that is accurate for this ocean.

    Returns:
        G over (frequency, range, depth). `attrs["engine"]` names the engines that were used.
    """
    import xarray as xr

    request = checked(ocean, frequency, source_depth, range, depth, offset)
    field, used = _solve(ocean, request, engine)
    return xr.DataArray(
        field,
        {
            "frequency": ("frequency", request.frequency, {"units": "Hz"}),
            "range": ("range", request.range, {"units": "m"}),
            "depth": ("depth", request.depth, {"units": "m"}),
        },
        ("frequency", "range", "depth"),
        name="green",
        attrs={"engine": used, "source_depth": request.source_depth},
    )
