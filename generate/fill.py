"""Draws of a scenario that lie only in a dataset's gaps.

Drawing until one happens to land there would take without limit for a small gap. So each sample
starts from a probe that is known to lie in a gap, and every number that places it is then drawn
again within the gaps, by slice sampling. That keeps the scenario's own distribution there.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.generate.lacking import Gaps
from seaduct.generate.reach import place
from seaduct.scenarios import Draw
from seaduct.scenarios.distributions import Index
from seaduct.scenarios.streams import generator

_GOLDEN = (5**0.5 - 1) / 2  # steps of this size spread any run of samples evenly over the probes
_SHRINKS = 40
_TURNS = 200  # of draws for a pair's station, until one is heard


class Filler:
    """Stands in for a scenario's own draws. Each depends only on the seed and its index."""

    def __init__(self, gaps: Gaps) -> None:
        assert gaps.scenario
        if not gaps.lacking.any():
            raise InputError(f"{gaps.finding()[:-1]}, so there is nothing to fill")
        self.scenario, self.anchors = gaps.scenario, gaps.anchors
        self.gaps = replace(gaps, data=replace(gaps.data, places=gaps.data.places[:0]))  # to send
        self.probes = max(map(len, self.anchors.values()), default=1)
        content = json.dumps([gaps.lacking.tolist(), [e.tolist() for e in gaps.grid.edges]])
        digest = hashlib.sha256(content.encode() + gaps.counts.astype("<i8").tobytes())
        for column in self.anchors.values():
            digest.update(column.astype("<f4").tobytes())
        self.digest = digest.hexdigest()

    def attrs(self) -> dict[str, Any]:
        """What a dataset records of the gaps that it fills."""
        return {"fill_sha256": self.digest}

    def own_seed(self, seed: int) -> int:
        """A seed whose samples are unlike those that `seed` gives to any other dataset."""
        return int(generator(seed, self.digest).integers(2**63))

    def _in_a_gap(self, values: dict[str, float]) -> bool:
        where = place(self.scenario, values)
        return where is not None and bool(self.gaps.holds(np.array([where]))[0])

    def values(self, seed: int, index: int, turn: int = 0) -> dict[str, float]:
        """Every number of sample `index`; another set at each `turn`."""
        rng, uncertain = generator(seed, f"fill {turn}", index), self.scenario.uncertain
        values = self.scenario.values({key: float(n.draw(rng)) for key, n in uncertain.items()})
        spot = rng.random() if turn else (generator(seed, "fill").random() + index * _GOLDEN) % 1
        values |= {key: float(at[int(spot * self.probes)]) for key, at in self.anchors.items()}
        for key in (key for key in self.anchors if key != "array.mooring"):
            number, low, high = uncertain[key], 0.0, 1.0
            here = float(number.cdf(values[key]))
            for _ in range(1 if isinstance(number, Index) else _SHRINKS):
                tried = rng.uniform(low, high)
                if self._in_a_gap(moved := values | {key: float(number.quantile(tried))}):
                    values = moved
                    break
                low, high = (tried, high) if tried < here else (low, tried)
        return values

    def spare(self, seed: int, index: int, turn: int) -> Draw:
        """As `Scenario.spare`."""
        values = self.values(seed, index, turn)
        return Draw(values, self.scenario.ocean_at(values), self.scenario.path(values), 0)

    def draws(self, count: int, seed: int, start: int) -> Iterator[Draw]:
        """As `Scenario.draws`."""
        return (self.spare(seed, index, 0) for index in range(start, start + count))

    def candidates(self, seed: int, index: int) -> Iterator[dict[str, float]]:
        """The draws that a pair's station tries."""
        return (self.values(seed, index, turn) for turn in range(_TURNS))
