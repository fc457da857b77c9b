"""Pick one clean pass through the water out of an instrument's log of depths."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaduct.acoustics.checks import Floats, Mask

SOAK_DEPTH = 30.0
"""A soak is no deeper than this (m), nor than half the cast."""
REST_DEPTH = 5.5
"""A rest down to this depth (m), and to a quarter of the cast, is a soak too."""
AT_SURFACE = 0.05
"""Depths this close (m) to the shallowest are the same place."""
_AROUND = 15  # rows


def jumps(depth: Floats) -> Mask:
    """The rows whose depth no winch could have reached: a pressure spike would hide all after it.

    They are over 2 m, and ten of the log's longer steps, from the median of the rows around them.
    """
    steps = np.diff(depth)
    if depth.size < 2 * _AROUND or (steps >= 0).all() or (steps <= 0).all():
        return np.zeros(depth.size, dtype=bool)
    near = sliding_window_view(np.pad(depth, _AROUND // 2, "reflect"), _AROUND)
    usual = np.quantile(np.abs(steps[steps != 0]), 0.9)
    return np.asarray(np.abs(depth - np.median(near, axis=1)) > 2 + 10 * usual)


def _start(depth: Floats) -> int:
    """The row where the descent starts, in a log that ends at its deepest.

    An instrument is often let down to soak, and brought at least halfway back before its cast.
    """
    reached = np.maximum.accumulate(depth)
    back = (depth < 0.5 * reached) & (reached - depth > min(1.0, 0.1 * depth[-1]))
    back &= (reached < min(SOAK_DEPTH, 0.5 * depth[-1])) | (depth < 0.05 * depth[-1])
    rows = np.flatnonzero(back)
    first = 0
    if rows.size:
        first = int(np.searchsorted(reached, reached[rows[-1]]))
        breaks = rows[1:][(np.diff(rows) > 1) & (rows[1:] > first)]
        first = int(breaks[-1]) if breaks.size else first
    return first + int(np.flatnonzero(depth[first:] <= depth[first:].min() + AT_SURFACE)[-1])


def _rest(depth: Floats) -> int:
    """The row where a descent leaves a long rest near the surface, or 0 if it has none.

    A rest puts ten times as many rows in a metre as the rest of the descent does.
    """
    shallow = np.sort(depth[depth <= min(REST_DEPTH, depth[-1] / 4)])
    crowd = shallow.searchsorted(shallow + 1) - np.arange(shallow.size)
    usual = (depth.size - shallow.size) / (depth[-1] - shallow.max(initial=0) or 1)
    if crowd.max(initial=0) < max(20, 10 * usual):
        return 0
    level = shallow[crowd.argmax() + crowd.max() // 2]
    return int(np.flatnonzero(depth <= level)[-1])


def one_pass(depth: Floats) -> tuple[dict[str, Mask], bool]:
    """The rows to drop, by a phrase that says why, and whether the rest are an upcast.

    The pass is the deepest descent, or the ascent from it where the descent was hardly logged.
    """
    rows = np.arange(depth.size)
    turn = int(depth.argmax())
    upward = np.ptp(depth[: turn + 1]) < 0.5 * np.ptp(depth[turn:])
    if upward:
        depth, turn = depth[::-1], depth.size - 1 - turn
    start = _start(depth[: turn + 1])
    start += _rest(depth[start : turn + 1])
    reached = np.maximum.accumulate(np.where(rows < start, -np.inf, depth))
    again = (rows > start) & (rows <= turn) & (depth <= np.roll(reached, 1))
    drop = {
        "after the upcast" if upward else "of soak, before the descent": rows < start,
        "before the upcast" if upward else "of upcast": rows > turn,
        "at depths already passed": again,
    }
    return {why: mask[::-1] if upward else mask for why, mask in drop.items()}, bool(upward)
