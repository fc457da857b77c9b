"""The empirical orthogonal functions of a set of casts: the few shapes by which they differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import SoundSpeed
from seaduct.acoustics.checks import Floats
from seaduct.scenarios.readers.thinning import thin

EXPLAINED = 0.99
TOLERANCE = 0.1  # m/s
_MOST = 20


@dataclass(frozen=True)
class Eofs:
    """`mean` + Σ wₖ `shapes[k]` at each `depth`, where the casts' weights w have unit variance.

    `explained` is the share of the casts' variance, averaged over depth, that the shapes hold.
    """

    depth: Floats
    mean: Floats
    shapes: Floats
    explained: float


def decompose(profiles: Sequence[SoundSpeed], bottom: float, count: int | None = None) -> Eofs:
    """The first `count` EOFs down to `bottom` (m); by default, enough for 99% of the variance.

    They are the right singular vectors of the anomalies, each depth weighted by the thickness
    that it stands for, so that closely spaced points count for no more than sparse ones.
    """
    depth = np.union1d(np.concatenate([p.depth for p in profiles]).clip(max=bottom), [0, bottom])
    if depth.size > 2000:
        depth = depth[np.linspace(0, depth.size - 1, 2000).round().astype(int)]
    speeds = np.array([profile.at(depth) for profile in profiles])
    mean = speeds.mean(0)
    weight = np.sqrt(np.diff(np.concatenate(([0], (depth[1:] + depth[:-1]) / 2, [bottom]))))
    _, singular, vectors = np.linalg.svd((speeds - mean) * weight, full_matrices=False)
    rank = int((singular > 1e-6).sum())
    held = np.cumsum(singular**2) / (singular**2).sum() if rank else np.ones(1)
    count = min(count or min(int(held.searchsorted(EXPLAINED)) + 1, _MOST), rank)
    shapes = singular[:count, None] * vectors[:count] / weight / np.sqrt(len(profiles) - 1)
    shapes *= np.sign(shapes[range(count), abs(shapes).argmax(1)])[:, None]
    kept = thin(depth, np.vstack((mean, shapes)), TOLERANCE)
    return Eofs(depth[kept], mean[kept].round(4), shapes[:, kept].round(4), float(held[count - 1]))
