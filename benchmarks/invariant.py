"""How often the array invariant answers, and how well, by range, noise and source depth.

    python benchmarks/invariant.py [SAMPLES]

The preset savex over a level bottom: 10 dB, one snapshot and a shallow source, unless stated.
"""

import logging
import sys

import numpy as np
import xarray as xr

from seaduct.generate import dataset_job
from seaduct.generate.conventions import DIMS
from seaduct.learn import array_invariant
from seaduct.learn.scores import percent_errors

CASES = {
    "1–9 km": {},
    "1–9 km, at 0 dB": {"signal.snr": 0},
    "1–9 km, 20–80 m deep": {"source.depth": {"uniform": [20, 80]}},
    "500–1,000 m": {"source.range": {"uniform": [500, 1000]}},
    "200–500 m": {"source.range": {"uniform": [200, 500]}},
    "200–500 m, bowed by up to 0.3 m": {
        "source.range": {"uniform": [200, 500]},
        "array.bow": {"uniform": [-0.3, 0.3]},
    },
}


def main(samples=1000):
    logging.disable(logging.WARNING)
    for seed, (name, change) in enumerate(CASES.items(), 8000):
        job = dataset_job("savex", samples, seed, {"ocean.bottom": 100} | change)
        block, (frequency, depth) = job.work(0, samples), job.coordinates.values()
        coordinates = {"frequency": frequency, "depth": ("element", depth)}
        table = array_invariant(xr.Dataset({"pressure": (DIMS, block["pressure"])}, coordinates))
        errors = np.abs(percent_errors(table["range"], block["range"]))
        print(
            f"{name:32} ok {errors.size / samples:4.0%}, median {np.median(errors):.1f}%, worst "
            f"{errors.max():.0f}%, over a third off {(errors > 100 / 3).sum()} of {errors.size}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
