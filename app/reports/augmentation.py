"""The report of an augmentation study."""

from typing import TYPE_CHECKING, Any

from seaduct.app.figures.augmentation import plot_errors, plot_trainings
from seaduct.app.figures.gaps import plot_gaps
from seaduct.app.reports.page import write_report
from seaduct.generate.folder import Location
from seaduct.scenarios import ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.augmentation import ALL, ELSEWHERE, IN_GAPS, Augmentation, augmentation

if TYPE_CHECKING:
    import xarray


def study_augmentation(
    scenario: ScenarioLike,
    dataset: "Location | xarray.Dataset",
    out: FilePath,
    seed: int = 0,
    **options: Any,
) -> Augmentation:
    """Run `seaduct.studies.augmentation`, and write report.html and results.csv in `out`."""
    study = augmentation(scenario, dataset, seed, out=out, **options)
    learned = study.results[study.results["quantity"] == study.quantity]
    if learned["where"].nunique() < 3:
        learned = learned[learned["where"] == ALL]
    write_report(
        out,
        "augmentation.html",
        study.results.round(4),
        title="Does simulation make up for missing data?",
        finding=finding(study),
        scenario=study.scenario,
        seed=seed,
        figures={
            "trainings": plot_trainings(learned, study.quantity),
            "errors": plot_errors(study.trials, study.quantity),
            "gaps": plot_gaps(study.gaps, titled=False),
        },
        tables={"trials": study.trials},
        study=study,
        tested_apart=options.get("test") is not None,
        withheld=bool(options.get("withhold")),
    )
    return study


def finding(study: Augmentation) -> str:
    """What filling does in the gaps and elsewhere, and which training is best over all."""
    learned = study.results[study.results["quantity"] == study.quantity]
    mape = learned.pivot(index="training", columns="where", values="mape")
    what, sentences = f"the MAPE of {study.quantity.replace('_', ' ')}", []
    if "filled" in mape.index and IN_GAPS in mape:
        changes = [
            f"from {mape[where]['recorded']:.2f}% to {mape[where]['filled']:.2f}% {where}"
            for where in (IN_GAPS, ELSEWHERE)
            if where in mape
        ]
        sentences.append(f"Filling takes {what} {', and '.join(changes)}.")
    best, alone = mape[ALL].idxmin(), mape[ALL]["recorded"]
    if best == "recorded":
        sentences.append(
            f"Over all, nothing beats the recorded data alone: {what} is {alone:.2f}%."
        )
    else:
        sentences.append(
            f"Over all, the {best} model does best: {what} is {mape[ALL].min():.2f}%, against "
            f"{alone:.2f}% from the recorded data alone."
        )
    if IN_GAPS not in mape:
        sentences.append("No test sample lies in a gap, so this can't show what filling one gains.")
    return " ".join(sentences)
