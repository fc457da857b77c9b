"""Turn what the schema rejects into one line that names the key."""

from collections.abc import Iterator
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any, get_args

from pydantic import ValidationError

from seaduct.acoustics import InputError
from seaduct.scenarios.fields import Table, hint
from seaduct.scenarios.schema import Tables

# Keys that say how to read a file. They are spent before the schema sees the scenario.
FILE_KEYS = ("file", "profile_columns", "salinity", "casts", "eof_count")


def _keys(kind: Any, above: str = "") -> Iterator[str]:
    if isinstance(kind, type) and issubclass(kind, Table):
        for name, field in kind.model_fields.items():
            yield above + name
            yield from _keys(field.annotation, f"{above}{name}.")
    else:
        for inner in get_args(kind):
            yield from _keys(inner, above)


def _generic(key: str) -> str:
    return ".".join(part for part in key.split(".") if not part.isdecimal())


def unknown_key(key: str) -> InputError:
    """The error for a key that no scenario has, with the key that was probably meant."""
    known = [*_keys(Tables), *(f"ocean.{name}" for name in FILE_KEYS)]
    table, dot, name = key.rpartition(".")
    beside = [k.rpartition(".")[2] for k in known if k.rpartition(".")[0] == _generic(table)]
    elsewhere = [k for k in known if k.replace(".", "_").endswith(f"_{name}") or k == name]
    close = [table + dot + k for k in get_close_matches(name.lower(), beside, 1, 0.75)]
    guess = (
        close
        or sorted(elsewhere, key=len)
        or [table + dot + k for k in get_close_matches(name.lower(), beside, 1)]
    )
    advice = f"did you mean {guess[0]}?" if guess else hint(name, beside)
    return InputError(f"{key} is not a key; {advice}".replace("\n", " "))


def require_known(key: str) -> None:
    """Raise unless the schema has the tables that lead to `key`."""
    known = set(_keys(Tables))
    parts = key.split(".")
    for depth in range(1, len(parts) + 1):
        head, above = (_generic(".".join(parts[:n])) for n in (depth, depth - 1))
        if head not in known and any(k.startswith(f"{above}.") or not above for k in known):
            raise unknown_key(".".join(parts[:depth]))


def explained(error: ValidationError) -> InputError:
    """The fault to fix first. A misspelt key comes before the missing key that it causes."""
    fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = ".".join(map(str, fault["loc"]))
    found = brief(fault["input"])
    match fault["type"]:
        case "extra_forbidden":
            return unknown_key(key)
        case "missing":
            return InputError(f"{key} is missing")
        case "value_error":
            return InputError(f"{key} {fault['ctx']['error']}".strip())
        case "model_type" | "dict_type":
            return InputError(f"{key} must be a table of keys, not {found}")
        case "tuple_type":
            return InputError(f"{key} must be a list, not {found}")
        case "too_long":
            return InputError(f"{key} must have at most {fault['ctx']['max_length']} items")
        case _:
            return InputError(f"{key} {fault['msg'].replace('Input should', 'must')}, not {found}")
