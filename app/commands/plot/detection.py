"""`seaduct plot detection`."""

from cyclopts import App

from seaduct.app.options import FigureFile, Range, Settings


def register(app: App) -> None:
    """Add the figure."""

    @app.command
    def detection(
        scenario: str,
        /,
        *,
        out: FigureFile,
        range: Range = None,
        samples: int = 100,
        overrides: Settings = None,
    ) -> None:
        """The chance that a towed pair hears a pulse, and can locate it, against range.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        samples
            How many draws of the scenario.
        """
        from seaduct.app.figures.detection import plot_detection

        plot_detection(scenario, out, range, samples, overrides=overrides)
