"""Where samples lie in range, mean bottom depth and source depth: a dataset's, or a scenario's."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats
from seaduct.generate.conventions import conformed
from seaduct.generate.dataset import decoding, open_dataset
from seaduct.generate.pair import simulate_pair
from seaduct.generate.samples import ArraySamples, DatasetLike, path_of
from seaduct.scenarios import Scenario, label, load
from seaduct.scenarios.water import Values

if TYPE_CHECKING:
    import xarray

log = logging.getLogger(__name__)

AXES = {
    "range": ("range", "true_range", "flat_range"),
    "mean_bottom_depth": ("mean_bottom_depth", "bottom_depth"),
    "source_depth": ("source_depth", "true_depth"),
}
"""Each axis, and the labels that may give it, the best first."""
_PATHS, _DEPTHS = 5000, 6  # an array's probes: paths, and source depths on each
_PAIR_PROBES = 1500
_PROBE_SEED = 2**63 + 1
_MOSTLY = 0.9  # of the samples must have a label for its axis to be used


@dataclass(frozen=True)
class Placed:
    """Samples as `places` (sample, axis) in metres. An axis that they don't state is all NaN.

    A pair's station is one sample, since its pings share a place.
    """

    name: str
    places: Floats
    moorings: frozenset[str]
    unplaced: int


def _axis(data: "xarray.Dataset", name: str, choices: Sequence[str]) -> Floats:
    values = np.full(data.sizes["sample"], np.nan)
    for choice in reversed([choice for choice in choices if choice in data.variables]):
        variable = data[choice]
        if variable.dims not in ((), ("sample",)) or variable.dtype.kind not in "iuf":
            raise InputError(f"{name}: {choice} must be one number for each sample")
        with decoding(name):
            stated = np.broadcast_to(variable.values, values.shape).astype(float)
        if (stated < 0).any():
            raise InputError(
                f"{name}: {choice} reaches {np.nanmin(stated):g} m; depths are positive down, and "
                f"an unknown value is NaN"
            )
        values = np.where(np.isfinite(stated), stated, values)
    return values


def places_of(data: "xarray.Dataset", name: str) -> Floats:
    """Each sample's place along the axes (m), as (sample, axis); NaN where it has no label."""
    if "sample" not in data.sizes:
        raise InputError(f"{name} has no labels along one dimension, such as range(sample)")
    return np.column_stack([_axis(data, name, choices) for choices in AXES.values()])


def placed(datasets: Sequence[DatasetLike]) -> Placed:
    """The labelled samples of some datasets. Only the labels are read."""
    names, parts, moorings = [], [], set[str]()
    for dataset in datasets:
        names.append(path_of(dataset) or "The dataset")
        opened = dataset.dataset if isinstance(dataset, ArraySamples) else open_dataset(dataset)
        data = conformed(opened, names[-1])
        part = places_of(data, names[-1])
        if "tau_21" in data and "station" in data:
            part = part[np.unique(data["station"].values, return_index=True)[1]]
        if "array" in data.variables:
            moorings.update(np.unique(data["array"].values.astype(str)).tolist())
        parts.append(part)
    name, places = " + ".join(dict.fromkeys(names)), np.concatenate(parts)
    known = np.isfinite(places)
    if not known.any():
        raise InputError(f"{name} has no labels: it needs one or more of {', '.join(AXES)}")
    counts = known.sum(axis=0)
    used = counts >= _MOSTLY * (counts[0] or counts.max())
    places[:, ~used] = np.nan
    whole = known[:, used].all(axis=1)
    return Placed(name, places[whole], frozenset(moorings), int((~whole).sum()))


def place(scenario: Scenario, values: Values) -> tuple[float, float, float] | None:
    """Where a draw lies along the axes, or None if it has no open path."""
    if (path := scenario.open_path(values)) is None:
        return None
    return values["source.range"], path.mean_bottom_depth, values["source.depth"]


def _moves_a_sample(key: str) -> bool:
    """Whether a scenario's number can change where a sample lies."""
    others = "source.range", "source.depth", "source.bearing", "array.mooring", "ocean.seed"
    return key in others or key.startswith(("ocean.bottom", "ocean.relief"))


@dataclass(frozen=True)
class Probes:
    """Draws that show what a scenario can reach: the numbers that place them, and their places.

    Each counts as `weight` of an independent draw, since several source depths share a path.
    """

    drawn: dict[str, Floats]
    places: Floats
    weight: float


def probe(scenario: Scenario, moorings: frozenset[str]) -> Probes:
    """Probes at those of the moorings that `moorings` names, or at all if it names none."""
    if not scenario.source or not (scenario.array or scenario.pair):
        raise InputError("the scenario needs [source], and [array] or [pair], to place samples")
    keys = [key for key in scenario.uncertain if _moves_a_sample(key)]
    if scenario.pair:  # only a simulation tells which sources a pair can hear
        heard = simulate_pair(load(scenario, {"pair.pings": 1}), _PROBE_SEED, 0, _PAIR_PROBES)
        drawn, paths, repeats = {key: heard[label(key)] for key in keys}, _PAIR_PROBES, 1
    else:
        columns = scenario.columns(_PATHS * _DEPTHS, _PROBE_SEED)
        drawn, paths, repeats = {key: columns[key] for key in keys}, _PATHS, _DEPTHS
    depth = drawn.pop("source.depth", np.full(paths * repeats, scenario.source.depth.centre))
    used = np.flatnonzero([name in moorings for name in scenario.moorings])
    if 0 < used.size < len(scenario.moorings):
        drawn["array.mooring"] = np.resize(used, paths).astype(float)
        log.info(f"Keeping to the data's moorings: {', '.join(sorted(moorings))}.")

    found = np.full((paths, 3), np.nan)
    for at in range(paths):
        values = scenario.values({key: float(column[at]) for key, column in drawn.items()})
        if path := scenario.floor.path(values, values["source.range"]):
            found[at] = values["source.range"], path.mean_bottom_depth, path.source_bottom_depth
    found = np.tile(found, (repeats, 1))
    if not (in_water := depth <= found[:, 2]).any():
        raise InputError("source.range found no open water")
    found[:, 2] = depth
    drawn = {key: np.tile(column[:paths], repeats) for key, column in drawn.items()}
    drawn["source.depth"] = depth
    return Probes({key: drawn[key][in_water] for key in keys}, found[in_water], 1 / repeats)
