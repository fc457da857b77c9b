"""What the session needs of the analysis of a pair, or of moored arrays."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from seaduct.app.console.boat import Wake
from seaduct.app.console.feed import Event
from seaduct.app.console.health import Health


class Watch(Protocol):
    """Analyses events. The page's thread calls `view`; the session's thread calls the rest.

    `exports` describes each file that `export` writes, by its name.
    """

    wake: Wake
    lamp: Health
    exports: dict[str, str]

    def prepare(self) -> None:
        """Load and compile whatever would hold up the first result."""

    def take(self, event: Event) -> bool:
        """Analyse an event, and say whether that gave anything new to show."""

    def work(self) -> bool:
        """Do a little of any long job, and say whether there was one."""

    def ponder(self, now: float) -> None:
        """Bring up to date what is too slow to do for every event."""

    def view(self, start: float, now: float) -> dict[str, Any]:
        """What the page shows of the time from `start` to `now`."""

    def export(self, name: str) -> Callable[[Path], object]:
        """A function that writes that file as things stand now, and may run in any thread."""
