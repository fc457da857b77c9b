"""A scenario as a prior: its numbers by key, draws of them, and the ocean that a draw makes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from seaduct.acoustics import Absorption, InputError, InternalWaves, Layer, Ocean, Seabed
from seaduct.acoustics.checks import Floats
from seaduct.scenarios import fields
from seaduct.scenarios.distributions import Distribution, Index, Uniform
from seaduct.scenarios.floor import Floor, Path
from seaduct.scenarios.schema import Tables
from seaduct.scenarios.streams import uniforms
from seaduct.scenarios.water import Values, Water

_LABELS = {
    "source.range": "range",
    "source.depth": "source_depth",
    "source.speed": "source_speed",
    "source.level": "source_level",
    "ocean.bottom": "bottom_depth",
    "ocean.seed": "ocean_seed",
}
MAX_REDRAWS = 1000


def label(key: str) -> str:
    """The name under which a dataset stores the value of a key: `ocean.seabed.speed` is
    `seabed_speed`, and `source.range` is `range`."""
    return _LABELS.get(key) or key.partition(".")[2].replace(".", "_")


@dataclass(frozen=True)
class Draw:
    """One sample of a scenario: every number by its key, and the ocean and path that they make."""

    values: dict[str, float]
    ocean: Ocean
    path: Path
    redraws: int


class Scenario:
    """An ocean, its sensors and its sources. Make one with `load`.

    The attributes `ocean`, `array`, `pair`, `source` and `signal` are its tables, in which each
    number is a `Distribution`. `numbers` has those by dotted key, and `uncertain` has the ones
    that aren't fixed. Methods take *values*: numbers by key, with any left out at their centre.
    A scenario holds the content of the files that it names, so it can be sent to other machines.
    """

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.engine = tables.engine
        self.ocean = tables.ocean
        self.array = tables.array
        self.pair = tables.pair
        self.source = tables.source
        self.signal = tables.signal
        self.water = Water(tables.ocean)
        self.floor = Floor(tables.ocean)
        self.moorings = self.array.moorings if self.array else {}
        self.numbers: dict[str, Distribution] = dict(fields.numbers(tables))
        if self.moorings:
            self.numbers["array.mooring"] = Index(len(self.moorings))
        if self.source and (self.moorings or self.pair):
            self.numbers.setdefault("source.bearing", Uniform(0.0, 180.0 if self.pair else 360.0))
        if self.ocean.bottom_relief.support[1] or self.ocean.internal_waves.support[1]:
            self.numbers["ocean.seed"] = Index(2**31)
        self.uncertain = {key: item for key, item in self.numbers.items() if not item.fixed}
        self._centre = {key: item.centre for key, item in self.numbers.items()}

    def to_dict(self) -> dict[str, Any]:
        """The scenario with its files read and its defaults filled in. `load` takes it back."""
        return dict(fields.written(self.tables))

    def attrs(self) -> dict[str, str]:
        """What a dataset records of its scenario: `to_dict` as JSON."""
        return {"scenario": json.dumps(self.to_dict())}

    def values(self, values: Values | None = None) -> dict[str, float]:
        """Every number by its key: as in `values`, or else at its centre."""
        merged = {**self._centre, **(values or {})}
        if len(merged) > len(self._centre):
            key = next(key for key in merged if key not in self._centre)
            raise InputError(f"{key} is no number here; {fields.hint(key, list(self._centre))}")
        return merged

    def columns(self, count: int, seed: int = 0, start: int = 0) -> dict[str, Floats]:
        """Every number of `count` samples from index `start`, with no path checked or redrawn."""
        return {
            key: np.full(count, item.centre)
            if item.fixed
            else item.quantile(uniforms(seed, key, start, count))
            for key, item in self.numbers.items()
        }

    def draws(self, count: int, seed: int = 0, start: int = 0) -> Iterator[Draw]:
        """`count` samples from index `start`. Each depends only on the seed and its index."""
        columns = self.columns(count, seed, start)
        for row in np.array(list(columns.values())).T.tolist():
            values = dict(zip(columns, row, strict=True))
            path = self.path(values)
            yield Draw(values, self._ocean(values, path), path, 0)

    def path(self, values: Values | None = None) -> Path:
        """The bottom between the source and the receiver."""
        values = self.values(values)
        path = self.floor.path(values, values.get("source.range", 1.0))
        if path is None:
            raise InputError("the path from the source to the receiver crosses land")
        return path

    def ocean_at(self, values: Values | None = None) -> Ocean:
        """The ocean that `values` make; with none, the central one."""
        values = self.values(values)
        return self._ocean(values, self.path(values))

    def _ocean(self, values: Values, path: Path) -> Ocean:
        def graded(key: str) -> float | tuple[float, float]:
            return values[key] if key in values else (values[f"{key}.0"], values[f"{key}.1"])

        layers = [
            Layer(
                values[f"{key}.thickness"],
                graded(f"{key}.speed"),
                values[f"{key}.density"],
                graded(f"{key}.attenuation"),
            )
            for key in (f"ocean.seabed.layers.{i}" for i in range(len(self.ocean.seabed.layers)))
        ]
        seabed = (values[f"ocean.seabed.{name}"] for name in ("speed", "density", "attenuation"))
        seawater = (values[f"ocean.seawater.{name}"] for name in ("temperature", "salinity", "ph"))
        waves = values["ocean.internal_waves"]
        return Ocean(
            self.water.profile(values, values.get("source.range", 1.0)),
            path.bottom,
            Seabed(*seabed, layers=layers),  # type: ignore[misc]
            Absorption(*seawater)
            if self.ocean.absorption is True
            else values.get("ocean.absorption", 0.0),
            InternalWaves(waves, int(values["ocean.seed"])) if waves else None,
            values["ocean.water_density"],
        )
