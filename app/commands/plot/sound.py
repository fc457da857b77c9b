"""`seaduct plot spectrogram` and `seaduct plot spd`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from seaduct.app.options import FigureFile, Pattern, Start, Zone

_FIGURES = {
    "spectrogram": "A recording's level against time and frequency.",
    "spd": "A recording's spectral probability density, with its median and mean levels.",
}


def _add(app: App, name: str, about: str) -> None:
    @app.command(name=name, help=about)
    def figure(
        *recordings: Annotated[Path, Parameter(help="WAV, RF64 or FLAC files, or their folder.")],
        out: FigureFile,
        array: Annotated[
            str | None, Parameter(help="The recorder, in a log of several; else the first.")
        ] = None,
        channel: Annotated[int, Parameter(help="Counting from 1.")] = 1,
        band: Annotated[
            tuple[float, float] | None,
            Parameter(negative=(), help="The lowest and the highest frequency, in hertz."),
        ] = None,
        resolution: Annotated[float | None, Parameter(help="Hertz between frequencies.")] = None,
        full_scale: Annotated[
            float | None, Parameter(help="The level of a sample of 1, in dB re 1 µPa.")
        ] = None,
        start: Start = None,
        pattern: Pattern = None,
        zone: Zone = None,
    ) -> None:
        from seaduct.app.figures import sound
        from seaduct.generate.audio import Recording
        from seaduct.generate.ingestion.inputs import one_recorder

        draw = sound.plot_spd if name == "spd" else sound.plot_spectrogram
        recording = Recording(one_recorder(recordings, array), start, pattern, zone)
        draw(recording, out, channel, band, resolution, full_scale)


def register(app: App) -> None:
    """Add the figures of a recording."""
    for name, about in _FIGURES.items():
        _add(app, name, about)
