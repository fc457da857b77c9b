"""How much of the solver's rate `seaduct generate` keeps, how it scales, and its memory.

    python benchmarks/generate.py [SAMPLES] [--ten-times] [--scenario FILE]

Commands are timed whole, start-up included. The solver's rate is that of `green_values` alone on
the dataset's own oceans, timed before and after them. Run it on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

from seaduct.acoustics import green_values
from seaduct.scenarios import load

SEADUCT = [str(Path(sys.executable).with_name("seaduct"))]
FLAT = "ocean.bottom=100"


def command(*arguments, **environment):
    """The wall-clock seconds of a command, and the peak memory (MB) of its largest process."""
    began, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([*SEADUCT, *arguments], env=os.environ | environment, **quiet) as run:
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, *(p.memory_info().rss for p in (run, *run.children())))
            with suppress(psutil.TimeoutExpired):
                status = run.wait(0.5)
                break
    if status:
        sys.exit(f"seaduct {' '.join(arguments)} failed")
    return time.perf_counter() - began, peak / 1e6


def generate(samples, *options, scenario="savex", **environment):
    with tempfile.TemporaryDirectory() as folder:
        where = "--out", f"{folder}/d.zarr", "--samples", str(samples)
        return command("generate", scenario, *where, *options, **environment)


def solver_seconds(count=1000):
    """Seconds that the solver takes for one flat SAVEX sample."""
    scenario = load("savex", FLAT)
    calls = [
        (
            draw.ocean,
            scenario.signal.frequencies,
            draw.values["source.depth"],
            draw.values["source.range"],
            *scenario.elements(draw.values, 100),
        )
        for draw in scenario.draws(count)
    ]
    green_values(*calls[0])
    with threadpool_limits(1):
        began = time.perf_counter()
        for call in calls:
            green_values(*call)
        return (time.perf_counter() - began) / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("samples", type=int, nargs="?", default=20_000)
    parser.add_argument("--ten-times", action="store_true", help="also run ten times the samples")
    parser.add_argument("--scenario", default="savex", help="the scenario with a chart")
    options = parser.parse_args()
    samples = options.samples

    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    for name, settings in ("flat", ("--set", FLAT)), ("chart", ()):
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (generate(20, *settings, NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
        print(f"20 {name} samples: {cold:.1f} s with the first compile, {warm:.2f} s warm")

    before = solver_seconds()
    one, one_peak = generate(samples, "--set", FLAT, "--workers", "1")
    solver = (before + solver_seconds()) / 2
    two, two_peak = generate(samples, "--set", FLAT, "--workers", "2")
    print(f"solver alone: {1e3 * solver:.2f} ms a flat sample")
    share = solver * samples / one
    print(f"{samples:,} on one worker: {one:.1f} s, {share:.0%} of that rate, {one_peak:.0f} MB")
    print(f"{samples:,} on two workers: {two:.1f} s, {one / two:.2f} times, {two_peak:.0f} MB")
    if options.ten_times:
        seconds, peak = generate(10 * samples, "--set", FLAT, "--workers", "2")
        print(f"{10 * samples:,} on two workers: {seconds:.1f} s, {peak:.0f} MB")
    count = max(samples // 20, 1)
    seconds, peak = generate(count, "--workers", "1", scenario=options.scenario)
    print(f"{count:,} over a chart, one worker: {1e3 * seconds / count:.1f} ms each, {peak:.0f} MB")


if __name__ == "__main__":
    main()
