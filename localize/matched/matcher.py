"""A matched-field processor for one scenario, built once and used for any number of samples."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import number, vector
from seaduct.generate import Block
from seaduct.generate.results import OK
from seaduct.localize.matched.layout import layout
from seaduct.localize.matched.posterior import AMBIGUOUS, TOO_FEW, summarise
from seaduct.localize.matched.processors import Heard, Processor, tones
from seaduct.localize.matched.quality import BROAD
from seaduct.localize.matched.search import Result, Search
from seaduct.localize.matched.sediment import graded
from seaduct.localize.matched.site import Site
from seaduct.localize.matched.unknowns import BOW, RANGE, TILT, searched_keys
from seaduct.scenarios import ScenarioLike, label, load

log = logging.getLogger(__name__)

LEAST_ELEMENTS = 3

_MISMATCH = 4.0  # dispersion
_RIVAL = 3.0  # of cost: a mooring that fits this nearly as well widens the intervals
_LEAST_TONES = 3
_BETTER = 12.0  # of cost, which chance doesn't gain from one more unknown
_POOR = 0.6  # mean q: over a broad band, no wrong place fits better
_LEAN = 6.0  # degrees each way, that an array may lean without its scenario saying so
_ENDS = "", "_low", "_high"
_ALWAYS = 12  # columns: those of range, flat_range, source_depth and tilt


def effort_for(samples: int) -> float:
    """The usual effort: 1 for up to eight samples, falling to an eighth for 64 or more."""
    return min(max(8 / samples, 1 / 8), 1.0)


def likeliest(results: Sequence[Result]) -> list[Result]:
    """Of one sample's results at several moorings, the best and then its rivals."""
    dispersion = min(result.quality.dispersion for result in results)
    cost = np.array([result.fits[0].cost(dispersion) for result in results])
    return [results[at] for at in cost.argsort() if cost[at] <= cost.min() + _RIVAL]


