"""`seaduct study vertical-paper`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Progress, Scheduler, Settings, Workers


def register(app: App) -> None:
    """Add the rerun of the vertical-array paper."""

    @app.command
    def vertical_paper(
        scenario: str = "savex",
        /,
        *,
        out: Path,
        minutes: float = 700,
        step: float = 15,
        width: int = 64,
        learning_rate: float = 1e-3,
        epochs: int = 100,
        seed: int = 0,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
    ) -> None:
        """Rebuild the vertical-array paper's tables and figures on a simulated cruise.

        Run the same command again to resume one that was interrupted.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with an array on two moorings.
        out
            The folder for report.html, results.csv and the other tables.
        minutes
            The cruise's length. Its last tenth is the test.
        step
            Seconds between an array's samples. The paper has 10.
        width
            Units in each of a network's two layers. The paper has 5000.
        learning_rate
            Adam's. The paper has 1e-5.
        epochs
            The most that a network trains for, if it doesn't stop early.
        seed
            Seeds the ocean, the track, the noise and the networks.
        """
        from seaduct.app.reports.vertical import finding, study_vertical_paper

        study = study_vertical_paper(
            scenario,
            out,
            minutes=minutes,
            step=step,
            width=width,
            learning_rate=learning_rate,
            epochs=epochs,
            seed=seed,
            overrides=overrides,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
