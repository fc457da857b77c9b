"""`seaduct plot fixes` and `seaduct plot error`."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from seaduct.app.options import FigureFile, Range, Settings, SourceDepth


def register(app: App) -> None:
    """Add the figures of a hydrophone pair."""

    @app.command
    def fixes(fixes: Path, /, *, out: FigureFile) -> None:
        """Range, depth and bearing against time, with their intervals.

        Parameters
        ----------
        fixes
            A CSV file from locate.
        """
        from seaduct.app.figures.fixes import plot_fixes

        plot_fixes(fixes, out)

    @app.command
    def error(
        scenario: str,
        /,
        *,
        out: FigureFile,
        source_depth: SourceDepth = None,
        range: Range = None,
        method: Literal["posterior", "gauss-markov"] = "posterior",
        pings: int = 1,
        overrides: Settings = None,
    ) -> None:
        """The errors to expect from a hydrophone pair, over range and bearing.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        method
            Whose errors to draw.
        pings
            How many pings go into one fix.
        """
        from seaduct.app.figures.fixes import plot_expected_error

        plot_expected_error(
            scenario, out, source_depth, range, method=method, pings=pings, overrides=overrides
        )
