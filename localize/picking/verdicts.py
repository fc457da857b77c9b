"""Decide which pulses came straight from a real source.

Three delays always fit some source, so one pulse proves little. Most are accepted because they
form a train, and a few because nothing else sounds like them.
"""

import math

from seaduct.generate.results import OK
from seaduct.localize.picking import echoes, rows
from seaduct.localize.picking.sources import Sources
from seaduct.localize.picking.trains import Pulse, Train

PLAUSIBLE = 3.0
"""The score of a pulse that may well be real."""
_CLEAR = 6.5  # and of a click that has all the marks of one
_LONE_ENERGY = 80.0  # noise alone never gives four arrivals with this much
_PARDON = 6  # pulses in a row that don't look like echoes clear a train of being one
_WAIT = 5.0  # seconds for which a click waits for a train, before it may stand alone


class Judge:
    """Gives a status and labels to pulses of one `kind`, and notes those that have `changed`.

    A pinger pings every `interval` seconds, to within `bandwidth` Hz of one frequency, and its
    echoes are over after `latest` seconds. Where other sounds make it `crowded`, a ping must be
    louder to stand alone.
    """

    def __init__(
        self, kind: str, interval: float, bandwidth: float, latest: float, sources: Sources
    ) -> None:
        self.kind, self.pinger, self.interval = kind, kind == "ping", interval
        self._bandwidth, self._latest, self._sources = bandwidth, latest, sources
        self._silence = 3.5 * interval + 5
        self._first: Pulse | None = None
        self._last = -math.inf
        self.crowded = False
        self.changed: dict[int, Pulse] = {}

    def same_pitch(self, one: float, other: float) -> bool:
        """Whether two frequencies may be one pinger's."""
        return abs(one - other) < 0.7 * self._bandwidth

    def restart(self) -> None:
        """Nothing can be said of what a gap in the audio holds."""
        self._first = None

    def weigh(self, pulse: Pulse, recent: list[Pulse]) -> bool:
        """Judge the newest pulse of a train, and say whether the train is now better known."""
        train = pulse.train
        if self.pinger:
            self._weigh_ping(pulse, recent)
        confirmed, trusted, echo = train.confirmed, train.trusted, train.echo
        enough = 2 if self.pinger else 3
        train.trusted = train.drifts[0].count >= enough, train.drifts[2].count >= enough
        train.confirmed = confirmed or self._confirms(train)
        due = echo or not confirmed or len(train.pulses) < 12 or train.drifts[1].count % 8 == 0
        if train.confirmed and due:
            flagged = sum(member.echo for member in train.pulses) >= len(train.pulses) / 2
            train.repeats = echoes.repeated(train, recent, self._latest)
            faint = echo and not self.pinger and echoes.overshadowed(pulse, recent, self._latest)
            doubt = 0.25 if faint else 1
            train.doubts = 0 if flagged or train.repeats else train.doubts + doubt
            train.echo = train.doubts < (_PARDON if echo else 1)
        if not (self.pinger or train.confirmed):
            pulse.hopeful = self._promises(pulse, recent)
        if pulse.lone or (train.confirmed and not pulse.echo):
            alone = pulse.time - self._last > self._silence and not train.confirmed
            self._first, self._last = pulse if alone else None, pulse.time
        for member in recent if train.echo > echo else [pulse]:
            if member.train is train:
                self.label(member)
        better = not confirmed or train.trusted > trusted or echo
        return train.confirmed and not train.echo and better

    def review(self, now: float, recent: list[Pulse], anchors: int, ending: bool) -> None:
        """Withdraw a pulse that was never repeated. Accept clear clicks that form no train, if
        there are several and they account for most of the `anchors` that came with `recent`."""
        for pulse in recent:
            if pulse.hopeful and (ending or now - pulse.time > _WAIT):
                pulse.hopeful = False
                self.label(pulse)
        if self._first and now - self._first.time > self._silence:
            self._first.lone = False
            self.label(self._first)
            self._first = None
        if self.pinger or now - self._last < 30:
            return
        clear = [pulse for pulse in recent if pulse.complete and pulse.score > _CLEAR]
        for at, pulse in enumerate(clear if len(clear) >= max(2, 0.15 * anchors) else ()):
            if not (pulse.lone or pulse.echo) and (ending or now - pulse.time > _WAIT):
                pulse.echo = any(
                    pulse.time - leader.time < self._latest and echoes.lone_echo(pulse, leader)
                    for leader in clear[:at]
                )
                pulse.lone = not pulse.echo
                self.label(pulse)

    def withdraw(self, pulse: Pulse, replaced: bool) -> None:
        """Take back a pulse. One that is `replaced` hands its id on, and needs no last word."""
        if pulse is self._first:
            self._first = None
        if not replaced:
            pulse.status, pulse.labels = rows.UNCONFIRMED, (0, 0)
            self.changed[pulse.id] = pulse

    def label(self, pulse: Pulse) -> None:
        """Set a pulse's status, station and source. An echo counts once its train agrees."""
        train, alone = pulse.train, pulse.lone or pulse.hopeful
        front, rear = (
            (alone or trusted) and not math.isnan(delay)
            for trusted, delay in zip(train.trusted, pulse.delays[::2], strict=True)
        )
        pulse.labels, pulse.heard = (0, 0), (True, True)
        if train.echo or (pulse.echo and not train.confirmed):
            pulse.status = rows.BOTTOM_ECHO
        elif not (train.confirmed or alone) or (all(train.trusted) and not (front or rear)):
            pulse.status = rows.UNCONFIRMED
        else:
            pulse.status = (rows.NO_ECHO, rows.ONE_ECHO, OK)[front + rear]
            pulse.heard = front, rear
            if not train.source:
                train.source = self._sources.name(train.pulses[0], self.kind, self._bandwidth)
            pulse.labels = self._sources.station(train.source, pulse, self.kind), train.source
        pulse.scatter = math.sqrt((train.drifts[0].jitter + train.drifts[2].jitter) / 2)
        self.changed[pulse.id] = pulse

    def _promises(self, pulse: Pulse, recent: list[Pulse]) -> bool:
        """Whether a click is so like a new whale's that it is shown before a train confirms it."""
        if not (pulse.complete and pulse.tidy and pulse.score > _CLEAR):
            return False
        return not any(
            0 < pulse.time - leader.time < self._latest
            and leader.train is not pulse.train
            and (leader.level > pulse.level + 0.35 or echoes.could_repeat(pulse, leader))
            for leader in recent
        )

    def _weigh_ping(self, pulse: Pulse, recent: list[Pulse]) -> None:
        """Mark a ping that repeats another, and one that is clear enough to stand alone."""
        pulse.echo = any(
            0 < pulse.time - leader.time < self._latest
            and not leader.echo
            and (leader.train.confirmed or (leader.complete and leader.score > PLAUSIBLE))
            and self.same_pitch(leader.frequency, pulse.frequency)
            and echoes.repeats_a_ping(pulse, leader, self.interval)
            for leader in recent
        )
        pulse.lone = (
            pulse.complete
            and pulse.tidy
            and not pulse.echo
            and pulse.score > PLAUSIBLE
            and pulse.energy > _LONE_ENERGY * (5 if self.crowded else 1)
        )

    def _confirms(self, train: Train) -> bool:
        """Whether a train is too long and too like a source to be chance."""
        pulses = [pulse for pulse in train.pulses if pulse.complete]
        if all(train.trusted) and len(pulses) >= 2:
            score = sum(pulse.score for pulse in pulses) / len(pulses)
            if self.pinger:
                beats = (pulses[-1].time - pulses[-2].time) / self.interval
                in_time = round(beats) > 0 and abs(beats - round(beats)) < 0.005 and score > 0
                if in_time or sum(pulse.lone for pulse in pulses) >= 2:
                    return True
                if train.regular(3, 0.002, 60) or train.regular(6, 0.01, 60):
                    return True
            elif (len(pulses) >= 3 and score > PLAUSIBLE) or (
                len(pulses) >= 6 and (score > 0 or train.regular(6, 0.2, 60))
            ):
                return True
        if abs(train.drifts[1].value) < 1e-4:  # a knock on the boat or in the wiring
            return False
        tidy = sum(pulse.tidy for pulse in train.pulses) / len(train.pulses)
        if self.pinger:
            return tidy > 0.7 and train.regular(4, 0.01, 60)
        # Knocks may keep a beat too, but have neither an echo nor a whale's later pulses.
        return (tidy > 0.5 or any(train.trusted)) and train.regular(9, 0.15, 2.5)
