"""What studies share to test a method on fresh samples of an array."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np

from seaduct.generate import Block
from seaduct.generate.conventions import DIMS
from seaduct.learn import Model
from seaduct.scenarios import Scenario

if TYPE_CHECKING:
    import xarray


def unseen(seed: int) -> int:
    """A seed for a study's samples, far from those that a model's training data usually have."""
    return (seed + 2**63) % 2**64


def fingerprint(model: Model) -> str:
    """What tells a model from another of the same name."""
    arrays = (model.spread, *(model.weights[name] for name in sorted(model.weights)))
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()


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
