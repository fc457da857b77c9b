"""Range samples with a trained bank and network."""

import logging
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats, Indices
from seaduct.generate.results import OK
from seaduct.learn.archive import Arrays, stacked, under
from seaduct.learn.examples import Examples, Spectra
from seaduct.learn.layout import UNKNOWN, Layout
from seaduct.learn.method import AMBIGUOUS, NO_SIGNAL
from seaduct.learn.network import head
from seaduct.learn.network.augment import misreadings
from seaduct.learn.network.bank import Bank
from seaduct.learn.network.calibration import WIDEST, Calibration
from seaduct.learn.network.correction import Correction
from seaduct.learn.network.displacement import Displacement, allowances
from seaduct.learn.network.lessons import inputs
from seaduct.learn.network.matching import Matcher, Matches
from seaduct.learn.network.whitening import Whitened, whiten

log = logging.getLogger(__name__)

_MOST_NOISE = 0.15  # the belief in noise alone that a range may be given with
_LEAST_LIVE = 0.5  # as a share of the elements that were live in training
_MOST_SAMPLES = 512
_MARGIN = 0.15  # in log range: how far past the training ranges an interval may reach
_UNLIKE, _NOISE = "unlike the training data", "no match above noise"

_SUSPECT = 1e-4  # the belief in unlike, from which a sample is also matched by other conventions
_BETTER, _FAR_BETTER = 1.15, 1.5  # times the power: to refuse a sample, and to name the cause
_SURVEYED = 16  # samples that are matched by them, if most of a dataset has no match
_TOLD, _LEAST_TOLD = 0.2, 10  # displaced samples that earn a warning: a share, and a count


