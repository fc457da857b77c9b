"""From one detector's anchors to pulses, each in a train."""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.generate.results import OK
from seaduct.localize.picking import echoes, rows
from seaduct.localize.picking.arrivals import (
    CHANNELS,
    CLUTTER,
    LEVEL,
    TIME,
    Anchor,
    Detector,
    Survey,
)
from seaduct.localize.picking.bands import MEMORY
from seaduct.localize.picking.clicks import LATER_PULSES
from seaduct.localize.picking.creaks import Creaks
from seaduct.localize.picking.geometry import Pair
from seaduct.localize.picking.pairing import ALONE, ROWS, SCORE, TRAIN, choose
from seaduct.localize.picking.trains import Pulse, Train
from seaduct.localize.picking.verdicts import PLAUSIBLE, Judge

MOST_ANCHORS = 40
"""The most anchors that are followed up in a second. The loudest go first."""
_WHEN = attrgetter("time")
_MOST_TRAINS = 24
_VAGUE = 1e-4  # the error (s) beyond which a delay leans on its train
_OWN_ECHO = 2.0  # seconds for which a faint half of a pick is an echo of its whale's last click
_CLAIM = 6.0  # the score that it costs to take an arrival from an accepted pulse


class Listener:
    """Follows the sources of the kind of pulse that `judge` gives verdicts on.

    Its clock runs through gaps in the audio; that of `detector` starts at `origin` on it.
    """

    detector: Detector

    def __init__(
        self,
        judge: Judge,
        pair: Pair,
        depths: Callable[[float], tuple[float, float]],
        ids: Iterator[int],
    ) -> None:
        self.judge, self._pair, self._depths, self._ids = judge, pair, depths, ids
        self._pinger, self._interval = judge.pinger, judge.interval
        self._memory = MEMORY - 2 if self._pinger else 12.0
        self._soonest = min(0.4 * judge.interval, 0.4) if self._pinger else 0.012
        self._origin = self._reach = 0.0
        self._anchors: deque[Anchor] = deque(maxlen=100)
        self._pulses: list[Pulse] = []
        self._trains: list[Train] = []
        self._creaks = Creaks()

    def restart(self, detector: Detector, origin: float) -> None:
        """Go on with a new stretch of audio."""
        if self._pulses and origin < self._pulses[-1].time:  # the clock was set back
            self._pulses, self._trains = [], []
        self.detector, self._origin = detector, origin
        self.judge.restart()
        self._anchors.clear()

    def hear(self, anchors: list[Anchor], seconds: float, until: float, ending: bool) -> None:
        """Take the anchors of the `seconds` of audio that end at `until`."""
        loudest = sorted(anchors, key=lambda anchor: -anchor.strength)
        budget = math.ceil(MOST_ANCHORS * seconds)
        for anchor in sorted(loudest[: 4 * budget]):
            self._anchors.append(anchor)
            if budget and not (self._taken(anchor, self._holds) or self._foreseen(anchor)):
                budget -= 1
                self._follow(anchor)
        if anchors or ending or int(until) > int(until - seconds):
            count = len(self._anchors) - bisect_left(self._anchors, until - self._memory, key=_WHEN)
            self._forget(self._origin + until)
            self.judge.review(self._origin + until, self._pulses, count, ending)

    def _forget(self, now: float) -> None:
        self._pulses = self._pulses[bisect_left(self._pulses, now - self._memory, key=_WHEN) :]
        patience = max(2.5 * self._interval, 6.0)
        self._trains = [
            train
            for train in self._trains
            if now - train.last.time < patience * (3 if train.confirmed else 1)
        ]
        self._trains.sort(key=lambda train: (not train.confirmed, -train.last.time))
        del self._trains[_MOST_TRAINS:]

    @staticmethod
    def _settled(pulse: Pulse) -> bool:
        known = pulse.train.confirmed and not pulse.hopeful
        return known and pulse.status in (OK, rows.BOTTOM_ECHO)

    @staticmethod
    def _holds(pulse: Pulse) -> bool:
        """Whether a pulse is likely enough that its arrivals needn't start another search."""
        return pulse.train.confirmed or pulse.score > PLAUSIBLE or not pulse.complete

    def _near(self, time: float) -> list[Pulse]:
        """The pulses that may have arrivals among those of one at `time`."""
        first = bisect_left(self._pulses, time - 2 * self._reach, key=_WHEN)
        return self._pulses[first : bisect_left(self._pulses, time + 2 * self._reach, key=_WHEN)]

    def _taken(self, anchor: Anchor, counts: Callable[[Pulse], bool]) -> bool:
        """Whether an anchor is an arrival of a pulse that `counts`, or rings on behind a ping."""
        time, role = self._origin + anchor.time, 2 * anchor.channel
        return any(
            abs(pulse.times[role] - time) < self.detector.width
            or abs(pulse.times[role + 1] - time) < self.detector.width
            or (
                self._pinger
                and pulse.status == OK
                and 0 < time - pulse.time < 0.5 * self._interval
                and self.judge.same_pitch(anchor.frequency, pulse.frequency)
            )
            for pulse in self._near(time)
            if counts(pulse)
        )

    def explains(self, anchor: Anchor, duration: float) -> bool:
        """Whether a known whale's pulses lie in a sound of `duration` seconds from `anchor`."""
        time, role = self._origin + anchor.time, 2 * anchor.channel
        return any(
            -LATER_PULSES < arrival - time < duration
            for pulse in self._near(time)
            if pulse.train.confirmed
            for arrival in pulse.times[role : role + 2].tolist()
        )

    def _foreseen(self, anchor: Anchor) -> bool:
        return echoes.foreseen(self._trains, self._origin + anchor.time, anchor.channel)

    def _examine(self, anchor: Anchor, trains: list[Train], hindsight: bool) -> Pulse | None:
        """The likeliest pulse that `anchor` is part of, in one of `trains` or in a new one."""
        time = self._origin + anchor.time
        depths = self._depths(time)
        geometry = self._pair.at(depths)
        self._reach = geometry.reach
        survey = self.detector.survey(anchor, geometry.reach)
        tables = [table.copy() for table in survey.candidates]
        gaps = np.abs(tables[anchor.channel][:, TIME] - anchor.time)
        if not (len(tables[0]) and len(tables[1])) or gaps.min() > 2 * self.detector.width:
            return None
        for pulse in self._near(time):
            if hindsight and not self._settled(pulse):
                continue
            firm = pulse.train.confirmed or pulse.lone
            for channel, arrival in zip(CHANNELS, pulse.times - self._origin, strict=True):
                apart = np.abs(tables[channel][:, TIME] - arrival)
                if apart[row := apart.argmin()] < self.detector.width / 3:
                    tables[channel][row, CLUTTER] += _CLAIM if firm else 1
        if self._pinger:
            trains = [
                t for t in trains if self.judge.same_pitch(t.last.frequency, survey.frequency)
            ]
        expected = np.array(
            [[*t.expect(time), self._weight(t, time), t.last.level] for t in trains]
        )
        later = 0.0 if self._pinger else LATER_PULSES
        for _ in range(3):
            ours, rival = choose(
                tables[0],
                tables[1],
                geometry,
                expected.reshape(-1, 8),
                later,
                anchor.channel,
                int(gaps.argmin()),
            )
            shared = _members(ours) & _members(rival)
            if ours[SCORE] >= rival[SCORE] or not shared:
                break
            for channel, row in _members(rival):  # a likelier pulse has the first claim to them
                tables[channel][row, CLUTTER] += _CLAIM
        if ours[ROWS] < 0:
            return None
        chosen = [int(row) for row in ours[ROWS:]]
        train = trains[int(ours[TRAIN])] if ours[TRAIN] >= 0 else self._new_train(geometry.jitter)
        foreseen = train.confirmed and all(train.trusted)
        if not self._pinger and self._creaks.confuse(time, tables, chosen, foreseen):
            return None
        if (timing := survey.refine(chosen)) is None:
            return None
        levels = {at: tables[at[0]][at[1], LEVEL] for at in _members(ours)}
        pulse = Pulse(
            -1,
            timing.times + self._origin,
            timing.errors,
            float(levels[0, chosen[0]] + levels[1, chosen[2]]) / 2,
            sum(math.exp(2 * level) for level in levels.values()),
            float(ours[ALONE]),
            timing.tidy,
            survey.frequency,
            geometry,
            depths,
            train,
        )
        if self._pinger and pulse.score < 0 and echoes.dwarfed(pulse, train.pulses):
            return None  # noise that has the train's delays by chance
        if train.pulses and max(pulse.variances) > _VAGUE**2:
            pulse.steadied = train.steadied(pulse)
        self._learn(survey, pulse)
        return pulse

    @staticmethod
    def _learn(survey: Survey, pulse: Pulse) -> None:
        if survey.learn and pulse.complete and (pulse.score > PLAUSIBLE or pulse.train.confirmed):
            survey.learn()

    def _new_train(self, jitter: float) -> Train:
        return Train((jitter, max(self._pair.direct_error, 5e-5), jitter))

    def _weight(self, train: Train, time: float) -> float:
        """The log odds that a pulse at `time` is this train's rather than a new source's."""
        if abs(time - train.last.time) < self._soonest and self._pinger:
            return -20.0
        if train.confirmed:
            due = not self._pinger or train.on_beat(time, self._reach, self._interval)
            return 1.0 if due else -7.0
        if abs(time - train.last.time) < 0.15:
            return -20.0
        return -1.0 if train.last.score > PLAUSIBLE or len(train.pulses) > 1 else -3.0

    def _follow(self, anchor: Anchor) -> None:
        if (pulse := self._examine(anchor, self._trains, False)) is None:
            return
        train = pulse.train
        whale = train.confirmed and not (self._pinger or train.echo)
        if whale and not pulse.complete and echoes.overshadowed(pulse, [train.last], _OWN_ECHO):
            return
        if not self._keep(pulse, lambda old: not (old.train.confirmed or old.lone)):
            return
        if not train.pulses:
            self._trains.append(train)
        train.add(pulse)
        if self.judge.weigh(pulse, self._pulses):
            self._look_back(train)

    def _keep(self, pulse: Pulse, yields: Callable[[Pulse], bool]) -> bool:
        """Store a pulse in place of those that have two of its arrivals, if each one `yields`."""
        rivals = [
            old
            for old in self._near(pulse.time)
            if pulse.shares(old, self.detector.width)
            or (
                old.train.source == pulse.train.source > 0
                and abs(old.time - pulse.time) < self._soonest
            )
        ]
        if not all(yields(old) or old.level < pulse.level - 0.7 for old in rivals):
            return False
        for old in rivals:
            self._pulses.remove(old)
            self.judge.withdraw(old, replaced=pulse.id < 0)
            if pulse.id < 0:
                pulse.id = old.id
        if pulse.id < 0:
            pulse.id = next(self._ids)
        insort(self._pulses, pulse, key=_WHEN)
        return True

    def _look_back(self, train: Train) -> None:
        """Pick again what came before a train was known."""
        for anchor in list(self._anchors):
            old = train.last.time - self._origin - anchor.time > self._memory
            if old or self._taken(anchor, self._settled) or self._foreseen(anchor):
                continue
            pulse = self._examine(anchor, [train], True)
            if pulse and pulse.train is train and self._keep(pulse, lambda p: not self._settled(p)):
                self.judge.label(pulse)


def _members(choice: Floats) -> set[tuple[int, int]]:
    """The channel and the row of each arrival in a choice."""
    return {(CHANNELS[role], int(row)) for role, row in enumerate(choice[ROWS:]) if row >= 0}
