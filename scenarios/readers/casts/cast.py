"""A file of any maker as a clean sound-speed profile."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from seaduct.acoustics.checks import Floats, number
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import Section, SoundSpeed
from seaduct.scenarios.readers import netcdf
from seaduct.scenarios.readers.casts.argo import read_argo
from seaduct.scenarios.readers.casts.cleaning import Equation, clean
from seaduct.scenarios.readers.casts.headed import read_aml, read_mvp, read_sea_and_sun
from seaduct.scenarios.readers.casts.plain import read_plain
from seaduct.scenarios.readers.casts.rbr import read_rbr
from seaduct.scenarios.readers.casts.samples import Samples
from seaduct.scenarios.readers.casts.seabird import read_seabird
from seaduct.scenarios.readers.casts.sippican import read_sippican
from seaduct.scenarios.readers.casts.sounders import read_caris, read_kongsberg
from seaduct.scenarios.readers.casts.valeport import read_valeport
from seaduct.scenarios.readers.extension import extend_profile
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.saving import write_table
from seaduct.scenarios.readers.text import FilePath, existing, read_text, starts_with
from seaduct.scenarios.readers.thinning import thin
from seaduct.scenarios.readers.toolbox.case import read_env

log = logger(__name__)

TOLERANCES = (0.01, 0.02, 0.05)
"""By default, thinning errs by the first of these (m/s) that leaves at most `MANY_POINTS`.

Chords all cut a smooth curve on one side, so their errors add up in the phase. On a noisy cast
they cancel, and the last will do.
"""
MANY_POINTS = 150
FEW_POINTS = 100
"""A finished profile of up to this many points is someone's choice, and isn't thinned."""

_SIGNATURES: dict[str, Callable[[str, str], list[Samples]]] = {
    r"\*\s*Sea-Bird|#\s*name 0\s*=": read_seabird,
    r"//.*EXPORT DATA FILE|Probe Type\s*:": read_sippican,
    r"\(\s*SoundVelocity": read_kongsberg,
    r"\[SVP_VERSION|Section\s+\d{4}-\d": read_caris,
    r"Pressure units:|Tare Setting\s*:|Pressure_?Tare\w*=": read_valeport,
    r"\[MeasurementMetadata\]": read_aml,
    r"<END_OF_HEADER>\s+[A-Z]+,": read_mvp,
    r";[ \t]*Datasets\b": read_sea_and_sun,
}


@dataclass(frozen=True, eq=False)
class Cast:
    """A clean profile, and a phrase in `notes` for each thing that was done to the file's rows."""

    profile: SoundSpeed
    samples: Samples
    notes: tuple[str, ...]
    latitude: float | None
    logged: Floats
    """The depth and the speed of every row of the file, good or bad."""

    def extended(self, bottom: float) -> SoundSpeed:
        """The profile from the surface to at least `bottom` (m)."""
        return extend_profile(self.profile, bottom)

    def __str__(self) -> str:
        depth = self.profile.depth
        done = "".join(f"\n  {note}" for note in self.notes)
        return (
            f"{self.samples.source} ({self.samples.format}): {depth.size:,} points "
            f"from {depth[0]:.4g} to {depth[-1]:.5g} m{done}"
        )


def _toolbox_samples(path: Path) -> list[Samples]:
    """The water's profiles in a Toolbox case."""
    water = read_env(path).ocean.profile
    return [
        Samples(
            str(path), "Toolbox", {"depth": p.depth, "speed": p.speed}, where=lambda _: str(path)
        )
        for p in (water.profiles if isinstance(water, Section) else [water])
    ]


def read_samples(path: FilePath, columns: Sequence[str] | None = None) -> list[Samples]:
    """Each cast in a file as it was saved. But for Toolbox files, the content tells the format."""
    path = existing(path)
    if netcdf.is_netcdf(path):
        return read_argo(path)
    if starts_with(path, b"SQLite"):
        return read_rbr(path)
    if path.suffix.lower() == ".env":
        return _toolbox_samples(path)
    if path.suffix.lower() == ".bty":  # its long form has columns that pass for a profile
        raise InputError(f"{path} is a Toolbox bathymetry, not a cast; give it as ocean.bottom")
    text = read_text(path)
    for signature, reader in _SIGNATURES.items():
        if re.search(rf"(?im)^[ \t]*(?:{signature})", text[:20_000]):
            return reader(text, str(path))
    return read_plain(text, str(path), columns)


