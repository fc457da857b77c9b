"""Find the replicas that best match each sample, at any tilt, and describe those matches."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import loky
import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Indices, Mask, Singles
from seaduct.acoustics.simd import WIDTH
from seaduct.learn.layout import UNKNOWN, Layout
from seaduct.learn.network.bank import INHERITED, Bank, Labels
from seaduct.learn.network.correction import Correction, Residuals
from seaduct.learn.network.kernels import climb, in_slots, scan
from seaduct.learn.network.steering import FINE, tilt_grid, uprighting
from seaduct.learn.network.whitening import Whitened, squared

CANDIDATES = 24
ORIGIN_FEATURES = 2  # the last features, which say where a replica came from
_GLANCE, _LOOK = 5, 14  # the frequencies of the first scan, and of the second
_KEPT_SHARE, _LEAST_KEPT = 0.125, 64  # of the blocks of replicas, for the second scan
_FLUKE = 1e-8  # noise reaches this chance in under one of a thousand searches of a bank
_PLAINLY = 0.7  # a power that a few elements at one frequency may have to be content with
_BANDS = 6
_CHUNK = 64  # samples that share one pass over the bank


class Matches(NamedTuple):
    """Each sample's candidates, best first. Arrays begin (sample, candidate)."""

    features: Singles
    score: Singles  # power / the best one's − 1
    place: Singles  # the log of the range (m) that the candidate implies
    valid: Mask  # false where the bank had too few
    replica: Indices
    tilt: Singles  # degrees
    power: Singles  # (sample,): the best match's, from 0 to 1
    heard: Mask  # (sample,): whether the best match is more than white noise would give
    uneven: Singles  # (sample,): the squared share of its power that an even one has elsewhere


def concatenated(parts: list[Matches]) -> Matches:
    """The matches of several batches."""
    return Matches(*(np.concatenate(field) for field in zip(*parts, strict=True)))


