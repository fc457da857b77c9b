"""`seaduct study coverage`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.commands.scenario import Settings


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
        overrides: Settings = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Check that locate's 95% intervals hold the truth as often as they say.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        out
            The folder for report.html and results.csv.
        samples
            How many independent pings. If pair.pings is above 1, a tenth as many stations too.
        seed
            The same seed gives the same results, whatever the workers.
        workers
            Local processes to use. By default one a core.
        scheduler
            The address of a Dask scheduler to run on instead.
        """
        from seaduct.app.reports.coverage import finding, study_coverage

        study = study_coverage(
            scenario, out, samples, seed, overrides=overrides, workers=workers, scheduler=scheduler
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
