"""The time at sea, where a laptop's clock may be far off and only GPS knows better."""

import threading
import time

import numpy as np

from seaduct.app.console.rows import seconds

TOLERANCE = 2.0  # s; a sentence can take a second to come down a slow serial line


class Clock:
    """UTC by GPS, and the audio's own time, by which depths are stamped. Both are in seconds."""

    def __init__(self) -> None:
        self.settled = threading.Event()
        self.offset = 0.0  # GPS less the computer
        self._audio: float | None = None  # the audio's time less the monotonic clock

    def utc(self) -> float:
        """The computer's time, corrected by GPS."""
        return time.time() + self.offset

    def now(self) -> float:
        """The time of the sound that is arriving."""
        return self.utc() if self._audio is None else time.monotonic() + self._audio

    def hear_gps(self, fix: np.datetime64) -> None:
        """A fix of that time has just come."""
        if abs(seconds(fix) - self.utc()) > TOLERANCE:
            self.offset = float(seconds(fix)) - time.time()
        self.settled.set()

    def hear_audio(self, end: float) -> None:
        """Audio up to that time has just come."""
        self._audio = end - time.monotonic()
