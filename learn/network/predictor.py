"""Range samples with a trained bank and network."""

from collections.abc import Callable

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.learn.archive import Arrays, under
from seaduct.learn.examples import Examples, Spectra
from seaduct.learn.layout import UNKNOWN, Indices, Layout
from seaduct.learn.network import head
from seaduct.learn.network.bank import Bank
from seaduct.learn.network.lessons import inputs
from seaduct.learn.network.matching import Matcher
from seaduct.learn.network.posterior import interval
from seaduct.learn.network.whitening import whiten

_MOST_NOISE = 0.15  # the belief in noise alone that a range may be given with
_LEAST_LIVE = 0.5  # as a share of the elements that were live in training
_MOST_SAMPLES = 512
_MARGIN = 0.15  # in log range: how far past the training ranges an interval may reach


class Predictor:
    """Holds the bank ready, so that a call with one sample is cheap."""

    def __init__(self, weights: Arrays) -> None:
        layout = Layout(weights["frequency"], weights["depth"], {})
        bank = Bank.unpacked(under("bank", weights))
        span, lever = float(weights["span"]), float(weights["lever"])
        self._matcher = Matcher(bank, layout, span, lever, weights["correction"])
        self._head, self._tail = under("head", weights), float(weights["tail"])
        self._live = _LEAST_LIVE * float(weights["live"])
        self._limits = np.log(bank.labels["range"].min()), np.log(bank.labels["range"].max())

    def __call__(self, examples: Examples, advance: Callable[[int], None]) -> Arrays:
        """The columns for all the examples."""
        parts, mooring = [], examples.mooring
        for rows, pressure in examples.batches(most=_MOST_SAMPLES):
            parts.append(self._columns(pressure, mooring[rows]))
            advance(rows.size)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _columns(self, pressure: Spectra, mooring: Indices) -> Arrays:
        samples = whiten(pressure)
        matches = self._matcher(samples, self._matcher.serving(mooring))
        answer = head.forward(np, self._head, inputs(matches))
        middle, low, high = interval(answer, self._tail)
        low = np.minimum(np.maximum(low, self._limits[0] - _MARGIN), middle)
        high = np.maximum(np.minimum(high, self._limits[1] + _MARGIN), middle)

        parts = head.log_parts(np, answer, middle)[:, :-1]
        shares = np.einsum("sp,spc->sc", np.exp(parts - head.log_sum(np, parts)), answer.attention)
        labels = self._matcher.labels[matches.replica]
        columns = {"estimate": np.exp(middle), "low": np.exp(low), "high": np.exp(high)}
        columns["source_depth"] = _mean(labels["source_depth"], shares)
        columns["tilt"] = _mean(np.where(labels["upright"], matches.tilt, np.nan), shares)
        answered = matches.valid[:, 0] & (samples.live > 0)
        columns = {name: np.where(answered, values, np.nan) for name, values in columns.items()}

        belief = np.exp(answer.log_verdict)
        status = np.full(len(belief), "ok", object)
        doubted = (belief[:, head.OK] < 0.5) | (belief[:, head.NOISE] > _MOST_NOISE) | ~answered
        status[doubted] = "unlike the training data"
        noisy = belief[:, head.NOISE] > belief[:, head.UNLIKE]
        status[(doubted & noisy) | ~matches.heard] = "no match above noise"
        status[samples.live < self._live] = "too many dead elements"
        status[samples.live == 0] = "no signal"
        likeliest = labels["mooring"][np.arange(len(labels)), shares.argmax(axis=1)]
        mooring = np.where(mooring == UNKNOWN, likeliest, mooring)
        return columns | {"status": status, "mooring": mooring}


def _mean(values: Floats, shares: Floats) -> Floats:
    """The weighted mean of each row's known values; NaN if they have next to none of the weight."""
    shares = np.where(np.isnan(values), 0, shares)
    total = shares.sum(axis=1)
    total = np.where(total > 1e-3, total, np.nan)
    return np.asarray((shares * np.nan_to_num(values)).sum(axis=1, dtype=float) / total)
