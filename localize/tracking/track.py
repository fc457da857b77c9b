"""`track`: from the ranges of two or more arrays to a ship's positions."""

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats, Mask, number
from seaduct.generate.results import OK, report
from seaduct.localize.columns import Columns, ColumnsLike
from seaduct.localize.tracking import circles, ship
from seaduct.localize.tracking.ellipses import ELLIPSE, ellipses, reach
from seaduct.localize.tracking.flat import FlatRanges
from seaduct.localize.tracking.mirrors import DECIDED, Guide, stretches
from seaduct.localize.tracking.ranges import Ranges, read
from seaduct.localize.tracking.saving import save
from seaduct.localize.tracking.strays import strays
from seaduct.scenarios import Overrides, Scenario, ScenarioLike
from seaduct.scenarios.fields import hint
from seaduct.scenarios.plane import Plane, azimuth_of
from seaduct.scenarios.readers import check_outputs
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.readers.times import SECOND
from seaduct.scenarios.transect import opened

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("chart", "circles")
MAX_ARRAYS = 16
MAX_RANGES = 1_000_000
MAX_BIAS = 20.0
USUAL_BIAS = 1.5  # per cent, which a tide or a chart gives if it is 0.75 m off in 100 m

AMBIGUOUS = "ambiguous: see the mirror track"
ALONE = "fewer than two arrays"
APART = "circles don't meet"
NO_FIT = "no track fits the ranges"

_SPACING = 20.0  # s between knots, unless the ranges are much sparser
_GAP = 1800.0  # s with no range, after which the ship may be another
_COAST = 900.0  # s from the nearest fix by two arrays, for which the track goes on
_LIKELY = 0.9  # the probability under which a side is called ambiguous
_STAYED = 1.0  # the most log odds that a ship is on the same side after a long gap
_PLACE = ("latitude", "longitude")
_DIGITS = {"latitude": 7, "longitude": 7, "probability": 4, "speed": 2}

_log = logging.getLogger(__name__)


def track(
    scenario: ScenarioLike,
    ranges: "ColumnsLike | list[Any] | tuple[ColumnsLike, ...]",
    out: FilePath | None = None,
    *,
    near: Sequence[float] | None = None,
    method: str = "chart",
    smooth: bool = True,
    error: float | None = None,
    bias: float | None = None,
    geojson: FilePath | None = None,
    overrides: Overrides = None,
) -> "pd.DataFrame":
    """A ship's latitude and longitude, with a 95% error ellipse, at each time in `ranges`.

    `ranges` is one or more tables with `time`, `array` and `flat_range` or `range` (m), such as
    `range` and `match` give. `near` is roughly where the ship starts, as latitude and longitude.
    Until that, a third array or the chart decides, the mirror track is given too.

    The method `chart` finds where the flat ranges fit, and `circles` takes `range` as it is.
    Without `smooth`, each time is solved alone. `error` is the ranges' RMS error in percent, in
    place of their own intervals. The ellipses also allow for `bias`, an RMS error in percent that
    is common to all ranges and that their intervals miss. By default it follows from the scenario's
    doubt of the water's depth, and is 1.5 if that states none, or 0 if `error` is given. The
    result is also written to `out` and `geojson`, if given.
    """
    import pandas as pd

    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; {hint(method, list(METHODS))}")
    loaded, name, files = opened(scenario, overrides)
    if len(loaded.moorings) < 2:
        raise InputError(f"tracking needs two or more array.moorings, and {name} has fewer")
    tables = [Columns(one) for one in (ranges if isinstance(ranges, list | tuple) else [ranges])]
    if not tables:
        raise InputError("tracking needs a table of ranges")
    inputs = [*files, *(table.path for table in tables)]
    check_outputs([out, geojson], inputs)
    measured = read(tables, list(loaded.moorings), method == "chart")
    if error is not None:
        measured.error[:] = number("error", error, 0.02, 50, "percent") / 100
    if bias is None:
        bias = _depth_bias(loaded) if error is None else 0.0
    bias = number("bias", bias, 0, MAX_BIAS, "percent")

    columns = _track(
        loaded, measured, None if near is None else _position(near), smooth, bias / 100
    )
    for key, values in columns.items():
        if values.dtype.kind == "f":
            columns[key] = values.round(_DIGITS.get(key.removeprefix("mirror_"), 1))
    table = pd.DataFrame(columns)
    report("Tracked", columns["status"], (OK, AMBIGUOUS))
    if near is None and (columns["status"] == AMBIGUOUS).any():
        _log.warning("The mirror track fits as well. Choose with --near LAT,LON.")
    save(table, out, geojson, inputs)
    return table


