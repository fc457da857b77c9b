"""What a chart's file offers, before any of its depths are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from seaduct.acoustics.checks import Floats, Indices

Positive = Literal["up", "down"]


@dataclass(frozen=True)
class Grid:
    """Axes in the file's own order, and ways to read its values in metres, NaN for no data."""

    latitude: Floats
    longitude: Floats
    read: Callable[[slice, Indices], Floats]
    """The values in some rows and columns."""
    sample: Callable[[], Floats]
    """A few thousand values from all over."""
    positive: Positive | None
    """Which way the file says that its values point."""
