"""`--set key=value`: changes to a scenario before it is checked."""

import tomllib
from collections.abc import Iterable, Mapping, MutableMapping, MutableSequence
from typing import Any

from seaduct.acoustics import InputError
from seaduct.scenarios.fields import written

Overrides = Mapping[str, Any] | Iterable[str] | None

_DISTRIBUTIONS = {"uniform", "log_uniform", "normal"}
# Keys that stand in for each other, so that setting one drops the other.
_EITHER = {"pair.cable": "separation", "pair.separation": "cable"}


def parsed(overrides: Overrides) -> list[tuple[str, Any]]:
    """Keys and values from a mapping, or from `key=value` texts whose values are TOML.

    A bare word, such as a file's name, is text. `none` removes the key.
    """
    if isinstance(overrides, Mapping):
        return [(key, written(value)) for key, value in overrides.items()]
    texts = [overrides] if isinstance(overrides, str) else overrides or ()
    return [_item(text) for text in texts]


def _item(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--set needs key=value, not {text!r}")
    words = {"none": None, "true": True, "false": False}
    if value.lower() in words:
        return key, words[value.lower()]
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        if value[0] in "[{\"'":
            example = '5, [1, 2], { uniform = [1, 2] } or "text"'
            raise InputError(f"{key}: {value[:60]!r} is not a TOML value like {example}") from None
        return key, value


def apply(document: MutableMapping[str, Any], key: str, value: Any) -> None:
    """Set one dotted key, making tables on the way. A whole number picks an item of a list."""
    parts = key.split(".")
    place: Any = document
    for depth, part in enumerate(parts):
        above = ".".join(parts[:depth])
        name: str | int = part
        if isinstance(place, MutableSequence):
            if not (part.isdecimal() and int(part) < len(place)):
                raise InputError(f"{key}: {above} is a list of {len(place)}, numbered from 0")
            name = int(part)
        elif not isinstance(place, MutableMapping):
            raise InputError(f"{key}: {above} is one value, with no keys of its own")
        elif value is None and part not in place:
            break
        elif depth < len(parts) - 1:
            place.setdefault(part, {})
        if depth < len(parts) - 1:
            if parts[depth + 1] in _DISTRIBUTIONS and depth == len(parts) - 2:
                place[name] = {parts[-1]: value}
                break
            place = place[name]
        elif value is None:
            del place[name]
        else:
            place[name] = value
            if key in _EITHER:
                place.pop(_EITHER[key], None)