def _position(near: Sequence[float]) -> tuple[float, float]:
    if len(near) != 2:
        raise InputError(f"near must be a latitude and a longitude, not {near!r}")
    return (
        number("near's latitude", near[0], -90, 90, "degrees"),
        number("near's longitude", near[1], -180, 360, "degrees"),
    )


def _depth_bias(scenario: Scenario) -> float:
    """The RMS error in percent that a doubtful water depth gives to all ranges: twice its own."""
    doubts = [scenario.uncertain.get(key) for key in ("ocean.bottom", "ocean.bottom_offset")]
    sd = math.hypot(*(doubt.sd for doubt in doubts if doubt))
    path = scenario.floor.path(scenario.values(), 0.0)
    return min(200 * sd / path.receiver_bottom_depth, MAX_BIAS) if sd and path else USUAL_BIAS


def _track(
    scenario: Scenario, ranges: Ranges, near: tuple[float, float] | None, smooth: bool, bias: float
) -> dict[str, NDArray[Any]]:
    """The columns of the result."""
    time, count = np.unique(ranges.time), len(ranges.time)
    if count > MAX_RANGES:
        raise InputError(f"there are {count:,} ranges, and the limit is {MAX_RANGES:,}")
    ranges = ranges.take(np.isfinite(ranges.value))
    used, numbers = np.unique(ranges.array, return_inverse=True)
    names = [list(scenario.moorings)[at] for at in used]
    if len(names) == 1:
        raise InputError(f"tracking needs ranges from two or more arrays, but all are {names[0]}'s")
    if len(names) > MAX_ARRAYS:
        raise InputError(f"the ranges are from {len(names)} arrays, and the limit is {MAX_ARRAYS}")

    floats = [*_PLACE, *ELLIPSE, "speed", "course", "probability"]
    floats += [f"mirror_{name}" for name in (*_PLACE, *ELLIPSE)]
    columns: dict[str, NDArray[Any]] = {name: np.full(len(time), np.nan) for name in floats}
    columns |= {name: np.zeros(len(time), int) for name in ("ranges_used", "ranges_rejected")}
    columns = {"time": time, **columns, "status": np.full(len(time), ALONE, object)}
    if not names:
        return columns

    plane, ranges = Plane(*scenario.moorings[names[0]]), ranges._replace(array=numbers)
    farthest = 1.3 * float(np.quantile(ranges.value, 0.98))
    arrays = [FlatRanges(scenario, name, plane, farthest) for name in names]
    if not any(table.origin for table in arrays):
        raise InputError(f"the moorings {' and '.join(names)} are at one place")
    if 100 * farthest < (apart := min(abs(table.origin) for table in arrays if table.origin)):
        raise InputError(
            f"the ranges are about {np.median(ranges.value):.3g} m, and the moorings are "
            f"{apart:,.0f} m apart; if they are kilometres, say so in the header: range (km)"
        )
    start = None if near is None else complex(plane.place(*near))
    if start is not None and min(abs(start - one.origin) for one in arrays) > 5 * farthest + 50e3:
        raise InputError(f"near is {abs(start) / 1000:,.0f} km from {names[0]}; is it LAT,LON?")

    seconds, wanted = ((times - time[0]) / SECOND for times in (ranges.time, time))
    stray = strays(ranges, seconds)
    np.add.at(columns["ranges_rejected"], np.searchsorted(wanted, seconds[stray]), 1)
    ranges, seconds, numbers = ranges.take(~stray), seconds[~stray], numbers[~stray]
    steps = np.concatenate([np.diff(seconds[numbers == at]) for at in range(len(names))])
    step = float(np.median(steps)) if steps.size else 0.0
    spacing, most = max(_SPACING, step / 2), np.inf
    for rows in stretches(seconds, max(_GAP, 10 * step)):
        guide = circles.guide(arrays, ranges.take(rows), seconds[rows], spacing)
        if guide is None:
            continue
        rows = rows[_coasting(guide, seconds[rows])]
        lean = 0.0 if start is None else float(np.clip(ship.leaning(guide, start), -most, most))
        paths = ship.follow(arrays, ranges.take(rows), seconds[rows], spacing, guide, lean, bias)
        if start is not None:
            start, most = complex(paths.best.places(seconds[rows[-1:]])[0]), _STAYED
        first, last = np.searchsorted(wanted, seconds[rows[[0, -1]]])
        at = np.arange(first, last + 1)
        at = at[_coasting(guide, wanted[at])]
        for name, values in _columns(paths, guide, plane, wanted[at], smooth).items():
            columns[name][at] = values + columns[name][at] if name == "ranges_rejected" else values
    return columns


