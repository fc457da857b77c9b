"""`seaduct study pair-paper`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Progress, Scheduler, Workers


def register(app: App) -> None:
    """Add the two-hydrophone paper's experiments."""

    @app.command
    def pair_paper(
        *,
        out: Path,
        samples: int = 100,
        dives: int = 100,
        seed: int = 0,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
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
        """
        from seaduct.app.reports.pair_paper import finding, study_pair_paper

        study = study_pair_paper(
            out, samples, dives, seed, workers=workers, scheduler=scheduler, progress=progress
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
