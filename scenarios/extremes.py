"""How shallow and how deep a scenario's bottom can get, over everything that it can draw."""

import math
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError
from seaduct.scenarios.distributions import NORMAL_CUT
from seaduct.scenarios.floor import SHORE
from seaduct.scenarios.scenario import Scenario


@dataclass(frozen=True)
class BottomExtremes:
    """The least depths (m) at the receiver, at the source and between them, and the greatest.

    `keys` names what sets them. On a chart, the source can be anywhere that has water.
    """

    receiver: float
    source: float
    between: float
    deepest: float
    deepest_at_receiver: float
    keys: str


def _at_moorings(scenario: Scenario) -> list[float]:
    assert scenario.chart
    depths = []
    for name, place in scenario.moorings.items():
        depths.append(float(scenario.chart.at(*place)))
        if not depths[-1] >= SHORE:
            where = "off the chart" if math.isnan(depths[-1]) else "on land"
            raise InputError(
                f"array.moorings.{name} is {where}, at latitude {place[0]:g}, "
                f"longitude {place[1]:g}"
            )
    return depths


def bottom_extremes(scenario: Scenario) -> BottomExtremes:
    """Bounds that hold in every draw."""
    ocean, floor = scenario.ocean, scenario.floor
    nearest, farthest = scenario.source.range.support if scenario.source else (0.0, 0.0)
    if scenario.chart:
        anchors = _at_moorings(scenario)
        receiver, anchor = min(anchors), max(anchors)
        source = between = SHORE
        deepest = float(np.nanmax(scenario.chart.depth))
    elif floor.stated:
        (along, low), (along_high, high) = floor.stated.low, floor.stated.high
        if not np.array_equal(along, along_high):
            low = np.full(low.size, low.min())

        def least(start: float, stop: float) -> float:
            return float(np.interp([start, stop, *along.clip(start, stop)], along, low).min())

        receiver, source = least(nearest, farthest), least(0, 0)
        if floor.from_receiver:
            receiver, source = source, receiver
        between, deepest = least(0, farthest), float(high.max())
        anchor = deepest
    else:
        between, deepest = scenario.numbers["ocean.bottom"].support
        receiver, source, anchor = between, between, deepest
    down, up = ocean.bottom_offset.support
    rise, fall = (math.tan(math.radians(angle)) for angle in ocean.bottom_slope.support)
    relief = NORMAL_CUT * ocean.bottom_relief.support[1]
    changes = ("bottom_offset", "bottom_slope", "bottom_relief")
    used = [name for name in changes if any(scenario.numbers[f"ocean.{name}"].support)]
    return BottomExtremes(
        receiver=receiver + down,
        source=source + down + min(rise * nearest, rise * farthest) - relief,
        between=between + down + min(rise * farthest, 0) - relief,
        deepest=deepest + up + max(fall * farthest, 0) + relief,
        deepest_at_receiver=anchor + up,
        keys=" with ".join(f"ocean.{name}" for name in ("bottom", *used)),
    )
