"""Sippican's export files (.edf) from expendable probes: XBT, XSV and XCTD."""

import re

from seaduct.scenarios.readers.casts.plain import table_samples
from seaduct.scenarios.readers.casts.samples import Samples, stated_latitude
from seaduct.scenarios.readers.table import Table


def read_sippican(text: str, source: str) -> list[Samples]:
    """Either layout: a line of column names, or a `Field` line for each column."""
    fields = list(re.finditer(r"(?im)^\s*Field\d+\s*:\s*(.*)", text))
    line = re.search(r"(?im)^\s*Depth *\(.*", text)
    names, start = None, 0
    if fields:
        names, start = [field[1] for field in fields], fields[-1].end()
    elif line:
        names, start = re.split(r" - |\t", line[0].strip()), line.end()
    table = Table(text[start:], source, names, first_line=text.count("\n", 0, start) + 1)
    samples = table_samples(table, "Sippican")
    samples.record, samples.latitude = True, stated_latitude(text[:start])
    samples.assumed_salinity = "temperature" in samples.values and "salinity" not in samples.values
    return [samples]
