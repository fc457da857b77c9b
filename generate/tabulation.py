"""Tables of a scenario's central ocean: Green's functions for an array, or delays for a pair."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics import InputError, Ocean, UnsupportedError, green_values
from seaduct.acoustics.bellhop import bellhop_times
from seaduct.acoustics.checks import Floats, vector
from seaduct.acoustics.rays.column import deepest, water_column
from seaduct.acoustics.rays.times import PATHS, first_arrivals
from seaduct.acoustics.request import MAX_RANGE
from seaduct.generate.dataset import open_dataset
from seaduct.generate.folder import Location
from seaduct.generate.job import Block, Job, Variable
from seaduct.generate.runner import run
from seaduct.scenarios import Overrides, Scenario, ScenarioLike, load

if TYPE_CHECKING:
    import xarray
    from distributed import Client

MAX_POINTS = 1_000_000  # on one axis
MAX_ROW_VALUES = 20_000_000  # at one range
MAX_VALUES = 20_000_000_000
_BLOCK_VALUES = 2_000_000
_LEAST_BLOCKS = 16

Axis = ArrayLike | str | None


def _axis(name: str, given: ArrayLike | str) -> Floats:
    """Rising metres from numbers, or from text such as `50,80` or `0:3000:25` (stop included)."""
    if isinstance(given, str):
        try:
            if ":" not in given:
                return _axis(name, [float(part) for part in given.split(",")])
            start, stop, step = (float(part) for part in given.split(":"))
            count = math.floor((stop - start) / step + 1e-9) + 1
        except InputError:
            raise
        except (ValueError, ArithmeticError):
            raise InputError(f"{name} must be A,B,... or START:STOP:STEP, not {given!r}") from None
        if not 0 < count <= MAX_POINTS:
            raise InputError(f"{name} {given} must have from 1 to {MAX_POINTS:,} points")
        given = (start + step * np.arange(count)).round(9)
    return np.unique(vector(name, given, 0, MAX_RANGE, "m"))


def _round_steps(low: float, high: float, most: int) -> Floats:
    """Both ends, and between them at most `most` multiples of 1, 2 or 5 times a power of ten."""
    if high == low:
        return np.array([low])
    steps = np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10((high - low) / most))
    step = steps[steps * most >= (high - low) * (1 - 1e-9)][0]
    inside = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return np.unique(np.round([low, *inside, high], 9).clip(low, high))


@dataclass(frozen=True)
class _Table:
    """Makes the rows of a table. The receiver stays put, and each range has its own path to it."""

    scenario: Scenario
    values: dict[str, float]
    range: Floats
    source_depth: Floats
    depth: Floats

    def oceans(self, start: int, count: int) -> Iterator[tuple[Ocean, list[int]]]:
        """Each different ocean, and the rows from `start` that have it. A path may have none."""
        rows: dict[Ocean, list[int]] = {}
        for row, distance in enumerate(self.range[start : start + count].tolist()):
            values = self.values | {"source.range": distance}
            if self.scenario.floor.path(values, distance):
                rows.setdefault(self.scenario.ocean_at(values), []).append(row)
        yield from rows.items()

    def _afloat(self, ocean: Ocean) -> list[tuple[int, float]]:
        """The source depths that are in the water, each after its index."""
        wet = self.source_depth[self.source_depth <= ocean.bottom_at(0)]
        return list(enumerate(wet.tolist()))

    def delays(self, start: int, count: int) -> Block:
        """Direct and surface-reflected times, and the delay between them."""
        times = np.full((2, count, self.source_depth.size, self.depth.size), np.nan)
        for ocean, rows in self.oceans(start, count):
            column, range = water_column(ocean), self.range[start:][rows]
            depth = self.depth[self.depth <= deepest(ocean)]
            for k, source_depth in self._afloat(ocean):
                place = source_depth, range, depth
                if self.scenario.engine == "bellhop":
                    found = list(bellhop_times(ocean, *place))
                else:
                    found = [first_arrivals(ocean, column, path, *place)[0] for path in PATHS[:2]]
                times[0, rows, k, : depth.size], times[1, rows, k, : depth.size] = found
        return {"direct": times[0], "surface": times[1], "delay": times[1] - times[0]}

    def fields(self, start: int, count: int) -> Block:
        """Green's functions, and the engines that gave them."""
        scenario, frequency = self.scenario, np.array(self.scenario.signal.frequencies)
        shape = count, self.source_depth.size, len(frequency), self.depth.size
        green = np.full(shape, np.nan, np.complex64)
        engines: list[set[str]] = [set() for _ in green]
        for ocean, rows in self.oceans(start, count):
            range = self.range[start:][rows]
            anchors = ocean.bottom_at(range)
            # An upright array is the same on any anchor, so all its ranges go in one call.
            for anchor in np.unique(anchors) if self.values["array.tilt"] else anchors[:1]:
                part = np.flatnonzero((anchors == anchor) | (not self.values["array.tilt"]))
                depth, offset = scenario.elements(self.values, anchor)
                for k, source_depth in self._afloat(ocean):
                    field, engine = green_values(
                        ocean, frequency, source_depth, range[part], depth, offset, scenario.engine
                    )
                    for row, values in zip(np.take(rows, part), field.swapaxes(0, 1), strict=True):
                        green[row, k] = values
                        engines[row].update(engine.split("+"))
        return {"green": green, "engine": np.array(["+".join(sorted(used)) for used in engines])}


