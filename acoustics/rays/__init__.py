"""Rays: travel times, eigenrays, fans and the high-frequency field."""

from seaduct.acoustics.rays.column import water_column
from seaduct.acoustics.rays.earliest import pulse_times
from seaduct.acoustics.rays.times import travel_times

__all__ = ["pulse_times", "travel_times", "water_column"]
