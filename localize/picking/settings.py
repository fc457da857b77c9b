"""What a user may choose about the picker."""

from dataclasses import dataclass
from typing import Literal, get_args

from seaduct.acoustics import InputError

Kind = Literal["auto", "pinger", "clicks"]


@dataclass(frozen=True)
class Settings:
    """`kind` says what to listen for: the scenario's `signal.pulse`, broadband clicks, or both.

    `threshold` is in dB over the usual detection level, `band` (Hz) is where clicks are sought,
    and `channels` are those of the front and the rear hydrophone, counted from 1.
    """

    kind: Kind = "auto"
    threshold: float = 0.0
    band: tuple[float, float] = (2000.0, 24000.0)
    channels: tuple[int, int] = (1, 2)

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f"kind must be one of {', '.join(get_args(Kind))}, not {self.kind!r}")
        if not -3 <= self.threshold <= 60:
            raise InputError(f"threshold must be from -3 to 60 dB, not {self.threshold}")
        if not 0 <= self.band[0] <= self.band[1] - 1000 < 1e6:
            raise InputError("band must be two frequencies in hertz, rising by 1,000 or more")
        if min(self.channels) < 1 or self.channels[0] == self.channels[1]:
            raise InputError("channels must be two different numbers, counted from 1")

    @property
    def factor(self) -> float:
        """The threshold as a ratio of powers."""
        return float(10 ** (self.threshold / 10))
