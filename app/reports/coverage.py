"""The report of a coverage study."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seaduct.acoustics import InputError
from seaduct.app.figures.calibration import plot_held, plot_ranks, plot_stated
from seaduct.app.reports.page import render
from seaduct.localize.pair.fixes import OK
from seaduct.localize.pair.locate import METHODS, Method
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.printing import scenario_text
from seaduct.scenarios.readers import check_output, replacing, write_table
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened
from seaduct.studies import Coverage, coverage
from seaduct.studies.calibration import HOLDS, TOO_NARROW, TOO_WIDE

if TYPE_CHECKING:
    from distributed import Client


def study_coverage(
    scenario: ScenarioLike,
    out: FilePath,
    samples: int = 2000,
    seed: int = 0,
    *,
    overrides: Overrides = None,
    methods: Mapping[str, Method] = METHODS,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
) -> Coverage:
    """Run `seaduct.studies.coverage`, and write report.html and results.csv in the folder `out`."""
    if Path(out).is_file():
        raise InputError(f"the output {out} is a file; name a folder")
    loaded, _, inputs = opened(scenario, overrides)
    page, table = (check_output(Path(out, name), inputs) for name in ("report.html", "results.csv"))
    study = coverage(loaded, samples, seed, methods=methods, workers=workers, scheduler=scheduler)
    text = render(
        "coverage.html",
        title="Do the error bars hold?",
        finding=finding(study),
        parts=[_part(study, fit) for fit in study.results["fit"].unique()],
        failures=(TOO_NARROW, TOO_WIDE),
        seed=seed,
        scenario=scenario_text(study.scenario, None, True),
    )
    write_table(table, study.results.round(4), inputs)
    with replacing(page, inputs) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return study


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def finding(study: Coverage) -> str:
    """A sentence for each method: its coverage in range, and where any interval fails."""
    sentences = []
    for method, rows in study.results[study.results["by"] == "all"].groupby("method", sort=False):
        ranges = rows[(rows["quantity"] == "range") & (rows["located"] > 0)]
        shares: list[str] = [
            f"{row.coverage:.0%} of {row.located:,} {row.fit}{'' if row.located == 1 else 's'}"
            for row in ranges.itertuples()
        ]
        verdicts: list[str] = [
            f"{verdict} in {_listed(rows['quantity'][rows['verdict'] == verdict].unique())}"
            for verdict in (TOO_NARROW, TOO_WIDE)
            if (rows["verdict"] == verdict).any()
        ]
        if verdicts:
            verdict = f"fail, being {' and '.join(verdicts)}"
        else:
            verdict = "hold" if (rows["verdict"] == HOLDS).any() else "are too few to judge"
        held = f": the true range is inside them for {' and '.join(shares)}" if shares else ""
        sentences.append(f"The {method} intervals {verdict}{held}.")
    return " ".join(sentences)


def _part(study: Coverage, fit: str) -> dict[str, Any]:
    results, fixes = (table[table["fit"] == fit] for table in (study.results, study.fixes))
    assert study.scenario.pair is not None
    what = "single pings" if fit == "ping" else f"stations of {study.scenario.pair.pings} pings"
    return {
        "title": f"{results['count'].max():,} {what}",
        "overall": results[results["by"] == "all"].to_dict("records"),
        "statuses": fixes[fixes["status"] != OK].value_counts(["method", "status"]).to_dict(),
        "held": plot_held(results),
        "stated": plot_stated(results),
        "ranks": plot_ranks(fixes),
    }