def _coasting(guide: Guide, seconds: Floats) -> Mask:
    return np.asarray(np.abs(guide.seconds[guide.nearest(seconds)] - seconds) <= _COAST)


def _fixes(
    path: ship.Ship, seconds: Floats, smooth: bool, bias: float
) -> tuple[Complexes, Floats, NDArray[np.object_]]:
    """A path's places and ellipses, or those of the lone fixes on its side; and their statuses."""
    places, status = path.places(seconds), np.full(len(seconds), OK, object)
    if smooth:
        return places, ellipses(path.covariances(seconds, bias)), status
    ranges = path.ranges._replace(error=path.errors())
    measured = circles.at_times(ranges, path.seconds, len(path.arrays), seconds)
    places, covariance, misfit = circles.trilaterate(path.arrays, measured, places, bias)
    heard = np.isfinite(measured[0]).sum(axis=0)
    status[misfit > np.where(heard > 2, 16.0 * (heard - 2), 1e-4)] = APART
    status[heard < 2] = ALONE
    return places, ellipses(covariance), status


def _columns(
    paths: ship.Paths, guide: Guide, plane: Plane, seconds: Floats, smooth: bool
) -> dict[str, NDArray[Any]]:
    """The result at the times of one stretch."""
    best, probability = paths.best, paths.probability[guide.nearest(seconds)]
    places, ellipse, status = _fixes(best, seconds, smooth, paths.bias)
    images, other, other_status = _fixes(paths.mirror, seconds, smooth, paths.bias)
    rejected = best.outliers()
    if smooth:
        status[best.lost(seconds, _COAST)] = NO_FIT
    found, velocity = status == OK, best.places(seconds, 1)
    apart = reach(ellipse, images - places) > 1
    kept = found & (probability < DECIDED) & (other_status == OK)
    status[kept & apart & (probability < _LIKELY)] = AMBIGUOUS

    columns: dict[str, NDArray[Any]] = {"status": status}
    for prefix, shown, values in (
        ("", found, [*plane.degrees(places), *ellipse]),
        ("mirror_", kept, [*plane.degrees(images), *other]),
    ):
        for name, column in zip((*_PLACE, *ELLIPSE), values, strict=True):
            columns[prefix + name] = np.where(shown, column, np.nan)
    more = {"speed": np.abs(velocity), "course": azimuth_of(velocity), "probability": probability}
    columns |= {name: np.where(found, column, np.nan) for name, column in more.items()}
    row = np.searchsorted(seconds, best.seconds)
    for name, counted in ("ranges_used", ~rejected), ("ranges_rejected", rejected):
        columns[name] = np.bincount(row[counted], minlength=len(seconds))
    return columns
