"""`seaduct ingest`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from seaduct.app.options import Flag, Pattern, Progress, Settings, Start, Workers, Zone

_Logs = Annotated[list[Path] | None, Parameter(negative=(), json_list=False)]


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def ingest(
        scenario: str,
        /,
        *recordings: Path,
        out: str,
        array: str | None = None,
        start: Start = None,
        pattern: Pattern = None,
        zone: Zone = None,
        track: _Logs = None,
        ais: _Logs = None,
        date: str | None = None,
        mmsi: int | None = None,
        max_gap: float | None = None,
        keep_traffic: Flag = False,
        window: float = 1.0,
        step: float = 10.0,
        taper: Literal["rectangular", "hann"] = "rectangular",
        channels: str | None = None,
        overrides: Settings = None,
        workers: Workers = None,
        progress: Progress = True,
    ) -> None:
        """Turn a vertical array's recordings into a dataset, labelled from a ship's track.

        Run the same command again to resume one that was interrupted.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with the array and the frequencies.
        recordings
            WAV, RF64 or FLAC files; folders of them, whose GPS and AIS logs are used too; or
            covariance files.
        out
            The Zarr store to write: a path or an fsspec URL.
        array
            The mooring that the sound is from; by default the one in each file's name.
        track
            The ship's track, as NMEA, GPX or CSV. May be repeated.
        ais
            Raw or CSV AIS. Times when another ship is nearer are left out. May be repeated.
        date
            The UTC date of the first fix, for an NMEA log that has no dates, or is 1,024 weeks out.
        mmsi
            The tracked ship, where the track is an AIS file or its own reports aren't recognised.
        max_gap
            The longest gap in the track to bridge, in seconds; by default 60, or three of its
            usual intervals up to 600.
        keep_traffic
            Keep the times when another ship is nearer.
        window
            The length of a window, in seconds.
        step
            Seconds from one sample to the next.
        taper
            The shape of a window.
        channels
            The channels from the shallowest element down, counting from 1: reversed, or as in
            1-8,16-9. By default they are in order.
        """
        from seaduct.generate import ingest_job, run

        job = ingest_job(
            scenario,
            recordings,
            array=array,
            start=start,
            pattern=pattern,
            zone=zone,
            track=track,
            ais=ais,
            date=date,
            mmsi=mmsi,
            max_gap=max_gap,
            keep_traffic=keep_traffic,
            window=window,
            step=step,
            taper=taper,
            channels=channels,
            overrides=overrides,
        )
        run(job, out, workers, progress=progress)
