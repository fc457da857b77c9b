"""Simulated samples of an array, as a Dataset in memory."""

from typing import TYPE_CHECKING

import numpy as np

from seaduct.generate import Block
from seaduct.generate.samples import DIMS
from seaduct.scenarios import Scenario

if TYPE_CHECKING:
    import xarray


def as_dataset(scenario: Scenario, block: Block) -> "xarray.Dataset":
    """A block's `pressure` and labels, on the scenario's array and band."""
    import xarray

    assert scenario.array
    return xarray.Dataset(
        {name: (DIMS[: values.ndim], values) for name, values in block.items()},
        {
            "frequency": np.array(scenario.signal.frequencies),
            "depth": ("element", np.array(scenario.array.depths)),
        },
    )
