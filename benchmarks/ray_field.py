"""The ray field's median error against the wave solvers, in 100 m of water over sand.

Run: python benchmarks/ray_field.py
"""

from functools import partial

import numpy as np

from seaduct.acoustics import Ocean, Seabed, SoundSpeed, green

DEPTH = [0, 10, 20, 30, 40, 50, 60, 80, 100]
SPEED = [1513, 1512.5, 1508, 1502, 1499.5, 1499.5, 1501, 1503, 1503.5]
OCEAN = Ocean(SoundSpeed(DEPTH, SPEED), 100, Seabed(1800, 1.97, 0.94), absorption=False)
HERTZ = [200, 1000, 5000, 15_000]

if __name__ == "__main__":
    size = partial(np.linalg.norm, axis=2)
    for low, high in ((200, 1000), (1000, 9000)):
        case = OCEAN, HERTZ, 5, np.linspace(low, high, 21), np.linspace(24, 80.25, 16)
        rays, exact = green(*case, engine="rays").values, green(*case).values
        error = 100 * np.median(size(rays - exact) / size(exact), axis=1)
        print(f"{low}–{high} m at {HERTZ} Hz: {error.round(1)} %")
