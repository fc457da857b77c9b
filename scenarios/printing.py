"""A scenario as TOML text to edit."""

import os
from typing import Any

import tomlkit

from seaduct.scenarios.loading import ScenarioLike, find, is_case, load
from seaduct.scenarios.overrides import Overrides, apply, parsed


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        items = tomlkit.array()
        items.extend(map(_inline, value))
        return items.multiline(len(value) > 2 and isinstance(value[0], list | dict))
    return value


def scenario_text(
    scenario: ScenarioLike, overrides: Overrides = None, resolved: bool = False
) -> str:
    """A checked scenario as TOML, with its comments and with `overrides` made.

    `resolved` gives instead what Seaduct makes of it: casts as rows, and every default filled in.
    """
    changes = dict(parsed(overrides))
    loaded = load(scenario, changes)
    # A change to keys that come out of a Toolbox case or a set of casts has no line to go on.
    derived = any(
        key.startswith(("ocean.file", "ocean.eofs.")) or key == "ocean" for key in changes
    )
    if isinstance(scenario, str | os.PathLike) and not (resolved or derived):
        path = find(scenario)
        if not is_case(path):
            document = tomlkit.parse(path.read_text("utf-8-sig"))
            if not (changes and isinstance(document["ocean"], str)):
                for key, value in changes.items():
                    apply(document, key, _inline(value))
                return tomlkit.dumps(document)
    tables = {
        name: {key: _inline(item) for key, item in table.items()}
        if isinstance(table, dict)
        else table
        for name, table in loaded.to_dict().items()
    }
    return tomlkit.dumps(tables)
