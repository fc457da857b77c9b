"""A made-up chart, for a site that has none: broad relief with sand waves on it."""

import math
from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from seaduct.acoustics import UnsupportedError
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.acoustics.request import MAX_RANGE
from seaduct.scenarios.fields import Known, Table
from seaduct.scenarios.readers import Chart
from seaduct.scenarios.streams import generator

MAX_CELLS = 25_000_000
_WAVES = 24  # plane waves in each of the two scales
_CELLS_IN_A_WAVE = 10
_METRES_IN_A_DEGREE = 111_200


class SyntheticChart(Table):
    """`ocean.bottom` as a table. Heights are RMS and lengths are typical wavelengths, in m."""

    depth: Annotated[float, Known(0.1, MAX_DEPTH, "m")]
    relief: Annotated[float, Known(0, MAX_DEPTH, "m")] = 0.0
    relief_length: Annotated[float, Known(10, MAX_RANGE, "m")] = 10_000.0
    sand_waves: Annotated[float, Known(0, 100, "m")] = 0.0
    sand_wave_length: Annotated[float, Known(10, MAX_RANGE, "m")] = 500.0
    seed: Annotated[int, Field(ge=0, strict=True)] = 0

    def chart(self, around: Iterable[tuple[float, float]], radius: float) -> Chart:
        """The chart within `radius` (m) of each (latitude, longitude).

        It is a sum of plane waves about the first place, so a wider chart only adds cells.
        """
        places = np.array(list(around))
        apart = (places - places[0] + 180) % 360 - 180
        scale = _METRES_IN_A_DEGREE * np.array([1, math.cos(math.radians(places[0, 0]))])
        shortest = min(self.relief_length, self.sand_wave_length if self.sand_waves else math.inf)
        cell = shortest / _CELLS_IN_A_WAVE
        # Meridians close in toward the pole, so the same distance spans more longitude there.
        poleward = min(abs(places[:, 0]).max() + radius / _METRES_IN_A_DEGREE, 89.5)
        reach = 1.01 * radius * scale / _METRES_IN_A_DEGREE / [1, math.cos(math.radians(poleward))]
        first = np.floor(((apart * scale).min(0) - reach) / cell)
        last = np.ceil(((apart * scale).max(0) + reach) / cell)
        if (cells := (last - first + 1).prod()) > MAX_CELLS:
            raise UnsupportedError(
                f"the chart would need {cells:.3g} cells of {cell:g} m to cover source.range "
                f"around the moorings, and the limit is {MAX_CELLS:,}"
            )
        north, east = (cell * np.arange(a, b + 1) for a, b in zip(first, last, strict=True))

        rng = generator(self.seed, "chart")
        toward = 2 * np.pi * rng.random(2 * _WAVES)
        toward[_WAVES:] = toward[0] + 0.3 * rng.standard_normal(_WAVES)  # crests run side by side
        length = np.repeat([self.relief_length, self.sand_wave_length], _WAVES)
        wavenumber = 2 * np.pi / length * 2 ** rng.uniform(-0.7, 0.7, 2 * _WAVES)
        height = np.repeat([self.relief, self.sand_waves], _WAVES) * math.sqrt(2 / _WAVES)
        phase = 2 * np.pi * rng.random(2 * _WAVES)
        rows = height * np.exp(1j * (np.outer(north, wavenumber * np.cos(toward)) + phase))
        columns = np.exp(1j * np.outer(wavenumber * np.sin(toward), east))
        depth = (self.depth + (rows @ columns).real).round(2)
        return Chart(places[0, 0] + north / scale[0], places[0, 1] + east / scale[1], depth)
