"""The ocean as data, and the solvers that send sound through it."""

from seaduct.acoustics.errors import InputError, UnsupportedError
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

__all__ = [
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
]
