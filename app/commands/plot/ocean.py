"""`seaduct plot profile`, `modes`, `loss` and `chart`."""

from cyclopts import App

from seaduct.app.options import FigureFile, Frequencies, Mooring, Range, Settings, SourceDepth


def register(app: App) -> None:
    """Add the figures of an ocean."""

    @app.command
    def profile(
        source: str,
        /,
        *,
        out: FigureFile,
        columns: str | None = None,
        salinity: float | None = None,
        index: int | None = None,
        overrides: Settings = None,
    ) -> None:
        """Sound speed against depth: a scenario's with its spread, or a cast's with its raw rows.

        Parameters
        ----------
        source
            A preset's name, a TOML file, a .env file or a cast.
        columns
            The columns of a cast without a header, such as pressure,temperature,salinity.
        salinity
            For a cast with only temperature.
        index
            Which profile of a cast's file that holds several, counting from 1.
        """
        from seaduct.app.figures.profile import plot_profile

        plot_profile(
            source, out, overrides, columns.split(",") if columns else None, salinity, index
        )

    @app.command
    def modes(
        scenario: str,
        /,
        *,
        out: FigureFile,
        frequency: float | None = None,
        count: int = 10,
        overrides: Settings = None,
    ) -> None:
        """The shapes of the first modes, and the speeds and losses of all, at the receiver.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        frequency
            In hertz; by default the scenario's lowest.
        count
            How many shapes to draw.
        """
        from seaduct.app.figures.modes import plot_modes

        plot_modes(scenario, out, overrides, frequency, count)

    @app.command
    def loss(
        scenario: str,
        /,
        *,
        out: FigureFile,
        frequency: Frequencies = None,
        source_depth: SourceDepth = None,
        depth: float | None = None,
        range: Range = None,
        mooring: Mooring = None,
        overrides: Settings = None,
    ) -> None:
        """Transmission loss over range and depth, and along one depth.

        It is drawn at the scenario's lowest frequency, or averaged over those given.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        depth
            Of the line below the map, in metres; by default the middle sensor's.
        """
        from seaduct.app.figures.loss import plot_loss

        plot_loss(scenario, out, overrides, frequency, source_depth, depth, range, mooring)

    @app.command
    def chart(source: str, /, *, out: FigureFile, overrides: Settings = None) -> None:
        """A chart's depths, with a scenario's moorings and the ranges of its sources.

        Parameters
        ----------
        source
            A scenario with a chart, or a chart's own file.
        """
        from seaduct.app.figures.chart import plot_chart

        plot_chart(source, out, overrides)
