"""Save a table of positions as CSV, as GeoJSON, or as both."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from seaduct.localize.tracking.geojson import write_geojson
from seaduct.scenarios.readers import write_table
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import pandas as pd


def save(
    table: "pd.DataFrame",
    out: FilePath | None,
    geojson: FilePath | None,
    inputs: Sequence[FilePath | None],
) -> None:
    """Write whichever files are named. An `out` that ends in .geojson is GeoJSON, else CSV."""
    if out is not None:
        write = write_geojson if Path(out).suffix.lower() == ".geojson" else write_table
        write(out, table, inputs)
    if geojson is not None:
        write_geojson(geojson, table, inputs)
