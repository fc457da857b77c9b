"""Compare `green` with PyRAM on random oceans that change with range.

Run: uv run --with pyram python benchmarks/paths.py [COUNT] [FIRST SEED]

Where the two correlate under 0.99 or differ by 0.3 dB, PyRAM is run again on a finer grid.
"""

import sys
from collections import Counter

import numpy as np
from speed.pyram_peer import correlation, ram

from seaduct.acoustics import Bathymetry, Ocean, Seabed, Section, SoundSpeed, green

GRIDS = (1, 0.02, 6), (0.25, 0.005, 8)


def case(seed):
    rng = np.random.default_rng(seed)
    bottom = 10 ** rng.uniform(1.4, 2.8)
    reach = bottom * 10 ** rng.uniform(1, 1.8)
    corners = np.linspace(0, 1.01 * reach, rng.integers(2, 13))
    rises = rng.standard_normal(corners.size) * corners[1] * 10 ** rng.uniform(-3, -0.8)
    relief = bottom * np.exp(np.clip((rises.cumsum() - rises[0]) / bottom, -0.6, 0.6))
    depth = np.sort([0, *rng.uniform(0, bottom, rng.integers(0, 6)), 2 * bottom])
    speed = rng.uniform(1470, 1530) + rng.uniform(0, 8) * rng.standard_normal(depth.size).cumsum()
    profile = SoundSpeed(depth, speed)
    if rng.random() < 0.4:
        changes = 10 ** rng.uniform(-0.5, 0.8) * rng.standard_normal((3, depth.size))
        sides = [SoundSpeed(depth, speed + change) for change in changes]
        profile = Section([0, rng.uniform(0.2, 0.8) * reach, reach], sides)
    seabed = Seabed(*rng.uniform([1560, 1.4, 0.1], [2000, 2.1, 1.2]))
    ocean = Ocean(profile, Bathymetry(corners, relief), seabed, absorption=False)
    frequency = 1500 / bottom * 10 ** rng.uniform(0.6, 1.5)
    depths = np.linspace(0.05, 0.95, 16) * ocean.bottom_at(reach)
    return ocean, [frequency], rng.uniform(0.05, 0.95) * bottom, reach, depths


def main(count=400, first=0):
    rows, engines = [], Counter()
    for seed in range(first, first + count):
        ours = green(*case(seed))
        engines[ours.engine] += 1
        for grid in GRIDS:
            theirs = ram(*case(seed), grid)
            match = correlation(ours.values[:, 0], theirs)
            level = abs(20 * np.log10(np.linalg.norm(ours) / np.linalg.norm(theirs)))
            if match > 0.99 and level < 0.3:
                break
        else:
            print(f"seed {seed}: {match:.4f} and {level:.2f} dB by {ours.engine}", flush=True)
        rows.append((match, level))
    match, level = np.transpose(rows)
    print(dict(engines))
    print(f"correlation: median {np.median(match):.4f}, least {match.min():.4f}")
    print(f"level: median {np.median(level):.2f} dB, worst {level.max():.2f} dB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
