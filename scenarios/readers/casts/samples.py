"""A cast as its file holds it, and how the names and units of its columns are understood."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from seaduct.acoustics.checks import Floats, Mask
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.seawater import T68_PER_T90
from seaduct.scenarios.readers.units import FOOT, METRES

MISSING = (-99999, -9999.99, -9999.9, -9999, -999.99, -999.9, -999, -99.99, -99.9, 9999, 99999)

# Each quantity's names, best first, in lower case without spaces or punctuation.
_NAMES = {
    "depth": ["depth", "dep|deph|depsm|depfm|z|d|waterdepth|elevation|height"],
    "pressure": ["seapressure", "pressure|pres|press|p|prdm|prs|ctdprs|seawaterpressure"],
    "speed": [
        "soundspeed|soundvelocity|speedofsound|svel|sos|sv|ssp|svp|svcm|celerity|sound",
        "speed|velocity|vel|c|ss|v|calcsos|calcsoundvelocity|speedofsoundinseawater",
    ],
    "temperature": ["temperature", "temp|tempct|t|t090|t90|ctdtmp|(?:sea)?watertemp(?:erature)?"],
    "salinity": ["salinity|practicalsalinity", "psal|sal|salin|sal00|s|sp|ctdsal|calcsalinity"],
    "conductivity": ["conductivity", "cond|cndc|c"],
}
_REMARK = "(?i)^(?:calc|calculated|computed|derived|measured)$"  # in brackets, as a unit would be
# Each quantity's units, with the scale and offset that lead to the first of them.
_METRES = "m|met(?:er|re)s?"
_PER_SECOND = "(?:per)?(?:s|sec|second)1?|ps"
_DEGREES = "(?:deg|degrees?|o)?"
_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "depth": {name: (scale, 0) for name, scale in METRES.items() if name},
    "pressure": {
        "db|dbars?|decibars?": (1, 0),
        "bars?": (10, 0),
        "psig?": (0.689476, 0),
        "pa": (1e-4, 0),
        "kpa": (0.1, 0),
        "mpa": (100, 0),
    },
    "speed": {
        f"(?:{_METRES})(?:{_PER_SECOND})": (1, 0),
        f"(?:f|ft|feet)(?:{_PER_SECOND})": (FOOT, 0),
        f"km(?:{_PER_SECOND})": (1000, 0),
    },
    "temperature": {
        f"(?:its90)?{_DEGREES}(?:c|celsius)?(?:its90)?": (1, 0),
        f"ip?ts68{_DEGREES}c?": (1 / T68_PER_T90, 0),
        f"(?:ip?ts..)?{_DEGREES}(?:f|fahrenheit)": (5 / 9, -160 / 9),
        f"{_DEGREES}(?:k|kelvin)": (1, -273.15),
    },
    "salinity": {"psu|ppt|pss(?:78)?|practical.*|1|1e3|0001": (1, 0), "gkg": (35 / 35.16504, 0)},
    "conductivity": {
        "mscm|millisiemenspercentimet..": (1, 0),
        "sm|mhosm|siemenspermet..": (10, 0),
        "uscm|microsiemenspercentimet..": (1e-3, 0),
    },
}


@dataclass
class Samples:
    """A cast's rows in the file's order. `values` holds each quantity that it has, NaN in gaps.

    The quantities are depth (m), pressure (dbar), speed (m/s), temperature (°C), salinity, and
    conductivity (mS/cm).
    """

    source: str
    format: str
    values: dict[str, Floats]
    record: bool = False
    """Whether the rows are an instrument's log, in order of time, and not a finished profile."""
    latitude: float | None = None
    faults: dict[str, Mask] = field(default_factory=dict)
    """Rows that the format itself shows to be bad, by a phrase that says why."""
    assumed_salinity: bool = False
    """Whether the file's speeds rest on a guess at salinity, as an XBT's do."""
    notes: list[str] = field(default_factory=list)
    where: Callable[[int], str] | None = None
    """Names a row's line, in a file typed by hand, where an impossible value is an error."""


def compact(text: str) -> str:
    """`text` in lower case, with only its ASCII letters and digits."""
    return re.sub("[^a-z0-9]", "", re.sub("[µμ]", "u", text.lower()))


def find_columns(names: Sequence[str], units: Sequence[str]) -> dict[str, tuple[int, str]]:
    """The column and the unit of each quantity that the names show. A unit may end a name."""
    found: dict[str, tuple[int, str]] = {}
    for quantity, choices in _NAMES.items():
        suffix = "|".join(_UNITS[quantity])
        for choice in choices:
            for at, name in enumerate(names):
                match = re.fullmatch(f"(?:{choice})(?:in|1)?({suffix})?", compact(name))
                if not match or at in (column for column, _ in found.values()):
                    continue
                unit = re.sub(_REMARK, "", units[at]) or match[1] or ""
                # C is the symbol of both, so its unit tells conductivity from speed.
                conducts = re.fullmatch("|".join(_UNITS["conductivity"]), compact(unit))
                if compact(name) != "c" or bool(conducts) == (quantity == "conductivity"):
                    found.setdefault(quantity, (at, unit))
    return found


def gather(
    source: str, columns: dict[str, tuple[int, str]], numbers: Callable[[int], Floats]
) -> dict[str, Floats]:
    """The quantities in standard units. `numbers` gives a column by its index."""
    columns = dict(columns)
    if "pressure" in columns and re.fullmatch(
        f"{_METRES}|ft|feet", compact(columns["pressure"][1])
    ):
        columns.setdefault("depth", columns.pop("pressure"))
    values: dict[str, Floats] = {}
    for quantity in _NAMES:
        spare = {"pressure": "depth", "conductivity": "salinity"}.get(quantity)
        if quantity not in columns or spare in values:
            continue
        at, unit = columns[quantity]
        scales = [to for name, to in _UNITS[quantity].items() if re.fullmatch(name, compact(unit))]
        if not scales and (compact(unit) or quantity == "conductivity"):
            if "speed" in values:  # the rest only helps with cleaning
                continue
            raise InputError(f"{source}: {quantity} has the unknown unit {unit[:40] or 'none'!r}")
        scale, offset = scales[0] if scales else (1, 0)
        column = numbers(at)
        column = np.where(np.isin(column, MISSING) | (np.abs(column) > 1e20), np.nan, column)
        if np.nan_to_num(column).any() or (quantity != "speed" and np.isfinite(column).any()):
            values[quantity] = column * scale + offset
    return values


def stated_latitude(header: str) -> float | None:
    """The latitude that a header gives, in degrees, or in degrees, minutes and seconds.

    Loggers write 0 until they have a fix.
    """
    pattern = r"(?i)(?<!default )\blat(?:itude)?\b[ \t]*[:=,;\t]+[ \t]*(-?\d[\d.:;°' ]*)([NS]\b)?"
    for match in re.finditer(pattern, header):
        parts = re.findall(r"\d+\.?\d*", match[1])[:3]
        degrees = sum(float(part) / 60.0**at for at, part in enumerate(parts))
        if 0 < degrees <= 90:
            return -degrees if match[1].startswith("-") or match[2] in ("S", "s") else degrees
    return None
