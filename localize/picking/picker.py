"""The streaming picker, which `pick` and the console both run."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError
from seaduct.localize.picking.arrivals import Anchor, Detector
from seaduct.localize.picking.bands import Baseband, Frames
from seaduct.localize.picking.clicks import Clicks
from seaduct.localize.picking.geometry import Pair
from seaduct.localize.picking.listener import Listener
from seaduct.localize.picking.pings import Pings
from seaduct.localize.picking.rows import Pick
from seaduct.localize.picking.settings import Settings
from seaduct.localize.picking.sources import Sources
from seaduct.localize.picking.trains import Pulse
from seaduct.localize.picking.verdicts import Judge
from seaduct.scenarios import Scenario
from seaduct.scenarios.readers.times import SECOND

Depths = Callable[[np.datetime64], tuple[Any, Any]]

RATES = 8_000, 1_000_000
_GAP = 0.001  # a jump in time of more seconds than this breaks the audio
_CLICK_INTERVAL = 1.0
_CROWD_MEMORY = 20.0  # seconds over which clicks and knocks are counted
_DEPTH_INTERVAL = 2.0  # seconds between looks at how long to wait for an echo


class Picker:
    """Picks pings and clicks from blocks of audio at `rate` Hz, in constant memory.

    `depths` gives both hydrophones' depths (m) at a time, NaN where they aren't known; without it
    the scenario's are used. The picks don't depend on how the audio is cut into blocks.

    A pick may be returned again, with the same `id`, once its neighbours have confirmed, corrected
    or discredited it. The last version stands: see `pick_table`.
    """

    def __init__(
        self,
        scenario: Scenario,
        rate: float,
        settings: Settings | None = None,
        depths: Depths | None = None,
    ) -> None:
        if not RATES[0] <= rate <= RATES[1]:
            raise InputError(
                f"the sample rate must be from {RATES[0]:,} to {RATES[1]:,} Hz, not {rate:,g}"
            )
        self.rate, self.settings, self._depths = rate, settings or Settings(), depths
        self._pair, self._pulse = Pair(scenario), scenario.signal.pulse
        intervals = {}
        if self.settings.kind == "pinger" and self._pulse is None:
            raise InputError("to pick a pinger, the scenario needs signal.pulse")
        if self.settings.kind != "clicks" and self._pulse is not None:
            intervals["ping"] = self._pulse.interval.centre
        if self.settings.kind != "pinger":
            intervals["click"] = _CLICK_INTERVAL
        bandwidth = 1 / self._pulse.duration.centre if self._pulse else math.inf
        sources, ids = Sources(), count()
        self._listeners = {
            kind: Listener(
                Judge(kind, interval, bandwidth, self._pair.latest_echo, sources),
                self._pair,
                self._depths_at,
                ids,
            )
            for kind, interval in intervals.items()
        }
        self._epoch: np.datetime64 | None = None
        self._clicks = 0.0
        self._flushed = False
        self._end = self._until = self._sounded = self._margin = 0.0
        self._restart(0.0)

    def feed(self, time: np.datetime64, samples: ArrayLike) -> list[Pick]:
        """Take `samples` (frames, channels) that begin at `time`, and return the new picks."""
        block = np.asarray(samples, dtype=np.float32)
        front, rear = self.settings.channels
        if block.ndim != 2 or block.shape[1] < max(front, rear):
            found = block.shape[1] if block.ndim == 2 else 1
            raise InputError(
                f"the hydrophones are on channels {front} and {rear}, and the audio has {found}"
            )
        time = time.astype("datetime64[ns]")
        if self._epoch is None:
            self._epoch = time
        seconds = float((time - self._epoch) / SECOND)
        picks = []
        if self._flushed or abs(seconds - self._origin - self._frames.length / self.rate) > _GAP:
            picks = self.flush()
            self._restart(seconds)
        for spectrum in self._frames.feed(block[:, front - 1], block[:, rear - 1]):
            self._extend(spectrum)
            if self._end > self._sounded + _DEPTH_INTERVAL:
                self._sounded = self._end
                self._reach = self._pair.at(self._depths_at(self._origin + self._until)).reach
            self._listen(self._end - self._reach - self._margin)
        return picks + self._changes()

    def flush(self) -> list[Pick]:
        """The picks that were waiting for more audio. What is fed next starts afresh."""
        if not self._flushed:
            for spectrum in self._frames.flush():
                self._extend(spectrum)
            self._listen(self._frames.length / self.rate, ending=True)
            self._flushed = True
        return self._changes()

    def _restart(self, origin: float) -> None:
        self._frames, self._origin, self._flushed = Frames(self.rate), origin, False
        self._end = self._until = self._reach = 0.0
        self._sounded = -math.inf
        self._margin = 0.025
        self._tones: list[Anchor] = []
        for listener in self._listeners.values():
            detector: Detector
            if listener.judge.pinger and self._pulse:
                frequency, duration = self._pulse.frequency.centre, self._pulse.duration.centre
                detector = Pings(self._frames, self.settings, frequency, duration)
                self._margin += 4 * duration
            else:
                detector = Clicks(self._frames, self.settings)
            listener.restart(detector, origin)

    def _extend(self, spectrum: Baseband) -> None:
        self._end += self._frames.hop / self.rate
        for listener in self._listeners.values():
            listener.detector.extend(spectrum)

    def _listen(self, until: float, ending: bool = False) -> None:
        """Follow up the anchors before `until`.

        A ping's energy is no click, and a known whale's click starts no search for a ping.
        """
        if until <= self._until:
            return
        seconds, self._until = until - self._until, until
        pings, clicks = self._listeners.get("ping"), self._listeners.get("click")
        width = pings.detector.width if pings else 0.0
        tones = pings.detector.anchors(until + 3 * width) if pings else []
        self._tones = [t for t in self._tones if t.time > until - seconds - 4 * width] + tones
        if clicks:
            anchors = [
                click
                for click in clicks.detector.anchors(until)
                if not any(
                    tone.channel == click.channel and -1.5 < (click.time - tone.time) / width < 3
                    for tone in self._tones
                )
            ]
            self._clicks = self._clicks * math.exp(-seconds / _CROWD_MEMORY) + len(anchors)
            clicks.hear(anchors, seconds, until, ending)
            tones = [tone for tone in tones if not clicks.explains(tone, 2 * width)]
        if pings:
            pings.judge.crowded = self._clicks > 4
            pings.hear(tones, seconds, until, ending)

    def _time(self, seconds: float) -> np.datetime64:
        assert self._epoch is not None
        return self._epoch + np.timedelta64(1000 * round(seconds * 1e6), "ns")

    def _depths_at(self, seconds: float) -> tuple[float, float]:
        if self._depths is None:
            return math.nan, math.nan
        front, rear = self._depths(self._time(seconds))
        return float(front), float(rear)

    def _changes(self) -> list[Pick]:
        picks = []
        for listener in self._listeners.values():
            picks += [
                self._row(pulse, listener.judge.kind) for pulse in listener.judge.changed.values()
            ]
            listener.judge.changed.clear()
        return sorted(picks, key=lambda pick: pick.time)

    def _row(self, pulse: Pulse, kind: str) -> Pick:
        kept = pulse.heard[0], True, pulse.heard[1]
        delays = [x if keep else math.nan for x, keep in zip(pulse.steadied, kept, strict=True)]
        errors = [
            math.sqrt(x) if keep else math.nan
            for x, keep in zip(pulse.variances, kept, strict=True)
        ]
        depths = pulse.depths if self._depths else self._pair.depths
        return Pick(
            pulse.id,
            self._time(pulse.time),
            round(delays[0], 7),
            round(delays[1], 7),
            round(delays[2], 7),
            round(depths[0], 2),
            round(depths[1], 2),
            round(errors[0], 7),
            round(errors[1], 7),
            round(errors[2], 7),
            round(float(pulse.errors[0]) ** 2 / (errors[0] * errors[1]), 2),
            round(-(float(pulse.errors[2]) ** 2) / (errors[1] * errors[2]), 2),
            round(pulse.scatter, 7),
            round(20 * pulse.level / math.log(10), 1),
            kind,
            *pulse.labels,
            pulse.status,
        )
