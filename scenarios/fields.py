"""The kinds of value that a scenario's keys take, and the table that holds them.

A parser here raises a message that reads on from the key's name, which the loader puts in front.
"""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict
from pydantic_core import core_schema

from seaduct.acoustics import InputError
from seaduct.scenarios.distributions import Distribution, Fixed, LogUniform, Normal, Uniform

MAX_LIST = 1_000_000


def hint(word: str, choices: Sequence[str]) -> str:
    """The end of a message about a wrong word: the nearest right one, or else all of them."""
    close = get_close_matches(word.lower(), choices, 1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(choices)}"


def plain(value: Any) -> float:
    """A finite number."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"must be a number, not {brief(value)}")
    if not value < 1e300 or value < -1e300:
        raise ValueError(f"must be finite, not {brief(value)}")
    return float(value)


def _check_length(items: Sized) -> None:
    if len(items) > MAX_LIST:
        raise ValueError(f"has {len(items):,} items, and the limit is {MAX_LIST:,}")


def _distribution(value: Any) -> Distribution:
    if isinstance(value, Distribution):
        value = value.written()
    if isinstance(value, list | tuple) and len(value) == 2:
        raise ValueError(f"must be a number, or a distribution like {{ uniform = {brief(value)} }}")
    if not isinstance(value, dict):
        return Fixed(plain(value))
    kinds = ("uniform", "log_uniform", "normal")
    if len(value) != 1:
        raise ValueError(f"must name one distribution of {', '.join(kinds)}, not {brief(value)}")
    ((kind, pair),) = value.items()
    if kind not in kinds:
        raise ValueError(f"has the unknown distribution {kind!r}; {hint(kind, kinds)}")
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        names = "mean, sd" if kind == "normal" else "low, high"
        raise ValueError(f"needs {kind} = [{names}], not {brief(pair)}")
    a, b = map(plain, pair)
    if kind == "normal":
        if b < 0:
            raise ValueError(f"needs a standard deviation of 0 or more, not {b:g}")
        return Normal(a, b) if b else Fixed(a)
    if a > b:
        raise ValueError(f"needs {kind} = [low, high], but {a:g} is above {b:g}")
    if kind == "log_uniform" and a <= 0:
        raise ValueError(f"needs log_uniform limits above 0, not {a:g}")
    return Fixed(a) if a == b else Uniform(a, b) if kind == "uniform" else LogUniform(a, b)


class Kind(ABC):
    """Parses one key. Use as `Annotated[type, kind]`."""

    @abstractmethod
    def __call__(self, value: Any) -> Any:
        """The checked value, or a ValueError."""

    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(self)


@dataclass(frozen=True)
class Number(Kind):
    """A number or a distribution, all of which lies from `low` to `high`.

    `above` leaves out `low` itself. `check` is tried on both extremes, and may raise InputError:
    it lets a class of `seaduct.acoustics` say what it accepts.
    """

    low: float = -math.inf
    high: float = math.inf
    unit: str = ""
    above: bool = False
    check: Callable[[float], object] | None = None

    def __call__(self, value: Any) -> Distribution:
        number = _distribution(value)
        for end in number.support:
            found = f"is {end:g}" if number.fixed else f"can draw {end:g}"
            if isinstance(number, Normal):
                found += " (a normal reaches four standard deviations)"
            if not self.low <= end <= self.high or (self.above and end == self.low):
                raise ValueError(f"{found}, but must be {self._bounds()} {self.unit}".rstrip())
            if self.check:
                try:
                    self.check(end)
                except InputError as error:
                    raise ValueError(f"{found}, but {error}") from None
        return number

    def _bounds(self) -> str:
        low = f"above {self.low:g}" if self.above else f"at least {self.low:g}"
        return low if self.high == math.inf else f"{low} and at most {self.high:g}"


@dataclass(frozen=True)
class Known(Number):
    """A plain number within limits, where a distribution would have no meaning."""

    def __call__(self, value: Any) -> Any:
        return super().__call__(plain(value)).centre


@dataclass(frozen=True)
class Graded(Number):
    """One `Number`, or two as [top, bottom]."""

    def __call__(self, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return super().__call__(value)
        if len(value) != 2:
            raise ValueError(f"must be one number or [top, bottom], not {brief(value)}")
        return super().__call__(value[0]), super().__call__(value[1])


@dataclass(frozen=True)
class Grid(Known):
    """Different plain numbers: one, a list, or `{start, stop, step}` with the stop included."""

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            value = steps(value)
        items = value if isinstance(value, list | tuple | np.ndarray) else [value]
        _check_length(items)
        values = tuple(map(plain, items))
        if not values:
            raise ValueError("is empty")
        if len(set(values)) < len(values):
            ordered = np.sort(values)
            raise ValueError(f"lists {ordered[1:][np.diff(ordered) == 0][0]:g} twice")
        for end in min(values), max(values):
            super().__call__(end)
        return values


def steps(table: dict[str, Any]) -> list[float]:
    """The values of `{start, stop, step}`, with the stop included."""
    names = ("start", "stop", "step")
    if unknown := [name for name in table if name not in names]:
        meant = [name for name in names if name not in table] or list(names)
        raise ValueError(f"has the unknown key {brief(unknown[0])}; {hint(unknown[0], meant)}")
    if set(table) != set(names):
        raise ValueError(f"must be a list or {{ start, stop, step }}, not {brief(table)}")
    start, stop, step = (plain(table[name]) for name in names)
    if step == 0 or (stop - start) / step < 0:
        raise ValueError(f"never gets from {start:g} to {stop:g} in steps of {step:g}")
    if (count := (stop - start) / step) >= MAX_LIST:
        raise ValueError(f"has {count + 1:,.8g} items, and the limit is {MAX_LIST:,}")
    values: list[float] = (start + step * np.arange(int(count + 1e-9) + 1)).round(10).tolist()
    return values


@dataclass(frozen=True)
class Points(Kind):
    """Rows of two numbers. A cell that is a distribution stays one; the rest become floats."""

    names: tuple[str, str]
    columns: tuple[Number, Number]

    def __call__(self, value: Any) -> tuple[tuple[float | Distribution, ...], ...]:
        if not isinstance(value, list | tuple | np.ndarray) or not len(value):
            raise ValueError(f"must be rows of [{', '.join(self.names)}], not {brief(value)}")
        _check_length(value)
        if all(type(row) is list and [*map(type, row)] == [float, float] for row in value):
            # A cast's thousands of rows are good if each column's extremes are.
            with suppress(ValueError):
                for extreme in np.min(value, axis=0), np.max(value, axis=0):
                    self._row(0, extreme)
                return tuple(map(tuple, value))
        return tuple(self._row(index, row) for index, row in enumerate(value, 1))

    def _row(self, index: int, row: Any) -> tuple[float | Distribution, ...]:
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != 2:
            raise ValueError(f"row {index} must be [{', '.join(self.names)}], not {brief(row)}")
        cells = []
        for name, column, cell in zip(self.names, self.columns, row, strict=True):
            try:
                cells.append(column(cell))
            except ValueError as error:
                raise ValueError(f"row {index}: the {name} {error}") from None
        return tuple(cell.value if isinstance(cell, Fixed) else cell for cell in cells)


class Table(BaseModel):
    """One table of a scenario: immutable, and with no keys but its own."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True
    )


def numbers(value: Any, key: str = "") -> Iterator[tuple[str, Distribution]]:
    """Every `Distribution` under `value`, by its dotted key; list items count from 0."""
    if isinstance(value, Distribution):
        yield key, value
    elif isinstance(value, Table | tuple):
        for name, item in value if isinstance(value, Table) else enumerate(value):
            if not isinstance(item, float):
                yield from numbers(item, f"{key}.{name}" if key else str(name))


def written(value: Any) -> Any:
    """A table or a value as the plain dicts, lists and numbers that would state it."""
    if isinstance(value, Distribution):
        return value.written()
    if isinstance(value, Table | dict):
        return {name: written(item) for name, item in dict(value).items() if item is not None}
    if isinstance(value, tuple | list):
        return [written(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
