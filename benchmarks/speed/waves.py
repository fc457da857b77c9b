"""The solvers on oceans that they weren't tuned to, on one core."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.interpolate import PchipInterpolator
from timing import call, row

from seaduct import acoustics
from seaduct.acoustics import Bathymetry, InternalWaves, Layer, Ocean, Seabed, SoundSpeed, green

BAND, ARRAY = np.arange(200, 1001, 10.0), np.linspace(24, 80.25, 16)
TRACK = np.linspace(1000, 9000, 801)
RANGES, DEPTHS = np.linspace(25, 5000, 200), np.linspace(10, 200, 20)
SAND, SILT = Seabed(1800, 1.97, 0.94), Layer(2.5, (1520, 1580), 1.75, 0.13)
THICK = [Layer(23.5, (1572, 1593), 1.76, 0.3), Layer(800, (1881, 3245), 2.06, 0.15)]
SLOPE = Bathymetry([0, 5000], [100, 106])
CHANNEL = SoundSpeed(
    [0, 10, 20, 30, 40, 50, 60, 80, 100],
    [1513, 1512.5, 1508, 1502, 1499.5, 1499.5, 1501, 1503, 1503.5],
)
SUMMER = SoundSpeed(
    [0, 10, 25, 50, 100, 200, 450, 700, 1000, 1500],
    [1532, 1531, 1524, 1517.5, 1515, 1514, 1513.5, 1516.5, 1521, 1529.3],
)
SHELF, DEEP = Ocean(CHANNEL, 100, SAND), Ocean(SUMMER, 1500, SAND, False)


def munk():
    depth = np.linspace(0, 5000, 51)
    axis = (depth - 1300) / 650
    return Ocean(SoundSpeed(depth, 1500 * (1 + 0.00737 * (axis - 1 + np.exp(-axis)))), 5000, SAND)


def noisy_cast(points):
    depth = np.linspace(0, 100, points)
    return SoundSpeed(depth, CHANNEL.at(depth) + np.random.default_rng(0).normal(0, 0.03, points))


def curved_cast(points):
    depth = np.linspace(0, 1500, points)
    profile = SoundSpeed(depth, PchipInterpolator(SUMMER.depth, SUMMER.speed)(depth))
    return replace(DEEP, profile=profile)


def sample(frequency=BAND, distance=5000, depths=ARRAY, **changes):
    return partial(green, replace(SHELF, **changes), frequency, 5, distance, depths)


def delays(ocean=DEEP, solver=acoustics.travel_times, **options):
    return partial(solver, ocean, 511, RANGES, DEPTHS, **options)


def arrivals(ranges):
    slope = replace(SHELF, bottom=SLOPE)
    return partial(acoustics.eigenrays, slope, 500, 5, ranges, ARRAY, max_angle=35)


def fan(rays):
    return partial(acoustics.ray_fan, DEEP, 511, np.linspace(-30, 30, rays), 5000)


def impulse(band):
    return partial(acoustics.impulse_response, SHELF, band, 5, 5000, ARRAY)


def solved(solve):
    return call(solve)


TABLE = {
    "`green`, a sample with": {
        "one frequency": sample(500),
        "64 elements": sample(depths=np.linspace(10, 95, 64)),
    },
    "`green`, a sample at": {"100 m": sample(distance=100), "50 km": sample(distance=50_000)},
    "`green`, a sample in a noisy cast": {
        "500 points": sample(profile=noisy_cast(500)),
        "5,000 points": sample(profile=noisy_cast(5000)),
    },
    "`green`, a sample over soft ground": {
        "mud": sample(seabed=Seabed(1480, 1.5, 0.2)),
        "820 m of sediment": sample(seabed=Seabed(5200, 2.66, 0.1, THICK)),
    },
    "`green`, a sample over a slope": {
        "sand": sample(bottom=SLOPE),
        "silt, at 1.5 km": sample(BAND, 1500, bottom=SLOPE, seabed=Seabed(1600, 1.8, 0.15, [SILT])),
    },
    "`green`, a sample by other engines": {
        "internal waves": sample(internal_waves=InternalWaves(2)),
        "`rays`": partial(sample(), engine="rays"),
    },
    "`green` in Munk's 5,000 m": {
        "1 kHz at 100 km": partial(green, munk(), 1000, 1000, 1e5, ARRAY * 20),
        "50 Hz, 1,000 × 500 receivers": partial(
            green, munk(), 50, 1000, np.linspace(100, 1e5, 1000), np.linspace(10, 5000, 500)
        ),
    },
    "`modes`": {
        "81 frequencies": partial(acoustics.modes, SHELF, BAND),
        "Munk's 3,700 at 1 kHz": partial(acoustics.modes, munk(), 1000),
    },
    "`impulse_response`": {"0.2–1 kHz": impulse((200, 1000)), "2–10 kHz": impulse((2000, 10_000))},
    "`travel_times`, 200 × 20, a curved cast": {
        "500 points": delays(curved_cast(500)),
        "5,000 points": delays(curved_cast(5000)),
    },
    "200 × 20 times and more": {
        "`derivatives=True`": delays(derivatives=True),
        "`echo_separation`": delays(solver=acoustics.echo_separation),
    },
    "`eigenrays` over a slope": {"one range": arrivals(5000), "801 ranges": arrivals(TRACK)},
    "`ray_fan` to 5 km": {"100 rays": fan(100), "1,000 rays": fan(1000)},
}
for work, sizes in TABLE.items():
    row(work, sizes)(solved)
