"""A .env file, with the .bty, .ssp and .flp files beside it, as an ocean and a geometry."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError
from seaduct.acoustics.ocean import Bathymetry, Ocean, Seabed, Section, SoundSpeed
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.toolbox.environment import (
    DENSITY,
    DEPTH,
    LOSS,
    SHEAR,
    SPEED,
    Environment,
    read_environment,
    refusal,
)
from seaduct.scenarios.readers.toolbox.media import level_ocean
from seaduct.scenarios.readers.toolbox.records import Records

log = logger(__name__)

OPAQUE = 20.0
"""A last layer that takes this many dB from sound going down and back hides its own thickness."""


@dataclass(frozen=True)
class ToolboxCase:
    """An ocean with the file's frequencies (Hz), depths and ranges (m); None where it has none.

    The depths and ranges are as written, so they may include the surface, the seabed and range 0.
    """

    title: str
    ocean: Ocean
    frequencies: Floats
    source_depths: Floats | None
    receiver_depths: Floats | None
    ranges: Floats | None
    notes: tuple[str, ...]
    files: tuple[Path, ...]


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    """Put the file's name on an error that lacks one."""
    try:
        yield
    except InputError as error:
        if str(Path(path).with_suffix("")) in str(error):
            raise
        raise type(error)(f"{path}: {error}") from None


def _beside(path: Path, suffix: str) -> Path | None:
    names = (path.with_suffix(spelling) for spelling in (suffix, suffix.upper()))
    return next(filter(Path.is_file, names), None)


def _bathymetry(path: FilePath) -> tuple[Bathymetry, Floats | None]:
    """The bottom, and the seabed's properties as a row of a medium if the file has them."""
    records = Records(path)
    kind = records.options("the kind of interpolation, 'L' or 'C'")[0].upper()
    if kind[0] == "R":
        raise refusal(records.where, "a 3-D bottom")
    width = 6 if kind[1] == "L" else 2
    what = "range, depth, speed, shear speed, density and loss" if width > 2 else "range and depth"
    rows = np.array([records.numbers(what, width)[:width] for _ in range(records.count("points"))])
    if np.ptp(rows[:, 2:], axis=0).any():
        raise refusal(str(path), "a range-dependent seabed (its speed, density or loss changes)")
    if width > 2 and rows[0, 1 + SHEAR]:
        raise refusal(str(path), f"an elastic seabed (shear speed {rows[0, 1 + SHEAR]:g} m/s)")
    return Bathymetry(1000 * rows[:, 0], rows[:, 1]), rows[0, 1:] if width > 2 else None


def read_bty(path: FilePath) -> Bathymetry:
    """The depths of a BELLHOP bathymetry file, at ranges from the source."""
    with _naming(path):
        return _bathymetry(path)[0]


def _section(path: Path, depth: Floats) -> Section:
    """The profiles of a .ssp file, from the source outward."""
    records = Records(path)
    ranges = 1000 * records.vector("profile ranges")
    rows = [records.vector(f"speeds at {z:g} m", ranges.size) for z in depth]
    ahead = np.append(0.0, ranges[ranges > 0])
    speeds = np.array([np.interp(ahead, ranges, row) for row in rows])
    return Section(ahead, [SoundSpeed(depth, column) for column in speeds.T])


def _field(path: Path, notes: set[str]) -> tuple[Floats, Floats, Floats, Floats]:
    """FIELD's ranges of the environments, receiver ranges, source depths and receiver depths."""
    records = Records(path)
    records.title()
    records.options("the field options, such as 'RA'")
    records.numbers("the number of modes")
    places, ranges = records.vector("profile ranges"), records.vector("ranges")
    sources, receivers = records.vector("sources"), records.vector("receivers")
    with suppress(InputError):
        offsets = records.vector("offsets")
        if offsets.size == receivers.size and np.ptp(offsets) and np.ptp(receivers):
            # The Toolbox sorts both lists, so its lower receivers are always the farther ones.
            tilt = -np.degrees(np.arctan(np.ptp(offsets) / np.ptp(receivers)))
            notes.add(f"left out the receivers' offsets, which are an array.tilt of {tilt:.2g}°")
    return 1000 * np.sort(places), 1000 * ranges, sources, receivers


