"""Write an ocean as Toolbox input, so that KRAKEN or BELLHOP can check our results."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.ocean import Absorption, Bathymetry, Layer, Ocean, Section, SoundSpeed
from seaduct.acoustics.request import Request, checked
from seaduct.scenarios.readers.notes import logger
from seaduct.scenarios.readers.saving import replacing
from seaduct.scenarios.readers.text import FilePath

log = logger(__name__)

Program = Literal["kraken", "bellhop"]

STAIRS = 101
"""The environments that stand for a range-dependent ocean in KRAKEN."""
_IDEAL = 1e8
"""A half-space faster than this (m/s) stands for a rigid or a pressure-release base."""


def _line(values: ArrayLike, comment: str = "", slash: bool = False) -> str:
    text = " ".join(f"{value:.10g}" for value in np.ravel(values)) + " /" * slash
    return f"{text:<30} ! {comment}" if comment else text


def _vector(values: ArrayLike, what: str) -> list[str]:
    values = np.ravel(values)
    even = values.size > 2 and np.allclose(np.diff(values, 2), 0, atol=1e-9)
    return [_line(values.size, what), _line(values[[0, -1]] if even else values, slash=True)]


def _head(ocean: Ocean, title: str, frequency: float, media: int, options: str) -> list[str]:
    """From the title to the top options. `options` lacks its fourth letter, for absorption."""
    water = ocean.absorption
    law = "F" if isinstance(water, Absorption) else " "
    title = " ".join(title.encode("ascii", "replace").decode().split())[:60].replace("'", "''")
    lines = [f"'{title}'", _line(frequency, "frequency (Hz)"), _line(media, "media")]
    lines.append(f"'{(options[:3] + law + options[3:]).rstrip()}'")
    if isinstance(water, Absorption):
        values = [water.temperature, water.salinity, water.ph, float(ocean.bottom_at(0)) / 2]
        lines.append(_line(values, "temperature, salinity, pH, depth (m)"))
    return lines


def _medium(depth: ArrayLike, speed: ArrayLike, density: float, loss: ArrayLike) -> list[str]:
    rows = np.column_stack(np.broadcast_arrays(depth, speed, 0, density, loss, 0))
    return [_line([0, 0, rows[-1, 0]], "mesh (automatic), roughness, depth (m)"), *map(_line, rows)]


def _water(ocean: Ocean, depth: Floats, speed: Floats) -> list[str]:
    loss = 0.0 if isinstance(ocean.absorption, Absorption) else ocean.absorption
    return _medium(depth, speed, ocean.water_density, loss)


def _base(ocean: Ocean, depth: float, option: str = "") -> list[str]:
    seabed = ocean.seabed
    if seabed.speed > _IDEAL:
        return [f"'{'R' if seabed.density > 1 else 'V'}{option}' 0"]
    values = [depth, seabed.speed, 0, seabed.density, seabed.attenuation, 0]
    return [f"'A{option}' 0", _line(values, "half-space")]


def _columns(ocean: Ocean, bottom: float) -> tuple[Floats, Floats, Floats]:
    """Ranges, depths, and the speed at each depth and range. A step in speed takes a millimetre."""
    section = ocean.profile if isinstance(ocean.profile, Section) else Section(0, [ocean.profile])
    columns = [profile.column(bottom) for profile in section.profiles]
    depths = [np.append(z[:-1] - 1e-3 * (np.diff(z) == 0), bottom) for z, _ in columns]
    depth = np.unique(np.concatenate(depths).round(6))
    speeds = [np.interp(depth, z, c) for z, (_, c) in zip(depths, columns, strict=True)]
    return section.range, depth, np.column_stack(speeds)


def _environment(ocean: Ocean, request: Request, title: str, depths: Floats) -> list[str]:
    """A level ocean for KRAKEN, with modes kept at `depths`. Each step in speed starts a medium."""
    assert isinstance(ocean.profile, SoundSpeed)
    depth, speed = ocean.profile.column(float(ocean.bottom_at(0)))
    steps = np.flatnonzero(np.diff(depth) == 0) + 1
    pieces = zip(np.split(depth, steps), np.split(speed, steps), strict=True)
    media = [_water(ocean, z, c) for z, c in pieces if z.size > 1]
    top, speeds = depth[-1], [*speed]
    for layer in ocean.seabed.layers:
        ends = [top, top := top + layer.thickness]
        media.append(_medium(ends, layer.speed, layer.density, layer.attenuation))
        speeds += layer.speed
    broadband = request.frequency.size > 1
    lines = _head(ocean, title, request.frequency.max(), len(media), "CVW" + " B" * broadband)
    lines += [line for medium in media for line in medium] + _base(ocean, top)
    fastest = 2 * max(*speeds, ocean.seabed.speed)
    lines.append(_line([0.9 * min(speeds), fastest], "phase speeds (m/s)"))
    lines.append(_line(request.farthest / 1000, "longest range (km)"))
    lines += _vector(request.source_depth, "source depths (m)")
    lines += _vector(depths, "receiver depths (m)")
    return lines + (_vector(request.frequency, "frequencies (Hz)") if broadband else [])


def _stairs(ocean: Ocean, request: Request, title: str, places: Floats) -> list[str]:
    """Level oceans along the path. FIELD couples them only if all end at one depth."""
    bottoms, seabed = ocean.bottom_at(places), ocean.seabed
    if seabed.speed > _IDEAL or bottoms.min() < 0.1:
        raise UnsupportedError("KRAKEN can't couple modes over an ideal base or up to a shore")
    wavelength = 1500 / request.frequency.max()
    floor = np.ceil(bottoms.max() + 3 * wavelength)
    total = floor + sum(layer.thickness for layer in seabed.layers)
    grid = np.linspace(0, total, int(20 * total / wavelength) + 2)
    ranges, depth, speeds = _columns(ocean, floor)
    lines = []
    for place, bottom in zip(places, bottoms, strict=True):
        profile = SoundSpeed(depth, [np.interp(place, ranges, row) for row in speeds])
        filler = Layer(floor - bottom, seabed.speed, seabed.density, seabed.attenuation)
        below = replace(seabed, layers=(*seabed.layers, filler))
        level = replace(ocean, profile=profile, bottom=bottom, seabed=below)
        lines += _environment(level, request, title, grid)
    return lines


def _kraken(ocean: Ocean, request: Request, title: str) -> dict[str, list[str]]:
    if isinstance(ocean.bottom, Bathymetry) or isinstance(ocean.profile, Section):
        places, request = np.linspace(0, request.farthest, STAIRS), _one_frequency(request)
        environment = _stairs(ocean, request, title, places)
    else:
        places, environment = np.zeros(1), _environment(ocean, request, title, request.depth)
    field = [environment[0], "'RC'" if places.size > 1 else "'RA'", _line(99999, "modes, at most")]
    field += _vector(places / 1000, "ranges of the environments (km)")
    field += _vector(request.range / 1000, "receiver ranges (km)")
    field += _vector(request.source_depth, "source depths (m)")
    field += _vector(request.depth, "receiver depths (m)")
    field += _vector(request.offset, "receivers' offsets in range (m)")
    return {".env": environment, ".flp": field}


def _one_frequency(request: Request) -> Request:
    middle = request.frequency[[request.frequency.size // 2]]
    if request.frequency.size > 1:
        log.info(
            "This kind of run has one frequency, so the file has the middle one, %g Hz.", *middle
        )
    return replace(request, frequency=middle)


def _bellhop(ocean: Ocean, request: Request, title: str) -> dict[str, list[str]]:
    if ocean.seabed.layers:
        raise UnsupportedError("BELLHOP has no sediment layers; write this ocean for kraken")
    files, box = {}, 1.01 * request.farthest
    deepest = float(ocean.bottom_at(0))
    if isinstance(ocean.bottom, Bathymetry):
        rows = np.column_stack([ocean.bottom.range / 1000, ocean.bottom.depth])
        files[".bty"] = ["'L'", _line(len(rows), "range (km), depth (m)"), *map(_line, rows)]
        deepest = float(ocean.bottom.depth.max())
    ranges, depth, speeds = _columns(ocean, deepest)
    if ranges.size > 1:  # BELLHOP stops if a ray leaves the profiles, even backward
        ranges = np.concatenate([[-2 * box], ranges, [ranges[-1] + 2 * box]])
        files[".ssp"] = [_line(ranges.size, "ranges (km), then a row of speeds for each depth")]
        files[".ssp"] += map(_line, [ranges / 1000, *np.pad(speeds, [(0, 0), (1, 1)], "edge")])
    frequency = _one_frequency(request).frequency[0]
    lines = _head(ocean, title, frequency, 1, "QVW" if ".ssp" in files else "CVW")
    lines += _water(ocean, depth, speeds[:, 0]) + _base(ocean, deepest, "~" * (".bty" in files))
    lines += _vector(request.source_depth, "source depths (m)")
    lines += _vector(request.depth, "receiver depths (m)")
    lines += _vector(request.range / 1000, "receiver ranges (km)")
    lines += ["'CG'", _line(0, "beams (automatic)"), _line([-80, 80], "angles (degrees)", True)]
    lines.append(_line([0, 1.01 * deepest, box / 1000], "step (automatic), depth (m), range (km)"))
    return {".env": lines, **files}


def write_env(
    out: FilePath,
    ocean: Ocean,
    frequency: ArrayLike,
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    program: Program | None = None,
    title: str = "Seaduct",
    inputs: Iterable[FilePath | None] = (),
) -> list[Path]:
    """Write `out`, a .env file, and the files that go with it; return their paths.

    For "kraken", which KRAKENC and SCOOTER also read, that adds a .flp file. For "bellhop" it adds
    .bty and .ssp files as needed. By default a range-dependent ocean without sediment layers is
    for BELLHOP, and any other for KRAKEN. None of `inputs` is ever overwritten.
    """
    out, inputs = Path(out), list(inputs)
    if out.suffix != ".env":
        raise InputError(f"the Toolbox needs a name that ends in .env, and {out} doesn't")
    if program not in (None, "kraken", "bellhop"):
        raise InputError(f"program must be kraken or bellhop, not {program!r}")
    if ocean.internal_waves is not None and ocean.internal_waves.displacement:
        raise UnsupportedError("the Toolbox has no random internal waves; set them to 0")
    request = checked(ocean, frequency, source_depth, range, depth)
    request = replace(request, range=np.sort(request.range), depth=np.sort(request.depth))
    varies = isinstance(ocean.bottom, Bathymetry) or isinstance(ocean.profile, Section)
    program = program or ("bellhop" if varies and not ocean.seabed.layers else "kraken")
    files = (_kraken if program == "kraken" else _bellhop)(ocean, request, title)
    with ExitStack() as stack:
        for suffix, lines in files.items():
            temporary = stack.enter_context(replacing(out.with_suffix(suffix), inputs))
            temporary.write_text("\n".join(lines) + "\n", encoding="ascii")
    return [out.with_suffix(suffix) for suffix in files]
