"""Logs that are plain rows under a maker's own kind of header: AML, its MVP, and Sea & Sun."""

import re

from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.plain import table_samples
from seaduct.scenarios.readers.casts.samples import Samples, stated_latitude
from seaduct.scenarios.readers.table import Table


def _found(pattern: str, text: str, source: str) -> re.Match[str]:
    if not (found := re.search(pattern, text)):
        raise InputError(f"{source} has no lines that name its columns and their units")
    return found


def _log(
    text: str, source: str, format: str, start: int, names: list[str], units: list[str]
) -> list[Samples]:
    labels = [f"{name.strip()} [{unit.strip()}]" for name, unit in zip(names, units, strict=False)]
    table = Table(text[start:], source, labels, first_line=text.count("\n", 0, start) + 1)
    samples = table_samples(table, format, guess=False)
    samples.record, samples.latitude = True, stated_latitude(text[:start])
    return [samples]


def read_aml(text: str, source: str) -> list[Samples]:
    """An .aml file: lines of `Columns=` and `Units=`, then the rows in their own section."""
    head = _found(r"(?im)^Columns=(.*)\s+Units=(.*)\s+\[MeasurementData\]", text, source)
    return _log(text, source, "AML", head.end(), head[1].split(","), head[2].split(","))


def read_mvp(text: str, source: str) -> list[Samples]:
    """A Moving Vessel Profiler's .m1 file, whose rows follow two blocks of four statistics."""
    block = r"(?:\s*\n.*\d.*){4}"
    head = _found(rf"(?i)<END_OF_HEADER>\s+(\S.*)\s*\n(.*,.*){block}{block}", text, source)
    return _log(text, source, "MVP", head.end(), head[1].split(","), head[2].split(","))


def read_sea_and_sun(text: str, source: str) -> list[Samples]:
    """A .tob file, whose first column counts the rows and has no unit."""
    head = _found(r"(?im)^[ \t]*;[ \t]*(Datasets.*)\s+;(.*)(?:\s+;.*)*", text, source)
    units = ["", *re.findall(r"\[([^\[\]]*)\]", head[2])]
    return _log(text, source, "Sea & Sun", head.end(), head[1].split(), units)
