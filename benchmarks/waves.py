"""Time the wave solvers on oceans that they weren't tuned to, on one core.

Run: python benchmarks/waves.py
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from seaduct.acoustics import (
    Bathymetry,
    InternalWaves,
    Layer,
    Ocean,
    Seabed,
    SoundSpeed,
    green,
    impulse_response,
    modes,
)

BAND, ARRAY = np.arange(200, 1001, 10.0), np.linspace(24, 80.25, 16)
SAND = Seabed(1800, 1.97, 0.94)
SHELF = Ocean(SoundSpeed([0, 10, 30, 50, 110], [1513, 1512.5, 1502, 1499.5, 1503.7]), 100, SAND)

z = np.linspace(0, 5000, 51)
axis = (z - 1300) / 650
MUNK = Ocean(SoundSpeed(z, 1500 * (1 + 0.00737 * (axis - 1 + np.exp(-axis)))), 5000, SAND)
z = np.linspace(0, 100, 5000)
CAST = SoundSpeed(z, SHELF.profile.at(z) + np.random.default_rng(0).normal(0, 0.03, z.size))
THICK = [Layer(23.5, (1572, 1593), 1.76, 0.3), Layer(800, (1881, 3245), 2.06, 0.15)]
SLOPE = Bathymetry([0, 5000], [100, 106])
SILT = Seabed(1600, 1.8, 0.15, [Layer(2.5, (1520, 1580), 1.75, 0.13)])


def sample(distance=5000, **changes):
    return partial(green, replace(SHELF, **changes), BAND, 5, distance, ARRAY)


CASES = {
    "one frequency, 16 elements, 5 km": partial(green, SHELF, 500, 5, 5000, ARRAY),
    "81 frequencies at 100 m": sample(100),
    "81 frequencies, a noisy cast of 5,000 points": sample(profile=CAST),
    "81 frequencies, mud": sample(seabed=Seabed(1480, 1.5, 0.2)),
    "81 frequencies, 820 m of sediment": sample(seabed=Seabed(5200, 2.66, 0.1, THICK)),
    "81 frequencies, a slope": sample(bottom=SLOPE),
    "81 frequencies, a slope over silt, 1.5 km": sample(1500, bottom=SLOPE, seabed=SILT),
    "81 frequencies, internal waves": sample(internal_waves=InternalWaves(2)),
    "Munk, 1 kHz, 100 km, 16 elements": partial(green, MUNK, 1000, 1000, 1e5, ARRAY * 20),
    "Munk, 50 Hz, 1,000 ranges by 500 depths": partial(
        green, MUNK, 50, 1000, np.linspace(100, 1e5, 1000), np.linspace(10, 5000, 500)
    ),
    "the 3,700 modes of Munk at 1 kHz": partial(modes, MUNK, 1000),
    "the modes of 81 frequencies": partial(modes, SHELF, BAND),
    "an impulse response, 200–1,000 Hz": partial(
        impulse_response, SHELF, (200, 1000), 5, 5000, ARRAY
    ),
}

if __name__ == "__main__":
    for name, work in CASES.items():
        seconds = []
        for _ in range(3):
            start = time.process_time()
            result = work()
            seconds.append(time.process_time() - start)
        print(f"{name}: {1e3 * min(seconds):,.1f} ms {result.attrs.get('engine', '')}", flush=True)
