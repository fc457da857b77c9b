"""A job: everything needed to compute a dataset in blocks, and to know it again later."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import UnsupportedError

FORMAT_VERSION = 1
MAX_BLOCKS = 5_000_000

Block = dict[str, NDArray[Any]]
Work = Callable[[int, int], Block]


@dataclass(frozen=True)
class Variable:
    """The dimensions of a stored array, and its attributes such as `units`."""

    dims: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """A dataset of `size` rows along `dim`, made `block` rows at a time.

    `work(start, count)` returns those rows of every variable. It must pickle, and a row must
    depend on nothing but its index. `attrs` become the dataset's attributes, and are what tells
    one job from another. `variables` describes arrays by name; one left out lies along `dim`.
    `coordinates` are stored whole; one that `variables` leaves out lies along its own name.
    `summarise` takes the one-dimensional variables, block by block, and gives more attributes.
    """

    work: Work
    size: int
    block: int
    attrs: Mapping[str, Any]
    variables: Mapping[str, Variable] = field(default_factory=dict)
    coordinates: Mapping[str, ArrayLike] = field(default_factory=dict)
    dim: str = "sample"
    summarise: Callable[[Iterable[Block]], Mapping[str, Any]] | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """The attributes as they read back from the store."""
        return dict(json.loads(json.dumps({"format_version": FORMAT_VERSION, **self.attrs})))

    @property
    def unit(self) -> str:
        """What the rows are called in messages."""
        return self.dim.replace("_", " ") + "s" * (self.size != 1)

    def spans(self) -> list[tuple[int, int]]:
        """The start and the count of each block."""
        if self.size > MAX_BLOCKS * self.block:
            raise UnsupportedError(
                f"a dataset holds at most {MAX_BLOCKS * self.block:,} {self.unit} of this size, "
                f"not {self.size:,}; make several, with different seeds"
            )
        return [(at, min(self.block, self.size - at)) for at in range(0, self.size, self.block)]
