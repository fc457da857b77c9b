"""`seaduct plot rays`, `eigenrays` and `separation`."""

from cyclopts import App

from seaduct.app.options import FigureFile, Mooring, Range, Settings, SourceDepth


def register(app: App) -> None:
    """Add the figures of rays."""

    @app.command
    def rays(
        scenario: str,
        /,
        *,
        out: FigureFile,
        source_depth: SourceDepth = None,
        range: Range = None,
        angle: float | None = None,
        count: int | None = None,
        bounces: int | None = None,
        mooring: Mooring = None,
        overrides: Settings = None,
    ) -> None:
        """A fan of rays from the source, beside the sound-speed profile.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        angle
            The steepest launch, in degrees up and down; by default it suits the ocean.
        count
            How many rays to draw; by default 61, or 21 if they bounce on the seabed.
        bounces
            How often a ray may bounce on the seabed; by default never for a pair.
        """
        from seaduct.app.figures.rays import plot_rays

        plot_rays(scenario, out, overrides, source_depth, range, angle, count, bounces, mooring)

    @app.command
    def eigenrays(
        scenario: str,
        /,
        *,
        out: FigureFile,
        source_depth: SourceDepth = None,
        range: Range = None,
        depth: float | None = None,
        frequency: float | None = None,
        count: int = 12,
        mooring: Mooring = None,
        overrides: Settings = None,
    ) -> None:
        """The strongest rays to one receiver, and when and how loud all of them arrive.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        depth
            Of the receiver, in metres; by default the middle sensor's.
        frequency
            In hertz, for the losses; by default the scenario's highest.
        count
            How many paths to draw.
        """
        from seaduct.app.figures.rays import plot_eigenrays

        plot_eigenrays(
            scenario, out, overrides, source_depth, range, depth, frequency, count, mooring
        )

    @app.command
    def separation(
        scenario: str,
        /,
        *,
        out: FigureFile,
        source_depth: SourceDepth = None,
        range: Range = None,
        depth: float | None = None,
        delay: float = 0.007,
        mooring: Mooring = None,
        overrides: Settings = None,
    ) -> None:
        """Where the surface echo comes apart from the direct pulse, and the loss there.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        depth
            The deepest hydrophone to draw, in metres; by default about twice the scenario's.
        delay
            The least delay, in seconds, at which the two arrivals can be told apart.
        """
        from seaduct.app.figures.separation import plot_separation

        plot_separation(scenario, out, overrides, source_depth, range, depth, delay, mooring)
