"""`seaduct study pair-paper`."""

from pathlib import Path

from cyclopts import App


def register(app: App) -> None:
    """Add the two-hydrophone paper's experiments."""

    @app.command
    def pair_paper(
        *,
        out: Path,
        samples: int = 100,
        dives: int = 100,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Rerun the two-hydrophone paper on simulated picks: its stations, a turn and a dive.

        Parameters
        ----------
        out
            The folder for report.html and results.csv. A study that was stopped resumes there.
        samples
            How many times each station is held.
        dives
            How many whales' dives are followed.
        seed
            The same seed gives the same results, whatever the workers.
        workers
            Local processes to use. By default one a core.
        scheduler
            The address of a Dask scheduler to run on instead.
        """
        from seaduct.app.reports.pair_paper import finding, study_pair_paper

        study = study_pair_paper(
            out, samples, dives, seed, workers=workers, scheduler=scheduler, progress=True
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
