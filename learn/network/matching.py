"""Find the replicas that best match each sample, at any tilt, and describe those matches."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import loky
import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.simd import WIDTH
from seaduct.learn.layout import UNKNOWN, Indices, Layout
from seaduct.learn.network.bank import INHERITED, Bank
from seaduct.learn.network.kernels import climb, in_slots, scan
from seaduct.learn.network.steering import FINE, tilt_grid, uprighting
from seaduct.learn.network.whitening import Singles, Whitened

Mask = NDArray[np.bool_]

CANDIDATES = 48
ORIGIN_FEATURES = 2  # the last features, which say where a replica came from
_PICKS = 12
_BANDS = 6
_CHUNK = 32  # samples that share one pass over the bank


class Matches(NamedTuple):
    """Each sample's candidates, best first. Every array begins (sample, candidate)."""

    features: Singles
    score: Singles  # power / the best one's − 1
    place: Singles  # the log of the range (m) that the candidate implies
    valid: Mask  # false where the bank had too few
    replica: Indices
    tilt: Singles  # degrees


def concatenated(parts: list[Matches]) -> Matches:
    """The matches of several batches."""
    return Matches(*(np.concatenate(field) for field in zip(*parts, strict=True)))


class Matcher:
    """Searches a bank over tilts within ±`span` degrees.

    Every replica is tried on the strongest bin of each twelfth of the band, at coarse tilts. The
    best are then tried on the whole band, each at its own best tilt. A lean moves the middle of
    the array, `lever` metres over the anchor, and the ranges allow for that.
    """

    def __init__(self, bank: Bank, layout: Layout, span: float, lever: float) -> None:
        self.labels, self._replicas, self.lever = bank.labels, bank.replicas, lever
        self._slots = in_slots(bank.replicas)
        self._tilts = tilt_grid(layout, span)
        self._uprighting = uprighting(layout, self._tilts)
        coarse = self._uprighting[FINE // 2 :: FINE]
        self._coarse = coarse.reshape(-1, 4, *coarse.shape[1:]).transpose(0, 2, 3, 1).copy()
        count = layout.frequency.size
        self._band = np.arange(count) * min(_BANDS, count) // count
        self._groups = np.array_split(np.arange(count), min(_PICKS, count))

    def serving(self, mooring: Indices) -> Mask:
        """Which replicas may answer for each sample's mooring."""
        theirs, ours = self.labels["mooring"], mooring[:, None]
        same = (theirs == ours) | (theirs == UNKNOWN) | (ours == UNKNOWN)
        return np.asarray(same)

    def __call__(self, samples: Whitened, allowed: Mask) -> Matches:
        """The matches among the `allowed` (sample, replica), on all cores."""

        def some(start: int) -> Matches:
            rows = slice(start, start + _CHUNK)
            return self._match(Whitened(*(field[rows] for field in samples)), allowed[rows])

        if len(allowed) <= _CHUNK:
            return some(0)
        with ThreadPoolExecutor(loky.cpu_count()) as pool:
            return concatenated(list(pool.map(some, range(0, len(allowed), _CHUNK))))

    def _match(self, samples: Whitened, allowed: Mask) -> Matches:
        rough, start = self._scan(samples, allowed)
        count = np.maximum(allowed.sum(axis=1, keepdims=True), 1)
        floor = np.sum(rough, axis=1, where=allowed, keepdims=True) / count
        ripple = np.sqrt(np.sum((rough - floor) ** 2, 1, where=allowed, keepdims=True) / count)
        chosen = _largest(np.where(allowed, rough, -1))
        rows = np.arange(len(chosen))[:, None]
        start = FINE * start[rows, chosen].astype(np.intp) + FINE // 2
        bands, at = climb(
            self._replicas, samples.vectors, self._uprighting, self._band, chosen, start
        )
        valid = allowed[rows, chosen] & (np.arange(CANDIDATES) < len(self.labels))
        order = rows, np.argsort(np.where(valid, -bands.sum(axis=2), 1), axis=1)
        chosen, bands, at, valid = chosen[order], bands[order], at[order], valid[order]

        power = bands.sum(axis=2).clip(1e-4, 1)
        score = power / power[:, :1] - 1
        tilt = np.interp(at, np.arange(self._tilts.size), self._tilts)
        labels = self.labels[chosen]
        distance = labels["range"] - self.lever * np.sin(np.radians(tilt))
        place = np.log(np.maximum(distance, labels["range"] / 2))
        share = np.add.reduceat(samples.weights, np.unique(self._band, return_index=True)[1], 1)
        heard = 1 / ((samples.weights**2).sum(axis=1, keepdims=True) + 1e-4)
        columns = [
            score,
            np.exp(20 * score),
            np.log(power),
            np.log(1.02 - power),
            np.arcsinh((rough[rows, chosen] - floor) / (ripple + 1e-3)),
            np.log(floor + 1e-3),
            np.log(ripple + 1e-3),
            np.log(power[:, :1] / (floor + 1e-3)),
            *np.moveaxis(bands / ((share[:, None] + 1e-3) * power[:, :1, None]), 2, 0),
            np.log(heard),
            samples.live[:, None],
            np.log1p(np.abs(at - at[:, :1])),
            np.log1p(100 * np.abs(place - place[:, :1])),
            place,
            np.log(labels["count"]),
            labels["recorded"],
            labels["block"] == INHERITED,
        ]
        features = np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)
        singles = (values.astype(np.float32) for values in (features, score, place))
        return Matches(*singles, valid, chosen, tilt.astype(np.float32))  # type: ignore[call-arg]

    def _scan(self, samples: Whitened, allowed: Mask) -> tuple[Singles, NDArray[np.int16]]:
        picks = np.stack([g[samples.weights[:, g].argmax(axis=1)] for g in self._groups], axis=1)
        rows = np.arange(len(picks))[:, None]
        weight = samples.weights[rows, picks].sum(axis=1) + np.float32(1e-30)
        vectors = samples.vectors[rows, picks] / np.sqrt(weight)[:, None, None]
        steered = np.ascontiguousarray(self._coarse[:, picks].swapaxes(0, 1))
        steered *= vectors[:, None, :, :, None]
        wanted = np.logical_or.reduceat(allowed, np.arange(0, allowed.shape[1], WIDTH), axis=1)
        power, tilt = scan(self._slots, wanted, picks, steered)
        return power[:, : allowed.shape[1]], tilt


def _largest(values: Singles) -> Indices:
    """The places of each row's largest values, filled up with zeros if there are too few."""
    if (short := CANDIDATES - values.shape[1]) >= 0:
        return np.tile(np.pad(np.arange(values.shape[1]), (0, short)), (len(values), 1))
    return np.ascontiguousarray(np.argpartition(values, -CANDIDATES, axis=1)[:, -CANDIDATES:])
