"""What a scenario tells an inversion: the water, the errors, and the prior on the source."""

import math
from functools import cached_property, lru_cache

import numpy as np

from seaduct.acoustics import InputError, Ocean, SoundSpeed
from seaduct.acoustics.checks import Floats
from seaduct.acoustics.ocean import MAX_DEPTH
from seaduct.acoustics.rays.column import ray_profile, water_column
from seaduct.localize.pair.coarsening import coarsened
from seaduct.localize.pair.draws import RANGE, Prior
from seaduct.localize.pair.likelihood import CORRELATION_1, DEPTH_1, DEPTH_2, PING_COLUMNS, Sea
from seaduct.scenarios import Distribution, Scenario
from seaduct.scenarios.distributions import Normal
from seaduct.scenarios.extremes import bottom_extremes
from seaduct.scenarios.pair import folded, roughness

LEAST_ERROR = 1e-6  # s: a stated error of zero counts as this
WHALE_SPEED = 1.5  # m/s
_PROBABILITIES = (np.arange(200) + 0.5) / 200
_CELLS = 4096
_EXACT = 0.004  # metres or degrees each way that stand for a fixed number
_MAX_MODES = 8
_PROFILE_KEYS = ("profile", "eofs", "surface_warming", "warming_depth", "thermocline")


@lru_cache(maxsize=256)
def mean(number: Distribution) -> float:
    """The mean of a scenario's number."""
    return float(number.quantile(_PROBABILITIES).mean()) if not number.fixed else number.centre


def rms(number: Distribution) -> float:
    """The root of its mean square, which is what an uncertain error or speed amounts to."""
    return math.hypot(mean(number), number.sd)


def _cells(number: Distribution, low: float, high: float) -> tuple[list[float], Floats]:
    """The limits of a prior cut to [low, high], and its mass in equal cells between them."""
    low, high = max(number.support[0], low), min(number.support[1], high)
    if high - low < 2 * _EXACT:
        return [max(high - _EXACT, 0), high + _EXACT], np.ones(_CELLS)
    return [low, high], np.diff(number.cdf(np.linspace(low, high, _CELLS + 1)))


def _bearing_cells(number: Distribution) -> tuple[list[float], Floats]:
    """The same for a bearing in radians, with both sides of the array folded together."""
    first, last = number.support
    turns = 180.0 * np.arange(math.ceil(first / 180), math.floor(last / 180) + 1)
    ends = folded(np.array([first, last, *turns]))
    low, high = ends.min(), ends.max()
    if high - low < 2 * _EXACT:
        low, high, masses = max(low - _EXACT, 0), min(high + _EXACT, 180), np.ones(_CELLS)
    else:
        edges, circles = np.linspace(low, high, _CELLS + 1), 360.0 * np.arange(-2, 3)[:, None]
        masses = np.diff(number.cdf(circles + edges) - number.cdf(circles - edges)).sum(axis=0)
    return [math.radians(low), math.radians(high)], masses


