"""From a scenario to a stored dataset."""

import operator
from typing import TYPE_CHECKING

from seaduct.acoustics import InputError
from seaduct.generate.array import array_job
from seaduct.generate.dataset import open_dataset
from seaduct.generate.folder import Location
from seaduct.generate.job import Job
from seaduct.generate.runner import run
from seaduct.scenarios import Overrides, ScenarioLike, load

if TYPE_CHECKING:
    import xarray
    from distributed import Client

MAX_SAMPLES = 100_000_000


def _whole(name: str, value: int, low: int, high: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low} to {high:,}, not {number}")
    return number


def dataset_job(
    scenario: ScenarioLike, samples: int, seed: int = 0, overrides: Overrides = None
) -> Job:
    """The job behind `generate`. Its `work(start, count)` gives samples as arrays, in memory."""
    samples, seed = _whole("samples", samples, 1, MAX_SAMPLES), _whole("seed", seed, 0, 2**64 - 1)
    loaded = load(scenario, overrides)
    if loaded.pair:
        from seaduct.generate.pair import pair_job

        return pair_job(loaded, samples, seed)
    return array_job(loaded, samples, seed)


def generate(
    scenario: ScenarioLike,
    out: Location,
    samples: int,
    seed: int = 0,
    *,
    overrides: Overrides = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = True,
) -> "xarray.Dataset":
    """Simulate `samples` draws of a scenario into the Zarr store `out`, and open it.

    `out` is a path or an fsspec URL. An interrupted call resumes when it is made again, and a
    finished one returns at once. The work runs in `workers` local processes, or on the Dask
    cluster at `scheduler`; the result is the same to the byte.
    """
    run(dataset_job(scenario, samples, seed, overrides), out, workers, scheduler, progress)
    return open_dataset(out)
