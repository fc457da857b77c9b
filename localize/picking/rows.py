"""A pick, and the table of them that `pick` writes and `locate` reads."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaduct.generate.results import OK

ONE_ECHO = "one surface echo"
NO_ECHO = "no surface echo"
UNCONFIRMED = "unconfirmed"
BOTTOM_ECHO = "bottom echo"


@dataclass(frozen=True, slots=True)
class Pick:
    """One pulse. `time` is its direct arrival at the front hydrophone; delays are in seconds.

    The errors are RMS, of the timing alone, and `echo_scatter` is what the waves add to each echo.
    `snr` (dB) is the energy of the direct arrivals over the noise's spectral density. `station`
    and `source` count from 1, and are 0 in a pick that isn't accepted.
    """

    id: int
    time: np.datetime64
    tau_1r1: float
    tau_21: float
    tau_2r2: float
    depth_1: float
    depth_2: float
    tau_1r1_error: float
    tau_21_error: float
    tau_2r2_error: float
    correlation_1: float
    correlation_2: float
    echo_scatter: float
    snr: float
    kind: str
    station: int
    source: int
    status: str

    @property
    def accepted(self) -> bool:
        """Whether the picker holds that this came straight from a real source."""
        return self.status in (OK, ONE_ECHO, NO_ECHO)


def pick_table(picks: Iterable[Pick], doubtful: bool = False) -> dict[str, NDArray[Any]]:
    """Columns of the last version of each accepted pick, by time; with `doubtful`, of all."""
    latest = {pick.id: pick for pick in picks}.values()
    rows = sorted((pick for pick in latest if doubtful or pick.accepted), key=lambda row: row.time)
    types: dict[Any, Any] = {np.datetime64: "datetime64[ns]", str: object}
    return {
        field.name: np.array(
            [getattr(row, field.name) for row in rows], dtype=types.get(field.type, field.type)
        )
        for field in fields(Pick)[1:]
    }
