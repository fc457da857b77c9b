"""`seaduct cast`."""

from pathlib import Path
from typing import Literal

from cyclopts import App


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def cast(
        file: Path,
        /,
        *,
        out: Path,
        columns: str | None = None,
        salinity: float | None = None,
        latitude: float | None = None,
        index: int | None = None,
        tolerance: float | None = None,
        equation: Literal["teos10", "chen-millero"] = "teos10",
        bottom: float | None = None,
    ) -> None:
        """Turn an instrument's cast into a clean profile, and say what was removed.

        Parameters
        ----------
        file
            Sea-Bird, CastAway, Sippican, RBR, Argo, Kongsberg, CARIS, Valeport or a plain table.
        out
            The CSV file to write, with depth (m) and sound_speed (m/s).
        columns
            The columns of a table without a header, such as pressure,temperature,salinity.
        salinity
            For a cast with only temperature. It also replaces an XBT's assumed salinity.
        latitude
            Degrees north, to turn pressure into depth where the file gives no position.
        index
            Which profile of a file that holds several, counting from 1.
        tolerance
            The most that thinning may change the speed, in m/s. 0 keeps every point. By default
            0.01 to 0.05, as fine as leaves at most 150 points.
        equation
            Gives the speed from temperature and salinity, where the file has no speed.
        bottom
            Extend the profile up to the surface, and down to this depth in metres.
        """
        from seaduct.scenarios.readers import check_output, read_cast, write_cast

        check_output(out, [file])
        names = columns.split(",") if columns else None
        found = read_cast(file, names, salinity, latitude, index, tolerance, equation)
        write_cast(found, out, bottom)
        print(f"Wrote {out}" + "; nothing had to be removed" * (not found.notes))
