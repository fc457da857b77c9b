"""`seaduct range`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Flag, Progress


def register(app: App) -> None:
    """Add the command."""

    @app.command(name="range")
    def estimate_range(
        model: str,
        dataset: str,
        /,
        *,
        out: str,
        array: str | None = None,
        guess: Flag = False,
        plot: Path | None = None,
        progress: Progress = True,
    ) -> None:
        """Range a source with a trained model, and score it where the dataset has labels.

        Parameters
        ----------
        model
            A model that train wrote.
        dataset
            Spectra on the model's array and band.
        out
            The CSV file to write: a row for each sample, with 95% intervals and a status.
        array
            The mooring that the samples are from, if the dataset doesn't say.
        guess
            Keep the model's best guess in rows whose status is neither ok nor ambiguous.
        plot
            A figure of estimate against truth to write: .png, .svg or .pdf.
        """
        from seaduct import learn
        from seaduct.generate import open_samples
        from seaduct.learn.scores import describe, score

        samples, inputs = open_samples(dataset), [model, dataset, out]
        if plot:  # Matplotlib takes longer to import than a cruise does to range
            from seaduct.app.figures.style import check_figure_path
            from seaduct.app.figures.truth import plot_against_truth

            check_figure_path(plot, inputs)
        table = learn.estimate_range(
            model, samples, out, array=array, guess=guess, progress=progress
        )
        if scores := describe(score(table, samples.dataset)):
            print(scores)
        if plot:
            plot_against_truth(table, samples.dataset, plot, inputs)
