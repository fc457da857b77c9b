"""Every ray from a source to each receiver, with its time, strength and path."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics.checks import Complexes, Floats, Indices, number
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.jit import hot, kernel
from seaduct.acoustics.labels import Variable, labelled_set
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays import found as row
from seaduct.acoustics.rays.column import placed
from seaduct.acoustics.rays.losses import Losses, absorbing_layer, boundary_exponent
from seaduct.acoustics.rays.search import (
    Ranking,
    Search,
    ranked,
)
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


@hot
def _describe(
    found: Floats, hits: Floats, losses: Losses, exponent: Complexes, out: NDArray[np.float32]
) -> None:
    """Fill a short row of `out` for each ray: its reals, and then its counts."""
    attenuation, cell = losses[3], 0
    for k in range(len(found)):
        cell = boundary_exponent(found, k, hits, losses, cell, exponent)
        layer, part = absorbing_layer(found, k, losses)
        rate = (1 - part) * attenuation[layer, 0] + part * attenuation[layer + 1, 0]
        size = math.exp(np.float32(exponent[0].real - rate * found[k, row.LENGTH]))
        turns = exponent[0].imag / (2 * math.pi)
        out[k, 0], out[k, 1] = (
            size / math.sqrt(found[k, row.SPREAD]),
            360 * (turns - np.ceil(turns - 0.5)),
        )
        out[k, 2] = math.degrees(found[k, row.LAUNCH])
        out[k, 3] = math.degrees(found[k, row.ARRIVAL])
        out[k, 4], out[k, 5] = found[k, row.SURFACES], found[k, row.BOTTOMS]
        out[k, 6] = found[k, row.CAUSTICS]


@kernel
def _tabulate(
    found: Floats,
    hits: Floats,
    losses: Losses,
    ranking: Ranking,
    places: Indices,
    times: Floats,
    reals: NDArray[np.float32],
    counts: NDArray[np.int16],
) -> None:
    """Write each receiver's rays to its row of the three tables, and pad the rest of the row."""
    order, starts, time = ranking
    short = np.empty((len(found), 8), np.float32)
    _describe(found, hits, losses, np.empty(1, np.complex128), short)
    for receiver, place in enumerate(places):
        size = starts[receiver + 1] - starts[receiver]
        for n in range(size):
            k, times[place, n] = order[starts[receiver] + n], time[starts[receiver] + n]
            for quantity in range(4):
                reals[quantity, place, n] = short[k, quantity]
            for quantity in range(3):
                counts[quantity, place, n] = short[k, 4 + quantity]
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
        np.empty((len(_COUNTS), receivers, width), np.int16),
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
    max_bounces: int | None = None,
    max_bottom_loss: float = 100,
) -> "xr.Dataset":
    """Every ray from the source to each receiver, as (range, depth, arrival) in order of time.

    A ray adds amplitude · exp(i phase) · exp(−2πi f time) to the Green's function. `amplitude`
    holds spreading, absorption and loss to the seabed at `frequency` (Hz), and `phase` (degrees)
    what reflections and caustics add. `launch_angle` and `arrival_angle` are in degrees from the
    horizontal, positive downward. `surface_bounces`, `bottom_bounces` and `caustics` are counts.
    A receiver has `count` rays, and then NaN or −1.

    Rays that leave more steeply than `max_angle` degrees, or bounce more than `max_bounces` times
    in all, are left out. So may be those that lose more than `max_bottom_loss` dB to the seabed.
    """
    frequency = number("frequency", frequency, *FREQUENCIES, "Hz")
    source_depth, range, depth = placed(ocean, source_depth, range, depth)
    search = Search(
        ocean,
        np.array([frequency]),
        number("max_angle", max_angle, 0, 90, "degrees"),
        number("max_bottom_loss", max_bottom_loss, 0, 1000, "dB"),
        math.inf if max_bounces is None else number("max_bounces", max_bounces, 0),
    )
    count = np.zeros(range.size * depth.size, np.int32)
    tables: list[NDArray[Any]] = []
    for block in search.blocks(source_depth, range, depth, np.zeros(depth.size)):
        ranking = ranked(block.found, block.receivers.size, row.TIME)
        count[block.receivers] = sizes = np.diff(ranking[1])
        if not tables or sizes.max() > tables[0].shape[1]:
            tables = _tables(count.size, int(1.1 * sizes.max()) + 4, tables)
        # The tables run by depth and then range, so that a block is written in one sweep.
        i, j = np.divmod(block.receivers, depth.size)
        _tabulate(block.found, block.hits, search.losses, ranking, j * range.size + i, *tables)
    stored = depth.size, range.size, -1
    times, reals, counts = (
        table.reshape(*table.shape[:-2], *stored).swapaxes(-2, -3)[..., : count.max()]
        for table in tables
    )
    dimensions = ("range", "depth", "arrival")
    variables: dict[str, Variable] = {"time": (dimensions, times, {"units": "s"})}
    for (name, units), values in zip(_REALS.items(), reals, strict=True):
        variables[name] = dimensions, values, {"units": units}
    for name, values in zip(_COUNTS, counts, strict=True):
        variables[name] = dimensions, values, {}
    variables["count"] = dimensions[:2], count.reshape(range.size, depth.size), {}
    attrs = {"frequency": frequency, "source_depth": source_depth}
    return labelled_set(variables, attrs, range=range, depth=depth)
