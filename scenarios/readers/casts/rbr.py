"""RBR's loggers (.rsk), which are SQLite databases."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.samples import Samples, compact, find_columns, gather

ATMOSPHERE = 10.1325
"""One standard atmosphere, in dbar, for a file that states none."""
_HIDDEN = 1  # the bit of a channel's status that marks one for the logger's own use

# The time column, and the query for each channel's place, name and unit: before RSK 3, and since.
_SCHEMAS = {
    "tstamp": "SELECT coalesce(channelOrder, channelID), longName, units "
    "FROM channels LEFT JOIN instrumentChannels USING (channelID)",
    "timestamp": "SELECT channelOrder, longName, unit "
    "FROM channel JOIN instrumentChannel ON channel.id = channelId",
}
_HIDDEN_CHANNELS = [
    f"SELECT channelOrder FROM {table} WHERE channelStatus & {_HIDDEN}"
    for table in ("instrumentChannels", "instrumentChannel")
]
_ATMOSPHERES = [
    "SELECT value FROM parameterKeys WHERE upper(key) = 'ATMOSPHERE' ORDER BY rowid DESC",
    "SELECT atmosphere FROM parameters ORDER BY rowid DESC",
]


def _optional(database: sqlite3.Connection, queries: list[str]) -> list[Any]:
    """The values from the first query that suits the file's version, if any does."""
    for query in queries:
        with suppress(sqlite3.OperationalError):
            return [value for (value,) in database.execute(query) if value is not None]
    return []


def _channels(database: sqlite3.Connection) -> list[tuple[str, str, Floats]]:
    """The name, unit and values of each channel that was logged."""
    columns = [row[1] for row in database.execute("PRAGMA table_info(data)")]
    time = "timestamp" if "timestamp" in columns else "tstamp"
    described = {place: (name, unit) for place, name, unit in database.execute(_SCHEMAS[time])}
    stored = [name for name in columns if re.fullmatch(r"channel\d+", name)]
    shown = set(described) - set(_optional(database, _HIDDEN_CHANNELS))
    stored = [name for name in stored if int(name[7:]) in shown]
    query = f"SELECT {', '.join([time, *stored])} FROM data ORDER BY {time}"
    rows = np.array(database.execute(query).fetchall(), dtype=float).reshape(-1, len(stored) + 1)
    return [
        (described[int(name[7:])][0], described[int(name[7:])][1] or "", values)
        for name, values in zip(stored, rows.T[1:], strict=True)
        if np.isfinite(values).any()
    ]


def read_rbr(path: Path) -> list[Samples]:
    """The logged channels. RBR's `Pressure` includes the atmosphere, and `Sea pressure` doesn't."""
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            channels = _channels(database)
            atmosphere = float([*_optional(database, _ATMOSPHERES), ATMOSPHERE][0])
    except (sqlite3.Error, ValueError) as error:
        raise InputError(
            f"{path} can't be read as an RBR file ({error}); open it in Ruskin first"
        ) from None
    # Ruskin's own depth assumes one density at all pressures.
    channels = [channel for channel in channels if compact(channel[0]) != "depth"]
    if not channels:
        raise InputError(f"{path} holds no samples; open it in Ruskin first")
    names, units, logged = zip(*channels, strict=True)
    columns = find_columns(names, units)
    values = gather(str(path), columns, logged.__getitem__)
    if "pressure" in values and compact(names[columns["pressure"][0]]) != "seapressure":
        values["pressure"] -= atmosphere
    return [Samples(str(path), "RBR", values, record=True)]