def _cast(
    samples: Samples,
    salinity: float | None,
    latitude: float | None,
    tolerance: float | None,
    equation: Equation,
) -> Cast:
    tolerance = None if tolerance is None else number("tolerance", tolerance, 0, 10, "m/s")
    salinity = None if salinity is None else number("salinity", salinity, 0, 45)
    latitude = samples.latitude if latitude is None else number("latitude", latitude, -90, 90)
    if equation not in get_args(Equation):
        raise InputError(f"equation must be {' or '.join(get_args(Equation))}, not {equation!r}")
    logged, rows, notes = clean(samples, salinity, latitude, equation)
    depth, speed = logged[rows].T
    if tolerance is None and depth.size > FEW_POINTS:
        fine = (error for error in TOLERANCES[:-1] if thin(depth, speed, error).size <= MANY_POINTS)
        tolerance = next(fine, TOLERANCES[-1])
    if tolerance and (kept := thin(depth, speed, tolerance)).size < depth.size:
        notes.append(f"thinned {depth.size:,} points to {kept.size:,}, within {tolerance:g} m/s")
        depth, speed = depth[kept], speed[kept]
    return Cast(SoundSpeed(depth, speed), samples, tuple(notes), latitude, logged)


def read_cast(
    path: FilePath,
    columns: Sequence[str] | None = None,
    salinity: float | None = None,
    latitude: float | None = None,
    index: int | None = None,
    tolerance: float | None = None,
    equation: Equation = "teos10",
) -> Cast:
    """Read a cast, keep its downcast, thin it to `tolerance` (m/s), and log what was removed.

    `columns` names the columns of a table without a header. `salinity` serves a cast that has only
    temperature, and replaces an XBT's assumed one. `latitude` turns pressure into depth, in place
    of the file's. `index` picks one of several casts, counting from 1. `equation` gives the speed
    where the file has none. Without a `tolerance`, one of `TOLERANCES` is chosen.
    """
    found = read_samples(path, columns)
    if index is not None and not 1 <= index <= len(found):
        raise InputError(f"index must be from 1 to {len(found)} for {path}, not {index}")
    if index is None and len(found) > 1:
        log.warning(
            "%s holds %d profiles. This is the first; give an index for another.", path, len(found)
        )
    cast = _cast(found[(index or 1) - 1], salinity, latitude, tolerance, equation)
    if cast.notes:
        log.info("%s", cast)
    return cast


def read_casts(
    path: FilePath,
    columns: Sequence[str] | None = None,
    salinity: float | None = None,
    latitude: float | None = None,
    tolerance: float | None = None,
    equation: Equation = "teos10",
) -> list[Cast]:
    """Every good cast in a file, each as `read_cast` gives it. A faulty one is left out, aloud."""
    casts, errors = [], {}
    for index, samples in enumerate(read_samples(path, columns), 1):
        try:
            casts.append(_cast(samples, salinity, latitude, tolerance, equation))
        except InputError as error:
            errors[index] = error
    if not casts:
        raise errors[1]
    for index, reason in errors.items():
        log.warning("Left out profile %d: %s", index, reason)
    if len(casts) > 1:
        log.info("%s: %d profiles", path, len(casts))
    elif casts[0].notes:
        log.info("%s", casts[0])
    return casts


def write_cast(cast: Cast, out: FilePath, bottom: float | None = None) -> None:
    """Save `depth` and `sound_speed` as CSV; with `bottom`, extended from the surface to there."""
    profile = cast.profile if bottom is None else cast.extended(number("bottom", bottom, 0.1))
    columns = {"depth": profile.depth.round(6), "sound_speed": profile.speed.round(4)}
    write_table(out, columns, inputs=[cast.samples.source])
