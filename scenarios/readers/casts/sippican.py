"""Sippican's export files (.edf) from expendable probes: XBT, XSV and XCTD."""

import re

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.errors import InputError
from seaduct.scenarios.readers.casts.plain import table_samples
from seaduct.scenarios.readers.casts.samples import Samples, stated_latitude
from seaduct.scenarios.readers.table import Table

STOPS = (-2.4, 35.4)
"""A thermistor whose wire has broken reads past one of these temperatures (°C)."""
WARMEST = (400.0, 24.0)
"""Below this depth (m), no sea is this warm (°C): the Red Sea has 22 °C."""


def _after_break(depth: Floats, temperature: Floats) -> Mask:
    """The rows from where the wire broke or the probe struck: it goes on logging regardless.

    The signs are a reading at the end of the scale, a jump of 4 °C from one row to the next, or a
    deep warming of 1.5 °C in 5 m. The break starts where the trace was last calm.
    """
    step = np.abs(np.diff(temperature, prepend=temperature[0]))
    warming = temperature - np.interp(depth - 5, depth, temperature)
    signs = (temperature < STOPS[0]) | (temperature > STOPS[1]) | (step > 4)
    signs = (signs & (depth > 5)) | ((warming > 1.5) & (depth > 100))
    if not signs.any():
        return np.zeros(depth.size, dtype=bool)
    broke = depth[signs.argmax()]
    calm = (depth < broke) & (np.abs(warming) < 0.2) & (step < 0.05)
    return np.asarray(depth > max(depth[calm].max(initial=0), broke - 10))


def _check_drop(samples: Samples) -> None:
    """Mark what follows a break, and refuse a drop that never left the surface water."""
    depth, temperature = samples.values["depth"], samples.values["temperature"]
    good = np.isfinite(depth + temperature)
    for rows in samples.faults.values():
        good &= ~rows
    if not good.any():
        return
    broken = np.zeros(depth.size, dtype=bool)
    broken[good] = _after_break(depth[good], temperature[good])
    samples.faults["after the wire broke or the probe struck"] = broken
    warm = good & ~broken & (depth > WARMEST[0]) & (temperature > WARMEST[1])
    if warm.any():
        raise InputError(
            f"{samples.source} is a faulty drop: its temperature is stuck at "
            f"{temperature[warm][-1]:.1f} °C down to {depth[warm][-1]:.0f} m, and no sea is so warm"
        )


def read_sippican(text: str, source: str) -> list[Samples]:
    """Either layout: a line of column names, or a `Field` line for each column."""
    fields = list(re.finditer(r"(?im)^[ \t]*Field\d+\s*:\s*(.*)", text))
    line = re.search(r"(?im)^[ \t]*Depth *\(.*", text)
    names, start = None, 0
    if fields:
        names, start = [field[1] for field in fields], fields[-1].end()
    elif line:
        names, start = re.split(r" - |\t", line[0].strip()), line.end()
    table = Table(text[start:], source, names, first_line=text.count("\n", 0, start) + 1)
    samples = table_samples(table, "Sippican")
    samples.record, samples.latitude = True, stated_latitude(text[:start])
    samples.assumed_salinity = "temperature" in samples.values and "salinity" not in samples.values
    if "status" in table:
        errors = [not status.endswith("0") for status in table.text("status")]
        samples.faults["flagged as bad"] = np.array(errors)
    if "conductivity" in table and "salinity" in table:
        lost = (table.numbers("conductivity") == 0) | (table.numbers("salinity") == 0)
        samples.faults["where the signal was lost"] = lost
    if {"depth", "temperature"} <= set(samples.values):
        _check_drop(samples)
    return [samples]
