"""The four arrivals of each of many pings, for a source that moves."""

import math

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.jit import kernel
from seaduct.localize.pair.likelihood import BY_SQUARE, Sea, arrive, surface_variance


@kernel
def trace(
    sea: Sea, shared: Floats, source: Floats, depths: Floats, squares: Floats, out: Floats
) -> None:
    """Fill `out` (ping, arrival, column) as `arrive` does, and then the variance from waves.

    The arrivals are direct and by the surface, at the front hydrophone and then at the rear one.
    `depths` and the squared ranges `squares` are (ping, hydrophone).
    """
    for ping in range(len(source)):
        for phone in range(2):
            pair, square = out[ping, 2 * phone : 2 * phone + 2], squares[ping, phone]
            arrive(sea, shared, source[ping], depths[ping, phone], square, pair)
            slowness = 2 * math.sqrt(square) * pair[1, BY_SQUARE]
            pair[1, -1] = surface_variance(sea.roughness, slowness, sea.columns[0, 1], 0.0)


def delays(times: Floats) -> Floats:
    """τ₁ᵣ₁, τ₂₁ and τ₂ᵣ₂ from (ping, arrival, ...). A NaN spoils only the delays that it is in."""
    return times[:, [1, 2, 3]] - times[:, [0, 0, 2]]
