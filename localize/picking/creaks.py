"""Notice a creak: clicks so close together that the next one may pass for a surface echo."""

import math
from collections.abc import Sequence

import numpy as np

from seaduct.acoustics.checks import Floats, Indices
from seaduct.localize.picking.arrivals import LEVEL, PHASE, PHASE_VARIANCE, TIME
from seaduct.localize.picking.clicks import LATER_PULSES

_FEWEST, _DENSE = 4, 6  # clicks in one survey
_LOUD = 0.4  # by which their levels may fall short of the loudest
_SAME_DELAY = 2e-4  # s
_LASTS = 1.0  # s


def _clicks(tables: Sequence[Floats]) -> tuple[Indices, Indices]:
    """Each channel's rows of the largest set of loud arrivals that share one τ₂₁."""
    front, rear = (np.flatnonzero(t[:, LEVEL] > t[:, LEVEL].max() - _LOUD) for t in tables)
    delays = (tables[1][rear, TIME] - tables[0][front, TIME][:, None]).ravel()
    alike = np.abs(delays[:, None] - delays) < _SAME_DELAY
    ones, twos = np.divmod(np.flatnonzero(alike[alike.sum(axis=1).argmax()]), len(rear))
    return front[ones], rear[twos]


def _inverted(direct: Floats, echo: Floats) -> bool:
    known = direct[PHASE_VARIANCE] + echo[PHASE_VARIANCE] < 1
    return bool(known and np.cos(echo[PHASE] - direct[PHASE]) < -0.5)


class Creaks:
    """Remembers the last dense creak, since its clicks overlap and so don't show in each survey."""

    def __init__(self) -> None:
        self._heard = -math.inf

    def confuse(
        self, time: float, tables: Sequence[Floats], rows: Sequence[int], foreseen: bool
    ) -> bool:
        """Whether these four rows lie in a creak, and lack an echo or take another click for one.

        In a dense creak each click has several partners to choose from, so a train must have
        `foreseen` its delays.
        """
        dense = abs(time - self._heard) < _LASTS
        if not dense and min(map(len, tables)) < _FEWEST:
            return False
        clicks = _clicks(tables)
        count = 1 + int((np.diff(tables[0][clicks[0], TIME]) > LATER_PULSES).sum())
        if count >= _DENSE:
            dense, self._heard = True, time
        if dense and not foreseen:
            return True
        channels = zip(tables, clicks, rows[::2], rows[1::2], strict=True)
        return (dense or count >= _FEWEST) and any(
            echo < 0 or (echo in others and not _inverted(table[direct], table[echo]))
            for table, others, direct, echo in channels
        )
