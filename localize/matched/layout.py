"""Pair a dataset's frequencies and elements with those of a scenario."""

import logging
from typing import NamedTuple

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices
from seaduct.scenarios import Scenario

log = logging.getLogger(__name__)

_SAME_TONE = 0.005  # of the frequency
_SAME_ELEMENT = 0.45  # of the gap to the next element


class Layout(NamedTuple):
    """The `bins` and `channels` of the data that are used, and the scenario's `elements`."""

    frequency: Floats  # of the bins, rising
    bins: Indices
    channels: Indices
    elements: Indices


def _pairs(ours: Floats, theirs: Floats, slack: Floats) -> tuple[Indices, Indices]:
    """The places of values that are each other's nearest, and within our `slack`."""
    if ours.size == theirs.size and np.allclose(ours, theirs):
        return np.arange(ours.size), np.arange(ours.size)

    def nearest(values: Floats, among: Floats) -> Indices:
        order = among.argsort(kind="stable")
        return order[((among[order][1:] + among[order][:-1]) / 2).searchsorted(values)]

    partner = nearest(ours, theirs)
    mutual = nearest(theirs, ours)[partner] == np.arange(ours.size)
    kept = np.flatnonzero(mutual & (np.abs(theirs[partner] - ours) <= slack))
    return kept, partner[kept]


def _span(values: Floats, unit: str) -> str:
    if values.size == 1:
        return f"{values[0]:g} {unit}"
    return f"{values.size} from {values.min():g} to {values.max():g} {unit}"


def layout(scenario: Scenario, frequency: Floats | None, depth: Floats | None) -> Layout:
    """The scenario picks among the data's frequencies (Hz) and element depths (m).

    Replicas are made at the data's frequencies and at the scenario's depths. With no
    `signal.frequencies`, every frequency is used.
    """
    if not scenario.array:
        other = "; for a pair, use locate" if scenario.pair else ""
        raise InputError(f"array is missing; matched field needs [array]{other}")
    if not scenario.source:
        raise InputError(
            "source.range is missing; matched field searches it, and source.depth. Add them under "
            "[source], as in range = { uniform = [1000, 10000] }"
        )
    stated = np.array(scenario.signal.frequencies or ())
    if frequency is None and not stated.size:
        raise InputError("signal.frequencies is missing")
    frequency = stated if frequency is None else frequency
    bins = np.flatnonzero(frequency > 0)
    if stated.size:
        bins = _pairs(stated, frequency, _SAME_TONE * stated)[1]
    if not bins.size:
        raise InputError(
            f"the dataset's frequencies ({_span(frequency, 'Hz')}) include none of "
            "signal.frequencies; --set signal.frequencies=none uses them all"
        )
    if bins.size < stated.size:
        log.warning(f"The dataset has only {bins.size} of the {stated.size} signal.frequencies.")
    bins = bins[frequency[bins].argsort()]

    ours = np.array(scenario.array.depths)
    depth = ours if depth is None else depth
    gap = np.diff(np.unique(ours)).min(initial=np.inf)
    elements, channels = _pairs(ours, depth, np.full(ours.size, _SAME_ELEMENT * gap))
    if ours.size == depth.size and np.abs(np.sort(ours) - np.sort(depth)).max() < gap:
        elements, channels = ours.argsort(kind="stable"), depth.argsort(kind="stable")
    if elements.size < min(ours.size, depth.size):
        raise InputError(
            f"the dataset's elements ({_span(depth, 'm')}) aren't those of array.depths "
            f"({_span(ours, 'm')})"
        )
    return Layout(frequency[bins], bins, channels, elements)
