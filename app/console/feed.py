"""What live inputs and a replayed log both give."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from seaduct.acoustics.checks import Floats, Singles
from seaduct.app.console.health import Health
from seaduct.scenarios.readers.times import Times


class Sound(NamedTuple):
    """A block of one recorder's audio, as (frame, channel), from `time`."""

    name: str
    time: np.datetime64
    rate: int
    samples: Singles

    @property
    def end(self) -> np.datetime64:
        """The time just after the last frame."""
        return self.time + np.timedelta64(len(self.samples) * 10**9 // self.rate, "ns")


class Boat(NamedTuple):
    """GPS fixes, in order."""

    time: Times
    latitude: Floats
    longitude: Floats


class End(NamedTuple):
    """No more audio follows for now, so nothing need wait for it."""


Event = Sound | Boat | End


class Feed(Protocol):
    """A source of events. Times that are floats are seconds since 1970."""

    folder: Path

    @property
    def sensed(self) -> bool:
        """Whether the depths are from sensors, and not the scenario's in their place."""

    def next(self, until: float) -> Event | None:
        """The next event, if one is due by that time."""

    def depths(self, time: Any) -> tuple[Floats, Floats]:
        """Both hydrophones' depths (m) at those times; NaN where they aren't known."""

    def lamps(self, now: float) -> list[Health]:
        """The state of each input."""

    def audio(self, start: float, stop: float) -> Iterator[Sound]:
        """The audio between two times."""

    def close(self) -> None:
        """Stop."""


def loudness(sound: Sound) -> tuple[bool, str]:
    """Whether a block looks sound, and its rate and levels or else its fault."""
    channels = np.ascontiguousarray(sound.samples.T)
    peaks = np.abs(channels).max(axis=1)
    if not (peaks > 0).all():
        return False, f"channel {np.argmin(peaks > 0) + 1} is dead"
    if (clipped := np.abs(peaks - 1) < 1e-4).any():
        return False, f"channel {clipped.argmax() + 1} clips"
    return True, f"{sound.rate / 1000:g} kHz, peak {20 * np.log10(peaks.max()):.0f} dBFS"
