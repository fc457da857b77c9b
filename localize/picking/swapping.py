"""Notice that the front and the rear hydrophone are the other way round in the audio.

A far source's echo trails by 2 h sin ψ / c, so the two echoes are in the ratio of the depths. With
the channels swapped they aren't, and the deeper hydrophone's echo may come too late to be sought.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.audio import Recording
from seaduct.localize.picking.picker import Depths, Picker
from seaduct.localize.picking.rows import Pick
from seaduct.localize.picking.settings import Settings
from seaduct.scenarios import Scenario

SAMPLE = 12
"""The number of picks by which the order is judged."""
_LONGEST = np.timedelta64(60, "s")
_MARGIN = np.timedelta64(1, "s")
_AGREES = 0.12  # of the log of the ratio; a source 1 km ahead is this much nearer to one of them


def _agreeing(picks: Sequence[Pick]) -> int:
    """How many picks have echoes in the ratio of the depths."""
    return sum(
        math.isclose(pick.tau_1r1 * pick.depth_2, pick.tau_2r2 * pick.depth_1, rel_tol=_AGREES)
        for pick in picks
    )


def check_order(
    picks: Iterable[Pick],
    scenario: Scenario,
    recording: Recording,
    settings: Settings,
    depths: Depths | None,
) -> None:
    """Raise if the picks disagree with the depths, and agree once channel 2 is the front one."""
    picks = [pick for pick in picks if pick.accepted]
    if not picks or 4 * _agreeing(picks) > len(picks):
        return
    times = sorted(pick.time for pick in picks)
    span = times[0] - _MARGIN, min(times[-1], times[0] + _LONGEST) + _MARGIN
    picker = Picker(scenario, recording.rate, replace(settings, channels=(2, 1)), depths)
    found = [
        one for block in recording.blocks(recording.rate, *span) for one in picker.feed(*block)
    ]
    others = [one for one in {p.id: p for p in found + picker.flush()}.values() if one.accepted]
    if _agreeing(others) >= max(3, 0.7 * len(others)):
        raise InputError(
            "the channels seem swapped: the surface echoes suit the hydrophones' depths only if "
            "channel 2 is the front one. Give --channels 2 1, or correct the depths; "
            "--channels 1 2 keeps this order"
        )
