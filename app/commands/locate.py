"""`seaduct locate`."""

from typing import Literal

from cyclopts import App

from seaduct.app.commands.track import mapper
from seaduct.app.options import Flag, GeoJsonFile, MapFile, Settings, Workers


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def locate(
        scenario: str,
        picks: str,
        /,
        *,
        out: str,
        method: Literal["posterior", "gauss-markov"] = "posterior",
        by: str | None = None,
        track: str | None = None,
        date: str | None = None,
        geojson: GeoJsonFile = None,
        map: MapFile = None,
        estimate_errors: Flag = False,
        overrides: Settings = None,
        workers: Workers = None,
    ) -> None:
        """Find a pulsed source's range, depth and bearing from delays at two hydrophones.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        picks
            A table or a pair dataset with time, tau_1r1, tau_21, tau_2r2 (s), depth_1 and
            depth_2 (m).
        out
            The CSV file to write: a row for each ping or group, with 95% intervals and a status.
        method
            The nonlinear posterior, or the paper's linear scheme for comparison.
        by
            A column, such as station, whose pings share a source and give one fix together.
        track
            The boat's GPS log: NMEA, GPX or CSV. It puts the fixes on the map, gives the
            probability of each side, and follows each source through its pings.
        date
            The track's first day, as YYYY-MM-DD, if its log has no dates.
        estimate_errors
            Take the delays' errors from their scatter about the trend, not from the scenario.
        """
        from seaduct import localize
        from seaduct.acoustics import InputError

        if map is not None and track is None:
            raise InputError("a map needs positions, so give the boat's --track too")
        draw = mapper(map, scenario, overrides, [out, geojson], [picks, track])
        fixes = localize.locate(
            scenario,
            picks,
            out,
            method=method,
            by=by,
            track=track,
            date=date,
            geojson=geojson,
            estimate_errors=estimate_errors,
            overrides=overrides,
            workers=workers,
            progress=True,
        )
        draw(fixes)
