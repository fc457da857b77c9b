"""Time the readers on made-up files of the usual size, and of ten times that.

Run: python benchmarks/files.py
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from seaduct.scenarios.readers import read_cast, read_chart, read_table, write_table


def best(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def picks(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(0, 1, rows).round(7) for name in "abcde"}
    columns["time"] = np.datetime64("2015-06-06") + np.arange(rows).astype("timedelta64[s]")

    def ours() -> object:
        table = read_table(path)
        return table.times("time"), [table.numbers(name) for name in "abcde"]

    writing = best(lambda: write_table(path, columns))
    theirs = best(lambda: pd.DataFrame(columns).to_csv(path.with_suffix(".pandas")), 1)
    print(f"write {rows:,} picks: {writing:.2f} s (pandas {theirs:.2f} s)")
    theirs = best(lambda: pd.read_csv(path, parse_dates=["time"]))
    print(f"read {rows:,} picks: {best(ours):.2f} s (pandas {theirs:.2f} s)")


def cast(path: Path, rows: int) -> None:
    depth = np.linspace(0, 4000, rows)
    noise = np.random.default_rng(0).normal(0, 0.002, rows)
    temperature = 2 + 18 * np.exp(-depth / 500) + noise
    write_table(path, {"depth": depth, "temperature": temperature, "salinity": 0 * depth + 35})
    print(f"clean a cast of {rows:,} rows: {1000 * best(lambda: read_cast(path)):.0f} ms")


def chart(path: Path, side: int) -> None:
    axis = np.arange(side) / 240
    elevation = -(100 + np.add.outer(axis, axis)).astype("float32")
    xr.DataArray(elevation, {"lat": axis, "lon": axis}, name="elevation").to_netcdf(path)
    seconds = best(lambda: read_chart(path, [(2, 2)], 9000))
    print(f"a 9 km window of a {side:,}² chart: {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for scale in 1, 10:
            picks(Path(name, "picks.csv"), 100_000 * scale)
            cast(Path(name, "cast.csv"), 5000 * scale)
            chart(Path(name, "chart.nc"), round(1500 * scale**0.5))
