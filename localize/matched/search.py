"""The global search: scan oceans for peaks, climb the best of them, and stop when one is certain.

A broad band shows its peak in the central ocean, so most samples end there. A few tones under a
wide prior need hundreds of oceans, and then more around the best fits.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Floats, Indices
from seaduct.localize.matched.central import Central
from seaduct.localize.matched.expansion import expand
from seaduct.localize.matched.fit import Fit, Fitter, distinct
from seaduct.localize.matched.processors import Heard
from seaduct.localize.matched.quality import BROAD, Quality, quality
from seaduct.localize.matched.scan import Grid, Peak, grid, scan
from seaduct.localize.matched.site import Site
from seaduct.localize.matched.unknowns import DEPTH, OFFSET

_CERTAIN, _CERTAIN_IF_BROAD = 30.0, 12.0  # prominence
_MOST_OCEANS = 256
_SCAN_WORK = 1e11  # complex products in the scans of one sample's oceans, or about 10 s
_SCAN_BINS, _WIDE_BINS = 48, 160
_SURFACES = 4_000_000  # values held at once
_RIVAL = 12.0  # of cost: a peak this far under the best has no say
_HOPS = 4
# The central expansions serve alone if they lose less than this share of the power, or less than
# the second where the bottom isn't level and replicas are rough anyway. Under that they still lead.
_EXACT, _MILD = 0.001, 0.06


class Result(NamedTuple):
    """The distinct peaks of one sample, best first, and the quality of the best."""

    site: Site
    heard: Heard
    fits: list[Fit]
    quality: Quality


def _thinned(count: int, most: int) -> Indices:
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.intp))


class Search:
    """Searches one site. A sample's result depends only on that sample, `effort` and `seed`."""

    def __init__(self, site: Site, effort: float, seed: int, quick: bool) -> None:
        self.site, self.seed, self.quick = site, seed, quick
        self.layered = any(".layers." in key for key in site.unknowns.keys)
        self.band = np.arange(count := site.frequency.size)
        # Lower frequencies have wider peaks, and forgive a wrong ocean.
        self.low = _thinned(max(math.ceil(count / 2), min(count, 3)), _SCAN_BINS)
        self.grid = lru_cache(16)(self._grid)
        self.first = self.grid(0, False)
        if not self.first.roots.found.any():
            raise UnsupportedError(
                f"no mode travels in the central ocean at {site.frequency[self.low[-1]]:g} Hz or "
                "below; raise signal.frequencies, or check ocean.seabed.speed"
            )
        self.central = Central(site, self.first)
        error, cover = self.central.error(), self.central.cover()
        self.mild = error < _MILD
        self.linear = error < (_EXACT if site.paths.level and not quick else _MILD)
        # Under a broad band, only the peaks that matter are climbed to their very tops.
        self.rough = self.mild and (count >= BROAD or not self.linear)
        # The fewer the tones, the more false peaks there are to climb past.
        wanted = cover * (1 + 4 * min(cover - 1, 4) / self.low.size)
        if not self.mild:
            wanted = max(wanted, 16 if count >= BROAD else _MOST_OCEANS / self.low.size)
        affordable = min(_SCAN_WORK / self.first.work, _MOST_OCEANS)
        self.oceans = max(round(min(wanted * max(effort, 1), affordable * effort)), 1)
        axes = self.first.range, self.first.depth, self.first.shapes
        self.tried = self.oceans * math.prod(map(len, axes)) * (count / self.low.size) ** 3
        rng = np.random.default_rng([seed, 0])
        strata = np.array([rng.permutation(self.oceans) for _ in site.unknowns.keys]).T
        self._shares = (strata + rng.random(strata.shape)) / self.oceans  # a Latin hypercube

    def _grid(self, ocean: int, wide: bool) -> Grid:
        from scipy.special import ndtri

        band = _thinned(self.band.size, _WIDE_BINS) if wide else self.low
        shares = self._shares[ocean] if ocean else np.full(self.site.unknowns.size, 0.5)
        return self._grid_at(ndtri(shares), shares, band)

    def _grid_at(self, z: Floats, phases: Floats, band: Indices) -> Grid:
        ocean = np.where(np.arange(z.size) > OFFSET, z, 0)
        return grid(self.site, self.site.unknowns.at(ocean)[0], band, phases)

    def certain(self, judged: Quality) -> bool:
        """Whether a peak stands so far out that no other place could rival it."""
        least = _CERTAIN_IF_BROAD if self.band.size >= BROAD else _CERTAIN
        return judged.prominence >= least and judged.stands_out

    def run(self, samples: Sequence[Heard]) -> Iterator[Result]:
        """The results of samples that have the same live elements, in order.

        A search ends early if it finds a faulty element, which the result's quality names.
        """
        step = max(min(_SURFACES // (self.first.range.size * self.first.depth.size), 32), 1)
        most = int(np.clip(100 / self.low.size, 3, 24))
        for at in range(0, len(samples), step):
            batch = samples[at : at + step]
            for heard, peaks in zip(batch, scan(self.first, batch, most), strict=True):
                yield self._one(heard, peaks)

    def _one(self, heard: Heard, peaks: list[Peak]) -> Result:
        fitter = Fitter(self.site, heard, max((int(heard.live.sum()) - 1) / 15, 1.15))
        fits = [self._climb_central(fitter, peaks[0], False)]
        best = Result(self.site, heard, fits, quality(fits[0], heard, self.site, self.tried))

        def with_more(found: list[Fit]) -> Result:
            fits, judged = distinct(best.fits + found, fitter.dispersion)[:64], best.quality
            if fits[0] is not best.fits[0]:
                judged = quality(fits[0], heard, self.site, self.tried)
            return Result(self.site, heard, fits, judged)

        def faulty() -> bool:
            return best.quality.faulty is not None and not self.quick

        rounds = self._rounds(fitter, peaks[1:])
        while (
            not (faulty() or self.certain(best.quality))
            and (found := next(rounds, None)) is not None
        ):
            best = with_more(found)
        # Even a certain place may be in the wrong one of several seabeds that fit it.
        settled = self.certain(best.quality) and best.quality.clean and not self.layered
        rng, idle = np.random.default_rng([self.seed, 1]), 0
        for _ in range(0 if self.mild or settled or self.quick or self.oceans < 4 else _HOPS):
            if faulty() or (idle > 1 and self.certain(best.quality)):
                break
            before = best.fits[0].cost(fitter.dispersion)
            best = with_more(self._hop(fitter, best, rng))
            idle = 0 if best.fits[0].cost(fitter.dispersion) < before - 1 else idle + 1
        return best if faulty() else self._settled(fitter, best.fits, best.quality)

    def _rounds(self, fitter: Fitter, peaks: list[Peak]) -> Iterator[list[Fit]]:
        """New fits, in rounds of growing effort. `peaks` are the central ocean's lesser ones."""
        heard = [fitter.heard]
        yield [self._climb_central(fitter, peak, False) for peak in peaks]
        if self.quick and self.mild:
            return
        if self.band.size >= BROAD and self.mild:  # a source may be faint, or high in the band
            with suppress(UnsupportedError):
                if (wide := self.grid(0, True)).work < _SCAN_WORK / 4:
                    yield [self._climb_central(fitter, p, True) for p in scan(wide, heard, 3)[0]]
        tried, each = 1, int(np.clip(12 / self.low.size, 1, 4))
        while tried < self.oceans:
            oceans, peaks = range(tried, min(4 * tried, self.oceans)), []
            for ocean in oceans:
                with suppress(InputError):  # an ocean that the solver refuses
                    peaks += scan(self.grid(ocean, False), heard, each)[0]
            tried = oceans.stop
            yield self._climb(fitter, peaks, max(len(oceans) * each // 6, 2))

    def _hop(self, fitter: Fitter, best: Result, rng: np.random.Generator) -> list[Fit]:
        """Fits near each of the best few places, from its ocean with some keys drawn again."""
        places = self.site.leaders(np.array([fit.values for fit in best.fits]))
        places, peaks = places[: 1 if self.certain(best.quality) else 4], []
        for leader in (best.fits[at] for at in places):
            found = []
            for _ in range(max(self.oceans // 16, 8) // places.size):
                fresh = rng.random(leader.z.size) < 0.5
                z = np.where(fresh, rng.normal(size=fresh.size), leader.z)
                with suppress(InputError):
                    near = self._grid_at(z, rng.random(z.size), self.low).around(leader.values)
                    found += scan(near, [fitter.heard], 1)[0]
            peaks += sorted(found, key=lambda peak: -peak.score)[: max(len(found) // 2, 1)]
        return self._climb(fitter, peaks, len(peaks), share=0.5)

    def _start(self, peak: Peak) -> Floats:
        z = np.array([self.site.unknowns.score(at, value) for at, value in enumerate(peak.values)])
        z[DEPTH:] = z[DEPTH:].clip(-3, 3)
        return z

    def _climb_central(self, fitter: Fitter, peak: Peak, whole: bool) -> Fit:
        """Climb from the central ocean, on expansions that all samples share."""
        fit = fitter.at(self._start(peak), self.central.expansion(peak.values, whole))
        narrower = fit.modes.band.size < self.band.size
        if self.mild:
            if narrower:
                fit = fitter.descend(fit, np.inf, rough=True)
                fit = fitter.at(fit.z, self.central.expansion(fit.values, True))
            return fitter.descend(fit, np.inf, rough=self.rough)
        fit = fitter.climb(fit, 4, borrow=1)
        return fitter.climb(fitter.widened(fit), 6, borrow=1) if narrower else fit

    def _climb(
        self, fitter: Fitter, peaks: list[Peak], count: int, share: float = 1 / 3
    ) -> list[Fit]:
        """Climb a little from the best `count` peaks, and to the top from a `share` of those."""
        fits, finished = [], []
        for peak in sorted(peaks, key=lambda peak: -peak.score)[:count]:
            with suppress(InputError):
                modes = expand(self.site, peak.values, self.low)
                fits.append(fitter.climb(fitter.at(self._start(peak), modes), 2))
        for fit in distinct(fits, fitter.dispersion)[: math.ceil(count * share)]:
            if self.low.size < self.band.size:
                fit = fitter.widened(fitter.climb(fit, 3))
            finished.append(fitter.climb(fit, 8))
        return finished

    def _settled(self, fitter: Fitter, fits: list[Fit], judged: Quality) -> Result:
        """The peaks that matter, on exact modes, and under the dispersion that the best shows."""
        site, heard, dispersion = self.site, fitter.heard, judged.dispersion
        fits = distinct(fits, dispersion)
        fits = [fit for fit in fits if fit.cost(dispersion) < fits[0].cost(dispersion) + _RIVAL]
        if judged.surprise < 0:
            return Result(site, heard, fits[:1], judged)
        if self.mild and not self.linear:
            fits = distinct([fitter.polished(fit) for fit in fits], fitter.dispersion)
            judged = quality(fits[0], heard, site, self.tried)
        misjudged = abs(math.log(judged.dispersion / fitter.dispersion)) > 0.4
        if misjudged:
            fitter.dispersion = judged.dispersion
        if misjudged or self.rough:
            fits = [
                fitter.descend(f, np.inf) if self.mild else fitter.climb(f, 4) for f in fits[:32]
            ]
        return Result(site, heard, distinct(fits, judged.dispersion), judged)