class Model:
    """A pair scenario, reduced to the numbers that the methods use.

    The water is one profile for the whole path, and the bottom is level at `deepest`, the greatest
    depth that the scenario allows. So relief limits the source's depth, but blocks no path.
    """

    def __init__(self, scenario: Scenario) -> None:
        if scenario.pair is None or scenario.source is None:
            raise InputError("locating needs a scenario with a [pair] and a [source] table")
        self.scenario, self.pair, self.source = scenario, scenario.pair, scenario.source
        self.deepest = bottom_extremes(scenario).deepest
        self.depth_bias = rms(self.pair.depth_bias)
        self.heading_error = rms(self.pair.heading_error)
        self.drift, self.speed = rms(self.pair.drift), rms(self.source.speed)
        self.roughness = math.sqrt(
            np.mean(roughness(self.pair.sea_state.quantile(_PROBABILITIES)) ** 2)
        )
        surface, direct = (
            max(rms(error), LEAST_ERROR)
            for error in (self.pair.surface_error, self.pair.direct_error)
        )
        self.errors = np.array([surface, direct, surface, rms(self.pair.depth_error)])
        self.profile, self.modes = self._water()

    def pings(self, measured: Floats) -> Floats:
        """Rows of the three delays and two depths, with the scenario's errors beside them."""
        pings = np.zeros((len(measured), PING_COLUMNS))
        pings[:, :5], pings[:, 5:CORRELATION_1] = measured, self.errors
        return pings

    def doubt_depths(self, pings: Floats) -> None:
        """Add the scenario's doubt of its own depths to the bias, if those stand in for a log."""
        usual = np.round([depth.centre for depth in self.pair.depths], 2)
        guessed = (pings[:, [DEPTH_1, DEPTH_2]] == usual).all()
        doubt = max(one.sd for one in self.pair.depths) if guessed else 0.0
        self.depth_bias = math.hypot(rms(self.pair.depth_bias), doubt)

    @property
    def _length(self) -> Distribution:
        length = self.pair.separation or self.pair.cable
        assert length is not None
        return length

    def separation(self, rise: Floats) -> tuple[Floats, Floats]:
        """The horizontal separation and its deviation (m) where the depths differ by `rise`."""
        length = self._length
        if self.pair.cable is None:
            return np.full(rise.shape, max(mean(length), 1e-3)), np.full(rise.shape, length.sd)
        # H² = L² − rise² is near normal. One deviation each way in it stays sound as H nears 0.
        sensors = 2 * (self.depth_bias**2 + self.errors[-1] ** 2)
        square = mean(length) ** 2 - rise**2
        spread = 2 * np.sqrt((mean(length) * length.sd) ** 2 + rise**2 * sensors)
        low, high = (np.sqrt(np.maximum(square + side * spread, 1e-6)) for side in (-1, 1))
        return (high + low) / 2, (high - low) / 2

    def column(self, bottom: float, mode: int = 0) -> Floats:
        """The mean profile with one of its modes, down to `bottom`, for the ray kernels."""
        ocean = Ocean(self.profile, bottom, self.scenario.ocean_at().seabed)
        return coarsened(water_column(ocean, self.modes[mode]))

    @cached_property
    def sea(self) -> Sea:
        """The water for the posterior's kernels."""
        return self._sea(self.deepest)

    @cached_property
    def bottomless_sea(self) -> Sea:
        """The water continued far below the seabed, for linear errors and for Newton's steps."""
        return self._sea(min(4 * self.deepest, MAX_DEPTH))

    @cached_property
    def usual_source(self) -> tuple[float, float, float]:
        """The prior's typical slant range, and the mean and deviation of its depth (m)."""
        depths = self.source.depth.quantile(_PROBABILITIES).clip(0, self.deepest)
        depth = float(depths.mean())
        return math.hypot(mean(self.source.range), depth), depth, float(depths.std())

    def _sea(self, bottom: float) -> Sea:
        columns = [self.column(bottom, mode) for mode in range(len(self.modes))]
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int64)
        return Sea(np.concatenate(columns), starts, self.roughness)

    @cached_property
    def prior(self) -> Prior:
        """The source's prior for the posterior's kernels."""
        numbers = self.source.range, self.source.depth, self.scenario.numbers["source.bearing"]
        cells = [
            _cells(numbers[0], 0, math.inf),
            _cells(numbers[1], 0, self.deepest),
            _bearing_cells(numbers[2]),
        ]
        limits, masses = (np.array([cell[part] for cell in cells]) for part in range(2))
        density = (masses / masses.max(axis=1, keepdims=True)).clip(1e-30)
        strain = -2 * np.log(density) * [[isinstance(number, Normal)] for number in numbers]
        return Prior(limits, density, strain, math.radians(self.heading_error))

    @cached_property
    def prior_from_zero(self) -> Prior | None:
        """The prior continued to a range of zero, if it starts within the pair's own length.

        A limit that near only stands in for zero, at which a log-uniform range can't start.
        """
        limits, density, strain = (part.copy() for part in self.prior[:3])
        low, high = limits[RANGE]
        if not 0 < low <= self._length.support[1] < high:
            return None
        centres = (np.arange(_CELLS) + 0.5) / _CELLS
        for cells in density[RANGE], strain[RANGE]:
            cells[:] = np.interp(high * centres, low + (high - low) * centres, cells)
        limits[RANGE, 0] = 0
        return self.prior._replace(limits=limits, density=density, strain=strain)

    @cached_property
    def anywhere(self) -> Prior:
        """A flat prior over all depths and bearings, out to well past the scenario's ranges."""
        reach = 4 * max(self.prior.limits[RANGE, 1], self.deepest)
        limits = np.array([[0, reach], [0, self.deepest], [0, math.pi]])
        return Prior(limits, np.ones((3, 1)), np.zeros((3, 1)), self.prior.heading_error)

    def _water(self) -> tuple[SoundSpeed, list[tuple[Floats, Floats]]]:
        """The mean profile, and shapes (depths, m/s) whose weights are independent unit normals.

        Each uncertain key gives one shape, the change for one standard deviation of it. Several
        are reduced to their principal components. None is negative at the surface.
        """
        keys = {
            key: number
            for key, number in self.scenario.uncertain.items()
            if key.removeprefix("ocean.").startswith(_PROFILE_KEYS)
        }
        means = {key: mean(number) for key, number in keys.items()}

        def profile(key: str = "", side: int = 0) -> SoundSpeed:
            change = {key: means[key] + side * keys[key].sd} if side else {}
            return ray_profile(self.scenario.ocean_at(means | change))

        centre = profile()
        if not keys:
            return centre, [(np.zeros(1), np.zeros(1))]
        pairs = [(profile(key, -1), profile(key, 1)) for key in keys]
        depth = np.unique(np.concatenate([one.depth for pair in pairs for one in pair]))
        shapes = np.array([(high.at(depth) - low.at(depth)) / 2 for low, high in pairs]).round(9)
        if len(shapes) > 1:
            thickness = np.gradient(depth) if depth.size > 1 else np.ones(1)
            mixes, sizes, _ = np.linalg.svd(shapes * np.sqrt(thickness), full_matrices=False)
            count = min(max(int((sizes > 0.01 * sizes[0]).sum()), 1), _MAX_MODES)
            shapes = mixes[:, :count].T @ shapes
        return centre, [(depth, shape if shape[0] >= 0 else -shape) for shape in shapes]
