"""`seaduct invariant`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Progress


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def invariant(
        dataset: str,
        /,
        *,
        out: str,
        window: float = 10,
        speed: float = 1500,
        plot: Path | None = None,
        progress: Progress = True,
    ) -> None:
        """Find an array's tilt and a ship's range from the array invariant, with no model.

        Parameters
        ----------
        dataset
            Spectra on a vertical array, at evenly spaced frequencies.
        out
            The CSV file to write: a row for each sample, with a status.
        window
            Minutes in the median filter of tilt, which is centred on each sample; 0 for none.
        speed
            The speed of sound at the array, in m/s.
        plot
            A figure to write, of tilt and range through the samples: .png, .svg or .pdf.
        """
        from seaduct import learn
        from seaduct.app.figures.invariant import plot_invariant
        from seaduct.app.figures.style import check_figure_path
        from seaduct.generate import open_samples
        from seaduct.learn.scores import describe, score

        samples = open_samples(dataset)
        if plot:
            check_figure_path(plot, [dataset, out])
        table = learn.array_invariant(samples, out, window=window, speed=speed, progress=progress)
        if scores := describe(score(table, samples.dataset)):
            print(scores)
        if plot:
            plot_invariant(table, samples.dataset, plot, [dataset, out])
