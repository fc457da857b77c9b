"""A scenario as TOML text to edit."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from seaduct.scenarios.fields import Table, steps, written
from seaduct.scenarios.loading import ScenarioLike, find, is_case, load
from seaduct.scenarios.overrides import Overrides, apply, parsed
from seaduct.scenarios.readers import read_env
from seaduct.scenarios.readers.text import read_text
from seaduct.scenarios.schema import SeabedTable

_HEAD = """\
# Any number may be { uniform = [low, high] }, { log_uniform = [low, high] } or
# { normal = [mean, sd] }. Lengths are in metres, and depth is positive down.
# `seaduct scenario FILE --resolved` also shows the keys that are at their defaults.
"""
_GRIDS = "depths", "frequencies"


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        items = tomlkit.array()
        items.extend(map(_inline, value))
        rows = value and isinstance(value[0], list | dict)
        return items.multiline(bool(rows) and (len(value) > 2 or isinstance(value[0], dict)))
    return value


def _as_steps(values: tuple[float, ...]) -> dict[str, float] | None:
    """The `{start, stop, step}` that gives exactly these values, if there are many and one does."""
    if len(values) < 5:
        return None
    table = {"start": values[0], "stop": values[-1], "step": round(values[1] - values[0], 10)}
    even = np.allclose(np.diff(values), table["step"], rtol=1e-6, atol=0)
    return table if even and table["step"] and steps(table) == list(values) else None


def _tidy(value: Any) -> Any:
    """`value` without the last digits that a change of units leaves, as in 0.10400000000000001."""
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_tidy, value))
    return float(f"{value:.15g}") if isinstance(value, float) else value


def _lines(table: Table, every: bool) -> dict[str, Any]:
    """A table's keys as TOML items; unless `every`, only those that differ from their defaults."""
    lines = {}
    for name, value in table:
        default = type(table).model_fields[name].get_default(call_default_factory=True)
        if value is None or (value == default and not (every or isinstance(value, SeabedTable))):
            continue
        if name in _GRIDS and (grid := _as_steps(value)):
            value = grid
        if name == "seabed":
            lines[name] = _lines(value, every)
        else:
            lines[name] = _inline(written(value) if every else _tidy(written(value)))
    return lines


def _source_to_add(case: Path) -> str:
    """The `[source]` of a Toolbox case that has no ranges, as comments."""
    depths = read_env(case, quiet=True).source_depths
    depth = 5 if depths is None else np.median(depths)
    return f"\n# [source]\n# range = {{ uniform = [1000, 10000] }}\n# depth = {depth:g}\n"


def scenario_text(
    scenario: ScenarioLike, overrides: Overrides = None, resolved: bool = False
) -> str:
    """A checked scenario as TOML, with its comments and with `overrides` made.

    `resolved` gives instead what Seaduct makes of it: casts as rows, and every default filled in.
    """
    changes = dict(parsed(overrides))
    loaded = load(scenario, changes)
    path = find(scenario) if isinstance(scenario, str | os.PathLike) else None
    # A change to keys that come out of a Toolbox case or a set of casts has no line to go on.
    derived = any(
        key.startswith(("ocean.file", "ocean.eofs.")) or key == "ocean" for key in changes
    )
    if path and not (resolved or derived or is_case(path)):
        document = tomlkit.parse(read_text(path))
        if not (changes and isinstance(document["ocean"], str)):
            for key, value in changes.items():
                apply(document, key, _inline(value))
            return tomlkit.dumps(document)
    tables = {
        name: _lines(value, resolved) if isinstance(value, Table) else value
        for name, value in loaded.tables
        if value is not None
    }
    text = tomlkit.dumps(tables)
    if resolved:
        return text
    return (
        _HEAD
        + text
        + (_source_to_add(path) if path and is_case(path) and not loaded.source else "")
    )
