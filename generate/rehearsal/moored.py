"""A cruise past moored arrays: what each one hears, and the truth.

The channel changes as the ship moves, so its noise is cut into overlapping frames and each is
filtered by the Green's function of its own moment. The delay that all paths share is taken out of
that filter and put into the times at which the noise is read, which gives the Doppler shift.
"""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

from seaduct.acoustics import InputError, Ocean, green_values
from seaduct.acoustics.checks import Complexes, Floats, Singles
from seaduct.generate.noise import surface_mixing
from seaduct.generate.rehearsal.noise import Noise
from seaduct.generate.rehearsal.radiated import Radiated, band_edges
from seaduct.generate.rehearsal.ships import Course, Site
from seaduct.generate.rehearsal.sweep import Spectra, swept, turned
from seaduct.scenarios.floor import Path

STRETCH = 40  # s that share one path over the chart, one tilt and one run of the solver
_STRETCH_VALUES = 16_000_000  # or fewer seconds, where more would hold over this many samples
TRUTH_STEP = 10  # s
TRAFFIC_LEVEL = -12.0  # dB, against the ship
TIDE = 44_714.0  # s, the period of the moon's semidiurnal tide
_FRAMES = 4  # a second; each is twice that long
_SPREAD = 0.1  # of the travel time, by which the last path that matters trails the first
_LEAD = 0.1  # s of room in a filter for what comes before the shared delay
_STEEPEST = math.cos(math.radians(30))  # of the paths that usually matter, as a cosine
_THREADS = 4  # stretches made at once, at most
_LOUDNESS = 10 ** (-36 / 20)  # RMS of the signal at the cruise's middle, in parts of full scale
_RATES = 1000, 2000, 4000, 8000, 16_000, 25_000, 48_000, 96_000, 192_000


def default_rate(frequency: Floats) -> int:
    """The lowest common sample rate that holds the band with room to spare."""
    top = 2.5 * band_edges(frequency)[3]
    return next((rate for rate in _RATES if rate >= top), 1000 * math.ceil(top / 1000))


def _ahead(work: Callable[[int], Singles], items: range) -> Iterator[Singles]:
    """Each item's result in turn, made a few ahead: the solver and the FFT release the GIL."""
    threads = min(os.cpu_count() or 1, _THREADS)
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        waiting = [pool.submit(work, item) for item in items[:threads]]
        for item in items[threads:]:
            ready = waiting.pop(0).result()
            waiting.append(pool.submit(work, item))
            yield ready
        while waiting:
            yield waiting.pop(0).result()


def _lengthened(sound: Singles, least: int) -> Singles:
    return np.pad(sound, [(0, 0), (0, max(least - sound.shape[1], 0))])


@dataclass(frozen=True)
class _Vessel:
    course: Course
    noise: Radiated
    gain: float
    charted: bool  # traffic may be off the chart, so it is heard over a level bottom


