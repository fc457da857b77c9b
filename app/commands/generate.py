"""`seaduct generate`."""

from cyclopts import App

from seaduct.app.options import Progress, Repeated, Scheduler, Settings, Workers


def register(app: App) -> None:
    @app.command
    def generate(
        scenario: str,
        /,
        *,
        out: str,
        samples: int | None = None,
        seed: int = 0,
        fill: Repeated = None,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
    ) -> None:
        """Simulate a labelled dataset from a scenario.

        Run the same command again to resume one that was interrupted, or to mend a damaged one.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or an Acoustics Toolbox .env file.
        out
            The Zarr store to write: a path or an fsspec URL.
        samples
            How many samples to draw. With --fill, by default enough to fill the gaps.
        seed
            The same seed gives the same bytes, whatever the workers.
        fill
            A labelled dataset: make only samples that it lacks. May be repeated.
        """
        from seaduct.generate import dataset_job
        from seaduct.generate.simulation import write_dataset

        job = dataset_job(scenario, samples, seed, overrides, fill)
        write_dataset(job, out, fill, workers, scheduler, progress)
