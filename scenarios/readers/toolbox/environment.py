"""One environment of a .env file, as it is written, refusing by name what we don't model."""

from dataclasses import dataclass

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Absorption
from seaduct.scenarios.readers.toolbox.records import Records

DEPTH, SPEED, SHEAR, DENSITY, LOSS = range(5)
"""The columns of a medium's rows."""
THORP_WATER = Absorption(temperature=4, salinity=35, ph=8)
"""The water that Thorp's formula was fitted to."""

# For each option letter: what it is, the values that we model, and the names of the others.
_INTERPOLATION = (
    "profile interpolation",
    "CNSPQ",
    {"A": "an analytic profile that is compiled into the program", "H": "a 3-D sound speed"},
)
_SURFACE = (
    "top boundary",
    "V",
    {
        "R": "a rigid surface",
        "A": "a half-space above the water, such as ice or air",
        **dict.fromkeys("FWP", "a table of surface reflection coefficients"),
        **dict.fromkeys("SHTI", "Twersky scatter from ice"),
    },
)
_UNIT: tuple[str, str, dict[str, str]] = ("attenuation unit", "WFNMmQL", {})
_VOLUME = ("volume attenuation", " TF", {"B": "attenuation by layers of fish"})
_BOTTOM = (
    "bottom boundary",
    "ARV",
    {
        "G": "a seabed given by its grain size",
        **dict.fromkeys("FWP", "a table of bottom reflection coefficients"),
    },
)


@dataclass(frozen=True)
class Environment:
    """Each medium is rows of depth, speed, shear speed, density and loss in the file's unit."""

    title: str
    frequency: float
    frequencies: Floats
    interpolation: str
    unit: str
    volume: Absorption | None
    thorp: bool
    media: list[Floats]
    bottom: str
    halfspace: Floats
    has_bathymetry: bool
    source_depths: Floats | None
    receiver_depths: Floats | None
    ranges: Floats | None


def refusal(where: str, what: str) -> UnsupportedError:
    """The error for a feature of the Toolbox that has no counterpart here."""
    return UnsupportedError(f"{where} has {what}, which Seaduct doesn't model")


def _letter(records: Records, letter: str, kind: tuple[str, str, dict[str, str]]) -> str:
    name, modelled, others = kind
    letter = letter if letter in modelled else letter.upper()
    if letter in others:
        raise refusal(records.where, others[letter])
    if letter not in modelled:
        raise InputError(f"{records.where}: {letter!r} is not an option for the {name}")
    return letter


def _row(records: Records, what: str, previous: Floats) -> Floats:
    """A line of properties. Those that it leaves out stay as on the line before."""
    values = np.array((records.numbers(what) + [np.nan] * previous.size)[: previous.size])
    return np.where(np.isnan(values), previous, values)


def _power_law(frequency: float, law: list[float], where: str) -> float:
    """What the unit `m` multiplies a loss by at the file's frequency f₀.

    `law` is β and a frequency f_T, past which the loss grows as f and no longer as f^β. So the
    factor is (f_T / f₀)^(β − 1) from f_T up, and 1 below it.
    """
    if len(law) < 2 or not (abs(law[0]) <= 10 and law[1] > 0):
        raise InputError(f"{where}: the unit m needs a power and a frequency at this line's end")
    return float(np.power(min(law[1] / frequency, 1), law[0] - 1))


def _medium(records: Records, number: int, end: float, previous: Floats) -> Floats:
    """The rows of a medium that reaches down to `end`."""
    rows: list[Floats] = []
    while not rows or abs(previous[DEPTH] - end) > 1e-4:
        row = _row(records, f"a profile point, up to medium {number}'s end at {end:g} m", previous)
        if row[DEPTH] > end + 1e-4 or (rows and row[DEPTH] < previous[DEPTH]):
            raise InputError(
                f"{records.where}: depths must increase and end at {end:g} m, "
                f"but {row[DEPTH]:g} follows {previous[DEPTH]:g}"
            )
        rows.append(previous := row)
    return np.array(rows)


