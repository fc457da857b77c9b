"""The tables that describe two hydrophones and the pulses that they hear."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.scenarios.distributions import Distribution, Fixed
from seaduct.scenarios.fields import Number, Table

Depth = Annotated[Distribution, Number(0, MAX_DEPTH, "m", above=True)]
Length = Annotated[Distribution, Number(0, 100_000, "m")]
Delay = Annotated[Distribution, Number(0, 0.05, "s")]
Sink = Annotated[Distribution, Number(-10, 10, "m/s")]

DELAYS = ("tau_1r1", "tau_21", "tau_2r2")
# Significant wave height (m) at the top of each sea state, from 0 to 8.
WAVE_HEIGHTS = (0.0, 0.1, 0.4, 1.2, 2.5, 4.0, 6.0, 9.0, 14.0)


def roughness(sea_state: ArrayLike) -> Floats:
    """The RMS height (m) of the surface, which is a quarter of the significant wave height."""
    states = np.asarray(sea_state, dtype=float)
    return np.asarray(np.interp(states, range(len(WAVE_HEIGHTS)), WAVE_HEIGHTS) / 4)


def folded(bearing: Floats) -> Floats:
    """Degrees from ahead on either side, from 0 to 180: a pair can't tell left from right."""
    return np.abs((bearing + 180) % 360 - 180)


class PairTable(Table):
    """`[pair]`: the front and the rear hydrophone, and the RMS errors of what they measure."""

    depths: tuple[Depth, Depth]
    separation: Length | None = None
    cable: Length | None = None
    tow: Length | None = None
    depth_error: Length = Fixed(0.0)
    depth_bias: Length = Fixed(0.0)
    direct_error: Delay = Fixed(0.0001)
    surface_error: Delay = Fixed(0.0002)
    heading_error: Annotated[Distribution, Number(0, 180, "degrees")] = Fixed(0.0)
    drift: Annotated[Distribution, Number(0, 30, "m/s")] = Fixed(0.0)
    sea_state: Annotated[Distribution, Number(0, len(WAVE_HEIGHTS) - 1)] = Fixed(0.0)
    pings: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 1
    sink: tuple[Sink, Sink] = (Fixed(0.0), Fixed(0.0))
    turn: Annotated[Distribution, Number(-30, 30, "degrees a second")] = Fixed(0.0)
    resolution: Annotated[Distribution, Number(0, 1, "s")] = Fixed(0.0)

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.separation is None) == (self.cable is None):
            raise ValueError("needs either pair.separation or pair.cable, and not both")
        return self


class PulseTable(Table):
    """`signal.pulse`: a pinger's or a whale's pulses."""

    frequency: Annotated[Distribution, Number(0, 1e6, "Hz", above=True)]
    duration: Annotated[Distribution, Number(0, 100, "s", above=True)]
    interval: Annotated[Distribution, Number(0, 86_400, "s", above=True)]
