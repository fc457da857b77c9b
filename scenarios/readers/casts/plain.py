"""Casts in plain tables, which is also how CastAway and most export buttons save them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import WATER_SPEEDS
from seaduct.scenarios.readers.casts.samples import (
    MISSING,
    Samples,
    compact,
    find_columns,
    gather,
    stated_latitude,
)
from seaduct.scenarios.readers.table import Table

_HOW_TO_NAME = "name them with --columns or ocean.profile_columns, such as depth,sound_speed"
_BAD_QUALITY = (3, 4)  # doubtful and bad, alike in the Argo, WOCE and QARTOD schemes


def _guess_columns(table: Table) -> dict[str, tuple[int, str]]:
    """Depth and speed by their values, where nothing else could be either."""
    speeds, depths, counters, rivals = (list[int]() for _ in range(4))
    for at in range(table.width):
        try:
            values = table.numbers(at)
        except InputError:
            if table.width == 2:
                raise
            continue
        values = values[np.isfinite(values) & ~np.isin(values, MISSING)]
        if not values.size:
            continue
        steps = np.diff(values)
        if np.mean((values > WATER_SPEEDS[0]) & (values < WATER_SPEEDS[1])) > 0.8:
            speeds.append(at)
        elif table.width == 2:
            depths.append(at)
        elif abs(values).min() < abs(values).max() / 4:
            (depths if np.all(steps >= 0) or np.all(steps <= 0) else rivals).append(at)
            counters += [at] * bool(np.all(steps == 1))
    # 1, 2, 3... may only count the rows, beside a depth that goes down and up again.
    if len(speeds) == len(depths) == 1 and not (rivals and depths == counters):
        return {"depth": (depths[0], ""), "speed": (speeds[0], "")}
    cause = f"they are {', '.join(table.names)}" if table.names else table.no_header
    raise InputError(
        f"{table.source}: can't tell which columns hold depth and sound speed, or pressure, "
        f"temperature and salinity ({cause}); {_HOW_TO_NAME}"
    )


def _arrange(samples: Samples) -> list[Samples]:
    """Tell from the order of depths whether the rows are one profile, several, or a log."""
    vertical = samples.values.get("depth", samples.values.get("pressure"))
    assert vertical is not None
    rows = np.flatnonzero(np.isfinite(vertical))
    z = vertical[rows]
    steps, span = np.diff(z), np.ptp(z)
    if np.all(steps >= 0) or np.all(steps <= 0):
        return [samples]

    cuts = [0, *(np.flatnonzero(steps < -0.25 * span) + 1), z.size]
    runs = [z[a:b] for a, b in pairwise(cuts)]
    top = z.min() + 0.1 * span
    if len(runs) > 1 and all(r.size > 2 and r[0] <= top and r.argmax() == r.size - 1 for r in runs):
        edges = [0, *rows[cuts[1:-1]], vertical.size]
        return [part for a, b in pairwise(edges) for part in _arrange(_part(samples, a, b))]

    turn = int(z.argmax())
    down_and_up = 2 <= turn < z.size - 2 and np.all(steps[:turn] >= 0) and np.all(steps[turn:] <= 0)
    if down_and_up or (z.size > 20 and np.abs(steps).sum() < 0.1 * z.size * span):
        return [replace(samples, record=True, where=None)]
    return [samples]


def _part(samples: Samples, start: int, stop: int) -> Samples:
    where = samples.where
    return replace(
        samples,
        values={name: values[start:stop] for name, values in samples.values.items()},
        faults={name: rows[start:stop] for name, rows in samples.faults.items()},
        where=where and (lambda row: where(start + row)),
    )


def table_samples(table: Table, format: str, guess: bool = True) -> Samples:
    """The quantities of a table, by its columns' names or else by their values."""
    columns, notes = find_columns(table.names, table.units), []
    if not ({"depth", "pressure"} & set(columns) and {"speed", "temperature"} & set(columns)):
        if not guess:
            raise InputError(
                f"{table.source}: the columns must include depth or pressure, and sound_speed or "
                f"temperature, but they are {', '.join(table.names) or 'not named'}"
            )
        guessed = _guess_columns(table)
        known = {at: name for name, (at, _) in columns.items()}
        columns = {
            known.get(at, name): (at, table.units[at] if at < len(table.units) else "")
            for name, (at, _) in guessed.items()
        } | columns
        (vertical, _), (speed, _) = guessed.values()
        notes.append(
            f"took column {vertical + 1} as {known.get(vertical, 'depth')} "
            f"and column {speed + 1} as sound speed"
        )
    values = gather(table.source, columns, table.numbers)
    return Samples(
        table.source, format, values, False, stated_latitude(table.preamble), notes=notes
    )


def _upright(table: Table) -> Table:
    """A row of depths and a row of speeds, as two columns; any other table as it is."""
    pairs = [table.text(at) for at in range(table.width)]
    speeds = [[bool(re.match(r"1[3-7]\d\d\b", cell)) for cell in pair] for pair in pairs[1:]]
    if not np.all(speeds, axis=0).any():
        return table
    return Table("\n".join("\t".join(pair) for pair in pairs), table.source)


def read_plain(text: str, source: str, names: Sequence[str] | None = None) -> list[Samples]:
    """The casts in a table. One starts wherever the depths begin again from the top."""
    table = Table(text, source, names)
    if len(table) == 2 and table.width > 2 and not (names or table.names):
        table = _upright(table)
    castaway = "% cast time" in table.preamble.lower()
    samples = table_samples(table, "CastAway" if castaway else "table", guess=names is None)
    samples.where = None if castaway else table.where
    values = samples.values
    if not {"depth", "pressure"} & set(values):
        raise InputError(f"{source}: every depth is missing")
    if "depth" in values and np.nanmax(values["depth"]) <= 0:
        values["depth"] = np.abs(values["depth"])

    keys = [compact(name) for name in table.names]
    used = [keys[at] for at, _ in find_columns(table.names, table.units).values()]
    flags: list[Floats] = [
        table.numbers(at)
        for at, key in enumerate(keys)
        if key in (name + end for name in used for end in ("qc", "flagw"))
    ]
    if flags:
        samples.faults["flagged as bad"] = np.isin(flags, _BAD_QUALITY).sum(axis=0) > 0
    if samples.latitude is None and "latitude" in keys:
        samples.latitude = stated_latitude(f"latitude={table.text(keys.index('latitude'))[0]}")
    return _arrange(samples)
