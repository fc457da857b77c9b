"""The ocean as data, and the solvers that send sound through it."""

from seaduct.acoustics.errors import InputError, UnsupportedError
from seaduct.acoustics.field import ENGINES, green, green_values
from seaduct.acoustics.impulse import impulse_response
from seaduct.acoustics.normal_modes import modes
from seaduct.acoustics.ocean import (
    Absorption,
    Bathymetry,
    InternalWaves,
    Layer,
    Ocean,
    Seabed,
    Section,
    SoundSpeed,
)
from seaduct.acoustics.rays import (
    echo_separation,
    eigenrays,
    ray_fan,
    reflection_coefficient,
    travel_times,
)

__all__ = [
    "ENGINES",
    "Absorption",
    "Bathymetry",
    "InputError",
    "InternalWaves",
    "Layer",
    "Ocean",
    "Seabed",
    "Section",
    "SoundSpeed",
    "UnsupportedError",
    "echo_separation",
    "eigenrays",
    "green",
    "green_values",
    "impulse_response",
    "modes",
    "ray_fan",
    "reflection_coefficient",
    "travel_times",
]
