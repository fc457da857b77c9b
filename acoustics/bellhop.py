"""The Green's function from BELLHOP's arrivals, to compare with or to stand in for our own rays.

arlpy checks and writes the case, and pelagic runs BELLHOP in this process; both come with the
`bellhop` extra. arlpy knows only a half-space, so a layered seabed goes in as a table of its
reflection coefficient. Absorption in the water is ours, so that every engine has the same.
"""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Complexes, Floats, Indices
from seaduct.acoustics.errors import UnsupportedError
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.rays.column import deepest, seabed_line, water_column
from seaduct.acoustics.rays.reflection import reflection_coefficient
from seaduct.acoustics.request import Request
from seaduct.acoustics.seawater import water_attenuation

MAX_POINTS = 1e9
_POINTS_AT_ONCE = 5e6
_COLUMNS = (
    "amplitude",
    "phase_radians",
    "travel_time_s",
    "source_angle_degrees",
    "top_bounces",
    "bottom_bounces",
)
_STEEPEST = 89.0
_INSIDE = 2e-3  # m: BELLHOP needs its ends off the boundaries
_RAMP = 0.25  # m each way: BELLHOP oversteps a thinner layer, by 8% in the field at 0.05 m
_RECEIVERS_AT_ONCE = 20_000
_ANGLES = np.linspace(0, 90, 1801)


def _libraries() -> tuple[Any, Any]:
    try:
        import pelagic
        from arlpy import uwapm
    except ImportError as error:
        raise UnsupportedError(
            f"BELLHOP needs the bellhop extra ({error}): pip install 'seaduct[bellhop]'"
        ) from None
    return uwapm, pelagic


def bellhop_case(
    ocean: Ocean,
    frequency: float,
    source_depth: float,
    range: Floats,
    depth: Floats,
    beams: int,
    max_angle: float = _STEEPEST,
    reflection: Complexes | None = None,
    step: float | None = None,
) -> Any:
    """A pelagic case for the arrivals at rising ranges and depths, without volume absorption.

    `reflection`, at even steps of grazing angle from 0 to 90°, takes the place of the half-space.
    `step` is the length (m) of BELLHOP's steps along a ray, by default a tenth of the depth.
    """
    uwapm, pelagic = _libraries()
    column, line = water_column(ocean), seabed_line(ocean)
    profile, bottom = column[:, :2].copy(), column[-1, 0]
    for k in np.flatnonzero(np.diff(profile[:, 0]) == 0):  # a step becomes a thin layer
        room = np.diff(profile[k - 1 : k + 3, 0])[::2].min() / 3
        profile[k : k + 2, 0] += min(_RAMP, room) * np.array([-1, 1])
    if len(profile) < 4:  # arlpy's least
        at = np.union1d(profile[:, 0], profile[1, 0] * np.array([1 / 3, 2 / 3]))
        profile = np.column_stack([at, np.interp(at, *profile.T)])
    corners = np.union1d(np.clip(line[:, 0], 0, 1.02 * range[-1]).round(2), [0, 1.03 * range[-1]])
    seabed = np.column_stack([corners, ocean.bottom_at(corners)])
    # arlpy ends the water at the deepest corner, so one past the last receiver is made the deepest.
    seabed = np.vstack([seabed, [1.04 * range[-1], bottom]])
    environment = uwapm.create_env2d(
        frequency=frequency,
        soundspeed=profile,
        soundspeed_interp=uwapm.linear,
        depth=seabed if len(line) > 1 else bottom,
        bottom_soundspeed=ocean.seabed.speed,
        bottom_density=1000 * ocean.seabed.density / ocean.water_density,
        bottom_absorption=ocean.seabed.attenuation,
        tx_depth=float(np.clip(source_depth, _INSIDE, ocean.bottom_at(0) - _INSIDE)),
        rx_depth=depth if depth.size > 1 else depth[0],
        rx_range=range if range.size > 1 else range[0],
        min_angle=-max_angle,
        max_angle=max_angle,
        nbeams=beams,
    )
    with TemporaryDirectory() as folder:
        stem = Path(uwapm._Bellhop()._create_env_file(environment, "A", str(Path(folder, "case"))))
        if reflection is not None:  # bottom option F: a table, and no line for a half-space
            lines = stem.with_suffix(".env").read_text().splitlines()
            at_bottom = 5 + len(profile)
            lines[at_bottom : at_bottom + 2] = [lines[at_bottom].replace("'A", "'F")]
            stem.with_suffix(".env").write_text("\n".join(lines))
            angle = np.linspace(0, 90, reflection.size)
            table = np.c_[angle, np.abs(reflection), np.degrees(np.unwrap(np.angle(reflection)))]
            np.savetxt(stem.with_suffix(".brc"), table, header=str(len(table)), comments="")
        document = pelagic.bellhop.load(stem.with_suffix(".env")).to_dict()
    del document["attenuation"]["volume"]
    if step:
        document["bellhop"]["step"] = step
    return pelagic.bellhop.Case.from_dict(document)


