"""Read the rest of the range from the phase that a replica leaves unexplained.

A small change of range, water depth or seabed turns the phase of each arrival by an amount that
depends on its angle and frequency. So the difference in log range between a sample and a replica
that nearly matches it is linear in their phase differences φ, by beam and band:

    log(r / r₀) = (a + b / r₀) · φ

The weights a and b are fitted by ridge regression. They ignore what the other unknowns do.
"""

from typing import NamedTuple

import numpy as np

from seaduct.acoustics.checks import Indices, Mask, Singles
from seaduct.learn.archive import Arrays
from seaduct.learn.examples import Spectra
from seaduct.learn.layout import Layout
from seaduct.learn.network.kernels import phase_residuals
from seaduct.learn.network.steering import uprighting

_BANDS = 12
_MOST_PHASES = 400  # bands × beams, which a long array reaches with fewer bands
_SHARPNESS = 8.0  # of a candidate's weight in its score
_OUTLIER = 7.5  # times the median error of the best candidates
_FARTHEST = 0.15  # in log range: the most that is corrected


class Residuals:
    """The phase differences between samples and replicas."""

    def __init__(self, replicas: Spectra, layout: Layout) -> None:
        _, frequencies, elements = replicas.shape
        self._layout = layout
        self._beams = np.asarray(np.fft.ifft(replicas, norm="ortho"), np.complex64)
        bands = min(_BANDS, frequencies, max(_MOST_PHASES // elements, 1))
        self._band = np.arange(frequencies) * bands // frequencies

    def __call__(self, vectors: Spectra, tilt: Singles, chosen: Indices) -> Singles:
        """φ as (sample, candidate, phase), with each sample stood up from one `tilt`."""
        upright = vectors * uprighting(self._layout, tilt)
        beams = np.asarray(np.fft.fft(upright, norm="ortho"), np.complex64)
        return phase_residuals(self._beams, beams, self._band, chosen).reshape(*chosen.shape, -1)


class Correction(NamedTuple):
    """The weights (a or b, phase) for simulated replicas, and for recorded ones.

    A recording has one ocean, so its weights needn't spend precision on telling oceans apart.
    """

    simulated: Singles
    recorded: Singles

    @classmethod
    def stored(cls, weights: Arrays) -> "Correction":
        """The correction among a model's weights."""
        return cls(weights["correction"], weights["recorded_correction"])

    def arrays(self) -> Arrays:
        """What `stored` takes."""
        return {"correction": self.simulated, "recorded_correction": self.recorded}

    def __call__(self, phases: Singles, place: Singles, recorded: Mask) -> Singles:
        """What to add to each candidate's log range, `place`."""
        parts = np.where(recorded[..., None], phases @ self.recorded.T, phases @ self.simulated.T)
        moved = parts[..., 0] + parts[..., 1] * np.exp(-place)
        return np.asarray(moved.clip(-_FARTHEST, _FARTHEST))


def fitted(phases: Singles, place: Singles, score: Singles, true: Singles) -> Singles:
    """The weights a and b, from samples' best candidates and their `true` log ranges.

    The fit is to each sample's mean over its candidates, since the network averages them too. A
    candidate whose score is −∞, or that is on the wrong peak, is left out.
    """
    error, usual = true[:, None] - place, np.exp(np.median(true))
    reach = min(_OUTLIER * float(np.median(np.abs(error[:, 0]))), _FARTHEST)
    share = np.exp(_SHARPNESS * score) * (np.abs(error) <= reach)
    share /= np.maximum(share.sum(axis=1, keepdims=True), 1)
    rows = np.hstack(
        [np.einsum("sc,scp->sp", part, phases) for part in (share, share * usual * np.exp(-place))]
    ).astype(float)
    gram = rows.T @ rows
    ridge = np.trace(gram) / max(share.sum(), 1) + 1e-12  # grows as the samples get fewer
    weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), rows.T @ (share * error).sum(1))
    return np.asarray(weights.reshape(2, -1) * [[1], [usual]], np.float32)