class MooredCruise:
    """One draw of a scenario, in which `ship` and the `traffic` sail for `duration` seconds."""

    def __init__(
        self,
        site: Site,
        ship: Course,
        traffic: list[Course],
        duration: float,
        rate: int,
        seed: int,
        tide: float,
    ) -> None:
        self.site, self.duration, self.rate, self.seed, self.tide = site, duration, rate, seed, tide
        self.scenario = scenario = site.scenario
        assert scenario.source is not None and scenario.array is not None
        self.edges = band_edges(np.array(scenario.signal.frequencies))
        if rate % _FRAMES:
            raise InputError(f"an array's rate must be a multiple of {_FRAMES} Hz, not {rate}")
        if self.edges[3] >= rate / 2:
            raise InputError(
                f"a rate of {rate:,} Hz is too low for sound up to {self.edges[3]:,.0f} Hz"
            )
        self.depths, self.tilts = np.array(scenario.array.depths), scenario.array.tilt
        self.stretch = min(max(_STRETCH_VALUES // (rate * self.depths.size), 1), STRETCH)
        self.farthest = 2 * scenario.source.range.support[1]
        noise = partial(Radiated, scenario.source, site.values["source.spectral_slope"], self.edges)
        self.vessels = [_Vessel(ship, noise(seed, "ship"), 1.0, True)] + [
            _Vessel(course, noise(seed, f"traffic {at}"), 10 ** (TRAFFIC_LEVEL / 20), False)
            for at, course in enumerate(traffic)
        ]
        self.speed = float(self._level(0).profile_at(0).at(self.depths).mean())
        self.truth = self._truth()

    def _level(self, mooring: int) -> Ocean:
        """The ocean at a mooring, as if it were the same everywhere."""
        values = self.site.values | {"source.range": 0, "array.mooring": mooring}
        ocean = self.scenario.ocean_at(values)
        bottom = float(ocean.bottom_at(0))
        return replace(ocean, profile=ocean.profile_at(0), bottom=bottom, internal_waves=None)

    def _values(self, mooring: int, second: float, vessel: _Vessel) -> dict[str, float]:
        """The numbers of one path. The tide swings the array round, so its tilt is a cosine."""
        values = self.site.path_values(mooring, vessel.course.at(np.array([second]))[0])
        low, high = self.tilts.quantile([0.1, 0.9])
        turn = 2 * math.pi * (second / TIDE + self.tide) - math.radians(values["source.bearing"])
        return values | {"array.tilt": (high + low) / 2 + (high - low) / 2 * math.cos(turn)}

    def _path(self, values: dict[str, float], second: float) -> Path:
        if (path := self.scenario.open_path(values)) is None:
            name = self.site.names[int(values["array.mooring"])]
            raise InputError(
                f"{second:.0f} s into the cruise the ship is {values['source.range']:,.0f} m from "
                f"{name}, on a path that meets land or leaves the part of the chart within "
                "source.range"
            )
        return path

    def _truth(self) -> list[dict[str, Any]]:
        rows, ship = [], self.vessels[0]
        for mooring, name in enumerate(self.site.names):
            for second in range(0, math.ceil(self.duration), TRUTH_STEP):
                values = self._values(mooring, second, ship)
                path, now = self._path(values, second), np.array([float(second)])
                latitude, longitude = self.scenario.floor.position(values)
                places = np.array([vessel.course.at(now)[0] for vessel in self.vessels])
                rows.append(
                    {
                        "time": second,
                        "array": name,
                        "range": round(values["source.range"], 1),
                        "tilt": round(values["array.tilt"], 3),
                        "mean_bottom_depth": round(path.mean_bottom_depth, 2),
                        "array_bottom_depth": round(path.receiver_bottom_depth, 2),
                        "latitude": round(latitude, 6),
                        "longitude": round(longitude, 6),
                        "flat_range": round(path.flat_range, 1),
                        "source_depth": round(values["source.depth"], 2),
                        "nearer_traffic": int(
                            abs(places - self.site.anchors[mooring]).argmin() > 0
                        ),
                    }
                )
        return rows

    def _field(
        self, mooring: int, vessel: _Vessel, seconds: Floats, frequency: Floats
    ) -> tuple[Spectra, Floats]:
        """G(second, element, frequency) from one path, and the delay (s) that was taken out of it.

        That is the path of the nearest moment. The others are stretched from it at the array's end,
        by the change in their flat range.
        """
        ranges: Floats = np.abs(self.site.seen_from(mooring, vessel.course.at(seconds)))
        if vessel.charted:
            ends = [float(seconds[0]), float(seconds[seconds.size // 2]), float(seconds[-1])]
            values = [self._values(mooring, second, vessel) for second in ends]
            paths = [self._path(*pair) for pair in zip(values, ends, strict=True)]
            nearest = int(np.argmin([path.flat_range for path in paths]))
            excess = [p.flat_range - v["source.range"] for p, v in zip(paths, values, strict=True)]
            ranges = ranges + np.interp(seconds, ends, excess) - excess[nearest]
            ocean = self.scenario.ocean_at(values[nearest])
        else:
            ocean = self._level(mooring)
        middle = self._values(mooring, float(seconds.mean()), vessel)
        depth, offset = self.scenario.elements(middle, float(ocean.bottom_at(ranges.min())))

        def solve(band: Floats, at: Floats) -> Complexes:
            engine = self.scenario.engine
            return green_values(ocean, band, middle["source.depth"], at, depth, offset, engine)[0]

        slowest = 1 / float(ocean.profile_at(0).speed.min())
        spread = slowest * (1 - _STEEPEST) / 2
        field = swept(solve, frequency, ranges, slowest - spread, spread)
        return field, ranges * (slowest - spread)

    def _delay(self, mooring: int, vessel: _Vessel, seconds: Floats) -> Floats:
        """The delay that all paths share, at the speed of sound by the array."""
        distance = abs(vessel.course.at(seconds) - self.site.anchors[mooring])
        return np.asarray(distance / self.speed - _LEAD)

    def _heard(self, mooring: int, sea: Noise, first: int) -> Singles:
        """(element, sample) of the stretch from second `first`, and what rings on past its end."""
        from scipy.fft import irfft, next_fast_len, rfft

        hop = self.rate // _FRAMES
        count = min(self.stretch, math.ceil(self.duration) - first) * _FRAMES
        seconds = first + np.arange((count + 1) * hop) / self.rate
        middles = seconds[hop::hop]
        window = np.sin(np.pi * np.arange(2 * hop) / (2 * hop)) ** 2
        sound = sea(first * self.rate, count * hop)
        for vessel in self.vessels:
            distance = abs(vessel.course.at(middles) - self.site.anchors[mooring])
            if distance.min() > self.farthest and not vessel.charted:
                continue
            ring = _LEAD + max(0.3, _SPREAD * distance.max() / 1500)
            size = next_fast_len((2 + math.ceil(_FRAMES * ring)) * hop, real=True)
            frequency = np.arange(size // 2 + 1.0) * (self.rate / size)
            band = slice(
                *frequency.searchsorted([np.nextafter(self.edges[0], np.inf), self.edges[3]])
            )
            field, taken = self._field(mooring, vessel, middles, frequency[band])

            sent = vessel.gain * vessel.noise(seconds - self._delay(mooring, vessel, seconds))
            frames = (window * sliding_window_view(sent, 2 * hop)[::hop]).astype(np.float32)
            early = self._delay(mooring, vessel, middles) - taken
            pieces = rfft(frames, size)[:, band] * turned(np.outer(early, frequency[band]))
            sound = _lengthened(sound, count * hop + size)
            spectrum = np.zeros((self.depths.size, frequency.size), np.complex64)
            for frame, at in enumerate(range(0, count * hop, hop)):
                np.multiply(field[frame], pieces[frame], spectrum[:, band])
                sound[:, at : at + size] += irfft(spectrum, size)
        return sound

    def _density(self, mooring: int) -> float:
        """The ship's mean spectral density at the elements, at the cruise's middle."""
        frequency, ship = np.linspace(*self.edges[1:3], 64), self.vessels[0]
        field, _ = self._field(mooring, ship, self.duration / 2 + np.arange(-1.0, 2), frequency)
        return float((abs(field) ** 2 * ship.noise.density(frequency)).mean())

    def _mixing(self, mooring: int, frequency: Floats) -> Complexes:
        """What correlates surface noise along the array, as far up as the ship's sound goes."""
        matrices = np.tile(np.eye(self.depths.size, dtype=complex), (frequency.size, 1, 1))
        band = frequency < self.edges[3]
        matrices[band] = surface_mixing(self._level(mooring), frequency[band], self.depths)
        return matrices

    def audio(self, mooring: int) -> Iterator[Singles]:
        """A stretch at a time, as (sample, element) in parts of full scale."""
        density, values = self._density(mooring), self.site.values
        gain = _LOUDNESS / math.sqrt(density * (self.edges[2] - self.edges[1]))
        floor = density * 10 ** (-values.get("signal.snr", math.inf) / 10)
        noise = Noise(
            self.seed,
            f"sea {mooring}",
            self.rate,
            self.rate // 2,
            partial(np.full_like, fill_value=floor),
            self.depths.size,
            partial(self._mixing, mooring) if self.scenario.signal.noise == "surface" else None,
        )

        # The first stretch starts early, so that the sound is already there at the start.
        early, length, total = 2, self.stretch * self.rate, round(self.duration * self.rate)
        rest = np.zeros((self.depths.size, 0), np.float32)
        firsts = range(-early, math.ceil(self.duration), self.stretch)
        stretches = _ahead(partial(self._heard, mooring, noise), firsts)
        for first, sound in zip(firsts, stretches, strict=True):
            sound = _lengthened(sound, max(length, rest.shape[1]))
            sound[:, : rest.shape[1]] += rest
            start, rest = first * self.rate, sound[:, length:]
            block = sound[:, max(-start, 0) : min(length, total - start)]
            if block.size:
                yield (gain * block.T).astype(np.float32)
