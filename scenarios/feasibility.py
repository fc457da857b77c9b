"""Refuse a scenario whose keys are each in range, but together can draw something impossible."""

import math

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.ocean import MAX_DEPTH, WATER_SPEEDS
from seaduct.scenarios.distributions import Distribution
from seaduct.scenarios.extremes import BottomExtremes
from seaduct.scenarios.floor import RELIEF_STEPS
from seaduct.scenarios.scenario import Scenario
from seaduct.scenarios.water import Columns

MAX_PATH_POINTS = 1_000_000
_TRIALS, _OPEN_PATHS = 1000, 10


def _largest(number: Distribution) -> float:
    return max(map(abs, number.support))


def _ordered(columns: Columns, name: str, *, repeats: bool) -> None:
    before, after = columns.high[0, :-1], columns.low[0, 1:]
    if (wrong := after < before if repeats else after <= before).any():
        at = int(wrong.argmax())
        raise InputError(
            f"{columns.key} must go by increasing {name}, but {after[at]:g} in row {at + 2} "
            f"follows {before[at]:g}"
        )


def check_rows(scenario: Scenario) -> None:
    """Every list of rows is in order, in every draw."""
    ocean = scenario.ocean
    shapes = (Columns(f"ocean.eofs.{i}.shape", eof.shape) for i, eof in enumerate(ocean.eofs))
    for columns in (*scenario.water.stated, *shapes):
        _ordered(columns, "depth", repeats=True)
    if scenario.floor.stated:
        _ordered(scenario.floor.stated, "range", repeats=False)
    if ocean.section:
        ranges = tuple((item.range, 0.0) for item in ocean.section)
        _ordered(Columns("ocean.section", ranges), "range", repeats=False)


def check(scenario: Scenario, bottom: BottomExtremes) -> None:
    """Raise, naming the keys, unless every draw is an ocean with its sensors in the water."""
    if scenario.array and scenario.pair:
        raise InputError("a scenario has either [array] or [pair], not both")
    if scenario.array and "seabed" not in scenario.ocean.model_fields_set:
        raise InputError("ocean.seabed is missing; an array needs its speed and density")
    farthest = scenario.source.range.support[1] if scenario.source else 0.0
    _check_water(scenario, farthest)
    _check_bottom(scenario, bottom, farthest)
    if scenario.array:
        _check_array(scenario, bottom)
    if scenario.pair:
        deepest = max(depth.support[1] for depth in scenario.pair.depths)
        _in_water("pair.depths", deepest, bottom.receiver, bottom)
    if scenario.source and (scenario.array or scenario.pair):
        _check_source(scenario, bottom)


def _check_water(scenario: Scenario, farthest: float) -> None:
    ocean, water = scenario.ocean, scenario.water
    shift = _largest(ocean.thermocline_shift) + _largest(ocean.thermocline_slope) * farthest / 1000
    scale = ocean.thermocline_scale.support[0]
    if shift >= scale / math.pi:
        keys = " with ocean.thermocline_slope" * any(ocean.thermocline_slope.support)
        raise InputError(
            f"ocean.thermocline_shift{keys} can move water {shift:g} m, which would overturn it; "
            f"the limit is ocean.thermocline_scale / π = {scale / math.pi:.1f} m"
        )
    for stated in water.stated:
        depth = np.union1d(stated.low[0], water.eof_depths)
        ends = np.array([np.interp(depth, rows[0], rows[1]) for rows in (stated.low, stated.high)])
        for key, at, change in water.eofs:
            ends += np.sort(
                np.outer(scenario.numbers[key].support, np.interp(depth, at, change)), 0
            )
        warming = ocean.surface_warming.support
        low, high = ends.min() + min(warming[0], 0), ends.max() + max(warming[1], 0)
        if low < WATER_SPEEDS[0] or high > WATER_SPEEDS[1]:
            keys = " with ".join(
                ["ocean.surface_warming"] * any(warming) + ["ocean.eofs"] * bool(water.eofs)
            )
            raise InputError(
                f"{keys} can take the sound speed from {low:g} to {high:g} m/s, but water's lies "
                f"from {WATER_SPEEDS[0]:g} to {WATER_SPEEDS[1]:g}"
            )


def _check_bottom(scenario: Scenario, bottom: BottomExtremes, farthest: float) -> None:
    ocean = scenario.ocean
    if bottom.deepest > MAX_DEPTH:
        raise InputError(f"{bottom.keys} can reach {bottom.deepest:g} m, past {MAX_DEPTH:g} m")
    shallowest = bottom.receiver if scenario.chart else bottom.between
    if shallowest < 0.1 and (scenario.array or scenario.pair or not scenario.floor.stated):
        uneven = farthest and (scenario.floor.stated or shallowest < bottom.receiver)
        where = f" within the {farthest:g} m of source.range" if uneven else ""
        raise InputError(f"{bottom.keys} can leave no water{where}: a depth of {shallowest:.4g} m")
    steps = RELIEF_STEPS * farthest / ocean.relief_length.support[0]
    if ocean.bottom_relief.support[1] and steps > MAX_PATH_POINTS:
        raise InputError(
            f"ocean.relief_length needs {steps:.3g} points along source.range, and the limit is "
            f"{MAX_PATH_POINTS:,}"
        )


def _in_water(
    key: str, depth: float, limit: float, bottom: BottomExtremes, advice: str = ""
) -> None:
    if depth > limit:
        raise InputError(
            f"{key} reaches {depth:g} m, which is in the seabed: {bottom.keys} can be as shallow "
            f"as {limit:.6g} m there" + advice
        )


def _check_array(scenario: Scenario, bottom: BottomExtremes) -> None:
    assert scenario.array
    array = scenario.array
    up, down = array.depth_offset.support
    key = "array.depths with array.depth_offset" if up or down else "array.depths"
    _in_water(key, max(array.depths) + down, bottom.receiver, bottom)
    top = min(array.depths) + up
    if top <= 0:
        raise InputError(f"{key} can lift an element {-top:g} m out of the water")
    if scenario.source:
        lean = math.sin(math.radians(min(array.tilt.support[0], 0)))
        reach = abs(lean * (bottom.deepest_at_receiver - top) + min(array.bow.support[0], 0))
        if (nearest := scenario.source.range.support[0]) <= reach:
            limit = f"the {reach:.3g} m that array.tilt and array.bow can lean" if nearest else "0"
            raise InputError(f"source.range reaches {nearest:g} m, but must be above {limit}")


def _check_source(scenario: Scenario, bottom: BottomExtremes) -> None:
    """Over a chart, and for a pair over an uneven bottom, some sources may be drawn again."""
    assert scenario.source
    depth = scenario.source.depth.support[1]
    level = "ocean.bottom" in scenario.numbers and bottom.source == bottom.receiver
    if level or (scenario.array and not scenario.chart):
        drawn = not scenario.source.depth.fixed and bottom.source < bottom.deepest
        advice = "; each key is drawn on its own, so end source.depth at that" * drawn
        return _in_water("source.depth", depth, bottom.source, bottom, advice)
    if depth > bottom.deepest:
        raise InputError(
            f"source.depth reaches {depth:g} m, which is in the seabed: {bottom.keys} is at most "
            f"{bottom.deepest:.6g} m deep"
        )
    found = 0
    for values in scenario.rows(_TRIALS):
        found += scenario.open_path(values) is not None
        if found == _OPEN_PATHS:
            return None
    raise InputError(
        f"only {found} of {_TRIALS:,} draws of source.range, source.bearing and source.depth stay "
        f"in the water that ocean.bottom covers"
    )
