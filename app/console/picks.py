"""The picks so far, and a user's corrections to them, which are kept in the log's folder."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console.rows import Columns, Rows, moment, seconds
from seaduct.localize.picking import Pick
from seaduct.localize.picking.rows import NO_ECHO, OK, ONE_ECHO
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.readers import read_table, write_table

CORRECTIONS = "corrections.csv"
REJECTED = "rejected"
REVISED = 300.0  # s; the picker revises nothing older

_SAME = 0.002  # s within which a pick made with other settings is the same pick
_FARTHEST = 5.0  # s by which a mark may be moved
_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Pick)}

Correction = tuple[float, float, float, float, bool]
"""The time, the three delays, and whether the pick is rejected."""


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


def marks_of(pick: Pick) -> list[float]:
    """Seconds after the pick's time of the front direct and echo, and the rear direct and echo."""
    return [0.0, pick.tau_1r1, pick.tau_21, pick.tau_21 + pick.tau_2r2]


def from_marks(pick: Pick, marks: Any) -> Correction:
    """The correction that puts a pick's arrivals at `marks`. None is an echo that isn't there."""
    try:
        front, echo_1, rear, echo_2 = np.array(marks, float).reshape(4).tolist()
    except (TypeError, ValueError, OverflowError):
        raise InputError("a pick has four marks, in seconds") from None
    if math.isnan(front + rear) or np.nanmax(np.abs([front, echo_1, rear, echo_2])) > _FARTHEST:
        raise InputError(f"a pick needs both direct arrivals, and all within {_FARTHEST:g} s")
    if echo_1 <= front or echo_2 <= rear:
        raise InputError("an echo must come after its direct arrival")
    one, between, two = (round(x, 7) for x in (echo_1 - front, rear - front, echo_2 - rear))
    return round(float(seconds(pick.time)) + front, 6), one, between, two, False


class Corrections:
    """Corrections by the time at which the picker put each pick, so they outlive its settings."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / CORRECTIONS
        self._by_time: dict[float, Correction] = {}
        self.originals: dict[int, Pick] = {}
        """What the picker said of each corrected pick, by id."""
        if self._path.is_symlink():
            raise InputError(f"{self._path} is a link; copy the file in")
        if self._path.exists():
            table = read_table(self._path)
            table.require("picked", "time", *DELAYS, REJECTED)
            picked, time = (seconds(table.times(name)).tolist() for name in ("picked", "time"))
            delays = [table.numbers(name).tolist() for name in DELAYS]
            rows: Any = zip(time, *delays, (table.numbers(REJECTED) > 0).tolist(), strict=True)
            self._by_time = dict(zip(picked, rows, strict=True))

    def _key(self, pick: Pick) -> float | None:
        time = float(seconds(pick.time))
        return next((key for key in self._by_time if abs(key - time) < _SAME), None)

    def applied(self, picks: Iterable[Pick]) -> list[Pick]:
        """The picks as corrected. A delay that was moved gets the scenario's error."""
        return [self._applied(pick) if self._by_time else pick for pick in picks]

    def _applied(self, pick: Pick) -> Pick:
        if (key := self._key(pick)) is None or not pick.accepted:
            return pick
        self.originals[pick.id] = pick
        time, one, between, two, rejected = self._by_time[key]
        changes: dict[str, Any] = {}
        for name, delay in zip(DELAYS, (one, between, two), strict=True):
            if not np.isclose(delay, getattr(pick, name), 0, 1e-9, equal_nan=True):
                changes |= {name: delay, f"{name}_error": math.nan}
                changes |= {"correlation_1": math.nan, "correlation_2": math.nan}
        status = REJECTED if rejected else (OK, ONE_ECHO, NO_ECHO)[np.isnan([one, two]).sum()]
        return replace(pick, time=moment(time), status=status, **changes)

    def change(self, pick: Pick, correction: Correction | None) -> Pick:
        """Correct a pick, or with None take its correction back, and give it as it then stands."""
        original = self.originals.pop(pick.id, pick)
        if (key := self._key(original)) is not None:
            del self._by_time[key]
        if correction:
            self._by_time[float(seconds(original.time))] = correction
        return self._applied(original)

    def save(self) -> None:
        """Write the file, or remove it once nothing is corrected."""
        if not self._by_time:
            return self._path.unlink(missing_ok=True)
        picked = sorted(self._by_time)
        time, *delays, rejected = zip(*map(self._by_time.__getitem__, picked), strict=True)
        columns = {"picked": list(map(moment, picked)), "time": list(map(moment, time))}
        rest = dict(zip(DELAYS, delays, strict=True)) | {REJECTED: np.array(rejected, int)}
        write_table(self._path, columns | rest)
