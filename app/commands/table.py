"""`seaduct table`."""

from cyclopts import App

from seaduct.app.options import Mooring, Progress, Scheduler, Settings, Workers


def register(app: App) -> None:
    @app.command
    def table(
        scenario: str,
        /,
        *,
        out: str,
        range: str | None = None,
        source_depth: str | None = None,
        depth: str | None = None,
        mooring: Mooring = None,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
    ) -> None:
        """Save Green's functions (for an array) or delays (for a pair) on a grid.

        Every distribution is taken at its centre. Run the same command again to resume.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file.
        out
            The Zarr store to write: a path or an fsspec URL.
        range
            Metres, as A,B,... or START:STOP:STEP. By default the scenario's span in round steps.
        source_depth
            Metres, in the same forms.
        depth
            A pair's hydrophone depths in metres, in the same forms.
        """
        from seaduct.generate import run
        from seaduct.generate.tabulation import table_job

        job = table_job(scenario, overrides, range, source_depth, depth, mooring)
        run(job, out, workers, scheduler, progress)
