"""The state of each input and output, as the page shows it."""

import errno
import os
import time
from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warn", "bad", "off"]

_LINGER = 20.0  # s for which a passing fault stays on the page


def reason(error: BaseException) -> str:
    """An error in a few words."""
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return os.strerror(error.errno)
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


@dataclass
class Health:
    """One lamp. Any thread may set it.

    It turns bad by itself when nothing good has been reported for `patience` seconds.
    """

    name: str
    patience: float | None = None
    level: Level = "warn"
    text: str = "waiting"
    lapse: str = "silent"
    _heard: float = 0.0
    _note: str = ""
    _noted: float = -_LINGER

    def good(self, text: str) -> None:
        """It works."""
        self._heard = time.monotonic()
        self.level, self.text = "ok", text

    def set(self, level: Level, text: str) -> None:
        """It stays so until the next report."""
        self.level, self.text = level, text

    def note(self, text: str) -> None:
        """Something went wrong in passing."""
        self._note, self._noted = text, time.monotonic()

    def shown(self) -> dict[str, str]:
        """The lamp at this moment."""
        level, text, now = self.level, self.text, time.monotonic()
        if level == "ok" and self.patience and now - self._heard > self.patience:
            level, text = "bad", f"{self.lapse} for {now - self._heard:.0f} s"
        elif level == "ok" and self._note and now - self._noted < _LINGER:
            level, text = "warn", self._note
        return {"name": self.name, "level": level, "text": text}
