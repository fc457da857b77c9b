"""The array, band and moorings that a model was trained for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, Indices
from seaduct.generate.samples import ArraySamples

Position = tuple[float, float]

UNKNOWN = -1
"""The mooring of a sample that doesn't name one, and of all in a layout that has none."""
_SAME_PLACE = 2e-3  # degrees


@dataclass(frozen=True, eq=False)
class Layout:
    """Ascending frequencies (Hz) and element depths (m), and moorings with any known positions."""

    frequency: Floats
    depth: Floats
    moorings: dict[str, Position | None]

    @classmethod
    def of(cls, datasets: Sequence[ArraySamples], base: "Layout | None" = None) -> "Layout":
        """The layout of the first dataset, or of `base`, with the moorings of them all."""
        first = base or cls(np.sort(datasets[0].frequency), np.sort(datasets[0].depth), {})
        moorings = dict(first.moorings)
        for samples in datasets:
            positions = _positions(samples)
            for name in [] if samples.array is None else np.unique(samples.array).tolist():
                if name:
                    moorings[name] = moorings.get(name) or positions.get(name)
        return cls(first.frequency, first.depth, moorings)

    def orders(self, samples: ArraySamples) -> tuple[Indices, Indices]:
        """What sorts a dataset's frequencies and elements. One that doesn't fit is refused."""
        if misfit := samples.misfit(self.frequency, self.depth, "the model"):
            raise InputError(misfit)
        return np.argsort(samples.frequency), np.argsort(samples.depth, kind="stable")

    def mooring(self, samples: ArraySamples, array: str | None = None) -> Indices:
        """Each sample's place among the moorings, or `UNKNOWN`. Another mooring is refused."""
        names = list(self.moorings)
        if not names or (len(names) > 1 and array is None and samples.array is None):
            return np.full(len(samples), UNKNOWN)
        index = samples.mooring(names, array)
        for name, theirs in _positions(samples).items():
            ours = self.moorings.get(name)
            if ours and not np.allclose(theirs, ours, 0, _SAME_PLACE):
                raise InputError(
                    f"{samples.name} has the mooring {name} at {theirs[0]:g}, {theirs[1]:g}, but "
                    f"the model is for one at {ours[0]:g}, {ours[1]:g}"
                )
        return index


def _positions(samples: ArraySamples) -> dict[str, Position]:
    """The moorings of the scenario that a dataset records, if it records one."""
    try:
        moorings = json.loads(samples.dataset.attrs["scenario"])["array"]["moorings"]
        return {name: (float(north), float(east)) for name, (north, east) in moorings.items()}
    except (KeyError, TypeError, ValueError):
        return {}