def _same_seabed(seabed: Seabed, other: Seabed, frequency: float) -> bool:
    """Whether two seabeds differ at most in the thickness of an opaque last layer."""

    def traits(seabed: Seabed) -> Floats:
        rows = [[x.thickness, *x.speed, x.density, *x.attenuation] for x in seabed.layers]
        if rows and 2 * rows[-1][0] * frequency / rows[-1][1] * rows[-1][-1] > OPAQUE:
            rows[-1][0] = 0
        return np.append(rows, [seabed.speed, seabed.density, seabed.attenuation])

    ours, theirs = traits(seabed), traits(other)
    return ours.size == theirs.size and bool(np.allclose(ours, theirs, rtol=1e-5, atol=0))


def _along(environments: list[Environment], places: Floats, notes: set[str]) -> Ocean:
    """KRAKEN's series of environments as one ocean that changes with range."""
    oceans = [level_ocean(environment, notes) for environment in environments]
    first = oceans[0]
    if not all(_same_seabed(first.seabed, o.seabed, environments[0].frequency) for o in oceans):
        raise refusal("the series of environments", "a range-dependent seabed")
    notes.add(f"joined {len(oceans)} environments over the first one's seabed")
    depths = [float(ocean.bottom_at(0)) for ocean in oceans]
    profiles = [ocean.profile for ocean in oceans if isinstance(ocean.profile, SoundSpeed)]
    deepest = profiles[int(np.argmax(depths))]
    alike = all(np.allclose(deepest.at(p.depth), p.speed, rtol=0, atol=1e-3) for p in profiles)
    return replace(
        first,
        profile=deepest if alike else Section(places, profiles),
        bottom=Bathymetry(places, depths) if np.ptp(depths) else depths[0],
    )


def _environments(path: Path) -> list[Environment]:
    """Each in turn, for as long as a title, a frequency, a count and options follow."""
    records = Records(path)
    found = [read_environment(records)]
    while found[0].ranges is None and [len(records.peek(at)) for at in (1, 2, 3)] == [1, 1, 0]:
        found.append(read_environment(records))
    return found


def _case(path: Path, index: int | None) -> ToolboxCase:
    environments, notes, files = _environments(path), set[str](), [path]
    if index is not None:
        if not 1 <= index <= len(environments):
            raise InputError(f"index must be from 1 to {len(environments)}, not {index}")
        environments = [environments[index - 1]]
    first = environments[0]

    def needed(suffix: str, why: str) -> Path:
        if not (found := _beside(path, suffix)):
            raise InputError(f"{path} {why}, but {path.with_suffix(suffix).name} isn't beside it")
        files.append(found)
        return found

    ranges, sources, receivers = first.ranges, first.source_depths, first.receiver_depths
    if len(environments) > 1:
        why = f"holds {len(environments)} environments, whose ranges are in a .flp file"
        places, ranges, sources, receivers = _field(needed(".flp", why), notes)
        if places.size != len(environments):
            raise InputError(f"{path} {why}, but {files[-1].name} has {places.size} ranges")
        ocean = _along(environments, places, notes)
    else:
        ocean = level_ocean(first, notes)
        if ranges is None and (field := _beside(path, ".flp")):
            try:
                _, ranges, sources, receivers = _field(field, notes)
                files.append(field)
            except InputError as error:
                notes.add(f"left out the .flp file, which is not FIELD's ({error})")
    if first.interpolation == "Q":
        section = _section(
            needed(".ssp", "has a range-dependent profile"), first.media[0][:, DEPTH]
        )
        ocean = replace(ocean, profile=section)
    # Only BELLHOP, whose .env has ranges, insists on the .bty file that the options ask for.
    if first.has_bathymetry and (first.ranges is not None or _beside(path, ".bty")):
        bottom, row = _bathymetry(needed(".bty", "asks for bathymetry"))
        level = not np.ptp(bottom.depth)
        ocean = replace(ocean, bottom=float(bottom.depth[0]) if level else bottom)
        if row is not None and row[SPEED]:
            # BELLHOP takes this loss in dB per wavelength, whatever the unit of the .env file.
            ocean = replace(ocean, seabed=Seabed(row[SPEED], row[DENSITY], row[LOSS]))
    return ToolboxCase(
        first.title,
        ocean,
        first.frequencies,
        sources,
        receivers,
        ranges,
        tuple(sorted(notes)),
        tuple(files),
    )


def read_env(path: FilePath, index: int | None = None, quiet: bool = False) -> ToolboxCase:
    """Read a KRAKEN, SCOOTER or BELLHOP case, and log what was approximated unless `quiet`.

    Several environments in one file are joined along the ranges in its .flp file, unless `index`
    picks one of them, counting from 1. Shear, ice, roughness and the like are refused by name.
    """
    with _naming(path):
        case = _case(Path(path), index)
    if case.notes and not quiet:
        log.info("%s: %s.", path, "; ".join(case.notes))
    return case
