"""Time one 81-frequency sample over a chart beside PyRAM at equal accuracy, on one core.

Run: uv run --with pyram python benchmarks/ram.py [SCENARIO]

PyRAM on a very fine grid is the truth. PyRAM is then timed on the first of a ladder of grids that
agrees with that truth as well as Seaduct does, or on the last.
 Accuracy is the mean Bartlett correlation.
"""

import sys
import time

import numpy as np
from pyram.PyRAM import PyRAM

from seaduct.acoustics import green_values
from seaduct.scenarios import load

SAMPLES, PATHS = 200, 2
CHECKED = slice(None, None, 20)  # the frequencies at which accuracy is measured
# Steps in range and in depth, in wavelengths, and the number of Padé terms.
TRUTH = 0.6, 0.01, 3
GRIDS = [
    (8, 0.1, 4),
    (4, 0.07, 4),
    (4, 0.05, 4),
    (2, 0.05, 3),
    (2, 0.035, 3),
    (1.5, 0.025, 3),
    (1, 0.018, 3),
]


def ram(draw, frequencies, depths, grid):
    ocean, reach, seabed = draw.ocean, draw.values["source.range"], draw.ocean.seabed
    deepest, rows = ocean.bottom.depth.max() + 1, []
    water = np.append(ocean.profile.depth[ocean.profile.depth < deepest], deepest)
    for frequency in frequencies:
        wavelength = 1500 / frequency
        result = PyRAM(
            frequency, draw.values["source.depth"], depths[0], water, np.zeros(1),
            ocean.profile.at(water)[:, None], np.array([0, 5, 15]) * wavelength, np.zeros(1),
            np.full((3, 1), seabed.speed), np.full((3, 1), seabed.density),
            np.array([[seabed.attenuation], [seabed.attenuation], [10.0]]),
            np.column_stack([ocean.bottom.range, ocean.bottom.depth]),
            rmax=reach + 1e-6, dr=reach / (steps := round(reach / (grid[0] * wavelength))),
            dz=grid[1] * wavelength, np=grid[2], ndr=steps, lyrw=1,
        ).run()  # fmt: skip
        rows.append(np.interp(depths, result["Depths"], result["CP Grid"][:, -1]).conj())
    return np.array(rows)


def correlation(a, b):
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return np.mean((np.abs(np.sum(a * b.conj(), axis=-1)) / norms) ** 2)


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main(name="savex"):
    scenario = load(name, ["ocean.absorption=false"])
    frequency, depths = np.array(scenario.signal.frequencies), np.array(scenario.array.depths)
    draws = list(scenario.draws(SAMPLES, 0))

    def ours(draw):
        source, reach = draw.values["source.depth"], draw.values["source.range"]
        return green_values(draw.ocean, frequency, source, reach, depths)[0][:, 0]

    ours(draws[0])
    print(
        f"mean of {SAMPLES} samples: {timed(lambda: [*map(ours, draws)])[1] / SAMPLES * 1e3:.1f} ms"
    )

    def checked(grid):
        return np.array([ram(draw, frequency[CHECKED], depths, grid) for draw in draws[:PATHS]])

    truth = checked(TRUTH)
    fields, mine = timed(lambda: np.array([ours(draw) for draw in draws[:PATHS]]))
    reached = correlation(fields[:, CHECKED], truth)
    print(f"Seaduct: {reached:.4f}")
    for grid in GRIDS:
        print(f"PyRAM on {grid}: {(theirs := correlation(checked(grid), truth)):.4f}")
        if theirs >= reached:
            break
    _, peer = timed(lambda: [ram(draw, frequency, depths, grid) for draw in draws[:PATHS]])
    print(
        f"{PATHS} paths: {mine / PATHS * 1e3:.1f} ms at correlation {reached:.4f}; PyRAM "
        f"{peer / PATHS:.1f} s at {theirs:.4f}, with the grid {grid}; {peer / mine:.0f}×"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
