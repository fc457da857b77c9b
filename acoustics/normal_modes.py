"""Normal modes as a labelled dataset."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import number, vector
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.ocean import WATER_SPEEDS, Ocean
from seaduct.acoustics.request import MAX_VALUES, frequencies
from seaduct.acoustics.waveguide.column import column
from seaduct.acoustics.waveguide.exact import exact_modes
from seaduct.acoustics.waveguide.survey import phase, survey

if TYPE_CHECKING:
    import xarray as xr

_REACH = 1e6  # a dense profile is simplified only as far as keeps phases out to this range


def modes(
    ocean: Ocean,
    frequency: ArrayLike,
    depth: ArrayLike | None = None,
    max_phase_speed: float | None = None,
    range: float = 0.0,
) -> "xr.Dataset":
    """The normal modes, which travel as ψ(z) exp(−ikr) / √r.

    Args:
        ocean: The ocean.
        frequency: One or more, in hertz.
        depth: Where to give the shapes, in metres; the seabed is allowed. By default, an even
            grid through the water.
        max_phase_speed: In m/s. By default the half-space's speed, which gives the trapped modes.
            A higher one adds leaky modes.
        range: Where to take the bottom and the profile, if they change with range.

    Returns:
        `wavenumber` (complex, 1/m), `phase_speed` and `group_speed` (m/s) over (frequency, mode),
        and `shape` over (frequency, mode, depth), with ∫ψ²/ρ dz = 1 for ρ relative to the water.
        Modes count from 1 by falling wavenumber. A frequency with fewer modes is padded with NaN.
    """
    import xarray as xr

    frequency = frequencies(frequency)
    bottom = number("bottom", float(ocean.bottom_at(number("range", range, 0))), 0.1, unit="m")
    speed = ocean.seabed.speed
    if max_phase_speed is not None:
        speed = number("max_phase_speed", max_phase_speed, 100, unit="m/s")
    water = column(ocean, ocean.profile_at(range), bottom, frequency, _REACH)
    table = survey(water)
    if depth is None:
        points = int(8 * frequency.max() * bottom / WATER_SPEEDS[0]) // 100 * 100
        depth = np.linspace(0, bottom, min(max(points, 400), 2000) + 1)
    depth = vector("depth", depth, 0, unit="m")
    highest = water.omega.max()
    size = int(phase(table, highest, (highest / speed) ** 2)) * frequency.size * depth.size
    if size > MAX_VALUES:
        raise UnsupportedError(
            f"the shapes would hold {size:,} values, and the limit is {MAX_VALUES:,}; "
            "ask for fewer depths or frequencies"
        )

    found = [exact_modes(water, table, f, depth, speed) for f, _ in enumerate(frequency)]
    count = max(item.wavenumber.size for item in found)
    wavenumber = np.full((frequency.size, count), complex(np.nan, np.nan))
    group_speed = np.full(wavenumber.shape, np.nan)
    shape = np.full((*wavenumber.shape, depth.size), complex(np.nan, np.nan))
    for f, item in enumerate(found):
        held = f, slice(item.wavenumber.size)
        wavenumber[held], group_speed[held], shape[held] = item
    each = ("frequency", "mode")
    return xr.Dataset(
        {
            "wavenumber": (each, wavenumber, {"units": "1/m"}),
            "phase_speed": (each, water.omega[:, None] / wavenumber.real, {"units": "m/s"}),
            "group_speed": (each, group_speed, {"units": "m/s"}),
            "shape": ((*each, "depth"), shape, {"units": "m^-1/2"}),
        },
        {
            "frequency": ("frequency", frequency, {"units": "Hz"}),
            "mode": np.arange(1, count + 1),
            "depth": ("depth", depth, {"units": "m"}),
        },
    )
