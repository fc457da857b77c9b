"""Number the sources, and the stations: the runs of one source's picks that `locate` can join."""

import math
from dataclasses import dataclass

from seaduct.localize.picking.trains import Pulse

STATION = {"ping": 120.0, "click": 30.0}
"""The longest station, in seconds."""
_KEPT = 900.0  # seconds of silence after which a source is forgotten
_RATES = 3e-4, 1e-3, 3e-4  # how fast an unheard whale's delays may move, s/s
_FARTHEST = 0.02


@dataclass
class _Source:
    kind: str
    time: float
    delays: tuple[float, float, float]
    frequency: float
    station: int = 0
    began: float = -math.inf


class Sources:
    """Those heard lately. A pinger is known by its frequency, and a whale by its delays."""

    def __init__(self) -> None:
        self._known: dict[int, _Source] = {}
        self._sources = self._stations = 0

    def name(self, pulse: Pulse, kind: str, bandwidth: float) -> int:
        """The number of the source of a new train that begins with `pulse`."""
        self._known = {n: s for n, s in self._known.items() if abs(pulse.time - s.time) < _KEPT}

        def distance(source: _Source) -> float:
            if source.kind != kind:
                return math.inf
            if kind == "ping":
                return abs(source.frequency - pulse.frequency) / bandwidth
            silence = max(pulse.time - source.time, 0)
            return max(
                abs(old - new) / min(0.0015 + rate * silence, _FARTHEST)
                for old, new, rate in zip(source.delays, pulse.delays, _RATES, strict=True)
                if not math.isnan(old - new)
            )

        apart, number = min(((distance(s), n) for n, s in self._known.items()), default=(1.0, 0))
        if apart >= 1:
            number = self._sources = self._sources + 1
            self._known[number] = _Source(kind, pulse.time, pulse.delays, pulse.frequency)
        return number

    def station(self, number: int, pulse: Pulse, kind: str) -> int:
        """The station of an accepted pulse of source `number`."""
        source = self._known.setdefault(
            number, _Source(kind, pulse.time, pulse.delays, pulse.frequency)
        )
        if pulse.time - source.began > STATION[kind]:
            source.station = self._stations = self._stations + 1
            source.began = pulse.time
        if pulse.time >= source.time:
            source.time, source.delays, source.frequency = pulse.time, pulse.delays, pulse.frequency
        return source.station
