"""The vertical-array paper's rerun, written up."""

from typing import Any

import numpy as np
import pandas as pd

from seaduct.app.figures import vertical
from seaduct.app.figures.invariant import plot_invariant
from seaduct.app.reports.page import write_report
from seaduct.learn.scores import score
from seaduct.scenarios import ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.papers.vertical import RESAMPLE, VerticalPaper, vertical_paper
from seaduct.studies.papers.vertical_tables import claims, mean_errors

_NAMES = {"scm-fnn": "SCM network", "gcc-fnn": "GCC network"}
_NAMES |= {"scm-svm": "SCM SVM", "gcc-svm": "GCC SVM"}


def finding(study: VerticalPaper) -> str:
    """The study's result in a sentence."""
    ours, theirs = (mean_errors(study.results, name) for name in ("mape", "paper_mape"))
    scm, gcc, tilted = ("scm-fnn", True), ("gcc-fnn", True), ("scm-fnn", False)
    return (
        f"On a simulated cruise the SCM network's MAPE averages {ours[scm]:.1f}% with tilt "
        f"correction and {ours[tilted]:.1f}% without, and the corrected GCC network's "
        f"{ours[gcc]:.1f}%; at sea the paper has {theirs[scm]:.1f}%, {theirs[tilted]:.1f}% and "
        f"{theirs[gcc]:.1f}%."
    )


def _side_by_side(table: pd.DataFrame, ours: str, theirs: str, form: str) -> dict[str, Any]:
    """The arguments of the page's `table`: a row for each model, with the paper's in brackets."""
    cells = [
        ("–" if np.isnan(own) else f"{own:{form}}") + ("" if np.isnan(at) else f" ({at:{form}})")
        for own, at in zip(table[ours], table[theirs], strict=True)
    ]
    rows = table.assign(
        cell=cells,
        model=table["method"].map(_NAMES) + np.where(table["resampled"], ", resampled", ""),
        tilt=np.where(table["corrected"], "corrected", "left in"),
        column=table["test"].str.capitalize() + (", " + table["array"] if "array" in table else ""),
    )
    wide = rows.pivot_table("cell", ["model", "tilt"], "column", "first", sort=False)
    columns = [("Model", "model", ""), ("Tilt", "tilt", ""), *((c, c, "s") for c in wide.columns)]
    return {"frame": wide.reset_index(), "columns": columns}


def study_vertical_paper(scenario: ScenarioLike, out: FilePath, **options: Any) -> VerticalPaper:
    """Run `studies.vertical_paper`, and write report.html, its tables and its figures in `out`."""
    study = vertical_paper(scenario, out, **options)
    positions = study.positions.assign(percent=100 * study.positions["failures"], none=np.nan)
    write_report(
        out,
        "vertical.html",
        study.results,
        title="Ranging a ship from two vertical arrays: the paper, rerun",
        finding=finding(study),
        scenario=study.scenario,
        seed=study.seed,
        figures={
            "cruise": vertical.plot_cruise(study),
            "invariant": plot_invariant(study.invariant, study.cruise),
            "estimates": vertical.plot_estimates(study),
            "relative_depth": vertical.plot_relative_depth(study),
            "resampling": vertical.plot_resampling(study),
            "curves": vertical.plot_curves(study),
        },
        tables={name: getattr(study, name) for name in ("positions", "curves", "estimates")},
        settings=study.settings,
        samples=study.cruise["test"].value_counts().to_dict(),
        resample=RESAMPLE,
        tilt_error=score(study.invariant, study.cruise).loc["tilt", "rms"],
        claims=claims(study.results, study.curves),
        ranges=_side_by_side(study.results, "mape", "paper_mape", ".1f"),
        medians=_side_by_side(study.results.assign(none=np.nan), "median", "none", ".1f"),
        places=_side_by_side(positions, "error", "paper_error", ",.0f"),
        failures=_side_by_side(positions, "percent", "none", ".0f"),
    )
    return study
