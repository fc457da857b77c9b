"""`seaduct study augmentation`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Progress, Repeated, Scheduler, Settings, Workers


def register(app: App) -> None:
    """Add the study of what is missing."""

    @app.command
    def augmentation(
        scenario: str,
        dataset: str,
        /,
        *,
        out: Path,
        test: str | None = None,
        withhold: Repeated = None,
        folds: int = 1,
        training: Repeated = None,
        samples: int | None = None,
        pretraining: int = 5000,
        method: str | None = None,
        option: Repeated = None,
        seed: int = 0,
        overrides: Settings = None,
        workers: Workers = None,
        scheduler: Scheduler = None,
        progress: Progress = True,
    ) -> None:
        """Compare training on recorded data alone, resampled, filled, and after simulation.

        Run the same command again to resume one that was interrupted.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, which the simulated samples come from.
        dataset
            A labelled dataset of the same array and band.
        out
            A folder of its own, for report.html and results.csv.
        test
            A labelled dataset to test on, in place of blocks of time held out.
        withhold
            Make a gap to test in, as LABEL=LOW:HIGH, such as range=4000:6000. May be repeated.
        folds
            From 1 to 4. Each holds out another quarter of the time, and trains anew.
        training
            Compare only this with recorded: resampled, filled, simulated or fine-tuned. May be
            repeated.
        samples
            How many samples fill the gaps. By default, as for generate --fill.
        pretraining
            How many simulated samples to pre-train on.
        method
            The method of train.
        option
            One of that method's options, as name=value. May be repeated.
        seed
            Seeds the simulation and the training.
        """
        from seaduct.acoustics import InputError
        from seaduct.app.reports.augmentation import finding, study_augmentation
        from seaduct.studies.augmentation import TRAININGS

        if not all("=" in text for text in option or ()):
            raise InputError("--option needs name=value, such as epochs=5")
        settings = (text.split("=", 1) for text in option or ())
        study = study_augmentation(
            scenario,
            dataset,
            out,
            seed,
            test=test,
            withhold=withhold,
            folds=folds,
            trainings=training or TRAININGS,
            samples=samples,
            pretraining=pretraining,
            method=method,
            options={name.replace("-", "_"): value for name, value in settings},
            overrides=overrides,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        print(finding(study), f"Wrote {out / 'report.html'} and results.csv", sep="\n")
