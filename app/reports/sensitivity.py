"""The report of a sensitivity study."""

from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.app.figures.sensitivity import axis_title, plot_grid, plot_shares, plot_sweep
from seaduct.app.reports.page import listed, write_report
from seaduct.generate.results import OK
from seaduct.learn.scores import signed_errors
from seaduct.scenarios import ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.errors import absolute_errors
from seaduct.studies.sensitivity import Sensitivity, sensitivity
from seaduct.studies.sensitivity.sobol import lost_beyond
from seaduct.studies.sensitivity.variants import Factor, Vary

if TYPE_CHECKING:
    import pandas as pd

_PLACE = "source.range", "source.depth", "source.bearing", "array.mooring"
_MOST_CURVES = 12
_MOST_BARS = 20
_NOTABLE = 10  # % of the error, for a key to be named after the first


def study_sensitivity(
    scenario: ScenarioLike,
    out: FilePath,
    vary: Vary = None,
    samples: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Sensitivity:
    """Run `seaduct.studies.sensitivity`, and write report.html and results.csv in `out`."""
    study = sensitivity(scenario, vary, samples, seed, out=out, **options)
    results, factors, trials = study.results, study.factors, study.trials
    figures = {} if factors else {"shares": plot_shares(results.head(_MOST_BARS))}
    if factors[1:]:
        figures["grid"] = plot_grid(results, factors)
    if factors and (len(factors) == 1 or len(factors[1].values) <= _MOST_CURVES):
        figures["sweep"] = plot_sweep(results, factors)
    values = [
        (axis_title(factor), column, "" if isinstance(factor.labels[0], str) else "g")
        for factor, column in zip(factors, ("value", "value_2"), strict=False)
    ]
    keys = listed(factor.key for factor in factors) if factors else ""
    write_report(
        out,
        "sensitivity.html",
        results.round(dict.fromkeys(results.columns.difference(["value", "value_2"]), 4)),
        title=f"Sensitivity to {keys}" if factors else "What matters most?",
        finding=finding(study),
        scenario=study.scenario,
        seed=seed,
        figures=figures,
        tables={"trials": trials},
        study=study,
        keys=keys,
        lost=lost_beyond(study.scenario, trials),
        value_columns=values,
        rows=trials["sample"].nunique(),
        statuses=trials["status"][trials["status"] != OK].value_counts().to_dict(),
    )
    return study


def _value(factor: Factor, value: float | str) -> str:
    if isinstance(value, str):
        return value
    units = {"%": f"{value:+g}%" if value else "0%", "degrees": f"{value:g}°"}
    return units.get(factor.unit, f"{value:g} {factor.unit}".strip())


def _where(study: Sensitivity, row: "pd.Series[Any]") -> str:
    pairs = zip(study.factors, ("value", "value_2"), strict=False)
    return ", ".join(f"{factor.key} = {_value(factor, row[column])}" for factor, column in pairs)


def _tolerated(study: Sensitivity) -> str:
    """The values around the best one that cost little, if one key's numbers were varied."""
    factor, *others = study.factors
    if others or isinstance(factor.labels[0], str):
        return ""
    values, mape = study.results.sort_values("value")[["value", "mape"]].to_numpy().T
    costly = mape > max(2 * mape.min(), mape.min() + 1)
    run = ~costly & (costly.cumsum() == costly.cumsum()[mape.argmin()])
    if not costly.any() or run.sum() < 2:
        return ""
    first, last = (_value(factor, value) for value in values[run][[0, -1]])
    return f" It is at most {mape[run].max():.2f}% from {first} to {last}."


def _swept(study: Sensitivity) -> str:
    results = study.results
    best, worst = (results.iloc[at] for at in (results["mape"].argmin(), results["mape"].argmax()))
    # Wider than the band, since the best and the worst of many values differ by chance too.
    if not worst["rise"] > 1.5 * (worst["rise_high"] - worst["rise"]):
        keys = listed(factor.key for factor in study.factors)
        return (
            f"With {study.estimator}, range MAPE is {best['mape']:.2f}–{worst['mape']:.2f}% over "
            f"these values of {keys}: no difference that {best['samples']:,} samples can show."
        )
    text = (
        f"With {study.estimator}, range MAPE rises from {best['mape']:.2f}% at "
        f"{_where(study, best)} to {worst['mape']:.2f}% at {_where(study, worst)}."
        f"{_tolerated(study)}"
    )
    biased = results.dropna(subset="bias").sort_values("bias")
    if (
        len(biased) > 1
        and (low := biased.iloc[0])["bias_high"] < (high := biased.iloc[-1])["bias_low"]
    ):
        text += (
            f" The bias runs from {high['bias']:+.2f}% at {_where(study, high)} to "
            f"{low['bias']:+.2f}% at {_where(study, low)}."
        )
    return text


def _ranked(study: Sensitivity) -> str:
    errors = signed_errors(study.trials["range"], study.trials["true_range"])
    sizes, cut = (
        absolute_errors(errors)[study.trials["draw"] < 2],
        lost_beyond(study.scenario, study.trials),
    )
    lost = f", and {np.mean(sizes >= cut):.0%} of sources are lost (over {cut:.0f}% off)"
    close = study.results["total_high"][1:].max() > study.results["total_low"][0]
    (first, share), *rest = zip(study.results["key"], study.results["share"], strict=True)
    others = [f"{key} ({part:.0f}%)" for key, part in rest[:2] if part >= _NOTABLE]
    then = f", then {listed(others)}" if others else ""
    keys = study.results["key"]
    rest_of = keys[~keys.isin(_PLACE)]
    apart = f" Apart from the source's place, {rest_of.iloc[0]} leads." * (first in _PLACE)
    return (
        f"With {study.estimator}, the greatest share of the range error comes from {first} "
        f"({share:.0f}%){then}.{apart} Range MAPE is {sizes.mean():.2f}%"
        f"{lost * bool(np.mean(sizes >= cut) >= 0.01)}."
        + " The lead is within its error, which more --samples would narrow."
        * bool(close)
    )


def finding(study: Sensitivity) -> str:
    """What matters and by how much, and how many samples got no estimate."""
    failed = int(study.trials["range"].isna().sum())
    lost = f" {failed:,} of {len(study.trials):,} samples got no estimate." * bool(failed)
    return (_swept(study) if study.factors else _ranked(study)) + lost
