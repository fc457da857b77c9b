"""Turn what the schema rejects into one line that names the key."""

from difflib import get_close_matches
from reprlib import repr as brief

from pydantic import ValidationError

from seaduct.acoustics import InputError
from seaduct.scenarios.fields import hint
from seaduct.scenarios.keys import generic, known_keys

_LONGEST = 120  # characters of a key that a message repeats


def unknown_key(key: str) -> InputError:
    """The error for a key that no scenario has, with the key that was probably meant."""
    table, dot, name = key.rpartition(".")
    known = known_keys()
    beside = [k.rpartition(".")[2] for k in known if k.rpartition(".")[0] == generic(table)]
    close = [table + dot + k for k in get_close_matches(name.lower(), beside, 1, 0.75)]
    elsewhere = [k for k in known if f"_{k}".replace(".", "_").endswith(f"_{name.lower()}")]
    far = [table + dot + k for k in get_close_matches(name.lower(), beside, 1)]
    guesses = close or sorted(elsewhere, key=len) or far
    advice = f"did you mean {guesses[0]}?" if guesses else hint(name, beside)
    shown = key if key.isprintable() and len(key) <= _LONGEST else brief(key)
    return InputError(f"{shown} is not a key; {advice}")


def require_known(key: str) -> None:
    """Raise unless the schema has the tables that lead to `key`."""
    known, parts = known_keys(), key.split(".")
    for depth in range(1, len(parts) + 1):
        head, above = (generic(".".join(parts[:n])) for n in (depth, depth - 1))
        if head not in known and (not above or any(k.startswith(f"{above}.") for k in known)):
            raise unknown_key(".".join(parts[:depth]))


def explained(error: ValidationError, *above: str) -> InputError:
    """The fault to fix first. A misspelt key comes before the missing key that it causes."""
    fault = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = ".".join(map(str, (*above, *fault["loc"])))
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