class Matcher:
    """Finds sources by searching whatever `scenario` leaves uncertain.

    `frequency` (Hz) and `depth` (m) describe the spectra that it will be given, and are by default
    the scenario's. `method` is `bartlett` or `mvdr`, whose diagonal `loading` is a multiple of one
    element's mean power. `effort` scales how many oceans a hard sample may try, and `seed` picks
    them. With `quick`, a poor fit isn't searched again, which suits a study of wrong assumptions.

    A matcher pickles as its arguments, and solves a mooring's modes when it first needs them.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        frequency: ArrayLike | None = None,
        depth: ArrayLike | None = None,
        *,
        method: str = "bartlett",
        loading: float = 1.0,
        effort: float = 1.0,
        seed: int = 0,
        quick: bool = False,
    ) -> None:
        self.scenario, self.processor = load(scenario), Processor(method, loading)
        self.effort, self.seed = number("effort", effort, 0, 100), int(number("seed", seed, 0))
        self.quick = quick
        frequency = None if frequency is None else vector("frequency", frequency, 0, unit="Hz")
        depth = None if depth is None else vector("depth", depth, 0, unit="m")
        self.layout = layout(self.scenario, frequency, depth)
        assert self.scenario.array is not None
        self._shape = (
            len(self.scenario.signal.frequencies or ()) if frequency is None else frequency.size,
            len(self.scenario.array.depths) if depth is None else depth.size,
        )
        if self.layout.elements.size < LEAST_ELEMENTS:
            raise InputError(f"matched field needs at least {LEAST_ELEMENTS} array.depths")
        self._depth = np.array(self.scenario.array.depths)[self.layout.elements]
        keys = searched_keys(self.scenario)
        self._names = {
            key: label(key) if at else "flat_range"
            for at, key in enumerate(keys)
            if at < BOW or key in self.scenario.uncertain
        }
        tilt = self.scenario.array.tilt
        leaning = {"array.tilt": {"uniform": [tilt.centre - _LEAN, tilt.centre + _LEAN]}}
        self._freer = {
            "seabed": graded(self.scenario, self.layout.frequency),
            "tilt": leaning if tilt.sd < _LEAN / 4 else {},
        }
        self._searches: dict[tuple[int, str], Search] = {}
        self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_searches": {}}

    def search(self, mooring: int = 0, free: str = "") -> Search:
        """The search around one mooring, by its place in `array.moorings`.

        `free` lets the `seabed` have a gradient, or the array a `tilt`, that the scenario lacks.
        """
        if (mooring, free) not in self._searches:
            number("mooring", mooring, 0, max(len(self.scenario.moorings) - 1, 0))
            scenario = load(self.scenario, self._freer[free]) if free else self.scenario
            site = Site(scenario, mooring, self.layout.frequency, self.layout.elements)
            self._searches[mooring, free] = Search(site, self.effort, self.seed, self.quick)
        return self._searches[mooring, free]

    def results(
        self, pressure: ArrayLike, mooring: ArrayLike | None = None, dead: ArrayLike | None = None
    ) -> Iterator[tuple[int, Result]]:
        """The row and the peaks of each sample that has enough elements, in no set order.

        With no `mooring`, a row comes once for each mooring on a chart.
        """
        spectra: NDArray[Any] = np.asarray(pressure)
        if spectra.ndim != 4 or spectra.shape[2:] != self._shape:
            raise InputError(
                f"pressure has the shape {spectra.shape}, and needs (sample, snapshot, "
                f"{self._shape[0]}, {self._shape[1]})"
            )
        if mooring is None and self.scenario.chart and self.scenario.moorings:
            for place in range(len(self.scenario.moorings)):
                yield from self.results(spectra, place, dead)
            return
        places = np.broadcast_to(0 if mooring is None else np.asarray(mooring), len(spectra))
        usable = ~np.broadcast_to(np.asarray(dead, bool), (len(spectra), self._shape[1]))
        alike: dict[tuple[int, bytes], dict[int, Heard]] = defaultdict(dict)
        bins, channels = self.layout.bins, self.layout.channels
        for row, sample in enumerate(spectra):
            heard = self.processor.hear(sample[:, bins][..., channels], usable[row, channels])
            if heard.live.sum() >= LEAST_ELEMENTS:
                alike[int(places[row]), heard.live.tobytes()][row] = heard
        for (place, _), rows in alike.items():
            for row, result in zip(rows, self.search(place).run(list(rows.values())), strict=True):
                yield row, self._revised(result, place, spectra[row][:, bins][..., channels])

    def _contenders(
        self, pressure: ArrayLike, mooring: ArrayLike | None, dead: ArrayLike | None
    ) -> Iterator[tuple[int, list[Result]]]:
        """Each row's `likeliest` results. Where the mooring is known, none needs to be kept."""
        found: dict[int, list[Result]] = defaultdict(list)
        for row, result in self.results(pressure, mooring, dead):
            if mooring is None and self.scenario.chart:
                found[row].append(result)
            else:
                yield row, [result]
        yield from ((row, likeliest(results)) for row, results in found.items())

    def _revised(self, result: Result, mooring: int, spectra: NDArray[Any]) -> Result:
        """Search again where the residual shows a faulty element, or too simple a seabed.

        A broad band with no clear peak may hold a few tones in noise, so those are tried alone.
        """
        if self.quick:
            return result
        result = self._repaired(self.search(mooring), result, spectra)
        judged, narrow = result.quality, self.layout.frequency.size < BROAD
        if not narrow and not judged.stands_out:
            lines = tones(spectra, result.heard.live)
            if lines.sum() >= _LEAST_TONES:
                heard = self.processor.hear(spectra * lines[:, None], result.heard.live)
                if (other := next(self.search(mooring).run([heard]))).quality.stands_out:
                    return other
        if not narrow and judged.stands_out and self._leans(result, mooring):
            return result._replace(quality=judged._replace(stands_out=False))
        doubtful = judged.surprise > 0 and not self.search(mooring).certain(judged)
        if (
            self._freer["seabed"]
            and narrow
            and doubtful
            and not judged.clean
            and judged.dispersion > _MISMATCH
        ):
            search = self.search(mooring, "seabed")
            other = self._repaired(search, next(search.run([result.heard])), spectra)
            gain = result.fits[0].cost(judged.dispersion) - other.fits[0].cost(judged.dispersion)
            if gain > 0 or other.heard.live.sum() < result.heard.live.sum():
                return other
        return result

    def _leans(self, result: Result, mooring: int) -> bool:
        """Whether a poor fit's peak is a false one, made by a tilt that the scenario rules out."""
        ours, judged = result.fits[0], result.quality
        if not self._freer["tilt"] or ours.q[ours.q > 0].mean() > _POOR:
            return False
        try:
            other = next(self.search(mooring, "tilt").run([result.heard])).fits[0]
        except UnsupportedError:  # too many shapes to scan
            self._freer["tilt"] = {}
            return False
        better = other.cost(judged.dispersion) < ours.cost(judged.dispersion) - _BETTER
        if better and not self._warned:
            self._warned = True
            log.warning(
                f"A sample fits better at a tilt of {other.values[TILT]:.1f}°; if the array "
                "leans, give array.tilt a range."
            )
        return better and not result.site.together(np.array([ours.values, other.values]))[0, 1]

    def _repaired(self, search: Search, result: Result, spectra: NDArray[Any]) -> Result:
        while result.quality.faulty is not None:
            usable = result.heard.live.copy()
            usable[result.quality.faulty] = False
            result = next(search.run([self.processor.hear(spectra, usable)]))
        return result

    def estimate(
        self,
        pressure: ArrayLike,
        mooring: ArrayLike | None = None,
        dead: ArrayLike | None = None,
        *,
        guess: bool = False,
    ) -> Block:
        """Columns with a row for each sample of `pressure` (sample, snapshot, frequency, element).

        `mooring` is each sample's place in `array.moorings`; without it, the one that fits best is
        taken. `dead` flags elements to leave out. A sample with no signal or no match has NaN for
        its estimates, unless `guess` is set.
        """
        count, names = len(np.asarray(pressure)), ["range", *self._names.values()]
        table, power = np.full((len(names), 3, count), np.nan), np.full(count, np.nan)
        exponent, freed = power.copy(), np.zeros(count, bool)
        status, left_out = [TOO_FEW] * count, [""] * count
        for row, (result, *rivals) in self._contenders(pressure, mooring, dead):
            values, distance, exponent[row], status[row] = summarise(result)
            for rival in map(summarise, rivals):
                for ours, theirs in (values[RANGE], rival.values[RANGE]), (distance, rival.range):
                    ours[1:] = min(ours[1], theirs[1]), max(ours[2], theirs[2])
            power[row] = self.processor.power(result.heard, result.fits[0].replica.field)
            left_out[row] = " ".join(f"{depth:g}" for depth in self._depth[~result.heard.live])
            freed[row] = result.site.scenario is not self.scenario
            if guess or status[row] in (OK, AMBIGUOUS):
                keys = result.site.unknowns.keys
                found = dict(zip((key.removesuffix(".0") for key in keys), values, strict=True))
                found |= zip(keys, values, strict=True)
                table[..., row] = [distance, *(found[key] for key in self._names)]
        columns: list[tuple[str, NDArray[Any]]] = [
            (name + end, column)
            for name, ends in zip(names, table, strict=True)
            for end, column in zip(_ENDS, ends, strict=True)
        ]
        verdict = [("power", power), ("status", np.array(status)), ("left_out", np.array(left_out))]
        verdict += [("depth_exponent", exponent), ("graded_seabed", freed)]
        return dict(columns[:_ALWAYS] + verdict + columns[_ALWAYS:])
