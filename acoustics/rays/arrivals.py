"""Every ray from a source to each receiver, with its time, strength and path."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Floats, number
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import kernel
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.column import placed
from seaduct.acoustics.rays.search import (
    Indices,
    Losses,
    Search,
    absorbing_layer,
    boundary_factor,
    ranked,
)
from seaduct.acoustics.rays.times import grid_dataset
from seaduct.acoustics.request import FREQUENCIES

if TYPE_CHECKING:
    import xarray as xr

MAX_ARRIVALS = 100_000_000
_REALS = {
    "amplitude": "1/m",
    "phase": "degrees",
    "launch_angle": "degrees",
    "arrival_angle": "degrees",
}
_COUNTS = ("surface_bounces", "bottom_bounces", "caustics")


@kernel
def _tabulate(
    found: Floats,
    hits: Floats,
    losses: Losses,
    order: Indices,
    starts: Indices,
    places: Indices,
    times: Floats,
    reals: NDArray[np.float32],
    counts: NDArray[np.int32],
) -> None:
    """Write each receiver's rays to its row of the three tables, and pad the rest of the row."""
    factor, cell = np.empty(1, np.complex128), 0
    factors = np.empty(len(found), np.complex128)
    for k in range(len(found)):
        cell = boundary_factor(found, k, hits, losses, cell, factor)
        factors[k] = factor[0]
    attenuation = losses[2]
    for receiver, place in enumerate(places):
        size = starts[receiver + 1] - starts[receiver]
        for n in range(size):
            k = order[starts[receiver] + n]
            value = factors[k]
            amplitude = math.sqrt((value.real**2 + value.imag**2) / found[k, row.SPREAD])
            if attenuation[0, 0] > 0:
                layer, part = absorbing_layer(found, k, losses)
                rate = (1 - part) * attenuation[layer, 0] + part * attenuation[layer + 1, 0]
                amplitude *= math.exp(-rate * found[k, row.LENGTH])
            times[place, n], reals[0, place, n] = found[k, row.TIME], amplitude
            reals[1, place, n] = math.degrees(math.atan2(value.imag, value.real))
            reals[2, place, n] = math.degrees(found[k, row.LAUNCH])
            reals[3, place, n] = math.degrees(found[k, row.ARRIVAL])
            counts[0, place, n], counts[1, place, n] = found[k, row.SURFACES], found[k, row.BOTTOMS]
            counts[2, place, n] = found[k, row.CAUSTICS]
        for n in range(size, times.shape[1]):
            times[place, n] = reals[0, place, n] = reals[1, place, n] = math.nan
            reals[2, place, n] = reals[3, place, n] = math.nan
            counts[0, place, n] = counts[1, place, n] = counts[2, place, n] = -1


def _tables(receivers: int, width: int, old: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Tables of times, reals and counts with room for `width` rays, which keep the `old` ones."""
    if receivers * width > MAX_ARRIVALS:
        raise UnsupportedError(
            f"{receivers:,} receivers with up to {width:,} rays each are more than the limit of "
            f"{MAX_ARRIVALS:,}: ask for fewer receivers, or lower max_angle or max_bottom_loss"
        )
    tables: list[NDArray[Any]] = [
        np.empty((receivers, width)),
        np.empty((len(_REALS), receivers, width), np.float32),
        np.empty((len(_COUNTS), receivers, width), np.int32),
    ]
    for table, before, padding in zip(tables, old, (np.nan, np.nan, -1), strict=False):
        table[..., : before.shape[-1]], table[..., before.shape[-1] :] = before, padding
    return tables


def eigenrays(
    ocean: Ocean,
    frequency: float,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    *,
    max_angle: float = 90,
    max_bottom_loss: float = 100,
) -> "xr.Dataset":
    """Every ray from the source to each receiver, as (range, depth, arrival) in order of time.

    A ray adds amplitude · exp(i phase) · exp(−2πi f time) to the Green's function. `amplitude`
    holds spreading, absorption and loss to the seabed at `frequency` (Hz), and `phase` (degrees)
    what reflections and caustics add. `launch_angle` and `arrival_angle` are in degrees from the
    horizontal, positive downward. `surface_bounces`, `bottom_bounces` and `caustics` are counts.
    A receiver has `count` rays, and then NaN or −1.

    Rays that leave more steeply than `max_angle` degrees are left out, and so may be those that
    lose more than `max_bottom_loss` dB to the seabed.
    """
    frequency = number("frequency", frequency, *FREQUENCIES, "Hz")
    source_depth, range, depth = placed(ocean, source_depth, range, depth)
    search = Search(
        ocean,
        np.array([frequency]),
        number("max_angle", max_angle, 0, 90, "degrees"),
        number("max_bottom_loss", max_bottom_loss, 0, 1000, "dB"),
    )
    count = np.zeros(range.size * depth.size, np.int32)
    tables: list[NDArray[Any]] = []
    for block in search.blocks(source_depth, range, depth, np.zeros(depth.size)):
        order, starts = ranked(block.found, block.receivers.size, row.TIME)
        count[block.receivers] = sizes = np.diff(starts)
        if not tables or sizes.max() > tables[0].shape[1]:
            tables = _tables(count.size, int(1.1 * sizes.max()) + 4, tables)
        _tabulate(block.found, block.hits, search.losses, order, starts, block.receivers, *tables)
    times, reals, counts = (
        table.reshape(*table.shape[:-2], range.size, depth.size, -1)[..., : count.max()]
        for table in tables
    )
    dimensions = ("range", "depth", "arrival")
    variables: dict[str, Any] = {"time": (dimensions, times, {"units": "s"})}
    for (name, units), values in zip(_REALS.items(), reals, strict=True):
        variables[name] = dimensions, values, {"units": units}
    variables |= {name: (dimensions, values) for name, values in zip(_COUNTS, counts, strict=True)}
    variables["count"] = dimensions[:2], count.reshape(range.size, depth.size)
    rays = grid_dataset(variables, range, depth)
    rays.attrs.update(frequency=frequency, source_depth=source_depth)
    return rays
