"""Datasets, and what learns from them."""

import logging
from functools import partial

import numpy as np
import xarray
from timing import call, command, duration, made, row, seconds

from seaduct import learn
from seaduct.generate import dataset_job, generate, open_dataset, open_samples

logging.disable(logging.WARNING)

LEVEL = {"ocean.bottom": 100}
SET_LEVEL = "--set", "ocean.bottom=100"
WIDE = LEVEL | {"array.depths": np.linspace(10, 90, 64).tolist()}
USUAL = 3000
FIRST, SECOND = np.triu_indices(16)


def simulated(samples=USUAL, overrides=LEVEL, name="level"):
    make = partial(generate, "savex", samples=samples, overrides=overrides, progress=False)
    return made(f"{name}{samples}.zarr", make)


def repeated(times):
    """The usual dataset, so many times over, as a user's own store."""

    def write(path):
        data = open_dataset(simulated())[["pressure", "range", "tilt"]].load().drop_encoding()
        xarray.concat([data] * times, "sample").to_zarr(path, consolidated=False)

    return made(f"level{USUAL}x{times}.zarr", write)


def survey(count):
    """Labels alone, with a hole from 4 to 6 km."""

    def write(path):
        distance = np.random.default_rng(0).uniform(1000, 7000, count)
        labels = {"range": ("sample", distance + 2000 * (distance > 4000))}
        xarray.Dataset(labels).to_zarr(path, consolidated=False)

    return made(f"survey{count}.zarr", write)


def model():
    return made("level.model", lambda path: learn.train(simulated(), path, lessons=2000, epochs=2))


def spectra(samples, elements=16):
    rng = np.random.default_rng(0)
    return rng.standard_normal((samples, 1, 81, 2 * elements), np.float32).view(np.complex64)


@row("`generate`, 5,000 samples over a level bottom", {"one worker": 1, "two": 2})
def generate_level(workers):
    words = "--samples", 5000, "--workers", workers, "--out", "d.zarr"
    return command("generate", "savex", *SET_LEVEL, *words)


@row("`generate`, 200 samples", {"`savex`'s chart": "savex", "a pair's picks": "palaiochora"})
def generate_preset(preset):
    return command("generate", preset, "--samples", 200, "--out", "d.zarr")


@row("`dataset_job(...).work`, 20 samples", {"16 elements": LEVEL, "64 elements": WIDE})
def work(overrides):
    return call(partial(dataset_job("savex", 20, overrides=overrides).work, 0, 20))


@row("`table`, the default grid", {"`savex`, level": "savex", "`palaiochora`": "palaiochora"})
def table(preset):
    return command("table", preset, *SET_LEVEL * (preset == "savex"), "--out", "t.zarr")


@row("`gaps --scenario`", {"30,000 samples": 30_000, "3 million": 3_000_000})
def gaps(count):
    return command("gaps", survey(count), "--scenario", "savex", *SET_LEVEL)


@row("`generate --fill`, 200 samples", {"beside 30,000": 30_000, "beside 3 million": 3_000_000})
def fill(count):
    words = "--fill", survey(count), "--samples", 200, "--out", "d.zarr"
    return command("generate", "savex", *SET_LEVEL, *words)


@row("`open_samples`, and every batch", {"3,000 samples": 1, "30,000, as xarray saves": 10})
def read(times):
    path = simulated() if times == 1 else repeated(times)
    return call(lambda: sum(batch.rows.size for batch in open_samples(path).batches()))


@row("`train`", {"3,000 samples": 1, "30,000, as xarray saves": 10})
def train(times):
    return command("train", simulated() if times == 1 else repeated(times), "--out", "m.model")


@row("`train --method scm-svm`", {"300 samples": 300, "3,000": USUAL})
def train_svm(samples):
    return command("train", simulated(samples), "--method", "scm-svm", "--out", "m.model")


@row("`train --method scm-fnn`, an epoch of 300", {"256 wide": 256, "the paper's 5,000": 5000})
def train_fnn(width):
    words = "--method", "scm-fnn", "--width", width, "--epochs", 1, "--out", "m.model"
    return command("train", simulated(300), *words)


@row("`range`, 3,000 replicas", {"300 samples": 300, "3,000": USUAL})
def estimate_range(samples):
    return command("range", model(), simulated(samples), "--out", "r.csv")


@row("`estimate_range`, a loaded model", {"one sample": 1, "100 samples": 100})
def range_in_memory(samples):
    data = open_dataset(simulated()).isel(sample=slice(samples)).load()
    return call(partial(learn.estimate_range, learn.load_model(model()), data))


@row("`invariant`", {"300 samples": 300, "3,000": USUAL})
def invariant(samples):
    return command("invariant", simulated(samples), "--out", "r.csv")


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
    products, at = np.empty((len(pressure), FIRST.size * pressure.shape[2]), np.complex64), 0
    for lag in range(0, first.shape[1], pressure.shape[2]):
        size = first.shape[1] - lag
        np.multiply(first[:, :size], second[:, lag:], out=products[:, at : at + size])
        at += size
    return flat(products)


@row("`scm` beside the best of three NumPy versions", {"100 samples": 100, "1,000": 1000})
def scm(samples):
    """All give the same matrix, with its columns in whichever order suits them. They take turns."""
    pressure, ways = spectra(samples), (learn.scm, by_outer_product, by_gathering, by_diagonals)
    for way in ways[1:]:
        np.testing.assert_allclose(*(np.sort(f(pressure)[0]) for f in (way, ways[0])), atol=1e-6)
    turns = [[seconds(partial(way, pressure), 0.03) for way in ways] for _ in range(5)]
    ours, *theirs = np.min(turns, axis=0)
    return f"{duration(ours)}, {min(theirs) / ours:.1f}× NumPy"


@row("`gcc`, 100 samples", {"16 elements": 16, "64 elements": 64})
def gcc(elements):
    return call(partial(learn.gcc, spectra(100, elements)))


@row("`correct_tilt`", {"300 samples": 300, "3,000": USUAL})
def correct_tilt(samples):
    axes = np.arange(200, 1001, 10), 24 + 3.75 * np.arange(16), np.linspace(-5, 5, samples)
    return call(partial(learn.correct_tilt, spectra(samples), *axes))


@row("`resample`", {"30,000 samples": 30_000, "300,000": 300_000})
def resample(count):
    distance, depth = np.random.default_rng(0).uniform([1000, 90], [9000, 110], (count, 2)).T
    return call(partial(learn.resample, distance, depth))
