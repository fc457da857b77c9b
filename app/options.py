"""Options that the commands which draw or export a scenario share."""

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
