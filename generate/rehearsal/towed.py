"""A cruise with two towed hydrophones: what they hear, and the truth of each pulse."""

import heapq
import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from seaduct.acoustics import InputError, Ocean, travel_times
from seaduct.acoustics.checks import Floats
from seaduct.generate.rehearsal import boat, sources, voices
from seaduct.generate.rehearsal.noise import Noise, Samples
from seaduct.generate.rehearsal.pulses import Arrivals, Channel, arrivals, roughened
from seaduct.generate.rehearsal.sources import Source
from seaduct.scenarios import Scenario
from seaduct.scenarios.pair import DELAYS, roughness
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.streams import generator

RATE = 100_000
FULL_SCALE = 10 ** (145 / 20)  # µPa; the gain is turned down for a source that would clip it
_TRIES, _CHECKS = 60, 7  # draws of a source, and the times at which each must be heard
_MARGIN = 0.004  # s either side of a pulse, for its filters to ring in
_FAINTEST = 1e-3  # of the noise power; a weaker arrival is left out
_log = logging.getLogger(__name__)

Ends = tuple[Ocean, float, float, float]


class TowedCruise:
    """A pinger, or that many `whales`, heard for `duration` seconds at `rate` hertz."""

    def __init__(
        self, scenario: Scenario, plane: Plane, duration: float, rate: int, whales: int, seed: int
    ) -> None:
        self.scenario, self.plane, self.rate, self.seed = scenario, plane, rate, seed
        self.duration = duration
        self.values = next(scenario.rows(1, seed))
        self.side = generator(seed, "side").choice([-1.0, 1.0])
        rng = generator(seed, "voyage")
        self.voyage = boat.voyage(scenario, self.values, plane, duration, self.side, rng)
        self.sources = [self._heard(index, whales > 0) for index in range(max(whales, 1))]
        if (top := max(source.voice.band[1] for source in self.sources)) >= rate / 2:
            raise InputError(f"a rate of {rate:,} Hz is too low for sound up to {top:,.0f} Hz")
        self.rows: list[dict[str, Any]] = []

    def _ocean(self, distance: float) -> Ocean:
        return self.scenario.ocean_at(self.values | {"source.range": distance})

    def _heard(self, index: int, is_whale: bool) -> Source:
        """A draw of the source whose echoes can be told apart all along, or else the best one."""
        best: tuple[float, Source] | None = None
        front, rear = self.voyage.phones[:, 0]
        for turn, drawn in enumerate(self.scenario.rows(_TRIES, self.seed, index * _TRIES)):
            own = ("source.", "signal.pulse.")
            values = self.values | {key: drawn[key] for key in drawn if key.startswith(own)}
            if (path := self.scenario.open_path(values)) is None:
                continue
            rng = generator(self.seed, f"source {index}", turn)
            side = self.side if index == 0 else rng.choice([-1, 1])
            swing = np.exp(-1j * side * math.radians(values["source.bearing"]))
            ahead = (front - rear) / abs(front - rear) if front != rear else toward(0)
            start = complex(front + values["source.range"] * ahead * swing)
            if is_whale:
                source = sources.whale(values, start, self.duration, path.source_bottom_depth, rng)
            else:
                source = sources.pinger(values, start, self.duration, rng)
            pulses = np.linspace(0, source.times.size - 1, _CHECKS).astype(int)
            share = float(np.mean([self._resolved(source, pulse) for pulse in pulses]))
            if share == 1:
                return source
            best = best if best and best[0] >= share else (share, source)
        if best is None:
            raise InputError("source.depth puts the source in the seabed in every draw")
        _log.info("Source %d is often in shadow, or its echo overlaps the direct pulse.", index + 1)
        return best[1]

    def _paths(self, source: Source, pulse: int, second: float) -> list[Ends]:
        """For each hydrophone: the ocean, the source's depth, the range and its own depth."""
        places, depths = self.voyage.at(second)
        distances = np.maximum(abs(places - source.places[pulse]), 0.01).tolist()
        ocean = self._ocean(distances[0])
        depth = min(float(source.depths[pulse]), float(ocean.bottom_at(0)))
        return [
            (ocean, depth, distance, min(own, float(ocean.bottom_at(distance))))
            for distance, own in zip(distances, depths.tolist(), strict=True)
        ]

    def _resolved(self, source: Source, pulse: int) -> bool:
        least = max(self.values["pair.resolution"], source.voice.window)
        times = (travel_times(*path) for path in self._paths(source, pulse, source.times[pulse]))
        return all((pair.surface - pair.direct).item() >= least for pair in times)

    def _noise(self, frequency: Floats, towing: float) -> Floats:
        still = voices.still_noise(frequency, self.values["pair.sea_state"])
        return still + towing**2 * voices.flow_noise(frequency)

    def _sounds(self, index: int) -> Iterator[tuple[float, list[tuple[int, int, Floats]]]]:
        """Each pulse's time of sending, and its pieces: a channel, a first sample and samples."""
        source, rate = self.sources[index], self.rate
        voice = source.voice
        size = 2 ** math.ceil(math.log2((voice.length + 2 * _MARGIN) * rate))
        frequency = np.fft.rfftfreq(size, 1 / rate)[1:]
        channel = Channel(self._ocean(0.0), voice, frequency)
        # The recorder's filters: the amplifier's, and one against aliasing.
        passed = rate * voices.response(frequency) / (1 + (frequency / (0.45 * rate)) ** 40)
        height = float(roughness(self.values["pair.sea_state"]))
        for pulse, sent in enumerate(source.times.tolist()):
            rng = generator(self.seed, f"waves {index}", pulse)
            second = sent + abs(self.voyage.at(sent)[0][0] - source.places[pulse]) / 1500
            paths, places = self._paths(source, pulse, second), self.voyage.at(second)[0]
            noise = self._noise(
                frequency, float(np.interp(second, self.voyage.seconds, self.voyage.towing))
            )
            rays, spectra = [], []
            for (ocean, *ends), place in zip(paths, places, strict=True):
                flat = arrivals(ocean, voice.frequency, *ends)
                rays.append(roughened(flat, ocean, voice.frequency, ends[0], height, rng))
                east, north, down = source.facings[pulse]
                ahead = (complex(east, -north) * (place - source.places[pulse])).real / ends[1]
                count = rays[-1].time.size
                spectra.append(
                    [channel.spectrum(rays[-1], ray, ahead, down) for ray in range(count)]
                )

            ratios = [
                [voices.signal_to_noise(voice, frequency, s, noise) for s in one] for one in spectra
            ]
            direct = rays[0].first(0)
            ratio = math.nan if direct is None else ratios[0][direct]
            scale = 1.0
            if "signal.snr" in self.values and ratios[0]:
                scale = 10 ** (self.values["signal.snr"] / 10) / ratios[0][direct or 0]
            self._note(index, pulse, paths[0][1], places, rays, ratio * scale)

            pieces = []
            for phone, heard in enumerate(rays):
                for time, spectrum, own in zip(
                    heard.time, spectra[phone], ratios[phone], strict=True
                ):
                    if own * scale > _FAINTEST:
                        first = math.floor((sent + time - _MARGIN) * rate)
                        delay = np.exp(-2j * np.pi * frequency * (sent + time - first / rate))
                        whole = np.append(0, math.sqrt(scale) * spectrum * passed * delay)
                        pieces.append((phone, first, np.fft.irfft(whole)))
            yield sent - _MARGIN, pieces

    def _note(
        self, index: int, pulse: int, depth: float, places: Any, rays: list[Arrivals], ratio: float
    ) -> None:
        """Keep a pulse's truth, if the front hydrophone hears it while the recorder runs."""
        source, (front, rear) = self.sources[index], rays
        if not front.time.size:
            return
        direct = front.first_time(0), rear.first_time(0)
        second = source.times[pulse] + (front.time[0] if math.isnan(direct[0]) else direct[0])
        delays = (
            front.first_time(1) - direct[0],
            direct[1] - direct[0],
            rear.first_time(1) - direct[1],
        )
        away = source.places[pulse] - places[0]
        bearing = math.degrees(np.angle((places[0] - places[1]) * np.conj(away)))
        if second < self.duration:
            latitude, longitude = self.plane.degrees(source.places[pulse])
            self.rows.append(
                {
                    "time": second,
                    "source": index + 1,
                    **dict(zip(DELAYS, np.round(delays, 9), strict=True)),
                    "range": round(abs(away), 2),
                    "depth": round(depth, 2),
                    "bearing": round(abs(bearing), 3),
                    "side": "starboard" if bearing > 0 else "port",
                    "latitude": round(float(latitude), 7),
                    "longitude": round(float(longitude), 7),
                    "snr": round(10 * math.log10(ratio), 2),
                }
            )

    def _full_scale(self) -> float:
        """Enough for the loudest pulse: the nearest one, on its axis, with its echo on top."""
        loudest = FULL_SCALE
        if "signal.snr" in self.values:
            return 10 ** (max(self.values["signal.snr"], 20) / 20) * FULL_SCALE / 30
        for source in self.sources:
            for places, depths in zip(self.voyage.phones, self.voyage.depths, strict=True):
                across = np.interp(source.times, self.voyage.seconds, places) - source.places
                down = np.interp(source.times, self.voyage.seconds, depths) - source.depths
                nearest = np.hypot(abs(across), down).min(initial=np.inf)
                loudest = max(loudest, 4 * 10 ** (source.voice.level / 20) / max(nearest, 1))
        return loudest

    def audio(self) -> Iterator[Samples]:
        """A second at a time, as (sample, channel) in parts of full scale. It fills `rows`."""
        rate, sea_state = self.rate, self.values["pair.sea_state"]

        def noise(name: str, density: Any) -> Noise:
            return Noise(
                self.seed, name, rate, rate // 2, lambda f: density(f) * voices.response(f) ** 2, 2
            )

        still = noise("sea", lambda frequency: voices.still_noise(frequency, sea_state))
        flow, full = noise("flow", voices.flow_noise), self._full_scale()
        each = map(self._sounds, range(len(self.sources)))
        sounds = heapq.merge(*each, key=lambda sound: sound[0])
        pieces: list[tuple[int, int, Floats]] = []
        reached, total = -math.inf, round(self.duration * rate)
        for start in range(0, total, rate):
            count, second = min(rate, total - start), start // rate
            block = still(start, count)
            if (towing := self.voyage.towing[second : second + 2]).any():
                block += flow(start, count) * np.linspace(*towing, rate, dtype=np.float32)[:count]
            while reached < second + 1:
                reached, more = next(sounds, (math.inf, []))
                pieces += more
            for phone, first, samples in pieces:
                low, high = max(first, start), min(first + samples.size, start + count)
                if low < high:
                    block[phone, low - start : high - start] += samples[low - first : high - first]
            pieces = [piece for piece in pieces if piece[1] + piece[2].size > start + count]
            yield block.T / np.float32(full)

    def depth_log(self) -> Floats:
        """What the two depth sensors read each second, as (sensor, second)."""
        rng, depths = generator(self.seed, "depth sensors"), self.voyage.depths
        bias = self.values["pair.depth_bias"] * rng.standard_normal((2, 1))
        return depths + bias + self.values["pair.depth_error"] * rng.standard_normal(depths.shape)