def _arrivals(
    ocean: Ocean,
    frequency: float,
    source_depth: float,
    range: Floats,
    depth: Floats,
    reflection: Complexes | None,
) -> dict[str, NDArray[Any]]:
    """Columns of the arrivals; `receiver` is the place in the flattened grid (range, depth).

    pelagic limits the points traced in one run, so the fan is run in sectors, whose beams add up.
    """
    _, pelagic = _libraries()
    bottom, farthest, nodes = deepest(ocean), range[-1], len(water_column(ocean))
    beams = 2 * math.ceil(math.radians(_STEEPEST) / min(1e-3, 0.02 * bottom / farthest))
    step = min(bottom / 10, max(10, farthest / 500))
    points = beams * (2 * farthest / step + nodes * (10 + farthest / bottom / 5))
    if points > MAX_POINTS:
        raise UnsupportedError(
            f"BELLHOP would trace about {points:.0e} points, and the limit is {MAX_POINTS:.0e}: "
            f"ask for a shorter range, or thin the profile's {nodes:,} points"
        )
    angles = np.linspace(-_STEEPEST, _STEEPEST, beams)
    sectors, parts = np.array_split(angles, math.ceil(points / _POINTS_AT_ONCE)), []
    options = beams, _STEEPEST, reflection, step
    try:
        document = bellhop_case(ocean, frequency, source_depth, range, depth, *options).to_dict()
        while sectors:
            sector = sectors.pop()
            document["bellhop"]["angles"] = {
                "from": sector[0],
                "to": sector[-1],
                "count": sector.size,
            }
            try:
                parts.append(pelagic.bellhop.Case.from_dict(document).run().arrivals)
            except pelagic.SimulationError:
                if sector.size < 64:
                    raise
                sectors += np.array_split(sector, 4)
    except pelagic.PelagicError as error:
        raise UnsupportedError(f"BELLHOP refused: {' '.join(str(error).split())}") from None
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
    counts = (np.diff(part.arrival_offset).astype(int) for part in parts)
    return columns | {"receiver": np.concatenate([np.arange(n.size).repeat(n) for n in counts])}


def _rising(values: Floats, high: float) -> tuple[Floats, Indices]:
    """A grid as BELLHOP takes it, to the millimetre, and the index of each of `values` in it."""
    grid, index = np.unique(values.clip(_INSIDE, high - _INSIDE).round(3), return_inverse=True)
    return grid, index.reshape(values.shape)


def bellhop_times(ocean: Ocean, source_depth: float, range: Floats, depth: Floats) -> Floats:
    """BELLHOP's earliest direct and surface-reflected times, as an array (2, range, depth)."""
    (range, across), (depth, down) = _rising(range, math.inf), _rising(depth, deepest(ocean))
    # A seabed that reflects nothing ends each ray there, and 1 MHz keeps arrivals from merging.
    found = _arrivals(ocean, 1e6, source_depth, range, depth, np.zeros(2, complex))
    wanted = (found["bottom_bounces"] == 0) & (found["top_bounces"] <= 1)
    times = np.full((2, range.size * depth.size), np.nan)
    np.fmin.at(
        times,
        (found["top_bounces"][wanted], found["receiver"][wanted]),
        found["travel_time_s"][wanted],
    )
    return times.reshape(2, range.size, depth.size)[:, across[:, None], down]


def _sum_arrivals(
    ocean: Ocean, frequency: Floats, source_depth: float, range: Floats, depth: Floats
) -> Complexes:
    """The field (frequency, range, depth) from one run.

    Over a level seabed, the run has the greatest size of reflection at any frequency. Each ray has
    one grazing angle there, so its own coefficient is put in afterwards.
    """
    column, level = water_column(ocean), len(seabed_line(ocean)) == 1
    bottom, reflection = column[-1, 0], None
    if ocean.seabed.layers or ocean.seabed.speed > 1e5:  # arlpy's digits lose a rigid or free base
        exact = reflection_coefficient(ocean, frequency, _ANGLES)
        reflection = np.abs(exact).max(axis=0) + 0j if level else exact[0]
    arrivals = _arrivals(ocean, frequency.max(), source_depth, range, depth, reflection)
    receiver = arrivals["receiver"]
    time, bounces = arrivals["travel_time_s"].astype(float), arrivals["bottom_bounces"]
    strength = arrivals["amplitude"] * np.exp(1j * arrivals["phase_radians"].astype(float))
    mean_depth = np.where(bounces > 0, bottom, source_depth + depth[receiver % depth.size]) / 2
    length = time * np.interp(mean_depth, column[:, 0], column[:, 1])
    levels = np.linspace(0, bottom, 33)
    attenuation = water_attenuation(ocean, frequency, levels)
    snell = column[-1, 1] / np.interp(source_depth, column[:, 0], column[:, 1])
    cosine = snell * np.cos(np.radians(arrivals["source_angle_degrees"].astype(float)))
    grazing = np.degrees(np.arccos(np.minimum(cosine, 1)))
    field = np.zeros((frequency.size, range.size * depth.size), complex)
    for k, hertz in enumerate(frequency):
        loss = np.interp(mean_depth, levels, attenuation[k]) * length
        pressure = strength * np.exp(-loss - 2j * math.pi * hertz * time)
        if reflection is not None and level:
            pressure *= np.interp(grazing, _ANGLES, exact[k] / (reflection + 1e-30)) ** bounces
        np.add.at(field[k], receiver, pressure)
    return field.reshape(-1, range.size, depth.size)


def bellhop_field(ocean: Ocean, request: Request) -> Complexes:
    """The Green's function (frequency, range, depth) from BELLHOP's geometric beams."""
    range, across = _rising(request.range[:, None] + request.offset, math.inf)
    depth, down = _rising(np.broadcast_to(request.depth, across.shape), deepest(ocean))
    each_alone = bool(ocean.seabed.layers) and len(seabed_line(ocean)) > 1
    bands = np.arange(request.frequency.size).reshape((-1, 1) if each_alone else (1, -1))
    field = np.empty(request.shape, complex)
    size = max(_RECEIVERS_AT_ONCE // depth.size, 1)
    for start in np.arange(0, range.size, size):
        part = range[start : start + size]
        i, j = np.nonzero((across >= start) & (across < start + size))
        for band in bands:
            grid = _sum_arrivals(ocean, request.frequency[band], request.source_depth, part, depth)
            field[band[:, None], i, j] = grid[:, across[i, j] - start, down[i, j]]
    return field
