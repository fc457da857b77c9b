"""`seaduct study sensitivity`."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from seaduct.app.options import Flag, Progress, Repeated, Scheduler, Settings, Workers


def register(app: App) -> None:
    """Add the study of what matters."""

    @app.command
    def sensitivity(
        scenario: str,
        /,
        *,
        out: Path,
        vary: Repeated = None,
        model: Path | None = None,
        method: str | None = None,
        assume: Literal["centre", "prior", "truth"] = "centre",
        thorough: Flag = False,
        samples: int | None = None,
        seed: int = 0,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
    ) -> None:
        """Show how the error in range depends on a key, or rank all uncertain keys by it.

        Run the same command again to resume one that was interrupted.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file.
        out
            A folder of its own, for report.html and results.csv.
        vary
            KEY=A,B,... or KEY=START:STOP:STEP; twice for a grid. Values such as -2% are changes
            from the centre. array.elements and array.spacing lay the array out anew. Without
            it, every uncertain key is ranked.
        model
            A trained model to score, in place of matched field.
        method
            For a pair, the method of locate.
        assume
            What matched field or locate takes a varied key to be: at its centre in the unvaried
            scenario, as uncertain as it is there, or its true value.
        thorough
            Let matched field search a poor fit again, as match does. This is far slower.
        samples
            For each value, 200 by default. For a ranking, 128 rows of the design.
        seed
            The same seed gives the same results, whatever the workers.
        """
        from seaduct.app.reports.sensitivity import finding, study_sensitivity

        study = study_sensitivity(
            scenario,
            out,
            vary,
            samples,
            seed,
            model=model,
            method=method,
            assume=assume,
            thorough=thorough,
            overrides=overrides,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
