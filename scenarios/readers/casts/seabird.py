"""Sea-Bird's converted files (.cnv)."""

import re

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.scenarios.readers.casts.samples import Samples, find_columns, gather, stated_latitude

WIDTH = 11
"""The characters of each column. A number that fills them touches its neighbour."""
_SECOND_SENSOR = re.compile(r"^[^\[]*, (?:2\b|Diff)")


def _rows(body: str, width: int, source: str, first_line: int) -> Floats:
    lines = body.rstrip().split("\n")
    rows = []
    for number, line in enumerate(lines):
        cells = line.split()
        if cells and len(cells) != width:
            cells = [line[at : at + WIDTH] for at in range(0, len(line.rstrip()), WIDTH)]
        cut_short = len(cells) < width and number == len(lines) - 1
        if cut_short or not re.search(r"\d", line):
            continue
        try:
            rows.append([float(cell) for cell in cells])
        except ValueError:
            cells = []
        if len(cells) != width:
            raise InputError(
                f"{source}, line {first_line + number}: the row is not {width} numbers, "
                "as the header says"
            )
    return np.array(rows).reshape(-1, width)


def read_seabird(text: str, source: str) -> list[Samples]:
    """Columns by their descriptions: a second sensor's only where the first has none."""
    header, *body = re.split(r"(?im)^[ \t]*\*END\*.*\n?", text, maxsplit=1)
    labels = re.findall(r"(?im)^[ \t]*#\s*name\s+\d+\s*=\s*([^:\n]*):?([^,\[\n]*)(.*)", header)
    if not labels or not body:
        raise UnsupportedError(
            f"{source} is not a whole converted Sea-Bird file; make a .cnv with SBE Data Processing"
        )
    if re.search(r"(?i)file_type\s*=\s*binary", header):
        raise UnsupportedError(f"{source} is a binary .cnv; convert it again with ASCII output")
    rows = _rows(body[0], len(labels), source, text.count("\n", 0, len(text) - len(body[0])) + 1)
    flag = re.search(r"bad_flag\s*=\s*([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)", header)
    rows[rows == (float(flag[1]) if flag else -9.99e-29)] = np.nan

    units = []
    for _, name, rest in labels:
        unit = "".join(re.findall(r"\[(.*?)\]", rest)[:1])
        units.append(unit if "temp" in name.lower() else unit.rpartition(",")[2])
    names = [name if _SECOND_SENSOR.search(rest) is None else "" for _, name, rest in labels]
    seconds = ["" if "diff" in rest.lower() else name for _, name, rest in labels]
    columns = find_columns(seconds, units) | find_columns(names, units)
    values = gather(source, columns, lambda at: rows[:, at])
    marks = [at for at, (code, _, _) in enumerate(labels) if code.strip().lower() == "flag"]
    faults = {"flagged as bad": np.isnan(rows[:, marks].sum(axis=1))}
    return [Samples(source, "Sea-Bird", values, True, stated_latitude(header), faults)]
