"""Tell a pulse that came by way of the seabed from a second source.

A bottom echo has a surface echo of its own, so its delays are those of a real source under the
seabed. It shows only beside the pulse that it repeats.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

from seaduct.localize.picking.trains import Pulse, Train

_CLOSE = 0.6  # seconds within which echoes crowd, so that their arrivals may be mixed up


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
    return weaker > -0.1 and _mirrors(pulse, leader)


def repeats_a_ping(pulse: Pulse, leader: Pulse) -> bool:
    """The same for a pinger, which has no neighbours at its frequency."""
    lag = pulse.time - leader.time
    return pulse.train is not leader.train and (lag < _CLOSE or could_repeat(pulse, leader))


def repeats_a_train(train: Train, others: Iterable[Pulse], latest: float) -> bool:
    """Whether most of a train's pulses trail another's by one lag, of under `latest` seconds."""
    pulses = list(train.pulses)[-6:]
    lags: defaultdict[Train, list[tuple[float, float]]] = defaultdict(list)
    for leader in others:
        if leader.train is not train and leader.train.confirmed:
            lags[leader.train] += [
                (pulse.time - leader.time, pulse.time)
                for pulse in pulses
                if 0 < pulse.time - leader.time < latest and could_repeat(pulse, leader)
            ]
    needed = max(3, 0.6 * len(pulses))
    return any(
        sum(abs(lag - other) < 0.002 * (1 + abs(time - then)) for other, then in found) >= needed
        for found in lags.values()
        for lag, time in found
    )
