"""A freer seabed, for when the one that a scenario barely knows can't explain what was heard.

No real seabed is a half-space, or a layer of one speed. Over a broad band those stand in well
enough, but at a few tones a wrong place can then fit better than the right one.
"""

from typing import Any

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.scenarios import Distribution, Scenario

_BARELY_KNOWN = 0.01  # a speed's deviation, as a share of it
_WAVELENGTHS, _THICKEST = 3, 25.0  # how far sound at low angles reaches into a sediment; metres


def _barely_known(speed: Distribution) -> bool:
    return speed.sd >= _BARELY_KNOWN * speed.centre


def graded(scenario: Scenario, frequency: Floats) -> dict[str, Any]:
    """Overrides that give the top of the seabed an unknown gradient, if it has none."""
    seabed = scenario.ocean.seabed
    if seabed.layers:
        speed = seabed.layers[0].speed
        if not (isinstance(speed, Distribution) and _barely_known(speed)):
            return {}
        return {"ocean.seabed.layers.0.speed": [speed.written(), speed.written()]}
    low, high = seabed.speed.support
    water = float(scenario.water.stated[0].low[1, -1])
    if not _barely_known(seabed.speed) or high <= 1.02 * water:
        return {}
    thickest = min(_WAVELENGTHS * water / float(np.median(frequency)), _THICKEST)
    top = max((low + high) / 2, 1.02 * water)
    layer = {
        "thickness": {"uniform": [0, thickest]},
        "speed": [{"uniform": [0.98 * water, top]}, {"uniform": [water, high]}],
        "density": {"uniform": [1.3, 2.1]},
        "attenuation": {"uniform": [0, max(seabed.attenuation.support[1], 0.3)]},
    }
    return {"ocean.seabed.layers": [layer]}
