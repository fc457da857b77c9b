"""Valeport's loggers: mini and rapid (.txt), MIDAS and Monitor (.000), SWiFT (.vp2, .vpd)."""

import re

from seaduct.scenarios.readers.casts.plain import table_samples
from seaduct.scenarios.readers.casts.samples import Samples, stated_latitude
from seaduct.scenarios.readers.table import Table


def read_valeport(text: str, source: str) -> list[Samples]:
    """The measured speed where there is one, and not the calculated."""
    names, start = None, 0
    if heading := re.search(r"(?im)^[ \t]*Date ?/ ?Time(?:\t| {2})", text):
        start = heading.start()
    elif last := re.search(r"(?im)^[ \t]*Pressure units:\s*(\w+).*", text):
        start, names = last.end(), [f"pressure ({last[1]})", "temperature", "sound speed"]
        if re.search(r"(?im)^[ \t]*\w*CTD:", text):
            names[2] = "conductivity (mS/cm)"
        elif re.search(r"(?im)^[ \t]*\w*SV:", text):
            del names[1]
    # Some MIDAS firmware puts each unit one column too early.
    rows = re.sub(r"(?i)(VELOCITY;)(?:DBAR|M)(\s+PRESSURE;)C\b", r"\1\2", text[start:], count=1)
    table = Table(rows, source, names, first_line=text.count("\n", 0, start) + 1)
    samples = table_samples(table, "Valeport")
    samples.record, samples.latitude = True, stated_latitude(text[:start])
    return [samples]