def _grid(scenario: Scenario, values: dict[str, float], axes: dict[str, Axis]) -> list[Floats]:
    """The ranges, source depths and receiver depths: as given, or else over the scenario's span."""
    source, pair = scenario.source, scenario.pair
    if not source:
        raise InputError("source.range is missing; a table needs it, and source.depth")
    given = {name: _axis(name, axis) for name, axis in axes.items() if axis is not None}
    range = given.get("range", _round_steps(*source.range.support, 200))
    paths = [scenario.floor.path(values, r) for r in range[:: math.ceil(range.size / 1000)]]
    if not any(paths):
        raise InputError("the path at every range meets land or leaves the chart")
    under_source = max(path.source_bottom_depth for path in paths if path)
    under_receiver = max(path.receiver_bottom_depth for path in paths if path)
    low, high = np.minimum(source.depth.support, math.floor(10 * under_source) / 10)
    source_depth = given.get("source_depth", _round_steps(low, high, 80 if pair else 5))
    if pair and scenario.engine not in ("auto", "rays", "bellhop"):
        raise InputError(f"engine {scenario.engine} gives no delays; use rays or bellhop")
    if pair:
        stated = [hydrophone.centre for hydrophone in pair.depths]
        depth = _round_steps(min(stated) / 2, min(1.5 * max(stated), under_receiver), 30)
        depth = given.get("depth", np.union1d(depth, stated))
    elif not scenario.array or not scenario.signal.frequencies:
        raise InputError("a table needs [pair], or [array] and signal.frequencies")
    elif "depth" in given:
        raise InputError("an array's depths are its own; change them with --set array.depths=...")
    elif range[0] == 0:
        raise InputError("range must be above 0 for Green's functions")
    else:
        depth = np.array(scenario.array.depths)
    for name, value, bottom in (
        ("source_depth", source_depth[-1], under_source),
        ("depth", depth.max(), under_receiver),
    ):
        if value > bottom:
            raise InputError(f"{name} {value:g} m is in the seabed, which starts at {bottom:g} m")
    return [range, source_depth, depth]


def _label(axis: Floats) -> str:
    """A few words that tell one axis from any other."""
    digest = hashlib.sha256(axis.tobytes()).hexdigest()[:8]
    return f"{axis.size}, {axis[0]:g} to {axis[-1]:g} m ({digest})"


def table_job(
    scenario: ScenarioLike,
    overrides: Overrides = None,
    range: Axis = None,
    source_depth: Axis = None,
    depth: Axis = None,
    mooring: str | None = None,
) -> Job:
    """The job behind `table`. Its `work(start, count)` gives those ranges as arrays, in memory."""
    loaded = load(scenario, overrides)
    if mooring is not None and mooring not in loaded.moorings:
        raise InputError(f"mooring must be one of [{', '.join(loaded.moorings)}], not {mooring!r}")
    values, about = loaded.values(), {}
    if loaded.moorings:
        mooring = mooring or next(iter(loaded.moorings))
        values["array.mooring"] = list(loaded.moorings).index(mooring)
        about = {"mooring": mooring, "bearing": values["source.bearing"]}
    axes = {"range": range, "source_depth": source_depth, "depth": depth}
    coordinates = dict(zip(axes, _grid(loaded, values, axes), strict=True))
    rows = _Table(loaded, values, *coordinates.values())
    about |= {f"{name}s": _label(axis) for name, axis in coordinates.items()}
    variables = {name: Variable((name,), {"units": "m"}) for name in axes}
    if loaded.pair:
        times = Variable(tuple(axes), {"units": "s"})
        variables |= dict.fromkeys(("direct", "surface", "delay"), times)
    else:
        coordinates["frequency"] = np.array(loaded.signal.frequencies)
        variables["frequency"] = Variable(("frequency",), {"units": "Hz"})
        variables["green"] = Variable(("range", "source_depth", "frequency", "depth"))
    size, total = rows.range.size, math.prod(axis.size for axis in coordinates.values())
    if total > MAX_VALUES or total // size > MAX_ROW_VALUES or size > MAX_POINTS:
        raise UnsupportedError(
            f"the table has {size:,} ranges of {total // size:,} values; the limits are "
            f"{MAX_POINTS:,} ranges, {MAX_ROW_VALUES:,} values a range and {MAX_VALUES:,} in all"
        )
    return Job(
        rows.delays if loaded.pair else rows.fields,
        size=size,
        block=max(min(_BLOCK_VALUES * size // total, math.ceil(size / _LEAST_BLOCKS)), 1),
        attrs={"kind": "delay table" if loaded.pair else "green table", **about, **loaded.attrs()},
        variables=variables,
        coordinates=coordinates,
        dim="range",
    )


def table(
    scenario: ScenarioLike,
    out: Location,
    *,
    overrides: Overrides = None,
    range: Axis = None,
    source_depth: Axis = None,
    depth: Axis = None,
    mooring: str | None = None,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = True,
) -> "xarray.Dataset":
    """Tabulate a scenario, with every distribution at its centre, into the Zarr store `out`.

    An array gives `green(range, source_depth, frequency, depth)`. A pair gives `direct`, `surface`
    and their difference `delay`, each (range, source_depth, depth) in seconds. An axis is a list of
    metres or text such as `0:3000:25`; by default it covers the scenario in round steps.

    A value is NaN in a ray's shadow, for a source in the seabed, or on a path that meets land. An
    interrupted call resumes when it is made again, and nothing else at `out` is overwritten.
    """
    job = table_job(scenario, overrides, range, source_depth, depth, mooring)
    run(job, out, workers, scheduler, progress)
    return open_dataset(out)
