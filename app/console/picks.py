"""The picks so far, as rows of numbers."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from seaduct.app.console.rows import Columns, Rows, moment, seconds
from seaduct.localize.picking import Pick

REJECTED = "rejected"
REVISED = 300.0  # s; the picker revises nothing older

_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Pick)}


class Words:
    """Numbers for the few texts that rows hold."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def code(self, text: str) -> int:
        """The number of a text."""
        if text not in self.texts:
            self.texts.append(text)
        return self.texts.index(text)


class PickRows:
    """Picks as rows of numbers, which take a fifth of the memory of their objects."""

    def __init__(self) -> None:
        self.rows, self.words = Rows(*(name for name in _TYPES if name != "time")), Words()

    def put(self, picks: Sequence[Pick]) -> None:
        """Replace the picks with these ids. Only accepted ones stay, and those a user rejected."""
        earliest = float(seconds(min(pick.time for pick in picks)))
        self.rows.remove("id", [pick.id for pick in picks], earliest - REVISED)
        kept = [pick for pick in picks if pick.accepted or pick.status == REJECTED]
        columns: dict[str, Any] = {name: [getattr(p, name) for p in kept] for name in _TYPES}
        for name in (name for name, kind in _TYPES.items() if kind is str):
            columns[name] = list(map(self.words.code, columns[name]))
        self.rows.add(columns | {"time": seconds(columns["time"])})

    def picks(self, columns: Columns) -> list[Pick]:
        """Rows as picks again."""
        read = {np.datetime64: moment, str: lambda code: self.words.texts[int(code)]}
        cells = [map(read.get(kind, kind), columns[name].tolist()) for name, kind in _TYPES.items()]
        return [Pick(*row) for row in zip(*cells, strict=True)]

    def accepted(self, columns: Columns) -> Any:
        """Which of those rows no user has rejected."""
        return columns["status"] != self.words.code(REJECTED)
