"""From `--vary` to scenarios: the truth at each value, and what the estimator assumes there."""

import itertools
import json
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.simulation import whole
from seaduct.scenarios import Overrides, Scenario, ScenarioLike, load, unit_of
from seaduct.scenarios.extremes import bottom_extremes
from seaduct.scenarios.fields import Grid, written
from seaduct.scenarios.overrides import parsed

Vary = Mapping[str, Iterable[Any]] | Iterable[str] | None
Assume = Literal["centre", "prior", "truth"]

MAX_VARIANTS = 500
COUNT, SPACING = "array.elements", "array.spacing"
_BOTTOM, _OFFSET = "ocean.bottom", "ocean.bottom_offset"
_LAYOUT = "array.depths", "signal.frequencies"  # a dataset states these, so every estimator knows
_NUMBER = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*"


@dataclass(frozen=True)
class Factor:
    """A key and the values to give it. With the `unit` %, they are changes from its centre."""

    key: str
    values: tuple[Any, ...]
    unit: str

    @property
    def labels(self) -> list[float] | list[str]:
        """The values as a table's cells: all numbers, or else all text."""
        if all(type(value) in (int, float) for value in self.values):
            return [float(value) for value in self.values]
        return [
            v if isinstance(v, str) else json.dumps(v).replace("null", "none") for v in self.values
        ]


@dataclass(frozen=True)
class Variant:
    """One point of a sweep: its place along each factor, its ocean, and the estimator's."""

    at: tuple[int, ...]
    truth: Scenario
    assumed: Scenario


def _split(text: str) -> tuple[str, list[Any]]:
    """The key and values of `KEY=A,B,...` or `KEY=START:STOP:STEP`."""
    key, _, listed = (part.strip() for part in text.partition("="))
    if not (key and listed):
        raise InputError(f"--vary needs KEY=A,B,... or KEY=START:STOP:STEP, not {text!r}")
    if found := re.fullmatch(":".join([f"({_NUMBER})%?"] * 3), listed):
        ends = dict(zip(("start", "stop", "step"), map(float, found.groups()), strict=True))
        try:
            steps = [int(step) if step.is_integer() else step for step in Grid()(ends)]
        except ValueError as error:
            raise InputError(f"--vary {key} {error}") from None
        return key, [f"{step}%" for step in steps] if "%" in listed else steps
    try:
        return key, tomllib.loads(f"values = [{listed}]")["values"]
    except (ValueError, RecursionError):  # bare words, such as the names of files
        return key, [parsed([f"{key}={item}"])[0][1] for item in listed.split(",") if item.strip()]


def _factor(key: str, given: Iterable[Any]) -> Factor:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"{key} needs a list of values to vary over, not {given!r}")
    values = [written(value) for value in given]
    relative = [isinstance(v, str) and bool(re.fullmatch(f"{_NUMBER}%", v)) for v in values]
    unit = "m" if key == SPACING else unit_of(key)
    if any(relative):
        if not all(
            is_share or value == 0 for is_share, value in zip(relative, values, strict=True)
        ):
            raise InputError(f"{key}: give every value in per cent, or none")
        values, unit = [float(str(value).rstrip("%")) for value in values], "%"
    factor = Factor(key, tuple(values), unit)
    if not values or len(set(factor.labels)) < len(values):
        raise InputError(f"{key} needs one or more values to vary over, and none twice")
    return factor


def factors(vary: Vary) -> list[Factor]:
    """At most two keys with their values, from a mapping or from texts as `--vary` takes them."""
    texts = [vary] if isinstance(vary, str) else vary or ()
    items = vary.items() if isinstance(vary, Mapping) else map(_split, texts)
    found = [_factor(key, values) for key, values in items]
    if len(found) > 2 or len({factor.key for factor in found}) < len(found):
        raise InputError("vary one key, or a grid of two different keys")
    if (count := math.prod(len(factor.values) for factor in found)) > MAX_VARIANTS:
        raise InputError(f"that makes {count:,} scenarios, and the limit is {MAX_VARIANTS}")
    return found


