"""From a preset's name or a file to a checked `Scenario`."""

import glob
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seaduct.acoustics import InputError
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.scenarios import feasibility
from seaduct.scenarios.extremes import bottom_extremes
from seaduct.scenarios.fields import hint, written
from seaduct.scenarios.floor import Floor
from seaduct.scenarios.messages import explained, require_known
from seaduct.scenarios.overrides import Overrides, apply, parsed
from seaduct.scenarios.profiles import Profiles, reading, rows
from seaduct.scenarios.readers import read_bty, read_env
from seaduct.scenarios.readers.notes import held, logger
from seaduct.scenarios.readers.text import read_text
from seaduct.scenarios.scenario import Scenario
from seaduct.scenarios.schema import VERSION, Tables
from seaduct.scenarios.toolbox import case_tables, ocean_table

log = logger(__name__)

ScenarioLike = Scenario | Mapping[str, Any] | str | os.PathLike[str]

MAX_BYTES = 20_000_000
_PRESETS = Path(__file__).parent / "presets"
_PATH_KEYS = {"ocean", "file", "profile", "casts", "bottom"}
_EOFS = "ocean.eofs."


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
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a TOML scenario: {error}") from None


@held()
def load(scenario: ScenarioLike, overrides: Overrides = None) -> Scenario:
    """Read and check a scenario.

    It is a preset's name, a TOML file, an Acoustics Toolbox `.env` file, a dict of tables or a
    `Scenario`. `overrides` changes keys, as `{"array.tilt": 2}` or as `--set` does,
    `["array.tilt=2"]`. Paths in a file are relative to it, and others to the working folder.
    """
    changes = parsed(overrides)
    folder, case = Path(), False
    if isinstance(scenario, Scenario):
        if not changes:
            return scenario
        document = scenario.to_dict()
    elif isinstance(scenario, Mapping):
        document = written(dict(scenario))
    else:
        path = find(scenario)
        case = is_case(path)
        document = case_tables(path) if case else _read(path)
        if path.parent != _PRESETS:
            folder = path.parent
    if isinstance(document.get("ocean"), str):
        document["ocean"] = {"file": document["ocean"]}
    if isinstance(ocean := document.get("ocean"), dict) and "file" in ocean:
        document["ocean"] = _merged(_toolbox_ocean(ocean.pop("file"), folder), ocean)
    for key, value in changes:
        if not key.startswith(_EOFS):
            _change(document, key, _from_here(key, value), folder)
    if case and "range" not in document.get("source", {}):
        document.pop("source", None)
        log.info(
            f"{scenario} has no ranges, in itself or in a .flp file, so it has no [source]. To "
            "simulate one, add such as --set 'source.range={uniform=[1000,9000]}'."
        )
    return _resolved(document, folder, [item for item in changes if item[0].startswith(_EOFS)])


def is_case(path: Path) -> bool:
    """Whether a scenario's file is an Acoustics Toolbox case."""
    return path.suffix.lower() == ".env"


def _toolbox_ocean(name: Any, folder: Path) -> dict[str, Any]:
    with reading("ocean.file"):
        return ocean_table(read_env(folder / Path(str(name)).expanduser()).ocean)


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _from_here(key: str, value: Any) -> Any:
    """A path given as an override, made absolute if it names something in the working folder."""
    if key.rpartition(".")[2] not in _PATH_KEYS:
        return value
    if isinstance(value, list):
        return [_from_here(key, item) if isinstance(item, str) else item for item in value]
    if isinstance(value, str) and (os.path.lexists(value) or glob.glob(value)):  # noqa: PTH207
        return str(Path(value).absolute())
    return value


def _change(document: dict[str, Any], key: str, value: Any, folder: Path) -> None:
    if value is None:
        require_known(key)
    if key == "ocean" and isinstance(value, str):
        value = _toolbox_ocean(value, folder)
    if key == "ocean.file" and value is not None:
        for name, item in _toolbox_ocean(value, folder).items():
            apply(document, f"ocean.{name}", item)
    else:
        apply(document, key, value)


def _checked(document: dict[str, Any]) -> Tables:
    try:
        return Tables.model_validate(document)
    except ValidationError as error:
        raise explained(error) from None


def _resolved(document: dict[str, Any], folder: Path, late: list[tuple[str, Any]]) -> Scenario:
    """Read the files that `document` names. The `late` changes are to what those files give."""
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise InputError(f"version is {version}, which needs a newer Seaduct than this one")
    ocean = document.get("ocean")
    ocean = ocean if isinstance(ocean, dict) else {}
    profiles = Profiles(ocean, folder)
    if isinstance(ocean.get("bottom"), str):
        path = (folder / Path(ocean["bottom"]).expanduser()).absolute()
        ocean["bottom"] = str(path)
        if path.suffix.lower() == ".bty":
            with reading("ocean.bottom"):
                bottom = read_bty(path)
            ocean["bottom"] = rows(bottom.range, bottom.depth)
    tables = _checked(document)
    with reading("ocean.bottom, around array.moorings"):
        floor = Floor(tables)
    draft = Scenario(tables, floor)
    feasibility.check_rows(draft)
    extremes = bottom_extremes(draft)
    profiles.complete(draft.water.stated, min(max(extremes.deepest, 0.1), MAX_DEPTH))
    for key, value in late:
        apply(document, key, value)
    scenario = Scenario(_checked(document), floor)
    feasibility.check_rows(scenario)
    feasibility.check(scenario, extremes)
    return scenario
