"""The labels of a simulated array dataset: what was drawn for each sample, and what follows."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from seaduct.generate.job import Block, Variable
from seaduct.scenarios import Draw, Scenario, label, unit_of

log = logging.getLogger(__name__)

# Stored even where they are fixed, since later steps read them.
_ALWAYS = "source.range", "source.depth", "source.bearing", "array.tilt", "array.bow", "signal.snr"
_OF_PATH = {
    "flat_range": "flat_range",
    "mean_bottom_depth": "mean_bottom_depth",
    "array_bottom_depth": "receiver_bottom_depth",
    "source_bottom_depth": "source_bottom_depth",
}


def _keys(scenario: Scenario) -> list[str]:
    keys = (key for key in scenario.numbers if key in _ALWAYS or key in scenario.uncertain)
    return [key for key in keys if key != "array.mooring"]


def label_variables(scenario: Scenario) -> dict[str, Variable]:
    """The units of the labels, and the scenario key of each one that has a key."""
    attrs = {name: {"units": "m"} for name in _OF_PATH}
    attrs |= {"latitude": {"units": "degrees_north"}, "longitude": {"units": "degrees_east"}}
    for key in _keys(scenario):
        attrs[label(key)] = {"key": key} | ({"units": unit} if (unit := unit_of(key)) else {})
    return {name: Variable(("sample",), about) for name, about in attrs.items()}


def labels(scenario: Scenario, draws: Sequence[Draw]) -> Block:
    """One value of each label for each draw."""
    block = {label(key): np.array([draw.values[key] for draw in draws]) for key in _keys(scenario)}
    if "ocean_seed" in block:
        block["ocean_seed"] = block["ocean_seed"].astype(np.int64)
    for name, field in _OF_PATH.items():
        block[name] = np.array([getattr(draw.path, field) for draw in draws])
    if scenario.moorings:
        moorings = [int(draw.values["array.mooring"]) for draw in draws]
        block["array"] = np.array(list(scenario.moorings))[moorings]
        places = np.array([scenario.floor.position(draw.values) for draw in draws])
        block["latitude"], block["longitude"] = places.T
    if scenario.chart:
        block["redraws"] = np.array([draw.redraws for draw in draws])
    return block


def summary(blocks: Iterable[Block]) -> dict[str, Any]:
    """Attributes that say which engines answered, and what shares were drawn again."""
    engines: Counter[str] = Counter()
    redraws: list[int] = []
    refusals = 0
    for block in blocks:
        engines.update(block["engine"].tolist())
        refusals += int(block["refusals"].sum())
        if "redraws" in block:
            redraws.append(int(block["redraws"].sum()))
    attrs: dict[str, Any] = {"engine": ", ".join(name for name, _ in engines.most_common())}
    log.info("Engine: " + ", ".join(f"{name} ({n:,})" for name, n in engines.most_common()) + ".")
    if redraws:
        attrs["redrawn_share"] = share = sum(redraws) / (sum(redraws) + engines.total())
        log.info(f"{share:.1%} of paths left the chart or met land, and were drawn again.")
    if refusals:
        attrs["refused_share"] = share = refusals / (refusals + engines.total())
        log.warning(f"The solver refused {refusals:,} draws ({share:.2%}), which were replaced.")
    return attrs
