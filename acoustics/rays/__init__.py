"""Rays: travel times, eigenrays, fans and the high-frequency field."""

from seaduct.acoustics.rays.arrivals import eigenrays
from seaduct.acoustics.rays.column import water_column
from seaduct.acoustics.rays.earliest import pulse_times
from seaduct.acoustics.rays.fan import ray_fan
from seaduct.acoustics.rays.field import ray_field
from seaduct.acoustics.rays.reflection import reflection_coefficient
from seaduct.acoustics.rays.times import echo_separation, travel_times

__all__ = [
    "echo_separation",
    "eigenrays",
    "pulse_times",
    "ray_fan",
    "ray_field",
    "reflection_coefficient",
    "travel_times",
    "water_column",
]
