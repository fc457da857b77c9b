"""A chart's depth contours, for the map."""

from pathlib import Path
from typing import Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console.health import Health
from seaduct.app.console.rows import listed
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import Chart, is_chart, read_chart
from seaduct.scenarios.readers.text import existing

REACH = 20_000.0  # m of chart around the boat
_SIDE = 200  # the most cells along a side


def _lines(chart: Chart) -> list[dict[str, Any]]:
    """Each contour's depth and vertices. Depth 0 is the shore."""
    from contourpy import contour_generator
    from matplotlib.ticker import MaxNLocator

    every = slice(None, None, 1 + max(chart.depth.shape) // _SIDE)
    depth = np.ma.masked_invalid(chart.depth[every, every])
    if not depth.count() or min(depth.shape) < 2:
        return []
    ticks = MaxNLocator(14, steps=[1, 2, 5, 10])
    levels = ticks.tick_values(max(depth.min(), 0), max(depth.max(), 1))
    tracer = contour_generator(chart.longitude[every], chart.latitude[every], depth)
    return [
        {"depth": float(level), "longitude": listed(east, 5), "latitude": listed(north, 5)}
        for level in levels
        for east, north in (np.asarray(line).T for line in tracer.lines(level))
        if len(east) > 6
    ]


class Contours:
    """Those of a scenario's chart, or of the chart in a file around wherever the boat goes."""

    def __init__(self, chart: Chart | None, path: Path | None = None) -> None:
        if path and not is_chart(existing(path)):
            raise InputError(f"{path} is not a chart; give a NetCDF or an ESRI ASCII grid")
        self.lines = _lines(chart) if chart else []
        self.version = 0
        self.lamp = Health("Chart", level="off", text="waiting for a position") if path else None
        self._path, self._centre = path, Plane(np.nan, np.nan)

    def around(self, latitude: float, longitude: float) -> None:
        """Read another piece of the chart, if the boat nears the edge of this one."""
        if not (self._path and self.lamp):
            return
        if abs(self._centre.place(latitude, longitude)) < REACH / 2:
            return
        self._centre = Plane(latitude, longitude)
        try:
            self.lines = _lines(read_chart(self._path, [(latitude, longitude)], REACH))
            self.version += 1
            self.lamp.good(self._path.name)
        except (InputError, OSError) as error:
            self.lamp.set("warn", str(error))
