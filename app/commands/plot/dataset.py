"""`seaduct plot coverage`."""

from cyclopts import App

from seaduct.app.options import FigureFile


def register(app: App) -> None:
    """Add the figure of a dataset."""

    @app.command
    def coverage(
        dataset: str, /, *, out: FigureFile, x: str | None = None, y: str | None = None
    ) -> None:
        """How many samples a dataset has at each range and bottom depth.

        Parameters
        ----------
        dataset
            A Zarr dataset's path or URL.
        x
            A label to draw in place of range, such as tilt.
        y
            A label to draw in place of the mean bottom depth.
        """
        from seaduct.app.figures.dataset import plot_coverage

        plot_coverage(dataset, out, x, y)
