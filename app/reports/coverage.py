"""The report of a coverage study."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from seaduct.app.figures.calibration import plot_held, plot_ranks, plot_stated
from seaduct.app.reports.page import listed, write_report
from seaduct.generate.results import OK
from seaduct.scenarios import ScenarioLike
from seaduct.scenarios.printing import scenario_text
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies import Coverage, coverage
from seaduct.studies.calibration import HOLDS, TOO_NARROW, TOO_WIDE, UNSTATED

_KEYS = ["method", "fit", "quantity"]


def study_coverage(
    scenario: ScenarioLike, out: FilePath, samples: int = 2000, seed: int = 0, **options: Any
) -> Coverage:
    """Run `seaduct.studies.coverage`, and write report.html and results.csv in the folder `out`."""
    study = coverage(scenario, samples, seed, out=out, **options)
    figures: dict[str, Figure] = {}
    parts = [_part(study, fit, figures) for fit in study.results["fit"].unique()]
    write_report(
        out,
        "coverage.html",
        study.results.round(4),
        title="Do the error bars hold?",
        finding=finding(study),
        scenario=study.scenario,
        seed=seed,
        figures=figures,
        tables={} if study.baseline is None else {"baseline": study.baseline.round(4)},
        parts=parts,
        failures=(TOO_NARROW, TOO_WIDE),
        pair=bool(study.scenario.pair),
        changes=study.changes,
        truth=study.truth and scenario_text(study.truth, None, True),
    )
    return study


def _overall(study: Coverage) -> pd.DataFrame:
    """The results over all, beside those of the baseline as `*_right`."""
    overall = study.results[study.results["by"] == "all"]
    if study.baseline is None:
        return overall
    return overall.merge(study.baseline, "left", _KEYS, suffixes=("", "_right"))


def _sentence(method: str, rows: pd.DataFrame, patchy: bool) -> str:
    ranges = rows[(rows["quantity"] == "range") & (rows["located"] > 0)].to_dict("records")
    if not ranges:
        return f"The {method} method gave no range at all."
    if ranges[0]["verdict"] == UNSTATED:
        return f"The {method} method states no intervals."
    verdicts = [
        f"{verdict} in {listed(failed.str.replace('_', ' ').unique())}"
        for verdict in (TOO_NARROW, TOO_WIDE)
        if len(failed := rows["quantity"][rows["verdict"] == verdict])
    ]
    verdict = "hold over all, but not in every band" if patchy else "hold"
    if not (rows["verdict"] == HOLDS).any():
        verdict = "are too few to judge"
    if verdicts:
        verdict = f"fail, being {' and '.join(verdicts)}"
    shares = " and ".join(
        f"{row['coverage']:.0%} of {row['located']:,} {row['fit']}{'s' * (row['located'] != 1)}"
        for row in ranges
    )
    sentence = f"The {method} intervals {verdict}: the true range is inside them for {shares}"
    first = ranges[0]
    if first["located"] < 0.9 * first["count"]:
        sentence += f", and {1 - first['located'] / first['count']:.0%} got no range"
    if first.get("located_right", 0) > 0:
        sentence += (
            f". Its error in range is {first['actual_error']:,.1f} m, where right assumptions give "
            f"{first['actual_error_right']:,.1f} m and {first['coverage_right']:.0%}"
        )
    return sentence + "."


def finding(study: Coverage) -> str:
    """A sentence for each method: its coverage in range, and where any interval fails."""
    methods = _overall(study).groupby("method", sort=False)
    patchy = set(study.results["method"][study.results["verdict"] == TOO_NARROW])
    return " ".join(_sentence(str(name), rows, name in patchy) for name, rows in methods)


def _part(study: Coverage, fit: str, figures: dict[str, Figure]) -> dict[str, Any]:
    """What the page says of one kind of fit. Its figures are added to `figures`."""
    tables = study.results, study.fixes, _overall(study)
    results, fixes, overall = (table[table["fit"] == fit] for table in tables)
    pair = (study.truth or study.scenario).pair
    what = {"ping": "single pings", "station": f"stations of {pair and pair.pings} pings"}
    figures[f"{fit}s_held"], figures[f"{fit}s_errors"] = plot_held(results), plot_stated(results)
    if pair:
        figures[f"{fit}s_ranks"] = plot_ranks(fixes)
    return {
        "name": f"{fit}s",
        "title": f"{results['count'].max():,} {what.get(fit, 'samples')}",
        "overall": overall.to_dict("records"),
        "statuses": fixes[fixes["status"] != OK].value_counts(["method", "status"]).to_dict(),
    }
