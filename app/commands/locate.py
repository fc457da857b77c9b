"""`seaduct locate`."""

from typing import Annotated, Literal

from cyclopts import App, Parameter

from seaduct.app.commands.scenario import Settings


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def locate(
        scenario: str,
        picks: str,
        /,
        *,
        out: str,
        method: Literal["posterior", "gauss-markov"] = "posterior",
        by: str | None = None,
        estimate_errors: Annotated[bool, Parameter(negative=())] = False,
        overrides: Settings = None,
        workers: int | None = None,
    ) -> None:
        """Find a pulsed source's range, depth and bearing from delays at two hydrophones.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        picks
            A table or a pair dataset with time, tau_1r1, tau_21, tau_2r2 (s), depth_1 and
            depth_2 (m).
        out
            The CSV file to write: a row for each ping or group, with 95% intervals and a status.
        method
            The nonlinear posterior, or the paper's linear scheme for comparison.
        by
            A column, such as station, whose pings share a source and give one fix together.
        estimate_errors
            Take the delays' errors from their scatter about the trend, not from the scenario.
        workers
            Local processes to use. By default one a core. A job of a few seconds starts none.
        """
        from seaduct import localize

        localize.locate(
            scenario,
            picks,
            out,
            method=method,
            by=by,
            estimate_errors=estimate_errors,
            overrides=overrides,
            workers=workers,
            progress=True,
        )
