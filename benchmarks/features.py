"""SCM features by Seaduct and by plain NumPy, side by side on one core.

    python benchmarks/features.py [--batch N]

The batch has 16 elements and 81 frequencies. Each figure is the best of many calls. Every NumPy
version gives the same (sample, feature) matrix, with its columns in whichever order suits it, and
the ratio is to the fastest.
"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from seaduct.learn.features import gcc, scm

ELEMENTS, FREQUENCIES = 16, 81
FIRST, SECOND = np.triu_indices(ELEMENTS)


def factors(pressure):
    """The spectra with frequency last, and their conjugates over each frequency's power."""
    parts = pressure[:, 0].view(np.float32)
    first = np.ascontiguousarray(pressure[:, 0].transpose(0, 2, 1))
    second = first.conj()
    second *= (1 / np.vecdot(parts, parts)).astype(np.complex64)[:, None]
    return first, second


def flat(products):
    return products.reshape(len(products), -1).view(np.float32)


def by_outer_product(pressure):
    first, second = factors(pressure)
    return flat((first[:, :, None] * second[:, None])[:, FIRST, SECOND])


def by_gathering(pressure):
    first, second = factors(pressure)
    products = first.take(FIRST, 1)
    products *= second.take(SECOND, 1)
    return flat(products)


def by_diagonals(pressure):
    first, second = (part.reshape(len(pressure), -1) for part in factors(pressure))
    products, at = np.empty((len(pressure), FIRST.size * FREQUENCIES), np.complex64), 0
    for lag in range(0, first.shape[1], FREQUENCIES):
        size = first.shape[1] - lag
        np.multiply(first[:, :size], second[:, lag:], out=products[:, at : at + size])
        at += size
    return flat(products)


def only_writing(pressure):
    """No features at all: the time to write that much memory, which nothing can beat."""
    return np.ones((len(pressure), 2 * FIRST.size * FREQUENCIES), np.float32)


def microseconds(calls, pressure):
    """For each call, the best time a sample. They take turns, so that all meet the same load."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(10):
        for call in calls:
            for _ in range(4):
                began = time.process_time()
                call(pressure)
                best[call] = min(best[call], 1e6 * (time.process_time() - began) / len(pressure))
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batch", type=int, default=100)
    shape = parser.parse_args().batch, 1, FREQUENCIES, 2 * ELEMENTS
    pressure = np.random.default_rng(0).standard_normal(shape, np.float32).view(np.complex64)
    plain = by_outer_product, by_gathering, by_diagonals
    ours = np.sort(scm(pressure)[0])
    for call in plain:
        np.testing.assert_allclose(np.sort(call(pressure)[0]), ours, atol=1e-6)
    with threadpool_limits(1):
        times = microseconds((*plain, only_writing, scm, gcc), pressure)
    for call, taken in times.items():
        whose = "Seaduct" if call in (scm, gcc) else "NumPy"
        print(f"{whose:8}{call.__name__:18}{taken:7.2f} µs a sample")
    print(f"SCM is {min(times[call] for call in plain) / times[scm]:.1f} times the best NumPy.")


if __name__ == "__main__":
    main()
