"""The ambiguity surface: a processor's output over range and depth, in the ocean that fits best."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Floats, number
from seaduct.generate import ArraySamples, open_samples
from seaduct.generate.folder import Location
from seaduct.localize.matched.match import moorings_of, unusable
from seaduct.localize.matched.matcher import LEAST_ELEMENTS, Matcher, effort_for, likeliest
from seaduct.localize.matched.modes import follow, solve
from seaduct.localize.matched.posterior import summarise
from seaduct.localize.matched.processors import Processor
from seaduct.localize.matched.search import Result
from seaduct.localize.matched.site import bottom_of
from seaduct.localize.matched.unknowns import DEPTH, OFFSET, RANGE, TILT
from seaduct.scenarios import Overrides, ScenarioLike, load

if TYPE_CHECKING:
    import xarray

_RANGES, _DEPTHS = (300, 2000), (24, 300)  # the fewest and the most
_PEAKS = 5
_ROWS = 2  # depths at once
_WORK = 2e10  # complex products, past which the surface is drawn on a coarser grid


def ambiguity(
    scenario: ScenarioLike,
    dataset: "Location | xarray.Dataset | ArraySamples",
    sample: int = 0,
    *,
    method: str = "bartlett",
    loading: float = 1.0,
    array: str | None = None,
    effort: float | None = None,
    seed: int = 0,
    overrides: Overrides = None,
) -> "xarray.DataArray":
    """The mean output (0 to 1) for one sample, over `depth` and `flat_range` in metres.

    The ocean and the array's shape are those that `match` finds. The attributes give its
    `flat_range` and `source_depth` as (estimate, low, high), its `status`, and under `rivals` the
    (flat range, depth) of other places that fit nearly as well, each in its own ocean.
    """
    import xarray

    loaded, samples = load(scenario, overrides), open_samples(dataset)
    batch = samples.read([int(number("sample", sample, 0, samples.size - 1))])
    matcher = Matcher(
        loaded,
        samples.frequency,
        samples.depth,
        method=method,
        loading=loading,
        effort=effort_for(samples.size) if effort is None else effort,
        seed=seed,
    )
    moorings = moorings_of(loaded, samples, array)
    mooring = None if moorings is None else int(moorings[sample])
    found = [result for _, result in matcher.results(batch.pressure, mooring, unusable(batch))]
    if not found:
        raise InputError(f"sample {sample} has fewer than {LEAST_ELEMENTS} live elements")
    result, grid = likeliest(found)[0], matcher.search(mooring or 0).first
    values, _, _, status = summarise(result)
    finer = 2 * result.site.frequency[-1] / result.site.frequency[grid.band[-1]]
    each = result.fits[0].modes.roots.found.sum() * result.heard.live.size
    cells = min(finer * grid.range.size, _RANGES[1]) * min(finer * grid.depth.size, _DEPTHS[1])
    coarser = min(math.sqrt(_WORK / (each * cells)), 1.0)
    best, ends = result.fits[0].values, result.site.unknowns.value(DEPTH, np.array([-3.5, 3.5]))
    ranges = _axis(grid.range, finer * grid.range.size, _RANGES, coarser, best[RANGE])
    depths = _axis(ends, finer * grid.depth.size, _DEPTHS, coarser, best[DEPTH])
    places = result.site.leaders(np.array([fit.values for fit in result.fits]))[1:_PEAKS]
    return xarray.DataArray(
        _surface(result, matcher.processor, ranges, depths),
        {
            "depth": ("depth", depths, {"units": "m"}),
            "flat_range": ("flat_range", ranges, {"units": "m"}),
        },
        ("depth", "flat_range"),
        name=method,
        attrs={
            "flat_range": values[RANGE],
            "source_depth": values[DEPTH],
            "status": status,
            "rivals": [result.fits[at].values[[RANGE, DEPTH]].tolist() for at in places],
            "level": int(result.site.paths.level),
        },
    )


def _axis(span: Floats, count: float, limits: tuple[int, int], share: float, peak: float) -> Floats:
    points = max(math.ceil(share * min(count, limits[1])), limits[0])
    return np.union1d(np.linspace(span[0], span[-1], points), [peak])


def _narrowed(values: NDArray[np.inexact]) -> NDArray[np.complex64]:
    """Scaled, in single precision, and without the tiny parts that make products of those slow."""
    parts = np.ascontiguousarray(values).view(float)
    parts = parts / (np.abs(parts).max() + 1e-300)
    return np.where(np.abs(parts) > 1e-8, parts, 0).astype(np.float32).view(np.complex64)


def _surface(result: Result, processor: Processor, ranges: Floats, depths: Floats) -> Floats:
    site, heard, values = result.site, result.heard, result.fits[0].values
    water = site.column(values, np.arange(site.frequency.size))
    elements, offset = site.array(values[TILT : OFFSET + 1], bottom_of(water))
    wanted = np.append(depths, elements).clip(0, bottom_of(water))
    roots, shape = follow(water, solve(water, site.near, site.far), wanted, site.far)
    total, sounding = np.zeros((depths.size, ranges.size)), np.flatnonzero(heard.power.any(axis=1))
    for f in sounding[roots.found[sounding] > 0]:
        k, modes = roots.wavenumber[f, : roots.found[f]], shape[f, :, : roots.found[f]]
        waves = np.exp(-1j * np.outer(k - 1j * k.imag.max(), ranges)) / np.sqrt(k[:, None])
        single = _narrowed(waves)
        at_array = modes[depths.size :] * np.exp(-1j * np.outer(offset, k))
        for z in range(0, depths.size, _ROWS):
            sent = modes[: depths.size][z : z + _ROWS, None] * at_array
            replicas = _narrowed(sent) @ single
            total[z : z + _ROWS] += processor.output(heard, replicas, f)
    return total / sounding.size
