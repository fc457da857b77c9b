"""From a preset's name or a file to a checked `Scenario`."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seaduct.acoustics import InputError
from seaduct.scenarios.fields import hint, written
from seaduct.scenarios.messages import explained, require_known
from seaduct.scenarios.overrides import Overrides, apply, parsed
from seaduct.scenarios.scenario import Scenario
from seaduct.scenarios.schema import Tables

ScenarioLike = Scenario | Mapping[str, Any] | str | os.PathLike[str]

MAX_BYTES = 20_000_000
_PRESETS = Path(__file__).parent / "presets"


def presets() -> list[str]:
    """The names of the scenarios that come with Seaduct."""
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def find(name: str | os.PathLike[str]) -> Path:
    """The file of a scenario, from its path or a preset's name."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if str(name).lower() in presets():
        return _PRESETS / f"{str(name).lower()}.toml"
    raise InputError(f"{name} is neither a file nor a preset; {hint(str(name), presets())}")


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a scenario")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a TOML scenario: {error}") from None


def load(scenario: ScenarioLike, overrides: Overrides = None) -> Scenario:
    """Read and check a scenario: a preset's name, a TOML file, a dict of tables or a `Scenario`.

    `overrides` changes keys, as `{"array.tilt": 2}` or as `--set` does, `["array.tilt=2"]`.
    """
    changes = parsed(overrides)
    if isinstance(scenario, Scenario):
        if not changes:
            return scenario
        document = scenario.to_dict()
    elif isinstance(scenario, Mapping):
        document = written(dict(scenario))
    else:
        document = _read(find(scenario))
    for key, value in changes:
        if value is None:
            require_known(key)
        apply(document, key, value)
    try:
        return Scenario(Tables.model_validate(document))
    except ValidationError as error:
        raise explained(error) from None


def is_case(path: Path) -> bool:
    """Whether a scenario's file is an Acoustics Toolbox case."""
    return path.suffix.lower() == ".env"
