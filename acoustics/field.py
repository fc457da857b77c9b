"""The Green's function, by whichever engine suits the ocean."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.bellhop import bellhop_field
from seaduct.acoustics.checks import Complexes
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.labels import labelled_array
from seaduct.acoustics.ocean import Bathymetry, Ocean
from seaduct.acoustics.paths.outward import outward_field
from seaduct.acoustics.rays import ray_field
from seaduct.acoustics.request import Request, checked
from seaduct.acoustics.waveguide.level import level_field

if TYPE_CHECKING:
    import xarray as xr

ENGINES = ("auto", "modes", "wavenumber", "coupled", "adiabatic", "parabolic", "rays", "bellhop")

_RAY_ENGINES = {"rays": ray_field, "bellhop": bellhop_field}


def _wave_field(ocean: Ocean, request: Request, engine: str) -> tuple[Complexes, set[str]]:
    level = ocean.is_level(request.farthest)
    if engine in ("modes", "wavenumber") and not level:
        raise UnsupportedError(
            f"the engine {engine} needs an ocean that is the same at every range; use auto"
        )
    if not level or engine == "parabolic":
        return outward_field(ocean, request, engine)
    engine = "auto" if engine in ("coupled", "adiabatic") else engine
    return level_field(ocean, float(ocean.bottom_at(0)), request, engine)


def _solve(ocean: Ocean, request: Request, engine: str) -> tuple[Complexes, str]:
    if engine not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if request.range.size > 1 and (np.diff(request.range) < 0).any():
        ascending, back = np.unique(request.range, return_inverse=True)
        field, name = _solve(ocean, replace(request, range=ascending), engine)
        return field[:, back], name
    if engine in _RAY_ENGINES:
        field, used = _RAY_ENGINES[engine](ocean, request), {engine}
    else:
        field, used = _wave_field(ocean, request, engine)
    if isinstance(ocean.bottom, Bathymetry):
        field[:, request.depth > ocean.bottom.at(request.range)[:, None]] = complex(np.nan, np.nan)
    return field, "+".join(sorted(used))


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
        G over (frequency, range, depth), and NaN where a `Bathymetry` buries a receiver.
        `attrs["engine"]` names the engines that were used.
    """
    request = checked(ocean, frequency, source_depth, range, depth, offset)
    field, used = _solve(ocean, request, engine)
    attrs = {"engine": used, "source_depth": request.source_depth}
    axes = {"frequency": request.frequency, "range": request.range, "depth": request.depth}
    return labelled_array("green", field, attrs, **axes)
