"""`seaduct train`."""

from cyclopts import App

from seaduct.app.options import Progress


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def train(
        *datasets: str,
        out: str,
        method: str | None = None,
        start: str | None = None,
        target: str | None = None,
        seed: int = 0,
        progress: Progress = True,
        **options: str,
    ) -> None:
        """Learn to range a source from labelled datasets of a vertical array.

        Run the same command again to resume one that was interrupted.

        Parameters
        ----------
        datasets
            One or more datasets, simulated or recorded, of one array and band.
        out
            The model's file to write.
        method
            replica-net (the default), or the paper's scm-fnn, gcc-fnn, scm-svm or gcc-svm.
        start
            A model to fine-tune.
        target
            The label to learn: flat_range, where the datasets have it, or range.
        seed
            Seeds the split, the augmentation and the first weights.
        options
            The method's own options, such as --epochs 20 or --width 500.
        """
        from seaduct import learn

        learn.train(
            datasets,
            out,
            method,
            start=start,
            target=target,
            seed=seed,
            progress=progress,
            **options,
        )
