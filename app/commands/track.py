"""`seaduct track`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from cyclopts import App

from seaduct.app.options import GeoJsonFile, MapFile, Place, Settings, position

if TYPE_CHECKING:
    import pandas as pd


def mapper(
    out: str | None,
    scenario: str,
    overrides: list[str] | None,
    outputs: list[str | None],
    inputs: list[str | None],
) -> Callable[["pd.DataFrame"], None]:
    """What draws a command's map, if it has one. The map's name is checked before the work."""
    if out is None:
        return lambda table: None
    import logging

    from seaduct.app.figures.style import check_figure_path
    from seaduct.app.figures.tracks import plot_track
    from seaduct.scenarios.readers import check_outputs

    check_outputs([check_figure_path(out), *outputs], inputs)

    def draw(table: "pd.DataFrame") -> None:
        if table["latitude"].notna().any():
            plot_track(table, out, scenario, overrides)
        else:
            logging.getLogger(__name__).warning("No row has a position, so there is no map.")

    return draw


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def track(
        scenario: str,
        /,
        *ranges: str,
        out: str,
        near: Place = None,
        method: Literal["chart", "circles"] = "chart",
        smooth: bool = True,
        error: float | None = None,
        bias: float | None = None,
        geojson: GeoJsonFile = None,
        map: MapFile = None,
        overrides: Settings = None,
    ) -> None:
        """Track a ship from its ranges to two or more moored arrays.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with the arrays' moorings.
        ranges
            Tables with time, array, and flat_range or range (m), as from range or match.
        out
            The CSV file to write: a row for each time, with a position and its 95% ellipse.
        near
            Roughly where the ship starts, as LAT,LON. It chooses between the mirror tracks.
        method
            Find where on the chart the flat ranges fit, or take range as the radius of a circle.
        smooth
            Smooth in time, or solve each time alone.
        error
            The ranges' RMS error in percent, in place of their own intervals.
        bias
            An RMS error in percent that all the ranges share, as from a wrong water depth, for the
            ellipses to allow for. By default it follows from ocean.bottom_offset, and is 1.5 if
            that is no distribution, or 0 with --error.
        """
        from seaduct import localize

        draw = mapper(map, scenario, overrides, [out, geojson], [*ranges])
        positions = localize.track(
            scenario,
            ranges,
            out,
            near=None if near is None else position(near),
            method=method,
            smooth=smooth,
            error=error,
            bias=bias,
            geojson=geojson,
            overrides=overrides,
        )
        draw(positions)
