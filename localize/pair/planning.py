"""The errors to expect around a pair, for planning a survey."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seaduct.acoustics.checks import number, vector
from seaduct.acoustics.errors import UnsupportedError
from seaduct.generate.results import OK, Z_95
from seaduct.localize.pair.fixes import QUANTITIES, SHADOW
from seaduct.localize.pair.gauss_markov import delays_and_jacobian
from seaduct.localize.pair.locate import find_method
from seaduct.localize.pair.model import Model, mean
from seaduct.localize.pair.picks import Picks, Station
from seaduct.scenarios import Overrides, ScenarioLike, load

if TYPE_CHECKING:
    import xarray as xr

MAX_PINGS = 1_000_000  # over the whole grid


def expected_error(
    scenario: ScenarioLike,
    source_depth: float | None = None,
    range: ArrayLike | None = None,
    bearing: ArrayLike | None = None,
    *,
    method: str = "posterior",
    pings: int = 1,
    overrides: Overrides = None,
) -> "xr.Dataset":
    """What `locate` would state for exact picks of a source at each range (m) and bearing (°).

    `range_error`, `depth_error` (m) and `bearing_error` (degrees) are the width of the 95% interval
    over 3.92, which for a normal is the RMS error. With `pings` above 1 they are those of a station
    at which nothing turns or sinks. They are NaN where `status` says that there is no fix. The
    defaults are the scenario's central depth, its span of ranges, and all bearings.
    """
    import xarray as xr

    model, solve = Model(load(scenario, overrides)), find_method(method)
    if source_depth is None:
        source_depth = min(model.source.depth.centre, model.deepest)
    source_depth = number("the source's depth", source_depth, 0, model.deepest, "m")
    if range is None:
        range = np.unique(np.linspace(*model.source.range.support, 41))
    range = vector("range", range, 0, unit="m")
    bearing = vector("bearing", np.linspace(0, 180, 37) if bearing is None else bearing)
    pings = int(number("pings", pings, 1))
    if pings * range.size * bearing.size > MAX_PINGS:
        raise UnsupportedError(f"ranges × bearings × pings is over the limit of {MAX_PINGS:,}")

    depths = [mean(depth) for depth in model.pair.depths]
    separation = model.separation(np.diff(depths))[0][0]
    column, rows = model.column(model.deepest), np.zeros((3, 8))
    measured = np.full((range.size * bearing.size, 5), np.nan)
    measured[:, 3:] = depths
    for at, (i, j) in enumerate(np.ndindex(range.size, bearing.size)):
        rear = abs(range[i] * np.exp(1j * math.radians(bearing[j])) + separation)
        unknowns = np.array([range[i], rear, source_depth, *depths, 0])
        if delays_and_jacobian(column, unknowns, 0.0, rows):
            measured[at, :3] = rows[:, 6]
    status = np.full(len(measured), OK, dtype=object)
    status[measured[:, [0, 2]].min(axis=1) < model.pair.resolution.centre] = "echo too close"
    status[np.isnan(measured[:, 0])] = SHADOW

    picks = Picks(np.zeros(len(measured), "datetime64[ns]"), model.pings(measured), status)
    pulse = model.scenario.signal.pulse
    seconds = (np.arange(pings) - (pings - 1) / 2) * (pulse.interval.centre if pulse else 0.0)
    stations = [
        Station(picks.time[at], pings, np.full(pings, at), seconds, cause)
        for at, cause in enumerate(status)
    ]
    result = solve(model, picks, stations, None)
    errors = (result.values[..., 2] - result.values[..., 1]) / (2 * Z_95)
    errors[result.status != OK] = np.nan

    grid, shape = ("range", "bearing"), (range.size, bearing.size)
    variables = {
        f"{name}_error": (grid, errors[:, at].reshape(shape), {"units": units})
        for at, (name, units) in enumerate(zip(QUANTITIES, ("m", "m", "degrees"), strict=True))
    }
    return xr.Dataset(
        variables | {"status": (grid, result.status.reshape(shape), {})},
        {"range": range, "bearing": bearing},
        {"source_depth": source_depth, "method": method, "pings": pings},
    )
