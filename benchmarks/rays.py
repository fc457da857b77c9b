"""Time the rays beside in-process BELLHOP, on one core, and compare their answers.

Run: python benchmarks/rays.py   (needs the bellhop extra)
"""

import time
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from scipy.interpolate import PchipInterpolator

from seaduct.acoustics import Bathymetry, Ocean, Seabed, SoundSpeed, green
from seaduct.acoustics.bellhop import bellhop_case
from seaduct.acoustics.rays import eigenrays, pulse_times, travel_times, water_column

SUMMER = SoundSpeed(
    [0, 10, 25, 50, 100, 200, 450, 700, 1000, 1500],
    [1532, 1531, 1524, 1517.5, 1515, 1514, 1513.5, 1516.5, 1521, 1529.3],
)
SHELF = SoundSpeed(
    [0, 10, 20, 30, 40, 50, 60, 80, 100],
    [1513, 1512.5, 1508, 1502, 1499.5, 1499.5, 1501, 1503, 1503.5],
)
SAND = Seabed(1800, 1.97, 0.94)
DEEP, SAVEX = Ocean(SUMMER, 1500, SAND, False), Ocean(SHELF, 100, SAND, False)
RANGES, DEPTHS = np.linspace(25, 5000, 200), np.linspace(10, 200, 20)
TRACK, ARRAY = np.linspace(1000, 9000, 801), np.linspace(24, 80.25, 16)


def best(*works: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least CPU seconds of each, run in turn so that all meet the same conditions."""
    times = np.empty((repeats + 1, len(works)))
    for row in times:
        for k, work in enumerate(works):
            start = time.process_time()
            work()
            row[k] = time.process_time() - start
    return list(times[1:].min(axis=0))


def ratio(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    mine, peer = best(ours, theirs, repeats=10)
    print(f"{name}: {1e3 * mine:.2f} ms, BELLHOP {1e3 * peer:.0f} ms, {peer / mine:.1f}×")


def delay_table() -> None:
    case = bellhop_case(DEEP, 11_200, 511, RANGES, DEPTHS, 2000, 80)
    ratio("200 × 20 delays", partial(travel_times, DEEP, 511, RANGES, DEPTHS), case.run)
    theirs = case.run().arrivals.to_pandas().query("bottom_bounces == 0 and top_bounces < 2")
    first = theirs.groupby(["top_bounces", "range_m", "depth_m"]).travel_time_s.min().to_xarray()
    first = first.reindex(range_m=RANGES, depth_m=DEPTHS, method="nearest", tolerance=0.01)
    apart = abs(first.values - travel_times(DEEP, 511, RANGES, DEPTHS).to_array().values)
    print(f"  BELLHOP differs by {1e6 * np.nanpercentile(apart, 99):.0f} µs at the 99th percentile")
    [seconds] = best(partial(travel_times, DEEP, 511, RANGES, DEPTHS, derivatives=True))
    print(f"  with derivatives: {1e3 * seconds:.2f} ms")
    [seconds] = best(partial(travel_times, DEEP, 511, np.linspace(25, 5000, 2000), DEPTHS))
    print(f"  2,000 × 20: {1e3 * seconds:.2f} ms")
    for points in (500, 5000):
        depth = np.linspace(0, 1500, points)
        cast = SoundSpeed(depth, PchipInterpolator(SUMMER.depth, SUMMER.speed)(depth))
        work = partial(travel_times, Ocean(cast, 1500, SAND), 511, RANGES, DEPTHS)
        print(f"  a curved cast of {points:,} points: {1e3 * best(work, repeats=2)[0]:.0f} ms")


def one_receiver() -> None:
    @numba.njit
    def many(column: np.ndarray, depths: np.ndarray, ranges: np.ndarray) -> float:
        total = 0.0
        for k in range(depths.size):
            total += pulse_times(column, 0.1, depths[k], 60.0, ranges[k])[0][0]
        return total

    rng, count = np.random.default_rng(0), 50_000
    places = rng.uniform(200, 900, count), rng.uniform(300, 3000, count)
    [seconds] = best(partial(many, water_column(DEEP, ([0, 40], [1, 0])), *places))
    print(f"both paths and their derivatives at one receiver: {1e6 * seconds / count:.2f} µs")


def all_arrivals() -> None:
    ours = partial(eigenrays, SAVEX, 500, 5, TRACK, ARRAY, max_angle=35)
    case = bellhop_case(SAVEX, 500, 5, TRACK, ARRAY, 1000, 35)
    ratio("arrivals within ±35° at 16 × 801 receivers", ours, case.run)
    print(f"  {ours()['count'].sum().item():,} rays")
    slope = Ocean(SHELF, Bathymetry([0, 9000], [100, 90]), SAND, False)
    [seconds] = best(partial(eigenrays, slope, 500, 5, TRACK, ARRAY, max_angle=35), repeats=1)
    print(f"  over a slope: {seconds:.2f} s")


def field() -> None:
    band = np.arange(200, 1001, 10)
    [seconds] = best(partial(green, SAVEX, band, 5, 5000, ARRAY, engine="rays"))
    print(f"the ray field at 81 frequencies and 16 elements: {1e3 * seconds:.1f} ms")
    hertz = [200, 1000, 5000, 15_000]
    for low, high in ((200, 1000), (1000, 9000)):
        arguments = SAVEX, hertz, 5, np.linspace(low, high, 21), ARRAY
        rays, exact = green(*arguments, engine="rays").values, green(*arguments).values
        size = partial(np.linalg.norm, axis=2)
        error = 100 * np.median(size(rays - exact) / size(exact), axis=1)
        level = np.median(abs(20 * np.log10(size(rays) / size(exact))), axis=1)
        print(f"  {low}–{high} m at {hertz} Hz: error {error.round(1)} %, {level.round(2)} dB")


if __name__ == "__main__":
    delay_table()
    one_receiver()
    all_arrivals()
    field()
