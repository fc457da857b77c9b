"""A scenario as a prior: its numbers by key, draws of them, and the ocean that a draw makes."""

import hashlib
import json
import math
import pathlib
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
from seaduct.scenarios.streams import generator, uniforms
from seaduct.scenarios.water import Values, Water

_HALF_SPACE = "speed", "density", "attenuation"
MAX_REDRAWS = 5000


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

    def __init__(self, tables: Tables, floor: Floor | None = None) -> None:
        self.tables = tables
        self.engine = tables.engine
        self.ocean = tables.ocean
        self.array = tables.array
        self.pair = tables.pair
        self.source = tables.source
        self.signal = tables.signal
        self.water = Water(tables.ocean)
        self.floor = floor or Floor(tables)
        self.chart = self.floor.chart
        self.moorings = self.array.moorings if self.array else {}
        self.numbers: dict[str, Distribution] = dict(fields.numbers(tables))
        if self.moorings:
            self.numbers["array.mooring"] = Index(len(self.moorings))
        if self.source and (self.moorings or self.pair):
            self.numbers.setdefault("source.bearing", Uniform(0.0, 180.0 if self.pair else 360.0))
        if self.ocean.bottom_relief.support[1] or self.ocean.internal_waves.support[1]:
            self.numbers["ocean.seed"] = Index(2**31)
        self.uncertain = {key: item for key, item in self.numbers.items() if not item.fixed}
        self._depths = np.array(self.array.depths if self.array else [0.0])
        along = (self._depths - self._depths.min()) / (np.ptp(self._depths) or 1)
        self._bow = 4 * along * (1 - along)
        self._centre = {key: item.centre for key, item in self.numbers.items()}

    def to_dict(self) -> dict[str, Any]:
        """The scenario with its files read and its defaults filled in. `load` takes it back."""
        return dict(fields.written(self.tables))

    def attrs(self) -> dict[str, str]:
        """What a dataset records of its scenario: `to_dict` as JSON, and a chart file's digest."""
        document, digest = self.to_dict(), {}
        if self.chart and isinstance(self.ocean.bottom, str):
            document["ocean"]["bottom"] = pathlib.Path(self.ocean.bottom).name
            grid = self.chart.latitude, self.chart.longitude, self.chart.depth
            content = b"".join(part.tobytes() for part in grid)
            digest["chart_sha256"] = hashlib.sha256(content).hexdigest()
        return {"scenario": json.dumps(document), **digest}

    def elements(self, values: Values, anchor_depth: float) -> tuple[Floats, Floats]:
        """Each element's depth, and how much farther than the anchor it is from the source (m).

        An element h above the anchor leans to h cos(tilt) above it and h sin(tilt) away from the
        source. Bow adds the parabola 4 u (1 − u), where u runs from 0 to 1 between the ends.
        """
        height = anchor_depth - values["array.depth_offset"] - self._depths
        tilt = math.radians(values["array.tilt"])
        depth = self._depths + values["array.depth_offset"] + 2 * math.sin(tilt / 2) ** 2 * height
        return depth, values["array.bow"] * self._bow + math.sin(tilt) * height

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

    def rows(self, count: int, seed: int = 0, start: int = 0) -> Iterator[dict[str, float]]:
        """The same as `columns`, a sample at a time."""
        columns = self.columns(count, seed, start)
        for row in np.array(list(columns.values())).T.tolist():
            yield dict(zip(columns, row, strict=True))

    def draws(self, count: int, seed: int = 0, start: int = 0) -> Iterator[Draw]:
        """`count` samples from index `start`. Each depends only on the seed and its index.

        A sample with no open path is drawn again, whole, and counts that in `redraws`.
        """
        for index, values in enumerate(self.rows(count, seed, start), start):
            yield self._open_draw(values, seed, index, "")

    def spare(self, seed: int, index: int, turn: int) -> Draw:
        """Another draw to stand in for sample `index`, a different one at each `turn`."""
        stream = f" spare {turn}"
        return self._open_draw(self.values(self._again(seed, index, stream)), seed, index, stream)

    def _again(self, seed: int, index: int, stream: str) -> dict[str, float]:
        return {
            key: float(item.draw(generator(seed, key + stream, index)))
            for key, item in self.uncertain.items()
        }

    def _open_draw(self, values: dict[str, float], seed: int, index: int, stream: str) -> Draw:
        redraws = 0
        while (path := self.open_path(values)) is None:
            redraws += 1
            if redraws > MAX_REDRAWS:
                raise InputError(f"source.range found no open water in {MAX_REDRAWS:,} draws")
            values |= self._again(seed, index, f"{stream} {redraws}")
        return Draw(values, self._ocean(values, path), path, redraws)

    def open_path(self, values: Values) -> Path | None:
        """The path of a whole set of values; None if it leaves the chart, meets land or has its
        source in the seabed."""
        path = self.floor.path(values, values.get("source.range", 0.0))
        return path if path and values.get("source.depth", 0) <= path.source_bottom_depth else None

    def path(self, values: Values | None = None) -> Path:
        """The bottom between the source and the receiver."""
        values = self.values(values)
        path = self.floor.path(values, values.get("source.range", 0.0))
        if path is None:
            raise InputError(
                "the path at this source.range and bearing meets land or leaves the chart"
            )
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
        speed, density, loss = (values[f"ocean.seabed.{name}"] for name in _HALF_SPACE)
        seawater = (values[f"ocean.seawater.{name}"] for name in ("temperature", "salinity", "ph"))
        waves = values["ocean.internal_waves"]
        return Ocean(
            self.water.profile(values, values.get("source.range", 0.0)),
            path.bottom,
            Seabed(speed, density, loss, layers),
            Absorption(*seawater)
            if self.ocean.absorption is True
            else values.get("ocean.absorption", 0.0),
            InternalWaves(waves, int(values["ocean.seed"])) if waves else None,
            values["ocean.water_density"],
        )
