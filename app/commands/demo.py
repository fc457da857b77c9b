"""`seaduct demo`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import DEMO_DURATION, DEMO_SAMPLES


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def demo(
        *, out: Path, samples: int = DEMO_SAMPLES, duration: float = DEMO_DURATION, seed: int = 0
    ) -> None:
        """Generate data, train, track a ship, locate a whale and check the error bars.

        Parameters
        ----------
        out
            A new folder for report.html and the files behind it.
        samples
            How many samples to train on.
        duration
            The seconds of each simulated recording.
        seed
            Another seed gives other oceans, another ship and another whale.
        """
        from seaduct.app.reports.demo import finding, run_demo

        study = run_demo(out, samples, duration, seed)
        print(finding(study), f"Wrote {out / 'report.html'}", sep="\n")