class Predictor:
    """Holds the bank ready, so that a call with one sample is cheap."""

    def __init__(self, weights: Arrays) -> None:
        layout = Layout(weights["frequency"], weights["depth"], {})
        bank = Bank.unpacked(under("bank", weights))
        span, lever = float(weights["span"]), float(weights["lever"])
        self._matcher = Matcher(bank, layout, span, lever, Correction.stored(weights))
        self._displacement = Displacement(bank.replicas, layout)
        self._head, self._calibration = under("head", weights), Calibration.stored(weights)
        self._live = _LEAST_LIVE * float(weights["live"])
        self._limits = np.log(bank.labels["range"].min()), np.log(bank.labels["range"].max())

    def __call__(self, examples: Examples, advance: Callable[[int], None]) -> Arrays:
        """The columns for all the examples."""
        parts, mooring = [], examples.mooring
        for rows, pressure in examples.batches(most=_MOST_SAMPLES):
            parts.append(self._columns(pressure, mooring[rows]))
            advance(rows.size)
        columns = stacked(parts)
        _warn_of_displacement(columns.pop("displaced")[columns["status"] == OK], examples.layout)
        lost = np.flatnonzero(np.isin(columns["status"], (_UNLIKE, _NOISE)))
        if lost.size > len(examples) / 2:
            self._warn_of_misreading(examples[lost[:: -(-lost.size // _SURVEYED)]])
        return columns

    def _misread(self, pressure: Spectra, mooring: Indices) -> Arrays:
        """For each other convention, how many times the power each sample would match with."""
        allowed = self._matcher.serving(mooring)
        power = self._matcher(whiten(pressure), allowed).power
        return {
            name: self._matcher(whiten(other), allowed).power / power
            for name, other in misreadings(pressure).items()
        }

    def _warn_of_misreading(self, lost: Examples) -> None:
        found = self._misread(lost.read(np.arange(len(lost))), lost.mooring)
        gain, name = max((np.median(gains), name) for name, gains in found.items())
        if gain > _FAR_BETTER:
            log.warning(f"The samples would match far better with {name}.")

    def _columns(self, pressure: Spectra, mooring: Indices) -> Arrays:
        samples = whiten(pressure)
        matches = self._matcher(samples, self._matcher.serving(mooring))
        answer = head.forward(np, self._head, inputs(matches))
        middle, low, high = self._calibration.interval(answer, matches.uneven)
        low = np.minimum(np.maximum(low, self._limits[0] - _MARGIN), middle)
        high = np.maximum(np.minimum(high, self._limits[1] + _MARGIN), middle)
        status = self._status(samples, matches, answer, np.maximum(middle - low, high - middle))
        doubt = np.exp(answer.log_verdict[:, head.UNLIKE])
        suspect = np.isin(status, (OK, AMBIGUOUS)) & (doubt > _SUSPECT)
        if (rows := np.flatnonzero(suspect)).size:
            misread = self._misread(pressure[rows], mooring[rows])
            status[rows[np.max(list(misread.values()), axis=0) > _BETTER]] = _UNLIKE
        measured = self._displacement(samples.vectors, matches)
        below, above = allowances(measured, self._calibration.displacement)
        low, high = np.minimum(low, middle - below), np.maximum(high, middle + above)

        parts = head.log_parts(np, answer, middle)[:, :-1]
        shares = np.einsum("sp,spc->sc", np.exp(parts - head.log_sum(np, parts)), answer.attention)
        labels = self._matcher.labels[matches.replica]
        columns = {"estimate": np.exp(middle), "low": np.exp(low), "high": np.exp(high)}
        columns["source_depth"] = _mean(labels["source_depth"], shares)
        columns["tilt"] = _mean(np.where(labels["upright"], matches.tilt, np.nan), shares)
        answered = matches.valid[:, 0] & (samples.live > 0)
        columns = {name: np.where(answered, values, np.nan) for name, values in columns.items()}
        likeliest = labels["mooring"][np.arange(len(labels)), shares.argmax(axis=1)]
        mooring = np.where(mooring == UNKNOWN, likeliest, mooring)
        displaced = np.where(below > 0, measured[:, 0], 0)
        return columns | {"status": status, "mooring": mooring, "displaced": displaced}

    def _status(
        self, samples: Whitened, matches: Matches, answer: head.Answer, reach: Floats
    ) -> NDArray[np.str_]:
        """The first cause that applies to each sample, whose interval has `reach` in log range."""
        known, noise, unlike = np.exp(answer.log_verdict).T
        overconfident = (unlike > self._calibration.doubt) & (reach <= WIDEST)
        doubted = (known < 0.5) | (noise > _MOST_NOISE) | overconfident
        hum = self._matcher.plane_wave(samples) > _FAR_BETTER * matches.power
        causes = {
            NO_SIGNAL: samples.live == 0,
            "too many dead elements": samples.live < self._live,
            _NOISE: ~matches.heard | (doubted & (noise > unlike)),
            _UNLIKE: doubted | hum | ~matches.valid[:, 0],
            AMBIGUOUS: reach > WIDEST,
        }
        return np.select(list(causes.values()), list(causes), OK)


def _warn_of_displacement(errors: Floats, layout: Layout) -> None:
    """Say so if many samples are displaced, which `errors` in log range stand for."""
    if (found := errors[errors != 0]).size >= max(_TOLD * errors.size, _LEAST_TOLD):
        error = float(np.median(found))
        log.warning(
            f"In {found.size:,} of {errors.size:,} samples the sound lies about "
            f"{abs(error) * layout.depth.mean() / 2:.1f} m {'higher' if error > 0 else 'lower'} on "
            f"the array than in training. If the water is {'shallower' if error > 0 else 'deeper'} "
            f"than the model knows, their ranges are about {abs(error):.0%} too "
            f"{'long' if error > 0 else 'short'}, and their intervals allow for that. Check the "
            f"bottom's depth, the elements' depths and the profile."
        )


def _mean(values: Floats, shares: Floats) -> Floats:
    """The weighted mean of each row's known values; NaN if they have next to none of the weight."""
    shares = np.where(np.isnan(values), 0, shares)
    total = shares.sum(axis=1)
    total = np.where(total > 1e-3, total, np.nan)
    return np.asarray((shares * np.nan_to_num(values)).sum(axis=1, dtype=float) / total)