class Matcher:
    """Searches a bank over tilts within ±`span` degrees.

    Every replica is tried on five strong bins at coarse tilts, the best eighth on fourteen, and
    the candidates on the whole band, each at its own best tilt. A lean moves the middle of the
    array, `lever` metres over the anchor, and the ranges allow for that. They are refined by the
    `correction`, once that is fitted.
    """

    def __init__(
        self, bank: Bank, layout: Layout, span: float, lever: float, correction: Correction | None
    ) -> None:
        self.residuals, self.correction = Residuals(bank.replicas, layout), correction
        self.labels, self.replicas, self.lever = bank.labels, bank.replicas, lever
        self._slots = in_slots(bank.replicas)
        self._tilts = tilt_grid(layout, span)
        self._uprighting = uprighting(layout, self._tilts)
        coarse = self._uprighting[FINE // 2 :: FINE]
        self._coarse = coarse.reshape(-1, 4, *coarse.shape[1:]).transpose(0, 2, 3, 1).copy()
        count = layout.frequency.size
        self._band = np.arange(count) * min(_BANDS, count) // count

    def serving(self, mooring: Indices) -> Mask:
        """Which replicas may answer for each sample's mooring."""
        theirs, ours = self.labels["mooring"], mooring[:, None]
        same = (theirs == ours) | (theirs == UNKNOWN) | (ours == UNKNOWN)
        return np.asarray(same)

    def strangers(self, own: Labels) -> Mask:
        """Which replicas weren't founded by the block of each example with these labels."""
        return np.asarray(self.labels["block"] != own["block"][:, None])

    def unseen(self, samples: Whitened, own: Labels) -> Matches:
        """The matches that some examples would have, had they not been trained on."""
        return self(samples, self.strangers(own) & self.serving(own["mooring"]))

    def plane_wave(self, samples: Whitened) -> Singles:
        """The most power that one level plane wave matches with, as hum on all channels does."""
        beams = samples.vectors.swapaxes(0, 1) @ self._uprighting.transpose(1, 2, 0)
        return np.asarray(squared(beams).sum(axis=0).max(axis=1) / samples.vectors.shape[2])

    def __call__(self, samples: Whitened, allowed: Mask) -> Matches:
        """The matches among the `allowed` (sample, replica), on all cores."""

        def some(start: int) -> Matches:
            rows = slice(start, start + _CHUNK)
            return self._match(Whitened._make(field[rows] for field in samples), allowed[rows])

        if len(allowed) <= _CHUNK:
            return some(0)
        with ThreadPoolExecutor(loky.cpu_count()) as pool:
            return concatenated(list(pool.map(some, range(0, len(allowed), _CHUNK))))

    def _match(self, samples: Whitened, allowed: Mask) -> Matches:
        blocks = np.arange(0, allowed.shape[1], WIDTH)
        glance, _ = self._scan(samples, np.logical_or.reduceat(allowed, blocks, 1), _GLANCE)
        promise = np.maximum.reduceat(np.where(allowed, glance, -1), blocks, 1)
        kept = np.clip(_KEPT_SHARE * (promise >= 0).sum(axis=1), _LEAST_KEPT, blocks.size)
        rows = np.arange(len(allowed))[:, None]
        least = np.sort(promise)[rows, -kept.astype(int)[:, None]]
        look, coarse = self._scan(samples, promise >= np.maximum(least, 0), _LOOK)

        chosen = _largest(np.where(allowed, look, -1))
        valid = allowed[rows, chosen] & (np.arange(CANDIDATES) < len(self.labels))
        start = FINE * coarse[rows, chosen].astype(np.intp) + FINE // 2
        bands, at = climb(
            self.replicas, samples.vectors, self._uprighting, self._band, chosen, start
        )
        bands *= valid[..., None]
        order = rows, np.argsort(np.where(valid, -bands.sum(axis=2), 1), axis=1)
        return self._described(
            samples, glance, allowed, chosen[order], bands[order], at[order], valid[order]
        )

    def _scan(
        self, samples: Whitened, wanted: Mask, parts: int
    ) -> tuple[Singles, NDArray[np.int16]]:
        """The `wanted` blocks' power and coarse tilt, on the strongest bin of parts of the band."""
        groups = np.array_split(np.arange(self._band.size), min(parts, self._band.size))
        picks = np.stack([g[samples.weights[:, g].argmax(axis=1)] for g in groups], axis=1)
        rows = np.arange(len(picks))[:, None]
        weight = samples.weights[rows, picks].sum(axis=1) + np.float32(1e-30)
        vectors = samples.vectors[rows, picks] / np.sqrt(weight)[:, None, None]
        steered = np.ascontiguousarray(self._coarse[:, picks].swapaxes(0, 1))
        steered *= vectors[:, None, :, :, None]
        power, tilt = scan(self._slots, wanted, picks, steered)
        return power[:, : len(self.labels)], tilt

    def _described(
        self,
        samples: Whitened,
        glance: Singles,
        allowed: Mask,
        chosen: Indices,
        bands: Singles,
        at: Singles,
        valid: Mask,
    ) -> Matches:
        """The candidates as the network sees them, beside the floor of all the other matches."""
        count = np.maximum(allowed.sum(axis=1, keepdims=True, dtype=np.float32), 1)
        floor = (glance * allowed).sum(axis=1, keepdims=True) / count + 1e-3
        ripple = np.sqrt(((glance - floor) ** 2 * allowed).sum(1, keepdims=True) / count) + 1e-3
        power = bands.sum(axis=2).clip(1e-4, 1)
        best, labels = power[:, :1], self.labels[chosen]
        tilt = np.interp(at, np.arange(self._tilts.size), self._tilts).astype(np.float32)
        distance = labels["range"] - np.float32(self.lever) * np.sin(np.radians(tilt))
        place, score = np.log(np.maximum(distance, labels["range"] / 2)), power / best - 1
        moved = np.zeros_like(place)
        if self.correction is not None:
            phases = self.residuals(samples.vectors, tilt[:, 0], chosen)
            moved = self.correction(phases, place, labels["recorded"])
            moved *= np.abs(at - at[:, :1]) < FINE
        place += moved
        share = np.add.reduceat(samples.weights, np.unique(self._band, return_index=True)[1], 1)
        chance = by_chance(best[:, 0], samples)
        columns = [
            score,
            np.exp(20 * score),
            np.log(power),
            np.log(1.02 - power),
            np.arcsinh((np.take_along_axis(glance, chosen, 1) - floor) / ripple),
            np.log(floor),
            np.log(ripple),
            np.log(best / floor),
            np.log(1 - np.log(chance + 1e-300))[:, None],
            *np.moveaxis(bands / ((share[:, None] + 1e-3) * best[..., None]), 2, 0),
            np.log((samples.weights**2).sum(axis=1, keepdims=True) + 1e-4),
            samples.live[:, None],
            np.log1p(np.abs(at - at[:, :1])),
            np.log1p(100 * np.abs(place - place[:, :1])),
            np.arcsinh(300 * moved),
            np.log1p(300 * np.abs(moved)),
            place,
            np.log(labels["count"]),
            labels["recorded"],
            labels["block"] == INHERITED,
        ]
        features = np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)
        heard = (chance < _FLUKE) | (best[:, 0] > _PLAINLY)
        even = np.bincount(self._band) / self._band.size
        uneven = (np.abs(bands[:, 0] / best - even).sum(axis=1, dtype=np.float32) / 2) ** 2
        return Matches(features, score, place, valid, chosen, tilt, best[:, 0], heard, uneven)


def by_chance(power: Singles, samples: Whitened) -> Floats:
    """The probability that white noise matches one given replica with so much power.

    On N elements a bin's match is Beta(1, N − 1). The weighted sum over the bins is taken as the
    beta distribution with the same mean and variance.
    """
    from scipy.special import betaincc

    elements = np.maximum(samples.live.astype(float) * samples.vectors.shape[2], 2)
    total = (elements + 1) / np.maximum((samples.weights**2).sum(axis=1), 1e-6) - 1
    return np.asarray(betaincc(total / elements, total * (1 - 1 / elements), power))


def _largest(values: Singles) -> Indices:
    """The places of each row's largest values, filled up with zeros if there are too few."""
    if (short := CANDIDATES - values.shape[1]) >= 0:
        return np.tile(np.pad(np.arange(values.shape[1]), (0, short)), (len(values), 1))
    return np.ascontiguousarray(np.argpartition(values, -CANDIDATES, axis=1)[:, -CANDIDATES:])
