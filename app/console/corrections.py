"""A user's corrections to picks, which are kept in the log's folder."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console.picks import REJECTED
from seaduct.app.console.rows import moment, seconds
from seaduct.generate.results import OK
from seaduct.localize.columns import Columns
from seaduct.localize.picking import Pick
from seaduct.localize.picking.rows import NO_ECHO, ONE_ECHO
from seaduct.scenarios.pair import DELAYS
from seaduct.scenarios.readers import write_table

CORRECTIONS = "corrections.csv"

_SAME = 0.002  # s within which a pick made with other settings is the same pick
_FARTHEST = 5.0  # s by which a mark may be moved
_TICKED = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}

Correction = tuple[float, float, float, float, bool]
"""The time, the three delays, and whether the pick is rejected."""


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


def _read(path: Path) -> dict[float, Correction]:
    """The corrections in a file, by the time at which each pick was picked."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and must be a file")
    columns = Columns(path)
    columns.require("picked", "time", *DELAYS, REJECTED)
    table = columns.table
    assert table is not None
    picked, time = (seconds(table.times(name)).tolist() for name in ("picked", "time"))
    delays = [columns.numbers(name).tolist() for name in DELAYS]
    words = (re.sub("[.,]0*$", "", word.lower()) for word in columns.words(REJECTED))
    found, rejected = {}, list(map(_TICKED.get, words))
    for row, (one, between, two) in enumerate(zip(*delays, strict=True)):
        if math.isnan(picked[row] + time[row] + between):
            raise InputError(f"{table.where(row)}: a correction needs picked, time and tau_21")
        if rejected[row] is None:
            raise InputError(f"{table.where(row)}: rejected must be 1 or 0")
        found[picked[row]] = time[row], one, between, two, bool(rejected[row])
    return found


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
            self._by_time = _read(self._path)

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
