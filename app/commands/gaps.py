"""`seaduct gaps`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from seaduct.app.options import Settings

if TYPE_CHECKING:
    from seaduct.generate import Gaps

_SHOWN = 12


def _table(found: "Gaps") -> str:
    regions = found.regions()
    shown = regions[[]].head(_SHOWN)
    for axis in found.axes:
        bounds = regions[[f"{axis}_from", f"{axis}_to"]].head(_SHOWN).to_numpy()
        spans = [f"{low:,g}–{high:,g}" if low == low else "any" for low, high in bounds]
        shown[f"{axis.replace('_', ' ')} (m)"] = spans
    shown["share"] = regions["share"].map("{:.1f}%".format)
    shown["samples needed"] = regions["needed"].map("{:,.0f}".format)
    more = f"\nand {len(regions) - _SHOWN} smaller gaps" * (len(regions) > _SHOWN)
    return shown.to_string(index=False, col_space=[len(str(name)) + 3 for name in shown]) + more


def register(app: App) -> None:
    @app.command
    def gaps(
        datasets: Annotated[list[str], Parameter(negative=(), json_list=False)],
        /,
        *,
        scenario: str | None = None,
        out: Path | None = None,
        plot: Path | None = None,
        overrides: Settings = None,
    ) -> None:
        """Show which ranges, bottom depths and source depths a dataset lacks.

        Parameters
        ----------
        datasets
            One or more labelled datasets, taken together.
        scenario
            Judge them by what this scenario can reach, as generate --fill does. Without it, by an
            even spread over their own span.
        out
            A CSV file with a row for each cell.
        plot
            A figure to write: .png, .svg or .pdf.
        """
        from seaduct.acoustics import InputError
        from seaduct.generate import gaps

        if out or plot:  # Matplotlib takes longer to import than the gaps do to find
            from seaduct.app.figures.style import FORMATS, check_figure_path

            if out and out.suffix.lower() in FORMATS:
                raise InputError(f"--out is for the table; for a figure, give --plot {out}")
            if plot:
                check_figure_path(plot, datasets)
        found = gaps(datasets, scenario, out, overrides=overrides)
        print(found.finding())
        if found.samples:
            print(_table(found))
        if plot:
            from seaduct.app.figures.gaps import plot_gaps

            plot_gaps(found, plot, datasets)
