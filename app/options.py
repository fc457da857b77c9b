"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

FigureFile = Annotated[Path, Parameter(help="The figure to write: .png, .svg or .pdf.")]
Frequencies = Annotated[
    list[float] | None,
    Parameter(negative=(), help="In hertz, in place of the scenario's. May be repeated."),
]
SourceDepth = Annotated[
    float | None, Parameter(help="In metres; by default the scenario's centre.")
]
Range = Annotated[float | None, Parameter(help="In metres; by default the scenario's longest.")]
Mooring = Annotated[str | None, Parameter(help="The mooring at the path's end; else the first.")]


def position(text: str) -> tuple[float, float]:
    """The latitude and longitude in an option written LAT,LON."""
    from seaduct.acoustics import InputError

    try:
        north, east = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"a place is LAT,LON in degrees, as in 32.55,126.04, not {text!r}"
        ) from None
    return north, east
