"""`seaduct study coverage`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Repeated, Scheduler, Settings, Workers


def register(app: App) -> None:
    """Add the study of error bars."""

    @app.command
    def coverage(
        scenario: str,
        /,
        *,
        out: Path,
        samples: int = 2000,
        seed: int = 0,
        model: Repeated = None,
        method: Repeated = None,
        truth: str | None = None,
        truth_set: Repeated = None,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
    ) -> None:
        """Check that 95% intervals hold the truth as often as they say.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair or an array. The methods assume it.
        out
            The folder for report.html and results.csv. An interrupted study resumes there.
        samples
            How many independent samples or pings. If pair.pings is above 1, a tenth as many
            stations too.
        seed
            The same seed gives the same results, whatever the workers.
        model
            A trained model to check in place of matched field. May be repeated.
        method
            For an array, bartlett (the default) or mvdr. For a pair, posterior or gauss-markov
            (by default both). May be repeated.
        truth
            Another scenario to draw the samples from, to see what a wrong assumption costs.
        truth_set
            Change one key of the truth alone, as key=value. May be repeated.
        """
        from seaduct.app.reports.coverage import finding, study_coverage

        study = study_coverage(
            scenario,
            out,
            samples,
            seed,
            overrides=overrides,
            methods=method,
            model=model,
            truth=truth,
            truth_overrides=truth_set,
            workers=workers,
            scheduler=scheduler,
            progress=True,
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
