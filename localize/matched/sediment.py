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
_HARDEST = 1.08, 1.15  # a sediment's speed at its top and its bottom, over the water's


def _barely_known(speed: Distribution) -> bool:
    return speed.sd >= _BARELY_KNOWN * speed.centre


def _written(layer: Any) -> dict[str, Any]:
    numbers = {
        key: getattr(layer, key).written() for key in ("thickness", "density", "attenuation")
    }
    if isinstance(layer.speed, Distribution):
        return numbers | {"speed": layer.speed.written()}
    return numbers | {"speed": [end.written() for end in layer.speed]}


def graded(scenario: Scenario, frequency: Floats) -> dict[str, Any]:
    """Overrides that give the seabed an unknown gradient as deep as sound reaches, or none."""
    seabed = scenario.ocean.seabed
    speed = seabed.layers[0].speed if seabed.layers else None
    if isinstance(speed, Distribution) and _barely_known(speed):
        return {"ocean.seabed.layers.0.speed": [speed.written(), speed.written()]}
    low, high = seabed.speed.support
    water = float(scenario.water.stated[0].low[1, -1])
    reach = min(_WAVELENGTHS * water / float(np.median(frequency)), _THICKEST)
    stated = sum(layer.thickness.support[1] for layer in seabed.layers)
    if not _barely_known(seabed.speed) or high <= 1.02 * water or stated > reach / 3:
        return {}
    # The half-space stands for whatever is harder.
    top = float(np.clip((low + high) / 2, 1.02 * water, _HARDEST[0] * water))
    bottom = min(high, _HARDEST[1] * water)
    layer = {
        "thickness": {"uniform": [0, reach - stated]},
        "speed": [{"uniform": [0.98 * water, top]}, {"uniform": [water, bottom]}],
        "density": {"uniform": [1.3, 2.1]},
        "attenuation": {"uniform": [0, max(seabed.attenuation.support[1], 0.3)]},
    }
    return {"ocean.seabed.layers": [*map(_written, seabed.layers), layer]}
