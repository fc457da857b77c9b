"""One definite slice through a scenario, to draw or to hand to another program."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError, Ocean
from seaduct.acoustics.checks import Floats, number
from seaduct.acoustics.request import MAX_RANGE, frequencies
from seaduct.scenarios.loading import ScenarioLike, find, is_case, load
from seaduct.scenarios.overrides import Overrides
from seaduct.scenarios.readers import read_env, write_env
from seaduct.scenarios.readers.text import FilePath, files_read
from seaduct.scenarios.readers.toolbox.writing import Program
from seaduct.scenarios.scenario import Scenario

DEFAULT_RANGE = 10_000.0
"""How far (m) a transect runs where the scenario has no range."""
RANGES = 101
"""How many receiver ranges an exported case has."""


@dataclass(frozen=True)
class Transect:
    """The central ocean of `scenario`, from a source out to `farthest` metres.

    `depths` are the sensors' own, and may be none. `files` are those that the scenario read.
    """

    name: str
    scenario: Scenario
    ocean: Ocean
    nearest: float
    farthest: float
    depths: Floats
    files: tuple[Path, ...]
    stated_source_depth: float | None

    def source_depth(self, given: float | None = None) -> float:
        """`given`, or else the scenario's central source depth."""
        depth = self.stated_source_depth if given is None else given
        if depth is None:
            raise InputError(f"{self.name} has no source depth; give one with --source-depth")
        return depth

    def frequencies(self, given: ArrayLike | None = None) -> Floats:
        """`given`, or else the scenario's frequencies, or that of its pulse."""
        signal = self.scenario.signal
        if given is None:
            given = signal.frequencies or (signal.pulse.frequency.centre if signal.pulse else None)
        if given is None:
            raise InputError(f"{self.name} has no frequency; give one with --frequency")
        return frequencies(given)


def opened(scenario: ScenarioLike, overrides: Overrides) -> tuple[Scenario, str, tuple[Path, ...]]:
    """A loaded scenario, a name for it, and the files that it came from."""
    with files_read() as files:
        loaded = load(scenario, overrides)
    if isinstance(scenario, str | os.PathLike):
        return loaded, Path(scenario).stem, (find(scenario), *files)
    return loaded, "scenario", tuple(files)


def transect(
    scenario: ScenarioLike,
    overrides: Overrides = None,
    range: float | None = None,
    mooring: str | None = None,
) -> Transect:
    """The path from a source at `range`, by default the scenario's longest, to a mooring."""
    loaded, name, files = opened(scenario, overrides)
    nearest, farthest = loaded.source.range.support if loaded.source else (0, DEFAULT_RANGE)
    farthest = number("range", farthest if range is None else range, 1, MAX_RANGE, "m")
    values = {"source.range": farthest} if loaded.source else {}
    if mooring is not None and mooring not in loaded.moorings:
        raise InputError(f"mooring must be one of [{', '.join(loaded.moorings)}], not {mooring!r}")
    if loaded.moorings:
        values["array.mooring"] = list(loaded.moorings).index(mooring) if mooring else 0

    source_depth = loaded.source.depth.centre if loaded.source else None
    if source_depth is None and files and is_case(files[0]):
        stated = read_env(files[0], quiet=True).source_depths
        source_depth = None if stated is None else float(np.median(stated))
    depths = loaded.array.depths if loaded.array else ()
    if loaded.pair:
        depths = tuple(depth.centre for depth in loaded.pair.depths)
    ocean = loaded.ocean_at(values)
    nearest = min(nearest, farthest)
    return Transect(name, loaded, ocean, nearest, farthest, np.array(depths), files, source_depth)


def export(
    scenario: ScenarioLike,
    out: FilePath,
    overrides: Overrides = None,
    program: Program | None = None,
    frequency: ArrayLike | None = None,
    source_depth: float | None = None,
    range: float | None = None,
    mooring: str | None = None,
) -> list[Path]:
    """Write a scenario's central ocean for the Acoustics Toolbox; return the files' paths.

    The receivers are at the sensors' depths, upright, at even steps over the scenario's ranges.
    A pair of hydrophones is written for BELLHOP unless `program` says otherwise.
    """
    cut = transect(scenario, overrides, range, mooring)
    ranges = np.unique(np.linspace(cut.nearest or cut.farthest / RANGES, cut.farthest, RANGES))
    depths = cut.depths if cut.depths.size else np.linspace(0, cut.ocean.bottom_at(0), 51)
    if cut.scenario.pair and not cut.ocean.seabed.layers:
        program = program or "bellhop"
    frequency, source_depth = cut.frequencies(frequency), cut.source_depth(source_depth)
    return write_env(
        out, cut.ocean, frequency, source_depth, ranges, depths, program, cut.name, cut.files
    )
