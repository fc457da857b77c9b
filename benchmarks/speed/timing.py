"""Rows of the speed table, and the clocks that fill them."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import gettempdir

SHARED = Path(os.environ.get("SEADUCT_SHARED", Path(__file__).parents[3] / "shared"))
INPUTS = Path(gettempdir()) / "seaduct-speed"
ROWS = {}

# A child's peak memory starts from its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class MissingError(Exception):
    """A row needs a peer or a file that isn't here."""


def row(work, sizes):
    """Add a row. The function is called in an empty folder with each value of `sizes`, whose two
    keys say what the inputs are, and returns the figure as text."""

    def add(function):
        ROWS[f"{function.__module__}.{function.__name__} {work}"] = work, sizes, function
        return function

    return add


def shared(name):
    if not (SHARED / name).exists():
        raise MissingError(f"{name} isn't in the shared folder")
    return SHARED / name


def made(name, make):
    """The path of an input, which `make(path)` writes the first time that it is asked for."""
    path, done = INPUTS / name, INPUTS / f"{name}.done"
    if not done.exists():
        INPUTS.mkdir(exist_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        make(path)
        done.touch()
    return path


def duration(seconds):
    scale, unit = next(p for p in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * p[0] >= 0.1)
    value = seconds * scale
    return f"{value:.{2 if value < 1 else 1 if value < 10 else 0}f} {unit}"


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work, budget=1.0):
    """The least time of a warm call, among those that fit in `budget` seconds."""
    work()
    times = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def call(work):
    return duration(seconds(work))


def run(*words, **environment):
    """The seconds of a whole `seaduct` command, and the bytes of its largest process."""
    program = Path(sys.executable).with_name("seaduct")
    line = [sys.executable, "-Sc", _WATCHER, program, *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    if "Compiling Seaduct" in done.stderr and not environment:
        print("  compiled kernels on the way, so run this row again", file=sys.stderr)
    taken, kilobytes = map(float, done.stdout.split()[-2:])
    return taken, kilobytes * 1024


def command(*words, **environment):
    taken, peak = run(*words, **environment)
    return f"{duration(taken)}, {peak / 1e9:.1f} GB"