def _check_fluid(source: str, media: list[Floats], halfspace: Floats | None) -> None:
    for number, rows in enumerate(media, 1):
        if shear := rows[:, SHEAR].max():
            what = "an elastic ice cover" if number == 1 else f"an elastic layer, medium {number}"
            raise refusal(source, f"{what} (shear speed {shear:g} m/s)")
    if halfspace is not None and halfspace[SHEAR]:
        raise refusal(source, f"an elastic half-space (shear speed {halfspace[SHEAR]:g} m/s)")
    if top := media[0][0, DEPTH]:
        raise refusal(source, f"its surface at a depth of {top:g} m, and not 0")


def read_environment(records: Records) -> Environment:
    """The next environment, for KRAKEN, SCOOTER or BELLHOP, with its sources and receivers."""
    title = records.title()
    frequency = records.numbers("the frequency")[0]
    if frequency <= 0:
        raise InputError(f"{records.where}: the frequency must be above 0")
    count = records.count("media")
    options, _ = records.options("the top options, such as 'CVW'")
    kinds = _INTERPOLATION, _SURFACE, _UNIT, _VOLUME
    interpolation, _, unit, law = (
        _letter(records, letter, kind) for letter, kind in zip(options, kinds, strict=False)
    )
    if options[4] in "~*":
        raise refusal(records.where, "an uneven surface (altimetry)")
    volume = THORP_WATER if law == "T" else None
    if law == "F":
        volume = Absorption(*records.numbers("temperature, salinity and pH", 3)[:3])

    row, roughness = np.array([0, 1500, 0, 1, 0.0]), []
    media: list[Floats] = []
    for number in range(1, count + 1):
        _, sigma, end, *rest = records.numbers(
            f"the mesh, roughness and depth of medium {number}", 3
        )
        scale = _power_law(frequency, rest, records.where) if unit == "m" else 1
        rows = _medium(records, number, end, row)
        if media and abs(rows[0, DEPTH] - row[DEPTH]) > 1e-4:
            raise InputError(f"{records.where}: medium {number} must start at {row[DEPTH]:g} m")
        row = rows[-1].copy()
        rows[:, LOSS] *= scale
        media.append(rows)
        roughness.append(sigma)
    below, sigmas = records.options("the bottom options, such as 'A' 0.0")
    bottom = _letter(records, below[0], _BOTTOM)
    if bottom == "A":
        scale = _power_law(frequency, sigmas[1:], records.where) if unit == "m" else 1
        row = _row(records, "the half-space's depth, speed, shear speed, density and loss", row)
        row[LOSS] *= scale
    _check_fluid(records.source, media, row if bottom == "A" else None)

    # BELLHOP goes straight on to its number of sources, and pays no heed to roughness.
    bellhop = len(records.peek()) == 1
    if not bellhop and (sigma := float(np.nanmax([*roughness, *sigmas[:1]]))):
        raise refusal(records.source, f"scatter from a rough interface ({sigma:g} m RMS)")
    if not bellhop and not records.finished:
        records.numbers("the lowest and highest phase speeds", 2)
        records.numbers("the longest range")
    sources = receivers = ranges = None
    frequencies = np.array([frequency])
    if records.peek():
        sources, receivers = records.vector("source depths"), records.vector("receiver depths")
        if bellhop:
            ranges = 1000 * records.vector("ranges")
        if options[5].upper() == "B":
            frequencies = records.vector("frequencies")
        if bellhop and records.peek():
            raise refusal(records.source, "the sources and bearings of a 3-D run")
    return Environment(
        title,
        frequency,
        frequencies,
        interpolation,
        unit,
        volume,
        law == "T",
        media,
        bottom,
        row,
        below[1] in "~*",
        sources,
        receivers,
        ranges,
    )
