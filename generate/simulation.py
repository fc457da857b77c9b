"""From a scenario to a stored dataset."""

import logging
import operator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from seaduct.acoustics import InputError
from seaduct.generate.array import array_job
from seaduct.generate.dataset import open_dataset
from seaduct.generate.fill import Filler
from seaduct.generate.folder import Folder, Location
from seaduct.generate.job import Job
from seaduct.generate.lacking import Gaps, gaps
from seaduct.generate.pair import pair_job, simulate_pair
from seaduct.generate.runner import run
from seaduct.generate.samples import Datasets, listed, open_samples, path_of
from seaduct.scenarios import Overrides, ScenarioLike, load

if TYPE_CHECKING:
    import xarray
    from distributed import Client

log = logging.getLogger(__name__)

MAX_SAMPLES = 100_000_000


def whole(name: str, value: int, low: int, high: int) -> int:
    """`value`, if it is a whole number from `low` to `high`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low} to {high:,}, not {number}")
    return number


def fill_job(found: Gaps, samples: int | None, seed: int) -> Job:
    """The job that makes samples only in these gaps: by default, as many as they need."""
    filler = Filler(found)
    scenario, own = filler.scenario, filler.own_seed(seed)
    if scenario.pair:
        work = partial(simulate_pair, scenario, own, candidates=partial(filler.candidates, own))
        job = pair_job(scenario, samples or found.samples * scenario.pair.pings, own)
        job = replace(job, work=work)
    else:
        job = array_job(scenario, samples or found.samples, own, filler)
    return replace(job, attrs={**job.attrs, "seed": seed, **filler.attrs()})


def _warn_of_misfits(datasets: Datasets, job: Job) -> None:
    """Say now, and not hours later in `train`, that the new samples won't go with the old."""
    for dataset in listed(datasets):
        with suppress(InputError):  # labels alone may be filled too
            band, depth = job.coordinates["frequency"], job.coordinates["depth"]
            if misfit := open_samples(dataset).misfit(band, depth, "the scenario"):
                log.warning(f"{misfit}. No model can learn from both.")


def dataset_job(
    scenario: ScenarioLike,
    samples: int | None = None,
    seed: int = 0,
    overrides: Overrides = None,
    fill: "Datasets | None" = None,
) -> Job:
    """The job behind `generate`. Its `work(start, count)` gives samples as arrays, in memory."""
    seed = whole("seed", seed, 0, 2**64 - 1)
    samples = None if samples is None else whole("samples", samples, 1, MAX_SAMPLES)
    loaded = load(scenario, overrides)
    if fill is not None:
        job = fill_job(found := gaps(fill, loaded), samples, seed)
        log.info(found.finding())
        if loaded.array:
            _warn_of_misfits(fill, job)
        return job
    if samples is None:
        raise InputError("give --samples, or a dataset to --fill")
    if loaded.pair:
        return pair_job(loaded, samples, seed)
    return array_job(loaded, samples, seed)


def write_dataset(
    job: Job,
    out: Location,
    fill: "Datasets | None",
    workers: int | None,
    scheduler: "str | Client | None",
    progress: bool,
) -> None:
    """Run a dataset's job, unless `out` is or lies in a dataset that it fills."""
    for path in filter(None, map(path_of, [] if fill is None else listed(fill))):
        if f"{Folder(out).root}/".startswith(f"{Folder(path).root}/"):
            raise InputError(f"the new samples go in a dataset of their own, outside {path}")
    run(job, out, workers, scheduler, progress)


def generate(
    scenario: ScenarioLike,
    out: Location,
    samples: int | None = None,
    seed: int = 0,
    *,
    overrides: Overrides = None,
    fill: "Datasets | None" = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = True,
) -> "xarray.Dataset":
    """Simulate `samples` draws of a scenario into the Zarr store `out`, and open it.

    `out` is a path or an fsspec URL. An interrupted call resumes when it is made again, and a
    finished one returns at once. The work runs in `workers` local processes, or on the Dask
    cluster at `scheduler`; the result is the same to the byte.

    With `fill`, one labelled dataset or several, the samples lie only in their `gaps`. By default
    there are then as many as those need.
    """
    job = dataset_job(scenario, samples, seed, overrides, fill)
    write_dataset(job, out, fill, workers, scheduler, progress)
    return open_dataset(out)
