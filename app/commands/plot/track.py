"""`seaduct plot track`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import FigureFile, Settings


def register(app: App) -> None:
    """Add the map."""

    @app.command
    def track(
        positions: Path,
        /,
        *,
        out: FigureFile,
        scenario: str | None = None,
        overrides: Settings = None,
    ) -> None:
        """A map of a ship's track, or of the sources around a towed pair.

        Parameters
        ----------
        positions
            A CSV file from track, or from locate with --track.
        scenario
            A preset's name or a TOML file, whose chart and moorings are drawn too.
        """
        from seaduct.app.figures.tracks import plot_track

        plot_track(positions, out, scenario, overrides)
