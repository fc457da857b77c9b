"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

DEMO_SAMPLES, DEMO_DURATION = 1500, 240.0

Flag = Annotated[bool, Parameter(negative=())]
Repeated = Annotated[list[str] | None, Parameter(negative=(), json_list=False)]
Place = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
"""LAT,LON, for `position`. South of the equator it starts with a minus."""
Progress = Annotated[bool, Parameter(show_default=False, help="Show progress.")]
Workers = Annotated[
    int | None,
    Parameter(
        help="Local processes to use. By default one a core. A job of a few seconds starts none."
    ),
]
Scheduler = Annotated[
    str | None, Parameter(help="The address of a Dask scheduler to run on instead.")
]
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
Settings = Annotated[
    list[str] | None,
    Parameter(
        name="--set",
        negative=(),
        json_list=False,
        help="Change one key of the scenario, as key=value. May be repeated.",
    ),
]
Start = Annotated[
    str | None, Parameter(help="The time of the first frame; by default as the files say.")
]
Pattern = Annotated[
    str | None, Parameter(help="The time in the files' names, as in %y%m%d_%H%M%S.")
]
Zone = Annotated[
    str | None,
    Parameter(
        allow_leading_hyphen=True,
        help="The recorder's time zone, as in +09:00 or Asia/Seoul; by default UTC.",
    ),
]
Channels = Annotated[
    tuple[int, int] | None,
    Parameter(negative=(), help="Of the front and the rear hydrophone, from 1; by default 1 2."),
]
GeoJsonFile = Annotated[
    str | None, Parameter(help="Also write the positions to this GeoJSON file.")
]
MapFile = Annotated[str | None, Parameter(help="Also draw a map: .png, .svg or .pdf.")]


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
