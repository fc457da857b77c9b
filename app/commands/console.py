"""`seaduct console`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from seaduct.app.options import Place, Repeated, Settings, position


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def console(
        scenario: str,
        /,
        *,
        replay: Path | None = None,
        speed: float = 1.0,
        device: str | None = None,
        rate: int | None = None,
        audio: Path | None = None,
        channels: tuple[int, int] = (1, 2),
        nmea: Repeated = None,
        front_depth: str | None = None,
        rear_depth: str | None = None,
        out: Path | None = None,
        start: str | None = None,
        zone: str | None = None,
        chart: Path | None = None,
        model: Path | None = None,
        near: Place = None,
        host: str = "127.0.0.1",
        port: int = 8750,
        token: Annotated[str | None, Parameter(env_var="SEADUCT_TOKEN")] = None,
        overrides: Settings = None,
    ) -> None:
        """Track on a map in a web page, live at sea or from a log.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file.
        replay
            A log, or any folder with audio, a track and a depth log, in place of live input.
        speed
            How many times faster than life a replay starts.
        device
            The sound device to record: its number, part of its name, or "default".
        rate
            The device's samples a second; by default its own.
        audio
            In place of a device: a WAV file that another program is writing, or a folder of them.
        channels
            The front and the rear hydrophone's, counted from 1.
        nmea
            A port with GPS, AIS or XDR depths: udp://HOST:PORT, tcp://HOST:PORT or DEVICE@BAUD.
            May be repeated.
        front_depth
            A port on which every depth (DPT, DBT, DBS or XDR) is the front hydrophone's.
        rear_depth
            The same for the rear hydrophone.
        out
            The log folder to record to, or to carry on. By default log-DATE.
        start
            The time of the first sample, for audio files that don't say.
        zone
            The zone of the times in those files' names, such as +02:00. By default UTC.
        chart
            A NetCDF or ESRI grid whose contours go on the map.
        model
            For moored arrays: a model from train. Without one they are ranged by match, slowly.
        near
            For moored arrays: roughly where the ship starts, as LAT,LON.
        host
            The address to listen on. Any but loopback needs the token.
        port
            The page's port; 0 takes a free one.
        token
            What a browser must give. By default a random one off loopback, and none on it.
        """
        from seaduct.app.console import console

        console(
            scenario,
            replay,
            speed=speed,
            device=device,
            rate=rate,
            audio=audio,
            channels=channels,
            nmea=nmea or (),
            front_depth=front_depth,
            rear_depth=rear_depth,
            out=out,
            start=start,
            zone=zone,
            chart=chart,
            model=model,
            near=None if near is None else position(near),
            host=host,
            port=port,
            token=token,
            overrides=overrides,
        )