def _changed_by(base: Scenario, key: str, percent: float) -> tuple[str, float]:
    """The key to set, and its value. An uneven bottom moves as a whole, by the receivers' depth."""
    if key == _OFFSET or (key == _BOTTOM and key not in base.numbers):
        bottom, offset = bottom_extremes(base), base.numbers[_OFFSET].centre
        return _OFFSET, offset + percent / 100 * (bottom.receiver + bottom.deepest_at_receiver) / 2
    if key not in base.numbers or not base.numbers[key].centre:
        raise InputError(f"{key} has no centre here to take per cents of; give its own values")
    return key, base.numbers[key].centre * (1 + percent / 100)


def _depths(base: Scenario, count: Any, spacing: Any) -> list[float]:
    """Even depths about the array's middle. A count alone keeps its length."""
    if not base.array:
        raise InputError(f"{COUNT} and {SPACING} need a scenario with an [array]")
    top, bottom = min(base.array.depths), max(base.array.depths)
    count = whole(COUNT, len(base.array.depths) if count is None else count, 2, 1000)
    if spacing is None:
        spacing = (bottom - top) / (count - 1)
    elif type(spacing) not in (int, float) or not spacing > 0:
        raise InputError(f"{SPACING} must be a number above 0, not {spacing!r}")
    return list(((top + bottom) / 2 + spacing * (np.arange(count) - (count - 1) / 2)).round(6))


def _changes(base: Scenario, varied: list[Factor], at: tuple[int, ...]) -> dict[str, Any]:
    pairs = [(factor, factor.values[index]) for factor, index in zip(varied, at, strict=True)]
    changes = dict(_changed_by(base, f.key, v) if f.unit == "%" else (f.key, v) for f, v in pairs)
    if changes.keys() & {COUNT, SPACING}:
        changes["array.depths"] = _depths(base, *(changes.pop(k, None) for k in (COUNT, SPACING)))
    return changes


def is_sought(scenario: Scenario, key: str) -> bool:
    """Whether a key says where the source is, which no estimator may be told."""
    return key in ("source.range", "source.bearing") or (
        key == "source.depth" and not scenario.array
    )


def at_centre(base: Scenario, keys: Iterable[str]) -> dict[str, float]:
    """The changes that fix these keys, and any numbers under them, at their centres."""
    under = tuple(f"{key}." for key in keys)
    return {
        key: number.centre
        for key, number in base.uncertain.items()
        if f"{key}.".startswith(under)
        and not (is_sought(base, key) or key in ("array.mooring", "ocean.seed"))
    }


def changed(scenario: ScenarioLike, overrides: Overrides, changes: Mapping[str, Any]) -> Scenario:
    """The scenario from its own source, so that keys which name files can be changed too."""
    kept = {key: value for key, value in parsed(overrides) if key not in changes}
    return load(scenario, kept | dict(changes))


def variants(
    scenario: ScenarioLike,
    overrides: Overrides,
    base: Scenario,
    varied: list[Factor],
    assume: Assume,
) -> list[Variant]:
    """Every combination of values, the last factor changing fastest.

    Variants whose estimators assume the same scenario share one `assumed` object.
    """
    found, assumptions = [], dict[str, Scenario]()
    for at in itertools.product(*(range(len(factor.values)) for factor in varied)):
        changes = _changes(base, varied, at)
        known = {
            key: value
            for key, value in changes.items()
            if key.startswith(_LAYOUT) or (assume == "truth" and not is_sought(base, key))
        }
        known = (at_centre(base, changes) if assume == "centre" else {}) | known
        try:
            truth = changed(scenario, overrides, changes)
            if (name := json.dumps(known)) not in assumptions:
                assumptions[name] = changed(scenario, overrides, known)
        except InputError as error:
            told = (f"{f.key} = {f.values[i]}" for f, i in zip(varied, at, strict=True))
            raise type(error)(f"at {' and '.join(told)}: {error}") from None
        found.append(Variant(at, truth, assumptions[name]))
    return found
