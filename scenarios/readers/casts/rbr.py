"""RBR's loggers (.rsk), which are SQLite databases."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.samples import Samples, compact, find_columns, gather

ATMOSPHERE = 10.1325
"""One standard atmosphere, in dbar."""

# The time column, and the query for each channel's place, name and unit: before RSK 3, and since.
_SCHEMAS = {
    "tstamp": "SELECT coalesce(channelOrder, channelID), longName, units "
    "FROM channels LEFT JOIN instrumentChannels USING (channelID)",
    "timestamp": "SELECT channelOrder, longName, unit "
    "FROM channel JOIN instrumentChannel ON channel.id = channelId",
}


def _channels(database: sqlite3.Connection) -> list[tuple[str, str, Floats]]:
    """The name, unit and values of each channel that was logged."""
    columns = [row[1] for row in database.execute("PRAGMA table_info(data)")]
    time = "timestamp" if "timestamp" in columns else "tstamp"
    described = {place: (name, unit) for place, name, unit in database.execute(_SCHEMAS[time])}
    stored = [name for name in columns if re.fullmatch(r"channel\d+", name)]
    stored = [name for name in stored if int(name[7:]) in described]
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
        values["pressure"] -= ATMOSPHERE
    return [Samples(str(path), "RBR", values, record=True)]
