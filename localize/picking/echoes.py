"""Tell a pulse that came by way of the seabed from a second source.

A bottom echo has a surface echo of its own, so its delays are those of a real source under the
seabed. It shows only beside the pulse that it repeats.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from seaduct.localize.picking.trains import Pulse, Train

_CLOSE = 0.6  # seconds within which echoes crowd, so that their arrivals may be mixed up
_DRIFT = 0.002  # s/s, the most by which a lag changes
_FAINTER = 0.92  # 8 dB, as a difference of levels
_FORESIGHT = 4.0  # s
_MOST_LAGS = 1000
_STEADY = 3  # pulses that share a lag


def _mirrors(pulse: Pulse, leader: Pulse) -> bool:
    """Whether `pulse` came from the bearing of `leader`, and from no higher."""
    sine, along = pulse.geometry.direction(*pulse.delays)
    above, ahead = leader.geometry.direction(*leader.delays)
    narrowing = math.sqrt((1.02 - sine**2) / (1.02 - above**2))
    return sine > above - 0.03 and abs(along - ahead * narrowing) < 0.15 + 0.15 * sine**2


def could_repeat(pulse: Pulse, leader: Pulse) -> bool:
    """Whether the level and the direction of `pulse` suit an echo of the earlier `leader`."""
    weaker = leader.level - pulse.level
    if pulse.time - leader.time < _CLOSE and weaker > 0.35:
        return True
    if not (pulse.complete and leader.complete):
        return weaker > 0 and not pulse.complete
    return weaker > -1.5 and _mirrors(pulse, leader)  # a diving whale faces the seabed


def lone_echo(pulse: Pulse, leader: Pulse) -> bool:
    """The same, where no train can tell: then an echo must be the weaker."""
    return leader.level - pulse.level > 0.15 and could_repeat(pulse, leader)


def overshadowed(pulse: Pulse, others: Iterable[Pulse], latest: float) -> bool:
    """Whether a known source was 8 dB louder in the `latest` seconds before `pulse`. Its faint
    echoes are easily mispaired, and then don't show whose they are."""
    return any(
        leader.train.confirmed
        and 0 < pulse.time - leader.time < latest
        and leader.level - pulse.level > _FAINTER
        for leader in others
    )


def dwarfed(pulse: Pulse, others: Iterable[Pulse]) -> bool:
    """Whether there are other pulses, and each is 8 dB louder."""
    return min((other.level for other in others), default=-math.inf) - pulse.level > _FAINTER


def repeats_a_ping(pulse: Pulse, leader: Pulse, interval: float) -> bool:
    """The same for a pinger, which is alone at its frequency and pings every `interval` s."""
    lag = pulse.time - leader.time
    faint = leader.level - pulse.level > 0.7 and lag < 0.9 * interval
    soon = lag < min(_CLOSE, interval / 2)
    return pulse.train is not leader.train and (soon or faint or lone_echo(pulse, leader))


def repeated(train: Train, others: Iterable[Pulse], latest: float) -> tuple[Train, float] | None:
    """The train that most of this one's pulses trail by steady lags under `latest` s, and a lag.

    There may be two lags, since the echoes by two paths can share their delays and so a train.
    """
    pulses = list(train.pulses)[-6:]
    lags: defaultdict[Train, list[tuple[float, float]]] = defaultdict(list)
    for leader in others:
        if leader.train is not train and leader.train.confirmed:
            lags[leader.train] += [
                (pulse.time, pulse.time - leader.time)
                for pulse in pulses
                if 0 < pulse.time - leader.time < latest and could_repeat(pulse, leader)
            ]
    needed = max(_STEADY, 0.6 * len(pulses))
    for other, found in sorted(lags.items(), key=lambda item: item[0].echo):
        if len(found) >= needed:
            time, lag = np.array(sorted(found, reverse=True)[:_MOST_LAGS]).T
            alike = np.abs(lag[:, None] - lag) < _DRIFT * (1 + np.abs(time[:, None] - time))
            steady = alike.sum(axis=1) >= _STEADY
            if np.unique(time[steady]).size >= needed:
                return other, float(lag[steady][0])
    return None


def foreseen(trains: Iterable[Train], time: float, channel: int) -> bool:
    """Whether an arrival at `time` is where a train of echoes is due, and so needs no search.

    One is let through every few seconds, so that the lag stays known.
    """
    for train in trains:
        if train.repeats and 0 < time - train.last.time < _FORESIGHT:
            leader, lag = train.repeats
            last = train.last
            for offset in (last.times[2 * channel : 2 * channel + 2] - last.time).tolist():
                due = time - offset - lag
                if any(abs(pulse.time - due) < 2 * _DRIFT for pulse in leader.pulses):
                    return True
    return False
