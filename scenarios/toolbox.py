"""An Acoustics Toolbox case as the tables of a scenario."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import Absorption, Bathymetry, Ocean, Section
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.fields import written
from seaduct.scenarios.profiles import rows
from seaduct.scenarios.readers import read_env
from seaduct.scenarios.readers.notes import logger

log = logger(__name__)


def ocean_table(ocean: Ocean) -> dict[str, Any]:
    """The `[ocean]` that states an `Ocean`, internal waves apart."""
    water, bottom = ocean.profile, ocean.bottom
    section = water if isinstance(water, Section) else Section([0], [water])
    profiles = [rows(profile.depth, profile.speed) for profile in section.profiles]
    later = zip(section.range.tolist(), profiles, strict=True)
    table = {
        "profile": profiles[0],
        "section": [{"range": at, "profile": profile} for at, profile in later if at > 0],
        "bottom": rows(bottom.range, bottom.depth) if isinstance(bottom, Bathymetry) else bottom,
        "range_from": "source",
        "seabed": written(dataclasses.asdict(ocean.seabed)),
        "water_density": ocean.water_density,
    }
    if isinstance(ocean.absorption, Absorption):
        return table | {"absorption": True, "seawater": dataclasses.asdict(ocean.absorption)}
    return table | {"absorption": ocean.absorption or False}


def _span(values: Floats) -> dict[str, list[float]]:
    return {"uniform": [float(values.min()), float(values.max())]}


def case_tables(path: Path) -> dict[str, Any]:
    """A whole scenario. Its sources lie anywhere between the case's least and greatest range and
    depth, and its array has the case's receivers that are in the water at every such range."""
    case = read_env(path)
    ocean = case.ocean
    tables: dict[str, Any] = {"ocean": ocean_table(ocean)}

    def positive(values: Floats | None) -> Floats:
        return np.empty(0) if values is None else np.unique(values[values > 0])

    ranges, sources, depths = map(positive, (case.ranges, case.source_depths, case.receiver_depths))
    if (frequencies := positive(case.frequencies)).size:
        tables["signal"] = {"frequencies": frequencies.tolist()}
    if (sources := sources[sources <= ocean.bottom_at(0)]).size:
        tables["source"] = {"depth": _span(sources)}
        if ranges.size:
            tables["source"]["range"] = _span(ranges)
    bends = ocean.bottom.range if isinstance(ocean.bottom, Bathymetry) else np.zeros(1)
    farthest = ranges.max() if ranges.size else bends.max()
    shallowest = ocean.bottom_at([0, farthest, *bends.clip(0, farthest)]).min()
    if (kept := depths[depths <= shallowest]).size:
        tables["array"] = {"depths": kept.tolist()}
    if kept.size < depths.size:
        left = depths.size - kept.size
        log.info(f"{path.name}: left out {left} receivers below the bottom at {shallowest:g} m.")
    return tables
