"""The job that makes a dataset of covariance files."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from seaduct.generate.covariance import read_covariances
from seaduct.generate.ingestion.recorded import BLOCK_VALUES, VARIABLES
from seaduct.generate.job import Block, Job
from seaduct.scenarios import Scenario


def _rows(variables: Block, start: int, count: int) -> Block:
    return {name: values[start : start + count] for name, values in variables.items()}


def covariance_job(
    scenario: Scenario,
    paths: Sequence[Path],
    array: str | None,
    start: np.datetime64 | None,
    step: float,
) -> Job:
    """The files' samples at their own frequencies and depths, `step` seconds apart from `start`."""
    data = read_covariances(paths)
    variables = {name: data[name].to_numpy() for name in ("pressure", "dead")}
    coordinates = {name: data[name].to_numpy() for name in ("frequency", "depth")}
    size = data.sizes["sample"]
    if array is not None:
        variables["array"] = np.full(size, array)
    if start is not None:
        variables["time"] = start + np.rint(np.arange(size) * step * 1e9).astype("timedelta64[ns]")
    digest = hashlib.sha256()
    for values in *variables.values(), *coordinates.values():
        digest.update(values.tobytes())
    attrs = {"kind": "array", "recorded": True, "samples": size, **scenario.attrs()}
    attrs["inputs_sha256"] = digest.hexdigest()
    block = min(max(BLOCK_VALUES // variables["pressure"][0].size, 1), size)
    return Job(partial(_rows, variables), size, block, attrs, VARIABLES, coordinates)
