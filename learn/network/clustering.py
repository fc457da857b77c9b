"""Learn the replicas by competition: a sample joins the one it matches best, or founds another.

Joining is a step of the power method towards the principal eigenvector of the members'
covariance, so a replica loses its noise, and what varies between oceans, as it grows.
"""

from collections.abc import Callable

import numpy as np

from seaduct.acoustics.checks import Indices, Mask
from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Batch, Examples, Spectra
from seaduct.learn.network.bank import LABELS, Bank, Labels, unit
from seaduct.learn.network.kernels import compare
from seaduct.learn.network.steering import uprighting
from seaduct.learn.network.whitening import squared, whiten

_RIVALS = 32  # the replicas nearest in range, which compete for a sample
_WINDOW = 0.015  # in log range: a sample joins none that is farther
_ALIKE = 0.75  # the power that joins, as a share of what the best-matched samples reach
_CELLS = 200
_AVERAGED = "range", "source_depth"


def lever(examples: Examples) -> float:
    """The height (m) of the array's middle over its anchor, or else over its deepest element."""
    bottom, depth = examples.label("array_bottom_depth"), examples.layout.depth
    known = bottom[np.isfinite(bottom)]
    return float((np.median(known) if known.size else depth.max()) - depth.mean())


def example_labels(examples: Examples, lever: float) -> Labels:
    """The labels that each example would have as a replica."""
    labels, tilt = np.zeros(len(examples), LABELS), examples.label("tilt")
    middle = examples.target + lever * np.sin(np.radians(np.nan_to_num(tilt)))
    labels["range"] = np.maximum(middle, examples.target / 2)
    labels["source_depth"], labels["count"] = examples.label("source_depth"), 1
    labels["mooring"], labels["block"] = examples.mooring, examples.blocks()
    labels["upright"], labels["recorded"] = np.isfinite(tilt), examples.recorded
    return labels


def _kinds(labels: Labels) -> Indices:
    """A number that samples must share to be averaged."""
    flags = labels["upright"] + 2 * labels["recorded"] + 4 * np.isnan(labels["source_depth"])
    return np.asarray(8 * labels["mooring"] + flags)


def founders(labels: Labels, count: int, rng: np.random.Generator) -> Indices:
    """`count` examples, spread evenly in the root of range, however the dataset is spread."""
    root = np.sqrt(labels["range"])
    cell = np.rint(_CELLS * (root - root.min()) / (np.ptp(root) or 1)) + 2 * _CELLS * _kinds(labels)
    order = np.lexsort((rng.random(cell.size), cell))
    rank = np.arange(cell.size) - np.searchsorted(cell[order], cell[order])
    return np.sort(order[np.argsort(rank + rng.random(cell.size))[:count]])


class Clusters:
    """Up to `capacity` replicas, as they grow from the `examples` that have `labels`."""

    def __init__(self, examples: Examples, labels: Labels, capacity: int) -> None:
        self._examples, self._known, self._tilt = examples, labels, examples.label("tilt")
        self._sums = np.zeros((min(capacity, len(examples)), *examples.shape[1:]), np.complex64)
        self._replicas, self._labels = np.zeros_like(self._sums), np.zeros(len(self._sums), LABELS)
        self._size = 0

    def bank(self) -> Bank:
        """The replicas so far. It changes as they do."""
        return Bank(self._replicas[: self._size], self._labels[: self._size])

    def state(self) -> Arrays:
        """All that `restore` needs."""
        return {"sums": self._sums[: self._size], "labels": self._labels[: self._size]}

    def restore(self, state: Arrays) -> None:
        """Go back to a state."""
        self._size = 0
        self._found(state["sums"], state["labels"])

    def learn(self, rows: Indices, compete: bool, advance: Callable[[int], None]) -> None:
        """Take in some examples. Unless they `compete`, each founds a replica."""
        for at, pressure in self._examples[rows].batches():
            vectors, labels = self._upright(Batch(rows[at], pressure))
            if compete and self._size and len(labels):
                winner, joins = self._compete(vectors, labels)
                self._join(winner[joins], vectors[joins].conj(), labels[joins])
                vectors, labels = vectors[~joins], labels[~joins]
            self._found(vectors.conj() * np.sqrt(squared(vectors).sum(2))[..., None], labels)
            advance(at.size)

    def _upright(self, batch: Batch) -> tuple[Spectra, Labels]:
        vectors, _, live = whiten(batch.pressure)
        vectors *= uprighting(self._examples.layout, np.nan_to_num(self._tilt[batch.rows]))
        return vectors[live > 0], self._known[batch.rows[live > 0]]

    def _compete(self, vectors: Spectra, labels: Labels) -> tuple[Indices, Mask]:
        """Each sample's best replica of its own kind and range, and whether it is good enough."""
        theirs, ours = (
            100.0 * _kinds(rows) + np.log(rows["range"]) for rows in (self.bank().labels, labels)
        )
        order = np.argsort(theirs)
        near = np.searchsorted(theirs[order], ours)[:, None] + np.arange(_RIVALS) - _RIVALS // 2
        rivals = order[near.clip(0, order.size - 1)]
        power = compare(self._replicas, vectors, rivals)
        power[np.abs(theirs[rivals] - ours[:, None]) > _WINDOW] = 0
        best = power.max(axis=1)
        winner = rivals[np.arange(len(rivals)), power.argmax(axis=1)]
        return winner, best > _ALIKE * np.quantile(best, 0.9)

    def _join(self, winner: Indices, vectors: Spectra, labels: Labels) -> None:
        overlap = np.einsum("sfn,sfn->sf", vectors.conj(), self._replicas[winner])
        for at, step in zip(winner, vectors * overlap[..., None], strict=True):
            self._sums[at] += step
        changed, which, added = np.unique(winner, return_inverse=True, return_counts=True)
        self._replicas[changed] = unit(self._sums[changed])
        self._labels["count"][changed] += added
        for name in _AVERAGED:
            excess = np.bincount(which, labels[name] - self._labels[name][winner])
            self._labels[name][changed] += excess / self._labels["count"][changed]

    def _found(self, sums: Spectra, labels: Labels) -> None:
        room = len(self._sums) - self._size
        new = slice(self._size, self._size + min(room, len(labels)))
        self._sums[new], self._labels[new] = sums[:room], labels[:room]
        self._replicas[new], self._size = unit(sums[:room]), new.stop
