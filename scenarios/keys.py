"""Every key that a scenario may have, with its unit and its name in a dataset."""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from seaduct.scenarios.fields import Number, Table
from seaduct.scenarios.schema import CastOptions, Tables

_LABELS = {
    "source.range": "range",
    "source.depth": "source_depth",
    "source.speed": "source_speed",
    "source.level": "source_level",
    "ocean.bottom": "bottom_depth",
    "ocean.seed": "ocean_seed",
}


def _units(kind: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(kind, type) and issubclass(kind, Table):
        for name, field in kind.model_fields.items():
            below = f"{key}.{name}".lstrip(".")
            yield below, ""
            for inner in (field.annotation, *field.metadata):
                yield from _units(inner, below)
    elif isinstance(kind, Number):
        yield key, kind.unit
    else:
        for inner in get_args(kind):
            yield from _units(inner, key)


@cache
def known_keys() -> dict[str, str]:
    """The unit of each key, or "". Keys inside a list's items leave out the item's number."""
    return dict((*_units(Tables, ""), *_units(CastOptions, "ocean"), ("ocean.file", "")))


def generic(key: str) -> str:
    """A key without the numbers of list items."""
    return ".".join(part for part in key.split(".") if not part.isdecimal())


def unit_of(key: str) -> str:
    """The unit of a key's value, or "" where it has none."""
    return known_keys().get(generic(key), "")


def label(key: str) -> str:
    """The name under which a dataset stores the value of a key.

    `ocean.seabed.speed` is `seabed_speed`, and `source.range` is `range`.
    """
    return _LABELS.get(key) or key.partition(".")[2].replace(".", "_")
