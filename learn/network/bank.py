"""The first layer: replicas of the field on the upright array, each labelled with its source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Spectra
from seaduct.learn.network.whitening import squared

LABELS = np.dtype(
    [
        ("range", "<f4"),  # m, to the middle of the array
        ("source_depth", "<f4"),  # m, or NaN
        ("count", "<f4"),  # the samples that were averaged
        ("mooring", "<i4"),
        ("block", "<i4"),  # of the sample that founded it; −1 in a replica from an earlier model
        ("upright", "?"),  # whether its samples' tilts were known, and taken out
        ("recorded", "?"),
    ]
)
Labels = NDArray[np.void]
INHERITED = -1
_LEVELS = 127


def unit(vectors: Spectra) -> Spectra:
    """Vectors along the last axis, scaled to a norm of 1. Zeros stay zeros."""
    norm = np.sqrt(squared(vectors).sum(axis=-1, keepdims=True) + np.float32(1e-30))
    return np.asarray(vectors / norm)


@dataclass(frozen=True)
class Bank:
    """Conjugated unit vectors, as (replica, frequency, element), and a row of `LABELS` each."""

    replicas: Spectra
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def joined(self, other: "Bank | None") -> "Bank":
        """The replicas of both, in order of mooring and range."""
        banks = [self] if other is None else [self, other]
        labels = np.concatenate([bank.labels for bank in banks])
        order = np.lexsort((labels["range"], labels["mooring"]))
        return Bank(np.concatenate([bank.replicas for bank in banks])[order], labels[order])

    def inherited(self, most: int) -> "Bank":
        """The replicas that a fine-tuned model keeps: the latest, and then the best averaged."""
        kept = np.lexsort((-self.labels["count"], self.labels["block"] == INHERITED))[:most]
        labels = self.labels[kept]
        labels["block"] = INHERITED
        return Bank(self.replicas[kept], labels)

    def packed(self) -> Arrays:
        """The arrays to store, with a byte for each real number."""
        parts = self.replicas.view(np.float32)
        scale = _LEVELS / np.maximum(np.abs(parts).max(axis=2, keepdims=True), np.float32(1e-9))
        return {"replicas": np.rint(parts * scale).astype(np.int8), "labels": self.labels}

    @classmethod
    def unpacked(cls, arrays: Arrays) -> "Bank":
        """The bank that `packed` stored."""
        parts = arrays["replicas"].astype(np.float32)
        parts /= np.sqrt(np.maximum(np.einsum("kfn,kfn->kf", parts, parts), 1))[..., None]
        return cls(parts.view(np.complex64), arrays["labels"])
