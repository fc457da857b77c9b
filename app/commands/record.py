"""`seaduct record`."""

from pathlib import Path

from cyclopts import App

from seaduct.app.options import Place, Settings, position


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def record(
        scenario: str,
        /,
        *,
        out: Path,
        duration: float | None = None,
        seed: int = 0,
        whales: int = 0,
        traffic: int | None = None,
        track: Path | None = None,
        near: Place = None,
        start: str | None = None,
        rate: int | None = None,
        overrides: Settings = None,
    ) -> None:
        """Simulate a cruise as the instruments would save it, with its truth.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with moored arrays or a towed pair.
        out
            A new folder for the audio, the GPS, AIS and depth logs, and truth.csv.
        duration
            In seconds: 300, or all of --track.
        seed
            Another seed gives another cruise.
        whales
            For a pair: how many sperm whales click, in place of the pinger.
        traffic
            For arrays: how many other ships pass. One by default.
        track
            For arrays: the ship's planned track, as NMEA, GPX or CSV.
        near
            For a pair: where the boat starts, as LAT,LON. Off Crete by default.
        start
            The time of the first sample, in UTC unless it names a zone.
        rate
            Samples a second: 100,000 for a pair, and for arrays enough for their band.
        """
        from seaduct import generate

        generate.record(
            scenario,
            out,
            duration,
            seed,
            whales=whales,
            traffic=traffic,
            track=track,
            near=None if near is None else position(near),
            start=start,
            rate=rate,
            overrides=overrides,
            progress=True,
        )
