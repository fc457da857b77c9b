"""ESRI ASCII grids (.asc)."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.cells import is_number, to_number
from seaduct.scenarios.readers.charts.grid import Grid

MAX_SIDE = 1_000_000
_KEYS = r"ncols|nrows|[xy]ll(?:corner|center)|cellsize|d[xy]|nodata_value"


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from filter(str.strip, file)


def _header(path: Path) -> tuple[dict[str, float], int]:
    """The header's values, and its number of lines."""
    header, length = {}, 0
    for at, line in enumerate(islice(_lines(path), 20)):
        if match := re.match(rf"\s*({_KEYS})\s+(\S+)", line.lower()):
            length = at + 1
            if is_number(match[2]):
                header[match[1]] = float(match[2].replace(",", ".").replace("−", "-"))
    if not header:
        raise InputError(f"{path} is not a chart: it is neither netCDF nor an ESRI ASCII grid")
    return header, length


def _axis(header: dict[str, float], count: str, letter: str, path: Path) -> Floats:
    """The centres of the cells."""
    step = header.get(f"d{letter}", header.get("cellsize", 0))
    first = header.get(f"{letter}llcenter", header.get(f"{letter}llcorner", np.nan) + step / 2)
    for key, good in (
        (count, 2 <= header.get(count, 0) <= MAX_SIDE),
        ("cellsize", step > 0),
        (f"{letter}llcorner", np.isfinite(first)),
    ):
        if not good:
            raise InputError(f"{path}: the header has no usable {key}")
    return first + step * np.arange(int(header[count]), dtype=float)


def _rows(lines: Iterator[str], width: int, start: int) -> Iterator[list[str]]:
    """The cells of each row from `start`, whether or not each row has a line of its own."""
    first = next(lines, "")
    lines = chain([first], lines)
    if len(first.split()) == width:
        return (line.split() for line in islice(lines, start, None))
    cells = islice(chain.from_iterable(line.split() for line in lines), start * width, None)
    return iter(lambda: list(islice(cells, width)), [])


def open_esri(path: Path) -> Grid:
    """The grid, whose first row is the northernmost. Rows outside a window are never parsed."""
    header, length = _header(path)
    latitude, longitude = _axis(header, "nrows", "y", path)[::-1], _axis(header, "ncols", "x", path)
    no_data = header.get("nodata_value", -9999)

    def numbers(cells: list[str]) -> Floats:
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            values = np.array([to_number(cell, "." if "." in cell else ",") for cell in cells])
        return np.where(np.isclose(values, no_data, rtol=1e-7, atol=0), np.nan, values)

    def read(rows: slice, columns: Indices) -> Floats:
        found = _rows(islice(_lines(path), length, None), longitude.size, rows.start)
        values, wanted = np.empty((rows.stop - rows.start, columns.size)), columns.tolist()
        for row in range(rows.start, rows.stop):
            cells, where = next(found, []), f"{path}, row {row + 1} of {latitude.size}"
            if len(cells) != longitude.size:
                raise InputError(f"{where}: {len(cells)} values, but ncols is {longitude.size}")
            try:
                values[row - rows.start] = numbers([cells[at] for at in wanted])
            except ValueError as error:
                raise InputError(f"{where}: {str(error)[:40]!r} is not a number") from None
        return values

    def sample() -> Floats:
        cells: list[str] = []
        with path.open("rb") as file:
            for place in np.linspace(0, path.stat().st_size, 300, endpoint=False):
                file.seek(int(place))
                chunk = file.read(200).decode("ascii", "replace")
                if not re.search(_KEYS, chunk.lower()):
                    cells += filter(is_number, chunk.split()[1:-1])
        return numbers(cells)

    return Grid(latitude, longitude, read, sample, None)
