"""`seaduct pick`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from seaduct.app.options import Channels, Pattern, Settings, Start, Zone


def register(app: App) -> None:
    """Add the command."""

    @app.command
    def pick(
        scenario: str,
        /,
        *recordings: Path,
        out: str,
        start: Start = None,
        pattern: Pattern = None,
        zone: Zone = None,
        depths: Path | None = None,
        kind: Literal["auto", "pinger", "clicks"] = "auto",
        threshold: float = 0.0,
        band: Annotated[tuple[float, float], Parameter(negative=())] = (2000.0, 24000.0),
        channels: Channels = None,
        doubtful: Annotated[bool, Parameter(negative=())] = False,
        overrides: Settings = None,
    ) -> None:
        """Pick the delays of a pinger's or a whale's pulses from two hydrophones' audio.

        Parameters
        ----------
        scenario
            A preset's name or a TOML file, with a pair table.
        recordings
            WAV, RF64 or FLAC files, or a folder of them.
        out
            The CSV file to write: a row for each pulse, with its errors, source and status.
        depths
            A log with time, depth_1 and depth_2. By default the folder's table with "depth" in its
            name, or else the scenario's depths.
        kind
            What to listen for: the scenario's signal.pulse, broadband clicks, or both.
        threshold
            Decibels over the usual detection level.
        band
            The lowest and the highest frequency of clicks, in hertz.
        doubtful
            Also write the bottom echoes and the pulses that no train confirmed.
        """
        from seaduct import localize

        localize.pick(
            scenario,
            recordings,
            out,
            start=start,
            pattern=pattern,
            zone=zone,
            depths=depths,
            kind=kind,
            threshold=threshold,
            band=band,
            channels=channels,
            doubtful=doubtful,
            overrides=overrides,
            progress=True,
        )
