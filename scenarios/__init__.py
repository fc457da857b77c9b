"""Scenario files: their schema, distributions and presets, and the files that they name."""

from seaduct.scenarios.distributions import Distribution, Fixed, LogUniform, Normal, Uniform
from seaduct.scenarios.keys import label, unit_of
from seaduct.scenarios.loading import ScenarioLike, load, presets
from seaduct.scenarios.overrides import Overrides
from seaduct.scenarios.scenario import Draw, Scenario

__all__ = [
    "Distribution",
    "Draw",
    "Fixed",
    "LogUniform",
    "Normal",
    "Overrides",
    "Scenario",
    "ScenarioLike",
    "Uniform",
    "label",
    "load",
    "presets",
    "unit_of",
]
