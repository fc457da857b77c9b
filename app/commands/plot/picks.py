"""`seaduct plot picks`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Channels, FigureFile, Pattern, Start, Zone


def register(app: App) -> None:
    """Add the figure."""

    @app.command
    def picks(
        picks: Path,
        /,
        *recordings: Path,
        out: FigureFile,
        source: str | None = None,
        row: int | None = None,
        start: Start = None,
        pattern: Pattern = None,
        zone: Zone = None,
        channels: Channels = None,
    ) -> None:
        """Picked delays against time, and the audio to check them by.

        Parameters
        ----------
        picks
            A CSV file from pick.
        recordings
            The sound files or their folder. Without them, only the delays are drawn.
        source
            Whose pulses to draw; by default the commonest source's.
        row
            A pick to draw with its neighbours, counted from 1 below the header.
        """
        from seaduct.app.figures.picks import plot_picks

        plot_picks(
            picks,
            recordings,
            out,
            source=source,
            row=row,
            start=start,
            pattern=pattern,
            zone=zone,
            channels=channels or (1, 2),
        )
