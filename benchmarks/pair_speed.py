"""Pings a second that `locate` and the pair's simulator reach on one core.

    python benchmarks/pair_speed.py [SCENARIO] [--pings N]

Each figure is the best of three whole calls, reading and writing CSV files included, with the
kernels already compiled. Run it with ten times the pings to see that the rates hold.
"""

import argparse
import logging
import tempfile
import time
from functools import partial
from pathlib import Path

from seaduct.generate.pair import simulate_pair
from seaduct.localize import METHODS, locate
from seaduct.scenarios import load
from seaduct.scenarios.readers import write_table


def rate(pings, call):
    def seconds():
        began = time.process_time()
        call()
        return time.process_time() - began

    return f"{pings / min(seconds() for _ in range(3)):8,.0f} pings/s"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenario", nargs="?", default="palaiochora")
    parser.add_argument("--pings", type=int, default=2000)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        picks, fixes = Path(folder, "picks.csv"), Path(folder, "fixes.csv")
        for size, by in (1, None), (20, "station"):
            scenario = load(options.scenario, {"pair.pings": size})
            simulate = partial(simulate_pair, scenario, 0, 0, options.pings)
            write_table(picks, simulate())
            print(f"stations of {size}" if by else "single pings")
            print(f"  {'simulation':13}{rate(options.pings, simulate)}")
            for method in METHODS:
                call = partial(locate, scenario, picks, fixes, method=method, by=by)
                print(f"  {method:13}{rate(options.pings, call)}")


if __name__ == "__main__":
    main()
