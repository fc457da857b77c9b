"""Impulse responses, by Fourier synthesis of the Green's function."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import Floats, number, vector
from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.field import green_values
from seaduct.acoustics.ocean import Ocean
from seaduct.acoustics.request import FREQUENCIES, MAX_VALUES

if TYPE_CHECKING:
    import xarray as xr

MAX_FREQUENCIES = 200_000

_TAPER = 0.1  # of the band, at each edge
_LEAD = 6  # periods of the taper's width by which the response starts early, to hold its ringing
_WRAPPED = 1e-5  # the share of the energy that may lie in the last quarter
_FASTEST_ROCK = 9000.0  # a half-space faster than this stands for a rigid or a vacuum base


def _window(frequency: Floats, low: float, high: float) -> Floats:
    inside = np.minimum(frequency - low, high - frequency) / (_TAPER * (high - low))
    return np.asarray(np.sin(np.pi / 2 * inside.clip(0, 1)) ** 2)


def impulse_response(
    ocean: Ocean,
    band: tuple[float, float],
    source_depth: float,
    range: ArrayLike,
    depth: ArrayLike,
    sample_rate: float | None = None,
    duration: float | None = None,
    engine: str = "auto",
) -> "xr.DataArray":
    """The response to one unit sample at 1 m from the source, within a band.

    Convolve it with a source's signal at `sample_rate` to get what is received.

    Args:
        ocean: The ocean.
        band: The lowest and highest frequency in hertz. A tenth at each edge is tapered.
        source_depth: In metres.
        range: One or more, in metres.
        depth: One or more, in metres.
        sample_rate: In hertz; by default four times the top of the band.
        duration: In seconds; later arrivals wrap around. By default, as long as the echoes last.
        engine: As in `green`.

    Returns:
        Pressure over (range, depth, delay). The time since the source fired is `start + delay`,
        where the coordinate `start` depends on range.
    """
    import xarray as xr

    edges = vector("band", band, *FREQUENCIES, "Hz")
    if edges.size != 2 or edges[0] >= edges[1]:
        raise InputError("band must be a low and a higher frequency")
    low, high = edges
    rate = number("sample_rate", 4 * high if sample_rate is None else sample_rate, 2 * high)
    ranges, depth = vector("range", range), vector("depth", depth)
    water = ocean.profile_at(0).speed
    speeds = [ocean.seabed.speed, *(max(layer.speed) for layer in ocean.seabed.layers)]
    fastest = max([1.01 * water.max(), *(speed for speed in speeds if speed < _FASTEST_ROCK)])
    lead = _LEAD / (_TAPER * (high - low))
    start = np.floor((ranges / fastest - lead) * rate) / rate
    if duration is None:
        least = 1.5 * (ranges / water.min() + lead - start).max()
        samples = 2 ** int(np.ceil(np.log2(least * rate)))
    else:
        samples = round(number("duration", duration, 2 * lead, unit="s") * rate)

    known = None
    while True:
        frequency = np.linspace(0, samples // 2 * rate / samples, samples // 2 + 1)
        window = _window(frequency, low, high)
        wanted = window > 0
        if wanted.sum() > MAX_FREQUENCIES or samples * ranges.size * depth.size > MAX_VALUES:
            raise UnsupportedError(
                f"a response of {samples / rate:g} s is past the limits of {MAX_FREQUENCIES:,} "
                f"frequencies and {MAX_VALUES:,} values; narrow the band or give a duration"
            )
        spectrum = np.zeros((frequency.size, ranges.size, depth.size), complex)
        if known is not None:
            spectrum[::2], wanted[::2] = known, False
        field, used = green_values(
            ocean, frequency[wanted], source_depth, ranges, depth, engine=engine
        )
        advance = np.exp(2j * np.pi * np.outer(frequency[wanted], start))
        spectrum[wanted] = field * (window[wanted, None] * advance)[..., None]
        response = np.fft.irfft(spectrum, samples, axis=0)
        late, whole = (
            np.sum(part**2, axis=(0, 2)) for part in (response[-samples // 4 :], response)
        )
        if duration is not None or np.all(late <= _WRAPPED * whole):
            break
        known, samples = spectrum, 2 * samples
    return xr.DataArray(
        np.moveaxis(response, 0, -1),
        {
            "range": ("range", ranges, {"units": "m"}),
            "depth": ("depth", depth, {"units": "m"}),
            "delay": ("delay", np.arange(samples) / rate, {"units": "s"}),
            "start": ("range", start, {"units": "s"}),
        },
        ("range", "depth", "delay"),
        name="impulse_response",
        attrs={"engine": used, "sample_rate": rate},
    )
