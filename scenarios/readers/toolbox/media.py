"""A Toolbox environment's media as water over a seabed."""

import math
from itertools import takewhile

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import (
    MAX_DEPTH,
    WATER_SPEEDS,
    Absorption,
    Layer,
    Ocean,
    Seabed,
    SoundSpeed,
)
from seaduct.acoustics.seawater import DB_PER_NEPER, francois_garrison
from seaduct.scenarios.readers.toolbox.curves import NAMES, straighten
from seaduct.scenarios.readers.toolbox.environment import (
    DENSITY,
    DEPTH,
    LOSS,
    SPEED,
    Environment,
    refusal,
)

WATER_ERROR, SEABED_ERROR = 0.002, 0.05
"""How closely (m/s) straight lines follow a curved profile."""


def _per_wavelength(environment: Environment, rows: Floats) -> Floats:
    """The loss of each row in dB per wavelength, at the file's frequency."""
    loss, wavelength = rows[..., LOSS], rows[..., SPEED] / environment.frequency
    if environment.unit == "Q":
        return np.divide(math.pi * DB_PER_NEPER, loss, out=np.zeros_like(loss), where=loss != 0)
    scales: dict[str, Floats | float] = {
        "W": 1.0,
        "F": rows[..., SPEED] / 1000,
        "N": DB_PER_NEPER * wavelength,
        "M": wavelength,
        "m": wavelength,
        "L": 2 * math.pi * DB_PER_NEPER,
    }
    return np.asarray(loss * scales[environment.unit])


def _absorption(environment: Environment, rows: Floats, notes: set[str]) -> Absorption | float:
    losses, volume = _per_wavelength(environment, rows), environment.volume
    if environment.thorp:
        notes.add("Thorp's absorption became Francois–Garrison's at 4 °C, salinity 35 and pH 8")
    if not losses.any():
        return volume or 0.0
    if np.ptp(losses) > 0.1 * losses.max():
        raise refusal("the water", "an attenuation that changes with depth")
    loss = float(losses.mean())
    if volume:
        water = rows[-1, DEPTH] / 2, volume.temperature, volume.salinity, volume.ph
        per_km = francois_garrison(environment.frequency, *water)
        loss += float(per_km / 1000 * rows[:, SPEED].mean() / environment.frequency)
        notes.add(f"the water's two losses were added at {environment.frequency:g} Hz")
    return loss


def _layers(environment: Environment, rows: Floats, notes: set[str]) -> list[Layer]:
    letter = environment.interpolation
    depth, speed = straighten(rows[:, DEPTH], rows[:, SPEED], letter, SEABED_ERROR)
    loss = _per_wavelength(environment, rows)
    if depth.size > len(rows):
        loss = np.interp(depth, rows[:, DEPTH], loss)
        notes.add(f"the seabed, {NAMES[letter]}, was resampled to within {SEABED_ERROR} m/s")
    if np.ptp(rows[:, DENSITY]):
        notes.add("a medium whose density varies has that of its top, as in KRAKEN")
    return [
        Layer(
            depth[at + 1] - depth[at], [*speed[at : at + 2]], rows[0, DENSITY], [*loss[at : at + 2]]
        )
        for at in range(depth.size - 1)
    ]


def _halfspace(environment: Environment, row: Floats, layers: list[Layer]) -> Seabed:
    """The seabed whose base has the properties in `row`, less last layers that are the same."""
    speed, density, loss = row[SPEED], row[DENSITY], float(_per_wavelength(environment, row))
    while layers and layers[-1] == Layer(layers[-1].thickness, speed, density, loss):
        layers = layers[:-1]
    return Seabed(speed, density, loss, layers)


def level_ocean(environment: Environment, notes: set[str]) -> Ocean:
    """The environment as an ocean with a level bottom. `notes` gains what had to be changed.

    The water is the first medium, and those after it that have its density and its loss.
    """
    first, letter = environment.media[0], environment.interpolation

    def is_water(rows: Floats) -> bool:
        alike = (rows[0, [DENSITY, LOSS]] == first[-1, [DENSITY, LOSS]]).all()
        low, high = WATER_SPEEDS
        return bool(alike and low <= rows[:, SPEED].min() and rows[:, SPEED].max() <= high)

    water = [first, *takewhile(is_water, environment.media[1:])]
    rows = np.vstack(water)
    points = np.hstack([straighten(m[:, DEPTH], m[:, SPEED], letter, WATER_ERROR) for m in water])
    if points.shape[1] > len(rows):
        notes.add(f"the profile, {NAMES[letter]}, was resampled to within {WATER_ERROR} m/s")
    points[0] = np.maximum.accumulate(points[0])
    points = points[:, np.append(True, np.diff(points).any(axis=0))]
    if environment.has_bathymetry and points[0, -1] > MAX_DEPTH:  # only a box for the rays
        last = [MAX_DEPTH, np.interp(MAX_DEPTH, points[0], points[1])]
        points = np.column_stack([points[:, points[0] < MAX_DEPTH], last])

    below = environment.media[len(water) :]
    layers = [layer for medium in below for layer in _layers(environment, medium, notes)]
    if environment.bottom == "A":
        seabed = _halfspace(environment, environment.halfspace, layers)
    else:
        seabed = (Seabed.rigid if environment.bottom == "R" else Seabed.vacuum)(layers)

    lossy = np.vstack([*environment.media, environment.halfspace])[:, LOSS].any()
    if lossy and environment.unit in "NMm":
        if np.ptp(np.append(environment.frequencies, environment.frequency)):
            raise refusal("the broadband run", "a loss that doesn't grow in step with frequency")
        notes.add(f"losses per metre became dB per wavelength at {environment.frequency:g} Hz")
    return Ocean(
        SoundSpeed(points[0], points[1]),
        points[0, -1],
        seabed,
        _absorption(environment, rows, notes),
        water_density=first[0, DENSITY],
    )
