"""`seaduct match`."""

from pathlib import Path
from typing import Any, Literal

from cyclopts import App

from seaduct.app.options import Flag, Settings, Workers


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def match(
        scenario: str,
        dataset: str,
        /,
        *,
        out: str,
        method: Literal["bartlett", "mvdr"] = "bartlett",
        loading: float = 1.0,
        array: str | None = None,
        guess: Flag = False,
        surface: Path | None = None,
        sample: int = 0,
        plot: Path | None = None,
        effort: float | None = None,
        seed: int = 0,
        overrides: Settings = None,
        workers: Workers = None,
    ) -> None:
        """Find a source by matched field, searching whatever the scenario leaves uncertain.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with an array table.
        dataset
            Spectra or covariances on that array, from generate or ingest.
        out
            The CSV file to write: a row for each sample, with 95% intervals and a status.
        method
            The processor. They differ only where a sample has several snapshots.
        loading
            MVDR's diagonal loading, as a multiple of one element's mean power.
        array
            The mooring that the samples are from, if the dataset doesn't say.
        guess
            Keep the best peak in rows that have no signal or no match.
        surface
            A figure of one sample's ambiguity surface to write: .png, .svg or .pdf.
        sample
            Which sample that is, from 0.
        plot
            A figure of estimate against truth to write, where the dataset has labels.
        effort
            Scales how many oceans are tried for a sample whose peak is in doubt. By default 1,
            falling to 0.125 for datasets of 64 samples or more.
        seed
            Picks those oceans.
        """
        from seaduct import localize
        from seaduct.app.figures.ambiguity import plot_ambiguity
        from seaduct.app.figures.style import check_figure_path
        from seaduct.app.figures.truth import plot_against_truth
        from seaduct.generate import open_samples
        from seaduct.learn.scores import describe, score
        from seaduct.scenarios.readers import check_output
        from seaduct.scenarios.transect import opened

        loaded, _, files = opened(scenario, overrides)
        samples = open_samples(dataset)
        inputs: list[str | Path] = [*files, dataset, out]
        check_output(out, files)
        for figure in filter(None, (surface, plot)):
            check_figure_path(figure, inputs)
        options: dict[str, Any] = {"method": method, "loading": loading, "array": array}
        options |= {"effort": effort, "seed": seed}
        if surface:
            plot_ambiguity(localize.ambiguity(loaded, samples, sample, **options), surface, inputs)
        table = localize.match(
            loaded, samples, out, guess=guess, workers=workers, progress=True, **options
        )
        if scores := describe(score(table, samples.dataset)):
            print(scores)
        if plot:
            plot_against_truth(table, samples.dataset, plot, inputs)
