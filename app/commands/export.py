"""`seaduct export`."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from seaduct.app.options import Frequencies, Mooring, Range, Settings, SourceDepth


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def export(
        scenario: str,
        /,
        *,
        out: Path,
        program: Literal["kraken", "bellhop"] | None = None,
        frequency: Frequencies = None,
        source_depth: SourceDepth = None,
        range: Range = None,
        mooring: Mooring = None,
        overrides: Settings = None,
    ) -> None:
        """Write a scenario's central ocean as Acoustics Toolbox input.

        Parameters
        ----------
        scenario
            A preset's name, a TOML file or a .env file.
        out
            The .env file to write. Its .flp, .bty and .ssp files go beside it.
        program
            Which program the files are for. By default bellhop, for a pair of hydrophones or a
            range-dependent ocean without sediment layers, and otherwise kraken.
        """
        from seaduct.scenarios.transect import export

        paths = export(scenario, out, overrides, program, frequency, source_depth, range, mooring)
        kraken = paths[-1].suffix == ".flp"
        print("Wrote", *paths, "for", "KRAKEN and FIELD" if kraken else "BELLHOP")
